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
# # 10. Your own data
#
# You have a table and a budget of features. What error will you get, and at what ridge? How much do you lose by
# splitting the budget between members that train in parallel? Would more features help, or more data?
#
# Cross-validation answers the first three by training every candidate several times, and cannot answer the last.
# The theory answers all four from one eigendecomposition. This chapter asks them with `rfe.plan`, and then tests
# the answers on rows that it never saw.
#
# ## Point it at a file
#
# The next cell is the only one to edit. As it stands, the table is scikit-learn's digits, and the task is to tell
# 0 to 4 from 5 to 9.

# %% tags=["parameters", "report"]
path = None  # a CSV, TSV or .npz file, such as "houses.csv"
target = "digit"  # the column to predict
budget = 1024  # M, the features of all members together
read_options = {}  # for rfe.read_table, such as {"header": False}
plan_options = {}  # for rfe.plan, such as {"tolerance": 0.05}
seed = 0

# %% tags=["report"]
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

import rfe_utils as rfe
from rfe_utils import plotting, verify

pixels, digit = load_digits(return_X_y=True, as_frame=True)
if path is None:
    X, y, notes = pixels, pd.Series(np.where(digit < 5, "0 to 4", "5 to 9"), name=target), []
else:
    X, y, notes = rfe.read_table(path, target, **read_options)

source = Path(path or "digits").name
print(f"{source}: {len(X):,} rows and {X.shape[1]:,} inputs, to predict {y.name!r} with {budget:,} features")
for note in notes:
    print(note)

# %% [markdown] tags=["report"]
# ## The plan
#
# Each row below is one way to spend the budget: `K` members of `N` random ReLU features each, at the `ridge` that is
# best for that split.
#
# - `risk` is the forecast mean squared error on new rows, in the target's units squared. Its `std_error` says how
#   much it would change with another sample of rows.
# - `split_cost` is how far the risk lies above the lowest, and `member_mb` is what splitting buys: the megabytes that
#   one member needs.
# - The two `gain` columns say how much the risk would fall with twice the features or twice the rows. A dash means
#   that this sample cannot tell.
# - `loo_risk` is a check that uses no theory: the leave-one-out error of an ensemble that was really trained. It
#   `agrees` if it is within two standard errors of the forecast.

# %% tags=["report"]
plan = rfe.plan(X, y, budget=budget, check=True, seed=seed, **plan_options)
plan

# %% jupyter={"source_hidden": true} tags=["hide-input", "report"]
left, right = plotting.panels(2, xscale="log", xlabel="members K")
K_values, band = plan["K"], 2 * plan["std_error"]
left.fill_between(K_values, plan["risk"] - band, plan["risk"] + band, alpha=0.15, linewidth=0)
plotting.theory(left, K_values, plan["risk"], marker="_", label="forecast")
left.plot(K_values, plan["loo_risk"], "o", color=plotting.COLORS[1], label="trained, leave-one-out")
plotting.reference(left, K_values, np.full(len(plan), plan.baseline), label="predicting the mean")
left.axvline(plan.recommended_K, color=plotting.GREY, linestyle=":", label="recommended K")
left.set(ylabel="mean squared error", ylim=(0, None))
for name, color in zip(["features", "data"], plotting.COLORS[2:], strict=False):
    plotting.theory(
        right, K_values, 100 * plan[f"gain_2x_{name}"], marker=".", color=color, label=f"twice the {name}"
    )
right.set(ylabel="forecast fall in risk (%)", ylim=(0, None), xlim=left.get_xlim())
for ax in (left, right):
    plotting.plain_ticks(ax.xaxis, [1], base=2)
    ax.legend()

# %% [markdown] tags=["report"]
# **Figure 10.1.** The forecast error of each split beside that of the trained ensembles (left), and the gain from
# doubling the features or the data (right). The band is two standard errors wide on either side. All splits share
# the same rows, so their forecasts err together: the cost of splitting is known better than the band suggests.

# %% [markdown] tags=["report"]
# ## Train it
#
# `plan.estimator()` is the recommended ensemble, a scikit-learn regressor. It prepares its inputs exactly as the plan
# did, so the ridge carries over. Give it the table as it is:

# %% tags=["report"]
best = plan.estimator()
print(
    f"rfe.RandomFeatureEnsemble(K={best.K}, N={best.N}, ridge={best.ridge:.3g}, random_state={seed}).fit(X, y)"
)

# %% [markdown]
# In a terminal, `rfe plan FILE --target COLUMN --budget M` prints the same plan, and `--report OUT.html` saves
# everything up to here as one page. The [manual](reference/plan.md) lists the options.
#
# ## What the plan does
#
# Very little is new. The features have no constant offset, and they see only lengths and angles, so the plan first puts the
# table in a form that suits them:
#
# 1. Categories become indicators, and every column is standardised, so that units do not matter.
# 2. Values beyond four standard deviations are clipped, and columns that are mostly one value are shrunk. Otherwise a
#    few rows would be far longer than the rest, and [the theory would fail](11_limits.ipynb#when-the-data-is-not-gaussian-enough).
# 3. A constant input is added, and the target is centred.
#
# Then it estimates the task as in [chapter 9](09_real_spectra.ipynb), and minimises the risk over the ridge for each
# $K$. Here is all of it, on a table that needs no clipping.

# %%
rng = np.random.default_rng(seed)
table = rng.uniform(size=(300, 4)) * [1, 10, 100, 1000]
price = 50 + table[:, 0] * table[:, 1] + rng.standard_normal(300)

inputs = np.c_[(table - table.mean(axis=0)) / table.std(axis=0), np.ones(300)]
task = rfe.estimate_task(inputs, price - price.mean())
K = np.array([1, 2, 4, 8])
by_hand = rfe.optimal_risk(task, P=300, N=128 // K, K=K)

assert np.allclose(rfe.plan(table, price, budget=128)["risk"], by_hand.total, rtol=1e-3)
assert np.all(np.diff(by_hand.total) >= 0)  # no free lunch

# %% [markdown]
# The check is cheap because ridge regression has a shortcut. Let $A_k = \Phi_k(\Phi_k^\top\Phi_k + \lambda I)^{-1}\Phi_k^\top$
# map the targets to member $k$'s fitted values. Suppose that we replace $y_p$ by what the member predicts for it when
# trained without row $p$. That row then has no residual, so training with it changes nothing. Hence the residual $e$ of
# the left-out row obeys $y_p - e = (A_k y)_p - (A_k)_{pp}\, e$. The ensemble is an average, and so is its residual:
#
# $$ e_p = \frac1K \sum_{k=1}^K \frac{y_p - (A_k y)_p}{1 - (A_k)_{pp}}. \tag{10.1} $$
#
# This is exact, whatever the data, and `loo_risk` is the mean of $e_p^2$.

# %%
checked = rfe.plan(table, price, budget=128, check=True, seed=seed)
ensemble = checked.estimator(K=2).fit(table, price)
centred, residuals = price - price.mean(), []
for directions in ensemble.directions_:
    Phi = np.maximum(inputs @ directions.T, 0) / np.sqrt(ensemble.N)
    A = Phi @ np.linalg.solve(Phi.T @ Phi + ensemble.ridge * np.eye(ensemble.N), Phi.T)
    residuals.append((centred - A @ centred) / (1 - A.diagonal()))
    without_first = rfe.ridge_path(Phi[1:], centred[1:], ensemble.ridge)
    assert np.isclose(residuals[-1][0], centred[0] - Phi[0] @ without_first, atol=1e-5)

assert np.isclose(np.mean(np.mean(residuals, axis=0) ** 2), checked["loo_risk"][1], rtol=1e-3)

# %% [markdown]
# ## Does the forecast come true?
#
# The real test is on rows that the plan never saw. We plan on 400 digits, train what it describes, and test on the
# rest. We also test its boldest claim, the error at a size that it has no data for, by training on 800.

# %%
large, ratios = digit >= 5, []
for trial in range(20):
    test, train = np.split(rng.permutation(len(digit)), [-800])
    small = rfe.plan(pixels.iloc[train[:400]], large[train[:400]], budget=256, K=4, seed=20 * seed + trial)
    forecasts = {(1, 400): small["risk"][0], (4, 400): small["risk"][1]}
    forecasts[4, 800] = small["risk"][1] * (1 - small["gain_2x_data"][1])
    for (K, P), forecast in forecasts.items():
        fitted = small.estimator(K).fit(pixels.iloc[train[:P]], large[train[:P]])
        ratios.append(np.mean((fitted.predict(pixels.iloc[test]) - large[test]) ** 2) / forecast)

assert verify.agrees(np.reshape(ratios, (-1, 3)), np.ones(3), label="held-out error against the forecast")

# %% [markdown]
# A stored sweep repeats the test at a larger size, on the digits and on three public tables: the age of abalone (Nash
# et al.), nasal against oral vowels (the ELENA project), and the quality of white wine (Cortez et al.). Each trial
# draws 1,000 rows for the plan, with a budget of 1,024, and holds out the rest.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
stored = rfe.load_result(verify.stored("plan-tables"))
axes = plotting.panels(2, 2, xscale="log", xlabel="members K", ylabel="mean squared error")
for ax, name in zip(axes.flat, stored["table"].values, strict=True):
    runs = stored.sel(table=name)
    mean, scatter = runs["risk"].mean("trial"), runs["risk"].std("trial", ddof=1)
    ax.fill_between(runs["K"], mean - scatter, mean + scatter, alpha=0.15, linewidth=0)
    plotting.theory(ax, runs["K"], mean, label="forecast")
    plotting.simulation(ax, runs["K"], runs["held_out"], color=plotting.COLORS[1], label="held out")
    plotting.plain_ticks(ax.xaxis, [1], base=2)
    ax.set_title(name)
_ = axes[0, 0].legend()

# %% [markdown]
# **Figure 10.2.** The mean forecast follows the held-out error on all four data sets. Bands and bars are
# one standard deviation over trials, and no vertical axis starts at zero. The three tables can be split several ways
# almost for free, while the digits pay from the first split.
#
# Those are means over trials, and you have only one table. So the next cell also counts single trials, for the
# recommended $K$: how far the worst forecast was off, and how many missed by more than two standard errors.

# %%
chosen = stored.sel(K=stored["recommended_K"])
error = chosen["risk"] / chosen["held_out"] - 1
misses = abs(chosen["risk"] - chosen["held_out"]) > 2 * chosen["std_error"]
cost = chosen["held_out"] / stored["held_out"].sel(K=1, drop=True) - 1
summary = {
    "predicting the mean": chosen["baseline"].mean("trial"),
    "forecast": chosen["risk"].mean("trial"),
    "held out": chosen["held_out"].mean("trial"),
    "worst error (%)": 100 * abs(error).max("trial"),
    f"misses in {stored.sizes['trial']}": misses.sum("trial"),
    "real split cost (%)": 100 * cost.mean("trial"),
}

ratio = stored["held_out"] / stored["risk"]
assert verify.agrees(ratio, np.ones(ratio.shape[1:]), label="all tables and K")
pd.DataFrame({name: values.to_series() for name, values in summary.items()}).map("{:.3g}".format)

# %% [markdown]
# Misses are somewhat more common than the one in twenty that two standard errors suggest. The held-out error has noise
# of its own, from the test rows and from the features drawn, and the standard error counts neither.
#
# ## Where it stops holding
#
# The theory treats features as Gaussian. With a single input they are anything but: each is a ramp with one kink, and a
# member can bend only where its kinks happen to fall. We fit a fast wave, and let the check speak.

# %%
x = rng.standard_normal((600, 1))
wave = np.sin(6 * x[:, 0]) + 0.05 * rng.standard_normal(600)
missed = rfe.plan(x, wave, budget=256, check=True, seed=seed)

assert not missed["agrees"].all()
missed

# %% [markdown]
# When the two disagree, believe `loo_risk`. The check cannot catch what both get wrong, though. Both assume that new
# rows are drawn independently and like the old ones. If your rows are a time series, or several come from one patient,
# both will be too hopeful. [Chapter 11](11_limits.ipynb) collects the theory's other limits.
#
# ## Exercises
#
# **1.** You have only 300 digits. From those alone, decide whether to double a budget of 32 features or to
# collect twice the data. Does the answer change at a budget of 300? Why can the plan not tell at 1,000?

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# A small budget is the bottleneck, and more rows hardly help. By N = P, rows matter as much or more.
# A sample of 300 rows reaches only min(P, N) ≤ 300, and twice the data with N = 1,000 would need 600.
rows = rng.choice(len(digit), 300, replace=False)
gains = pd.concat(rfe.plan(pixels.iloc[rows], large[rows], budget=M, K=1) for M in (32, 300, 1000)).set_index(
    "N"
)
assert gains["gain_2x_features"][32] > gains["gain_2x_data"][32]
assert gains["gain_2x_features"][300] < gains["gain_2x_features"][32]
assert gains["gain_2x_data"][300] > gains["gain_2x_data"][32]
assert np.isnan(gains["gain_2x_data"][1000])
gains[["risk", "gain_2x_features", "gain_2x_data"]].round(3).astype(object).fillna("–")

# %% [markdown]
# **2.** One cell of a test row was typed as 9999. What does that do to the prediction with the plan's clipping, and
# what would it do without?

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# ReLU features grow linearly for ever, so without clipping one bad cell can outweigh every other error.
# The price of clipping is that the model is flat beyond four standard deviations, even where the target is not.
typo = table[:1] + [9999, 0, 0, 0]
unclipped = np.append((typo - table.mean(axis=0)) / table.std(axis=0), 1)
wild = (
    ensemble.intercept_
    + np.sum(np.maximum(ensemble.directions_ @ unclipped, 0) * ensemble.coef_) / ensemble.K
)
tame = ensemble.predict(typo)[0]
print(f"target {price[0]:.1f}, clipped {tame:.1f}, unclipped {wild:,.0f}")
assert abs(wild - price[0]) > 100 * abs(tame - price[0])
