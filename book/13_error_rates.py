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
# A classifier is judged by how often it names the wrong class, and not by its squared error. The paper
# measures this **error rate** in its figures S3 and S6, but has no formula for it. Can the theory predict it,
# and does one model still win?
#
# **You need** the bias and variance of [chapter 4](04_variance.ipynb), and the leave-one-out error of
# [chapter 9](09_real_spectra.ipynb). **You will learn** why the risk alone does not fix the error rate, and
# how to forecast that rate from a sample.
#
# This chapter goes beyond the paper. For exact results in related models, see [Loureiro et al.
# (2022)](reference/bibliography.md#Random-features-and-linear-ensembles) and [Cui et al.
# (2023)](reference/bibliography.md#Random-features-and-linear-ensembles).

# %% tags=["parameters"]
seed = 0
P = 400  # rows of a sample, at most 1,200
M = 256  # the budget of features, a multiple of 16
trials = 16

# %%
import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats
from scipy.optimize import brentq

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
tail = stats.norm.sf

# %% [markdown]
# ## A first guess: a Gaussian margin
#
# With labels $\pm 1$, an example is classified correctly when its **margin** $y f(x)$ is positive. So we need
# the margin's distribution, and we already know two of its moments. Chapter 9 found that the mean of
# $y(y - f)$ is $U + V$, which gives the mean margin $\bar m$ because $y^2 = 1$. The squared error is
# $(1 - yf)^2$, which gives the variance:
#
# $$ \bar m \simeq 1 - U - V, \qquad \mathbb{E}_x \big( y(x) f(x) - \bar m \big)^2 = E^K - (1 - \bar m)^2. \tag{13.1} $$
#
# The simplest guess is that the margin is Gaussian over the examples. Write $\operatorname{tail}(c)$ for the
# chance that a standard normal number exceeds $c$. The error rate of the average score is then
#
# $$ R \simeq \operatorname{tail}\Big( \frac{\bar m}{\sqrt{E^K - (1 - \bar m)^2}} \Big). \tag{13.2} $$
#
# The members can also **vote**. A member's margin is the infinite ensemble's, whose variance over examples is
# $B - (1 - \bar m)^2$, plus a deviation of its own, which we take to be Gaussian with the variance
# $\mathrm{Var}$. The majority is right when the *median* margin is positive. If $K$ is odd and $\nu$ is the
# median of $K$ standard normal numbers, the vote's error rate is
#
# $$ R' \simeq \mathbb{E}_\nu \operatorname{tail}\Big( \frac{\bar m + \nu \sqrt{\mathrm{Var}}}{\sqrt{B - (1 - \bar m)^2}} \Big). \tag{13.3} $$
#
# An even vote, with ties broken at random, equals a vote of $K - 1$. Here are both formulas on the spectrum
# of the digits.


# %%
def gaussian_rate(task: rfe.Task, **sizes: float | np.ndarray) -> np.ndarray:
    """Eq. (13.2)."""
    risk = rfe.risk(task, **sizes)
    missed = sum(task.sums(risk.kappa)[2:])
    return tail((1 - missed) / np.sqrt(risk.total - missed**2))


digits = rfe.digits(seed)
spectrum = rfe.plug_in_spectrum(digits.X[:P], digits.y[:P])
five = {"P": P // 2, "N": M // 4, "K": 5, "ridge": 0.1}

# %%
parts = rfe.risk(spectrum, **five)
m_bar = 1 - sum(spectrum.sums(parts.kappa)[2:])
medians = stats.norm.ppf(stats.beta(3, 3).ppf((np.arange(4000) + 0.5) / 4000))  # of five normals
by_median = tail((m_bar + medians * np.sqrt(parts.variance)) / np.sqrt(parts.bias - (1 - m_bar) ** 2))

print(
    f"five members: the average errs on {gaussian_rate(spectrum, **five):.2%}, the vote on {by_median.mean():.2%}"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.isclose(gaussian_rate(spectrum, **five), rfe.error_rate(spectrum, **five), rtol=1e-8), (
    "eq. (13.2) differs from rfe.error_rate"
)
assert np.isclose(by_median.mean(), rfe.error_rate(spectrum, **five, rule="vote"), rtol=0, atol=1 / 4000), (
    "our vote's error rate differs from rfe.error_rate"
)

# %% [markdown]
# Under this guess the book's theorems carry over: more is better, one model wins at a fixed budget, and a
# vote does no better than the average. Write $R_*(P, N, K)$ for $R$ at its best ridge.
#
# > **Proposition 11 (Gaussian margins).** Let $\bar m > 0$, and let the margins be Gaussian, so that $R$ and
# > $R'$ are those of eq. (13.2) and eq. (13.3). Then $R \le R'$ at every ridge. If $P' \ge P$, $N' \ge N$ and
# > $K'N' \ge KN$, then $R_*(P', N', K') \le R_*(P, N, K)$.
#
# *Proof.* It is enough to take $K$ odd. The median of independent Gaussians is their mean plus an
# independent, symmetric noise. That noise can only raise the chance of a negative margin, since
# $\operatorname{tail}(\bar m + c) + \operatorname{tail}(\bar m - c) \ge 2 \operatorname{tail}(\bar m)$.
#
# For the second part, fix $\kappa$. That fixes $\bar m$, so eq. (13.2) rises with $E^K$, and the proof of
# Proposition 3 lowers $E^K$ at a fixed $\kappa$. ∎
#
# ## Margins are seldom Gaussian
#
# We test the guess on four simple tasks, each with ten Gaussian inputs.
#
# - *Clusters*: two far apart, with 2% of the labels flipped.
# - *Sign*: the label is the sign of the first input.
# - *Rare class*: the first input, with noise, must pass a high threshold.
# - *Unequal rows*: the sign again, with each row stretched by a random factor.


# %%
def draw_rows(problem: str, rows: int) -> tuple[np.ndarray, np.ndarray]:
    X = rng.standard_normal((rows, 10))
    noise = rng.standard_normal(rows)
    y = np.sign(X[:, 0])
    if problem == "clusters":
        return np.c_[5 * y + noise, X[:, 1:]], np.where(rng.random(rows) < 0.02, -y, y)
    if problem == "rare class":
        return np.c_[X, np.ones(rows)], np.sign(X[:, 0] + noise / 2 - 1.4)
    return X * np.exp(noise / 2)[:, None] if problem == "unequal rows" else X, y


problems = ["clusters", "sign", "rare class", "unequal rows"]
tests = {problem: draw_rows(problem, 2000) for problem in problems}
width = min(M, P)  # a sample cannot speak for more examples and more features than it has rows

# %% [markdown]
# We train one model on each, many times over, and collect its margins on the test rows.


# %%
def trained_margins(problem: str, rows: int, ridge: float) -> np.ndarray:
    """Of one model, with fresh features and fresh training rows."""
    X, y = draw_rows(problem, rows)
    X_test, y_test = tests[problem]
    directions = rng.normal(0, np.sqrt(2 / X.shape[1] / width), (X.shape[1], width))
    weights = rfe.ridge_path(np.maximum(X @ directions, 0), y, ridge)
    return y_test * (np.maximum(X_test @ directions, 0) @ weights)


ridge = 3
measured = {name: np.array([trained_margins(name, P, ridge) for _ in range(trials)]) for name in problems}


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_margins() -> None:
    axes = plotting.panels(2, 2, xlabel="margin y f(x)", ylabel="density", yscale="log", ylim=(3e-3, 5))
    for ax, (name, values) in zip(axes.flat, measured.items(), strict=True):
        axis = np.linspace(-1.5, 2.5, 81)
        ax.hist(values.ravel(), axis, density=True, color="C0", alpha=0.35, label="test rows")
        plotting.theory(
            ax, axis, stats.norm.pdf(axis, values.mean(), values.std()), color="C1", label="Gaussian"
        )
        plotting.reference(ax, [0, 0], [3e-3, 5])
        ax.set_title(name)
    axes[0, 1].legend(loc="upper left")


draw_margins()

# %% [markdown]
# **Figure 13.1.** The errors are the area to the left of zero, and a Gaussian with the right mean and
# variance gets that area wrong. It misses the flipped labels of the clusters and the second hump of the rare
# class. For the sign it invents errors, because those margins vary mostly on the safe side. The vertical axis
# is logarithmic, so small areas look larger than they are.
#
# ## Row by row
#
# The remedy is to let the data show how margins vary between examples. Take $P = n$ labelled rows, leave each
# out in turn, and use the theory only to average over the *features*. This works for any number of classes.
# Let $Y$ hold the one-hot labels, and $H$ the rows' kernel matrix.
#
# **Step 1, heuristic: the mean score.** The kernel matrix of $N$ features is a sample covariance whose mean
# is $H$. By Lemma 1, a member therefore acts on average like kernel regression with a larger, effective ridge
# $z$. In terms of the resolvent $G$,
#
# $$ \lambda = z\,\Big( 1 - \frac{\operatorname{tr} HG}{N} \Big), \qquad G = (H + zI)^{-1}. \tag{13.4} $$
#
# Chapter 9 gives that model's scores for a row that is left out:
#
# $$ \bar f_i = Y_i - \frac{(GY)_i}{G_{ii}}. \tag{13.5} $$
#
# **Step 2, heuristic: the scatter around it.** Use the other rows to predict one *feature's* value on row
# $i$, just as they predict its label. We call what they miss the feature's **remainder**. By eq. (13.5), with
# the feature's column $\psi$ in place of $Y$, it is $(G\psi)_i/G_{ii}$. As $\psi\psi^\top$ has the mean $H$,
# its mean square is
#
# $$ \omega_i = \frac{(GHG)_{ii}}{G_{ii}^2}. $$
#
# A member's score on row $i$ adds up $N$ features, each times a weight $w_j/\sqrt{N}$. Training without that
# row cannot see the remainders, so they act as independent noise, of total variance $\omega_i |w|^2/N$.
#
# **Step 3, heuristic: the size of the weights.** For one column $y$ of $Y$, training minimises the squared
# error plus $\lambda |w|^2$, so $|w|^2$ is the derivative of that minimum with respect to $\lambda$. The
# minimum is $\lambda\, y^\top (\Phi\Phi^\top + \lambda I)^{-1} y$, which by Lemma 1 is about
# $z\, y^\top G y$. The chain rule, with eq. (13.4), gives
#
# $$ |w|^2 \simeq \frac{y^\top GHG\, y}{1 - \operatorname{tr} (HG)^2/N}. $$
#
# An average of $K$ members divides the variance by $K$. For all columns at once, the covariance of row $i$'s
# scores is therefore
#
# $$ S_i \simeq \omega_i\, \frac{Y^\top GHG\, Y}{K \big( N - \operatorname{tr} (HG)^2 \big)}. \tag{13.6} $$
#
# A score is a sum over many features, so it is Gaussian *over the features*, whatever it is over the rows.
# `rfe.row_error_rate` averages, over the rows, the chance that a wrong class scores highest.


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
print(f"forecast error rate among ten digits: {wrong.mean():.1%}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
packaged = rfe.row_error_rate(X, Y, N=M // 2, K=2, ridge=0.1)
# Both rates come from random draws, hence twice the margin.
assert abs(wrong.mean() - packaged) < 2 * verify.margin(wrong.mean(axis=0)), (
    f"our error rate of {wrong.mean():.2%} is too far from the package's {packaged:.2%}"
)

# %% [markdown]
# To measure the steps, we train many pairs of members, and compare their left-out scores with eq. (13.5) and
# eq. (13.6). Lemma 1 is for Gaussian vectors, so we try Gaussian features beside the ReLU ones.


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

# %% jupyter={"source_hidden": true} tags=["hide-input"]
predicted_scatter = np.einsum("icc", covariances).sum()
scatter = {
    kind: np.sum(both.mean(axis=1) ** 2, axis=(1, 2)) / predicted_scatter for kind, both in pairs.items()
}
# The members are independent, so the mean of their product is the squared error of eq. (13.5).
offset = {kind: np.sum(both.prod(axis=1), axis=(1, 2)) / predicted_scatter for kind, both in pairs.items()}
room = 1 / (M // 2 - np.sum(np.linalg.solve(H + z * np.eye(P), H) ** 2))  # one over the spare features

assert verify.agrees(scatter["Gaussian"], 1, allowance=room, label="The scores' variance"), (
    "the scores' measured variance is too far from the predicted one"
)
assert offset["Gaussian"].mean() < room + verify.margin(offset["Gaussian"]), (
    "the measured mean scores are too far from the predicted ones"
)
pd.DataFrame({"variance": scatter, "squared error of the mean": offset}).map(np.mean).round(3)

# %% [markdown]
# The table is in units of the predicted variance. The steps hold for Gaussian features. With ReLU features
# the variance is 13% larger, which makes the forecast a little too hopeful.
#
# ## More or fewer examples
#
# For labels $\pm 1$ we can also forecast other sample sizes. Models with the same $\kappa$ learn the same
# function on average, and differ only in the noise around it. So we take the sample's left-out margins at the
# model's $\kappa$, and add noise for fewer examples, or take some away for more.
#
# This is what `rfe.error_rate` does for a task estimated from data. The four further heuristic steps are
# [derived in the reference](reference/margins.md), and the folded cells compute each one. The table measures
# them on our four tasks: a perfect step would give one.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
class Sample:  # eq. (13.7), with each row's margin and ω, at one z
    def __init__(self, X: np.ndarray, y: np.ndarray, z: float) -> None:
        self.n = n = len(y)
        H = rfe.relu_kernel(X)
        G = np.linalg.inv(H + z * np.eye(n))
        GHG = G @ H @ G
        self.kappa = 1 / G.trace()
        b = n - G.trace() ** 2 / np.sum(G**2)
        d = np.sum(H * G) - b
        U = np.sum((G @ y) ** 2) / np.sum(G**2)
        self.sums = rfe.Sums(b, d, U, V=self.kappa * y @ GHG @ y - d * U / (n - b))
        self.pulls = z * G.diagonal()
        self.margins = 1 - y * (G @ y) / G.diagonal()
        self.omega = GHG.diagonal() / G.diagonal() ** 2
        self.zeta = np.median(U * (np.sum(G**2, axis=1) / G.diagonal() ** 2 - 1) / self.omega)


def ridge_and_noise(sample: Sample, rows: int) -> tuple[float, float]:
    """The ridge that gives one model on so many rows the sample's κ, and its Δ."""
    b, d, U, V = sample.sums
    B = U * rows / (rows - b)
    variance = d * (rows * V + d * B) / ((rows - b) * (width - b) - d**2)
    delta = (sample.n - rows) / (rows - b) * sample.zeta + (1 - b / sample.n) / (sample.kappa * d) * variance
    return sample.kappa * (rows - b - d) * (1 - (b + d) / width), delta


def drift(sample: Sample, rows: int) -> float:
    """Eq. (13.11)."""
    excess = sample.pulls - np.average(sample.pulls, weights=sample.pulls)
    gained = np.sum(sample.pulls * excess * sample.margins * (1 - sample.margins))
    slope = gained / np.mean(sample.pulls * (1 - sample.pulls)) / (sample.pulls @ sample.margins)
    return np.exp((sample.sums.b + sample.sums.d) * (1 / rows - 1 / sample.n) * slope)


def rate(margins: np.ndarray, omega: np.ndarray, zeta: float, delta: float) -> float:
    """Eq. (13.9) and eq. (13.10)."""
    if delta > 0:
        return tail(margins / np.sqrt(delta * omega)).mean()
    now = np.mean(margins < 0)
    noisier = rate(margins, omega, zeta, (1.5**2 - 1) * zeta)
    return now * (1 + delta / zeta) ** (np.log(noisier / now) / np.log(1.5**2))


counts = np.array([P // 4, P, 4 * P])
inputs, labels = draw_rows("sign", P)
sample = Sample(inputs, labels, z=ridge)
ridges, deltas = np.transpose([ridge_and_noise(sample, count) for count in counts])
corrected = (sample.zeta + deltas) / [drift(sample, count) for count in counts] - sample.zeta
by_hand = [rate(sample.margins, sample.omega, sample.zeta, delta) for delta in corrected]

# The package reads eq. (13.9) from a table. Between its entries it can miscount a row, and step 6
# magnifies that, hence three rows.
from_table = rfe.error_rate(rfe.estimate_task(inputs, labels), P=counts, N=width, ridge=ridges)
assert np.allclose(by_hand, from_table, rtol=0, atol=3 / P), (
    f"our error rates {by_hand} differ from the package's {from_table}"
)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def measure_steps(problem: str) -> dict[str, float]:
    samples = [Sample(*draw_rows(problem, P), z=ridge) for _ in range(trials // 2)]
    found = {}
    for name, count in {"n/4": P // 4, "4n": 4 * P}.items():
        ridges, deltas = np.transpose([ridge_and_noise(each, count) for each in samples])
        margins = np.array([trained_margins(problem, count, each) for each in np.tile(ridges, 2)])
        variance = np.mean([(s.zeta + delta) * s.omega for s, delta in zip(samples, deltas, strict=True)])
        found[f"mean, P = {name}"] = margins.mean() / np.mean([drift(s, count) * s.margins for s in samples])
        found[f"variance, P = {name}"] = margins.var(axis=0, ddof=1).mean() / variance
    clean = margins.mean(axis=0)
    noise = measured[problem].var(axis=0, ddof=1)
    noisy = rng.normal(clean, np.sqrt(noise), (100, clean.size))
    found["step 6"] = rate(clean, noise, 1, 1 / 4) / rate(noisy, noise, 1, -3 / 4)
    return found


steps = pd.DataFrame({problem: measure_steps(problem) for problem in problems})
is_variance = steps.index.str.startswith("variance")

assert np.all(abs(np.log(steps[is_variance])) < np.log(1.5)), (
    "a measured variance is not within a factor 1.5 of its prediction"
)
assert np.all(abs(steps[~is_variance] - 1) < 0.15), (
    "a measured mean, or step 6, is not within 15% of its prediction"
)
steps.rename_axis("measured over predicted").round(2)

# %% [markdown]
# ## Against held-out error
#
# Now we test the whole forecast against one wide model, one narrow one, and a vote of five narrow ones. We
# ask that its mean be within 1 percentage point at $P = n$, and within 2 elsewhere.


# %%
def compare(problem: str, trial: int) -> xr.Dataset:
    data = rfe.Dataset(*draw_rows(problem, 4 * P), *draw_rows(problem, 2000))
    task = rfe.estimate_task(data.X[:P], data.y[:P])
    shapes = {"N": width // np.array([1, 8, 8]), "K": np.array([1, 1, 5]), "ridge": ridge}
    run = rfe.simulate(data, P=growing, **shapes, trials=[trial], seed=seed).zero_one_vote.squeeze()
    own = rfe.error_rate(task, P=np.c_[growing], **shapes, rule="vote")  # a vote of one is that member
    gaussian = "P", gaussian_rate(task, P=growing, N=width, ridge=ridge)
    return 100 * xr.Dataset({"held_out": run, "own": run.copy(data=own), "gaussian": gaussian})


growing = np.array([P // 4, P // 2, P, 2 * P, 4 * P])
compared = {name: xr.concat([compare(name, trial) for trial in range(trials)], "trial") for name in problems}


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def rounded_up(points: np.ndarray) -> np.ndarray:
    return np.ceil(10 * points) / 10


allowed = np.c_[np.where(growing == P, 1, 2)]
for problem, result in compared.items():
    miss = result.own - result.held_out
    first_guess = (result.gaussian - result.held_out.isel(ensemble=0)).sel(P=4 * P)
    print(f"{problem}: within {rounded_up(abs(miss.mean('trial')).max()):.1f} points")
    assert np.all(abs(miss.mean("trial")) < allowed + verify.margin(miss)), (
        f"{problem}: a forecast error rate is too far from the held-out one"
    )
    assert abs(first_guess.mean()) > verify.margin(first_guess), (
        f"{problem}: a Gaussian margin does not clearly miss the held-out rate"
    )


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_forecasts() -> None:
    axes = plotting.panels(2, 2, xscale="log", xlabel="examples P", ylabel="error rate (%)")
    for ax, (name, result) in zip(axes.flat, compared.items(), strict=True):
        wide = result.isel(ensemble=0)
        plotting.simulation(ax, growing, wide.held_out, color="C0", label="held out")
        plotting.theory(ax, growing, wide.own.mean("trial"), color="C0", label="the sample's margins")
        plotting.theory(ax, growing, wide.gaussian.mean("trial"), color="C1", label="a Gaussian margin")
        ax.set(title=name, ylim=(0, None))
        plotting.plain_ticks(ax.xaxis, [P / 2 ** int(np.log2(P))], base=2)
    ax.figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)


draw_forecasts()

# %% [markdown]
# **Figure 13.2.** The sample's own margins follow the held-out error rate of the wide model, where eq. (13.2)
# is far too low (left) or far too high (right). Each forecast uses $n = 400$ rows. Lines are means over 16
# samples.
#
# ### The paper's experiments
#
# The lines in Figure 5.4 and Figure 6.4, which are the paper's figures S3 and S6, are this forecast, with
# nothing fitted. The table gives its largest miss at the best ridge.


# %%
def best_rates(task: rfe.Task, run: xr.Dataset, rule: str) -> xr.Dataset:
    """Each trial's error rate at the best of the stored ridges, and the predicted best."""
    losses = run[f"zero_one_{rule}"]
    grid = xr.broadcast(losses.mean("trial"), *(run[name] for name in ("P", "N", "K", "ridge")))
    P, N, K, ridge = (values.transpose(*grid[0].dims).values for values in grid[1:])
    predicted = grid[0].copy(data=rfe.error_rate(task, P=P, N=N, K=K, ridge=ridge, rule=rule))
    return xr.Dataset({"trials": verify.at_best_ridge(losses), "predicted": predicted.min("ridge")})


# %%
images = {"cifar10": "CIFAR-10", "mnist": "MNIST"}
tasks = {name: rfe.load_task(verify.stored(f"task-{name}")) for name in images}
stored = {
    "S3, more examples": ("figure1a", "cifar10"),
    "S3, more features": ("figure1b", "cifar10"),
    "S6, CIFAR-10": ("figure2-cifar10", "cifar10"),
    "S6, MNIST": ("figure2-mnist", "mnist"),
}
rates = {
    (figure, rule): best_rates(tasks[name], rfe.load_result(verify.stored(file)), rule)
    for figure, (file, name) in stored.items()
    for rule in ("average", "vote")
}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
points = pd.Series(
    {key: 100 * abs(r.trials.mean("trial") - r.predicted).max().item() for key, r in rates.items()}
).unstack()
largest_misses = rounded_up(points).rename_axis("largest miss in points, rounded up")
bar = 2

assert (points.filter(like="S6", axis=0) < bar).all(axis=None), (
    f"a forecast for figure S6 misses the stored rate by {bar} points or more"
)
largest_misses

# %% [markdown]
# The largest miss, 1.6 points, is where figure S3 goes down to ten examples.
#
# ### Ten classes
#
# With more than two classes we have only the row-by-row forecast, at $P = n$. We test it here on the digits,
# and load [stored runs](reference/sweeps.md#The-notebooks) for MNIST and CIFAR-10, at $P = 1000$ and
# $M = 1024$.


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

# %% jupyter={"source_hidden": true} tags=["hide-input"]
row_bar = 1.5
misses = {name: 100 * (run.forecast - run.zero_one_average) for name, run in classes.items()}
for source, each in misses.items():
    wide = each.sel(ensemble=each.N >= 64)
    print(f"{source}: within {rounded_up(abs(wide.mean('trial')).max()):.1f} points for N ≥ 64")
    assert np.all(abs(wide.mean("trial")) < row_bar + (verify.margin(wide) if source == "digits" else 0)), (
        f"{source}: a forecast error rate is too far from the held-out one"
    )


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
# ## Does one model still win?
#
# On the images it does, up to chance. The explorer splits 256 features on the digits, and neither rule's
# curve gets below the single model's best. Try two members and then three: two voters are no better than one,
# but three come close to the average.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
ridge_axis = np.logspace(-4, 1.5, 45)
of_digits = rfe.estimate_task(digits.X, digits.y)


def rules(K: int) -> dict[str, str]:
    return {rule: f"{rule} of {K} × {M // K}" for rule in ("average", "vote")}


def draw_rules(K: int, P: int) -> list[Panel]:
    sizes = {"P": P, "ridge": ridge_axis}
    curves = [
        Curve(ridge_axis, 100 * rfe.error_rate(of_digits, **sizes, N=M // K, K=K, rule=rule), label)
        for rule, label in rules(K).items()
    ]
    best = 100 * rfe.error_rate(of_digits, **sizes, N=M).min()
    curves.append(Curve(ridge_axis[[0, -1]], best, f"best single model of {M}", "reference"))
    return [Panel("ridge λ", "error rate on the digits (%)", curves, log="xy")]


def train_rules(trial: int, K: int, P: int) -> list[list[Curve]]:
    data = rfe.digits(seed * trials + trial)  # so that no one test set's luck is in every trial
    run = rfe.simulate(data, P=P, N=M // K, K=K, ridge=ridge_axis[::4], trials=[trial], seed=seed)
    return [[Curve(run.ridge, 100 * run[f"zero_one_{rule}"], label) for rule, label in rules(K).items()]]


explorer = Explorer(
    draw_rules,
    train_rules,
    K=Slider("members K", [2, 3, 5, 9, 16], most=M),
    P=Slider("examples P", [300, 600, 1200, 4800], start=600, train_up_to=len(digits.y)),
)
explorer

# %% [markdown]
# But without a Gaussian margin there is no theorem. Splitting a budget adds noise, and noise *helps* a row
# whose margin is negative. So let us build a task on which some rows are narrowly wrong and none is narrowly
# right. On 80% of the rows the first input is the label, and on the rest it points weakly the wrong way. We
# split 16 features, and give each side its best ridge.

# %%
truth = rng.choice([-1, 1], 22_000)
misleading = np.c_[np.arange(truth.size) % 5 == 0]
cloud = np.c_[-0.2 * truth, 0.1 * rng.standard_normal((truth.size, 9))]
table = np.where(misleading, cloud, np.outer(truth, np.eye(10)[0]))
awkward = rfe.Dataset(table[2000:], truth[2000:], table[:2000], truth[:2000])

every_ridge = [0, *np.logspace(-3, 7, 11)]
contest = rfe.simulate(
    awkward, P=20_000, N=[16, 1], K=[1, 16], ridge=every_ridge, trials=3 * trials, seed=seed
)
one, many = verify.at_best_ridge(contest.zero_one_average).squeeze().transpose("ensemble", "trial")

print(f"one model errs on {one.mean():.1%} of the test rows, sixteen members on {many.mean():.1%}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert (one - many).mean() > verify.margin(one - many), (
    "sixteen members do not clearly err less than one model"
)

# %% [markdown]
# **For error rates, one model need not win**, though it still has the lower squared error. The task is
# contrived, but it shows that Proposition 11 needs its condition.
#
# A vote can also beat the average, at the interpolation threshold. There a member's deviation is now and then
# huge. That swamps an average, while a vote ignores its size. Our forecasts miss this, and predict a coin
# toss for both.

# %%
peak = rfe.simulate(rfe.digits(seed), P=60, N=60, K=15, ridge=0, trials=3 * trials, seed=seed).squeeze()
lead = peak.zero_one_average - peak.zero_one_vote

print(
    f"at N = P with no ridge: average {peak.zero_one_average.mean():.1%}, vote {peak.zero_one_vote.mean():.1%}"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert lead.mean() > verify.margin(lead), "at the peak, the vote does not clearly beat the average"

# %% [markdown]
# ## Where it stops holding
#
# The forecast still takes the *features* to be Gaussian. That matters most for narrow members: for one member
# of 32 features on the digits it is about 2 points too low, even at $P = n$.
#
# It is tested only from a quarter to four times the sample, and `rfe.error_rate` never takes away more than
# 90% of the sample's noise. Where classes overlap, a wide model's forecast for four times the sample is 1 to
# 3 points too low, and can be below the best possible rate.
#
# A rate $R$ measured on $n$ rows has a standard error of about $\sqrt{R(1 - R)/n}$, so a single forecast is
# rougher than the means shown here.
#
# ## Summary
#
# - The error rate depends on the whole distribution of margins, of which the risk formula gives two moments.
# - If margins are Gaussian, one model wins and a vote does no better than the average. Otherwise both can fail.
# - A sample's own left-out margins give a good forecast.
#
# ## Exercises
#
# **1.** For a large $K$, how many members does a vote need to match the average of $K$?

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
narrow = {"P": P // 2, "N": 8, "ridge": 0.1}
by_average, endless = rfe.error_rate(spectrum, **narrow, K=[637, np.inf])
by_vote = rfe.error_rate(spectrum, **narrow, K=1001, rule="vote")
assert np.isclose(by_vote - endless, by_average - endless, rtol=0.01, atol=0), (
    "a vote of 1,001 does not match an average of 637"
)

# %% [markdown]
# **2.** With a Gaussian margin, is the ridge with the lowest squared error also the one with the lowest error
# rate?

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
# the *rescaled* squared error. For one model of 1,024 features on CIFAR-10, with $P = 1024$, the two differ
# little: the squared error is least at $\lambda = 1.18$ and eq. (13.2) at $\lambda = 1.2$.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
one_model = {"P": 1024, "N": 1024}
candidates = np.logspace(-1, 1, 2001)
for_squares = rfe.optimal_risk(tasks["cifar10"], **one_model).ridge
by_ridge = gaussian_rate(tasks["cifar10"], **one_model, ridge=candidates)
at_candidates = rfe.risk(tasks["cifar10"], **one_model, ridge=candidates)
missed = sum(tasks["cifar10"].sums(at_candidates.kappa)[2:])
rescaled = 1 - (1 - missed) ** 2 / (at_candidates.total + 1 - 2 * missed)
# The error rate rises with the rescaled risk, so they are least at the same ridge.
assert np.allclose(by_ridge, tail(np.sqrt(1 / rescaled - 1))), (
    "the error rate does not follow from the rescaled risk"
)
assert not np.isclose(candidates[by_ridge.argmin()], for_squares, rtol=0.01), (
    "the error rate and the risk have the same best ridge"
)

# %% [markdown] tags=["remove-cell"]
# Next: [14. A budget of compute](14_compute.ipynb)
