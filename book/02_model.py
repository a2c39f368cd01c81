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
# # 2. The model
#
# What exactly is being trained, and what can a formula about it possibly say? This chapter builds one
# random-feature model in a few lines, averages several, and then makes the three moves that the rest of the book
# stands on:
#
# 1. infinitely many features give a **kernel**, and the kernel has a **spectrum**;
# 2. for the test error, real data behaves like **Gaussian** data with that spectrum;
# 3. at large sizes the test error stops being random, so it has a **deterministic equivalent**.

# %% tags=["parameters"]
seed = 0
P = 100  # training samples
ridge = 0.1
trials = 20

# %%
import numpy as np
from sklearn.linear_model import Ridge

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

rng = np.random.default_rng(seed)

# %% [markdown]
# ## Ridge regression on random features
#
# We have $P$ examples $(x_p, y_p)$ with $x_p \in \mathbb{R}^D$ and $y_p = f_*(x_p) + \text{noise}$, where the noise
# has variance $\sigma^2$. Draw $N$ random directions $v_n$, with independent Gaussian entries of mean 0 and variance $2/D$, and never
# train them. Each gives a **feature** $\psi_n(x) = \max(v_n \cdot x, 0)$.
#
# A **member** is ridge regression on these features. With $\Phi$ the $P \times N$ matrix of entries
# $\psi_n(x_p)/\sqrt{N}$, it minimises $|y - \Phi w|^2 + \lambda |w|^2$:
#
# $$ f(x) = \frac{w \cdot \psi(x)}{\sqrt{N}}, \qquad w = (\Phi^\top \Phi + \lambda I)^{-1} \Phi^\top y. \tag{2.1} $$
#
# The factor $1/\sqrt{N}$ keeps the length of a row of $\Phi$ the same as $N$ grows, so a given **ridge** $\lambda$
# means the same at every width. The loss is a sum over examples and not a mean, so $\lambda$ is scikit-learn's `alpha`.
#
# Our real data is scikit-learn's 8 × 8 images of handwritten digits, with the label $+1$ for 0 to 4 and $-1$ for
# 5 to 9.

# %%
data = rfe.digits(seed)
X, y = data.X[:P], data.y[:P]
D = X.shape[1]


def features(N: int, *inputs: np.ndarray) -> list[np.ndarray]:
    """Draw N directions, and return Φ for each set of inputs."""
    directions = rng.normal(0, np.sqrt(2 / D), (D, N))
    return [np.maximum(rows @ directions, 0) / np.sqrt(N) for rows in inputs]


Phi, Phi_test = features(300, X, data.X_test)
w = np.linalg.solve(Phi.T @ Phi + ridge * np.eye(300), Phi.T @ y)
primal = Phi_test @ w

assert np.allclose(primal, Ridge(alpha=ridge, fit_intercept=False).fit(Phi, y).predict(Phi_test))
assert np.allclose(w, rfe.ridge_path(Phi, y, ridge))

# %% [markdown]
# Equation (2.1) is the **primal form**: it inverts an $N \times N$ matrix. Since
# $(\Phi^\top\Phi + \lambda I)\,\Phi^\top = \Phi^\top(\Phi\Phi^\top + \lambda I)$, we may invert a $P \times P$ matrix
# instead. The features then appear only through their inner products:
#
# $$ f(x) = \hat h(x)^\top (\hat H + \lambda I)^{-1} y, \qquad \hat H(x, x') = \frac1N \sum_{n=1}^N \psi_n(x)\,\psi_n(x'). \tag{2.2} $$
#
# Here $\hat H$ is the matrix of $\hat H(x_p, x_{p'})$, and $\hat h(x)$ is the vector of $\hat H(x, x_p)$. This is the
# **kernel form**.

# %%
kernel_form = Phi_test @ Phi.T @ np.linalg.solve(Phi @ Phi.T + ridge * np.eye(P), y)
assert np.allclose(kernel_form, primal)

# %% [markdown]
# ## The ensemble and its risk
#
# An **ensemble** trains $K$ members on the *same* examples with the *same* ridge, each with its own directions, and
# averages them. It spends a **budget** of $M = KN$ features. Its **risk** is the mean squared error on a new noisy
# example (the paper's eq. 10):
#
# $$ E^K = \mathbb{E}_x \Big[ \big( \tfrac1K \textstyle\sum_k f_k(x) - f_*(x) \big)^2 \Big] + \sigma^2. \tag{2.3} $$
#
# With labels $\pm 1$, predicting zero has risk 1. There are also two ways to name a class: the sign of the
# **average score** $\sum_k f_k$, and the **majority vote** $\sum_k \operatorname{sign} f_k$. The fraction of wrong classes
# under either rule is its **0-1 loss**, and a tie counts as half an error. `rfe.simulate` trains ensembles and measures all
# three losses. Here it runs beside a plain loop.


# %%
def ensemble_losses(N: int, K: int) -> list[float]:
    rows = rng.choice(len(data.X), P, replace=False)
    members = [features(N, data.X[rows], data.X_test) for _ in range(K)]
    scores = np.array([test @ rfe.ridge_path(train, data.y[rows], ridge) for train, test in members])
    average, votes = scores.mean(axis=0), np.sign(scores).sum(axis=0)
    wrong = [np.mean(1 - np.sign(guess) * data.y_test) / 2 for guess in (average, votes)]
    return [np.mean((average - data.y_test) ** 2), *wrong]


by_hand = np.array([ensemble_losses(N=P // 2, K=5) for _ in range(3 * trials)])
result = rfe.simulate(data, P=P, N=P // 2, K=[1, 5], ridge=ridge, trials=3 * trials, seed=seed).squeeze()

difference = by_hand - result.isel(ensemble=1).to_dataarray().values.T
assert np.all(abs(difference.mean(axis=0)) < verify.margin(difference))
result.mean("trial").to_dataframe().set_index("K")[list(result)].round(3)

# %% [markdown]
# `verify.margin` is how far chance can move a mean: its standard error times a quantile of Student's $t$, set so that
# a true claim fails once in 10,000 runs. Most checks on simulations use it, and the others state their own bound.
# `verify.agrees` adds an allowance for the theory's known error.
#
# Five members beat one, but they also cost five times the features. Whether they beat *one member five times as wide*
# is the question of this book. To get a feel for averaging, try it on a curve. Members with few features are crude in
# different ways, and their average is smooth. Near $N = P = 20$ single members swing wildly, and averaging helps most.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
grid = np.linspace(-2, 2, 81)
toy_x = np.linspace(-1.9, 1.9, 20)
toy_y = np.sin(2.5 * toy_x) + 0.2 * rng.standard_normal(20)
toy_directions = rng.standard_normal((16, 2, 200))


def draw_members(N: int, K: int) -> list[Panel]:
    def phi(x: np.ndarray) -> np.ndarray:
        return np.maximum(np.c_[x, np.ones_like(x)] @ toy_directions[:K, :, :N], 0) / np.sqrt(N)

    fits = [
        test @ rfe.ridge_path(train, toy_y, 1e-5) for train, test in zip(phi(toy_x), phi(grid), strict=True)
    ]
    curves = [
        Curve(grid, np.mean(fits, axis=0), "ensemble"),
        Curve(toy_x, toy_y, "training data", "points"),
        Curve(np.tile([*grid, np.nan], K), np.c_[fits, np.full(K, np.nan)].ravel(), "members", "reference"),
    ]
    return [Panel("input x", "prediction f(x)", curves, ylim=(-2, 2))]


Explorer(
    draw_members,
    N=Slider("features each, N", [3, 6, 12, 20, 50, 200], start=6),
    K=Slider("members K", [1, 2, 4, 8, 16], start=4),
)

# %% [markdown]
# ## The kernel limit
#
# The kernel $\hat H$ in eq. (2.2) is an average of $N$ independent terms, so it converges to their expectation $H$,
# with an error of order $1/\sqrt{N}$. For our features that expectation is a short integral.
#
# Only the part of $v$ in the plane of $x$ and $x'$ matters. In polar coordinates its squared length has mean $4/D$,
# and its angle $\varphi$ is uniform. If $x$ lies at angle 0 and $x'$ at angle $\vartheta$, both features are non-zero
# for $\vartheta - \pi/2 < \varphi < \pi/2$. So
#
# $$ \begin{aligned} H(x, x') &= \frac{4|x||x'|}{D} \int_{\vartheta - \pi/2}^{\pi/2} \cos\varphi \, \cos(\varphi - \vartheta) \, \frac{d\varphi}{2\pi} \\ &= \frac{|x||x'|}{\pi D} \big( \sin\vartheta + (\pi - \vartheta)\cos\vartheta \big). \end{aligned} \tag{2.4} $$

# %%
norms = np.outer(*2 * [np.linalg.norm(X, axis=1)])
angle = np.arccos(np.clip(X @ X.T / norms, -1, 1))
H = norms * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (np.pi * D)
assert np.allclose(H, rfe.relu_kernel(X))

widths = np.array([16, 64, 256, 1024, 4096])
kernel_error = np.array(
    [[np.std(Phi @ Phi.T - H) for N in widths for Phi in features(N, X)] for _ in range(trials)]
)
slopes = np.polyfit(np.log(widths), np.log(kernel_error.T), 1)[0]
assert verify.agrees(slopes, -1 / 2, label="exponent of N in the kernel's error, against −1/2")

# %% [markdown]
# As $N \to \infty$, every member therefore becomes the same predictor: **kernel ridge regression** with $H$.
#
# ## The spectrum
#
# A kernel can be diagonalised like a symmetric matrix. There are **eigenvalues** $\eta_1 \ge \eta_2 \ge \dots \ge 0$
# and functions $\theta_t(x)$, the **modes**, which are uncorrelated over the inputs and have mean square $\eta_t$,
# such that
#
# $$ H(x, x') = \sum_t \theta_t(x)\,\theta_t(x'), \qquad f_*(x) = \sum_t \bar w_t\,\theta_t(x). \tag{2.5} $$
#
# The second equation defines the target's **weights** $\bar w_t$. Any part of the target that the modes cannot express
# counts as noise, in $\sigma^2$. Mode $t$ holds the part $\bar w_t^2 \eta_t$ of the
# target's mean square, which we call its **power**. Eigenvalues, weights and $\sigma^2$ together are a **task**. The
# number of non-zero eigenvalues is its **rank**.
#
# To see a task exactly, pretend that our 1,200 training images are all the images in the world. Then eq. (2.5) is the
# eigendecomposition of the kernel matrix divided by 1,200.

# %%
n = len(data.X)
eta, vectors = (part[..., ::-1] for part in np.linalg.eigh(rfe.relu_kernel(data.X) / n))
theta = vectors * np.sqrt(n * eta)  # theta[p, t] is mode t at image p
w_bar = theta.T @ data.y / (n * eta)

assert np.allclose(theta @ w_bar, data.y)
assert np.isclose(np.sum(w_bar**2 * eta), 1)  # the powers add up to the mean of y²
digits_task = rfe.spectrum(eta, w_bar)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
left, middle, right = plotting.panels(3, xscale="log", yscale="log")
plotting.simulation(left, widths, kernel_error, label="measured")
plotting.reference(left, widths, kernel_error[:, 0].mean() * (widths / 16) ** -0.5, label=r"$N^{-1/2}$")
left.set(xlabel="features N", ylabel=r"scatter of $\hat H - H$")
plotting.plain_ticks(left.yaxis)
left.legend()
middle.plot(np.arange(1, n + 1), eta, ".", markersize=2)
middle.set(xlabel="mode t", ylabel=r"eigenvalue $\eta_t$")
right.plot(np.arange(1, n + 1), np.cumsum((w_bar**2 * eta)[::-1])[::-1], ".", markersize=2)
_ = right.set(xlabel="mode t", ylabel="power in modes t and beyond", ylim=(1e-3, 1.5))

# %% [markdown]
# **Figure 2.1.** The random kernel's error falls with the number of features (left), the digits' eigenvalues fall over
# several decades (middle), and the target's power is spread over hundreds of modes (right). The last few hundred modes
# drop off only because this world ends at 1,200 images. In every figure, markers with bars are the mean and one
# standard deviation over trials.
#
# Straight lines on such axes are **power laws**, and they serve as the book's standard task:
#
# $$ \eta_t \propto t^{-\alpha}, \qquad \bar w_t^2 \eta_t \propto t^{-(1 + 2\alpha r)}, \tag{2.6} $$
#
# each scaled to sum to 1. The **capacity** exponent $\alpha > 1$ says how fast the kernel's modes fade. The **source**
# exponent $r > 0$ says how much of the target lies in the first modes: large $r$ is an easy task.
# `rfe.power_law(alpha, r)` makes one.
#
# ## Gaussian universality
#
# A feature is a function of $x$, so it too can be expanded in the modes: $\psi_n(x) = \sum_t Z_{nt}\,\theta_t(x)$.
# For $\hat H$ to average to $H$, the random coefficients $Z_{nt}$ must be uncorrelated with mean square 1.
#
# So far all is exact, but the distributions of $Z$ and $\theta(x)$ are hopelessly complicated. **Gaussian
# universality** is the assumption that only their second moments matter for the risk. If so, we may replace both by
# Gaussians:
#
# $$ \begin{gathered} \theta \sim \mathcal{N}(0, \Lambda), \quad \Lambda = \operatorname{diag}(\eta), \qquad y = \bar w \cdot \theta + \text{noise}, \\ \psi = Z\theta, \quad Z_{nt} \sim \mathcal{N}(0, 1). \end{gathered} \tag{2.7} $$
#
# This **Gaussian model** has no images, no ReLU and no $\pm 1$ labels. Can it really have the same risk? We train
# both, drawing real images with replacement from the small world whose task we know. An assumption comes with no error
# bound, so we set the bar beforehand: we call it useful if it is right to 10%, beyond what chance explains.

# %%
world = rfe.Dataset(np.tile(data.X, (20, 1)), np.tile(data.y, 20), data.X, data.y)
N_values = np.rint(P * np.array([0.125, 0.25, 0.5, 1, 2, 4])).astype(int)
sizes = {"P": P, "N": np.tile(N_values, 2), "K": np.repeat([1, 3], 6), "ridge": ridge}

real = rfe.simulate(world, **sizes, trials=trials, seed=seed).mse.squeeze()
gaussian = rfe.simulate(digits_task, **sizes, trials=trials, seed=seed + 1).mse.squeeze()

gap = (real - gaussian) / gaussian.mean("trial")
print(f"digits against Gaussian: median gap {abs(gap.mean('trial')).median():.1%}")
assert np.all(abs(gap.mean("trial")) < 0.10 + verify.margin(gap))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axes = plotting.panels(2, sharey=True, xscale="log", xlabel="features each, N", ylabel="risk")
for ax, K in zip(axes, [1, 3], strict=True):
    plotting.simulation(ax, N_values / 1.04, real[:, real.K == K], label="digits, ReLU features")
    plotting.simulation(ax, N_values * 1.04, gaussian[:, real.K == K], fmt="s", label="Gaussian model")
    plotting.plain_ticks(ax.xaxis)
    ax.set_title(f"K = {K}")
_ = axes[1].legend()

# %% [markdown]
# **Figure 2.2.** Real digits and a Gaussian model with the same task have nearly the same risk at every width, for one
# member (left) and for three (right). Both are simulations; the markers are shifted sideways a little to keep them
# apart.
#
# ## The risk concentrates
#
# The risk in eq. (2.3) is a random number: it depends on which examples and which directions were drawn. But it
# depends only a little on each of many independent draws, and such quantities hardly fluctuate.
#
# To watch that happen, we grow a problem in proportion. There are always $N = P/2$ features in each of two members,
# and $2P$ modes whose eigenvalues and powers keep the same profile.


# %%
def proportional_task(P: int) -> rfe.Task:
    eigenvalues = np.repeat([1.0, 0.05], [P // 4, 7 * P // 4]) / P
    power = np.repeat([3.2, 0.8 / 7], [P // 4, 7 * P // 4]) / P
    return rfe.spectrum(eigenvalues, np.sqrt(power / eigenvalues), noise_var=0.1)


scales = np.array([16, 32, 64, 128, 256])
runs = [
    rfe.simulate(proportional_task(P), P=P, N=P // 2, K=2, ridge=0.05, trials=4 * trials, seed=seed + P)
    for P in scales
]
risks = np.stack([run.mse.squeeze() for run in runs], axis=1)
limit = rfe.risk(proportional_task(256), P=256, N=128, K=2, ridge=0.05).total

# If the scatter falls as 1/√P, these have the same mean at every size, up to corrections of order 1/N.
rescaled = abs(risks - risks.mean(axis=0)) * np.sqrt(scales)
assert verify.agrees(rescaled, np.full(5, rescaled.mean()), allowance=2 / scales, label="scatter × √P")
assert verify.agrees(risks[:, -1], limit, allowance=2 / 128, label="risk at P = 256, against the formula")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
ax = plotting.panels(xscale="log", xlabel="size of the problem, P", ylabel="risk")
jitter = np.exp(rng.uniform(-0.1, 0.1, risks.shape))
ax.plot((scales * jitter).ravel(), risks.ravel(), ".", alpha=0.5, label="one trial")
plotting.theory(ax, [13, 310], [limit, limit], label="deterministic equivalent")
plotting.plain_ticks(ax.xaxis, [1], base=2)
_ = ax.legend()

# %% [markdown]
# **Figure 2.3.** The risks of single trials crowd ever closer around one value as all sizes grow together. Their
# scatter falls as $P^{-1/2}$.
#
# That value is the **deterministic equivalent** of the risk. We write $\simeq$ for "equal up to a relative error that
# vanishes as the sizes grow". The line in Figure 2.3 came from `rfe.risk`, which trains nothing and sees only the
# task and the four numbers $P$, $N$, $K$ and $\lambda$. [Chapter 3](03_fixed_point.ipynb) derives it.
#
# ## Where it stops holding
#
# From here on, every theorem is about the deterministic equivalent of the Gaussian model. Two things can separate it
# from your experiment. Sizes can be too small, which chapter 3 quantifies. And universality can fail, as it does for
# [inputs with heavy tails](11_limits.ipynb#when-the-data-is-not-gaussian-enough). For a single member,
# [Defilippis, Loureiro and Misiakiewicz (2024)](reference/bibliography.md) prove an error bound without assuming
# Gaussian features.
#
# ## Exercises
#
# **1.** Show that the eigenvalues add up to the mean of $|x|^2/D$, and check it on the digits.

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# By eq. (2.5), Σ η is the mean of H(x, x). At ϑ = 0, eq. (2.4) gives H(x, x) = |x|²/D.
print(f"sum of the eigenvalues {eta.sum():.6f}, mean of |x|²/D {np.mean(data.X**2):.6f}")
assert np.isclose(eta.sum(), np.mean(data.X**2))

# %% [markdown]
# **2.** You multiply all inputs by 10. Which ridge now gives the same predictions as before?

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# ReLU features scale with their input, so Φ grows by 10 and ΦᵀΦ by 100. The ridge must keep pace:
# it has the units of the eigenvalues, and "a small ridge" means nothing without them.
Phi, Phi_large = features(50, X, 10 * X)
assert np.allclose(Phi @ rfe.ridge_path(Phi, y, ridge), Phi_large @ rfe.ridge_path(Phi_large, y, 100 * ridge))
