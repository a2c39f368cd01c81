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
# # 14. A budget of compute
#
# So far the budget has been features. But what you pay for is usually time, and halving a model's width cuts
# the operations of its fit to a quarter. If the budget is the cost of training, does one model still win?
#
# **You need** the scaling laws of [chapter 8](08_scaling_laws.ipynb). **You will learn** that it depends on
# the task, how to find the best split, and how much of the gain is left on a real clock.
#
# This chapter goes beyond the paper, and we claim no priority for it. It only puts the paper's eq. 26 on
# another budget, in the spirit of [Hoffmann et al. (2022)](reference/bibliography.md).

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 1.2
modes = 1000
width = 256  # of the single model that sets the budget in the simulation; a multiple of 4
trials = 60

# %%
import numpy as np
import pandas as pd
import sympy as sp
import xarray as xr

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

# %% [markdown]
# ## The result
#
# With $N \ll P$, a member's costliest step is to form $\Phi^\top\Phi$, which takes about $PN^2$ operations.
# Let all contestants share one $P$, far above every width. We then fix the **work** for each example,
# $W = KN^2$, in place of $M = KN$. Halving the width now buys *four* members, and twice the features in all.
# Let the growth exponent say how a growing $W$ is spent:
#
# $$ N \sim W^{\ell}, \qquad K \sim W^{1 - 2\ell}. \tag{14.1} $$
#
# Here $0 \le \ell \le 1/2$, and one model is $\ell = 1/2$.
#
# > **Proposition 11 (a budget of compute).** Under the conditions of Proposition 6, the risk falls as
# > $W^{-s}$, up to the same logarithms, where
# >
# > $$ s = \min\big( 2\alpha\ell \min(r, 1),\ 1 - 2\ell + 2\alpha\ell \min(r, \tfrac12) \big). \tag{14.2} $$
# >
# > If $r \le 1/2$ or $\alpha \ge 2$, no ensemble has a better exponent than one model. Otherwise the best is
# > an ensemble, with
# >
# > $$ \ell_* = \frac{1}{2 + \alpha\,(2\min(r, 1) - 1)}, \qquad s = 2\alpha\ell_* \min(r, 1). \tag{14.3} $$
#
# *Proof.* The risk is $U + V/K$ by eq. (8.3). Put eq. (14.1) into eq. (8.4) to get the two exponents of
# eq. (14.2).
#
# The first, the bias's, rises with $\ell$. For $r \le 1/2$ it is the lower one for every $\ell \le 1/2$, so
# one model is best. For $r > 1/2$ the variance's exponent is $1 + (\alpha - 2)\ell$. If $\alpha \ge 2$ that
# does not fall with $\ell$, and again no ensemble is better. But if $\alpha < 2$ it falls, and the lower of
# the two lines is highest where they cross. That is eq. (14.3). ∎
#
# In words: on an easy task one model's risk is nearly all variance. Halving the width multiplies that by
# $2^\alpha$, and the four members that this buys divide it by four. For $\alpha < 2$ that is a gain, and we
# keep splitting until the bias catches up.


# %%
def exponent(alpha: float, r: float, ell: np.ndarray) -> np.ndarray:
    """Eq. (14.2)."""
    return np.minimum(2 * alpha * ell * min(r, 1), 1 - 2 * ell + 2 * alpha * ell * min(r, 1 / 2))


def best_growth(alpha: float, r: float) -> float:
    """Eq. (14.3), or one model."""
    return 1 / (2 + alpha * (2 * min(r, 1) - 1)) if r > 1 / 2 and alpha < 2 else 1 / 2


every_ell = np.linspace(0, 1 / 2, 501)
for a, source in [(alpha, r), (1.5, 0.8), (1.5, 0.3), (2.5, 1.2)]:
    assert exponent(a, source, best_growth(a, source)) >= exponent(a, source, every_ell).max() - 1e-12

# %% [markdown]
# SymPy finds the crossing, and shows that it beats one model's exponent of $\alpha/2$ for every $\alpha < 2$.

# %%
growth, easy, spare = sp.symbols("ell easy spare", positive=True)
capacity = 2 / (1 + spare)  # α < 2
capped_r = (1 + easy) / 2  # min(r, 1), when r > 1/2

(crossing,) = sp.solve(2 * capacity * growth * capped_r - (1 + (capacity - 2) * growth), growth)
assert verify.identical(crossing, 1 / (2 + capacity * (2 * capped_r - 1)))
assert verify.positive(2 * capacity * crossing * capped_r - capacity / 2)

# %% [markdown]
# ## Against the full theory
#
# As in chapter 8, we measure the slope of the tuned risk at a budget that no computer could spend, and allow
# twice what a logarithm can shift it.


# %%
def spent(W: np.ndarray, ell: np.ndarray) -> dict[str, np.ndarray]:
    """The sizes of eq. (14.1), with plenty of examples."""
    return {"P": 1e6 * W, "N": W**ell, "K": W ** (1 - 2 * ell)}


def slope(r: float, ell: np.ndarray) -> np.ndarray:
    risks = rfe.optimal_risk(rfe.power_law(alpha, r), **spent(huge * np.array([[1], [10]]), ell)).total
    return np.log10(risks[0] / risks[1])


huge = 10 ** (200 / alpha)
ells = np.linspace(0.15, 0.5, 8)
slopes = {source: slope(source, ells) for source in (0.3, r)}
assert all(
    np.allclose(s, exponent(alpha, source, ells), atol=2 / np.log(huge)) for source, s in slopes.items()
)

# %% [markdown]
# ## Against simulation
#
# Now at sizes that we can run. We fix the work at that of one model of 256 features, and halve the width
# twice. Each ensemble trains at the ridge that the theory finds best for it, on 5,000 examples.

# %%
K = 4 ** np.arange(3)
sizes = {"P": 5000, "N": width // 2 ** np.arange(3), "K": K}
tasks = {source: rfe.power_law(alpha, source, modes) for source in (0.3, r)}
predicted = {source: rfe.optimal_risk(task, **sizes) for source, task in tasks.items()}


def train(source: float, index: int) -> np.ndarray:
    one = {"P": sizes["P"], "N": sizes["N"][index], "K": K[index], "ridge": predicted[source].ridge[index]}
    return rfe.simulate(tasks[source], **one, trials=trials // 2**index + 12, seed=seed).mse.values.ravel()


simulated = {source: [train(source, index) for index in range(3)] for source in tasks}

# %%
for hardness, best in predicted.items():
    allowance = verify.finite_size(tasks[hardness], P=sizes["P"], N=sizes["N"], kappa=best.kappa)
    for index, risks in enumerate(simulated[hardness]):
        assert verify.agrees(
            risks, best.total[index], allowance=allowance[index], label=f"r = {hardness}, K = {K[index]}"
        )


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_work() -> None:
    left, right = plotting.panels(2)
    dense = np.geomspace(1, 40, 50)
    for (source, task), color in zip(tasks.items(), plotting.COLORS, strict=False):
        curve = rfe.optimal_risk(task, P=sizes["P"], N=width / np.sqrt(dense), K=dense).total
        plotting.theory(left, dense, curve / curve[0], color=color, label=f"r = {source:g}")
        for count, risks in zip(K, simulated[source], strict=False):
            plotting.simulation(left, [count], risks[:, None] / curve[0], color=color)
        plotting.theory(right, every_ell, exponent(alpha, source, every_ell), color=color)
        right.plot(ells, slopes[source], "x", color=color, markersize=6)
    plotting.reference(left, dense[[0, -1]], [1, 1], label="one model")
    left.set(xscale="log", xlabel="members K, sharing the work", ylabel="risk, as a multiple of one model's")
    plotting.plain_ticks(left.xaxis, [1], base=2)
    right.set(xlabel="growth exponent ℓ (one model at the right end)", ylabel="scaling exponent s")
    left.legend()


draw_work()

# %% [markdown]
# **Figure 14.1.** At fixed work an ensemble beats one model on the easy task and, from four members on, loses
# on the hard one (left), and on the easy task the best exponent lies short of one model (right). Left: lines
# are the full theory and markers are simulations. Right: lines are eq. (14.2), and crosses are slopes of the
# full theory. On the easy task, four members have 0.87 times the risk of one model. The best exponent is
# 0.857, against one model's 0.750.
#
# The explorer shows the tuned risk at fixed work, with plenty of examples. At the opening setting the curve
# dips well below the single model, and a larger budget deepens the dip and moves it to more members. Raise
# $\alpha$ to 2 and the first splits merely tie; above that they lose. Lower $r$ well below $1/2$ and only a
# shallow one is left, which exercise 1 explains.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
members = np.geomspace(1, 256, 25)


def draw_split(alpha: float, r: float, width: int) -> list[Panel]:
    risks = rfe.optimal_risk(rfe.power_law(alpha, r), P=1e12, N=width / np.sqrt(members), K=members).total
    curves = [
        Curve(members, risks / risks[0], "ensemble"),
        Curve(members[[0, -1]], 1, "one model", "reference"),
    ]
    return [Panel("members K, sharing the work", "relative risk", curves, log="xy", ylim=(0.05, 5))]


explorer = Explorer(
    draw_split,
    alpha=Slider("capacity α", [1.2, 1.5, 2, 2.5], start=1.5),
    r=Slider("source r", [0.1, 0.3, 0.8, 1.2], start=1.2),
    width=Slider("the budget: one model's width", [256, 4096, 65536], start=4096),
)
explorer

# %% [markdown]
# ## On a real clock
#
# The count $PKN^2$ leaves out three things, and the first two favour one model.
#
# - **Computing the features** takes about $PKND$ operations for $D$ inputs. That grows as we split, and it
#   exceeds the work that we counted once $N < D$.
# - **Small matrices run less efficiently** than large ones, for the same number of operations.
# - **Solving** takes about $KN^3$, which is small while $N \ll P$. And members can run on separate machines,
#   which we do not count in their favour.
#
# So we [timed the training](reference/sweeps.md), on MNIST, on CIFAR-10, and on a smooth target of eight
# inputs, which is easy and has cheap features. For each ensemble we compare two single models: the one with
# the same work, and the one that takes the same processor time, found by interpolating between the single
# models that we timed.


# %%
def against_one_model(run: xr.Dataset) -> pd.DataFrame:
    """Each ensemble's risk and time, as multiples of a single model's."""
    risk = run.mse.mean("trial").min("ridge").values
    time = run.seconds.sum("stage").min("trial").values
    single = run.K.values == 1

    def of_single(values: np.ndarray, along: np.ndarray) -> np.ndarray:
        return np.exp(np.interp(np.log(along), np.log(along[single]), np.log(values[single])))

    work = (run.K * run.N**2).values
    ratios = [risk / of_single(risk, work), time / of_single(time, work), risk / of_single(risk, time)]
    names = [f"{K} × {N}" for K, N in zip(run.K.values, run.N.values, strict=True)]
    return pd.DataFrame(
        np.transpose(ratios), names, ["risk, same work", "time, same work", "risk, same time"]
    )[~single]


# %%
titles = {"smooth": "smooth target", "mnist": "MNIST", "cifar10": "CIFAR-10"}
runs = {title: rfe.load_result(verify.stored(f"compute-{name}")) for name, title in titles.items()}
table = pd.concat({title: against_one_model(run) for title, run in runs.items()})

assert (table.loc["smooth target", "risk, same work"] < 1).all()
assert (table["time, same work"] > 1).all()
table.round(2)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_clock() -> None:
    axes = plotting.panels(3, xscale="log", yscale="log", xlabel="processor seconds to train")
    for ax, (title, run) in zip(axes, runs.items(), strict=True):
        time, risks = run.seconds.sum("stage").min("trial"), verify.at_best_ridge(run.mse)
        single = run.K == 1
        plotting.simulation(ax, time[single], risks[:, single], fmt="o:", label="one model")
        plotting.simulation(ax, time[~single], risks[:, ~single], fmt="s", label="ensembles, K × N")
        for x, y, count, size in zip(time, risks.mean("trial"), run.K.values, run.N.values, strict=True):
            if count > 1:
                side = (
                    {"ha": "right", "va": "top"}
                    if count == 4 and title == "smooth target"
                    else {"va": "bottom"}
                )
                ax.annotate(f" {count}×{size} ", (x, y), fontsize=7.5, color="C1", **side)
        plotting.plain_ticks(ax.xaxis, [1, 3])
        plotting.plain_ticks(
            ax.yaxis,
            [1, 2, 5] if title == "smooth target" else np.arange(1, 10, 0.5 if title == "MNIST" else 0.2),
        )
        ax.set_title(title)
    axes[0].set_ylabel("risk at the best ridge")
    ax.figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)


draw_clock()

# %% [markdown]
# **Figure 14.2.** An ensemble wins on the clock only if it lies below the dotted line of the single models,
# and the best ensembles lie about on it. Each time is the shortest of four trials on one core, with 16,000
# examples for the smooth target and 8,000 for the images. The machine was shared, and times differ between
# trials by up to 50%, so read the last column of the table loosely.
#
# The count is right about the risk. On the smooth target, four members of 512 features have 0.75 times the
# risk of one model with the same work. The images have a very small $r$, and there the gain is at most 4%, as
# exercise 1 leads us to expect.
#
# But little of it survives the clock. Those four members take 1.40 times as long as the model with the same
# work, and against one model that takes as long, the factor is 0.98. On the images, where the features are
# costly, the ensembles take up to 4.9 times as long, and none is better by more than 1%. The exponent says
# that an easy task's ensemble pulls ahead at larger budgets, where the neglected costs fade. We have not
# timed those.
#
# **At fixed features one model wins. At fixed compute it depends on the task**, and at these sizes, on one
# core, it is at best near a tie.
#
# ## Where it stops holding
#
# All the fine print of [chapter 8's law](11_limits.ipynb#The-fine-print-of-the-scaling-law) applies. Above
# all, label noise puts a floor under the risk, and near that floor no split gains much. As long as every
# member has $N > P$, the kernel form is cheaper, its cost grows as $KN$, and Theorem 5.1 is the answer again.
# Prediction costs in proportion to $KN$, and so does a pass of an iterative solver: those too are budgets of
# features.
#
# ## Exercises
#
# **1.** On a hard task no ensemble has a better *exponent*. Can a few members still win by a constant factor?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# **Yes, if $\alpha < 2$.** For $r < 1/2$, [the variance is the share
# $2r$](11_limits.ipynb#The-fine-print-of-the-scaling-law) of one model's risk, and both parts scale as
# $N^{-2\alpha r}$. At fixed work $N$ falls as $K^{-1/2}$. So $K$ members have
#
# $$ E^K \simeq K^{\alpha r} \Big( 1 - 2r + \frac{2r}{K} \Big)\, E^1, $$
#
# where $E^1$ is the risk of the single model with the same work. The slope in $\log K$ at $K = 1$ is
# $r(\alpha - 2)$ times $E^1$, which is negative for $\alpha < 2$. The gain is small for a small $r$, and
# grows without bound as $r$ nears $1/2$. For $\alpha = 1.5$ and $r = 0.3$, two members lower the risk by 4%,
# and four raise it by 3%. For $\alpha = 1.2$ and $r = 0.45$, eight lower it by 35%.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
hard = rfe.power_law(1.5, 0.3)
few = np.array([1, 2, 4])
at_fixed_work = rfe.risk(hard, P=1e30, N=1e15 / np.sqrt(few), K=few, ridge=0).total
factors = few ** (hard.alpha * hard.r) * (1 - 2 * hard.r + 2 * hard.r / few)
assert np.allclose(at_fixed_work / at_fixed_work[0], factors, rtol=1e-6)

nearly_easy = rfe.power_law(1.2, 0.45)
alone, eight = rfe.risk(nearly_easy, P=1e90, N=1e60 / np.sqrt([1, 8]), K=[1, 8], ridge=0).total
assert eight < alone

# %% [markdown]
# **2.** On an easy task with $\alpha = 1.5$ and $r > 1$, you get 128 times the compute that you had already
# split in the best way. How should the width and the number of members grow, and what do you gain?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Equation (14.3) gives $\ell_* = 2/7$. So the width should grow **4 times** and the number of members **8
# times**, and the risk falls 64 times. For one model, the same increase lowers its risk 38 times.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
very_easy = rfe.power_law(1.5, 1.5)
more = 128
budgets = 1e60 * np.array([1, more])
split, whole = (spent(budgets, ell) for ell in (best_growth(very_easy.alpha, very_easy.r), 1 / 2))
gains = [np.divide(*rfe.optimal_risk(very_easy, **path).total) for path in (split, whole)]
assert np.allclose(gains, more ** np.array([6 / 7, 3 / 4]))
