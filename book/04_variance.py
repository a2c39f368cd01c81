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
# # 4. What averaging removes
#
# We know the risk of one member. What do we gain by averaging $K$ of them? The members of an ensemble see the
# same examples and differ only in their random features. So averaging can remove the error that comes from an
# unlucky draw of features, but not the error that all members share. To know what an ensemble is worth, we
# have to find how large each part is.
#
# **You need** the four sums and the risk of one member, from [chapter 3b](03b_one_member.ipynb). **You will
# learn** to split the risk into a **bias** that no amount of averaging touches and a **variance** that falls
# as $1/K$, and to predict and measure each on its own.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.5
noise_var = 0.05
modes = 900
P = 400
N = 250
ridge = 0.001
trials = 20  # training sets
redraws = 2  # draws of the features on each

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
# ## The 1/K law
#
# Fix the training set, and imagine training a member again and again, each time with fresh random features
# $Z$. Call the result $f_Z$, and call its average over the features $\bar f$. This average is what an
# infinite ensemble would predict. The **bias** measures how far $\bar f$ is from the target $f_*$, and the
# **variance** measures how far a single member is from $\bar f$ (the paper's eqs. 16 and 17):
#
# $$ \begin{aligned} \mathrm{Bias}^2 &= \mathbb{E}_x \big(\bar f(x) - f_*(x)\big)^2 + \sigma^2, \\ \mathrm{Var} &= \mathbb{E}_x \mathbb{E}_Z \big(f_Z(x) - \bar f(x)\big)^2. \end{aligned} \tag{4.1} $$
#
# This is a **bias–variance decomposition**, but not the one in your textbook, which averages over training
# sets. Here we average only over the features. The error from an unlucky training set, and from its noisy
# labels, counts as bias, because every member shares it.
#
# Averaging $K$ members leaves the bias alone and divides the variance by $K$. This is the paper's eq. 20,
# which we call the **1/K law**:
#
# $$ E^K = \mathrm{Bias}^2 + \frac{\mathrm{Var}}{K}. \tag{4.2} $$
#
# To see why, split the ensemble's error into the part that the members share and the average of their own
# deviations:
#
# $$ \frac1K \sum_k f_k - f_* = (\bar f - f_*) + \frac1K \sum_k (f_k - \bar f). $$
#
# Now square this and take the mean. The deviations are independent and have mean zero, so every cross term
# vanishes. The first bracket, together with the noise on the test label, gives $\mathrm{Bias}^2$. Each of the
# $K$ deviations gives $\mathrm{Var}/K^2$, and these add up to $\mathrm{Var}/K$.
#
# We used no Gaussian assumption and no large size. As a statement about the mean risk, the law is exact for
# any data, provided that the variance is finite.
#
# ## The two parts
#
# The law becomes a prediction once we know the two parts. Chapter 3b gave us their sum, the risk $E^1$ of
# eq. (3.11), so it is enough to find the bias. The answer is the paper's eq. 19:
#
# $$ \mathrm{Bias}^2 \simeq \frac{U}{1 - \gamma_2}, \quad \gamma_2 = \frac{b}{P}, \qquad \mathrm{Var} \simeq E^1 - \mathrm{Bias}^2. \tag{4.3} $$
#
# Compare this with eq. (3.11). The bias is the risk of one member with the terms in $1 - \rho$ struck out.
# Those terms were the price of having few features, and they are what averaging removes.
#
# **Exact: the bias is a product of two errors.** We have no formula for $\bar f$ itself, but there is a way
# round that. Train two members on the same examples, with independent features, and test both on the same
# new, noisy example. Given all the data, their errors $e$ and $e'$ are independent, and each has the mean
# $y - \bar f(x)$. So over the features, the *product* $e e'$ has the mean $(y - \bar f(x))^2$. Averaging that
# over the test example gives exactly $\mathrm{Bias}^2$.
#
# We can therefore find the mean of $e e'$ just as we found the mean of $e^2$ in [chapter
# 3b](03b_one_member.ipynb#Limited-examples). There we saw that a member's fit is $Q(a + \bar\xi)$: its
# filter, applied to the target plus the noise from the examples. The second member's fit is
# $Q'(a + \bar\xi')$. As before, we take the target first and the noise second.
#
# **Heuristic: unlimited examples.** Without the noise, the two members miss $(I - Q)a$ and $(I - Q')a$ of the
# target. For one member we needed the mean of a square, which took some work. Here the two filters are
# independent, so the mean of their product is the product of their means, and eq. (3.6) gives those:
#
# $$ \sigma^2 + a^\top (I - Q)(I - Q')\,a \simeq \sigma^2 + \sum_t a_t^2 (1 - q_t)^2 = U. $$
#
# For the same reason, $\operatorname{tr} QQ' \simeq \sum_t q_t^2 = b$.
#
# **Heuristic: limited examples.** Example $i$ gives the two members the noises $\xi_i$ and $\xi_i'$. They are
# about $g_i e_i$ and $g_i e_i'$, with the same $g_i$ but each member's own error. The mean of $e_i e_i'$ is
# again $\mathrm{Bias}^2$, so in each mode the averages $\bar\xi$ and $\bar\xi'$ have the covariance
# $\mathrm{Bias}^2/P$. After passing through the two filters, they add
# $\mathrm{Bias}^2 \operatorname{tr} QQ'/P$ to the product of the errors.
#
# Adding the two contributions gives another feedback loop, like that of eq. (3.10):
#
# $$ \mathrm{Bias}^2 \simeq U + \frac{b}{P}\,\mathrm{Bias}^2. $$
#
# Solve it for the bias, and you have eq. (4.3).
#
# **The running example.** Our 20 equal modes are each half learned, from $P = 30$ examples. In chapter 3b we
# found $b = 5$ and $U = 1/4$, and that a member with $N = 15$ features has the risk 0.5. So
#
# $$ \mathrm{Bias}^2 \simeq \frac{1/4}{1 - 5/30} = 0.3, \qquad \mathrm{Var} \simeq 0.5 - 0.3 = 0.2, \qquad E^K \simeq 0.3 + \frac{0.2}{K}. $$
#
# Two such members have the risk 0.4, and four have 0.35. However many we add, the risk never goes below 0.3.
# It does not reach $U$, because the members share one training set, whose randomness stays.
#
# Here is the same computation in NumPy, for this chapter's power law.

# %%
predicted = rfe.risk(task, P=P, N=N, ridge=ridge)
q = eta / (eta + predicted.kappa)
b = np.sum(q**2)
d = np.sum(q * (1 - q))
U = noise_var + power @ (1 - q) ** 2
V = power @ (q * (1 - q))

# %%
lost = d / (N - b)  # 1 − ρ
single = (U + lost * V) / (1 - (b + lost * d) / P)
bias_squared = U / (1 - b / P)
variance = single - bias_squared
print(f"Bias² = {bias_squared:.4f}, Var = {variance:.4f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose([bias_squared, variance], [predicted.bias, predicted.variance], rtol=1e-8, atol=0), (
    "our bias or variance differs from that of rfe.risk"
)

# %% [markdown]
# ### An infinite ensemble acts like a larger ridge
#
# Look at where the width $N$ appears in the bias: only through $\kappa$. An infinitely wide model with the
# same $\kappa$ has the same bias, and it has no variance. So in the Gaussian model, **an infinite ensemble
# has the risk of one infinitely wide model, at a ridge that is at least as large.** In the field's words,
# narrow members provide *implicit regularization*. Exercise 2 finds the matching ridge. This equivalence was
# found for subsampled and sketched ridge regression by [LeJeune et al. (2020), Du et al. (2023), and Patil
# and LeJeune (2024)](reference/bibliography.md#Random-features-and-linear-ensembles), and for Gaussian random
# features by [Jacot et al. (2020)](reference/bibliography.md#Random-features-and-linear-ensembles). [Dern et
# al. (2025)](reference/bibliography.md#Random-features-and-linear-ensembles) prove with far weaker
# assumptions that wide, ridgeless ensembles approach the single model of the same budget.
#
# We can ask SymPy for that limit. The module `rfe_utils.symbolic` holds eq. (3.11) and eq. (4.3) for all the
# book's proofs. Let the width of one member grow at a fixed $\kappa$, and its risk becomes the bias.

# %%
sp.limit(sym.single, sym.N, sp.oo)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.identical(sym.bias, sym.U + sym.b / sym.P * sym.bias), (
    "the bias does not solve its feedback equation"
)
assert verify.identical(sp.limit(sym.single, sym.N, sp.oo), sym.bias), (
    "the risk at N = ∞ differs from the bias"
)
assert verify.positive(sym.with_spare(sym.single - sym.bias)), (
    "one member's risk is not shown to exceed the bias"
)


# %% [markdown]
# ## Measuring each part
#
# Do trained members really have this bias and this variance? To find out, we follow the definition in
# eq. (4.1) to the letter. We fix a training set, redraw the features, and look at the mean and the spread of
# the fits. We work in chapter 3a's rescaled modes, where the mean over $x$ is simply a sum over the modes.
#
# One trick makes the measurement more precise at little cost. Flipping the sign of a weight $\bar w_t$
# changes no power, and so it changes no prediction of the theory. We therefore give each set of inputs many
# label vectors, with random signs and fresh noise, and fit them all at once.


# %%
def training_set(targets: int = 50) -> tuple[np.ndarray, ...]:
    """The inputs g, and a column for each target: its a, and its labels y."""
    g = rng.standard_normal((P, modes))
    a = np.sqrt(power)[:, None] * rng.choice([-1, 1], (modes, targets))
    return g, a, g @ a + np.sqrt(noise_var) * rng.standard_normal((P, targets))


def draw_features(N: int) -> np.ndarray:
    return rng.standard_normal((N, modes)) * np.sqrt(eta / N)


# %%
def fit(A: np.ndarray, g: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Aᵀw for each column of y, by the primal or the kernel form, whichever is smaller."""
    Phi = g @ A.T
    if len(A) < P:
        return A.T @ np.linalg.solve(Phi.T @ Phi + ridge * np.eye(len(A)), Phi.T @ y)
    return A.T @ (Phi.T @ np.linalg.solve(Phi @ Phi.T + ridge * np.eye(P), y))


# %% [markdown]
# We can afford only a few redraws, and their mean is not yet $\bar f$. It is a small ensemble, so by
# eq. (4.2) its error still holds a share of the variance. We subtract that share to get the bias, and repeat
# the measurement at widths on both sides of $P$.


# %%
def parts_of(fits: np.ndarray, a: np.ndarray) -> tuple[float, float]:
    """Bias² and Var, from fits of shape (redraw, mode, target)."""
    spread = fits.var(axis=0, ddof=1).sum(axis=0).mean()
    error_of_mean = np.sum((fits.mean(axis=0) - a) ** 2, axis=0).mean() + noise_var
    return error_of_mean - spread / len(fits), spread


def measure(N: int, g: np.ndarray, a: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    return parts_of(np.array([fit(draw_features(N), g, y) for _ in range(redraws)]), a)


widths = np.rint(P * np.array([0.4, 0.6, 0.8, 1, 1.25, 2])).astype(int)
samples = [training_set() for _ in range(trials)]
measured = np.array([[measure(width, *sample) for width in widths] for sample in samples])

# %% jupyter={"source_hidden": true} tags=["hide-input"]
by_width = rfe.risk(task, P=P, N=widths, ridge=ridge)
allowance = verify.finite_size(task, P=P, N=widths, kappa=by_width.kappa)
few_modes = 1 / task.sums(by_width.kappa).d  # the variance is a sum of only about d terms

assert verify.agrees(measured[..., 0], by_width.bias, allowance=allowance, label="Bias²"), (
    "the measured bias is too far from eq. (4.3)"
)
assert verify.agrees(measured[..., 1], by_width.variance, allowance=allowance + few_modes, label="Var"), (
    "the measured variance is too far from eq. (4.3)"
)


# %% [markdown]
# Both parts agree with eq. (4.3). We should also test the derivation, which made three approximations: the
# product with unlimited examples, the trace of $QQ'$, and the noise that the members share. As in chapter 3b,
# we divide what two real members give by what each step assumes, so that a good step gives a ratio near one.


# %%
def pair_steps(g: np.ndarray, a: np.ndarray, y: np.ndarray) -> list[float]:
    kappa_1 = ridge / (P - b - d)
    pair = [draw_features(N), draw_features(N)]
    Q, Q_other = (A.T @ np.linalg.solve(A @ A.T + kappa_1 * np.eye(N), A) for A in pair)
    errors = np.array([fit(A, g, y) - a for A in pair])
    missed = np.array([Q @ a - a, Q_other @ a - a])
    product, unlimited, of_noises = (
        np.sum(first * second, axis=0).mean() for first, second in (errors, missed, errors - missed)
    )
    overlap = np.sum(Q * Q_other)
    return [(noise_var + unlimited) / U, overlap / b, of_noises / ((noise_var + product) * overlap / P)]


# %%
steps = np.array([pair_steps(*sample) for sample in samples])
steps.mean(axis=0).round(3)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
usual = verify.finite_size(task, P=P, N=N, kappa=predicted.kappa)

for name, ratios in zip(["unlimited examples", "tr QQ′", "the shared noise"], steps.T, strict=True):
    assert verify.agrees(ratios, 1, allowance=usual, label=f"The step for {name}"), (
        f"two trained members do not bear out the step '{name}'"
    )

# %% [markdown]
# Last, we test the $1/K$ law itself, by training real ensembles. If we plot their risk against $1/K$,
# eq. (4.2) predicts a straight line, whose intercept is the bias and whose slope is the variance.

# %%
K = np.array([1, 2, 3, 6])


def ensemble_risks(g: np.ndarray, a: np.ndarray, y: np.ndarray) -> list[float]:
    fits = np.array([fit(draw_features(N), g, y) for _ in range(K.max())])
    return [np.sum((fits[:count].mean(axis=0) - a) ** 2, axis=0).mean() + noise_var for count in K]


simulated = np.array([ensemble_risks(*sample) for sample in samples])
law = rfe.risk(task, P=P, N=N, K=K, ridge=ridge)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(simulated, law.total, allowance=usual, label="The risk of K members"), (
    "the ensembles' risks are too far from Bias² + Var/K"
)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_parts() -> None:
    left, right = plotting.panels(2)
    dense = np.geomspace(widths[0] / 1.3, widths[-1] * 1.3, 150)
    curves = rfe.risk(task, P=P, N=dense, ridge=ridge)
    for part, (name, curve) in enumerate({"Bias²": curves.bias, "Var": curves.variance}.items()):
        plotting.theory(left, dense, curve, color=f"C{part}", label=name)
        plotting.simulation(left, widths, measured[..., part], color=f"C{part}")
    left.set(xscale="log", xlabel="features N", ylabel="part of one member's risk", ylim=(0, None))
    plotting.plain_ticks(left.xaxis, [1, 2, 4])
    plotting.theory(right, [0, 1], [law.bias[0], law.total[0]], color="C2", label="Bias² + Var/K")
    plotting.simulation(right, 1 / K, simulated, color="C2")
    plotting.reference(right, [0, 1], law.bias[:2], label="Bias²")
    right.set(xlabel="1/K", ylabel="risk of the ensemble", ylim=(0, None))
    left.legend()
    right.legend(loc="lower right")


draw_parts()

# %% [markdown]
# **Figure 4.1.** At this small ridge the variance peaks near N = P while the bias has no peak (left), and the
# ensemble's risk falls along a straight line in 1/K towards the bias (right). The lines are from eq. (4.3)
# and eq. (4.2); markers are measured, and most bars are too short to see.
#
# The left panel tells us something new about double descent. On this task, the peak at the interpolation
# threshold $N = P$, which we met in Figure 3.4, is variance. Each member contorts itself to fit the labels,
# but each does so in its own way, and averaging divides the peak by $K$. ([Not every peak is
# variance](04_variance.ipynb#Where-it-stops-holding).)
#
# ### On real images
#
# The $1/K$ law needed no Gaussian assumption, so it must hold on the handwritten digits too. Two points fix a
# straight line, so the risks of two and of four members should predict the risk of sixteen.

# %%
on_digits = rfe.simulate(
    rfe.digits(seed), P=80, N=50, K=[2, 4, 16], ridge=0.1, trials=5 * trials, seed=seed, bias_variance=True
)
two, four, sixteen = on_digits.mse.squeeze().values.T
foretold = (2 * four - two) + 4 * (two - four) / 16  # the intercept, plus the slope over K

print(f"two members {two.mean():.3f}; sixteen: foretold {foretold.mean():.3f}, measured {sixteen.mean():.3f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(1 + (sixteen - foretold) / foretold.mean(), 1, label="Sixteen members on the digits"), (
    "the risk of sixteen members is too far from what two and four foretell"
)

# %% [markdown]
# We can also go the other way. With `bias_variance=True`, `rfe.simulate` measures both parts from an
# ensemble's own members, as `parts_of` did. The parts measured on sixteen members should give back the risk
# of two.

# %%
parts = on_digits[["bias", "variance"]].isel(ensemble=-1).squeeze()
given_back = parts["bias"] + parts["variance"] / 2

print(f"on the digits, Bias² = {parts['bias'].mean():.3f} and Var = {parts['variance'].mean():.3f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(1 + (two - given_back) / given_back.mean(), 1, label="Two members, from the parts"), (
    "the risk of two members is too far from the measured Bias² + Var/2"
)

# %% [markdown]
# ### When is averaging worth it?
#
# Averaging pays when the variance is a large share of one member's risk, and the explorer shows when that is.
# It has the task of Figure 4.1, but only 100 examples. It opens on the peak, at $N = 100$ and a ridge of
# 0.0001, where the first chart shows the variance towering over the bias. Each doubling of $K$ halves
# $\mathrm{Var}/K$, so at first it nearly halves the risk too, until the risk in the second chart levels off
# at the bias.
#
# Now widen the members. The variance is 40% of one member's risk at $N = 200$, 18% at $N = 400$ and only 4%
# at $N = 1600$. Or go back to $N = 100$ and raise the ridge to 1, which brings the share down to 12%. On this
# task, then, a wide or well regularised member leaves little for averaging to do. In a running notebook,
# *Train* measures both parts.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
members = 2 ** np.linspace(0, 8, 33)
few_samples = 100


def draw_averaging(N: int, ridge: float) -> list[Panel]:
    risk = rfe.risk(task, P=few_samples, N=N, K=members, ridge=ridge)
    share = 1 - risk.bias[0] / risk.total[0]
    parts = [
        Curve(members, risk.bias, "Bias²"),
        Curve(members, risk.variance / members, "Var/K"),
        Curve([1], risk.variance[:1], f"{share:.0%} of one member's risk", "points", 1),
    ]
    whole = [
        Curve(members, risk.total, "Bias² + Var/K", color="C2"),
        Curve(members[-1:], risk.bias[-1:], f"Bias² = {risk.bias[0]:.3g}", "points", color="C0"),
    ]
    return [
        Panel("members K", "part of the risk", parts, log="xy"),
        Panel("members K", "risk of the ensemble", whole, log="xy"),
    ]


def train_averaging(trial: int, N: int, ridge: float) -> list[list[Curve]]:
    K = members[::4][members[::4] * N <= 6400]  # larger ensembles are slow
    sizes = {"P": few_samples, "N": N, "K": K}
    run = rfe.simulate(task, **sizes, ridge=ridge, trials=[trial], seed=seed, bias_variance=True).squeeze()
    parts = [Curve(K, run["bias"], "Bias²"), Curve(K, run["variance"] / K, "Var/K")]
    return [parts, [Curve(K, run.mse, "Bias² + Var/K")]]


explorer = Explorer(
    draw_averaging,
    train_averaging,
    N=Slider("features each, N", [10, 25, 50, 80, 100, 125, 200, 400, 1600], start=100, train_up_to=3200),
    ridge=Slider("ridge λ", [1e-5, 1e-4, 1e-3, 0.01, 0.1, 1], start=1e-4),
)
explorer

# %% [markdown]
# ## The paper's figure S5
#
# So far we have added members and kept their width. The paper's question is a different one: the budget of
# features is fixed, so more members means narrower members. Which part of the risk grows as we split the
# budget?
#
# We ask the theory, for the paper's two image tasks. One is MNIST's digits 0-4 against 5-9, and the other is
# CIFAR-10's airplanes, cars, horses, ships and trucks against the rest. Their four sums were estimated from
# the images, as [chapter 9](09_real_spectra.ipynb) explains, and are stored with the book. For each split we
# choose the best ridge.

# %%
splits = 2 ** np.arange(8)
sample_sizes = np.array([128, 1024, 8192])
tuned, rises = {}, {}
for file, title in {"task-cifar10": "CIFAR-10", "task-mnist": "MNIST"}.items():
    images = rfe.load_task(verify.stored(file))
    best = tuned[title] = rfe.optimal_risk(images, P=sample_sizes[:, None], N=1024 / splits, K=splits)
    bias_rise = best.bias[:, -1] - best.bias[:, 0]
    variance_rise = best.variance[:, -1] / splits[-1] - best.variance[:, 0]
    rises[title] = bias_rise, variance_rise
    print(
        f"{title}, P = 8192: 128 members move Bias² by {bias_rise[-1]:+.2f}, Var/K by {variance_rise[-1]:+.2f}"
    )

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for dataset, (of_bias, of_variance) in rises.items():
    assert np.all(of_bias > abs(of_variance)), (
        f"on {dataset}, splitting moves Var/K more than it raises the bias"
    )


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_tuned_parts() -> None:
    axes = plotting.panels(3, 2, xscale="log", xlabel="members K")
    for row, (title, best) in zip(axes, tuned.items(), strict=True):
        columns = {"Bias²": best.bias, "Var": best.variance, "Var/K": best.variance / splits}
        for ax, (name, values) in zip(row, columns.items(), strict=True):
            for count, curve, color in zip(sample_sizes, values, plotting.shades(3), strict=True):
                plotting.theory(ax, splits, curve, color=color, label=f"P = {count}")
            ax.set(ylabel=name, title=title, ylim=(0, None))
            plotting.plain_ticks(ax.xaxis, [1], base=4)
    axes[0, 0].legend()


draw_tuned_parts()

# %% [markdown]
# **Figure 4.2.** As a budget is split among many members, the bias rises (left) and averaging keeps the
# ensemble's variance small (right), although that of one member (middle) can be large. This is the paper's
# figure S5: theory only, at the best ridge, with $M = KN = 1024$. The tasks come from `rfe.estimate_task`,
# where the paper diagonalises a kernel matrix of 30,000 images.
#
# So on these hard tasks, members with far fewer features than examples lose mainly through their bias. A
# member cannot learn more modes than it has features. All the members fall short in the same way, and
# averaging cannot repair an error that they share.
#
# ## Where it stops holding
#
# **The 1/K law** needs members that are independent and alike, given the data. Members with [different
# ridges](11_limits.ipynb#Unequal-ridges) have different mean predictions, and then averaging changes the bias
# as well. The law is also special to the squared error: the 0-1 losses of classification have no such split.
#
# **Averaging does not remove every peak.** In eq. (4.3), the bias has a peak of its own where $b$ nears $P$.
# That takes a small ridge and about $P$ strong modes, with little beyond them. For example, take 100 equal
# modes that share a power of 1, with $\sigma^2 = 0.05$, $N = 400$ and a ridge of 0.0001. As $P$ goes from 80
# to 100 to 125, the risk goes from 0.51 up to 2.2 and down to 0.25. At the top, over 99% of it is bias.
#
# **Wide members can still be mostly variance.** The shares that we read off the explorer belong to its task.
# On an easy task without noise ($\alpha = 2.5$ and $r = 1.3$), the bias is so small that at $N = 1600$ and
# the small ridge the variance is still over 99% of the risk.
#
# **Splitting does not always cost mainly bias.** While the members are still wide, the small loss can be
# mostly variance: on CIFAR-10 at $P = 128$, variance is 58% of the cost of the first split. On an easy task
# the variance can matter more even for narrow members, as [chapter 8](08_scaling_laws.ipynb#The-corner)
# shows.
#
# **The equivalence with a larger ridge** needs [Gaussian
# universality](02_model.ipynb#Where-it-stops-holding), that is, features that behave like Gaussian ones. When
# the target is a wave in a single input, an infinite ensemble of members with six ReLU features has over 1.2
# times the risk of the wide model that should match it.
#
# ## Summary
#
# - The risk splits into a bias, which all members share, and a variance, which comes from their random
#   features. Averaging $K$ members divides the variance by $K$, exactly, and leaves the bias alone.
# - In the Gaussian model the bias is given by eq. (4.3), and it depends on the width only through $\kappa$.
#   An infinite ensemble therefore acts like one infinitely wide model, at a ridge that is at least as large.
# - On our power law, the peak of double descent is variance, so averaging shrinks it.
# - On the paper's image tasks, splitting a budget among many narrow members costs mainly bias.
#
# ## Exercises
#
# **1.** How many members bring the risk within 5% of that of an infinite ensemble?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# An infinite ensemble has the risk $\mathrm{Bias}^2$. By eq. (4.2) we need $\mathrm{Var}/K$ to be at most 5%
# of that, so
#
# $$ K \ge 20\, \mathrm{Var}/\mathrm{Bias}^2. $$
#
# With this chapter's task and sizes the variance is 0.77 times the bias, and the answer is **16 members**.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
share = 0.05
needed = int(np.ceil(variance / (share * bias_squared)))
enough, too_few = rfe.risk(task, P=P, N=N, K=[needed, max(needed - 1, 1)], ridge=ridge).total
assert enough <= (1 + share) * bias_squared, f"{needed} members do not come within {share:.0%} of the bias"
assert too_few > (1 + share) * bias_squared or needed == 1, f"fewer than {needed} members are enough"

# %% [markdown]
# **2.** Find the ridge at which one infinitely wide model has the risk of our infinite ensemble.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# By eq. (4.3) it is enough that they share $\kappa$. At $N = \infty$, eq. (3.7) gives the ridge
# $\kappa(P - \mathrm{Df}_1)$. Put in our members' $\kappa$ from eq. (3.2):
#
# $$ \lambda' = \frac{\lambda N}{N - \mathrm{Df}_1}. $$
#
# Whenever $\lambda > 0$, that is larger than $\lambda$. Here the ensemble's ridge of 0.001 acts like a ridge
# of **0.033** on the kernel.
#
# With no ridge, use $\kappa(P - \mathrm{Df}_1)$ itself. It is positive if $N$ is below both $P$ and the rank.
# If $N$ is above $P$ it is zero, and the ensemble matches the kernel with no ridge.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
matching = predicted.kappa * (P - b - d)
assert np.isclose(rfe.risk(task, P=P, N=np.inf, ridge=matching).total, bias_squared), (
    "the wide model's risk differs from the ensemble's bias"
)

# %% [markdown] tags=["remove-cell"]
# Next: [5. More is better](05_more_is_better.ipynb)
