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
# # 6. No free lunch
#
# More members help, but they cost features. Suppose that we can afford $M$ features in all. Should we train
# one model of $M$, or average $K$ models of $M/K$? Averaging divides the variance by $K$, while narrowing
# each member multiplies its variance by about $K$. It looks like a draw.
#
# It is not a draw, and that is the paper's main result. Every model gives up some of its features as an
# overhead, and only the rest reduce its variance. One model pays that overhead once, while an ensemble pays
# it $K$ times. So once the ridge is tuned, the single model wins.
#
# **You need** the closed form of [chapter 5](05_more_is_better.ipynb#One-closed-form). **You will learn** why
# narrowing costs more than averaging gains, how to prove it in a few lines, and exactly how large the
# difference is.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.5
noise_var = 0.05
modes = 400
P = 128
M = 256  # the budget of features, a power of two
trials = 40
random_tasks = 40

# %%
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import sympy as sp
import xarray as xr

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils import symbolic as sym
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes, noise_var)

# %% [markdown]
# ## The result
#
# A fair contest lets each side choose its own ridge. So we compare tuned risks: $E_*(P, N, K)$ is the risk,
# or generalization error, of $K$ members with $N$ features each, trained on $P$ examples at the best ridge.
# All members of an ensemble share that ridge. The paper makes two statements, both for a task with infinitely
# many modes and a target $\bar w$ that is not zero.
#
# > **Theorem 5.1 (no free lunch).** Let $\mathrm{rank} = \infty$ and $\bar w \ne 0$. If $K' > K$, then
# > $E_*(P, M/K', K') > E_*(P, M/K, K)$ for every budget $M$.
#
# > **Corollary 5.5.** Let $\mathrm{rank} = \infty$ and $\bar w \ne 0$, and let $K' > K$ or $N' < N$. If
# > $E_*(P, N', K') \le E_*(P, N, K)$, then $K'N' \ge KN$.
#
# The theorem says that every further split of a fixed budget raises the tuned risk, so the best ensemble has
# a single member. The corollary says that narrower members can catch up only by spending more features in
# all. We will get both, and chapter 5's Theorem 4.1 as well, from one inequality. Mind the primes: the paper
# puts them on the loser above, and we now put them on the winner.
#
# > **Proposition 3 (one inequality).** Let $P' \ge P$, $N' \ge N$ and $K'N' \ge KN$. Then
# > $E_*(P', N', K') \le E_*(P, N, K)$. If also $\mathrm{rank} = \infty$, $\bar w \ne 0$ and
# > $(P', N', K') \ne (P, N, K)$, then $E_*(P', N', K') < E_*(P, N, K)$.
#
# So three things are good to have: examples, width, and features in total. The number of members helps only
# through the total.
#
# ## Why it is not a draw
#
# As in chapter 5, we compare models at the same effective regularization $\kappa$, and not at the same ridge
# $\lambda$. At a fixed $\kappa$, the closed form of eq. (5.1) describes the task by three numbers: the bias
# $B$, the scale $C$ of the variance, and the overhead $N_0$, our **entry fee**. None of them depends on $N$
# or $K$. Put the budget $M = KN$ into that formula:
#
# $$ E^K = B + \frac{C}{M - K N_0} = B + \frac{C}{M\,(1 - N_0/N)}. \tag{6.1} $$
#
# The first version holds the whole idea. If there were no fee, the variance would be $C/M$ however we split
# the budget, and the contest really would be a draw. But **every member pays the entry fee $N_0$**, so $K$
# members leave only $M - K N_0$ features to reduce the variance. The bias is the same on both sides, so
# nothing makes up for the loss.
#
# **The running example.** Take our 20 equal modes, with $P = 30$ and $\kappa = 1/20$. Chapter 5 found
# $B = 0.3$, $C = 1.8$ and $N_0 = 6$. With a budget of $M = 60$, eq. (6.1) reads
#
# $$ E^K = 0.3 + \frac{1.8}{60 - 6K}. $$
#
# One model pays the fee once and has 54 features left, so its risk is 1/3. Four members of 15 features pay it
# four times and have only 36 left, so their risk is 0.35. To stand at the same $\kappa$ the two need
# different ridges: eq. (3.7) gives $\lambda = 5/6$ for the single model and $\lambda = 1/3$ for the members.
# Tuning both ridges only widens the gap: the single model then fits the target exactly, while members of 15
# features get no lower than 0.2. The library's risk formula agrees.

# %%
equal_modes = rfe.spectrum(np.full(20, 1 / 20), np.ones(20))
blackboard = rfe.risk(equal_modes, P=30, N=[60, 15], K=[1, 4], ridge=[5 / 6, 1 / 3])

print("one model, four members:  κ", blackboard.kappa.round(4), "  risk", blackboard.total.round(4))

tuned_blackboard = rfe.optimal_risk(equal_modes, P=30, N=[60, 15], K=[1, 4]).total
print("at their best ridges:     risk", tuned_blackboard.round(4))

# %% [markdown]
# ## Proof
#
# The example compared the two sides at one $\kappa$, but the theorem lets each side tune its ridge. The way
# round this is to let one side copy the other. If the favourite does at least as well at its rival's best
# $\kappa$, then tuning its own ridge can only increase its lead.
#
# *Proof of Proposition 3.* Tune the ensemble $(P, N, K)$, and call its best effective regularization
# $\kappa$.
#
# **Step 1: the primed ensemble can copy this $\kappa$.** By Proposition 1, some ridge produces a given
# $\kappa$ whenever the degrees of freedom there obey $\mathrm{Df}_1 \le \min(P, N)$. We call such a $\kappa$
# *allowed*. Since $\min(P', N') \ge \min(P, N)$, ours is allowed for the primed ensemble too.
#
# **Step 2: at this $\kappa$ it does no worse.** Compare the two in the second version of eq. (6.1), one part
# at a time.
#
# - It has at least as many examples, so Proposition 2 gives $B' \le B$, $C' \le C$ and $N'_0 \le N_0$.
# - Its budget is at least as large, since $K'N' \ge KN$.
# - Its members are at least as wide, so the fee takes no larger a share of each: $N'_0/N' \le N_0/N$.
#
# Thus neither the bias nor the numerator has grown, and the denominator has not shrunk. The risk has not gone
# up, and tuning the primed ensemble's ridge can only lower it further.
#
# **Step 3: when the inequality is strict.** If the rank is infinite and the target is not zero, the best
# $\kappa$ is positive and finite, as we saw in the proof of Theorem 4.1. Then $B$, $C$ and $N_0$ are all
# positive, so any growth in the examples, the budget or the width strictly lowers the risk. It is here that
# the fee decides the contest: at a fixed budget, width matters only because $N_0 > 0$. ∎
#
# The folded cell has SymPy check both versions of eq. (6.1), and that the risk falls with each of $P$, $N$
# and $M$.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
budget = sp.Symbol("M", positive=True)
at_budget = sym.ensemble.subs(sym.K, budget / sym.N)

assert verify.identical(sym.ensemble, sym.B + sym.C / (sym.K * sym.N - sym.K * sym.N_0)), (
    "the risk differs from the first form of eq. (6.1)"
)
assert verify.identical(at_budget, sym.B + sym.C / (budget * (1 - sym.N_0 / sym.N))), (
    "the risk differs from the second form of eq. (6.1)"
)
assert all(verify.positive(sym.with_spare(-at_budget.diff(grows))) for grows in (sym.P, sym.N, budget)), (
    "the risk is not shown to fall with each of P, N and M"
)

# %% [markdown]
# The paper's three results now follow in a line or two each.
#
# - **Theorem 4.1.** If $K' \ge K$ and $N' \ge N$, then $K'N' \ge KN$, so Proposition 3 applies.
# - **Theorem 5.1.** If $K' > K$, then $M/K > M/K'$. The ensemble of $K$ members is wider and has the same
#   budget, so Proposition 3 gives $E_*(P, M/K, K) < E_*(P, M/K', K')$.
# - **Corollary 5.5.** Suppose instead that $K'N' < KN$. If $K' > K$, then $N' < KN/K' < N$, so under either
#   hypothesis we have $N' < N$. The unprimed ensemble is then both wider and larger in total, and
# Proposition 3 gives $E_*(P, N, K) < E_*(P, N', K')$, which is a contradiction.
#
# Now let the single model grow infinitely wide, so that it becomes kernel ridge regression. This gives the
# paper's Remark 5.2: **no ensemble beats the tuned kernel**, however many members it has. That much also
# follows from the known [equivalence](04_variance.ipynb#The-two-parts) between an infinite ensemble and a
# larger ridge. Theorem 5.1 says more, because it holds at every finite budget.
#
# ## The price of splitting
#
# We know who wins, so let us ask by how much. Take a $\kappa$ that is allowed for the members, and write
# eq. (6.1) twice: for $K$ members of width $M/K$, and for one model of width $M$. The biases cancel when we
# subtract. With each width in brackets, what remains is
#
# $$ E^K(M/K) - E^1(M) = \frac{(K - 1)\,N_0\,C}{(M - N_0)(M - K N_0)}. \tag{6.2} $$
#
# The numerator counts the $K - 1$ extra fees. The price is small when all the fees together, $K N_0$, are a
# small part of the budget, and it climbs steeply as they use the budget up.
#
# At a shared $\kappa$ the price is all variance. A tuned ensemble can trade some of that variance for bias by
# raising its $\kappa$, and members narrower than the single model's $\mathrm{Df}_1$ have no choice but to
# raise it. That is why Figure 4.2 shows the bias rising as the budget is split.
#
# Let us follow the proof in numbers, on a power-law task with noisy labels. We tune an ensemble of four, let
# a single model copy its $\kappa$, and then let the single model tune its own ridge. Neither step can raise
# the risk.

# %%
four = rfe.optimal_risk(task, P=P, N=M / 4, K=4)
sums = task.sums(four.kappa)
learned = sums.b + sums.d
copy = rfe.risk(task, P=P, N=M, ridge=max(four.kappa * (P - learned) * (M - learned) / M, 0))  # eq. (3.7)
one = rfe.optimal_risk(task, P=P, N=M)

print(f"four members {four.total:.5f}; one model at their κ {copy.total:.5f}, at its own {one.total:.5f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert one.total <= copy.total * (1 + 1e-9) < four.total, (
    "the risk should fall from four members, to one model at their κ, to the tuned one"
)

# %% [markdown]
# The first of those two steps is the price of splitting, so eq. (6.2) should give it exactly.

# %%
# Eq. (6.2) in SymPy's symbols, of which `budget` is M
price = (sym.K - 1) * sym.N_0 * sym.C / ((budget - sym.N_0) * (budget - sym.K * sym.N_0))
values = {sym.b: sums.b, sym.d: sums.d, sym.U: sums.U, sym.V: sums.V, sym.P: P, sym.K: 4, budget: M}

print(f"entry fee: {sym.N_0.subs(values):.1f} of each member's {M // 4} features")
print(f"price by eq. (6.2): {price.subs(values):.5f}; difference of the risks: {four.total - copy.total:.5f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.identical(sym.ensemble.subs(sym.N, budget / sym.K) - sym.single.subs(sym.N, budget), price), (
    "the difference of the two risks is not eq. (6.2)"
)
assert np.isclose(four.total - copy.total, float(price.subs(values)), rtol=1e-6, atol=0), (
    "the price of four members differs from eq. (6.2)"
)

# %% [markdown]
# ## A search for counterexamples
#
# A proof can hide a slip, so we also try to break the result. On each of many random tasks we tune 25
# ensembles of random shapes, and test Proposition 3 on every pair that it covers, which tests Corollary 5.5
# too. Five of the shapes share a budget, as in Theorem 5.1. We also check that none beats the tuned kernel.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def random_shapes() -> np.ndarray:
    """Rows of P, N and K. The first five columns split one budget."""
    shapes = np.rint(np.exp(rng.uniform(0, [6, 6, 4], (25, 3)))).T
    members = 2 ** np.arange(5)
    shapes[:, :5] = [np.full(5, shapes[0, 0]), 16 * shapes[1, 0] / members, members]
    return shapes


def search(task: rfe.Task) -> tuple[int, int]:
    """How many pairs Proposition 3 covers, and how many of them break it."""
    P, N, K = random_shapes()
    risk, kernel = rfe.optimal_risk(task, P=P, N=[N, np.inf * N], K=K).total
    assert np.all(kernel <= risk * (1 + 1e-9)), "an ensemble beats the tuned kernel on a random task"
    covered = np.all([size[:, None] >= size for size in (P, N, K * N)], axis=0)
    np.fill_diagonal(covered, False)
    return covered.sum(), np.sum(covered & (risk[:, None] > risk * (1 + 1e-9)))


pairs, violations = np.sum([search(verify.random_task(rng)) for _ in range(random_tasks)], axis=0)
print(f"{violations} violations in {pairs:,} pairs")
assert violations == 0, f"{violations} pairs of tuned risks break Proposition 3"

# %% [markdown]
# ## Simulation
#
# So far everything has come from the risk formula. Do trained models behave the same way? We take one budget
# and halve the members again and again, until they are far narrower than $P$. We do so on Gaussian data and
# on images of digits, and train each ensemble over a wide range of ridges to find its best.
#
# The first splits cost little, and the luck of the draw could easily hide that cost. So we make a paired
# comparison. Within a trial, all ensembles use the same examples and the same $M$ features, only grouped
# differently. Subtracting the single model's risk within each trial then cancels the luck that they share.

# %%
K = 2 ** np.arange(int(np.log2(M / min(16, P / 8))) + 1)
weakest = task.eigenvalues[min(P, modes) - 1]
ridges = weakest * 10 ** np.arange(-3, np.log10(100 * (1 + noise_var) / weakest), 0.2)
splits = {"P": P, "N": M // K, "K": K, "trials": trials, "seed": seed}
mse = {
    "Gaussian": rfe.simulate(task, **splits, ridge=ridges).mse,
    "digits": rfe.simulate(rfe.digits(seed), **splits, ridge=np.logspace(-5, 1.5, 36)).mse,
}
tuned = {source: verify.at_best_ridge(losses) for source, losses in mse.items()}
best = rfe.optimal_risk(task, P=P, N=M / K, K=K)  # the theory, for the Gaussian task

# %%
excess = {source: risks.values - risks.values[:, :1] for source, risks in tuned.items()}  # trial × K

print("members K:", K)
for name, paired in excess.items():
    print(f"mean excess over one model, {name}:", paired.mean(axis=0).round(4))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for source, risks in tuned.items():
    steps = np.diff(risks)
    assert np.all(steps.mean(axis=0) > -verify.margin(steps)), (
        f"{source}: a split lowers the tuned risk by more than chance"
    )
    lost = risks[:, -1] - risks[:, 0]
    least = chance = verify.margin(lost)
    if source == "Gaussian":  # with a low entry fee, the theory's loss can be too small for the trials to see
        least = min(chance, best.total[-1] - best.total[0] - chance)
    assert lost.mean() > least, (
        f"{source}: the narrowest members lose {lost.mean():.2g}, and not over {least:.2g}"
    )

allowance = verify.finite_size(task, P=P, N=M / K, kappa=best.kappa)
assert verify.agrees(tuned["Gaussian"], best.total, allowance=allowance, label="Tuned risk of each split"), (
    "the simulated tuned risks are too far from the formula's"
)
assert verify.agrees(
    tuned["Gaussian"][:, 1], best.total[1], allowance=allowance[1], label="Tuned risk of two wide members"
), "the risk of two wide members is too far from the formula's"


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_splits() -> None:
    *pair, untuned = axes = plotting.panels(3, figsize=(8.4, 3.2), xscale="log", xlabel="members K")
    dense = np.geomspace(1, K[-1], 81)
    sizes = {"P": P, "N": M / dense, "K": dense}
    plotting.theory(pair[0], dense, rfe.optimal_risk(task, **sizes).total - best.total[0], label="theory")
    tiny = rfe.risk(task, **sizes, ridge=ridges[0]).total
    plotting.theory(untuned, dense, tiny / best.total[0], color="C0")
    top = 0
    for ax, source, color, marker in zip(pair, mse, ["C0", "C1"], "os", strict=True):
        style = {"color": color, "fmt": marker, "markersize": 3.5, "elinewidth": 1}
        errors = excess[source].std(axis=0, ddof=1) / np.sqrt(trials)
        ax.errorbar(K, excess[source].mean(axis=0), errors, **style, label="simulation")
        plotting.reference(ax, K[[0, -1]], [0, 0])
        ax.set(title=f"tuned ridge, {source}", ylabel="risk − one model's risk")
        ratios = mse[source].isel(ridge=0).values / tuned[source].values[:, 0].mean()
        errors = ratios.std(axis=0, ddof=1) / np.sqrt(trials)
        untuned.errorbar(K, ratios.mean(axis=0), errors, **style, label=source)
        top = max(top, 2 * ratios.mean(axis=0)[M // K != P].max())
    plotting.reference(untuned, K[[0, -1]], [1, 1])
    untuned.set(title="tiny ridge", ylabel="risk / tuned model's risk", yscale="log", ylim=(0.9, top))
    plotting.plain_ticks(untuned.yaxis, [1, 2, 3, 5])
    for ax in axes:
        plotting.plain_ticks(ax.xaxis, [1], base=2)
        ax.tick_params(axis="x", which="minor", bottom=False)
    pair[0].legend(loc="upper left")
    untuned.legend(loc="upper right", handletextpad=0.2, frameon=True)


draw_splits()

# %% [markdown]
# **Figure 6.1.** At the tuned ridge every split of the budget adds to the risk, on Gaussian data (left) and
# on the digits (middle), but at a tiny ridge that order is lost (right). The first two panels show the
# ensemble's risk less the single model's, paired within each trial. The third shows the risk at a tiny ridge,
# as a multiple of the tuned single model's. Bars are standard errors, and solid lines are the theory for the
# Gaussian task.
#
# The first two panels are Theorem 5.1 at work: the first split costs very little, and the cost climbs as the
# fees take up more of the budget. The third shows why the theorem insists on tuning. With almost no ridge,
# the ensemble with $N = P$ sits at the interpolation threshold, and its risk is off the top of the chart.
# Still narrower members can beat the untuned single model, because they have a large $\kappa$ even at
# $\lambda = 0$: splitting supplies the regularization that the ridge failed to supply. So an ensemble can win
# against a *badly tuned* model. Theorem 5.1 says that the ridge would have done the job better, and indeed no
# point falls below the dashed line of the tuned model.
#
# The explorer shows the proof itself. It draws the risk on the Gaussian task against $\kappa$ rather than
# $\lambda$, and wherever the ensemble has a curve, that curve lies above the single model's. At a large
# $\kappa$ the gap is too small to see, so the second chart draws it separately, as the difference of the two
# variances.
#
# Now add members. Once $N < P$ their curve also starts later, because narrow members cannot reach a small
# $\kappa$. At $K = 16$ it misses the bottom of the valley altogether. Last, set $P = 128$, and the difference
# between the two dots is the theory's excess in Figure 6.1.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
@cache
def contenders(K: int, P: int) -> list[SimpleNamespace]:
    """One model and the ensemble, each with the ridges that eq. (3.7) gives for the κ along its curve."""
    shapes = [{"P": P, "N": M, "K": 1}, {"P": P, "N": M // K, "K": K}]
    names = f"one model of {M:,}", f"{K} member{'s' if K > 1 else ''} of {M // K}"
    lowest = [rfe.optimal_risk(task, **shape) for shape in shapes]
    floor = task.eigenvalues[-1] / 100  # a logarithmic axis has no place for κ = 0
    first, later = (max(rfe.risk(task, **shape, ridge=0).kappa, floor) for shape in shapes)
    steps = np.linspace(0, 1, 46) ** 2  # closest where the curves are steepest
    shared = later * (5 * max(1, lowest[1].kappa / later)) ** steps
    earlier = first * (later / first) ** steps[:-1] if later > 1.001 * first else []
    sides = []
    for name, shape, best, kappas in zip(
        names, shapes, lowest, [np.r_[earlier, shared], shared], strict=True
    ):
        learned = sum(task.sums(kappas)[:2])
        ridges = np.maximum(kappas * (P - learned) * (1 - learned / shape["N"]), 0)
        sides.append(SimpleNamespace(name=name, shape=shape, best=best, kappas=kappas, ridges=ridges))
    return sides


def draw_proof(K: int, P: int) -> list[Panel]:
    one, many = sides = contenders(K, P)
    risks, variances = [], []
    for side in sides:
        risk = rfe.risk(task, **side.shape, ridge=side.ridges)
        risks.append(Curve(side.kappas, risk.total, side.name))
        variances.append(Curve(side.kappas, risk.variance / side.shape["K"], side.name))
    for at, (name, best) in enumerate([("one", one.best), ("ensemble", many.best)]):
        risks.append(
            Curve([best.kappa], [best.total], f"{name}, tuned: {best.total:.4f}", "points", color_of=at)
        )
    variances.append(
        Curve(many.kappas, variances[1].y - variances[0].y[-many.kappas.size :], "their difference")
    )
    low, high = one.best.total, 2 * many.best.total
    return [
        Panel("renormalised ridge κ", "risk", risks, log="xy", ylim=(low, high)),
        Panel("renormalised ridge κ", "Var/K", variances, log="xy", ylim=(low / 4000, high)),
    ]


def train_proof(trial: int, K: int, P: int) -> list[list[Curve]]:
    risks, variances = [], []
    for side in contenders(K, P):
        kappas, ridges = side.kappas[9::9], side.ridges[9::9]
        run = rfe.simulate(task, **side.shape, ridge=ridges, trials=[trial], seed=seed, bias_variance=True)
        risks.append(Curve(kappas, run.mse, side.name))
        variances.append(Curve(kappas, run["variance"] / side.shape["K"], side.name))
    return [risks, variances]


explorer = Explorer(
    draw_proof,
    train_proof,
    K=Slider("members K", [2, 4, 8, 16], start=4, most=M),
    P=Slider("samples P", [25, 50, 128, 400, 1600], start=50),
)
explorer

# %% [markdown]
# ## The paper's figures 2, S4 and S6
#
# The theorem is proved for Gaussian features, and the paper tests it on ReLU features of real images. We
# repeat its experiment: a budget of 1,024 features on CIFAR-10 and MNIST, split up to 128 ways. The runs are
# stored, and [`rfe sweep figure2`](reference/sweeps.md) makes them afresh. We take the measured risk of each
# ensemble at its best ridge, and set the theory's beside it.

# %%
titles = {"cifar10": "CIFAR-10", "mnist": "MNIST"}
runs = {name: rfe.load_result(verify.stored(f"figure2-{name}")) for name in titles}
tasks = {name: rfe.load_task(verify.stored(f"task-{name}")) for name in titles}

measured = {name: run.mse.mean("trial").min("ridge") for name, run in runs.items()}  # P × ensemble
predicted = {
    name: rfe.optimal_risk(tasks[name], P=run.P.values[:, None], N=run.N.values, K=run.K.values).total
    for name, run in runs.items()
}

# %% [markdown]
# We compare the measurements with the theory, and our single models with the authors' own, whose values we
# read off the plots in their public notebooks to about 0.01.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
authors = {"cifar10": [0.78, 0.68, 0.61], "mnist": [0.62, 0.375, 0.28]}
bar = 0.06
for dataset, title in titles.items():
    assert verify.within(measured[dataset], predicted[dataset], bar, label=f"Tuned risks on {title}"), (
        f"the stored tuned risks on {title} are too far from the formula's"
    )
    assert verify.within(
        authors[dataset], measured[dataset][:, 0], bar, label=f"Our single models and the authors' on {title}"
    ), f"our single models on {title} are too far from the authors'"

# %% [markdown]
# Next we count the splits that raise the tuned loss, both for the risk and for two ways of classifying the
# images. No split lowers any of the three by more than chance.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def splits_that_raise(losses: xr.DataArray) -> np.ndarray:
    steps = np.diff(verify.at_best_ridge(losses))
    assert np.all(steps.mean(axis=0) > -verify.margin(steps)), (
        f"a split lowers the stored {losses.name} by more than chance"
    )
    return steps.mean(axis=0) > 0


loss_names = {
    "mse": "risk",
    "zero_one_average": "0-1 loss, average score",
    "zero_one_vote": "0-1 loss, majority vote",
}
raised = {(name, loss): splits_that_raise(run[loss]) for name, run in runs.items() for loss in run}
for (images, loss), flags in raised.items():
    print(f"{titles[images]}, {loss_names[loss]}: {flags.sum()} of {flags.size} splits raise it")


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def label_by_members(axes: np.ndarray, run: xr.Dataset, prefix: str = "") -> None:
    for ax, count in zip(axes, run.P.values, strict=True):
        ax.set(xlabel="members K", title=f"{prefix}P = {count}")
        plotting.plain_ticks(ax.xaxis, [1], base=4)


def draw_budget(name: str, ylim: tuple[float, float]) -> None:
    run = runs[name]

    def predict(mse: xr.DataArray, ridge: float | None) -> np.ndarray:
        sizes = {"task": tasks[name], **{size: mse[size].values for size in "PNK"}}
        return (rfe.optimal_risk(**sizes) if ridge is None else rfe.risk(**sizes, ridge=ridge)).total

    by_samples = [run.mse.sel(P=count) for count in run.P]
    top, (left, right, spare) = plotting.panels(3, 2, xscale="log", ylim=ylim)
    plotting.ridge_family(top, "K", by_samples, predict)
    label_by_members(top, run)
    for mse, color in zip(by_samples, plotting.COLORS, strict=False):
        plotting.theory(left, run.K, predict(mse, None), color=color, label=f"P = {mse.P.item()}")
        plotting.simulation(left, run.K, verify.at_best_ridge(mse), color=color)
    left.set(xlabel="members K", ylabel="risk", title="at the best ridge", ylim=(ylim[0], 0.9))
    plotting.plain_ticks(left.xaxis, [1], base=4)
    for index, color in enumerate(plotting.shades(run.K.size)):
        mse = by_samples[-1].isel(ensemble=index)
        plotting.theory(
            right, run.ridge, predict(mse, run.ridge.values), color=color, label=f"K = {mse.K.item()}"
        )
        plotting.simulation(right, run.ridge[::4], mse[:, ::4], color=color, markersize=2.5)
    right.set(xlabel="ridge λ", title="P = 8192", ylim=(ylim[0], 0.9))
    top[0].set_ylabel("risk")
    left.legend(loc="lower right")
    spare.set_axis_off()
    spare.legend(*right.get_legend_handles_labels(), loc="center left")


draw_budget("cifar10", (0.55, 1.4))

# %% [markdown]
# **Figure 6.2.** On CIFAR-10 the risk at the best ridge rises as the budget is split, and sooner with more
# data, although at a fixed ridge it need not. This is the paper's figure 2, whose panel A is our top row and
# B and C our bottom row. Lines are the theory and markers 20 trials; the top row draws five of the 50 ridges.
# We train on 40,000 images and [hold out another 10,000](reference/data.md), where the paper uses the
# official test set. Our tasks come from [chapter 9](09_real_spectra.ipynb)'s estimator.
#
# The entry fee explains why the amount of data matters. With $P = 128$ the examples can teach only a few
# modes, so the fee is low, and the tuned risk is flat to within 1% up to $K = 32$. The two splits that failed
# to raise the risk in the count above both lie on this flat stretch. With $P = 8192$ the fee is higher, and
# even the first splits show.
#
# The last panel shows a real advantage of ensembles: a ridge that is far too small costs them less, so they
# need less careful tuning. [Ruben and Pehlevan
# (2023)](reference/bibliography.md#Random-features-and-linear-ensembles) found further robustness in
# ensembles whose members differ in size.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
draw_budget("mnist", (0.2, 1.4))

# %% [markdown]
# **Figure 6.3.** On MNIST the tuned risk also rises with every split, and further than on CIFAR-10. This is
# the paper's figure S4, with the layout and protocol of Figure 6.2 and the official 10,000 test images.
#
# The theory is most accurate at the best ridge, which is where the theorem needs it. Over all ridges it is
# within 7% of the measurements on CIFAR-10 and within 20% on MNIST, where the gap is largest at the
# double-descent peak of an untuned model.
#
# The theorem is about squared error, but a classifier is judged by how many images it gets wrong, its 0-1
# loss. An ensemble can classify by averaging its members' scores or by a majority vote, and the next figure
# shows both.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def mistakes(task: rfe.Task, run: xr.DataArray, ridge: float | None) -> np.ndarray:
    ridges = run.ridge.values if ridge is None else [ridge]
    sizes = {size: run[size].values for size in "PNK"}
    return rfe.error_rate(task, **sizes, ridge=np.c_[ridges], rule=run.name.removeprefix("zero_one_")).min(
        axis=0
    )


def draw_mistakes() -> None:
    axes = plotting.panels(3, 4, sharey="row", xscale="log")
    losses = list(loss_names)[1:]
    for row, (name, loss) in zip(axes, [(name, loss) for name in runs for loss in losses], strict=True):
        by_samples = [runs[name][loss].sel(P=count) for count in runs[name].P]
        plotting.ridge_family(row, "K", by_samples, partial(mistakes, tasks[name]))
        label_by_members(row, runs[name], f"{titles[name]}, ")
        row[0].set_ylabel(loss_names[loss])


draw_mistakes()

# %% [markdown]
# **Figure 6.4.** At the best ridge, neither 0-1 loss falls by more than chance as the budget is split, on
# CIFAR-10 (top two rows) or on MNIST (bottom two). This is the paper's figure S6, from the same runs, with
# the ridge chosen for each loss. The paper has no theory for these losses; the lines are the forecast of
# [chapter 13](13_error_rates.ipynb#More-or-fewer-examples).
#
# ## Where it stops holding
#
# **The features must behave like Gaussian ones.** The proof rests on the risk formula, which was derived for
# Gaussian features. The figures above show that ReLU features of images are close enough, but not all
# features are. For random Fourier features of very few inputs the conclusion is false: an ensemble can beat
# the single model of the same budget, even with both ridges tuned.
#
# **The ridge must be tuned.** Against an untuned model an ensemble can win, as in Figure 6.1. Nor can we
# count on ensembles to need less tuning. They do on power laws whenever the budget is below $P$. But it can
# be the other way round with a budget above $P$, as in Figure 6.1, or if only the wide model reaches the
# modes that hold the target.
#
# **All members must share the ridge.** With a different ridge for each, [two members can beat the best single
# ridge model](11_limits.ipynb#Unequal-ridges), although the gain does not come from splitting. Chapter 11
# also treats [members of different sizes](11_limits.ipynb#Unequal-sizes), and the
# [ties](11_limits.ipynb#Ties) that can occur at a finite rank or with a zero target.
#
# **The budget counts only features.** Narrow members train in parallel, and each needs less memory. [Chapter
# 7](07_overparameterized.ipynb) shows when that convenience is nearly free, and [chapter
# 14](14_compute.ipynb) counts operations in place of features.
#
# ## Summary
#
# - At a fixed $\kappa$ and budget, the risk is $E^K = B + C/(M - K N_0)$. Each member pays the entry fee, so
#   splitting leaves the bias alone and raises the variance.
# - A single model can copy any $\kappa$ that the ensemble chooses. So, for features that behave like Gaussian
#   ones, no split beats the tuned single model. This is Theorem 5.1.
# - The price of splitting, eq. (6.2), is small when the fees are a small part of the budget.
# - An ensemble can still beat a badly tuned model, because narrow members act as a ridge.
#
# ## Exercises
#
# **1.** Corollary 5.5 gives a necessary condition. Show that it is not sufficient: find members so narrow
# that no number of them matches one model of 256 features.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# A member of $N$ features has $\mathrm{Df}_1 \le N$, which puts a floor under its $\kappa$ and so under its
# unlearned power. No amount of averaging lowers that bias. Take the noiseless power law with $\alpha = 1.5$
# and $r = 0.5$, and $P = 500$. One tuned model of 256 features has the risk 0.0050. Infinitely many members
# of **8 features** stop at 0.0722.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
example = rfe.power_law(1.5, 0.5)
contest = {"P": 500, "N": [256, 8], "K": [1, np.inf]}
wide, endless = rfe.optimal_risk(example, **contest).total
assert endless > wide, "endless narrow members match the wide model"

# %% [markdown]
# **2.** At a fixed $\kappa$, how many members can share a budget before the variance is twice the single
# model's?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# By eq. (6.1) the variance doubles when $M - K N_0$ has fallen to half of $M - N_0$. That is at
#
# $$ K = \frac12 \Big( 1 + \frac{M}{N_0} \Big), $$
#
# so the fees may take about half of the budget. But there is a catch. Those members have fewer than $2N_0$
# features each, and they can reach this $\kappa$ only if their width is at least $\mathrm{Df}_1$. For four
# tuned members on this chapter's power law, $N_0$ is 17 and $\mathrm{Df}_1$ is 34. There the members run out
# of features first, at $K = M/\mathrm{Df}_1$, before the variance has doubled.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
fee = sp.Symbol("N_0", positive=True)
(answer,) = sp.solve(budget - fee - 2 * (budget - sym.K * fee), sym.K)
assert verify.identical(answer, (1 + budget / fee) / 2), (
    f"the variance doubles at K = {answer}, not at (1 + M/N₀)/2"
)

# %% [markdown] tags=["remove-cell"]
# Next: [7. When splitting is nearly free](07_overparameterized.ipynb)
