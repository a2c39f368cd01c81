import numpy as np
from scipy.special import zeta

import rfe_utils as rfe

from ..page import drawn, settings
from ..prose import Up, about
from . import SYMBOLS, gap

SOURCES = (0.1, 0.8, 1.6)  # one in each regime


def hold(page, c):
    derivation(page, c)
    figures(page, c)

    page.says(
        r"At $M = #$ and $\ell = #$ a member has # features", 1000, c.ells[0], c.grown(1000, c.ells[0])["N"]
    )
    page.says("no ridge and # examples", c.simulated.P)
    page.says("within # at M = $#$", Up(abs(c.approach["M = 1e+18"] - c.law).max()), 1e18)
    page.says("slope #, against #", np.log10(c.ample.total[0] / c.ample.total[1]), 2 * c.alpha * c.r)
    page.shows(
        "share one line beyond their corners",
        np.isclose(c.limits[c.r]["tuned"][-4:], c.limits[1.5]["tuned"][-4:], atol=0.01),
    )

    for setting in settings(c.explorer):
        bias, variance, risk, corner = drawn(c.explorer, **setting)[0]
        lower = np.minimum(*(np.interp(risk.x, line.x, line.y) for line in (bias, variance)))
        page.shows(
            "the exponent is the lower of the two lines",
            np.allclose(risk.y, lower),
            np.isclose(bias.y[1], variance.y[1]),
        )
        page.shows("the corner leaves the chart at its right edge", (corner.x == 1) == (setting["r"] <= 0.5))
    risk = drawn(c.explorer, alpha=1.05)[0][2]
    page.shows("the part beyond the corner goes flat", np.ptp(risk.y[risk.x > 0.65]) < 0.02)

    page.says(r"For $\alpha = #$ and $r = #$, how small", c.flat.alpha, c.flat.r)
    page.says("if we want #% of", c.share)
    page.says("must reach #% of it", c.share)
    page.says(r"from $\ell = #$ on", c.branches["variance"])
    page.says(r"needs **$\ell = #$**", c.smallest)
    page.says("at a budget of #, and", 1e6)
    page.says("At a budget of # that is about # members", 1e6, about(c.grown(1e6, c.smallest)["K"], 2))
    page.says("tuned risk is # times", c.split[0] / c.whole[0])
    page.says(r"$\alpha = #$ and $r = #$ the two are # and #", c.very_easy.alpha, c.very_easy.r, *c.in_N)


def derivation(page, c):
    alpha = c.alpha
    page.formula("8.1", *(c.grown(M, 0.3) | dict(M=M) for M in (1e10, 1e30)), ell=0.3)
    page.formula("8.3", **SYMBOLS | dict(E_K=c.scarce))
    for r in SOURCES:
        task = rfe.power_law(alpha, r)
        cases = [
            dict(ell=ell, s=min(c.exponents(alpha, r, ell))) for ell in (0.2, 0.9, 1.5)
        ]  # the last, for a hard task's variance
        page.formula("8.2", *cases, alpha=alpha, r=r)

        def at_mode(T, task=task):
            b, d, U, V = task.sums(T**-alpha / zeta(alpha))
            return dict(T=T, Df_1=b + d, N=b + d, d=d, U=U, V=V)

        modes = rfe.power_law(alpha, r, 10_000)
        eta = modes.eigenvalues
        early = [dict(t=t, T=T, q=eta / (eta + eta[T - 1])) for t, T in [(1, 300), (100, 10_000)]]
        page.formula(r"\begin{aligned} \bar w", *early, alpha=alpha, r=r, eta=eta, w_bar=modes.weights)
        page.formula("8.4", at_mode(1e10), at_mode(1e20), alpha=alpha, r=r)
        for power in (1, 4):  # of P in M: where each term of eq. (8.6) leads on an easy task
            sizes = [dict(P=P, M=100 * P**power) for P in (1e10, 1e15)]
            cases = [
                size | dict(E_K=rfe.risk(task, P=size["P"], N=size["M"] / 2, K=2, ridge=0).total)
                for size in sizes
            ]
            page.formula("8.6", *cases, alpha=alpha, r=r)

        # The size at which the variance would equal the bias, found from the full theory.
        risk = rfe.risk(task, P=c.samples, N=1e3 * c.samples, ridge=0)
        exponent = np.diff(np.log10(c.samples * risk.variance / risk.bias)).round(2).item()
        page.formula("8.7", P=1e3, M=1e30, alpha=alpha, r=r, right_sides=[1e3**exponent])
        if r > 1 / 2:
            corner = float(c.corner.subs({c.excess: alpha - 1, c.easy: 2 * min(r, 1) - 1}))
            page.formula("8.5", ell_star=corner, alpha=alpha, r=r)

    integral = np.pi / alpha / np.sin(np.pi / alpha)
    cases = [at_mode(T) | dict(right_sides=[integral * T, at_mode(T)["Df_1"] / alpha]) for T in (100, 1000)]
    page.formula(r"\mathrm{Df}_1 \simeq", *cases, alpha=alpha, tolerance=1 / 100)


def figures(page, c):
    fits, run = list(c.gaussian.values()), c.run.attrs["parameters"]
    page.says("budgets from # to #,", fits[0].M.min(), fits[0].M.max())
    page.says("the risks themselves to #%", c.wide_bar)
    page.cites("at least a hundred features", "hold out 10,000 images")
    page.says(
        r"$\alpha = #$, # modes, $P = #$ and # trials", run["alpha"], run["modes"], run["P"], c.run.trial.size
    )
    short = [
        (np.minimum(*c.exponents(1.5, r, fit.ell)) - fit.measured).max() for r, fit in c.gaussian.items()
    ]
    page.says("fall short of it by up to #", Up(max(short)))
    page.says(r"at $\ell = #$, $K$ is # throughout", fits[0].ell[-2], *np.unique(fits[0].K.isel(ell=-2)))
    risks = Up(max(gap(fit.trials.mean("trial"), fit.theory).max() for fit in fits))
    page.says("misses the risk itself by up to #%", risks)
    page.says("At $r = #$ the simulated slopes", list(c.gaussian)[1])
    page.shows("all a little too steep", fits[1].measured > fits[1].predicted)
    page.shows(
        "Those members have a risk above the theory",
        [(fit.trials / fit.theory).where(fit.N < 8).mean() > 1 for fit in fits],
    )
    slopes = np.array([abs(fit.measured - fit.predicted) for fit in fits])
    close = np.sum(slopes < 3 * np.array([fit.error for fit in fits]))
    page.says(
        "slopes within # of the full theory's, # of # within three", Up(slopes.max()), close, slopes.size
    )
    page.says("risks within #% for members of a few features", risks)
    page.says("and #% on average for wide ones", Up(gap(c.of_wide, 1).max()))

    cifar, mnist = (fit for fit, _, _ in c.images.values())
    page.says("hold the risks to #%", c.bar)
    page.says("figure 4: # trials at the best ridge, with $P = #$", mnist.trial.size, mnist.P)
    page.says(", # for CIFAR-10", cifar.P)
    page.says(
        r"$N$ is # throughout at $\ell = #$, as $K$ is at $\ell = #$",
        *np.unique(cifar.N[0]),
        *cifar.ell[[0, -2]],
    )
    page.shows("slope there can exceed", cifar.measured[-2] > cifar.measured[-1], cifar.K[-2] == 2)
    for title, (fit, _, _) in c.images.items():
        worst = Up(gap(fit.trials.mean("trial"), fit.theory).max())
        page.says(
            f"{title} within #%, with a slope for one model of # against the theory's #",
            worst,
            fit.measured[-1],
            fit.predicted[-1],
        )
