from functools import cache

import numpy as np
from scipy.optimize import minimize

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import VISIBLE, apart, in_order, trains_as_drawn
from ..page import drawn
from ..prose import Up
from ..search import BLOCKS, POWER_LAWS, sizes
from . import gap
from .chapter_12 import only_ties


def hold(page, c):
    unequal_members(page, c)
    explorer(page, c)
    ties(page, c)
    many_features(page, c)
    fine_print(page)
    images(page, c)
    solutions(page, c)

    page.says(
        "has # strong modes, # weak ones and # negligible", *np.unique(c.eta, return_counts=True)[1][::-1]
    )
    page.says("There are # examples and a budget of # features", c.P, c.M)
    page.says("the same # features", c.M)
    page.says("the same fraction, about #.", c.ideal)
    page.says("members of # and # features", *c.lopsided)
    page.shows("learns nearly all of the strong block", 1 / (1 + c.single.kappa) > 0.95)

    page.says(r"with $\alpha = #$ and $P = #$", c.clean.alpha, c.sizes["P"])
    page.says("the left panel has $r = #$", c.clean.r)
    page.cites("With a hundred features for each example")
    page.says(
        r"$\alpha = #$, $r = #$ for CIFAR-10 and $\alpha = #$, $r = #$", *np.ravel(list(c.printed.values()))
    )
    page.says("every window of # neighbouring", c.window)

    gaps = [gap(measured.mean(axis=0), predicted) for measured, predicted in c.worlds.values()]
    ratios = [measured.mean(axis=0) / predicted for measured, predicted in c.worlds.values()]
    page.says("the measured risk is at most # times the formula's", Up(ratios[0].max()))
    page.shows("The formula is more optimistic when", ratios[1].max() > ratios[0].max())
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
        np.isclose(c.single_excess, rfe.optimal_risk(c.flat, P=2000, N=120).total - c.flat.noise_var),
    )
    page.says("At ridges of # and # the pair's risk exceeds the noise by #,", *c.far_apart, c.pair_excess)
    page.says("best single ridge by #", c.single_excess)


def explorer(page, c):
    for ridge in c.ridge_steps:
        *_, choice, line = drawn(c.explorer, first=ridge, second=ridge)[0]
        page.shows("With both sliders equal you are back under the theorem", choice.y > line.y)
    move = in_order(c.explorer)
    one, _, choice, line = move()[0]
    page.shows(
        "your choice is above the dashed line",
        apart(c.explorer, 0, choice, line) > VISIBLE,
        np.isclose(one.y.min(), line.y, atol=1e-3),
    )
    *_, choice, line = move(first=0.01, second=200)[0]
    page.shows("say to 0.01 and 200, to get below it", apart(c.explorer, 0, line, choice) > VISIBLE)
    for second in (0, 1e-7, 24, 1e9, np.inf):
        _, pair, choice, _ = c.draw_pair(0.01, second)[0].curves
        assert np.isin(choice.x, pair.x).all() and choice.y == c.pair_risk(0.01, second)
    assert trains_as_drawn(c.explorer, c.room, trials=20, first=0.02, second=150)


def with_noise(task, noise_var):
    return rfe.spectrum(task.eigenvalues, task.weights, noise_var)


def best_pair(task, P, M):
    """Equal widths and weights, at the best two ridges from starts that are far apart and close together."""
    own = np.log(rfe.optimal_risk(task, P=P, N=min(M, 1e9) / 2, K=2).ridge)
    return min(
        minimize(lambda logs: rfe.mixture_risk(task, P=P, N=M / 2, ridge=np.exp(logs)), start, tol=1e-4).fun
        for start in (own + np.array([-4, 6]), own + np.array([-0.5, 0.5]))
    )


def best_rescaled(task, P, M):
    """The risk is a parabola in the factor, by the first solution of chapter 12."""
    scan = rfe.risk(task, P=P, N=M, ridge=np.logspace(-6, 3, 200))
    missed, total = sum(task.sums(scan.kappa)[2:]), rfe.risk(task, P=P, N=1, ridge=np.inf).total
    return np.min(total - (total - missed) ** 2 / (scan.total - 2 * missed + total))


def unequal_members(page, c):
    def shrinks_better(noise_var, M):
        task = with_noise(c.task, noise_var)
        return (
            best_rescaled(task, c.P, M) < best_pair(task, c.P, M) < rfe.optimal_risk(task, P=c.P, N=M).total
        )

    page.concludes("one model can shrink better too", shrinks_better, noise_var=[1, 4], M=[100, 4000])
    page.names("Why it works.", "Why Theorem 5.1 does not cover it.", "Why it is no free lunch.")
    quiet = with_noise(c.task, 0.01)
    page.shows(
        r"at $\sigma^2 = 0.01$ the single model is the best again",
        rfe.optimal_risk(quiet, P=c.P, N=c.M).total < best_pair(quiet, c.P, c.M),
    )
    free = rfe.mixture_risk(c.task, P=c.P, N=[360, 40], ridge=[0.185, 3], weights=[0.761, -0.103])
    page.shows("so does this one if the members' widths and weights are tuned too", free < c.rescaled.fun)

    def at_fractions(q):
        return (c.task.noise_var + 20 * c.power[0] * np.sum((1 - q) ** 2)) / (1 - 20 * q @ q / c.P)

    free_fractions = minimize(at_fractions, [0.5, 0.9], method="Nelder-Mead", options=dict(xatol=1e-9))
    q = c.eta[0] / (c.eta[0] + c.single.kappa)
    page.scope(
        "The best fraction to keep",
        **dict(power=c.power[0], E=free_fractions.fun, P=c.P, eta=c.eta[0], kappa=c.single.kappa),
        values=[free_fractions.x[0], q],
    )
    page.scope(
        "Not with infinitely many features",
        **dict(power=c.power[0], E=free_fractions.fun, P=c.P, eta=c.eta[0], kappa=c.single.kappa),
        values=[free_fractions.x[0], q],
    )

    page.concludes(
        "at best tie with the equal split",
        only_ties,
        task=[c.task],
        P=[30, c.P],
        N=[20, 200],
        share=[0.1, 0.7],
    )
    narrow, wide = rfe.risk(c.task, P=c.P, N=c.lopsided[::-1], ridge=c.common[c.by_ridge.argmin()]).kappa
    page.shows(
        "has a large $\\kappa$ at any ridge", rfe.risk(c.task, P=c.P, N=3, ridge=0).kappa > 1000 * wide
    )
    page.shows("predicts almost nothing", c.power @ (c.eta / (c.eta + narrow)) ** 2 < 0.02)


def ties(page, c):
    def fits_exactly(task, P, N, K):
        rank = task.eigenvalues.size
        return rfe.optimal_risk(with_noise(task, 0), P=rank + P, N=rank + N, K=K).total < 1e-12

    def is_positive(task, P, N, K):
        return 0 < rfe.optimal_risk(task, P=P, N=N, K=K).kappa < np.inf

    def noise_suffices(noise_var, P, N, K):
        return is_positive(rfe.power_law(1.5, 0.5, 30, noise_var), P, N, K)

    def only_very_many_help(alpha, P):
        one, few, many = rfe.optimal_risk(rfe.power_law(alpha, 0.5, 30, 1e-5), P=P, N=30, K=[1, 8, 1e8]).total
        return np.isclose(few, one, rtol=1e-9, atol=0), 0.99 * one < many < (1 - 1e-9) * one

    # With no noise and no ridge, κ is positive as soon as the rank passes this number.
    ranks = range(25, 35)
    most = max(D for D in ranks if rfe.risk(rfe.power_law(1.5, 0.5, D), P=100, N=30, ridge=0).kappa < 1e-12)
    page.scope("Any rank above", P=100, N=30, values=[most])
    shapes = dict(P=sizes(), N=sizes(), K=sizes(1, 64), examples=25)
    page.concludes("every member fits the target exactly", fits_exactly, task=BLOCKS, **shapes)
    page.concludes("makes it positive", is_positive, task=POWER_LAWS, **shapes)
    page.concludes(
        "Label noise does too", noise_suffices, noise_var=[1e-4, 1], P=[30, 100], N=[31, 300], K=[1, 8]
    )
    page.concludes("Very many do, a little", only_very_many_help, alpha=[1.2, 1.5], P=[60, 300])


def decades_fallen(risks):
    return np.log10(risks[0] / risks[1])


def many_features(page, c):
    def slope(alpha, r, ratio, K=1, P=1e14):
        P = np.array([P, 10 * P])
        return decades_fallen(rfe.optimal_risk(rfe.power_law(alpha, r), P=P, N=ratio * P, K=K).total)

    page.concludes(
        "for hard tasks it holds at any large ratio",
        lambda alpha, r, ratio, K: abs(slope(alpha, r, ratio, K) - 2 * alpha * r) < 0.01,
        **dict(alpha=[1.2, 2.5], r=[0.1, 0.35], ratio=[10, 1e4], K=[1, 16]),
    )
    page.concludes(
        "the tuned risk of an easy task ends up with",
        lambda alpha, r, K: abs(slope(alpha, r, 100, K) - alpha) < 0.01,
        **dict(alpha=[1.2, 2.5], r=[0.8, 1.2], K=[1, 16]),
    )
    page.concludes(
        "at small $P$ they are steeper", lambda r: slope(1.5, r, 100, P=10) > 1.5 + 0.1, r=[0.8, 1.2]
    )
    cases = [
        dict(P=P, E_star=rfe.optimal_risk(c.clean, P=P, N=100 * P).total, values=[P**-c.clean.alpha])
        for P in (1e8, 1e11)
    ]
    page.scope("The paper's appendix D.1", *cases, N=1e14, r=c.clean.r, alpha=c.clean.alpha)


def fine_print(page):
    @cache
    def slope(alpha, r, noise_var=0, per_example=None, ell=1, M=1e24):
        task, M = rfe.power_law(alpha, r, noise_var=noise_var), np.array([M, 10 * M])
        shapes = dict(P=1e6 * M, N=M**ell, K=M ** (1 - ell))
        if per_example is None:
            return decades_fallen(rfe.optimal_risk(task, **shapes).total)
        return decades_fallen(rfe.risk(task, **shapes, ridge=per_example * shapes["P"]).total)

    def law(alpha, r, ell):
        return min(2 * alpha * ell * min(r, 1), 1 - ell + 2 * alpha * ell * min(r, 0.5))

    def needs_both(alpha, r, ell):
        found = [slope(alpha, r, *setting, ell) for setting in [(0, None), (0, 0), (0.1, None), (0, 0.01)]]
        return np.allclose(found, [law(alpha, r, ell)] * 2 + [0, 0], atol=0.02)

    def gains_a_logarithm(alpha, r):
        N = np.logspace(6, 12, 4)
        parts = rfe.risk(rfe.power_law(alpha, r), P=1e20, N=N, ridge=0)
        steps = np.diff((parts.bias if r == 1 else parts.variance) * N ** (2 * alpha * r))
        return steps.min() > 0.99 * steps.max() > 0

    def is_slow(alpha, r):
        return slope(alpha, r, ell=0.2, M=1e3) < 0.9 * law(alpha, r, 0.2)

    def share(alpha, r):
        parts = rfe.optimal_risk(rfe.power_law(alpha, r), P=1e20, N=1e12)
        return np.isclose(parts.variance / parts.total, 2 * r, atol=0.005)

    alphas = [1.2, 2.5]
    page.concludes(
        "It needs noiseless labels, and a ridge that is tuned or small.",
        needs_both,
        **dict(alpha=alphas, r=[0.3, 0.8], ell=[0.5, 1]),
    )
    page.concludes(
        "At $r = 1/2$ and $r = 1$ it gains a logarithm.", gains_a_logarithm, alpha=alphas, r=[0.5, 1]
    )
    page.concludes("It can be reached slowly.", is_slow, alpha=[1.2, 1.5], r=[0.8, 1])
    page.concludes(
        "That the bias dominates a hard task is true only of exponents.",
        share,
        alpha=alphas,
        r=[0.1, 0.25, 0.4],
    )

    task = rfe.power_law(1.5, 0.4)
    parts = [rfe.risk(task, P=1e30, N=N, ridge=0) for N in (1e12, 1e15)]
    cases = [task.sums(one.kappa)._asdict() | dict(kappa=one.kappa, values=[one.total]) for one in parts]
    page.scope("That the bias dominates", *cases, r=task.r, tolerance=0.01)


def images(page, c):
    def far_below_half(name, window):
        mean = rfe.load_result(verify.stored(f"figureS7-{name}")).mean("trial")
        curves = np.log([mean.p, mean.trace_metric, mean.mse])
        parts = np.lib.stride_tricks.sliding_window_view(curves, window, axis=1).swapaxes(0, 1)
        alpha, decay = np.transpose([np.polyfit(part[0], part[1:].T, 1)[0] for part in parts])
        return decay / (2 * alpha) < 1 / 4

    page.concludes("for windows of any length", far_below_half, name=list(c.printed), window=[2, 4, 12, 21])

    heavy = c.versions["log-normal brightness"]
    measured, predicted = c.measured_and_predicted(8 * heavy / np.linalg.norm(heavy, axis=1, keepdims=True))
    page.shows("To keep the forecast, tame the tails", measured.mean(axis=0) / predicted < c.spiky.mean())


def solutions(page, c):
    def halving_wins(task, M):
        halved = [
            rfe.mixture_risk(task, P=c.P, N=M, ridge=ridge, weights=0.5) for ridge in (1e-4, 1e-2, 0.1, 1)
        ]
        return rfe.optimal_risk(task, P=c.P, N=M).total / min(halved)

    page.concludes("Yes, on this task.", lambda M: halving_wins(c.task, M) > 1, M=[60, c.M, 4000])
    page.concludes(
        "halving is far worse than the plain model",
        lambda noise_var: halving_wins(with_noise(c.task, noise_var), c.M) < 1 / 5,
        noise_var=[1e-3, 0.01],
    )

    def pair_wins(task, P, M):
        return best_pair(task, P, M) < rfe.optimal_risk(task, P=P, N=M).total * (1 - 1e-6)

    def kernel_wins(alpha, noise_var):
        eta = np.arange(1.0, 51) ** -alpha
        return not pair_wins(rfe.spectrum(eta, np.ones(50), noise_var), 30, np.inf)

    page.concludes("Not with infinitely many features", kernel_wins, alpha=[0, 1.5], noise_var=[0.1, 10])
    page.concludes(
        "with finitely many and much noise, they can.", pair_wins, task=[c.flat], P=[2000], M=[120, 400]
    )
    page.shows(r"At $\sigma^2 = 1$ the single ridge wins", not pair_wins(with_noise(c.flat, 1), 2000, 120))
