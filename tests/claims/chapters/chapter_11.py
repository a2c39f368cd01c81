import numpy as np

import rfe_utils as rfe

from ..page import drawn
from ..prose import Up
from . import gap


def hold(page, c):
    page.says(
        "has # strong modes, # weak ones and # negligible", *np.unique(c.eta, return_counts=True)[1][::-1]
    )
    page.says("There are # examples and a budget of # features", c.P, c.M)
    page.says("the same # features", c.M)
    page.says("the same fraction, about #.", c.ideal)
    page.says("members of # and # features", *c.lopsided)
    page.shows("learns nearly all of the strong block", 1 / (1 + c.single.kappa) > 0.95)

    for ridge in c.ridge_steps:
        _, choice, line = drawn(c.explorer, first=ridge, second=ridge)[0]
        page.shows("With both sliders equal you are back under the theorem", choice.y > line.y)
    _, choice, line = drawn(c.explorer, first=0.01, second=200)[0]
    page.shows("say to 0.01 and 200, to get below the dashed line", choice.y < line.y)

    page.says(r"with $\alpha = #$ and $P = #$", c.clean.alpha, c.sizes["P"])
    page.says("the left panel has $r = #$", c.clean.r)
    page.cites("With a hundred features for each example")
    page.says(
        r"$\alpha = #$, $r = #$ for CIFAR-10 and $\alpha = #$, $r = #$", *np.ravel(list(c.printed.values()))
    )
    page.says("every window of # neighbouring", c.window)

    gaps = [gap(measured.mean(axis=0), predicted) for measured, predicted in c.worlds.values()]
    page.says("the plain digits to within #%", Up(gaps[0].max()))
    page.shows("The gap is widest at a small ridge", [each.argmax() < 3 for each in gaps])
    page.says("One model of # features on # examples", c.model["N"], c.model["P"])

    page.says("the risk is #, against #", c.halved.min(), c.single.total)
    total = c.flat.weights**2 @ c.flat.eigenvalues
    page.says(
        r"Take # equal eigenvalues and equal weights, a total power of #, $\sigma^2 = #$",
        c.flat.eigenvalues.size,
        total,
        c.flat.noise_var,
    )
    page.shows(
        "$P = 2000$ and $M = 120$",
        c.single_excess == rfe.optimal_risk(c.flat, P=2000, N=120).total - c.flat.noise_var,
    )
    page.says("At ridges of # and # the pair's risk exceeds the noise by #,", *c.far_apart, c.pair_excess)
    page.says("best single ridge by #", c.single_excess)
