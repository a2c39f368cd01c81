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
# # 8. Scaling laws
#
# Chapter 7 had more features than examples. Now we take the opposite case, in which examples are plentiful
# and the features are the scarce resource: $N \ll P$. Suppose that the budget $M$ keeps growing, and that we
# put part of each increase into wider members and part into more of them. How fast does the risk fall?
#
# It falls as a power of $M$, and such a relation is called a *scaling law*. Its exponent tells us what a
# larger budget will buy. Theorem 5.1 says that one model is best at every budget, but it leaves open whether
# an ensemble lags by a constant factor or falls ever further behind.
#
# **You need** the power laws of eq. (2.6) and the closed form of [chapter
# 5](05_more_is_better.ipynb#One-closed-form). **You will learn** how to find the exponent, and how it depends
# on the task. On a hard task only width improves it. On a very easy task whose eigenvalues fade slowly, about
# half of the growth can go into members at little cost to the exponent.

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
from rfe_utils import symbolic as sym
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()

# %% [markdown]
# ## The result
#
# The task is a power law, with two exponents. The *capacity* exponent $\alpha$ says how fast the kernel's
# eigenvalues fall. The *source* exponent $r$ says how strongly the target is concentrated in the top modes,
# so a larger $r$ means an easier task.
#
# A third exponent is ours to choose. The **growth exponent** $\ell$, between zero and one, says how the
# budget is spent (the paper's eq. 25):
#
# $$ N \sim M^{\ell}, \qquad K \sim M^{1 - \ell}. \tag{8.1} $$
#
# Here $\sim$ means equal up to a bounded factor. At $\ell = 1$ a single model grows wider, and at $\ell = 0$
# the width stays fixed and only the number of members grows.
#
# > **Proposition 6 (the paper's eq. 26).** Let the task be the power law of eq. (2.6), with
# > $\mathrm{rank} = \infty$, $\sigma^2 = 0$, $r \ne 1/2$ and $r \ne 1$. Let $N \sim M^\ell$, $K = M/N$ and
# > $N \ll P$. If $\lambda = 0$ or $E^K = E_*(P, N, K)$, then $E^K \sim M^{-s}$, where
# >
# > $$ s = \min\big( \underbrace{2\alpha\ell \min(r, 1)}_{\text{bias}},\ \underbrace{1 - \ell + 2\alpha\ell \min(r, \tfrac12)}_{\text{variance}} \big). \tag{8.2} $$
#
# The risk, or generalization error, is the sum of a bias and a variance, and each falls as its own power of
# the budget. Here we cannot hold $\kappa$ fixed as chapter 6 did: every model takes the lowest that its width
# allows. So only width reduces the bias, and its exponent is proportional to $\ell$. Width reduces the
# variance too, but so does averaging over the members, which adds $1 - \ell$ to its exponent. At a large
# budget the term that falls more slowly is all that is left, so the **scaling exponent** $s$ is the smaller
# of the two.


# %%
def exponents(alpha: float, r: float, ell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two branches of eq. (8.2): bias, variance."""
    return 2 * alpha * ell * min(r, 1), 1 - ell + 2 * alpha * ell * min(r, 1 / 2)


# %% [markdown]
# ## Derivation
#
# The plan is to count the modes that a member learns, and then to add up the error that it leaves in each
# mode. We take no ridge at first, and show at the end that a ridge cannot improve the exponent.
#
# **Step 1: which modes are learned.** A member learns the fraction $q_t = \eta_t/(\eta_t + \kappa)$ of mode
# $t$, where $\kappa$ is its effective regularization. Let $T$ be the mode whose eigenvalue equals $\kappa$.
# On a power law we then have $q_t = 1/(1 + (t/T)^\alpha)$, which is a soft cutoff: modes well before $T$ are
# learned, and modes well after it are not. For large $T$ the sums over modes become integrals, so the degrees
# of freedom, and the count $d$ of partly learned modes, are
#
# $$ \mathrm{Df}_1 \simeq \int_0^\infty \frac{1}{1 + (t/T)^\alpha}\, \mathrm{d}t \sim T, \qquad
# d \simeq \frac{\mathrm{Df}_1}{\alpha}. $$
#
# The second formula follows from the first. Since $T \propto \kappa^{-1/\alpha}$, the degrees of freedom are
# proportional to $\kappa^{-1/\alpha}$ too, and $d$ is minus their derivative in $\log\kappa$.
#
# With no ridge, a member uses all the features that it has, and Proposition 1 gives $\mathrm{Df}_1 = N$. So
# $T \sim N$: **with no ridge, a member learns a number of modes in proportion to its features.** The
# proportion is 0.41 at $\alpha = 1.5$, but only 0.10 at $\alpha = 1.1$, where most features go to the long
# tail of modes that are barely learned.
#
# **Step 2: the risk in terms of two sums.** Recall from eq. (3.8) that $U$ is the target's power that is left
# unlearned, and $V$ its power in the partly learned modes. When $P \gg N$, the three numbers of eq. (5.2)
# have the limits $B \to U$, $C \to dV$ and $N_0 \to b$. With no ridge $N = b + d$, so $N - N_0 \to d$, and
# this $d$ cancels the one in $C$. The closed form, eq. (5.1), becomes
#
# $$ E^K = U + \frac{V}{K}. \tag{8.3} $$
#
# So $U$ is the bias, and $V$ is one member's variance. SymPy takes the same limit.

# %%
scarce = sp.limit(sp.together(sym.ensemble.subs(sym.N, sym.b + sym.d)), sym.P, sp.oo)
sp.expand(scarce)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.identical(scarce, sym.U + sym.V / sym.K), "the risk with scarce features differs from eq. (8.3)"

# %% [markdown]
# **Step 3: the size of the two sums.** Mode $t$ holds a part of the target's power that is proportional to
# $t^{-1 - 2\alpha r}$. It enters $U$ with the factor $(1 - q)^2$, and $V$ with the factor $q(1 - q)$. We
# split each sum at $T$.
#
# *The modes after $T$ are hardly learned.* There $1 - q \sim 1$, so $U$ collects all of their power, which
# adds up to a multiple of $T^{-2\alpha r}$. In $V$ they are damped by $q \sim (T/t)^\alpha$, but those just
# after $T$ still give a term of the same order.
#
# *The modes before $T$ are learned, but slightly shrunk.* There $q \sim 1$ and $1 - q \sim (t/T)^\alpha$, so
# the terms of $U$ and of $V$ are
#
# $$ \begin{aligned} \bar w_t^2 \eta_t\,(1 - q_t)^2 &\sim T^{-2\alpha}\, t^{2\alpha(1 - r) - 1}, \\
# \bar w_t^2 \eta_t\, q_t (1 - q_t) &\sim T^{-\alpha}\, t^{\alpha(1 - 2r) - 1}. \end{aligned} $$
#
# To add these up, we use $\sum_{t < T} t^{c - 1} \sim T^c$, which holds for a power $c > 0$. The terms near
# $T$ then dominate, and we get $T^{-2\alpha r}$ once more. But if $c < 0$ the sum over $t$ stays bounded. The
# very first modes then dominate, and only the factor in front is left. (At $c = 0$ the sum grows as $\log T$,
# which is why the proposition leaves out two values of $r$.) Altogether,
#
# $$ U \sim \underbrace{T^{-2\alpha r}}_{\text{not learned}} + \underbrace{T^{-2\alpha}}_{\text{shrunk}}, \qquad
# V \sim T^{-2\alpha r} + T^{-\alpha}. $$
#
# So the bias has two sources. The modes that are never learned give $T^{-2\alpha r}$. The top modes are each
# shrunk by a fraction of order $T^{-\alpha}$, and squaring that gives $T^{-2\alpha}$. The larger of the two
# wins. The variance has the same two sources, but the shrinkage enters it without the square. Since
# $T \sim N$, we arrive at
#
# $$ U \sim N^{-2\alpha \min(r, 1)}, \qquad V \sim N^{-2\alpha \min(r, 1/2)}. \tag{8.4} $$
#
# An easier task thus helps only up to a point, which is $r = 1$ for the bias and $r = 1/2$ for the variance.
# Beyond it the error comes from shrinking the top modes, and moving still more of the target into those modes
# does not improve the exponent. This is called **saturation**.
#
# **Step 4: from the width to the budget.** Put the sizes of eq. (8.1) into the two terms of eq. (8.3):
#
# $$ U \sim M^{-2\alpha\ell \min(r, 1)}, \qquad
# \frac{V}{K} \sim M^{-(1 - \ell) - 2\alpha\ell \min(r, 1/2)}. $$
#
# These are the two exponents of eq. (8.2), and the sum falls at the slower of the two rates.
#
# **Step 5: a ridge cannot do better.** A ridge raises $\kappa$, so it lowers $T$ and raises the bias $U$. For
# $r \le 1/2$ that settles the matter, because the bias is already the slower term. For $r > 1/2$ we must also
# look at a member's variance, which by eq. (5.1) is at least $C/N$. That is at least
# $dV/N \sim T^{1 - \alpha}/N$, and since $\alpha$ exceeds one, this too rises as $T$ falls. So it is smallest
# when $T$ is of the order of $N$, and there it has the ridgeless rate. ∎
#
# ## The corner
#
# How should we choose $\ell$? As functions of $\ell$, the two exponents of eq. (8.2) are straight lines, and
# $s$ follows the lower one.
#
# For a hard task, with $r \le 1/2$, the bias's line is the lower one throughout, and $s = 2\alpha r \ell$.
# Averaging does nothing for the bias, so as far as the exponent goes, any growth that is not spent on width
# is wasted.
#
# For an easy task, with $r > 1/2$, the variance has saturated, and its exponent is $1 + (\alpha - 1)\ell$.
# The bias's line starts lower but climbs faster. They cross where
# $2\alpha\ell \min(r, 1) = 1 + (\alpha - 1)\ell$, so the graph of $s$ has a corner at
#
# $$ \ell_* = \frac{1}{1 + \alpha\,(2\min(r, 1) - 1)}. \tag{8.5} $$
#
# Beyond the corner the variance sets the pace. Its exponent still rises with $\ell$, so $\ell = 1$ is best,
# as Theorem 5.1 demands, and with any smaller $\ell$ the ensemble falls ever further behind. But if $\alpha$
# is near one the exponent hardly rises at all, and an ensemble beyond the corner scales almost as well as one
# model. How much of the growth that leaves for members depends on $r$. At $\alpha = 1.1$ the corner is at
# 0.48 for $r = 1$, but at 0.90 for $r = 0.55$. The folded cell checks this algebra with SymPy.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
growth, excess, easy = sp.symbols("ell excess easy", positive=True)
capacity = 1 + excess  # α > 1
capped_r = (1 + easy) / 2  # min(r, 1), when r > 1/2

variance_line = 1 - growth + capacity * growth
(corner,) = sp.solve(2 * capacity * growth * capped_r - variance_line, growth)
assert verify.identical(corner, 1 / (1 + capacity * (2 * capped_r - 1))), (
    "the two lines do not cross at eq. (8.5)"
)
assert verify.positive(1 - corner) and verify.positive(variance_line.diff(growth)), (
    "the corner should be below 1, and the exponent rise beyond it"
)

# %% [markdown]
# ## Against the full theory
#
# Equation (8.2) is a claim about very large $M$, and we dropped many constants on the way to it. We can test
# it against the full risk formula, which costs no more to evaluate at enormous sizes than at small ones. On
# logarithmic axes a power law is a straight line, so we measure the exponent as a slope: the number of
# decades by which the risk falls while the budget grows by one decade.


# %%
def grown(M: np.ndarray, ell: np.ndarray) -> dict[str, np.ndarray]:
    """The sizes of eq. (8.1), with plenty of examples."""
    return {"P": 1e6 * M, "N": M**ell, "K": M ** (1 - ell)}


def slopes_at(M: float, r: float, ell: np.ndarray) -> dict[str, np.ndarray]:
    """How many decades each part falls while the budget grows from M to 10M."""
    task = rfe.power_law(alpha, r)
    sizes = grown(np.array([[M], [10 * M]]), ell)
    ridgeless = rfe.risk(task, **sizes, ridge=0)
    tuned = rfe.optimal_risk(task, **sizes)
    parts = {"bias": ridgeless.bias, "variance": ridgeless.variance / sizes["K"], "tuned": tuned.total}
    return {name: np.log10(part[0] / part[1]) for name, part in parts.items()}


# %% [markdown]
# The table gives the slopes of the tuned risk at three budgets, with the prediction in its last row.

# %%
ells = np.linspace(0.2, 1, 9)
law = np.minimum(*exponents(alpha, r, ells))
approach = {f"M = {M:.0e}": slopes_at(M, r, ells)["tuned"] for M in (1e3, 1e6, 1e18)}
print(f"largest difference from eq. (8.2) at the last budget: {abs(approach['M = 1e+18'] - law).max():.3f}")
pd.DataFrame({**approach, "eq. (8.2)": law}, index=pd.Index(ells.round(1), name="ℓ")).T.round(2)

# %% [markdown]
# The slopes do approach eq. (8.2), but slowly when $\ell$ is small. That is no surprise, since our derivation
# assumed a large $T$, and at $M = 1000$ and $\ell = 0.2$ a member has only four features. The folded cell
# goes to a far larger budget, and checks the bias, the variance and the tuned risk separately, on hard and
# easy tasks.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
huge = 10 ** (100 / alpha)  # about as far as double precision reaches
tolerance = 2 / np.log(huge)  # a factor log N shifts a slope by about 1/ln M

limits = {source: slopes_at(huge, source, ells) for source in (0.3, r, 1.5)}
for source, slopes in limits.items():
    bias_s, variance_s = exponents(alpha, source, ells)
    assert np.allclose(slopes["bias"], bias_s, rtol=0, atol=tolerance), (
        f"at r = {source}, the bias's slopes differ from eq. (8.2)"
    )
    assert np.allclose(slopes["variance"], variance_s, rtol=0, atol=tolerance), (
        f"at r = {source}, the variance's slopes differ from eq. (8.2)"
    )
    assert np.allclose(slopes["tuned"], np.minimum(bias_s, variance_s), rtol=0, atol=tolerance), (
        f"at r = {source}, the tuned risk's slopes differ from eq. (8.2)"
    )

# %% [markdown]
# ## Against simulation
#
# Models that we can really train are far from that limit, so the fair comparison for them is the full theory,
# eq. (5.1), and not its asymptote. We grow ensembles along three paths on which $N$ and $K$ are whole
# numbers, with no ridge and 100,000 examples. The theory is least accurate for members of a few features, so
# we also check the widest model by itself.

# %%
task = rfe.power_law(alpha, r, modes)
steps = np.arange(3, 9)
paths = {"1/2": (steps * 2, steps * 2), "2/3": (steps**2, steps), "1": (2**steps, steps**0)}
N, K = np.hstack(list(paths.values()))

simulated = rfe.simulate(task, P=100_000, N=N, K=K, ridge=0, trials=3 * trials, seed=seed).mse.squeeze()
predicted = rfe.risk(task, P=100_000, N=N, K=K, ridge=0)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
allowance = verify.finite_size(task, P=100_000, N=N, kappa=predicted.kappa)
assert verify.agrees(simulated, predicted.total, allowance=allowance, label="Risks along the three paths"), (
    "the simulated risks are too far from eq. (5.1)"
)
assert verify.agrees(
    simulated[:, -1], predicted.total[-1], allowance=allowance[-1], label="Risk of the widest model"
), "the widest model's risk is too far from eq. (5.1)"


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_paths() -> None:
    left, right = plotting.panels(2)
    for name, path, color in zip(paths, np.split(np.arange(N.size), 3), plotting.COLORS[3:], strict=True):
        plotting.theory(left, (N * K)[path], predicted.total[path], color=color, label=f"ℓ = {name}")
        plotting.simulation(left, (N * K)[path], simulated[:, path], color=color)
    left.set(xscale="log", yscale="log", xlabel="budget M", ylabel="risk")
    dense = np.linspace(0, 1, 101)
    # Beyond their corners the easy tasks share a line, so the later one is dashed and lets the other show.
    styles = [("-", "o"), ("-", "s"), ((0, (3, 3)), "x")]
    for (source, slopes), color, (dashes, marker) in zip(
        limits.items(), plotting.COLORS, styles, strict=False
    ):
        law = np.minimum(*exponents(alpha, source, dense))
        plotting.theory(
            right, dense, law, color=color, linestyle=dashes, linewidth=2, label=f"r = {source:g}"
        )
        right.plot(ells, slopes["tuned"], marker, color=color, markersize=6, markerfacecolor="none")
    right.set(xlabel="growth exponent ℓ", ylabel="scaling exponent s")
    left.legend()
    right.legend()


draw_paths()

# %% [markdown]
# **Figure 8.1.** Simulated risks fall along nearly straight lines whose slope depends on the growth exponent
# (left), and at an enormous budget the theory's slopes lie on the predicted exponents (right). On the left,
# lines are the full theory. On the right, lines are eq. (8.2) and markers are slopes of the tuned risk. The
# two easy tasks share one line beyond their corners.
#
# The explorer redraws Figure 8.1 for a task of your choice. In the second chart, the exponent is the lower of
# the two lines. Lower $r$ to $1/2$ or less, and the corner moves to the right edge. Then raise $r$ to 1 and
# lower $\alpha$ towards one, and the part beyond the corner goes flat. Notice that the three paths in the
# first chart still stay far apart. Such small budgets have not reached the limit, and similar exponents can
# come with very different constants in front.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def along_paths(risks: np.ndarray) -> list[Curve]:
    budgets, along = np.split(N * K, len(paths)), np.split(risks, len(paths))
    by_path = enumerate(zip(paths, plotting.COLORS[3:], strict=True))
    return [Curve(budgets[at], along[at], f"ℓ = {name}", color=color) for at, (name, color) in by_path]


def draw_exponents(alpha: float, r: float) -> list[Panel]:
    risks = rfe.risk(rfe.power_law(alpha, r, modes), P=100_000, N=N, K=K, ridge=0).total
    ends = np.array([0, 1 / (1 + alpha * (2 * np.clip(r, 0.5, 1) - 1)), 1])
    bias_s, variance_s = exponents(alpha, r, ends)
    top = 1.25 * max(bias_s[1], *variance_s)
    curves = [
        Curve(ends, bias_s, "bias"),
        Curve(ends, variance_s, "variance"),
        Curve(ells, np.minimum(*exponents(alpha, r, ells)), "risk: the lower one", "points"),
        Curve(ends[1], [0, top], f"corner at ℓ = {ends[1]:.2f}", "reference"),
    ]
    return [
        Panel("budget M", "risk", along_paths(risks), log="xy"),
        Panel("growth exponent ℓ", "scaling exponent s", curves, ylim=(0, top)),
    ]


def train_paths(trial: int, alpha: float, r: float) -> list[list[Curve]]:
    run = rfe.simulate(
        rfe.power_law(alpha, r, modes), P=100_000, N=N, K=K, ridge=0, trials=[trial], seed=seed
    )
    return [along_paths(run.mse.values.ravel()), []]


explorer = Explorer(
    draw_exponents,
    train_paths,
    # The law needs α > 1. Beyond 4, training would lose a member's weakest modes to rounding.
    alpha=Slider("capacity α", [1.05, 1.1, 1.2, 1.35, 1.5, 1.75, 2], start=1.5, least=1.001, train_up_to=4),
    r=Slider("source r", [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2], start=0.8, least=0),
)
explorer

# %% [markdown]
# ## When examples are the scarce resource
#
# The same argument gives a scaling law in the number of examples. Turn the sizes round, so that $P \ll N$,
# still with no noise and no ridge. Now it is the examples that limit what is learned: $\mathrm{Df}_1 = P$, so
# $T \sim P$, and eq. (8.4) holds with $P$ in place of $N$.
#
# Put those sums into the ridgeless risk of eq. (7.1). Since $d \sim P$, its first term is of the order of
# $U$. In its second term the fees $KP$ are negligible, and $V$ falls no faster than $U$, so that term is of
# the order of $PV/M$. Up to the same logarithms as before,
#
# $$ E^K \sim P^{-2\alpha \min(r, 1)} + \frac{P^{\,1 - 2\alpha \min(r, 1/2)}}{M}. \tag{8.6} $$
#
# The first term is the **sample-limited law** of kernel ridge regression, which the paper gives in its
# appendix D.1. It describes the whole risk only if the second term is smaller, and comparing the two shows
# that this needs
#
# $$ M \gg P^{\,1 + 2\alpha\,(\min(r, 1) - \min(r, 1/2))}. \tag{8.7} $$
#
# For a hard task the two minima cancel, and the condition is just $M \gg P$. For an easy task the budget must
# grow as a higher power of $P$. Let us measure both terms in the full theory. With features that outgrow
# eq. (8.7), the risk should follow the first. With features that merely keep a fixed ratio to $P$, the
# variance should follow the second.

# %%
samples = np.sqrt(huge) * np.array([1, 10])  # `huge` is near double precision's limit
needed = samples ** (1 + 2 * alpha * (min(r, 1) - min(r, 0.5)))
ample = rfe.risk(rfe.power_law(alpha, r), P=samples, N=1e3 * needed, ridge=0)
in_ratio = rfe.risk(rfe.power_law(alpha, r), P=samples, N=1e3 * samples, ridge=0)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for name, part, exponent in [
    ("risk, with enough features", ample.total, 2 * alpha * min(r, 1)),
    ("variance, with N = 1000 P", in_ratio.variance, 2 * alpha * min(r, 0.5)),
]:
    print(f"{name}: slope {np.log10(part[0] / part[1]):.3f}, predicted {exponent:.3f}")
    assert abs(np.log10(part[0] / part[1]) - exponent) < 2 / np.log(samples[0]), (
        f"{name}: the slope differs from eq. (8.6)"
    )

# %% [markdown]
# ## The paper's figures 3 and 4
#
# The paper measures the exponent in trained ensembles, at budgets from 316 to 3,162, with $K$ and $N$ rounded
# to whole numbers. We repeat its experiment, whose stored runs come from [`rfe sweep
# figure3`](reference/sweeps.md). For each $\ell$ we fit a straight line to $\log E$ against $\log M$, once
# for the simulated risks and once for the full theory's, and compare the two slopes. We also compare the
# risks themselves, on average over the members with at least a hundred features.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def with_theory(run: xr.Dataset, task: rfe.Task) -> xr.Dataset:
    """The simulated and the predicted tuned risks, by ℓ and M."""
    sizes = {name: run[name].values for name in "PNK"}
    best = rfe.optimal_risk(task, **sizes)
    points = xr.Dataset({"trials": verify.at_best_ridge(run.mse).drop_vars("ridge")})
    points["theory"] = "ensemble", best.total
    points["allowance"] = "ensemble", verify.finite_size(task, P=sizes["P"], N=sizes["N"], kappa=best.kappa)
    return points.set_index(ensemble=["ell", "M"]).unstack()


def with_slopes(fit: xr.Dataset) -> xr.Dataset:
    """A fitted slope is a weighted sum of the points, which also gives its errors."""
    centred = np.log(fit.M) - np.log(fit.M).mean()
    weights = -centred / (centred**2).sum()
    mean = fit.trials.mean("trial")
    scatter = (fit.trials / mean).dot(weights)  # how far each trial alone would move the slope
    return fit.assign(
        measured=np.log(mean).dot(weights),
        predicted=np.log(fit.theory).dot(weights),
        error=scatter.std("trial", ddof=1) / np.sqrt(fit.trial.size),
        chance=("ell", verify.margin(scatter.transpose("trial", "ell"))),
        tilt=fit.allowance.dot(weights.clip(min=0)),  # the narrow members' risks lie above the theory
    )


# %% jupyter={"source_hidden": true} tags=["hide-input"]
gaussian = {}
for hardness in (0.4, 0.8, 1.2):
    run = rfe.load_result(verify.stored(f"figure3-r{hardness}"))
    fit = gaussian[hardness] = with_slopes(with_theory(run, rfe.power_law(1.5, hardness, 30_000)))
    gap = abs(fit.measured - fit.predicted)
    close = (gap < 3 * fit.error).sum().item()
    print(
        f"r = {hardness}: largest difference of slopes {gap.max():.3f}; "
        f"{close} of {gap.size} within three standard errors"
    )
    assert np.all(gap < 3 * fit.error + fit.tilt), (
        f"at r = {hardness}, a simulated slope is too far from the full theory's"
    )
wide_bar = 0.05
of_wide = [(each.trials / each.theory).where(each.N >= 100).mean() for each in gaussian.values()]
assert verify.within(of_wide, np.ones(3), wide_bar, label="Mean risk of wide members"), (
    "the wide members' risks are too far from the formula's"
)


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
# **Figure 8.2.** On Gaussian power laws the risk falls faster with the budget as the growth exponent rises
# (top), and the fitted slopes follow the full theory (bottom). They are near the lower of the two grey lines,
# but fall short of it by up to 0.22 where members are narrow. This is the paper's figure 3: $\alpha = 1.5$,
# 30,000 modes, $P = 15{,}000$ and five trials, at the best ridge. Bars on slopes are standard errors. The
# wiggles, which the full theory shares, come from rounding $N$ at small $\ell$ and $K$ at large $\ell$: at
# $\ell = 0.9$, $K$ is 2 throughout, so the slope is close to that of $\ell = 1$.
#
# The theory predicts the slopes better than the risks themselves, which it misses by up to 19% for members of
# a few features. Those members have a risk above the theory, as in Figure 8.1, and since they stand at the
# left end of each line, they make it steeper. Chance plays a part too. All ensembles of a trial share their
# features, so the slopes of one panel tend to err together, and at $r = 0.8$ they are all a little too steep.
#
# Which regime do real tasks fall in? On images the exponents $\alpha$ and $r$ have to be measured, as we will
# do in [chapter 9](09_real_spectra.ipynb#The-exponents). Both CIFAR-10 and MNIST turn out to be hard tasks,
# with $r$ far below $1/2$. So eq. (8.2) predicts the straight line $s = 2\alpha r \ell$, with no corner, and
# any growth that goes into members should slow the fall of the risk.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def on_images(name: str) -> tuple[xr.Dataset, float, float]:
    """The fits, and the task's α and r."""
    run = rfe.load_result(verify.stored(f"figure4-{name}"))
    measured = rfe.load_result(verify.stored(f"figureS7-{name}")).mean("trial")
    fit = with_slopes(with_theory(run, rfe.load_task(verify.stored(f"task-{name}"))))
    return fit, measured.alpha.item(), measured.r.item()


images = {"CIFAR-10": on_images("cifar10"), "MNIST": on_images("mnist")}
bar = 0.10
for title, (found, its_alpha, its_r) in images.items():
    assert verify.within(found.trials.mean("trial"), found.theory, bar, label=f"Tuned risks on {title}"), (
        f"the stored risks on {title} are too far from the formula's"
    )
    assert np.all(abs(found.measured - found.predicted) < found.chance), (
        f"on {title}, a slope differs from the formula's by more than chance"
    )
    print(
        f"slope at ℓ = 1: {found.measured[-1]:.3f}; theory {found.predicted[-1]:.3f}; "
        f"2αr {2 * its_alpha * its_r:.3f}"
    )

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for ax in draw_scaling(images)[0]:
    plotting.plain_ticks(ax.yaxis, np.arange(1, 10))

# %% [markdown]
# **Figure 8.3.** On CIFAR-10 and MNIST the risk falls slowly with the budget (top), and its slope grows
# roughly in proportion to the growth exponent (bottom). This is the paper's figure 4: ten trials at the best
# ridge, with $P = 50{,}000$ for MNIST and, as we [hold out 10,000 images](reference/data.md), 40,000 for
# CIFAR-10. The grey lines use our own $\alpha$ and $r$. Rounding shows here too: $N$ is 2 throughout at
# $\ell = 0.1$, as $K$ is at $\ell = 0.9$, which is how CIFAR-10's slope there can exceed that at $\ell = 1$.
#
# ## Where it stops holding
#
# **The limit can arrive slowly.** We saw this for a small $\ell$. It is also true, even for one model, when
# $r$ is near $1/2$. At the two values that Proposition 6 leaves out there is an extra factor of $\log N$, in
# the variance at $r = 1/2$ and in the bias at $r = 1$.
#
# **An exponent says nothing of the constant in front of it.** Two ways of spending the budget can have nearly
# the same exponent and very different risks, as the first exercise shows.
#
# **The law does not go on for ever.** It ends when the members outgrow the task's rank or the number of
# examples. Label noise puts a floor under the risk, and so does a ridge per example, $\lambda/P$, that stays
# fixed.
#
# **With noise or a fixed ridge, the law needs more examples.** The part of the risk above the noise can still
# follow the law, and so can a model with a fixed $\lambda$. But in both cases the examples must grow faster
# than the features, and by enough: noise adds a risk of the order of $\sigma^2 N/P$, which must fall as fast
# as the law does. The table shows the exponents of one model with $\alpha = 1.5$ and $r = 0.4$, for which
# eq. (8.2) says 1.2.

# %%
widths = np.array([1e7, 1e8])
clean, noisy = (rfe.power_law(1.5, 0.4, noise_var=level) for level in (0, 0.1))
spoilt = {}
for label, P in {"P = 100 N": 100 * widths, "P = N³": widths**3}.items():
    risks = {
        "tuned, less a noise of σ² = 0.1": rfe.optimal_risk(noisy, P=P, N=widths).total - noisy.noise_var,
        "no noise, λ = 1": rfe.risk(clean, P=P, N=widths, ridge=1).total,
    }
    spoilt[label] = {case: np.log10(risk[0] / risk[1]) for case, risk in risks.items()}
pd.DataFrame(spoilt).round(2)

# %% [markdown]
# Chapter 11 shows [the floors and the constant](11_limits.ipynb#The-fine-print-of-the-scaling-law), and what
# happens [when eq. (8.7) is not met](11_limits.ipynb#Many-features-may-not-be-enough).
#
# ## Summary
#
# - With plenty of examples and no noise or ridge, a member learns a number of modes in proportion to its
#   width, and the risk is $E^K = U + V/K$.
# - On a power-law task both terms fall as powers of the budget, and the slower one gives the scaling exponent
#   of eq. (8.2). Tuning the ridge does not improve it.
# - The exponents saturate, at $r = 1$ for the bias and at $r = 1/2$ for the variance, because the top modes
#   are never learned quite perfectly.
# - One wide model has the best exponent. On hard tasks, such as our images, the exponent is proportional to
#   $\ell$. On an easy task with $\alpha$ near one, an ensemble beyond the corner comes close to the best.
#
# ## Exercises
#
# **1.** For $\alpha = 1.1$ and $r = 1.2$, how small may $\ell$ be if we want 95% of the best exponent? How
# many members is that at a budget of a million, and what do they really cost there, with unlimited examples?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# The best exponent is $\alpha$, at $\ell = 1$, and both branches of eq. (8.2) must reach 95% of it. The
# variance's exponent, $1 + (\alpha - 1)\ell$, does so from $\ell = 0.45$ on. The bias's exponent,
# $2\alpha\ell$, is the stricter one, and needs **$\ell = 0.475$**. At a budget of a million that is about
# 1,400 members.
#
# But keeping most of the exponent does not mean coming close in risk. By the full theory, that ensemble's
# tuned risk is 48 times the single model's, and the factor grows with the budget.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
flat = rfe.power_law(1.1, 1.2)
share = 0.95
branches = {"variance": (share * flat.alpha - 1) / (flat.alpha - 1), "bias": share / 2}
smallest = max(branches.values())
assert np.isclose(min(exponents(flat.alpha, flat.r, smallest)), share * flat.alpha), (
    f"at this ℓ the exponent is not {share:.0%} of the best"
)

split, whole = (rfe.optimal_risk(flat, **grown(np.array([1e6, 1e9]), ell)).total for ell in (smallest, 1))
assert 1 < split[0] / whole[0] < split[1] / whole[1], (
    "the ensemble should lose, and by a larger factor at a larger budget"
)

# %% [markdown]
# **2.** With $P \gg N$ and no noise, what is the exponent in $N$ of an infinite ensemble? Can it beat that of
# one model of the same width?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Only the bias $U$ of eq. (8.3) is left, so by eq. (8.4) the exponent is $2\alpha\min(r, 1)$. One model also
# has $V$, and so the exponent $2\alpha\min(r, 1/2)$. On a hard task they are equal. On an easy one the
# ensemble's is **up to twice as large**, though at the cost of unlimited features. For $\alpha = 1.5$ and
# $r = 1.2$ the two are 3.0 and 1.5.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
very_easy = rfe.power_law(1.5, 1.2)
by_width = rfe.risk(very_easy, P=1e20, N=[[1e8], [1e9]], K=[np.inf, 1], ridge=0).total
in_N = np.log10(by_width[0] / by_width[1])
assert np.allclose(in_N, [2 * very_easy.alpha, very_easy.alpha], atol=0.01), (
    f"the exponents are {in_N}, not 2α and α"
)

# %% [markdown] tags=["remove-cell"]
# Next: [9. Spectra of real data](09_real_spectra.ipynb)
