import numpy as np

import rfe_utils as rfe
from rfe_utils import symbolic as sym

from ..page import drawn, settings
from ..prose import Up
from . import SYMBOLS, gap, tuned_risk


def hold(page, c):
    expansion(page, c)

    risk, one = tuned_risk(c.task), rfe.optimal_risk(c.task, P=20, N=150)
    sides = [part * one.total for part in c.loss_and_bound(c.task, 20, 50, 3)]
    page.formula("7.4", E_star=risk, P=20, N=50, K=3, M=150, Var_1=one.variance, right_sides=sides)
    page.says("Members # times as wide as the training set lose under #%", 11, 1 / (11 - 1))
    page.shows("on a noisy task far less", c.loss_and_bound(c.noisy[0.1], 50, 550, 8)[0] < 0.01)
    page.says("with one to # members", c.K.max())
    page.says("With # times as many", c.sizes["P"] / c.P)
    page.says("falls with slope #", c.orders[2])
    sharp = gap(c.trained.mean(), c.ridgeless(c.larger, c.sizes["P"], 2 * c.sizes["N"], 2))
    page.says("against simulation at P = #, within #%", c.sizes["P"], Up(sharp))

    page.says("$M = #$ features", c.widths[-1])
    page.says("one model of # features", c.widths[-1])
    page.says(r"$\alpha = #$ and $r = #$ (top)", c.tasks["power law"].alpha, c.tasks["power law"].r)
    spent = [
        (needed * c.widths / c.widths[-1])[c.widths >= 8 * c.sample_sizes].max()
        for needed in c.matching.values()
    ]
    page.says(
        "where N ≥ 8P, matching one model takes at most #% more features on the power law, and #%",
        *(Up(s - 1) for s in spent),
    )
    page.shows("or never reach it", [np.isnan(needed).any() for needed in c.matching.values()])

    def merged(**setting):
        one, many, _, _ = drawn(c.explorer, **setting)[0]
        return np.max(one.x[many.y > 1.2 * one.y], initial=0)

    for setting in settings(c.explorer):
        one, many, bound, upright = drawn(c.explorer, **setting)[0]
        page.shows("The explorer shows how far", many.ylim is None, many.y > 0)  # so nothing is clipped
        right = np.isfinite(bound.y)
        page.shows(
            "the upright line at $M = KP$", upright.x == setting["K"] * setting["P"], one.x[right] > upright.x
        )
        page.shows(
            "squeezed by the bound", one.y[right] < many.y[right], many.y[right] < bound.y[right] * (1 + 1e-6)
        )
        if setting["noise_var"] == 0:
            sooner = [merged(**setting | dict(noise_var=level)) for level in c.noisy]
            page.shows("they merge even sooner", np.diff(sooner) <= 0, sooner[-1] < sooner[0])

    page.formula("E^1 =", **SYMBOLS | dict(E_1=c.scarce, N=sym.b + sym.d))
    hard, easy = c.slopes
    page.says(r"**$r = #$**. At $P = #$ it has $F$ near #.", hard, 50, c.slopes[hard])
    page.says("with $r = #$ has $F$ near #,", easy, c.slopes[easy])
    page.cites(r"$\alpha = 2$ and")


def expansion(page, c):
    _, d, U, V = c.task.sums(c.kappa_star)
    page.formula("7.1", E_K=c.ridgeless(c.task, c.P, 150, 3), P=c.P, M=150, K=3, U=U, V=V, d=d)

    named = {f"{name}_{j}": sums[j] for name, sums in dict(Df=c.Df, tf=c.tf).items() for j in sums}
    sums = {str(symbol): value for symbol, value in c.in_tf.items()}
    symbols = dict(P=sym.P, kappa=c.kappa, kappa_star=c.kappa, F=c.F, B=c.B) | named | sums
    page.formula("U = ", **symbols)
    page.formula("7.3", **symbols)
    dots = {f"{name}_dot": c.dot(symbols[name]) for name in "UbB"}
    dots["ridge_dot"] = c.dot(c.kappa * (sym.P - c.Df[1]))
    at_star = {name: value.subs(c.at_star) for name, value in (symbols | dots).items()}
    page.inline(r"\dot\lambda =", r"\dot U =", r"\dot b =", r"\dot B =", "F = ", "d = P", "B = PU", **at_star)
    page.inline(
        r"\dot q", r"\eta_t(1", q=c.q, q_t=c.q, eta_t=c.eta, kappa=c.kappa, q_dot=c.kappa * c.q.diff(c.kappa)
    )

    ridge, N = c.small_ridge[-1], c.large_N[-1]

    def remainder(*orders):
        """What the chapter has shown to be of second order, if that is what the page says."""
        is_second_order = np.allclose(orders, [ridge**2, ridge / N, 1 / N**2], atol=0)
        return (c.beyond_kernel - c.ridge_term - c.width_term)[-1] if is_second_order else np.nan

    numbers = {name: float(value.subs(c.values)) for name, value in symbols.items()}
    page.formula(
        "7.2", **numbers, E_K=c.kernel_risk + c.beyond_kernel[-1], ridge=ridge, N=N, K=2, O=remainder
    )
