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
# # 7. When splitting is nearly free
#
# The single model always wins, but by how much? If the margin is tiny, an ensemble is the better buy, since its members train
# in parallel.
#
# This chapter treats **overparameterized** members, which have more features than there are examples: $N > P$. We will find
# that their risk depends on $K$ and $N$ almost only through the budget $KN$, first by an expansion, then exactly, and last
# as a guarantee.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.8
modes = 200  # must exceed P
P = 20
trials = 150
random_tasks = 40

# %%
import numpy as np
import sympy as sp

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes)
eta, w_bar = task.eigenvalues, task.weights

# %% [markdown]
# ## No ridge: an exact formula
#
# With $\lambda = 0$, and both $N$ and the rank above $P$, the examples are the scarce resource. By Proposition 1, $\kappa$
# then takes the value
# $\kappa_*$ at which $\mathrm{Df}_1 = P$, whatever $N$ is. Put $P = b + d$ into eq. (5.2). The entry fee becomes $N_0 = P$,
# and $C = P(U + V)$. So eq. (6.1) reads
#
# $$ E^K = \frac{P\,U}{d} + \frac{P\,(U + V)}{M - KP}, \qquad \text{at } \lambda = 0,\ N > P. \tag{7.1} $$
#
# The first term is the risk of the infinitely wide model. The second is the price of finite width, and it knows about $K$
# only through the fees $KP$. When those are a small part of the budget, only $M$ is left.
#
# ## A small ridge: the expansion
#
# Now switch on a small ridge, and as the paper does, take $\sigma^2 = 0$. Alongside
# $\mathrm{Df}_j = \sum_t q_t^j$ we need the sums $\mathrm{tf}_j = \sum_t \bar w_t^2 q_t^j$. Since
# $\eta_t(1 - q_t) = \kappa q_t$, our sums are
#
# $$ U = \kappa\,(\mathrm{tf}_1 - \mathrm{tf}_2), \qquad V = \kappa\,\mathrm{tf}_2. $$
#
# > **Proposition 4 (the paper's eq. 24).** For a rank above $P$ and no noise, with every sum taken at $\kappa_*$,
# >
# > $$ E^K = \frac{P \kappa_* (\mathrm{tf}_1 - \mathrm{tf}_2)}{P - \mathrm{Df}_2} + \lambda F + \frac{P \kappa_*\, \mathrm{tf}_1}{KN} + O\Big(\lambda^2, \frac{\lambda}{N}, \frac{1}{N^2}\Big), \tag{7.2} $$
# >
# > $$ F = 2P\, \frac{(\mathrm{tf}_2 - \mathrm{tf}_3)(P - \mathrm{Df}_2) - (\mathrm{tf}_1 - \mathrm{tf}_2)(\mathrm{Df}_2 - \mathrm{Df}_3)}{(P - \mathrm{Df}_2)^3}. \tag{7.3} $$
#
# *Proof.* The risk is a smooth function of $\lambda$ and $1/N$ near zero, so we need its value and two slopes. The first and
# third terms are eq. (7.1), expanded in $1/N$. The slope in $\lambda$ may be taken at $N = \infty$, where the risk is the
# bias $B = PU/(P - b)$ and the ridge acts only by moving $\kappa$.
#
# *How far $\kappa$ moves.* At $N = \infty$, $\lambda = \kappa(P - \mathrm{Df}_1)$. Write a dot for $\partial/\partial\log\kappa$. From
# $\dot q = -q(1 - q)$ we have $\dot{\mathrm{Df}}_1 = -d$, so at $\kappa_*$, $\dot\lambda = \kappa_* d$, with $d = P - \mathrm{Df}_2$.
#
# *How the bias responds.* The same rule gives $\dot U = 2\kappa(\mathrm{tf}_2 - \mathrm{tf}_3)$ and
# $\dot b = -2(\mathrm{Df}_2 - \mathrm{Df}_3)$. So $\dot B = P(\dot U d + U \dot b)/d^2$, and $F = \dot B/\dot\lambda$ is
# eq. (7.3). ∎
#
# The two terms of $F$ pull against each other. A ridge leaves more of the target unlearned, but it also weakens the
# feedback from the examples. If the second wins, $F < 0$, and some ridge helps even without noise.
#
# SymPy repeats the calculation. It first checks the rule for differentiating $q^j$ on one mode, and then applies it to the sums.

# %%
e, k, w, j, n, samples, members = sp.symbols("eta kappa w j n P K", positive=True)
q = e / (e + k)
assert sp.simplify(k * (q**j).diff(k) + j * (q**j - q ** (j + 1))) == 0
assert verify.identical(w**2 * e * (1 - q) ** 2, k * w**2 * (q - q**2))  # U
assert verify.identical(w**2 * e * q * (1 - q), k * w**2 * q**2)  # V

Df, tf = (dict(enumerate(sp.symbols(f"{name}1:4"), 1)) for name in ("Df", "tf"))


def dot(f: sp.Expr) -> sp.Expr:
    """d/d log κ, by the chain rule through each sum."""
    return k * f.diff(k) - sum(j * (s[j] - s[j + 1]) * f.diff(s[j]) for s in (Df, tf) for j in (1, 2))


b, d, U, V = Df[2], Df[1] - Df[2], k * (tf[1] - tf[2]), k * tf[2]
B = samples * U / (samples - b)
C, N_0 = d * (samples * V + d * B) / (samples - b), b + d**2 / (samples - b)  # eq. (5.2)
at_star = {Df[1]: samples}

gap = samples - Df[2]
F = 2 * samples * ((tf[2] - tf[3]) * gap - (tf[1] - tf[2]) * (Df[2] - Df[3])) / gap**3

assert verify.identical(N_0.subs(at_star), samples)
assert verify.identical(C.subs(at_star), samples * k * tf[1])
assert verify.identical((dot(B) / dot(k * (samples - Df[1]))).subs(at_star), F)

# %% [markdown]
# Now in numbers, against the full theory. Equation (7.1) should be exact.

# %%
kappa_star = rfe.risk(task, P=P, N=np.inf, ridge=0).kappa
fractions = eta / (eta + kappa_star)
values = {k: kappa_star, samples: P}
for order in (1, 2, 3):
    values |= {Df[order]: np.sum(fractions**order), tf[order]: w_bar**2 @ fractions**order}
kernel_risk, ridge_slope, width_cost = (float(term.subs(values)) for term in (B, F, samples * k * tf[1]))
print(f"E ≈ {kernel_risk:.5g} + {ridge_slope:.5g} λ + {width_cost:.5g}/(KN), at κ* = {kappa_star:.5g}")

N, K = P * np.array([1.1, 2, 50]), np.array([1, 7, 3])
exact = kernel_risk + width_cost / (K * N - K * P)
assert np.allclose(exact, rfe.risk(task, P=P, N=N, K=K, ridge=0).total, rtol=1e-8, atol=0)

# %% [markdown]
# The remainder of eq. (7.2) should be of second order. So we shrink $\lambda$ and $1/N$ together, in proportion to one small
# number $\epsilon$, and read off the exponent of what is left. A mistake in either first-order term would leave a remainder
# of order $\epsilon$, and we drop each in turn to show that the test would notice.

# %%
epsilon = np.logspace(-5, -1, 9)
small_ridge, large_N = epsilon * kappa_star * P, P / epsilon
full = rfe.risk(task, P=P, N=large_N, K=2, ridge=small_ridge).total
ridge_term, width_term = small_ridge * ridge_slope, width_cost / (2 * large_N)

remainders = {
    "without the width term": abs(full - kernel_risk - ridge_term),
    "without the ridge term": abs(full - kernel_risk - width_term),
    "all of eq. (7.2)": abs(full - kernel_risk - ridge_term - width_term),
}
orders = [np.log10(remainder[2] / remainder[0]) for remainder in remainders.values()]  # over the last decade
print("orders of the remainders:", np.round(orders, 3))

# F vanishes if the target's power is proportional to the eigenvalues, and then its term is not missed.
F_matters = abs(ridge_term[2]) > 10 * remainders["all of eq. (7.2)"][2]
assert np.rint(orders[0]) == 1 and np.rint(orders[2]) == 2
assert np.rint(orders[1]) == 1 or not F_matters

# %% [markdown]
# ## The collapse onto KN
#
# If only the budget matters, then ensembles of different shapes should fall on one curve when plotted against $M$. We
# simulate ridgeless ensembles with one to eight members, down to $N = 2P$, and compare with eq. (7.1).

# %%
K, M = (grid.ravel() for grid in np.meshgrid([1, 2, 4, 8], P * 2 ** np.arange(1, 8)))
K, M = K[M // K > P], M[M // K > P]
simulated = rfe.simulate(task, P=P, N=M // K, K=K, ridge=0, trials=trials, seed=seed).mse.squeeze()

allowance = verify.finite_size(task, P=P, N=M // K, kappa=kappa_star)
assert verify.agrees(
    simulated, kernel_risk + width_cost / (M - K * P), allowance=allowance, label="ridgeless"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
left, right = plotting.panels(2, xscale="log", yscale="log")
for label, remainder in remainders.items():
    plotting.theory(left, epsilon, remainder, label=label)
plotting.reference(left, epsilon, 0.1 * remainder[0] * (epsilon / epsilon[0]) ** 2, label="slope 2")
left.set(xlabel="size ε of λ and 1/N", ylabel="error of the expansion")
dense = P * np.geomspace(1.5, 150, 100)
for count, color in zip([1, 2, 4, 8], plotting.shades(4), strict=True):
    wide = dense[dense > 1.4 * count * P]
    plotting.theory(
        right, wide, kernel_risk + width_cost / (wide - count * P), color=color, label=f"K = {count}"
    )
    plotting.simulation(right, M[count == K], simulated[:, count == K], color=color)
plotting.reference(right, dense, kernel_risk + width_cost / dense, label="eq. (7.2)")
right.set(xlabel="budget M = KN", ylabel="risk")
plotting.plain_ticks(right.yaxis)
_ = left.legend(), right.legend()

# %% [markdown]
# **Figure 7.1.** The error of the expansion falls with slope two (left), and the risks of ensembles of every size merge into
# one curve of the budget (right). Coloured lines on the right are eq. (7.1), and markers are simulations. Each ensemble
# peels away from the common curve as its members narrow towards $N = P$.
#
# ## A guarantee at the tuned ridge
#
# The expansion speaks for the tuned risk only if the best ridge is small, and with noisy labels it is not. The paper leaves
# that case open. The closed form settles it, for any task and any noise.
#
# > **Proposition 5 (near-optimality).** Let $N = M/K > P$, and let $\mathrm{Var}_1$ be the variance of the tuned single model
# > of $M$ features. Then
# >
# > $$ 0 \le E_*(P, N, K) - E_*(P, M, 1) \le \mathrm{Var}_1\, \frac{(K - 1)\,P}{M - KP}. \tag{7.4} $$
#
# *Proof.* The left inequality is Proposition 3. For the right one, note that both models have $\min(P, N) = P$, so they can
# reach the same values of $\kappa$. Let the ensemble copy the single model's best $\kappa$. By eq. (6.2), and because
# $\mathrm{Var}_1 = C/(M - N_0)$, it then loses exactly $\mathrm{Var}_1 (K - 1) N_0/(M - K N_0)$. This grows with $N_0$, and
# $N_0 \le \mathrm{Df}_1 \le P$ by Proposition 2. Tuning the ensemble's own ridge can only reduce the loss. ∎
#
# As $\mathrm{Var}_1$ is part of the single model's risk, we get a rule that needs no knowledge of the task: **splitting raises
# the tuned risk by a fraction of less than $P/(N - P)$.** Members eleven times as wide as the training set lose under 10%, and
# usually far less.

# %%
fee, scale, extra, spare = sp.symbols("N_0 C extra spare", positive=True)
count, examples = 1 + extra, fee + spare  # K > 1 and P > N₀
budget = count * (examples + n)  # N > P

variance_1 = scale / (budget - fee)
loss = scale / (budget - count * fee) - variance_1
assert verify.identical(loss, variance_1 * (count - 1) * fee / (budget - count * fee))
assert verify.positive(variance_1 * (count - 1) * examples / (budget - count * examples) - loss)
assert verify.positive(examples / n - (count - 1) * examples / (budget - count * examples))

# %% [markdown]
# We search random tasks for a violation. We also check that the bound cannot be improved: it is met exactly when both models
# are best with no ridge, as they are on an easy task once the members are wide enough.


# %%
def loss_and_bound(task: rfe.Task, P: np.ndarray, N: np.ndarray, K: np.ndarray) -> tuple[np.ndarray, ...]:
    """The middle and the right side of eq. (7.4), as fractions of the single model's risk."""
    one, many = rfe.optimal_risk(task, P=P, N=K * N), rfe.optimal_risk(task, P=P, N=N, K=K)
    unit = np.where(one.total > 0, one.total, 1)
    return (many.total - one.total) / unit, one.variance * (K - 1) * P / (K * N - K * P) / unit


for _ in range(random_tasks):
    P_, width_ratio, K_ = np.exp(rng.uniform(0.01, [5, 4, 4], (10, 3))).T
    lost, bound = loss_and_bound(verify.random_task(rng), P_, P_ * width_ratio, K_)
    assert np.all((lost > -1e-9) & (lost < bound + 1e-9))

lost, bound = loss_and_bound(rfe.power_law(1.5, 1.2), P=50, N=100_000, K=4)
print(f"on an easy task the loss is {lost:.4%} and the bound {bound:.4%}")
assert np.isclose(lost, bound, rtol=1e-4, atol=0)

# %% [markdown]
# The explorer shows how far the tuned risk exceeds that of the infinitely wide model. To the right of $M = KP$, the
# ensemble's curve runs into the single model's, squeezed by
# the bound. Add noise and they merge even sooner: a larger ridge lowers the entry fee.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
budgets = np.geomspace(64, 2**16, 41)
noise_levels = [0, 0.01, 0.1]
noisy = {level: rfe.power_law(alpha, r, noise_var=level) for level in noise_levels}
singles = {(P, level): rfe.optimal_risk(noisy[level], P=P, N=budgets) for P in (30, 300) for level in noisy}
limits = {(P, level): rfe.optimal_risk(noisy[level], P=P, N=np.inf).total for P, level in singles}


def draw_collapse(K: int, P: int, noise_var: float) -> list[Panel]:
    one, many = singles[P, noise_var], rfe.optimal_risk(noisy[noise_var], P=P, N=budgets / K, K=K)
    bound = one.total + one.variance * (K - 1) * P / np.where(budgets > 1.1 * K * P, budgets - K * P, np.nan)
    limit = limits[P, noise_var]
    curves = [
        Curve(budgets, one.total / limit - 1, "one model"),
        Curve(budgets, many.total / limit - 1, f"{K} members"),
        Curve(budgets, bound / limit - 1, "bound (7.4)", "reference"),
    ]
    return [Panel("budget M = KN", "excess risk, as a fraction", curves, log="xy", ylim=(1e-4, 100))]


Explorer(
    draw_collapse,
    K=Slider("members K", [2, 4, 8, 16, 32], start=8),
    P=Slider("samples P", [30, 300]),
    noise_var=Slider("noise variance σ²", noise_levels),
)

# %% [markdown]
# ## The paper's figure S2
#
# Turn the question round. How many members of width $N$, call it $K_*$, match one tuned model of $M = 2048$ features? Corollary 5.5 says
# at least $M/N$. Equation (6.1) gives a ceiling too: for $N > P$, copying $\kappa$ and using $N_0 \le P$ shows that
# $(M - P)/(N - P)$ members are enough. When $N \gg P$ the two meet.
#
# By eq. (4.2), the members needed at one ridge are $\mathrm{Var}/(\text{target} - \mathrm{Bias}^2)$, and $K_*$ is the least of that over
# the ridge.

# %%
tasks = {"power law": rfe.power_law(1.2, 1.0), "CIFAR-10": rfe.load_task(verify.stored("task-cifar10"))}
sample_sizes, widths = np.array([[32], [128], [512], [4096]]), np.geomspace(32, 2048, 19)
ridges = np.append(0, np.logspace(-5, 1, 150))[:, None, None]

matching = {}
for name, example in tasks.items():
    single = rfe.optimal_risk(example, P=sample_sizes, N=2048)
    learned = sum(example.sums(single.kappa)[:2])
    copying = np.maximum(single.kappa * (sample_sizes - learned) * (1 - learned / widths), 0)  # eq. (3.7)
    member = rfe.risk(example, P=sample_sizes, N=widths, ridge=[copying, *(ridges + 0 * copying)])
    room = np.where(member.bias < single.total, single.total - member.bias, np.nan)
    matching[name] = np.fmin.reduce(member.variance / room)  # NaN where no number of members is enough

    spent = matching[name] * widths / 2048  # K*N/M
    wide = widths >= 2 * sample_sizes
    ceiling = (2048 - sample_sizes) / np.where(wide, widths - sample_sizes, np.nan)
    assert np.nanmin(spent) > 1 - 1e-9
    assert np.all(matching[name][wide] < ceiling[wide] * (1 + 1e-6))
    print(f"{name}: K*N/M is at most {spent[widths >= 8 * sample_sizes].max():.2f} where N ≥ 8P")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
axes = plotting.panels(3, 2, xscale="log", yscale="log")
counts, shown = np.geomspace(1, 128, 22), 2 ** np.arange(6, 12)
for (*pair, last), (name, example) in zip(axes, tasks.items(), strict=True):
    for ax, count in zip(pair, [32, 4096], strict=True):
        curves = rfe.optimal_risk(example, P=count, N=shown[:, None], K=counts).total
        for width, curve, color in zip(shown, curves, plotting.shades(6), strict=True):
            plotting.theory(ax, counts, curve, color=color, label=f"N = {width}")
        plotting.reference(ax, counts[[0, -1]], curves[-1, [0, 0]])
        ax.set(
            xlabel="members K",
            title=f"{name}, P = {count}",
            yscale="log" if np.ptp(np.log(curves)) > 2 else "linear",
        )
        plotting.plain_ticks(ax.xaxis, [1], base=4)
    pair[0].set_ylabel("tuned risk")
    for count, curve, color in zip(sample_sizes.flat, matching[name], plotting.COLORS, strict=False):
        plotting.theory(last, widths, curve, color=color, label=f"P = {count}")
    plotting.reference(last, widths, 2048 / widths, label="KN = M")
    last.set(xlabel="features each, N", ylabel="members needed, K*", title=name, ylim=(0.8, 500))
_ = axes[1, 0].legend(), axes[0, 2].legend()

# %% [markdown]
# **Figure 7.2.** Narrow members need a large ensemble to reach the dashed risk of one model of 2,048 features, or never
# reach it (left and middle). The number needed hugs the line KN = M while members are much wider than the entry fee, which
# is at most $P$ and can be far less (right). This is the paper's figure S2: theory only,
# for the power law with $\alpha = 1.2$ and $r = 1$ (top) and for the CIFAR-10 task of [chapter 9](09_real_spectra.ipynb) (bottom). The sample
# sizes are our choice. A curve on the right ends where no number of members is enough.

# %% [markdown]
# ## Where it stops holding
#
# All of this needs $N > P$. With a large training set that is out of reach, and the members are **underparameterized**.
# [Chapter 8](08_scaling_laws.ipynb) takes up that case. Note too that a small loss from *splitting* does not mean a small loss
# from *finite width*: on an easy task the $1/(KN)$ term of eq. (7.2)
# [can dwarf the first term](11_limits.ipynb#many-features-may-not-be-enough).
#
# ## Exercises
#
# **1.** Derive the counterpart of eq. (7.1) for one ridgeless model with $N < P$.

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Now Df₁ = N. Put N = b + d into eq. (5.1): E¹ = P(U + V)/(P − N), with the sums taken where Df₁ = N.
assert verify.identical(B + C / (Df[1] - N_0), samples * (U + V) / (samples - Df[1]))

narrow = rfe.risk(task, P=P, N=P / 2, ridge=0)
sums = task.sums(narrow.kappa)
assert np.isclose(narrow.total, P * (sums.U + sums.V) / (P - P / 2), atol=0)

# %% [markdown]
# **2.** Find a noiseless task on which a small ridge helps the infinitely wide model.

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# A hard task: its many unlearnable modes act as noise, so F < 0.
for source in (0.05, 1.0):
    without, small = rfe.risk(rfe.power_law(2, source), P=50, N=np.inf, ridge=[0, 1e-7]).total
    print(f"r = {source}: F ≈ {(small - without) / 1e-7:+.3g}")
    assert (small < without) == (source == 0.05)
