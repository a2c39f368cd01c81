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
# # 16. Frozen features
#
# Our features have all been random, but in practice people prefer learned ones. The cheapest way to get those
# is to take a pretrained network and **freeze** it. Its last hidden layer turns each example into a vector,
# the **embedding**, and we fit a small model to those vectors. Does one big model still beat an ensemble
# there, and can we still forecast its risk?
#
# **You need** Theorem 5.1 and [chapter 9](09_real_spectra.ipynb). **You will learn** that both carry over, if
# the network never saw the examples that you fit. If it did, the forecast can be far too low.
#
# This application goes beyond the paper. For related work, see Wei, Hu and Steinhardt (2022) and Patil and
# LeJeune (2024) in the [bibliography](reference/bibliography.md).

# %% tags=["parameters"]
seed = 0
P = 200  # examples for the networks that we train here; at most 600
hidden = 32  # their hidden units
decay = 1.0  # their weight decay: a ridge penalty on all their weights
trials = 16

# %%
import warnings
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
digits = rfe.digits()

# %% [markdown]
# ## An embedding is just an input
#
# The theory needs its rows to be independent draws from one distribution. A network trained on other data is
# a fixed function of each row, so its embeddings are independent too. We can therefore take the embedding as
# our input $x$, of dimension $D$.
#
# A last hidden layer is usually trained to be read linearly. So besides ReLU features we try **linear
# features**, or random projections. Each has a direction $v_j$ with independent Gaussian entries of variance
# $1/D$, which gives
#
# $$ \psi_j(x) = v_j \cdot x, \qquad H(x, x') = \mathbb{E}_{v}\, (v \cdot x)(v \cdot x') = \frac{x \cdot x'}{D}. \tag{16.1} $$
#
# An infinitely wide member is therefore ordinary ridge regression on the embeddings, with the penalty
# $D\lambda$. We call it **plain ridge**; the field calls it a linear probe.

# %%
few = rfe.Dataset(digits.X[:100], digits.y[:100], digits.X_test, digits.y_test)
ridge = 3.0
wide = rfe.simulate(few, P=100, N=5000, ridge=ridge, features="linear", seed=seed)["mse"].squeeze()
plain = Ridge(alpha=few.X.shape[1] * ridge, fit_intercept=False).fit(few.X, few.y)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(
    wide, np.mean((plain.predict(few.X_test) - few.y_test) ** 2), label="A wide member as plain ridge"
), "a wide linear model's risk is too far from plain ridge's"

# %% [markdown]
# ## Two pretrained models
#
# Embeddings are not Gaussian, so we must test the theory on them. We use
# [two data sets](reference/data.md#Frozen-features) with labels ±1: CIFAR-10 images embedded by ResNet-18,
# and sentences from film reviews embedded by MiniLM. Each trial forecasts the best ridge and its risk from
# $P$ rows, trains on those rows, and tests on the others.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
files = {"images": "frozen-cifar10", "sentences": "frozen-reviews"}
stored = {name: rfe.load_result(verify.stored(file)) for name, file in files.items()}
runs = {name: run.set_index(ensemble=["M", "K"]).unstack() for name, run in stored.items()}
maps = {"linear": "linear", "relu": "ReLU"}


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_splits(P: int) -> None:
    axes = plotting.panels(3, 2, xscale="log", yscale="log")
    for row, (name, run) in zip(axes, runs.items(), strict=True):
        level = run["limit_mse"].sel(P=P, features="linear").mean().item()
        for ax, M in zip(row, run.M.values, strict=True):
            for color, (features, label) in zip(["C0", "C1"], maps.items(), strict=True):
                own = run.sel(P=P, M=M, features=features)
                plotting.theory(
                    ax, own.K, own["forecast"].mean("trial"), color=color, label=f"{label} features"
                )
                plotting.simulation(ax, own.K, own["mse_at_chosen_ridge"], color=color)
            plotting.reference(ax, run.K, np.full(run.K.size, level), label="plain ridge")
            ax.set(title=f"{name}, M = {M:,}", xlabel="members K", ylim=(0.9 * level, 1.05))
            plotting.plain_ticks(ax.xaxis, [1], base=2)
            plotting.plain_ticks(ax.yaxis, range(1, 10))
        row[0].set_ylabel("risk at the chosen ridge")
    ax.figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)


draw_splits(P=1000)

# %% [markdown]
# **Figure 16.1.** On pretrained embeddings the forecast (lines) matches trained ensembles (points), and
# splitting raises the risk. Here $P = 1000$, and bars are standard deviations over 30 trials.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
steps = {}
for name, run in runs.items():
    forecast, held_out = (run[each].mean("trial") for each in ("forecast", "mse_at_chosen_ridge"))
    assert verify.within(held_out, forecast, 0.03, label=name), (
        f"{name}: the held-out risks are too far from their forecasts"
    )

    steps[name] = verify.at_best_ridge(run["mse"]).diff("K")
    rise = steps[name].mean("trial")
    chance = verify.margin(steps[name])
    hurt = np.sum(rise.values > chance)
    helped = np.sum(rise.values < -chance)
    print(f"  of {rise.size} doublings, {hurt} clearly hurt and {helped} clearly help")
    assert np.all(rise > -chance), f"{name}: a split lowers the tuned risk by more than chance"

# %% [markdown]
# **On these embeddings the forecast holds, and no split beats one model.** Every mean forecast is within 3%
# of the held-out risk. Even at the ridge that does best on the test rows, doubling $K$ never clearly helps.
#
# ## Linear or ReLU?
#
# The table gives one model's held-out risk as its width grows.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
means = xr.concat(runs.values(), pd.Index(runs, name="data"), combine_attrs="drop").mean("trial")
single = means["mse_at_chosen_ridge"].sel(P=1000, K=1).to_series().unstack("M")
single["∞"] = means["limit_mse"].sel(P=1000).to_series()
single.rename(index=maps).rename_axis(columns="N").astype(float).round(3)

# %% [markdown]
# At small budgets, linear features win on both data sets. A ReLU is half a linear feature plus half its
# absolute value, and a narrow model cannot cancel the absolute values that it does not need, so they act as
# noise. With infinitely many features, ReLU ends 12% below plain ridge on the images, and within 1% of it on
# the sentences.
#
# Plain ridge beat every ensemble of linear features, so project only if you cannot afford to solve for its
# $D$ weights.
#
# ## The trap: features learned on the same rows
#
# It is tempting to train a network on your own rows, freeze it, and forecast from those same rows. We try
# this on the digits, with plain ridge as the **readout** on top of one hidden layer. The labels are
# standardised, so a risk of 1 means that nothing was learned.

# %%
images = np.vstack([digits.X, digits.X_test])
signs = np.concatenate([digits.y, digits.y_test])
labels = (signs - signs.mean()) / signs.std()


def learn_embeddings(rows: np.ndarray, y: np.ndarray, hidden: int, decay: float) -> np.ndarray:
    """Train a network on these rows. Return its hidden layer, and a constant, for every image."""
    network = MLPRegressor(hidden_layer_sizes=[hidden], solver="lbfgs", alpha=decay, max_iter=50)
    network.set_params(random_state=rng.integers(2**32))
    # We stop early on purpose. On steps so small, threads would mostly wait for each other.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
        network.fit(images[rows], y[rows])
    layer = np.maximum(images @ network.coefs_[0] + network.intercepts_[0], 0)
    return np.column_stack([layer, np.ones(len(layer))])


# %%
def read_out(X: np.ndarray, y: np.ndarray, rows: np.ndarray, test: np.ndarray) -> list[float]:
    task = rfe.estimate_task(X[rows], y[rows], features="linear")
    best = rfe.optimal_risk(task, P=len(rows), N=np.inf)
    w = rfe.ridge_path(X[rows], y[rows], X.shape[1] * best.ridge)
    return [best.total, np.mean((X[test] @ w - y[test]) ** 2)]


# %% [markdown]
# Each trial trains one layer, and then fits readouts on rows of which the layer has seen a growing share.

# %%
shares = np.linspace(0, 1, 5)


def overlaps(y: np.ndarray, P: int, hidden: int, decay: float, shares: np.ndarray) -> list[list[float]]:
    seen, fresh, test = np.split(rng.permutation(len(y)), [P, 2 * P])
    X = learn_embeddings(seen, y, hidden, decay)
    return [read_out(X, y, np.r_[seen[:count], fresh[count:]], test) for count in np.int_(shares * P)]


said, found = np.moveaxis([overlaps(labels, P, hidden, decay, shares) for _ in range(trials)], -1, 0)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(1 + (said - found)[:, 0] / found[:, 0].mean(), 1.0, label="On fresh rows"), (
    "on fresh rows, the forecast differs from the held-out risk"
)
assert np.mean(found[:, -1] - said[:, -1]) > verify.margin(found[:, -1] - said[:, -1]), (
    "on rows that the layer saw, the forecast is not clearly below the held-out risk"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
ax = plotting.panels(xlabel="share of the readout's rows that the layer was trained on", ylabel="risk")
plotting.simulation(ax, shares, said, fmt="-", color="C0", label="forecast")
plotting.simulation(ax, shares + 0.01, found, color="C1", label="held out")
ax.set_ylim(bottom=0)
_ = ax.legend(loc="lower left")

# %% [markdown]
# **Figure 16.2.** The more of the readout's rows the layer has seen, the lower the forecast, while the
# held-out risk hardly moves. Bars are standard deviations over the trials.
#
# When the layer has seen every row, the forecast is under a quarter of the true risk. The cause is data
# leakage. The forecast [leaves row $i$ out](09_real_spectra.ipynb#Where-it-comes-from) of the readout, but
# not out of the layer, whose training has already moved $x_i$ to where a linear readout gives $y_i$. A new
# row has had no such help. Ambroise and McLachlan (2002) found the same bias when inputs are selected before
# cross-validation.
#
# If that is the cause, the forecast should claim to predict even shuffled labels, on which no model can have
# a risk much below 1. And it does:

# %%
shuffled = np.vstack([overlaps(rng.permutation(labels), P, hidden, decay, np.ones(1)) for _ in range(5)])
print("shuffled labels: forecast {:.2f}, held out {:.2f}".format(*shuffled.mean(axis=0)))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert shuffled[:, 0].mean() < 1 < shuffled[:, 1].mean(), (
    "on shuffled labels, the forecast should be below 1 and the held-out risk above"
)

# %% [markdown]
# Only the forecast breaks, and not the ranking: with random features on top of this layer, one model still
# beats 16 members that share its budget.
#
# ## The remedy
#
# A row can test only what was fitted without it. We can *split the rows*, with one half for the layer and the
# other for the readout and forecast. Or we can *cross-validate everything*, training both layer and readout
# afresh for each fold.


# %%
def remedies(P: int, hidden: int, decay: float) -> list[list[float]]:
    """An estimate of the risk, and the held-out risk: with no remedy, with a split, and with folds."""

    def train(for_layer: np.ndarray, for_readout: np.ndarray, test: np.ndarray) -> list[float]:
        return read_out(learn_embeddings(for_layer, labels, hidden, decay), labels, for_readout, test)

    rows, test = np.split(rng.permutation(len(labels)), [P])
    forecast, held_out = train(rows, rows, test)
    folds = [(np.setdiff1d(rows, fold), fold) for fold in np.array_split(rows, 5)]
    validated = np.mean([train(rest, rest, fold)[1] for rest, fold in folds])
    return [[forecast, held_out], train(rows[: P // 2], rows[P // 2 :], test), [validated, held_out]]


outcomes = np.array([remedies(P, hidden, decay) for _ in range(trials)])

# %% jupyter={"source_hidden": true} tags=["hide-input"]
_, of_split, of_folds = (outcomes[..., 0] - outcomes[..., 1]).T

assert abs(of_split.mean()) < verify.margin(of_split), (
    "with split rows, the forecast differs from the held-out risk by more than chance"
)
assert of_folds.mean() > -verify.margin(of_folds), "cross-validation is clearly below the held-out risk"

# %% jupyter={"source_hidden": true} tags=["hide-input"]
errors = outcomes.std(axis=0, ddof=1) / np.sqrt(trials)
pd.DataFrame(
    np.vectorize("{:.3f} ± {:.3f}".format)(outcomes.mean(axis=0), errors),
    index=["no remedy", "split rows", "cross-validate"],
    columns=["estimate", "held out"],
)

# %% [markdown]
# Either remedy removes the false promise. Splitting keeps the forecast for every $N$ and $K$, though on few
# rows it runs a little low, and its model is worse. Cross-validation keeps the better model, but it trains
# more networks and tends to run high.
#
# ## Your own embeddings
#
# Given embeddings `X` and labels `y` that the network has not seen, `ask` forecasts each choice without
# training it.


# %%
def prepared(X: np.ndarray, features: str) -> np.ndarray:
    centred = X - X.mean(axis=0)
    constant = np.sqrt(X.shape[1]) if features == "linear" else 1
    return np.column_stack([centred / centred.std(), np.full(len(X), constant)])


def ask(X: np.ndarray, y: np.ndarray, M: int, K: tuple[int, ...] = (1, 4, 16)) -> pd.DataFrame:
    """The forecast risk of each split of M features, and of infinitely many features."""
    sizes = {"N": [*(M // np.array(K)), np.inf], "K": [*K, 1]}
    table = {}
    for features in ("linear", "relu"):
        task = rfe.estimate_task(prepared(X, features), y, features)
        table[features] = rfe.optimal_risk(task, P=len(y), **sizes).total
    return pd.DataFrame(table, index=[*(f"{members} × {M // members}" for members in K), "1 × ∞"])


embedded = learn_embeddings(np.arange(P), labels, hidden, decay)
mine = embedded[P : 2 * P]  # put your own here
ask(mine, labels[P : 2 * P], M=64).rename_axis(columns="K × N").round(3)

# %% [markdown]
# The last entry under `linear` is plain ridge. Use it unless something that you can afford is more than a few
# per cent better. In the explorer, raise the budget and see how much later splitting starts to hurt.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
unseen = slice(P, P + 1000)
pools = {features: prepared(embedded[unseen], features) for features in maps}
tasks = {features: rfe.estimate_task(X, labels[unseen], features) for features, X in pools.items()}


@cache
def forecasts(P: int, M: int) -> tuple[np.ndarray, dict[str, rfe.Risk], rfe.Risk]:
    """The numbers of members; each kind of feature at its best ridges; and plain ridge at its own."""
    K = 2 ** np.arange(min(6, M.bit_length()))
    splits = {features: rfe.optimal_risk(task, P=P, N=M // K, K=K) for features, task in tasks.items()}
    return K, splits, rfe.optimal_risk(tasks["linear"], P=P, N=np.inf)


def draw_budget(P: int, M: int) -> list[Panel]:
    K, splits, limit = forecasts(P, M)
    curves = [Curve(K, best.total, f"{maps[features]} features") for features, best in splits.items()]
    curves.append(Curve(K, limit.total, "plain ridge", "reference"))
    return [
        Panel("members K, each of M/K features rounded down", "risk at the chosen ridge", curves, log="xy")
    ]


def train_budget(trial: int, P: int, M: int) -> list[list[Curve]]:
    y = labels[unseen]
    rows, test = np.split(np.random.default_rng([seed, trial]).permutation(y.size), [P])
    K, splits, limit = forecasts(P, M)
    curves = []
    for features, X in pools.items():
        data = rfe.Dataset(X[rows], y[rows], X[test], y[test])
        sizes = {"P": P, "N": M // K, "K": K, "ridge": splits[features].ridge}
        run = rfe.simulate(data, **sizes, trials=[trial], seed=seed, features=features)
        curves.append(Curve(K, run["mse"].values[0].diagonal(), f"{maps[features]} features"))
    X = pools["linear"]
    w = rfe.ridge_path(X[rows], y[rows], X.shape[1] * limit.ridge)
    return [[*curves, Curve(K[-1], np.mean((X[test] @ w - y[test]) ** 2), "plain ridge")]]


explorer = Explorer(
    draw_budget,
    train_budget,
    P=Slider("examples P", sorted({50, P, 800}), start=P, train_up_to=800),
    M=Slider("budget M", [64, 256, 1024], least=2, train_up_to=2048),
)
explorer

# %% [markdown]
# ## Where it stops holding
#
# **Finite rank.** Linear features have at most $D$ modes, where Theorem 5.1 assumes infinitely many. By
# Proposition 3 splitting still cannot help, but it may [tie](11_limits.ipynb#Ties).
#
# **Rows that the network has seen.** Fine-tuning sets the trap, and so can a public model that was trained on
# your rows. We cannot rule that out for our two models.
#
# **One sample.** Our figures are means. For 1,024 linear features, a single forecast from 250 images misses
# by 11% in root mean square, and one from 1,000 by 6%.
#
# **Error rates.** Splitting can hurt the error rate far less than the squared error; see
# [chapter 13](13_error_rates.ipynb#Does-one-model-still-win?).
#
# **Members that learn.** Our members share one frozen network, which the budget does not count.
# [Chapter 17](17_trained_networks.ipynb) lets each learn its own features.
#
# ## Summary
#
# - Frozen embeddings are ordinary inputs. On both pretrained models the forecast held, and no split beat one
#   model.
# - A network that was trained on your rows leaks their labels. Split the rows, or cross-validate everything.
#
# ## Exercises
#
# **1.** There are more rows than $D$, the ridge is zero, and each member has $D$ linear features. How much
# does averaging $K$ members help?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# **Not at all.** With probability one, $D$ Gaussian directions span the whole space. So every member finds
# the same function, the least-squares fit to the embeddings. A positive ridge breaks this tie, since each
# member then penalises in its own random basis.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
toy = rfe.Dataset(*(rng.standard_normal(shape) for shape in [(50, 8), 50, (50, 8), 50]))
copies = rfe.simulate(toy, P=50, N=[8, 8, 32], K=[1, 4, 1], ridge=0, features="linear", trials=2)["mse"]
assert np.allclose(copies, np.mean((toy.X_test @ np.linalg.lstsq(toy.X, toy.y)[0] - toy.y_test) ** 2)), (
    "ridgeless linear members differ from least squares"
)

# %% [markdown]
# **2.** There are fewer rows than $D$. You centre the embeddings and the labels, and add no constant column.
# What is the forecast for plain ridge?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# **Zero, whatever the labels.** After centring, each row is minus the sum of the others, and so is its label.
# A ridgeless linear model fits the other rows exactly, so it also gets the left-out row exactly right.
#
# A large constant column all but removes this leak, which is why `ask` adds one for linear features. ReLU
# features need no large column: it would switch some off on nearly every row, and make the forecast for
# narrow members too low.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
noise, coins = (rng.standard_normal(shape) for shape in [(100, 500), 100])
leaky = rfe.estimate_task(noise - noise.mean(axis=0), coins - coins.mean(), features="linear")
assert rfe.optimal_risk(leaky, P=100, N=np.inf).total < 1e-6, (
    "centring does not leak: the forecast on pure noise is not 0"
)
assert ask(noise, coins - coins.mean(), M=64).loc["1 × ∞", "linear"] > coins.var() / 2, (
    "`ask` forecasts that pure noise can be learned"
)

# %% [markdown] tags=["remove-cell"]
# Next: [17. Trained networks](17_trained_networks.ipynb)
