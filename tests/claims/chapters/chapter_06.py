import numpy as np

import rfe_utils as rfe
from rfe_utils import symbolic as sym

from ..page import drawn, settings
from ..prose import Up
from . import SYMBOLS, gap, tuned_risk


def hold(page, c):
    proofs(page, c)
    images(page, c)

    for source, losses in c.mse.items():
        tuned, tiny = c.tuned[source].mean("trial"), losses.isel(ridge=0).mean("trial")
        page.shows("the risk rises with every split of the budget", np.diff(tuned) > 0)
        page.shows("off the top of the chart", tiny[c.M / c.K == c.P] > 4 * tuned.max())
        page.shows("narrow members can beat the single model", tiny[2:].min() < tiny[0])

    for setting in settings(c.explorer):
        (one, many, _), (one_variance, many_variance) = drawn(c.explorer, **setting)
        shared = slice(-many.x.size, None)
        page.shows(
            "it lies above the single model's", np.allclose(one.x[shared], many.x), many.y > one.y[shared]
        )
        extra = many_variance.y - one_variance.y[shared]
        page.shows("by the extra variance", np.allclose(many.y - one.y[shared], extra, rtol=1e-3))
        page.shows(
            "their curve also starts later",
            (many.x[0] > 1.001 * one.x[0]) == (1024 / setting["K"] < setting["P"]),
        )
    one, many, _ = drawn(c.explorer)[0]
    page.shows("too little to see on the left", many.y[-1] < 1.001 * one.y[-1], many.y[0] > 1.25 * one.y[0])
    one, many, _ = drawn(c.explorer, K=64)[0]
    page.shows("miss the bottom of the valley", many.x[0] > one.x[one.y.argmin()])

    page.says("one model of # features.", c.contest["N"][0])
    page.says(r"$\alpha = #$ and $r = #$, and $P = #$", c.example.alpha, c.example.r, c.contest["P"])
    page.says("model of # features has the risk #.", c.contest["N"][0], c.wide)
    page.says("**# features** stop at #.", c.contest["N"][1], c.endless)
    page.formula("K = ", K=c.answer, M=c.budget, N_0=c.fee)
    fee = float(sym.N_0.subs(c.values))
    page.says(r"$N_0$ is # and $\mathrm{Df}_1$ is #.", fee, c.learned)
    page.shows("run out of features first", c.M / c.learned < (1 + c.M / fee) / 2)


def proofs(page, c):
    page.formula("6.1", **SYMBOLS, M=sym.K * sym.N)
    risks = dict(E_K=lambda N: sym.ensemble.subs(sym.N, N), E_1=lambda N: sym.single.subs(sym.N, N))
    page.formula("6.2", **SYMBOLS | risks, M=c.budget)

    risk, sizes = tuned_risk(c.task), dict(P=50, N=40, K=3, P_prime=60, N_prime=70, K_prime=2)
    page.inline("E_*(P', N', K')", "E_*(P, N', K')", **sizes, E_star=risk, right_sides=[risk(50, 40, 3)])
    for start, value in {"P' ": 50, r"N' \ge": 40, r"K'N' \ge": 120, r"\min(P', N')": 40}.items():
        page.inline(start, **sizes, right_sides=[value])
    page.says("we tune # ensembles", c.random_shapes().shape[1])
    shapes = c.random_shapes()
    page.says("# of the shapes share a budget", np.sum(shapes[1, :5] * shapes[2, :5] == shapes[1, 0]))
    page.says("# violations in # pairs", c.violations, c.pairs)


def images(page, c):
    cifar = c.runs["cifar10"]
    page.says("a budget of # ReLU features", cifar.attrs["parameters"]["M"])
    page.says("split up to # ways", cifar.K.max())
    page.says("hold the theory to #%", c.bar)
    page.says("markers # trials", cifar.trial.size)
    page.says("of the # ridges", cifar.ridge.size)
    page.cites(
        "to about 0.01",
        "draws five",
        "We train on 40,000 images and [hold out another 10,000]",
        "official 10,000",
    )

    rise = {name: (risks / risks[:, 0]).values for name, risks in c.measured.items()}
    page.says(
        "With $P = #$ the tuned risk is flat to within #% up to $K = #$",
        cifar.P[0],
        Up(rise["cifar10"][0, :6].max() - 1),
        cifar.K[5],
    )
    page.says("With $P = #$ even the first splits show", cifar.P[-1])
    page.shows("even the first splits show", rise["cifar10"][-1, 1] > 1.005)
    page.shows("and sooner with more data", np.diff(rise["cifar10"][:, 2:], axis=0) > 0)
    page.shows(
        "also rises with every split, and further",
        c.raised["mnist", "mse"],
        rise["mnist"][:, -1] > rise["cifar10"][:, -1],
    )
    largest = cifar.mse.mean("trial").isel(P=-1)
    cost = (largest.isel(ridge=0) / largest.min("ridge")).values
    page.shows("far too small costs them less", cost[1:] < cost[0])

    worst = []
    for name, run in c.runs.items():
        sizes = dict(P=run.P.values[:, None, None], N=run.N.values[:, None], K=run.K.values[:, None])
        theory = rfe.risk(c.tasks[name], **sizes, ridge=run.ridge.values).total
        gaps = gap(run.mse.mean("trial"), theory)
        worst.append(Up(gaps.max()))
        P, ensemble, ridge = np.unravel_index(gaps.argmax(), gaps.shape)
        if name == "mnist":
            page.shows("at the double-descent peak", run.P[P] == run.N[ensemble], ridge < 10)
        tuned, authors = (
            gap(c.measured[name], c.predicted[name]),
            gap(c.authors[name], c.measured[name][:, 0]),
        )
        title = c.titles[name]
        page.says(f"{title} within #% at the best ridge and #% over all ridges", Up(tuned.max()), worst[-1])
        page.says(f"the authors' single models on {title} within #%", Up(authors.max()))
        votes = c.raised[name, "zero_one_vote"]
        page.says(f"# of # splits on {title}", votes.sum(), votes.size)
    page.says("its gap reaches #% on CIFAR-10 and #% on MNIST", *worst)
