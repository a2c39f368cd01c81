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
# # 3. The fixed point
#
# Which parts of the target does a random-feature model learn? If the features gave the exact kernel and $\Phi^\top\Phi$
# equalled its mean, ridge regression would learn a fraction $\eta/(\eta + \lambda/P)$ of a mode with eigenvalue $\eta$:
# strong modes fully, weak modes not at
# all. The surprise is that with *limited* examples and features the same formula holds, with a larger number in place
# of $\lambda/P$. That number is the **renormalised ridge** $\kappa$, which the paper calls $\kappa_2$.
#
# This chapter finds the equation for $\kappa$, measures $\kappa$ in random matrices, and builds from it the risk of
# one member.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.5
noise_var = 0.05
modes = 500
P = 80
N = 60
ridge = 0.01
trials = 60

# %%
import numpy as np
import sympy as sp
from scipy.optimize import brentq

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes, noise_var)
eta, w_bar = task.eigenvalues, task.weights

# %% [markdown]
# ## The result
#
# On average a member learns the fraction $q_t$ of mode $t$. Adding up these fractions, or their squares, counts the
# modes that it has learned. The counts are called **degrees of freedom**:
#
# $$ q_t = \frac{\eta_t}{\eta_t + \kappa}, \qquad \mathrm{Df}_1 = \sum_t q_t, \qquad \mathrm{Df}_2 = \sum_t q_t^2. \tag{3.1} $$
#
# They depend on $\kappa$, and $\kappa$ depends on them (the paper's eq. 14):
#
# $$ \kappa = \frac{\lambda N}{(P - \mathrm{Df}_1)(N - \mathrm{Df}_1)}, \qquad \mathrm{Df}_1 \le \min(P, N). \tag{3.2} $$
#
# Read it as a budget. Each mode learned uses up one example and one feature. When either runs short, the denominator
# gets small and $\kappa$ rises, which makes the model give up its weakest modes.
#
# ## Where it comes from
#
# We need one fact about random matrices, and will use it twice.
#
# > **Lemma 1 (sampling raises the ridge).** Let $u_1, \dots, u_m$ be independent Gaussian vectors with covariance $C$,
# > and let $G = (\sum_i u_i u_i^\top + z I)^{-1}$ for some $z > 0$. Then
# >
# > $$ z\,G \simeq k\,(C + kI)^{-1}, \qquad \text{where} \quad k \big( m - \operatorname{tr} C (C + kI)^{-1} \big) = z. \tag{3.3} $$
#
# The two matrices are not close as operators: their eigenvalues differ. The claim is that they give nearly the same
# traces, and the same quadratic forms with fixed vectors, which is all that a risk needs.
#
# **Step 1, exact.** Let $G_{-i}$ be $G$ with $u_i$ left out. Multiplying
# $G^{-1} = G_{-i}^{-1} + u_i u_i^\top$ by $G$ on the left and $G_{-i} u_i$ on the right gives
#
# $$ G u_i = \frac{G_{-i} u_i}{1 + u_i^\top G_{-i} u_i}. \tag{3.4} $$
#
# We have gained independence: $G_{-i}$ knows nothing of $u_i$.
#
# **Step 2, heuristic.** The number $u_i^\top G_{-i} u_i$ is a sum of many independent terms, so we replace it by its
# mean $\operatorname{tr} C G_{-i}$. One vector among many hardly changes that trace, so it is about
# $\tau = \operatorname{tr} C G$ for every $i$.
#
# **Step 3, heuristic.** By definition $I = zG + \sum_i G u_i u_i^\top$. Insert eq. (3.4), replace each
# $u_i u_i^\top$ by its mean $C$, and again neglect the difference between $G_{-i}$ and $G$:
#
# $$ I \simeq G \Big( zI + \frac{m}{1 + \tau}\, C \Big). $$
#
# **Step 4, exact.** Name $k = z(1 + \tau)/m$. The last line says $zG \simeq k(C + kI)^{-1}$. Multiply it by $C$ and take
# the trace to get $z\tau = k \operatorname{tr} C(C + kI)^{-1}$, and put that into $mk = z + z\tau$. This is eq. (3.3).
#
# Making steps 2 and 3 rigorous is the work of random matrix theory; see the [bibliography](reference/bibliography.md).
# We will test them by experiment.
#
# ### Once for the examples, once for the features
#
# Take the Gaussian model of eq. (2.7), and **hold the features $Z$ fixed**. The $P$ rows of $\Phi$ are then independent
# Gaussian vectors with covariance $C = Z \Lambda Z^\top / N$, and ridge regression inverts
# $\Phi^\top\Phi + \lambda I$. Lemma 1, with $m = P$ and $z = \lambda$, says that it acts like regression on unlimited
# examples, with a ridge $\kappa_1$ on the *mean* squared error:
#
# $$ \kappa_1 \big( P - \operatorname{tr} C (C + \kappa_1 I)^{-1} \big) = \lambda. \tag{3.5} $$
#
# Now **let the features be random**. Because $AA^\top$ and $A^\top A$ have the same non-zero eigenvalues, $NC$ has
# those of $W = \Lambda^{1/2} Z^\top Z \Lambda^{1/2}$. And $W$ is a sum of $N$ outer products of independent Gaussian
# vectors with covariance $\Lambda$. Write the target as the vector $a = \Lambda^{1/2} \bar w$, and let
# $A = Z\Lambda^{1/2}/\sqrt{N}$. Regression on unlimited examples minimises $|a - A^\top w|^2 + \kappa_1 |w|^2$, so its fit
# is $A^\top (AA^\top + \kappa_1 I)^{-1} A\,a = Qa$, with
#
# $$ Q = W (W + N\kappa_1 I)^{-1}. $$
#
# Lemma 1, with $m = N$ and $z = N\kappa_1$, gives
#
# $$ Q \simeq \Lambda(\Lambda + \kappa I)^{-1} = \operatorname{diag}(q), \qquad \kappa\,(N - \mathrm{Df}_1) = N\kappa_1. \tag{3.6} $$
#
# So mode $t$ is learned to the fraction $q_t$. The trace in eq. (3.5) is $\operatorname{tr} Q \simeq \mathrm{Df}_1$, so
# $\kappa_1 = \lambda/(P - \mathrm{Df}_1)$. Putting that into eq. (3.6) gives eq. (3.2).
#
# ## One solution, and its limits
#
# > **Proposition 1 (the ridge and $\kappa$ determine each other).** Let $\kappa_0$ be the smallest $\kappa \ge 0$ with
# > $\mathrm{Df}_1 \le \min(P, N)$. Equation (3.2) maps the ridges $\lambda \ge 0$ one to one, and in order, onto the values
# > $\kappa \ge \kappa_0$.
#
# *Proof.* Each $q_t$ falls as $\kappa$ grows, so $\mathrm{Df}_1$ falls continuously from the rank to 0, and $\kappa_0$ is
# well defined. Solve eq. (3.2) for the ridge:
#
# $$ \lambda(\kappa) = \kappa\,(P - \mathrm{Df}_1)(N - \mathrm{Df}_1)/N. \tag{3.7} $$
#
# For $\kappa > \kappa_0$ the three factors are positive, continuous and rising, and their product grows without bound. At
# $\kappa_0$ one of them is zero. So $\lambda(\kappa)$ takes each value in $[0, \infty)$ exactly once. ∎
#
# This gives the limits.
#
# | limit | what eq. (3.2) becomes | meaning |
# |---|---|---|
# | $\lambda \to 0$, rank above $\min(P, N)$ | $\mathrm{Df}_1(\kappa_0) = \min(P, N)$ | $\kappa$ stays positive: scarcity regularises by itself |
# | $\lambda \to 0$, rank at most $\min(P, N)$ | $\kappa = 0$ | every mode is learned |
# | $N \to \infty$ | $\kappa\,(P - \mathrm{Df}_1) = \lambda$ | kernel ridge regression |
# | $\lambda \to \infty$ | $\kappa \approx \lambda/P$ | the naive value |
#
# The proof is also an algorithm: bracket the root and bisect. We write it out, and check it and the limits against
# `rfe.risk`.


# %%
def df(order: int, kappa: float) -> float:
    return np.sum((eta / (eta + kappa)) ** order)


def solve_kappa(P: float, N: float, ridge: float) -> float:
    def excess(log_kappa: float) -> float:
        kappa = np.exp(log_kappa)
        spare_samples, spare_features = max(P - df(1, kappa), 0), max(N - df(1, kappa), 0)
        return kappa * spare_samples * spare_features / N - ridge

    return np.exp(brentq(excess, -100, 100, xtol=1e-13))


kappa = solve_kappa(P, N, ridge)
print(f"λ/P = {ridge / P:.3g} is renormalised to κ = {kappa:.3g}, and Df₁ = {df(1, kappa):.1f}")
assert np.isclose(kappa, rfe.risk(task, P=P, N=N, ridge=ridge).kappa, rtol=1e-8, atol=0)

ridgeless, wide, stiff = rfe.risk(task, P=P, N=[N, np.inf, N], ridge=[0, ridge, 1e9]).kappa
assert np.isclose(df(1, ridgeless), min(P, N, modes))
assert np.isclose(wide * (P - df(1, wide)), ridge)
assert np.isclose(stiff, 1e9 / P)

# %% [markdown]
# In the explorer, the falling curve on the left is the number of modes learned at each $\kappa$. The rising curve is the
# number that eq. (3.2) can pay for. They cross once. Lower the ridge and watch $\kappa$ stop falling, as the crossing
# meets the ceiling $\min(P, N)$. Then raise whichever of $P$ and $N$ is smaller.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
infinite_task = rfe.power_law(alpha, r)
kappas, t = np.logspace(-1.5 - 3 * alpha, 0, 120), np.logspace(0, 4, 60)
b, d, _, _ = infinite_task.sums(kappas)
first_eigenvalue = 1 / float(sp.zeta(alpha))


def draw_fixed_point(P: int, N: int, ridge: float) -> list[Panel]:
    kappa = rfe.risk(infinite_task, P=P, N=N, ridge=ridge).kappa
    affordable = (P + N) / 2 - np.sqrt((P - N) ** 2 / 4 + ridge * N / kappas)
    crossing = [
        Curve(kappas, b + d, "modes learned"),
        Curve(kappas, affordable, "modes affordable"),
        Curve([kappa], [sum(infinite_task.sums(kappa)[:2])], f"κ = {kappa:.2g}", "points"),
    ]
    eigenvalues = first_eigenvalue * t**-alpha
    fractions = [
        Curve(t, eigenvalues / (eigenvalues + kappa), "with κ"),
        Curve(t, eigenvalues / (eigenvalues + ridge / P), "with the naive λ/P", "reference"),
    ]
    return [
        Panel("renormalised ridge κ", "degrees of freedom Df₁", crossing, log="x", ylim=(0, 450)),
        Panel("mode t", "fraction learned, q", fractions, log="x"),
    ]


Explorer(
    draw_fixed_point,
    P=Slider("samples P", [50, 100, 200, 400], start=200),
    N=Slider("features N", [50, 100, 200, 400], start=400),
    ridge=Slider("ridge λ", [1e-4, 1e-3, 0.01, 0.1, 1, 10], start=0.1),
)

# %% [markdown]
# ## The risk of one member
#
# The risk needs four sums over the modes. They carry the whole book:
#
# $$ \begin{aligned} b &= \sum_t q_t^2, & d &= \sum_t q_t (1 - q_t), \\ U &= \sigma^2 + \sum_t \bar w_t^2 \eta_t\,(1 - q_t)^2, \quad & V &= \sum_t \bar w_t^2 \eta_t\, q_t (1 - q_t). \end{aligned} \tag{3.8} $$
#
# Here $b = \mathrm{Df}_2$ counts the modes learned well, and $d = \mathrm{Df}_1 - \mathrm{Df}_2$ those learned in part.
# $U$ is the power left **unlearned**, noise included, and $V$ is the power in the partly learned modes. We take the
# same two stages as before, in reverse order.
#
# **Random features, unlimited examples.** The model misses $(I - Q)\,a$ of the target, so its risk is
# $\sigma^2 + a^\top (I - Q)^2 a$. We know $Q$, but not yet its square. A derivative supplies it: differentiating
# $Q = W(W + zI)^{-1}$, where $z = N\kappa_1$, shows that $Q(I - Q) = -\,\partial Q/\partial\log z$. In the same way
# $\partial q/\partial\log\kappa = -q(1 - q)$, and from
# $z = \kappa(N - \mathrm{Df}_1)$ we get $\partial z/\partial\kappa = N - \mathrm{Df}_1 + d = N - b$. By the chain rule,
#
# $$ Q(I - Q) \simeq \rho \operatorname{diag}\big(q(1 - q)\big), \qquad \rho = \frac{\partial\log\kappa}{\partial\log z} = \frac{N - \mathrm{Df}_1}{N - \mathrm{Df}_2}. $$
#
# Subtract this from $I - Q$ and from $Q$ to get the two squares:
#
# $$ \sigma^2 + a^\top (I - Q)^2 a \simeq U + (1 - \rho)\,V, \qquad \operatorname{tr} Q^2 \simeq b + (1 - \rho)\,d. \tag{3.9} $$
#
# The terms in $1 - \rho = d/(N - b)$ are the price of having only $N$ features.
#
# **Limited examples.** Adding example $i$, with feature row $u_i$, moves the fitted weights by exactly $G u_i e_i$, where
# $G = (\Phi^\top\Phi + \lambda I)^{-1}$ and $e_i$ is the error that the model made on it *before* seeing it. Lemma 1 gives
# $G_{-i} \simeq (\kappa_1/\lambda)(C + \kappa_1 I)^{-1}$ and $1 + \tau = P\kappa_1/\lambda$. So by eq. (3.4) that kick is
# about
# $(C + \kappa_1 I)^{-1} u_i e_i / P$.
#
# A change $\delta$ in the weights changes the predictions by a mean square of $\delta^\top C \delta$. And $e_i^2$ is on
# average the risk $E^1$ itself. So one kick adds $E^1 \operatorname{tr} Q^2 / P^2$ to the risk. Treating the $P$ kicks
# as uncorrelated, which is again heuristic,
#
# $$ E^1 \simeq \underbrace{U + (1 - \rho)V}_{\text{unlimited examples}} + \; \gamma_1 E^1, \qquad \gamma_1 = \frac{\operatorname{tr} Q^2}{P} = \frac{b + (1 - \rho)\,d}{P}. \tag{3.10} $$
#
# Errors act as noise on the fit, which causes more errors. Solving this feedback for $E^1$ gives the paper's eq. 12:
#
# $$ E^1 \simeq \frac{U + (1 - \rho)\,V}{1 - \gamma_1}. \tag{3.11} $$
#
# The paper writes the numerator with $\mathrm{tf}_1 = \sum_t \bar w_t^2 q_t$ and its derivative in $\kappa$. SymPy confirms
# each step, and that the two ways of writing agree. The sums are linear in the modes, so one mode is enough.

# %%
e, k, w, rho, z, width = sp.symbols("eta kappa w rho z N", positive=True)
q = e / (e + k)

assert verify.identical(k * q.diff(k), -q * (1 - q))  # the same identity serves for Q and z
assert verify.identical((k * (width - q)).diff(k), width - q**2)  # ∂z/∂κ = N − b
assert verify.identical((1 - q) - rho * q * (1 - q), (1 - q) ** 2 + (1 - rho) * q * (1 - q))  # eq. (3.9)
assert verify.identical(q - rho * q * (1 - q), q**2 + (1 - rho) * q * (1 - q))

tf1 = w**2 * q
papers_numerator = -rho * k**2 * tf1.diff(k) + (1 - rho) * k * tf1
assert verify.identical(papers_numerator, w**2 * e * ((1 - q) ** 2 + (1 - rho) * q * (1 - q)))


# %%
def single_risk(P: float, N: float, ridge: float) -> float:
    """The paper's eq. 12."""
    kappa = solve_kappa(P, N, ridge)
    q, power = eta / (eta + kappa), w_bar**2 * eta
    rho = (N - df(1, kappa)) / (N - df(2, kappa))
    gamma_1 = ((1 - rho) * df(1, kappa) + rho * df(2, kappa)) / P
    U, V = noise_var + power @ (1 - q) ** 2, power @ (q * (1 - q))
    return (U + (1 - rho) * V) / (1 - gamma_1)


assert np.isclose(single_risk(P, N, ridge), rfe.risk(task, P=P, N=N, ridge=ridge).total, rtol=1e-8, atol=0)

# %% [markdown]
# ## Measuring κ
#
# The derivation had heuristic steps, so we test it on real random matrices. First, how close should we expect to get?
# Least squares with $N$ Gaussian features on pure noise is exactly solvable. Its mean risk is
# $\sigma^2 (P - 1)/(P - N - 1)$, where our formula gives $\sigma^2 P/(P - N)$. The relative error is about one over the
# number of examples to spare.
#
# We take that as a rule of thumb. `verify.finite_size` allows the theory a relative error of
# $1/(P - b) + 1/(N - N_0)$: one over the spare examples plus one over the spare features. The number
# $N_0 = b + d^2/(P - b)$ is the width at which the denominator of eq. (3.11) would vanish.
#
# Now draw $\Theta$, the $P$ examples' modes, and $Z$. The matrix that maps the labels to the fitted values is
# $\hat H(\hat H + \lambda I)^{-1}$, and its trace should be $\mathrm{Df}_1$. Inverting $\mathrm{Df}_1(\kappa)$ turns that
# trace into a measured $\kappa$, without any use of eq. (3.2). We also record how much of each mode the fit recovers.

# %%
ridges = ridgeless * np.logspace(-2, 4, 13) if ridgeless else np.logspace(-5, 1, 13)
measured_kappa, measured_q = np.empty((trials, ridges.size)), np.empty((trials, modes))
for trial in range(trials):
    Theta = rng.standard_normal((P, modes)) * np.sqrt(eta)
    Z = rng.standard_normal((N, modes)) / np.sqrt(N)
    Phi = Theta @ Z.T
    spectrum = np.linalg.svd(Phi, compute_uv=False) ** 2
    for i, trace in enumerate((spectrum / (spectrum + ridges[:, None])).sum(axis=1)):
        measured_kappa[trial, i] = np.exp(brentq(lambda x, trace=trace: df(1, np.exp(x)) - trace, -100, 100))
    weights = np.linalg.solve(
        Phi.T @ Phi + ridge * np.eye(N), Phi.T @ Theta
    )  # one fit for each mode as target
    measured_q[trial] = np.sum(Z * weights, axis=0)

predicted_kappa = rfe.risk(task, P=P, N=N, ridge=ridges).kappa
allowance = verify.finite_size(task, P=P, N=N, kappa=predicted_kappa)
assert verify.agrees(measured_kappa, predicted_kappa, allowance=allowance, label="κ")

shown = np.unique(np.geomspace(1, modes, 18).astype(int)) - 1
allowance = verify.finite_size(task, P=P, N=N, kappa=kappa)
assert verify.agrees(measured_q[:, shown], (eta / (eta + kappa))[shown], allowance=allowance, label="q")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
left, right = plotting.panels(2, xscale="log")
plotting.theory(left, ridges, predicted_kappa, label="eq. (3.2)")
plotting.simulation(left, ridges, measured_kappa, label="random matrices")
plotting.reference(left, ridges, ridges / P, label="naive λ/P")
left.set(xlabel="ridge λ", ylabel="renormalised ridge κ", yscale="log")
plotting.theory(right, np.arange(1, modes + 1), eta / (eta + kappa), label="eq. (3.1)")
plotting.simulation(right, shown + 1, measured_q[:, shown], label="random matrices")
plotting.reference(right, np.arange(1, modes + 1), eta / (eta + ridge / P), label="naive λ/P")
right.set(xlabel="mode t", ylabel="fraction learned, q")
_ = left.legend(), right.legend()

# %% [markdown]
# **Figure 3.1.** The measured renormalised ridge levels off as the ridge goes to zero (left), and it predicts how much
# of each mode is learned (right). The naive value is wrong in both panels.
#
# ## Through double descent
#
# With almost no ridge and $N = P$, the model has just enough features to fit every label, and must contort itself to do
# so. In the formula, $\mathrm{Df}_1 \to N$ sends $\rho \to 0$ and $\gamma_1 \to 1$, so the feedback in eq. (3.10) runs
# away. The risk falls, rises to a peak and falls again as $N$ grows: **double descent**. It is a hard test for
# eq. (3.11). The simulator shares no formula with the theory.

# %%
widths = np.rint(P * np.array([0.125, 0.25, 0.4, 0.6, 0.8, 1, 1.25, 1.6, 2.5, 4])).astype(int)
three_ridges = np.array([0.05, 1, 30]) * eta[min(P, modes) - 1]  # around the weakest mode that P can learn

simulated = rfe.simulate(task, P=P, N=widths, ridge=three_ridges, trials=3 * trials, seed=seed).mse
predicted = rfe.risk(task, P=P, N=widths[:, None], ridge=three_ridges)
allowance = verify.finite_size(task, P=P, N=widths[:, None], kappa=predicted.kappa)
assert verify.agrees(simulated, predicted.total, allowance=allowance, label="risk")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
ax = plotting.panels(xscale="log", yscale="log", xlabel="features N", ylabel="risk")
dense = np.union1d(np.geomspace(widths[0], widths[-1], 200), P)
for value, color in zip(three_ridges, plotting.shades(3), strict=True):
    curve = rfe.risk(task, P=P, N=dense, ridge=value).total
    plotting.theory(ax, dense, curve, color=color, label=f"λ = {value:.1g}")
    plotting.simulation(ax, widths, simulated.sel(ridge=value), color=color)
plotting.reference(ax, [P, P], ax.get_ylim(), label="N = P")
plotting.plain_ticks(ax.xaxis)
plotting.plain_ticks(ax.yaxis)
_ = ax.legend()

# %% [markdown]
# **Figure 3.2.** The risk of one member peaks where the number of features equals the number of examples, and a larger
# ridge flattens the peak. Lines are eq. (3.11), with nothing fitted; markers are simulations.
#
# ## Where it stops holding
#
# At the top of a sharp peak there are hardly any features to spare, so the rule of thumb allows a large error. That is
# real: at $N = P$ with no ridge at all, the mean risk is infinite and single trials vary over orders of magnitude.
# The formula is also rough when $N$ or $P$ is in single digits.
#
# ## Exercises
#
# **1.** Take a flat spectrum of $D$ equal eigenvalues $\eta$, with $D > \min(P, N)$ and no ridge. Find $\kappa$ and $q$.

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Df₁ = Dq must equal min(P, N). So q = min(P, N)/D, and κ = η (D/min(P, N) − 1).
flat = rfe.spectrum(np.full(100, 0.3), np.ones(100))
assert np.isclose(rfe.risk(flat, P=40, N=25, ridge=0).kappa, 0.3 * (100 / 25 - 1))

# %% [markdown]
# **2.** Swap the numbers of examples and features. Which ridge keeps $\kappa$ the same? Is the risk the same too?

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Eq. (3.2) is symmetric but for the N on top, so λN must stay fixed. The same modes are then learned.
# The risk differs: too few examples amplify all of U, while too few features also add V.
wide_model = rfe.risk(task, P=50, N=200, ridge=ridge)
narrow_model = rfe.risk(task, P=200, N=50, ridge=ridge * 200 / 50)
assert np.isclose(wide_model.kappa, narrow_model.kappa)
print(f"risk with more features {wide_model.total:.4f}, with more examples {narrow_model.total:.4f}")
