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
# # 5. More is better
#
# Figure 3.2 showed something alarming: adding features can make a model worse. The same goes for adding examples. Is that
# a fact about these models, or a sign that we used them badly?
#
# It is the second. This chapter proves that once the ridge is tuned, more members, more features and more examples each
# help. On the way it finds one closed form for the risk, from which the next three chapters follow.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.5
noise_var = 0.05
modes = 400
size = 64  # the number of examples or features that is held fixed
trials = 30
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
# Write $E_*(P, N, K)$ for the **tuned risk**: the lowest value of eq. (4.2) over all ridges $0 \le \lambda \le \infty$.
# Results that are the paper's keep the paper's numbers.
#
# > **Theorem 4.1 (more is better).** If $P' \ge P$, $N' \ge N$ and $K' \ge K$, then
# > $E_*(P', N', K') \le E_*(P, N, K)$. If the rank is infinite and the target is not zero, the inequality is strict
# > unless all three sizes are equal.
#
# ## One closed form
#
# The ridge is an awkward knob, because changing any size at a fixed $\lambda$ moves $\kappa$ and with it all four sums of
# eq. (3.8). But by Proposition 1 we may just as well *choose* $\kappa$, and let eq. (3.7) tell us the ridge. The choices
# allowed are those with $\mathrm{Df}_1(\kappa) \le \min(P, N)$. At a fixed $\kappa$, the sums $b$, $d$, $U$, $V$ are constants.
#
# Put $1 - \rho = d/(N - b)$ into eq. (3.11), and multiply above and below by $P(N - b)$:
#
# $$ E^1 = \frac{P\,[\,U (N - b) + d\,V\,]}{(P - b)(N - b) - d^2}. $$
#
# As a function of $N$, that is a constant plus a simple pole. The constant is the bias, and the pole is the variance.
#
# > **Proposition 2 (the closed form).** At a fixed $\kappa$ between 0 and $\infty$, for a target that is not zero,
# >
# > $$ E^K = B + \frac{C}{K\,(N - N_0)}, \tag{5.1} $$
# >
# > where the numbers $B$, $C$ and $N_0$ depend on neither $N$ nor $K$:
# >
# > $$ B = \frac{P\,U}{P - b}, \qquad C = \frac{d\,(P V + d B)}{P - b}, \qquad N_0 = b + \frac{d^2}{P - b}. \tag{5.2} $$
# >
# > All three fall as $P$ grows, and $0 < N_0 \le \mathrm{Df}_1$.
#
# Think of $N_0$ as an **entry fee**. A member spends $N_0$ of its features just to reach this $\kappa$, and only the
# remaining $N - N_0$ reduce its variance.
#
# *Proof.* The denominator above is $(P - b)(N - N_0)$. Subtracting $B$ from $E^1$ leaves $C/(N - N_0)$, and eq. (4.2) then
# gives eq. (5.1). For the signs, write each quantity so that $P$ appears only in $P - b$:
#
# $$ B = U + \frac{b\,U}{P - b}, \qquad C = d\,V + \frac{d\,(b V + d B)}{P - b}. $$
#
# These and $N_0$ plainly fall with $P$. Last, $P \ge \mathrm{Df}_1 = b + d$ gives $d/(P - b) \le 1$, so $N_0 \le b + d$. ∎
#
# SymPy checks every line, starting from the paper's own form of the risk. To check a sign, we write
# $P = \mathrm{Df}_1 + p$ and $N = \mathrm{Df}_1 + n$ with positive $p$ and $n$. An expression that then becomes a ratio of
# polynomials with positive coefficients is positive for *every* task.

# %%
b, d, U, V, p, n = sp.symbols("b d U V p n", positive=True)
P, N = b + d + p, b + d + n

rho = (N - (b + d)) / (N - b)
gamma_1, gamma_2 = ((1 - rho) * (b + d) + rho * b) / P, b / P
single, bias = (U + (1 - rho) * V) / (1 - gamma_1), U / (1 - gamma_2)  # the paper's eqs. 12 and 19

B = P * U / (P - b)
C = d * (P * V + d * B) / (P - b)
N_0 = b + d**2 / (P - b)

assert verify.identical(single, P * (U * (N - b) + d * V) / ((P - b) * (N - b) - d**2))
assert verify.identical(bias, B) and verify.identical(single - bias, C / (N - N_0))
assert verify.identical(B, U + b * U / (P - b))
assert verify.identical(C, d * V + d * (b * V + d * B) / (P - b))
assert all(verify.positive(part) and verify.positive(-part.diff(p)) for part in (B, C, N_0))
assert verify.positive(b + d - N_0)

# %% [markdown]
# ## Proof of the theorem
#
# Take any $\kappa$ that is allowed for $(P, N)$. It is also allowed for $(P', N')$, because the ceiling $\min(P, N)$ has
# not come down. So the larger ensemble can copy the smaller one's $\kappa$, by using a larger ridge. Now compare the two
# in eq. (5.1).
#
# - More **members** enlarge the denominator.
# - More **features** enlarge the denominator.
# - More **examples** lower $B$ and $C$, and lower $N_0$, which enlarges the denominator.
#
# So whatever risk the smaller ensemble reaches, the larger one can match or beat. That proves the inequality.
#
# For strictness we need the best $\kappa$ to be positive and finite. It is positive because at infinite rank
# $\kappa \ge \kappa_0 > 0$. It is finite because of how the risk behaves as $\kappa \to \infty$: the unlearned power $U$
# lies below its limit by $2\sum_t \bar w_t^2 \eta_t^2/\kappa$, while all that is added to it is of order $1/\kappa^2$. So
# a little learning always beats none. At a positive, finite $\kappa$ all four sums are positive, and each of the three
# changes above is strict. ∎
#
# SymPy confirms the three signs directly from the paper's form, and the behaviour at large $\kappa$. There each
# $q_t \approx \eta_t/\kappa$, so $d$, $V$ and the drop in $U$ are of first order in $\epsilon = 1/\kappa$, and $b$ is of
# second order.

# %%
extra, epsilon = sp.symbols("extra epsilon", positive=True)
ensemble = bias + (single - bias) / (1 + extra)  # K = 1 + extra
assert all(verify.positive(-ensemble.diff(grows)) for grows in (extra, n, p))

large_kappa = {b: b * epsilon**2, d: d * epsilon, V: V * epsilon, U: U - 2 * V * epsilon}
slope = ensemble.subs(large_kappa, simultaneous=True).diff(epsilon).subs(epsilon, 0)
assert verify.identical(slope, -2 * V)

# %% [markdown]
# ## A search for counterexamples
#
# A proof can hide a slip, and so can a program, so we let each check the other. `verify.random_task` draws nasty tasks:
# a few flat blocks of modes up to eight decades apart, with or without noise. For each we compare eq. (5.1) with
# `rfe.risk`, then grow each size in turn and tune the ridge. The only tolerance is for rounding.

# %%
closed_form = sp.lambdify([b, d, U, V, p, n, extra], B + C / ((1 + extra) * (N - N_0)))
tuned_rises = fixed_rises = 0
for _ in range(random_tasks):
    nasty = verify.random_task(rng)
    base = np.exp(rng.uniform(0, [6, 6, 2]))
    sizes = dict(
        zip("PNK", (base * np.vstack([np.ones(3), 1 + np.diag(rng.uniform(0, 2, 3))])).T, strict=True)
    )

    fixed = rfe.risk(nasty, **sizes, ridge=1e-3 * nasty.eigenvalues.min())
    sums = nasty.sums(fixed.kappa)
    spare = [sizes[name] - sums.b - sums.d for name in "PN"]
    assert np.allclose(closed_form(*sums, *spare, sizes["K"] - 1), fixed.total, rtol=1e-6, atol=0)

    tuned = rfe.optimal_risk(nasty, **sizes).total
    tuned_rises += np.sum(tuned[1:] > tuned[0] * (1 + 1e-9))
    fixed_rises += np.sum(fixed.total[1:] > fixed.total[0] * (1 + 1e-9))

print(
    f"search: of {3 * random_tasks} enlargements, {tuned_rises} hurt at the tuned ridge, {fixed_rises} at a small fixed one"
)
assert tuned_rises == 0

# %% [markdown]
# ## Simulation
#
# Now real ensembles, on Gaussian data and on the digits. We double the examples, the features and the members in turn.
# At each size we pick the ridge with the lowest mean error, and for contrast we also keep a tiny fixed ridge.

# %%
doublings = size * 2 ** np.arange(6) // 8
sweeps = {
    "P": {"P": doublings, "N": size, "K": 1},
    "N": {"P": size, "N": doublings, "K": 1},
    "K": {"P": size, "N": size // 2, "K": 2 ** np.arange(6)},
}
sources = {"Gaussian": (task, task.eigenvalues[size]), "digits": (rfe.digits(seed), 1e-3)}
tuned, untuned = {}, {}
for source, (data, scale) in sources.items():
    ridges = scale * np.logspace(-2, 5, 36)
    for name, sizes in sweeps.items():
        mse = rfe.simulate(data, **sizes, ridge=ridges, trials=trials, seed=seed).mse.squeeze()
        tuned[source, name], untuned[source, name] = verify.at_best_ridge(mse), mse.isel(ridge=0)

# %%
for (source, name), risks in tuned.items():
    steps, whole_way = np.diff(risks), risks[:, 0] - risks[:, -1]
    assert np.all(steps.mean(axis=0) < verify.margin(steps))  # no doubling hurts
    assert whole_way.mean() > verify.margin(whole_way)  # and together they help
    if name != "K":  # while with the tiny ridge, the doubling that reaches P = N typically hurts
        assert np.median(untuned[source, name][:, 3] - untuned[source, name][:, 2]) > 0

for name, sizes in sweeps.items():
    best = rfe.optimal_risk(task, **sizes)
    allowance = verify.finite_size(task, P=sizes["P"], N=sizes["N"], kappa=best.kappa)
    assert verify.agrees(tuned["Gaussian", name], best.total, allowance=allowance, label=f"growing {name}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axes = plotting.panels(3, 2, sharey="row", xscale="log", yscale="log")
labels = {"P": "samples P", "N": "features N", "K": "members K"}
for row, (source, (_, scale)) in zip(axes, sources.items(), strict=True):
    for ax, (name, sizes) in zip(row, sweeps.items(), strict=True):
        plotting.simulation(ax, sizes[name], untuned[source, name], color="C1", fmt="s", label="tiny ridge")
        plotting.simulation(ax, sizes[name], tuned[source, name], color="C0", label="tuned ridge")
        if source == "Gaussian":
            dense = {**sizes, name: np.geomspace(*sizes[name][[0, -1]], 101)}
            plotting.theory(ax, dense[name], rfe.risk(task, **dense, ridge=scale / 100).total, color="C1")
            plotting.theory(ax, dense[name], rfe.optimal_risk(task, **dense).total, color="C0")
        ax.set_xlabel(labels[name])
        plotting.plain_ticks(ax.xaxis, [1], base=2)
    row[0].set(ylabel=f"risk, {source}", ylim=(0.7 * tuned[source, "P"].min(), None))
_ = axes[0, 2].legend()

# %% [markdown]
# **Figure 5.1.** With a tuned ridge the risk falls with samples, features and members, while with a tiny ridge it peaks
# where samples equal features. Top: Gaussian data, with the theory as lines. Bottom: the digits. More members help at any
# ridge, as eq. (4.2) says.
#
# Each fixed ridge gives one curve, and the tuned risk is the lower envelope of them all. In the explorer, slide the ridge:
# its curve never dips below the envelope, and touches it wherever this ridge is the best one. Then add members, and watch
# the peak shrink.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
infinite_task = rfe.power_law(alpha, r, noise_var=noise_var)
axis = np.geomspace(10, 1000, 61)
grids = {"samples P, at N = 100": {"P": axis, "N": 100}, "features N, at P = 100": {"P": 100, "N": axis}}
envelopes = {
    (label, K): rfe.optimal_risk(infinite_task, **grid, K=K).total
    for label, grid in grids.items()
    for K in (1, 4, 16)
}
lowest = min(envelope.min() for envelope in envelopes.values())


def draw_descent(ridge: float, K: int) -> list[Panel]:
    charts = []
    for label, grid in grids.items():
        fixed = Curve(axis, rfe.risk(infinite_task, **grid, K=K, ridge=ridge).total, "this ridge")
        envelope = Curve(axis, envelopes[label, K], "tuned ridge", "reference")
        charts.append(Panel(label, "risk", [fixed, envelope], log="xy", ylim=(0.9 * lowest, 3)))
    return charts


Explorer(
    draw_descent,
    ridge=Slider("ridge λ", [1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1], start=1e-4),
    K=Slider("members K", [1, 4, 16]),
)

# %% [markdown]
# ## The paper's figures 1, S1 and S3
#
# The paper tests the theorem on CIFAR-10, as a two-class problem with ReLU features. We ran the same experiment with
# [`rfe sweep figure1`](reference/sweeps.md) and stored the results. The theory is computed now, from the task that
# [chapter 9](09_real_spectra.ipynb) estimates. For real images we hold it to 6%.

# %%
cifar = rfe.load_task(verify.stored("task-cifar10"))
by_P, by_N = (rfe.load_result(verify.stored(f"figure1{panel}")) for panel in "ab")
counts = [1, 2, 4, 8]
rows = {
    "P": [by_P.isel(ensemble=by_P.K == K).squeeze("ensemble") for K in counts],
    "N": [by_N.isel(ensemble=by_N.K == K).squeeze() for K in counts],
}


def predict(run: xr.DataArray, ridge: float | None) -> np.ndarray:
    sizes = {name: run[name].values for name in "PNK"}
    return (
        rfe.optimal_risk(cifar, **sizes) if ridge is None else rfe.risk(cifar, **sizes, ridge=ridge)
    ).total


for name, runs in rows.items():
    measured = [run.mse.mean("trial").min("ridge") for run in runs]
    assert verify.within(
        measured, [predict(run, None) for run in runs], 0.06, label=f"CIFAR-10 against {name}"
    )

for loss in ("mse", "zero_one_average", "zero_one_vote"):
    falls = {"P": [], "N": [], "K": []}
    for name, runs in rows.items():
        tuned = np.stack([verify.at_best_ridge(run[loss]) for run in runs], axis=1)  # trial × K × size
        for axis_number, grown in [(2, name), (1, "K")]:
            steps = np.diff(tuned, axis=axis_number)
            assert np.all(steps.mean(axis=0) < verify.margin(steps))  # no step rises beyond chance
            falls[grown].extend(steps.mean(axis=0).ravel() < 0)
    for grown, fell in falls.items():
        print(f"{loss} against {grown}: {sum(fell)} of {len(fell)} steps fall")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axis_labels = {"P": "samples P (N = 256)", "N": "features N (P = 256)"}


def draw_row(axes: np.ndarray, name: str, loss: str, ylabel: str) -> None:
    plotting.ridge_family(axes, name, [run[loss] for run in rows[name]], predict if loss == "mse" else None)
    for ax, K in zip(axes, counts, strict=True):
        ax.set(xlabel=axis_labels[name], title=f"K = {K}", xticks=[10, 100, 1000, 10_000])
    axes[0].set_ylabel(ylabel)


axes = plotting.panels(4, 2, sharey=True, xscale="log", yscale="log", ylim=(0.5, 5))
for row, name in zip(axes, rows, strict=True):
    draw_row(row, name, "mse", "risk")
    plotting.plain_ticks(row[0].yaxis, [1, 2, 3, 5, 7])

# %% [markdown]
# **Figure 5.2.** On CIFAR-10 the risk at a small fixed ridge peaks where samples equal features, while at the best ridge it falls
# steadily with samples (top) and with features (bottom). This is the paper's figure 1, with 50 trials. Lines are the theory. Five of
# the 50 ridges (top) and of the 10 ridges (bottom) are drawn. Departures from the paper: we train on 40,000 images and
# [hold out another 10,000](reference/data.md), and the bottom row tests on a fresh 2,000 of those in each trial.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axes = plotting.panels(2, sharey=True, xscale="log", xlabel="members K", ylabel="risk at the best ridge")
for ax, (name, runs) in zip(axes, rows.items(), strict=True):
    tuned = np.stack([verify.at_best_ridge(run.mse) for run in runs], axis=1)[..., 1::3]
    lines = np.array([predict(run, None) for run in runs])[:, 1::3]
    for i, color in enumerate(plotting.colorbar(ax, runs[0][name][1::3], "")):
        plotting.theory(ax, counts, lines[:, i], color=color)
        plotting.simulation(ax, counts, tuned[..., i], color=color)
    ax.set_title(f"colour: {axis_labels[name]}")
    plotting.plain_ticks(ax.xaxis, [1], base=2)

# %% [markdown]
# **Figure 5.3.** More members lower the tuned risk far less than more samples do (left), and they help narrow members but
# hardly wide ones (right). This is
# the paper's figure S1, from every third size of the runs in Figure 5.2. The curves are nearly flat because most of the risk on
# CIFAR-10 is bias.
#
# The theorem says nothing of classification errors. The checks above found no step up beyond chance in those either.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axes = plotting.panels(4, 4, sharey=True, xscale="log", ylim=(0.17, 0.52))
losses = {"zero_one_average": "0-1 loss, average score", "zero_one_vote": "0-1 loss, majority vote"}
for row, (name, loss) in zip(axes, [(name, loss) for name in rows for loss in losses], strict=True):
    draw_row(row, name, loss, losses[loss])

# %% [markdown]
# **Figure 5.4.** At the best ridge, both 0-1 losses also fall with samples (top two rows) and with features (bottom two). This is the
# paper's figure S3, from the runs in Figure 5.2, with the ridge chosen for each loss. There is no theory for these losses; dotted lines
# only join the markers.

# %% [markdown]
# ## Where it stops holding
#
# The ridge must be tuned anew for each size. Strictness needs its conditions:
# [pure noise, or a low rank without noise, gives ties](11_limits.ipynb#ties). And the theorem is about the squared error;
# for the 0-1 losses
# we have only experiments.
#
# ## Exercises
#
# **1.** The proof lets the larger model copy $\kappa$. Find the ridge that it needs when $P$ doubles, and confirm that the risk
# falls, even where doubling $P$ at the old ridge hurts.

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# By eq. (3.7), at fixed κ and N the ridge is proportional to P − Df₁.
example = rfe.power_law(1.5, 0.5, noise_var=0.05)
before = rfe.risk(example, P=50, N=100, ridge=1e-4)
learned = sum(example.sums(before.kappa)[:2])
kept, copied = rfe.risk(example, P=100, N=100, ridge=[1e-4, 1e-4 * (100 - learned) / (50 - learned)]).total
print(f"risk {before.total:.3f} becomes {kept:.3f} at the old ridge, and {copied:.3f} at the old κ")
assert copied < before.total < kept

# %% [markdown]
# **2.** With very many examples, what do $B$, $C$ and $N_0$ become?

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# The feedback from the examples disappears, and the risk is U + dV/(K(N − b)).
assert [sp.limit(part, p, sp.oo) for part in (B, C, N_0)] == [U, d * V, b]
