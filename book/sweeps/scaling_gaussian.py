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
# # Sweep: growing the budget, on a power law
#
# Grows a budget of M linear features of Gaussian inputs, with members of size N ≈ M^ℓ and K ≈ M^(1−ℓ) of
# them, and computes each trained ensemble's exact test error at each ridge. It makes the paper's figure 3.
# `rfe sweep` replaces the parameters below with those of a parameter file, and runs the notebook once for
# each batch of trials.
#
# Each `M` and `ell` give K = round(M^(1−ℓ)) members of N = round(M/K), trained on `P` examples. `alpha`, `r`,
# `modes` and `noise_var` describe the power law. The result holds the arrays of `rfe.simulate`.

# %%
import numpy as np

import rfe_utils as rfe

# %% tags=["parameters"]
alpha: float = 1.5
r: float = 0.8
modes: int = 2000
noise_var: float = 0.0
P: int = 1000
M: list[int] = [32, 64, 128]
ell: list[float] = [0.2, 0.6, 1.0]
ridge: list[float] = [0.0, 0.01, 0.1, 1.0]
seed: int = 0
trials: list[int] = [0, 1]

# %% tags=["prepare-parameters"]
from rfe_utils.sweeps import as_lists

# One value may stand for a list, and `trials = 5` means five trials.
M, ell, ridge, trials = as_lists(M=M, ell=ell, ridge=ridge, trials=trials)

# %%
task = rfe.power_law(alpha, r, modes, noise_var)

# %% [markdown]
# K and N are rounded to whole numbers, so KN is only close to M. The result keeps all four as coordinates.

# %%
if min(M) < 1 or not 0 <= min(ell) <= max(ell) <= 1:
    raise ValueError("Each M must be at least 1, and each ell from 0 to 1.")
budgets, exponents = (axis.ravel() for axis in np.meshgrid(M, ell, indexing="ij"))
K = np.round(budgets ** (1 - exponents))
N = np.round(budgets / K)

result = rfe.simulate(task, P=P, N=N, K=K, ridge=ridge, trials=trials, seed=seed).astype("float32")
result = result.assign_coords(M=("ensemble", budgets), ell=("ensemble", exponents))

# %% [markdown]
# The risk at the best ridge, chosen on the mean of these trials:

# %%
result["mse"].mean("trial").min("ridge").to_dataframe().pivot_table("mse", "M", "ell")

# %% [markdown]
# The same against the budget. `rfe sweep` skips this cell.

# %% tags=["skip-in-sweep"]
from rfe_utils import plotting

plotting.use_style()
best = result["mse"].mean("trial").min("ridge")
ax = plotting.panels(xscale="log", yscale="log", xlabel="budget M", ylabel="risk at the best ridge")
for growth, color in zip(ell, plotting.shades(len(ell)), strict=True):
    ax.plot(M, best[exponents == growth], "o:", color=color, label=f"ℓ = {growth:g}")
plotting.fit_any_grid(ax)
_ = ax.legend()
