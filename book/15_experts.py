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
# # 15a. Experts
#
# So far every member has answered every input. In a **mixture of experts** ([Jacobs et al., 1991; Chen et
# al., 2022](reference/bibliography.md#Networks,-experts-and-statistical-practice)), a **router** sends each
# input to one member, which trains on such inputs alone. Can members that specialise beat one model of all
# the features?
#
# **You need** eq. (5.1), and Lemma 1 of [chapter 3a](03_fixed_point.ipynb). **You will learn** that they can,
# when the kinds of input have little in common, and how wide to make each expert. The paper leaves this
# question open, and we claim no priority.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.5
noise_var = 0.01
modes = 100
P = 600
M = 160
trials = 40

# %%
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.stats import zscore

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes, noise_var)

# %% [markdown]
# ## Three models
#
# The inputs come from $K$ **regions**, like documents in $K$ languages. Region $j$ has the share $\pi_j$ of
# the inputs, $P_j = \pi_j P$ examples, and its own Gaussian task. The router makes no mistakes. We compare
# three models of $M$ features, and the names *plain* and *fair* are ours.
#
# - The **experts**, with risk $E_e$, are one model for each region, with $N_j$ features and the ridge
#   $\lambda_j$.
# - The **plain** model, with risk $E_p$, is *dense*: every input uses all its features. It knows nothing of
#   regions.
# - The **fair** model is dense too, but is told each input's region. [Chapter 15b](15b_fair_dense.ipynb#The-fair-model)
#   explains it.


# %%
def train(
    task: rfe.Task, targets: NDArray, examples: NDArray, Z: NDArray, ridges: NDArray, rng: Generator = rng
) -> float:
    """The risk after training on fresh examples. Z has the axes region, feature and mode."""
    gram = np.diag(np.broadcast_to(ridges, Z.shape[1]))
    cross = 0
    for target, count, coefficients in zip(targets, examples, Z, strict=True):
        Theta = rng.standard_normal((count, target.size)) * np.sqrt(task.eigenvalues)
        Phi = Theta @ coefficients.T
        gram = gram + Phi.T @ Phi
        cross = cross + Phi.T @ (Theta @ target + np.sqrt(task.noise_var) * rng.standard_normal(count))
    missed = (np.linalg.solve(gram, cross) @ Z - targets) ** 2 @ task.eigenvalues
    return np.average(missed, weights=examples) + task.noise_var


# %%
def dense_features(K: int, N: int, modes: int, shared: int = 0, rng: Generator = rng) -> np.ndarray:
    """Coefficients over √N. The first `shared` modes are the same directions in every region."""
    Z = rng.standard_normal((K, N, modes)) / np.sqrt(N)
    Z[:, :, :shared] = Z[0, :, :shared]
    return Z


def routed_features(widths: np.ndarray, modes: int, rng: Generator = rng) -> np.ndarray:
    """An expert's features are zero outside its region, so `train` serves for every model."""
    owner = np.repeat(np.arange(len(widths)), widths)
    Z = np.zeros((len(widths), owner.size, modes))
    Z[owner, np.arange(owner.size)] = rng.standard_normal(Z.shape[1:]) / np.sqrt(np.c_[widths][owner])
    return Z


# %% [markdown]
# ## Regions with no direction in common
#
# Experts should do best on **separate** regions, whose inputs lie in directions of their own. Each expert
# obeys eqs. (5.1) and (5.2), with the bias $B_j$, the scale of variance $C_j$, and what we call the entry
# fee, $N_{0j}$:
#
# $$ E_e = \sum_j \pi_j \Big( B_j + \frac{C_j}{N_j - N_{0j}} \Big). \tag{15.1} $$
#
# **Step 1: the plain model's bias.** By Lemma 1, $M$ features act on average like infinitely many at a raised
# ridge $z$. The kernel between two regions is zero, so each is fitted apart, with its own $\kappa_j$ and bias
# $B_j$. Only $z$ couples them, through the self-consistent equations
#
# $$ \kappa_j\,(P_j - b_j - d_j) = z, \qquad \lambda = z\,\Big( 1 - \frac1M \sum_j (b_j + d_j) \Big). \tag{15.2} $$
#
# **Step 2, heuristic: the variance is a product.** As in eq. (13.6), the examples predict only part of a
# feature's value on a new input. The **remainder**, of mean square $\omega$, acts as noise, which the weights
# amplify by their squared length. So $C = \omega\,|w|^2$, where
#
# $$ \omega = \frac{\kappa\,d\,P}{P - b}, \qquad |w|^2 = \frac{V + d\,B/P}{\kappa}. \tag{15.3} $$
#
# Here $\omega$ is the bias of a task whose target is one feature, for which $U = \kappa\,d$.
#
# **Step 3: add up the regions.** One vector of weights must hold all the regions' fits. These are
# perpendicular, so their squared lengths add, as do the entry fees. A new input comes from just one region,
# so the remainders are averaged:
#
# $$ E_p \simeq \sum_j \pi_j B_j + \frac{\big( \sum_j \pi_j\,\omega_j \big) \big( \sum_j |w_j|^2 \big)}{M - \sum_j N_{0j}}. \tag{15.4} $$
#
# In the numerator, every region's weights multiply every region's remainders. The regions interfere with each
# other, which experts avoid.


# %%
def region_numbers(tasks: list[rfe.Task], examples: np.ndarray, kappas: np.ndarray) -> np.ndarray:
    """Rows of πB, πω, |w|², N₀ and Df₁, with a column for each region."""
    b, d, U, V = np.stack([own.sums(kappa) for own, kappa in zip(tasks, kappas, strict=True)], axis=1)
    shares = examples / examples.sum()
    B = examples * U / (examples - b)
    omega = kappas * d * examples / (examples - b)
    return np.array(
        [shares * B, shares * omega, (V + d * B / examples) / kappas, b + d**2 / (examples - b), b + d]
    )


def kappas_at(tasks: list[rfe.Task], examples: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The κ of each region, for each z."""
    regions = zip(tasks, examples, strict=True)
    return np.transpose([rfe.risk(own, P=count, N=np.inf, ridge=z).kappa for own, count in regions])


# %%
def plain_model(
    tasks: list[rfe.Task], examples: np.ndarray, M: int, kappas: np.ndarray
) -> tuple[float, float]:
    """Its risk, and the ridge that gives these κ."""
    numbers = region_numbers(tasks, examples, kappas)
    bias, remainder, length, fee, learned = numbers.sum(axis=1)
    z = kappas[0] * (examples[0] - numbers[-1, 0])
    return bias + remainder * length / (M - fee), z * (1 - learned / M)  # eqs. (15.4) and (15.2)


# %% [markdown]
# ### The widths
#
# Give the experts the plain model's $\kappa_j$, so that the biases are equal, and allow any real widths.
# Eq. (15.1) is least when one more feature would help every expert equally. So each pays its entry fee, and
# they share the rest in proportion to $\sqrt{\pi_j C_j}$:
#
# $$ N_j = N_{0j} + \frac{\sqrt{\pi_j C_j}}{\sum_k \sqrt{\pi_k C_k}}\, \Big( M - \sum_k N_{0k} \Big). \tag{15.5} $$
#
# > **Proposition 13 (experts on separate regions).** Let the regions have no direction in common, and let the
# > plain model have any ridge $\lambda \ge 0$. Let the experts have the widths of eq. (15.5), and each its
# > best ridge $\lambda_j \ge 0$. Then the risks of eqs. (15.1) and (15.4) obey
# >
# > $$ E_e \le \sum_j \pi_j B_j + \frac{\big( \sum_j \sqrt{\pi_j C_j} \big)^2}{M - \sum_j N_{0j}} \le E_p. \tag{15.6} $$
#
# So **on separate regions, wide experts of the right widths never lose to the plain model.**
#
# *Proof.* Putting eq. (15.5) into eq. (15.1) gives the middle expression. An expert that would need a
# negative ridge to reach its $\kappa_j$ does better still with no ridge (exercise 1). Since $C_j$ is the
# product of $\omega_j$ and $|w_j|^2$, the second bound is the Cauchy-Schwarz inequality, which is a tie when
# the regions are alike. ∎


# %%
def best_widths(
    tasks: list[rfe.Task], examples: np.ndarray, M: int, kappas: np.ndarray
) -> tuple[float, np.ndarray]:
    """The middle of eq. (15.6), and the widths of eq. (15.5)."""
    bias, remainder, length, fee, _ = region_numbers(tasks, examples, kappas)
    need = np.sqrt(remainder * length)
    spare = M - fee.sum()
    return bias.sum() + need.sum() ** 2 / spare, fee + spare * need / need.sum()


def whole(widths: np.ndarray) -> np.ndarray:
    """Whole numbers with the same sum."""
    return np.diff(np.round(np.cumsum(widths)), prepend=0).astype(int)


# %% [markdown]
# ### Simulation
#
# Take three unequal regions. The first has half of the inputs, and the others have targets of 9 and 0.1 times
# its power.

# %%
targets = np.outer(np.sqrt([1, 9, 0.1]), task.weights)
regions = [rfe.spectrum(task.eigenvalues, target, noise_var) for target in targets]
examples = np.array([P // 2, P // 4, P // 4])


def copying_experts(kappas: np.ndarray) -> tuple[np.ndarray, ...]:
    """The widths of the experts that copy these κ as nearly as they can; and their ridges, κ and risks."""
    widths = whole(best_widths(regions, examples, M, kappas)[1])
    learned = region_numbers(regions, examples, kappas)[-1]
    ridges = np.maximum(kappas * (examples - learned) * (1 - learned / widths), 0)  # eq. (3.7)
    each = zip(regions, examples, widths, ridges, strict=True)
    experts = [rfe.risk(own, P=count, N=N, ridge=ridge) for own, count, N, ridge in each]
    return widths, ridges, *np.transpose([(expert.kappa, expert.total) for expert in experts])


scan = kappas_at(regions, examples, np.geomspace(1e-4, 5, 200))
allowed = np.array([kappas for kappas in scan if plain_model(regions, examples, M, kappas)[1] > 0])


# %%
def compare(kappas: np.ndarray) -> tuple[float, list[float], np.ndarray]:
    """The plain model's ridge; the three predicted risks; and trials of the plain model and the experts."""
    of_plain, ridge = plain_model(regions, examples, M, kappas)
    widths, ridges, own_kappas, risks = copying_experts(kappas)
    of_fair = best_widths(regions, examples, M, own_kappas)[0]
    measured = [
        [
            train(task, targets, examples, dense_features(3, M, modes), ridge),
            train(task, targets, examples, routed_features(widths, modes), np.repeat(ridges, widths)),
        ]
        for _ in range(trials)
    ]
    return ridge, [of_plain, np.average(risks, weights=examples), of_fair], np.array(measured)


tried = allowed[np.linspace(3, len(allowed) - 1, 7).astype(int)]
plain_ridges, predicted, measured = map(np.array, zip(*map(compare, tried), strict=True))


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def allowances_at(kappas: np.ndarray) -> list[float]:
    """As in `verify.finite_size`, for the plain model and for the experts."""
    widths, ridges, own_kappas, risks = copying_experts(kappas)
    each = zip(regions, examples, widths, own_kappas, strict=True)
    errors = [verify.finite_size(own, P=count, N=N, kappa=kappa) for own, count, N, kappa in each]
    *_, fee, learned = region_numbers(regions, examples, kappas)
    return [
        1 / min(examples - learned) + 1 / (M - fee.sum()),
        np.average(errors, weights=examples * risks),
    ]


allowances = np.array([allowances_at(kappas) for kappas in tried])
assert verify.agrees(
    measured.swapaxes(0, 1), predicted[:, :2], allowance=allowances, label="at each ridge"
), "a trained model's risk is too far from eq. (15.1) or (15.4)"
over_ridges = np.mean(measured / predicted[:, None, :2], axis=0)
assert verify.agrees(over_ridges, [1, 1], allowance=allowances.mean(axis=0), label="mean over the ridges"), (
    "the mean over the ridges is too far from eq. (15.1) or (15.4)"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
STYLES = {
    "plain": {"color": "C0"},
    "experts": {"color": "C1"},
    "fair": {"color": "C3", "linestyle": ":", "linewidth": 2.5, "zorder": 3},
    "with a shared expert": {"color": "C2"},
}


def draw_separate() -> None:
    left, right = plotting.panels(2, xscale="log", xlabel="the plain model's ridge λ")
    for place, name in enumerate(["plain", "experts", "fair"]):
        plotting.theory(left, plain_ridges, predicted[:, place], label=name, **STYLES[name])
        if name != "fair":
            plotting.simulation(left, plain_ridges, measured[..., place].T, **STYLES[name])
    left.set(ylabel="risk", yscale="log")
    plotting.plain_ticks(left.yaxis)
    left.legend()
    widths = np.transpose([best_widths(regions, examples, M, kappas)[1] for kappas in tried])
    names = ["common", "strong target", "weak target"]
    for each, name, color in zip(widths, names, plotting.shades(3), strict=True):
        right.plot(plain_ridges, each, color=color, label=name)
    right.set(ylabel="width of the expert", ylim=(0, 1.3 * widths.max()))
    right.legend(title="region", ncols=3, loc="upper center", columnspacing=1)


draw_separate()

# %% [markdown]
# **Figure 15.1.** On unequal, separate regions the experts beat the plain model at every ridge (left). Lines
# are theory, and markers are trained models. The strong target gets the widest expert (right).
#
# ## Regions that share their directions
#
# At the other extreme, the regions are equally common and differ only in their targets. Each target is a
# common one plus a departure, and the departures average to zero. They hold the share $\delta$ of each mode's
# power, which we call the **disagreement**.
#
# Each expert has only $P/K$ examples and $M/K$ features. The plain model has them all, but to it the
# departures are noise. The labels do not affect $\kappa$, so its risk $E(\delta, \lambda)$ rises linearly in
# $\delta$, and meets the tuned experts' risk at some $\delta'$:
#
# $$ E(\delta, \lambda) = (1 - \delta)\,E(0, \lambda) + \delta\,E(1, \lambda), \qquad \delta' = \frac{E_e - E(0, \lambda)}{E(1, \lambda) - E(0, \lambda)}. \tag{15.7} $$
#
# The plain model wins if some ridge has $\delta < \delta'$, so the **threshold** $\delta_*$ is the largest
# $\delta'$ of any ridge.
#
# > **Proposition 14 (the threshold).** Let $K > 1$ regions share all their directions, with equal experts and
# > all ridges tuned. Then $0 \le \delta_* < 1$. If $\delta < \delta_*$, then $E_p < E_e$. If
# > $\delta > \delta_*$, then $E_p > E_e$.
#
# The lower bound is Theorem 4.1, since without disagreement an expert is just a smaller plain model. The
# upper bound holds because a tuned expert learns something.


# %%
def threshold(task: rfe.Task, P: float, M: float, of_experts: float) -> float:
    all_noise = rfe.spectrum(
        task.eigenvalues, 0 * task.weights, task.noise_var + task.weights**2 @ task.eigenvalues
    )
    ridges = np.geomspace(1e-9, 1e5, 500)
    agreeing, opposed = (rfe.risk(each, P=P, N=M, ridge=ridges).total for each in (task, all_noise))
    return np.max((of_experts - agreeing) / (opposed - agreeing))


K = 4
of_experts = rfe.optimal_risk(task, P=P / K, N=M / K).total
price = of_experts - rfe.optimal_risk(task, P=P, N=M).total
delta_star = threshold(task, P, M, of_experts)
print(f"splitting costs {price:.4f} of risk, and the threshold is {delta_star:.4f}")

# %% [markdown]
# With $K = 4$, a disagreement of only 2.1% outweighs the price of splitting.
#
# ## Some directions shared, and a shared expert
#
# Now let the regions share only their strongest modes. Routed experts must learn those $K$ times over, so
# some language models add a **shared expert**, which every input also uses
# ([Dai et al., 2024](reference/bibliography.md#Networks,-experts-and-statistical-practice)).
#
# **Step 1, heuristic: pool the regions into one Gaussian task.** Describe a mode's $K$ weights by their mean
# and $K - 1$ contrasts. Routed features see each of these with the eigenvalue $\eta_t/K$. So do plain
# features, except on a shared mode, where they see only the mean, with the eigenvalue $\eta_t$.
#
# **Step 2: blend the kernels.** By Lemma 1, the model acts as $1 - \gamma$ times the plain kernel plus
# $\gamma$ times the routed one. The two groups' ridges set $\gamma$ and $\kappa$, and eq. (5.2) gives the
# bias.
#
# **Step 3, heuristic: one variance for each group.** With one group of features, the variance is
# $\omega\,\Delta$, where $N \Delta = |w|^2 + N_0\,\Delta$. The last term is feedback: the remainders' noise
# is fitted too, which lengthens the weights.
#
# Now let group $j$, shared or routed, supply the fraction $u_{jt}$ of eigenvalue $t$. Weight the terms of $d$
# and $V$ by that fraction, and eq. (15.3) gives $\omega_j$ and $|w_j|^2$. Each group's noise is fitted by
# both, so
#
# $$ \begin{gathered} E \simeq B + \sum_j \omega_j\,\Delta_j, \qquad N_j\,\Delta_j = |w_j|^2 + \sum_k N_{0jk}\,\Delta_k, \\ N_{0jk} = \frac{d_j\,d_k}{P - b} + \sum_t u_{jt}\,u_{kt}\,q_t^2. \end{gathered} \tag{15.8} $$
#
# The other models have one group, with $\gamma = 0$ for the plain model, $\gamma = 1$ for the experts, and a
# tuned $\gamma$ for the fair model.


# %%
class Pooled(NamedTuple):
    plain: np.ndarray
    routed: np.ndarray
    copies: np.ndarray
    power: np.ndarray  # a column for each δ
    noise_var: float


def pool(task: rfe.Task, K: int, shared: int, deltas: np.ndarray) -> Pooled:
    """The means of all the modes, and then their contrasts. Each is as good a copy of an unshared mode."""
    eta = task.eigenvalues
    is_shared = np.arange(eta.size) < shared
    plain = np.where(np.tile(is_shared, 2), np.r_[eta, 0 * eta], np.tile(eta / K, 2))
    power = np.kron([1 - deltas, deltas], np.c_[task.weights**2 * eta])
    return Pooled(plain, np.tile(eta / K, 2), np.repeat([1, K - 1], eta.size), power, task.noise_var)


# %%
def group_risk(pooled: Pooled, P: int, supplied: np.ndarray, N: np.ndarray, kappa: np.ndarray) -> tuple:
    """Eq. (15.8), by split of the features, κ and δ; and the ridge of each group's part of the kernel."""
    eta = supplied.sum(axis=0)
    u = supplied / np.where(eta > 0, eta, 1)
    q = eta / (eta + np.c_[kappa])
    spare = np.c_[P - q**2 @ pooled.copies]
    B = P * (pooled.noise_var + (1 - q) ** 2 @ pooled.power) / spare
    d, learned = ((terms * pooled.copies) @ u.T for terms in (q * (1 - q), q))
    V = ((q * (1 - q))[:, None] * u) @ pooled.power
    lengths = V + d[..., None] * B[:, None] / P  # eq. (15.3), whose two κ cancel
    fees = ((q**2 * pooled.copies)[:, None] * u) @ u.T + d[..., None] * (d / spare)[:, None]
    gains = np.linalg.solve(N[:, None, None] * np.eye(len(u)) - fees, (d * P / spare)[..., None])
    z = np.c_[kappa * (P - learned.sum(axis=1))]
    ridges = z * (1 - learned / N[:, None])
    is_allowed = np.all((z > 0) & (ridges > 0), axis=-1, keepdims=True)
    return np.where(is_allowed, B + np.sum(gains * lengths, axis=-2), np.inf), ridges


# %% [markdown]
# We tune each model on a grid, and train it.


# %%
class Setting(NamedTuple):
    risk: float
    gamma: float
    widths: tuple[int, ...]
    ridges: tuple[float, ...]
    kappa: float


def tune_all(task: rfe.Task, P: int, M: int, K: int, shared: int, deltas: np.ndarray, grid: int = 15) -> dict:
    """For each model, its best setting at each δ."""
    pooled = pool(task, K, shared, deltas)
    kappa = np.geomspace(1e-4 * task.eigenvalues.min(), 3, 10 * grid)
    blends = 1 / (1 + np.geomspace(1e3, 1e-1, grid))
    routed = K * np.unique(np.linspace(1, M // K - 1, grid).astype(int))

    def best(gamma: float, split: bool) -> list[Setting]:
        supplied = np.array([(1 - gamma) * pooled.plain, gamma * pooled.routed])
        N = np.c_[M - routed, routed] if split else np.array([[M]])
        with np.errstate(all="ignore"):  # at settings that are not allowed
            risks, ridges = group_risk(pooled, P, supplied if split else supplied.sum(0)[None], N, kappa)
        places = zip(*np.divmod(risks.reshape(-1, deltas.size).argmin(axis=0), kappa.size), strict=True)
        return [
            Setting(risks[at, k, delta], gamma, tuple(N[at]), tuple(ridges[at, k]), kappa[k])
            for delta, (at, k) in enumerate(places)
        ]

    found = {"plain": best(0, False), "experts": best(1, False)}
    ends = list(found.values())  # a shared expert may have all of the features, or none
    for name, split in [("with a shared expert", True), ("fair", False)]:
        found[name] = list(map(min, *ends, *[best(gamma, split) for gamma in blends]))
    return found


# %%
def trial_of(
    task: rfe.Task, P: int, K: int, shared: int, delta: float, setting: Setting, rng: Generator = rng
) -> float:
    _, gamma, widths, ridges, _ = setting
    modes = task.eigenvalues.size
    departures = np.sqrt(delta) * zscore(rng.standard_normal((K, modes)))
    targets = task.weights * (np.sqrt(1 - delta) + departures)
    common = np.sqrt(1 - gamma) * dense_features(K, widths[0], modes, shared, rng)
    if len(widths) == 2:
        Z = np.hstack([common, np.sqrt(gamma) * routed_features([widths[1] // K] * K, modes, rng)])
    elif gamma == 1:
        Z = routed_features([widths[0] // K] * K, modes, rng)
    else:
        Z = common + np.sqrt(gamma) * dense_features(K, widths[0], modes, 0, rng)
    return train(task, targets, np.full(K, P // K), Z, np.repeat(ridges, widths), rng)


deltas = np.geomspace(1e-3, 1, 19)
marked = [3, 9, 15]
settings = {shared: tune_all(task, P, M, K, shared, deltas) for shared in (modes, 10)}
trained = {
    (shared, name): np.array(
        [[trial_of(task, P, K, shared, deltas[at], best[at]) for at in marked] for _ in range(trials // 2)]
    )
    for shared, models in settings.items()
    for name, best in models.items()
}


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def allowance_of(task: rfe.Task, P: int, K: int, shared: int, setting: Setting) -> float:
    """As in `verify.finite_size`, for the examples of a region and the features of the narrowest expert."""
    _, gamma, widths, ridges, kappa = setting
    pooled = pool(task, K, shared, np.zeros(1))
    eta = (1 - gamma) * pooled.plain + gamma * pooled.routed
    q = eta / (eta + kappa)
    spare = P - q**2 @ pooled.copies
    fee = q**2 @ pooled.copies + (q * (1 - q) @ pooled.copies) ** 2 / spare
    return K / spare + (K if len(widths) == 2 or gamma == 1 else 1) / (sum(widths) - fee)


def check_shared(name: str) -> bool:
    points = [(shared, settings[shared][name][at]) for shared in settings for at in marked]
    ratios = np.hstack([trained[shared, name] for shared in settings]) / [best.risk for _, best in points]
    errors = np.array([allowance_of(task, P, K, *point) for point in points])
    each = verify.agrees(ratios, np.ones(len(points)), allowance=errors, label=name)
    return each and verify.agrees(
        ratios.mean(axis=1), 1, allowance=errors.mean(), label=f"{name}, on average"
    )


assert all(map(check_shared, STYLES)), "the trained models' risks are too far from eq. (15.8)"

# %% jupyter={"source_hidden": true} tags=["hide-input"]
lowest = max(0.8 * (of_experts - price), of_experts / 30)  # of the charts


def draw_shared() -> None:
    axes = plotting.panels(2, sharey=True, xscale="log", yscale="log", xlabel="disagreement δ", ylabel="risk")
    for ax, (shared, models) in zip(axes, settings.items(), strict=True):
        for name, best in models.items():
            plotting.theory(ax, deltas, [each.risk for each in best], label=name, **STYLES[name])
            plotting.simulation(ax, deltas[marked], trained[shared, name], color=STYLES[name]["color"])
        ax.set(title=f"{shared} of {modes} modes shared", ylim=(lowest, 2 * of_experts))
    axes[0].axvline(delta_star, color=plotting.GREY, linestyle="--", linewidth=1)
    plotting.plain_ticks(axes[0].yaxis, (1, 2, 3, 5))
    axes[1].legend(loc="lower right")


draw_shared()

# %% [markdown]
# **Figure 15.2.** The plain model wins while the regions agree, and the experts win beyond a threshold
# (dashed). Adding a shared expert beats both, because it learns the common target from all the examples.
# Surprisingly, the fair model (dotted) does about as well with no experts at all.
#
# In the explorer, share no modes, and all four models tie.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
@cache
def tuned(shared: int, K: int) -> dict:
    return tune_all(task, P - P % K, M - M % K, K, shared, deltas)  # so that the regions get equal shares


def draw_overlap(shared: int, K: int) -> list[Panel]:
    risks = {name: [each.risk for each in best] for name, best in tuned(shared, K).items()}
    curves = [Curve(deltas, each, name, color=STYLES[name]["color"]) for name, each in risks.items()]
    ylim = (np.min(list(risks.values())), 2 * max(risks["experts"]))
    return [
        Panel(f"disagreement δ, at P = {P - P % K} and M = {M - M % K}", "risk", curves, log="xy", ylim=ylim)
    ]


def train_overlap(trial: int, shared: int, K: int) -> list[list[Curve]]:
    rng = np.random.default_rng([seed, trial])
    risks = {
        name: [trial_of(task, P, K, shared, deltas[at], best[at], rng) for at in marked]
        for name, best in tuned(shared, K).items()
    }
    return [[Curve(deltas[marked], each, name) for name, each in risks.items()]]


explorer = Explorer(
    draw_overlap,
    train_overlap,
    shared=Slider("shared modes", sorted({0, 3, 10, modes}), start=10, most=modes),
    K=Slider("regions K", [2, 4, 8], start=4, least=2, most=min(P, M) // 4),
)
explorer

# %% [markdown]
# ## Where it stops holding
#
# **Narrow experts can lose on separate regions.** Eq. (15.1) needs wide experts. An expert of two features
# may draw two poor ones, and cannot borrow from its neighbours. For 16 alike regions the formulas predict a
# tie, but the experts lose.


# %%
def narrow_contest(task: rfe.Task, K: int, N: int, count: int = 40) -> np.ndarray:
    """Trials of the plain model and of the experts, with `count` examples a region."""
    size = task.eigenvalues.size
    data = (task, np.tile(task.weights, (K, 1)), [count] * K)
    best = []
    for draw in (lambda: dense_features(K, K * N, size), lambda: routed_features([N] * K, size)):
        ridge = min([0.01, 0.1, 0.3, 1, 3], key=lambda at: sum(train(*data, draw(), at) for _ in range(20)))
        best.append([train(*data, draw(), ridge) for _ in range(400)])
    return np.transpose(best)


narrow = narrow_contest(rfe.power_law(3, 1.2, 6), K=16, N=2)
print("plain {:.3f}, experts {:.3f}".format(*narrow.mean(axis=0)))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.diff(narrow).mean() > verify.margin(np.diff(narrow)), (
    "the narrow experts do not clearly lose to the plain model"
)

# %% [markdown]
# **A shared expert can slightly beat the fair model,** because it has two groups of features. A dense model
# with two such groups obeys eq. (15.8) too, and ties with it.

# %%
two_levels = rfe.spectrum(np.repeat([0.1, 0.0003], [10, 60]), np.repeat([1, 0], [10, 60]), 0.01)
close = tune_all(two_levels, P=200, M=160, K=8, shared=70, deltas=np.array([0.01]), grid=40)
print(", ".join(f"{name} {best.risk:.4f}" for name, (best,) in close.items()))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert close["with a shared expert"][0].risk < close["fair"][0].risk, (
    "the shared expert does not beat the fair model"
)

# %% [markdown]
# Our regions are also given, sharp and Gaussian, and pooling needs them to be alike.
#
# ## Summary
#
# On separate regions, wide experts of the right widths never lose to the plain model, in which the regions
# interfere. On shared directions they win only if the targets disagree enough. The fair model does about as
# well as the best of them.
#
# ## Exercises
#
# **1.** Finish the proof of Proposition 13. An expert has $N < P$, and its $\kappa$ is below the ridgeless
# $\kappa_0$, but still $N > N_0$. Show that eq. (3.11) gives it no less risk than at $\kappa_0$. *Hint:* put
# $c = \kappa_0/\kappa$, and show first that $1 - \rho \ge c$.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# At $\kappa_0$, a mode is learned to the fraction $q' = q/(q + c\,(1 - q))$, and these sum to $N$. Expanding
# shows that $c\,(q' - q^2) \le q\,(1 - q)$: the difference is a multiple of $(c - 1)^2$. Summed over the
# modes, that is $c\,(N - b) \le d$, which is the hint.
#
# At $\kappa_0$ the factor $1 - \rho$ is one, and $\gamma_1$ is $N/P$. At $\kappa$ we have
# $P\gamma_1 \ge b + d \ge N$, so the denominator of eq. (3.11) is no larger. In the numerator, a mode's power
# is multiplied by at least $(1 - q)(1 - q + c\,q)$, where at $\kappa_0$ it is multiplied by $1 - q'$. The
# first is no smaller, since $(1 - q + c\,q)(q + c\,(1 - q)) \ge c$ by Cauchy-Schwarz.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
ridgeless = rfe.risk(task, P=P, N=20, ridge=0)
below = region_numbers([task] * 3, np.full(3, P), ridgeless.kappa * np.array([0.99, 0.9, 0.8]))
risks_below = 3 * (below[0] + below[1] * below[2] / (20 - below[3]))
assert np.all(below[3] < 20) and np.all(risks_below > ridgeless.total), (
    "a κ below the ridgeless one should leave spare features, and raise the risk"
)

# %% [markdown]
# **2.** Two separate regions have the same power law, with $r > 1/2$, no noise and unlimited examples. One is
# 32 times as common as the other, and $\alpha = 1.5$. How many times as many features should its expert have?
# How many times as many modes does the plain model learn there?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# By eq. (8.2), an expert's risk falls as $N_j^{-\alpha}$. Equal derivatives give
# $N_j \propto \pi_j^{1/(1 + \alpha)}$, which is **4 times** the features. In the plain model, eq. (15.2)
# makes $\kappa_j$ inversely proportional to $\pi_j$, so $\mathrm{Df}_1 \propto \pi_j^{1/\alpha}$, which is
# **10 times** the modes.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
easy = rfe.power_law(1.5, 1.2)
plenty = np.array([32e12, 1e12])
in_plain = region_numbers([easy] * 2, plenty, 1e5 / plenty)[-1]
splits = np.arange(1000, 9900, 10)
best_split = splits[np.argmin(plenty @ rfe.risk(easy, P=1e12, N=[splits, 10_000 - splits], ridge=0).total)]
assert np.allclose([best_split / (10_000 - best_split), in_plain[0] / in_plain[1]], [4, 10], rtol=0.02), (
    "the ratios of features and of modes learned are not 4 and 10"
)

# %% [markdown] tags=["remove-cell"]
# Next: [15b. No free lunch from experts](15b_fair_dense.ipynb)
