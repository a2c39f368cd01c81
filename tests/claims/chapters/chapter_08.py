import numpy as np
from hypothesis import strategies as st
from scipy.special import zeta

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import in_order, trains_as_drawn
from ..page import drawn, settings
from ..prose import Up, about
from ..search import ALPHAS
from . import SYMBOLS, gap

SOURCES = (0.1, 0.8, 1.6)  # one in each regime


def hold(page, c):
    page.statement("Proposition 6 (the paper's eq. 26)", growing(c), examples=30)
    derivation(page, c)
    steps(page, c)
    corner_and_beyond(page, c)
    conclusions(page, c)
    limits(page, c)
    figures(page, c)
    explorer(page, c)

    page.says(
        r"At $M = #$ and $\ell = #$ a member has # features", 1000, c.ells[0], c.grown(1000, c.ells[0])["N"]
    )
    page.says("no ridge and # examples", c.simulated.P)
    page.says("of eq. 20 is # at M = $#$", abs(c.approach["M = 1e+18"] - c.law).max(), 1e18)
    page.says("slope #, against #", np.log10(c.ample.total[0] / c.ample.total[1]), 2 * c.alpha * c.r)
    page.shows(
        "share one line beyond their corners",
        np.isclose(c.limits[c.r]["tuned"][-4:], c.limits[1.5]["tuned"][-4:], atol=0.01),
    )

    page.says(r"For $\alpha = #$ and $r = #$, how small", c.flat.alpha, c.flat.r)
    page.says("if we want #% of", c.share)
    page.says("must reach #% of it", c.share)
    page.says(r"from $\ell = #$ on", c.branches["variance"])
    page.says(r"needs **$\ell = #$**", c.smallest)
    page.says("at a budget of #, and", 1e6)
    page.says("At a budget of # that is about # members", 1e6, about(c.grown(1e6, c.smallest)["K"], 2))
    page.says("tuned risk is # times", c.split[0] / c.whole[0])
    page.says(r"$\alpha = #$ and $r = #$ the two are # and #", c.very_easy.alpha, c.very_easy.r, *c.in_N)


def explorer(page, c):
    for setting in settings(c.explorer):
        bias, variance, risk, corner = drawn(c.explorer, **setting)[1]
        lower = np.minimum(*(np.interp(risk.x, line.x, line.y) for line in (bias, variance)))
        page.shows(
            "the exponent is the lower of the two lines",
            np.allclose(risk.y, lower),
            np.isclose(bias.y[1], variance.y[1]),
            risk.y < risk.ylim[1],
        )
        page.shows("the corner moves to the right edge", np.isclose(corner.x, 1) == (setting["r"] <= 0.5))

    move = in_order(c.explorer)
    left, (_, _, risk, _) = move()
    page.shows(
        "The explorer redraws Figure 8.1",
        np.allclose(np.concatenate([path.y for path in left]), c.predicted.total),
        np.allclose(risk.y, c.limits[c.r]["tuned"], atol=c.tolerance),
    )
    move(r=0.5)
    page.says("Then raise $r$ to # and", 1)
    left, (_, _, risk, corner) = move(r=1, alpha=1.05)
    page.shows(
        "the part beyond the corner goes flat", corner.x < 0.5, np.ptp(risk.y[risk.x > corner.x]) < 0.03
    )
    at_200 = [np.interp(np.log(200), np.log(path.x), np.log(path.y)) for path in left]
    page.shows("the three paths stay far apart", np.diff(at_200) < -np.log(2))

    # At the opening, a trial is one of the chapter's own, which it checks sharply.
    assert np.allclose(np.concatenate([path.y for path in c.train_paths(3, c.alpha, c.r)[0]]), c.simulated[3])
    task = rfe.power_law(1.17, 0.25, c.modes)
    shape = dict(P=c.simulated.P.item(), N=c.N)
    allowance = verify.finite_size(task, **shape, kappa=rfe.risk(task, **shape, ridge=0).kappa)
    assert trains_as_drawn(c.explorer, allowance.reshape(3, -1).max(axis=0), trials=8, alpha=1.17, r=0.25)


def slope(values):
    """The decades by which it falls, between two sizes that are a decade apart."""
    return np.log10(values[0] / values[1])


def at_mode(task, T):
    """The sums where κ is the eigenvalue of mode T."""
    kappa = T**-task.alpha / zeta(task.alpha)
    b, d, U, V = task.sums(kappa)
    return dict(T=T, kappa=kappa, Df_1=b + d, N=b + d, d=d, U=U, V=V)


def paths(c, alpha, r, ell, spoiler=None):
    """Ensembles at two budgets far apart, for each ridge and each way for the examples to grow."""
    rank, noise_var = 1000 if spoiler == "rank" else None, 1e-4 if spoiler == "noise" else 0
    task = rfe.power_law(alpha, r, rank, noise_var)
    M = 10 ** (np.array([[40], [100]]) / alpha)
    N = M ** (ell / 2 if spoiler == "narrow" else ell)
    K = M / N if spoiler != "alone" else N**0
    shape = dict(P=np.hstack([11 * N, 1e6 * M, N**0.5]), N=N, K=K)
    best = rfe.optimal_risk(task, **shape)
    risks = [best, *(rfe.risk(task, **shape, ridge=ridge) for ridge in (0, 1e-3 * shape["P"]))]
    symbols = dict(alpha=alpha, r=r, ell=ell, s=min(c.exponents(alpha, r, ell)))
    symbols |= dict(D=rank or np.inf, noise_var=noise_var)
    return tuple(
        [
            symbols
            | dict(M=M[at, 0], N=N[at, 0], K=K[at, 0], P=shape["P"][at, way])
            | dict(ridge=risk.ridge[at, way], E_K=risk.total[at, way])
            | dict(E_star=lambda *_, tuned=best.total[at, way]: tuned)
            for at in (0, 1)
        ]
        for risk in risks
        for way in range(3)
    )


def growing(c):
    """From a grid: close to the corner or to a logarithm, the bounded factor settles too late to test."""
    grid = [[1.1, 1.5, 3], [0.05, 0.3, 0.7, 1.5], [0, 0.2, 0.55, 0.95, 1]]
    outside = [(1.5, 0.5, 1), (1.5, 1, 0.2)]
    outside += [(1.5, 0.7, 0.55, spoiler) for spoiler in ("rank", "noise", "narrow", "alone")]
    broken = tuple(path for each in outside for path in paths(c, *each))
    inside = st.tuples(*map(st.sampled_from, grid)).map(lambda each: paths(c, *each))
    return st.just(broken) | inside


def steps(page, c):
    alpha, r = c.alpha, c.r
    task = rfe.power_law(alpha, r)
    page.scope("With plenty of examples", N=c.N.max(), P=c.simulated.P.item())
    tuned, *_ = paths(c, alpha, r, 0.95)
    exponent = tuned_slope(task, 0.95).item()
    page.scope("Let the task be", *(each | dict(values=[each["M"] ** -exponent]) for each in tuned))

    eta, power = c.task.eigenvalues, c.task.eigenvalues * c.task.weights**2

    def mode(t, T):
        b, d, _, _ = rfe.spectrum(eta[[t - 1]], [1.0]).sums(eta[T - 1])
        return dict(t=t, T=T, q=b + d, q_t=b + d, alpha=alpha, r=r)

    page.scope("which modes are learned", mode(3, 40), mode(900, 40))
    deep = [at_mode(task, T) for T in (1e10, 1e20)]
    page.scope(
        "The second follows",
        *(each | dict(values=[each["T"] * zeta(alpha) ** (1 / alpha)]) for each in deep),
        alpha=alpha,
    )

    def ridgeless(P, N):
        kappa = rfe.risk(task, P=P, N=N, ridge=0).kappa
        sums = dict(zip("bdUV", task.sums(kappa), strict=True), P=P)
        at_kappa = {SYMBOLS[name]: value for name, value in sums.items()}
        parts = {name: float(SYMBOLS[name].subs(at_kappa)) for name in ("B", "C", "N_0", "Df_1")}
        return sums | parts | dict(N=N, T=(kappa * zeta(alpha)) ** (-1 / alpha))

    page.scope("With no ridge,", ridgeless(1e15, 100), ridgeless(1e15, 1e6))
    page.scope("Turn the sizes round", ridgeless(100, 1e15), ridgeless(1e6, 1e15))
    page.scope("The power of mode", alpha=alpha, r=r, t=7, values=[power[6] / power[0]])

    late = [mode(t, T) for t, T in [(20, 5), (1500, 40)]]
    page.scope("After $T$", *(each | dict(values=[1 - each["q"]]) for each in late))
    tail = slope([zeta(1 + 2 * alpha * r, T) for T in (1e10, 1e11)])
    page.scope("so those modes give", T=40, alpha=alpha, r=r, values=[40**-tail])
    early = [mode(t, T) for t, T in [(5, 20), (3, 1500)]]
    page.scope("Before it", *(each | dict(values=[1 - each["q"]]) for each in early))

    of_U, of_V = 2 * alpha * (1 - r), alpha * (1 - 2 * r)
    page.scope(
        "For a power",
        *(dict(T=T, values=[np.sum(np.arange(1, T) ** (of_U - 1))]) for T in (30, 1000)),
        c=of_U,
    )
    page.scope("stays bounded if", c=of_V)
    page.shows("stays bounded if", np.isclose(slope([at_mode(task, T)["V"] for T in (1e10, 1e11)]), alpha))

    hard, *_ = c.limits
    page.scope("which raises $U$", r=hard)
    wide = [each | dict(N=1e30, values=[each["T"] ** (1 - alpha) / 1e30]) for each in deep]
    page.scope("as the bias is the slower term", *wide, r=r, alpha=alpha)


def corner_and_beyond(page, c):
    alpha, (hard, r, _) = c.alpha, c.limits

    def measured(source, at):
        """The slope of the full theory's tuned risk."""
        return c.limits[source]["tuned"][at]

    page.scope("For a hard task,", r=hard, alpha=alpha, ell=c.ells[-2], s=measured(hard, -2))
    page.scope("For an easy task,", r=r, alpha=alpha, ell=c.ells[-2], values=[measured(r, -2)])
    ratio = rfe.risk(rfe.power_law(alpha, hard), P=1e6, N=1e8, ridge=0)
    page.scope("For a hard task that is just", P=1e6, M=1e8)
    page.shows("For a hard task that is just", ratio.variance < ratio.bias / 10)
    page.scope(
        "predicts the straight line",
        *(dict(alpha=a, r=r, s=min(c.exponents(a, r, 0.5))) for _, a, r in c.images.values()),
        ell=0.5,
    )

    flat = c.flat
    lines = c.exponents(flat.alpha, flat.r, c.smallest)
    page.scope("The best exponent is", alpha=flat.alpha, ell=c.smallest, values=[lines[1]])
    easy = c.very_easy
    for words, K in [("and no noise, what is", np.inf), ("One model also", 1)]:
        risks = rfe.risk(easy, P=1e60, N=[1e30, 1e31], K=K, ridge=0).total
        page.scope(words, alpha=easy.alpha, r=easy.r, values=[slope(risks)])
    page.scope("**2.** With", P=1e20, N=1e9)

    def corner(r, alpha=1.1):
        return float(c.corner.subs({c.excess: alpha - 1, c.easy: 2 * r - 1}))

    page.says(
        r"At $\alpha = #$ the corner is at # for $r = #$, but at # for $r = #$",
        *(1.1, corner(1), 1, corner(0.55), 0.55),
    )


def tuned_slope(task, ell, M=1e60):
    M = np.array([[M], [10 * M]])
    return slope(rfe.optimal_risk(task, P=1e6 * M, N=M**ell, K=M ** (1 - ell)).total)


def conclusions(page, c):
    def proportion(alpha, N, P, r=0.5, noise_var=0):
        kappa = rfe.risk(rfe.power_law(alpha, r, noise_var=noise_var), P=P, N=N, ridge=0).kappa
        return (kappa * zeta(alpha)) ** (-1 / alpha) / N

    def is_proportional(alpha, r, noise_var, surplus):
        N = np.array([30, 1e3, 1e9])
        found = proportion(alpha, N, surplus * N, r, noise_var)
        return np.allclose(found, alpha * np.sin(np.pi / alpha) / np.pi, rtol=1 / N, atol=0)

    page.concludes(
        "with no ridge, a member learns a number of modes in proportion to its features",
        is_proportional,
        20,
        alpha=ALPHAS,
        r=[0.05, 1.5],
        noise_var=[0, 1],
        surplus=[1.1, 1e6],
    )
    page.says(
        r"The proportion is # at $\alpha = #$, but only # at $\alpha = #$",
        *(proportion(1.5, 1e6, 1e9), 1.5, proportion(1.1, 1e6, 1e9), 1.1),
    )

    def half_is_cheap(alpha, r):
        half, whole = tuned_slope(rfe.power_law(alpha, r), np.array([0.5, 1]))
        return 0.95 * whole < half < whole

    page.concludes(
        "about half of the growth can go into members at little cost",
        half_is_cheap,
        alpha=[1.02, 1.1],
        r=[1, 2],
    )

    def has_a_logarithm(alpha, part):
        r, exponent = {"bias": (1, 2 * alpha), "variance": (0.5, alpha)}[part]
        N = np.array([1e10, 1e20, 1e30])
        scaled = getattr(rfe.risk(rfe.power_law(alpha, r), P=100 * N, N=N, ridge=0), part) * N**exponent
        return np.isclose(*np.diff(scaled), rtol=1e-3, atol=0), scaled[2] > 2 * scaled[0]

    page.concludes("has an extra factor of", has_a_logarithm, alpha=[1.1, 3], part=["bias", "variance"])

    def is_slow(alpha):
        near, far = (
            tuned_slope(rfe.power_law(alpha, r), 1, 1e3) / min(c.exponents(alpha, r, 1)) for r in (0.5, 1.2)
        )
        return abs(near - 1) > 5 * abs(far - 1)

    page.concludes("It also arrives slowly, even for one model", is_slow, alpha=[1.1, 1.5, 3])

    def at_most_doubles(alpha, r, surplus):
        N = np.array([[1e20], [1e21]])
        endless, one = slope(
            rfe.risk(rfe.power_law(alpha, r), P=surplus * N, N=N, K=[np.inf, 1], ridge=0).total
        )
        return np.isclose(endless / one, np.clip(2 * r, 1, 2), rtol=0.01)

    page.concludes(
        "On a hard task they are equal. On an easy one the ensemble's is **up to twice as large**",
        at_most_doubles,
        alpha=[1.1, 3],
        r=[0.05, 0.4, 0.7, 1.2, 3],
        surplus=[11, 1e6],
    )


def limits(page, c):
    def ends(alpha, r, cause):
        N = np.array([1e9, 1e10])
        task = rfe.power_law(alpha, r, 100 if cause == "rank" else None, 0.01 if cause == "noise" else 0)
        P = 100 if cause == "examples" else 1e6 * N
        risks = rfe.risk(task, P=P, N=N, ridge=1e-3 * P if cause == "ridge" else 0).total
        return np.allclose(*risks, rtol=0.02, atol=1e-30)

    tasks = dict(alpha=[1.1, 3], r=[0.3, 1.2])
    page.concludes("The law ends when the members outgrow", ends, **tasks, cause=["rank", "examples"])
    page.concludes("Label noise puts a floor under the risk", ends, **tasks, cause=["noise", "ridge"])

    def needs_examples(alpha, r):
        N, law = np.array([[1e6], [1e7]]), 2 * alpha * min(r, 0.5)
        P = np.hstack([100 * N, N ** (2 + law)])
        noisy = rfe.power_law(alpha, r, noise_var=0.1)
        above = slope(rfe.optimal_risk(noisy, P=P, N=N).total - noisy.noise_var)
        fixed = slope(rfe.risk(rfe.power_law(alpha, r), P=P, N=N, ridge=1).total)
        return tuple(few < 0.9 * law and abs(many / law - 1) < 0.05 for few, many in (above, fixed))

    page.concludes(
        "both need the examples to grow faster than the features",
        needs_examples,
        alpha=[1.5, 1.8],
        r=[0.2, 0.4],
    )
    law = min(c.exponents(c.clean.alpha, c.clean.r, 1))
    page.says(r"$\alpha = #$ and $r = #$, for which eq. (8.2) says #", c.clean.alpha, c.clean.r, law)
    few, many = (np.array(list(column.values())) for column in c.spoilt.values())
    page.shows("can still follow the law", few < 0.8 * law, abs(many - law) < 0.01)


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

        modes = rfe.power_law(alpha, r, 10_000)
        eta = modes.eigenvalues
        early = [dict(t=t, T=T, q=eta / (eta + eta[T - 1])) for t, T in [(1, 300), (100, 10_000)]]
        page.formula(r"\begin{aligned} \bar w", *early, alpha=alpha, r=r, eta=eta, w_bar=modes.weights)
        page.formula("8.4", at_mode(task, 1e10), at_mode(task, 1e20), alpha=alpha, r=r)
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
    cases = [at_mode(task, T) for T in (100, 1000)]
    cases = [each | dict(right_sides=[integral * each["T"], each["Df_1"] / alpha]) for each in cases]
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
    page.says("the full theory's slopes is #, and # of # are within three", slopes.max(), close, slopes.size)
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
