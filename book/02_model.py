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
# # 2. The model
#
# Averaging several models is one of the most common ways to improve a prediction. A random forest averages
# many trees, and a deep ensemble averages several neural networks that were trained from different random
# starts. We want to know whether that is a good use of a budget, but the test error of such models is very
# hard to calculate. Is there a model that resembles them, and is simple enough to solve?
#
# There is: take a two-layer neural network, and freeze its first layer at its random initial values. Training
# the second layer is then just ridge regression. This **random-feature model** keeps the two things that our
# question needs. It has a width, which we pay for, and it has randomness, which averaging can reduce. What it
# gives up is the ability to learn its features.
#
# **You need** ridge regression and the eigendecomposition of a symmetric matrix. **You will learn** to build
# a random-feature ensemble in a few lines, and then the three simplifications that make its test error
# calculable:
#
# 1. Infinitely many features give a **kernel**, and the kernel's **spectrum** describes the learning problem.
# 2. Data with many inputs often gives the same test error as **Gaussian** data with that spectrum.
# 3. As all sizes grow together, the test error stops being random. It has a **deterministic equivalent**,
#    which is the formula that the next chapters derive.

# %% tags=["parameters"]
seed = 0
P = 100  # training samples
ridge = 0.1
trials = 20

# %%
from functools import cache

import numpy as np
from sklearn.linear_model import Ridge

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_model() -> None:
    ax = plotting.panels(figsize=(8.4, 4.0), xlim=(-0.9, 9.9), ylim=(-3.5, 3.9))
    ax.axis("off")
    centred = {"ha": "center", "va": "center"}
    inputs = [-0.7, 0, 0.7]

    def node(x: float, y: float, name: str, color: str) -> None:
        ax.plot(x, y, "o", markersize=27, color=color, markerfacecolor="white", markeredgewidth=1.5)
        ax.text(x, y, name, fontsize=12, **centred)

    for middle, name in [(2.1, "1"), (0.1, "2"), (-2.4, "K")]:
        units = middle + np.linspace(-0.6, 0.6, 4)
        for unit in units:
            for entry in inputs:
                ax.plot([0, 3], [entry, unit], color=plotting.GREY, linewidth=0.5, alpha=0.6)
            ax.plot([3, 6], [unit, middle], color="C0", linewidth=1.2)
        ax.plot([3] * 4, units, "o", markersize=9, color=plotting.GREY)
        ax.plot([6, 8.8], [middle, 0], color="C1")
        node(6, middle, f"$f_{name}$", "C0")
    ax.plot([0] * 3, inputs, "o", markersize=9, color="black")
    node(8.8, 0, r"$\frac{1}{K}\Sigma$", "C1")
    for x in (3, 6):
        ax.text(x, -1.15, r"$\vdots$", fontsize=14, **centred)
    for x, title in [
        (0, "one input\n$x$"),
        (3, "$N$ random features\nfor each member"),
        (6, "$K$ members'\npredictions"),
        (8.8, "the ensemble's\nprediction"),
    ]:
        ax.text(x, 3.45, title, **centred)
    ax.text(1.2, -3.0, "random directions,\nnever trained", color="0.35", **centred)
    ax.text(4.7, -3.25, "ridge regression", color="C0", **centred)
    ax.text(7.9, -2.1, "plain average", color="C1", **centred)


draw_model()

# %% [markdown]
# **Figure 2.1.** An ensemble sends one input to $K$ members, each a ridge regression on $N$ random features
# of its own, and averages their predictions. Only the blue weights are trained, and each member is trained
# separately.
#
# ## Ridge regression on random features
#
# We begin with one member. We have $P$ training examples $(x_i, y_i)$, with inputs $x_i \in \mathbb{R}^D$ and
# labels $y_i = f_*(x_i) + \text{noise}$. The function $f_*$ is the **target** that we hope to learn, and the
# noise has variance $\sigma^2$.
#
# The frozen first layer consists of $N$ random directions $v_j$, whose entries are independent Gaussians of
# mean zero and variance $2/D$. Each direction gives one ReLU unit, or **feature**,
# $\psi_j(x) = \max(v_j \cdot x, 0)$.
#
# The second layer, or readout, is a vector of weights $w$. Let $\Phi$ be the $P \times N$ matrix with the
# entries $\psi_j(x_i)/\sqrt{N}$, which has a row for each example. A **member** chooses $w$ to minimise
# $|y - \Phi w|^2 + \lambda |w|^2$, so its prediction and its weights are
#
# $$ f(x) = \frac{w \cdot \psi(x)}{\sqrt{N}}, \qquad w = (\Phi^\top \Phi + \lambda I)^{-1} \Phi^\top y. \tag{2.1} $$
#
# We divide by $\sqrt{N}$ so that a row of $\Phi$ keeps about the same length as $N$ grows. A given **ridge**
# $\lambda$ then has a sensible limit as the model widens. Notice also that the loss is a sum over the
# examples and not a mean, which makes $\lambda$ the same as scikit-learn's `alpha`.
#
# Let us train a member on real data: scikit-learn's 8 × 8 images of handwritten digits, with the label $+1$
# for 0 to 4 and $-1$ for 5 to 9.

# %%
data = rfe.digits(seed)
X = data.X[:P]
y = data.y[:P]
D = X.shape[1]


def features(N: int, *inputs: np.ndarray) -> list[np.ndarray]:
    """Draw N directions, and return Φ for each set of inputs."""
    directions = rng.normal(0, np.sqrt(2 / D), (D, N))
    return [np.maximum(rows @ directions, 0) / np.sqrt(N) for rows in inputs]


# %%
Phi, Phi_test = features(300, X, data.X_test)
w = np.linalg.solve(Phi.T @ Phi + ridge * np.eye(300), Phi.T @ y)
primal = Phi_test @ w
print(f"mean squared error on the test images: {np.mean((primal - data.y_test) ** 2):.3f}")

# %% [markdown]
# Equation (2.1) is called the **primal form**, and it inverts an $N \times N$ matrix. There is a second form,
# which will show us what happens when $N$ is very large. The products
# $(\Phi^\top\Phi + \lambda I)\,\Phi^\top$ and $\Phi^\top(\Phi\Phi^\top + \lambda I)$ are equal, as you can
# see by multiplying them out. Moving each bracket to the other side gives the **push-through identity**,
#
# $$ \big( \Phi^\top\Phi + \lambda I \big)^{-1} \Phi^\top = \Phi^\top \big( \Phi\Phi^\top + \lambda I \big)^{-1}. $$
#
# So we may invert a $P \times P$ matrix instead. Putting this into eq. (2.1) gives the **kernel form**, in
# which the features appear only through their inner products $\hat H$:
#
# $$ f(x) = \hat h(x) \cdot (\Phi\Phi^\top + \lambda I)^{-1} y, \qquad \hat H(x, x') = \frac1N \sum_{j=1}^N \psi_j(x)\,\psi_j(x'). \tag{2.2} $$
#
# Here the vector $\hat h(x)$ has the entries $\hat H(x, x_i)$, which measure how similar $x$ is to each
# example. The matrix $\Phi\Phi^\top$ holds the same similarities between pairs of examples.

# %%
kernel_form = Phi_test @ Phi.T @ np.linalg.solve(Phi @ Phi.T + ridge * np.eye(P), y)
print(f"largest difference between the two forms' predictions: {abs(kernel_form - primal).max():.0e}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose(primal, Ridge(alpha=ridge, fit_intercept=False).fit(Phi, y).predict(Phi_test)), (
    "our predictions differ from those of scikit-learn's Ridge"
)
assert np.allclose(w, rfe.ridge_path(Phi, y, ridge)), "our weights differ from those of rfe.ridge_path"
assert np.allclose(kernel_form, primal), "the kernel form and the primal form predict differently"

# %% [markdown]
# ## The ensemble and its risk
#
# An **ensemble** trains $K$ members and averages their predictions, as in Figure 2.1. All the members see the
# *same* examples and use the *same* ridge, so they differ only in their random directions. Together they use
# $M = KN$ features, which we call the **budget**.
#
# We judge an ensemble by its mean squared error on a new, noisy example. This is known as the
# **generalization error**, the test error or the **risk**, and we will usually say risk. It is the paper's
# eq. 10:
#
# $$ E^K = \mathbb{E}_x \Big[ \big( \tfrac1K \textstyle\sum_k f_k(x) - f_*(x) \big)^2 \Big] + \sigma^2. \tag{2.3} $$
#
# The superscript counts the members, and is not a power. The term $\sigma^2$ is the noise in the new label,
# which no model can predict. For a sense of scale, when the labels are $\pm 1$, always predicting zero has
# risk 1.
#
# With such labels we may also want to name a class. There are two ways to do so, both studied by [Loureiro et
# al. (2022)](reference/bibliography.md#Random-features-and-linear-ensembles). We can take the sign of the
# **average score**, which is the sign of $\sum_k f_k$, or hold a **majority vote**, which is the sign of
# $\sum_k \operatorname{sign} f_k$. The fraction of classes that a rule gets wrong is its **0-1 loss**, and a
# tie counts as half an error.


# %%
def member_scores(N: int, K: int) -> np.ndarray:
    """Train K members on fresh examples, and return their predictions on the test images."""
    rows = rng.choice(len(data.X), P, replace=False)
    members = [features(N, data.X[rows], data.X_test) for _ in range(K)]
    return np.array([test @ rfe.ridge_path(train, data.y[rows], ridge) for train, test in members])


def losses(scores: np.ndarray) -> list[float]:
    average = scores.mean(axis=0)
    votes = np.sign(scores).sum(axis=0)
    wrong = [np.mean(1 - np.sign(guess) * data.y_test) / 2 for guess in (average, votes)]
    return [np.mean((average - data.y_test) ** 2), *wrong]


# %% [markdown]
# The library's `rfe.simulate` runs this same experiment faster, and the rest of the book relies on it. So we
# run both, and compare them. In the table, `mse` is the risk, and `zero_one_average` and `zero_one_vote` are
# the two 0-1 losses.

# %%
by_hand = np.array([losses(member_scores(N=P // 2, K=5)) for _ in range(7 * trials)])
result = rfe.simulate(data, P=P, N=P // 2, K=[1, 5], ridge=ridge, trials=7 * trials, seed=seed).squeeze()
result.mean("trial").to_dataframe().set_index("K")[list(result)].round(3)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
of_five = result.isel(ensemble=1).to_dataarray().values.T
assert verify.agrees(
    1 + (by_hand - of_five) / of_five.mean(axis=0),
    np.ones(3),
    label="Our loop's losses, against rfe.simulate",
), "our loop and rfe.simulate measure different losses"

# %% [markdown]
# Five members beat one by every measure, but they also use five times as many features. The fair comparison
# is with *one member five times as wide*, and that comparison is the subject of this book.
#
# To see what averaging does, try it on a curve. At $N = 6$ each member is crude in its own way, so their
# errors partly cancel and the average is better than a typical member. Now raise $N$. The members draw
# together, until averaging has almost nothing left to do. The second chart subtracts the average from each
# member, to show what still sets them apart.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
grid = np.linspace(-2, 2, 81)
toy_x = np.linspace(-1.9, 1.9, 20)
toy_rng = np.random.default_rng(seed)
toy_y = np.sin(2.5 * toy_x) + 0.2 * toy_rng.standard_normal(20)


@cache
def toy_fit(N: int, member: int) -> np.ndarray:
    """A wider member keeps the directions of a narrower one."""
    directions = np.random.default_rng([seed, member]).standard_normal((N, 2)).T
    train, test = (np.maximum(np.c_[x, np.ones_like(x)] @ directions, 0) / np.sqrt(N) for x in (toy_x, grid))
    return test @ rfe.ridge_path(train, toy_y, 1e-5)


def draw_members(N: int, K: int) -> list[Panel]:
    def broken_line(rows: np.ndarray, label: str) -> Curve:
        return Curve(np.tile([*grid, np.nan], K), np.c_[rows, np.full(K, np.nan)].ravel(), label, "reference")

    fits = np.array([toy_fit(N, member) for member in range(1, K + 1)])
    mean = fits.mean(axis=0)
    curves = [
        broken_line(fits, "members"),
        Curve(grid, mean, "ensemble"),
        Curve(toy_x, toy_y, "training data", "points"),
    ]
    spread = broken_line(fits - mean, f"members, typically {np.sqrt(fits.var(axis=0).mean()):.2f} away")
    return [
        Panel("input x", "prediction f(x)", curves, ylim=(-2, 2)),
        Panel("input x", "member minus ensemble", [spread], ylim=(-1, 1)),
    ]


explorer = Explorer(
    draw_members,
    N=Slider("features each, N", [3, 6, 12, 20, 50, 200], start=6, most=2000),
    K=Slider("members K", [1, 2, 4, 8, 16], start=8, most=256),
)
explorer

# %% [markdown]
# ## The kernel limit
#
# Why do wide members agree with each other? By eq. (2.2), a member depends on its directions only through
# $\hat H$, which is an average of $N$ independent terms. By the law of large numbers, $\hat H$ converges to
# its expectation $H$, with an error of order $1/\sqrt{N}$. So as $N \to \infty$ every member becomes the same
# predictor, which is **kernel ridge regression** with the **kernel** $H$.
#
# For ReLU features we can calculate $H$. It is the mean of $\psi(x)\,\psi(x')$ over a direction $v$, and only
# the part of $v$ in the plane of $x$ and $x'$ matters. Describe that part in polar coordinates. Its squared
# length has the mean $4/D$, and its angle $\beta$ is uniform, with the density $1/2\pi$. Place $x$ at the
# angle zero, and $x'$ at an angle $\vartheta$ of at most $\pi$. A feature is non-zero when its direction is
# within a right angle of its input, so both are non-zero when $\vartheta - \pi/2 < \beta < \pi/2$. Therefore
#
# $$ \begin{aligned} H(x, x') &= \frac{4|x||x'|}{2\pi D} \int_{\vartheta - \pi/2}^{\pi/2} \cos\beta \, \cos(\beta - \vartheta) \, \mathrm{d}\beta \\ &= \frac{|x||x'|}{\pi D} \big( \sin\vartheta + (\pi - \vartheta)\cos\vartheta \big). \end{aligned} \tag{2.4} $$
#
# This is the **arc-cosine kernel**, named for the way in which $\vartheta$ is computed from the inputs. It is
# also called the neural network Gaussian process kernel, or **NNGP kernel**, because it is the covariance of
# the output of an infinitely wide network whose weights are all random.

# %%
lengths = np.linalg.norm(X, axis=1)
norms = np.outer(lengths, lengths)
angle = np.arccos(np.clip(X @ X.T / norms, -1, 1))
H = norms * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (np.pi * D)

# %% [markdown]
# Do real features approach $H$ at the promised rate? We measure the scatter of their kernel around it at
# several widths, and fit the exponent of $N$.


# %%
def kernel_scatter(N: int) -> float:
    (Phi,) = features(N, X)
    return np.std(Phi @ Phi.T - H)


widths = np.array([16, 64, 256, 1024, 4096])
kernel_error = np.array([[kernel_scatter(N) for N in widths] for _ in range(2 * trials)])
slopes = np.polyfit(np.log(widths), np.log(kernel_error.T), 1)[0]
print(f"the kernel's error goes as N to the power {slopes.mean():.2f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose(H, rfe.relu_kernel(X)), "our kernel matrix differs from rfe.relu_kernel"
assert verify.agrees(slopes, -1 / 2, label="The exponent −1/2"), "the kernel's error does not fall as 1/√N"

# %% [markdown]
# ## The spectrum
#
# Ridge regression is easiest to understand in the eigenbasis of its covariance, where we can ask how well it
# learns each direction. A kernel has such a basis too. **Mercer's theorem** says that it can be diagonalised
# like a symmetric matrix, with functions in the place of eigenvectors. We call these functions $\theta_t(x)$
# the **modes**, and expand both the kernel and the target in them:
#
# $$ H(x, x') = \sum_t \theta_t(x)\,\theta_t(x'), \qquad f_*(x) = \sum_t \bar w_t\,\theta_t(x). \tag{2.5} $$
#
# Each mode has an **eigenvalue** $\eta_t \ge 0$, and we number them from the largest down. We have scaled
# each mode so that its mean square over the inputs is $\eta_t$. The modes are also **orthogonal**, which
# means that the product of two different ones averages to zero. If $\theta$ is the vector of all the modes at
# a random input, both facts fit in one equation:
#
# $$ \mathbb{E}_\theta \big[ \theta\,\theta^\top \big] = \Lambda = \operatorname{diag}(\eta). $$
#
# The second half of eq. (2.5) defines the target's **weights** $\bar w_t$. Because the modes are orthogonal,
# the target's mean square is a sum over them, to which mode $t$ contributes $\bar w_t^2 \eta_t$. We call that
# the mode's **power**. If the modes cannot express some part of the target, we count that part as noise, and
# add it to $\sigma^2$.
#
# The eigenvalues, the weights and $\sigma^2$ are all that the theory will need to know about a learning
# problem, so we call them a **task**. The number of non-zero eigenvalues is the task's **rank**. It can be
# infinite, and should not be confused with $D$, the dimension of an input.
#
# **The running example.** One task, small enough for a blackboard, will accompany us up to chapter 7. It has
# 20 equal modes, a target that weights them all alike, and no noise:
#
# $$ \eta_t = \frac{1}{20}, \qquad \bar w_t = 1, \qquad \sum_t \bar w_t^2 \eta_t = 20 \times \frac{1}{20} = 1. $$
#
# Its rank is 20, and each mode holds a twentieth of the power. A model that learns nothing has risk 1, and a
# model that learns every mode has risk 0. In code, this task is `rfe.spectrum(np.full(20, 1 / 20),
# np.ones(20))`.
#
# What does a real task look like? To see one exactly, pretend that our 1,200 training images are all the
# images in the world. A function is then a vector with one entry for each image, and eq. (2.5) is the
# eigendecomposition of the kernel matrix divided by 1,200.

# %%
n = len(data.X)
rising = np.linalg.eigh(rfe.relu_kernel(data.X) / n)
eta = rising.eigenvalues[::-1]
theta = rising.eigenvectors[:, ::-1] * np.sqrt(n * eta)  # theta[i, t] is mode t at image i
w_bar = theta.T @ data.y / (n * eta)
digits_task = rfe.spectrum(eta, w_bar)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose(theta @ w_bar, data.y), "the modes times their weights do not give back the labels"
# The powers add up to the mean of y².
assert np.isclose(np.sum(w_bar**2 * eta), 1), "the modes' powers do not sum to 1"


def draw_spectrum() -> None:
    left, middle, right = plotting.panels(3, xscale="log", yscale="log")
    plotting.simulation(left, widths, kernel_error, label="measured")
    plotting.reference(left, widths, kernel_error[:, 0].mean() * (widths / 16) ** -0.5, label=r"$N^{-1/2}$")
    left.set(xlabel="features N", ylabel=r"scatter of $\hat H - H$")
    plotting.plain_ticks(left.yaxis)
    left.legend()
    middle.plot(np.arange(1, n + 1), eta, ".", markersize=2)
    middle.set(xlabel="mode t", ylabel=r"eigenvalue $\eta_t$")
    right.plot(np.arange(1, n + 1), np.cumsum((w_bar**2 * eta)[::-1])[::-1], ".", markersize=2)
    right.set(xlabel="mode t", ylabel="power in modes t and beyond", ylim=(1e-3, 1.5))


draw_spectrum()

# %% [markdown]
# **Figure 2.2.** The random kernel's error falls with the number of features (left), the digits' eigenvalues
# fall over several decades (middle), and the target's power is spread over hundreds of modes (right). The
# last few hundred modes drop off because this world ends at 1,200 images. Unless a caption says otherwise,
# markers with bars are the mean and one standard deviation over trials.
#
# Unlike the running example, the digits have a few strong modes and a long tail of weak ones. A straight line
# on these logarithmic axes is a **power law**, and power laws serve as the book's standard task for
# simulations:
#
# $$ \eta_t \propto t^{-\alpha}, \qquad \bar w_t^2 \eta_t \propto t^{-(1 + 2\alpha r)}. \tag{2.6} $$
#
# We scale the eigenvalues and the powers so that each set sums to 1. Following [Caponnetto and De Vito
# (2007)](reference/bibliography.md#Random-features-and-linear-ensembles), the **capacity exponent**
# $\alpha > 1$ says how fast the kernel's modes fade. The **source exponent** $r > 0$ says how much of the
# target lies in the first modes, so a large $r$ makes an easy task. Its odd-looking place in the exponent
# makes the power beyond mode $t$ proportional to $\eta_t^{2r}$. The function `rfe.power_law(alpha, r)` builds
# such a task.
#
# ## Features in terms of modes
#
# The modes describe infinitely many features, but a member has only $N$. How do those relate to the modes? A
# feature is a function of $x$, so we can expand it just as we expanded the target:
#
# $$ \psi_j(x) = \sum_t Z_{jt}\,\theta_t(x). $$
#
# The coefficients $Z_{jt}$ are random, because they depend on the direction $v_j$. In other words, **each
# feature is a random mixture of the modes**. Putting the expansion into eq. (2.2) gives
#
# $$ \hat H(x, x') = \theta(x) \cdot \frac{Z^\top Z}{N}\, \theta(x'). $$
#
# On average this must be the $H$ of eq. (2.5), so the matrix in the middle must average to the identity. That
# is, the coefficients are **orthonormal** over the random directions: each has mean square 1, and the product
# of two different ones has mean zero.
#
# You can also read the expansion as a singular value decomposition, as the paper's appendix A.1 does for
# operators. Imagine a table of the features' values, with a row for every direction and a column for every
# input. Its left singular vectors are the columns of $Z$, its singular values are the $\sqrt{\eta_t}$, and
# its right singular vectors are the modes divided by $\sqrt{\eta_t}$.
#
# Here is $Z^\top Z/N$ for real ReLU features, on the digits' first few modes.

# %%
(Phi_world,) = features(4000, data.X)
Z = np.sqrt(4000) * Phi_world.T @ theta[:, :5] / (n * eta[:5])
print((Z.T @ Z / 4000).round(2))
print("means of the first five coefficients:", abs(Z.mean(axis=0)).round(2))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
products = Z[:, :, None] * Z[:, None, :]

assert np.all(abs(products.mean(axis=0) - np.eye(5)) < verify.margin(products)), (
    "the features' coefficients do not have the covariance I"
)

# %% [markdown]
# ## Gaussian universality
#
# So far everything has been exact. We have rewritten the problem in terms of two random objects: the modes
# $\theta(x)$ at a random input, and the coefficients $Z$ of random features. We know the second moments of
# both, but their full distributions are hopelessly complicated. They do not even have mean zero. The digits'
# first mode is nearly constant, and the first coefficient has a large mean, as we have just seen.
#
# **Gaussian universality** is the assumption that none of this matters, because the risk depends only on the
# second moments. It is in the spirit of the central limit theorem, by which a sum of many small terms forgets
# the details of each. If it holds, we may replace both objects by Gaussians with the same second moments:
#
# $$ \begin{gathered} \theta \sim \mathcal{N}(0, \Lambda), \quad \Lambda = \operatorname{diag}(\eta), \qquad y = \bar w \cdot \theta + \text{noise}, \\ \psi = Z\theta, \quad Z_{jt} \sim \mathcal{N}(0, 1). \end{gathered} \tag{2.7} $$
#
# We call this the **Gaussian model**, and it is the model that the book solves. To draw from it, we need
# nothing but a task.

# %%
standard = rfe.power_law(alpha=1.5, r=0.5, modes=200, noise_var=0.1)


def gaussian_sample(P: int, N: int) -> tuple[np.ndarray, ...]:
    Theta = rng.standard_normal((P, 200)) * np.sqrt(standard.eigenvalues)
    noise = np.sqrt(standard.noise_var) * rng.standard_normal(P)
    Z = rng.standard_normal((N, 200))
    return Theta, noise, Z, Theta @ standard.weights + noise, Theta @ Z.T


# %% [markdown]
# In this model a member's prediction is a combination of the modes, with the weights $Z^\top w/\sqrt{N}$.
# Since the modes are orthogonal, its risk is a sum over them, and we need no test set:
#
# $$ E^1 = \sum_t \eta_t \Big( \frac{(Z^\top w)_t}{\sqrt{N}} - \bar w_t \Big)^2 + \sigma^2. $$
#
# When `rfe.simulate` is given a task in place of a data set, this is the model that it trains.


# %%
def gaussian_risk(P: int, N: int) -> float:
    *_, Z, y, psi = gaussian_sample(P, N)
    fit = Z.T @ rfe.ridge_path(psi / np.sqrt(N), y, ridge) / np.sqrt(N)
    return (fit - standard.weights) ** 2 @ standard.eigenvalues + standard.noise_var


written_out = np.array([gaussian_risk(P, 30) for _ in range(15 * trials)])
packaged = rfe.simulate(standard, P=P, N=30, ridge=ridge, trials=15 * trials, seed=seed).mse.values.ravel()
print(f"mean risk: {written_out.mean():.3f} by our loop, and {packaged.mean():.3f} by rfe.simulate")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(
    1 + (written_out - packaged) / packaged.mean(), 1, label="Our loop's risk, against rfe.simulate"
), "our Gaussian loop and rfe.simulate measure different risks"

# %% [markdown]
# The Gaussian model has no images, no ReLU and no $\pm 1$ labels. Can it really have the same risk as the
# real thing? Let us train both. We draw real images, with replacement, from the small world whose task we
# found above, and we give that same task to the Gaussian model. We will call the assumption useful if, apart
# from chance, it is right to 10% at each size and to 5% on average.

# %%
world = rfe.Dataset(np.tile(data.X, (20, 1)), np.tile(data.y, 20), data.X, data.y)
N_values = np.rint(P * np.array([0.125, 0.25, 0.5, 1, 2, 4])).astype(int)
sizes = {"P": P, "N": np.tile(N_values, 2), "K": np.repeat([1, 3], 6), "ridge": ridge}

real = rfe.simulate(world, **sizes, trials=4 * trials, seed=seed).mse.squeeze()
gaussian = rfe.simulate(digits_task, **sizes, trials=4 * trials, seed=seed + 1).mse.squeeze()

# %% jupyter={"source_hidden": true} tags=["hide-input"]
ratio = 1 + (real - gaussian) / gaussian.mean("trial")
bars = {"each": 0.10, "average": 0.05}
assert verify.agrees(ratio, np.ones(12), allowance=bars["each"], label="The digits' risk at each size"), (
    "a risk on the digits is too far from the Gaussian model's"
)
assert verify.agrees(ratio.mean("ensemble"), 1, allowance=bars["average"], label="Averaged over the sizes"), (
    "the mean risk on the digits is too far from the Gaussian model's"
)


def draw_universality() -> None:
    axes = plotting.panels(2, sharey=True, xscale="log", xlabel="features each, N", ylabel="risk")
    for ax, K in zip(axes, [1, 3], strict=True):
        plotting.simulation(ax, N_values / 1.04, real[:, real.K == K], label="digits, ReLU features")
        plotting.simulation(ax, N_values * 1.04, gaussian[:, real.K == K], fmt="s", label="Gaussian model")
        plotting.plain_ticks(ax.xaxis)
        ax.set_title(f"K = {K}")
    axes[1].legend()


draw_universality()

# %% [markdown]
# **Figure 2.3.** Real digits and a Gaussian model with the same task have nearly the same risk at each of
# these widths, for one member (left) and for three (right). The median gap is 3.3%, and the largest is 6.2%.
# Both are simulations at one ridge; the markers are shifted sideways a little to keep them apart.
#
# ## The risk concentrates
#
# One obstacle remains. The risk in eq. (2.3) is a random number, since it depends on which examples and which
# directions were drawn, so no formula could give it exactly. But a quantity that depends only a little on
# each of many independent draws hardly fluctuates. We say that it **concentrates**; physicists call it
# self-averaging.
#
# To watch this happen, we let all the sizes of a problem grow in proportion. With $P$ examples, we use two
# members of $N = P/2$ features each, and $2P$ modes whose eigenvalues and powers keep the same profile.


# %%
def proportional_task(P: int) -> rfe.Task:
    eigenvalues = np.repeat([1.0, 0.05], [P // 4, 7 * P // 4]) / P
    power = np.repeat([3.2, 0.8 / 7], [P // 4, 7 * P // 4]) / P
    return rfe.spectrum(eigenvalues, np.sqrt(power / eigenvalues), noise_var=0.1)


scales = np.array([16, 32, 64, 128, 256])
runs = [
    rfe.simulate(proportional_task(P), P=P, N=P // 2, K=2, ridge=0.05, trials=10 * trials, seed=seed + P)
    for P in scales
]
risks = np.stack([run.mse.squeeze() for run in runs], axis=1)
limit = rfe.risk(proportional_task(256), P=256, N=128, K=2, ridge=0.05).total
print("scatter of the risk at each size:", risks.std(axis=0).round(3))

# %% [markdown]
# If the risk behaves like a mean of $P$ independent terms, its scatter should shrink by a factor of
# $\sqrt{2}$ each time that $P$ doubles. And the trials should close in on a single value.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
deviations = abs(risks - risks.mean(axis=0))
shrinking = 2 ** -np.polyfit(np.log2(scales), np.log2(deviations.mean(axis=0)), 1)[0]
# How far each trial alone would move that fit gives its standard error.
pulls = np.polyfit(np.log2(scales), (deviations / deviations.mean(axis=0)).T, 1)[0]
assert verify.agrees(
    shrinking * (1 - pulls), np.sqrt(2), allowance=2 / scales[2], label="The fall in scatter by √2"
), "the risk's scatter does not fall by √2 as P doubles"
assert verify.agrees(risks[:, -1], limit, allowance=2 / 128, label="The risk at P = 256"), (
    "the measured risk is too far from the formula's"
)


def draw_concentration() -> None:
    ax = plotting.panels(xscale="log", xlabel="size of the problem, P", ylabel="risk")
    jitter = np.exp(np.linspace(-0.1, 0.1, len(risks)))[:, None]
    ax.plot((scales * jitter).ravel(), risks.ravel(), ".", alpha=0.35, label="one trial")
    plotting.theory(ax, [13, 310], [limit, limit], color="C1", label="deterministic equivalent")
    plotting.plain_ticks(ax.xaxis, [1], base=2)
    ax.legend()


draw_concentration()

# %% [markdown]
# **Figure 2.4.** The risks of single trials crowd ever closer around one value as all sizes grow together.
# Their scatter falls as $P^{-1/2}$.
#
# That value is called the **deterministic equivalent** of the risk. We write $\simeq$ for "equal up to a
# relative error that vanishes as the sizes grow". The line in Figure 2.4 was not fitted to the points. It
# came from `rfe.risk`, which trains nothing, and sees only the task and the four numbers $P$, $N$, $K$ and
# $\lambda$. The next three chapters derive its formula, starting with [chapter 3a](03_fixed_point.ipynb).
#
# ## Where it stops holding
#
# From here on, every theorem is about the deterministic equivalent of the Gaussian model. That is two steps
# away from a real experiment, and either step can fail.
#
# **The risk may not concentrate.** Having many examples is not enough. The risk of a member with eight
# features depends on whether those few were lucky, however many examples it sees. Nor is size enough at
# $N = P$ with no ridge, where single trials differ by a factor of two or more. [Chapter
# 3a](03_fixed_point.ipynb#Where-it-stops-holding) gives a rule of thumb for the error at finite sizes.
#
# **Universality may not hold.** It fails for [inputs with heavy
# tails](11_limits.ipynb#When-the-data-is-not-Gaussian-enough), and it can fail when there are very few
# inputs, even Gaussian ones. For example, fit a noisy wave in one input, like the explorer's, with 25
# features on 100 examples. At a ridge of 0.001 the real risk is over 1.5 times that of its Gaussian model,
# although at a ridge of 10 they agree to 5%.
#
# **Only part of the theory is proved.** The paper's appendix B describes two kinds of result on how far the
# true risk lies from its deterministic equivalent.
#
# | kind | says | needs Gaussian features | proved for |
# |---|---|---|---|
# | asymptotic | the error vanishes as $P$ and $N$ grow in proportion, as in Figure 2.4 | yes | one member, and ensembles by eq. (4.2) |
# | dimension-free, by [Defilippis, Loureiro and Misiakiewicz (2024)](reference/bibliography.md#Random-features-and-linear-ensembles) | with high probability the relative error is below a bound, at finite $P$ and $N$ | no, though they must concentrate | one member only |
#
# As of the paper, the dimension-free bound is not proved for $K > 1$, although its authors expect the
# argument to extend. So for ensembles on real data, this book's evidence comes from experiments.
#
# ## Summary
#
# - A member is a two-layer network whose first layer is random and frozen, and whose readout is trained by
#   ridge regression. An ensemble averages $K$ members of $N$ features each.
# - As a member widens, it approaches kernel ridge regression. The kernel's eigenvalues, the target's weights
#   on its modes and the noise make up a task.
# - Each feature is a random mixture of the modes. We assume that the mixture and the modes can both be
#   treated as Gaussian, which works well on the digits.
# - When all sizes are large, the risk is close to a number that depends only on the task, $P$, $N$, $K$ and
#   $\lambda$. Our next job is to find that number.
#
# ## Exercises
#
# **1.** Show that the eigenvalues add up to the mean of $|x|^2/D$, and check it on the digits.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Put $x$ for $x'$ in eq. (2.5), and average over the inputs. Each mode then contributes its mean square,
# $\eta_t$. On the other hand, an input makes the angle $\vartheta = 0$ with itself, so eq. (2.4) gives
# $H(x, x) = |x|^2/D$. Together these say that
#
# $$ \sum_t \eta_t = \mathbb{E}_x H(x, x) = \mathbb{E}_x |x|^2/D. $$
#
# The digits' pixels are scaled to a mean square of 1, so their eigenvalues add up to 1.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
assert np.isclose(eta.sum(), np.mean(data.X**2)), "the eigenvalues do not sum to the mean squared pixel"

# %% [markdown]
# **2.** You multiply all inputs by 10. Which ridge now gives the same predictions as before?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# ReLU features scale with their input, so $\Phi$ grows by 10 and $\Phi^\top\Phi$ by 100. In eq. (2.1) the
# predictions stay the same if the ridge keeps pace: it must be **100 times as large**. The ridge has the
# units of the eigenvalues, and "a small ridge" means nothing without them.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
stretch = 10
plain, stretched = features(50, X, stretch * X)
before = plain @ rfe.ridge_path(plain, y, ridge)
assert np.allclose(before, stretched @ rfe.ridge_path(stretched, y, stretch**2 * ridge)), (
    "scaling the inputs, and the ridge by the square, changed the fit"
)

# %% [markdown] tags=["remove-cell"]
# Next: [3a. The fixed point](03_fixed_point.ipynb)
