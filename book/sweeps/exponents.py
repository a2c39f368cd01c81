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
# # Sweep: the spectrum and its exponents
#
# Makes the paper's figure S7. For the ReLU kernel matrix $H_p$ of $p$ training rows, it measures
# $1/\operatorname{tr} H_p^{-1} \propto p^{-\alpha}$ and the test error of kernel regression, $\propto p^{-2\alpha r}$.
# It also diagonalises the kernel matrix of the first `n` rows.
#
# The other parameters are `data`, `ridge` and `test_rows`. The result holds `trace_metric` and `mse` by `p`;
# `eigenvalue` and `power` by mode; and the fitted `alpha` and `r`.

# %%
import numpy as np
import xarray as xr
from scipy.linalg import cholesky, lapack

import rfe_utils as rfe

# %% tags=["parameters"]
data: str = "digits"  # mnist, cifar10, digits, or an .npz file of X, y, X_test and y_test
p: list[int] = [100, 200, 400, 800]  # the largest takes 8p² bytes
n: int = 400
ridge: float = 1e-6
test_rows: int = 500  # drawn afresh in each trial
seed: int = 0
trials: list[int] = [0, 1]

# %% tags=["prepare-parameters"]
from rfe_utils.sweeps import as_lists

# One value may stand for a list, and `trials = 5` means five trials.
p, trials = as_lists(p=p, trials=trials)

# %%
dataset = rfe.load_dataset(data)
if len(set(p)) < 2 or min(*p, n) < 2 or max(*p, n) > len(dataset.y):
    raise ValueError(f"p needs two sizes or more, and p and n must be from 2 to {len(dataset.y):,}.")
if not 1 <= test_rows <= len(dataset.y_test):
    raise ValueError(f"test_rows must be from 1 to {len(dataset.y_test):,}, but is {test_rows:,}.")

# %% [markdown]
# Write $H + \lambda I = LL^\top$ with $L$ lower triangular. The leading $p \times p$ block of $L^{-1}$ inverts the factor
# of the first $p$ rows, so one factorisation serves every $p$.


# %%
def nested_fits(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each p, the trace of the inverse, and a column of regression coefficients padded with zeros."""
    kernel = rfe.relu_kernel(X).T  # LAPACK overwrites only arrays that are stored by columns
    kernel[np.diag_indices(len(X))] += ridge
    factor = cholesky(kernel, lower=True, overwrite_a=True, check_finite=False)
    inverse, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
    traces = np.einsum("ij,ij->i", inverse, inverse).cumsum()[np.subtract(p, 1)]
    return traces, inverse.T @ ((inverse @ y)[:, None] * (np.arange(len(X))[:, None] < p))


def measure(trial: int) -> xr.Dataset:
    rng = np.random.default_rng([seed, trial])
    order, test = rng.permutation(len(dataset.y)), rng.permutation(len(dataset.y_test))[:test_rows]
    X, y = dataset.X[order[: max(p)]], dataset.y[order[: max(p)]]
    traces, coefficients = nested_fits(X, y)
    errors = rfe.relu_kernel(dataset.X_test[test], X) @ coefficients - dataset.y_test[test, None]
    mse = np.mean(errors**2, axis=0)
    alpha, beta = (-np.polyfit(np.log(p), np.log(curve), 1)[0] for curve in (1 / traces, mse))

    spectrum = rfe.plug_in_spectrum(dataset.X[order[:n]], dataset.y[order[:n]])
    eta, w_bar = (np.pad(modes, (0, n - modes.size)) for modes in (spectrum.eigenvalues, spectrum.weights))
    return xr.Dataset(
        {
            "trace_metric": ("p", 1 / traces),
            "mse": ("p", mse),
            "alpha": alpha,
            "r": beta / (2 * alpha),
            "eigenvalue": ("t", eta.astype("float32")),
            "power": ("t", (w_bar**2 * eta).astype("float32")),
        },
        coords={"trial": trial, "p": p, "t": np.arange(1, n + 1)},
    )


result = xr.concat([measure(trial) for trial in trials], "trial")
result[["alpha", "r"]].to_dataframe()

# %% [markdown]
# The two curves whose slopes give the exponents. `rfe sweep` skips this cell.

# %% tags=["skip-in-sweep"]
from rfe_utils import plotting

plotting.use_style()
axes = plotting.panels(2, xscale="log", yscale="log", xlabel="rows p")
for ax, name, label in zip(axes, ["trace_metric", "mse"], ["1/tr H⁻¹", "test error"], strict=True):
    ax.plot(p, result[name].mean("trial"), "o:")
    ax.set_ylabel(label)
    plotting.fit_any_grid(ax)
    plotting.plain_ticks(ax.xaxis)
