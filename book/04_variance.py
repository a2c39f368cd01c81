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
# # 4. What averaging removes
#
# Members of an ensemble see the same examples and differ only in their features. So averaging can remove only the part
# of the error that comes from the luck of the features. How large is that part, and how fast does it go?
#
# This chapter splits the risk into a **bias** that no amount of averaging touches and a **variance** that falls as
# $1/K$, derives both, and measures each on its own.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.5
noise_var = 0.05
modes = 400
P = 80
N = 50
ridge = 0.003
trials = 30  # training sets
redraws = 10  # draws of the features on each

# %%
import numpy as np
import sympy as sp

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes, noise_var)
eta, w_bar = task.eigenvalues, task.weights

# %% [markdown]
# ## The 1/K law
#
# Fix the training set. Let $\bar f = \mathbb{E}_Z f$ be a member's prediction averaged over its features $Z$, and define
# (the paper's eqs. 16 and 17)
#
# $$ \mathrm{Bias}^2 = \mathbb{E}_x (\bar f - f_*)^2 + \sigma^2, \qquad \mathrm{Var} = \mathbb{E}_x \mathbb{E}_Z (f - \bar f)^2. \tag{4.1} $$
#
# This is not the textbook split, which averages over training sets. Here the error from an unlucky training set and from
# its noise counts as bias, because all members share it.
#
# The ensemble's error is $(\bar f - f_*) + \frac1K \sum_k (f_k - \bar f)$. The $K$ deviations are independent and have mean
# zero, so when we square and average, every cross term vanishes and $K$ terms of size $\mathrm{Var}/K^2$ remain. That is
# the paper's eq. 20:
#
# $$ E^K = \mathrm{Bias}^2 + \frac{\mathrm{Var}}{K}. \tag{4.2} $$
#
# As a statement about the mean risk, this is exact for any data and any size.
#
# ## The two parts
#
# Take two members with independent features. Given the data, their errors $e$ and $e'$ on a new noisy example are
# independent with the same mean. So the mean of the *product* $e e'$ is exactly $\mathrm{Bias}^2$. We can find it by
# the feedback argument that led to eq. (3.10), with products in place of squares.
#
# **Unlimited examples.** The two members miss $(I - Q)a$ and $(I - Q')a$ of the target. The matrices are independent, so
# each may be replaced by its mean from eq. (3.6). The product is $\sigma^2 + \sum_t a_t^2 (1 - q_t)^2 = U$.
#
# **Limited examples.** Example $i$ kicks both members, in proportion to their errors $e_i$ and $e_i'$ on it. The mean of
# $e_i e_i'$ is $\mathrm{Bias}^2$ again. The two kicks overlap by $\operatorname{tr} QQ'/P^2$, and by independence
# $\operatorname{tr} QQ' \simeq \sum_t q_t^2 = b$.
#
# Adding the $P$ kicks gives $\mathrm{Bias}^2 \simeq U + (b/P)\,\mathrm{Bias}^2$. The variance is what is left of one
# member's risk, eq. (3.11). Together these are the paper's eq. 19:
#
# $$ \mathrm{Bias}^2 \simeq \frac{U}{1 - \gamma_2}, \quad \gamma_2 = \frac{b}{P}, \qquad \mathrm{Var} \simeq E^1 - \mathrm{Bias}^2. \tag{4.3} $$
#
# Notice that the width $N$ enters the bias only through $\kappa$. **An infinite ensemble of narrow members has the risk of
# one infinitely wide model with a larger ridge.** SymPy confirms that the bias is the risk at $N = \infty$ and the same
# $\kappa$, and that the variance is never negative.

# %%
b, d, U, V, spare_samples, spare_features = sp.symbols("b d U V p n", positive=True)
rho = spare_features / (spare_features + d)  # as N = Df₁ + n
samples = b + d + spare_samples  # P = Df₁ + p
single = (U + (1 - rho) * V) / (1 - (b + (1 - rho) * d) / samples)  # eq. (3.11)
bias = U / (1 - b / samples)

assert verify.identical(bias, U + b / samples * bias)
assert verify.identical(sp.limit(single, spare_features, sp.oo), bias)
assert verify.positive(single - bias)

# %% [markdown]
# In NumPy, with $\kappa$ from chapter 3:

# %%
predicted = rfe.risk(task, P=P, N=N, ridge=ridge)
q = eta / (eta + predicted.kappa)
bias_squared = (noise_var + np.sum(w_bar**2 * eta * (1 - q) ** 2)) / (1 - np.sum(q**2) / P)

assert np.isclose(bias_squared, predicted.bias, rtol=1e-8, atol=0)
print(f"Bias² = {predicted.bias:.4f}, Var = {predicted.variance:.4f}")

# %% [markdown]
# ## Measuring each part
#
# We follow the definition, eq. (4.1), to the letter: fix a training set, redraw the features several times, and look at
# the mean and the spread of the fits. In the Gaussian model a fit is a vector of weights on the modes, so the average
# over $x$ is a sum over modes and needs no test set.
#
# The mean of a finite number of redraws still holds a share of the variance, by eq. (4.2) itself, and we subtract it.


# %%
def measure(Theta: np.ndarray, y: np.ndarray, N: int) -> tuple[float, float]:
    """Bias² and Var on one training set."""
    projections = rng.standard_normal((redraws, modes, N)) / np.sqrt(N)
    fits = np.array([Z @ rfe.ridge_path(Theta @ Z, y, ridge) for Z in projections])
    variance = fits.var(axis=0, ddof=1) @ eta
    return (fits.mean(axis=0) - w_bar) ** 2 @ eta + noise_var - variance / redraws, variance


widths = np.rint(P * np.array([0.2, 0.4, 0.7, 1, 1.4, 2.5])).astype(int)
measured = np.empty((trials, widths.size, 2))
for trial in range(trials):
    Theta = rng.standard_normal((P, modes)) * np.sqrt(eta)
    y = Theta @ w_bar + np.sqrt(noise_var) * rng.standard_normal(P)
    measured[trial] = [measure(Theta, y, width) for width in widths]

# %% [markdown]
# The variance comes from the $d$ modes that are partly learned. It is a sum of only about $d$ terms, so we allow it a
# further relative error of $1/d$.

# %%
predicted = rfe.risk(task, P=P, N=widths, ridge=ridge)
allowance = verify.finite_size(task, P=P, N=widths, kappa=predicted.kappa)
few_modes = 1 / task.sums(predicted.kappa).d

assert verify.agrees(measured[..., 0], predicted.bias, allowance=allowance, label="Bias²")
assert verify.agrees(measured[..., 1], predicted.variance, allowance=allowance + few_modes, label="Var")

# %% [markdown]
# Now the $1/K$ law, with real ensembles from the simulator. Against $1/K$, eq. (4.2) is a straight line whose intercept
# is the bias and whose slope is the variance.

# %%
K = np.array([1, 2, 3, 4, 8, 16])
simulated = rfe.simulate(task, P=P, N=N, K=K, ridge=ridge, trials=2 * trials, seed=seed).mse.squeeze()
law = rfe.risk(task, P=P, N=N, K=K, ridge=ridge)

allowance = verify.finite_size(task, P=P, N=N, kappa=law.kappa)
assert verify.agrees(simulated, law.total, allowance=allowance, label="risk of K members")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
left, right = plotting.panels(2)
dense = np.geomspace(widths[0], widths[-1], 150)
curves = rfe.risk(task, P=P, N=dense, ridge=ridge)
for part, (name, curve) in enumerate({"Bias²": curves.bias, "Var": curves.variance}.items()):
    plotting.theory(left, dense, curve, color=f"C{part}", label=name)
    plotting.simulation(left, widths, measured[..., part], color=f"C{part}")
left.set(xscale="log", xlabel="features N", ylabel="part of one member's risk", ylim=(0, None))
plotting.plain_ticks(left.xaxis)
plotting.theory(right, [0, 1], [law.bias[0], law.total[0]], color="C2", label="Bias² + Var/K")
plotting.simulation(right, 1 / K, simulated, color="C2")
plotting.reference(right, [0, 1], law.bias[:2], label="Bias²")
right.set(xlabel="1/K", ylabel="risk of the ensemble", ylim=(0, None))
_ = left.legend(), right.legend(loc="lower right")

# %% [markdown]
# **Figure 4.1.** The variance peaks near N = P while the bias changes slowly (left), and the ensemble's risk falls along a
# straight line in 1/K towards the bias (right). Lines are eq. (4.3) and eq. (4.2); markers are measured. The double-descent
# peak of Figure 3.2 is variance, so averaging removes it.
#
# The law needs no Gaussian assumption, so it must hold on the digits too. Two points fix a line: the risks of one and
# of two members should foretell the risk of sixteen.

# %%
on_digits = rfe.simulate(rfe.digits(seed), P=P, N=N, K=[1, 2, 16], ridge=0.1, trials=4 * trials, seed=seed)
one, two, sixteen = on_digits.mse.squeeze().values.T
foretold = (2 * two - one) + 2 * (one - two) / 16

print(f"one member {one.mean():.3f}; sixteen: foretold {foretold.mean():.3f}, measured {sixteen.mean():.3f}")
assert abs(np.mean(foretold - sixteen)) < verify.margin(foretold - sixteen)

# %% [markdown]
# In the explorer, set $N = 100$, which equals $P$, and a small ridge: the variance towers over the bias, and each doubling of
# $K$ halves the risk. Then move $N$ far above $P$, or raise the ridge, and averaging has little left to do.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
members = np.geomspace(1, 256, 33)
infinite_task = rfe.power_law(alpha, r, noise_var=noise_var)


def draw_parts(N: int, ridge: float) -> list[Panel]:
    risk = rfe.risk(infinite_task, P=100, N=N, K=members, ridge=ridge)
    parts = {"risk": risk.total, "Bias²": risk.bias, "Var/K": risk.variance / members}
    curves = [Curve(members, values, name) for name, values in parts.items()]
    return [Panel("members K", "mean squared error", curves, log="xy", ylim=(1e-3, 20))]


Explorer(
    draw_parts,
    N=Slider("features each, N", [10, 25, 50, 80, 100, 125, 200, 400, 1600], start=50),
    ridge=Slider("ridge λ", [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1], start=1e-3),
)

# %% [markdown]
# ## The paper's figure S5
#
# Which part grows when a fixed budget is split among more members? We ask the theory, for the two image tasks of the paper: MNIST's
# digits 0-4 against 5-9, and CIFAR-10's airplanes, cars, horses, ships and trucks against the rest. Their four sums were estimated from
# the images as [chapter 9](09_real_spectra.ipynb) explains, and are stored with the book.

# %%
splits, sample_sizes = 2 ** np.arange(8), np.array([128, 1024, 8192])
parts = {
    title: rfe.optimal_risk(
        rfe.load_task(verify.stored(f"task-{name}")), P=sample_sizes[:, None], N=1024 / splits, K=splits
    )
    for name, title in {"cifar10": "CIFAR-10", "mnist": "MNIST"}.items()
}
for title, best in parts.items():
    bias_rise, variance_rise = (part[:, -1] - part[:, 0] for part in (best.bias, best.variance / splits))
    print(
        f"{title}: at P = 8192, splitting 128 ways moves Bias² by {bias_rise[-1]:+.2f} and Var/K by {variance_rise[-1]:+.2f}"
    )
    assert np.all(bias_rise > abs(variance_rise))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axes = plotting.panels(3, 2, xscale="log", xlabel="members K")
for row, (title, best) in zip(axes, parts.items(), strict=True):
    columns = {"Bias²": best.bias, "Var": best.variance, "Var/K": best.variance / splits}
    for ax, (name, values) in zip(row, columns.items(), strict=True):
        for count, curve, color in zip(sample_sizes, values, plotting.shades(3), strict=True):
            plotting.theory(ax, splits, curve, color=color, label=f"P = {count}")
        ax.set(ylabel=name, title=title, ylim=(0, None))
        plotting.plain_ticks(ax.xaxis, [1], base=4)
_ = axes[0, 0].legend()

# %% [markdown]
# **Figure 4.2.** As a budget is split among more members, the bias rises (left) and averaging keeps the ensemble's variance small
# (right), although that of one member (middle) can be large. This is the paper's figure S5: theory only, at the best ridge, with
# $M = KN = 1024$. The tasks come from `rfe.estimate_task`, where the paper diagonalises a kernel matrix of 30,000 images.
#
# So narrow members lose mainly through their bias. They cannot learn more modes than they have features, and no averaging repairs that.

# %% [markdown]
# ## Where it stops holding
#
# The $1/K$ law needs members that are independent and alike, given the data. Members with
# [different ridges](11_limits.ipynb#unequal-ridges) have different mean predictions, and then averaging changes the bias
# as well. The law is also special to the squared error: the 0-1 losses have no such split.
#
# ## Exercises
#
# **1.** How many members bring the risk within 5% of that of an infinite ensemble?

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Var/K ≤ 0.05 Bias² gives K ≥ 20 Var/Bias².
needed = int(np.ceil(20 * law.variance[0] / law.bias[0]))
print(f"{needed} members")
assert rfe.risk(task, P=P, N=N, K=needed, ridge=ridge).total <= 1.05 * law.bias[0]

# %% [markdown]
# **2.** Find the ridge at which one infinitely wide model has the risk of our infinite ensemble.

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# They must share κ. By eq. (3.7), the ridge at N = ∞ is κ(P − Df₁), which is λN/(N − Df₁): always larger.
sums = task.sums(law.kappa[0])
matching = law.kappa[0] * (P - sums.b - sums.d)
print(f"the ensemble's λ = {ridge:g} acts like the kernel's λ = {matching:.3g}")
assert np.isclose(rfe.risk(task, P=P, N=np.inf, ridge=matching).total, law.bias[0])
