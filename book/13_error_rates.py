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
# # 13. Error rates
#
# If the labels are classes, you care how often the ensemble names the wrong one, and not about its squared
# error. The paper measures that in its figures S3 and S6, but has no formula for it. Can the theory predict
# it, and does one model still win?
#
# **You need** the bias and variance of [chapter 4](04_variance.ipynb), and for the second half the
# leave-one-out error of [chapter 9](09_real_spectra.ipynb). **You will learn** a formula for the error rate
# of the average score and of the majority vote, which theorems carry over, and a second forecast for many or
# unbalanced classes.
#
# This chapter goes beyond the paper, and we claim no priority for it. [Loureiro et al.
# (2022)](reference/bibliography.md) analyse averaging and voting exactly in a Gaussian model, and [Cui et al.
# (2023)](reference/bibliography.md) the error rates of kernels.

# %% tags=["parameters"]
seed = 0
P = 400  # training images, at most 1,200
M = 256  # the budget of features, a multiple of 16
trials = 16

# %%
import numpy as np
import pandas as pd
import sympy as sp
import xarray as xr
from scipy import stats
from scipy.optimize import brentq

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

rng = np.random.default_rng(seed)
tail = stats.norm.sf

# %% [markdown]
# ## From the four sums
#
# With labels $\pm 1$, an example is classed rightly when its **margin** $y f(x)$ is positive. We know the
# margin's mean and variance already.
#
# **Step 1, from earlier chapters: two moments.** Chapter 9 found that the error's overlap with the label, the
# mean of $y(y - f)$, is $U + V$. As $y^2 = 1$, that gives the mean margin $\bar m$. And the squared error is
# $(1 - yf)^2$, so the risk is the margin's variance plus the square of its distance from one:
#
# $$ \bar m \simeq 1 - U - V, \qquad \mathbb{E}_x \big( y(x) f(x) - \bar m \big)^2 = E^K - (1 - \bar m)^2. \tag{13.1} $$
#
# **Step 2, heuristic: the margin is Gaussian.** Write $\operatorname{tail}(c)$ for the chance that a standard
# normal number exceeds $c$. Then the **error rate** of the average score is
#
# $$ R \simeq \operatorname{tail}\Big( \frac{\bar m}{\sqrt{E^K - (1 - \bar m)^2}} \Big). \tag{13.2} $$
#
# **Step 3, heuristic: the vote.** On one example, a member's margin is the infinite ensemble's plus a
# deviation of its own. The first has the variance $B - (1 - \bar m)^2$ over examples. Take the deviations to
# be Gaussian too, with the variance $\mathrm{Var}$ on every example. The majority is right when the *median*
# margin is positive. So if $K$ is odd and $\nu$ is the median of $K$ standard normal numbers, the vote's
# error rate is
#
# $$ R' \simeq \mathbb{E}_\nu \operatorname{tail}\Big( \frac{\bar m + \nu \sqrt{\mathrm{Var}}}{\sqrt{B - (1 - \bar m)^2}} \Big). \tag{13.3} $$
#
# For an even $K$, a tie counts as half an error. That is the same as leaving out one member at random, so
# $\nu$ is then the median of $K - 1$.
#
# Here are both in NumPy, for a task estimated from the digits. The median of an odd number of uniform numbers
# has a beta distribution. The normal quantile function keeps order, so it maps evenly spread values of that
# median to values of $\nu$.


# %%
def two_classes(trial: int, positive: list[int]) -> rfe.Dataset:
    """P training images and the test images of one split, labelled +1 for these digits."""
    ten = rfe.digits(seed * trials + trial, classes=10)
    y, y_test = (2 * labels[:, positive].sum(axis=1) - 1 for labels in (ten.y, ten.y_test))
    return rfe.Dataset(ten.X[:P], y[:P], ten.X_test, y_test)


data = two_classes(0, [0, 1, 2, 3, 4])
task = rfe.estimate_task(data.X, data.y)
five = {"P": P, "N": M // 4, "K": 5, "ridge": 0.1}

# %%
parts = rfe.risk(task, **five)
_, _, U, V = task.sums(parts.kappa)
m_bar = 1 - U - V
medians = stats.norm.ppf(stats.beta(3, 3).ppf((np.arange(4000) + 0.5) / 4000))  # of five

average = tail(m_bar / np.sqrt(parts.total - (1 - m_bar) ** 2))
by_median = tail((m_bar + medians * np.sqrt(parts.variance)) / np.sqrt(parts.bias - (1 - m_bar) ** 2))
vote = by_median.mean()

print(f"five members: the average errs on {average:.2%}, the vote on {vote:.2%}")
assert np.isclose(average, rfe.error_rate(task, **five), rtol=1e-8)
assert np.isclose(vote, rfe.error_rate(task, **five, rule="vote"), rtol=0, atol=1 / 4000)

# %% [markdown]
# ## Which theorems carry over
#
# > **Proposition 10 (error rates).** For a target that is not zero, under eq. (13.2) and eq. (13.3):
# >
# > 1. with the ridge tuned for the error rate, Proposition 3 holds for the average score: more is better, and
# >    at a fixed budget one model wins;
# > 2. at any ridge, the vote errs at least as often as the average.
#
# *Proof.* At a fixed $\kappa$ the mean margin is a positive constant, so eq. (13.2) rises with $E^K$. The
# proof of Proposition 3 lowers $E^K$ at a fixed $\kappa$, and so it lowers the error rate too.
#
# For the second part, take $K$ odd; an even vote is that of $K - 1$, and the average of $K - 1$ is no better
# than that of $K$. The mean of independent Gaussians is independent of their deviations from it. So their
# median is their mean plus an independent noise, which is symmetric about zero. Adding a symmetric noise to a
# Gaussian margin with a positive mean can only raise the chance that it is negative, since
# $\operatorname{tail}(\bar m + c) + \operatorname{tail}(\bar m - c)$ is least at $c = 0$. ∎
#
# So no vote beats the tuned single model either. But the vote's error does *not* rise steadily as a budget is
# split: two voters are one voter of half the width, and three can do better. SymPy checks the algebra.

# %%
margin, score_variance, shift = sp.symbols("m v c", positive=True)
risk_of_margin = score_variance + (1 - margin) ** 2
normal_density = sp.exp(-(margin**2) / 2)

assert verify.identical(
    1 - 2 * margin + (score_variance + margin**2), risk_of_margin
)  # the mean of (1 − yf)²
assert (margin / sp.sqrt(score_variance)).diff(score_variance).is_negative
# The slope in c of tail(m + c) + tail(m − c) is the density at m − c less that at m + c.
densities = normal_density.subs(margin, margin - shift) / normal_density.subs(margin, margin + shift)
assert sp.simplify(densities) == sp.exp(2 * margin * shift)

# %% [markdown]
# In the explorer, the vote's curve never gets below the average's, and neither gets below the single model's
# best. With two members the vote is plainly worse. With three, at its best ridge, it is much closer, and
# better than with two.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
images = {"cifar10": "CIFAR-10", "mnist": "MNIST"}
tasks = {name: rfe.load_task(verify.stored(f"task-{name}")) for name in images}
ridge_axis = np.logspace(-4, 1.5, 45)


def draw_rules(K: int, P: int) -> list[Panel]:
    sizes = {"P": P, "ridge": ridge_axis}
    curves = [
        Curve(ridge_axis, rfe.error_rate(tasks["mnist"], **sizes, N=1024 / K, K=K, rule=rule), rule)
        for rule in ("average", "vote")
    ]
    best = rfe.error_rate(tasks["mnist"], **sizes, N=1024).min()
    curves.append(Curve(ridge_axis[[0, -1]], best, "best single model", "reference"))
    return [Panel("ridge λ", "error rate on MNIST", curves, log="x", ylim=(0, 0.45))]


explorer = Explorer(
    draw_rules,
    K=Slider("members K, sharing 1,024 features", [2, 3, 5, 9, 17, 33], start=2),
    P=Slider("samples P", [128, 512, 2048, 8192], start=2048),
)
explorer

# %% [markdown]
# ## Against the paper's experiments
#
# The lines in Figure 5.4 and Figure 6.4, which are the paper's figures S3 and S6, are these formulas, with
# nothing fitted. Error rates are small numbers, so we compare them in percentage **points**. At the best
# ridge we hold them to 2 points.


# %%
def best_rates(task: rfe.Task, run: xr.Dataset, rule: str) -> xr.Dataset:
    """Each trial's error rate at the best of the stored ridges, and the predicted best."""
    losses = run[f"zero_one_{rule}"]
    grid = xr.broadcast(losses.mean("trial"), *(run[name] for name in ("P", "N", "K", "ridge")))
    P, N, K, ridge = (values.transpose(*grid[0].dims).values for values in grid[1:])
    predicted = grid[0].copy(data=rfe.error_rate(task, P=P, N=N, K=K, ridge=ridge, rule=rule))
    return xr.Dataset({"trials": verify.at_best_ridge(losses), "predicted": predicted.min("ridge")})


# %%
stored = {
    "figure2-cifar10": "cifar10",
    "figure2-mnist": "mnist",
    "figure1a": "cifar10",
    "figure1b": "cifar10",
}
rates = {
    (file, rule): best_rates(tasks[name], rfe.load_result(verify.stored(file)), rule)
    for file, name in stored.items()
    for rule in ("average", "vote")
}

# %%
points = pd.Series(
    {key: 100 * abs(r.trials.mean("trial") - r.predicted).max().item() for key, r in rates.items()}
)
bar = 2

assert (points[["figure2-cifar10", "figure2-mnist"]] < bar).all()
points.unstack().rename_axis("largest miss, in points").round(1)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_budgets() -> None:
    axes = plotting.panels(2, 2, sharey="row", xscale="log", xlabel="members K", ylabel="error rate")
    for row, (name, title) in zip(axes, images.items(), strict=True):
        for ax, rule in zip(row, ("average", "vote"), strict=True):
            found = rates[f"figure2-{name}", rule]
            for count, color in zip(found.P.values, plotting.shades(3), strict=True):
                plotting.theory(ax, found.K, found.predicted.sel(P=count), color=color, label=f"P = {count}")
                plotting.simulation(ax, found.K, found.trials.sel(P=count), color=color)
            ax.set_title(f"{title}, {rule}")
            plotting.plain_ticks(ax.xaxis, [1], base=4)
    axes[1, 1].legend(loc="lower right")


draw_budgets()

# %% [markdown]
# **Figure 13.1.** At the best ridge the formulas follow the error rates of both rules as a budget is split,
# including the vote's jump from one member to two. On CIFAR-10 the lines run a little high throughout. These
# are the best-ridge markers of Figure 6.4.
#
# Figure S3 goes down to ten examples, far too few for a theory of large sizes, and there it misses by up to
# 2.9 points.
#
# ### When a vote wins
#
# In all those experiments the vote never beat the average by more than chance. It can at the double-descent
# peak, where steps 2 and 3 both fail. A member's deviation is then far from Gaussian: now and then one is
# huge, and swamps the average. A vote ignores its size. The formulas see only an infinite variance, and
# predict a coin toss for both.

# %%
peak = rfe.simulate(rfe.digits(seed), P=60, N=60, K=15, ridge=0, trials=3 * trials, seed=seed).squeeze()
lead = peak.zero_one_average - peak.zero_one_vote

print(
    f"at N = P with no ridge: average {peak.zero_one_average.mean():.1%}, vote {peak.zero_one_vote.mean():.1%}"
)
assert lead.mean() > verify.margin(lead)
assert rfe.error_rate(task, P=60, N=60, K=15, ridge=0, rule="vote") == 1 / 2

# %% [markdown]
# ## Where the margin is not Gaussian
#
# Step 2 lumps all examples together. Suppose that one class is rare: we ask whether a digit is an 8. The
# model leans to the common class, whose margins are large, and nearly all its errors fall on the rare one.
# Let us look at the margins, and measure steps 1 and 2.


# %%
def margins(data: rfe.Dataset) -> np.ndarray:
    """On the test images, of one model of M features."""
    directions = rng.normal(0, np.sqrt(2 / 64 / M), (64, M))
    weights = rfe.ridge_path(np.maximum(data.X @ directions, 0), data.y, 1)
    return data.y_test * (np.maximum(data.X_test @ directions, 0) @ weights)


problems = {"0-4 against 5-9": [0, 1, 2, 3, 4], "8 against the rest": [8]}
splits = {
    name: [two_classes(trial, positive) for trial in range(trials)] for name, positive in problems.items()
}
estimated = {name: [rfe.estimate_task(data.X, data.y) for data in sets] for name, sets in splits.items()}
measured = {name: np.array([margins(data) for data in sets]) for name, sets in splits.items()}


# %%
def mean_margin(task: rfe.Task) -> float:
    return 1 - sum(task.sums(rfe.risk(task, P=P, N=M, ridge=1).kappa)[2:])


for problem, values in measured.items():
    ratio = values.mean(axis=1) / [mean_margin(each) for each in estimated[problem]]
    assert verify.agrees(ratio, 1, allowance=1 / P, label=f"{problem}, mean margin")
    as_gaussian = tail(values.mean(axis=1) / values.std(axis=1)).mean()
    print(f"  wrong: {np.mean(values < 0):.1%}; a Gaussian with the same two moments: {as_gaussian:.1%}")


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_margins() -> None:
    axes = plotting.panels(2, xlabel="margin y f(x)", ylabel="density", yscale="log", ylim=(3e-3, 3))
    for ax, (name, values) in zip(axes, measured.items(), strict=True):
        axis = np.linspace(-1, 1.8, 200)
        ax.hist(
            values.ravel(),
            np.linspace(-1, 1.8, 57),
            density=True,
            color="C0",
            alpha=0.35,
            label="test images",
        )
        plotting.theory(
            ax, axis, stats.norm.pdf(axis, values.mean(), values.std()), color="C0", label="Gaussian"
        )
        plotting.reference(ax, [0, 0], [3e-3, 3])
        ax.set_title(name)
    axes[0].legend(loc="upper left")


draw_margins()

# %% [markdown]
# **Figure 13.2.** With balanced classes the margins are roughly Gaussian (left), but with a rare class they
# have a long tail of errors that a Gaussian misses (right). Errors lie to the left of the dashed line. The
# vertical axis is logarithmic.
#
# ## Row by row
#
# The remedy is to assume nothing about how margins vary between examples. We have $n$ labelled rows, and can
# leave each out in turn. So hold the data fixed, train on all $P = n$ rows, and average over the *features*
# only. Let $Y$ have a row for each example and a column for each class, with a one for the right class and
# zeros elsewhere. The ensemble names the class with the highest score. As in chapter 9, $H$ is the rows'
# kernel matrix, and $w$ is a member's weights for one column $y$ of $Y$.
#
# **Step 1, heuristic: the mean.** The kernel matrix of $N$ features is the mean of $N$ independent outer
# products with the covariance $H$. By Lemma 1, a member acts on average like kernel regression with a raised
# ridge $z$:
#
# $$ \lambda = z\,\Big( 1 - \frac{\operatorname{tr} HG}{N} \Big), \qquad G = (H + zI)^{-1}. \tag{13.4} $$
#
# Chapter 9 gives that model's scores for a row that is left out:
#
# $$ \bar f_i = Y_i - \frac{(GY)_i}{G_{ii}}. \tag{13.5} $$
#
# **Step 2, heuristic: the scatter.** Predict each feature's value on row $i$ from its values on the other
# rows, by the same kernel regression. What is left over is as good as independent of the fit, and by the same
# leave-one-out formula its mean square is $(GHG)_{ii}/G_{ii}^2$. The member's score picks up these
# remainders, each times a weight $w_j/\sqrt{N}$. So it scatters with that variance times $|w|^2/N$.
#
# **Step 3, heuristic: the size of the weights.** Exactly, $|w|^2$ is the derivative in $\lambda$ of
# $\lambda\, y^\top (\Phi\Phi^\top + \lambda I)^{-1} y$. By Lemma 1 that quantity is about $z\, y^\top G y$,
# whose derivative in $z$ is $y^\top GHG\, y$. And eq. (13.4) gives
# $\partial\lambda/\partial z = 1 - \operatorname{tr} (HG)^2/N$. For two columns, the same steps give the
# product of their weights. Dividing by $K$ for the average, the covariance of row $i$'s scores is
#
# $$ S_i \simeq \frac{(GHG)_{ii}}{G_{ii}^2}\; \frac{Y^\top GHG\, Y}{K \big( N - \operatorname{tr} (HG)^2 \big)}. \tag{13.6} $$
#
# A score is a sum over many features, so it is Gaussian *over the features*. The error rate is the mean, over
# the rows, of the chance that a wrong class scores highest.


# %%
def row_scores(H: np.ndarray, Y: np.ndarray, N: int, K: int, ridge: float) -> tuple[np.ndarray, ...]:
    """z, and each row's mean scores and their covariance."""
    spectrum = np.linalg.eigvalsh(H)
    z = brentq(lambda z: z * (1 - np.sum(spectrum / (spectrum + z)) / N) - ridge, ridge, 1e9, xtol=1e-14)
    G = np.linalg.inv(H + z * np.eye(len(H)))
    HG = H @ G
    GHG = G @ HG
    mean = Y - G @ Y / G.diagonal()[:, None]
    between_classes = Y.T @ GHG @ Y / (K * (N - np.sum(HG * HG)))
    return z, mean, np.multiply.outer(GHG.diagonal() / G.diagonal() ** 2, between_classes)


# %%
ten = rfe.digits(seed, classes=10)
X = ten.X[:P]
Y = ten.y[:P]
H = rfe.relu_kernel(X)
z, means, covariances = row_scores(H, Y, N=M // 2, K=2, ridge=0.1)

drawn = [
    rng.multivariate_normal(*row, size=200, method="eigh") for row in zip(means, covariances, strict=True)
]
wrong = np.argmax(drawn, axis=2) != Y.argmax(axis=1)[:, None]
packaged = rfe.row_error_rate(X, Y, N=M // 2, K=2, ridge=0.1)
assert abs(wrong.mean() - packaged) < 2 * verify.margin(wrong.mean(axis=0))  # both use random draws

# %% [markdown]
# To measure the steps, we train many pairs of members on these rows, and get each row's left-out scores from
# eq. (10.1). Their deviations from eq. (13.5) should be as large as eq. (13.6) says, and should average to
# zero. Lemma 1 is for Gaussian vectors, so we try Gaussian features with the covariance $H$ beside the ReLU
# ones.


# %%
def deviation(features: np.ndarray) -> np.ndarray:
    L = features @ np.linalg.solve(features.T @ features + 0.1 * (M // 2) * np.eye(M // 2), features.T)
    return Y - (Y - L @ Y) / (1 - L.diagonal())[:, None] - means


root = np.linalg.cholesky(H)
kinds = {
    "Gaussian": lambda: root @ rng.standard_normal((P, M // 2)),
    "ReLU": lambda: np.maximum(X @ rng.normal(0, np.sqrt(2 / 64), (64, M // 2)), 0),
}
pairs = {
    kind: np.array([[deviation(draw()) for _ in range(2)] for _ in range(3 * trials)])
    for kind, draw in kinds.items()
}

# %%
predicted_scatter = np.einsum("icc", covariances).sum()
scatter = {
    kind: np.sum(both.mean(axis=1) ** 2, axis=(1, 2)) / predicted_scatter for kind, both in pairs.items()
}
# The members are independent, so the mean of their product is the squared error of eq. (13.5).
offset = {kind: np.sum(both.prod(axis=1), axis=(1, 2)) / predicted_scatter for kind, both in pairs.items()}
room = 1 / (M // 2 - np.sum(np.linalg.solve(H + z * np.eye(P), H) ** 2))  # one over the spare features

assert verify.agrees(scatter["Gaussian"], 1, allowance=room, label="variance, Gaussian features")
assert offset["Gaussian"].mean() < room + verify.margin(offset["Gaussian"])
pd.DataFrame({"variance": scatter, "squared error of the mean": offset}).map(np.mean).round(3)

# %% [markdown]
# Both are shown as shares of the predicted variance. With Gaussian features the steps hold. With ReLU
# features the variance is 15% larger, so that is a failure of Gaussian universality, and it makes the
# forecast a little too hopeful.

# %% [markdown]
# ### Unbalanced classes
#
# Now both forecasts against held-out error, from the training rows alone. The row-by-row one should be within
# 1.5 points, beyond chance, on both problems. The Gaussian margin should fail on the rare class.

# %%
K = np.array([1, 4])
sizes = {"N": M // K, "K": K, "ridge": 1}
row_bar = 1.5


def three_rates(data: rfe.Dataset, task: rfe.Task, trial: int) -> list[np.ndarray]:
    held_out = rfe.simulate(data, P=P, **sizes, trials=[trial], seed=seed).zero_one_average.values.ravel()
    return [held_out, rfe.error_rate(task, P=P, **sizes), rfe.row_error_rate(data.X, data.y, **sizes)]


compared = {
    name: 100 * np.array(list(map(three_rates, splits[name], estimated[name], range(trials))))
    for name in problems
}

# %%
for found in compared.values():
    miss = found[:, 2] - found[:, 0]
    assert np.all(abs(miss.mean(axis=0)) < row_bar + verify.margin(miss))
too_low = compared["8 against the rest"][:, 0] - compared["8 against the rest"][:, 1]
assert np.all(too_low.mean(axis=0) > verify.margin(too_low))

columns = ["held out (%)", "Gaussian margin", "row by row"]
tables = {
    name: pd.DataFrame(found.mean(axis=0).T, pd.Index(K, name="K"), columns)
    for name, found in compared.items()
}
pd.concat(tables).round(1)

# %% [markdown]
# ### Ten classes
#
# For the ten digits we run the test now. For MNIST and CIFAR-10, at $n = P = 1000$ and $M = 1024$, it is
# [stored](reference/sweeps.md). There we hold the mean of ten draws to 1.5 points at every ridge, for members
# of at least 64 features.


# %%
def ten_digits(trial: int) -> xr.Dataset:
    data = rfe.digits(seed * trials + trial, classes=10)
    data = rfe.Dataset(data.X[:P], data.y[:P], data.X_test, data.y_test)
    K = np.array([1, 4, 16])
    run = rfe.simulate(data, P=P, N=M // K, K=K, ridge=np.logspace(-2, 1, 4), trials=[trial], seed=seed)
    forecast = rfe.row_error_rate(data.X, data.y, N=np.c_[M // K], K=np.c_[K], ridge=run.ridge.values)
    return run.assign(forecast=(("trial", "ensemble", "ridge"), forecast[None]))


classes = {"digits": xr.concat([ten_digits(trial) for trial in range(trials // 2)], "trial")}
classes |= {title: rfe.load_result(verify.stored(f"classes-{name}")) for name, title in images.items()}

# %%
misses = {name: 100 * (run.forecast - run.zero_one_average) for name, run in classes.items()}
for source, each in misses.items():
    wide = each.sel(ensemble=each.N >= 64)
    print(f"{source}: within {abs(wide.mean('trial')).max():.1f} points for N ≥ 64")
    assert np.all(abs(wide.mean("trial")) < row_bar + (verify.margin(wide) if source == "digits" else 0))


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_classes() -> None:
    axes = plotting.panels(3, xscale="log", xlabel="ridge λ", ylabel="error rate, ten classes")
    for ax, (name, run) in zip(axes, classes.items(), strict=True):
        for index, color in enumerate(plotting.shades(4)[: run.K.size]):
            one = run.isel(ensemble=index)
            plotting.theory(
                ax, run.ridge, one.forecast.mean("trial"), color=color, label=f"K = {one.K.item()}"
            )
            plotting.simulation(ax, run.ridge, one.zero_one_average, color=color)
        ax.set_title(name)
    ax.figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)


draw_classes()

# %% [markdown]
# **Figure 13.3.** The row-by-row forecast (lines) follows the held-out error rate among ten classes
# (markers), through the double-descent peak of the single model. Even with members of only 16 features it
# misses by at most 1.4 points.
#
# ## Where it stops holding
#
# The formulas from the four sums need two classes of similar size, and `rfe.error_rate` refuses labels that
# are not $\pm 1$. It cannot see that your classes are unbalanced. The row-by-row forecast has no such limit,
# but it speaks only for the average score, and only for the training set that you have. We know no way to
# carry it to $P > n$. Both forecasts are too high at the peak, where $N$ is near $P$ and the ridge near zero.
#
# Both are estimates from a sample. An error rate $R$ measured on $n$ rows has a standard error of about
# $\sqrt{R(1 - R)/n}$, so one forecast is rougher than the means shown here.
#
# ## Exercises
#
# **1.** The members of a vote are many. By what factor must $K$ grow for the vote to do as well as the
# average of $K$?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# The median of many standard normal numbers is nearly Gaussian, with the variance $\pi/2K$ where their mean
# has $1/K$. Putting that into eq. (13.3) gives eq. (13.2), with $\mathrm{Var}/K$ larger by $\pi/2$. So a vote
# needs **1.57 times as many members**.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
narrow = {"P": P, "N": 8, "ridge": 0.1}
by_average, endless = rfe.error_rate(task, **narrow, K=[637, np.inf])
by_vote = rfe.error_rate(task, **narrow, K=1001, rule="vote")
assert np.isclose(by_vote - endless, by_average - endless, rtol=0.01, atol=0)

# %% [markdown]
# **2.** Is the ridge with the lowest squared error also the one with the lowest error rate?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# **Not quite.** Multiplying all scores by a positive number $c$ changes the squared error and no class. By
# eq. (13.1) the risk is then a parabola in $c$, whose lowest value is
#
# $$ E = \frac{E^K - (1 - \bar m)^2}{E^K - (1 - \bar m)^2 + \bar m^2}. $$
#
# That falls exactly when the ratio in eq. (13.2) rises. So the best ridge for the error rate is the best for
# the *rescaled* squared error. It often differs little. For one model of 1,024 features on CIFAR-10, with
# $P = 1024$, the squared error is least at $\lambda = 1.18$ and the error rate at $\lambda = 1.23$.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
one_model = {"P": 1024, "N": 1024}
candidates = np.logspace(-1, 2, 301)
for_squares = rfe.optimal_risk(tasks["cifar10"], **one_model).ridge
by_ridge = rfe.error_rate(tasks["cifar10"], **one_model, ridge=candidates)
at_candidates = rfe.risk(tasks["cifar10"], **one_model, ridge=candidates)
missed = sum(tasks["cifar10"].sums(at_candidates.kappa)[2:])
rescaled = 1 - (1 - missed) ** 2 / (at_candidates.total + 1 - 2 * missed)
assert rescaled.argmin() == by_ridge.argmin() != at_candidates.total.argmin()

# %% [markdown] tags=["remove-cell"]
# Next: [14. A budget of compute](14_compute.ipynb)
