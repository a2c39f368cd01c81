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
# # 19. Error bars
#
# Accuracy is not the only reason to train an ensemble. Where its members disagree, we are inclined to trust
# it less, and so their standard deviation, the **spread**, is often reported as an error bar
# ([Lakshminarayanan et al., 2017](reference/bibliography.md#Networks,-experts-and-statistical-practice)). One
# model has nobody to disagree with. Is the spread an error bar, and can one model give as good a one?
#
# We will find that the spread measures how much a prediction depends on the draw of the features, which is
# only a part of its error. One model that learns from its own residuals gives narrower intervals on all of
# our tasks, and held-out rows make those intervals cover what they promise.
#
# **You need** Lemma 1 of [chapter 3a](03_fixed_point.ipynb) and the variance of [chapter
# 4](04_variance.ipynb). **You will learn** a formula for the spread at each input, what leverage is, and how
# conformal prediction turns any score into an interval.

# %% tags=["parameters"]
seed = 0
P = 200  # training examples
M = 512  # features of one model, or of all members together
ridge = 0.1  # for checking the formulas; the comparisons tune it
trials = 24

# %%
import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import brentq
from sklearn.datasets import load_diabetes
from sklearn.linear_model import RidgeCV

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
digits = rfe.digits()

# %% [markdown]
# ## The result
#
# All members see the same examples, so we fix those and draw only the features, which we take to be Gaussian.
# Let $H$ be the kernel matrix of the examples, and $h$ the vector of kernel values between them and a new
# input $x$. As in [chapter 13](13_error_rates.ipynb#Row-by-row), and in chapter 18's case of equal weights, a
# member acts on average like kernel regression with a larger ridge. Here $z$ is that raised ridge:
#
# $$ G = (H + zI)^{-1}, \qquad \lambda = z \Big( 1 - \frac{\operatorname{tr} HG}{N} \Big). $$
#
# The variance of a member's prediction at $x$, which is the squared spread of many members, is then
#
# $$ \mathrm{Var}(x) \simeq \omega(x)\, \frac{y^\top GHGy}{N - \operatorname{tr} (HG)^2}, \qquad \omega(x) = H(x, x) - h^\top G h - z\,|Gh|^2. \tag{19.1} $$
#
# The first two terms of $\omega$ are the **posterior variance of a Gaussian process** with the kernel $H$ and
# the noise variance $z$. That is the mean squared error of kernel regression at $x$, if the target is random
# with the covariance $H$ and the labels have that much noise. The third term takes away the part of it that
# is due to noisy labels. So $\omega$ is large where $x$ is unlike the examples, which is what we want of an
# error bar.
#
# But the labels enter only through the fraction, which is the same at every $x$. The spread therefore cannot
# tell where the labels are noisy. Worse, the fraction vanishes as $N$ grows. Wide members all agree, and are
# all wrong together. Dern, Cunningham and Pleiss (2025) likewise find, for wide members, that their variance
# measures the effect of adding capacity, and no usual kind of uncertainty.
#
# One model can compute the posterior variance too. With $\phi$ for the features of $x$ divided by $\sqrt N$,
# its **leverage** at $x$ is the first quantity in the next formula. Chapter 18's leverage said how unusual a
# feature is, and this one says how unusual an input is. Averaged over the features, it obeys
#
# $$ z\, \mathbb{E}_Z\, \phi^\top (\Phi^\top \Phi + \lambda I)^{-1} \phi \simeq H(x, x) - h^\top G h. \tag{19.2} $$
#
# ## Where it comes from
#
# We derive eq. (19.1) here, and leave eq. (19.2) to exercise 2.
#
# **Step 1, exact: split each feature.** Treat a feature's values on the examples as labels, and let kernel
# regression predict its value at $x$. Collect the errors of these $N$ predictions in a vector $e$.
# Multiplying out, and using the kernel for each mean product of features, we get
#
# $$ e = \phi - \Phi^\top G h, \qquad \mathbb{E}_Z\, |e|^2 = H(x, x) - 2 h^\top G h + h^\top GHGh = \omega(x). $$
#
# The last equality uses $HG = I - zG$. Now substitute for $\phi$ in the member's prediction:
#
# $$ f(x) = \phi^\top w = h^\top G y + e^\top w - h^\top G (y - \Phi w). $$
#
# **Step 2, heuristic: the mean.** By Lemma 1, the mean prediction is the first term, $h^\top G y$. So the
# other two terms cancel on average.
#
# **Step 3, heuristic: add up the features.** The product $e^\top w$ has one term for each feature. We treat
# these terms as independent, and each error as independent of its weight, apart from the small correlation
# that the last term cancels. We also neglect that term's own fluctuations, an assumption that Figure 19.1
# tests. Each entry of $e$ has the variance $\omega(x)/N$, so
#
# $$ \mathrm{Var}(x) \simeq \frac{\omega(x)}{N}\, \mathbb{E}_Z\, |w|^2. $$
#
# **Step 4, heuristic: the size of the weights.** The smallest value of the ridge objective is
# $\lambda y^\top (\Phi\Phi^\top + \lambda I)^{-1} y$, and its derivative in $\lambda$ is $|w|^2$, because at
# a minimum the change of $w$ has no first-order effect. Lemma 1 replaces that value by $z y^\top G y$, whose
# derivative in $z$ is $y^\top GHGy$. By the chain rule, we must divide this by the derivative of $\lambda$ in
# $z$, which the equation for $z$ gives:
#
# $$ \mathbb{E}_Z\, |w|^2 \simeq \frac{y^\top GHGy}{1 - \operatorname{tr} (HG)^2 / N}. $$
#
# Steps 3 and 4 together are eq. (19.1). To test it, we train many members on 80 images of digits, and watch
# their predictions for 60 others. We try ReLU features, and Gaussian features with the same kernel.

# %%
images, labels = digits.X[:140].astype(float), digits.y[:80].astype(float)
kernel = rfe.relu_kernel(images)


def formulas(N: int) -> dict[str, np.ndarray]:
    H, h, prior = kernel[:80, :80], kernel[:80, 80:], np.diag(kernel)[80:]
    mu = np.linalg.eigvalsh(H)
    z = brentq(lambda z: z * (1 - np.sum(mu / (mu + z)) / N) - ridge, ridge, 1e6)
    G = np.linalg.inv(H + z * np.eye(80))
    posterior = prior - np.sum(h * (G @ h), axis=0)
    omega = posterior - z * np.sum((G @ h) ** 2, axis=0)
    size = labels @ G @ H @ G @ labels / (1 - np.sum((mu / (mu + z)) ** 2) / N)
    found = dict(mean=labels @ G @ h, variance=omega * size / N, leverage=posterior / z)
    return found | dict(omega=omega, size=size, z=z, G=G)


def features(kind: str, X: np.ndarray, N: int, draws: int = 1) -> np.ndarray:
    """By draw, row and feature. Both kinds have the ReLU kernel."""
    if kind == "ReLU":
        return np.maximum(X @ rng.normal(0, np.sqrt(2 / X.shape[1]), (draws, X.shape[1], N)), 0)
    return np.linalg.cholesky(rfe.relu_kernel(X)) @ rng.standard_normal((draws, len(X), N))


def measure(kind: str, N: int) -> dict[str, np.ndarray]:
    Phi, phi = np.split(features(kind, images, N, draws=400) / np.sqrt(N), [80], axis=1)
    solved = np.linalg.inv(Phi.mT @ Phi + ridge * np.eye(N))
    w = solved @ (labels @ Phi)[..., None]
    f, leverage = (phi @ w)[..., 0], np.sum(phi @ solved * phi, axis=2)
    return dict(mean=f, variance=(f - f.mean(axis=0)) ** 2, leverage=leverage, size=np.sum(w**2, axis=(1, 2)))


predicted = {N: formulas(N) for N in (40, 160)}
measured = {(kind, N): measure(kind, N) for kind in ("Gaussian", "ReLU") for N in predicted}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
spare = {N: 1 / (N - 80 + each["z"] * np.trace(each["G"])) for N, each in predicted.items()}
# The rule of thumb of chapter 3a, and one over the number of modes that share the weights.
allowances = {N: spare[N] + 1 / (N - 1 / spare[N]) for N in predicted}


def check_steps(N: int) -> None:
    theory, run, allowance = predicted[N], measured["Gaussian", N], allowances[N]
    gap = abs(run["mean"].mean(axis=0) - theory["mean"])
    assert np.all(gap < verify.margin(run["mean"]) + spare[N]), "the mean member is not kernel regression"
    print(f"N = {N}. Step 2: the mean prediction is within {gap.max():.2f} of kernel regression's.")
    summed = theory["omega"] * run["size"].mean() / N
    for label, name, expected in [
        ("Step 3", "variance", summed),
        ("Step 4", "size", theory["size"]),
        ("Eq. (19.1)", "variance", theory["variance"]),
        ("Eq. (19.2)", "leverage", theory["leverage"]),
    ]:
        assert verify.agrees(run[name], expected, allowance=allowance, label=label), (
            f"{label} is too far from the trained members"
        )
    pooled = np.mean(run["variance"] / theory["variance"], axis=1)
    assert verify.agrees(pooled, 1, allowance=allowance, label="Eq. (19.1), over all images"), (
        "on average over the images, the variance is too far from eq. (19.1)"
    )


def draw_formulas() -> None:
    axes = plotting.panels(2, xscale="log", yscale="log", ylabel="measured")
    for ax, name, color, number in zip(axes, ["variance", "leverage"], ["C0", "C1"], [1, 2], strict=True):
        for (kind, N), run in measured.items():
            style = dict(marker="o" if kind == "Gaussian" else "x", label=kind if N == 40 else None)
            ax.plot(predicted[N][name], run[name].mean(axis=0), ls="", ms=3.5, color=color, **style)
        plotting.reference(ax, ax.get_xlim(), ax.get_xlim())
        plotting.plain_ticks(ax.xaxis)
        plotting.plain_ticks(ax.yaxis)
        ax.set(title=name.capitalize(), xlabel=f"eq. (19.{number})")
        ax.legend()


check_steps(40)
check_steps(160)
draw_formulas()

# %% [markdown]
# **Figure 19.1.** The formulas predict the members' variance and one model's leverage, image by image. Each
# marker is one image, measured on 400 members of 40 or of 160 features.
#
# For Gaussian features, the scatter about the line is that of a variance estimated from so few members, and
# the median image lies within 2% of eq. (19.1). ReLU features follow the same pattern, but their variance is
# 12% higher at the smaller width, and 23% higher at the larger.
#
# ## The spread is no interval
#
# If errors were normal with the spread as their standard deviation, then 1.645 spreads on either side of the
# ensemble's prediction would cover 90% of new labels. But by eq. (4.2) the mean squared error is
# $\mathrm{Bias}^2 + \mathrm{Var}/K$, while the mean squared spread is $\mathrm{Var}$. Nothing ties the two
# together.
#
# The explorer shows both for 16 members on a power-law task, and the coverage that follows if the errors are
# normal. Narrow members cover too much, and wide ones far too little. Add noise to the labels, and the
# coverage falls at every width, because the error grows faster than the spread.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
member_widths = np.array([10, 20, 40, 80, 160, 320, 640, 1280])


def draw_coverage(noise_var: float, ridge: float) -> list[Panel]:
    risk = rfe.risk(rfe.power_law(1.5, 0.5, 200, noise_var), P=100, N=member_widths, K=16, ridge=ridge)
    spread, error = np.sqrt(risk.variance), np.sqrt(risk.total)
    covered = 2 * stats.t.cdf(1.645 * spread / error, 15) - 1  # the spread is estimated from 16 members
    sizes = [Curve(member_widths, spread, "spread"), Curve(member_widths, error, "error", "reference")]
    shares = [
        Curve(member_widths, covered, "±1.645 spreads"),
        Curve(member_widths, np.full(len(covered), 0.9), "promised", "reference"),
    ]
    return [
        Panel("features of a member, N", "root mean square", sizes, log="xy"),
        Panel("features of a member, N", "share of labels covered", shares, log="x", ylim=(0, 1)),
    ]


def train_coverage(trial: int, noise_var: float, ridge: float) -> list[list[Curve]]:
    task, draws = rfe.power_law(1.5, 0.5, 200, noise_var), np.random.default_rng([seed, trial])
    Theta = draws.standard_normal((400, 200)) * np.sqrt(task.eigenvalues)
    y = Theta @ task.weights + np.sqrt(noise_var) * draws.standard_normal(400)
    widths, spreads, covered = member_widths[1:6:2], [], []
    for N in widths:
        members = Theta @ draws.standard_normal((16, 200, N)) / np.sqrt(N)
        f = np.array([Phi[100:] @ rfe.ridge_path(Phi[:100], y[:100], ridge) for Phi in members])
        spread = f.std(axis=0, ddof=1)
        spreads.append(np.sqrt(np.mean(spread**2)))
        covered.append(np.mean(abs(y[100:] - f.mean(axis=0)) < 1.645 * spread))
    return [[Curve(widths, spreads, "spread")], [Curve(widths, covered, "±1.645 spreads")]]


explorer = Explorer(
    draw_coverage,
    train_coverage,
    noise_var=Slider("noise σ²", [0.0, 0.01, 0.1, 0.3, 1.0], start=0.01, least=0),
    ridge=Slider("ridge λ", [0.01, 0.1, 1.0, 10.0], start=0.1),
)
explorer

# %% [markdown]
# ## Three scores
#
# The spread has the wrong size, but it might still be larger where the errors are larger. Any such **score**
# can be rescaled into an interval. So let us compare the spread with two scores of one model that has the
# same $M$ ReLU features.
#
# The first is the square root of its leverage. The second, the **residual fit**, asks the data where the
# errors are large. Dividing a training residual by one minus the row's leverage gives exactly the error that
# we would have made without that row. We predict the size of these leave-one-out errors by a second ridge
# regression, on the features, the prediction and the leverage.


# %%
def train(Phi: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Fit members with the features Phi[member, row] to the first len(y) rows, at their best ridge.

    Return each member's predictions, their mean leverage, and the leave-one-out errors of their average.
    """
    seen, ridges = slice(len(y)), np.logspace(-4, 2, 13)
    mu, chi = np.linalg.eigh(Phi[:, seen].mT @ Phi[:, seen])
    rotated, inverse = Phi @ chi, 1 / (mu[..., None] + ridges)
    f = rotated @ (inverse * (y @ rotated[:, seen])[..., None])
    leverage = rotated**2 @ inverse
    left_out = np.mean((y[:, None] - f[:, seen]) / (1 - leverage[:, seen]), axis=0)
    leverage[:, seen] /= 1 - leverage[:, seen]  # as if each training row were new
    best = np.argmin(np.mean(left_out**2, axis=0))
    return f[..., best], leverage[..., best].mean(axis=0), left_out[:, best]


def residual_fit(Phi: np.ndarray, y: np.ndarray, fitted: tuple[np.ndarray, ...]) -> np.ndarray:
    members, leverage, left_out = fitted
    f = np.r_[y - left_out, members.mean(axis=0)[len(y) :]]
    clues = np.c_[f, abs(f), np.sqrt(leverage)]
    clues = np.c_[clues / clues[: len(y)].std(axis=0), np.hstack(Phi) / np.sqrt(len(Phi))]
    size = RidgeCV(np.logspace(-1, 4, 6)).fit(clues[: len(y)], abs(left_out)).predict(clues)
    return np.maximum(size, abs(left_out).mean() / 4)  # an interval needs a positive width


# %% [markdown]
# We use the digits, scikit-learn's table on diabetes, and two generated tables. The last two share their
# correlated inputs and a target that grows exponentially, as prices do. In one the noise rises with the
# target, and in the other it falls.

# %%
inputs = 0.8 * rng.standard_normal((4000, 1)) + 0.6 * rng.standard_normal((4000, 6))
price, noise = np.exp(inputs.mean(axis=1)), 0.2 * rng.standard_normal(4000)
diabetes = load_diabetes()
tasks = {
    "digits": (np.r_[digits.X, digits.X_test].astype(float), np.r_[digits.y, digits.y_test]),
    "diabetes": (rfe.encode_table(diabetes.data), diabetes.target),
    "rising noise": (np.c_[inputs, np.ones(4000)], price + noise * price),
    "falling noise": (np.c_[inputs, np.ones(4000)], price + noise / price),
}

# %% [markdown]
# Each score faces three tests on new rows.
#
# - **Ranking** is its rank correlation with the size of its own model's errors.
# - **Width** is the mean width of its intervals, once they are scaled to cover exactly 90%, as a share of the
#   constant width that one model needs. We first add to the score whichever constant does best on separate
# rows, so that a poor score can fall back on a constant width.
# - **Unfamiliar** is the chance that it is higher on an unfamiliar row than on a real one, also known as the
#   area under the ROC curve. We make such rows by shuffling each column separately.


# %%
def sample(X: np.ndarray, y: np.ndarray, P: int, M: int) -> tuple[np.ndarray, np.ndarray]:
    """The features of some real rows and then of 200 unfamiliar ones, and the real rows' labels."""
    rows = rng.permutation(len(y))[: P + 600]
    psi = features("ReLU", np.r_[X[rows], rng.permuted(X[rows[-200:]], axis=0)], M)[0]
    return psi, (y[rows] - y[rows[:P]].mean()) / y[rows[:P]].std()


def split(psi: np.ndarray, K: int) -> np.ndarray:
    return np.array(np.split(psi, K, axis=1)) / np.sqrt(psi.shape[1] / K)


def width(errors: np.ndarray, scale: np.ndarray) -> float:
    return 2 * np.quantile(errors / scale, 0.9) * scale.mean()


def contest(psi: np.ndarray, y: np.ndarray, P: int) -> pd.DataFrame:
    tune, test = np.array_split(np.arange(P, len(y)), 2)
    one, leverage, _ = fitted = train(split(psi, 1), y[:P])
    constant = width(abs(y[test] - one[0, test]), np.ones(len(test)))

    def judge(members: np.ndarray, score: np.ndarray) -> dict[str, float]:
        errors = abs(y - members.mean(axis=0)[: len(y)])
        scales = [score + floor * score[tune].mean() for floor in (0, 0.1, 0.3, 1, 3, 100)]
        scale = min(scales, key=lambda scale: width(errors[tune], scale[tune]))
        return {
            "ranking": stats.spearmanr(errors[test], score[test]).statistic,
            "width": width(errors[test], scale[test]) / constant,
            "unfamiliar": np.mean(score[len(y) :, None] > score[test]),
        }

    found = {"leverage": judge(one, np.sqrt(leverage))}
    found["residual fit"] = judge(one, residual_fit(split(psi, 1), y[:P], fitted))
    for K in (4, 16, 64):
        members = train(split(psi, K), y[:P])[0]
        spread = members.std(axis=0, ddof=1)
        covered = np.mean(abs(y[test] - members.mean(axis=0)[test]) < 1.645 * spread[test])
        found[f"spread, K = {K}"] = judge(members, spread) | {"unscaled": covered}
    return pd.DataFrame(found).T


runs = {name: [contest(*sample(*task, P, M), P) for _ in range(trials)] for name, task in tasks.items()}
means = pd.concat({name: sum(run) / trials for name, run in runs.items()})
print("The share of labels within 1.645 spreads:")
print(means.unscaled.dropna().unstack(sort=False).round(2))


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_contest() -> None:
    styles = zip(runs["digits"][0].index, ["C1", "C2", "C0", "C0", "C0"], "sDv^o", strict=True)
    axes = plotting.panels(3, sharey=True, figsize=(7.6, 4))
    for at, (score, color, marker) in enumerate(styles):
        for ax, test in zip(axes, ["ranking", "width", "unfamiliar"], strict=True):
            values = np.array([[trial.at[score, test] for trial in run] for run in runs.values()])
            rows, style = np.arange(len(runs)) + 0.14 * (at - 2), dict(fmt=marker, color=color, ms=4)
            ax.errorbar(values.mean(axis=1), rows, xerr=stats.sem(values, axis=1), label=score, **style)
    for ax, title, useless in zip(axes, ["Ranking", "Width", "Unfamiliar"], [0, 1, 0.5], strict=True):
        plotting.reference(ax, [useless, useless], [-0.5, 3.5])
        ax.set(title=title, xlabel=f"{'lower' if title == 'Width' else 'higher'} is better")
        ax.set(yticks=range(len(runs)), yticklabels=list(runs), ylim=(3.5, -0.5))
    axes[0].figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


draw_contest()

# %% [markdown]
# **Figure 19.2.** One model's residual fit is best in the panels "Ranking" and "Width", and its leverage is
# usually best in the panel "Unfamiliar". Bars are standard errors over trials, and dashed lines mark one
# model with a constant score. Every model has its own best ridge.
#
# Unscaled, the spread's "90%" covers anything from 13% to 94% of the labels. Scaled, it pays for the
# ensemble's larger errors: on the digits, the best of the three ensembles needs 1.06 times the constant
# width, and the residual fit 0.87 times. But the residual fit knows only the kinds of row that it has seen,
# and on the tables it hardly notices unfamiliar ones. Leverage does that better than any spread, except on
# diabetes, where it scores 0.82 against 0.85 for 16 members. The two questions, "how wrong am I likely to
# be?" and "have I seen anything like this?", need different scores.
#
# ### What decides between spread and leverage
#
# The spread does sometimes beat leverage. With rising noise, the ranking is 0.35 for 64 members and only 0.06
# for leverage. That should surprise us, since by eq. (19.1) the spread is as blind to the labels as leverage
# is. The explanation is that ReLU features are not Gaussian. Each is zero on half of the inputs, so we expect
# the large weights that fit large targets to add variance mostly where their own features are active. We can
# test this by changing the features and keeping their kernel.


# %%
def follows_target(kind: str) -> float:
    X, y = tasks["rising noise"]
    rows = rng.permutation(len(y))[: P + 200]
    members = train(split(features(kind, X[rows], M)[0], 64), y[rows[:P]] - y[rows[:P]].mean())[0]
    return stats.spearmanr(members.std(axis=0)[P:], price[rows[P:]]).statistic


following = pd.DataFrame(
    {kind: [follows_target(kind) for _ in range(trials)] for kind in ("Gaussian", "ReLU")}
)
print(following.agg(["mean", "sem"]).round(2))

# %% [markdown]
# The rank correlation of the spread with the target is −0.04 for Gaussian features, and 0.56 for ReLU
# features. So the spread of narrow ReLU members is partly a measure of the target's size, and it wins when
# the errors happen to grow with that size. With falling noise, its lead is gone: 0.12 against 0.10. The
# residual fit learns which way the noise goes, and does well on both tables.
#
# ## A recipe that covers what it promises
#
# **Split conformal prediction** (Lei et al., 2018) finds the factor that turns a score into an interval. Keep
# $n$ rows out of training, and divide the size of each one's error by its score. If a new row comes from the
# same source, its ratio is equally likely to take any rank among all $n + 1$. So the $j$-th smallest of the
# held-out ratios is at least the new one with probability $j/(n + 1)$, or more if there are ties. This is
# exact, however poor the model or the score. With 99 rows, we take the 90th.
#
# Coverage is safe, but width is not: a few rows with a small score and a large error would inflate every
# interval. So we add the mean size of the leave-one-out errors to the residual fit, in place of the constant
# that we tuned above.


# %%
def conformal_factor(ratios: np.ndarray, percent: int = 90) -> float:
    j = int(np.ceil(percent * (len(ratios) + 1) / 100))
    return np.sort(np.r_[ratios, np.inf])[j - 1]


def recipe(psi: np.ndarray, y: np.ndarray, P: int) -> tuple[np.ndarray, np.ndarray]:
    """Train on P rows, calibrate on the next 99, and return the ends of an interval for every row."""
    Phi, held_out = split(psi, 1), slice(P, P + 99)
    fitted = train(Phi, y[:P])
    (f,), _, left_out = fitted
    score = residual_fit(Phi, y[:P], fitted) + abs(left_out).mean()
    factor = conformal_factor(abs(y[held_out] - f[held_out]) / score[held_out])
    return f - factor * score, f + factor * score


def coverage(psi: np.ndarray, y: np.ndarray) -> float:
    low, high = recipe(psi[: len(y)], y, P)
    return np.mean(((low <= y) & (y <= high))[P + 99 :])


coverages = pd.DataFrame(
    {name: [coverage(*sample(*task, P, M)) for _ in range(trials)] for name, task in tasks.items()}
)
print(coverages.agg(["mean", "sem"]).round(3))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(coverages.values, np.full(len(tasks), 0.9), label="Coverage"), (
    "the conformal intervals do not cover 90% of new labels"
)

# %% [markdown]
# Our estimator also works in the conformal library MAPIE, which you can get with `pip install mapie`. These
# lines give intervals of constant width:
#
# ```python
# from mapie.regression import SplitConformalRegressor
# from sklearn.datasets import load_diabetes
#
# import rfe_utils as rfe
#
# X, y = load_diabetes(return_X_y=True)
# model = rfe.RandomFeatureEnsemble(N=512, ridge=10, random_state=0).fit(X[:200], y[:200])
# conformal = SplitConformalRegressor(model, confidence_level=0.9, prefit=True)
# predictions, intervals = conformal.conformalize(X[200:299], y[200:299]).predict_interval(X[299:])
# ```
#
# To try the spread on a table of your own, fit several members and take `model.predict_members(X).std(axis=0,
# ddof=1)` as the score.
#
# ## Where it stops holding
#
# **Eq. (19.1) needs Gaussian features, with many to spare.** ReLU features gave more variance than it
# predicts at both widths, and when members are narrow their spread also follows the target's size. Members
# that differ in their examples, as in bagging, and trained networks have other sources of spread, which we
# have not measured.
#
# **The comparison is an experiment.** A residual fit needs errors whose size varies, and enough rows to learn
# how. Where noise of constant size outweighs the other errors, it gains nothing over a constant width, and
# with only 50 examples an ensemble's spread can match its width. With noiseless labels and Fourier features
# of two inputs, leverage ranked the errors better at one of the bandwidths that we tried. An ensemble can use
# its leverage and residuals too, so our result is that error bars are no reason to split, and not that they
# are lost by splitting.
#
# **Conformal coverage is an average**, over held-out sets and new rows. It promises nothing for one kind of
# row, or for rows from another source. So report the leverage beside the interval, and distrust both the
# prediction and its interval where the leverage exceeds the largest among the held-out rows. A low leverage
# is no assurance, though: with several inputs it can miss a hole among the examples.
#
# ## Summary
#
# - For Gaussian features, the squared spread is a Gaussian process's variance without its noise, times one
#   number that vanishes for wide members. It is no interval.
# - One model's leverage carries nearly the same information, and usually notices unfamiliar inputs better.
# - With ReLU features the spread also follows the target's size, which helps if the errors do too.
# - For intervals, fit one model's leave-one-out errors, and scale the result on held-out rows.
#
# ## Exercises
#
# **1.** The spread of a few members is itself noisy. If their predictions are normal, how many members give
# it a relative standard error of 10%?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# A sample variance has the relative variance $2/(K - 1)$. Taking the square root halves a small relative
# error, so the spread has the relative standard error $1/\sqrt{2(K - 1)}$. That is 10% at **51** members. At
# a fixed budget those are narrow, and predict badly. Leverage has no such trade-off.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
spreads = rng.standard_normal((4000, 51)).std(axis=1, ddof=1)
assert verify.agrees((spreads - 1) ** 2, 0.1**2, allowance=1 / 51, label="The squared error"), (
    "the spread of 51 members does not have a relative error of 10%"
)

# %% [markdown]
# **2.** Derive eq. (19.2). Add $x$ to the examples, and apply Lemma 1 to its diagonal entry in the inverse of
# the kernel matrix plus the ridge.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# By the inverse of a block matrix, as in eq. (9.4), that entry is one over the sum of the ridge and the
# posterior variance. For the member's own kernel, the posterior variance is $\lambda$ times the leverage.
# Lemma 1 says that $\lambda$ times the member's entry is close to $z$ times the true kernel's entry, and one
# more example hardly changes $z$. Taking reciprocals,
#
# $$ 1 + \mathbb{E}_Z\, \phi^\top (\Phi^\top \Phi + \lambda I)^{-1} \phi \simeq \frac{z + H(x, x) - h^\top G h}{z}. $$
#
# Subtract one from each side, and multiply by $z$.
#
# </details>

# %% [markdown] tags=["remove-cell"]
# Next: [20. Who wins](20_conclusion.ipynb)
