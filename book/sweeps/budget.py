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
# # Sweep: one budget, split K ways
#
# Splits a fixed budget of M random features into K members of N = M/K, and measures the test error at each
# sample size and ridge. It makes the paper's figures 2, S4 and S6. `rfe sweep` replaces the parameters below
# with those of a parameter file, and runs the notebook once for each batch of trials.
#
# The parameters are `data`, `P`, `M`, `K`, `features` and `classes`. The result holds the arrays of
# `rfe.simulate`.

# %%
import rfe_utils as rfe

# %% tags=["parameters"]
data: str = "digits"  # mnist, cifar10, digits, or an .npz file of X, y, X_test and y_test
P: int | list[int] = [100, 1000]  # a list gives the result a P dimension
M: int = 128
K: list[int] = [1, 2, 4, 8]  # each must divide M
ridge: list[float] = [0.01, 0.1, 1.0, 10.0]
features: str = "relu"  # or fourier(GAMMA), or fourier, whose gamma is 1/D
classes: int = 2  # or 10, for the one-hot labels of a built-in data set
seed: int = 0
trials: list[int] = [0, 1]

# %% tags=["prepare-parameters"]
from rfe_utils.sweeps import as_lists

# One value may stand for a list, and `trials = 5` means five trials.
K, ridge, trials = as_lists(K=K, ridge=ridge, trials=trials)

# %%
if uneven := [members for members in K if members < 1 or M % members]:
    raise ValueError(f"Each K must divide M = {M}, so that all ensembles cost the same; remove {uneven}.")

# %% [markdown]
# Within a trial, every K splits the same M features, so differences between them are measured more precisely
# than the errors themselves.

# %%
N = [M // members for members in K]
dataset = rfe.load_dataset(data, classes=classes)
result = rfe.simulate(dataset, P=P, N=N, K=K, ridge=ridge, trials=trials, seed=seed, features=features)
result = result.astype("float32").assign_coords(M=M)

# %% [markdown]
# The risk at the best ridge, chosen on the mean of these trials:

# %%
result["mse"].mean("trial").min("ridge").to_dataframe()

# %% [markdown]
# The risk against the ridge, at the largest P. `rfe sweep` skips this cell.

# %% tags=["skip-in-sweep"]
from rfe_utils import plotting

plotting.use_style()
mse = result["mse"].mean("trial")
mse = mse.sel(P=max(P)) if "P" in mse.dims else mse
ax = plotting.panels(xscale="log", xlabel="ridge λ", ylabel="risk")
for e, color in enumerate(plotting.shades(len(K))):
    ax.plot(ridge, mse[e], "o:", color=color, label=f"K = {K[e]}")
plotting.fit_any_grid(ax)
_ = ax.legend()
