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
# # 3b. The risk of one member
#
# Chapter 3a told us how much of each mode a member learns on average. How large is its test error? The
# average does not settle that, because a trained member also strays from its average, for two reasons: its
# features are random, and so are its examples. In this chapter we put a number on both. The result is the
# formula for the **generalization error**, which we call the risk, and every later result about ensembles is
# built on it.
#
# **You need** the renormalised ridge $\kappa$ of [chapter 3a](03_fixed_point.ipynb), and its leave-one-out
# trick. **You will learn** the formula for the risk of one member, how to recognise it in the paper, and why
# the errors of a model feed back on themselves to cause double descent. Each step is marked exact or
# heuristic, and we measure each heuristic one.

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
from types import SimpleNamespace

import numpy as np
import pandas as pd
import sympy as sp

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes, noise_var)
eta = task.eigenvalues

# %% [markdown]
# ## Four sums
#
# A task has many modes, but its risk turns out to depend on them through only four numbers. Recall that a
# member learns the fraction $q_t = \eta_t/(\eta_t + \kappa)$ of mode $t$, and that this mode holds the power
# $\bar w_t^2 \eta_t$ of the target. Two of the four numbers count modes, and two add up power:
#
# $$ \begin{aligned} b &= \sum_t q_t^2, & d &= \sum_t q_t (1 - q_t), \\ U &= \sigma^2 + \sum_t \bar w_t^2 \eta_t\,(1 - q_t)^2, \quad & V &= \sum_t \bar w_t^2 \eta_t\, q_t (1 - q_t). \end{aligned} \tag{3.8} $$
#
# To read them, ask which modes each sum notices.
#
# - $b = \mathrm{Df}_2$ counts the modes that are **learned well**, those with $q_t$ near one.
# - $d = \mathrm{Df}_1 - \mathrm{Df}_2$ counts the modes that are **learned in part**. A mode adds nothing to
#   it if it is fully learned, or not learned at all.
# - $U$ is the power that is left **unlearned**, with the label noise included.
# - $V$ is the power in the partly learned modes.
#
# These are weighted counts, and not sharp classes. A mode that is half learned adds a quarter to each of $b$
# and $d$, and a quarter of its power to each of $U$ and $V$.
#
# The degrees of freedom are standard, but these four letters are ours. In NumPy, each sum is one line.

# %%
kappa = rfe.risk(task, P=P, N=N, ridge=ridge).kappa
q = eta / (eta + kappa)
power = task.weights**2 * eta

b = np.sum(q**2)
d = np.sum(q * (1 - q))
U = noise_var + power @ (1 - q) ** 2
V = power @ (q * (1 - q))
print(f"b = {b:.1f} and d = {d:.1f} modes; U = {U:.3f} and V = {V:.3f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose([b, d, U, V], task.sums(kappa), rtol=1e-8, atol=0), "our four sums differ from task.sums"

# %% [markdown]
# ## The result
#
# A member with $N$ features, trained on $P$ examples, has the risk
#
# $$ E^1 \simeq \frac{U + (1 - \rho)\,V}{1 - \gamma_1}, \qquad 1 - \rho = \frac{d}{N - b}, \qquad \gamma_1 = \frac{b + (1 - \rho)\,d}{P}. $$
#
# The first abbreviation, $1 - \rho$, measures how much the fit varies between draws of the features. The
# second, $\gamma_1$, is the share of the model's own error that the examples feed back to it as noise.
#
# Read the formula in three stages. The fit averaged over both the features and the training set has the risk
# $U$. Having only $N$ features adds a share of $V$, and at a given $\kappa$ that share vanishes as $N$ grows.
# Having only $P$ examples then magnifies the whole, through the denominator, which tends to one as $P$ grows.
#
# **The running example.** Our blackboard task has 20 equal modes of total power one, and no noise. With
# $P = 30$ examples, $N = 15$ features and the ridge $\lambda = 1/3$, we have $\kappa = 1/20$, and every mode
# is half learned. Each term of eq. (3.8) then has two factors of a half, so $b = d = 5$ and $U = V = 1/4$.
# The formula gives
#
# $$ 1 - \rho = \frac{5}{15 - 5} = \frac12, \qquad \gamma_1 = \frac{5 + 5/2}{30} = \frac14, \qquad E^1 \simeq \frac{1/4 + 1/8}{1 - 1/4} = 0.5. $$
#
# So the unlearned power is 0.25, the limited features raise it to 0.375, and the limited examples raise that
# to 0.5.
#
# ## Limited features
#
# We derive the formula in the same stages, first for the features and then for the examples. Both use these
# objects from [chapter 3a](03_fixed_point.ipynb).
#
# | object | what it is |
# |---|---|
# | $g_i$ | example $i$, rescaled so that each mode is standard normal |
# | $a$ | the target: a label $y_i$ is $a \cdot g_i$ plus noise, and mode $t$ has the power $a_t^2$ |
# | $A$ | the features: example $i$ has $\phi_i = A g_i$, with the covariance $S = AA^\top$ |
# | $A^\top w$ | the fit of the weights $w$; their risk is $\sigma^2$ plus its squared distance from $a$ |
# | $G = (\Phi^\top\Phi + \lambda I)^{-1}$ | the **resolvent**, which ridge regression computes; $G_{-i}$ leaves out example $i$, and $\tau = \operatorname{tr} SG$ |
# | $\kappa_1$ | the ridge as raised by the examples alone |
# | $Q = A^\top (S + \kappa_1 I)^{-1} A$ | the filter: with unlimited examples and the ridge $\kappa_1$, the fit is $Qa$ |
#
# To see what the features cost on their own, give the member unlimited examples, but hold $\kappa_1$ fixed.
# Its fit is then $Qa$, so its risk is $\sigma^2 + a^\top (I - Q)^2 a$. We want the mean of this over the
# random features. Equation (3.6) says that the mean of $Q$ is $\operatorname{diag}(q)$. But we also need the
# mean of $Q^2$, and the mean of a square is not the square of the mean.
#
# **Exact: a derivative gives the square.** The way out is that differentiating an inverse squares it. Try it
# on one eigenvalue $\mu$ of $S$, for which the filter is just a number:
#
# $$ Q = \frac{\mu}{\mu + \kappa_1}, \qquad \kappa_1 \frac{\partial Q}{\partial \kappa_1} = -\frac{\mu\,\kappa_1}{(\mu + \kappa_1)^2} = Q^2 - Q. $$
#
# The eigenvectors of $Q$ do not depend on $\kappa_1$, so what holds for each eigenvalue holds for the whole
# matrix:
#
# $$ Q^2 = Q + \kappa_1 \frac{\partial Q}{\partial \kappa_1}. $$
#
# The right side is linear in $Q$, so we can average it.
#
# **Heuristic: differentiate the mean.** We assume that eq. (3.6) may be differentiated, so that on the right
# side we may put $q_t$ for $Q$, mode by mode. Now $q_t$ depends on $\kappa_1$ only through $\kappa$, and it
# has the same form as the number above. So the chain rule gives
#
# $$ \kappa_1 \frac{\partial q_t}{\partial \kappa_1} = \rho\,\kappa \frac{\partial q_t}{\partial \kappa} = -\rho\, q_t (1 - q_t), \qquad \text{where} \quad \rho = \frac{\partial\log\kappa}{\partial\log\kappa_1}. $$
#
# To find the factor $\rho$, we use the second half of eq. (3.6), $N\kappa_1 = \kappa(N - \mathrm{Df}_1)$, and
# differentiate it in $\kappa$. Summing the derivatives of the $q_t$ gives
# $\kappa \frac{\partial \mathrm{Df}_1}{\partial \kappa} = -d$, and so
#
# $$ N \frac{\partial \kappa_1}{\partial \kappa} = N - \mathrm{Df}_1 + d = N - \mathrm{Df}_2, \qquad \rho = \frac{\kappa_1}{\kappa} \frac{\partial \kappa}{\partial \kappa_1} = \frac{N - \mathrm{Df}_1}{N - \mathrm{Df}_2}. $$
#
# **Put the pieces together.** We now have the mean of $Q^2$ over the features $Z$. Expanding
# $(I - Q)^2 = I - 2Q + Q^2$ gives us the other square too. Both means are diagonal, with the entries
#
# $$ \begin{aligned} \mathbb{E}_Z (Q^2)_{tt} &\simeq q_t - \rho\, q_t (1 - q_t) = q_t^2 + (1 - \rho)\, q_t (1 - q_t), \\ \mathbb{E}_Z ((I - Q)^2)_{tt} &\simeq (1 - q_t)^2 + (1 - \rho)\, q_t (1 - q_t). \end{aligned} $$
#
# Each is the square of a mean plus the same extra term, which measures how much the filter varies from one
# draw of the features to the next. Weight the second line by the power $a_t^2$, and sum both lines over the
# modes. The four sums of eq. (3.8) appear:
#
# $$ \sigma^2 + a^\top (I - Q)^2 a \simeq U + (1 - \rho)\,V, \qquad \operatorname{tr} Q^2 \simeq b + (1 - \rho)\,d. \tag{3.9} $$
#
# The first is the risk with unlimited examples, and we shall need the second in a moment. In both, the term
# in $1 - \rho = d/(N - b)$ is the price of having only $N$ features.
#
# SymPy can repeat the two derivatives. The sums are linear in the modes, so one mode is enough.

# %%
eta_t, kappa_t, width, factor = sp.symbols("eta kappa N rho", positive=True)
q_t = eta_t / (eta_t + kappa_t)
partly = q_t * (1 - q_t)

in_terms_of_q = {eta_t: sp.solve(q_t - sp.Symbol("q"), eta_t)[0]}
print("κ ∂q/∂κ =", sp.factor((kappa_t * q_t.diff(kappa_t)).subs(in_terms_of_q)))
print("∂[κ(N − q)]/∂κ =", sp.factor((kappa_t * (width - q_t)).diff(kappa_t).subs(in_terms_of_q)))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.identical(kappa_t * q_t.diff(kappa_t), -partly), "the derivative of q in log κ is not −q(1 − q)"
assert verify.identical((kappa_t * (width - q_t)).diff(kappa_t), width - q_t**2), (
    "the derivative of κ(N − q) is not N − q²"
)
assert verify.identical((1 - q_t) - factor * partly, (1 - q_t) ** 2 + (1 - factor) * partly), (
    "the missed power differs from eq. (3.9)"
)
assert verify.identical(q_t - factor * partly, q_t**2 + (1 - factor) * partly), "tr Q² differs from eq. (3.9)"

# %% [markdown]
# ## Limited examples
#
# Now we hold the features fixed and give the member only $P$ examples. This is the hardest part of the
# derivation, so here is the idea first. Each example pulls on the weights. On average the pulls point at
# whatever the model has missed, but $P$ of them do not average perfectly, and a random remainder is left. So
# **the examples act as noise on the target**: the filter $Q$ is applied not to $a$, but to $a$ plus a random
# error. The worse the model, the harder the examples pull, and the larger that error is. The risk will
# therefore appear on both sides of an equation, which we can solve.
#
# Our tool is again to leave one example out. Let $w_{-i}$ be the weights fitted without example $i$, and let
# $e_i = y_i - \phi_i \cdot w_{-i}$ be their error on it. Those weights have never seen example $i$, so $e_i$
# is a test error. The mean of $e_i^2$ is thus the risk $E^1$ that we are after.
#
# **Step 1, exact: the weights are a sum of errors.** The normal equations of ridge regression say that the
# weights are a sum over the examples, each weighted by its training residual:
#
# $$ \lambda w = \Phi^\top (y - \Phi w) = \sum_i \phi_i\,(y_i - \phi_i \cdot w). $$
#
# A training residual is smaller than the test error $e_i$, because adding example $i$ moves the weights
# towards its label, by $w - w_{-i} = G\phi_i\, e_i$. (To see that, subtract the normal equations without
# example $i$ from those with it.) Using this, and then the Sherman–Morrison formula in the form of eq. (3.4),
#
# $$ y_i - \phi_i \cdot w = e_i\,(1 - \phi_i^\top G \phi_i) = \frac{e_i}{1 + \phi_i^\top G_{-i} \phi_i}. $$
#
# This is the familiar shortcut for leave-one-out cross-validation. Put it into the normal equations:
#
# $$ \lambda w = \sum_i \frac{\phi_i\, e_i}{1 + \phi_i^\top G_{-i} \phi_i}. $$
#
# **Step 2, heuristic: one denominator for all.** We met these denominators in Lemma 1. Each was close to the
# same number, $1 + \tau$, and the raised ridge was $\kappa_1 = \lambda(1 + \tau)/P$. So multiply the last
# equation by $(1 + \tau)/P$. The left side becomes $\kappa_1 w$, and on the right each denominator cancels,
# up to a small relative error $\epsilon_i$:
#
# $$ \kappa_1 w = \frac1P \sum_i \phi_i\, e_i\,(1 + \epsilon_i). $$
#
# The heuristic is to drop the $\epsilon_i$. Since $\phi_i = A g_i$, the right side is then $A$ times the
# average of the vectors $g_i e_i$. These vectors are what we called the pulls.
#
# **Step 3, exact: a pull is a signal plus a noise.** The label of example $i$ is $a \cdot g_i$ plus noise,
# and the prediction made without it is $(A^\top w_{-i}) \cdot g_i$. The error is their difference:
#
# $$ e_i = (a - A^\top w_{-i}) \cdot g_i + \text{noise}. $$
#
# The bracket is the part of the target that the other examples missed. It is independent of $g_i$, which is
# why we left the example out. Now multiply by $g_i$ and average over that one example. The mean of
# $g_i g_i^\top$ is $I$, and the label noise averages to zero, so only the bracket remains. A pull is
# therefore the missed part of the target, plus a vector $\xi_i$ of mean zero:
#
# $$ g_i\, e_i = a - A^\top w_{-i} + \xi_i. $$
#
# **Step 4, heuristic: solve for the fit.** Leaving out one example of many moves the weights only a little,
# so we replace the average of the $w_{-i}$ by $w$. Write $\bar\xi$ for the average of the $\xi_i$, and put
# step 3 into step 2:
#
# $$ \kappa_1 w \simeq A\,(a - A^\top w + \bar\xi). $$
#
# This is a linear equation for $w$. Since $S = AA^\top$, it says that
# $(S + \kappa_1 I)\,w \simeq A(a + \bar\xi)$. Solve it and multiply by $A^\top$, and the filter appears,
# acting on a noisy target as promised:
#
# $$ A^\top w \simeq Q\,(a + \bar\xi), \qquad \bar\xi = \frac1P \sum_i \xi_i. $$
#
# **Step 5, heuristic: the size of the noise.** Look at a pull in any one mode. It is a standard normal
# number, that mode's entry of $g_i$, times the error $e_i$. The error comes from many modes and only a little
# from this one, so the two factors are nearly independent. Their product then has the variance $E^1$, in
# every mode alike. Different modes are nearly uncorrelated, and we treat different examples as uncorrelated
# too, because step 3 removed from each $\xi_i$ the part that the other examples could predict. Averaging $P$
# of them divides the variance by $P$, so $\bar\xi$ has the covariance $(E^1/P)\,I$. After the filter,
# $|Q\bar\xi|^2$ has the mean $E^1 \operatorname{tr} Q^2/P$.
#
# **Step 6, exact: add up.** By step 4, the fit misses $(I - Q)a - Q\bar\xi$ of the target. Square that and
# take the mean. The cross term vanishes because $\bar\xi$ has mean zero, and step 5 gives the last term:
#
# $$ E^1 \simeq \sigma^2 + a^\top (I - Q)^2 a + \frac{E^1}{P} \operatorname{tr} Q^2. $$
#
# These are just the two squares that we found in eq. (3.9). So
#
# $$ E^1 \simeq \underbrace{U + (1 - \rho)V}_{\text{limited features}} + \; \gamma_1 E^1, \qquad \gamma_1 = \frac{b + (1 - \rho)\,d}{P}. \tag{3.10} $$
#
# This is a feedback loop. Errors act as noise on the fit, and that noise causes further errors, $\gamma_1$
# times as large in mean square. Solving for $E^1$ sums all the trips round the loop, and gives the result:
#
# $$ E^1 \simeq \frac{U + (1 - \rho)\,V}{1 - \gamma_1}. \tag{3.11} $$

# %%
rho = (N - b - d) / (N - b)
gamma_1 = (b + (1 - rho) * d) / P
single_risk = (U + (1 - rho) * V) / (1 - gamma_1)
print(f"unlearned {U:.3f}; with limited features {U + (1 - rho) * V:.3f}; the risk {single_risk:.3f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.isclose(single_risk, rfe.risk(task, P=P, N=N, ridge=ridge).total, rtol=1e-8, atol=0), (
    "eq. (3.11) differs from rfe.risk"
)

# %% [markdown]
# ## The same formula in the paper
#
# Equation (3.11) is the paper's eq. 12, but you might not recognise it there. The paper writes $\kappa_2$ for
# our $\kappa$, and in place of $U$ and $V$ it uses one function of $\kappa_2$, the sum
# $\mathrm{tf}_1 = \sum_t \bar w_t^2 q_t$, and its derivative $\mathrm{tf}'_1$. Here are the two forms side by
# side:
#
# $$ E^1 \simeq \underbrace{\frac{-\rho\,\kappa_2^2\,\mathrm{tf}'_1 + (1 - \rho)\,\kappa_2\,\mathrm{tf}_1 + \sigma^2}{1 - \gamma_1}}_{\text{the paper}} = \underbrace{\frac{U + (1 - \rho)\,V}{1 - \gamma_1}}_{\text{this book}}. $$
#
# This dictionary takes you from one to the other. In each equation the paper's symbols come first.
#
# | quantity | the paper, and this book |
# |---|---|
# | the generalization error, or risk | $E_g^1$ is our $E^1$ |
# | the variance of the label noise | $\sigma_\epsilon^2$ is our $\sigma^2$ |
# | the renormalised ridge, or effective regularization | $\kappa_2 = \kappa$ |
# | the degrees of freedom | $\mathrm{Df}_1 = b + d$ and $\mathrm{Df}_2 = b$ |
# | the unlearned power | $\sigma^2 - \kappa_2^2\,\mathrm{tf}'_1 = U$ |
# | that, plus the power in partly learned modes | $\sigma^2 + \kappa_2\,\mathrm{tf}_1 = U + V$ |
# | the factor $\rho$ | $(N - \mathrm{Df}_1)/(N - \mathrm{Df}_2) = 1 - d/(N - b)$ |
# | the feedback $\gamma_1$ | $((1 - \rho)\,\mathrm{Df}_1 + \rho\,\mathrm{Df}_2)/P = (b + (1 - \rho)\,d)/P$ |
#
# The two rows about power follow from $\kappa\, q_t = \eta_t (1 - q_t)$ and the derivative of $q_t$ that we
# found above. They turn the paper's numerator into $\rho\,U + (1 - \rho)(U + V) = U + (1 - \rho)\,V$, which
# is ours. We keep to the four sums because each is a sum of positive terms, which makes signs easy to read in
# the proofs to come.
#
# SymPy confirms the translation. For a mode of unit weight, it finds no difference between the numerators.

# %%
papers_numerator = -factor * kappa_t**2 * q_t.diff(kappa_t) + (1 - factor) * kappa_t * q_t
our_numerator = eta_t * ((1 - q_t) ** 2 + (1 - factor) * partly)
sp.simplify(papers_numerator - our_numerator)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.identical(papers_numerator, our_numerator), "the paper's numerator differs from ours"


# %% [markdown]
# ## Measuring the steps
#
# The derivation made several approximations, and a right answer could hide two mistakes that cancel. So we
# test each heuristic step on its own, on members that we really train. We use a small problem and a larger
# one of the same proportions.


# %%
def problem(size: int) -> SimpleNamespace:
    """A task, and `size` examples to learn it from, with fewer features and a small ridge."""
    task = rfe.power_law(alpha, r, 3 * size, noise_var)
    eta = task.eigenvalues
    return SimpleNamespace(task=task, eta=eta, P=size, N=3 * size // 4, ridge=size * eta[size] / 2)


problems = {size: problem(size) for size in (50, 200)}


# %% [markdown]
# The next function draws features and examples, and trains one member. It then computes the left-out errors
# $e_i$, the weights $w_{-i}$ and the noises $\xi_i$. Thanks to step 1, that needs no refitting.


# %%
def train(case: SimpleNamespace) -> SimpleNamespace:
    a = np.sqrt(case.eta) * case.task.weights
    A = rng.standard_normal((case.N, a.size)) * np.sqrt(case.eta / case.N)
    g = rng.standard_normal((case.P, a.size))
    y = g @ a + np.sqrt(case.task.noise_var) * rng.standard_normal(case.P)
    Phi = g @ A.T
    G_phi = np.linalg.solve(Phi.T @ Phi + case.ridge * np.eye(case.N), Phi.T).T
    w = y @ G_phi
    e = (y - Phi @ w) / (1 - np.sum(Phi * G_phi, axis=1))
    w_without = w - G_phi * e[:, None]
    xi = g * e[:, None] - (a - w_without @ A)
    risk = noise_var + np.sum((a - w @ A) ** 2)
    return SimpleNamespace(a=a, A=A, g=g, y=y, Phi=Phi, w=w, w_without=w_without, e=e, xi=xi, risk=risk)


# %% [markdown]
# For the same problem, the theory predicts $\kappa_1$, the two squares of eq. (3.9) and the risk.


# %%
def predict(case: SimpleNamespace) -> SimpleNamespace:
    theory = rfe.risk(case.task, P=case.P, N=case.N, ridge=case.ridge)
    b, d, U, V = case.task.sums(theory.kappa)
    return SimpleNamespace(
        kappa_1=case.ridge / (case.P - b - d),
        missed=U + d / (case.N - b) * V,  # the two sums of eq. (3.9)
        square=b + d / (case.N - b) * d,
        risk=theory.total,
        allowance=verify.finite_size(case.task, P=case.P, N=case.N, kappa=theory.kappa),
    )


predictions = {size: predict(case) for size, case in problems.items()}


# %% [markdown]
# For each step we divide what the member gives by what the step assumes, so a good step gives 1. Steps 2 and
# 4 each drop a vector, and there is no ratio to take. For those we measure how far dropping it moves the fit,
# and report one plus the squared distance as a share of the risk.


# %%
def risk_steps(run: SimpleNamespace, theory: SimpleNamespace) -> dict[str, float]:
    P, N = run.Phi.shape
    to_fit = np.linalg.solve(run.A @ run.A.T + theory.kappa_1 * np.eye(N), run.A)  # Q = Aᵀ to_fit
    filtered = run.xi @ run.A.T @ to_fit / P  # row i is Q ξᵢ / P
    square = np.sum((to_fit @ run.A.T) ** 2)  # tr Q²
    return {
        "eq. (3.9): the missed power": (noise_var + np.sum((run.a - run.A @ run.a @ to_fit) ** 2))
        / theory.missed,
        "eq. (3.9): tr Q²": square / theory.square,
        "step 2": 1 + np.sum(((theory.kappa_1 * run.w - run.e @ run.Phi / P) @ to_fit) ** 2) / run.risk,
        "step 4": 1
        + np.sum(((run.w - run.w_without.mean(axis=0)) @ run.A @ run.A.T @ to_fit) ** 2) / run.risk,
        "step 5: covariance": np.sum(filtered**2) / (np.mean(run.e**2) * square / P),
        "step 5: no correlation": np.sum(filtered.sum(axis=0) ** 2) / np.sum(filtered**2),
        "result: the risk": run.risk / theory.risk,
    }


# %%
steps = {
    size: pd.DataFrame(risk_steps(train(case), predictions[size]) for _ in range(4 * trials))
    for size, case in problems.items()
}
pd.concat({f"size {size}": draws.agg(["mean", "std"]).T for size, draws in steps.items()}, axis=1).round(3)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(
    steps[200], np.ones(7), allowance=predictions[200].allowance, label="Every step, at the larger size"
), "a step of the derivation is too far from what trained members give"

# %% [markdown]
# Each step is right on average, to within chance and the small error that we expect at a finite size. The
# figure shows three of the steps at work in a single member.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
example = train(problems[200])
example_filter = example.A.T @ np.linalg.solve(
    example.A @ example.A.T + predictions[200].kappa_1 * np.eye(problems[200].N), example.A
)


def draw_steps() -> None:
    case, theory, Q = problems[200], predictions[200], example_filter
    left, middle, right = plotting.panels(3)
    ends = np.array([-1, 1]) * abs(example.e).max()
    left.plot(example.e, example.y - example.Phi @ example.w, ".", markersize=3)
    plotting.theory(
        left, ends, ends * case.ridge / (case.P * theory.kappa_1), color="C1", label="slope 1/(1 + τ)"
    )
    left.set(xlabel="error when left out", ylabel="training residual", title="Step 2: one dot an example")
    noise = Q @ example.xi.mean(axis=0)
    middle.plot(noise, example.w @ example.A - Q @ example.a, ".", markersize=3)
    plotting.theory(middle, *2 * [np.sort(noise)[[0, -1]]], color="C1", label="equal")
    middle.set(xlabel=r"filtered noise $Q\bar\xi$", ylabel=r"fit minus $Qa$", title="Step 4: one dot a mode")
    missed = example.a - Q @ example.a - np.cumsum(example.xi @ Q, axis=0) / case.P
    right.plot(np.arange(1, case.P + 1), noise_var + np.sum(missed**2, axis=1), ".", markersize=3)
    plotting.theory(right, [0, case.P], [theory.missed, theory.risk], color="C1", label="eq. (3.10)")
    right.set(
        xlabel=r"number of $\xi_i$ added", ylabel="risk", ylim=(0, None), title="Step 6: the noise adds up"
    )
    for ax in (left, middle, right):
        ax.legend(loc="upper left" if ax is not right else "lower right")
        ax.locator_params(nbins=4)


draw_steps()


# %% [markdown]
# **Figure 3.3.** In one trained member, every residual is nearly the same fraction of its left-out error
# (left), the fit strays from its mean by the filtered noise (middle), and each example's share of that noise
# adds about equally to the risk (right). The line on the right climbs from the risk with limited features
# alone to $E^1$. Here $P = 200$ and $N = 150$.
#
# **A shortcut that fails.** You may wonder why we needed the $\xi_i$ at all. Adding example $i$ moves the fit
# by $A^\top (w - w_{-i})$, so why not treat these moves as independent noises, in place of the $Q\xi_i/P$?
# That would give the wrong answer. In mean square the moves are too large, by the factor $1/(1 - \gamma_1)$,
# and they add up to the right total only because they are not independent. Unlike the $\xi_i$, every move
# still points partly towards the same missed piece of the target. We can measure that factor.


# %%
def moves_over_noise(run: SimpleNamespace, theory: SimpleNamespace) -> float:
    moves = (run.w - run.w_without) @ run.A
    return np.sum(moves**2) / (np.mean(run.e**2) * theory.square / len(moves))


too_large = [moves_over_noise(train(problems[200]), predictions[200]) for _ in range(trials)]
feedback = predictions[200].risk / predictions[200].missed  # 1/(1 − γ₁)
print(f"the moves are too large by a factor of {np.mean(too_large):.2f}, and 1/(1 − γ₁) = {feedback:.2f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(too_large, feedback, allowance=predictions[200].allowance, label="The factor"), (
    "the moves over the noise are too far from 1/(1 − γ₁)"
)

# %% [markdown]
# ## Through double descent
#
# The feedback loop explains a famous surprise. Take a task of high rank and almost no ridge, and add features
# one by one. At $N = P$ the model has just enough of them to fit every label exactly. This point is called
# the **interpolation threshold**. The model has no freedom left there, and it must contort itself to pass
# through the data.
#
# We can see this in the formula. Up to the threshold every feature is used up, $\mathrm{Df}_1 \to N$, which
# sends $\rho \to 0$ and $\gamma_1$ to $N/P$. So at the threshold $\gamma_1 \to 1$. Each trip round the loop
# of eq. (3.10) then returns as much error as went in, and the risk blows up. Beyond the threshold there are
# features to spare, and the risk comes down again. If a few strong modes hold much of the power, the very
# first features lower the risk too. The curve then falls, rises to a peak and falls a second time, a shape
# that is called **double descent**.
#
# Such a curve is a hard test for eq. (3.11). We compare it, at three ridges, with a simulator that trains
# real members and shares no formula with the theory.

# %%
widths = np.rint(P * np.array([0.125, 0.25, 0.4, 0.6, 0.8, 1, 1.25, 1.6, 2.5, 4])).astype(int)
three_ridges = np.array([0.05, 1, 30]) * eta[min(P, modes) - 1]  # around the weakest mode that P can learn

simulated = rfe.simulate(task, P=P, N=widths, ridge=three_ridges, trials=3 * trials, seed=seed).mse
predicted = rfe.risk(task, P=P, N=widths[:, None], ridge=three_ridges)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
allowance = verify.finite_size(task, P=P, N=widths[:, None], kappa=predicted.kappa)
assert verify.agrees(simulated, predicted.total, allowance=allowance, label="The risk of one member"), (
    "the simulated risks are too far from eq. (3.11)"
)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_descent() -> None:
    ax = plotting.panels(xscale="log", yscale="log", xlabel="features N", ylabel="risk")
    dense = np.union1d(np.geomspace(widths[0], widths[-1], 200), P)
    for value, color in zip(three_ridges, plotting.shades(3), strict=True):
        curve = rfe.risk(task, P=P, N=dense, ridge=value).total
        plotting.theory(ax, dense, curve, color=color, label=f"λ = {value:.1g}")
        plotting.simulation(ax, widths, simulated.sel(ridge=value), color=color)
    plotting.reference(ax, [P, P], ax.get_ylim(), label="N = P")
    plotting.plain_ticks(ax.xaxis)
    plotting.plain_ticks(ax.yaxis)
    ax.legend()


draw_descent()


# %% [markdown]
# **Figure 3.4.** At a small ridge, the risk of one member peaks at the interpolation threshold, where the
# number of features equals the number of examples, and a larger ridge flattens the peak. Lines are
# eq. (3.11), with nothing fitted; markers are simulations.
#
# Where does the peak come from? The explorer draws the three stages of the formula separately. The lowest
# curve is the unlearned power $U$, the next adds the price of limited features, and the top one includes the
# feedback from the examples. At a small ridge, the peak appears in that last stage. It takes both, though:
# what the examples amplify there is the features' randomness, which is why averaging over features will
# remove the peak in chapter 4. Raise the ridge and the peak melts away, but $U$ rises, because less is
# learned. The task is that of Figure 3.4 with a tenth of its noise, which sets the curves further apart.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def widths_around(P: int, every: int = 1) -> np.ndarray:
    """Whole numbers, with P among them."""
    both_sides = np.r_[np.geomspace(min(P / 8, 10), P, 33), np.geomspace(P, 16 * P, 33)[1:]]
    return np.unique(np.rint(both_sides[::every]).clip(1))


def draw_parts(ridge: float, P: int, noise_var: float) -> list[Panel]:
    noisy = rfe.power_law(alpha, r, modes, noise_var)
    N = widths_around(P)
    member = rfe.risk(noisy, P=P, N=N, ridge=ridge)
    b, d, U, V = noisy.sums(np.maximum(member.kappa, 1e-300))  # κ = 0 is a limit
    curves = [
        Curve(N, U, "unlearned, U"),
        Curve(N, U + d / np.maximum(N - b, d) * V, "with limited features"),
        Curve(N, member.total, "and limited examples: the risk"),
    ]
    return [Panel("features N", "risk", curves, log="xy")]


def train_parts(trial: int, ridge: float, P: int, noise_var: float) -> list[list[Curve]]:
    noisy = rfe.power_law(alpha, r, modes, noise_var)
    run = rfe.simulate(noisy, P=P, N=widths_around(P, every=8), ridge=ridge, trials=[trial], seed=seed)
    return [[Curve(run.N, run.mse, "and limited examples: the risk")]]


explorer = Explorer(
    draw_parts,
    train_parts,
    ridge=Slider("ridge λ", [1e-5, 1e-4, 1e-3, 0.01, 0.1, 1], start=1e-4),
    P=Slider("samples P", [40, 80, 160, 320], start=80, train_up_to=400),
    noise_var=Slider("noise σ²", [0.001, 0.005, 0.05], start=0.005),
)
explorer

# %% [markdown]
# ## Where it stops holding
#
# Equation (3.11) is a statement about large sizes in the Gaussian model, and its heuristic steps need many
# features and examples to spare. So it is rough when $N$ or $P$ is in single digits.
#
# It is also rough at the top of a sharp peak, where there are hardly any features to spare, and our check
# allows a much larger error there. At $N = P$ with no ridge at all, and a rank above $P$, the mean risk is
# infinite and single trials vary over orders of magnitude.
#
# ## Summary
#
# - Once $\kappa$ is known, a task enters the risk only through the four sums $b$, $d$, $U$ and $V$.
# - Random features add a share of $V$ to the unlearned power $U$. We found that share by differentiating the
#   mean filter.
# - Random examples act as noise on the target, in proportion to the risk itself. Solving this feedback gives
#   eq. (3.11), which is the paper's eq. 12.
# - With a high rank and almost no ridge, the feedback runs away at the interpolation threshold. That is the
#   peak of double descent, and a larger ridge flattens it.
#
# ## Exercises
#
# **1.** Let the labels be pure noise, with no ridge, $N < P$ and a rank above $N$. This is ordinary least
# squares. What is its risk?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# With no target, $U = \sigma^2$ and $V = 0$. With no ridge, $\mathrm{Df}_1 = N$, so $\rho = 0$ and
# $\gamma_1 = N/P$. Equation (3.11) then gives $E^1 = \sigma^2 P/(P - N)$, whatever the spectrum. Each feature
# fits one example's worth of noise. [Chapter 3a](03_fixed_point.ipynb#Where-it-stops-holding) compared this
# with the exact answer.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
pure_noise = rfe.spectrum(1 / np.arange(1, 101), np.zeros(100), noise_var=0.3)
least_squares = rfe.risk(pure_noise, P=40, N=25, ridge=0)
assert np.isclose(least_squares.total, 0.3 * 40 / (40 - 25)), (
    "the risk of least squares differs from σ²P/(P − N)"
)

# %% [markdown]
# **2.** Is it better to have more examples than features, or the other way round? Swap the two numbers. Which
# ridge keeps $\kappa$ the same, and is the risk the same too?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Equation (3.2) is symmetric in $P$ and $N$, but for the $N$ on top. So $\lambda N$ must stay fixed: the new
# ridge is $\lambda N/P$. The same modes are then learned, and the four sums do not change.
#
# The risk does. Clear the fractions in eq. (3.11), and its denominator is symmetric too. Subtracting the
# swapped model's risk from ours leaves
#
# $$ \Delta = \frac{(N - P)(b\,U - d\,V)}{(P - b)(N - b) - d^2}. $$
#
# Scarce examples amplify all of $U$, and scarce features add $V$. The denominator is positive. So at this
# $\kappa$, it is better to have the examples in the majority if $bU > dV$, and the features if $bU < dV$.
#
# Noise adds to $U$ alone, so enough of it always favours the examples. But it is not enough that noise is
# most of $U$. A well-learned mode adds $1 - q_t$ of its power to $V$, and only the square of that to $U$, so
# for a smooth target $V$ can dwarf $U$. Take this chapter's defaults, but with $r = 1.2$ and
# $\sigma^2 = 0.001$. Noise is 92% of $U$, yet $bU/(dV)$ is 0.095. The features win: 80 of them on 60 examples
# have the risk 0.0141, against 0.0174 the other way round.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
swapped = rfe.risk(task, P=N, N=P, ridge=ridge * N / P)
difference = (N - P) * (b * U - d * V) / ((P - b) * (N - b) - d**2)
assert np.isclose(swapped.kappa, kappa, rtol=1e-8, atol=0), "swapping P and N at a fixed λN moved κ"
assert np.isclose(swapped.total + difference, single_risk, rtol=1e-8, atol=0), (
    "swapping P and N changes the risk by other than Δ"
)

smooth_law = {"alpha": 1.5, "r": 1.2, "modes": 500, "noise_var": 0.001}
smooth = rfe.power_law(**smooth_law)
contest = {"P": [80, 60], "N": [60, 80], "ridge": [0.01, 0.01 * 60 / 80]}
more_examples, more_features = rfe.risk(smooth, **contest).total
assert more_features < more_examples, "on the smooth task, more features do not beat more examples"

# %% [markdown] tags=["remove-cell"]
# Next: [4. What averaging removes](04_variance.ipynb)
