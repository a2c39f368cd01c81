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
# # 1. One model or many?
#
# Is it better to train one large model, or to average several small ones? Random forests and deep ensembles
# bet on many, and ever larger neural networks on one. We can settle the question for the simplest network:
# ridge regression on $M$ *random features*, the outputs of a hidden layer that is never trained. We may split
# them among $K$ models.
#
# **One model wins**, if the ridge is tuned and the features behave like Gaussian ones. The reason fits on a
# line. The test error, or **risk**, of the average is
#
# $$ \text{risk} = B + \frac{C}{M - K N_0}. $$
#
# Among models that are equally regularised, the bias $B$ and the constant $C$ are the same. Each gives up
# $N_0$ features as overhead, which we call its *entry fee*. So $K$ models pay $K$ times.

# %% [markdown] tags=["remove-cell"]
# *To get the charts, run this notebook:* choose *Run → Run All Cells* from the menu.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
import numpy as np

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
toy = {"M": 100, "N_0": 5}


def draw_fees() -> None:
    ax = plotting.panels(figsize=(6.2, 1.5), xlim=(0, 1.22 * toy["M"]), xticks=[])
    for row, members in enumerate([1, 4, 10]):
        width = toy["M"] / members
        starts = width * np.arange(members)
        ax.barh(row, toy["N_0"], left=starts, color="C1", label=None if row else "entry fee")
        useful = {"left": starts + toy["N_0"], "label": None if row else "features that lower the risk"}
        ax.barh(row, width - toy["N_0"], **useful, color="C0")
        ax.vlines(starts[1:], row - 0.4, row + 0.4, color="white", linewidth=2)
        ax.text(toy["M"] + 2, row, f"{toy['M'] - members * toy['N_0']} are left", va="center")
    ax.set(yticks=range(3), yticklabels=["1 model", "4 models", "10 models"], frame_on=False)
    ax.tick_params(length=0)
    ax.invert_yaxis()
    ax.grid(False)
    ax.figure.legend(loc="outside lower center", ncols=2)


draw_fees()

# %% [markdown]
# **Figure 1.0.** Every model pays the same entry fee, so splitting a budget leaves fewer features to lower
# the risk. Here the budget is 100 features, and the fee is 5.
#
# **You need** ridge regression, linear algebra and some probability, but no random matrix theory. **You will
# learn** where that formula comes from, how much a split costs, where the result stops being true, and what
# to train on your own data.
#
# ## Try to beat it
#
# The chart shows the risk against the ridge $\lambda$, for a budget of 1,024 features. The models in an
# average are the **members** of an **ensemble**. Move their number $K$, and look for a setting at which the
# ensemble gets below the grey line, which is the best that one model can do.

# %% [markdown] tags=["remove-cell"]
# *Drag a slider, or type any value beside it.* The button *Train* fits the models at your setting, and adds
# what it measures. A few trials can be lucky enough to dip below the line, so press it again for more.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
example = rfe.power_law(alpha=1.3, r=0.3, modes=3000, noise_var=0.05)
ridge_axis = np.logspace(-4, 2, 73)


def names(K: int) -> list[str]:
    return ["one model of 1,024", f"{K} member{'s' if K > 1 else ''} of {1024 // K}"]


def draw_choice(K: int, P: int) -> list[Panel]:
    one, many = (rfe.risk(example, P=P, N=1024 // k, K=k, ridge=ridge_axis).total for k in (1, K))
    curves = [Curve(ridge_axis, risks, name) for risks, name in zip([one, many], names(K), strict=True)]
    curves.append(Curve(ridge_axis[[0, -1]], one.min(), "best single model", "reference"))
    return [Panel("ridge λ", "risk", curves, log="x", ylim=(0.05, max(0.45, 1.2 * many.min())))]


def train_choice(trial: int, K: int, P: int) -> list[list[Curve]]:
    run = rfe.simulate(example, P=P, N=[1024, 1024 // K], K=[1, K], ridge=ridge_axis[::6], trials=[trial])
    return [[Curve(run.ridge, risks, name) for risks, name in zip(run.mse[0], names(K), strict=True)]]


explorer = Explorer(
    draw_choice,
    train_choice,
    K=Slider("members K", [2, 4, 8, 16, 32, 64, 128], start=16, most=1024),
    P=Slider("training samples P", [64, 128, 256, 512, 1024, 2048, 8192], start=512),
)
explorer

# %% [markdown]
# There is none. The ensemble can win at a badly chosen ridge, and it can come very close at a good one, but
# it never gets below the line.
#
# ## The answer in one picture
#
# That chart came from a formula, for an idealised task. Does real data agree? Here is the same contest on
# images of handwritten digits, where the task is to tell 0-4 from 5-9. We train on $P$ images, and give each
# member $N$ of the $M$ features.

# %% tags=["parameters"]
seed = 0
P = 400  # training images
M = 512  # the budget of features, a multiple of 32
trials = 30

# %% jupyter={"source_hidden": true} tags=["hide-input"]
K = 2 ** np.arange(6)
ridges = np.logspace(-4, 1, 21)

# Each trial holds out different images, so that no one test set's luck is in all of them.
splits = [rfe.digits(seed * trials + trial) for trial in range(trials)]
runs = [
    rfe.simulate(data, P=P, N=M // K, K=K, ridge=ridges, trials=[trial], seed=seed)
    for trial, data in enumerate(splits)
]
measured = np.concatenate([run.mse for run in runs])  # trial × ensemble × ridge
tuned = measured[:, np.arange(K.size), measured.mean(axis=0).argmin(axis=1)]

digits = splits[0]
task = rfe.estimate_task(np.vstack([digits.X, digits.X_test]), np.append(digits.y, digits.y_test))
predicted = rfe.optimal_risk(task, P=P, N=M / K, K=K).total


def draw_contest() -> None:
    left, right = plotting.panels(
        2, sharey=True, xscale="log", ylabel="risk (test mean squared error)", ylim=(0, 1)
    )
    dense = np.geomspace(ridges[0], ridges[-1], 120)
    for index, color in enumerate(plotting.shades(K.size)):
        curve = rfe.risk(task, P=P, N=M / K[index], K=K[index], ridge=dense).total
        plotting.theory(left, dense, curve, color=color, label=f"{K[index]} × {M // K[index]}")
        plotting.simulation(left, ridges[::2], measured[:, index, ::2], color=color)
    left.set(xlabel="ridge λ", title=f"Six splits of {M} features")
    left.legend(title="members × features", ncols=3, loc="upper left", columnspacing=1)
    plotting.theory(right, K, predicted, label="formula")
    plotting.simulation(right, K, tuned, label="experiment")
    right.set(xlabel="members K", title="At the best ridge, one model wins")
    plotting.plain_ticks(right.xaxis, [1], base=2)
    right.legend(loc="lower right")


draw_contest()

# %% [markdown]
# **Figure 1.1.** On handwritten digits, each split of a fixed budget has its own curve of risk against ridge
# (left), and the lowest point of the curve rises with every split (right). Lines are the formula. Markers are
# the mean over trials, with bars of one standard deviation. Predicting zero has risk 1.
#
# The picture shows three things, and the book explains each.
#
# 1. **One model wins.** Once the ridge is tuned, every split raises the risk.
# 2. **Splitting is cheap while the members stay wide**, with many more features than the fee. Here the first
#    doubling of $K$ raises the risk by 5%, and the last by another 44%.
# 3. **A formula predicts it**, without training any ensemble. It takes the sizes to be large, and replaces the
#    features by Gaussian variables with the same covariances. That is what they must behave like. Here it runs low by up to 7%.
#
# You can run both sides yourself with the book's package, `rfe_utils`, which we import as `rfe`. The formula
# needs a *task*, a summary of the data that `rfe.estimate_task` has computed from the images. The folded cell
# above made that, the data set `digits` and the grid of `ridges`.

# %%
trained = rfe.simulate(digits, P=P, N=[M, M // 8], K=[1, 8], ridge=ridges, trials=5, seed=seed)
formula = rfe.optimal_risk(task, P=P, N=[M, M // 8], K=[1, 8])

print("one model and eight, trained:", trained.mse.mean("trial").min("ridge").values.round(2))
print("one model and eight, formula:", formula.total.round(2))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
bars = {"risk": 0.10, "price": 0.05}

assert np.all(np.diff(predicted) > 0), f"the formula's tuned risk does not rise with each split: {predicted}"
assert np.all(np.diff(tuned).mean(axis=0) > -verify.margin(np.diff(tuned))), (
    "a split lowers the measured tuned risk by more than chance"
)
assert verify.agrees(tuned, predicted, allowance=bars["risk"], label="Tuned risk"), (
    "the measured tuned risks are too far from the formula's"
)

prices = tuned[:, 1:] / tuned[:, :-1]  # the factor by which each doubling of K raises the risk
assert verify.agrees(
    prices, predicted[1:] / predicted[:-1], allowance=bars["price"], label="Price of a split"
), "the measured price of a split is too far from the formula's"

# %% [markdown]
# The results are those of *No Free Lunch from Random Feature Ensembles*, by [Ruben, Tong, Chaudhry and
# Pehlevan (2025)](reference/bibliography.md#The-paper). This book is independent of the paper's authors. It
# derives each result afresh, tests it against simulation, and [reproduces all the paper's
# figures](reference/reproduction.md).
#
# ## A path of 45 minutes
#
# If you must present the paper soon, read these in order.
#
# | minutes | read | to learn |
# |---|---|---|
# | 15 | [the argument on two pages](01b_argument.ipynb) | the model, the formula, the proof and an example |
# | 10 | [chapter 3a](03_fixed_point.ipynb), through its warm-up | why sampling acts as a larger ridge |
# | 10 | [chapter 6](06_no_free_lunch.ipynb), through its simulation | the theorem in full, and the evidence |
# | 5 | the summaries of [chapter 7](07_overparameterized.ipynb#Summary) and [chapter 8](08_scaling_laws.ipynb#Summary) | what splitting costs, for wide members and for narrow ones |
# | 5 | [the conclusion](20_conclusion.ipynb) | when an ensemble does win |
#
# If you have a data set and want an answer, go straight to [chapter 10](10_your_data.ipynb).
#
# ## A map of the book
#
# | chapter | its question |
# |---|---|
# | [1b. The argument on two pages](01b_argument.ipynb) | What is the shortest way to the theorem? |
# | [2. The model](02_model.ipynb) | What is trained, and why can a formula predict its error? |
# | [3a. The fixed point](03_fixed_point.ipynb) | What does one model learn? |
# | [3b. The risk of one member](03b_one_member.ipynb) | How large is its error? |
# | [4. What averaging removes](04_variance.ipynb) | What is the risk of an ensemble? |
# | [5. More is better](05_more_is_better.ipynb) | Can more data or more features hurt? |
# | [6. No free lunch](06_no_free_lunch.ipynb) | Why does one model win? |
# | [7. When splitting is nearly free](07_overparameterized.ipynb) | By how much, when members are wide? |
# | [8. Scaling laws](08_scaling_laws.ipynb) | And when they are narrow? |
# | [9. Spectra of real data](09_real_spectra.ipynb) | How do we get the formula's inputs from data? |
# | [10. Your own data](10_your_data.ipynb) | What should *you* train? |
# | [11. Where the results stop](11_limits.ipynb) | Which assumptions matter? |
# | [12a. Every mixture](12_mixtures.ipynb) | Can unequal members, or bagging, win after all? |
# | [12b. At every size](12b_exact_filter.ipynb) | Can one model match any mixture, however small? |
# | [13. Error rates](13_error_rates.ipynb) | What if we count wrong classes? |
# | [14. A budget of compute](14_compute.ipynb) | What if the budget is time? |
# | [15a. Experts](15_experts.ipynb) | Can members that specialise beat one model? |
# | [15b. No free lunch from experts](15b_fair_dense.ipynb) | And if that model is told what their router knows? |
# | [16. Frozen features](16_frozen_features.ipynb) | What if the features come from a pretrained network? |
# | [17. Trained networks](17_trained_networks.ipynb) | What if the features learn? |
# | [18. Features that are not Gaussian](18_non_gaussian.ipynb) | When is the theorem false, and can one model catch up? |
# | [19. Error bars](19_error_bars.ipynb) | Is the members' spread an error bar? |
# | [20. Who wins](20_conclusion.ipynb) | When does an ensemble win after all? |
#
# ## How to read it
#
# Every chapter is a notebook, which ran when this page was built. The code that you see computes what the
# text is about. The folded cells draw the figures and run the checks: SymPy checks the algebra, and
# simulations that share no formula with the theory check the rest. The text is [tested
# too](reference/development.md#Claims): each formula is evaluated as you see it, and each quoted number is
# compared with the code's.
#
# Equations such as (3.2) are the book's; "the paper's eq. 14" is the paper's. Theorem 4.1, Theorem 5.1 and
# Corollary 5.5 keep the paper's numbers. The [notation page](reference/notation.md) translates between the
# book, the paper and the field.
#
# To change something, [open the chapters in JupyterLab](reference/commands.md). Each has one cell of
# parameters, like the one above, and the text describes their default values. There a chart's sliders take
# any value, and its *Train* button fits the models and adds what they measure.
#
# ## Summary
#
# Splitting a budget of features among several models makes each pay an entry fee, and buys nothing that a
# tuned ridge does not already give. So one model wins, though by little while the members stay wide. If the
# features are [far from Gaussian](18_non_gaussian.ipynb), splitting does buy something, and an ensemble can
# win.

# %% [markdown] tags=["remove-cell"]
# Next: [1b. The argument on two pages](01b_argument.ipynb)
