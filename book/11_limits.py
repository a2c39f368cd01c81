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
# # 11. Where the results stop
#
# The paper proves that one large model, with a tuned ridge, is at least as good as an ensemble of the same
# total size. Which assumptions behind its results really matter?
#
# **You need** chapters 4 to 8. **You will learn** what happens when each one is dropped. Above all, two
# members with different ridges can beat the best ridge model, although the gain comes from better shrinkage
# and not from splitting.

# %% tags=["parameters"]
seed = 0
trials = 150

# %%
from functools import cache

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.optimize import minimize

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Unequal ridges
#
# Theorem 5.1 gives all members the same ridge. Let us give each its own, and predict the risk with the
# formula of [chapter 12a](12_mixtures.ipynb#The-risk-of-a-mixture). Our task has noisy labels, and its target
# is shared equally between 20 strong modes and 20 weak ones.

# %%
eta = np.repeat([1, 0.01, 1e-8], [20, 20, 70])
power = np.repeat([0.025, 0.025, 0], [20, 20, 70])
task = rfe.spectrum(eta, np.sqrt(power / eta), noise_var=1)
P = 100
M = 400


def pair_risk(first: float, second: float) -> float:
    return rfe.mixture_risk(task, P=P, N=M / 2, ridge=[first, second])


# %%
single = rfe.optimal_risk(task, P=P, N=M)
pair = minimize(lambda logs: pair_risk(*np.exp(logs)), np.log([0.01, 100]))
low, high = np.exp(pair.x)

print(f"best single model: risk {single.total:.3f} at λ = {single.ridge:.2g}")
print(f"two members:       risk {pair.fun:.3f} at λ = {low:.2g} and {high:.3g}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.isclose(pair_risk(0.5, 0.5), rfe.risk(task, P=P, N=M / 2, K=2, ridge=0.5).total), (
    "a mixture of two equal members differs from rfe.risk"
)
assert pair.fun < single.total, "by the formula, the pair does not beat the best single model"

# %% [markdown]
# The formula says that the pair wins, and training both on the same data confirms it.


# %%
def train(
    task: rfe.Task, P: int, widths: list[int], ridges: list[float], rivals: np.ndarray, rng: Generator = rng
) -> tuple[np.ndarray, ...]:
    """One trial: the mode weights of each member, and those of one model on all the features at each rival ridge."""
    Theta = rng.standard_normal((P, task.eigenvalues.size)) * np.sqrt(task.eigenvalues)
    y = Theta @ task.weights + np.sqrt(task.noise_var) * rng.standard_normal(P)
    pool = rng.standard_normal((task.eigenvalues.size, sum(widths)))

    def fit(Z: np.ndarray, ridge: np.ndarray) -> np.ndarray:
        return (Z @ rfe.ridge_path(Theta @ Z / np.sqrt(Z.shape[1]), y, ridge)).T / np.sqrt(Z.shape[1])

    return np.array(list(map(fit, np.split(pool, np.cumsum(widths)[:-1], axis=1), ridges))), fit(pool, rivals)


def risk_of(task: rfe.Task, fits: np.ndarray) -> np.ndarray:
    return (fits - task.weights) ** 2 @ task.eigenvalues + task.noise_var


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def contest(task: rfe.Task, P: int, widths: list[int], ridges: list[float]) -> tuple[np.ndarray, ...]:
    """Assert that the ensemble beats one model at every ridge, as predicted. Return the fits."""
    rivals = rfe.optimal_risk(task, P=P, N=sum(widths)).ridge * np.logspace(-3, 3, 19)
    runs = [train(task, P, widths, ridges, rivals) for _ in range(max(trials, 150))]  # the leads are small
    members, singles = map(np.array, zip(*runs, strict=True))
    ensemble = risk_of(task, members.mean(axis=1))
    lead = risk_of(task, singles) - ensemble[:, None]
    assert np.all(lead.mean(axis=0) > verify.margin(lead)), (
        "the trained ensemble does not clearly beat one model at every ridge"
    )

    kappa = rfe.risk(task, P=P, N=widths[0], ridge=ridges[0]).kappa
    allowance = verify.finite_size(task, P=P, N=widths[0], kappa=kappa)
    predicted = rfe.mixture_risk(task, P=P, N=widths, ridge=ridges)
    assert verify.agrees(ensemble, predicted, allowance=allowance, label="Risk of the ensemble"), (
        "the trained ensemble's risk is too far from rfe.mixture_risk"
    )
    return members, singles, rivals


# %%
members, singles, rivals = contest(task, P, [M // 2] * 2, [low, high])
of_pair = risk_of(task, members.mean(axis=1))
print(
    f"simulated: two members {of_pair.mean():.3f}, best single model {risk_of(task, singles).mean(axis=0).min():.3f}"
)

# %% [markdown]
# Why does the pair win? The examples add [noise of variance about
# $E/P$](03b_one_member.ipynb#Limited-examples) to each mode, so the best fraction of a mode to learn is given
# by the **Wiener filter**,
#
# $$ q_t = \frac{\bar w_t^2 \eta_t}{\bar w_t^2 \eta_t + E/P}. $$
#
# This is about two thirds for both blocks. A single ridge offers only the curve $\eta/(\eta + \kappa)$, which
# cannot learn the weak block without learning the strong one almost fully, noise included. The mean of two
# such curves has a plateau, and so can treat both blocks alike. This pays only when there is noise to shrink
# away.
#
# But one model can shrink better too. Against this pair, it is enough to multiply its prediction by a
# constant $c$. Other ensembles call for the richer filters of chapter 12a.


# %%
def rescaled_risk(ridge: float, c: float) -> float:
    return rfe.mixture_risk(task, P=P, N=M, ridge=ridge, weights=c)


rescaled = minimize(lambda x: rescaled_risk(np.exp(x[0]), x[1]), [0, 1])
its_ridge = np.exp(rescaled.x[0])
c = rescaled.x[1]
print(f"one model at λ = {its_ridge:.3f}, times {c:.3f}: risk {rescaled.fun:.3f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert rescaled.fun < pair.fun, "by the formula, the rescaled model does not beat the pair"

# The lead is small, so we train both on the same draws.
duels = [train(task, P, [M // 2] * 2, [low, high], its_ridge) for _ in range(max(2 * trials, 300))]
of_rescaled = np.array([risk_of(task, c * one) for _, one in duels])
lead = np.array([risk_of(task, both.mean(axis=0)) for both, _ in duels]) - of_rescaled

room = verify.finite_size(task, P=P, N=M / 2, kappa=single.kappa)
assert lead.mean() > verify.margin(lead), "the trained rescaled model does not clearly beat the pair"
assert verify.agrees(of_rescaled, rescaled.fun, allowance=room, label="Risk of the rescaled model"), (
    "the rescaled model's risk is too far from the formula's"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
ideal = power[0] / (power[0] + pair.fun / P)


def draw_filters() -> None:
    left, right = plotting.panels(2, xscale="log")
    dense = np.geomspace(rivals[0], rivals[-1], 50)
    plotting.theory(left, dense, rfe.risk(task, P=P, N=M, ridge=dense).total, color="C0", label="one model")
    plotting.simulation(left, rivals, risk_of(task, singles), color="C0")
    plotting.theory(left, dense, [pair_risk(low, ridge) for ridge in dense], color="C1", label="two members")
    plotting.simulation(left, [high], of_pair[:, None], color="C1")
    plotting.theory(
        left, dense, [rescaled_risk(ridge, c) for ridge in dense], color="C2", label="one model, rescaled"
    )
    plotting.simulation(left, [its_ridge], of_rescaled[:, None], color="C2")
    left.set(xlabel="ridge λ (of the second member, in the pair)", ylabel="risk", ylim=(1.25, 2))

    axis = np.logspace(-4, 1.5, 200)
    plotting.theory(right, axis, axis / (axis + single.kappa))
    plotting.theory(
        right,
        axis,
        np.mean(axis / (axis + rfe.risk(task, P=P, N=M / 2, ridge=[[low], [high]]).kappa), axis=0),
    )
    plotting.theory(right, axis, c * axis / (axis + rfe.risk(task, P=P, N=M, ridge=its_ridge).kappa))
    right.plot(
        [0.01, 1], [ideal, ideal], "*", color=plotting.GREY, markersize=11, label="ideal for the two blocks"
    )
    right.set(xlabel="eigenvalue η of a mode", ylabel="fraction learned, q")
    left.legend(loc="upper center")
    right.legend()


draw_filters()

# %% [markdown]
# **Figure 11.1.** The pair beats one model at any ridge, and the rescaled model does better still (left).
# Both winners learn similar fractions of the two blocks (right). Bars show the scatter of single trials.
#
# Try to beat the grey line yourself, with ridges of 0.01 and 200.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
ridge_steps = [0.001, 0.01, 0.1, 0.3, 1, 10, 100, 200, 1000]
eigenvalue_axis = np.logspace(-4, 1.5, 56)
remembered_risk = cache(pair_risk)


def axis_for(second: float) -> tuple[np.ndarray, np.ndarray]:
    """Ridges that reach `second`, and where to mark it: all along, if no axis reaches it, as for 0 or ∞."""
    decades = np.linspace(-3, 3, 19)
    if not 1e-100 < second < 1e100:
        return 10**decades, 10**decades
    beyond = np.linspace(np.clip(np.log10(second), -3, 3), np.log10(second), 12)
    return np.union1d(10**decades, [*10 ** beyond[abs(beyond) > 3][:-1], second]), np.array([second])


def draw_pair(first: float, second: float) -> list[Panel]:
    (axis, marks), chosen = axis_for(second), remembered_risk(first, second)
    dense = np.union1d(axis, np.logspace(-3, 3, 73))
    risks = [
        Curve(dense, rfe.risk(task, P=P, N=M, ridge=dense).total, "one model"),
        Curve(axis, [remembered_risk(first, ridge) for ridge in axis], "two members"),
        Curve(marks, chosen, f"your choice: {chosen:.3f}", "points", color_of=1),
        Curve(axis[[0, -1]], single.total, f"best single model: {single.total:.3f}", "reference"),
    ]
    kappa = [single.kappa, *rfe.risk(task, P=P, N=M / 2, ridge=[first, second]).kappa]
    q = eigenvalue_axis / (eigenvalue_axis + np.c_[kappa])
    fractions = [
        Curve(eigenvalue_axis, q[0], "best single model"),
        Curve(eigenvalue_axis, q[1:].mean(axis=0), "two members"),
        Curve([0.01, 1], ideal, "ideal for the two blocks", "points", color=plotting.GREY),
    ]
    return [
        Panel("ridge λ (of the second member)", "risk", risks, log="x"),
        Panel("eigenvalue η of a mode", "fraction learned, q", fractions, log="x"),
    ]


def train_pair(trial: int, first: float, second: float) -> list[list[Curve]]:
    def fits(ridge: float) -> list[np.ndarray]:
        same_draws = np.random.default_rng([seed, trial])
        both, one = train(task, P, [M // 2] * 2, [first, ridge], ridge, same_draws)
        return [one, both.mean(axis=0)]

    axis, _ = axis_for(second)
    tried = np.union1d(axis[::4], axis[axis == second])
    of_one, of_two = risk_of(task, np.array([fits(ridge) for ridge in tried])).T
    chosen = fits(second)[1]
    learned = [np.mean(chosen[eta == block] / task.weights[eta == block]) for block in (0.01, 1)]
    return [
        [Curve(tried, of_one, "one model"), Curve(tried, of_two, "two members")],
        [Curve([0.01, 1], learned, "two members")],
    ]


explorer = Explorer(
    draw_pair,
    train_pair,
    first=Slider("first ridge", ridge_steps, start=1, least=0, most=np.inf),
    second=Slider("second ridge", ridge_steps, start=1, least=0, most=np.inf),
)
explorer

# %% [markdown]
# ## Unequal sizes
#
# Members of different widths that share one $\kappa$, with weights that sum to one, [at best tie with the
# equal split](12_mixtures.ipynb#Exercises). Sharing one *ridge* is different, because a very narrow member
# has a large $\kappa$ at any ridge. Here members of 397 and 3 features beat the single model. The narrow one
# predicts almost nothing, so this is rescaling again.

# %%
lopsided = [M - 3, 3]
common = np.logspace(-4, 0, 21)
by_ridge = np.array([rfe.mixture_risk(task, P=P, N=lopsided, ridge=ridge) for ridge in common])

print(f"predicted: {by_ridge.min():.3f} at λ = {common[by_ridge.argmin()]:.2g}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
_ = contest(task, P, lopsided, [common[by_ridge.argmin()]] * 2)

# %% [markdown]
# ## An untuned ridge
#
# Theorem 5.1 compares tuned models. If the ridge is too small, an ensemble can win by a wide margin.

# %%
one, many = rfe.risk(task, P=P, N=[M, M / 10], K=[1, 10], ridge=1e-10).total
print(f"at λ = 1e-10: one model {one:.2f}, ten members {many:.2f}; one tuned model {single.total:.2f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert single.total < many < one, "ten untuned members should beat one untuned model, and lose to a tuned one"

# %% [markdown]
# ## Early stopping
#
# Many models are regularised by stopping their training early, which Theorem 5.1 does not cover. Narrow
# members act like an extra ridge, so they can win where a ridge shrinks better than stopping does. We train
# by gradient flow (gradient descent with tiny steps) from zero, on a hard and noisy task. [Yang, Miao and
# Bordelon (2026)](reference/bibliography.md#Random-features-and-linear-ensembles) derive the dynamics of such
# ensembles.

# %%
times = np.logspace(-1, 2, 49)
flow_ridges = np.r_[0, np.logspace(-1.25, 0.75, 9)]


def flow(Phi: np.ndarray, y: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """basis @ w by ridge and time, where dw/dt = Φᵀ(y − Φw) − λw."""
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    rate = s**2 + flow_ridges[:, None, None]
    return (1 - np.exp(-rate * times[:, None])) / rate * (s * (y @ U)) @ (Vt @ basis.T)


def stopped_risks(task: rfe.Task, K: int, trial: int, P: int = 50, M: int = 1024) -> np.ndarray:
    draw = np.random.default_rng([seed, trial])  # every K gets the same examples and features
    Theta = draw.standard_normal((P, task.eigenvalues.size)) * np.sqrt(task.eigenvalues)
    y = Theta @ task.weights + np.sqrt(task.noise_var) * draw.standard_normal(P)
    pool = draw.standard_normal((task.eigenvalues.size, M)) / np.sqrt(M / K)
    return risk_of(task, sum(flow(Theta @ Z, y, Z) for Z in np.split(pool, K, axis=1)) / K)


def tuned(risks: np.ndarray) -> np.ndarray:
    """Each trial's risk, at the setting that is best on average."""
    by_setting = risks.reshape(len(risks), -1)
    return by_setting[:, by_setting.mean(axis=0).argmin()]


rough = rfe.power_law(2, 0.05, modes=60, noise_var=0.5)
flows = {K: np.array([stopped_risks(rough, K, trial) for trial in range(150)]) for K in (1, 32)}
time_only = {K: tuned(risks[:, 0]) for K, risks in flows.items()}
with_ridge = {K: tuned(risks) for K, risks in flows.items()}

for size in flows:
    print(f"K = {size:2}: time tuned {time_only[size].mean():.3f}, with ridge {with_ridge[size].mean():.3f}")


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def beats(winner: np.ndarray, loser: np.ndarray) -> bool:
    return np.mean(loser - winner) > verify.margin(loser - winner)


assert beats(time_only[32], time_only[1]), "the stopped ensemble does not clearly beat one stopped model"
assert beats(with_ridge[1], time_only[32]), "one model with a ridge does not beat the stopped ensemble"
assert not beats(with_ridge[32], with_ridge[1]), "with ridge and time both tuned, the ensemble still wins"

# %% [markdown]
# With only the time tuned, 32 members beat one model of the same total size, by a small but clear margin.
# With ridge and time tuned together, one model beats that ensemble. Give the members a ridge too, and we
# cannot tell the two apart. On an easy task, stopping already shrinks well, and splitting gains nothing.
#
# ## Shifted inputs
#
# Theorem 5.1 also assumes that test inputs are distributed like training inputs. We break this
# (**covariate shift**) by training ReLU features on clean digits and altering the test images. Each ridge
# is tuned either for the clean test rows or for the shifted ones.

# %%
data = rfe.digits(seed)
shift_ridges = np.logspace(-3, 2.5, 34)
static = np.random.default_rng([seed, 0, 1]).standard_normal(data.X_test.shape)
shifts = {"none": data.X_test, "pixel noise": data.X_test + static, "double contrast": 2 * data.X_test}


def shifted_risks(tests: list[np.ndarray], K: int, trial: int, P: int = 400, M: int = 512) -> np.ndarray:
    draw = np.random.default_rng([seed, trial])
    rows = draw.choice(len(data.X), P, replace=False)
    V = draw.standard_normal((64, M)) * np.sqrt(2 / 64) / np.sqrt(M / K)
    blocks = np.split(np.maximum(data.X[rows] @ V, 0), K, axis=1)
    w = np.vstack([rfe.ridge_path(Phi, data.y[rows], shift_ridges) for Phi in blocks]) / K
    return np.mean((np.maximum(np.array(tests) @ V, 0) @ w - data.y_test[:, None]) ** 2, axis=1)


def tuned_both_ways(tests: dict[str, np.ndarray], K: int, **sizes: int) -> dict[tuple, np.ndarray]:
    risks = np.array([shifted_risks(list(tests.values()), K, trial, **sizes) for trial in range(60)])
    for_clean = risks[:, :, risks[:, 0].mean(axis=0).argmin()]  # the first test set is the clean one
    return {(shift, "clean rows"): for_clean[:, i] for i, shift in enumerate(tests)} | {
        (shift, "shifted rows"): tuned(risks[:, i]) for i, shift in enumerate(tests) if i > 0
    }


whole, split = tuned_both_ways(shifts, K=1), tuned_both_ways(shifts, K=32)
shifted = pd.DataFrame({"one model": pd.DataFrame(whole).mean(), "32 members": pd.DataFrame(split).mean()})
shifted.loc[list(shifts)].rename_axis(["shift", "ridge tuned for"]).round(2)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for case in whole:
    assert beats(split[case], whole[case]) == (
        case[0] == "double contrast" or case == ("pixel noise", "clean rows")
    ), f"at {case}, the ensemble should win only with double contrast, or with noise and the clean ridge"
assert beats(whole["none", "clean rows"], split["double contrast", "shifted rows"]), (
    "one model at its clean risk does not beat the ensemble on doubled images"
)

# %% [markdown]
# Under pixel noise, the ensemble wins easily if the ridges are tuned for clean rows. Noisy inputs call for
# more shrinkage, which narrow members happen to supply. Tune for the shifted rows, which takes labelled
# examples of them, and the ensemble's lead is gone.
#
# But a ridge is not always the missing regularizer. With double contrast, the ensemble keeps a small lead
# even after retuning. Doubling an image doubles every ReLU feature, so the cure is rescaling again: halving
# the single model's prediction restores its clean risk exactly, and it wins.
#
# In both experiments, the ensemble won only where splitting supplied a regularizer that the single model
# was not given. This is an observation, and not a theorem.
#
# ## Ties
#
# The strict inequalities in Theorem 4.1 and Theorem 5.1 assume a non-zero target and
# $\mathrm{rank} = \infty$. If the labels are pure noise, every tuned ensemble predicts zero. If there is no
# noise and the rank is below both $P$ and $N$, every member fits the target exactly. Either way, all splits
# tie.

# %%
splits = {"P": 100, "N": [400, 200, 50], "K": [1, 2, 8]}
pure_noise = rfe.optimal_risk(rfe.spectrum(eta, 0 * eta, noise_var=1), **splits)
low_rank = rfe.optimal_risk(rfe.power_law(1.5, 0.5, modes=30), **splits)
print(f"risks on pure noise: {pure_noise.total.round(3)}; at a low rank: {low_rank.total.round(3)}")


# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.all(pure_noise.ridge > 1e12) and np.allclose(pure_noise.total, 1), (
    "on pure noise, each split should do best to predict zero"
)
assert np.allclose(low_rank.total, 0, atol=1e-12), (
    f"on a low rank with no noise, the risks are {low_rank.total}, not 0"
)

# %% [markdown]
# What the proofs really need is a best $\kappa$ that is finite and positive. A non-zero target keeps it
# finite. Label noise keeps it positive, unless the members are exactly as wide as the rank, where a few can
# still tie with one.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
little_noise = rfe.power_law(1.5, 0.5, modes=30, noise_var=1e-4)
exactly_wide, wider = (rfe.optimal_risk(little_noise, P=100, N=N, K=[1, 8, 10_000]) for N in (30, 31))
gains = 1 - np.array([exactly_wide.total / exactly_wide.total[0], wider.total / wider.total[0]])

assert np.allclose(exactly_wide.kappa[:2], 0, atol=1e-12) and abs(gains[0, 1]) < 1e-12, (
    "at a width equal to the rank, eight members should tie with one, at κ = 0"
)
assert gains[0, 2] > 1e-9 and np.all(gains[1, 1:] > 1e-9), (
    "very many members, or wider ones, should beat one member"
)

# %% [markdown]
# ## Many features may not be enough
#
# The paper's appendix D.1 says that once $P \ll N$, neither $N$ nor $K$ affects how the risk scales with $P$.
# For $r > 1/2$, this needs the stronger condition of eq. (8.7). Even with a hundred features per example,
# such a noiseless task eventually slows to $E_* \sim P^{-\alpha}$.


# %%
def slope(risks: np.ndarray) -> float:
    """The decades by which a risk falls over one decade of size."""
    return np.log10(risks[0] / risks[1])


def slopes_in_P(r: float) -> dict[str, float]:
    sizes = np.array([1e8, 1e9])
    kernel, wide = (
        rfe.optimal_risk(rfe.power_law(1.5, r), P=sizes, N=N).total for N in (np.inf, 100 * sizes)
    )
    return {"2α min(r, 1)": 3 * min(r, 1), "slope at N = ∞": slope(kernel), "slope at N = 100 P": slope(wide)}


slopes = pd.DataFrame({r: slopes_in_P(r) for r in (0.3, 0.8, 1.2)}).T
slopes.rename_axis("r, at α = 1.5").round(2)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for row, (_, of_kernel, of_wide) in slopes.iterrows():
    assert np.allclose([of_kernel, of_wide], [3 * min(row, 1), 3 * min(row, 0.5)], atol=0.01), (
        f"at r = {row}, the slopes in P are not 2α min(r, 1) and 2α min(r, 1/2)"
    )

# %% [markdown]
# ## The fine print of the scaling law
#
# **Equation (8.2) needs noiseless labels, and a tuned or small ridge.** Noise puts a floor under the risk. So
# does a fixed ridge per example, because $\kappa$ never falls below $\lambda/P$.

# %%
sizes = {"P": 1e10, "N": np.logspace(1, 7, 25)}
clean = rfe.power_law(1.5, 0.8)
floors = {
    "tuned, no noise": rfe.optimal_risk(clean, **sizes).total,
    "tuned, σ² = 1e-5": rfe.optimal_risk(rfe.power_law(1.5, 0.8, noise_var=1e-5), **sizes).total,
    "fixed λ/P = 1e-3": rfe.risk(clean, **sizes, ridge=1e7).total,
}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose([slope(risks[[-5, -1]]) for risks in floors.values()], [1.5, 0, 0], atol=0.01), (
    "the risk should keep its slope, and level off with noise or a fixed λ/P"
)

# %% [markdown]
# **At $r = 1/2$ and $r = 1$ it gains a factor $\log N$,** because a sum over the learned modes becomes the
# harmonic series.

# %%
ratios = {
    "variance at r = 1/2": rfe.risk(rfe.power_law(1.5, 0.5), **sizes, ridge=0).variance * sizes["N"] ** 1.5,
    "bias at r = 1": rfe.risk(rfe.power_law(1.5, 1), **sizes, ridge=0).bias * sizes["N"] ** 3,
}

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for ratio in ratios.values():
    per_decade = np.diff(ratio[8:21:4])
    assert per_decade.min() > 0.99 * per_decade.max() > 0, (
        f"the ratio to the power law does not grow as log N: its steps are {per_decade}"
    )


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_fine_print() -> None:
    left, right = plotting.panels(2, xscale="log", xlabel="features N")
    for label, risks in floors.items():
        plotting.theory(left, sizes["N"], risks, label=label)
    for label, ratio in ratios.items():
        plotting.theory(right, sizes["N"], ratio / ratio[0], label=label)
    plotting.reference(right, sizes["N"][[0, -1]], [1, 1], label="a pure power law")
    left.set(yscale="log", ylabel="risk")
    right.set(ylabel="ratio to the power law (1 at N = 10)")
    left.legend()
    right.legend()


draw_fine_print()

# %% [markdown]
# **Figure 11.2.** Noise or a fixed ridge per example ends the power law (left), and at two special source
# exponents a logarithm multiplies it (right).
#
# **It can be reached slowly** when $\ell$ is small, as
# [chapter 8](08_scaling_laws.ipynb#Against-the-full-theory) shows.
#
# **The bias need not dominate a hard task.** For $r < 1/2$ and $\ell = 1$, bias and variance have the same
# exponent. With far more examples than features, the variance is a share $2r$ of one ridgeless model's risk.

# %%
hard = {source: rfe.risk(rfe.power_law(1.5, source), P=1e20, N=1e12, ridge=0) for source in (0.1, 0.4)}
for source, parts in hard.items():
    print(f"r = {source}: the variance is {parts.variance / parts.total:.0%} of the risk")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for its_r, its_risk in hard.items():
    assert np.isclose(its_risk.variance / its_risk.total, 2 * its_r, atol=0.005), (
        f"at r = {its_r}, the variance's share of the risk is not 2r"
    )

# %% [markdown]
# ## The exponents of the image data
#
# Real spectra are only roughly power laws, so fitted exponents depend on the range of the fit. This explains
# only part of the gap between [our exponents and the paper's](09_real_spectra.ipynb#The-exponents), since no
# window below reaches its $\alpha$. Its conclusion is safe, because $r$ stays far below $1/2$.

# %%
printed = {"cifar10": (1.33, 0.038), "mnist": (1.46, 0.14)}  # the paper's α and r
window = 7  # neighbouring sample sizes in each fit
fitted = {}

for name, title in {"cifar10": "CIFAR-10", "mnist": "MNIST"}.items():
    mean = rfe.load_result(verify.stored(f"figureS7-{name}")).mean("trial")
    curves = np.log([mean.trace_metric, mean.mse]).T
    windows = [slice(start, start + window) for start in range(mean.p.size - window + 1)]
    alpha, decay = np.transpose([-np.polyfit(np.log(mean.p[part]), curves[part], 1)[0] for part in windows])
    r = decay / (2 * alpha)
    fitted[name] = title, alpha, r
    print(f"{title}: α from {alpha.min():.2f} to {alpha.max():.2f}, r from {r.min():.3f} to {r.max():.3f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
for key, (images, capacities, sources) in fitted.items():
    assert sources.max() < 1 / 2 and capacities.min() > printed[key][0], (
        f"on {images}, each window should give r < 1/2, and α above the printed one"
    )

# %% [markdown]
# ## Two normalisations
#
# The paper's appendix E has two slips of the pen. It multiplies standard normal inputs by $\Lambda$, where
# $\Lambda^{1/2}$ is meant. It also puts $1/\sqrt{N}$ into the features, although the model already has that
# factor. We simulate the intended reading, which should match the theory, and both literal ones, which should
# not.

# %%
example = rfe.power_law(1.5, 0.5, modes=150)
expected = rfe.risk(example, P=80, N=120, ridge=0.05)


def literal_trial(eta_power: float, width_power: float) -> float:
    scale = example.eigenvalues**eta_power
    Theta = rng.standard_normal((80, 150)) * scale
    Z = rng.standard_normal((150, 120)) / 120**width_power
    learned = Z @ rfe.ridge_path(Theta @ Z, Theta @ example.weights, 0.05)
    return np.sum(((learned - example.weights) * scale) ** 2)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
readings = {"intended": (1 / 2, 1 / 2), "Λ for its root": (1, 1 / 2), "1/√N twice": (1 / 2, 1)}
allowance = verify.finite_size(example, P=80, N=120, kappa=expected.kappa)

for reading, powers in readings.items():
    outcomes = [literal_trial(*powers) for _ in range(2 * trials)]
    assert verify.agrees(outcomes, expected.total, allowance=allowance, label=f"Appendix E ({reading})") == (
        reading == "intended"
    ), f"only the intended reading should match the formula, but see '{reading}'"

# %% [markdown]
# ## When the data is not Gaussian enough
#
# Our formulas assume **Gaussian universality**: only the second moments of the modes matter. In particular,
# Lemma 1 replaces $\phi_i^\top G_{-i} \phi_i$ by the same number for every example, which is wrong if a few
# examples are far longer than the rest. We test this on three versions of the digits.

# %%
spread = data.X.std(axis=0)
versions = {
    "one scale for all pixels": data.X,
    "each pixel standardised": (data.X - data.X.mean(axis=0)) / np.where(spread > 1e-9, spread, 1),
    "log-normal brightness": data.X * np.exp(rng.standard_normal((len(data.X), 1))),
}
model = {"P": 100, "N": 200, "ridge": np.logspace(-3, 2, 11)}


# %%
def measured_and_predicted(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    world = rfe.Dataset(np.tile(X, (20, 1)), np.tile(data.y, 20), X, data.y)
    measured = rfe.simulate(world, **model, trials=trials, seed=seed).mse.squeeze()
    return measured.values, rfe.risk(rfe.plug_in_spectrum(X, data.y), **model).total


worlds = {name: measured_and_predicted(X) for name, X in versions.items()}
mild, spiky, heavy = (measured[:, 0] / predicted[0] for measured, predicted in worlds.values())

print(
    f"measured over predicted, at the smallest ridge: {mild.mean():.2f}, {spiky.mean():.2f} and {heavy.mean():.1f}"
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert spiky.mean() - verify.margin(spiky) > 1, (
    "with standardised pixels, the risk is not clearly above the formula's"
)
assert heavy.mean() - verify.margin(heavy) > 2 > mild.mean() + verify.margin(mild), (
    "the risk should be over twice the formula's with heavy tails, and not without"
)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_worlds() -> None:
    axes = plotting.panels(
        3, sharey=True, xscale="log", yscale="log", xlabel="ridge λ", ylabel="risk", ylim=(0.3, 30)
    )
    for ax, (name, (measured, predicted)) in zip(axes, worlds.items(), strict=True):
        plotting.theory(ax, model["ridge"], predicted, label="formula")
        plotting.simulation(ax, model["ridge"], measured, label="ReLU features")
        plotting.plain_ticks(ax.yaxis)
        ax.set_title(name)
    axes[0].legend()


draw_worlds()

# %% [markdown]
# **Figure 11.3.** The formula is close on the plain digits (left), optimistic when standardising turns rarely
# inked pixels into spikes (middle), and far off with heavy-tailed brightness (right).
#
# So tame heavy tails before drawing features, or measure the error as [chapter 10](10_your_data.ipynb) does.
#
# ## Beyond random features
#
# The paper's section 7 relates its results to [other work](reference/bibliography.md).
#
# - **Deep ensembles.** A lazily trained network is a kernel method (Jacot et al. 2018; Chizat et al. 2019).
#   So where tuned deep ensembles break the theorems, the paper points to feature learning. See Abe et al.
#   (2022), Vyas et al. (2023) and [chapter 17](17_trained_networks.ipynb).
# - **Scaling laws.** Chapter 8 extends those of one random-feature model (Maloney et al. 2022; Bahri et al.
#   2024), which echo those of language models (Kaplan et al. 2020; Hoffmann et al. 2022).
# - **Mixtures of experts** (Jacobs et al. 1991) give each member a different part of the task, and [can gain
#   from that](15_experts.ipynb).
#
# ## Summary
#
# - Theorem 5.1 needs equal members and one tuned ridge. Unequal members can win by shrinking better, but on
#   our task one rescaled model beats the best equal-width pair.
# - With early stopping or shifted inputs, an ensemble can win by supplying a regularizer that the single
#   model lacks. In our experiments, giving that model a tuned ridge or a rescaling removed the lead.
# - The scaling law needs noiseless labels and a tuned or small ridge.
# - Heavy tails can break the risk formula itself.
#
# ## Exercises
#
# **1.** Average one model with the zero predictor, and tune its ridge. Does this beat the plain model?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# **Yes, on this task.** With a tiny ridge, the average learns about half of each block. That is closer to the
# ideal than one ridge can get, and the risk is 1.416 against 1.481. With little noise, halving would be far
# worse.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
halved = np.array([rescaled_risk(ridge, 1 / 2) for ridge in np.logspace(-4, 1, 31)])
assert halved.min() < single.total, "one model times 1/2 does not beat the best ridge model"

# %% [markdown]
# **2.** Suppose that the target's power is proportional to the eigenvalues. Can two different ridges still
# beat one?

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# Not with infinitely many features, since the Wiener filter then has the form $\eta/(\eta + \kappa)$, which
# one ridge already offers.
#
# **With finitely many features and much noise, they can.** Random features cover some directions better than
# others, so a ridge shrinks unevenly. In a pair, a member with a tiny ridge can fit all modes evenly, while
# one with a huge ridge does the shrinking. On the flat spectrum below, the excess risk falls from 0.562 to
# 0.506.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
flat = rfe.spectrum(np.full(50, 1 / 50), np.ones(50), noise_var=40)
far_apart = [0.03, 18_000]
pair_excess = rfe.mixture_risk(flat, P=2000, N=60, ridge=far_apart) - flat.noise_var
single_excess = rfe.optimal_risk(flat, P=2000, N=120).total - flat.noise_var
assert pair_excess < single_excess, "on the flat spectrum, the pair does not beat the best single model"
_ = contest(flat, 2000, [60, 60], far_apart)

grid = np.logspace(-1, 4, 8)
kernels = np.array([rfe.mixture_risk(flat, P=2000, N=np.inf, ridge=[a, b]) for a in grid for b in grid])
assert kernels.min() > rfe.optimal_risk(flat, P=2000, N=np.inf).total, (
    "a pair of kernels beats the tuned kernel"
)

# %% [markdown] tags=["remove-cell"]
# Next: [12a. No free lunch, for every mixture](12_mixtures.ipynb)
