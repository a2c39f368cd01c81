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
# # 10. Your own data
#
# You have a table and a budget of features. What error will you get, and at what ridge? How much do you lose
# by splitting the budget between members that train in parallel? Would more features help, or more data?
#
# Cross-validation answers by training every candidate several times, and it cannot try data that you do not
# have. The theory answers all of these from one eigendecomposition.
#
# **You need** only a table with a column to predict; [chapter 9](09_real_spectra.ipynb) explains the method.
# **You will learn** to ask these questions with `rfe.plan`, and how far to trust the answers on rows that it
# never saw.
#
# ## Point it at a file
#
# The next cell is the only one to edit. As it stands, the table is scikit-learn's digits, and the task is to
# tell 0 to 4 from 5 to 9. Put your file beside this notebook or in the folder above it, or give its full
# path. If something in it is unclear, the error names every such thing, and the `read_options` that get past
# them.

# %% tags=["parameters"]
path = None  # a CSV, TSV or .npz file, such as "mine.csv"
target = "digit"  # the column to predict
budget = 1024  # M, the features of all members together
read_options = {}  # for rfe.read_table, such as {"header": False}
plan_options = {}  # for rfe.plan, such as {"classes": True} or {"features": "best"}
seed = 0

# %%
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

import rfe_utils as rfe
from rfe_utils import plotting, verify

pixels, digit = load_digits(return_X_y=True, as_frame=True)

# %%
if path is None:
    X = pixels
    y = pd.Series(np.where(digit < 5, "0 to 4", "5 to 9"), name=target)
    notes = []
else:
    is_above = not Path(path).exists() and Path("..", path).exists()
    X, y, notes = rfe.read_table(Path("..", path) if is_above else path, target, **read_options)

source = Path(path or "digits").name
print(f"{source}: {len(X):,} rows and {X.shape[1]:,} inputs, to predict {y.name!r} with {budget:,} features")
for note in notes:
    print(note)

# %% [markdown]
# ## The plan
#
# Each row below is one way to spend the budget: `K` members of `N` random features each.
#
# - `risk` is the forecast mean squared error on new rows at the best `ridge`, in the target's units squared.
#   Its `std_error` says about how much it would change with another sample of rows. Two classes count as zero
#   and one, so their risks are a quarter of those for labels $\pm 1$.
# - For classes, `error_rate` is the share of new rows that will get the wrong one. It has a best ridge of its
#   own, `class_ridge`, and the recommendation goes by it.
# - `split_cost` is how far the risk lies above the lowest, and `member_mb` is what splitting buys: the
#   megabytes that one member needs.
# - The two `gain` columns say how much the risk would fall with twice the features or twice the rows. A dash
#   means that this sample cannot tell.
# - The `loo` columns are a check that uses no theory: the leave-one-out errors of ensembles that were really
#   trained. The risk `agrees` if it is within two standard errors of its forecast.

# %%
plan = rfe.plan(X, y, budget=budget, seed=seed, **{"check": True} | plan_options)
plan

# %%
figure = plan.chart()

# %% [markdown]
# **Figure 10.1.** The forecast error of each split, beside that of the trained ensembles and of their rivals
# from scikit-learn. The band is two standard errors wide on either side. All splits share the same rows, so
# neighbouring forecasts err together. The cost of the first split is known far better than the band suggests,
# though that of splitting into very narrow members need not be.
#
# ## Train it
#
# `plan.estimator()` is a scikit-learn regressor, and for classes `plan.classifier()` is a classifier. Both
# prepare their inputs exactly as the plan did, so the ridge carries over. Give them the table as it is:

# %%
model = plan.classifier() if "error_rate" in plan else plan.estimator()
print(model.fit(X, y))
pd.DataFrame({"predicted": model.predict(X[-3:]), "true": np.asarray(y)[-3:]})

# %% [markdown]
# In a terminal, `rfe plan FILE --target COLUMN --budget M` prints the same plan, and `--report OUT.html`
# saves it as one page. The [manual](reference/plan.md) lists the options.
#
# ## What the plan does
#
# Very little is new. The features have no constant offset, and they see only lengths and angles, so the plan
# first puts the table in a form that suits them:
#
# 1. Dates become numbers, and categories become indicators. Identifiers, row numbers and free text are left
#    out.
# 2. Every column is standardised, so that units do not matter. A gap takes its column's mean and, unless it
#    is rare, sets an indicator of its own: that a value is missing often says something.
# 3. Values beyond four standard deviations are clipped, and columns that are mostly one value are shrunk.
#    Otherwise a few rows could be far longer than the rest, and [the theory would
#    fail](11_limits.ipynb#When-the-data-is-not-Gaussian-enough).
# 4. A constant input is added, and the target is centred.
#
# Then it estimates the task as in [chapter 9](09_real_spectra.ipynb), and minimises the risk over the ridge
# for each $K$. Here is all of it, on a table that needs no clipping.

# %%
rng = np.random.default_rng(seed)
table = rng.uniform(size=(300, 4)) * [1, 10, 100, 1000]
price = 50 + table[:, 0] * table[:, 1] + rng.standard_normal(300)

inputs = np.c_[(table - table.mean(axis=0)) / table.std(axis=0), np.ones(300)]
centred = price - price.mean()
task = rfe.estimate_task(inputs, centred)
K = np.array([1, 2, 4, 8])
by_hand = rfe.optimal_risk(task, P=300, N=128 // K, K=K)

assert np.allclose(rfe.plan(table, price, budget=128)["risk"], by_hand.total, rtol=1e-3)
assert np.all(np.diff(by_hand.total) >= 0)  # no free lunch

# %% [markdown]
# The check is cheap because ridge regression has a shortcut. Let
# $L_k = \Phi_k(\Phi_k^\top\Phi_k + \lambda I)^{-1}\Phi_k^\top$ map the targets to member $k$'s fitted values.
# Suppose that we replace $y_i$ by what the member predicts for it when trained without row $i$. That row then
# has no residual, so training with it changes nothing. Hence the member's error $e$ on the left-out row obeys
# $y_i - e = (L_k y)_i - (L_k)_{ii}\, e$. The ensemble is an average, and so is its error:
#
# $$ e_i = \frac1K \sum_{k=1}^K \frac{y_i - (L_k y)_i}{1 - (L_k)_{ii}}. \tag{10.1} $$
#
# This is exact whatever the data, as long as the preparation of the table is held fixed, and `loo_risk` is
# the mean of $e_i^2$.

# %%
checked = rfe.plan(table, price, budget=128, K=2, check=True, seed=seed)
ensemble = checked.estimator(K=2).fit(table, price)
members = [np.maximum(inputs @ directions.T, 0) / np.sqrt(ensemble.N) for directions in ensemble.directions_]
smoothers = [
    Phi @ np.linalg.solve(Phi.T @ Phi + ensemble.ridge * np.eye(ensemble.N), Phi.T) for Phi in members
]
left_out = np.mean([(centred - L @ centred) / (1 - L.diagonal()) for L in smoothers], axis=0)

without_first = [Phi[0] @ rfe.ridge_path(Phi[1:], centred[1:], ensemble.ridge) for Phi in members]
assert np.isclose(left_out[0], centred[0] - np.mean(without_first), atol=1e-5)
assert np.isclose(np.mean(left_out**2), checked["loo_risk"][1], rtol=1e-3)

# %% [markdown]
# ## Does the forecast come true?
#
# The real test is on rows that the plan never saw. We plan on 400 digits, train what it describes, and test
# on others. We also test its boldest claim, the error at a size that it has no data for, by training on 800.

# %%
large = 1.0 * (digit >= 5)
planned = 400
claims = [(1, planned), (4, planned), (4, 2 * planned)]  # members, and rows to train on


def held_out_over_forecast(trial: int) -> list[float]:
    test, train = np.split(rng.permutation(len(digit)), [-2 * planned])
    small = rfe.plan(
        pixels.iloc[train[:planned]], large[train[:planned]], budget=256, K=4, seed=30 * seed + trial
    )
    forecasts = [*small["risk"], small["risk"][1] * (1 - small["gain_2x_data"][1])]
    ratios = []
    for (K, P), forecast in zip(claims, forecasts, strict=True):
        fitted = small.estimator(K).fit(pixels.iloc[train[:P]], large[train[:P]])
        ratios.append(np.mean((fitted.predict(pixels.iloc[test]) - large[test]) ** 2) / forecast)
    return ratios


# %%
ratios = [held_out_over_forecast(trial) for trial in range(30)]
assert verify.agrees(ratios, np.ones(3), label="held-out error against the forecast")

# %% [markdown]
# ### Classes
#
# The squared error says little about mistakes. So for classes the plan also forecasts each row's scores, had
# that row been left out, and adds up the chances that a wrong class wins. [Chapter
# 13](13_error_rates.ipynb#Row-by-row) derives this. It needs no more than the same eigendecomposition.
#
# It does need the sample to be the whole table. From a larger table the plan takes a sample, and the risk
# extends to all the rows, but the row-by-row form does not. There the plan gives up on theory: one pass over
# the rows gives every member's Gram matrix, and eq. (10.1) counts the mistakes at a few ridges around the one
# that is best for the risk. We test both ways on the ten digits, with 600 rows to train on.


# %%
def forecast_less_held_out(trial: int, sample_size: int) -> float:
    train, test = np.split(np.random.default_rng([seed, trial]).permutation(len(digit)), [600])
    rows = pixels.iloc[train], digit[train]
    ten = rfe.plan(*rows, budget=256, K=1, classes=True, sample_size=sample_size, seed=30 * seed + trial)
    accuracy = ten.classifier().fit(*rows).score(pixels.iloc[test], digit[test])
    return 100 * (ten["error_rate"][0] - (1 - accuracy))


ways = {"row by row": 600, "counted, from a sample of half": 300}
points = pd.DataFrame(
    {way: [forecast_less_held_out(t, size) for t in range(8)] for way, size in ways.items()}
)
assert np.all(abs(points.mean()) < 1 + verify.margin(points))
points.agg(["mean", "sem"]).round(2)

# %% [markdown]
# The table is the forecast less the held-out error rate, in points. On average both ways come within a
# point.
#
# ### Tables as people saved them
#
# A stored sweep gives `rfe.plan` 21 [public files](reference/data.md#Public-tables) as they are, with their
# gaps, names and dates, and a budget of 1,024. Each is cut into five folds. The plan sees four, from which it
# samples at most 2,000 rows, and what it recommends is tested on the fifth. That is done for every fold and
# twelve shuffles. Every row is then tested equally often, so no outlier can decide the result by its luck.

# %%
stored = rfe.load_result(verify.stored("plan-folds"))
folds = stored.to_dataframe().astype(float).groupby("table")
tested = folds.mean()
tested["gap (%)"] = 100 * (tested["forecast"] / tested["held_out"] - 1).fillna(0)
tested["gap (points)"] = 100 * (tested["forecast"] - tested["held_out"])
quantities = tested[tested["classes"] == 0].sort_values("rows")
labelled = tested[tested["classes"] > 0].sort_values("rows")

assert quantities["gap (%)"].abs().median() <= 2.5
assert labelled["gap (points)"].abs().median() <= 1
assert np.all(tested["warned"][tested["gap (%)"].abs() > 10] == 1)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_tables() -> None:
    left, right = plotting.panels(2, figsize=(8.4, 4))
    shuffles = stored.mean("fold")
    relative = 100 * (shuffles["forecast"] / shuffles["held_out"] - 1)
    absolute = 100 * (shuffles["forecast"] - shuffles["held_out"])
    for ax, group, gaps, unit in [(left, quantities, relative, "%"), (right, labelled, absolute, "points")]:
        names = [f"{name[:12]} ({rows:,.0f})" for name, rows in group["rows"].items()]
        ax.plot(group[f"gap ({unit})"], names, "o", markersize=5, zorder=3)
        ax.plot(gaps.sel(table=group.index.to_numpy()).T, names, "|", color=plotting.GREY)
        ax.axvline(0, color=plotting.GREY, linewidth=1)
        ax.set(xlabel=f"forecast less held out ({unit})")
    left.set_title("mean squared error")
    right.set_title("error rate")


draw_tables()

# %% [markdown]
# **Figure 10.2.** How far the forecast lies from the held-out error, for each table with its number of rows.
# Dots are means over all folds, and grey ticks are single shuffles. The median gap is 2.4% in squared error,
# and 0.2 points in error rate.
#
# The misses have a direction. For a quantity the forecast is too hopeful on 9 tables of 10, by up to 4.7%.
# Expect some of that: the plan picks its ridge and its $K$ on the very rows that it forecasts from. The
# exception is diamonds, the largest table, where the forecast reaches far beyond its sample and is 4.8% too
# high. For classes the worst miss is 1.3 points, on the 214 rows of glass.
#
# A small error rate is hard to know to a tenth of itself. The forecast is 18% too low for iris and 38% for
# penguins, where it rests on a handful of mistakes. On titanic and mushrooms there are next to none, forecast
# or made. (One of titanic's columns, `alive`, gives its target away.) The plan warns each time. But it warns
# of something on 20 of the 21 tables, so having a warning is no sign of a miss: read what it says.
#
# ## Where it stops holding
#
# The theory treats features as Gaussian. With a single input they are anything but: each is a ramp with one
# kink, and a member can bend only where its kinks happen to fall. We fit a fast wave, and let the check
# speak.

# %%
x = rng.standard_normal((600, 1))
wave = np.sin(6 * x[:, 0]) + 0.05 * rng.standard_normal(600)
missed = rfe.plan(x, wave, budget=256, check=True, seed=seed)

assert not missed["agrees"].all()
missed

# %% [markdown]
# When the two disagree, `loo_risk` is the better guide, since it comes from members that were really trained.
# The check cannot catch what both get wrong, though. If a sample of this wave happens to have no far rows,
# one wide model's error on new rows can be over twice what either says. Most of it then comes from the rare
# rows beyond the ends of the sample.
#
# Both also assume
# that new rows are drawn independently and like the old ones. If your rows are a time series, or several come
# from one patient, both can be far too hopeful. The plan warns of rows that repeat, and of an input that
# gives the target away, but it cannot see how the rows were gathered. [Chapter 11](11_limits.ipynb) collects
# the theory's other limits.
#
# ## Exercises
#
# **1.** You have only 300 digits. From those alone, decide whether to double a budget of 32 features or to
# collect twice the data. Does the answer change at a budget of 300? Why can the plan not tell at 1,000?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Make a plan for one model at each budget, and read its two `gain` columns. At a budget of 32 the features
# are the bottleneck: doubling them gains 24%, and doubling the data 4%. So **double the features**. At 300
# the data has caught up, at 14% for the features and 16% for the data.
#
# Other samples of 300 digits give the same advice, but other labels need not. Add noise of variance 4 to
# these, and at a budget of 32 the data gains more, on average over samples.
#
# A sample of $n$ rows reaches only $\min(P, N) \le n$. Twice the data with 1,000 features would have
# $\min(P, N) = 600$, which is beyond this sample.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
rows = rng.choice(len(digit), 300, replace=False)
gains = pd.concat(rfe.plan(pixels.iloc[rows], large[rows], budget=M, K=1) for M in (32, 300, 1000)).set_index(
    "N"
)
assert gains["gain_2x_features"][32] > gains["gain_2x_data"][32]
assert gains["gain_2x_features"][300] < gains["gain_2x_features"][32]
assert gains["gain_2x_data"][300] > gains["gain_2x_data"][32]
assert np.isnan(gains["gain_2x_data"][1000])

# %% [markdown]
# **2.** One cell of a test row was typed as 9999. What does that do to the prediction with the plan's
# clipping, and what would it do without?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# ReLU features grow linearly for ever, so without clipping one bad cell can outweigh every other error. In
# the first row of our small table the target is 52.8. With the typo, the clipped model predicts **54.4**, and
# the same model without clipping about **34,000**.
#
# The price of clipping is that the model is flat along a column beyond four standard deviations, even where
# the target is not.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
typo = np.array([[9999, *table[0, 1:]]])
unclipped = np.append((typo - table.mean(axis=0)) / table.std(axis=0), 1)
weights = [rfe.ridge_path(Phi, centred, ensemble.ridge) / np.sqrt(ensemble.N) for Phi in members]

wild = price.mean() + np.sum(np.maximum(ensemble.directions_ @ unclipped, 0) * weights) / ensemble.K
tame = ensemble.predict(typo)[0]
assert abs(wild - price[0]) > 100 * abs(tame - price[0])

# %% [markdown] tags=["remove-cell"]
# Next: [11. Where the results stop](11_limits.ipynb)
