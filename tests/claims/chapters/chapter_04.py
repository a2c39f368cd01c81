import numpy as np

from rfe_utils import symbolic, verify

from ..page import drawn
from ..prose import Up
from ..tex import Over, upto
from . import SYMBOLS, gap


def hold(page, c):
    definition(page, c)
    parts = dict(Bias2=c.bias_squared, Var=c.variance)
    page.formula("4.2", parts | dict(E_K=c.law.total[2], K=c.K[2]), SYMBOLS)
    sums = dict(b=c.b, U=c.U, P=c.P, gamma_2=1 - c.U / c.bias_squared, E_1=c.single)
    page.formula("4.3", parts | sums, SYMBOLS | dict(gamma_2=1 - symbolic.U / symbolic.bias))
    page.inline(r"\mathrm{Bias}^2 \simeq U +", **SYMBOLS)

    checks = [
        (c.measured[..., 0], c.by_width.bias, c.allowance),
        (c.measured[..., 1], c.by_width.variance, c.allowance + c.few_modes),
        (c.simulated, c.law.total, c.usual),
        (c.steps, 1, c.usual),
        (c.sixteen - c.foretold, c.foretold.mean(), 0),
    ]
    widest = max(np.max(verify.margin(trials) / theory + allowance) for trials, theory, allowance in checks)
    page.says("no check allows over #%", Up(widest))
    bias, variance, law = (Up(gap(trials.mean(axis=0), theory).max()) for trials, theory, _ in checks[:3])
    page.says("bias within #%, variance within #%", bias, variance)
    page.says("the risk of K members within #%", law)

    mean = c.measured.mean(axis=0)
    page.shows("The variance peaks near N = P", c.widths[mean[:, 1].argmax()] == c.P)
    page.shows("the bias has no peak", np.diff(c.by_width.bias) > 0)
    page.says("the risks of # and of # members should foretell the risk of #", *c.on_digits.K.values)
    page.says("$M = KN = #$", 1024)
    page.cites("a kernel matrix of 30,000 images")
    for best in c.tuned.values():
        page.shows("the bias rises (left)", np.diff(best.bias[:, 3:]) > 0)
        page.shows(
            "keeps the ensemble's variance small", best.variance / c.splits < 0.1, best.variance.max() > 0.25
        )
    cifar = c.tuned["CIFAR-10"]
    rises = [part[-1, -1] - part[-1, 0] for part in (cifar.bias, cifar.variance / c.splits)]
    page.says("at P = #, # members move Bias² by # and Var/K by #", c.sample_sizes[-1], c.splits[-1], *rises)

    risk, floor, averaged = drawn(c.explorer, N=100, ridge=1e-4)[0]
    page.says(
        "set $N = #$, which equals $P$",
        max((10, 50, 80, 100, 125), key=lambda N: drawn(c.explorer, N=N, ridge=1e-4)[0][2].y[0]),
    )
    page.shows(
        "a ridge of 0.0001. The variance towers over the bias",
        averaged.y[0] > 10 * floor.y[0],
        risk.y[0] < risk.ylim[1],
    )
    page.shows(
        r"halves $\mathrm{Var}/K$",
        np.allclose(averaged.y[4::4] / averaged.y[:-4:4], 0.5),
        np.isclose(risk.x[4], 2),
    )
    page.shows("at first it nearly halves the risk too", risk.y[4] < 0.55 * risk.y[0])
    page.shows("levels off at the bias", risk.y[-1] < 1.1 * floor.y[-1])
    for setting in (dict(N=1600, ridge=1e-4), dict(N=100, ridge=1)):
        risk, floor, _ = drawn(c.explorer, **setting)[0]
        page.shows("raise the ridge to 1, and averaging has less than a fifth", floor.y[0] > 0.8 * risk.y[0])

    page.says("the risk within #% of that", c.share)
    page.says("at most #% of that", c.share)
    page.formula(r"K \ge", **parts, K=c.needed, right_sides=[c.variance / c.bias_squared / c.share])
    page.says(
        "the variance is # times the bias, and the answer is **# members**",
        c.variance / c.bias_squared,
        c.needed,
    )
    page.formula(r"\lambda'", ridge_prime=c.matching, ridge=c.ridge, N=c.N, Df_1=c.b + c.d)
    page.says("ridge of # acts like a ridge of **#**", c.ridge, c.matching)


def definition(page, c):
    """`parts_of` estimates eq. (4.1) without bias, so its mean over all pairs of a few members is exact."""
    g, a, y = c.training_set(targets=1)
    fits = np.array([c.fit(c.draw_features(20), g, y) for _ in range(3)])
    bias, variance = np.mean([c.parts_of(fits[list(pair)], a) for pair in np.ndindex(3, 3)], axis=0)

    def function(vector):
        """On inputs that lie along the modes and have the identity as their second moment."""
        return (np.sqrt(c.modes) * vector[:, 0]).__getitem__

    functions = dict(f=[function(fit) for fit in fits], f_bar=function(fits.mean(axis=0)), f_star=function(a))
    indices = dict(x=Over(range(c.modes)), Z=upto(3))
    page.formula("4.1", **functions, **indices, Bias2=bias, Var=variance, noise_var=c.noise_var)
