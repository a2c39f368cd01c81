"""What the text says, at the default parameters. Change each claim with the sentence that it holds."""

import numpy as np

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import trains_as_drawn
from ..page import drawn
from ..search import RIDGES, TASKS, sizes


def hold(page, c):
    """`c` has the chapter's variables, as its last cell leaves them."""
    one, two, bias = *c.predicted.total[:2], c.predicted.bias[0]

    # A displayed formula, by its number, with each symbol's value. tests/claims/tex.py spells the names.
    page.formula("99.1", E_K=one, E_prime=two, Bias2=bias)

    # A bold conclusion, tried for all that it leaves free.
    page.concludes(
        "The last doubling gained as much as all further members can",
        gains_are_equal,
        task=TASKS,
        P=sizes(),
        N=sizes(),
        K=sizes(1, 64),
        ridge=RIDGES,
    )

    # A quoted number is a #. Before a %, give a fraction.
    page.says("lowers the predicted risk by #%", 1 - two / one)
    page.says("which here is **#**", c.extrapolated)

    # Formulas in sentences, from these words on.
    page.scope("Put $K = 1$", E_1=one, E_prime=two, Bias2=bias)

    # Any other words that can be false.
    page.shows("The risk falls towards the bias", np.diff(c.measured.mean(axis=0)) < 0)
    charts = [drawn(c.explorer, N=N)[0] for N in (80, 160, 320)]
    page.shows("start nearer to the bias", np.diff([risk.y[0] - floor.y[0] for risk, floor in charts]) < 0)

    # What the explorer trains lies on its curves.
    kappa = rfe.risk(c.task, P=c.P, N=50, ridge=c.ridge).kappa
    assert trains_as_drawn(c.explorer, verify.finite_size(c.task, P=c.P, N=50, kappa=kappa), N=50)


def gains_are_equal(task, P, N, K, ridge):
    few, doubled, endless = rfe.risk(task, P=P, N=N, K=[K, 2 * K, np.inf], ridge=ridge).total
    return np.isclose(few - doubled, doubled - endless, atol=1e-9 * few)
