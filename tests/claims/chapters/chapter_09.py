import numpy as np

import rfe_utils as rfe
from rfe_utils import verify

from ..page import drawn
from ..prose import Up, about
from ..tex import upto


def hold(page, c):
    estimator(page, c)
    exponents(page, c)
    rare_features(page)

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
    page.says("between them, we hold to #%", c.ratio_bar)
    order = c.by_map.mean(axis=0).argsort(axis=0)
    page.shows("sees that signs do worst", order[-1] == list(c.maps).index("signs"))
    stored = rfe.load_result(verify.stored("task-mnist"))
    page.says("over # samples of # images", stored.trial.size, c.tasks["mnist"].rows)
    for (near, _), (far, _) in zip(drawn(c.explorer), drawn(c.explorer, P=32768), strict=True):
        page.shows("raise $P$ far beyond that", np.isfinite(far.y), far.y.min() < near.y.min())

    page.says(
        "At $z = #$, one repeated digit takes the trace's estimate down to $#$",
        c.tiny,
        about(c.from_trace, 1),
    )
    page.says("moves by under #%", Up(abs(c.moved)))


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
    page.inline(
        "G = (H", "e_i = (Gy)", r"\langle 1/G", **sample, **sums, Df_1=sums["b"] + sums["d"], I=np.eye(c.n)
    )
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
