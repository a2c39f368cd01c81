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
# # 5. More is better
#
# Figure 3.4 showed something alarming: adding features can make a model worse. Adding examples can do the
# same. Is that a fact about these models, or a sign that we used them badly? We used them badly, by keeping
# the ridge fixed while the sizes changed. This chapter proves that the trouble goes away if the ridge is
# tuned for each size.
#
# **You need** the risk of one member, eq. (3.11), the $1/K$ law of [chapter 4](04_variance.ipynb), and
# Proposition 1, which links the ridge to $\kappa$. **You will learn** that once the ridge is tuned, more
# members, more features and more examples never hurt, and when they are sure to help. On the way we find one
# closed form for the risk, from which the next three chapters follow.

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
from functools import cache

import numpy as np
import sympy as sp
import xarray as xr

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider
from rfe_utils.symbolic import N_0, B, C, K, N, P, U, V, b, bias, d, ensemble, single, with_spare

plotting.use_style()
rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes, noise_var)

# %% [markdown]
# ## The result
#
# Write $E_*(P, N, K)$ for the **tuned risk** of $K$ members with $N$ features each, trained on $P$ examples.
# It is the lowest value of eq. (4.2) over all ridges $0 \le \lambda \le \infty$, which the field calls the
# risk under optimal regularization. The three sizes are finite. Recall that a task's $\mathrm{rank}$ is its
# number of modes, and that $\bar w$ holds the target's weights on them. The theorem is the paper's, so it
# keeps the paper's number.
#
# > **Theorem 4.1 (more is better).** Let $P' \ge P$, $N' \ge N$ and $K' \ge K$. Then
# > $E_*(P', N', K') \le E_*(P, N, K)$. If also $\mathrm{rank} = \infty$, $\bar w \ne 0$ and
# > $(P', N', K') \ne (P, N, K)$, then $E_*(P', N', K') < E_*(P, N, K)$.
#
# In words, growing never raises the tuned risk, so a tuned model shows no double descent. And if the rank is
# infinite and there is something to learn, any growth strictly lowers it.
#
# The proof rests on one idea. A larger ensemble can always choose its ridge so as to have the same $\kappa$
# as a smaller one. The two then learn the same fraction of every mode, and the larger one has more features
# and examples to spare. For a single model, both the theorem and this idea are due to [Simon et al.
# (2023)](reference/bibliography.md#Random-features-and-linear-ensembles).
#
# ## One closed form
#
# Comparing two sizes at the same ridge is awkward. If we change $P$ or $N$ at a fixed $\lambda$, then
# $\kappa$ moves, and all four sums of eq. (3.8) move with it. So we turn the problem round. By Proposition 1,
# we may just as well *choose* $\kappa$, and let eq. (3.7) tell us which ridge produces it. The only limit is
# that a member cannot learn more modes than it has examples or features. We call a choice of $\kappa$
# **allowed** if $\mathrm{Df}_1 \le \min(P, N)$ there.
#
# At a fixed $\kappa$, the sums $b$, $d$, $U$ and $V$ are constants, and the risk is a simple function of the
# three sizes.
#
# > **Proposition 2 (the closed form).** Let $\bar w \ne 0$, and fix $0 < \kappa < \infty$ with
# > $\mathrm{Df}_1 \le \min(P, N)$. Then
# >
# > $$ E^K = B + \frac{C}{K\,(N - N_0)}, \tag{5.1} $$
# >
# > where the numbers $B$, $C$ and $N_0$ depend on neither $N$ nor $K$:
# >
# > $$ B = \frac{P\,U}{P - b}, \qquad C = \frac{d\,(P V + d B)}{P - b}, \qquad N_0 = b + \frac{d^2}{P - b}. \tag{5.2} $$
# >
# > The last obeys $0 < N_0 \le \mathrm{Df}_1$. If $P' > P$, then the numbers for $P'$ examples at the same
# > $\kappa$ obey $B' < B$, $C' < C$ and $N'_0 < N_0$.
#
# This is the formula to remember. Its first term, $B$, is the bias of chapter 4. Its second term is the
# variance of the ensemble, and $C$ sets the scale of that variance. The width and the number of members
# appear in one denominator and nowhere else, and more examples lower all three numbers.
#
# You might have expected a member's variance to be $C/N$. Instead it is $C/(N - N_0)$, as if the member had
# $N_0$ fewer features than we gave it. So $N_0$ is an overhead, which a member gives up before its features
# start to lower the variance. Our name for it is the **entry fee**. Only the remaining $N - N_0$ features
# count, and in an ensemble every member pays the fee separately. These are the spare features in the rule of
# thumb of [chapter 3a](03_fixed_point.ipynb#Where-it-stops-holding), and $P - b$ are its spare examples.
#
# Where does it come from? The variance grows without bound when the feedback $\gamma_1$ of chapter 3b reaches
# one, and at a fixed $\kappa$ that would happen at the width $N_0$. With unlimited examples the fee is $b$,
# one feature for each mode that is learned well. Limited examples add its second term.
#
# Do not confuse the fee with the width that a member needs in order to reach this $\kappa$. That width is
# $\mathrm{Df}_1$, which is at least as large as the fee.
#
# **The running example.** For our 20 equal modes, each half learned from $P = 30$ examples, we found
# $b = d = 5$ and $U = V = 1/4$. Equation (5.2) gives
#
# $$ B = \frac{30/4}{25} = 0.3, \qquad C = \frac{5\,(30/4 + 5 \times 0.3)}{25} = 1.8, \qquad N_0 = 5 + \frac{5^2}{25} = 6. $$
#
# A member needs at least $\mathrm{Df}_1 = 10$ features to reach this $\kappa$, and its fee is 6 features. For
# every such width and any number of members,
#
# $$ E^K = 0.3 + \frac{1.8}{K\,(N - 6)}. $$
#
# A member with $N = 15$ has 9 features left after the fee, so its variance is 0.2, just as we found in
# chapter 4.
#
# ### Deriving the closed form
#
# *Proof.* Start from one member. Put $1 - \rho = d/(N - b)$ into eq. (3.11), and multiply the numerator and
# the denominator by $P(N - b)$:
#
# $$ E^1 = \frac{P\,[\,U (N - b) + d\,V\,]}{(P - b)(N - b) - d^2}. $$
#
# The denominator is linear in $N$. The width at which it would vanish is what we named $N_0$:
#
# $$ \begin{aligned} (P - b)(N - b) - d^2 &= (P - b)\Big(N - b - \frac{d^2}{P - b}\Big) \\ &= (P - b)(N - N_0). \end{aligned} $$
#
# Now subtract the bias $B = PU/(P - b)$ to get the variance. Over the common denominator, $N$ cancels from
# the numerator:
#
# $$ E^1 - B = \frac{P\,[\,U (N_0 - b) + d\,V\,]}{(P - b)(N - N_0)} = \frac{d^2 B + P\,d\,V}{(P - b)(N - N_0)} = \frac{C}{N - N_0}. $$
#
# By eq. (4.2), averaging $K$ members divides this variance by $K$, and that is eq. (5.1).
#
# To see what more examples do, rewrite $B$ and $C$ so that $P$ appears only in denominators, as it already
# does in $N_0$:
#
# $$ B = U + \frac{b\,U}{P - b}, \qquad C = d\,V + \frac{d\,(b V + d B)}{P - b}. $$
#
# All four sums are positive, so $B$ and $N_0$ fall as $P$ grows, and then so does $C$. Finally, an allowed
# $\kappa$ has $P \ge b + d$. Hence $d/(P - b) \le 1$, and so $N_0 \le b + d$, which is $\mathrm{Df}_1$. ∎
#
# SymPy can do this algebra for us. Here `single`, `bias` and `ensemble` are the risks of chapters 3b and 4,
# and `B`, `C` and `N_0` are eq. (5.2). We subtract the closed form from the ensemble's risk, and nothing is
# left.

# %%
sp.simplify(ensemble - (B + C / (K * (N - N_0))))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.identical(single, P * (U * (N - b) + d * V) / ((P - b) * (N - b) - d**2)), (
    "eq. (3.11) changed as we cleared its fractions"
)
assert verify.identical(bias, B), "the bias differs from B"
assert verify.identical(ensemble, B + C / (K * (N - N_0))), "the ensemble's risk differs from eq. (5.1)"
assert verify.identical(B, U + b * U / (P - b)), "the two forms of B differ"
assert verify.identical(C, d * V + d * (b * V + d * B) / (P - b)), "the two forms of C differ"

# %% [markdown]
# SymPy can also prove a sign. The function `with_spare` writes $P$ and $N$ as $\mathrm{Df}_1$ plus a positive
# spare. If an expression then becomes a ratio of polynomials with positive coefficients, it is positive for
# *every* task. Here, for example, is the rate at which $C$ falls with $P$. It has no minus sign anywhere.

# %%
sp.factor(with_spare(-C.diff(P)))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for part in (B, C, N_0):
    assert verify.positive(with_spare(part)), f"{part} is not shown to be positive"
    assert verify.positive(with_spare(-part.diff(P))), f"{part} is not shown to fall with P"
assert verify.positive(with_spare(b + d - N_0)), "N₀ is not shown to be below Df₁"

# %% [markdown]
# ## Proof of the theorem
#
# **Growing never hurts.** Take any $\kappa$ that is allowed for the smaller ensemble. It is allowed for the
# larger one too, because
#
# $$ \mathrm{Df}_1 \le \min(P, N) \le \min(P', N'). $$
#
# So the larger ensemble can copy the smaller one's $\kappa$, by using a ridge that is at least as large. Now
# compare the two in eq. (5.1). By Proposition 2, having at least as many examples gives $B' \le B$,
# $C' \le C$ and $N'_0 \le N_0$. Having at least as many members and features then gives
# $K'(N' - N'_0) \ge K(N - N_0)$. So the bias is no larger, the numerator of the variance is no larger, and
# its denominator is no smaller.
#
# This holds for every allowed $\kappa$, and in particular for the one that is best for the smaller ensemble.
# The larger ensemble does at least as well at that $\kappa$, and tuning its own ridge can only help it
# further. The closed form also holds for a zero target, and at $\kappa = 0$ or $\infty$ as a limit, so these
# cases are covered too. That proves the first inequality.
#
# **When growing strictly helps.** At a positive, finite $\kappa$, all four sums are positive, and then
# growing any one of the sizes strictly lowers eq. (5.1). So we only have to show that the best $\kappa$ is
# neither zero nor infinite.
#
# It is not zero, because at infinite rank even a ridge of zero leaves a positive floor:
# $\kappa \ge \kappa_0 > 0$.
#
# Nor is it infinite, which would mean learning nothing. To see this, let $\kappa$ be very large, so that each
# $q_t \approx \eta_t/\kappa$ is small. Since $(1 - q_t)^2 = 1 - 2 q_t + q_t^2$, the unlearned power $U$ lies
# below its limit by about $2\sum_t \bar w_t^2 \eta_t^2/\kappa$. That gain is of first order in
# $\epsilon = 1/\kappa$. The sums $d$ and $V$ are of first order too, and $b$ is of second order, so
# everything that eq. (5.1) adds to $U$ is of second order. For a small enough $\epsilon$ the gain wins. So
# for any target but zero, a little learning beats none. ∎
#
# We can have SymPy make that expansion. It gives each sum its order in $\epsilon$, and finds the slope of the
# risk as learning begins. The slope is negative.

# %%
epsilon = sp.Symbol("epsilon", positive=True)
large_kappa = {b: b * epsilon**2, d: d * epsilon, V: V * epsilon, U: U - 2 * V * epsilon}
slope = ensemble.subs(large_kappa, simultaneous=True).diff(epsilon).subs(epsilon, 0)
sp.simplify(slope)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert all(verify.positive(with_spare(-ensemble.diff(grows))) for grows in (K, N, P)), (
    "the risk is not shown to fall with each of K, N and P"
)
assert verify.identical(slope, -2 * V), f"the risk's slope in 1/κ is {slope}, not −2V"

# %% [markdown]
# ### Better members are not enough
#
# There seems to be a shorter proof: larger members are better, so their average must be better too. But that
# does not follow, as the paper's Remark 4.3 warns. An ensemble keeps its members' bias and sheds most of
# their variance. A member can improve by trading a little more bias for much less variance, and that is a bad
# trade for a large ensemble. This is why our proof followed each part on its own.
#
# Here is the same trade in reverse. We move from the ridge that is best for one member to the ridge that is
# best for a large ensemble. Each member gets worse, and yet their average gets better.

# %%
example = rfe.power_law(1.5, 0.5, noise_var=0.01)
best_for = rfe.optimal_risk(example, P=200, N=30, K=[1, 64]).ridge
alone = rfe.risk(example, P=200, N=30, K=1, ridge=best_for).total
together = rfe.risk(example, P=200, N=30, K=64, ridge=best_for).total

print(f"each member {alone[0]:.4f} → {alone[1]:.4f}; 64 together {together[0]:.4f} → {together[1]:.4f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert alone[1] > alone[0] and together[1] < together[0], (
    "the new ridge should hurt each member and help their average"
)


# %% [markdown]
# ## A search for counterexamples
#
# A proof can hide a slip, and so can a program, so it is worth letting each check the other. We try to break
# the theorem on tasks that are nothing like a smooth power law. `verify.random_task` draws a few flat blocks
# of modes, with eigenvalues many decades apart, and with or without noise. For each task we pick random
# sizes, and then grow each size in turn.


# %%
def random_sizes() -> dict[str, np.ndarray]:
    """Four settings: a first, and then one with more P, one with more N and one with more K."""
    first = np.exp(rng.uniform(0, [6, 6, 2]))
    growth = np.vstack([np.ones(3), 1 + np.diag(rng.uniform(0, 2, 3))])
    return dict(zip("PNK", (first * growth).T, strict=True))


def rises(risks: np.ndarray) -> int:
    return np.sum(risks[1:] > risks[0] * (1 + 1e-9))  # the only tolerance is for rounding


# %% [markdown]
# We count how often growing hurts, both at a small fixed ridge and at the tuned ridge. The theorem says that
# the second count must be zero.

# %%
hurt, searched = {"tuned": 0, "fixed": 0}, []
for _ in range(random_tasks):
    nasty = verify.random_task(rng)
    settings = random_sizes()
    fixed = rfe.risk(nasty, **settings, ridge=1e-3 * nasty.eigenvalues.min())
    hurt["fixed"] += rises(fixed.total)
    hurt["tuned"] += rises(rfe.optimal_risk(nasty, **settings).total)
    searched.append((nasty, settings, fixed))

print(
    f"of {3 * random_tasks} enlargements, {hurt['tuned']} hurt when tuned, {hurt['fixed']} at a small ridge"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
closed_form = sp.lambdify([b, d, U, V, P, N, K], B + C / (K * (N - N_0)))
assert all(
    np.allclose(closed_form(*drawn.sums(risk.kappa), **shape), risk.total, rtol=1e-6, atol=0)
    for drawn, shape, risk in searched
), "eq. (5.1) differs from rfe.risk on a random task"
assert hurt["tuned"] == 0, "growing raised the formula's tuned risk on a random task"

# %% [markdown]
# ## Simulation
#
# The theorem is about our formula for the risk. Do trained ensembles obey it too? We train them on Gaussian
# data and on the handwritten digits, and double the examples, the features and the members in turn.
#
# To tune the ridge, we simply try many. The best one can be tiny for an easy task, or as large as the labels'
# power for a noisy one. So our grid runs from far below the weakest mode that can be learned to far above
# that power.

# %%
doublings = size * 2 ** np.arange(6) // 8
sweeps = {
    "P": {"P": doublings, "N": size, "K": 1},
    "N": {"P": size, "N": doublings, "K": 1},
    "K": {"P": size, "N": size // 2, "K": 2 ** np.arange(6)},
}
sources = {"Gaussian": (task, task.eigenvalues[size]), "digits": (rfe.digits(seed), 1e-3)}
largest = 100 * (1 + noise_var)
mse = {
    (source, name): rfe.simulate(
        data,
        **sizes,
        ridge=scale * 10 ** np.arange(-2, np.log10(largest / scale), 0.2),
        trials=trials,
        seed=seed,
    ).mse
    for source, (data, scale) in sources.items()
    for name, sizes in sweeps.items()
}

# %% [markdown]
# At each size we pick the ridge with the lowest mean error. For contrast, we also keep the tiniest ridge. The
# folded cell checks that no doubling raises the tuned risk by more than chance, and compares the Gaussian
# results with the theory.

# %%
tuned = {key: verify.at_best_ridge(losses.squeeze()) for key, losses in mse.items()}
untuned = {key: losses.squeeze().isel(ridge=0) for key, losses in mse.items()}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for key, risks in tuned.items():
    steps = np.diff(risks)
    assert np.all(steps.mean(axis=0) < verify.margin(steps)), (
        f"{key}: a doubling raises the tuned risk by more than chance"
    )
    if "K" not in key:  # while with the tiny ridge, the doubling that reaches P = N typically hurts
        assert np.median(untuned[key][:, 3] - untuned[key][:, 2]) > 0, (
            f"{key}: the untuned risk does not rise on reaching P = N"
        )

# Together the doublings should clearly help. Where the theory's gain is too small for our trials to see,
# we ask only that the measured gain be no less than the theory's, up to chance.
for (source, grown), of_trials in tuned.items():
    gain = of_trials[:, 0] - of_trials[:, -1]
    least = chance = verify.margin(gain)
    if source == "Gaussian":
        first, *_, last = rfe.optimal_risk(task, **sweeps[grown]).total
        least = min(chance, first - last - chance)
    assert gain.mean() > least, f"{source}: growing {grown} gains {gain.mean():.2g}, and not over {least:.2g}"

for name, sizes in sweeps.items():
    best = rfe.optimal_risk(task, **sizes)
    allowance = verify.finite_size(task, P=sizes["P"], N=sizes["N"], kappa=best.kappa)
    assert verify.agrees(
        tuned["Gaussian", name], best.total, allowance=allowance, label=f"As {name} grows"
    ), f"as {name} grows, the simulated tuned risks are too far from the formula's"

# The smallest sizes leave the theory much room, so here is a sharp check at a large one.
large = {"P": 4 * size, "N": 2 * size}
sharp = rfe.optimal_risk(task, **large, K=2)
trained = rfe.simulate(task, **large, K=2, ridge=sharp.ridge, trials=3 * trials, seed=seed).mse.squeeze()
room = verify.finite_size(task, **large, kappa=sharp.kappa)
assert verify.agrees(trained, sharp.total, allowance=room, label="Two large members"), (
    "the risk of two large members is too far from the formula's"
)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_growth() -> None:
    axes = plotting.panels(3, 2, sharey="row", xscale="log", yscale="log")
    labels = {"P": "samples P", "N": "features N", "K": "members K"}
    for row, (source, (_, scale)) in zip(axes, sources.items(), strict=True):
        for ax, (name, sizes) in zip(row, sweeps.items(), strict=True):
            plotting.simulation(
                ax, sizes[name], untuned[source, name], color="C1", fmt="s", label="tiny ridge"
            )
            plotting.simulation(ax, sizes[name], tuned[source, name], color="C0", label="tuned ridge")
            if source == "Gaussian":
                dense = {**sizes, name: np.geomspace(*sizes[name][[0, -1]], 101)}
                plotting.theory(ax, dense[name], rfe.risk(task, **dense, ridge=scale / 100).total, color="C1")
                plotting.theory(ax, dense[name], rfe.optimal_risk(task, **dense).total, color="C0")
            ax.set_xlabel(labels[name])
            plotting.plain_ticks(ax.xaxis, [1], base=2)
        row[0].set(ylabel=f"risk, {source}", ylim=(0.7 * tuned[source, "P"].min(), None))
    axes[0, 2].legend()


draw_growth()

# %% [markdown]
# **Figure 5.1.** With a tuned ridge the risk falls with samples, features and members, while with a tiny
# ridge it peaks at the interpolation threshold, where samples equal features. Top: Gaussian data, with the
# theory as lines. Bottom: the digits.
#
# The right column has no peak even at the tiny ridge. By eq. (4.2), more members never hurt at any ridge, and
# they help whenever the members differ. It is only the examples and the features that need the tuning.
#
# Here is a way to picture what tuning does. Each fixed ridge gives one curve of risk against size, and the
# tuned risk is the lower envelope of all those curves. The explorer redraws the first two panels of
# Figure 5.1 in this way. Slide the ridge: its curve never dips below the envelope, and touches it wherever
# this ridge is the best one. Then go back to a small ridge, add members, and watch the peak shrink.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axis = np.unique(np.rint(size * 2 ** np.linspace(-3, 3, 61)))
grids = {
    f"samples P, at N = {size}": {"P": axis, "N": size},
    f"features N, at P = {size}": {"P": size, "N": axis},
}


@cache
def envelope(label: str, K: int) -> rfe.Risk:
    return rfe.optimal_risk(task, **grids[label], K=K)


def draw_descent(ridge: float, K: int) -> list[Panel]:
    charts = []
    for label, grid in grids.items():
        fixed = Curve(axis, rfe.risk(task, **grid, K=K, ridge=ridge).total, "this ridge", color="C1")
        lowest = Curve(axis, envelope(label, K).total, "tuned ridge", color="C0")
        charts.append(Panel(label, "risk", [fixed, lowest], log="xy"))
    return charts


def train_descent(trial: int, ridge: float, K: int) -> list[list[Curve]]:
    """The theory only names the best ridge at each size."""
    at = np.isin(axis, size * 2.0 ** np.arange(-3, 4))
    charts = []
    for label, grid in grids.items():
        sizes = {name: values[at] if np.ndim(values) else values for name, values in grid.items()}
        ridges = [ridge, *envelope(label, K).ridge[at]]
        risks = rfe.simulate(task, **sizes, K=K, ridge=ridges, trials=[trial], seed=seed).mse.squeeze().values
        charts.append(
            [Curve(axis[at], risks[:, 0], "this ridge"), Curve(axis[at], risks.diagonal(1), "tuned ridge")]
        )
    return charts


explorer = Explorer(
    draw_descent,
    train_descent,
    ridge=Slider("ridge λ", [1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1], start=1e-4),
    K=Slider("members K", [1, 4, 16], most=np.inf, train_up_to=32),
)
explorer

# %% [markdown]
# ## The paper's figures 1, S1 and S3
#
# The paper tests the theorem on real images: CIFAR-10, as a two-class problem with ReLU features. That
# experiment is too slow to run on this page, so we ran it with [`rfe sweep figure1`](reference/sweeps.md) and
# stored the results.

# %%
by_P = rfe.load_result(verify.stored("figure1a"))
by_N = rfe.load_result(verify.stored("figure1b"))
counts = [1, 2, 4, 8]
rows = {
    "P": [by_P.isel(ensemble=by_P.K == K).squeeze("ensemble") for K in counts],
    "N": [by_N.isel(ensemble=by_N.K == K).squeeze() for K in counts],
}

# %% [markdown]
# The theory is computed here and now, from the task that [chapter 9](09_real_spectra.ipynb) estimates from
# the images. We compare the two at the best ridge, where we ask them to agree within 6%.

# %%
cifar = rfe.load_task(verify.stored("task-cifar10"))


def predict(run: xr.DataArray, ridge: float | None) -> np.ndarray:
    sizes = {name: run[name].values for name in "PNK"}
    return (
        rfe.optimal_risk(cifar, **sizes) if ridge is None else rfe.risk(cifar, **sizes, ridge=ridge)
    ).total


measured = {name: [run.mse.mean("trial").min("ridge") for run in runs] for name, runs in rows.items()}
predicted = {name: [predict(run, None) for run in runs] for name, runs in rows.items()}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
bar = 0.06
assert all(
    verify.within(measured[name], predicted[name], bar, label=f"CIFAR-10, as {name} grows") for name in rows
), "the stored tuned risks are too far from the formula's"


# %% [markdown]
# To test the theorem itself, we count the steps to a larger size at which the tuned risk falls, and do the
# same for two kinds of classification error. None of the other steps raises a loss by more than chance.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def steps_that_fall(loss: str, row: str, axis: int) -> np.ndarray:
    best = np.stack([verify.at_best_ridge(run[loss]) for run in rows[row]], axis=1)  # trial × K × size
    steps = np.diff(best, axis=axis)
    assert np.all(steps.mean(axis=0) < verify.margin(steps)), (
        f"a larger size raises the stored {loss} by more than chance"
    )
    return steps.mean(axis=0).ravel() < 0


# %% jupyter={"source_hidden": true} tags=["hide-input"]
loss_names = {
    "mse": "risk",
    "zero_one_average": "0-1 loss, average score",
    "zero_one_vote": "0-1 loss, majority vote",
}
falls = {}
for loss in loss_names:
    falls[loss] = {row: steps_that_fall(loss, row, axis=2) for row in rows}
    falls[loss]["K"] = np.concatenate([steps_that_fall(loss, row, axis=1) for row in rows])
    print(
        f"{loss_names[loss]}: falls in",
        ", ".join(f"{sum(v)} of {len(v)} steps of {size}" for size, v in falls[loss].items()),
    )

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axis_labels = {"P": "samples P (N = 256)", "N": "features N (P = 256)"}


def mistakes(run: xr.DataArray, ridge: float | None) -> np.ndarray:
    ridges = run.ridge.values if ridge is None else [ridge]
    sizes = {name: run[name].values for name in "PNK"}
    rule = run.name.removeprefix("zero_one_")
    return rfe.error_rate(cifar, **sizes, ridge=np.c_[ridges], rule=rule).min(axis=0)


def draw_row(axes: np.ndarray, name: str, loss: str, ylabel: str) -> None:
    plotting.ridge_family(
        axes, name, [run[loss] for run in rows[name]], predict if loss == "mse" else mistakes
    )
    for ax, count in zip(axes, counts, strict=True):
        ax.set(xlabel=axis_labels[name], title=f"K = {count}", xticks=[10, 100, 1000, 10_000])
    axes[0].set_ylabel(ylabel)


def draw_risks() -> None:
    axes = plotting.panels(4, 2, sharey=True, xscale="log", yscale="log", ylim=(0.5, 5))
    for row, name in zip(axes, rows, strict=True):
        draw_row(row, name, "mse", "risk")
        plotting.plain_ticks(row[0].yaxis, [1, 2, 3, 5, 7])


draw_risks()


# %% [markdown]
# **Figure 5.2.** On CIFAR-10 the risk at a small fixed ridge peaks where samples equal features, while at the
# best ridge it falls steadily with samples (top) and with features (bottom). This is the paper's figure 1,
# with 50 trials. Lines are the theory. Five of the 50 ridges (top) and of the 10 ridges (bottom) are drawn.
# Departures from the paper: we train on 40,000 images and [hold out another 10,000](reference/data.md), and
# the bottom row tests on a fresh 2,000 of those in each trial.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_members() -> None:
    axes = plotting.panels(2, sharey=True, xscale="log", xlabel="members K", ylabel="risk at the best ridge")
    for ax, (name, runs) in zip(axes, rows.items(), strict=True):
        best = np.stack([verify.at_best_ridge(run.mse) for run in runs], axis=1)[..., 1::3]
        lines = np.array(predicted[name])[:, 1::3]
        for i, color in enumerate(plotting.colorbar(ax, runs[0][name][1::3], "")):
            plotting.theory(ax, counts, lines[:, i], color=color)
            plotting.simulation(ax, counts, best[..., i], color=color)
        ax.set_title(f"colour: {axis_labels[name]}")
        plotting.plain_ticks(ax.xaxis, [1], base=2)


draw_members()

# %% [markdown]
# **Figure 5.3.** On CIFAR-10, eight members of 256 features lower the tuned risk less than nine times the
# samples do (left), and with 256 samples they help narrow members but hardly wide ones (right). This is the
# paper's figure S1, from every third size of the runs in Figure 5.2.
#
# Why are these curves so flat? Members remove only variance, and here at least 94% of a tuned member's risk
# is bias. More samples therefore help more than more members do, although their lead is large only while
# samples are few.
#
# That ranking is not a general law. Members win where the variance is a larger part of the risk. According to
# the theory, this happens for narrow members on the same images, and for members of the same width on an easy
# task.

# %%
options = {"P": [256, 256, 9 * 256], "K": [1, 8, 1]}
contests = {
    "CIFAR-10, N = 16": rfe.optimal_risk(cifar, N=16, **options).total,
    "α = 1.5, r = 1.2, no noise, N = 256": rfe.optimal_risk(rfe.power_law(1.5, 1.2), N=256, **options).total,
}
for setting, (one, members, samples) in contests.items():
    print(f"{setting}: risk {one:.3g}; with 8 members {members:.3g}; with 9 times the samples {samples:.3g}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for contest, (_, with_members, with_samples) in contests.items():
    assert with_members < with_samples, f"{contest}: more members do not beat more samples"


# %% [markdown]
# On a classification task, we usually care more about the share of wrong answers, the 0-1 loss, than about
# the squared error. An ensemble can answer with the sign of its average score, or by a majority vote. The
# theorem covers neither, but the measured curves behave in the same way.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_mistakes() -> None:
    axes = plotting.panels(4, 4, sharey=True, xscale="log", ylim=(0.17, 0.52))
    losses = list(loss_names)[1:]
    for row, (name, loss) in zip(axes, [(name, loss) for name in rows for loss in losses], strict=True):
        draw_row(row, name, loss, loss_names[loss])


draw_mistakes()

# %% [markdown]
# **Figure 5.4.** At the best ridge, both 0-1 losses also fall with samples (top two rows) and, up to chance,
# with features (bottom two). This is the paper's figure S3, from the runs in Figure 5.2, with the ridge
# chosen for each loss. The paper has no theory for these losses; the lines are the forecast of [chapter
# 13](13_error_rates.ipynb#More-or-fewer-examples).
#
# ## Where it stops holding
#
# **The ridge must be tuned anew at each size.** At a fixed ridge, more examples or more features can hurt.
#
# **Growing does not always strictly help.** [Pure noise, or a low rank, can give ties](11_limits.ipynb#Ties).
# For example, with no ridge and a rank below both $P$ and $N$, every member is least squares on all the
# modes. The members are then identical, so adding more changes nothing, and there is no peak where samples
# equal features. An infinite size can give a tie too: more members do nothing if they are infinitely wide.
#
# **The theorem is about the squared error**, as the Gaussian model's formula gives it. That the error rates
# of classification also fall is a measurement on these images, and we have not proved it.
#
# ## Summary
#
# - To compare two sizes, hold $\kappa$ fixed instead of the ridge. The risk then takes the closed form of
#   eq. (5.1), a bias $B$ plus a variance.
# - Each member gives up $N_0$ features as an overhead, which we call the entry fee. Only the rest lower its
#   variance.
# - A larger ensemble can copy a smaller one's $\kappa$, and does at least as well there. So with a tuned
#   ridge, more examples, more features and more members never hurt.
# - Trained ensembles agree, on Gaussian data, on the digits and on CIFAR-10.
#
# ## Exercises
#
# **1.** The proof lets the larger model copy $\kappa$. Find the ridge that it needs when $P$ doubles, and
# confirm that the risk falls, even where doubling $P$ at the old ridge hurts.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# By eq. (3.7), at fixed $\kappa$ and $N$ the ridge is proportional to $P - \mathrm{Df}_1$. So a positive
# ridge must become
#
# $$ \lambda' = \lambda\, \frac{2P - \mathrm{Df}_1}{P - \mathrm{Df}_1}. $$
#
# Take this chapter's power law with infinitely many modes, $P = 50$, $N = 100$ and $\lambda = 10^{-4}$. The
# risk is 0.160. Doubling $P$ at that ridge lands on the peak, where it is 1.218. At the ridge $\lambda'$,
# which is 0.101, it falls to **0.092**.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
noisy = rfe.power_law(1.5, 0.5, noise_var=0.05)
before = rfe.risk(noisy, P=50, N=100, ridge=1e-4)
learned = sum(noisy.sums(before.kappa)[:2])
kept = rfe.risk(noisy, P=100, N=100, ridge=before.ridge)
copied = rfe.risk(noisy, P=100, N=100, ridge=before.ridge * (100 - learned) / (50 - learned))
assert np.isclose(copied.kappa, before.kappa), "the new ridge does not keep κ"
assert copied.total < before.total < kept.total, "doubling P should help at the new ridge and hurt at the old"

# %% [markdown]
# **2.** With very many examples and a fixed $\kappa$, what do $B$, $C$ and $N_0$ become?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Let $P \to \infty$ in eq. (5.2). Every term with $P - b$ below it and no $P$ above it vanishes, which leaves
# $B = U$, $C = dV$ and $N_0 = b$. So
#
# $$ E^K = U + \frac{d\,V}{K\,(N - b)}. $$
#
# The feedback from the examples is gone. For one member this is the risk with unlimited examples of
# eq. (3.9).
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
assert [sp.limit(part, P, sp.oo) for part in (B, C, N_0)] == [U, d * V, b], (
    "the limits of B, C and N₀ are not U, dV and b"
)

# %% [markdown] tags=["remove-cell"]
# Next: [6. No free lunch](06_no_free_lunch.ipynb)
