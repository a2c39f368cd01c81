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
# # Sweep: trained networks
#
# Trains a pool of two-layer ReLU networks for each width N, at every decay, as in
# chapter 17. A pool has as many members as M hidden units allow. Within a trial, all pools see the same rows.
# Training is chaotic, so another processor gives other digits, within the scatter between trials.
#
# The networks have widths `N`, share `M` units, and train on `P` rows with `ridge` as the weight decay. With
# `data` null, the `D` inputs are Gaussian, and `directions` and `noise_var` describe the target. The
# parameters' cell explains `pool`, `scale`, `steps`, `lazy` and `held_out`. The result holds the `validation`
# error and the test `mse` of the networks' mean, of one network and of the best one, and their `bias` and
# `variance` over starts. If you run it again on another processor or BLAS, chapter 17's quoted numbers need
# updating.

# %%
from itertools import product

import numpy as np
import xarray as xr
from scipy.optimize import minimize

import rfe_utils as rfe

# %% tags=["parameters"]
data: str | None = None  # mnist, cifar10, digits or an .npz file, with one target; or null for Gaussian rows
D: int = 16  # Gaussian inputs, or the principal components that are kept of the data
directions: list[int] = [3]  # inputs on which the Gaussian target depends: 1 or a multiple of 3
noise_var: float = 0.09  # of that target's labels
P: list[int] = [200]
M: int = 32
N: list[int] = [32, 8]
pool: list[int] = [2, 32]  # the fewest and the most members of a pool; two are needed to measure a variance
ridge: list[float] = [0.3, 3.0]  # the weight decay
scale: list[float] = [0.1, 1.0]  # of the start; only a pool's first member tries those after the first
steps: list[int] = [16, 32, 64]  # of L-BFGS, at which training may stop
lazy: bool = False  # subtract the start's output, and penalise the distance from the start
held_out: int = 1000  # validation rows, and as many test rows
seed: int = 0
trials: list[int] = [0, 1]

# %% tags=["prepare-parameters"]
from rfe_utils.sweeps import as_lists

# One value may stand for a list, and `trials = 5` means five trials.
directions, P, N, pool, ridge, scale, steps, trials = as_lists(
    directions=directions, P=P, N=N, pool=pool, ridge=ridge, scale=scale, steps=steps, trials=trials
)
pool = pool * 2 if len(pool) == 1 else pool

# %% [markdown]
# Real data is reduced to its first D principal components, with a mean variance of one. Every row gets a constant
# input, which gives each unit a threshold.

# %%
if data is None:
    if any(count > D or (count != 1 and (count < 1 or count % 3)) for count in directions):
        raise ValueError(f"directions must be 1 or multiples of 3 up to D = {D}, but got {directions}.")
else:
    dataset = rfe.load_dataset(data)
    if max(P) > len(dataset.y) or 2 * held_out > len(dataset.y_test) or dataset.y.ndim > 1:
        raise ValueError(
            f"data must have one target, {max(P)} training rows and {2 * held_out} test rows, but is {dataset}. "
            "Lower P or held_out, or choose other data."
        )
    if dataset.X.shape[1] < D:
        raise ValueError(f"D must be at most the data's {dataset.X.shape[1]} columns, but got {D}.")
    directions = [D]
    sample = dataset.X[:10_000].astype(float)
    variances, components = np.linalg.eigh(np.cov(sample.T))
    components = components[:, ::-1][:, :D] / np.sqrt(variances[-D:].mean())
    components *= np.sign(components[abs(components).argmax(axis=0), range(D)])  # LAPACK may give either sign


def draw_rows(rng: np.random.Generator, count: int, used: int, held: bool) -> tuple[np.ndarray, np.ndarray]:
    if data is None:
        X = rng.standard_normal((count, D))
        terms = [np.sin(1.5 * X[:, t]) for t in range(0, used, 3)]
        terms += [np.tanh(X[:, t] * X[:, t + 1]) for t in range(1, used, 3)]
        y = sum(terms) * np.sqrt(2 / len(terms)) + np.sqrt(noise_var) * rng.standard_normal(count)
    else:
        X, y = (dataset.X_test, dataset.y_test) if held else (dataset.X, dataset.y)
        rows = rng.permutation(len(y))[:count]
        X, y = (X[rows] - sample.mean(axis=0)) @ components, y[rows]
    return np.asfortranarray(np.c_[X, np.ones(count)], np.float32), y.astype(np.float32)


# %% [markdown]
# A network is a matrix with one row for each unit: its output weight, and then its input weights.


# %%
def output(net: np.ndarray, X: np.ndarray) -> np.ndarray:
    return net[:, 0] @ np.maximum(net[:, 1:] @ X.T, 0)


def train(start: np.ndarray, anchor: np.ndarray, X: np.ndarray, y: np.ndarray, decay: float) -> tuple:
    """The network and its objective after each number of `steps`. One that has converged stays where it is."""
    labels, path = y + output(anchor, X), []

    def halved(flat: np.ndarray) -> tuple[float, np.ndarray]:
        net = flat.reshape(start.shape).astype(np.float32)
        hidden = net[:, 1:] @ X.T
        active = (hidden > 0).astype(np.float32)
        hidden *= active
        e = net[:, 0] @ hidden - labels
        active *= e
        moved = flat - anchor.ravel()
        gradient = decay * moved.reshape(start.shape)
        gradient[:, 0] += hidden @ e
        gradient[:, 1:] += net[:, :1] * (active @ X)
        return (float(e @ e) + decay * (moved @ moved)) / 2, gradient.ravel()

    options = {"maxiter": max(steps), "maxcor": 5, "ftol": 1e-6}
    minimize(halved, start.ravel(), jac=True, method="L-BFGS-B", options=options, callback=path.append)
    path = [start.ravel(), *path]
    kept = [path[min(count, len(path) - 1)] for count in steps]
    return np.float32(kept).reshape(-1, *start.shape), [2 * halved(flat)[0] for flat in kept]


# %% [markdown]
# `kept` says who predicts: the `mean` of K members, the `first` member alone, or the `best` of the K on the
# validation rows. `tuned` says what those rows choose at each decay: `nothing`, which means the first scale and the
# last step; the `steps`; or `both` the steps and the scale. The decay and the width are left to the reader.
#
# The other variables describe the pool when nothing is tuned:
#
# - `bias` and `variance` split a member's test error, over its starts.
# - `fit` is the training error of the mean of K, and `objective` a member's mean objective after each number of steps.
# - `alive` counts the units of a member that have a thousandth of its squared weights or more.
# - `stray` is the share of the squared input weights that lies on inputs which the target ignores.

# %%
K = [min(M // width, pool[1]) for width in N]
if min(K) < 1:
    raise ValueError(f"No width in N may exceed M = {M}, but got {N}.")


def measure(trial: int, size: int, used: int, width: int, members: int, decay: float) -> dict:
    X, y = draw_rows(np.random.default_rng([seed, trial, size, used, 0]), size, used, held=False)
    X_held, y_held = draw_rows(np.random.default_rng([seed, trial, size, used, 1]), 2 * held_out, used, True)
    rng = np.random.default_rng([seed, trial, size, used, 2, width])
    unit = rng.standard_normal((max(members, pool[0]), width, D + 2)) / np.sqrt(width)
    unit[..., 1:] /= np.sqrt(D + 1)

    # The axes are the predictor (the mean, and then each member), scale, steps, and the two sets of rows.
    errors = np.full((1 + members, len(scale), len(steps), 2), np.inf)
    for at, factor in enumerate(scale):
        starts = factor * unit[: 1 if at else None]
        anchors = np.float32(lazy * starts)
        penalty = decay * factor**2 if lazy else decay
        runs = [train(*pair, X, y, penalty) for pair in zip(starts, anchors, strict=True)]
        nets = np.array([path for path, _ in runs])
        scores = np.array([[output(net, X_held) for net in path] for path in nets])
        scores -= np.array([output(anchor, X_held) for anchor in anchors])[:, None]
        for place, score in enumerate([scores[:members].mean(axis=0), *scores[:members]]):
            if place or len(scores) >= members:
                errors[place, at] = ((score - y_held) ** 2).reshape(-1, 2, held_out).mean(axis=-1)
        if at == 0:
            last, squares = scores[:, -1, held_out:], nets[:, -1].astype(float) ** 2
            variance = last.var(axis=0, ddof=1).mean() if len(last) > 1 else np.nan
            fitted = [output(nets[k, -1], X) - output(anchors[k], X) for k in range(members)]
            found = {
                "bias": np.mean((last - y_held[held_out:]) ** 2) - variance,
                "variance": variance,
                "fit": np.mean((np.mean(fitted, axis=0) - y) ** 2),
                "objective": np.mean([values for _, values in runs], axis=0),
                "alive": np.sum(squares.sum(2) >= 1e-3 * squares.sum((1, 2))[:, None]) / len(squares),
                "stray": squares[..., 1 + used : -1].sum() / squares[..., 1:-1].sum(),
            }

    chosen = []
    for who, (scales, stops) in product(
        [errors[:1], errors[1:2], errors[1:]], [(1, 1), (1, len(steps)), (len(scale), len(steps))]
    ):
        offered = who[:, :scales, -stops:]
        place = np.unravel_index(offered[..., 0].argmin(), offered.shape[:-1])
        chosen.append([*offered[place], scale[place[1]], steps[-stops:][place[2]]])
    names = ["validation", "mse", "start", "stop"]
    return found | dict(zip(names, np.transpose(chosen).reshape(4, 3, 3), strict=True))


grid = {"trial": trials, "P": P, "directions": directions, "ensemble": range(len(N)), "ridge": ridge}
measured = [
    measure(trial, size, used, N[at], K[at], decay)
    for trial, size, used, at, decay in product(*grid.values())
]
inner = {0: (), 1: ("steps",), 2: ("kept", "tuned")}
result = xr.Dataset(
    {
        name: (
            (*grid, *inner[np.ndim(first)]),
            np.float32([each[name] for each in measured]).reshape(*map(len, grid.values()), *np.shape(first)),
        )
        for name, first in measured[0].items()
    },
    {name: values for name, values in grid.items() if name != "ensemble"}
    | {"N": ("ensemble", N), "K": ("ensemble", K), "steps": steps}
    | {"kept": ["mean", "first", "best"], "tuned": ["nothing", "steps", "both"]},
)

# %% [markdown]
# The test error of each split against the decay, at the first P and the first target. `rfe sweep` skips this cell.

# %% tags=["skip-in-sweep"]
from rfe_utils import plotting

plotting.use_style()
ax = plotting.panels(xscale="log", xlabel="weight decay λ", ylabel="test error")
risks = result.mse.sel(kept="mean", tuned="nothing").isel(P=0, directions=0).mean("trial")
for risk in risks.transpose("ensemble", "ridge"):
    ax.plot(risk.ridge, risk, "o-", label=f"{risk.K.item()} × {risk.N.item()} units")
plotting.fit_any_grid(ax)
ax.legend()
