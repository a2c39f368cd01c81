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
# # 14. A budget of compute
#
# So far the budget has been features. In practice we pay for time, and narrow members are quick to train. If
# both sides may spend the same number of operations, does one model still win?
#
# We will find that, given an iterative solver, **a plain average removes much more of the avoidable error
# than one model only if the labels are noisy and each member gets its own examples.**
#
# **You need** the scaling laws of [chapter 8](08_scaling_laws.ipynb) and the bags of [chapter
# 12a](12_mixtures.ipynb#Bagging). **You will learn** how to find each side's compute-optimal sizes, as
# [Hoffmann et al. (2022)](reference/bibliography.md#Networks,-experts-and-statistical-practice) do for
# language models. This goes beyond the paper, and we claim no priority.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 1.2
modes = 1000
width = 256  # the budget is the cost of one model this wide, on 5,000 examples
trials = 60

# %%
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.colors import LogNorm
from scipy.special import zeta

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()

# %% [markdown]
# ## What training costs
#
# A member first fills its $P \times N$ matrix of features $\Phi$, at $2D$ operations an entry for $D$ inputs.
# Then it finds its weights. The **direct solver** forms and factorises the smaller of $\Phi^\top\Phi$ and
# $\Phi\Phi^\top$. **Conjugate gradients** (CG) instead take $J$ steps, each of which multiplies by $\Phi$ and
# by $\Phi^\top$. With the cheaper solver, the **work** of training $K$ members is
#
# $$ \begin{gathered} W = K \Big( 2PND + \min\big( 4PNJ, \\ PN \min(P, N) + \tfrac13 \min(P^3, N^3) \big) \Big). \end{gathered} \tag{14.1} $$
#
# Our budget is the work of solving directly for 256 features on 5,000 examples.


# %%
def work(P: np.ndarray, N: np.ndarray, K: np.ndarray, D: float = 0, J: np.ndarray = np.inf) -> np.ndarray:
    """Eq. (14.1). By default the features cost nothing, and the solver is direct."""
    small = np.minimum(P, N)
    return K * (2 * P * N * D + np.minimum(P * N * small + small**3 / 3, 4 * P * N * J))


rows = 5000
budget = float(work(rows, width, 1))

# %% [markdown]
# How many steps does CG need? About the square root of the condition number, the ratio of the largest
# eigenvalue to the smallest that matters. CG also removes the largest eigenvalues, at about one a step, so
# the largest left is near $\eta_J$, and learning all modes above $\kappa$ takes $J^2 \sim \eta_J / \kappa$.
# On a power law $\kappa \sim \mathrm{Df}_1^{-\alpha}$, which gives a rule of thumb, whose factor of two comes
# from experiment:
#
# $$ J = 2\, \mathrm{Df}_1^{\alpha/(2 + \alpha)}. \tag{14.2} $$
#
# We credit a member that takes this many steps with the risk of ridge regression, and [test that
# below](14_compute.ipynb#Against-simulation).
#
# ## Three contestants
#
# We compare *one model*, a *shared ensemble*, whose members all train on the same $P$ examples, and a *bagged
# ensemble*, whose members each have their own $P$. Examples are plentiful, so bags do not overlap. Averaging
# then removes all but the unlearned power $U$, and eq. (12.7) becomes
#
# $$ E^K = U + \frac{E^1 - U}{K}. \tag{14.3} $$
#
# The score is the **excess risk** $\Delta = E^K - \sigma^2$, the avoidable part of the error. Each contestant
# chooses $P$, $N$, $K$ and the ridge to minimise it.
#
# To search only among settings that cost the budget, we fix a *shape*: $K$, and $P$ and $N$ as multiples of
# $\mathrm{Df}_1$. We grow $\mathrm{Df}_1$ until the budget is spent. That determines $\kappa$, and so the
# risk.


# %%
class Rules(NamedTuple):
    """What a contest charges for, and what it allows."""

    D: float = 0  # the inputs of a feature; 0 makes the features free
    steps: float = np.inf  # the factor in eq. (14.2); infinity rules out CG
    c: float | None = None  # a power to put in place of that of eq. (14.2)
    supply: float = np.inf  # the examples that exist


class Entry(NamedTuple):
    """A contestant's excess risk, and the settings that reach it."""

    excess: float
    P: float
    N: float
    K: float
    J: float
    ridge: float


@cache
def tabulated(alpha: float, r: float) -> tuple[np.ndarray, np.ndarray]:
    """The logarithms of Df₁, and of κ, d, U and V there, without noise."""
    kappa = np.exp(np.arange(12, -65 * alpha, -0.05))
    b, d, U, V = rfe.power_law(alpha, r).sums(kappa)
    return np.log(b + d), np.log([kappa, d, U, V])


# %%
def spend(side: str, alpha: float, r: float, noise_var: float, W: float, rules: Rules, shape: tuple) -> Entry:
    """Scale a shape until it costs the work W, and find its excess risk. Sizes need not be whole."""
    p, n, K = shape  # P / Df₁, N / Df₁ and K
    power = alpha / (2 + alpha) if rules.c is None else rules.c

    # Solve work = W for Df₁. The work grows as Df₁ to a power between 2 and 3, so this converges.
    learned = (W / (K * p * n)) ** 0.4
    for _ in range(9):
        learned *= (W / work(learned * p, learned * n, K, rules.D, rules.steps * learned**power)) ** 0.4
    P, N = learned * p, learned * n

    # Look up κ and the four sums at this Df₁.
    log_learned, log_sums = tabulated(alpha, r)
    kappa, d, U, V = (np.exp(np.interp(np.log(learned), log_learned, each)) for each in log_sums)
    b, spare_P, spare_N = learned - d, P - learned, N - learned

    # Averaging K members divides by K whatever lies above the floor that they have in common.
    bias = (U * P + noise_var * b) / (spare_P + d)  # B − σ², as U is without the noise here
    with np.errstate(all="ignore"):  # shapes at the pole P = N = Df₁, or too small, are dropped below
        variance = d * (P * V + d * (bias + noise_var)) / (spare_P * spare_N + d * (spare_P + spare_N))
        floor = (U + noise_var * b / rules.supply) / (1 - b / rules.supply) if side == "bagged" else bias
        excess = floor + (bias + variance - floor) / K
    excess = np.where((learned > 1) & (rules.supply >= P), excess, np.inf)
    return Entry(excess, P, N, K, rules.steps * learned**power, kappa * spare_P * spare_N / N)


# %% [markdown]
# It remains to find the best shape. We try a grid of shapes, and repeatedly zoom in on its best point.


# %%
def lowest(objective: Callable[..., Entry], low: np.ndarray, high: np.ndarray) -> Entry:
    """The best point of a grid over a box, which closes in on that point again and again."""
    left, right = low, high
    while True:
        sides = [np.linspace(a, b, 7 if b > a else 1) for a, b in zip(left, right, strict=True)]
        grid = np.reshape(np.meshgrid(*sides), (len(sides), -1))
        entries = np.array(objective(*grid))
        winner, reach = entries[0].argmin(), (right - left) / 3.5
        if reach.max() < 0.01:
            return Entry(*entries[:, winner])
        left, right = np.maximum(grid[:, winner] - reach, low), np.minimum(grid[:, winner] + reach, high)


@cache
def best(side: str, alpha: float, r: float, noise_var: float, W: float, rules: Rules) -> Entry:
    """The best entry of the side "one", "shared" or "bagged", for the work W."""
    low = np.log([1, 1, 1 if side == "one" else 2])  # P and N of at least Df₁ mean a ridge of at least 0
    high = np.log(W) * np.array([0.7, 0.7, 0 if side == "one" else 0.7])
    return lowest(lambda *logs: spend(side, alpha, r, noise_var, W, rules, np.exp(logs)), low, high)


# %% [markdown]
# ## The rules decide
#
# Take an easy task, with $\alpha = 1.5$ and $r = 1.2$. The table gives each contestant's least excess risk,
# in millionths. Its first row forces everyone to use the same 5,000 examples, and its last two charge for
# features of 100 inputs.

# %%
SIDES = ("one", "shared", "bagged")
noises = (0, 0.05)
contests = {
    "free P": Rules(),
    "free P, CG": Rules(steps=2),
    "free P, features paid": Rules(D=100),
    "free P, features paid, CG": Rules(D=100, steps=2),
}


@cache
def forced(alpha: float, r: float, noise_var: float) -> dict[str, float]:
    """The least excess risks, if all must solve directly on the same `rows` examples."""
    K, widths = np.unique(np.geomspace(1, 256, 17).round()), np.geomspace(1, 2 * width, 200)
    N = np.exp(np.interp(np.log(budget / K), np.log(work(rows, widths, 1)), np.log(widths)))
    risks = rfe.optimal_risk(rfe.power_law(alpha, r, noise_var=noise_var), P=rows, N=N, K=K).total
    return {"one": risks[0] - noise_var, "shared": risks[1:].min() - noise_var}


def scores(noise_var: float) -> pd.DataFrame:
    free = {
        name: {side: best(side, alpha, r, noise_var, budget, rules).excess for side in SIDES}
        for name, rules in contests.items()
    }
    return pd.DataFrame({"forced P": forced(alpha, r, noise_var), **free}).loc[list(SIDES)].T


standings = pd.concat({f"σ² = {noise_var:g}": scores(noise_var) for noise_var in noises}, axis=1)
(1e6 * standings).map(lambda value: "" if np.isnan(value) else f"{float(f'{value:.2g}'):,g}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# The search has its own copy of the risk formula, for speed. Check it against the library, and the budget.
for side, noise, rules in [(s, n, each) for s in SIDES for n in noises for each in contests.values()]:
    won = best(side, alpha, r, noise, budget, rules)
    seen = {"P": 1e30 if side == "bagged" else won.P, "bag": won.P}
    again = rfe.risk(rfe.power_law(alpha, r, noise_var=noise), **seen, N=won.N, K=won.K, ridge=won.ridge)
    assert np.isclose(again.total - noise, won.excess, rtol=1e-3, atol=0), (
        f"{side}, {rules}: the search's excess risk differs from rfe.risk"
    )
    assert np.isclose(work(won.P, won.N, won.K, rules.D, won.J), budget, rtol=1e-3), (
        f"{side}, {rules}: the winner's work differs from the budget"
    )

# %% [markdown]
# With $P$ forced, the ensemble wins, because halving the width buys four members. But nobody would spend the
# budget that way. Without noise, one model that may choose takes about 150 examples and 15,000 features, and
# does 17 times better.
#
# Noise makes many examples worth their cost, and the shared ensemble wins again, but only by dodging the
# direct solver's cost on wide models. With CG its work depends on $KN$ alone. That is a budget of features,
# so by Theorem 5.1 one model wins.
#
# With noise, bags win under all rules, because together they read far more examples than one model can
# afford. That does not contradict Proposition 9, whose rivals all have the same examples for free.
#
# ## The map
#
# We now repeat the contest on other tasks, changing one rule in each row of the figure. We call the rules
# *fair* once they allow bags and CG, and charge for features.

# %%
fair = contests["free P, features paid, CG"]
stages = {
    "free P": ("shared", Rules()),
    "and bags": ("bagged", Rules()),
    "and features paid": ("bagged", Rules(D=fair.D)),
    "and CG: fair rules": ("bagged", fair),
    "fair, but no bags": ("shared", fair),
}


def ratio(side: str, alpha: float, r: float, noise_var: float, W: float, rules: Rules) -> float:
    """An ensemble's least excess risk, as a multiple of one model's."""
    return (
        best(side, alpha, r, noise_var, W, rules).excess / best("one", alpha, r, noise_var, W, rules).excess
    )


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def verdicts(alpha: float, r: float, noise_var: float) -> list[float]:
    tied = forced(alpha, r, noise_var)
    free = [ratio(side, alpha, r, noise_var, budget, rules) for side, rules in stages.values()]
    return [tied["shared"] / tied["one"], *free]


alphas, sources = [1.2, 1.5, 2.5], [0.04, 0.15, 0.3, 0.5, 0.8, 1.2]
chart = xr.DataArray(
    [[[verdicts(a, source, noise_var) for source in sources] for a in alphas] for noise_var in noises],
    {"noise_var": list(noises), "alpha": alphas, "r": sources, "stage": ["forced P", *stages]},
)


def draw_map() -> None:
    axes = plotting.panels(2, chart.stage.size, figsize=(7.4, 8.2))
    for (row, column), ax in np.ndenumerate(axes):
        cells = chart.isel(stage=row, noise_var=column)
        ax.imshow(cells, cmap="RdBu", norm=LogNorm(1 / 5, 5), aspect="auto", origin="lower")
        for (y, x), value in np.ndenumerate(cells):
            color = "white" if value < 0.35 else "black"
            ax.text(x, y, f"{value:.2f}", ha="center", va="center", fontsize=8.5, color=color)
        ax.set_xticks(range(len(sources)), sources if row == len(axes) - 1 else [])
        ax.set_yticks(range(len(alphas)), [] if column else alphas)
        ax.set_title(f"{cells.stage.item()} ({'noise' if column else 'no noise'})", pad=3)
        ax.set(xlabel="source r" if row == len(axes) - 1 else "", ylabel="" if column else "capacity α")
        ax.grid(False)


draw_map()

# %% [markdown]
# **Figure 14.1.** Under fair rules the ensemble wins by much only with bags and noise, and most on easy
# tasks. Each number is the best ensemble's excess risk divided by the best single model's, so red favours the
# ensemble. Noise means $\sigma^2 = 0.05$.
#
# We also searched under fair rules from $\alpha = 1.1$ to 3, from $r = 0.05$ to 1.5, and from $10^8$ to
# $10^{15}$ operations. Without noise or without bags, no ensemble gained 20%, and without noise one model is
# often the better. All of this rests on eq. (14.2), which is a fitted rule, so it is measured and not
# derived.
#
# ## The result
#
# Why bags, and why noise? On an easy, noisy task we need far more examples, and far more features, than
# modes. One model pays for every pair of an example and a feature. Bags pay only for the pairs within each
# member, and lose only a constant factor in risk.
#
# At large budgets this changes the scaling law, $\Delta \sim W^{-s}$. Write $s_1$, $s_K$ and $s'_K$ for the
# exponents of one model, the shared ensemble and the bagged one. Suppose that a member learns $T$ modes, and
# that its solver spends $T^c$ operations on each entry of $\Phi$. CG has $c = \alpha/(2 + \alpha)$, and the
# direct solver has $c = 1$ if $P$ or $N$ is near $T$. A fixed $D$ changes only a constant factor.
#
# > **Proposition 12 (a budget of compute).** Take the power law of eq. (2.6) with infinitely many modes and
# > unlimited examples, average the members plainly, charge that solver's work, and ignore logarithms. Let
# > $\alpha > 1$, $r > 0$ and $0 \le c \le 1$. Let $s_U = 2\alpha \min(r, 1)$ and
# > $s_V = 2\alpha \min(r, 1/2)$. Then $s_K = s_1$. If $\sigma^2 = 0$, then
# >
# > $$ \frac{1}{s_1} = \min\Big( 1 + \frac{2 + c - s_V}{s_U},\ \frac{2 + c}{s_V} \Big), \qquad s'_K = s_1. \tag{14.4} $$
# >
# > If $\sigma^2 > 0$, then
# >
# > $$ \frac{1}{s_1} = 1 + \min\Big( 1 + \frac{2 + c - s_V}{s_U},\ \frac{2 + c}{s_V} \Big), \qquad \frac{1}{s'_K} = 1 + \frac{2 + c}{s_U}. \tag{14.5} $$
# >
# > If $r \le 1/2$, then $s'_K = s_1$. If $r > 1/2$ and $\sigma^2 > 0$, then $s'_K > s_1$.
#
# A larger exponent is better. So with such a solver, splitting the features never helps the exponent, while
# splitting the examples helps exactly when the labels are noisy and the task is easy.
#
# *Proof.* We seek the least work, $W \sim KPN T^c$, that reaches a given small $\Delta$.
#
# **Step 1: three errors.** By eq. (8.4), the target's part of $U$ falls as $T^{-s_U}$, and $V$ as $T^{-s_V}$,
# while $b$ and $d$ grow as $T$. Let $P_a$ count all the examples read: $KP$ with bags, and $P$ without. Away
# from the interpolation threshold, which only adds risk, the leading terms of eqs. (5.1) and (14.3) are
#
# $$ \Delta \sim \underbrace{T^{-s_U}}_{\text{modes missed}} + \underbrace{\frac{T^{1 - s_V}}{KN}}_{\text{random features}} + \underbrace{\frac{\sigma^2\, T}{P_a}}_{\text{noise}}. \tag{14.6} $$
#
# Each term must be as small as $\Delta$. To learn $T$ modes, a member also needs $N \ge T$ and $P \ge T$.
#
# **Step 2: sharing gains nothing.** Without bags, the work and the errors depend on $K$ and $N$ only through
# $KN$, so one model matches any split.
#
# **Step 3: no noise.** Now $P \sim T$ is enough, so bags add nothing. The features must number
# $\max(T,\ T^{1 - s_V}/\Delta)$. The first error requires $T$ to be at least $\Delta^{-1/s_U}$, and nothing
# is gained beyond $\Delta^{-1/s_V}$, where the two counts meet. In between, the work is a power of $T$, so it
# is least at one end. The two ends give eq. (14.4).
#
# **Step 4: noise.** Now $P_a \sim T/\Delta$, which multiplies one model's work by $1/\Delta$. Bags can
# instead take $K \sim 1/\Delta$ members with $P \sim N \sim T$, at the least $T$, for the work
# $T^{2 + c}/\Delta$. No less will do, since each example meets at least $T$ features. This gives eq. (14.5),
# whose two exponents differ just when $s_U > s_V$. ∎
#
# Our search knows nothing of this argument, so its slopes at huge budgets are an independent check.


# %%
def exponents(alpha: float, r: float, noise_var: float, c: float) -> np.ndarray:
    """Proposition 12, for each of the three sides."""
    s_U = 2 * alpha * min(r, 1)
    s_V = 2 * alpha * min(r, 1 / 2)
    clean = min(1 + (2 + c - s_V) / s_U, (2 + c) / s_V)
    return 1 / np.array([1 + clean, 1 + clean, 1 + (2 + c) / s_U] if noise_var else [clean] * 3)


huge = np.array([1e40, 1e50])


def slopes(alpha: float, r: float, noise_var: float, c: float) -> np.ndarray:
    rules = Rules(steps=1 / 4, c=c)  # T^c operations an entry
    risks = [[best(side, alpha, r, noise_var, W, rules).excess for side in SIDES] for W in huge]
    return np.log(np.divide(*risks)) / np.log(huge[1] / huge[0])


settings = [(source, noise_var) for source in (0.3, r) for noise_var in noises]
laws = np.array([exponents(alpha, *setting, alpha / (2 + alpha)) for setting in settings])
found = np.array([slopes(alpha, *setting, alpha / (2 + alpha)) for setting in settings])

labels = pd.MultiIndex.from_tuples(settings, names=["r", "σ²"])
columns = pd.MultiIndex.from_product([["Proposition 12, with CG", "slope of the search"], SIDES])
pd.DataFrame(np.c_[laws, found], labels, columns).round(3)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose(found, laws, rtol=0, atol=2 / np.log(huge[0])), (
    f"the search's slopes differ from Proposition 12 by up to {abs(found - laws).max():.3f}"
)

# %% [markdown]
# ## Against simulation
#
# To test the formula for bags and the rule for CG, we train each contestant on the noisy task, at a hundredth
# of our budget. We write CG as ridge regression within a subspace that gains one direction a step.


# %%
def conjugate_gradients(Phi: np.ndarray, y: np.ndarray, ridge: float, J: int) -> np.ndarray:
    """The weights after J steps."""
    basis = np.zeros((J, Phi.shape[1]))
    images = np.zeros((J, len(y)))
    for step in range(J):
        direction = (images[step - 1] if step else y) @ Phi
        for _ in range(2):
            direction -= (basis @ direction) @ basis
        basis[step] = direction / np.linalg.norm(direction)
        images[step] = Phi @ basis[step]
    return np.linalg.solve(images @ images.T + ridge * np.eye(J), images @ y) @ basis


# %%
def whole(entry: Entry) -> Entry:
    P, N, K, J = (round(size) for size in entry[1:5])
    return entry._replace(P=P, N=N, K=K, J=min(J, P, N))


def solved(Phi: np.ndarray, y: np.ndarray, ridge: float) -> np.ndarray:
    if len(y) >= Phi.shape[1]:
        return np.linalg.solve(Phi.T @ Phi + ridge * np.eye(Phi.shape[1]), y @ Phi)
    return np.linalg.solve(Phi @ Phi.T + ridge * np.eye(len(y)), y) @ Phi


def train(
    task: rfe.Task, side: str, entry: Entry, rng: np.random.Generator, trace: float = 0, power: float = 0
) -> np.ndarray:
    """One draw's exact excess risk on the Gaussian model, solved directly and by CG.

    Further modes, too weak to learn, act as noise: their `trace` on the features, their `power` on the labels.
    """
    roots = np.sqrt(task.eigenvalues)
    target, fitted, missed = roots * task.weights, 0, power
    for member in range(entry.K):
        if member == 0 or side == "bagged":
            inputs = rng.standard_normal((entry.P, roots.size), np.float32)
            y = inputs @ target + np.sqrt(task.noise_var + power) * rng.standard_normal(entry.P)
        A = rng.standard_normal((entry.N, roots.size), np.float32) * np.float32(roots / np.sqrt(entry.N))
        Phi = (inputs @ A.T).astype(float)
        if trace:
            Phi += np.sqrt(trace / entry.N) * rng.standard_normal(Phi.shape)
        both = [solved(Phi, y, entry.ridge), conjugate_gradients(Phi, y, entry.ridge, entry.J)]
        fitted = fitted + np.array(both) @ A / entry.K
        missed = missed + trace * np.mean(np.square(both), axis=1) / entry.K**2
    return ((fitted - target) ** 2).sum(axis=1) + missed


# %%
task = rfe.power_law(alpha, r, modes, noises[1])
entries = {side: whole(best(side, alpha, r, task.noise_var, budget / 100, Rules(steps=2))) for side in SIDES}
generator = np.random.default_rng(seed)
trained = {
    side: np.array([train(task, side, entry, generator) for _ in range(trials)])
    for side, entry in entries.items()
}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
predicted = {}
allowances = []
for name, chosen in entries.items():
    sizes = {"P": 1e30 if name == "bagged" else chosen.P, "bag": chosen.P, "N": chosen.N, "K": chosen.K}
    theory = rfe.risk(task, **sizes, ridge=chosen.ridge)
    predicted[name] = theory.total - task.noise_var
    allowances.append(verify.finite_size(task, P=chosen.P, N=chosen.N, kappa=theory.kappa))
    assert verify.agrees(
        trained[name][:, 0], predicted[name], allowance=allowances[-1], label=f"{name}, solved directly"
    ), f"{name}: the trained excess risk is too far from the formula's"

pooled = np.concatenate([trained[side][:, 0] / predicted[side] for side in SIDES])
assert verify.agrees(pooled, 1.0, allowance=np.mean(allowances), label="all three together"), (
    "the three contestants' mean excess risk is too far from the formula's"
)

by_solver = np.mean(list(trained.values()), axis=1)
assert verify.within(by_solver[:, 1], by_solver[:, 0], 0.05, label="CG against the direct solver"), (
    "CG's excess risk is too far from the direct solver's"
)


def with_error(values: np.ndarray) -> str:
    return f"{values.mean():,.0f} ± {values.std(ddof=1) / np.sqrt(len(values)):.0f}"


pd.DataFrame(
    [
        [*entry[1:5], f"{1e6 * predicted[side]:,.0f}", *map(with_error, 1e6 * trained[side].T)]
        for side, entry in entries.items()
    ],
    SIDES,
    ["P", "N", "K", "J", "formula", "direct", "CG"],
)

# %% [markdown]
# The last three columns are excess risks in millionths. The formula holds, and 8 steps of CG come within 1%
# of the direct solver.
#
# ## Other budgets
#
# The explorer varies the budget, under fair rules. Remove the noise, or lower $r$, and most of the bags' lead
# disappears.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
budgets = budget * 100.0 ** np.arange(-1, 3)
NAMES = {"one": "one model", "bagged": "bagged ensemble", "shared": "shared ensemble"}


def draw_budgets(alpha: float, r: float, noise_var: float, D: int) -> list[Panel]:
    rules = fair._replace(D=D)
    ratios = np.array([[ratio(side, alpha, r, noise_var, W, rules) for W in budgets] for side in NAMES])
    curves = [Curve(budgets, each, name) for each, name in zip(ratios, NAMES.values(), strict=True)]
    curves.append(Curve(budget, [0, 1.2 * ratios.max()], "our budget", "reference"))
    return [Panel("work W", "excess risk ÷ one model's", curves, log="x")]


def train_budgets(trial: int, alpha: float, r: float, noise_var: float, D: int) -> list[list[Curve]]:
    at = budgets[: 2 if budget / (D + 20) < 4e6 else 1]  # cheap features make large tables, which are slow
    rng, decay = np.random.default_rng([seed, trial]), 1 + 2 * alpha * r

    def measured(side: str, W: float) -> float:
        entry, one = (best(each, alpha, r, noise_var, W, fair._replace(D=D)) for each in (side, "one"))
        t = np.arange(1.0, 4 * min(entry.P, entry.N) + 20)  # far more modes than a member can learn
        eigenvalues, power = t**-alpha / zeta(alpha), t**-decay / zeta(decay)
        head = rfe.spectrum(eigenvalues, np.sqrt(power / eigenvalues), noise_var)
        rest = [zeta(each, t[-1] + 1) / zeta(each) for each in (alpha, decay)]
        return train(head, side, whole(entry), rng, *rest)[1] / one.excess

    return [[Curve(at, [measured(side, W) for W in at], name) for side, name in NAMES.items()]]


explorer = Explorer(
    draw_budgets,
    train_budgets,
    alpha=Slider("capacity α", alphas, start=1.5, least=1.01, most=5),
    r=Slider("source r", [0.15, 0.5, 1.2], start=1.2),
    noise_var=Slider("noise σ²", noises, start=0.05, least=0, most=3),
    D=Slider("inputs D", [10, 100, 784], start=100, most=5000),
)
explorer

# %% [markdown]
# ## On a real clock
#
# Operations are not seconds, so we also [timed the training](reference/sweeps.md#The-notebooks), letting each
# side pick its settings on validation data. On an easy, noisy task ($r = 1.2$), bags have under 0.7 times the
# excess risk of one model that trains as long. Without noise that lead is gone. On a hard, noisy task
# ($r = 0.3$) it is about a tie, with a ratio of 0.98 ± 0.02, and on images the two risks are within 10%. Our
# grid of settings is coarse, and times depend on the machine, so a few percent mean little.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def picked(run: xr.Dataset, side: xr.DataArray, cost: xr.DataArray, limits: np.ndarray) -> xr.Dataset:
    """For each trial and limit, the affordable setting that does best on the other trials."""
    others = run.validation.sum("trial", skipna=False) - run.validation
    allowed = side & (cost <= xr.DataArray(limits, dims="limit"))
    choice = others.where(allowed).argmin(["P", "ensemble", "steps", "ridge"])
    return run.assign(cost=cost.broadcast_like(run.mse)).isel(choice).transpose("trial", "limit")


def race(run: xr.Dataset, cost: xr.DataArray, limits: np.ndarray) -> np.ndarray:
    """Test errors, by side, trial and limit. Picks cost less than their limit, so we interpolate."""
    wider = np.r_[limits, 2 * limits[-1]]
    sides = [picked(run, side, cost, wider) for side in (run.K == 1, run.K > 1)]
    logs = [zip(np.log(side.cost.values), np.log(side.mse.values), strict=True) for side in sides]
    return np.exp([[np.interp(np.log(limits), *trial) for trial in side] for side in logs])


def on_the_clock(run: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Limits up to half the time of the grid's best single model, so that the grid's edge binds no one."""
    seconds = run.seconds.min("trial")
    champion = run.validation.mean("trial").where(run.K == 1).min("ridge").argmin(...)
    limits = seconds.isel(champion).item() / 2.0 ** np.array([3, 2, 1])
    return limits, race(run, seconds, limits)


def lead(errors: np.ndarray) -> tuple[float, float]:
    """The ensemble's error as a multiple of one model's, over all limits, and its standard error."""
    means = errors.mean(axis=1, keepdims=True)
    factor = np.exp(np.log(means[1] / means[0]).mean())
    one, many = (errors / means).mean(axis=2)
    return factor, factor * (many - one).std(ddof=1) / np.sqrt(len(one))


titles = {
    "noisy": "easy, noisy",
    "clean": "easy, no noise",
    "hard": "hard, noisy",
    "mnist": "MNIST",
    "cifar10": "CIFAR-10",
}
runs = {title: rfe.load_result(verify.stored(f"compute-race-{name}")) for name, title in titles.items()}
clock = {title: on_the_clock(run) for title, run in runs.items()}
leads = pd.DataFrame(
    [lead(errors) for _, errors in clock.values()], list(clock), ["ensemble / one model", "standard error"]
)


def draw_clock() -> None:
    *axes, spare = plotting.panels(3, 2, xscale="log", xlabel="processor seconds to train").ravel()
    for ax, (title, (limits, errors)) in zip(axes, clock.items(), strict=True):
        for side, fmt, label in zip(errors, ["o:", "s:"], ["one model", "bagged ensemble"], strict=True):
            plotting.simulation(ax, limits, side, fmt=fmt, label=label)
        if runs[title].attrs["parameters"]["data"]:
            ax.set(title=title, ylabel="risk")
        else:
            ax.set(title=title, ylabel="excess risk", yscale="log")
            plotting.plain_ticks(ax.yaxis, [1, 1.5, 2, 3, 5, 7])
        ax.set_xticks(limits, [f"{limit:.2g}" for limit in limits])
    spare.axis("off")
    spare.legend(*ax.get_legend_handles_labels(), loc="center")


draw_clock()

# %% [markdown]
# **Figure 14.2.** On the clock, too, bags are far ahead only on the easy task with noise. Bars are standard
# deviations over trials.
#
# ## Where it stops holding
#
# - The bags' lead needs plentiful examples (exercise 1), and it is a lead in *excess* risk. On our easy,
#   noisy task the total risk falls by only 1.6%. Signal that no feature can express counts as noise.
# - We average plainly. If both sides may [rescale their prediction](12_mixtures.ipynb#Exercises), bags can
#   win on a very easy task without noise. [Dobriban and Sheng
# (2020)](reference/bibliography.md#Random-features-and-linear-ensembles) show why such   a factor helps:
# ridge shrinks every member, so the best weights sum to more than one.
# - We do not charge for tuning, memory or prediction, nor credit parallel training.
# - Proposition 12 assumes ridge regression, and a solver that reads all of $\Phi$. CG that stops early is a
#   different filter, which can beat every ridge.
# - As with [chapter 8's law](11_limits.ipynb#The-fine-print-of-the-scaling-law), the exponents are reached
#   slowly.
#
# ## Summary
#
# - At fixed compute the rules decide the winner. A forced sample size, or a direct solver, can favour an
#   ensemble.
# - With CG, members that share their examples in effect have a budget of features, so one model wins again.
# - Bags average away the noise of many examples cheaply. They improve the exponent exactly when the labels
#   are noisy and $r > 1/2$.
#
# ## Exercises
#
# **1.** Take the easy, noisy task under fair rules, but with only 5,000 examples in all. Does the bags' lead
# grow with the budget?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# No, it vanishes. At our budget one model can afford only about 1,800 examples, and the bags have 0.45 times
# its excess risk. With 100 times the work it uses them all, and the ensemble gains less than 5%. Both then
# approach the tuned kernel on those examples.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
scarce = fair._replace(supply=rows)
example = (1.5, 1.2, noises[1])
early, late = (ratio("bagged", *example, W, scarce) for W in (budget, 100 * budget))
assert early < late and np.isclose(best("one", *example, 100 * budget, scarce).P, rows, rtol=0.05), (
    "with more work, one model should use all the examples and the bags' lead shrink"
)

# %% [markdown]
# **2.** Take $\alpha = 1.5$, $r = 1.2$ and noisy labels. One model gets the best solver imaginable, with
# $c = 0$, and the bagged ensemble must solve directly. Whose excess risk falls faster?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Still the ensemble's. Here $s_U = 3$ and $s_V = 1.5$, so eq. (14.5) gives $s_1 = 6/13$. The members need
# only $N \sim T$, so their direct solver has $c = 1$, and $s'_K = 1/2$.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
ideal = slopes(*example, c=0)[0]
direct = [best("bagged", *example, W, Rules()).excess for W in huge]
handicapped = np.log(direct[0] / direct[1]) / np.log(huge[1] / huge[0])
assert np.allclose([ideal, handicapped], [exponents(*example, 0)[0], exponents(*example, 1)[2]], atol=1e-3), (
    "the search's two slopes differ from eq. (14.5)"
)
assert handicapped > ideal, "the bags' excess risk does not fall faster than one model's"

# %% [markdown] tags=["remove-cell"]
# Next: [15a. Experts](15_experts.ipynb)
