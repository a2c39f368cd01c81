from functools import cache
from itertools import combinations, product

import numpy as np
from hypothesis import strategies as st

import rfe_utils as rfe
from rfe_utils import symbolic as sym
from rfe_utils import verify

from ..explorers import VISIBLE, apart, in_order, trains_as_drawn
from ..page import drawn, settings
from ..prose import Up
from ..search import BLOCKS, POWER_LAWS, RIDGES, TASKS, decades, sizes
from ..tex import Over, upto
from . import SYMBOLS, gap

MEMBERS = st.lists(st.tuples(sizes(), RIDGES, st.floats(-1, 2)), min_size=2, max_size=4).map(np.transpose)
WIDE = [  # widths, ridges and weights, for 60 examples
    ([120, 30], [1e-8, 1e-8], [0.5, 0.5]),
    ([150, 40, 20], [0.01, 1, 1e-6], [1.2, -0.5, 0.4]),
    ([25, 25, 25], [0.1, 0.1, 10], [0.4, 0.4, 0.4]),
]
NARROW = [([2, 100], [1e-8, 0.1], [0.3, 0.6])]
SMALL_TASKS = [rfe.power_law(1.5, 0.5, 150, 0.0), rfe.power_law(2.5, 1.2, 150, 0.3)]


def hold(page, c):
    risk(page, c)
    domination(page, c)
    statements(page, c)
    explorer(page, c)
    crowd(page, c)
    trained_bags(page)
    solutions(page, c)

    page.says("from its # training images", c.shape["P"])
    page.says("the forecast to #%", c.bar)
    page.shows("in nearly every trial", np.mean(c.lead > 0) > 0.9, np.mean(c.gain > 0) > 0.9)

    page.formula("12.7", **SYMBOLS | dict(E_K=c.bagged, E_1=lambda P: sym.single.subs(sym.P, P), P_s=c.bag))
    kappa = c.predicted.kappa[1, 0]
    sums = dict(zip([sym.b, sym.d, sym.U, sym.V], c.task.sums(kappa), strict=True))
    point = sums | {sym.P: c.sizes["P"], sym.N: c.sizes["N"], sym.K: 4, c.bag: c.bags[1]}
    page.shows("Lines are eq. (12.7)", np.isclose(float(c.bagged.subs(point)), c.predicted.total[1, 0]))
    mean = c.simulated.mean(axis=0)
    page.shows("a bag of part of the examples is best", mean[:, 1].argmin() < 3, np.diff(mean[:, 0]) < 0)
    page.says("with $N = P = #$", c.sizes["P"])
    page.scope("markers are simulations with", **c.sizes)
    summary = gap(c.of_mixture.mean(), c.mixture), gap(c.held_out.mean(), c.forecast.mean())
    page.says("a mixture's gap is #% on Gaussian data and #% on the digits", *summary)
    page.says("Proposition 9 | the largest gap is #%", gap(mean, c.predicted.total).max())


def explorer(page, c):
    for setting in settings(c.explorer):
        (pair, filtered, _), (difference,) = drawn(c.explorer, **setting)
        page.shows("is never negative", difference.y > 0, np.allclose(difference.y, pair.y - filtered.y))

    move = in_order(c.explorer)
    pair, filtered, line = move()[0]
    best = pair.y.argmin()
    page.shows("it gets below the dashed line", apart(c.explorer, 0, line, pair)[best] > VISIBLE)
    page.shows("bound is lower still", apart(c.explorer, 0, pair, filtered)[: best + 1] > 2 * VISIBLE)
    rescaled = [
        rfe.mixture_risk(c.blocks, P=100, N=400, ridge=0.1, weights=factor) for factor in (0.9, 0.95, 1)
    ]
    page.shows("beats even the best *rescaled* ridge model", line.y <= rescaled)
    pair, filtered, _ = move(width=200)[0]
    page.says("The first member's ridge stays at #.", c.pair_of(200, 1)["ridges"][0])
    page.says("Give each member # features", c.pair_of(200, 1)["N"][1])
    page.shows("the two curves all but coincide", apart(c.explorer, 0, pair, filtered) < VISIBLE)

    setting = dict(width=130, second=40)
    P, N, ridges = c.pair_of(**setting).values()
    room = verify.finite_size(
        c.blocks, P=P, N=N, kappa=rfe.risk(c.blocks, P=P, N=N, ridge=ridges).kappa
    ).max()
    page.shows("*Train* fits both", trains_as_drawn(c.explorer, room, undrawn=["filtered model"], **setting))
    # The filtered model has all the features, so it owes the formula little even beside a narrow member.
    narrow = dict(width=30, second=9)
    pooled = np.array([c.train_pair(trial, **narrow)[0][1].y for trial in range(12)])
    bound = c.draw_pair(**narrow)[0].curves[1].y[::4]
    page.shows("which is only a bound", pooled.mean(axis=0) < bound * (1 + room) + verify.margin(pooled))
    # At either end it is one ridge model, whose risk the bound equals. So what the ends miss is chance.
    below = (bound - pooled)[:, 5] - (bound - pooled)[:, [0, -1]].mean(axis=1)
    page.shows("can land below its line", below.mean() > 0)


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
    page.scope("A **mixture** predicts", **task, **pair)
    page.scope(
        "The filters are independent", **task, **pair, values=[c.B[0, 2] * (1 - c.q[0] @ c.q[2] / c.P)]
    )
    page.scope("At $j = k$", j=2, k=2, B=c.B, Var=c.alone.variance, values=[c.alone.total[1]])
    page.scope("Write each sum as a function", **pair)

    one = rfe.risk(c.task, P=c.P, N=50, ridge=0.1)
    scaled = rfe.mixture_risk(c.task, P=c.P, N=50, ridge=0.1, weights=0.7)
    page.formula("E = c^2", **task, **c.task.sums(one.kappa)._asdict(), E=scaled, E_1=one.total, c=0.7)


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
    page.scope("Pool all", **members)
    page.formula("12.6", **members, Var=measured, right_sides=[first, middle, last])

    (B,), (C,), (N_0,) = closed_form(c, [c.equal.kappa])
    members = dict(u=[0.5, 0.5], N=c.unequal, j=upto(2), M=c.unequal.sum(), K=2)
    page.formula("E = B +", **members, E=c.even, B=B, C=C, N_0=N_0, right_sides=[c.equal.total])
    best = dict(u=c.spare / c.spare.sum(), N=c.unequal, N_0=N_0)
    page.scope("Equality holds for", *[dict(j=j + 1, values=[c.spare[j]]) for j in (0, 1)], **best)


@cache
def trained(filter_ridges, task, shape):
    """In each trial, the risks of one of the mixtures above and of its filtered model."""
    rng, (N, ridges, weights) = np.random.default_rng(0), map(np.array, (WIDE + NARROW)[shape])
    raised, risks = filter_ridges(task, 60, N, ridges), []
    for _ in range(60):
        Theta = rng.standard_normal((60, task.eigenvalues.size)) * np.sqrt(task.eigenvalues)
        y = Theta @ task.weights + np.sqrt(task.noise_var) * rng.standard_normal(60)
        Z = rng.standard_normal((task.eigenvalues.size, N.sum()))
        blocks = zip(np.split(Z, np.cumsum(N)[:-1], axis=1), N * ridges, strict=True)
        apart = np.transpose([own @ rfe.ridge_path(Theta @ own, y, ridge) for own, ridge in blocks])
        pooled = Z @ rfe.ridge_path(Theta @ Z, y, N.sum() * raised)
        risks.append((np.array([apart, pooled]) @ weights - task.weights) ** 2 @ task.eigenvalues)
    return np.array(risks) + task.noise_var


def mode_by_mode(task, P, N, ridges, weights, complete=True):
    """The right side of eq. (12.3). An incomplete mixture lacks the zero predictor."""
    alone = rfe.risk(task, P=P, N=N, ridge=ridges)
    kappa = np.c_[[*alone.kappa, 1e300]]
    q, missed = task.eigenvalues / (task.eigenvalues + kappa), kappa / (task.eigenvalues + kappa)
    B = (task.noise_var + missed * task.weights**2 * task.eigenvalues @ missed.T) / (1 - q @ q.T / P)
    u = np.append(weights, complete * (1 - np.sum(weights)))
    return dict(u=u, B=B, Var=np.append(alone.variance, 0), j=upto(u.size), k=upto(u.size))


def statements(page, c):
    def by_the_library(task, P, members, complete):
        N, ridges, weights = members
        P += 0.5  # off the pole at a rank of exactly P, where the sum over modes loses its digits
        E = rfe.mixture_risk(task, P=P, N=N, ridge=ridges, weights=weights)
        complete = complete or abs(weights.sum() - 1) < 0.01
        return mode_by_mode(task, P, N, ridges, weights, complete) | dict(E=E, tolerance=1e-5)

    def by_training(task, shape):
        N, ridges, weights = (WIDE + NARROW)[shape]
        risks = trained(c.filter_ridges, task, shape)[:, 0]
        error = verify.finite_size(task, P=60, N=N, kappa=rfe.risk(task, P=60, N=N, ridge=ridges).kappa).max()
        measured = dict(E=risks.mean(), tolerance=error + verify.margin(risks) / risks.mean())
        return mode_by_mode(task, 60, N, ridges, weights) | measured

    def pooled(task, P, members):
        """The filtered model at its worst, when its parts are perfectly correlated."""
        N, ridges, weights = members
        one = dict(P=P, N=N.sum(), ridge=c.filter_ridges(task, P, N, ridges))
        bias = rfe.mixture_risk(task, **one, weights=weights) - weights**2 @ rfe.risk(task, **one).variance
        E = rfe.mixture_risk(task, P=P, N=N, ridge=ridges, weights=weights)
        return dict(E=E, E_prime=bias + c.variances(task, P, *members)[0], N=N, M=N.sum(), j=upto(N.size))

    def bagged(task, P, share, N, K):
        bag = max(round(share * P), 1)
        shapes = dict(P=max(P, bag), N=N, K=K, bag=[min(P, bag), max(P, bag)])
        fewer, more = rfe.optimal_risk(task, **shapes).total
        return dict(P=P, P_s=bag, E_star=more if bag < P else fewer, E_prime_star=fewer if bag < P else more)

    cases = tuple(by_training(task, shape) for task, shape in product(SMALL_TASKS, range(len(WIDE + NARROW))))
    formulas = st.builds(by_the_library, BLOCKS, sizes(), MEMBERS, st.sampled_from([True, True, False]))
    page.statement("Proposition 7 (the risk of a mixture)", st.just(cases) | formulas, examples=40)
    page.statement(
        "Proposition 8 (no free lunch, for wide members)",
        st.builds(pooled, TASKS, sizes(), MEMBERS),
        examples=40,
    )
    bags = st.builds(bagged, TASKS, sizes(2), decades(0.01, 2), sizes(), st.sampled_from([1, 4, 100, np.inf]))
    page.statement("Proposition 9 (tuned bagging, by the formula)", bags, examples=60)

    def matches(task, shape):
        lead = -np.diff(trained(c.filter_ridges, task, shape))
        return lead.mean() > -verify.margin(lead)

    def can_tie(task, N):
        bag, full = rfe.optimal_risk(task, P=200, N=N, K=np.inf, bag=[190, 200]).total
        return np.isclose(bag, full, rtol=1e-6, atol=0)

    page.concludes("One model matches wide members", matches, task=SMALL_TASKS, shape=range(len(WIDE)))
    page.concludes("the two can tie", can_tie, task=[c.task, SMALL_TASKS[1]], N=[5, 100, 1000])
    page.names("Unlimited examples.", "Limited examples.")


def crowd(page, c):
    def risks(task, fits, total):
        return (total * fits - task.weights) ** 2 @ task.eigenvalues

    def lead(both):
        """Of the mixture, in units of what chance allows."""
        return np.diff(both).mean() / verify.margin(np.diff(both)).item()

    K, fits = c.counts[-1], c.fits[:, -1]
    page.says("up to # members of # features each", K, c.crowd["N"])
    page.says("let their weights sum to #.", c.total_weight)
    page.says("Times #, both overshoot", c.total_weight)
    page.says("learns # of that mode, where the narrow members learn only #.", *c.first_mode[::-1])
    q = c.easy.eigenvalues[0] / (c.easy.eigenvalues[0] + rfe.risk(c.easy, **c.crowd).kappa)
    page.shows("it obeys the formula", verify.agrees(fits[:, 1, 0] / c.easy.weights[0], q, allowance=1 / 200))
    page.shows("both overshoot", c.total_weight * c.first_mode > 1)
    page.shows("holds nearly all of this target", c.easy.weights[0] ** 2 * c.easy.eigenvalues[0] > 0.99)
    page.shows("the filtered model wins again", lead(risks(c.easy, fits, 1)) < -1)

    def formula(total):
        return rfe.mixture_risk(c.easy, **c.crowd | dict(N=[c.crowd["N"]] * K), weights=total / K)

    page.says(
        "falls to about # of what the formula says", c.crowd_risks[:, -1, 0].mean() / formula(c.total_weight)
    )
    totals = np.linspace(1, 1.3, 16)
    of_crowd, of_filtered = np.transpose([risks(c.easy, fits, total).mean(axis=0) for total in totals])
    predicted = np.array([formula(total) for total in totals])
    page.shows("lowest at a larger sum of weights", of_crowd.argmin() > predicted.argmin() + 1)
    page.shows("the filtered model follows the formula", abs(of_filtered.argmin() - predicted.argmin()) <= 1)

    page.shows("best sum of weights the filtered model is ahead", of_filtered.min() < of_crowd.min())

    def apart(N):
        mixture, filtered = risks(c.easy, c.crowd_fits(c.easy, 50, **c.crowd | dict(N=N)), 1.3).mean(axis=0)
        return abs(mixture / filtered - 1)

    page.shows("The effect fades with the width", np.diff([apart(N) for N in (2, 4, 8)]) < 0)

    plain = np.array([c.crowd_trial(c.easy, K, **c.crowd, raised=c.crowd["ridge"])[1] for _ in range(5)])
    page.shows("beats both by far", risks(c.easy, plain, 1) < min(of_crowd.min(), of_filtered.min()) / 100)

    other = rfe.power_law(1.5, 1.2, modes=60)
    both = risks(other, c.crowd_fits(other, 100, **c.crowd | dict(N=10)), 1.2)
    page.says(
        r"With $\alpha = #$ and weights that sum to #, a crowd of # members of # features still wins, "
        "but by only #%, with a standard error of #%",
        *(1.5, 1.2, 100, 10, 1 - both[:, 0].mean() / both[:, 1].mean()),
        np.diff(both).std(ddof=1) / np.sqrt(len(both)) / both[:, 1].mean(),
    )
    page.shows("still wins", lead(both) > 1)


def at_best_ridges(risks):
    """From trial × (bags, all examples) × ridge: the bags' relative lead in each trial."""
    bags, full = (side[:, side.mean(axis=0).argmin()] for side in risks.swapaxes(0, 1))
    return (full - bags) / full.mean()


def lead_of_bags(task, P, bag, N, K, spread=0, trials=60):
    rng, ridges, risks = np.random.default_rng(0), np.logspace(-4, 4, 49), []
    for _ in range(trials):
        lengths = np.exp(spread * rng.standard_normal(P))
        Theta = rng.standard_normal((P, task.eigenvalues.size)) * np.sqrt(task.eigenvalues)
        y = lengths * (Theta @ task.weights + np.sqrt(task.noise_var) * rng.standard_normal(P))
        Z = rng.standard_normal((K, task.eigenvalues.size, N)) / np.sqrt(N)
        order = rng.permuted(np.tile(np.arange(P), (K, 1)), axis=1)
        for rows in (order[:, :bag], order):
            left, s, right = np.linalg.svd((lengths[:, None] * Theta)[rows] @ Z, full_matrices=False)
            w = (y[rows][:, None] @ left).swapaxes(1, 2) * s[..., None] / (s[..., None] ** 2 + ridges)
            fit = np.mean(Z @ right.swapaxes(1, 2) @ w, axis=0).T
            risks.append((fit - task.weights) ** 2 @ task.eigenvalues + task.noise_var)
    return at_best_ridges(np.reshape(risks, (trials, 2, -1)))


def lead_of_endless_bags(bag, P=6, trials=1000):
    """Every bag once, with infinitely many features. The mean over noise and the target's signs is exact."""
    eta, power, ridges = np.array([1, 0.1, 0.1, 0.1]), np.array([0, 0.1, 0.1, 0.1]), np.logspace(0, 2, 81)
    g, risks = np.random.default_rng(0).standard_normal((trials, P, eta.size)), []
    for size in (bag, P):
        to_fit = np.zeros((trials, ridges.size, eta.size, P))
        for rows in (bags := list(combinations(range(P), size))):
            seen = g[:, None, rows] * eta
            gram = seen @ g[:, None, rows].swapaxes(2, 3) + ridges[:, None, None] * np.eye(size)
            to_fit[..., rows] += np.linalg.solve(gram, seen).swapaxes(2, 3) / len(bags)
        missed = (to_fit @ g[:, None] - np.eye(eta.size)) ** 2 @ power
        risks.append(1 + missed.sum(axis=2) + np.sum(to_fit**2, axis=(2, 3)))
    return at_best_ridges(np.stack(risks, axis=1))


def trained_bags(page):
    def by_no_more_than_a_hair(task, P, N, K):
        lead = lead_of_bags(task, P, P // 2, N, K)
        return lead.mean() < 0.001 + verify.margin(lead)

    hair = lead_of_endless_bags(1)
    page.shows("an endless ensemble of tuned bags can win", hair.mean() > verify.margin(hair))
    page.says("in our search by under #%", Up(hair.mean()))
    tasks = [rfe.power_law(1.5, 0.3, 10), rfe.power_law(3, 1.2, 10, 1)]
    page.concludes(
        "in our search by under", by_no_more_than_a_hair, task=tasks, P=[4, 12], N=[1, 8], K=[3, 30]
    )

    wild = lead_of_bags(rfe.power_law(1.5, 0.5, 5, 0.5), P=30, bag=5, N=10, K=30, spread=2, trials=400)
    page.shows("tuned bags can win by over 15%", wild.mean() - verify.margin(wild) > 0.15)


def solutions(page, c):
    def slope(task, P, N, ridge):
        """At c = 1, from two points of the parabola."""
        less, more = (rfe.mixture_risk(task, P=P, N=N, ridge=ridge, weights=factor) for factor in (0.5, 1.5))
        return more - less

    def helps_exactly_when(task, P, N, ridge):
        one = rfe.risk(task, P=P, N=N, ridge=ridge)
        surplus = one.total - sum(task.sums(one.kappa)[2:])
        return np.isclose(slope(task, P, N, ridge), 2 * surplus, atol=1e-9 * (1 + one.total))

    one = rfe.risk(c.task, P=c.P, N=50, ridge=0.1)
    sums = c.task.sums(one.kappa)
    nothing = rfe.risk(c.task, P=c.P, N=1, ridge=np.inf).total
    half = rfe.mixture_risk(c.task, P=c.P, N=50, ridge=0.1, weights=0.5)
    values = [2 * half - (one.total + nothing) / 2, slope(c.task, c.P, 50, 0.1)]
    page.scope("This is a mixture with the zero predictor", **sums._asdict(), E_1=one.total, values=values)

    shapes = dict(P=sizes(), N=sizes(), examples=20)
    page.concludes(
        "scaling down helps exactly when $E^1 > U + V$",
        helps_exactly_when,
        task=TASKS,
        **shapes,
        ridge=RIDGES,
    )
    page.concludes(
        "every model with fewer features than examples",
        lambda task, P, N: slope(task, P + N, N, 0) > 0,
        task=POWER_LAWS,
        **shapes,
    )
    page.shows("can be too timid even then", slope(rfe.power_law(1.5, 1), 100, 10_000, 0) < 0)
    page.concludes(
        "At a large enough ridge every model is too timid",
        lambda task, P, N: slope(task, P, N, 1e4 * P) < 0,
        task=POWER_LAWS,
        **shapes,
    )
    page.concludes(
        "only tie with the equal split", only_ties, task=TASKS, share=st.floats(0.05, 0.95), **shapes
    )


def only_ties(task, P, N, share):
    """Two members at the κ of the equal split, with the best weights that sum to one."""
    equal = rfe.risk(task, P=P, N=N, K=2, ridge=0.1)
    learned = sum(task.sums(equal.kappa)[:2])
    floor = max(learned, 1)
    widths = np.append(floor + 2 * (N - floor) * np.array([share, 1 - share]), 2 * N)
    ridges = 0.1 * (1 - learned / widths) / (1 - learned / N)
    points = [
        rfe.mixture_risk(task, P=P, N=widths[:2], ridge=ridges[:2], weights=[u, 1 - u]) for u in (0, 0.5, 1)
    ]
    a, b, constant = np.polyfit([0, 0.5, 1], points, 2)
    single = rfe.risk(task, P=P, N=2 * N, ridge=ridges[2]).total
    least = constant - b**2 / (4 * a) if a > 1e-9 * constant else constant
    return np.isclose(least, equal.total, rtol=1e-5, atol=0), single <= equal.total * (1 + 1e-9)
