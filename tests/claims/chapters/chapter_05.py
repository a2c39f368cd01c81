import numpy as np
import sympy as sp

import rfe_utils as rfe

from ..page import drawn, settings
from ..prose import Down, Up
from . import SYMBOLS, gap, tuned_risk


def hold(page, c):
    proofs(page, c)
    images(page, c)

    for source in c.sources:
        page.shows(
            "it peaks where samples equal features",
            [c.untuned[source, n].values.mean(axis=0).argmax() == 3 for n in "PN"],
        )
        page.shows(
            "More members help at any finite ridge",
            c.mse[source, "K"].mean("trial").diff("ensemble")[:, :20] < 0,
        )

    for setting in settings(c.explorer):
        for fixed, envelope in drawn(c.explorer, **setting):
            page.shows("never dips below the envelope", fixed.y >= envelope.y * (1 - 1e-9))
    fixed, envelope = drawn(c.explorer, ridge=0.3)[1]
    page.shows("touches it wherever this ridge is the best one", np.min(fixed.y / envelope.y) < 1.0001)
    for panel in (0, 1):
        peaks = [drawn(c.explorer, K=K)[panel][0].y[30] for K in (1, 4, 16)]
        page.shows("watch the peak shrink", np.diff(peaks) < 0, peaks[-1] < peaks[0] / 4)

    page.formula(r"\lambda'", ridge_prime=c.copied.ridge, ridge=c.before.ridge, P=50, Df_1=c.learned)
    page.shows("$P = 50$, $N = 100$", rfe.risk(c.noisy, P=50, N=100, ridge=c.before.ridge) == c.before)
    page.says(r"$\lambda = #$. The risk is #.", c.before.ridge, c.before.total)
    page.says("where it is #. At the ridge $\\lambda'$, which is #,", c.kept.total, c.copied.ridge)
    page.says("it falls to **#**", c.copied.total)


def proofs(page, c):
    for name in ["E^1 =", "5.1", "5.2", "B = U +"]:
        page.formula(name, **SYMBOLS)
    page.inline(r"1 - \rho =", **SYMBOLS)
    limits = {name: sp.limit(SYMBOLS[name], c.P, sp.oo) for name in ("B", "C", "N_0")}
    endless = SYMBOLS | limits | dict(E_K=sp.limit(sp.together(c.ensemble), c.P, sp.oo))
    page.formula("E^K = U", **endless)
    page.inline("B = U", "C = dV", "N_0 = b", **endless)

    smaller, larger = dict(P=50, N=40, K=2), dict(P_prime=60, N_prime=45, K_prime=3)
    risk = tuned_risk(c.task)
    page.inline("E_*(P', N', K')", **smaller, **larger, E_star=risk, right_sides=[risk(*smaller.values())])
    for name, value in smaller.items():
        page.inline(f"{name}' ", **smaller, **larger, right_sides=[value])
    page.says("# hurt of # enlargements", c.hurt["tuned"], 3 * c.random_tasks)


def images(page, c):
    page.says("we hold it to #%", c.bar)
    page.says("with # trials", c.by_P.trial.size)
    page.says("of the # ridges (top) and of the # ridges (bottom)", c.by_P.ridge.size, c.by_N.ridge.size)
    page.says("a fresh # of those", c.by_N.attrs["parameters"]["test_rows"])
    page.cites("Five of the", "we train on 40,000 images and [hold out another 10,000]")
    page.shows("it falls steadily", c.falls["mse"]["P"], c.falls["mse"]["N"])
    page.shows("both 0-1 losses also fall with samples", *(c.falls[loss]["P"] for loss in c.falls))

    at_best = [Up(gap(c.measured[name], c.predicted[name]).max()) for name in "PN"]
    page.says("at the best ridge, within #% against P and #% against N", *at_best)
    runs = [run.mse.mean("trial") for runs in c.rows.values() for run in runs]
    everywhere = max(gap(run.values.T, c.predict(run, run.ridge.values[:, None])).max() for run in runs)
    page.says("over all ridges, within #%", Up(everywhere))
    for loss, name in {"mse": "the tuned risk", "zero_one_vote": "the vote's loss"}.items():
        fell = c.falls[loss]["K"] if loss == "mse" else np.concatenate([c.falls[loss][size] for size in "PN"])
        page.says(f"{name} falls in # of # steps", fell.sum(), fell.size)

    P, by_P, by_N = c.by_P.P.values, np.array(c.measured["P"]), np.array(c.measured["N"])
    from_members, from_samples = (by_P[0] - by_P[-1])[:-6], by_P[0, :-6] - by_P[0, 6:]
    page.says("# members lower the tuned risk less than # times the samples", c.counts[-1], P[-1] / P[-7])
    page.shows(
        "large only while they are few",
        from_members < from_samples,
        from_samples[0] > 10 * from_members[0],
        from_samples[-1] < 1.5 * from_members[-1],
    )
    page.shows(
        "narrow members but hardly wide ones",
        by_N[0, 1] - by_N[-1, 1] > 0.05,
        by_N[0, -1] - by_N[-1, -1] < 0.005,
    )
    members = [rfe.optimal_risk(c.cifar, P=runs[0].P.values, N=runs[0].N.values) for runs in c.rows.values()]
    page.says(
        "at least #% of a tuned member's risk", Down(min((one.bias / one.total).min() for one in members))
    )
