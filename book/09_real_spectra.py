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
# # 9. Spectra of real data
#
# So far we have handed the theory its eigenvalues and target weights. Real data comes with neither: all we
# have is $n$ labelled examples. Can they tell us the risk, or generalization error, of an ensemble that we
# have not trained?
#
# **You need** Lemma 1, the four sums of eq. (3.8), and leave-one-out error. **You will learn** an estimator
# that needs only the training set, and how to measure the exponents $\alpha$ and $r$.

# %% tags=["parameters"]
seed = 0
alpha = 1.5
r = 0.5
noise_var = 0.05
modes = 500
n = 200
M = 256
trials = 30

# %%
import numpy as np
import pandas as pd
import sympy as sp
from sklearn.metrics.pairwise import cosine_similarity

import rfe_utils as rfe
from rfe_utils import plotting, verify
from rfe_utils.explorer import Curve, Explorer, Panel, Slider

plotting.use_style()
rng = np.random.default_rng(seed)
digits = rfe.digits(seed)
X = digits.X[:n]
y = digits.y[:n]
H = rfe.relu_kernel(X)

# %% [markdown]
# ## The plug-in spectrum
#
# The paper (its appendix E.3) treats the sample as if it were the population. If $H$ is the sample's kernel
# matrix, and $H/n$ has eigenvalues $\mu_t$ and eigenvectors $\chi_t$, it takes
#
# $$ \eta_t = \mu_t, \qquad \bar w_t = \frac{\chi_t \cdot y}{\sqrt{n \mu_t}}. \tag{9.1} $$

# %%
mu, chi = np.linalg.eigh(H / n)
plug_in = rfe.plug_in_spectrum(X, y)
print(f"risk of the kernel at P = n, by the plug-in: {rfe.risk(plug_in, P=n, N=np.inf, ridge=0).total:.3f}")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.allclose(plug_in.eigenvalues, mu[::-1], rtol=1e-6, atol=0), (
    "our eigenvalues differ from the plug-in's"
)
assert np.allclose(plug_in.weights**2, ((y @ chi) ** 2 / (n * mu))[::-1]), (
    "the weights of eq. (9.1) differ from the plug-in's"
)

# %% [markdown]
# The forecast is zero, as it would be even for random labels. When $H$ is invertible, the plug-in task has
# just $n$ modes and no noise, so $n$ examples learn all of it. The method needs $n$ far above $P$, and the
# paper uses 30,000 images.
#
# ## The result
#
# Fortunately, the risk depends on the spectrum only through the sums $b$, $d$, $U$ and $V$. So we can run the
# theory backwards: we measure kernel ridge regression by leaving out one row at a time, and solve for the
# sums.
#
# > **The leave-one-out estimator.** Draw the rows independently from the Gaussian model of eq. (2.7). Let
# > $\kappa$ and the sums be those of kernel ridge regression on them, at a ridge $z > 0$ that leaves rows to
# > spare, $n - b \gg 1$. Write $G = (H + zI)^{-1}$ for the resolvent, $e_i = (Gy)_i/G_{ii}$, and
# > $\langle \cdot \rangle$ for the mean over rows. Then, on average over samples,
# >
# > $$ \kappa \simeq \frac1n \Big\langle \frac{1}{G_{ii}} \Big\rangle, \qquad b + d \simeq n - \frac{z}{\kappa}, \qquad \frac{n}{n - b} \simeq \Big\langle \frac{(G^2)_{ii}}{G_{ii}^2} \Big\rangle, \tag{9.2} $$
# >
# > $$ \frac{n}{n - b}\,U \simeq \langle e_i^2 \rangle, \qquad U + V \simeq \langle e_i\, y_i \rangle. \tag{9.3} $$
#
# Each $z$ gives one effective regularization $\kappa$, and the four sums there. They belong to the task, not
# to the sample, so eq. (5.1) turns them into the risk at other $P$, $N$ and $K$.
#
# ## Where it comes from
#
# **Step 1, exact: leaving out a row.** Write $H_{-i}$ for $H$ without row and column $i$, and $h_i$ for the
# rest of that column. Trained on the other rows, the model predicts $h_i^\top (H_{-i} + zI)^{-1} y_{-i}$ for
# row $i$. Block inversion shows that its error is $e_i$, and gives the Schur complement
#
# $$ \frac{1}{G_{ii}} = z + H_{ii} - h_i^\top (H_{-i} + zI)^{-1} h_i. \tag{9.4} $$

# %%
z = 0.1
G = np.linalg.inv(H + z * np.eye(n))
mix = np.linalg.solve(H[1:, 1:] + z * np.eye(n - 1), H[1:, 0])  # really leave out row 0
print(f"error on row 0: {y[0] - mix @ y[1:]:.4f} by refitting, {(G @ y)[0] / G[0, 0]:.4f} from G")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.isclose((G @ y)[0] / G[0, 0], y[0] - mix @ y[1:]), "e₀ differs from the error with row 0 left out"
assert np.isclose(1 / G[0, 0], z + H[0, 0] - mix @ H[1:, 0]), "1/G₀₀ differs from eq. (9.4)"

# %% [markdown]
# **Step 2, heuristic: $\kappa$.** The last two terms of eq. (9.4) are a quadratic form in the row's modes
# $\theta(x_i)$, with the matrix $z\,(\sum_{j \ne i} \theta(x_j) \theta(x_j)^\top + zI)^{-1}$. Row $i$ is
# independent of that matrix, so by Lemma 1 the form has mean
# $\kappa \operatorname{tr} \Lambda(\Lambda + \kappa I)^{-1} = \kappa\,\mathrm{Df}_1$, where $\kappa$ solves
# the self-consistent equation
#
# $$ z = \kappa\,(n - \mathrm{Df}_1). \tag{9.5} $$
#
# Hence $\langle 1/G_{ii} \rangle \simeq z + \kappa\,\mathrm{Df}_1 = n\kappa$. This gives $\kappa$, and then
# eq. (9.5) gives $\mathrm{Df}_1 = b + d$.
#
# **Step 3, heuristic: $b$.** To separate $b$ from $d$, assume that we may differentiate step 2 in $z$. Since
# $\frac{\partial G}{\partial z} = -G^2$, the derivative of $1/G_{ii}$ is $(G^2)_{ii}/G_{ii}^2$. By eq. (9.5),
# $\frac{\partial z}{\partial\kappa} = n - b$, so the derivative of $n\kappa$ is $n/(n - b)$. Equating the two
# completes eq. (9.2).
#
# **Step 4, heuristic: the labels.** Each $e_i$ is an error on an unseen example, so $\langle e_i^2 \rangle$
# estimates the kernel's risk, which is $nU/(n - b)$ by eq. (4.3). On average that error contains all the
# noise and the fraction $1 - q_t$ of mode $t$, so its overlap with the label, $\langle e_i\, y_i \rangle$,
# estimates
#
# $$ \sigma^2 + \sum_t \bar w_t^2 \eta_t (1 - q_t) = U + V. $$

# %% jupyter={"source_hidden": true} tags=["hide-input"]
eigenvalue, kappa_t, rows = sp.symbols("eta kappa n", positive=True)
q = eigenvalue / (eigenvalue + kappa_t)

assert verify.identical((kappa_t * (rows - q)).diff(kappa_t), rows - q**2), (
    "the derivative of z in κ is not n − b"
)
assert verify.identical((1 - q) ** 2 + q * (1 - q), 1 - q), "a mode's shares of U and V do not sum to 1 − q"

# %% [markdown]
# Here is the whole estimator. `rfe.estimate_task` computes it for every $z$ from one eigendecomposition, and
# raises a negative $V$ to zero.


# %%
def estimate(H: np.ndarray, y: np.ndarray, z: float) -> tuple[float, ...]:
    """κ, and b, d, U and V there, by eqs. (9.2) and (9.3)."""
    n = len(y)
    G = np.linalg.inv(H + z * np.eye(n))
    diagonal = G.diagonal()
    e = G @ y / diagonal
    kappa = np.mean(1 / diagonal) / n
    b = n - n / np.mean((G**2).sum(axis=1) / diagonal**2)
    U = np.mean(e**2) * (n - b) / n
    return kappa, b, n - z / kappa - b, U, np.mean(e * y) - U


# %% jupyter={"source_hidden": true} tags=["hide-input"]
task = rfe.estimate_task(X, y)
for kappa, b, d, U, V in (estimate(H, y, z) for z in [0.001, 0.1, 10]):
    assert np.allclose(task.sums(kappa), [b, d, U, max(V, 0)], rtol=1e-5, atol=1e-6), (
        f"at κ = {kappa:.3g}, our sums differ from those of rfe.estimate_task"
    )

# %% [markdown]
# ## A test where we know the answer
#
# To test the heuristic steps, we draw examples from a Gaussian model whose sums we know.

# %%
known = rfe.power_law(alpha, r, modes, noise_var)
ridges = n * known.eigenvalues[np.geomspace(min(n, modes) / 2, 8, 6).astype(int)]


def estimate_known() -> np.ndarray:
    Theta = rng.standard_normal((n, modes)) * np.sqrt(known.eigenvalues)
    labels = Theta @ known.weights + np.sqrt(noise_var) * rng.standard_normal(n)
    kernel = Theta @ Theta.T
    return np.transpose([estimate(kernel, labels, z) for z in ridges])


estimates = np.array([estimate_known() for _ in range(2 * trials)])

# %% jupyter={"source_hidden": true} tags=["hide-input"]
kappas = rfe.risk(known, P=n, N=np.inf, ridge=ridges).kappa
truth = np.array([kappas, *known.sums(kappas)])
# κ falls as the number of modes to the power −α, so it magnifies the usual finite-size error α times.
# A very easy task with no noise adds an error to U and V. They then come from the first modes, whose 1 − q
# goes as one over the mode's variance in the sample. With m spare rows that is too large by 2/m on average,
# and its square by 6/m. V holds the first, and U the second.
magnified = np.maximum(alpha, [1, 1, 1, 6, 2])
allowance = np.outer(magnified, verify.finite_size(known, P=n, N=np.inf, kappa=kappas))

for symbol, estimated, true, allowed in zip("κbdUV", estimates.swapaxes(0, 1), truth, allowance, strict=True):
    assert verify.agrees(estimated, true, allowance=allowed, label=symbol), (
        f"the estimates of {symbol} are too far from its true values"
    )
assert verify.agrees(
    estimates[:, 4, -1], truth[4, -1], allowance=allowance[4, -1], label="V at the largest κ"
), "at the largest κ, the estimate of V is too far from its true value"


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_sums() -> None:
    left, right = plotting.panels(2, xscale="log", xlabel="renormalised ridge κ")
    dense = np.geomspace(kappas[0] / 1.3, kappas[-1] * 1.3, 100)
    for i, (name, curve, ax) in enumerate(
        zip("bdUV", known.sums(dense), [left, left, right, right], strict=True)
    ):
        plotting.theory(ax, dense, curve, color=plotting.COLORS[i], label=name)
        plotting.simulation(ax, estimates[:, 0].mean(axis=0), estimates[:, i + 1], color=plotting.COLORS[i])
    left.set(ylabel="number of modes")
    right.set(ylabel="power")
    left.legend()
    right.legend()


draw_sums()

# %% [markdown]
# **Figure 9.1.** On average, the estimated sums (markers) lie on their true values (lines). Bars show the
# scatter between samples.
#
# ## A test on the digits
#
# Real inputs are not Gaussian. So we forecast the risk of each split of $M$ features from $n$ digits, train
# those ensembles on the same digits, and test them on others.

# %%
K = np.array([1, 2, 4, 8])
sizes = {"P": n, "N": M // K, "K": K}


def forecast_and_train(trial: int) -> list[np.ndarray]:
    data = rfe.digits(int(rng.integers(2**32)))
    data = rfe.Dataset(data.X[:n], data.y[:n], data.X_test, data.y_test)
    estimated = rfe.estimate_task(data.X, data.y)
    best = rfe.optimal_risk(estimated, **sizes)
    plugged_in = rfe.optimal_risk(rfe.plug_in_spectrum(data.X, data.y), **sizes)
    mse = rfe.simulate(data, **sizes, ridge=best.ridge, trials=[trial], seed=seed).mse
    room = verify.finite_size(estimated, P=n, N=M // K, kappa=best.kappa)
    return [mse.values[0].diagonal(), best.total, plugged_in.total, room]  # each at its own ridge


held_out, forecast, plug_in_forecast, room = np.stack([forecast_and_train(t) for t in range(trials)], axis=1)
means = {"held-out": held_out, "our forecast": forecast, "plug-in": plug_in_forecast}
pd.DataFrame({name: risk.mean(axis=0) for name, risk in means.items()}, pd.Index(K, name="K")).round(3)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
ratio = held_out / forecast
price_bar = 0.03  # all splits share the luck of the sample, so their ratio can be held more sharply

assert verify.agrees(ratio, np.ones(K.size), allowance=room.mean(axis=0), label="Risk on the digits"), (
    "the held-out risks are too far from their forecasts"
)
assert verify.agrees(ratio[:, 1] / ratio[:, 0], 1, allowance=price_bar, label="Price of the first split"), (
    "the price of the first split is too far from its forecast"
)
assert plug_in_forecast[:, 0].mean() < forecast[:, 0].mean(), "the plug-in's forecast is not below ours"

# %% [markdown]
# ## Five data sets
#
# We repeat the test at $n = P = 1000$ and $M = 1024$ on MNIST, CIFAR-10 and three
# [tables](reference/tasks.md#Stored-results). In the mean of ten draws, every forecast is within 6% of the
# held-out error. The last two columns give the worst case over $K$.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def score(name: str) -> dict[str, float]:
    mean = (
        rfe.load_result(verify.stored(f"forecast-{name}")).mean("trial").swap_dims(ensemble="K").squeeze("n")
    )
    lowest = mean.mse.min("ridge")
    ours = mean.sel(estimator="leave-one-out")
    gaps = (ours.forecast / lowest - 1).values
    return {
        "held-out, K = 1": lowest.sel(K=1).item(),
        "our forecast": ours.forecast.sel(K=1).item(),
        "plug-in": mean.forecast.sel(estimator="plug-in", K=1).item(),
        "worst gap (%)": 100 * max(gaps, key=abs),
        "ridge's cost (%)": 100 * (ours.mse_at_chosen_ridge / lowest - 1).max().item(),
    }


# %% jupyter={"source_hidden": true} tags=["hide-input"]
titles = {"mnist": "MNIST", "cifar10": "CIFAR-10", "abalone": "abalone", "phoneme": "phoneme"}
titles["winequality-white"] = "wine quality"
bars = {"gap": 0.08, "cost": 0.04}

summary = pd.DataFrame({title: score(name) for name, title in titles.items()}).T
assert summary["worst gap (%)"].abs().max() < 100 * bars["gap"], (
    "a stored forecast is too far from its held-out risk"
)
assert summary["ridge's cost (%)"].max() < 100 * bars["cost"], (
    "a forecast ridge costs too much against the best one"
)
summary.round(3).round({"worst gap (%)": 1, "ridge's cost (%)": 1})

# %% [markdown]
# The plug-in forecasts zero again. To see how many rows it needs, we fix $P$ and let the sample grow.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
growth = {
    name: rfe.load_result(verify.stored(f"growth-{name}")).squeeze("ensemble")
    for name in ["mnist", "cifar10", "phoneme"]
}
for data_set, result in growth.items():
    measured = verify.at_best_ridge(result.mse)
    ours = result.forecast.sel(estimator="leave-one-out")
    theirs = result.forecast.sel(estimator="plug-in").mean("trial")
    assert verify.agrees(ours / measured, np.ones(result.n.size), label=titles[data_set]), (
        f"{data_set}: a forecast differs from the held-out risk by more than chance"
    )
    assert verify.within(
        measured.mean(), ours.mean(), bars["gap"], label=f"{titles[data_set]}, averaged over all n"
    ), f"{data_set}: the mean forecast is too far from the held-out risk"
    assert (theirs.diff("n") > 0).all() and (theirs < measured.mean()).all(), (
        f"{data_set}: the plug-in does not climb towards the held-out risk"
    )


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_growth() -> None:
    axes = plotting.panels(
        3, sharey=True, xscale="log", xlabel="sample size n / P", ylabel="risk at the best ridge"
    )
    for ax, (name, result) in zip(axes, growth.items(), strict=True):
        multiple = result.n / result.P
        plotting.reference(
            ax, multiple, np.full(multiple.size, result.mse.mean("trial").min()), label="held-out"
        )
        for estimator, label in {"leave-one-out": "our forecast", "plug-in": "plug-in"}.items():
            plotting.simulation(ax, multiple, result.forecast.sel(estimator=estimator), fmt="o-", label=label)
        plotting.plain_ticks(ax.xaxis, [1], base=2)
        ax.set(title=titles[name], ylim=(0, 1))
    axes[0].legend(loc="lower right")


draw_growth()

# %% [markdown]
# **Figure 9.2.** Our forecast matches the held-out error from $n = P$ on, while the plug-in needs a sample
# many times larger. One model, with $N = 1024$ and $P = 128$; bars are standard deviations.
#
# The book's theory lines for MNIST and CIFAR-10 come from this estimator, averaged over three samples of
# 5,000 images. In the explorer, try raising $P$ far beyond that.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
tasks = {name: rfe.load_task(verify.stored(f"task-{name}")) for name in ["cifar10", "mnist"]}
explored = {"digits": rfe.estimate_task(digits.X, digits.y)} | {titles[name]: tasks[name] for name in tasks}


def ridges_for(P: int) -> np.ndarray:
    return np.geomspace(1e-4, max(1e4, P / 10), 81)  # it takes a larger ridge to shrink more examples


def parts(ridge: np.ndarray, K: int, risk: np.ndarray, bias: np.ndarray) -> list[Curve]:
    return [Curve(ridge, risk, f"risk of {K} × {1024 // K}"), Curve(ridge, bias, "Bias²")]


def draw_forecasts(P: int, K: int) -> list[Panel]:
    panels, ridge = [], ridges_for(P)
    for title, estimated in explored.items():
        curve = rfe.risk(estimated, P=P, N=1024 // K, K=K, ridge=ridge)
        curves = parts(ridge, K, curve.total, curve.bias)
        panels.append(Panel("ridge λ", f"risk on {title}", curves, log="xy", ylim=(curve.bias.min(), 1.5)))
    return panels


def train_digits(trial: int, P: int, K: int) -> list[list[Curve]]:
    shape = {"P": P, "N": 1024 // K, "K": K, "ridge": ridges_for(P)[::8]}
    fresh = rfe.digits(seed * trials + trial)
    run = rfe.simulate(fresh, **shape, trials=[trial], seed=seed, bias_variance=True).squeeze()
    return [parts(run.ridge, K, run.mse, run["bias"]), [], []]


explorer = Explorer(
    draw_forecasts,
    train_digits,
    P=Slider("samples P", [128, 512, 2048, 8192, 32768], start=512, train_up_to=len(digits.X)),
    K=Slider("members K, sharing 1,024 features", [1, 2, 4, 8, 16, 32], start=4, most=1024),
)
explorer

# %% [markdown]
# ## The exponents
#
# The scaling laws of [chapter 8](08_scaling_laws.ipynb#The-result) need only the capacity and source
# exponents, $\alpha$ and $r$. The paper (its appendix E.4) reads them from ridgeless kernel regression on $n$
# rows. There $\mathrm{Df}_1 = n$, so $\kappa$ is proportional to the $n$-th eigenvalue. If the $G_{ii}$ are
# alike, eq. (9.2) becomes $\kappa \simeq 1/(\operatorname{tr} G)$, the identity used by [Wei, Hu and
# Steinhardt (2022)](reference/bibliography.md#Random-features-and-linear-ensembles). So, for $r < 1$ and no
# label noise,
#
# $$ \big( \operatorname{tr} H^{-1} \big)^{-1} \propto n^{-\alpha}, \qquad \text{test error} \propto n^{-2\alpha r}. \tag{9.6} $$
#
# Two slopes on logarithmic axes then give both exponents. `rfe.exponents` fits them to data of your own.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
measurements = {name: rfe.load_result(verify.stored(f"figureS7-{name}")) for name in tasks}
for images, stored in tasks.items():
    errors = measurements[images].mse.mean("trial").sel(p=slice(stored.rows))
    expected = rfe.risk(stored, P=errors.p, N=np.inf, ridge=1e-6).total
    assert verify.within(
        errors, expected, bars["gap"], label=f"{titles[images]}, stored task against test error"
    ), f"{images}: the stored task's risks are too far from the test errors"


# %%
def lines(name: str, part: slice = slice(None)) -> list[np.ndarray]:
    """The slope and intercept of each law of eq. (9.6), over a part of the sizes."""
    mean = measurements[name].mean("trial").isel(p=part)
    return [np.polyfit(np.log(mean.p), np.log(curve), 1) for curve in (mean.trace_metric, mean.mse)]


def exponents(name: str, part: slice) -> tuple[float, float]:
    (trace_slope, _), (error_slope, _) = lines(name, part)
    return -trace_slope, error_slope / (2 * trace_slope)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_spectra() -> None:
    grid = plotting.panels(3, 2, xscale="log", yscale="log")
    for (modes_ax, *fit_axes), (name, result) in zip(grid, measurements.items(), strict=True):
        mean = result.mean("trial")
        edges = np.unique(np.geomspace(1, mean.t.size + 1, 40).round().astype(int))
        t, power = (np.add.reduceat(v.values, edges[:-1] - 1) / np.diff(edges) for v in (mean.t, mean.power))
        modes_ax.plot(mean.t, mean.eigenvalue, ".", markersize=2.5, label="eigenvalue ηₜ")
        modes_ax.plot(t, power, ".", label="target power w̄ₜ²ηₜ")
        modes_ax.set(xlabel="mode t", title=titles[name])
        modes_ax.legend(loc="lower left", handletextpad=0)
        curves = [(result.trace_metric, "1 / tr H⁻¹", "α"), (result.mse, "test error", "2αr")]
        for ax, fit, (curve, label, symbol) in zip(fit_axes, lines(name), curves, strict=True):
            plotting.simulation(ax, mean.p, curve)
            plotting.reference(
                ax, mean.p, np.exp(np.polyval(fit, np.log(mean.p))), label=f"{symbol} = {-fit[0]:.3f}"
            )
            ax.set(xlabel="training rows n", ylabel=label, title=titles[name])
            plotting.plain_ticks(ax.xaxis, [1, 3])
            ax.legend()
        plotting.plain_ticks(fit_axes[1].yaxis, [1, 1.2, 1.5, 2, 2.5, 3, 5, 5.5, 6, 6.5, 7, 7.5, 8])


draw_spectra()

# %% [markdown]
# **Figure 9.3.** On CIFAR-10 (top) and MNIST (bottom), the eigenvalues and both quantities of eq. (9.6) fall
# roughly as power laws. This is the paper's figure S7, up to $n = 12{,}000$ rather than 20,000. The left
# panels show eq. (9.1) on 3,000 images.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
columns = pd.MultiIndex.from_product([[titles[name] for name in tasks], ["α", "r"]])
table = pd.DataFrame(columns=columns, dtype=float)
table.loc["printed in the paper"] = [1.33, 0.038, 1.46, 0.14]
table.loc["authors' notebooks"] = [1.415, 0.029, 1.533, 0.101]
for label, part in {
    "here": slice(None),
    "here, lower half": slice(11),
    "here, upper half": slice(10, None),
}.items():
    table.loc[label] = np.ravel([exponents(name, part) for name in tasks])

assert (table.xs("α", axis=1, level=1) > 1).all(axis=None), "a fitted α is not above 1"
assert (table.xs("r", axis=1, level=1) < 1 / 2).all(axis=None), "a fitted r is not below 1/2"
table.loc["standard error here"] = [
    measurements[name][v].to_series().sem() for name in tasks for v in ("alpha", "r")
]
table.round(3)

# %% [markdown]
# Our exponents are nearer to those in the authors' public notebooks than to the printed ones, and they
# [move with the range of the fit](11_limits.ipynb#The-exponents-of-the-image-data). But $r$ is always far
# below $1/2$, so over these sizes both tasks behave like the hard ones of chapter 8.
#
# ## Any features, and many targets
#
# The estimator sees only a kernel matrix, so we can try it on [any features](reference/features.md) whose
# kernel is known, such as these signs.


# %%
class Signs:
    def draw(self, rng: np.random.Generator, count: int, dimension: int) -> np.ndarray:
        return rng.standard_normal((count, dimension))

    def apply(self, X: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return np.sign(X @ parameters.T)

    def kernel(self, X: np.ndarray, X_other: np.ndarray) -> np.ndarray:
        """Two signs differ with the chance ϑ/π, where ϑ is the angle between the inputs."""
        return 1 - 2 / np.pi * np.arccos(cosine_similarity(X, X_other).clip(-1, 1))


maps = {"ReLU": rfe.ReLU(), "Fourier": rfe.Fourier(gamma=0.02), "signs": Signs()}

# %% [markdown]
# If the labels have several columns, here one for each digit, we average $U$ and $V$ over them.

# %%
split = {"P": n, "N": np.array([512, 256, 128]), "K": np.array([1, 2, 4])}


def forecast_with(features: rfe.FeatureMap, trial: int) -> list[np.ndarray]:
    ten = rfe.digits(seed * trials + trial, classes=10)
    ten = rfe.Dataset(ten.X[:n], ten.y[:n], ten.X_test, ten.y_test)
    best = rfe.optimal_risk(rfe.estimate_task(ten.X, ten.y, features=features), **split)
    run = rfe.simulate(ten, **split, ridge=best.ridge, trials=[trial], seed=seed, features=features)
    return [best.total, run.mse.values[0].diagonal()]


by_map = np.array(
    [[forecast_with(features, trial) for features in maps.values()] for trial in range(trials // 2)]
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
map_ratio = by_map[:, :, 1] / by_map[:, :, 0]  # trial × map × ensemble
ratio_bar = 0.04

assert verify.agrees(map_ratio, np.ones((3, 3)), allowance=bars["gap"], label="Three kinds of features"), (
    "a held-out risk is too far from its forecast"
)
against_relu = map_ratio[:, 1:].mean(axis=2) / map_ratio[:, :1].mean(axis=2)
assert verify.agrees(against_relu, np.ones(2), allowance=ratio_bar, label="Each risk over ReLU's"), (
    "a risk's ratio to ReLU's is too far from its forecast"
)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
def draw_maps() -> None:
    ax = plotting.panels(
        xscale="log", xlabel="members K, sharing 512 features", ylabel="risk at the forecast ridge"
    )
    for index, (name, color) in enumerate(zip(maps, plotting.COLORS, strict=False)):
        plotting.theory(ax, split["K"], by_map[:, index, 0].mean(axis=0), color=color, label=name)
        plotting.simulation(ax, split["K"], by_map[:, index, 1], color=color)
    plotting.plain_ticks(ax.xaxis, [1], base=2)
    ax.figure.legend(loc="outside lower center", ncols=3)


draw_maps()

# %% [markdown]
# **Figure 9.4.** One estimator forecasts (lines) the held-out error (markers) of three kinds of features.
# Their order is not a law: with `gamma` at 0.1, Fourier features come last.
#
# ## Where it stops holding
#
# **Beyond the sample.** If the kernel's rank exceeds $n$, then $\mathrm{Df}_1 \to n$ as $z \to 0$. A model
# with $\min(P, N) > n$ can learn modes about which the sample says nothing, so the library refuses to guess:

# %%
try:
    rfe.optimal_risk(task, P=2 * n, N=2 * n)
except ValueError as refusal:
    print(refusal)
else:
    raise AssertionError("the task answered beyond its sample")

# %% [markdown]
# **No spare rows.** If the rank is close to $n$ and $z$ is tiny, $b$ nears $n$, and the estimate of $\kappa$
# can be far too large.
#
# **Unequal rows, or few columns.** The theory treats all rows alike. Its forecast can miss either way if a
# few rows are far longer than the rest, or if the inputs have few columns and the ridge is tiny. On the
# digits it is too high when $N$ is near $P$.
#
# **Rare features.** Without a ridge, a ReLU feature that fires on only one or two rows can get a huge weight,
# and make a narrow member far worse than forecast.
#
# **Dependent rows.** Leaving a row out is a fair test only if rows are independent. Augmented copies give
# away each other's labels.
#
# **Noisy labels.** Noise flattens the test error too, so eq. (9.6) cannot tell a hard task from a noisy one.
#
# ## Summary
#
# - The plug-in spectrum is too optimistic unless the sample is far larger than the training set.
# - Leave-one-out errors give the four sums, and so the risk of ensembles with $\min(P, N) \le n$.
# - Over the sizes measured, MNIST and CIFAR-10 behave like hard tasks.
#
# ## Exercises
#
# **1.** Show that at $P = n$, $N = \infty$ and $\lambda = z$, the forecast is exactly the mean of $e_i^2$.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# At $N = \infty$, eq. (3.7) reads $\lambda = \kappa(P - \mathrm{Df}_1)$. Here that is eq. (9.5), so $\kappa$
# is the one that we estimated. There is no variance, and by eq. (5.2) and eq. (9.3) the bias is
#
# $$ E^1 = \frac{n}{n - b}\,U = \langle e_i^2 \rangle. $$
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 1, checked in code
e = G @ y / G.diagonal()
kernel_forecast = rfe.risk(task, P=n, N=np.inf, ridge=z).total
assert np.isclose(kernel_forecast, np.mean(e**2), rtol=1e-5), (
    "the kernel's forecast differs from its leave-one-out error"
)

# %% [markdown]
# **2.** Why not take $\kappa \simeq 1/(\operatorname{tr} G)$, as eq. (9.6) does? Repeat one row, and compare
# the two estimates as $z \to 0$.

# %% [markdown]
# <details>
# <summary>Solution</summary>
#
# The trace takes the *harmonic* mean of the $1/G_{ii}$, where eq. (9.2) takes the ordinary mean. A repeated
# row is predicted perfectly by its twin, so its $1/G_{ii}$ is only about $2z$, and one such term drags a
# harmonic mean to zero.
#
# At $z = 10^{-8}$, one repeated digit takes the trace's estimate down to $10^{-8}$, while ours **moves by
# under 0.1%**.
#
# </details>

# %% jupyter={"source_hidden": true} tags=["hide-cell"]
# Solution 2, checked in code
repeated = np.r_[1, 1:n]
H_repeated = H[np.ix_(repeated, repeated)]
tiny = 1e-8

from_trace = 1 / np.trace(np.linalg.inv(H_repeated + tiny * np.eye(n)))
moved = estimate(H_repeated, y[repeated], tiny)[0] / estimate(H, y, tiny)[0] - 1
# Three rows change, none by much more than the mean.
assert from_trace < tiny and abs(moved) < 10 / n, (
    "a repeated row should ruin the trace's κ, and hardly move ours"
)

# %% [markdown] tags=["remove-cell"]
# Next: [10. Your own data](10_your_data.ipynb)
