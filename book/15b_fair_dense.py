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
# # 15b. No free lunch from experts
#
# The experts of [chapter 15a](15_experts.ipynb) had two advantages over the plain model: they were split, and
# they were told each input's region. Which of the two won the contest?
#
# **You need** eqs. (15.1) to (15.4), and eq. (8.2). **You will learn** that it was knowing the region, and
# that what splitting buys is a cheaper prediction. This goes beyond the paper, and we claim no priority.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.5
noise_var = 0.01
modes = 100
P = 600
M = 160
trials = 30

# %%
import numpy as np
import xarray as xr
from numpy.random import Generator
from scipy.cluster.vq import kmeans, vq
from scipy.optimize import linear_sum_assignment
from scipy.special import zeta
from scipy.stats import ortho_group, zscore

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes, noise_var)

# %% [markdown]
# ## The fair model
#
# What we call the **fair model** uses all of its $M$ random features on every input, but consults the router
# in three ways.
#
# - The share $\gamma$ of each feature's variance is drawn afresh for each region.
# - In region $j$, every feature is multiplied by a scale $c_j$.
# - Each region has its own ridge $\lambda'_j$: training minimises $|w|^2$ plus the squared errors, each
#   divided by its region's ridge.
#
# With $\gamma = 0$ and all regions treated alike, this is the plain model. With $\gamma = 1$, its features in
# two regions are unrelated, as if the regions had no direction in common.


# %%
def train(
    task: rfe.Task,
    targets: np.ndarray,
    route: np.ndarray,
    Z: np.ndarray,
    ridges: np.ndarray,
    rng: Generator = rng,
) -> np.ndarray:
    """Each route's fit. Example i has the target `targets[i]`, and the features and ridge of `route[i]`."""
    Theta = rng.standard_normal(targets.shape) * np.sqrt(task.eigenvalues)
    y = np.sum(Theta * targets, axis=1) + np.sqrt(task.noise_var) * rng.standard_normal(len(Theta))
    Phi = np.empty((len(Theta), Z.shape[1]))
    for j, coefficients in enumerate(Z):
        Phi[route == j] = Theta[route == j] @ coefficients.T
    scale = np.broadcast_to(ridges, len(Z))[route] ** -0.5
    return rfe.ridge_path(Phi * np.c_[scale], y * scale, 1) @ Z


# %%
def fair_features(K: int, M: int, modes: int, gamma: float = 1, rng: Generator = rng) -> np.ndarray:
    """Coefficients over √M, with the axes region, feature and mode."""
    common = rng.standard_normal((M, modes))
    return (np.sqrt(1 - gamma) * common + np.sqrt(gamma) * rng.standard_normal((K, M, modes))) / np.sqrt(M)


def routed_features(widths: np.ndarray, modes: int, rng: Generator = rng) -> np.ndarray:
    owner = np.repeat(np.arange(len(widths)), widths)
    is_own = owner[:, None] == np.arange(len(widths))[:, None, None]
    return is_own * rng.standard_normal((owner.size, modes)) / np.sqrt(np.c_[widths][owner])


# %% [markdown]
# ## It can copy any experts
#
# **At equal features, wide routed experts never beat a dense model that knows the router.** Its scales can do
# what their widths do. Take any experts, and let $\kappa_j$, $\omega_j$ and the rest be their numbers, as in
# chapter 15a. Give the fair model $\gamma = 1$, and these scales and ridges:
#
# $$ c_j^4 = \frac{|w_j|^2}{\pi_j\,\omega_j}, \qquad \lambda'_j = c_j^2\,\kappa_j\,(P_j - b_j - d_j) \Big( 1 - \frac1M \sum_k (b_k + d_k) \Big). \tag{15.9} $$
#
# > **Proposition 15 (no free lunch from experts).** Let the experts have any widths with $\sum_j N_j = M$,
# > and any ridges $\lambda_j \ge 0$. Then the fair model of eq. (15.9) has $\lambda'_j \ge 0$, and by eqs.
# > (15.1) and (15.4) the risks obey
# >
# > $$ E_f = \sum_j \pi_j B_j + \frac{\big( \sum_j \sqrt{\pi_j C_j} \big)^2}{M - \sum_j N_{0j}} \le E_e. \tag{15.10} $$
#
# *Proof.* With $\gamma = 1$ the regions are separate, so eq. (15.4) applies, with its heuristic step.
#
# *The bias.* Scaling a region's features multiplies its kernel by $c_j^2$. Apart from that factor,
# $\lambda'_j$ is eq. (15.2), so each region has its expert's $\kappa_j$ and bias. No ridge is negative, since
# no expert learned more modes than it had features or examples.
#
# *The variance.* Larger features have larger remainders and need smaller weights, so $\omega_j$ is multiplied
# by $c_j^2$, and $|w_j|^2$ is divided by it. Our $c_j$ makes both $\pi_j\,\omega_j$ and $|w_j|^2$ equal to
# $\sqrt{\pi_j C_j}$, which turns eq. (15.4) into eq. (15.10). By chapter 15a, that is the least value of
# eq. (15.1) over all widths. ∎
#
# On separate regions, then, the best experts tie with the fair model. Where regions share directions it can
# also lower $\gamma$, which is how it pulled ahead in Figure 15.2.


# %%
def fair_copy(tasks: list[rfe.Task], examples: np.ndarray, M: int, kappas: np.ndarray) -> tuple:
    """The risk of the fair model that has these κ; its scales; and its ridges."""
    b, d, U, V = np.stack([own.sums(kappa) for own, kappa in zip(tasks, kappas, strict=True)], axis=1)
    shares = examples / examples.sum()
    B = examples * U / (examples - b)
    remainder = shares * kappas * d * examples / (examples - b)
    length = (V + d * B / examples) / kappas
    scales = (length / remainder) ** 0.25
    ridges = scales**2 * kappas * (examples - b - d) * (1 - np.sum(b + d) / M)  # eq. (15.9)
    spare = M - np.sum(b + d**2 / (examples - b))
    return shares @ B + np.sum(np.sqrt(remainder * length)) ** 2 / spare, scales, ridges


# %% [markdown]
# We test this on the regions of Figure 15.1, varying the experts' widths.

# %%
targets = np.outer(np.sqrt([1, 9, 0.1]), task.weights)
regions = [rfe.spectrum(task.eigenvalues, target, noise_var) for target in targets]
examples = np.array([P // 2, P // 4, P // 4])
region = np.repeat(range(3), examples)


def measure(Z: np.ndarray, ridges: np.ndarray) -> float:
    missed = (train(task, targets[region], region, Z, ridges) - targets) ** 2 @ task.eigenvalues
    return np.average(missed, weights=examples) + noise_var


def widths_at(strong: int) -> np.ndarray:
    return np.array([M - strong - (M - strong) // 4, strong, (M - strong) // 4])


def contest(strong: int) -> tuple[list[float], list[list[float]], np.ndarray, np.ndarray]:
    """For the experts and their copy: the predicted risks and the trials; then the experts' κ and risks."""
    widths = widths_at(strong)
    each = list(zip(regions, examples, widths, strict=True))
    tuned = [max(rfe.optimal_risk(own, P=n, N=N).ridge, 1e-7) for own, n, N in each]  # train divides by it
    best = [rfe.risk(own, P=n, N=N, ridge=ridge) for (own, n, N), ridge in zip(each, tuned, strict=True)]
    kappas, ridges, risks = np.transpose([(expert.kappa, expert.ridge, expert.total) for expert in best])
    of_fair, scales, its_ridges = fair_copy(regions, examples, M, kappas)
    measured = [
        [
            measure(routed_features(widths, modes), ridges),
            measure(fair_features(3, M, modes) * scales[:, None, None], its_ridges),
        ]
        for _ in range(trials)
    ]
    return [np.average(risks, weights=examples), of_fair], measured, kappas, risks


strong_widths = np.round(M * np.array([0.3, 0.45, 0.6, 0.75])).astype(int)
predicted, measured, *of_each_expert = map(np.array, zip(*map(contest, strong_widths), strict=True))
# To the plain model, the regions are about one task with all their modes. Its best ridge centres the grid.
as_one = rfe.spectrum(np.kron(examples / P, task.eigenvalues), targets.ravel(), noise_var)
plain_ridges = max(rfe.optimal_risk(as_one, P=P, N=M).ridge, 1e-7) * np.array([1 / 3, 1, 3])
of_plain = min(
    np.mean([measure(fair_features(3, M, modes), ridge) for _ in range(trials)]) for ridge in plain_ridges
)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def allowances_at(strong: int, kappas: np.ndarray, risks: np.ndarray) -> list[float]:
    """As in `verify.finite_size`, for the experts and for their copy."""
    each = zip(regions, examples, widths_at(strong), kappas, strict=True)
    errors = [verify.finite_size(own, P=n, N=N, kappa=at) for own, n, N, at in each]
    b, d, _, _ = np.transpose([own.sums(kappa) for own, kappa in zip(regions, kappas, strict=True)])
    return [
        np.average(errors, weights=examples * risks),
        1 / min(examples - b) + 1 / (M - np.sum(b + d**2 / (examples - b))),
    ]


allowances = np.array(list(map(allowances_at, strong_widths, *of_each_expert)))
assert verify.agrees(measured.swapaxes(0, 1), predicted, allowance=allowances, label="at each width"), (
    "a trained model's risk is too far from eq. (15.1) or (15.10)"
)
over_widths = np.mean(measured / predicted[:, None], axis=0)
assert verify.agrees(over_widths, [1, 1], allowance=allowances.mean(axis=0), label="mean over the widths"), (
    "the mean over the widths is too far from eq. (15.1) or (15.10)"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
STYLES = {
    "plain": {"color": "C0"},
    "experts": {"color": "C1"},
    "fair": {"color": "C3"},
    "experts at equal cost": {"color": "C4"},
}


def draw_copies() -> None:
    ax = plotting.panels(xlabel="width of the expert with the strong target", ylabel="risk")
    ax.axhline(of_plain, label="plain", **STYLES["plain"])
    for place, name in enumerate(["experts", "fair"]):
        plotting.theory(ax, strong_widths, predicted[:, place], label=name, **STYLES[name])
        plotting.simulation(ax, strong_widths + place - 0.5, measured[..., place].T, **STYLES[name])
    ax.legend()


draw_copies()

# %% [markdown]
# **Figure 15.3.** The fair model matches well-sized experts, and beats the others. Markers are trained
# models.
#
# The proposition needs large sizes, but a weaker result is exact. Mix the experts' features by a rotation, as
# in [chapter 12b](12b_exact_filter.ipynb#The-rotation-average). The model is then dense, and since a rotation
# preserves $|w|^2$, its predictions do not change.

# %%
pool = routed_features([3, 2, 1], modes)
rotated = ortho_group.rvs(6, 1, rng) @ pool
start = rng.bit_generator.state
of_pool = train(task, targets[region], region, pool, [0.1, 1, 10])
rng.bit_generator.state = start  # the same examples again
of_rotated = train(task, targets[region], region, rotated, [0.1, 1, 10])
print(f"the largest change in a fitted coefficient is {abs(of_rotated - of_pool).max():.0e}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.all(rotated != 0) and np.allclose(of_rotated, of_pool), (
    "the rotated features should be dense, and give the experts' fits"
)

# %% [markdown]
# ## What splitting buys
#
# A dense model computes all its features for every prediction, while routed experts compute only one
# expert's. So at **equal cost** of a prediction, *each* expert may have $M$ features, if the router is free.
# Language models use experts in this way ([Shazeer et al., 2017; Fedus et al., 2022; Clark et al.,
# 2022](reference/bibliography.md#Networks,-experts-and-statistical-practice)).
#
# Does that improve the scaling law? Take separate regions, no noise and unlimited examples. With a fixed
# number of regions and one power law, only the constant changes. But a long tail of rare regions can change
# the exponent, as exercise 1 proves. The figure takes $\alpha = 1.5$, $r = 1.2$, and shares that fall as the
# inverse square of $j$.


# %%
def long_tail(task: rfe.Task, alpha: float, c: float, first: np.ndarray) -> dict[str, tuple]:
    """Each model's budgets and risks, if it learns `first` modes in the commonest region."""
    edges = np.unique(np.geomspace(1, 1e18, 400).round())  # later regions are taken in batches
    j = np.sqrt(edges[:-1] * (edges[1:] - 1))
    shares = -np.diff(zeta(c, edges)) / zeta(c)
    alone = rfe.risk(task, P=1e15, N=first, ridge=0)
    b, d, U, V = task.sums(np.outer(alone.kappa, j**c))
    widths = np.floor(np.outer(first, j ** (-c / (1 + alpha))))
    risks = np.ones_like(widths)  # a region with no expert keeps all its power
    risks[widths > 0] = rfe.risk(task, P=1e15, N=widths[widths > 0], ridge=0).total
    return {
        "plain": ((b + d) @ np.diff(edges), (U + V) @ shares),
        "experts": (widths @ np.diff(edges), risks @ shares),
        "experts at equal cost": (first, alone.total),
    }


# %% jupyter={"source_hidden": true} tags=["hide-input"]
laws = long_tail(rfe.power_law(1.5, 1.2), 1.5, 2, 2.0 ** np.arange(2, 21, 2))
slopes = {
    name: np.diff(np.log(risk[-2:])).item() / np.diff(np.log(size[-2:])).item()
    for name, (size, risk) in laws.items()
}


def draw_laws() -> None:
    ax = plotting.panels(xscale="log", yscale="log", xlabel="features M", ylabel="risk")
    for name, curve in laws.items():
        label = "experts, and the fair model" if name == "experts" else name
        plotting.theory(
            ax, *curve, label=f"{label}: slope {slopes[name]:.2f}".replace("-", "−"), **STYLES[name]
        )
    ax.set(xlim=(10, 1e6), ylim=(1e-9, 1))
    ax.legend()


draw_laws()
assert verify.within(list(slopes.values()), [-0.75, -1, -1.5], 0.03, label="the three slopes"), (
    "the three slopes are too far from eq. (15.11)"
)

# %% [markdown]
# **Figure 15.4.** With a long tail of regions, experts at equal cost can have a better exponent than either
# dense model. At equal features they improve on the plain model, but so does the fair one. The experts pay in
# memory, and in examples for every rare region.
#
# Real routers make mistakes, which blur the differences between regions. Exercise 2 derives the cost, and we
# test it here on $K = 4$ regions that share their directions, with $\delta = 0.1$, behind routers learned by
# k-means from noisy cues.


# %%
def pooled_best(
    task: rfe.Task, P: int, M: int, K: int, delta: float, errors: np.ndarray, gamma: float
) -> np.ndarray:
    """The best risk for each error rate, and the ridge that gives it."""
    eta = np.kron([1 - gamma + gamma / K, gamma / K], task.eigenvalues)  # the means, and then the contrasts
    kappa = np.c_[np.geomspace(1e-4 * task.eigenvalues.min(), 30, 200)]
    q = eta / (eta + kappa)
    b, d = (terms @ np.c_[np.repeat([1, K - 1], task.eigenvalues.size)] for terms in (q**2, q * (1 - q)))
    kept = delta * (1 - errors * K / (K - 1)) ** 2  # eq. (15.12)
    power = np.c_[task.weights**2 * task.eigenvalues]
    powers = np.kron([np.full_like(kept, 1 - delta), kept], power)
    B = P * (task.noise_var + (delta - kept) * power.sum() + (1 - q) ** 2 @ powers) / (P - b)
    risks = B + d * (P * (q * (1 - q)) @ powers + d * B) / ((P - b) * (M - b) - d**2)
    risks[(b + d >= min(P, M)).ravel()] = np.inf
    return np.array([risks.min(axis=0), (kappa * (P - b - d) * (M - b - d) / M)[risks.argmin(axis=0), 0]])


# %%
def learn_router(region: np.ndarray, K: int, gap: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The training routes; each region's chance of each route; and the error rate of the best router."""
    # An input's cue is K standard normal numbers, of which the one for its region is raised by `gap`.
    fresh = np.arange(2000 * K) % K
    cues, new_cues = (gap * np.eye(K)[each] + rng.standard_normal((each.size, K)) for each in (region, fresh))
    centres = kmeans(cues, K, rng=rng)[0]
    chances = np.histogram2d(fresh, vq(new_cues, centres)[0], range(K + 1))[0] * K / fresh.size
    order = linear_sum_assignment(chances, maximize=True)[1]  # the clusters come in no particular order
    return vq(cues, centres[order])[0], chances[:, order], np.mean(new_cues.argmax(axis=1) != fresh)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
K = 4
delta = 0.1
gaps = [4, 3, 2]


def tune_all(
    task: rfe.Task, P: int, M: int, K: int, delta: float, errors: np.ndarray
) -> dict[str, np.ndarray]:
    """For each model, rows of its risk, its ridge and its γ, with a column for each error rate."""

    def best(total: int, gammas: np.ndarray) -> np.ndarray:
        found = np.array([pooled_best(task, P, total, K, delta, errors, gamma) for gamma in gammas])
        at = found[:, 0].argmin(axis=0)
        return np.vstack([found[at, :, range(errors.size)].T, np.array(gammas)[at]])

    blends = np.r_[0, np.geomspace(1e-3, 1, 16)]
    return dict(zip(STYLES, [best(M, [0]), best(M, [1]), best(M, blends), best(K * M, [1])], strict=True))


def trial_of(
    name: str,
    setting: np.ndarray,
    M: int,
    delta: float,
    route: np.ndarray,
    chances: np.ndarray,
    rng: Generator,
) -> float:
    """A trained model's risk. The examples come from the regions in turn, and `route` says where each goes."""
    _, ridge, gamma = setting
    departures = np.sqrt(delta) * zscore(rng.standard_normal((K, modes)))
    own = task.weights * (np.sqrt(1 - delta) + departures)
    seen = own[np.arange(route.size) % K]
    if name == "experts at equal cost":  # one by one, which is far cheaper
        alone = [
            (seen[route == j], route[route == j] * 0, fair_features(1, M, modes, 1, rng)) for j in range(K)
        ]
        fits = np.vstack(
            [train(task, *each, ridge, rng) if each[0].size else np.zeros(modes) for each in alone]
        )
    elif name == "experts":
        fits = train(task, seen, route, routed_features([M // K] * K, modes, rng), ridge, rng)
    else:
        fits = train(task, seen, route, fair_features(K, M, modes, gamma, rng), ridge, rng)
    return np.sum(chances * ((own[:, None] - fits) ** 2 @ task.eigenvalues)) / K + noise_var


def behind_router(gap: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Trials of the learned and the best router's error rates; the models' predicted risks; their trials."""
    routers = [learn_router(np.arange(P) % K, K, gap) for _ in range(trials // 2)]
    errors = np.array([(1 - chances.trace() / K, least) for _, chances, least in routers])
    settings = tune_all(task, P, M, K, delta, errors[:, :1].mean(axis=0))
    risks = [
        [trial_of(name, best[:, 0], M, delta, route, chances, rng) for name, best in settings.items()]
        for route, chances, _ in routers
    ]
    return errors, np.array([best[0, 0] for best in settings.values()]), np.array(risks)


error_rates, of_routers, behind = map(np.array, zip(*map(behind_router, gaps), strict=True))
rates = np.linspace(0, 0.25, 26)
with_errors = tune_all(task, P, M, K, delta, rates)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for gap, (learned, least) in zip(gaps, error_rates.mean(axis=1), strict=True):
    print(f"gap {gap}: the learned router errs on {learned:.1%} of inputs, and the best one on {least:.1%}")

of_expert = rfe.optimal_risk(task, P=P / K, N=M / K)
narrowest = verify.finite_size(task, P=P / K, N=M / K, kappa=of_expert.kappa)
assert verify.agrees(behind.swapaxes(0, 1), of_routers, allowance=narrowest, label="behind each router"), (
    "a risk behind a learned router is too far from the formula's"
)
assert verify.agrees(
    np.mean(behind / of_routers[:, None], axis=(0, 2)), 1, allowance=narrowest, label="mean over the routers"
), "the mean risk behind the routers is too far from the formula's"


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_routers() -> None:
    ax = plotting.panels(xlabel="the router's error rate ε", ylabel="risk")
    for place, (name, best) in enumerate(with_errors.items()):
        plotting.theory(ax, rates, best[0], label=name, **STYLES[name])
        plotting.simulation(ax, error_rates[..., 0].mean(axis=1), behind[..., place].T, **STYLES[name])
    ax.set_ylim(0, None)
    ax.legend(loc="lower right")


draw_routers()

# %% [markdown]
# **Figure 15.5.** A router's mistakes cost every model that uses it about the same. Lines are the formula,
# and markers are models that were trained behind learned routers.
#
# In the explorer, lower both the disagreement and the number of examples. The plain model then beats the
# experts even at equal cost, because each expert has only its share of the examples.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
few = K * (M // 4 // K)  # features, which the experts can share equally


def draw_budgets(delta: float, P: int) -> list[Panel]:
    tuned = tune_all(task, P, few, K, delta, rates)
    curves = [Curve(rates, best[0], name, **STYLES[name]) for name, best in tuned.items()]
    return [Panel("the router's error rate ε", f"risk, with M = {few}", curves, log="y")]


def train_budgets(trial: int, delta: float, P: int) -> list[list[Curve]]:
    rng, errors = np.random.default_rng([seed, trial]), rates[::12]

    def measured(name: str, setting: np.ndarray, error: float) -> float:
        route = (np.arange(P) + (rng.random(P) < error) * rng.integers(1, K, P)) % K
        return trial_of(
            name, setting, few, delta, route, np.where(np.eye(K), 1 - error, error / (K - 1)), rng
        )

    risks = {
        name: [measured(name, *each) for each in zip(best.T, errors, strict=True)]
        for name, best in tune_all(task, P, few, K, delta, errors).items()
    }
    return [[Curve(errors, each, name) for name, each in risks.items()]]


explorer = Explorer(
    draw_budgets,
    train_budgets,
    delta=Slider("disagreement δ", [0, 0.01, 0.1, 0.5], start=0.1, least=0, most=1),
    P=Slider("examples P", [60, 200, 2000], start=2000, least=K, train_up_to=20_000),
)
explorer

# %% [markdown]
# ## Images
#
# Do real data have regions worth routing? A [stored sweep](reference/sweeps.md#The-notebooks) clusters 2,000
# training images by k-means, and trains each model on ReLU features, at settings chosen by the forecast of
# [chapter 9](09_real_spectra.ipynb#The-result).


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def chosen(run: xr.Dataset) -> xr.DataArray:
    """Each model's risks over the plain model's, at the options with the best forecast in each trial."""

    def best(risks: xr.DataArray, *options: str) -> xr.DataArray:
        return risks.isel(risks.sel(risk="forecast", drop=True).argmin(options), drop=True) / run.plain

    fair = best(run.fair, "centre", "gamma")
    fair = fair.where(fair.sel(risk="forecast", drop=True) < 1, 1)  # it may also ignore the router
    routed = [best(run.experts.sel(equal=equal, drop=True), "centre") for equal in ("features", "cost")]
    return xr.concat([routed[0], fair, routed[1]], "model").assign_coords(model=list(STYLES)[1:])


runs = {
    title: rfe.load_result(verify.stored(f"experts-{name}"))
    for name, title in [("mnist", "MNIST"), ("cifar10", "CIFAR-10")]
}
ratios = {title: chosen(run).stack(size=["M", "K"]).transpose("trial", ...) for title, run in runs.items()}


def draw_images() -> None:
    axes = plotting.panels(2, sharey=True, ylabel="risk, over the plain model's")
    for ax, (title, ratio) in zip(axes, ratios.items(), strict=True):
        ax.axhline(1, label="plain", linewidth=1, **STYLES["plain"])
        for shift, name in enumerate(ratio.model.values, -1):
            x, own = np.arange(ratio["size"].size) + 0.22 * shift, ratio.sel(model=name)
            ax.hlines(own.sel(risk="forecast").mean("trial"), x - 0.1, x + 0.1, **STYLES[name])
            plotting.simulation(ax, x, own.sel(risk="mse"), label=name, **STYLES[name])
        ax.set_xticks(range(x.size), [f"M = {M:,}\nK = {K}" for M, K in ratio["size"].values])
        ax.set_title(title)
    axes[1].legend(loc="lower right")


draw_images()
for title, run in runs.items():
    risks = (chosen(run) * run.plain).mean("trial")
    assert verify.within(risks.sel(risk="mse"), risks.sel(risk="forecast"), 0.05, label=title), (
        f"the stored risks on {title} are too far from their forecasts"
    )

# %% [markdown]
# **Figure 15.6.** At these sizes, experts mostly lose at equal features, and win at equal cost only on MNIST.
# Dashes are forecasts, and markers are trained models.
#
# At equal cost, experts lower the risk on MNIST by 12 to 37%, and raise it on CIFAR-10 by 1 to 7%. Their one
# win at equal features relies on centring each region, and the fair model matches it.
#
# The verdict belongs to the budget as much as to the data. With the same examples, four experts of 16 or 32
# features each do win on CIFAR-10, and with 8,192 each their lead on MNIST is gone.
#
# ## Where it stops holding
#
# - Proposition 15 assumes Gaussian features and large sizes, so it does not cover Figure 15.6. Nor does it
#   cover a [shared expert](15_experts.ipynb#Where-it-stops-holding).
# - The budget counts trained weights, and not the random coefficients that the fair model stores for each
#   region.
# - If a router costs one feature a region, experts at equal cost fall back to the fair model's exponent.
# - Our routers choose one expert, and are not trained together with the features, as a language model's are.
#
# ## Summary
#
# At equal features, a dense model that knows the regions matches any wide routed experts. What splitting buys
# is a cheaper prediction. At equal cost, experts can win, given a good router and enough examples for their
# width.
#
# ## Exercises
#
# **1.** Write $E'_e$ for the experts' risk at equal cost. Prove the laws of Figure 15.4, by counting the
# regions that each model reaches.
#
# > **Proposition 16 (a long tail of regions).** Let infinitely many separate regions have one power law, no
# > noise, unlimited examples and the shares $\pi_j \propto j^{-c}$, with $\alpha < c < \alpha + 1$ and
# > $r > 1/2$. Then, at the best widths and scales,
# >
# > $$ E_p \sim M^{-\alpha (c - 1)/c}, \qquad E_f \sim E_e \sim M^{-(c - 1)}, \qquad E'_e \sim M^{-\alpha}. \tag{15.11} $$

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# The last law is eq. (8.2). For the others, suppose that a model learns only the first $K$ regions. The rest
# hold a share of order $K^{1 - c}$ of the inputs. With the sizes below, the first $K$ terms of the risk fall
# more slowly than $1/j$, so their sum has that order too. How many features does that take?
#
# By [exercise 2 of chapter 15a](15_experts.ipynb#Exercises), expert $j$ has about $(K/j)^{c/(1 + \alpha)}$
# features. That power is below one, so the widths sum to a multiple of $K$, and the fair model ties with
# them. The plain model learns $(K/j)^{c/\alpha}$ modes in region $j$. That power is above one, so the
# commonest regions dominate, and $M \sim K^{c/\alpha}$. ∎
#
# </details>

# %% [markdown]
# **2.** Let $K$ alike regions share all their directions, with the disagreement $\delta$. The router sends
# the share $\epsilon$ of the inputs to a random wrong region, in training and in use. How much of $\delta$
# can still be learned? For $K = 4$, when is the router useless?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# The departures sum to zero, so another region's is on average $-1/(K - 1)$ times an expert's own. The expert
# learns the blend that it sees, whose power is
#
# $$ \delta' = \delta\, \Big( 1 - \frac{\epsilon\,K}{K - 1} \Big)^2. \tag{15.12} $$
#
# The lost power, $\delta - \delta'$, acts as noise. Nothing is left at an error rate of **75%**, that of
# guessing. Each expert is then a plain model with fewer examples, and loses by Theorem 4.1.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
guessing = {name: best[0, 0] for name, best in tune_all(task, P, M, 4, delta, np.array([0.75])).items()}
assert guessing["plain"] < guessing["experts at equal cost"] < guessing["experts"], (
    f"behind a guessing router, the plain model should win and narrow experts come last: {guessing}"
)

# %% [markdown]
# **3.** Let equal experts all use the *same* random features, each with its own weights. What happens to
# their mean risk?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Nothing. The risk is a sum over experts, and the mean of a sum does not depend on how its terms are related.
# Members need independent features only when they are averaged.
#
# </details>


# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 3, checked in code
def cost_of_reuse(N: int) -> float:
    own = routed_features([N] * 3, modes)
    reused = np.kron(np.eye(3)[..., None], own[1, N : 2 * N])
    return measure(reused, 0.1) - measure(own, 0.1)


costs = [cost_of_reuse(10) for _ in range(trials)]
assert abs(np.mean(costs)) < verify.margin(costs), (
    "reusing the features changes the mean risk by more than chance"
)

# %% [markdown] tags=["remove-cell"]
# Next: [16. Frozen features](16_frozen_features.ipynb)
