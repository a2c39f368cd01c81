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
# # 3a. The fixed point
#
# Before we can calculate a model's error, we must know what it learns. Which parts of the target does a
# random-feature model pick up, and which does it miss?
#
# For ordinary ridge regression with plenty of data, you know the answer. If the features gave the exact
# kernel and $\Phi^\top\Phi$ equalled its mean, the model would learn the fraction $\eta/(\eta + \lambda/P)$
# of a mode with the eigenvalue $\eta$. It would learn strong modes almost fully, and weak modes hardly at
# all. The surprise is that with *limited* examples and features the same formula still holds, with a larger
# number in place of $\lambda/P$. That number is the **renormalised ridge** $\kappa$, also known as the
# **effective regularization**. The paper calls it $\kappa_2$, and the rest of this book is built on it.
#
# **You need** the Gaussian model of [chapter 2](02_model.ipynb#Gaussian-universality), traces and matrix
# inverses, but no random matrix theory. **You will learn** the one trick of that theory which this book uses,
# leaving one vector out, and how it gives $\kappa$. Each step is marked exact or heuristic, and we test the
# heuristic ones by experiment.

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
import pandas as pd
from scipy.integrate import quad
from scipy.optimize import brentq

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
task = rfe.power_law(alpha, r, modes, noise_var)
eta = task.eigenvalues

# %% [markdown]
# ## The result
#
# On average, a member learns the fraction $q_t$ of mode $t$. This fraction is near one if the mode's
# eigenvalue is well above $\kappa$, and near zero if it is well below. Adding up the fractions, or their
# squares, therefore counts the modes that have been learned. These counts are called the **degrees of
# freedom**:
#
# $$ q_t = \frac{\eta_t}{\eta_t + \kappa}, \qquad \mathrm{Df}_1 = \sum_t q_t, \qquad \mathrm{Df}_2 = \sum_t q_t^2. \tag{3.1} $$
#
# The renormalised ridge is the solution of the paper's eq. 14:
#
# $$ \kappa = \frac{\lambda N}{(P - \mathrm{Df}_1)(N - \mathrm{Df}_1)}, \qquad \mathrm{Df}_1 \le \min(P, N). \tag{3.2} $$
#
# Notice that $\kappa$ appears on both sides, because $\mathrm{Df}_1$ depends on it. An equation of this kind
# is called a **self-consistent equation**, and its solution is a **fixed point**.
#
# Here is a way to remember it. Each mode that is learned uses up one example and one feature, and the two
# factors in the denominator count the examples and the features that are left. While both are plentiful,
# $\kappa$ is close to $\lambda/P$. When either runs short, the denominator becomes small and $\kappa$ rises,
# which makes the model give up its weakest modes.
#
# **The running example.** Our task has 20 modes, each with $\eta = 1/20$. Give a member $P = 30$ examples,
# $N = 15$ features and the ridge $\lambda = 1/3$. We claim that $\kappa = 1/20$. With that value, eq. (3.1)
# gives
#
# $$ q = \frac{1/20}{1/20 + 1/20} = \frac{1}{2}, \qquad \mathrm{Df}_1 = 20\,q = 10, $$
#
# and eq. (3.2) returns the value that we started from:
#
# $$ \kappa = \frac{15 \times (1/3)}{(30 - 10)(15 - 10)} = \frac{1}{20}. $$
#
# So this member learns half of every mode. The naive ridge $\lambda/P$ would have promised 82%.
#
# We derive the result in three stages. First we solve the simplest random matrix problem by hand. Then we
# repeat the argument for any covariance, which gives a lemma. Finally we apply the lemma twice, once to the
# examples and once to the features.
#
# ## A warm-up: all directions alike
#
# Forget features for now, and think of plain ridge regression on Gaussian inputs. Draw $m$ vectors $\phi_i$
# to play the part of those inputs, each with $D$ independent standard normal entries. Ridge regression on
# them, with a ridge $z$, has to invert one matrix:
#
# $$ G = \Big( \sum_i \phi_i \phi_i^\top + zI \Big)^{-1}. $$
#
# Random matrix theory calls $G$ the **resolvent**. It is random, and we would like to know what it typically
# is. No direction is special, so its mean is a multiple of the identity, and all that we need is its trace,
# $\tau = \operatorname{tr} G$.
#
# Each $\phi_i\phi_i^\top$ has the mean $I$, so it is tempting to replace the sum by $mI$. That gives
# $D/(m + z)$ as a first guess for $\tau$. Let us try it.

# %%
m = 400
D = 200
z = 40.0

phi = rng.standard_normal((m, D))
G = np.linalg.inv(phi.T @ phi + z * np.eye(D))
print(f"τ = {np.trace(G):.3f}, but the first guess is {D / (m + z):.3f}")

# %% [markdown]
# The guess is far off, because the mean of an inverse is not the inverse of the mean. With only two vectors
# for each dimension, some directions happen to be sampled much less than others, and those dominate the
# inverse. We need a better method. The plan is to find an equation that $\tau$ must satisfy, and it takes
# three steps.
#
# **Count dimensions.** Multiplying $G$ by its own inverse gives $I = zG + \sum_i G \phi_i \phi_i^\top$.
# Taking the trace of both sides, we have exactly
#
# $$ D = z\tau + \sum_i \phi_i^\top G \phi_i. $$
#
# **Leave one out.** We would like to average each term of this sum over $\phi_i$, but $G$ itself depends on
# $\phi_i$. The trick is to make that dependence explicit. Let $G_{-i}$ be the resolvent with $\phi_i$ left
# out of the sum. The **Sherman–Morrison formula** says exactly how an inverse changes when one vector is put
# back:
#
# $$ G = G_{-i} - \frac{G_{-i}\,\phi_i \phi_i^\top G_{-i}}{1 + \phi_i^\top G_{-i} \phi_i}. $$
#
# Multiply this by $\phi_i^\top$ on the left and by $\phi_i$ on the right, and put both terms over one
# denominator:
#
# $$ \phi_i^\top G \phi_i = \frac{\phi_i^\top G_{-i} \phi_i}{1 + \phi_i^\top G_{-i} \phi_i}. $$
#
# **Average.** Now $G_{-i}$ is independent of $\phi_i$, whose entries are uncorrelated and have unit variance.
# So the mean of $\phi_i^\top G_{-i} \phi_i$ over $\phi_i$ is $\operatorname{tr} G_{-i}$. Being a sum of many
# terms, it stays near that mean. Moreover, leaving out one vector among many hardly changes the trace. We
# therefore replace $\phi_i^\top G_{-i} \phi_i$ by $\tau$, and this is our only heuristic step. All $m$ terms
# of the sum become equal, and we are left with a self-consistent equation for $\tau$:
#
# $$ D \simeq z\tau + \frac{m\tau}{1 + \tau}. $$
#
# No random matrix remains. Clearing the denominator gives the quadratic
# $z\tau^2 + (z + m - D)\,\tau \simeq D$, and we take its positive root.

# %%
tau = max(np.roots([z, z + m - D, -D]))
draws = rng.standard_normal((20, m, D))
spectra = np.linalg.eigvalsh(draws.mT @ draws / m)
measured_tau = np.sum(1 / (m * spectra + z), axis=1)
print(f"the quadratic gives τ = {tau:.3f}, and random matrices average {measured_tau.mean():.3f}")

# %% [markdown]
# **An aside, which nothing later depends on.** We have found more than one number. Let $\mu_t$ be the
# eigenvalues of the sample covariance, $\sum_i \phi_i\phi_i^\top/m$. In terms of them, the trace is
#
# $$ \tau = \sum_t \frac{1}{m\mu_t + z}. $$
#
# As a function of $z$, and apart from conventions of sign and scale, this sum is the **Stieltjes transform**
# of the eigenvalues' distribution. Like a Fourier transform it can be inverted, so knowing $\tau$ for every
# $z$ tells us how the eigenvalues are spread. For $D < m$, their density turns out to be the
# **Marchenko-Pastur law**:
#
# $$ p(\mu) = \frac{\sqrt{4mD - (m\mu - m - D)^2}}{2\pi D \mu}. $$
#
# We will not need to derive this law. But we can integrate over it, and see that it gives our $\tau$ again.


# %%
def density(mu: float) -> float:
    return np.sqrt(np.maximum(4 * m * D - (m * mu - m - D) ** 2, 0)) / (2 * np.pi * D * mu)


edges = (1 + np.array([-1, 1]) * np.sqrt(D / m)) ** 2
integral = D * quad(lambda mu: density(mu) / (m * mu + z), *edges)[0]
print(f"the Marchenko-Pastur law gives τ = {integral:.3f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(measured_tau, tau, allowance=1 / (m - D), label="The trace τ"), (
    "the measured trace is too far from the quadratic's root"
)
assert np.isclose(integral, tau), "the Marchenko-Pastur law and the quadratic give different traces"


def draw_warm_up() -> None:
    left, right = plotting.panels(2)
    mu = np.linspace(0.01, 3.2, 400)
    left.hist(spectra[0], 24, density=True, color="C0", alpha=0.35, label="one random matrix")
    plotting.theory(left, mu, density(mu), color="C0", label="Marchenko-Pastur")
    plotting.reference(left, [1, 1], [0, 1], label="first guess")
    left.set(xlabel="eigenvalue μ", ylabel="density p(μ)")
    shifts = np.geomspace(1, 4000, 60)
    roots = [max(np.roots([shift, shift + m - D, -D])) for shift in shifts]
    traces = np.sum(1 / (m * spectra[..., None] + shifts[::5]), axis=1)
    plotting.theory(right, shifts, roots, color="C0", label="the quadratic")
    plotting.simulation(right, shifts[::5], traces, color="C0", label="random matrices")
    plotting.reference(right, shifts, D / (m + shifts), label="first guess")
    right.set(xscale="log", xlabel="ridge z", ylabel="trace τ")
    left.legend()
    right.legend()


draw_warm_up()

# %% [markdown]
# **Figure 3.1.** Sampling spreads the eigenvalues far from their true value of 1 (left), and the quadratic
# accounts for that at every ridge (right). Here $m = 400$ and $D = 200$.
#
# What does all this say about learning? Give each vector the noiseless label $\phi_i^\top \bar w$. Ridge
# regression then finds the weights
#
# $$ w = G \sum_i \phi_i \phi_i^\top \bar w = (I - zG)\,\bar w. $$
#
# So $zG$ is the part of the true weights that is lost. On average $G$ is $\tau/D$ times the identity, and so
# regression keeps the fraction $q = 1 - z\tau/D$ of every direction.
#
# Let us rewrite the self-consistent equation in terms of $q$. It says that $Dq = m\tau/(1 + \tau)$. If we
# define $\tilde z = z(1 + \tau)/m$, we can put that in two ways:
#
# $$ Dq = \frac{z\tau}{\tilde z} = \frac{D(1 - q)}{\tilde z}, \qquad m - Dq = \frac{m}{1 + \tau} = \frac{z}{\tilde z}. $$
#
# Solving the first for $q$, and rearranging the second, we arrive at
#
# $$ q = \frac{1}{1 + \tilde z}, \qquad \tilde z\,(m - Dq) = z. $$
#
# The first equation is the familiar shrinkage of a direction whose eigenvalue is one, under a ridge
# $\tilde z$. The second tells us that ridge. Our first guess would have given $\tilde z = z/m$, but the
# correct divisor is $m - Dq$, the number of vectors that are left after paying one for each direction
# learned. So **sampling acts as a larger ridge**. This is eq. (3.2) in miniature.

# %%
kept = 1 - z * tau / D
print(
    f"regression keeps q = {kept:.3f}: sampling raises the ridge from {z / m:.3f} to {z / (m - D * kept):.3f}"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.isclose(kept, 1 / (1 + z / (m - D * kept))), "the fraction kept differs from 1/(1 + z̃)"

# %% [markdown]
# ## Any covariance
#
# The modes of a real task are not all alike, so we need the same result for vectors with any covariance $S$.
# We will call the raised ridge $\tilde z$. We expect the eigenvalues of $S$ to take the place of the
# warm-up's unit eigenvalues, and the sum of the fractions learned to take the place of $Dq$. That is just
# what happens.
#
# > **Lemma 1 (sampling raises the ridge).** Let $\phi_1, \dots, \phi_m$ be independent Gaussian vectors with
# > mean zero and covariance $S$, and let $G$ be as above, with $z > 0$. Let $m$ be large enough to leave many
# > vectors to spare, $m - \operatorname{tr} (S(S + \tilde z I)^{-1})^2 \gg 1$. Then, on average over the
# > vectors and for the one number $\tilde z > z/m$ that fits,
# >
# > $$ z\,G \simeq \tilde z\,(S + \tilde z I)^{-1}, \qquad \text{where} \quad \tilde z \big( m - \operatorname{tr} S (S + \tilde z I)^{-1} \big) = z. \tag{3.3} $$
#
# In words: you may replace the sample covariance by the true one, provided that you also raise the ridge from
# $z/m$ to $\tilde z$. The right side of the first equation is called a deterministic equivalent of the
# resolvent. We follow the warm-up's argument, but now we keep the matrices and do not take the trace at once.
#
# **Step 1, exact: leave one out.** Multiplying the Sherman–Morrison formula by $\phi_i$ on the right gives
#
# $$ G \phi_i = \frac{G_{-i} \phi_i}{1 + \phi_i^\top G_{-i} \phi_i}. \tag{3.4} $$
#
# Insert this into the identity $I = zG + \sum_i G \phi_i \phi_i^\top$, with which the warm-up began:
#
# $$ I = zG + \sum_i \frac{G_{-i}\,\phi_i \phi_i^\top}{1 + \phi_i^\top G_{-i} \phi_i}. $$
#
# **Step 2, heuristic: one denominator for all.** As before, $\phi_i^\top G_{-i} \phi_i$ stays near its mean,
# which is now $\operatorname{tr} S G_{-i}$, and one vector hardly changes that trace. So we define
# $\tau = \operatorname{tr} S G$, and replace every denominator by $1 + \tau$.
#
# **Step 3, heuristic: average.** In each numerator, $\phi_i \phi_i^\top$ stands beside a matrix that is
# independent of it, so we replace it by its mean $S$. After that we put $G$ for $G_{-i}$. The order matters:
# restoring $G$ first would bring back the dependence that we worked to remove. The $m$ terms are now equal,
# and
#
# $$ I \simeq G \Big( zI + \frac{m}{1 + \tau}\, S \Big). $$
#
# **Step 4, exact: solve.** Define $\tilde z = z(1 + \tau)/m$ again. The bracket is then $z/\tilde z$ times
# $S + \tilde z I$, so we can solve for $G$. Multiplying the result by $S$ and taking the trace gives $\tau$
# as well:
#
# $$ zG \simeq \tilde z\,(S + \tilde z I)^{-1}, \qquad z\tau \simeq \tilde z \operatorname{tr} S (S + \tilde z I)^{-1}. $$
#
# The first of these is the first half of eq. (3.3). For the other half, put the second into the definition of
# $\tilde z$, written as $m\tilde z - z\tau = z$.
#
# ### Measuring the steps
#
# Making steps 2 and 3 rigorous is the work of random matrix theory, for which the
# [bibliography](reference/bibliography.md) gives sources. Here we test them by experiment. We use power laws
# of two sizes, with the same proportions: three modes for each vector, and a small ridge. First we solve
# eq. (3.3) for $\tilde z$.


# %%
def raised_ridge(eigenvalues: np.ndarray, m: int, z: float) -> float:
    """The z̃ of eq. (3.3), for a covariance with these eigenvalues."""
    return brentq(lambda x: x * (m - np.sum(eigenvalues / (eigenvalues + x))) - z, z / m, 1e3, xtol=1e-30)


laws = {size: rfe.power_law(alpha, r, 3 * size).eigenvalues for size in (50, 200)}

# %% [markdown]
# For each step, we divide what one random draw gives by what the step assumes, so a good step gives a ratio
# near 1. Step 3 equates two matrices, so there we multiply both by $S$ and compare their traces.


# %%
def lemma_steps(eta: np.ndarray, m: int, z: float) -> dict[str, float]:
    phi = rng.standard_normal((m, eta.size)) * np.sqrt(eta)
    dual = np.linalg.inv(phi @ phi.T + z * np.eye(m))  # 1/(z dual[i, i]) is exactly 1 + φᵢᵀG₋ᵢφᵢ
    G_diagonal = (1 - np.sum(phi * (dual @ phi), axis=0)) / z
    tau = eta @ G_diagonal
    z_tilde = raised_ridge(eta, m, z)
    return {
        "step 2: one denominator": 1 / (z * dual[0, 0]) / (1 + tau),
        "step 3: the average": eta @ (G_diagonal * (z + m * eta / (1 + tau))) / eta.sum(),
        "result: tr SG": z * tau / (z_tilde * np.sum(eta / (eta + z_tilde))),
    }


lemma = {
    size: pd.DataFrame(lemma_steps(law, size, size * law[size] / 2) for _ in range(2 * trials))
    for size, law in laws.items()
}
pd.concat({f"size {size}": draws.agg(["mean", "std"]).T for size, draws in lemma.items()}, axis=1).round(3)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert verify.agrees(lemma[200], np.ones(3), allowance=2 / 200, label="Lemma 1, at the larger size"), (
    "a step of Lemma 1 is too far from what random matrices give"
)

# %% [markdown]
# Each step is right on average, apart from chance and an error of the order of one over the size. Each also
# scatters less at the larger size, as a deterministic equivalent should.
#
# ## Once for the examples, once for the features
#
# A member is random in two ways: it has sampled $P$ examples, and it has sampled $N$ features. We will see
# that each sampling raises the ridge, by Lemma 1. The examples raise it from $\lambda/P$ to a number
# $\kappa_1$, and the features raise it again, from $\kappa_1$ to $\kappa$.
#
# We work in the Gaussian model of eq. (2.7). The algebra is simplest if we rescale the modes to
# $g = \Lambda^{-1/2}\theta$, whose entries are standard normal. A linear function of $g$ is described by its
# vector of coefficients, and the mean squared difference of two such functions is the squared distance
# between their vectors. We need three objects.
#
# | object | is | so that |
# |---|---|---|
# | $a = \Lambda^{1/2} \bar w$ | the target | a label is $a \cdot g$ plus noise, and mode $t$ has the power $a_t^2$ |
# | $A = Z\Lambda^{1/2}/\sqrt{N}$ | the features | row $i$ of $\Phi$ is $\phi_i = A g_i$ |
# | $A^\top w$ | the fit | the risk of weights $w$ is $\sigma^2$ plus the squared distance from $A^\top w$ to $a$ |
#
# ### The examples
#
# Hold the features fixed. The $P$ rows $\phi_i$ are then independent Gaussian vectors with the covariance
# $S = AA^\top$, and ridge regression inverts $\Phi^\top\Phi + \lambda I$. This is the setting of Lemma 1,
# with $m = P$ and $z = \lambda$. Calling the raised ridge $\kappa_1$, we have
#
# $$ \kappa_1 \big( P - \operatorname{tr} S (S + \kappa_1 I)^{-1} \big) = \lambda. \tag{3.5} $$
#
# There is one difference from the warm-up. There, the labels were an exact linear function of the $\phi_i$.
# Here they are not, because they are noisy, and because $N$ features cannot in general express the whole
# target. So we split each label into the part that the features can explain, and a residual.
#
# Let $w_*$ be the best possible weights for these features, those that least squares would find from
# unlimited examples. They minimise the distance from $A^\top w$ to $a$, so they solve the normal equations
# $S w_* = A a$. The residual of example $i$ is its label $y_i$ less the best prediction, $\phi_i^\top w_*$.
# The key fact is that **the residual is uncorrelated with the features**. Averaging over the draw of example
# $i$,
#
# $$ \mathbb{E}_i \big[ \phi_i\,(y_i - \phi_i^\top w_*) \big] = A a - S w_* = 0. $$
#
# Now put the split labels into the ridge solution. The explained part behaves just as in the warm-up, and the
# residuals add a second term:
#
# $$ w = G\,\Phi^\top y = (I - \lambda G)\,w_* + G \sum_i \phi_i\,(y_i - \phi_i^\top w_*). $$
#
# The residuals and the $\phi_i$ are jointly Gaussian, so being uncorrelated makes them independent. The
# residuals are then independent of $G$ too, and since they have mean zero, the second term averages to zero.
# It does add to the risk, as the next chapter shows, but it does not affect what is learned on average.
#
# In the first term, Lemma 1 lets us replace $\lambda G$ by $\kappa_1 (S + \kappa_1 I)^{-1}$. So the mean
# weights are
#
# $$ w_* - \lambda G w_* \simeq (S + \kappa_1 I)^{-1} S w_* = (S + \kappa_1 I)^{-1} A a. $$
#
# These are the weights that minimise $|a - A^\top w|^2 + \kappa_1 |w|^2$. In other words, **on average, $P$
# examples with the ridge $\lambda$ act like unlimited examples with the ridge $\kappa_1$**. Multiplying the
# mean weights by $A^\top$ gives the mean fit, $Qa$, where
#
# $$ Q = A^\top (S + \kappa_1 I)^{-1} A. $$
#
# We call $Q$ the **filter**, because it takes in the target and passes on the part that is learned.
#
# ### The features
#
# The filter is still random, since it depends on the features. To average it, we bring it into a form that
# Lemma 1 can handle. Use the push-through identity, as we did for eq. (2.2), to move $A^\top$ past the
# inverse:
#
# $$ Q = (A^\top A + \kappa_1 I)^{-1} A^\top A = I - N\kappa_1 \big( N A^\top A + N\kappa_1 I \big)^{-1}. $$
#
# The last inverse is another resolvent. The matrix $N A^\top A$ is a sum of outer products, one for each of
# the $N$ rows of $\sqrt{N} A$, and those rows are independent Gaussian vectors with the covariance $\Lambda$.
# So the features now play the part that the examples played before.
#
# Strictly, $\kappa_1$ also depends on the features. But it does so only through a trace, which hardly
# fluctuates, so we treat it as a constant. This step is heuristic, and our measurement of $\kappa$ below will
# test it.
#
# Now apply Lemma 1 with $m = N$ and $z = N\kappa_1$, and call this raised ridge $\kappa$. The lemma turns the
# filter into $I - \kappa(\Lambda + \kappa I)^{-1}$. That is, on average over the features,
#
# $$ Q \simeq \Lambda(\Lambda + \kappa I)^{-1} = \operatorname{diag}(q), \qquad \kappa\,(N - \mathrm{Df}_1) = N\kappa_1. \tag{3.6} $$
#
# The mean filter is diagonal, and its entries are the $q_t$ of eq. (3.1). So mode $t$ is learned to the
# fraction $q_t$, as we claimed.
#
# ### Both together
#
# We have used one lemma twice:
#
# | what is sampled | vectors, $m$ | their covariance | ridge, $z$ | raised ridge, $\tilde z$ |
# |---|---|---|---|---|
# | examples | $P$ | $AA^\top$ | $\lambda$ | $\kappa_1$ |
# | features | $N$ | $\Lambda$ | $N\kappa_1$ | $\kappa$ |
#
# It remains to eliminate $\kappa_1$. A trace is unchanged when its factors are cycled, so the trace in
# eq. (3.5) is $\operatorname{tr} Q \simeq \mathrm{Df}_1$. Equations (3.5) and (3.6) therefore read
#
# $$ \kappa_1 = \frac{\lambda}{P - \mathrm{Df}_1}, \qquad \kappa = \frac{N}{N - \mathrm{Df}_1}\,\kappa_1. $$
#
# Substituting the first into the second gives eq. (3.2), and the derivation is complete. In the running
# example, the examples raise the ridge by half, and the features then triple it:
#
# $$ \frac{\lambda}{P} = \frac{1}{90}, \qquad \kappa_1 = \frac{1/3}{30 - 10} = \frac{1}{60}, \qquad \kappa = \frac{15}{15 - 10}\,\kappa_1 = \frac{1}{20}. $$
#
# ## One solution, and its limits
#
# In the running example we guessed $\kappa$ and checked it. Does eq. (3.2) always have a solution, and only
# one? It does, and more is true: choosing a ridge is the same thing as choosing $\kappa$. Later chapters use
# this constantly, because the risk is far simpler as a function of $\kappa$.
#
# Not every $\kappa$ can be chosen, however. A model cannot learn more modes than it has examples or features,
# and that puts a floor under $\kappa$. We call the floor $\kappa_0$. It is the smallest $\kappa \ge 0$ for
# which $\mathrm{Df}_1 \le \min(P, N)$.
#
# > **Proposition 1 (the ridge and $\kappa$ determine each other).** Let $\lambda \ge 0$. Then eq. (3.2) has
# > one solution, $\kappa(\lambda) \ge \kappa_0$. If $\lambda' > \lambda$, then
# > $\kappa(\lambda') > \kappa(\lambda)$. If $c \ge \kappa_0$, then $\kappa(\lambda_c) = c$ for some ridge
# > $\lambda_c \ge 0$.
#
# *Proof.* As $\kappa$ grows from zero, each $q_t$ falls, so $\mathrm{Df}_1$ falls continuously from the rank
# to zero. Hence $\kappa_0$ is well defined. Although eq. (3.2) is hard to solve for $\kappa$, it is easy to
# solve for the ridge:
#
# $$ \lambda = \kappa\,(P - \mathrm{Df}_1)(N - \mathrm{Df}_1)/N. \tag{3.7} $$
#
# This is also the form in which to read it at $\lambda = 0$. For $\kappa > \kappa_0$ the three factors are
# positive, continuous and rising, and their product grows without bound. At $\kappa_0$ one of them is zero.
# So the right side takes each value in $[0, \infty)$ exactly once. ∎
#
# The proof gives us an algorithm too. Since eq. (3.7) rises with $\kappa$, we can bracket the root and close
# in on it. Here we do so for this chapter's task, which is a power law.


# %%
def df(order: int, kappa: float) -> float:
    return np.sum((eta / (eta + kappa)) ** order)


def ridge_for(kappa: float) -> float:
    """Eq. (3.7), and 0 below κ₀."""
    return kappa * max(P - df(1, kappa), 0) * max(N - df(1, kappa), 0) / N


kappa = np.exp(brentq(lambda log_kappa: ridge_for(np.exp(log_kappa)) - ridge, -100, 100, xtol=1e-13))
print(f"λ/P = {ridge / P:.3g} is renormalised to κ = {kappa:.3g}, and Df₁ = {df(1, kappa):.1f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.isclose(kappa, rfe.risk(task, P=P, N=N, ridge=ridge).kappa, rtol=1e-8, atol=0), (
    "our κ differs from that of rfe.risk"
)

# %% [markdown]
# Four limits of eq. (3.2) are worth knowing.
#
# | limit | what eq. (3.2) becomes | meaning |
# |---|---|---|
# | $\lambda \to 0$, rank above $\min(P, N)$ | $\mathrm{Df}_1 = \min(P, N)$ | $\kappa$ stays positive: scarcity regularises by itself |
# | $\lambda \to 0$, rank at most $\min(P, N)$ | $\kappa = 0$ | every mode is learned |
# | $N \to \infty$ | $\kappa\,(P - \mathrm{Df}_1) = \lambda$ | kernel ridge regression |
# | $\lambda \to \infty$ | $\kappa \approx \lambda/P$ | the naive value |
#
# The first row is the most striking. Even with no ridge at all, the model behaves as if it had one, just
# large enough to bring the modes learned down to the number of examples or of features, whichever is scarcer.
# This is often called implicit regularization.
#
# The two kinds of scarcity meet at $N = P$, which is known as the **interpolation threshold**. If the rank is
# large enough, that is the width at which a member first has enough features to fit every training label
# exactly. There, as the ridge goes to zero, both factors in the denominator of eq. (3.2) vanish together. The
# next chapter shows what this does to the risk.

# %%
ridgeless, wide, stiff = rfe.risk(task, P=P, N=[N, np.inf, N], ridge=[0, ridge, 1e9]).kappa
print(f"with no ridge, κ = {ridgeless:.3g} and Df₁ = {df(1, ridgeless):.1f}")
print(f"with infinitely many features, κ = {wide:.3g}")
print(f"with a huge ridge, κ is {stiff / (1e9 / P):.3f} times λ/P")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.isclose(df(1, ridgeless), min(P, N, modes)), "with no ridge, Df₁ differs from min(P, N, rank)"
assert rfe.risk(task, P=modes, N=modes, ridge=0).kappa == 0, "κ is not 0, though every mode can be learned"
assert np.isclose(wide * (P - df(1, wide)), ridge), "at N = ∞, κ(P − Df₁) differs from the ridge"
assert np.isclose(stiff, 1e9 / P), "at a huge ridge, κ differs from λ/P"

# %% [markdown]
# The explorer solves eq. (3.2) graphically. In the first chart, the falling curve is the number of modes
# learned at each $\kappa$, from eq. (3.1). The rising curve is the number of modes that the examples and
# features can pay for, which is eq. (3.2) solved for $\mathrm{Df}_1$. The fixed point is where they cross.
#
# Lower the ridge, and watch $\kappa$ stop falling as the crossing meets the rising curve's ceiling,
# $\min(P, N)$. Then raise $N$, the smaller of the two. Now $\kappa$ falls again, until $P$ becomes the
# ceiling.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
mode_axis = np.unique(np.rint(np.geomspace(1, modes, 60)).astype(int))


def draw_fixed_point(P: int, N: int, ridge: float) -> list[Panel]:
    kappa = rfe.risk(task, P=P, N=N, ridge=ridge).kappa
    marked = kappa or eta[-1]  # a logarithmic axis has no place for κ = 0
    axis = np.union1d(np.geomspace(min(eta[-1], marked) / 10, max(1, 10 * marked), 120), marked)
    product = ridge / axis * N  # eq. (3.2) is the quadratic (P − Df₁)(N − Df₁) = product
    affordable = np.maximum(P * N - product, 0) / ((P + N) / 2 + np.sqrt((P - N) ** 2 / 4 + product))
    crossing = [
        Curve(axis, [df(1, each) for each in axis], "modes learned"),
        Curve(axis, np.where(affordable < 3 * modes, affordable, np.nan), "modes affordable"),
        Curve([kappa], [df(1, kappa)], f"κ = {kappa:.3g}", "points"),
    ]
    shown = eta[mode_axis - 1]
    fractions = [
        Curve(mode_axis, shown / (shown + kappa), "one member"),
        Curve(mode_axis, shown / (shown + ridge / P), "naive λ/P", "reference"),
    ]
    top = 1.25 * min(P, N, modes)
    return [
        Panel("renormalised ridge κ", "degrees of freedom Df₁", crossing, log="x", ylim=(0, top)),
        Panel("mode t", "fraction learned, q", fractions, log="x", ylim=(0, 1)),
    ]


def train_fixed_point(trial: int, P: int, N: int, ridge: float) -> list[list[Curve]]:
    """Each mode in turn is the target. The theory's κ only says where to put the point on the left."""
    draws = np.random.default_rng([seed, trial])
    Theta = draws.standard_normal((P, modes)) * np.sqrt(eta)
    Z = draws.standard_normal((N, modes)) / np.sqrt(N)
    learned = np.sum(Z * rfe.ridge_path(Theta @ Z.T, Theta, ridge), axis=0)
    kappa = rfe.risk(task, P=P, N=N, ridge=ridge).kappa
    return [
        [Curve([kappa], [learned.sum()], "modes learned")],
        [Curve(mode_axis[::3], learned[mode_axis[::3] - 1], "one member")],
    ]


explorer = Explorer(
    draw_fixed_point,
    train_fixed_point,
    P=Slider("samples P", [20, 40, 80, 160], start=80, train_up_to=2000),
    N=Slider("features N", [30, 60, 120, 240], start=60, train_up_to=2000),
    ridge=Slider("ridge λ", [1e-4, 1e-3, 0.01, 0.1, 1, 10], start=1),
)
explorer

# %% [markdown]
# ## Measuring κ
#
# Our derivation had heuristic steps, so let us test its conclusion on trained members. We make two
# measurements, and neither uses eq. (3.2).
#
# The first is of $\kappa$ itself. The matrix that maps the labels to the fitted values is $\Phi G \Phi^\top$,
# which statisticians call the hat matrix. Its trace is their usual definition of degrees of freedom, and it
# should equal our $\mathrm{Df}_1$. So we measure the trace, and ask which $\kappa$ gives that value in
# eq. (3.1).
#
# The second is of the fractions $q_t$. We make each mode in turn the target, and record how much of that mode
# the fit recovers.

# %%
ridges = ridgeless * np.logspace(-2, 4, 13) if ridgeless else np.logspace(-5, 1, 13)


def measure_learning() -> tuple[list[float], np.ndarray]:
    """One draw: κ at each of `ridges`, and the fraction of each mode that is learned at `ridge`."""
    Theta = rng.standard_normal((P, modes)) * np.sqrt(eta)
    Z = rng.standard_normal((N, modes)) / np.sqrt(N)
    Phi = Theta @ Z.T
    spectrum = np.linalg.svd(Phi, compute_uv=False) ** 2
    traces = np.sum(spectrum / (spectrum + ridges[:, None]), axis=1)
    logs = [brentq(lambda x, trace: df(1, np.exp(x)) - trace, -100, 100, args=(trace,)) for trace in traces]
    weights = np.linalg.solve(Phi.T @ Phi + ridge * np.eye(N), Phi.T @ Theta)
    return np.exp(logs), np.sum(Z * weights, axis=0)


measured_kappa, measured_q = map(np.array, zip(*(measure_learning() for _ in range(2 * trials)), strict=True))
predicted_kappa = rfe.risk(task, P=P, N=N, ridge=ridges).kappa
q = eta / (eta + kappa)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
kappa_allowance = verify.finite_size(task, P=P, N=N, kappa=predicted_kappa)
assert verify.agrees(measured_kappa, predicted_kappa, allowance=kappa_allowance, label="κ at each ridge"), (
    "the measured κ is too far from eq. (3.2)"
)

# A single weak mode gives a noisy measurement, so we add up the fractions in bands of neighbouring modes.
bands = np.unique(np.geomspace(1, modes, 8, endpoint=False).astype(int)) - 1

in_bands = np.add.reduceat(measured_q, bands, axis=1)
q_allowance = verify.finite_size(task, P=P, N=N, kappa=kappa)
assert verify.agrees(
    in_bands, np.add.reduceat(q, bands), allowance=q_allowance, label="The fractions q, in bands of modes"
), "the measured fractions are too far from eq. (3.1)"


def draw_learning() -> None:
    left, right = plotting.panels(2, xscale="log")
    plotting.theory(left, ridges, predicted_kappa, label="eq. (3.2)")
    plotting.simulation(left, ridges, measured_kappa, label="random matrices")
    plotting.reference(left, ridges, ridges / P, label="naive λ/P")
    left.set(xlabel="ridge λ", ylabel="renormalised ridge κ", yscale="log")
    t, shown = np.arange(1, modes + 1), np.unique(np.geomspace(1, modes, 18).astype(int))
    plotting.theory(right, t, q, label="eq. (3.1)")
    plotting.simulation(right, shown, measured_q[:, shown - 1], label="random matrices")
    plotting.reference(right, t, eta / (eta + ridge / P), label="naive λ/P")
    right.set(xlabel="mode t", ylabel="fraction learned, q")
    left.legend()
    right.legend()


draw_learning()

# %% [markdown]
# **Figure 3.2.** The measured renormalised ridge levels off as the ridge goes to zero (left), and it predicts
# how much of each mode is learned (right). The naive value is wrong in both panels.
#
# ## Where it stops holding
#
# **The lemma is about averages.** In a single draw, the two matrices of eq. (3.3) are not close to each
# other: Figure 3.1 shows how widely the sample's eigenvalues are spread. But even then they give nearly the
# same traces, and nearly the same quadratic forms with fixed vectors, and a risk is made of those. But the
# equivalence cannot be squared, and [chapter 3b](03b_one_member.ipynb) needs a further trick for $Q^2$.
#
# **There must be many vectors to spare.** So eq. (3.2) is rough when $N$ or $P$ is in single digits, and
# Lemma 1 is rough at a tiny ridge with as many vectors as dimensions.
#
# How rough? We can find out in a case that is exactly solvable, least squares with $N$ Gaussian features on
# pure noise. For $P > N + 1$ its mean risk is $\sigma^2 (P - 1)/(P - N - 1)$, whereas the next chapter's
# formula will give $\sigma^2 P/(P - N)$. The relative error is at most about one over the number of examples
# to spare.
#
# We take this as a rule of thumb for the whole book: expect a relative error of one over the spare examples,
# plus one over the spare features. The function `verify.finite_size` computes it. It counts
# $P - \mathrm{Df}_2$ examples as spare, and between $N - \mathrm{Df}_1$ and $N - \mathrm{Df}_2$ features;
# [chapter 5](05_more_is_better.ipynb#One-closed-form) finds that number.
#
# **The vectors must be of similar length.** Step 2 needs each $\phi_i^\top G_{-i} \phi_i$ to stay near its
# mean. That fails if a few examples are far longer than the rest, as happens with [heavy
# tails](09_real_spectra.ipynb#Where-it-stops-holding).
#
# ## Summary
#
# - On average, a member learns the fraction $q_t = \eta_t/(\eta_t + \kappa)$ of mode $t$, where the
#   renormalised ridge $\kappa$ solves the self-consistent equation (3.2).
# - The reason is that sampling acts as a larger ridge (Lemma 1). To show it, leave one vector out of the
#   resolvent, average over that vector, and solve the equation that results.
# - A member samples twice. Its examples raise the ridge from $\lambda/P$ to $\kappa_1$, and its features
#   raise it from there to $\kappa$.
# - Choosing a ridge is the same as choosing any $\kappa$ from the floor $\kappa_0$ upwards. The floor is
#   positive whenever the task's rank exceeds the smaller of $P$ and $N$.
#
# ## Exercises
#
# **1.** Take a flat spectrum, whose eigenvalues all equal $\eta$. Let $\mathrm{rank} > \min(P, N)$, and use
# no ridge. Find $q$ and $\kappa$.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# With no ridge and a rank above $\min(P, N)$, Proposition 1 gives $\mathrm{Df}_1 = \min(P, N)$. All the modes
# are learned to the same fraction, so $\mathrm{Df}_1 = q \times \mathrm{rank}$. That gives $q$, and solving
# eq. (3.1) for $\kappa$ gives the rest:
#
# $$ q = \frac{\min(P, N)}{\mathrm{rank}}, \qquad \kappa = \eta \Big( \frac{\mathrm{rank}}{\min(P, N)} - 1 \Big). $$
#
# The model learns a little of every mode, however many modes there are.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
flat = rfe.spectrum(np.full(100, 0.3), np.ones(100))
flat_kappa = rfe.risk(flat, P=40, N=25, ridge=0).kappa
assert np.isclose(flat_kappa, 0.3 * (100 / 25 - 1)), "a flat spectrum's κ differs from η(D/N − 1)"

# %% [markdown]
# **2.** Take a power law of infinite rank, and no ridge. Double both $P$ and $N$. By what factor does
# $\kappa$ fall?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Modes with $\eta_t > \kappa$ are mostly learned and the others mostly not, so $\mathrm{Df}_1$ is
# proportional to the number of the former. For eigenvalues $\eta_t \propto t^{-\alpha}$ that makes
# $\mathrm{Df}_1 \propto \kappa^{-1/\alpha}$, once many modes are learned. With no ridge,
# $\mathrm{Df}_1 = \min(P, N)$ doubles. So $\kappa$ falls by the factor $2^\alpha$.
#
# Doubling only the larger of $P$ and $N$ would leave $\kappa$ where it is.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
infinite_task = rfe.power_law(alpha, r)
before, doubled, lopsided = rfe.risk(infinite_task, P=[400, 800, 800], N=[300, 600, 300], ridge=0).kappa
# Df₁ follows its power law to within one mode.
assert np.isclose(before / doubled, 2**alpha, rtol=alpha / 300), (
    f"doubling P and N divides κ by {before / doubled:.4g}, not by 2^α"
)
assert np.isclose(before, lopsided, rtol=1e-8, atol=0), "doubling only the larger of P and N moved κ"

# %% [markdown] tags=["remove-cell"]
# Next: [3b. The risk of one member](03b_one_member.ipynb)
