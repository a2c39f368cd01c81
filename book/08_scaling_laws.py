# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 8. Scaling laws
#
# With plenty of examples, the features are the scarce resource: $N \ll P$. Suppose that the budget $M$ keeps growing, and we
# put part of each increase into wider members and part into more of them. How fast does the risk fall?
#
# For power-law tasks it falls as a power of $M$. This chapter derives the exponent, and finds that on easy tasks much of the
# growth can go into members at little cost.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.8
modes = 1500
trials = 20

# %%
import numpy as np
import pandas as pd
import sympy as sp
import xarray as xr

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

# %% [markdown]
# ## The result
#
# The **growth exponent** $\ell$, between 0 and 1, says how the budget is spent (the paper's eq. 25):
#
# $$ N \sim M^{\ell}, \qquad K \sim M^{1 - \ell}. \tag{8.1} $$
#
# Here $\sim$ means equal up to a bounded factor. At $\ell = 1$ one model grows wider, and at $\ell = 0$ only the number of
# members grows.
#
# > **Proposition 6 (the paper's eq. 26).** Take the power law of eq. (2.6) with no noise, $N \ll P$, and a ridge that is
# > zero or tuned. Then $E^K \sim M^{-s}$, where
# >
# > $$ s = \min\big( \underbrace{2\alpha\ell \min(r, 1)}_{\text{bias}},\ \underbrace{1 - \ell + 2\alpha\ell \min(r, \tfrac12)}_{\text{variance}} \big). \tag{8.2} $$
# >
# > At exactly $r = 1$ the bias, and at $r = 1/2$ the variance, has an extra factor of $\log N$.
#
# ## Derivation
#
# **Step 1: which modes are learned.** Let $T$ be the mode whose eigenvalue equals $\kappa$, so that
# $q_t = 1/(1 + (t/T)^\alpha)$. Modes well before $T$ are learned and those well after are not. For large $T$ the sums become
# integrals over $u = t/T$:
#
# $$ \mathrm{Df}_1 \approx T \int_0^\infty \frac{du}{1 + u^\alpha} \sim T, \qquad d = -\frac{\partial\,\mathrm{Df}_1}{\partial\log\kappa} \approx \frac{\mathrm{Df}_1}{\alpha}. $$
#
# The second follows because $T \propto \kappa^{-1/\alpha}$. With no ridge, $\mathrm{Df}_1 = N$. So $T \sim N$: **a member learns
# about as many modes as it has features.**
#
# **Step 2: the risk in terms of the sums.** For $P \gg N$, eq. (5.2) gives $B \to U$, $C \to dV$ and $N_0 \to b$. With
# $N = b + d$ the closed form, eq. (5.1), is then simply
#
# $$ E^K = U + \frac{V}{K}. \tag{8.3} $$
#
# **Step 3: the size of the sums.** Split each sum at $T$. Before it, $q \sim 1$ and $1 - q \sim (t/T)^\alpha$. After it,
# $1 - q \sim 1$ and $q \sim (T/t)^\alpha$. The power of mode $t$ is $t^{-1 - 2\alpha r}$, so the modes after $T$ give
# $T^{-2\alpha r}$ to both sums, and
#
# $$ U \sim T^{-2\alpha} \sum_{t < T} t^{2\alpha(1 - r) - 1} + T^{-2\alpha r}, \qquad V \sim T^{-\alpha} \sum_{t < T} t^{\alpha(1 - 2r) - 1} + T^{-2\alpha r}. $$
#
# A sum $\sum_{t < T} t^{c - 1}$ grows as $T^c$ if $c > 0$, as $\log T$ if $c = 0$, and stays bounded if $c < 0$. Hence
#
# $$ U \sim N^{-2\alpha \min(r, 1)}, \qquad V \sim N^{-2\alpha \min(r, 1/2)}. \tag{8.4} $$
#
# The exponents stop improving because on an easy task the error no longer comes from the modes that are missed. It comes from
# the *first* modes, each learned not quite perfectly. Putting eq. (8.1) into $U$ and $V/K$ gives the two exponents of
# eq. (8.2), and the slower term wins.
#
# **Step 4: a ridge cannot do better.** A ridge lowers $T$ below $N$, which raises $U$. For $r \le 1/2$ that settles it, as the
# bias is the slower term. For $r > 1/2$ the variance is at least $dV/N \sim T^{1 - \alpha}/N$, and that too rises as $T$
# falls. ∎
#
# ## The corner
#
# For a hard task, $r \le 1/2$, the bias is the slower term and $s = 2\alpha r \ell$. Every feature not spent on width is wasted,
# as far as the exponent goes. For an easy task, $r > 1/2$, the two lines cross at
#
# $$ \ell_* = \frac{1}{1 + \alpha\,(2\min(r, 1) - 1)}. \tag{8.5} $$
#
# Beyond $\ell_*$ the exponent is $1 + (\alpha - 1)\ell$. It still rises, so $\ell = 1$ is best, as Theorem 5.1 demands. But if
# $\alpha$ is near 1 it hardly rises at all, and an ensemble scales almost as well as one model. SymPy checks the algebra.

# %%
b, d, U, V, P, ell, excess, easy, T, t, u = sp.symbols("b d U V P ell excess easy T t u", positive=True)
a = 1 + excess  # α > 1

B = P * U / (P - b)
variance = d * (P * V + d * B) / (P - b) / (d - d**2 / (P - b))  # eq. (5.1) at N = b + d
assert sp.limit(B, P, sp.oo) == U and sp.limit(variance, P, sp.oo) == V  # eq. (8.3)

c = sp.Symbol("c", positive=True)
assert sp.simplify(sp.integrate(t ** (c - 1), (t, 0, T)) - T**c / c) == 0  # the modes before T
assert sp.simplify(sp.integrate(t ** (-c - 1), (t, T, sp.oo)) - T**-c / c) == 0  # and after

capped_r = (1 + easy) / 2  # min(r, 1), when r > 1/2
bias_line, variance_line = 2 * a * ell * capped_r, 1 - ell + a * ell
(corner,) = sp.solve(bias_line - variance_line, ell)
assert verify.identical(corner, 1 / (1 + a * (2 * capped_r - 1)))  # eq. (8.5)
assert verify.positive(1 - corner) and verify.positive(variance_line.diff(ell))

# %% [markdown]
# ## Against the full theory
#
# Equation (8.2) is a claim about very large $M$. The theory lets us go there, with infinitely many modes and sizes that no
# computer could hold. We measure the local slope of $\log E$ against $\log M$, for the bias and the variance apart and for the
# tuned risk. A factor $\log N$ shifts a slope by about $1/\ln M$, so we allow twice that.


# %%
def exponents(alpha: float, r: float, ell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two branches of eq. (8.2): bias, variance."""
    return 2 * alpha * ell * min(r, 1), 1 - ell + 2 * alpha * ell * min(r, 1 / 2)


def slopes_at(M: float, r: float, ell: np.ndarray) -> dict[str, np.ndarray]:
    """How many decades each part falls while the budget grows from M to 10M."""
    task, budgets = rfe.power_law(alpha, r), np.array([[M], [10 * M]])
    sizes = {"P": 1e6 * budgets, "N": budgets**ell, "K": budgets ** (1 - ell)}
    ridgeless, tuned = rfe.risk(task, **sizes, ridge=0), rfe.optimal_risk(task, **sizes)
    parts = {"bias": ridgeless.bias, "variance": ridgeless.variance / sizes["K"], "tuned": tuned.total}
    return {name: np.log10(part[0] / part[1]) for name, part in parts.items()}


ells = np.linspace(0.2, 1, 9)
huge = 10 ** (100 / alpha)  # about as far as double precision reaches
tolerance = 2 / np.log(huge)
limits = {source: slopes_at(huge, source, ells) for source in (0.3, r, 1.5)}
for source, slopes in limits.items():
    bias_s, variance_s = exponents(alpha, source, ells)
    assert np.allclose(slopes["bias"], bias_s, rtol=0, atol=tolerance)
    assert np.allclose(slopes["variance"], variance_s, rtol=0, atol=tolerance)
    assert np.allclose(slopes["tuned"], np.minimum(bias_s, variance_s), rtol=0, atol=tolerance)

law = np.minimum(*exponents(alpha, r, ells))
print(f"exponents: within {abs(limits[r]['tuned'] - law).max():.0e} at M = {huge:.0e}")
approach = {f"M = {M:.0e}": slopes_at(M, r, ells)["tuned"] for M in (1e3, 1e6, 1e18)}
pd.DataFrame({**approach, "eq. (8.2)": law}, index=pd.Index(ells.round(1), name="ℓ")).T.round(2)

# %% [markdown]
# The table shows how slowly the limit arrives when $\ell$ is small. At $M = 1000$ and $\ell = 0.2$ a member has four features,
# which is far from "large $T$".
#
# ## Against simulation
#
# So at sizes that we can run, the fair comparison is with the full theory, eq. (5.1), and not with its asymptote. We grow
# ensembles along three paths on which $N$ and $K$ are whole numbers, with no ridge and 100,000 examples.

# %%
task = rfe.power_law(alpha, r, modes)
steps = np.arange(3, 9)
paths = {"1/2": (steps * 2, steps * 2), "2/3": (steps**2, steps), "1": (2**steps, steps**0)}
N, K = (np.concatenate(sizes) for sizes in zip(*paths.values(), strict=True))

simulated = rfe.simulate(task, P=100_000, N=N, K=K, ridge=0, trials=3 * trials, seed=seed).mse.squeeze()
predicted = rfe.risk(task, P=100_000, N=N, K=K, ridge=0)
allowance = verify.finite_size(task, P=100_000, N=N, kappa=predicted.kappa)
assert verify.agrees(simulated, predicted.total, allowance=allowance, label="risk")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
left, right = plotting.panels(2)
for (name, _), path, color in zip(
    paths.items(), np.split(np.arange(N.size), 3), plotting.shades(3), strict=True
):
    plotting.theory(left, (N * K)[path], predicted.total[path], color=color, label=f"ℓ = {name}")
    plotting.simulation(left, (N * K)[path], simulated[:, path], color=color)
left.set(xscale="log", yscale="log", xlabel="budget M", ylabel="risk")
dense = np.linspace(0, 1, 101)
for (source, slopes), color in zip(limits.items(), plotting.COLORS, strict=False):
    plotting.theory(
        right, dense, np.minimum(*exponents(alpha, source, dense)), color=color, label=f"r = {source:g}"
    )
    right.plot(ells, slopes["tuned"], "x", color=color, markersize=5)
right.set(xlabel="growth exponent ℓ", ylabel="scaling exponent s")
_ = left.legend(), right.legend()

# %% [markdown]
# **Figure 8.1.** Simulated risks fall along nearly straight lines whose slope depends on the growth exponent (left), and at an
# enormous budget the theory's slopes lie on the predicted exponents (right). On the left, lines are the full theory. On the
# right, lines are eq. (8.2) and crosses are slopes of the tuned risk.
#
# In the explorer the exponent is the lower of the two lines. Raise $r$ past $1/2$ and a corner appears. Then lower $\alpha$
# towards 1, and the part beyond the corner goes flat.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_exponents(alpha: float, r: float) -> list[Panel]:
    ends = np.array([0, 1 / (1 + alpha * (2 * np.clip(r, 0.5, 1) - 1)), 1])
    bias_s, variance_s = exponents(alpha, r, ends)
    curves = [
        Curve(ends, bias_s, "bias"),
        Curve(ends, variance_s, "variance/K"),
        Curve(ells, np.minimum(*exponents(alpha, r, ells)), "risk: the lower one", "points"),
        Curve(ends[1], [0, 3], f"they meet at ℓ = {ends[1]:.2f}", "reference"),
    ]
    return [Panel("growth exponent ℓ", "scaling exponent s", curves, ylim=(0, 3))]


Explorer(
    draw_exponents,
    alpha=Slider("capacity α", [1.05, 1.1, 1.2, 1.35, 1.5, 1.75, 2, 2.5, 3], start=1.5),
    r=Slider("source r", [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2], start=0.8),
)

# %% [markdown]
# ## When examples are the scarce resource
#
# Turn the sizes round, so that $P \ll N$. Now $\mathrm{Df}_1 = P$, so $T \sim P$, and eq. (8.4) holds with $P$ in place of $N$.
# Equation (7.1) gives
#
# $$ E^K \sim P^{-2\alpha \min(r, 1)} + \frac{P^{\,1 - 2\alpha \min(r, 1/2)}}{M}. \tag{8.6} $$
#
# The first term is the **sample-limited law** of kernel regression, in the paper's appendix D.1. It is the whole story only if
# the second is smaller, which needs
#
# $$ M \gg P^{\,1 + 2\alpha\,(\min(r, 1) - \min(r, 1/2))}. \tag{8.7} $$
#
# For a hard task that is just $M \gg P$. For an easy one it asks for far more. We check both terms: with features that outgrow
# eq. (8.7), and with features that merely keep a fixed ratio to $P$.

# %%
samples = np.sqrt(huge) * np.array([1, 10])
needed = samples ** (1 + 2 * alpha * (min(r, 1) - min(r, 0.5)))
ample, in_ratio = (
    rfe.risk(rfe.power_law(alpha, r), P=samples, N=1e3 * N, ridge=0) for N in (needed, samples)
)

for name, part, exponent in [
    ("risk, with enough features", ample.total, 2 * alpha * min(r, 1)),
    ("variance, with N = 1000 P", in_ratio.variance, 2 * alpha * min(r, 0.5)),
]:
    print(f"{name}: slope {np.log10(part[0] / part[1]):.3f}, predicted {exponent:.3f}")
    assert abs(np.log10(part[0] / part[1]) - exponent) < 2 / np.log(samples[0])

# %% [markdown]
# ## The paper's figures 3 and 4
#
# The paper's experiment uses budgets from 316 to 3,162, with $K$ and $N$ rounded to whole numbers; ours is from
# [`rfe sweep figure3`](reference/sweeps.md). For each $\ell$ we fit a line to $\log E$ against $\log M$, once for the simulation and once
# for the full theory at the same sizes. The two slopes should differ by no more than three standard errors, plus what the finite-size
# error of the points can tilt a line.


# %%
def fit_slopes(run: xr.Dataset, task: rfe.Task) -> xr.Dataset:
    """For each ℓ: the simulated and the predicted tuned risks, their slopes, and the errors of a slope."""
    sizes = {name: run[name].values for name in "PNK"}
    best = rfe.optimal_risk(task, **sizes)
    points = xr.Dataset({"trials": verify.at_best_ridge(run.mse).drop_vars("ridge")})
    points["theory"] = "ensemble", best.total
    points["allowance"] = "ensemble", verify.finite_size(task, P=sizes["P"], N=sizes["N"], kappa=best.kappa)
    fit = points.set_index(ensemble=["ell", "M"]).unstack()

    centred = np.log(fit.M) - np.log(fit.M).mean()
    weights, mean = -centred / (centred**2).sum(), fit.trials.mean("trial")  # a slope is Σ weight × log E
    fit["measured"], fit["predicted"] = np.log(mean).dot(weights), np.log(fit.theory).dot(weights)
    scatter = (fit.trials / mean).dot(weights)  # how far each trial alone would move the slope
    fit["error"] = scatter.std("trial", ddof=1) / np.sqrt(fit.trial.size)
    fit["chance"] = "ell", verify.margin(scatter.transpose("trial", "ell"))
    fit["tilt"] = fit.allowance.dot(weights.clip(min=0))  # the narrow members' risks lie above the theory
    return fit


gaussian = {
    source: fit_slopes(
        rfe.load_result(verify.stored(f"figure3-r{source}")), rfe.power_law(1.5, source, 30_000)
    )
    for source in (0.4, 0.8, 1.2)
}
for source, fit in gaussian.items():
    gap = abs(fit.measured - fit.predicted)
    print(
        f"r = {source}: slopes differ by {gap.median():.3f} at the median and {gap.max():.3f} at most",
        end="; ",
    )
    print(f"{(gap < 3 * fit.error).sum().item()} of {gap.size} within three standard errors")
    assert np.all(gap < 3 * fit.error + fit.tilt)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_scaling(fits: dict[str, tuple[xr.Dataset, float, float]]) -> np.ndarray:
    axes = plotting.panels(len(fits), 2)
    for (top, bottom), (title, (fit, alpha, r)) in zip(axes.T, fits.items(), strict=True):
        if top is axes[0, 0]:
            colors = plotting.colorbar(axes[0], fit.ell, "growth exponent ℓ", log=False)
        for value, color in zip(fit.ell, colors, strict=True):
            plotting.theory(top, fit.M, fit.theory.sel(ell=value), color=color, linewidth=1)
            plotting.simulation(top, fit.M, fit.trials.sel(ell=value), color=color, markersize=2.5)
        top.set(xscale="log", yscale="log", xlabel="budget M", title=title)
        plotting.plain_ticks(top.xaxis)
        ends = np.array([0, 1])
        for line, label in zip(
            exponents(alpha, r, ends), ["bias, eq. (8.2)", "variance, eq. (8.2)"], strict=True
        ):
            plotting.reference(bottom, ends, line, label=label, linestyle="--" if "bias" in label else ":")
        plotting.theory(bottom, fit.ell, fit.predicted, label="full theory")
        bottom.errorbar(fit.ell, fit.measured, fit.error, fmt="o", elinewidth=0.8, label="simulation")
        bottom.set(xlabel="growth exponent ℓ", ylim=(-0.02, 1.4 * fit.measured.max()))
    axes[0, 0].set_ylabel("tuned risk")
    axes[1, 0].set_ylabel("scaling exponent s")
    top.figure.legend(*bottom.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return axes


_ = draw_scaling({f"r = {source}": (fit, 1.5, source) for source, fit in gaussian.items()})

# %% [markdown]
# **Figure 8.2.** On Gaussian power laws the risk falls faster with the budget as the growth exponent rises (top), and the fitted slopes
# follow the lower of the two predicted lines (bottom). This is the paper's figure 3: $\alpha = 1.5$, 30,000 modes, $P = 15{,}000$ and five
# trials, at the best ridge. Bars on slopes are standard errors. The wiggles, which the full theory shares, come from
# rounding $N$ at small $\ell$ and $K$ at large $\ell$: at
# $\ell = 0.9$, $K$ is 2 throughout, so the slope is close to that of $\ell = 1$.
#
# At $r = 0.8$ the simulated slopes are all a little too steep, and two things push them that way. Members of a few features
# have a risk above the
# theory, as in Figure 8.1, and they stand at the left end of each line. And all ensembles of a trial share their features,
# so chance moves the slopes of one panel together.
#
# On images, the exponents $\alpha$ and $r$ have to be measured, which
# [chapter 9](09_real_spectra.ipynb) does. Both tasks are hard, with
# $r$ far below $1/2$, so eq. (8.2) predicts the straight line $s = 2\alpha r \ell$. We hold the risks to 10%, and the
# slopes, which are too small for any allowance to make sense, to what chance explains.

# %%
images = {}
for name, title in {"cifar10": "CIFAR-10", "mnist": "MNIST"}.items():
    fit = fit_slopes(
        rfe.load_result(verify.stored(f"figure4-{name}")), rfe.load_task(f"results/task-{name}.nc")
    )
    measured = rfe.load_result(verify.stored(f"figureS7-{name}")).mean("trial")
    images[title] = fit, measured.alpha.item(), measured.r.item()

    assert verify.within(fit.trials.mean("trial"), fit.theory, 0.10, label=f"{title}, risks")
    assert np.all(abs(fit.measured - fit.predicted) < fit.chance)
    print(
        f"{title}, slope at ℓ = 1: simulation {fit.measured[-1]:.3f}, full theory {fit.predicted[-1]:.3f}",
        end=", ",
    )
    print(f"asymptote {2 * measured.alpha * measured.r:.3f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for ax in draw_scaling(images)[0]:
    plotting.plain_ticks(ax.yaxis, np.arange(1, 10))

# %% [markdown]
# **Figure 8.3.** On CIFAR-10 and MNIST the risk falls slowly with the budget (top), and its slope grows roughly in proportion to the growth
# exponent (bottom). This is the paper's figure 4: ten trials at the best ridge, with $P = 50{,}000$ for MNIST and, as we
# [hold out 10,000 images](reference/data.md), 40,000 for CIFAR-10. The grey lines use our own $\alpha$ and $r$. Rounding
# shows here too: $N$ is 2 throughout at $\ell = 0.1$, and $K$ is at $\ell = 0.9$, which is how CIFAR-10's slope there can
# exceed that at $\ell = 1$.

# %% [markdown]
# ## Where it stops holding
#
# Label noise puts a floor under the risk, and so does a ridge per example, $\lambda/P$, that stays fixed. Both end the
# power law. An exponent also says
# nothing of the constant in front of it. Chapter 11 shows
# [each of these](11_limits.ipynb#the-fine-print-of-the-scaling-law), and what happens
# [when eq. (8.7) is not met](11_limits.ipynb#many-features-may-not-be-enough).
#
# ## Exercises
#
# **1.** For $\alpha = 1.1$ and $r = 1.2$, how small may $\ell$ be if we want 95% of the best exponent? How many members is that at
# a budget of a million?

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# The best exponent is α. Beyond the corner, solve 1 + (α − 1)ℓ = 0.95 α; before it, 2αℓ = 0.95 α.
smallest = max((0.95 * 1.1 - 1) / 0.1, 0.95 / 2)
print(f"ℓ = {smallest:.3f}, about {1e6 ** (1 - smallest):,.0f} members")
assert np.isclose(min(exponents(1.1, 1.2, smallest)), 0.95 * 1.1)

# %% [markdown]
# **2.** What is the exponent of an infinite ensemble of members of width $N$? Can it beat one model of the same width?

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Only the bias is left, with exponent 2α min(r, 1) against the single model's 2α min(r, 1/2).
# On an easy task that is up to twice as steep, though at the cost of unlimited features.
risks = rfe.risk(rfe.power_law(1.5, 1.2), P=1e20, N=[[1e8], [1e9]], K=[1, np.inf], ridge=0).total
assert np.allclose(np.log10(risks[0] / risks[1]), [1.5, 3.0], atol=0.01)
