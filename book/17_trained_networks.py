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
# # 17. Trained networks
#
# So far, no feature was trained on the examples that the model then fitted. A neural network does just that:
# it turns its features towards the target. Given $M$ hidden units, is one wide network still better than a
# *deep ensemble*, the mean of $K$ narrow ones?
#
# **You need** Theorem 5.1, and the split into bias and variance of eq. (4.2). **You will learn** that the
# narrow networks can win, even when the wide one is tuned with care, and why. Splitting acts as a penalty on
# the rank of the weights. Give the wide network such a penalty, and on our task most of the lead goes.
#
# The paper leaves this question open. We have no formula for the risk here, so we measure it, on small
# networks.

# %% tags=["parameters"]
seed = 0
P = 400
D = 16
noise_var = 0.09
M = 128
N = 8
trials = 10

# %%
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
K = M // N

# %% [markdown]
# ## A network, and how to train it
#
# A member is a network of $N$ hidden ReLU units, each with a direction $v_j$ and a weight $w_j$:
#
# $$ f(x) = \sum_j w_j \max(v_j \cdot x, 0). \tag{17.1} $$
#
# Training moves both, to lower the squared error plus a penalty, whose ridge $\lambda$ is called the **weight
# decay**:
#
# $$ \mathrm{Loss} = \sum_i \big(f(x_i) - y_i\big)^2 + \lambda \sum_j \big(w_j^2 + |v_j|^2\big). \tag{17.2} $$


# %%
def output(net: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Eq. (17.1). Row j of `net` holds w_j and then v_j."""
    return net[:, 0] @ np.maximum(net[:, 1:] @ X.T, 0)


def loss(
    net: np.ndarray, X: np.ndarray, y: np.ndarray, decay: float, anchor: np.ndarray | float = 0
) -> tuple:
    """Eq. (17.2) and its gradient. The penalty is on the distance from `anchor`, for lazy networks."""
    net = net.reshape(-1, 1 + X.shape[1])
    hidden = np.maximum(net[:, 1:] @ X.T, 0)
    e = net[:, 0] @ hidden - y
    gradient = decay * (net - anchor)
    gradient[:, 0] += hidden @ e
    gradient[:, 1:] += net[:, :1] * ((hidden > 0) * e @ X)
    return e @ e + decay * np.sum((net - anchor) ** 2), 2 * gradient.ravel()


# %% [markdown]
# The loss has many local minima. We draw a small random **start** and walk downhill by L-BFGS. The members of
# an ensemble see the same examples, and differ only in their starts.


# %%
def start(N: int, X: np.ndarray, scale: float = 0.1) -> np.ndarray:
    """Random weights w and directions v, each with a total length of about `scale`."""
    w = rng.standard_normal(N)
    v = rng.standard_normal((N, X.shape[1])) / np.sqrt(X.shape[1])
    return scale / np.sqrt(N) * np.c_[w, v]


def train(net: np.ndarray, *problem: np.ndarray | float, steps: int, loss: Callable = loss) -> np.ndarray:
    """The network after 0, 1, ..., `steps` steps. `problem` holds the other arguments of `loss`."""
    path = [net.ravel()]
    options = {"maxiter": steps, "maxcor": 5, "ftol": 1e-6}
    with threadpool_limits(1):  # on steps so small, threads would mostly wait for each other
        minimize(loss, path[0], problem, "L-BFGS-B", jac=True, callback=path.append, options=options)
    path += path[-1:] * (steps + 1 - len(path))  # it stops early once it has converged
    return np.reshape(path, (-1, *net.shape))


# %% [markdown]
# The task has 16 Gaussian inputs, but the target depends on only three, which we call its **directions**. A
# network has to find them from 400 examples, with noise of variance 0.09. In this chapter the risk includes
# that noise.


# %%
def examples(
    count: int, D: int = D, noise_var: float = noise_var, rng: Generator = rng, directions: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    X = rng.standard_normal((count, D))
    terms = [np.sin(1.5 * X[:, t]) + np.tanh(X[:, t + 1] * X[:, t + 2]) for t in range(0, directions, 3)]
    target = sum(terms) / np.sqrt(len(terms))
    return np.c_[X, np.ones(count)], target + np.sqrt(noise_var) * rng.standard_normal(count)


def risk_of(net: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    return np.mean((output(net, X) - y) ** 2)


training = examples(P)
test = examples(2000)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# The gradient, against a small step each way.
here, nudge = start(N, training[0], 1), 1e-7 * start(N, training[0], 1)
ahead, behind = (loss(here + sign * nudge, *training, 1)[0] for sign in (1, -1))
assert np.isclose((ahead - behind) / 2, loss(here, *training, 1)[1] @ nudge.ravel(), rtol=1e-3, atol=0), (
    "the gradient differs from a finite difference of the loss"
)

# %% [markdown]
# ## What can be proved
#
# An ensemble of networks is itself a network. Lay the members' units side by side, and divide every $w_j$ and
# $v_j$ by $\sqrt K$. We mark this **merged** network with a prime.
#
# > **Proposition 17 (an ensemble is one network).** Let $K$ networks $f_k$ have the same examples and the
# > same decay $\lambda$. Then the merged network has
# >
# > $$ f'(x) = \frac{1}{K} \sum_k f_k(x), \qquad \mathrm{Loss}' \le \frac{1}{K} \sum_k \mathrm{Loss}_k. \tag{17.3} $$
#
# *Proof.* A positive factor passes through the ReLU, so each unit's output and its penalty are both divided
# by $K$. And on each example, the square of the mean error is at most the mean of the squares. ∎


# %%
def merge(members: np.ndarray) -> np.ndarray:
    return np.concatenate(members) / np.sqrt(len(members))


wide_path = train(start(M, training[0]), *training, 1, steps=1024)
paths = np.array([train(start(N, training[0]), *training, 1, steps=1024) for _ in range(K)])
merged = merge(paths[:, -1])

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose(
    output(merged, test[0]), np.mean([output(net, test[0]) for net in paths[:, -1]], axis=0)
), "the merged network's output differs from the members' mean"
assert loss(merged, *training, 1)[0] <= np.mean([loss(net, *training, 1)[0] for net in paths[:, -1]]), (
    "the merged network's loss is above the members' mean loss"
)

# %% [markdown]
# So one wide network can express whatever the ensemble can, at no higher loss. That sounds like no free
# lunch, but it concerns the *training* loss, and we care about the risk.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
stops = np.unique(np.geomspace(4, 1024, 25).round().astype(int))


def follow(path: np.ndarray) -> np.ndarray:
    return np.transpose([[loss(net, *training, 1)[0], risk_of(net, *test)] for net in path])


of_wide = follow(wide_path[stops])
of_members = np.array([follow(path[stops]) for path in paths])
of_merged = follow([merge(paths[:, stop]) for stop in stops])


def draw_paths() -> None:
    axes = plotting.panels(2, xscale="log", yscale="log", xlabel="steps of L-BFGS")
    for at, (ax, name) in enumerate(zip(axes, ["training loss", "risk"], strict=True)):
        ax.plot(stops, of_members[:, at].T, color="C1", linewidth=0.5, alpha=0.4)[0].set_label("each member")
        ax.plot(stops, of_merged[at], color="C1", linewidth=2, label=f"the mean of {K} × {N} units")
        ax.plot(stops, of_wide[at], color="C0", linewidth=2, label=f"one network of {M} units")
        ax.set_ylabel(name)
        plotting.plain_ticks(ax.yaxis, [1, 2, 3, 5])
    axes[0].legend()


draw_paths()

# %% [markdown]
# **Figure 17.1.** One network of 128 units ends with the lower training loss, but 16 networks of 8 units end
# with the lower risk. Both have $\lambda = 1$.
#
# One draw could be luck, so we repeat it on fresh examples, with a decay that suits each side.


# %%
def ensemble(K: int, N: int, X: np.ndarray, y: np.ndarray, decay: float, scale: float = 0.1) -> np.ndarray:
    steps = 256 if K == 1 else 128  # narrow networks converge sooner
    return merge([train(start(N, X, scale), X, y, decay, steps=steps)[-1] for _ in range(K)])


def report(risks: dict[str, np.ndarray]) -> None:
    for name, each in risks.items():
        print(f"{name:>16}: {each.mean():.3f} ± {each.std(ddof=1) / np.sqrt(each.size):.3f}")


samples = [examples(P) for _ in range(trials)]
wides = [ensemble(1, M, *sample, decay=2) for sample in samples]
ensembles = [ensemble(K, N, *sample, decay=0.3) for sample in samples]
one, many = np.array([[risk_of(net, *test) for net in side] for side in (wides, ensembles)])
report({"one network": one, "the ensemble": many, "their difference": one - many})

# %% [markdown]
# The ensemble is far ahead, but we need a control and a fairer contest.
#
# ## Lazy networks
#
# If learned features explain the lead, it should vanish when they cannot learn. A **lazy** network (Chizat et
# al. 2019) has a large start. We subtract the start's output, and penalise the distance from the start.
#
# A tiny move then fits the labels, and the output is linear in that move. So **a lazy network is ridge
# regression on fixed features**: the derivatives of its output at the start, whose kernel is the neural
# tangent kernel (Jacot et al. 2018).


# %%
def derivatives(net: np.ndarray, X: np.ndarray) -> np.ndarray:
    hidden = np.maximum(X @ net[:, 1:].T, 0)
    return np.c_[hidden, ((net[:, 0] * (hidden > 0))[..., None] * X[:, None]).reshape(len(X), -1)]


def linear_fit(
    net: np.ndarray, X: np.ndarray, y: np.ndarray, ridge: ArrayLike, new: np.ndarray
) -> np.ndarray:
    return derivatives(net, new) @ rfe.ridge_path(derivatives(net, X), y, ridge)


# %% [markdown]
# To confirm it, we measure the relative squared gap between a trained network and that ridge regression.


# %%
def gap_to_ridge(N: int, scale: float, decay: float) -> float:
    X, y = training
    first = start(N, X, scale)
    # The derivatives grow with the scale, so the decay grows with its square.
    last = train(first, X, y + output(first, X), decay * scale**2, first, steps=200)[-1]
    linear = linear_fit(first, X, y, decay * scale**2, test[0])
    return np.mean((output(last, test[0]) - output(first, test[0]) - linear) ** 2) / np.mean(linear**2)


gaps = {scale: gap_to_ridge(N, scale, decay=2) for scale in (0.3, 3, 30, 300)}
print(*(f"scale {scale}: gap {gap:.3%}" for scale, gap in gaps.items()), sep="\n")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert gaps[300] < 0.01 < gaps[0.3], f"only a large start should come within 1% of ridge regression: {gaps}"

# %% [markdown]
# The gap closes as the start grows. Our lazy networks start at a scale of 30.
#
# ## A fair contest
#
# A [stored sweep](reference/sweeps.md#The-notebooks) trains 7 widths at 8 decays from 0 to 10, for up to
# 1,024 steps, in 10 trials. Each trial chooses its settings on 2,000 validation rows, and reports the risk on
# 2,000 others. Training is chaotic, so we quote the stored results and not the quick runs on this page.


# %%
def chosen(run: xr.Dataset, kept: str, tuned: str, among: xr.DataArray | bool = True) -> xr.Dataset:
    """Each trial at the decay, and the width `among` those allowed, with the lowest validation error.

    `kept` says who predicts: the mean of the members, the first alone, or the best of them. `tuned` says
    whether the stopping time and the scale of the start were chosen too.
    """
    run = run.sel(kept=kept, tuned=tuned)
    return run.isel(run.validation.where(among).argmin(["ensemble", "ridge"]))


def percent(risk: xr.DataArray, rival: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """By what percentage `risk` is above `rival` in the same trial: the mean, and its standard error."""
    change = 100 * (risk / rival - 1)
    return change.mean("trial"), change.std("trial", ddof=1) / np.sqrt(change.trial.size)


rich, lazy = (rfe.load_result(verify.stored(name)).squeeze() for name in ["networks", "networks-lazy"])

# %% [markdown]
# First we ask Theorem 5.1's own question: train to the end, and tune only the decay.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def by_width(run: xr.Dataset) -> xr.Dataset:
    run = run.sel(kept="mean", tuned="nothing")
    return run.isel(run.validation.argmin(["ridge"])).swap_dims(ensemble="K")


def draw_splits() -> None:
    axes = plotting.panels(
        2, sharey=True, xscale="log", xlabel="members K", ylabel="risk above one network's (%)"
    )
    for ax, run, title in zip(axes, [rich, lazy], ["features that learn", "lazy features"], strict=True):
        risk = by_width(run).mse
        plotting.reference(ax, risk.K, 0 * risk.K)
        ax.errorbar(risk.K, *percent(risk, risk.sel(K=1)), fmt="o:", elinewidth=0.8)
        ax.set_title(f"{title}: one network has risk {risk.sel(K=1).mean():.3f}")
        plotting.plain_ticks(ax.xaxis, [1], base=2)


draw_splits()

# %% [markdown]
# **Figure 17.2.** With features that learn, the risk falls as 128 units are split among more members, until
# those are too narrow to fit the target. With lazy features, no split gains more than 2% on this task. Bars
# are standard errors.
#
# Each row of the table lets the single network tune one more setting, while the ensemble chooses its width,
# decay and stopping time.

# %%
split = chosen(rich, "mean", "steps", among=rich.K > 1)
rivals = {
    "decay": chosen(rich, "first", "nothing", among=rich.K == 1),
    "and stopping time": chosen(rich, "first", "steps", among=rich.K == 1),
    "and scale of the start": chosen(rich, "first", "both", among=rich.K == 1),
    "and width": chosen(rich, "first", "both"),
    "and the best of many starts": chosen(rich, "best", "both"),
}
rows = [[rival.mse.mean(), *percent(split.mse, rival.mse)] for rival in rivals.values()]
columns = ["its risk", "ensemble's risk above it (%)", "standard error"]
table = pd.DataFrame(np.array(rows, float), pd.Index(rivals, name="one network tunes"), columns)
table.round(dict(zip(columns, [3, 1, 1], strict=True)))

# %% [markdown]
# The ensemble's lead shrinks from 28% to 7%, and half of it goes with early stopping alone. But **on this
# task, trained by L-BFGS, the ensemble beats every one of these rivals**, by at least 7 standard errors.
#
# ## Why the narrow networks win
#
# The split $E^K = \mathrm{Bias}^2 + \mathrm{Var}/K$ of eq. (4.2) holds here too, with the random start in
# place of the random features. To see where the bias comes from, split each direction $v_j$ into its part in
# the three inputs that matter and a part in the other 13, which we call **stray**.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
parts = by_width(rich).swap_dims(K="N")


def strays(net: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each unit, the stray share of its |v|², and its share of the network's. The threshold is left out."""
    squares = net[:, 1:-1] ** 2
    return squares[:, 3:].sum(axis=1) / squares.sum(axis=1), squares.sum(axis=1) / squares.sum()


def draw_reasons() -> None:
    left, middle, right = plotting.panels(3)
    shown = {"one member": parts.bias + parts.variance, "the ensemble": parts.mse, "bias": parts.bias}
    for (label, risk), color in zip(shown.items(), ["C2", "C1", plotting.GREY], strict=True):
        plotting.simulation(left, parts.N, risk, fmt="o:", color=color, label=label)
    plotting.simulation(middle, parts.N, 100 * parts.stray, fmt="o:", color=plotting.GREY)
    for ax, name in [(left, "risk"), (middle, "stray share of Σ|v|² (%)")]:
        ax.set(xscale="log", xlabel="units of a member, N", ylabel=name, ylim=(0, None))
        plotting.plain_ticks(ax.xaxis, [1], base=2)
    left.legend()
    for nets, color, label in [(wide_path[-1], "C0", "one network"), (merged, "C1", "the ensemble")]:
        share, squares = strays(nets)
        style = {"histtype": "step", "linewidth": 1.5, "color": color, "label": label}
        right.hist(100 * share, range(0, 101, 10), weights=100 * squares, **style)
    right.set(xlabel="a unit's stray share (%)", ylabel="share of Σ|v|² (%)")
    right.legend()


draw_reasons()

# %% [markdown]
# **Figure 17.3.** Down to 8 units, narrower members have *less* bias and less stray weight. Bars are standard
# deviations over trials. The histogram is for the networks of Figure 17.1.
#
# The wide network has the bias 0.21 and the variance 0.01: every start finds nearly the same function. Its
# spare units have learned the accidents of the training set, and 34% of its weight is stray.
#
# A member of 8 units has none to spare, and only 15% is stray. Its bias is 0.15 and its variance 0.09, so
# alone it is no better. But **narrow members trade bias, which averaging keeps, for variance, which it
# removes.**
#
# ## Is it overfitting at an untuned penalty?
#
# The paper's section 7 suggests that an ensemble's win may come from overfitting. It does. Start one wide
# network from the merged ensemble, and train it at its own best decay. The loss falls, and the risk rises.


# %%
def drift(first: np.ndarray, X: np.ndarray, y: np.ndarray) -> list[float]:
    last = train(first, X, y, 2, steps=128)[-1]
    return [loss(last, X, y, 2)[0] - loss(first, X, y, 2)[0], risk_of(last, *test) - risk_of(first, *test)]


of_loss, of_risk = np.transpose([drift(net, *rows) for net, rows in zip(ensembles, samples, strict=True)])
report({"change of loss": of_loss, "change of risk": of_risk})

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.all(of_loss < 0), "training the merged network did not lower its loss"

# %% [markdown]
# But **no decay in the grid cures it**, because a decay that removes the stray weight shrinks the useful
# units too. In the explorer, the wide network's lowest point lies well above the ensemble's.
#
# Move $K$ from 2 up to 32, and the ensemble's best decay falls towards zero: narrowness acts as a
# regularizer. Then return to 16 members and make the networks lazy.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def swept(K: int, is_lazy: int) -> tuple[xr.Dataset, dict, str]:
    """The stored sweep's means, its parameters, and the name of its ensemble of K."""
    run = lazy if is_lazy else rich
    means = run.sel(kept="mean", tuned="nothing", ridge=run.ridge > 0).mean("trial").swap_dims(ensemble="K")
    return (
        means,
        run.attrs["parameters"],
        f"ensemble of {K} × {run.attrs['parameters']['M'] // K}",
    )


def draw_decays(K: int, is_lazy: int) -> list[Panel]:
    means, given, name = swept(K, is_lazy)
    one, many = means.sel(K=1), means.reindex(K=[K]).squeeze("K")  # all gaps, if the sweep lacks this K
    sides = {
        f"one network of {given['M']}": one,
        name if K in means.K else f"K = {K} is not stored: press Train": many,
    }
    return [
        Panel(label, "risk", [Curve(side[x], side.mse, title) for title, side in sides.items()], log=log)
        for label, x, log in [("weight decay λ", "ridge", "xy"), ("training error", "fit", "y")]
    ]


def train_decays(trial: int, K: int, is_lazy: int) -> list[list[Curve]]:
    _, given, name = swept(K, is_lazy)
    (size,), (scale, *_), task = given["P"], given["scale"], (given["D"], given["noise_var"])
    width = given["M"] // K
    streams = [
        np.random.default_rng([given["seed"] + seed, trial, size, 3, *key]) for key in ([0], [1], [2, width])
    ]
    X, y = examples(size, *task, streams[0])
    X_test, y_test = (
        part[given["held_out"] :] for part in examples(2 * given["held_out"], *task, streams[1])
    )
    starts = scale / np.sqrt(width) * streams[2].standard_normal((K, width, 1 + X.shape[1]))
    starts[..., 1:] /= np.sqrt(X.shape[1])  # as in `start`, but in the sweep's order of draws
    anchors, decays, errors = is_lazy * starts, [0.3, 2], []
    for decay in decays:
        penalty = decay * scale**2 if is_lazy else decay
        nets = [
            train(first, X, y + output(anchor, X), penalty, anchor, steps=max(given["steps"]))[-1]
            for first, anchor in zip(starts, anchors, strict=True)
        ]
        both = [(X, y), (X_test, y_test)]
        errors.append(
            [risk_of(merge(nets), rows, labels + output(merge(anchors), rows)) for rows, labels in both]
        )
    fits, risks = np.transpose(errors)
    return [[Curve(decays, risks, name)], [Curve(fits, risks, name)]]


explorer = Explorer(
    draw_decays,
    train_decays,
    K=Slider("members K", [2, 4, 8, 16, 32], start=16, most=rich.attrs["parameters"]["M"]),
    is_lazy=Slider("lazy (1) or not (0)", [0, 1], most=1),
)
explorer

# %% [markdown]
# ## The missing penalty
#
# Let $\mu_t$ be the eigenvalues of $\sum_j v_j v_j^\top$, which say how much weight lies along each
# direction. Taking the trace shows that weight decay charges only for their total:
#
# $$ \sum_j |v_j|^2 = \sum_t \mu_t. \tag{17.4} $$
#
# The **nuclear norm** of the input weights is $\sum_t \sqrt{\mu_t}$. A square root is steepest near zero, so
# this norm charges most for weight in weak directions. Like narrowness, it favours a low rank without being
# told which inputs matter.


# %%
def penalised(net: np.ndarray, X: np.ndarray, y: np.ndarray, decay: float, strength: float) -> tuple:
    """Eq. (17.2) plus `strength` times the nuclear norm, and the gradient."""
    net = net.reshape(-1, 1 + X.shape[1])
    value, gradient = loss(net.astype(X.dtype), X, y, decay)
    value, gradient = float(value), gradient.astype(float).reshape(net.shape)
    if strength:
        v = net[:, 1:-1]  # without the thresholds
        mu, axes = np.linalg.eigh(v.T @ v)
        roots = np.sqrt(mu + 1e-4)  # rounds off the corner at zero
        value += strength * roots.sum()
        gradient[:, 1:-1] += strength * v @ (axes / roots @ axes.T)
    return value, gradient.ravel()


# %% [markdown]
# We offer this penalty to both sides. Validation rows choose the stopping time and one of a few settings.


# %%
def tuned(settings: list[tuple], rows: tuple, validation: tuple) -> list[np.ndarray]:
    """For each setting (members, decay, strength), the merged network at its best stopping time."""
    X, y = (np.asfortranarray(part, np.float32) for part in rows)  # single precision is faster
    times, nets = [24, 32, 48, 64, 128, 256], []
    for count, *penalties in settings:
        starts = [start(M // count, X) for _ in range(count)]
        runs = np.float32([train(net, X, y, *penalties, steps=256, loss=penalised)[times] for net in starts])
        nets.append(min(map(merge, runs.swapaxes(0, 1)), key=lambda net: risk_of(net, *validation)))
    return nets


def duel(sides: list[list[tuple]], size: int, repeats: int, **task: int) -> tuple[np.ndarray, np.ndarray]:
    """The chosen networks and their risks. The axes are: nuclear norm allowed or not, side, and trial."""
    nets, risks = np.empty((2, 2, repeats), object), np.empty((2, 2, repeats))
    for trial in range(repeats):
        rows, validation, unseen = (examples(count, **task) for count in (size, 2000, 2000))
        for side, settings in enumerate(sides):
            found = tuned(settings, rows, validation)
            plain = [net for net, (*_, strength) in zip(found, settings, strict=True) if strength == 0]
            for allowed, offered in enumerate([plain, found]):
                nets[allowed, side, trial] = min(offered, key=lambda net: risk_of(net, *validation))
                risks[allowed, side, trial] = risk_of(nets[allowed, side, trial], *unseen)
    return nets, risks


def leads_in(risks: np.ndarray) -> np.ndarray:
    return 100 * (1 - risks[:, 1] / risks[:, 0])


def scores(risks: np.ndarray, names: tuple = ("weight decay", "and nuclear norm")) -> pd.DataFrame:
    lead = leads_in(risks)
    found = np.c_[risks.mean(2), lead.mean(1), lead.std(1, ddof=1) / np.sqrt(lead.shape[1])]
    columns = ["one network", "the ensemble", "its lead (%)", "standard error"]
    return pd.DataFrame(found, names, columns).round(dict(zip(columns, [3, 3, 1, 1], strict=True)))


for_one = [(1, 1, 0), (1, 2, 0), (1, 0.1, 16), (1, 0.3, 16), (1, 0.1, 32)]
for_many = [(K, 0.1, 0), (K, 0.1, 4), (4, 0.1, 16)]
low_rank_nets, low_rank = duel([for_one, for_many], P, trials)
scores(low_rank)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
above, below = (penalised(here + sign * nudge, *training, 1, 100)[0] for sign in (1, -1))
assert np.isclose(
    (above - below) / 2, penalised(here, *training, 1, 100)[1] @ nudge.ravel(), rtol=1e-3, atol=0
), "the gradient with the nuclear norm differs from a finite difference"
stray_shares = np.vectorize(lambda net: np.sum(net[:, 4:-1] ** 2) / np.sum(net[:, 1:-1] ** 2))(low_rank_nets)
print(
    "One network's stray weight: {:.0%} without the norm, {:.0%} with it.".format(*stray_shares[:, 0].mean(1))
)

# %% [markdown]
# The wide network sheds most of its stray weight, and the ensemble's lead nearly vanishes. So **splitting
# supplied a low-rank penalty that the single network had not been given**.
#
# ## Where it stops holding
#
# So far we held the task fixed. Two coarser sweeps, of 6 trials, vary it. One gives the target 1, 3 or 12
# directions. The other learns MNIST's digits 0-4 against 5-9, from 32 principal components.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
gaussian, mnist = (rfe.load_result(verify.stored(f"networks-{name}")) for name in ["map", "mnist"])
tasks = {
    f"{count} direction{'s' if count > 1 else ''}": gaussian.sel(directions=count)
    for count in gaussian.directions.values.tolist()
}
tasks["MNIST"] = mnist.squeeze("directions")


def contest(run: xr.Dataset, fully_tuned: bool) -> tuple[xr.DataArray, xr.DataArray]:
    rival = chosen(run, "best", "both") if fully_tuned else chosen(run, "first", "nothing", run.K == 1)
    return percent(chosen(run, "mean", "steps" if fully_tuned else "nothing", run.K > 1).mse, rival.mse)


def draw_map() -> None:
    axes = plotting.panels(2, sharey=True, xlabel="examples P")
    for ax, fully_tuned in zip(axes, [False, True], strict=True):
        means, errors = np.swapaxes([contest(run, fully_tuned) for run in tasks.values()], 0, 1)
        image = ax.imshow(means, cmap="RdBu", vmin=-50, vmax=50, aspect="auto")
        for (row, column), mean in np.ndenumerate(means):
            text = f"{mean:+.1f} ± {errors[row, column]:.1f}".replace("-", "−")
            ax.text(column, row, text, ha="center", va="center", color="white" if abs(mean) > 30 else "black")
        ax.set_xticks(range(gaussian.P.size), gaussian.P.values)
        ax.set_yticks(range(len(tasks)), tasks)
        ax.set_title("stopping, start and width tuned too" if fully_tuned else "only the decay tuned")
        ax.grid(False)
    axes[0].figure.colorbar(image, ax=axes, label="ensemble's risk above one network's (%)")


draw_map()

# %% [markdown]
# **Figure 17.4.** The best ensemble against the first and the last rival of our fair contest, with standard
# errors and no nuclear norm. Red is a lead for the ensemble.
#
# - With 100 examples, or with 400 for 12 directions, **the ensemble has no lead** over the last rival.
# - **The target need not have few directions.** With 1,600 examples, the lead is 1.8%, 3.0% and 7.7% for 1, 3
#   and 12 directions.
# - **On MNIST the ensemble does not beat the tuned network.** Every cell is within 4% of a tie.
#
# The coarse grid flatters the ensemble: on our first task it shows a lead of 12%, where finer tuning left 7%.
#
# ### A target that uses every input
#
# With 12 inputs that all matter, and 1,600 examples, no weight can stray.

# %%
full_sides = [[(1, 3, 0), (1, 5, 0), (1, 0.1, 16), (1, 1, 16)], [(4, 1, 0), (4, 0.3, 16)]]
_, full_rank = duel(full_sides, 1600, 5, D=12, directions=12)
scores(full_rank)

# %% [markdown]
# Four members still win, so **they need no inputs that the target ignores**. The nuclear norm narrows this
# lead too. But this target has full rank, so low rank cannot be the whole explanation.
#
# ### Lazy networks can win too
#
# Give input $t$ of 200 the variance $1/t$, and take 400 nearly noiseless examples of a linear target that
# leans on the strong inputs. We split 64 lazy units among four members, and solve their ridge regressions
# directly.


# %%
def tangent_kernel(net: np.ndarray, X: np.ndarray, products: np.ndarray) -> np.ndarray:
    """Inner products of `derivatives`, between all rows and the first ones, from those of the inputs."""
    hidden, size = np.maximum(X @ net[:, 1:].T, 0), products.shape[1]
    gated = net[:, 0] * (hidden > 0)
    return hidden @ hidden[:size].T + products * (gated @ gated[:size].T)


def lazy_risks(slope: float, kinds: list[tuple], repeats: int, units: int = 64) -> np.ndarray:
    """Risks by kind, side and trial, if input t has the coefficient 1/t^slope in the target.

    A kind says whether every w has the same size, and by what power of t the derivatives in v are scaled.
    """
    t, ridges, size = np.arange(1, 201), np.logspace(-3, 1.5, 19), 400
    risks = np.empty((len(kinds), 2, repeats))
    for trial in range(repeats):
        X = np.c_[rng.standard_normal((size + 1000, t.size)) / np.sqrt(t), np.ones(size + 1000)]
        target = X[:, :-1] @ t**-slope
        y = target / target.std() + 0.1 * rng.standard_normal(len(X))
        net = start(units, X, 1)
        evened = np.c_[np.sign(net[:, 0]) / np.sqrt(len(net)), net[:, 1:]]
        for kind, (equal, power) in enumerate(kinds):
            products = X * np.r_[t ** (2 * power), 1] @ X[:size].T
            for side, count in enumerate([1, 4]):
                mean = 0
                for member in np.split(np.sqrt(count) * (evened if equal else net), count):
                    H = tangent_kernel(member, X, products)
                    mu, chi = np.linalg.eigh(H[:size])
                    mean += H[size:] @ (chi @ (y[:size] @ chi / np.add.outer(ridges, mu)).T) / count
                validation, unseen = np.mean(np.split((mean.T - y[size:]) ** 2, 2, axis=1), axis=2)
                risks[kind, side, trial] = unseen[validation.argmin()]
    return risks


steep = lazy_risks(0.5, [(False, 0), (True, 0)], repeats=16)
scores(steep, ("random output weights", "equal output weights"))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose(
    tangent_kernel(here, training[0], training[0] @ training[0][:5].T),
    derivatives(here, training[0]) @ derivatives(here, training[0][:5]).T,
), "the tangent kernel differs from the inner products of the derivatives"

# %% [markdown]
# The members win, but lose once every $w_j$ has the same size, which helps both sides. The derivatives in
# $v_j$ carry the factor $w_j$, and features of [unequal
# scales](12b_exact_filter.ipynb#Where-it-stops-holding) can favour an ensemble.
#
# ### The members must be trained well
#
# A narrow network from a large start is often caught in a poor local minimum, and averaging does not mend
# that. With starts 30 times larger than ours, the ensemble loses.

# %%
large = 3
stuck = np.array([risk_of(ensemble(K, N, *sample, decay=1, scale=large), *test) for sample in samples[:5]])
report({"large starts": stuck, "one network": one[:5], "their difference": stuck - one[:5]})

# %% [markdown]
# The optimiser matters as much. We train both sides with Adam, for 512 steps at each of two learning rates.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def gradients(nets: np.ndarray, X: np.ndarray, y: np.ndarray, decay: float) -> np.ndarray:
    """The gradient of `loss` for all members at once, which is faster than one by one."""
    w, hidden = nets[..., :1], nets[..., 1:] @ X.T
    active = (hidden > 0).astype(X.dtype)
    hidden *= active
    e = w.swapaxes(1, 2) @ hidden - y
    active *= e
    return 2 * (decay * nets + np.concatenate([hidden @ e.swapaxes(1, 2), w * (active @ X)], axis=2))


def adam(K: int, N: int, X: np.ndarray, y: np.ndarray, decay: float, rate: float) -> np.ndarray:
    nets, X, y = (np.asarray(each, np.float32) for each in ([start(N, X) for _ in range(K)], X, y))
    mean = square = 0
    for step in range(1, adam_steps + 1):
        gradient = gradients(nets, X, y, decay)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        nets -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        nets[abs(nets) < 1e-10] = 0  # dying units would underflow, which is slow
    return nets


adam_steps, rates = 512, [0.03, 0.3]
contenders = {"one network": (1, M, 2), "the ensemble": (K, N, 0.3)}
by_adam, adam_risks = {}, {}
for rate, (side, (count, width, decay)) in product(rates, contenders.items()):
    by_adam[rate, side] = [adam(count, width, *sample, decay, rate) for sample in samples[:5]]
    adam_risks[rate, side] = np.array([risk_of(merge(nets), *test) for nets in by_adam[rate, side]])
for rate in rates:
    print(f"rate {rate}")
    report({side: adam_risks[rate, side] for side in contenders})

# The batched gradient must be that of `loss`.
assert np.allclose(gradients(paths[:, 1], *training, 1)[-1].ravel(), loss(paths[-1, 1], *training, 1)[1]), (
    "the members' batched gradient differs from that of `loss`"
)

# %% [markdown]
# **At the small rate the ensemble loses**, because its members stall at a high loss. At the large rate it is
# level with the wide network or ahead. So using one rate for both sides can hide the win.
#
# ### What we did not try
#
# We tried only two layers. Several small deep networks can beat a large one at equal memory (Chirkova et al.
# 2020) or FLOPs (Kondratyuk et al. 2020), and so can language models on scarce data, at a tuned decay (Kim et
# al. 2025). But Abe et al. (2022) found that one larger network replicates an ensemble's gains, and Vyas et
# al. (2023) that one wide network does better.
#
# ## Summary
#
# - A wide network can express any ensemble of its size, but training need not find that solution.
# - When features learn, narrow members can have less bias, and then the ensemble wins.
# - A nuclear norm gives one network most of that gain, on our task.
# - The lead goes with too few examples, with poorly trained members, and on MNIST.
#
# ## Exercises
#
# **1.** Replace one unit of a network by $K$ equal copies, scaled so that the output is unchanged. Can the
# penalty tell the two networks apart?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# **No.** Divide each copy's $w_j$ and $v_j$ by $\sqrt K$, as in merging. Each copy then gives a $K$th of the
# output, and pays a $K$th of the penalty. So weight decay charges for the total size of the units, and not
# for their number, and cannot forbid spare units.
#
# </details>


# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
def with_copies(net: np.ndarray, count: int) -> np.ndarray:
    return np.r_[merge([net[:1]] * count), net[1:]]


assert np.isclose(loss(with_copies(merged, 5), *training, 1)[0], loss(merged, *training, 1)[0]), (
    "splitting a unit into copies changed the loss"
)

# %% [markdown]
# **2.** Give all 200 inputs the same coefficient in the linear target. Now lazy members win even with equal
# output weights. Why, and how can one network catch up?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Each derivative in $v_j$ also carries one input, so the scales are still unequal, and this target needs the
# weak features. **Multiply the derivatives for input $t$ by $t^{1/4}$**, and one network beats that ensemble.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
flat = lazy_risks(0, [(True, 0), (True, 0.25)], repeats=5)
assert flat[1, 0].mean() < flat[0, 1].mean() < flat[0, 0].mean(), (
    "the members should beat the plain network, and lose to the reweighted one"
)
scores(flat, ("equal output weights", "and reweighted inputs"))

# %% [markdown] tags=["remove-cell"]
# Next: [18. Features that are not Gaussian](18_non_gaussian.ipynb)
