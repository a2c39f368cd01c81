from functools import cache

import numpy as np
from hypothesis import strategies as st

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import in_order, trains_as_drawn
from ..prose import Up, about
from ..search import ALPHAS
from ..tex import upto
from .chapter_02 import wave


def hold(page, c):
    estimator(page, c)
    exponents(page, c)
    rare_features(page)
    steps(page, c)
    known_tasks(page, c)
    limits(page, c)
    explorer(page, c)
    page.names("Beyond the sample.", "No spare rows.", "Heavy tails, or few columns.")

    page.cites("kernel matrix of 30,000 images")
    scatter = c.estimates.std(axis=0) / c.truth
    page.shows("far larger, as a share", scatter[3:].min() > 2 * scatter[1:3].max())
    page.says("more sharply, to #%", c.price_bar)
    page.shows(
        "The plug-in is worst for wide members", np.diff((c.plug_in_forecast / c.held_out).mean(axis=0)) > 0
    )

    run = rfe.load_result(verify.stored("forecast-mnist"))
    page.says("# data sets", len(c.summary))
    page.says("$n = P = #$ and $M = #$", run.n.item(), run.attrs["parameters"]["M"])
    page.scope("The same test at", n=run.n.item(), P=run.P.item())
    page.says("be within #% of the held-out", c.bars["gap"])
    page.says("cost under #%", c.bars["cost"])
    page.says("the same #% as", c.bars["gap"])
    page.says("a mean of # draws", run.trial.size)
    page.says("$K$ from # to #", run.K.min(), run.K.max())
    page.shows("forecasts zero here", c.summary["plug-in"] < 1e-6)
    worst = Up(c.summary["worst gap (%)"].abs().max() / 100)
    page.says("From # training rows alone, `rfe.estimate_task`", run.n.item())
    page.says(
        "is within #% of held-out error on # data sets, in the mean of # draws",
        worst,
        len(c.summary),
        run.trial.size,
    )

    grown = c.growth["mnist"]
    page.says(
        "$N = #$ and $P = #$; means and standard deviations of # draws", grown.N, grown.P, grown.trial.size
    )
    for result in c.growth.values():
        share = result.forecast.sel(estimator="plug-in").mean("trial") / result.mse.mean("trial").min()
        page.shows("the plug-in starts far below it", share[0] < 0.5, share[1] < 0.9)
    page.scope("**Figure 9.2.**", n=grown.n[0].item(), P=grown.P.item())
    page.says("between them, we hold to #%", c.ratio_bar)
    order = c.by_map.mean(axis=0).argsort(axis=0)
    page.shows("sees that signs do worst", order[-1] == list(c.maps).index("signs"))
    stored = rfe.load_result(verify.stored("task-mnist"))
    page.says("over # samples of # images", stored.trial.size, c.tasks["mnist"].rows)

    page.says(
        "At $z = #$, one repeated digit takes the trace's estimate down to $#$",
        c.tiny,
        about(c.from_trace, 1),
    )
    page.says("moves by under #%", Up(abs(c.moved)))
    whole, others = c.estimate(c.H, c.y, c.tiny)[0], range(2, 22)
    twinned = (np.r_[row, 1 : c.n] for row in others)
    moves = [c.estimate(c.H[np.ix_(rows, rows)], c.y[rows], c.tiny)[0] / whole - 1 for rows in twinned]
    page.says("by under #% for each of # others", Up(np.abs(moves).max()), len(others))


def explorer(page, c):
    rows = c.explored["digits"].rows
    page.says("estimated from their # training rows", rows)
    page.scope("The explorer adds the digits", P=32768, N=1024, n=rows, values=[1024])
    move = in_order(c.explorer)
    for (near, _), (far, _) in zip(move(), move(P=32768), strict=True):
        page.shows("far beyond either sample", far.y < far.ylim[1], far.y.min() < 0.9 * near.y.min())

    page.says("Expect it to hold to about #%", c.bars["gap"])
    page.shows("*Train* tests the forecast", trains_as_drawn(c.explorer, c.bars["gap"], 16, P=300, K=11))
    peak = dict(P=256, K=4)
    page.scope("Expect it to hold", N=1024 // peak["K"], P=peak["P"])
    measured = np.array([c.train_digits(trial, **peak)[0][0].y for trial in range(20)])
    gaps = 1 - measured / c.draw_forecasts(**peak)[0].curves[0].y[::8]
    page.shows("There the forecast is too high", gaps[:, 0].mean() > verify.margin(gaps[:, 0]))
    page.shows("most of all at a tiny ridge", gaps.mean(axis=0).argmax() == 0)
    unlike_rows(page, c)


def unlike_rows(page, c, n=400, P=200):
    """With Gaussian features the miss remains. With Gaussian rows of the same spectrum too, it goes."""
    rng, y = np.random.default_rng(0), c.digits.y[:n]
    mu, chi = np.linalg.eigh(rfe.relu_kernel(c.digits.X[:n]))
    chi *= np.sign(chi.T @ y)  # the signs that `eigh` gives depend on the processor

    def ratios(modes):
        X, labels = modes * np.sqrt(n * mu), modes @ (chi.T @ y)
        forecast = rfe.risk(rfe.estimate_task(X, labels, "linear"), P=P, N=P, ridge=1e-4).total
        errors = []
        for rows in (rng.permutation(n) for _ in range(150)):
            Phi, target = X[rows] @ rng.standard_normal((n, P)) / np.sqrt(n * P), labels[rows]
            w = np.linalg.solve(Phi[:P].T @ Phi[:P] + 1e-4 * np.eye(P), target[:P] @ Phi[:P])
            errors.append(np.mean((Phi[P:] @ w - target[P:]) ** 2))
        return np.array(errors) / forecast

    real, alike = ratios(chi), ratios(rng.standard_normal((n, n)) / np.sqrt(n))
    page.shows("it takes all rows to be alike", abs(alike.mean() - 1) < verify.margin(alike))
    page.shows("and real digits are not", real.mean() < 1 - verify.margin(real))


def rare_features(page):
    data, rng = rfe.digits(classes=10), np.random.default_rng(0)
    errors, fewest_rows = [], []
    for directions in rng.standard_normal((150, 64, 32)):
        train, test = (np.maximum(rows @ directions, 0) for rows in (data.X[:400], data.X_test))
        errors.append(np.mean((test @ rfe.ridge_path(train, data.y[:400], 0) - data.y_test) ** 2))
        fewest_rows.append(min(filter(None, np.count_nonzero(train, axis=0))))
    page.shows("fires on only one or two training rows", fewest_rows[np.argmax(errors)] <= 2)
    page.shows("far worse than forecast", max(errors) > 2 * np.median(errors))


def estimator(page, c):
    chi = c.chi[:, ::-1].T
    chi = chi * np.sign(chi @ c.y * c.plug_in.weights)[:, None]  # an eigenvector's sign is free
    sample = dict(n=c.n, y=c.y, z=c.z, G=c.G, H=c.H, e=c.e, i=upto(c.n))
    page.formula(
        "9.1", **sample, eta=c.plug_in.eigenvalues, w_bar=c.plug_in.weights, mu=c.mu[::-1], chi=chi, t=5
    )

    sums = dict(zip(["kappa", *"bdUV"], c.estimate(c.H, c.y, c.z), strict=True))
    for name in ("9.2", "9.3", "9.5"):
        page.formula(name, **sample, **sums, Df_1=sums["b"] + sums["d"])
    spare = c.z / sums["kappa"] + sums["d"]
    page.scope("Let the rows be independent", **sample, **sums, I=np.eye(c.n), values=[spare])
    page.scope(r"\tag{9.5}", **sample, **sums, Df_1=c.n - c.z / sums["kappa"])
    page.formula("9.4", **sample | dict(i=1), H_without=[c.H[1:, 1:]], h=[c.H[1:, 0]], I=np.eye(c.n - 1))
    page.formula("E^1 =", **sample, **sums, E_1=rfe.risk(c.task, P=c.n, N=np.inf, ridge=c.z).total)


def exponents(page, c):
    for name, result in c.measurements.items():
        (alpha, r), mean = c.exponents(name, slice(None)), result.mean("trial")
        logs = np.log([mean.trace_metric, mean.mse])
        off_line = abs(logs - [np.polyval(line, np.log(mean.p.values)) for line in c.lines(name)]).max()
        page.shows("all fall roughly as power laws", off_line < 0.05)
        # Only the trace of the inverse is stored, so any matrix with that trace stands for H.
        ends = [mean.isel(p=end) for end in (0, -1)]
        cases = [
            dict(n=end.p.item(), H=2 * end.trace_metric.item() * np.eye(2), test_error=end.mse.item())
            for end in ends
        ]
        page.formula("9.6", *cases, alpha=alpha, r=r, tolerance=2 * off_line)

        late = mean.power[2500:].mean() / mean.power[500:1000].mean()
        page.shows(
            *(
                ("On CIFAR-10 the power levels off", late > 0.6)
                if name == "cifar10"
                else ("the power keeps falling", late < 0.2)
            )
        )
        page.shows(
            "the last eigenvalues drop away", mean.eigenvalue[-1] < mean.eigenvalue[1499] * 2**-alpha / 2
        )
        title = c.titles[name]
        page.says(
            f"{title} α = #, r = #, where the paper prints # and #",
            alpha,
            r,
            *c.table.loc["printed in the paper", title],
        )

    run = mean.p.size, result.trial.size, mean.p.max(), result.attrs["parameters"]
    page.says("on # images, with", run[3]["n"])
    page.says("a ridge of $#$ and # nested sizes", run[3]["ridge"], run[0])
    page.says("# trials up to $n = #$", run[1], run[2])
    page.says("and # test images", run[3]["test_rows"])
    page.cites("where it goes to 20,000")
    here = c.table.loc["here"]
    distances = [abs(here - c.table.loc[row]) for row in ("authors' notebooks", "printed in the paper")]
    page.shows("nearer to the authors' notebooks", distances[0] < distances[1])


def steps(page, c):
    page.scope("an estimator that works with", n=c.task.rows, P=c.sizes["P"])
    others = dict(H_without=[c.H[1:, 1:]], y_without=[c.y[1:]], h=[c.H[1:, 0]], I=np.eye(c.n - 1))
    page.scope("The model trained on the other rows", **others, i=1, z=c.z, values=[c.y[0] - c.e[0]])

    Theta = c.chi * np.sqrt(c.n * c.mu)
    form = np.eye(c.n) - Theta[1:].T @ np.linalg.solve(c.H[1:, 1:] + c.z * np.eye(c.n - 1), Theta[1:])
    modes = dict(theta=lambda x: x, x=list(Theta), i=1, j=upto(c.n), I=np.eye(c.n))
    page.scope("In terms of the rows' modes", **modes, z=c.z, values=[form])
    page.shows("are a quadratic form in", np.isclose(Theta[0] @ form @ Theta[0], 1 / c.G[0, 0] - c.z))

    eta, kappa, (b, d, U, V) = c.known.eigenvalues, c.kappas[2], c.truth[1:, 2]
    page.scope("so by Lemma 1", Lambda=np.diag(eta), I=np.eye(eta.size), kappa=kappa, Df_1=b + d)

    def slope_of(value, moved):
        """∂ as a small central difference in z. It knows each quantity by its value."""
        return lambda of: next(
            change for each, change in zip(value, moved, strict=True) if np.array_equal(each, of)
        )

    z, step = c.ridges[2], np.array([1 - 1e-4, 1 + 1e-4])
    kappas = rfe.risk(c.known, P=c.n, N=np.inf, ridge=z * step).kappa
    partial = slope_of([z, kappa], np.diff([z * step, kappas]).ravel())
    page.scope("Assume that step 2", partial=partial, z=z, kappa=kappa, n=c.n, b=b)
    low, high = (np.linalg.inv(c.H + z * np.eye(c.n)) for z in c.z * step)
    partial = slope_of([c.z, c.G], [np.ptp(c.z * step), high - low])
    page.scope("And since", partial=partial, z=c.z, G=c.G)

    kernel = rfe.risk(c.known, P=c.n, N=np.inf, ridge=z).total
    page.scope("estimates the risk of kernel regression", n=c.n, b=b, U=U, values=[kernel])
    task = dict(w_bar=c.known.weights, eta=eta, noise_var=c.known.noise_var, t=upto(eta.size))
    left = kappa / (eta + kappa)
    page.scope(
        "Last, the model leaves",
        **task,
        q=eta / (eta + kappa),
        U=U,
        V=V,
        values=[left[task["t"].typical - 1]],
    )

    ridgeless = rfe.risk(c.task, P=c.n, N=np.inf, ridge=0).kappa
    inverse = np.linalg.inv(c.H)
    # The harmonic and the ordinary mean differ by about the squared relative scatter.
    unlike = 2 * (inverse.diagonal().std() / inverse.diagonal().mean()) ** 2
    at_zero = dict(Df_1=sum(c.task.sums(ridgeless)[:2]), n=c.n, kappa=ridgeless, G=inverse, tolerance=unlike)
    page.scope("from ridgeless kernel regression", **at_zero, r=c.table.loc["here"].iloc[-1])
    page.scope("Why not take", **at_zero)
    nearly = c.estimate(c.H, c.y, c.tiny)
    page.scope("If the kernel's rank exceeds", Df_1=nearly[1] + nearly[2], n=c.n)
    page.scope("A model with", P=2 * c.n, N=3 * c.n, n=c.task.rows, values=[2 * c.n])
    fixed = rfe.risk(c.task, P=c.n, N=np.inf, ridge=c.z)
    one = dict(
        P=c.n,
        n=c.task.rows,
        ridge=fixed.ridge,
        z=c.z,
        kappa=fixed.kappa,
        Df_1=sum(c.task.sums(fixed.kappa)[:2]),
    )
    page.scope("**Heavy tails, or few columns.**", **one)
    page.scope("Show that at", **one)


def gaussian_rows(task, n, rng):
    """A kernel matrix and its labels."""
    Theta = rng.standard_normal((n, task.eigenvalues.size)) * np.sqrt(task.eigenvalues)
    return Theta @ Theta.T, Theta @ task.weights + np.sqrt(task.noise_var) * rng.standard_normal(n)


def known_tasks(page, c):
    rng = np.random.default_rng(0)
    tasks = [
        rfe.power_law(1.1, 0.1, 300),
        rfe.power_law(2.5, 1.3, 300),
        rfe.power_law(2, 0.25, 300, noise_var=1),
        rfe.power_law(1.5, 0.5, 30, noise_var=0.05),
    ]

    def over_truth(task, n, z):
        kappa = rfe.risk(task, P=n, N=np.inf, ridge=z).kappa
        b, d, U, V = task.sums(kappa)
        found = np.array([c.estimate(*gaussian_rows(task, n, rng), z) for _ in range(30)])
        found[:, 4] += found[:, 3]
        return found / [kappa, b, d, U, U + V], n - b

    def is_unbiased(task, n, z):
        ratios, spare = over_truth(task, n, z)
        # As in the chapter, κ magnifies the finite-size error α times, and α is below 3.
        return spare > 10, abs(ratios.mean(axis=0) - 1) < verify.margin(ratios) + 3 / spare

    page.concludes("The leave-one-out estimator", is_unbiased, task=tasks, n=[60, 120], z=[1e-7, 0.01, 10])
    rank, z = 100, 1e-7
    ratios, spare = over_truth(rfe.power_law(1.5, 0.5, rank, noise_var=0.05), rank, z)
    page.says("With # modes, # rows and $z = #$", rank, rank, z)
    page.shows("more than twice too large on average", ratios[:, 0].mean() > 2, spare < 1)

    n, shapes = 100, dict(P=np.array([100, 100, 100, 5000, 5000]), N=np.array([6, 25, 75, 25, 100]))

    @cache
    def forecasts(index, estimator):
        samples = [gaussian_rows(tasks[index], n, rng) for _ in range(24)]
        risks = [rfe.optimal_risk(estimator(*each, "precomputed"), **shapes).total for each in samples]
        return risks / rfe.optimal_risk(tasks[index], **shapes).total

    def reaches(index):
        ratios = forecasts(index, rfe.estimate_task)
        return abs(ratios.mean(axis=0) - 1) < c.bars["gap"] + verify.margin(ratios)

    page.concludes("Raise $P$ far beyond either sample: the forecast needs only", reaches, index=range(3))
    page.concludes(
        "The plug-in is worst for wide members",
        lambda index: np.diff(forecasts(index, rfe.plug_in_spectrum).mean(axis=0)[:3]) < 0,
        index=range(3),
    )

    def plug_in_risk(X):
        task = rfe.plug_in_spectrum(X, rng.choice([-1, 1], len(X)))
        return rfe.risk(task, P=len(X), N=np.inf, ridge=0).total

    page.concludes(
        "it would be zero for random labels too", lambda n: plug_in_risk(c.X[:n]) < 1e-9, n=[10, 150]
    )
    page.shows("Whenever $H$ is invertible", plug_in_risk(np.tile(c.X[:50], (2, 1))) > 0.1)

    def has_both_slopes(alpha, r):
        risk = rfe.risk(rfe.power_law(alpha, r), P=[1e8, 1e9], N=np.inf, ridge=0)
        return np.allclose(
            np.diff(np.log10([risk.kappa, risk.total])).ravel(), [-alpha, -2 * alpha * r], rtol=0.02
        )

    page.concludes(
        "Two straight lines on logarithmic axes",
        has_both_slopes,
        alpha=ALPHAS,
        r=st.floats(0.05, 0.9),
        examples=20,
    )
    rows, r, noise_var = 400, 0.8, 0.3
    clean, noisy = (
        rfe.exponents(*gaussian_rows(rfe.power_law(1.5, r, 2000, noise), rows, rng), "precomputed").r
        for noise in (0, noise_var)
    )
    page.says("On # rows of the Gaussian model with $r = #$, they find # without noise", rows, r, clean)
    page.shows("and under 0.1 with", noisy < 0.1)
    page.says(r"with $\sigma^2 = #$.", noise_var)


def limits(page, c):
    rng, P = np.random.default_rng(0), 150

    def over_held_out(X, y, N, ridge=None):
        task = rfe.estimate_task(X[:P], y[:P])
        forecast = (
            rfe.optimal_risk(task, P=P, N=N) if ridge is None else rfe.risk(task, P=P, N=N, ridge=ridge)
        )
        data = rfe.Dataset(X[:P], y[:P], X[P:], y[P:])
        return (
            forecast.total
            / rfe.simulate(data, P=P, N=N, ridge=forecast.ridge, trials=2, seed=0).mse.mean().item()
        )

    heavy = rng.standard_normal((30, 1500, 20)) * np.exp(rng.standard_normal((30, 1500, 1)))
    ratios = [over_held_out(X, abs(X[:, 0]), 64) for X in heavy]
    page.shows("It can miss in either direction", min(ratios) < 2 / 3, max(ratios) > 3 / 2)
    for words, columns, N, is_off in [
        ("too low with # columns and", 2, 2 * P, lambda ratio: ratio < 0.8),
        ("too high with # and", 4, P, lambda ratio: ratio > 1.25),
    ]:
        ratio = np.median([over_held_out(*wave(rng, 1500, columns), N, 1e-6) for _ in range(12)])
        page.says(words, columns)
        page.shows(words.split(" with")[0] + " with", is_off(ratio))
        page.scope(words.split(" with")[0] + " with", N=N, P=P)

    twice = np.r_[np.arange(P // 2).repeat(2), P : len(c.digits.X)]
    page.concludes(
        "give away each other's labels",
        lambda N: over_held_out(c.digits.X[twice], c.digits.y[twice], N) < 0.7,
        N=[64, 512],
    )

    kinds = [c.maps["ReLU"], c.maps["signs"], rfe.Fourier(gamma=0.1)]
    risks = np.array([c.forecast_with(features, 0) for features in kinds])
    page.says("with `gamma` at # the Fourier", kinds[-1].gamma)
    page.shows("come last, in the forecast and in training", risks[-1] > 1.1 * risks[:-1])
