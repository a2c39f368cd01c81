# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sweep: error rates among ten classes
#
# Each trial draws P training rows, forecasts the error rate of each split of M features from those rows alone with
# `rfe.row_error_rate`, and then trains the ensembles on the same rows and counts their held-out mistakes.
#
# The parameters are `data`, `P`, `M` and `K`. The result holds the error rates and their `forecast`.

# %%
import numpy as np
import xarray as xr

import rfe_utils as rfe

# %% tags=["parameters"]
data: str = "digits"  # mnist, cifar10 or digits
P: int = 200
M: int = 128
K: list[int] = [1, 4]  # members have M // K features
ridge: list[float] = [0.01, 0.1, 1.0, 10.0]
seed: int = 0
trials: list[int] = [0, 1]

# %% tags=["prepare-parameters"]
from rfe_utils.sweeps import as_lists

# One value may stand for a list, and `trials = 5` means five trials.
K, ridge, trials = as_lists(K=K, ridge=ridge, trials=trials)

# %%
dataset = rfe.load_dataset(data, classes=10)
N = M // np.array(K)


def measure(trial: int) -> xr.Dataset:
    rows = np.random.default_rng([seed, trial]).permutation(len(dataset.y))[:P]
    split = rfe.Dataset(dataset.X[rows], dataset.y[rows], dataset.X_test, dataset.y_test)
    measured = rfe.simulate(split, P=P, N=N, K=K, ridge=ridge, trials=[trial], seed=seed)
    forecast = rfe.row_error_rate(split.X, split.y, N=np.c_[N], K=np.c_[K], ridge=ridge)
    return measured.assign(forecast=(("trial", "ensemble", "ridge"), forecast[None]))


result = xr.concat([measure(trial) for trial in trials], "trial")

# %% [markdown]
# The forecast beside the held-out error rate. `rfe sweep` skips this cell.

# %% tags=["skip-in-sweep"]
from rfe_utils import plotting

plotting.use_style()
mean = result.mean("trial")
ax = plotting.panels(xscale="log", xlabel="ridge λ", ylabel="error rate")
for index, color in enumerate(plotting.shades(len(K))):
    plotting.theory(ax, ridge, mean["forecast"][index], color=color, label=f"K = {K[index]}")
    ax.plot(ridge, mean["zero_one_average"][index], "o", color=color)
plotting.fit_any_grid(ax)
_ = ax.legend()
