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
# # 11. Where the results stop
#
# Given the risk formula of chapters 3 and 4, the paper's theorems hold: chapters 5 and 6 proved them. But each result has
# assumptions, and a few remarks
# around them need a condition that is easy to miss. This chapter goes to each boundary and steps over it, by computation.
#
# The most instructive step comes first. Drop one innocent-looking assumption of Theorem 5.1, and there *is* a free lunch.

# %% tags=["parameters"]
seed = 0
trials = 150

# %%
import numpy as np
import pandas as pd
import sympy as sp
from scipy.optimize import minimize

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

rng = np.random.default_rng(seed)

# %% [markdown]
# ## Unequal ridges
#
# Let each member have its own ridge, and so its own $\kappa_j$ and its own fractions $q_{jt} = \eta_t/(\eta_t + \kappa_j)$. The
# ensemble's error is the mean of its members' errors $e_j$, so its risk is the mean of all their products:
#
# $$ E = \frac{1}{K^2} \sum_{j, k} E_{jk}, \qquad E_{jk} = \mathbb{E}[e_j e_k]. \tag{11.1} $$
#
# On the diagonal, $E_{jj}$ is the risk of member $j$ alone, eq. (3.11). Off it, we repeat the argument that gave the bias in
# eq. (4.3), which never needed the two members to be alike. With unlimited examples the product of their errors is
# $\sigma^2 + \sum_t \bar w_t^2 \eta_t (1 - q_{jt})(1 - q_{kt})$. The $P$ examples' kicks add
# $E_{jk} \sum_t q_{jt} q_{kt}/P$. Solving the feedback,
#
# $$ E_{jk} \simeq \frac{\sigma^2 + \sum_t \bar w_t^2 \eta_t\,(1 - q_{jt})(1 - q_{kt})}{1 - \sum_t q_{jt}\, q_{kt}/P}, \qquad j \ne k. \tag{11.2} $$
#
# Our task has 20 strong modes, 20 weak ones and 70 negligible ones. The target lies half in the strong block and half in the weak
# one, and the labels are noisy. There are 100 examples and a budget of 400 features.

# %%
eta, power = np.repeat([1, 0.01, 1e-8], [20, 20, 70]), np.repeat([0.025, 0.025, 0], [20, 20, 70])
noise_var, P, M = 1.0, 100, 400
task = rfe.spectrum(eta, np.sqrt(power / eta), noise_var)


def mixed_risk(widths: list[float], ridges: list[float]) -> float:
    """Eq. (11.1) for members of these widths and ridges. Each ridge may be an array."""
    alone = [rfe.risk(task, P=P, N=N, ridge=ridge) for N, ridge in zip(widths, ridges, strict=True)]
    q = [eta / (eta + member.kappa[..., None]) for member in alone]
    cross = [
        (noise_var + ((1 - q[j]) * (1 - q[k])) @ power) / (1 - np.sum(q[j] * q[k], axis=-1) / P)
        for j in range(len(q))
        for k in range(j)
    ]
    return (sum(member.total for member in alone) + 2 * sum(cross)) / len(q) ** 2


assert np.isclose(mixed_risk([100] * 3, [0.5] * 3), rfe.risk(task, P=P, N=100, K=3, ridge=0.5).total)

single = rfe.optimal_risk(task, P=P, N=M)
pair = minimize(lambda logs: mixed_risk([M / 2] * 2, np.exp(logs)), np.log([0.01, 100]))
low, high = np.exp(pair.x)
print(f"best single model: risk {single.total:.3f} at λ = {single.ridge:.2g}")
print(f"two members:       risk {pair.fun:.3f} at λ = {low:.2g} and {high:.3g}")
assert pair.fun < single.total

# %% [markdown]
# The formula says that two members win. To be sure, we train them. The single model gets the same examples and the same 400
# features, and we try it at a whole range of ridges, in case the theory has misjudged its best one.


# %%
def train(widths: list[int], ridges: list[float], rivals: np.ndarray) -> tuple[float, np.ndarray]:
    """One trial: the ensemble's risk, and that of one model on all its features at each rival ridge."""
    Theta = rng.standard_normal((P, eta.size)) * np.sqrt(eta)
    y = Theta @ task.weights + np.sqrt(noise_var) * rng.standard_normal(P)
    pool = rng.standard_normal((eta.size, M))

    def fit(Z: np.ndarray, ridge: np.ndarray) -> np.ndarray:
        return (Z @ rfe.ridge_path(Theta @ Z / np.sqrt(Z.shape[1]), y, ridge)).T / np.sqrt(Z.shape[1])

    members = map(fit, np.split(pool, np.cumsum(widths)[:-1], axis=1), ridges)
    fits = np.mean(list(members), axis=0), fit(pool, rivals)
    return tuple((learned - task.weights) ** 2 @ eta + noise_var for learned in fits)


def beats_every_single_model(widths: list[int], ridges: list[float]) -> tuple[np.ndarray, np.ndarray]:
    ensemble, singles = map(
        np.array, zip(*(train(widths, ridges, rivals) for _ in range(trials)), strict=True)
    )
    print(f"simulated: ensemble {ensemble.mean():.3f}, best single model {singles.mean(axis=0).min():.3f}")
    lead = singles - ensemble[:, None]
    assert np.all(lead.mean(axis=0) > verify.margin(lead))
    allowance = verify.finite_size(
        task, P=P, N=widths[0], kappa=rfe.risk(task, P=P, N=widths[0], ridge=ridges[0]).kappa
    )
    assert verify.agrees(ensemble, mixed_risk(widths, ridges), allowance=allowance, label="eq. (11.1)")
    return ensemble, singles


rivals = single.ridge * np.logspace(-3, 3, 19)
ensemble, singles = beats_every_single_model([M // 2] * 2, [low, high])

# %% jupyter={"source_hidden": true} tags=["hide-input"]
left, right = plotting.panels(2, xscale="log")
dense = np.geomspace(rivals[0], rivals[-1], 150)
plotting.theory(left, dense, rfe.risk(task, P=P, N=M, ridge=dense).total, color="C0", label="one model")
plotting.simulation(left, rivals, singles, color="C0")
plotting.theory(left, dense, mixed_risk([M / 2] * 2, [low, dense]), color="C1", label="two members")
plotting.simulation(left, [high], ensemble[:, None], color="C1")
left.set(xlabel="ridge λ (of the second member, in the pair)", ylabel="risk", ylim=(1.25, 2))

axis = np.logspace(-4, 1.5, 200)
kappas = rfe.risk(task, P=P, N=M / 2, ridge=[low, high]).kappa
plotting.theory(right, axis, axis / (axis + single.kappa), label="one model")
plotting.theory(right, axis, np.mean(axis / (axis + kappas[:, None]), axis=0), label="two members")
ideal = power[0] / (power[0] + pair.fun / P)
right.plot(
    [0.01, 1], [ideal, ideal], "*", color=plotting.GREY, markersize=11, label="ideal for the two blocks"
)
right.set(xlabel="eigenvalue η of a mode", ylabel="fraction learned, q")
_ = left.legend(), right.legend()

# %% [markdown]
# **Figure 11.1.** Two members with different ridges reach a lower risk than one model does at any ridge (left), because
# together they learn similar fractions of both blocks, while one model learns all of the strong block (right). On the left
# the first member keeps its best ridge.
# The bars show the scatter of single trials; the lead is measured within each trial and is far more certain.
#
# **Why it works.** From $P$ examples, a mode's coefficient is estimated with an error variance of about $E/P$. The best fraction
# to keep is then $\text{power}/(\text{power} + E/P)$. Our two blocks have the same power per mode, so both should be learned to
# the same fraction, about two thirds. But a single ridge offers only the curve $\eta/(\eta + \kappa)$, and cannot learn the weak
# block without learning the strong one almost fully, noise and all. The mean of *two* such curves has a plateau.
#
# **Why Theorem 5.1 does not cover it.** Its proof has the single model copy the ensemble's $\kappa$, which makes the two biases
# equal. Here there is no one $\kappa$ to copy. The ensemble still pays two entry fees, but it has a bias that no single ridge
# model can have. The gain comes from better shrinkage, and a single model with a more flexible penalty could have it too.
#
# Try it yourself. With both sliders equal you are back under the theorem. Pull them apart to get below the dashed line.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
ridge_steps = [0.001, 0.01, 0.1, 0.3, 1, 10, 100, 200, 1000]
second_ridges, eigenvalues = np.logspace(-3, 3, 60), np.logspace(-4, 1.5, 60)
curve_of = {first: mixed_risk([M / 2] * 2, [first, second_ridges]) for first in ridge_steps}


def draw_pair(first: float, second: float) -> list[Panel]:
    kappa = rfe.risk(task, P=P, N=M / 2, ridge=[first, second]).kappa
    risks = [
        Curve(second_ridges, curve_of[first], "two members"),
        Curve([second], [mixed_risk([M / 2] * 2, [first, second])], "your choice", "points"),
        Curve([1e-3, 1e3], single.total, "best single model", "reference"),
    ]
    fractions = [
        Curve(eigenvalues, np.mean(eigenvalues / (eigenvalues + kappa[:, None]), axis=0), "two members"),
        Curve([0.01, 1], ideal, "ideal", "points"),
    ]
    return [
        Panel("second ridge", "risk", risks, log="x"),
        Panel("eigenvalue η", "fraction learned", fractions, log="x"),
    ]


Explorer(
    draw_pair,
    first=Slider("first ridge", ridge_steps, start=0.3),
    second=Slider("second ridge", ridge_steps, start=0.3),
)

# %% [markdown]
# ## Unequal sizes
#
# What if the members have different widths $N_j$, and are averaged with weights $u_j$ that sum to 1? If their ridges are set so
# that they share one $\kappa$, they share the bias $B$, and their independent deviations add up as in eq. (4.2):
#
# $$ E = B + C \sum_j \frac{u_j^2}{N_j - N_0} \;\ge\; B + \frac{C}{M - K N_0}. \tag{11.3} $$
#
# The inequality is Cauchy and Schwarz's, and it is met by $u_j \propto N_j - N_0$. So at one $\kappa$, unequal sizes at best *tie*
# with the equal split of eq. (6.1), and lose to the single model.

# %%
x, y, u = sp.symbols("x y u", positive=True)  # two members with x and y features beyond the fee
excess = u**2 / x + (1 - u) ** 2 / y - 1 / (x + y)
assert verify.identical(excess, (u - x / (x + y)) ** 2 * (x + y) / (x * y))

# %% [markdown]
# Sharing the *ridge* is another matter. A narrow member has a large $\kappa$ at any ridge, so unequal sizes bring unequal $\kappa$
# in by the back door. On our task, members of 397 and 3 features with one ridge also beat every single model.

# %%
shared = np.logspace(-4, 0, 41)
lopsided = mixed_risk([M - 3, 3], [shared, shared])
print(f"predicted: {lopsided.min():.3f} at λ = {shared[lopsided.argmin()]:.2g}")
_ = beats_every_single_model([M - 3, 3], [shared[lopsided.argmin()]] * 2)

# %% [markdown]
# ## An untuned ridge
#
# Theorem 5.1 compares tuned models, as the paper stresses. At a ridge that is too small, an ensemble can win by a wide margin, as
# in Figure 6.1. Here are the numbers for the present task.

# %%
one, many = rfe.risk(task, P=P, N=[M, M / 10], K=[1, 10], ridge=1e-10).total
print(f"at λ = 1e-10: one model {one:.2f}, ten members {many:.2f}; one tuned model {single.total:.2f}")
assert single.total < many < one

# %% [markdown]
# ## Ties
#
# The strict inequalities in Theorem 4.1 and Theorem 5.1 need a target that is not zero and an infinite rank. The paper states both
# conditions, and neither can simply be dropped, though a rank above $\min(P, N)$, or any label noise, will do in place of
# an infinite one. With pure noise, the best ridge is infinite and every ensemble predicts zero. With a low rank and
# no noise, every member that is wide enough fits the target exactly.

# %%
splits = {"P": 100, "N": [400, 200, 50], "K": [1, 2, 8]}
pure_noise = rfe.optimal_risk(rfe.spectrum(eta, 0 * eta, noise_var=1), **splits)
low_rank = rfe.optimal_risk(rfe.power_law(1.5, 0.5, modes=30), **splits)

assert np.all(pure_noise.ridge == np.inf) and np.allclose(pure_noise.total, 1)
assert np.all(low_rank.ridge == 0) and np.all(low_rank.total == 0)

# %% [markdown]
# ## Many features may not be enough
#
# The paper's appendix D.1 says that once $P \ll N$, neither $N$ nor $K$ affects how the risk scales with $P$. That holds as
# $N \to \infty$ at each $P$, and for hard tasks it holds at any large ratio $N/P$. For $r > 1/2$ it needs the stronger condition of
# eq. (8.7). With a hundred features for each example, the tuned risk falls only as $P^{-\alpha}$:


# %%
def slope(risks: np.ndarray) -> float:
    """The decades by which a risk falls over one decade of size."""
    return np.log10(risks[0] / risks[1])


sizes, rows = np.array([1e8, 1e9]), {}
for r in (0.3, 0.8, 1.2):
    kernel, wide = (
        rfe.optimal_risk(rfe.power_law(1.5, r), P=sizes, N=N).total for N in (np.inf, 100 * sizes)
    )
    rows[r] = {
        "2α min(r, 1)": 3 * min(r, 1),
        "slope at N = ∞": slope(kernel),
        "slope at N = 100 P": slope(wide),
    }
    assert np.allclose([slope(kernel), slope(wide)], [3 * min(r, 1), 3 * min(r, 0.5)], atol=0.01)
pd.DataFrame(rows).T.rename_axis("r, at α = 1.5").round(2)

# %% [markdown]
# ## The fine print of the scaling law
#
# Equation (8.2) has four caveats. We show the first two for one model with $\alpha = 1.5$ and $P = 10^{10}$.
#
# **It needs no noise, and a ridge that is tuned or small.** Noise is a floor under the risk. A fixed ridge per example is
# one too, because
# $\kappa$ can never fall below $\lambda/P$.
#
# **At $r = 1/2$ and $r = 1$ it gains a logarithm.** The sum in step 3 of its derivation is then $\sum_{t < T} 1/t$. So the variance
# or the bias, divided by its power law, is not constant: it rises by equal steps with each decade of $N$.

# %%
widths = np.logspace(1, 7, 25)
clean, noisy = rfe.power_law(1.5, 0.8), rfe.power_law(1.5, 0.8, noise_var=1e-5)
floors = {
    "tuned, no noise": rfe.optimal_risk(clean, P=1e10, N=widths).total,
    "tuned, σ² = 1e-5": rfe.optimal_risk(noisy, P=1e10, N=widths).total,
    "fixed λ/P = 1e-3": rfe.risk(clean, P=1e10, N=widths, ridge=1e7).total,
}
assert np.allclose([slope(risks[[-5, -1]]) for risks in floors.values()], [1.5, 0, 0], atol=0.01)

half, one = (rfe.risk(rfe.power_law(1.5, r), P=1e10, N=widths, ridge=0) for r in (0.5, 1))
ratios = {"variance at r = 1/2": half.variance * widths**1.5, "bias at r = 1": one.bias * widths**3}
for ratio in ratios.values():
    per_decade = np.diff(ratio[8:21:4])
    assert per_decade.min() > 0.99 * per_decade.max() > 0

# %% jupyter={"source_hidden": true} tags=["hide-input"]
left, right = plotting.panels(2, xscale="log", xlabel="features N")
for label, risks in floors.items():
    plotting.theory(left, widths, risks, label=label)
for label, ratio in ratios.items():
    plotting.theory(right, widths, ratio / ratio[0], label=label)
plotting.reference(right, widths[[0, -1]], [1, 1], label="a pure power law")
left.set(yscale="log", ylabel="risk")
right.set(ylabel="ratio to the power law (1 at N = 10)")
_ = left.legend(), right.legend()

# %% [markdown]
# **Figure 11.2.** Noise or a fixed ridge per example ends the power law in a floor (left), and at the two special source
# exponents a logarithm
# multiplies it (right). All curves are the full theory; the left panel has $r = 0.8$.
#
# **It is reached slowly.** The table in [chapter 8](08_scaling_laws.ipynb#against-the-full-theory) shows slopes that are still well
# short of the limit at budgets in the thousands, when $\ell$ is small.
#
# **That the bias dominates a hard task is true only of exponents.** For $r < 1/2$ and $\ell = 1$, the bias and the variance have the
# *same* exponent, and
# the constants decide. By eq. (8.3) the risk is $U + V$, which grows as $\kappa^{2r}$, and its derivative in $\log\kappa$
# is the variance $V$. So the variance has the share $2r$ of the risk, which is most of it when $r > 1/4$.

# %%
for r in (0.1, 0.4):
    risk = rfe.risk(rfe.power_law(1.5, r), P=1e20, N=1e12, ridge=0)
    print(f"r = {r}: the variance is {risk.variance / risk.total:.0%} of the risk")
    assert np.isclose(risk.variance / risk.total, 2 * r, atol=0.005)

# %% [markdown]
# ## The exponents of the image data
#
# The paper prints $\alpha = 1.33$, $r = 0.038$ for CIFAR-10 and $\alpha = 1.46$, $r = 0.14$ for MNIST. The outputs stored in the
# authors' public notebooks differ from those, and so do our fits; [chapter 9](09_real_spectra.ipynb#the-exponents) has the table. Real
# spectra are only roughly power laws, so a fitted exponent depends on the sizes that it is fitted over. Here is how far it moves over
# every window of seven neighbouring sizes. That does not explain the whole difference, as no window of ours reaches the
# printed $\alpha$. What the paper uses the exponents for is safe: $r$ stays far below $1/2$.

# %%
for name, title in {"cifar10": "CIFAR-10", "mnist": "MNIST"}.items():
    mean = rfe.load_result(verify.stored(f"figureS7-{name}")).mean("trial")
    curves = np.log([mean.trace_metric, mean.mse]).T
    windows = [slice(start, start + 7) for start in range(mean.p.size - 6)]
    alpha, beta = np.transpose([-np.polyfit(np.log(mean.p[part]), curves[part], 1)[0] for part in windows])
    r = beta / (2 * alpha)
    print(f"{title}: α from {alpha.min():.2f} to {alpha.max():.2f}, r from {r.min():.3f} to {r.max():.3f}")
    assert r.max() < 1 / 2 and alpha.min() > {"cifar10": 1.33, "mnist": 1.46}[name]

# %% [markdown]
# ## Two normalisations
#
# Anyone who codes the experiments from the paper's appendix E should watch for two slips of the pen. Neither affects its results.
#
# - Appendix E.1 writes the Gaussian inputs as $\Sigma X$, with $\Sigma = \operatorname{diag}(\eta)$. Their covariance has to be
#   $\Sigma$, so it should be $\Sigma^{1/2} X$. Read literally, it squares the eigenvalues.
# - Appendix E.2 puts a factor $1/\sqrt{N}$ into the features, and the model's definition has one too. They are the same factor.
#   Applying it twice multiplies the ridge by $N$.
#
# We simulate the intended reading, which should agree with the theory, and both literal ones, which should not.

# %%
example = rfe.power_law(1.5, 0.5, modes=150)
readings = {"intended": (1 / 2, 1 / 2), "Σ for its root": (1, 1 / 2), "1/√N twice": (1 / 2, 1)}
expected = rfe.risk(example, P=80, N=120, ridge=0.05)


def literal_trial(eta_power: float, width_power: float) -> float:
    scale = example.eigenvalues**eta_power
    Theta, Z = rng.standard_normal((80, 150)) * scale, rng.standard_normal((150, 120)) / 120**width_power
    learned = Z @ rfe.ridge_path(Theta @ Z, Theta @ example.weights, 0.05)
    return np.sum(((learned - example.weights) * scale) ** 2)


allowance = verify.finite_size(example, P=80, N=120, kappa=expected.kappa)
for name, powers in readings.items():
    risks = [literal_trial(*powers) for _ in range(50)]
    assert verify.agrees(risks, expected.total, allowance=allowance, label=name) == (name == "intended")

# %% [markdown]
# ## When the data is not Gaussian enough
#
# Every formula that involves $\kappa$ assumes Gaussian universality: that only the second moments of the modes matter. Step
# 2 of Lemma 1
# shows where it can break. There we replaced $u_i^\top G_{-i} u_i$ by the same number for every example. If a few examples are far
# longer than the rest, that is false.
#
# We repeat the small world of chapter 2, whose task is known exactly, with three versions of the digits. The second standardises
# each pixel on its own, a common habit that turns a rarely inked pixel into a huge spike. The third multiplies each image by a
# random brightness with a heavy tail.

# %%
data = rfe.digits(seed)
spread = data.X.std(axis=0)
versions = {
    "one scale for all pixels": data.X,
    "each pixel standardised": (data.X - data.X.mean(axis=0)) / np.where(spread > 1e-9, spread, 1),
    "log-normal brightness": data.X * np.exp(rng.standard_normal((len(data.X), 1))),
}
ridges, outcomes = np.logspace(-3, 2, 11), {}
for name, X in versions.items():
    values, vectors = np.linalg.eigh(rfe.relu_kernel(X) / len(X))
    exact_task = rfe.spectrum(values, vectors.T @ data.y / np.sqrt(len(X) * values))
    world = rfe.Dataset(np.tile(X, (20, 1)), np.tile(data.y, 20), X, data.y)
    measured = rfe.simulate(world, P=100, N=200, ridge=ridges, trials=trials, seed=seed).mse.squeeze()
    outcomes[name] = measured.values, rfe.risk(exact_task, P=100, N=200, ridge=ridges).total

# How many times the true risk exceeds the formula, at the smallest ridge:
mild, spiky, heavy = (measured[:, 0] / predicted[0] for measured, predicted in outcomes.values())
print(f"measured over predicted: {mild.mean():.2f}, {spiky.mean():.2f} and {heavy.mean():.1f}")
assert spiky.mean() - verify.margin(spiky) > 1
assert heavy.mean() - verify.margin(heavy) > 2 > mild.mean() + verify.margin(mild)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axes = plotting.panels(
    3, sharey=True, xscale="log", yscale="log", xlabel="ridge λ", ylabel="risk", ylim=(0.3, 30)
)
for ax, (name, (measured, predicted)) in zip(axes, outcomes.items(), strict=True):
    plotting.theory(ax, ridges, predicted, label="formula")
    plotting.simulation(ax, ridges, measured, label="ReLU features")
    plotting.plain_ticks(ax.yaxis)
    ax.set_title(name)
_ = axes[0].legend()

# %% [markdown]
# **Figure 11.3.** The formula follows the plain digits closely (left), is too optimistic when each pixel is standardised (middle),
# and fails badly on images with heavy-tailed brightness (right). The gap is widest at a small ridge. One model of 200 features on
# 100 examples.
#
# The cure is to tame the tails before drawing features, and to test the forecast.
# [Chapter 10](10_your_data.ipynb) does both for your own data.
#
# ## Exercises
#
# **1.** If the gain of unequal ridges is better shrinkage, a cruder trick should work too. Average one model with the zero predictor,
# and tune its ridge.

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# A member with an infinite ridge predicts zero and needs next to no features. Halving the prediction
# lets the other member learn both blocks fully, and puts both at one half.
halved = mixed_risk([M - 1, 1], [np.logspace(-4, 1, 100), np.inf]).min()
print(f"half of one model {halved:.3f}, the whole of it {single.total:.3f}")
assert halved < single.total

# %% [markdown]
# **2.** Show that the gain vanishes when the target's power is proportional to the eigenvalues, as ridge regression assumes.

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# The ideal fraction, power/(power + E/P), then has the form η/(η + κ), which one ridge already offers.
power = eta / eta.sum()
task = rfe.spectrum(eta, np.sqrt(power / eta), noise_var)
grid = np.logspace(-3, 4, 60)
best_pair, best_single = (
    mixed_risk([M / 2] * 2, [grid[:, None], grid]).min(),
    rfe.optimal_risk(task, P=P, N=M).total,
)
print(f"best pair {best_pair:.4f}, best single model {best_single:.4f}")
assert best_single < best_pair
