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
# # Sweep: every combination of P, N and K
#
# Trains ensembles of random-feature models and measures their test error at each sample size P, member
# size N, number of members K and ridge. It makes the paper's figures 1, S1 and S3. `rfe sweep` replaces the
# parameters below with those of a parameter file, and runs the notebook once for each batch of trials.
#
# The parameters are `data`, `P`, `N`, `K`, `test_rows`, `features` and `classes`. The result holds the arrays
# of `rfe.simulate`.

# %%
import numpy as np
import xarray as xr

import rfe_utils as rfe

# %% tags=["parameters"]
data: str = "digits"  # mnist, cifar10, digits, or an .npz file of X, y, X_test and y_test
P: int | list[int] = [30, 100, 300]  # a list gives the result a P dimension
N: list[int] = [16, 64]
K: list[int] = [1, 2, 4]
ridge: list[float] = [0.01, 0.1, 1.0, 10.0]
test_rows: int | None = None  # score each trial on a fresh sample of this many test rows, not on all
features: str = "relu"  # or fourier(GAMMA), or fourier, whose gamma is 1/D
classes: int = 2  # or 10, for the one-hot labels of a built-in data set
seed: int = 0
trials: list[int] = [0, 1]

# %% tags=["prepare-parameters"]
from rfe_utils.sweeps import as_lists

# One value may stand for a list, and `trials = 5` means five trials.
N, K, ridge, trials = as_lists(N=N, K=K, ridge=ridge, trials=trials)

# %%
dataset = rfe.load_dataset(data, classes=classes)
if test_rows is not None and not 1 <= test_rows <= len(dataset.y_test):
    raise ValueError(f"test_rows must be from 1 to the {len(dataset.y_test)} that the data has.")

# %% [markdown]
# A trial's training rows, features and test rows depend on the seed and the trial's number alone. Within a
# trial, every ensemble takes its members from one pool of features, and smaller training sets are part of
# larger ones.

# %%
widths, members = (axis.ravel() for axis in np.meshgrid(N, K, indexing="ij"))


def run(trial: int) -> xr.Dataset:
    sample = dataset
    if test_rows is not None:
        rows = np.random.default_rng([seed, trial]).choice(len(dataset.y_test), test_rows, replace=False)
        sample = rfe.Dataset(dataset.X, dataset.y, dataset.X_test[rows], dataset.y_test[rows])
    return rfe.simulate(
        sample, P=P, N=widths, K=members, ridge=ridge, trials=[trial], seed=seed, features=features
    )


result = xr.concat([run(trial) for trial in trials], "trial").astype("float32")

# %% [markdown]
# The risk at the best ridge, chosen on the mean of these trials:

# %%
result["mse"].mean("trial").min("ridge").to_dataframe()

# %% [markdown]
# The risk at the best ridge against N, at the largest P. `rfe sweep` skips this cell.

# %% tags=["skip-in-sweep"]
from rfe_utils import plotting

plotting.use_style()
best = result["mse"].mean("trial").min("ridge")
best = best.sel(P=max(P)) if "P" in best.dims else best
ax = plotting.panels(xscale="log", xlabel="features each, N", ylabel="risk at the best ridge")
for count, color in zip(K, plotting.shades(len(K)), strict=True):
    ax.plot(widths[members == count], best[members == count], "o:", color=color, label=f"K = {count}")
plotting.fit_any_grid(ax)
_ = ax.legend()
