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
# # 6. No free lunch
#
# More members help, but they cost features. With a budget of $M$ features, should we train one model of $M$ or average $K$
# models of $M/K$? Averaging divides the variance by $K$, while narrowing each member multiplies its variance by about $K$.
# It looks like a draw.
#
# This chapter shows that the second effect is always a little stronger, so the single model wins.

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
import numpy as np
import sympy as sp
import xarray as xr

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes, noise_var)

# %% [markdown]
# ## The result
#
# As before, $E_*(P, N, K)$ is the risk at the best ridge, with one ridge for all members. For the two statements of the
# paper, let the rank be infinite and the target not zero.
#
# > **Theorem 5.1 (no free lunch).** At a fixed budget $M$, the tuned risk $E_*(P, M/K, K)$ rises strictly with $K$.
#
# > **Corollary 5.5.** Suppose that $K' > K$ or $N' < N$. Then $E_*(P, N', K') \le E_*(P, N, K)$ is possible only if
# > $K'N' \ge KN$.
#
# In words: narrower members can catch up only by spending more features in all. Both statements, and Theorem 4.1 too, are
# cases of a single one.
#
# > **Proposition 3 (one inequality).** If $P' \ge P$, $N' \ge N$ and $K'N' \ge KN$, then
# > $E_*(P', N', K') \le E_*(P, N, K)$. If the rank is infinite and the target is not zero, the inequality is strict
# > unless all three sizes are equal.
#
# ## Proof
#
# Multiply out the denominator of the closed form, eq. (5.1), with $M = KN$:
#
# $$ E^K = B + \frac{C}{M - K N_0} = B + \frac{C}{M\,(1 - N_0/N)}. \tag{6.1} $$
#
# The first version holds the whole idea. **Every member pays the entry fee $N_0$**, so $K$ members leave only $M - K N_0$
# features to reduce the variance.
#
# *Proof of Proposition 3.* Any $\kappa$ allowed for $(P, N)$ is allowed for $(P', N')$, as $\min(P', N') \ge \min(P, N)$.
# At that $\kappa$, use the second version of eq. (6.1). By Proposition 2, more examples lower $B$, $C$ and $N_0$. The
# denominator rises with $M$, rises with $N$ because $N_0 > 0$, and rises as $N_0$ falls. So the risk cannot go up.
# Strictness follows as for Theorem 4.1: the best $\kappa$ is positive and finite, so $B$, $C$ and $N_0$ are positive and each
# change is strict. ∎
#
# The three results of the paper now take a line each.
#
# - **Theorem 4.1.** $K' \ge K$ and $N' \ge N$ imply $K'N' \ge KN$.
# - **Theorem 5.1.** Fewer members at the same budget means $N' > N$ and $K'N' = KN$.
# - **Corollary 5.5.** Suppose instead that $K'N' < KN$. Then either hypothesis gives $N' < N$. So $(N, K)$ is both wider and
#   larger in total than $(N', K')$, and is strictly better: a contradiction.
#
# Subtracting eq. (6.1) at $K = 1$ also tells us the **price of splitting** at a fixed $\kappa$:
#
# $$ E^K - E^1 = \frac{(K - 1)\,N_0\,C}{(M - N_0)(M - K N_0)}. \tag{6.2} $$
#
# It is small when the fees $K N_0$ are a small part of the budget. At a shared $\kappa$ the price is all variance; tuning
# then trades some of it for bias by raising $\kappa$, which is what Figure 4.2 shows. SymPy checks these steps and signs.
# It starts from the
# paper's form of the risk, with the budget and the width as the free variables.

# %%
b, d, U, V, p, n, budget = sp.symbols("b d U V p n M", positive=True)
samples, width = b + d + p, b + d + n
members = budget / width

B = samples * U / (samples - b)
C, N_0 = d * (samples * V + d * B) / (samples - b), b + d**2 / (samples - b)  # eq. (5.2)
lost = d / (width - b)  # 1 − ρ
single = (U + lost * V) / (1 - (b + lost * d) / samples)  # eq. (3.11)
ensemble = B + (single - B) / members  # eq. (4.2)

assert verify.identical(ensemble, B + C / (budget - members * N_0))
assert verify.identical(ensemble, B + C / (budget * (1 - N_0 / width)))
assert all(verify.positive(-ensemble.diff(grows)) for grows in (p, n, budget))

price = (members - 1) * N_0 * C / ((budget - N_0) * (budget - members * N_0))
assert verify.identical(ensemble - ensemble.subs(n, budget - b - d), price)

# %% [markdown]
# The same in numbers. We tune an ensemble of four, let a single model copy its $\kappa$, and compare the gap with eq. (6.2).
# Tuning the single model's ridge can then only widen the gap.

# %%
four = rfe.optimal_risk(task, P=P, N=M / 4, K=4)
sums = task.sums(four.kappa)
learned = sums.b + sums.d
copy = rfe.risk(task, P=P, N=M, ridge=max(four.kappa * (P - learned) * (M - learned) / M, 0))  # eq. (3.7)
one = rfe.optimal_risk(task, P=P, N=M)

values = dict(zip([b, d, U, V, p, n, budget], [*sums, P - learned, M / 4 - learned, M], strict=True))
print(f"entry fee: {N_0.subs(values):.1f} of each member's {M // 4} features")
print(f"four members {four.total:.4f}; one model at their κ {copy.total:.4f}, at its own {one.total:.4f}")
assert np.isclose(four.total - copy.total, float(price.subs(values)), rtol=1e-6, atol=0)
assert one.total <= copy.total * (1 + 1e-9) < four.total

# %% [markdown]
# ## A search for counterexamples
#
# On each random task we tune 25 ensembles of random shapes, and test Proposition 3 on every pair that it covers. That
# includes Corollary 5.5. Five of the shapes share a budget, which tests Theorem 5.1.

# %%
covered = violations = 0
for _ in range(random_tasks):
    P_, N_, K_ = np.rint(np.exp(rng.uniform(0, [6, 6, 4], (25, 3)))).T
    P_[:5], N_[:5], K_[:5] = P_[0], N_[0] * np.array([16, 8, 4, 2, 1]), [1, 2, 4, 8, 16]
    risk = rfe.optimal_risk(verify.random_task(rng), P=P_, N=N_, K=K_).total

    dominates = np.all([size[:, None] >= size for size in (P_, N_, K_ * N_)], axis=0) & ~np.eye(
        25, dtype=bool
    )
    covered += dominates.sum()
    violations += np.sum(dominates & (risk[:, None] > risk * (1 + 1e-9)))

print(f"search: {violations} violations in {covered:,} pairs")
assert violations == 0

# %% [markdown]
# ## Simulation
#
# We halve the members until they are far narrower than $P$, on Gaussian data and on the digits. Within a trial all
# ensembles use the very same
# examples and the very same $M$ features, only grouped differently.

# %%
K = 2 ** np.arange(int(np.log2(M / min(16, P / 8))) + 1)
ridges = np.logspace(-3, 4, 36) * task.eigenvalues[min(P, modes) - 1]
splits = {"P": P, "N": M // K, "K": K, "trials": trials, "seed": seed}
mse = {
    "Gaussian": rfe.simulate(task, **splits, ridge=ridges).mse,
    "digits": rfe.simulate(rfe.digits(seed), **splits, ridge=np.logspace(-5, 1.5, 36)).mse,
}

for risks in map(verify.at_best_ridge, mse.values()):
    steps, whole_way = np.diff(risks), risks[:, -1] - risks[:, 0]
    assert np.all(steps.mean(axis=0) > -verify.margin(steps))  # no split helps
    assert whole_way.mean() > verify.margin(whole_way)  # and the narrowest members lose

best = rfe.optimal_risk(task, P=P, N=M / K, K=K)
allowance = verify.finite_size(task, P=P, N=M / K, kappa=best.kappa)
assert verify.agrees(
    verify.at_best_ridge(mse["Gaussian"]), best.total, allowance=allowance, label="tuned risk"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axes = plotting.panels(2, xscale="log", yscale="log", xlabel="members K, sharing one budget", ylabel="risk")
for ax, (source, risks) in zip(axes, mse.items(), strict=True):
    plotting.simulation(ax, K, risks.isel(ridge=0), color="C1", fmt="s", label="tiny ridge")
    plotting.simulation(ax, K, verify.at_best_ridge(risks), color="C0", label="tuned ridge")
    ax.set(title=source, ylim=(0.8 * risks.min(), 4 * risks.mean("trial").min("ridge").max()))
    plotting.plain_ticks(ax.xaxis, [1], base=2)
    plotting.plain_ticks(ax.yaxis, [1, 2, 3, 5])
dense = np.geomspace(1, 16, 81)
plotting.theory(axes[0], dense, rfe.risk(task, P=P, N=M / dense, K=dense, ridge=ridges[0]).total, color="C1")
plotting.theory(axes[0], dense, rfe.optimal_risk(task, P=P, N=M / dense, K=dense).total, color="C0")
_ = axes[1].legend()

# %% [markdown]
# **Figure 6.1.** At a tuned ridge the risk rises with every split of the budget, on Gaussian data (left) and on the digits
# (right). At a tiny ridge the order is lost. The ensemble with $N = P$ is off the top of the chart, and narrow members can
# beat the single model.
#
# An ensemble can thus win against a *badly tuned* model. Narrow members have a large $\kappa$ even at $\lambda = 0$, so
# splitting supplies the regularisation that the ridge failed to. Theorem 5.1 says that the ridge would have done it better.
#
# The explorer shows the proof itself. Against $\kappa$ rather than $\lambda$, the ensemble's curve lies above the single
# model's everywhere, by the extra variance that the second chart shows. Once $N < P$ it also starts later, because narrow
# members cannot
# reach a small $\kappa$.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
infinite_task = rfe.power_law(alpha, r, noise_var=noise_var)
path = np.logspace(-5 - alpha, 2, 70)


def draw_proof(K: int, P: int) -> list[Panel]:
    one, many = (rfe.risk(infinite_task, P=P, N=1024 / k, K=k, ridge=path) for k in (1, K))
    names = "one model of 1,024", f"{K} members of {1024 // K}"
    risks = [
        Curve(one.kappa, one.total, names[0]),
        Curve(many.kappa, many.total, names[1]),
        Curve(one.kappa, one.bias, "bias B, shared", "reference"),
    ]
    variances = [Curve(one.kappa, one.variance, names[0]), Curve(many.kappa, many.variance / K, names[1])]
    floor = max(noise_var, 10 ** (-3 * alpha * min(r, 1)))
    return [
        Panel(
            "renormalised ridge κ", "risk", risks, log="xy", ylim=(floor, (floor * (1 + noise_var)) ** 0.5)
        ),
        Panel("renormalised ridge κ", "Var/K", variances, log="xy", ylim=(1e-4, 0.1)),
    ]


Explorer(
    draw_proof,
    K=Slider("members K", [2, 4, 8, 16, 32, 64, 128], start=32),
    P=Slider("samples P", [50, 100, 200, 400, 800, 3200], start=400),
)

# %% [markdown]
# ## The paper's figures 2, S4 and S6
#
# Now at the paper's scale: a budget of 1,024 ReLU features on CIFAR-10 and MNIST, split up to 128 ways, from
# [`rfe sweep figure2`](reference/sweeps.md). We hold the theory to 6% at every size. We also compare our single models with the authors'
# own, whose values are read off the plots in their public notebooks, to about 0.01.

# %%
titles = {"cifar10": "CIFAR-10", "mnist": "MNIST"}
authors = {"cifar10": [0.78, 0.68, 0.61], "mnist": [0.62, 0.375, 0.28]}
runs = {name: rfe.load_result(verify.stored(f"figure2-{name}")) for name in titles}
tasks = {name: rfe.load_task(verify.stored(f"task-{name}")) for name in titles}

for name, run in runs.items():
    measured = run.mse.mean("trial").min("ridge")  # P × ensemble
    predicted = rfe.optimal_risk(tasks[name], P=run.P.values[:, None], N=run.N.values, K=run.K.values).total
    assert verify.within(measured, predicted, 0.06, label=f"{titles[name]}, theory")
    assert verify.within(authors[name], measured[:, 0], 0.06, label=f"{titles[name]}, authors")
    for loss in ("mse", "zero_one_average", "zero_one_vote"):
        steps = np.diff(verify.at_best_ridge(run[loss]))
        assert np.all(steps.mean(axis=0) > -verify.margin(steps))
        print(f"{titles[name]}, {loss}: {np.sum(steps.mean(axis=0) > 0)} of {steps[0].size} splits raise it")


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
# **Figure 6.2.** On CIFAR-10 the risk at the best ridge rises as the budget is split, and sooner with more data, although at a
# fixed ridge it need not. This is the paper's figure 2, whose panel A is our top row and B and C our bottom row. Lines are
# the theory and markers 20 trials; the
# top row draws five of the 50 ridges. We train on 40,000 images and [hold out another 10,000](reference/data.md), where the paper uses
# the official test set. Our tasks come from [chapter 9](09_real_spectra.ipynb)'s estimator.
#
# With $P = 128$ the tuned risk is flat up to about $K = 32$, since so few examples can teach only a few modes and the entry fee is low.
# With $P = 8192$ even the first splits show. The last panel also shows the ensembles' one advantage: their curves are flat over a wider
# range of small ridges, so they need less tuning.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
draw_budget("mnist", (0.2, 1.4))

# %% [markdown]
# **Figure 6.3.** On MNIST the tuned risk also rises with every split, and more steeply than on CIFAR-10. This is the paper's figure S4,
# with the layout and protocol of Figure 6.2 and the official 10,000 test images.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axes = plotting.panels(3, 4, sharey="row", xscale="log")
losses = {"zero_one_average": "0-1 loss, average score", "zero_one_vote": "0-1 loss, majority vote"}
for row, (name, loss) in zip(axes, [(name, loss) for name in runs for loss in losses], strict=True):
    plotting.ridge_family(row, "K", [runs[name][loss].sel(P=count) for count in runs[name].P])
    label_by_members(row, runs[name], f"{titles[name]}, ")
    row[0].set_ylabel(losses[loss])

# %% [markdown]
# **Figure 6.4.** At the best ridge, neither 0-1 loss falls by more than chance as the budget is split, on CIFAR-10 (top two rows) or on
# MNIST (bottom two). This is the paper's figure S6, from the same runs, with the ridge chosen for each loss. Dotted lines only join the
# markers.

# %% [markdown]
# ## Where it stops holding
#
# The theorem assumes that the ridge is tuned and that all members share it. The second assumption matters as much as the
# first: [two members with different ridges can beat the best single model](11_limits.ipynb#unequal-ridges). See also
# [members of different sizes](11_limits.ipynb#unequal-sizes) and [ties](11_limits.ipynb#ties).
#
# It also counts only features. Training $K$ narrow members takes less time and memory, and runs in parallel.
# [Chapter 7](07_overparameterized.ipynb) shows when that convenience is nearly free.
#
# ## Exercises
#
# **1.** Corollary 5.5 gives a necessary condition. Show that it is not sufficient: find members so narrow that no number of
# them matches one model of 256 features.

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Members of 8 features learn at most 8 modes, and no amount of averaging lowers their bias.
example = rfe.power_law(1.5, 0.5)
wide, endless = rfe.optimal_risk(example, P=500, N=[256, 8], K=[1, np.inf]).total
print(f"one model of 256: {wide:.4f}; infinitely many of 8: {endless:.4f}")
assert endless > wide

# %% [markdown]
# **2.** At a fixed $\kappa$, how many members can share a budget before the variance is twice the single model's?

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Set M − N₀ = 2(M − K N₀) in eq. (6.1): the fees may take about half of the budget.
count, fee = sp.symbols("K N_0", positive=True)
(answer,) = sp.solve(budget - fee - 2 * (budget - count * fee), count)
assert verify.identical(answer, (1 + budget / fee) / 2)
