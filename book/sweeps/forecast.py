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
# # Sweep: forecasts against held-out error
#
# Each trial trains ensembles on P rows and measures their held-out error. It also forecasts the best ridge and its
# risk from `n` rows that begin with those P, by `rfe.estimate_task` and by the paper's `rfe.plug_in_spectrum`.
#
# The rows come from `data` or from a public `table`. The other parameters are `M`, `K`, `ridge`, `features`
# and `classes`. The result holds the held-out `mse`, and the `forecast`, `chosen_ridge` and
# `mse_at_chosen_ridge` by `estimator` and `n`.

# %%
import numpy as np
import xarray as xr

import rfe_utils as rfe

# %% tags=["parameters"]
data: str | None = "digits"  # mnist, cifar10, digits, an .npz file of X, y, X_test and y_test, or null
table: str | None = None  # when data is null: abalone, phoneme or winequality-white
P: int = 100
n: list[int] = [100, 400]  # none below P
M: int = 128
K: list[int] = [1, 4]  # each must divide M
ridge: list[float] = [0.01, 0.1, 1.0, 10.0]
features: str = "relu"  # or fourier(GAMMA), or fourier, whose gamma is 1/D
classes: int = 2  # or 10, for the one-hot labels of a built-in data set
seed: int = 0
trials: list[int] = [0, 1]

# %% tags=["prepare-parameters"]
from rfe_utils.sweeps import as_lists

# One value may stand for a list, and `trials = 5` means five trials.
n, K, ridge, trials = as_lists(n=n, K=K, ridge=ridge, trials=trials)

# %% [markdown]
# A table gets indicators for its categories, standardised columns and target, and a constant input. Nothing is
# clipped. All of its rows but the P of a trial are held out.

# %%
if (data is None) == (table is None):
    raise ValueError("Give data or table, and set the other to null.")
if table and classes != 2:
    raise ValueError("A table has one target; leave classes out.")
if table:
    frame = rfe.sample_table(table)
    X, target = rfe.encode_table(frame.iloc[:, :-1], tame_tails=False), frame.iloc[:, -1]
    X[:, :-1] *= np.sqrt(1 - 1 / len(X))  # to the sample standard deviation, which the target has too
    y = ((target - target.mean()) / target.std()).to_numpy()
else:
    dataset = rfe.load_dataset(data, classes=classes)
    X, y = dataset.X, dataset.y

if min(n) < P or max(n) > len(y):
    raise ValueError(f"Each n must be from P = {P:,} to the {len(y):,} rows that there are.")
if uneven := [members for members in K if members < 1 or M % members]:
    raise ValueError(f"Each K must divide M = {M}, so that all ensembles cost the same; remove {uneven}.")
N = [M // members for members in K]

# %%
estimators = {"leave-one-out": rfe.estimate_task, "plug-in": rfe.plug_in_spectrum}


def measure(trial: int) -> xr.Dataset:
    order = np.random.default_rng([seed, trial]).permutation(len(y))
    tasks = [[make(X[order[:rows]], y[order[:rows]], features) for rows in n] for make in estimators.values()]
    best = [[rfe.optimal_risk(task, P=P, N=N, K=K) for task in row] for row in tasks]
    forecast, chosen = (
        np.array([[getattr(b, name) for b in row] for row in best]) for name in ("total", "ridge")
    )

    held_out = (X[order[P:]], y[order[P:]]) if table else (dataset.X_test, dataset.y_test)
    split = rfe.Dataset(X[order[:P]], y[order[:P]], *held_out)
    ridges = [*ridge, *chosen.flat]
    mse = rfe.simulate(split, P=P, N=N, K=K, ridge=ridges, trials=[trial], seed=seed, features=features)[
        "mse"
    ]
    # Every ensemble was trained at every chosen ridge, and keeps only those chosen for it.
    at_chosen = mse.values[0, np.arange(len(K)), len(ridge) + np.arange(chosen.size).reshape(chosen.shape)]
    dimensions = ("trial", "estimator", "n", "ensemble")
    return xr.Dataset(
        {
            "mse": mse.isel(ridge=slice(len(ridge))),
            "forecast": (dimensions, forecast[None]),
            "chosen_ridge": (dimensions, chosen[None]),
            "mse_at_chosen_ridge": (dimensions, at_chosen[None]),
        },
        coords={"estimator": list(estimators), "n": n},
    )


result = xr.concat([measure(trial) for trial in trials], "trial")
if table:
    result.attrs["table_sha256"] = frame.attrs["sha256"]

# %% [markdown]
# Each forecast over the held-out error at the best ridge, both averaged over these trials:

# %%
(result["forecast"].mean("trial") / result["mse"].mean("trial").min("ridge")).to_dataframe("ratio")

# %% [markdown]
# The forecasts from the most rows, beside that error. `rfe sweep` skips this cell.

# %% tags=["skip-in-sweep"]
from rfe_utils import plotting

plotting.use_style()
mean = result.mean("trial").sel(n=max(n))
ax = plotting.panels(xscale="log", xlabel="members K", ylabel="risk at the best ridge")
for name in estimators:
    plotting.theory(ax, K, mean["forecast"].sel(estimator=name), marker="_", label=name)
ax.plot(K, mean["mse"].min("ridge"), "o", label="held out")
plotting.plain_ticks(ax.xaxis, [1], base=2)
plotting.fit_any_grid(ax)
_ = ax.legend()
