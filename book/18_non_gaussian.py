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
# # 18. Features that are not Gaussian
#
# The proof that one model beats an ensemble of equal size treats random features as if they were Gaussian.
# That served us well for ReLU features of images. But does the conclusion hold for the features that you use?
#
# Not always. With random Fourier features of two inputs, an ensemble can halve one model's risk. The reason
# is that **a narrow member turns down its unusual features**, so the ensemble works with a different kernel,
# which may be a better one. One model can be given the same kernel by weighting its features, and then the
# ensemble's advantage disappears.
#
# **You need** the leave-one-out argument of [chapter 3a](03_fixed_point.ipynb) and the bias and variance of
# [chapter 4](04_variance.ipynb). **You will learn** which kernel an ensemble really uses, how to give it to
# one model, and a warning sign that needs no labels.

# %% tags=["parameters"]
seed = 0
P = 128  # training examples, after the first section
M = 1024  # the budget of features, a multiple of 16
trials = 20
members = 1000  # trained to check the theory

# %%
import numpy as np
import pandas as pd
from scipy.optimize import brentq
from sklearn.datasets import load_diabetes, load_digits

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
ridges = np.logspace(-7, 2, 28)

# %% [markdown]
# ## An ensemble that wins
#
# A **random Fourier feature** is a cosine of the input, with a random frequency and phase. These are the
# original random features of Rahimi and Recht, and with normally distributed frequencies they approximate the
# Gaussian kernel. Do not be misled by that name: the features' *values* are not jointly Gaussian.
#
# Our task, which we call *waves*, has two inputs and a smooth target with a little noise. We train on 200
# examples, split 2,048 features among the members, and give each ensemble its best ridge.


# %%
def waves(rng: np.random.Generator, rows: int, bell: bool = False) -> tuple[np.ndarray, np.ndarray]:
    X = rng.normal(0, 2, (rows, 2)) if bell else rng.uniform(-4, 4, (rows, 2))
    return X, np.sin(2 * X[:, 0]) + np.cos(X[:, 0] + X[:, 1]) + 0.1 * rng.standard_normal(rows)


world = np.random.default_rng(seed)
data = rfe.Dataset(*waves(world, 4000), *waves(world, 500))
splits = 2 ** np.arange(6)
shapes = dict(P=200, N=2048 // splits, K=splits)
run = rfe.simulate(data, **shapes, ridge=ridges, features=rfe.Fourier(2), trials=trials, seed=seed)
opening = verify.at_best_ridge(run.mse).values
pd.DataFrame([opening.mean(axis=0)], ["risk"], pd.Index(splits, name="members K")).round(3)

# %% [markdown]
# One model has the risk 0.056, and 16 members have 0.023. [Theorem 5.1](06_no_free_lunch.ipynb#The-result)
# says that this cannot happen with Gaussian features, so one of our steps must fail here.
#
# ## The reweighted kernel
#
# Fix the examples, so that only the features are random. Write $\psi_v$ for the vector of feature $v$'s
# values on the examples, and $\psi'_v$ for its value at a test input. The ordinary kernel matrix $H$ is the
# mean of $\psi_v\psi_v^\top$ over all possible features. We will show that members of width $N$ use a
# *weighted* mean instead:
#
# $$ H_a = \mathbb{E}_v\, a_v \psi_v \psi_v^\top, \qquad a_v = \frac{1}{1 + \ell_v/N}, \qquad \ell_v = \psi_v^\top G \psi_v, \qquad G = (H_a + \lambda I)^{-1}. \tag{18.1} $$
#
# The mean of many members is kernel ridge regression with this **reweighted kernel**, at the same ridge:
#
# $$ \bar f \simeq h_a^\top G y, \qquad h_a = \mathbb{E}_v\, a_v \psi'_v \psi_v. \tag{18.2} $$
#
# The number $\ell_v$ is the feature's **ridge leverage score**, or leverage for short. It is large if the
# feature points in a direction that the other features seldom cover. Such a feature gets a small weight.
#
# The derivation is that of Lemma 1, with one step changed. By eq. (2.2), a member predicts
#
# $$ f = \frac{1}{N} \sum_v \psi'_v\, \psi_v^\top \hat G y, \qquad \hat G = \Big( \frac{1}{N} \sum_v \psi_v \psi_v^\top + \lambda I \Big)^{-1}. $$
#
# **Step 1, exact: leave one feature out.** The Sherman–Morrison formula gives, as in eq. (3.4),
#
# $$ \hat G \psi_v = \frac{\hat G_{-v} \psi_v}{1 + \psi_v^\top \hat G_{-v} \psi_v / N}. $$
#
# **Step 2, heuristic: the other features average out.** The matrix $\hat G_{-v}$ is built from many features
# and is independent of $\psi_v$, so we replace it by a fixed matrix $G$, still to be found. The right side
# becomes $a_v G \psi_v$. Chapter 3a went further, and gave every vector the same denominator. This time each
# keeps its own.
#
# **Step 3, heuristic: average and solve.** Put $a_v G \psi_v$ for $\hat G \psi_v$ in the member's prediction.
# Then replace the average of its $N$ terms by their expectation, which gives eq. (18.2). To find $G$, do the
# same in the identity that defines an inverse:
#
# $$ I = \lambda \hat G + \frac{1}{N} \sum_v \hat G \psi_v \psi_v^\top \simeq \lambda G + G H_a. $$
#
# This is the last part of eq. (18.1). That inverting a sampled matrix leaves a bias is also known in
# numerical linear algebra, where Niu and colleagues correct this *inversion bias*.
#
# **The paper's case.** A Gaussian feature has an independent component along every direction, so its leverage
# is a sum of many terms, and is nearly the same for all features. Then the weights share one value $a_v$.
# With $h$ for the ordinary kernel between the test input and the examples, we can divide it out:
#
# $$ a_v h^\top (a_v H + \lambda I)^{-1} y = h^\top \Big( H + \frac{\lambda}{a_v} I \Big)^{-1} y. $$
#
# Equal weights are only a larger ridge, which one model could have chosen for itself. That is why splitting
# gains nothing in the paper. Unequal weights change the kernel's shape, which no ridge can do.
#
# ### Checking it
#
# We solve eq. (18.1) by iteration, taking its means over a pool of features. Besides Fourier and ReLU
# features we prepare three other kinds: Fourier features with heavy-tailed frequencies, which give the
# Laplacian kernel; ReLU features of very unequal sizes; and *stumps*, which compare one input with a
# threshold. Two real tables join the waves. The folded function `sample` returns the features and labels of
# any of these, with the training rows first.


# %%
def weights(Psi: np.ndarray, N: int, ridge: float, tolerance: float = 0.01) -> np.ndarray:
    """The a_v of eq. (18.1), for the features in the columns of Psi."""
    a, change = np.ones(Psi.shape[1]), np.inf
    while change > tolerance:
        mu, U = np.linalg.eigh(Psi * a @ Psi.T / a.size)
        mu = mu.clip(0)

        # For speed, first scale all weights by the factor that satisfies exercise 1.
        def excess(factor: float, mean: float = a.mean(), mu: np.ndarray = mu) -> float:
            return factor * mean - 1 + np.sum(factor * mu / (factor * mu + ridge)) / N

        leverage = 1 / (brentq(excess, 0, 2 / a.mean(), xtol=1e-30) * mu + ridge) @ (U.T @ Psi) ** 2
        a, previous = 1 / (1 + leverage / N), a
        change = np.mean(abs(a / previous - 1))
    return a


def predict(F: np.ndarray, y: np.ndarray, K: int, ridge: float | np.ndarray) -> np.ndarray:
    """Split the columns of F among K members, train on the first P rows, and predict the rest."""
    blocks = np.hsplit(F / np.sqrt(F.shape[1] / K), K)
    return sum(block[P:] @ rfe.ridge_path(block[:P], y[:P], ridge) for block in blocks) / K


# %% jupyter={"source_hidden": true} tags=["hide-input"]
tables = {"diabetes": load_diabetes(return_X_y=True), "digits": load_digits(return_X_y=True)}


def sample(task: str, kind: str, scale: float, trial: int) -> tuple[np.ndarray, np.ndarray]:
    """M features, and the labels, of P training rows and up to 300 test rows."""
    rng = np.random.default_rng([seed, trial])
    if task in tables:
        X, y = tables[task]
        X, y = X - X.mean(axis=0), 1.0 * (y > 4) if task == "digits" else y
        rows = rng.permutation(len(y))[: P + 300]
        X, y = X[rows] / np.sqrt(X.var(axis=0).sum()), (y[rows] - y.mean()) / y.std()
    else:
        X, y = waves(rng, P + 300, bell=task == "waves, normal inputs")
    V = scale * rng.standard_normal((X.shape[1], M))
    if kind == "stumps":
        column = rng.integers(X.shape[1], size=M)
        return np.where(X[:, column] > X[rng.integers(P, size=M), column], 1.0, -1.0), y
    if "ReLU" in kind:
        sizes = rng.lognormal(-2.25, 1.5, M) if kind == "unequal ReLU" else 1
        return np.sqrt(2) * np.maximum(X @ V, 0) * sizes, y
    if kind == "Laplacian":
        V /= rng.standard_normal(V.shape) * np.sqrt(len(V))  # a ratio of normals is a Cauchy number
    angles = X @ V + rng.uniform(0, 2 * np.pi, M)
    return np.sqrt(2) * np.cos(angles.astype(np.float32)).astype(float), y


# %% [markdown]
# To measure the heuristic step, we train 1,000 members, each on 64 features drawn from the pool. The table
# gives the squared distance of their mean from eq. (18.2), and from the ordinary kernel at whichever ridge
# comes closest. We subtract the part that is due to having finitely many members. The last column tests a
# formula of the next section.


# %%
def compare(task: str, kind: str, scale: float, ridge: float, N: int = 64) -> dict[str, float]:
    (F, y), rng = sample(task, kind, scale, 0), np.random.default_rng(seed)
    trained = np.array([predict(F[:, rng.integers(M, size=N)], y, 1, ridge) for _ in range(members)])
    mean, variance = trained.mean(axis=0), trained.var(axis=0, ddof=1).mean()

    Psi, a = F[:P], weights(F[:P], N, ridge, 1e-4)
    G, h_a = np.linalg.inv(Psi * a @ Psi.T / M + ridge * np.eye(P)), F[P:] * a @ Psi.T / M
    ordinary = predict(F, y, 1, np.logspace(-6, 3, 90))
    m = np.linalg.solve(np.eye(M) - (Psi.T @ G @ Psi * a) ** 2 / (M * N), (y[:P] @ G @ Psi) ** 2)
    return {
        "from reweighted": np.mean((h_a @ G @ y[:P] - mean) ** 2) - variance / members,
        "from ordinary": np.mean((ordinary.T - mean) ** 2, axis=1).min() - variance / members,
        "variance / eq. (18.4)": variance / np.mean(a**2 * (F[P:] - h_a @ G @ Psi) ** 2 * m / N),
    }


probes = [("waves", "Fourier", 2, 0.01), ("digits", "unequal ReLU", 1, 0.01), ("digits", "ReLU", 1, 0.01)]
probes += [("waves", "stumps", 1, 0.001)]
checks = pd.DataFrame([compare(*probe) for probe in probes], [", ".join(probe[:2]) for probe in probes])
checks.round(4)

# %% [markdown]
# For Fourier features, the reweighted kernel is 4.5 times closer than the ordinary one can get. For ReLU
# features of the digits, both are close. For stumps at this small ridge the approximation fails, and we
# return to that below.
#
# The explorer shows what the weights do to the waves. High frequencies are drawn rarely, so they have high
# leverage and are turned down. In effect, narrow members choose a smoother kernel. Widen the members or raise
# the ridge, and watch the weights level out. The second chart follows the predictions along the first input,
# with the other held at zero.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
line = np.linspace(-4, 4, 81)
shown_X, shown_y = waves(np.random.default_rng(seed), P)
shown_pool = rfe.Fourier(2).draw(np.random.default_rng([seed, 1]), M, 2)
shown_F = rfe.Fourier(2).apply(np.vstack([shown_X, np.outer(line, [1, 0])]), shown_pool)


def draw_weights(N: int, ridge: float) -> list[Panel]:
    a = weights(shown_F[:P], N, ridge)
    dots = [Curve(np.hypot(*shown_pool[:200, :2].T), a[:200] / a.mean(), "one feature", "points")]
    fits = [
        Curve(line, predict(shown_F * np.sqrt(a), shown_y, 1, ridge), "many members, eq. (18.2)", color="C1"),
        Curve(line, predict(shown_F, shown_y, 1, ridge), "one model", color="C0"),
        Curve(line, np.sin(2 * line) + np.cos(line), "target", "reference"),
    ]
    return [
        Panel("length of the frequency", "weight / mean weight", dots, ylim=(0, 3)),
        Panel("first input", "prediction", fits, ylim=(-3, 3)),
    ]


explorer = Explorer(
    draw_weights,
    N=Slider("features N", [32, 64, 128, 256, 1024], start=128, least=1),
    ridge=Slider("ridge λ", [0.001, 0.01, 0.1, 1], least=1e-6),
)
explorer

# %% [markdown]
# ## One model can have the same gain
#
# If the gain comes from the kernel, we should be able to have it without splitting. Multiply each feature by
# $\sqrt{c_v}$, and train one model on all $M$ of them, at the members' ridge. Chapter 6 compared models at
# the same $\kappa$. Here we choose $c_v$ so as to compare them at the same $G$.
#
# **The same bias.** The scaled feature has the leverage $c_v\ell_v$. By eq. (18.1) at width $M$, the wide
# model gives $\psi_v\psi_v^\top$ a total weight, which is the first fraction below. We set it equal to $a_v$,
# and solve:
#
# $$ \frac{c_v}{1 + c_v \ell_v/M} = a_v, \qquad c_v = \frac{1}{1 + \ell_v/N - \ell_v/M} = \frac{K a_v}{K - 1 + a_v}. \tag{18.3} $$
#
# The two now share $H_a$, so they have the same mean prediction. These weights need no labels.
#
# **No more variance.** Let $r_v$ be the part of feature $v$'s test value that the other features cannot
# predict. Adding that feature to a member adds a term to the prediction, and also changes $\hat G$ by the
# Sherman–Morrison formula. The two changes make the two terms of $r_v$. We apply step 2 everywhere but in the
# last factor, whose fluctuations are what the examples amplify. The prediction then moves by
#
# $$ \Delta = \frac{a_v r_v}{N}\, \psi_v^\top \hat G_{-v}\, y, \qquad r_v = \psi'_v - h_a^\top G \psi_v. $$
#
# Write $m_v$ for the mean square of $\psi_v^\top \hat G_{-v}\, y$. We treat the $N$ features' contributions
# as independent and neglect their means, which is heuristic, so their squares add up to the variance. To find
# $m_v$, repeat the argument with $\psi_v^\top \hat G y$ as the prediction. It is a squared mean, plus the
# variance that the other features $u$ cause:
#
# $$ \mathrm{Var} \simeq \frac{1}{N}\, \mathbb{E}_v\, a_v^2 r_v^2 m_v, \qquad m_v = (\psi_v^\top G y)^2 + \frac{1}{N}\, \mathbb{E}_u\, a_u^2 (\psi_v^\top G \psi_u)^2 m_u. \tag{18.4} $$
#
# The table above found this right to within 15%. Averaging $K$ members turns the first $1/N$ into $1/M$, but
# leaves the second alone. In the weighted wide model, a feature's weight is $a_v/c_v$, while $r_v^2$ and
# $m_v$ each gain a factor $c_v$. So their product is unchanged, but *both* factors $1/N$ become $1/M$. Now
# solve for $m_v$ by substituting its equation into itself repeatedly. No term of the series is negative, so
# replacing $1/N$ by $1/M$ cannot raise the sum.
#
# So, as far as eqs. (18.2) and (18.4) hold, **one weighted model has the ensemble's bias and no more than its
# variance**, for any distribution of features. The second $1/N$ plays the part of the entry fee: it is a cost
# of narrowness that averaging does not divide by $K$.
#
# ## Who wins when both are tuned?
#
# Our opening example was unfair in one way. Its frequencies were too high for the target, and anyone would
# tune their scale, which is the inverse of the kernel's **bandwidth**. So now each side gets the bandwidth
# and ridge with the lowest mean test risk, and the ensemble also chooses among 2, 4 and 16 members. The
# weighted model gets no tuning: it takes the ensemble's settings. We use 128 examples and 1,024 features. On
# the digits, the task is to tell small digits from large ones.

# %%
Ks = [1, 2, 4, 16]
cases = {
    ("waves", "Fourier"): [0.7, 0.85, 1, 1.2, 1.4, 2, 4],
    ("waves, normal inputs", "Fourier"): [0.7, 0.85, 1, 1.2, 1.4, 2],
    ("waves", "Laplacian"): [0.03, 0.06, 0.12, 0.25, 0.5, 1],
    ("diabetes", "Fourier"): [0.12, 0.25, 0.5, 1, 4],
    ("diabetes", "Laplacian"): [0.06, 0.25, 0.5, 1, 4],
    ("digits", "Fourier"): [0.5, 1, 1.4, 2],
    ("digits", "Laplacian"): [0.25, 1, 1.4, 2, 3],
    ("digits", "ReLU"): [1],  # a scale would only change the ridge
    ("digits", "unequal ReLU"): [1],
}


def risks(F: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    return [np.mean((predict(F, y, K, ridges).T - y[P:]) ** 2, axis=1) for K in Ks]


def weighted_risk(F: np.ndarray, y: np.ndarray, K: int, ridge: float) -> float:
    a = weights(F[:P], M // K, ridge)
    return np.mean((predict(F * np.sqrt(K * a / (K - 1 + a)), y, 1, ridge) - y[P:]) ** 2)


def best(grid: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """Each trial's risk at the setting that is best on average, and where that setting is."""
    at = np.unravel_index(grid.mean(axis=0).argmin(), grid.shape[1:])
    return grid[:, *at], at


grids, tuned = {}, {}
for case, scales in cases.items():
    grids[case] = np.array([[risks(*sample(*case, s, t)) for s in scales] for t in range(trials)])
    ensemble, (i, j, k) = best(grids[case][:, :, 1:])
    weighted = [weighted_risk(*sample(*case, scales[i], t), Ks[j + 1], ridges[k]) for t in range(trials)]
    tuned[case] = np.array([best(grids[case][:, :, 0])[0], ensemble, weighted])

# %% jupyter={"source_hidden": true} tags=["hide-input"]
test_Psi = sample("waves", "Fourier", 2, 0)[0][:P]
test_a = weights(test_Psi, 64, 0.01, 1e-10)
test_G = np.linalg.inv(test_Psi * test_a @ test_Psi.T / M + 0.01 * np.eye(P))
assert np.allclose(1 / test_a, 1 + np.sum(test_Psi * (test_G @ test_Psi), axis=0) / 64), (
    "the weights do not solve eq. (18.1)"
)
leads = {case: (rows[0] - rows[1:]) / rows[0].mean() for case, rows in tuned.items()}


def draw_leads() -> None:
    ax = plotting.panels(figsize=(7, 4.2), xlabel="risk saved, against one tuned model (%)")
    for side, label in enumerate(["ensemble", "one weighted model"]):
        saved = 100 * np.array([lead[side] for lead in leads.values()])
        errors = saved.std(axis=1, ddof=1) / np.sqrt(trials)
        places = np.arange(len(cases)) + 0.3 * side - 0.15
        ax.errorbar(saved.mean(axis=1), places, xerr=errors, fmt=["C1o", "C2D"][side], label=label)
    plotting.reference(ax, [0, 0], [-0.5, len(cases) - 0.5])
    ax.set_yticks(range(len(cases)), [": ".join(case) for case in cases])
    ax.invert_yaxis()
    ax.legend(loc="center right")


draw_leads()


def rematch(case: tuple[str, str], scale: float, K: int, ridge: float, count: int) -> np.ndarray:
    """The risks of the ensemble and of the weighted model, in trials that took no part in tuning."""
    draws = (sample(*case, scale, trials + t) for t in range(count))
    pairs = [
        (np.mean((predict(F, y, K, ridge) - y[P:]) ** 2), weighted_risk(F, y, K, ridge)) for F, y in draws
    ]
    return np.transpose(pairs)


doubtful = ("waves, normal inputs", "Fourier")
chosen = best(grids[doubtful][:, :, 1:])[1]
fresh = rematch(doubtful, cases[doubtful][chosen[0]], Ks[chosen[1] + 1], ridges[chosen[2]], 5 * trials)
stumps = rematch(("waves", "stumps"), 1, 8, 1e-4, trials)

# %% [markdown]
# **Figure 18.1.** Where a tuned ensemble beats one tuned model, one weighted model does too. Bars are one
# standard error over 20 paired trials.
#
# With ordinary Fourier features, tuning removes most of the ensemble's lead on the waves, but not all: 7 ± 4%
# is left, or 11.5 ± 2.6% if the inputs are normally distributed. On the two tables nothing is left. Heavy
# tails are another matter. With Laplacian features the ensemble saves 65 ± 7% of the risk on the waves, and
# 3.8 ± 0.5% on the diabetes table. No bandwidth can remove the few wild frequencies without flattening all
# the others, but weights can. Bear in mind that on both tasks the ensemble is repairing a poor choice: it
# does not beat one model with ordinary Fourier features.
#
# The weighted model keeps up with the ensemble. Its one apparent loss, on waves with normal inputs, is by two
# standard errors, so we ran that row again with 100 fresh trials. This time the two tied: the weighted
# model's risk was higher by 0.1 ± 1.5%.
#
# ## Can you trust the theorem for your features?
#
# The theorem needs equal weights, and so equal leverages. We can check that without labels. Define the
# **scatter**, a name of ours, as the leverages' standard deviation over their mean. We compute them with the
# ordinary kernel and a small ridge, a hundredth of the mean eigenvalue, because a large ridge would hide the
# rare directions that matter.


# %%
def scatter(Psi: np.ndarray) -> float:
    """For your own features: a row for each example, and several times as many columns as rows."""
    Psi = Psi - Psi.mean(axis=0)  # a shared offset would inflate the ridge
    H = Psi @ Psi.T / Psi.shape[1]
    leverage = np.sum(Psi * np.linalg.solve(H + 0.01 * H.diagonal().mean() * np.eye(len(H)), Psi), axis=0)
    return leverage.std() / leverage.mean()


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def summarise(case: tuple[str, str], place: int) -> dict[str, float]:
    one, several = best(grids[case][:, place, 0])[0], best(grids[case][:, place, 1:])[0]
    found = scatter(sample(*case, cases[case][place], 0)[0][:P])
    return {"scatter": found, "lead": 1 - several.mean() / one.mean()}


points = pd.DataFrame(
    {(*case, s): summarise(case, place) for case in cases for place, s in enumerate(cases[case])}
).T.sort_index()


def draw_scatter() -> None:
    ax = plotting.panels(xscale="log", xlabel="scatter of the leverages", ylabel="risk saved by ensemble (%)")
    for task, marker in [("waves", "o"), ("diabetes", "s"), ("digits", "^")]:
        rows = points[points.index.get_level_values(0).str.startswith(task)]
        ax.plot(rows.scatter, 100 * rows.lead, marker, color="C0", fillstyle="none", label=task)
    plotting.reference(ax, [points.scatter.min(), points.scatter.max()], [0, 0])
    ax.axvline(0.4, color=plotting.GREY, linestyle=":")
    plotting.plain_ticks(ax.xaxis)
    ax.legend()


draw_scatter()

rough = ("waves", "Laplacian", 3)  # a bandwidth far too narrow
rough_grid = np.array([risks(*sample(*rough, t)) for t in range(trials)])
rough_one, rough_ensemble = best(rough_grid[:, 0])[0], best(rough_grid[:, 1:])[0]
rough_scatter = scatter(sample(*rough, 0)[0][:P])

# %% [markdown]
# **Figure 18.2.** In these tasks, large gains from splitting came only with a large scatter. Each point is
# one task, kind of feature and bandwidth, with the ridges and the number of members tuned. The dotted line is
# at 0.4.
#
# In the 8 settings with a scatter below 0.4, splitting never saved more than 2% of the risk. Of the 32
# others, it saved more than that in 20. The line is not sharp, though. On the waves, Laplacian features with
# far too narrow a bandwidth have a scatter of 0.37, and splitting saves 9 ± 2%. So **a small scatter suggests
# a modest gain at most, and a large one only warns you.** It does not name the winner. No number without
# labels could do much more, since whether the new kernel is better depends on the target. The threshold is a
# rule of thumb, read from tasks like these.
#
# We can now see why ReLU features of images obey the theorem. With many inputs, a random direction overlaps a
# little with many patterns in the data, and all directions have nearly the same length. A leverage is then a
# sum of many small terms, as it is for a Gaussian feature. On the digits the scatter is 0.25. Give the same
# features unequal sizes, and it rises to 2.2, and the ensemble saves 17%. A Fourier feature of two inputs is
# the opposite extreme: it lives at one frequency, and its leverage depends on how rare that frequency is.
#
# ## Where it stops holding
#
# **No feature's leverage may hinge on just a few other features.** Step 2 assumes that the other features
# average out. A stump's leverage depends on whether the member happens to hold another stump with nearly the
# same threshold, and at a small ridge that chance matters. In our check, eq. (18.2) was then further from the
# members' mean than the ordinary kernel was.
#
# **The weighted model's guarantee is only as good as that step.** Stumps give a counterexample. On the waves,
# with 8 members and a ridge of $10^{-4}$, the ensemble has the risk 0.80 and the weighted model 0.90. That
# ridge is far too small for either, and one plain model with a tuned ridge beats both. We have no proof that
# covers tuned models at finite sizes.
#
# **The weights are not the best possible.** They are those that splitting happens to supply. They can hurt,
# as the points below zero in Figure 18.2 suggest, so choose the width and ridge in them by validation.
#
# **Our map is small.** It has one number of examples and one budget. Settings were chosen by test risk, which
# slightly favours the ensemble, since it has more of them.
#
# ## Summary
#
# - Many narrow members act as kernel regression in which features of high leverage are turned down.
# - If all leverages are equal, that is only a larger ridge, and one model wins. If they are not, the kernel
#   changes, and an ensemble can win even with the bandwidth tuned.
# - One model with the weights of eq. (18.3) has the same kernel and no more variance, to the accuracy of our
#   approximation. The gain comes from the weights, and splitting is one way to get them.
# - A small scatter of the leverages suggests that splitting has little to offer, but is no guarantee. A large one says to try weights.
#
# ## Exercises
#
# **1.** Show that the mean weight is the share of a member's features that is not used up by its degrees of
# freedom, $\operatorname{tr} H_a G$.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# By eq. (18.1), $1 - a_v = a_v \ell_v/N$. The mean of $a_v \ell_v$ is $\operatorname{tr} H_a G$, and so
#
# $$ \mathbb{E}_v\, a_v = 1 - \frac{1}{N} \operatorname{tr} H_a G. $$
#
# With equal weights, the ridge is therefore raised by the number of features over the number to spare, just
# as in Lemma 1.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
assert np.isclose(test_a.mean(), 1 - (P - 0.01 * test_G.trace()) / 64), (
    "the mean weight differs from the share of spare features"
)

# %% [markdown]
# **2.** Even Gaussian features have some scatter. Find it when $H$ has 50 equal eigenvalues and no others.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# The leverage is proportional to the sum of the squares of 50 independent standard normal numbers. Each
# square has mean one and variance two, so the sum has mean 50 and standard deviation 10. The scatter is
# **0.2**, and it falls as one over the square root of the number of directions.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code. Estimating H from the same features lowers the scatter by about 50/5000.
flat = [scatter(Psi) for Psi in np.random.default_rng(seed).standard_normal((10, 50, 5000))]
assert verify.agrees(flat, 0.2, allowance=50 / 5000, label="The scatter"), "the scatter differs from √(2/50)"

# %% [markdown] tags=["remove-cell"]
# Next: [19. Error bars](19_error_bars.ipynb)
