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
# # 7. When splitting is nearly free
#
# At the tuned ridge no split beats the single model, but how much does a split lose? The answer matters in
# practice. Members train in parallel and each needs less memory, so if the loss is tiny, an ensemble can be
# the better buy. This chapter treats **overparameterized** members, which have more features than there are
# examples: $N > P$.
#
# **You need** the closed form of eq. (5.1) and the [price of
# splitting](06_no_free_lunch.ipynb#The-price-of-splitting). **You will learn** that when members are much
# wider than $P$, the risk depends on $K$ and $N$ almost only through the budget $KN$, and how to bound what a
# split can cost without knowing the task.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.8
modes = 200  # must exceed P
P = 20
trials = 150
random_tasks = 40

# %%
from functools import cache

import numpy as np
import sympy as sp

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils import symbolic as sym
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes)

# %% [markdown]
# ## The result
#
# Splitting a budget into members wider than $P$ raises the tuned risk by a fraction of at most $P/(N - P)$.
# So members that are much wider than the training set lose almost nothing.
#
# The reason is short. Chapter 6 traced the whole cost of splitting to the $N_0$ features that each member
# gives up, which we call its *entry fee*. That fee is at most the number of modes that the member learns, and
# $P$ examples cannot teach more than $P$ modes. So the fee never exceeds $P$, however wide the member is, and
# a very wide member hardly notices it.
#
# We make this precise in three ways. With no ridge there is an exact formula. With a small ridge there is an
# expansion, which is the paper's result. And at the tuned ridge there is the guarantee just stated.
#
# ## No ridge: an exact formula
#
# Start with $\lambda = 0$, and let both $N$ and the task's rank exceed $P$. Each member is then beyond the
# interpolation threshold, and fits its training labels exactly. The examples are the scarce resource, and the
# member uses all of them: by Proposition 1, its effective regularization $\kappa$ settles at the value
# $\kappa_*$ at which $\mathrm{Df}_1 = P$, whatever $N$ is. This is that proposition's floor $\kappa_0$. The
# star is the paper's, and here it does not mean tuned.
#
# Since $\mathrm{Df}_1 = b + d$, this means that $P - b = d$. The three numbers of eq. (5.2) then simplify to
#
# $$ B = \frac{P\,U}{d}, \qquad C = P\,(U + V), \qquad N_0 = b + d = P. $$
#
# The entry fee is exactly one feature for each example, and eq. (6.1) reads
#
# $$ E^K = \frac{P\,U}{d} + \frac{P\,(U + V)}{M - KP}. \tag{7.1} $$
#
# The first term is the risk of the infinitely wide model, which is ridgeless kernel regression. The second is
# the price of finite width, and $K$ enters it only through the fees $KP$. When those are a small part of the
# budget we can drop them, and the risk depends on $M$ alone.
#
# **The running example.** Take our 20 equal modes, but now with only $P = 10$ examples. With no ridge,
# $\mathrm{Df}_1 = 20\,q = P$, so each mode is half learned, and $\kappa_* = 1/20$ is the same $\kappa$ as in
# the earlier chapters. The sums are therefore still $b = d = 5$ and $U = V = 1/4$. They give $B = 0.5$,
# $C = 5$ and $N_0 = 10$, so
#
# $$ E^K = 0.5 + \frac{5}{M - 10K}. $$
#
# At $M = 60$ the split is costly: one model has the risk 0.6, while four members of 15 features have 0.75. At
# $M = 600$ the same fees hardly matter, and the two risks are 0.5085 and 0.5089. Here is eq. (7.1) in code.


# %%
def ridgeless(task: rfe.Task, P: int, M: np.ndarray, K: np.ndarray) -> np.ndarray:
    """Eq. (7.1)."""
    _, d, U, V = task.sums(rfe.risk(task, P=P, N=np.inf, ridge=0).kappa)
    return P * U / d + P * (U + V) / (M - K * P)


equal_modes = rfe.spectrum(np.full(20, 1 / 20), np.ones(20))
for features in (60, 600):
    print(
        f"M = {features}, one model and four members:",
        ridgeless(equal_modes, 10, features, np.array([1, 4])).round(4),
    )

# %% jupyter={"source_hidden": true} tags=["hide-input"]
some_N = P * np.array([1.1, 2, 50])
some_K = np.array([1, 7, 3])
in_full = rfe.risk(task, P=P, N=some_N, K=some_K, ridge=0).total
assert np.allclose(ridgeless(task, P, some_K * some_N, some_K), in_full, rtol=1e-8, atol=0), (
    "eq. (7.1) differs from rfe.risk"
)

# %% [markdown]
# ## A small ridge: the expansion
#
# Does a ridge spoil this? The paper answers by expanding the risk about the ridgeless, infinitely wide model,
# for labels without noise. To state its formula we need its symbols. Alongside the degrees of freedom
# $\mathrm{Df}_j = \sum_t q_t^j$, it uses the sums $\mathrm{tf}_j = \sum_t \bar w_t^2 q_t^j$, which weight
# each mode by the target. Since $\eta_t(1 - q_t) = \kappa q_t$, our two sums over the target become
#
# $$ U = \kappa\,(\mathrm{tf}_1 - \mathrm{tf}_2), \qquad V = \kappa\,\mathrm{tf}_2. $$
#
# > **Proposition 4 (the paper's eq. 24).** Let $\mathrm{rank} > P$, let $\sigma^2 = 0$, and take every sum at
# > $\kappa_*$. Then
# >
# > $$ E^K = \frac{P \kappa_* (\mathrm{tf}_1 - \mathrm{tf}_2)}{P - \mathrm{Df}_2} + \lambda F + \frac{P \kappa_*\, \mathrm{tf}_1}{KN} + O\Big(\lambda^2, \frac{\lambda}{N}, \frac{1}{N^2}\Big), \tag{7.2} $$
# >
# > $$ F = 2P\, \frac{(\mathrm{tf}_2 - \mathrm{tf}_3)(P - \mathrm{Df}_2) - (\mathrm{tf}_1 - \mathrm{tf}_2)(\mathrm{Df}_2 - \mathrm{Df}_3)}{(P - \mathrm{Df}_2)^3}. \tag{7.3} $$
#
# Read eq. (7.2) from left to right. The first term is the risk of the ridgeless kernel, the second is the
# effect of the ridge, and the third is the effect of finite width. The point is that $K$ and $N$ appear in it
# only as the product $KN$. One wide model and an ensemble of the same budget therefore differ only in the
# remainder. The $O$ means that, for a given task and $P$, this remainder is at most a constant times the
# largest of its arguments.
#
# *Proof.* The risk is a smooth function of $\lambda$ and $1/N$ near zero, so eq. (7.2) is a Taylor expansion.
# We need the value at zero and two slopes.
#
# **Step 1: the value, and the slope in $1/N$.** For these we may set $\lambda = 0$ and use eq. (7.1). Its
# first term is the first term of eq. (7.2), because $d = P - \mathrm{Df}_2$ at $\kappa_*$. Its second term is
#
# $$ \frac{P\,(U + V)}{KN - KP} = \frac{P \kappa_*\, \mathrm{tf}_1}{KN}\; \frac{1}{1 - P/N}, $$
#
# and replacing the last factor by one makes an error of order $1/N^2$.
#
# **Step 2: how far a ridge moves $\kappa$.** For the slope in $\lambda$ we may set $N = \infty$. The risk is
# then the bias $B = PU/(P - b)$, which feels the ridge only through $\kappa$, so we use the chain rule. Write
# a dot for the derivative in $\log\kappa$. One mode has $\dot q = -q(1 - q)$, and summing over the modes
# shows that $\mathrm{Df}_1$ has the derivative $-d$. At infinite width the self-consistent equation,
# eq. (3.7), is $\lambda = \kappa(P - \mathrm{Df}_1)$. Its bracket vanishes at $\kappa_*$, so the product rule
# leaves just $\dot\lambda = \kappa_* d$.
#
# **Step 3: how the bias responds.** The same rule for $\dot q$ gives
# $\dot U = 2\kappa(\mathrm{tf}_2 - \mathrm{tf}_3)$ and $\dot b = -2(\mathrm{Df}_2 - \mathrm{Df}_3)$. By the
# quotient rule, $\dot B = P(\dot U d + U \dot b)/d^2$ at $\kappa_*$. The slope that we want is
# $F = \dot B/\dot\lambda$, and writing it out gives eq. (7.3). ∎
#
# The two terms of $F$ pull against each other. A ridge leaves more of the target unlearned, which raises $U$.
# But it also lowers $b$, and with it the factor by which a finite sample amplifies that error. If the second
# effect wins, then $F < 0$, and a little ridge helps the infinitely wide model even without noise.
#
# SymPy can repeat the calculation. We teach it how to differentiate the sums, and ask it for the slope.

# %%
eta, kappa, j = sp.symbols("eta kappa j", positive=True)
Df = {order: sp.Symbol(f"Df{order}") for order in (1, 2, 3)}
tf = {order: sp.Symbol(f"tf{order}") for order in (1, 2, 3)}
in_tf = {sym.b: Df[2], sym.d: Df[1] - Df[2], sym.U: kappa * (tf[1] - tf[2]), sym.V: kappa * tf[2]}
at_star = {Df[1]: sym.P}


def dot(f: sp.Expr) -> sp.Expr:
    """d/d log κ, by the chain rule through each sum."""
    return kappa * f.diff(kappa) - sum(j * (s[j] - s[j + 1]) * f.diff(s[j]) for s in (Df, tf) for j in (1, 2))


B = sym.B.subs(in_tf)
C = sym.C.subs(in_tf).subs(at_star)
derived = (dot(B) / dot(kappa * (sym.P - Df[1]))).subs(at_star)  # the chain rule of steps 2 and 3

gap = sym.P - Df[2]
F = 2 * sym.P * ((tf[2] - tf[3]) * gap - (tf[1] - tf[2]) * (Df[2] - Df[3])) / gap**3  # eq. (7.3)
sp.simplify(derived - F)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
q = eta / (eta + kappa)
assert sp.simplify(kappa * (q**j).diff(kappa) + j * (q**j - q ** (j + 1))) == 0, (
    "the derivative of qʲ in log κ is not −j(qʲ − qʲ⁺¹)"
)
assert verify.identical(eta * (1 - q) ** 2, kappa * (q - q**2)), "U differs from κ(tf₁ − tf₂)"
assert verify.identical(eta * q * (1 - q), kappa * q**2), "V differs from κ tf₂"

assert verify.identical(sym.N_0.subs(in_tf).subs(at_star), sym.P), (
    "with no ridge, the entry fee differs from P"
)
assert verify.identical(C, sym.P * kappa * tf[1]), "with no ridge, C differs from Pκ tf₁"
assert verify.identical(derived, F), "the bias's slope in the ridge differs from eq. (7.3)"

# %% [markdown]
# SymPy finds no difference from eq. (7.3). Now we evaluate the three terms of the expansion on a power-law
# task.

# %%
kappa_star = rfe.risk(task, P=P, N=np.inf, ridge=0).kappa
fractions = task.eigenvalues / (task.eigenvalues + kappa_star)
values = {kappa: kappa_star, sym.P: P}
for order in (1, 2, 3):
    values[Df[order]] = np.sum(fractions**order)
    values[tf[order]] = task.weights**2 @ fractions**order

kernel_risk = float(B.subs(values))
ridge_slope = float(F.subs(values))
width_cost = float(C.subs(values))
print(f"E ≈ {kernel_risk:.5g} + {ridge_slope:.5g} λ + {width_cost:.5g}/(KN), at κ* = {kappa_star:.5g}")

# %% [markdown]
# How good is the expansion? We shrink $\lambda$ and $1/N$ together, in proportion to one small number
# $\epsilon$, and compare it with the full risk formula. If both slopes are right, the error should fall as
# $\epsilon^2$. If we leave either term out, it should fall only as $\epsilon$.

# %%
epsilon = np.logspace(-5, -1, 9)
small_ridge = epsilon * kappa_star * P
large_N = P / epsilon

beyond_kernel = rfe.risk(task, P=P, N=large_N, K=2, ridge=small_ridge).total - kernel_risk
ridge_term = small_ridge * ridge_slope
width_term = width_cost / (2 * large_N)

# %%
remainders = {
    "without the width term": abs(beyond_kernel - ridge_term),
    "without the ridge term": abs(beyond_kernel - width_term),
    "all of eq. (7.2)": abs(beyond_kernel - ridge_term - width_term),
}
orders = [np.log10(remainder[2] / remainder[0]) for remainder in remainders.values()]  # over the last decade
print("orders of the remainders:", np.round(orders, 3))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# F vanishes if the target's power is proportional to the eigenvalues, and then its term is not missed.
F_matters = abs(ridge_term[2]) > 10 * remainders["all of eq. (7.2)"][2]
assert np.rint(orders[0]) == 1 and np.rint(orders[2]) == 2, (
    "the remainder should be of order 2, and of 1 without the width term"
)
assert np.rint(orders[1]) == 1 or not F_matters, "without the ridge term, the remainder is not of order 1"

# %% [markdown]
# ## The collapse onto KN
#
# If only the budget matters, then ensembles of different shapes should fall on one curve when we plot their
# risks against $M$. To see this in trained models, we simulate ridgeless ensembles of one to eight members,
# with widths down to $N = 2P$, and compare them with eq. (7.1).

# %%
shapes = [(K, P * 2**step) for K in (1, 2, 4, 8) for step in range(1, 8) if 2**step > K]
K, M = np.transpose(shapes)
simulated = rfe.simulate(task, P=P, N=M // K, K=K, ridge=0, trials=trials, seed=seed).mse.squeeze()

# %% jupyter={"source_hidden": true} tags=["hide-input"]
allowance = verify.finite_size(task, P=P, N=M // K, kappa=kappa_star)
assert verify.agrees(simulated, ridgeless(task, P, M, K), allowance=allowance, label="Ridgeless risks"), (
    "the simulated risks are too far from eq. (7.1)"
)

# %% [markdown]
# The theory describes large sizes, and this training set is tiny. For a sharper test we repeat one ensemble
# with five times as many examples.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
larger = rfe.power_law(alpha, r, 3 * modes)
sizes = {"P": 5 * P, "N": 12 * P}
trained = rfe.simulate(larger, **sizes, K=2, ridge=0, trials=trials, seed=seed).mse.squeeze()

room = verify.finite_size(larger, **sizes, kappa=rfe.risk(larger, **sizes, ridge=0).kappa)
assert verify.agrees(
    trained, ridgeless(larger, 5 * P, 24 * P, 2), allowance=room, label="Ridgeless risk with more examples"
), "the larger ensemble's risk is too far from eq. (7.1)"


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_collapse() -> None:
    left, right = plotting.panels(2, xscale="log", yscale="log")
    for label, remainder in remainders.items():
        plotting.theory(left, epsilon, remainder, label=label)
    plotting.reference(left, epsilon, 0.1 * remainder[0] * (epsilon / epsilon[0]) ** 2, label="slope 2")
    left.set(xlabel="size ε of λ and 1/N", ylabel="error of the expansion")
    dense = P * np.geomspace(1.5, 150, 100)
    for count, color in zip([1, 2, 4, 8], plotting.shades(4), strict=True):
        wide = dense[dense > 1.4 * count * P]
        plotting.theory(right, wide, ridgeless(task, P, wide, count), color=color, label=f"K = {count}")
        plotting.simulation(right, M[count == K], simulated[:, count == K], color=color)
    plotting.reference(right, dense, kernel_risk + width_cost / dense, label="eq. (7.2)")
    right.set(xlabel="budget M = KN", ylabel="risk")
    plotting.plain_ticks(right.yaxis)
    left.legend()
    right.legend()


draw_collapse()

# %% [markdown]
# **Figure 7.1.** The error of the expansion falls with slope two (left), and the risks of ensembles of every
# size merge into one curve of the budget (right). Coloured lines on the right are eq. (7.1), and markers are
# simulations. Each ensemble peels away from the common curve as its members narrow towards $N = P$.
#
# ## A guarantee at the tuned ridge
#
# Theorem 5.1 is about the tuned risk, and the expansion describes that only if the best ridge is small. With
# noisy labels it need not be, and the paper leaves this case open. The closed form settles it, for any task
# and any noise.
#
# > **Proposition 5 (near-optimality).** Let $N > P$ and $M = KN$, and let $\mathrm{Var}_1$ be the variance of
# > the tuned single model of $M$ features. Then
# >
# > $$ 0 \le E_*(P, N, K) - E_*(P, M, 1) \le \mathrm{Var}_1\, \frac{(K - 1)\,P}{M - KP}. \tag{7.4} $$
#
# So splitting gains nothing, and it loses at most a multiple of the single model's variance. The multiple is
# small if the members are much wider than $P$.
#
# *Proof.* The left inequality is Proposition 3. For the right one we turn the argument of chapter 6 round,
# and let the ensemble copy the single model's best $\kappa$. It can do so because a model reaches every
# $\kappa$ with $\mathrm{Df}_1 \le \min(P, N)$, and both sides have $\min(P, N) = P$. At that $\kappa$ we have
# $\mathrm{Var}_1 = C/(M - N_0)$, so the price of splitting in eq. (6.2) is
#
# $$ E^K(M/K) - E^1(M) = \mathrm{Var}_1\, \frac{(K - 1)\,N_0}{M - K N_0}. $$
#
# The right side grows with $N_0$, and $N_0 \le \mathrm{Df}_1 \le P$ by Proposition 2. Putting $P$ in place of
# $N_0$ therefore gives an upper bound, which is that of eq. (7.4). Tuning the ensemble's own ridge can only
# reduce the loss. ∎
#
# To use the bound we would have to know $\mathrm{Var}_1$. But that variance is only a part of the single
# model's risk, and the multiple in front of it is
#
# $$ \frac{(K - 1)\,P}{M - KP} = \Big(1 - \frac{1}{K}\Big) \frac{P}{N - P}. $$
#
# Together these give the rule with which we began, and it needs no knowledge of the task: **splitting into
# members wider than $P$ raises the tuned risk by a fraction of at most $P/(N - P)$.** For example, members
# eleven times as wide as the training set lose under 10%. They lose far less if the test label's own noise
# makes up nearly all of the risk, since that part is the same for every model.
#
# The bound of eq. (7.4) cannot be improved. If the rank exceeds $P$ and both models are best with no ridge,
# then the fee is exactly $P$, and every step of the proof is an equality. That happens on an easy power law
# without noise, once the members are wide enough. Let us compute the loss and the bound on such a task.


# %%
def loss_and_bound(task: rfe.Task, P: np.ndarray, N: np.ndarray, K: np.ndarray) -> tuple[np.ndarray, ...]:
    """The middle and the right side of eq. (7.4), as fractions of the single model's risk."""
    one = rfe.optimal_risk(task, P=P, N=K * N)
    many = rfe.optimal_risk(task, P=P, N=N, K=K)
    unit = np.where(one.total > 0, one.total, 1)
    return (many.total - one.total) / unit, one.variance * (K - 1) * P / (K * N - K * P) / unit


easy_loss, easy_bound = loss_and_bound(rfe.power_law(1.5, 1.2), P=50, N=100_000, K=4)
print(f"on an easy task the loss is {easy_loss:.4e} and the bound {easy_bound:.4e}")

# %% [markdown]
# The folded cell checks the steps of the proof with SymPy, and searches random tasks for a violation.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
fee, scale, extra, spare, margin = sp.symbols("N_0 C extra spare margin", positive=True)
count = 1 + extra  # K > 1
examples = fee + spare  # P > N₀
budget = count * (examples + margin)  # N > P

variance_1 = scale / (budget - fee)
loss = scale / (budget - count * fee) - variance_1
assert verify.identical(loss, variance_1 * (count - 1) * fee / (budget - count * fee)), (
    "the loss at a shared κ differs from Var₁(K − 1)N₀/(M − KN₀)"
)
assert verify.positive(variance_1 * (count - 1) * examples / (budget - count * examples) - loss), (
    "the loss is not shown to be below the bound of eq. (7.4)"
)
assert verify.positive(examples / margin - (count - 1) * examples / (budget - count * examples)), (
    "the bound's factor is not shown to be below P/(N − P)"
)
for _ in range(random_tasks):
    samples, width_ratio, members = np.exp(rng.uniform(0.01, [5, 4, 4], (10, 3))).T
    lost, bound = loss_and_bound(verify.random_task(rng), samples, samples * width_ratio, members)
    assert np.all((lost > -1e-9) & (lost < bound + 1e-9)), (
        "on a random task, the loss from splitting is outside eq. (7.4)"
    )
assert np.isclose(easy_loss, easy_bound, rtol=1e-4, atol=0), (
    "on the easy task, the loss does not meet the bound"
)

# %% [markdown]
# The explorer shows the guarantee at work. Its task is the power law of Figure 7.1, cut off at 10 modes per
# example, but now the ridge is tuned. In the first chart, the ensemble's risk runs into the single model's
# once the budget has passed the upright line at $M = KP$. The second chart magnifies the remaining loss from
# splitting, and draws the bound above it.
#
# Remove the noise, and the loss of the widest members rises to meet the bound. Then raise the noise to 0.1,
# and the two risks merge sooner. The noise has called for a larger ridge, so fewer modes are learned and the
# entry fee is lower.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
modes_per_example = modes / P


@cache
def tuned(K: int, P: int, noise_var: float) -> tuple[rfe.Task, np.ndarray, rfe.Risk, rfe.Risk]:
    """The task, the members' widths, and the tuned risks of one model and of the ensemble."""
    noisy = rfe.power_law(alpha, r, round(modes_per_example * P), noise_var)
    N = np.unique(np.ceil(P * 2 ** (np.arange(-9, 16) / 3)))
    return noisy, N, rfe.optimal_risk(noisy, P=P, N=K * N), rfe.optimal_risk(noisy, P=P, N=N, K=K)


def draw_loss(K: int, P: int, noise_var: float) -> list[Panel]:
    _, N, one, many = tuned(K, P, noise_var)
    risks = np.array([one.total, many.total]) - noise_var
    lost = many.total / one.total - 1
    lost[lost < 1e-12] = np.nan  # nothing but rounding
    bound = one.variance * (K - 1) * P / np.where(N > P, K * N - K * P, np.nan) / one.total
    ends = (0.9 * risks.min(), 1.1 * risks.max())
    left = [
        Curve(K * N, risks[0], "one model"),
        Curve(K * N, risks[1], f"ensemble of {K:,}"),
        Curve(K * P, ends, "M = KP", "reference"),
    ]
    right = [
        Curve(K * N, bound, "bound (7.4)", color="C2"),
        Curve(K * N, lost, f"ensemble of {K:,}", color="C1"),
        Curve(K * P, [np.nanmin([*lost, 1e-3]), 1], "M = KP", "reference"),
    ]
    return [
        Panel("budget M = KN", "tuned risk, less the noise", left, log="xy", ylim=ends),
        Panel("budget M = KN", "loss, as a fraction of the risk", right, log="xy"),
    ]


def train_loss(trial: int, K: int, P: int, noise_var: float) -> list[list[Curve]]:
    noisy, N, one, many = tuned(K, P, noise_var)
    at, curves = np.flatnonzero(N <= 4 * P)[::3], []
    for count, best, label in [(1, one, "one model"), (K, many, f"ensemble of {K:,}")]:
        shapes = {"P": P, "N": K * N[at] // count, "K": count, "ridge": best.ridge[at]}
        mse = rfe.simulate(noisy, **shapes, trials=[trial], seed=seed).mse.values[0]
        curves.append(Curve(K * N[at], mse.diagonal() - noise_var, label))  # each at its own ridge
    return [curves, []]


explorer = Explorer(
    draw_loss,
    train_loss,
    K=Slider("members K", [2, 4, 8, 16], start=8, most=10**6, train_up_to=32),
    P=Slider("samples P", [20, 50, 100], start=50, most=10_000, train_up_to=200),
    noise_var=Slider("noise variance σ²", [0, 0.01, 0.1], start=0.01, least=0, most=100),
)
explorer

# %% [markdown]
# ## What noise does
#
# It is tempting to conclude that noise always makes splitting cheaper, but in the explorer it did so only by
# raising the best ridge. On other tasks the best ridge stays at zero when we add noise. Then eq. (7.1) holds
# for both models, and the noise enters it only through $U$. Take each model's risk above that of the
# infinitely wide one, which is $B$. Both have the numerator $P(U + V)$, so it cancels from their ratio:
#
# $$ \frac{E^K(M/K) - B}{E^1(M) - B} = \frac{M - P}{M - KP}. $$
#
# There is no $\sigma^2$ on the right. Noise multiplies both models' variances by the same factor and leaves
# the fee at $P$, so the ratio approaches one at the same budgets as before.
#
# Noise can even make splitting dearer. If the task's rank is below both $N$ and $P$, then each member
# recovers a noiseless target exactly, and splitting is free. With noise the best ridge is positive, so the
# members differ, and the split has a price.
#
# ## The paper's figure S2
#
# We can also turn the question round. How many members of width $N$ does it take to match one tuned model of
# $M = 2048$ features? Call that number $K_*$. Corollary 5.5 says that it is at least $M/N$.
#
# Equation (6.1) gives a ceiling too. If $N > P$, the members can copy the single model's $\kappa$, and they
# then match its risk when they have as many features left after the fees, that is, when
# $K(N - N_0) = M - N_0$. Since $N_0 \le P$, it follows that $(M - P)/(N - P)$ members are enough. When
# $N \gg P$ the floor and the ceiling meet, and the ensemble needs hardly more features than the single model.
#
# To find $K_*$ exactly, solve eq. (4.2) for $K$. At a given ridge it takes
# $\mathrm{Var}/(E_*(P, M, 1) - \mathrm{Bias}^2)$ members, provided that the members' bias is below the risk
# to be matched. Then $K_*$ is the least such number over all ridges.

# %%
sample_sizes = np.array([[32], [128], [512], [4096]])
widths = 32 * 2 ** (np.arange(19) / 3)  # exact at the powers of two, which are compared with P


def members_needed(task: rfe.Task) -> np.ndarray:
    """K* for each sample size and width, or NaN where no number of members is enough."""
    single = rfe.optimal_risk(task, P=sample_sizes, N=widths[-1])
    learned = sum(task.sums(single.kappa)[:2])
    copying = np.maximum(single.kappa * (sample_sizes - learned) * (1 - learned / widths), 0)  # eq. (3.7)
    others = [np.full_like(copying, ridge) for ridge in (0, *np.logspace(-5, 1, 150))]
    member = rfe.risk(task, P=sample_sizes, N=widths, ridge=[copying, *others])
    room = np.where(member.bias < single.total, single.total - member.bias, np.nan)
    return np.fmin.reduce(member.variance / room)


tasks = {"power law": rfe.power_law(1.2, 1.0), "CIFAR-10": rfe.load_task(verify.stored("task-cifar10"))}
matching = {name: members_needed(example) for name, example in tasks.items()}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
wide = widths >= 2 * sample_sizes
ceiling = (widths[-1] - sample_sizes) / np.where(wide, widths - sample_sizes, np.nan)

for name, needed in matching.items():
    spent = needed * widths / widths[-1]  # K*N/M
    assert np.nanmin(spent) > 1 - 1e-9, f"{name}: an ensemble matches the single model with fewer features"
    assert np.all(needed[wide] < ceiling[wide] * (1 + 1e-6)), (
        f"{name}: more than (M − P)/(N − P) members are needed"
    )
    print(
        f"{name}: where N ≥ 8P, the largest K*N is {spent[widths >= 8 * sample_sizes].max() - 1:.1%} above M"
    )


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_matching() -> None:
    axes = plotting.panels(3, 2, xscale="log", yscale="log")
    counts, shown = np.geomspace(1, 128, 22), 2 ** np.arange(6, 12)
    for (*pair, last), (name, example) in zip(axes, tasks.items(), strict=True):
        for ax, count in zip(pair, [32, 4096], strict=True):
            curves = rfe.optimal_risk(example, P=count, N=shown[:, None], K=counts).total
            for width, curve, color in zip(shown, curves, plotting.shades(6), strict=True):
                plotting.theory(ax, counts, curve, color=color, label=f"N = {width}")
            plotting.reference(ax, counts[[0, -1]], curves[-1, [0, 0]])
            scale = "log" if np.ptp(np.log(curves)) > 2 else "linear"
            ax.set(xlabel="members K", title=f"{name}, P = {count}", yscale=scale)
            plotting.plain_ticks(ax.xaxis, [1], base=4)
        pair[0].set_ylabel("tuned risk")
        for count, curve, color in zip(sample_sizes.flat, matching[name], plotting.COLORS, strict=False):
            plotting.theory(last, widths, curve, color=color, label=f"P = {count}")
        plotting.reference(last, widths, 2048 / widths, label="KN = M")
        last.set(xlabel="features each, N", ylabel="members needed, K*", title=name, ylim=(0.8, 500))
    axes[1, 0].legend()
    axes[0, 2].legend()


draw_matching()

# %% [markdown]
# **Figure 7.2.** Narrow members need a large ensemble to reach the dashed risk of one model of 2,048
# features, or never reach it (left and middle). The number needed hugs the line KN = M while members are much
# wider than the single model's $\mathrm{Df}_1$, which is at most $P$ and can be far less (right). This is the
# paper's figure S2: theory only, for the power law with $\alpha = 1.2$ and $r = 1$ (top) and for the CIFAR-10
# task of [chapter 9](09_real_spectra.ipynb) (bottom). The sample sizes are our choice. A curve on the right
# ends where no number of members is enough.
#
# ## Where it stops holding
#
# **Both models must be tuned.** The rule $P/(N - P)$ compares tuned risks, and if both models are given the
# same ridge, the loss can be larger. Take 20 equal modes with no noise, $P = 30$ and $\lambda = 10^{-4}$.
# Then 64 members of 330 features lose 13%, where the rule says 10%.
#
# **The members must be wide.** We assumed $N > P$, although the proof of eq. (7.4) needs less. It is enough
# that the members are wider than the tuned single model's $\mathrm{Df}_1$, which then takes the place of $P$
# in the bound. With a large training set even that can be out of reach. Members with fewer features than
# examples are **underparameterized**, and [chapter 8](08_scaling_laws.ipynb) takes them up.
#
# **A cheap split does not mean that the budget is ample.** The ensemble can be close to the single model
# while both are far from the infinitely wide one. On an easy task, the $1/(KN)$ term of eq. (7.2) [can dwarf
# the first term](11_limits.ipynb#Many-features-may-not-be-enough).
#
# **The features must behave like Gaussian ones**, as in [chapter
# 6](06_no_free_lunch.ipynb#Where-it-stops-holding), since every result here comes from the same risk formula.
#
# ## Summary
#
# - A member's entry fee is at most $P$, so members much wider than the training set lose little by paying it.
# - With no ridge, and a width and rank above $P$, the fee is exactly $P$ and the risk is eq. (7.1).
# - With a small ridge and no noise, the risk depends on $K$ and $N$ only through $KN$, to first order. This
#   is the paper's eq. 24.
# - At the tuned ridge, with any noise, splitting into members wider than $P$ raises the risk by a fraction of
#   at most $P/(N - P)$.
#
# ## Exercises
#
# **1.** Derive the counterpart of eq. (7.1) for one ridgeless model with $N < P$ and a rank above $N$.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Now the features are the scarce resource, so $\mathrm{Df}_1 = N$. Put $N = b + d$ into eq. (5.2). The
# features that are left after the fee number $N - N_0 = d(P - N)/(P - b)$, and eq. (5.1) then simplifies to
#
# $$ E^1 = \frac{P\,(U + V)}{P - N}, $$
#
# with the sums taken where $\mathrm{Df}_1 = N$. This is the risk of ordinary least squares on $N$ features.
# The part of the labels that those features cannot express, of power $U + V$, acts as noise.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
scarce = sym.single.subs(sym.N, sym.b + sym.d)
assert verify.identical(scarce, sym.P * (sym.U + sym.V) / (sym.P - sym.b - sym.d)), (
    "the ridgeless risk differs from P(U + V)/(P − N)"
)

# %% [markdown]
# **2.** Find a noiseless task on which a small ridge helps the infinitely wide model.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# We need $F < 0$. Think of a distribution over the modes in which mode $t$ has a probability proportional to
# $q_t(1 - q_t)$. The numerator of eq. (7.3) is a positive multiple of the covariance of $\bar w_t^2$ and
# $q_t$ under that distribution. So $F$ is negative if the target's weights grow towards the weak modes, where
# they cannot be learned and act as noise.
#
# On a power law, $\bar w_t^2 \propto t^{\alpha - 1 - 2\alpha r}$. These weights grow only if
# $r < (\alpha - 1)/(2\alpha)$, so it is not enough that the task is hard. Take $\alpha = 2.0$ and
# **$r = 0.05$**. At $P = 50$ this task has $F$ near −22.
#
# By contrast, the easy task with $r = 1$ has $F$ near +0.0006, so a small ridge hurts its infinitely wide
# model. A narrower model can still gain from a ridge, because it also has a variance to reduce: at $N = 100$,
# the best ridge takes 24% off its risk.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
slopes = {}
for source in (0.05, 1.0):
    without, small = rfe.risk(rfe.power_law(2, source), P=50, N=np.inf, ridge=[0, 1e-7]).total
    slopes[source] = (small - without) / 1e-7
assert slopes[0.05] < 0 < slopes[1.0], f"a small ridge should help at r = 0.05 and hurt at r = 1: {slopes}"

narrower = {"task": rfe.power_law(2, 1.0), "P": 50, "N": 100}
saved = 1 - rfe.optimal_risk(**narrower).total / rfe.risk(**narrower, ridge=0).total
assert saved > 0.01, f"the best ridge saves the narrower model only {saved:.2%}"

# %% [markdown] tags=["remove-cell"]
# Next: [8. Scaling laws](08_scaling_laws.ipynb)
