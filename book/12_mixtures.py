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
# # 12a. No free lunch, for every mixture
#
# In [chapter 11](11_limits.ipynb#Unequal-ridges), members with different ridges beat every single ridge
# model. Members could also differ in width, in weight, or in their examples. Is there a clever combination
# for which splitting really pays?
#
# **You need** [chapter 4](04_variance.ipynb#The-two-parts) and eq. (5.1). **You will learn** that for wide
# members the answer is no: one model of all the features, with the right filter, is never worse. By the same
# formulas, tuned bagging does not help either.
#
# This chapter goes beyond the paper, but claims no priority: see [Patil et al. (2023), Du et al. (2023) and
# Koriyama et al. (2024)](reference/bibliography.md#Random-features-and-linear-ensembles) on bagged linear
# models.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.5
noise_var = 0.05
modes = 300
P = 100
trials = 60
random_tasks = 60

# %%
import numpy as np
import sympy as sp

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils import symbolic as sym
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes, noise_var)
eta = task.eigenvalues
power = task.weights**2 * eta

# %% [markdown]
# ## The risk of a mixture
#
# We call a weighted ensemble $\sum_j u_j f_j$ a **mixture**. All members see the same $P$ examples, but each
# has its own width $N_j$ and ridge, and so its own $\kappa_j$ and learned fractions
# $q_{jt} = \eta_t/(\eta_t + \kappa_j)$.
#
# We can make the weights sum to one by adding a member that predicts zero. The mixture's error on a new noisy
# label is then the weighted sum of the members' errors $e_j$, so its risk is
#
# $$ E = \sum_{j, k} u_j u_k\, \mathbb{E}_x [\, e_j(x)\, e_k(x) \,], \tag{12.1} $$
#
# For two different members, call this mean product $B_{jk}$. Chapter 4's heuristic argument for the bias
# finds it, since that never needed the members to be alike. They share the label noise, the part of the
# target that both miss, and a sampling noise of covariance $B_{jk}/P$ in each mode:
#
# $$ B_{jk} \simeq \sigma^2 + \sum_t \bar w_t^2 \eta_t\,(1 - q_{jt})(1 - q_{kt}) + \frac{B_{jk}}{P} \sum_t q_{jt}\, q_{kt}. $$
#
# Solving this self-consistent equation gives
#
# $$ B_{jk} \simeq \frac{\sigma^2 + \sum_t \bar w_t^2 \eta_t\,(1 - q_{jt})(1 - q_{kt})}{1 - \sum_t q_{jt}\, q_{kt}/P}. \tag{12.2} $$
#
# A member's product with itself also contains its variance, and equals $B_{jj} + \mathrm{Var}_j$.
#
# > **Proposition 7 (the risk of a mixture).** Let $\sum_j u_j = 1$, with the zero predictor among the
# > members. Then, as $P$ and every width grow at a fixed number of members,
# >
# > $$ E \simeq \sum_{j, k} u_j u_k B_{jk} + \sum_j u_j^2\, \mathrm{Var}_j. \tag{12.3} $$

# %%
N = np.array([2 * P, P, P // 2])
ridges = eta[min(P, modes) - 1] * np.array([5, 50, 3000])
weights = np.array([0.6, 0.3, 0.2])

alone = rfe.risk(task, P=P, N=N, ridge=ridges)
u = np.append(weights, 1 - weights.sum())
q = eta / (eta + np.c_[[*alone.kappa, np.inf]])
B = (noise_var + ((1 - q) * power) @ (1 - q).T) / (1 - q @ q.T / P)
mixture = u @ B @ u + weights**2 @ alone.variance
print(f"predicted risk of three unlike members: {mixture:.4f}")


# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.isclose(
    mixture, rfe.mixture_risk(task, P=P, N=N, ridge=ridges, weights=weights), rtol=1e-8, atol=0
), "eq. (12.3) differs from rfe.mixture_risk"

# %% [markdown]
# ### The four sums are enough
#
# A task [estimated from data](09_real_spectra.ipynb) gives us only the four sums, not the eigenvalues.
# Fortunately, partial fractions show that for $\kappa_j \ne \kappa_k$,
#
# $$ \begin{gathered} \sum_t q_{jt}\, q_{kt} = \frac{\kappa_k \mathrm{Df}_1(\kappa_k) - \kappa_j \mathrm{Df}_1(\kappa_j)}{\kappa_k - \kappa_j}, \\ \sigma^2 + \sum_t \bar w_t^2 \eta_t (1 - q_{jt})(1 - q_{kt}) = \frac{\kappa_k \big(U(\kappa_j) + V(\kappa_j)\big) - \kappa_j \big(U(\kappa_k) + V(\kappa_k)\big)}{\kappa_k - \kappa_j}. \end{gathered} \tag{12.4} $$
#
# When the two $\kappa$ are close, these differences lose their digits, so `rfe.mixture_risk` writes them as
# integrals:
#
# $$ \begin{gathered} \sum_t q_{jt}\, q_{kt} = \frac{1}{\kappa_k - \kappa_j} \int_{\kappa_j}^{\kappa_k} b(\kappa)\, \mathrm{d}\kappa, \\ \sigma^2 + \sum_t \bar w_t^2 \eta_t (1 - q_{jt})(1 - q_{kt}) = \frac{\kappa_j \kappa_k}{\kappa_k - \kappa_j} \int_{\kappa_j}^{\kappa_k} \frac{U(\kappa)}{\kappa^2}\, \mathrm{d}\kappa. \end{gathered} \tag{12.5} $$

# %% jupyter={"source_hidden": true} tags=["hide-input"]
eigenvalue, kappa, first, second = sp.symbols("eta kappa kappa_j kappa_k", positive=True)
fraction = eigenvalue / (eigenvalue + kappa)
q_j, q_k = (fraction.subs(kappa, own) for own in (first, second))

assert verify.identical(q_j * q_k, (second * q_k - first * q_j) / (second - first)), (
    "the first line of eq. (12.4) fails on one mode"
)
assert verify.identical((1 - q_j) * (1 - q_k), (second * (1 - q_j) - first * (1 - q_k)) / (second - first)), (
    "the second line of eq. (12.4) fails on one mode"
)
assert verify.identical((kappa * fraction).diff(kappa), fraction**2), "the derivative of κq is not q²"
assert verify.identical(((1 - fraction) / kappa).diff(kappa), -((1 - fraction) ** 2) / kappa**2), (
    "the derivative of (1 − q)/κ is not −(1 − q)²/κ²"
)

# %% [markdown]
# ## One model matches wide members
#
# Pool all $M$ features in one model. Being wider, it can reach every member's $\kappa_j$, at the ridge given
# by eq. (3.7). Fit it at each of those ridges, and add the solutions with the weights $u_j$. The result is
# one vector of $M$ weights, which applies a **spectral filter** other than the ridge's. We call it the
# **filtered model**.
#
# > **Proposition 8 (no free lunch, for wide members).** Let $M = \sum_j N_j$, and let $E$ and $E'$ be the
# > risks of the mixture and of its filtered model in the limit of Proposition 7, where $P$ and every width
# > grow at a fixed number of members. Then $E' \le E$, whatever the ridges and weights.
#
# *Proof.* Split each risk into bias and variance over the features, as in eq. (4.1). The biases are equal,
# because eq. (12.2) depends on a member's $\kappa$ and not on its width.
#
# For the variances, take $C_j$ and $N_{0j}$ from eq. (5.2) at $\kappa_j$, as limits if that is zero or
# infinite. At worst, the filtered model's parts are perfectly correlated, and their standard deviations add.
# So its variance obeys
#
# $$ \begin{aligned} \mathrm{Var} &\le \Big( \sum_j |u_j| \sqrt{\frac{C_j}{M - N_{0j}}} \Big)^2 \\ &\le \frac{\big( \sum_j |u_j| \sqrt{C_j} \big)^2}{\sum_j (N_j - N_{0j})} \\ &\le \sum_j \frac{u_j^2\, C_j}{N_j - N_{0j}}. \end{aligned} \tag{12.6} $$
#
# The second step holds because one model gives up $N_{0j}$ features (our "entry fee") only once, whereas the
# mixture pays every member's fee. The third is the Cauchy–Schwarz inequality, and its right side is the
# mixture's variance. ∎

# %% jupyter={"source_hidden": true} tags=["hide-input"]
x, y, own, other = sp.symbols("x y own other", positive=True)  # own and other stand for |u|√C
slack = own**2 / x + other**2 / y - (own + other) ** 2 / (x + y)
assert verify.identical(slack, (own * y - other * x) ** 2 / (x * y * (x + y))), (
    "the slack in the last step of eq. (12.6) is not this square"
)

# %% [markdown]
# A search over random tasks and mixtures finds no exception.


# %%
def filter_ridges(task: rfe.Task, P: int, N: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """The ridges at which one model of all the features has the members' κ, which must be positive and finite."""
    kappa = rfe.risk(task, P=P, N=N, ridge=ridges).kappa
    learned = sum(task.sums(kappa)[:2])
    return kappa * np.maximum(P - learned, 0) * (1 - learned / np.sum(N))


def variances(task: rfe.Task, P: int, N: np.ndarray, ridges: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The bound on the filtered model's variance, and the mixture's."""
    pooled = rfe.risk(task, P=P, N=np.sum(N), ridge=filter_ridges(task, P, N, ridges)).variance
    apart = rfe.risk(task, P=P, N=N, ridge=ridges).variance
    return np.array([(abs(weights) @ np.sqrt(pooled)) ** 2, weights**2 @ apart])


# %%
def random_mixture() -> np.ndarray:
    K = rng.integers(2, 6)
    sizes = np.exp(rng.uniform(0, 6, K + 1))
    return variances(
        verify.random_task(rng), sizes[0], sizes[1:], 10 ** rng.uniform(-6, 2, K), rng.uniform(-0.5, 1, K)
    )


bounds, of_mixtures = np.transpose([random_mixture() for _ in range(3 * random_tasks)])
print(
    f"in {bounds.size} mixtures, the largest ratio of the two variances is {np.max(bounds / of_mixtures):.4f}"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.all(bounds <= of_mixtures), "a mixture's variance is below the filtered model's bound"

# %% [markdown]
# ## Simulation
#
# We train both contestants on one pool of Gaussian features. We also test the new heuristic step, by
# measuring the noise that two unlike members share.


# %%
def train(pool: np.ndarray, y: np.ndarray, N: np.ndarray, ridges: np.ndarray) -> list[np.ndarray]:
    """Each member's weights on its own columns of the pool."""
    blocks = np.split(pool, np.cumsum(N)[:-1], axis=1)
    return [
        rfe.ridge_path(own, y, width * ridge) for own, width, ridge in zip(blocks, N, ridges, strict=True)
    ]


def contestants(pool: np.ndarray, y: np.ndarray, members: list[np.ndarray], raised: np.ndarray) -> np.ndarray:
    """The mixture, and the filtered model."""
    mixed = np.concatenate([factor * member for factor, member in zip(weights, members, strict=True)])
    path = rfe.ridge_path(pool, y, pool.shape[1] * raised)
    return np.array([mixed, np.tensordot(weights, path, (0, 1))])


# %%
raised = filter_ridges(task, P, N, ridges)


def gaussian_trial() -> list[float]:
    """The two risks and the shared noise, averaged over targets whose weights have random signs."""
    g = rng.standard_normal((P, modes))
    a = np.sqrt(power)[:, None] * rng.choice([-1, 1], (modes, 40))
    y = g @ a + np.sqrt(noise_var) * rng.standard_normal((P, 40))
    A = rng.standard_normal((modes, N.sum())) * np.sqrt(eta)[:, None]
    members = train(g @ A, y, N, ridges)
    errors = A @ contestants(g @ A, y, members, raised) - a
    noises = [
        own @ members[j] - q[j, :, None] * a for j, own in enumerate(np.split(A, np.cumsum(N)[:-1], axis=1))
    ]
    return [
        *(np.sum(errors**2, axis=1).mean(axis=1) + noise_var),
        np.sum(noises[0] * noises[1], axis=0).mean(),
    ]


# %%
of_mixture, of_filtered, shared = np.transpose([gaussian_trial() for _ in range(trials)])
bound = u @ B @ u + variances(task, P, N, ridges, weights)[0]
lead = of_mixture - of_filtered

print(f"mixture {of_mixture.mean():.4f}; filtered model {of_filtered.mean():.4f}, bounded by {bound:.4f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose(rfe.risk(task, P=P, N=N.sum(), ridge=raised).kappa, alone.kappa, rtol=1e-8, atol=0), (
    "the raised ridges do not give the members' κ"
)
allowance = verify.finite_size(task, P=P, N=N, kappa=alone.kappa)[:2].max()
assert verify.agrees(of_mixture, mixture, allowance=allowance, label="Risk of the mixture"), (
    "the trained mixture's risk is too far from eq. (12.3)"
)
assert verify.agrees(shared, B[0, 1] * q[0] @ q[1] / P, allowance=allowance, label="Shared noise"), (
    "the noise that two members share is too far from the derivation's"
)
assert lead.mean() > -verify.margin(lead), "the mixture beats its filtered model by more than chance"
assert of_filtered.mean() < bound * (1 + allowance) + verify.margin(of_filtered), (
    "the filtered model's risk is clearly above its bound"
)

# %% [markdown]
# ### On real data
#
# We repeat the contest on the digits with ReLU features, estimating the task from the 300 training images
# alone.

# %%
shape = {"P": 300, "N": np.array([160, 64, 32]), "ridges": np.array([0.03, 0.3, 3])}


def digits_trial() -> list[float]:
    data = rfe.digits(int(rng.integers(2**32)))
    X, y = (part[: shape["P"]] for part in (data.X, data.y))
    estimated = rfe.estimate_task(X, y)
    directions = rng.normal(0, np.sqrt(2 / 64), (64, shape["N"].sum()))
    pool, test = (np.maximum(rows @ directions, 0) for rows in (X, data.X_test))
    both = contestants(
        pool, y, train(pool, y, shape["N"], shape["ridges"]), filter_ridges(estimated, **shape)
    )
    forecast = rfe.mixture_risk(estimated, P=len(y), N=shape["N"], ridge=shape["ridges"], weights=weights)
    return [forecast, *np.mean((both @ test.T - data.y_test) ** 2, axis=1)]


# %%
forecast, held_out, held_out_filtered = np.transpose([digits_trial() for _ in range(trials + 20)])
gain = held_out - held_out_filtered

print(
    f"forecast {forecast.mean():.3f}; mixture {held_out.mean():.3f}; filtered model {held_out_filtered.mean():.3f}"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
bar = 0.05
paired = held_out - forecast + forecast.mean()  # the same mean, without the scatter that the forecast shares
assert verify.agrees(paired, forecast.mean(), allowance=bar, label="Risk on the digits"), (
    "the mixture's held-out risk is too far from its forecast"
)
assert gain.mean() > verify.margin(gain), (
    "on the digits, the filtered model does not clearly beat the mixture"
)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_contests() -> None:
    axes = plotting.panels(2, xlabel="risk of the mixture", ylabel="risk of the filtered model")
    contests = [
        ("Gaussian", of_mixture, of_filtered, mixture),
        ("digits", held_out, held_out_filtered, forecast.mean()),
    ]
    for ax, (title, mixed, filtered, predicted) in zip(axes, contests, strict=True):
        ends = [filtered.min(), mixed.max()]
        ax.plot(mixed, filtered, "o", label="one trial")
        plotting.reference(ax, ends, ends, label="a tie")
        plotting.theory(ax, [predicted] * 2, ends, color="C1", label="eq. (12.3)")
        ax.set_title(title)
    axes[0].legend(loc="upper left")


draw_contests()

# %% [markdown]
# **Figure 12.1.** The filtered model beats the mixture in nearly every trial, on Gaussian data (left) and on
# the digits (right). The upright line is the mixture's predicted risk.
#
# In the explorer, a pair beats even the best *rescaled* ridge model. Try to push it below the filtered
# model's bound.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
steps = np.repeat([1, 1e-2, 1e-4, 1e-10], [20, 15, 15, 70])
blocks = rfe.spectrum(steps, np.sqrt(np.repeat([0.5, 0.017, 0.017, 0], [20, 15, 15, 70]) / steps), 1)
shares = np.linspace(0, 1, 41)

# The risk is a parabola in a weight. That gives the best rescaling, and a whole curve from three points.
scan = rfe.risk(blocks, P=100, N=400, ridge=np.logspace(-6, 3, 400))
missed, total = sum(blocks.sums(scan.kappa)[2:]), rfe.risk(blocks, P=100, N=1, ridge=np.inf).total
best_rescaled = np.min(total - (total - missed) ** 2 / (scan.total - 2 * missed + total))


def pair_of(width: int, second: float) -> dict:
    return {"P": 100, "N": np.array([width, 400 - width]), "ridges": np.array([0.001, second])}


def draw_pair(width: int, second: float) -> list[Panel]:
    P, N, ridges = pair_of(width, second).values()
    three = [rfe.mixture_risk(blocks, P=P, N=N, ridge=ridges, weights=[u, 1 - u]) for u in (0, 0.5, 1)]
    mixed = np.polyval(np.polyfit([0, 0.5, 1], three, 2), shares)
    both = np.array([shares, 1 - shares])
    pooled = rfe.risk(blocks, P=P, N=N.sum(), ridge=filter_ridges(blocks, P, N, ridges)).variance
    saved = rfe.risk(blocks, P=P, N=N, ridge=ridges).variance @ both**2 - (np.sqrt(pooled) @ both) ** 2
    curves = [
        Curve(shares, mixed, "two members"),
        Curve(shares, mixed - saved, "filtered model, at most"),
        Curve([0, 1], best_rescaled, "best rescaled ridge model", "reference"),
    ]
    label = "weight u of the first member"
    return [
        Panel(label, "risk", curves, ylim=(min(1.5, mixed.min()), 1.1 * mixed.min())),
        Panel(
            label,
            "the pair's extra risk, at least",
            [Curve(shares, saved, "difference", color="C2")],
            log="y",
        ),
    ]


def train_pair(trial: int, width: int, second: float) -> list[list[Curve]]:
    """Like `gaussian_trial`, it fits many targets whose weights have random signs."""
    own_rng = np.random.default_rng([seed, trial])
    P, N, ridges = pair_of(width, second).values()
    g = own_rng.standard_normal((P, steps.size))
    a = (blocks.weights * np.sqrt(steps))[:, None] * own_rng.choice([-1, 1], (steps.size, 40))
    y = g @ a + np.sqrt(blocks.noise_var) * own_rng.standard_normal((P, 40))
    A = own_rng.standard_normal((steps.size, N.sum())) * np.sqrt(steps)[:, None]
    apart = map(np.matmul, np.split(A, [width], axis=1), train(g @ A, y, N, ridges))
    pooled = [A @ rfe.ridge_path(g @ A, y, N.sum() * ridge) for ridge in filter_ridges(blocks, P, N, ridges)]
    u, curves = shares[::4, None, None], []
    for (one, other), label in [(apart, "two members"), (pooled, "filtered model")]:
        risks = np.sum((u * one + (1 - u) * other - a) ** 2, axis=1).mean(axis=1) + blocks.noise_var
        curves.append(Curve(u.ravel(), risks, label))
    return [curves, []]


explorer = Explorer(
    draw_pair,
    train_pair,
    width=Slider("first member's features, of 400", [40, 60, 120, 200, 300, 360], start=360, most=399),
    second=Slider("second member's ridge", [0.01, 0.1, 1, 4, 20], start=4, least=0),
)
explorer

# %% [markdown]
# ## Many narrow members
#
# Our formulas have an error that fades only as the members grow wide. Averaging does not remove it, but does
# remove the variance, which is all that the filtered model can save. So a crowd of narrow members may escape
# Proposition 8. We train up to 200 members of two features each, with weights that sum to 1.3.

# %%
easy = rfe.power_law(3, 1.2, modes=60)
crowd = {"P": 200, "N": 2, "ridge": 1e-6}


def crowd_trial(task: rfe.Task, K: int, P: int, N: int, ridge: float, raised: float) -> np.ndarray:
    """The fits to the modes of the mean of K equal members, and of one model at the raised ridge."""
    Theta = rng.standard_normal((P, task.eigenvalues.size)) * np.sqrt(task.eigenvalues)
    y = Theta @ task.weights
    Z = rng.standard_normal((K, task.eigenvalues.size, N))
    rows = (Theta @ Z).swapaxes(1, 2)
    w = np.linalg.solve(rows @ rows.swapaxes(1, 2) + N * ridge * np.eye(N), rows @ y[:, None])
    pool = np.hstack(Z)
    return np.array([np.mean(Z @ w, axis=0)[:, 0], pool @ rfe.ridge_path(Theta @ pool, y, K * N * raised)])


def crowd_fits(task: rfe.Task, K: int, P: int, N: int, ridge: float) -> np.ndarray:
    raised = filter_ridges(task, P, np.full(K, N), np.array([ridge]))[0]
    return np.array([crowd_trial(task, K, P, N, ridge, raised) for _ in range(100)])


# %%
counts = np.array([2, 5, 10, 20, 50, 200])
total_weight = 1.3
fits = np.stack([crowd_fits(easy, K, **crowd) for K in counts], axis=1)  # trial × K × contestant × mode
crowd_risks = (total_weight * fits - easy.weights) ** 2 @ easy.eigenvalues
excess = crowd_risks[..., 0] - crowd_risks[..., 1]
first_mode = fits[:, -1, :, 0].mean(axis=0) / easy.weights[0]

for name, risks, part in zip(
    ["200 members", "filtered model"], crowd_risks[:, -1].T, first_mode, strict=True
):
    error = risks.std(ddof=1) / np.sqrt(risks.size)
    print(f"{name}: risk {risks.mean():.4f}, with standard error {error:.4f}; learns {part:.2f} of mode 1")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert excess[:, 0].mean() > verify.margin(excess[:, 0]), (
    "the filtered model does not clearly beat two narrow members"
)
assert excess[:, -1].mean() < -verify.margin(excess[:, -1]), (
    "200 narrow members do not clearly beat their filtered model"
)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_crowd() -> None:
    left, right = plotting.panels(2, yscale="log", ylabel="risk")

    def formula(K: int, total: float) -> float:
        return rfe.mixture_risk(easy, **crowd | {"N": [crowd["N"]] * K}, weights=total / K)

    totals = np.linspace(0.95, 1.35, 17)
    scaled = (totals[:, None, None] * fits[:, -1, None] - easy.weights) ** 2 @ easy.eigenvalues
    plotting.theory(left, counts, [formula(K, total_weight) for K in counts], label="mixture, by eq. (12.3)")
    plotting.theory(right, totals, [formula(counts[-1], total) for total in totals])
    for side, name in enumerate(["mixture, trained", "filtered model, trained"]):
        plotting.simulation(left, counts * 1.05**side, crowd_risks[..., side], color=f"C{side}", label=name)
        right.plot(totals, scaled[..., side].mean(axis=0), "o", color=f"C{side}")
    left.set(xscale="log", xlabel="members K, of two features each")
    right.set(xlabel="sum of the weights, at K = 200")
    for axis in (left.xaxis, left.yaxis, right.yaxis):
        plotting.plain_ticks(axis)
    left.legend()


draw_crowd()

# %% [markdown]
# **Figure 12.2.** The filtered model beats a few narrow members, but loses to many (left). It follows the
# formula, whereas the crowd does not (right).
#
# The first mode holds nearly all of this target. The filtered model learns 0.90 of it, and the narrow members
# only 0.86. Multiplied by 1.3, both overshoot, but the crowd overshoots less.
#
# So our recipe copied the wrong fractions. Splitting still does not pay: at each side's best sum of weights
# the filtered model is ahead, and on this task a plain ridge model beats both.

# %% [markdown]
# ## Bagging
#
# In **bagging**, each member trains on its own random $P_s$ of the $P$ examples. We draw them without
# replacement, which is also called *subagging*. One member then has the $\kappa$ and the risk $E^1(P_s)$ of a
# model with $P_s$ examples.
#
# Two bags share about $P_s^2/P$ examples, and each member divides its summed noise by $P_s$. Their noises
# therefore have covariance $B/P$ in each mode, as if both had seen every example. So the bias is that of all
# $P$ examples, at the members' $\kappa$:
#
# $$ E^K \simeq B + \frac{E^1(P_s) - B}{K}, \qquad B = \frac{P\,U}{P - b}. \tag{12.7} $$
#
# > **Proposition 9 (tuned bagging, by the formula).** Let $E'_*$ be the minimum of eq. (12.7) over the ridge,
# > and $E_*$ that for the same $K$ members of width $N$ with all the examples. If $P_s < P$, then
# > $E_* \le E'_*$.
#
# *Proof.* Any $\kappa$ allowed for $P_s$ is allowed for $P$. There the two ensembles have the same bias, and
# by Proposition 2 a member with more examples has the lower risk. ∎

# %% jupyter={"source_hidden": true} tags=["hide-input"]
bag = sp.Symbol("P_s", positive=True)
bagged = sym.B + (sym.single.subs(sym.P, bag) - sym.B) / sym.K

assert verify.identical(bagged.subs(bag, sym.P), sym.ensemble), (
    "a bag of all the examples differs from no bagging"
)
assert verify.positive(sym.with_spare(-bagged.diff(bag).subs(bag, sym.P))), (
    "the risk is not shown to fall as the bag grows"
)

# %% [markdown]
# A smaller bag is another way to raise the effective regularization $\kappa$, so it can still rescue a ridge
# that is too small.

# %%
bags = P * np.array([1, 2, 3, 4]) // 2
sizes = {"P": 2 * P, "N": 2 * P}
tuned = rfe.optimal_risk(task, **sizes, K=4, bag=bags)
both_ridges = np.c_[tuned.ridge, np.full(bags.size, ridges[0] / 5)]

predicted = rfe.risk(task, **sizes, K=4, ridge=both_ridges, bag=bags[:, None])
runs = [
    rfe.simulate(task, **sizes, K=4, ridge=two, bag=size, trials=trials, seed=seed)
    for size, two in zip(bags, both_ridges, strict=True)
]
simulated = np.stack([run.mse.values[:, 0] for run in runs], axis=1)  # trial × bag × ridge

# %% jupyter={"source_hidden": true} tags=["hide-input"]
room = verify.finite_size(task, P=bags[:, None], N=2 * P, kappa=predicted.kappa)

assert np.all(np.diff(tuned.total) < 0), f"the tuned risk does not fall as the bag grows: {tuned.total}"
assert verify.agrees(simulated, predicted.total, allowance=room, label="Risk of the bagged ensembles"), (
    "the bagged ensembles' risks are too far from eq. (12.7)"
)
assert verify.agrees(
    simulated[:, 1, 0], predicted.total[1, 0], allowance=room[1, 0], label="Risk with tuned half bags"
), "the risk with tuned half bags is too far from eq. (12.7)"


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_bagging() -> None:
    ax = plotting.panels(xlabel="examples in each bag, Pₛ", ylabel="risk of four members")
    dense = np.linspace(bags[0] / 2, bags[-1], 40)
    plotting.theory(
        ax, dense, rfe.optimal_risk(task, **sizes, K=4, bag=dense).total, color="C0", label="tuned ridge"
    )
    plotting.theory(
        ax,
        dense,
        rfe.risk(task, **sizes, K=4, ridge=ridges[0] / 5, bag=dense).total,
        color="C1",
        label="small ridge",
    )
    for column in (0, 1):
        plotting.simulation(ax, bags, simulated[..., column], color=f"C{column}")
    ax.legend(loc="upper left")


draw_bagging()

# %% [markdown]
# **Figure 12.3.** At a small ridge a partial bag is best, but at a tuned ridge the full set is. Lines are
# eq. (12.7), and markers are simulations.
#
# ## Where it stops holding
#
# - The filtered model is not ridge regression, and must hold all $M$ features at once.
# - Weights and ridges are fixed beforehand. Choosing them on the training data adds an error that the formula
#   omits.
# - Proposition 9 is only about the formula. Trained bags can win narrowly on a handful of Gaussian examples,
#   and by over 15% on [examples of very unequal lengths](12b_exact_filter.ipynb#Where-it-stops-holding).
#
# ## Summary
#
# - Equation (12.3) gives the risk of any mixture of wide members.
# - For such members, one filtered model has the same bias and no more variance.
# - By the formula, tuned bagging never wins.
# - Many narrow members escape these formulas, so [chapter 12b](12b_exact_filter.ipynb) takes an exact
#   approach.
#
# ## Exercises
#
# **1.** You multiply one model's prediction by $c$. When does a $c$ just below one lower its risk?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# This is a mixture with the zero predictor, for which $B_{jk}$ is $U + V$. By eq. (12.3),
#
# $$ E = c^2 E^1 + 2c\,(1 - c)(U + V) + (1 - c)^2 \Big( \sigma^2 + \sum_t \bar w_t^2 \eta_t \Big). $$
#
# The slope at $c = 1$ is $2(E^1 - U - V)$, so **scaling down helps exactly when $E^1 > U + V$**.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
for one_ridge in (0, 100 * P):
    one = rfe.risk(task, P=P, N=2 * P, ridge=one_ridge)
    less, more = (rfe.mixture_risk(task, P=P, N=2 * P, ridge=one_ridge, weights=c) for c in (0.5, 1.5))
    # The risk is a parabola in c, so this difference is its slope at 1.
    assert np.isclose(more - less, 2 * (one.total - sum(task.sums(one.kappa)[2:]))), (
        "the risk's slope in c differs from 2(E¹ − U − V)"
    )
assert more < less, "at a large ridge, scaling up does not beat scaling down"

# %% [markdown]
# **2.** Members of unequal widths share one $\kappa$. Can weights that sum to one beat the equal split?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# The members share $B$, $C$ and $N_0$, so eq. (12.3) and Cauchy–Schwarz give
#
# $$ E = B + C \sum_j \frac{u_j^2}{N_j - N_0} \;\ge\; B + \frac{C}{M - K N_0}. $$
#
# The right side is eq. (6.1), so the best weights, $u_j \propto N_j - N_0$, **only tie with the equal
# split**.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
equal = rfe.risk(task, P=P, N=P, K=2, ridge=ridges[2])
b, d, _, _ = task.sums(equal.kappa)
unequal = np.array([0.5, 1.5]) * P + (b + d) * np.array([0.5, -0.5])
their_ridges = equal.kappa * (P - b - d) * (1 - (b + d) / unequal)  # eq. (3.7)
spare = unequal - b - d**2 / (P - b)

best, even = (
    rfe.mixture_risk(task, P=P, N=unequal, ridge=their_ridges, weights=u) for u in (spare / spare.sum(), None)
)
assert np.isclose(best, equal.total, rtol=1e-9, atol=0) and even > best, (
    "the best weights should tie with the equal split, and beat even weights"
)

# %% [markdown] tags=["remove-cell"]
# Next: [12b. No free lunch, at every size](12b_exact_filter.ipynb)
