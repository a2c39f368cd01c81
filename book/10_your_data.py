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
# `rfe.plan` answers with two tools. Leave-one-out cross-validation measures every split of the budget on the
# rows that you have. The theory then forecasts what no measurement can: the error with rows that you have not
# yet collected.
#
# **You need** only a table with a column to predict; [chapter 9](09_real_spectra.ipynb) explains the theory's
# part. **You will learn** how to make a plan, how it works, and how far to trust it.
#
# ## Point it at a file
#
# The next cell is the only one to edit. As it stands, the table is scikit-learn's digits, and the task is to
# tell 0 to 4 from 5 to 9. Put your own file beside this notebook, or give its full path.

# %% tags=["parameters"]
path = None  # a CSV, Excel, Parquet or .npz file, such as "mine.csv"
target = "digit"  # the column to predict
budget = 1024  # M, the features of all members together
read_options = {}  # for rfe.read_table, such as {"header": False}
plan_options = {}  # for rfe.plan, such as {"classes": True} or {"groups": "patient"}
seed = 0

# %%
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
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
# Each row of a plan is one way to spend the budget, which we call a *split*: `K` members of `N` features
# each. Its `risk` is the generalization error, measured on held-out rows at the best `ridge`. The two `gain`
# columns forecast how much that would fall with twice the features or twice the rows. The
# [manual](reference/plan.md#What-is-measured) and [`rfe.Plan`](reference/api.md#Your-own-data) describe the
# other columns, the options and the command line.

# %%
plan = rfe.plan(X, y, budget=budget, seed=seed, **{"check": True} | plan_options)
plan

# %%
figure = plan.chart()

# %% [markdown]
# **Figure 10.1.** The measured error of each split, beside that of rivals from scikit-learn. The band is the
# likely range of the true error. In squared error, one model wins on average over draws of the features, but
# in a single draw a split may be ahead by luck.
#
# ## Train it
#
# The plan hands you the recommended ensemble as a scikit-learn model, which takes the table as it is.

# %%
model = plan.classifier() if "error_rate" in plan else plan.estimator()
print(model.fit(X, y))
pd.DataFrame({"predicted": model.predict(X[-3:]), "true": np.asarray(y)[-3:]})

# %% [markdown]
# ## What the plan does
#
# Random features have no intercept, and are dominated by whichever column has the largest numbers. So the
# plan first standardises the columns, adds a constant input, and centres the target. The
# [manual](reference/plan.md#Preprocessing) says how it treats dates, categories, missing values and outliers.
#
# ### The forecast
#
# The theory needs the four sums of eq. (3.8). The plan estimates them as in
# [chapter 9](09_real_spectra.ipynb), and then minimises the risk over the ridge for each $K$. Doing this by
# hand on a made-up table gives the plan's column `theory_risk`.

# %%
rng = np.random.default_rng(seed)
table = rng.uniform(size=(300, 4)) * [1, 10, 100, 1000]
price = 50 + table[:, 0] * table[:, 1] + rng.standard_normal(300)

inputs = np.c_[(table - table.mean(axis=0)) / table.std(axis=0), np.ones(300)]
centred = price - price.mean()
task = rfe.estimate_task(inputs, centred)
K = np.array([1, 2, 4, 8])
by_hand = rfe.optimal_risk(task, P=300, N=128 // K, K=K)

by_plan = rfe.plan(table, price, budget=128)["theory_risk"]
pd.DataFrame({"by hand": by_hand.total, "theory_risk": np.asarray(by_plan)}, pd.Index(K, name="K")).round(3)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose(by_plan, by_hand.total, rtol=1e-3), "the plan's forecast differs from the one made by hand"
assert np.all(np.diff(by_hand.total) >= 0), "the forecast falls as the budget is split: a free lunch"

# %% [markdown]
# ### The measurement
#
# Leaving out each row in turn sounds expensive, but ridge regression needs no refitting. Let $\Phi_k$ hold
# member $k$'s features, with a row for each example. Its fitted values are $L_k y$, where
# $L_k = \Phi_k(\Phi_k^\top\Phi_k + \lambda I)^{-1}\Phi_k^\top$ is called the hat matrix.
#
# Suppose that the member, trained without row $i$, makes the error $e$ there, so that it predicts $y_i - e$.
# Put the row back with that prediction as its label. It has no residual, so the fit does not change. But
# lowering a label by $e$ lowers its fitted value by $(L_k)_{ii}\, e$, and therefore
#
# $$ y_i - e = (L_k y)_i - (L_k)_{ii}\, e. $$
#
# Solving for $e$ and averaging over the members gives the ensemble's leave-one-out error:
#
# $$ e_i = \frac1K \sum_{k=1}^K \frac{y_i - (L_k y)_i}{1 - (L_k)_{ii}}. \tag{10.1} $$
#
# This is exact for any data, as long as the preparation of the table is held fixed. One eigendecomposition
# for each member gives it at every ridge.

# %%
checked = rfe.plan(table, price, budget=128, K=2, check=True, seed=seed)
ensemble = checked.estimator(K=2).fit(table, price)
members = [np.maximum(inputs @ directions.T, 0) / np.sqrt(ensemble.N) for directions in ensemble.directions_]
smoothers = [
    Phi @ np.linalg.solve(Phi.T @ Phi + ensemble.ridge * np.eye(ensemble.N), Phi.T) for Phi in members
]
left_out = np.mean([(centred - L @ centred) / (1 - L.diagonal()) for L in smoothers], axis=0)

without_first = [Phi[0] @ rfe.ridge_path(Phi[1:], centred[1:], ensemble.ridge) for Phi in members]
refitted = centred[0] - np.mean(without_first)
print(f"error on row 0: {left_out[0]:.4f} by eq. (10.1), {refitted:.4f} by refitting")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.isclose(left_out[0], refitted, atol=1e-5), "eq. (10.1) differs from a refit without the row"
assert np.isclose(np.mean(left_out**2), checked["loo_risk"][1], rtol=1e-3), "loo_risk is not eq. (10.1)"

# %% [markdown]
# The lowest of many noisy errors is too low, because luck helped to choose it. The plan estimates this
# selection bias with the bootstrap: it repeats its search on resampled rows, and judges each winner on the
# rows that were not drawn. Its `risk` is the mean of $e_i^2$ plus that bias.
#
# ## Does it come true?
#
# The real test is on rows that the plan never saw. We plan on 400 digits, train the models, and test them on
# other digits. We also test the forecast for twice the data, by training on 800.

# %%
large = 1.0 * (digit >= 5)
warnings.filterwarnings("ignore", "Values of ")  # a corner can be blank in a sample
planned = 400
claims = [(1, planned), (4, planned), (4, 2 * planned)]  # members, and rows to train on


def held_out_over_forecast(trial: int) -> list[float]:
    test, train = np.split(rng.permutation(len(digit)), [-2 * planned])
    seen = train[:planned]
    small = rfe.plan(pixels.iloc[seen], large[seen], budget=256, K=4, seed=30 * seed + trial)
    forecasts = [*small["risk"], small["risk"][1] * (1 - small["gain_2x_data"][1])]
    ratios = []
    for (K, P), forecast in zip(claims, forecasts, strict=True):
        fitted = small.estimator(K).fit(pixels.iloc[train[:P]], large[train[:P]])
        ratios.append(np.mean((fitted.predict(pixels.iloc[test]) - large[test]) ** 2) / forecast)
    return ratios


# %% jupyter={"source_hidden": true} tags=["hide-input"]
ratios = pd.DataFrame(map(held_out_over_forecast, range(20))).dropna()  # if a gain was withheld
assert len(ratios) >= 15, "the plan withheld its gain from more data in over a quarter of the samples"
assert verify.agrees(ratios, np.ones(3), label="Error on unseen digits"), (
    "the held-out errors miss the plans' figures by more than chance"
)

# %% [markdown]
# On average over samples, the plan is right to within chance. But you have only one sample, and it can be
# lucky for every split at once. Take rows away in the explorer, and watch the likely range widen.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
shuffled = np.random.default_rng(seed).permutation(len(digit))


@cache
def plan_on(P: int, M: int) -> rfe.Plan:
    return rfe.plan(pixels.to_numpy()[shuffled[:P]], large.to_numpy()[shuffled[:P]], budget=M, seed=seed)


def draw_plan(P: int, M: int) -> list[Panel]:
    K, errors = plan_on(P, M)["K"], plan_on(P, M).errors()
    curves = [
        Curve(K, plan_on(P, M)["risk"], "risk"),
        Curve([*K, np.nan, *K], [*errors["low"], np.nan, *errors["high"]], "likely range", "reference"),
    ]
    return [Panel("members K", "mean squared error", curves, log="x")]


def train_plan(trial: int, P: int, M: int) -> list[list[Curve]]:
    rows, labels, errors = pixels.to_numpy()[shuffled], large.to_numpy()[shuffled], []
    for K in plan_on(P, M)["K"]:
        model = plan_on(P, M).estimator(K).set_params(random_state=seed + 1 + trial).fit(rows[:P], labels[:P])
        errors.append(np.mean((model.predict(rows[P:]) - labels[P:]) ** 2))
    return [[Curve(plan_on(P, M)["K"], errors, "risk")]]


explorer = Explorer(
    draw_plan,
    train_plan,
    P=Slider("rows P", [50, 100, 200, 400], start=400, least=20, most=1500),
    M=Slider("budget M", [64, 256], start=256, least=32, most=2048),
)
explorer

# %% [markdown]
# ### Tables as people saved them
#
# Real tables are messier. A stored run gives the plan 21 [public files](reference/data.md#Public-tables) as
# they are, with a budget of 1,024. Each is cut into five folds, and each fold in turn tests a plan made on
# the others.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
stored = rfe.load_result(verify.stored("plan-folds"))
tested = stored.to_dataframe().astype(float).groupby("table").mean()
tested["gap (%)"] = 100 * (tested["forecast"] / tested["held_out"] - 1).fillna(0)
tested["theory's gap (%)"] = 100 * (tested["theory"] / tested["held_out"] - 1)
tested["gap (points)"] = 100 * (tested["forecast"] - tested["held_out"])
quantities = tested[tested["classes"] == 0].sort_values("rows")
labelled = tested[tested["classes"] > 0].sort_values("rows")

assert quantities["gap (%)"].abs().median() <= 2.5, "the median gap in squared error is over 2.5%"
assert labelled["gap (points)"].abs().median() <= 1, "the median gap in error rate is over a point"


def draw_tables() -> None:
    left, right = plotting.panels(2, figsize=(8.4, 4))
    shuffles = stored.mean("fold", skipna=False)
    relative = 100 * (shuffles["forecast"] / shuffles["held_out"] - 1)
    absolute = 100 * (shuffles["forecast"] - shuffles["held_out"])
    for ax, group, gaps, unit in [(left, quantities, relative, "%"), (right, labelled, absolute, "points")]:
        names = [f"{name[:12]} ({rows:,.0f})" for name, rows in group["rows"].items()]
        ax.plot(group[f"gap ({unit})"], names, "o", markersize=5, zorder=3, label="the plan's measurement")
        if ax is left:
            ax.plot(group["theory's gap (%)"], names, "x", markersize=6, zorder=2, label="the theory alone")
        ax.plot(gaps.sel(table=group.index.to_numpy()).T, names, "|", color=plotting.GREY, zorder=1)
        ax.axvline(0, color=plotting.GREY, linewidth=1)
        ax.set(xlabel=f"plan minus held out ({unit})")
    left.set_title("mean squared error")
    right.set_title("error rate")
    left.figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=2)


draw_tables()

# %% [markdown]
# **Figure 10.2.** The plan's error minus the held-out error, for each table with its number of rows. Dots and
# crosses are means, and grey ticks are single shuffles of the rows. The median gap is 1.9% in squared error,
# and 0.1 percentage points in error rate.
#
# The worst miss is diamonds, where the plan is 43% too low. Two of its stones have mistyped widths, several
# times that of any other, and both happen to fall in one fold. The model for that fold has met nothing like
# them, so it takes them as they are, warns, and predicts wild prices. No plan can foresee such rows.
#
# On the other tables the worst misses are 7.1% and 0.5 points in the mean, but 19% and 5 points in a single
# shuffle. The theory alone, with no model trained, has a median gap of 3.5%.
#
# ## Which rows will you predict?
#
# Leaving out one row tells you the error on more rows like it, which may not be your question. Below, 30
# shops have ten rows each, and each shop adds its own offset to the sales. A model can recognise a shop by
# its floor area and age, and learn the offset from that shop's other rows. For a new shop it has no such
# help.


# %%
def shops(count: int, rows_each: int) -> tuple[pd.DataFrame, np.ndarray]:
    shop = np.repeat(np.arange(count), rows_each)
    area, age, offset = rng.standard_normal((count, 3))[shop].T
    discount = rng.standard_normal(len(shop))
    sales = discount + offset + 0.3 * rng.standard_normal(len(shop))
    return pd.DataFrame({"shop": shop, "discount": discount, "area": area, "age": age}), sales


known_shops, known_sales = shops(30, 10)
same_shops = rfe.plan(known_shops, known_sales, budget=256, K=1, seed=seed)
same_shops

# %% [markdown]
# The plan notices the groups, and quotes both errors. If new shops are what you care about, pass
# `groups="shop"`, and it holds out whole shops; this is grouped cross-validation. Similarly, `time=` predicts
# later rows from earlier ones. We test both plans on 1,000 new shops.

# %%
new_shops = rfe.plan(known_shops, known_sales, budget=256, K=1, groups="shop", seed=seed)
unseen, unseen_sales = shops(1000, 1)
unseen["shop"] = rng.uniform(0, 29, 1000)  # in range, as the first model takes it as an input
answers = pd.DataFrame({"planned for": ["more rows", "new shops"]})
for i, each in enumerate([same_shops, new_shops]):
    guess = each.estimator().fit(known_shops, known_sales).predict(unseen)
    answers.loc[i, ["ridge", "risk"]] = each.loc[0, ["ridge", "risk"]]
    answers.loc[i, "on new shops"] = np.mean((guess - unseen_sales) ** 2)

answers.set_index("planned for").round(4)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert same_shops.held_out["shop"] > 2 * same_shops["risk"][0], "new shops do not double the error"
assert answers["on new shops"][1] < answers["on new shops"][0], "planning for new shops did not help on them"
assert answers["on new shops"][0] > 2 * answers["risk"][0], "new shops do not double the first plan's error"

# %% [markdown]
# For new shops, the first plan is wrong in two ways. Its risk is far too low, and its small ridge, which
# suits learning the offsets, makes a worse model.
#
# ### Public tables
#
# For seven public tables, we set aside some groups or some later rows, and plan on the rest, with and without
# naming the column. The figure divides the error that each plan expects by the error that it gets, so a ratio
# below one is too hopeful.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
dependent = rfe.load_result(verify.stored("plan-rows"))
means = dependent.mean("trial", skipna=False).to_dataframe()
over_refit = dependent["error"] / dependent["refitted"]
doubles = dependent["plain_refitted"] > 2 * dependent["plain_error"]

assert abs(over_refit.median() - 1) < 0.2, "in the median, plans are over 20% from cross-validation"
is_in_range = (dependent["low"] <= dependent["refitted"]) & (dependent["refitted"] <= dependent["high"])
assert is_in_range.mean() > 0.95 - 2 * np.sqrt(0.95 * 0.05 / is_in_range.size), (
    "the plans' ranges hold the cross-validated error less often than 19 times in 20"
)


def draw_dependent() -> None:
    ax = plotting.panels(xscale="log", xlabel="expected error / error on new rows", figsize=(5.6, 3.8))
    names = [f"{name}: {row['column']}" for name, row in means.iterrows()]
    ax.plot(dependent["error"].T / dependent["aside"].T, names, "|", color=plotting.GREY)
    ax.plot(means["error"] / means["aside"], names, "o", label="with the column named")
    ax.plot(means["plain_error"] / means["plain_aside"], names, "x", markersize=7, label="for single rows")
    ax.axvline(1, color=plotting.GREY, linewidth=1)
    ax.invert_yaxis()
    plotting.plain_ticks(ax.xaxis, [1])
    ax.figure.legend(loc="outside lower center", ncols=2)


draw_dependent()

# %% [markdown]
# **Figure 10.3.** Plans for new groups (the first four tables) and for later rows (the last three). Dots and
# crosses are ratios of means over ten trials. Grey ticks are single trials with the column named.
# Contraception's errors are error rates.
#
# A plan for single rows is too low by a factor of 140 on Guns, 150 on economics and 4 on bikes. With the
# column named, the plan agrees in the median with cross-validation by that column. Its model is then better
# by a factor of 7 on Guns and 4 on economics, though 9% worse on bikes.
#
# ### A few groups
#
# With few groups, the error on new ones cannot be known well, since those in the table may all be mild by
# chance. So the plan gives a range that should hold the true mean error 19 times in 20. We test it on made-up
# tables, where we know the truth. The first three columns are shares of the trials, and the last is a median.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
ranges = rfe.load_result(verify.stored("plan-ranges")).to_dataframe()
ranges["under half the truth"] = ranges["error"] < ranges["true"] / 2
ranges["within two standard errors"] = abs(ranges["error"] - ranges["true"]) < 2 * ranges["std_error"]
ranges["within the range"] = ranges["true"].between(ranges["low"], ranges["high"])
coverage = ranges.iloc[:, -3:].groupby("groups").mean()
coverage["top of range / risk"] = (ranges["high"] / ranges["error"]).groupby("groups").median()

cases = len(ranges) / len(coverage)
assert np.all(coverage["within the range"] > 0.95 - 2 * np.sqrt(0.95 * 0.05 / cases)), (
    "the range holds the true error less often than 19 times in 20"
)
coverage.round(2)

# %% [markdown]
# The range holds because it is wide. With a handful of groups, read its top as "we cannot tell", and collect
# more groups.
#
# ## Where it stops holding
#
# **Features that are far from Gaussian.** With a single input, each ReLU feature is a ramp with one kink, and
# a member can bend only where its kinks happen to fall. The theory can then fail, as on this fast wave.

# %%
x = rng.standard_normal((600, 1))
wave = np.sin(6 * x[:, 0]) + 0.05 * rng.standard_normal(600)
missed = rfe.plan(x, wave, budget=256, seed=seed)
missed

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert missed["gain_2x_features"].isna().any(), "the theory agrees with the measurement even for one input"

# %% [markdown]
# Where `theory_risk` and `risk` disagree, `risk` is the better guide, as it comes from members that were
# really trained. The plan then withholds the gains, since they rest on the theory alone.
#
# **Rows unlike the sample.** If a sample of this wave has no input far from zero, the rare new rows beyond
# its ends can more than double a wide model's error.
#
# **Later rows.** A plan for later rows assumes that the future changes as the past did. In Figure 10.3, the
# later rows have 3 times the planned error on economics, mostly because of one trial, and 1.5 times on bikes.
#
# **Your next few groups.** The range is for the mean over many new groups. On the public tables, the few that
# we set aside fell below it in 14 trials of 40, and above it in 5.
#
# **Hidden groups.** The plan cannot find groups that no column names, unless their rows are near copies. If
# you know them, pass a label for each row as `groups`.
#
# [Chapter 11](11_limits.ipynb) collects the theory's other limits.
#
# ## Summary
#
# - `rfe.plan` measures each split by its exact leave-one-out error, eq. (10.1), corrected for the search.
# - The theory adds a forecast of what more features or more rows would gain.
# - Both assume that new rows resemble yours. To predict new groups or later times, say so, or the risk can be
#   far too low.
#
# ## Exercises
#
# **1.** You have only 300 digits. From those alone, decide whether to double a budget of 32 features or to
# collect twice the data. Does the answer change at a budget of 300? Why can the plan not tell at 1,000?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Plan one model at each budget, and read the `gain` columns. At a budget of 32, doubling the features gains
# 26% and doubling the data 4%, so **double the features**. At 300 the data has caught up, with 14% against
# 11%. Noisier labels can change this advice.
#
# A sample of $n$ rows reaches only $\min(P, N) \le n$. Twice the data with 1,000 features would have
# $\min(P, N) = 600$, which is beyond this sample.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
rows = rng.choice(len(digit), 300, replace=False)
gains = pd.concat(rfe.plan(pixels.iloc[rows], large[rows], budget=M, K=1) for M in (32, 300, 1000))
gains = gains.set_index("N")
assert gains["gain_2x_features"][32] > gains["gain_2x_data"][32], "at 32, data gains more than features"
assert gains["gain_2x_features"][300] < gains["gain_2x_features"][32], (
    "features gain no less at 300 than at 32"
)
assert gains["gain_2x_data"][300] > gains["gain_2x_data"][32], "data gains no more at 300 than at 32"
assert np.isnan(gains["gain_2x_data"][1000]), "the plan forecast a size beyond its sample"

# %% [markdown]
# **2.** In our small table, one cell of the first column is typed as 9999. What would standardising do to
# that column? Does the plan's model suffer? And what if the typo is in a new row instead?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# The typo alone sets the column's standard deviation, so the real values become all but equal, and the model
# loses that input: the theory then forecasts a squared error of **4.0**. The plan's model cuts the column
# just past its ordinary values, and gives the typo an input of its own. Its risk is **1.1**, little above the
# noise.
#
# In a new row there is nothing to measure the value against, so the model uses it as it is, and warns. ReLU
# features grow linearly for ever, and it predicts about **34,000** where the target is 52.8.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
mistyped = table.copy()
mistyped[0, 0] = 9999
standardised = rfe.encode_table(mistyped, tame_tails=False)
squeezed = rfe.optimal_risk(rfe.estimate_task(standardised[1:], centred[1:]), P=299, N=128).total
cut = rfe.plan(mistyped, price, budget=128, K=1, seed=seed)["risk"][0]
assert cut < squeezed / 2, "cutting the column did not halve the error of standardising it"

with warnings.catch_warnings(record=True, action="always") as warned:
    wild = ensemble.predict(mistyped[:1])[0]
assert "far outside the training range" in str(warned[0].message), "a new row's typo got no warning"

# %% [markdown] tags=["remove-cell"]
# Next: [11. Where the results stop](11_limits.ipynb)
