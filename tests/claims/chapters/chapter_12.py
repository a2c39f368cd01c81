import numpy as np

import rfe_utils as rfe
from rfe_utils import symbolic as sym

from ..page import drawn, settings
from ..prose import Up
from ..tex import Over, upto
from . import SYMBOLS, gap


def hold(page, c):
    risk(page, c)
    domination(page, c)

    page.says("from its # training images", c.shape["P"])
    page.says("the forecast to #%", c.bar)
    page.shows("in nearly every trial", np.mean(c.lead > 0) > 0.9, np.mean(c.gain > 0) > 0.9)
    for setting in settings(c.explorer):
        pair, filtered, _ = drawn(c.explorer, **setting)[0]
        page.shows("is never negative", filtered.y <= pair.y * (1 + 1e-9))
    pair, filtered, line = drawn(c.explorer)[0]
    page.shows("the difference, on the right", np.allclose(drawn(c.explorer)[1][0].y, pair.y - filtered.y))
    page.shows("At the opening setting both get below the dashed line", pair.y.min() < line.y)
    rescaled = [
        rfe.mixture_risk(c.blocks, P=100, N=400, ridge=0.1, weights=factor) for factor in (0.9, 0.95, 1)
    ]
    page.shows("beats even the best *rescaled* ridge model", line.y <= rescaled)

    page.formula("12.7", **SYMBOLS | dict(E_K=c.bagged, E_1=lambda P: sym.single.subs(sym.P, P), P_s=c.bag))
    kappa = c.predicted.kappa[1, 0]
    sums = dict(zip([sym.b, sym.d, sym.U, sym.V], c.task.sums(kappa), strict=True))
    point = sums | {sym.P: c.sizes["P"], sym.N: c.sizes["N"], sym.K: 4, c.bag: c.bags[1]}
    page.shows("Lines are eq. (12.7)", np.isclose(float(c.bagged.subs(point)), c.predicted.total[1, 0]))
    mean = c.simulated.mean(axis=0)
    page.shows("a bag of part of the examples is best", mean[:, 1].argmin() < 3, np.diff(mean[:, 0]) < 0)
    page.says("with $N = P = #$", c.sizes["P"])
    summary = Up(gap(c.of_mixture.mean(), c.mixture)), Up(gap(c.held_out.mean(), c.forecast.mean()))
    page.says("a mixture within #% on Gaussian data and #% on the digits", *summary)
    page.says("bags within #%", Up(gap(mean, c.predicted.total).max()))


def risk(page, c):
    members = dict(u=c.u, B=c.B, Var=np.append(c.alone.variance, 0), j=upto(4), k=upto(4), E=c.mixture)
    page.formula("12.3", **members)
    products = c.B + np.diag(members["Var"])
    errors = [(2 * row).__getitem__ for row in np.linalg.cholesky(products)]  # any with these mean products
    page.formula("12.1", **members, e=errors, x=Over(range(4)))

    task = dict(eta=c.eta, w_bar=c.task.weights, noise_var=c.noise_var, t=upto(c.modes), P=c.P)
    pair = dict(q=c.q, B=c.B, j=1, k=3, kappa_j=c.alone.kappa[0], kappa_k=c.alone.kappa[2])
    sums = {name: lambda kappa, i=i: c.task.sums(kappa)[i] for i, name in enumerate("bdUV")}
    for name in ("12.2", "12.4", "12.5"):
        page.formula(name, **task, **pair, **sums, Df_1=lambda kappa: sum(c.task.sums(kappa)[:2]))
    page.inline("q_{jt} =", **task, **pair)

    one = rfe.risk(c.task, P=c.P, N=50, ridge=0.1)
    scaled = rfe.mixture_risk(c.task, P=c.P, N=50, ridge=0.1, weights=0.7)
    page.formula("E = c^2", **task, **c.task.sums(one.kappa)._asdict(), E=scaled, E_1=one.total, c=0.7)
    tiny = rfe.risk(c.task, P=c.P, N=2 * c.P, ridge=0)
    page.shows("that is so at a small ridge", tiny.total > sum(c.task.sums(tiny.kappa)[2:]))


def closed_form(c, kappa):
    """B, C and N₀ at each κ."""
    return [
        np.array(
            [
                float(
                    part.subs(
                        {
                            sym.P: c.P,
                            **dict(zip([sym.b, sym.d, sym.U, sym.V], c.task.sums(each), strict=True)),
                        }
                    )
                )
                for each in kappa
            ]
        )
        for part in (sym.B, sym.C, sym.N_0)
    ]


def domination(page, c):
    weights = c.weights * [1, -1, 1]
    _, C, N_0 = closed_form(c, c.alone.kappa)
    first, last = c.variances(c.task, c.P, c.N, c.ridges, weights)
    middle = (abs(weights) @ np.sqrt(C)) ** 2 / (c.N - N_0).sum()
    members = dict(u=weights, C=C, N=c.N, N_0=N_0, M=c.N.sum(), j=upto(3))
    measured = c.of_filtered.mean() - c.u @ c.B @ c.u
    page.formula("12.6", **members, Var=measured, right_sides=[first, middle, last])

    (B,), (C,), (N_0,) = closed_form(c, [c.equal.kappa])
    members = dict(u=[0.5, 0.5], N=c.unequal, j=upto(2), M=c.unequal.sum(), K=2)
    page.formula("E = B +", **members, E=c.even, B=B, C=C, N_0=N_0, right_sides=[c.equal.total])
