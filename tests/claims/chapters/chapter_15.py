import numpy as np
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import in_order, trains_as_drawn
from ..search import ALPHAS, BLOCKS, NOISES, SOURCES, decades, sizes
from ..tex import upto

FINITE = st.builds(rfe.power_law, ALPHAS, SOURCES, st.sampled_from([30, 200]), NOISES) | BLOCKS
REGIONS = st.lists(st.tuples(FINITE, sizes(20)), min_size=2, max_size=3)


def hold(page, c):
    page.names("mixture of experts")
    separate(page, c)
    proposition_13(page, c)
    sharing(page, c)
    shared_expert(page, c)
    explorer(page, c)
    limits(page, c)
    solutions(page, c)


def symbols(tasks, examples, kappas):
    """Each region's numbers, with C from eq. (5.2) and not from its two factors."""
    b, d, U, V = np.transpose([own.sums(kappa) for own, kappa in zip(tasks, kappas, strict=True)])
    P = np.asarray(examples)
    B = P * U / (P - b)
    return dict(
        dict(b=b, d=d, U=U, V=V, B=B, C=d * (P * V + d * B) / (P - b), N_0=b + d**2 / (P - b), P=P),
        **dict(pi=P / P.sum(), kappa=np.asarray(kappas), j=upto(P.size), k=upto(P.size)),
    )


def separate(page, c):
    kappas = c.tried[3]
    each = symbols(c.regions, c.examples, kappas)
    _, remainder, length, *_ = c.region_numbers(c.regions, c.examples, kappas)
    each |= dict(omega=remainder / each["pi"], w=np.sqrt(length), M=c.M)
    of_plain, ridge = c.plain_model(c.regions, c.examples, c.M, kappas)
    widths, _, own_kappas, risks = c.copying_experts(kappas)

    page.scope("The inputs come from", P_j=c.examples[0], pi_j=0.5, P=c.P)
    page.formula("15.1", **symbols(c.regions, c.examples, own_kappas), N=widths, E_e=each["pi"] @ risks)
    z = np.geomspace(1e-4, 5, 200)[np.flatnonzero(c.scan[:, 0] == kappas[0])[0]]
    page.formula("15.2", **each, z=z, ridge=ridge)
    page.formula("15.4", **each, E_p=of_plain)
    middle, best = c.best_widths(c.regions, c.examples, c.M, kappas)
    page.formula("15.5", **each, N=best)
    of_experts = each["pi"] @ risks
    page.formula("15.6", **each, E_e=of_experts, E_p=of_plain, right_sides=[middle, of_plain])

    first = {name: value[0] for name, value in each.items() if isinstance(value, np.ndarray)}
    eta = c.task.eigenvalues
    page.formula("15.3", **first)
    page.scope("The plain model takes three steps", **first, Df_1=np.sum(eta / (eta + kappas[0])))
    one_feature = rfe.spectrum(eta, np.ones_like(eta))
    page.scope("The first is the bias", **first | dict(U=one_feature.sums(kappas[0]).U))
    as_target = rfe.risk(one_feature, P=first["P"], N=np.inf, ridge=z).total
    page.shows("of a task whose target is one feature", np.isclose(as_target, first["omega"]))

    # The factors are also measured, on kernel ridge regression with the first region's examples.
    def factors():
        Theta = c.rng.standard_normal((first["P"], eta.size)) * np.sqrt(eta)
        y = Theta @ c.targets[0] + np.sqrt(c.noise_var) * c.rng.standard_normal(len(Theta))
        fits = rfe.ridge_path(Theta, np.c_[y, Theta], z)
        return np.sum(fits[:, 0] ** 2), eta @ np.sum((fits[:, 1:] - np.eye(eta.size)) ** 2, axis=1)

    found = [factors() for _ in range(30)]
    allowance = 1 / (first["P"] - first["b"])
    page.shows("the two factors are", verify.agrees(found, [length[0], first["omega"]], allowance=allowance))

    powers = c.targets**2 @ eta
    page.says("The first has # of the inputs", each["pi"][0])
    page.says("a target of # times the power, and the third a target of # times", *powers[1:])
    page.says("it has only # of the inputs", each["pi"][1])
    page.shows(
        "the experts beat the plain model at every ridge",
        c.predicted[:, 1] < c.predicted[:, 0],
        np.diff(c.measured).mean(axis=1) < 0,
    )
    page.shows("gets the widest expert", [c.copying_experts(at)[0].argmax() == 1 for at in c.tried])
    page.shows("That does happen.", c.copying_experts(c.tried[0])[1].min() == 0)


def proposition_13(page, c):
    def case(regions, z, spare):
        """The plain model has the ridge zero if it has no features to spare."""
        tasks, examples = zip(*regions, strict=True)
        examples = np.array(examples)
        kappas = c.kappas_at(tasks, examples, z)
        each = symbols(tasks, examples, kappas)
        M = np.sum(each["b"] + each["d"]) * (1 + spare)
        widths = c.best_widths(tasks, examples, M, kappas)[1]
        if widths.min() < 1:
            return None
        best = [rfe.optimal_risk(own, P=P, N=N) for (own, P), N in zip(regions, widths, strict=True)]
        of_plain, ridge = c.plain_model(tasks, examples, M, kappas)
        return each | dict(
            dict(M=M, E_p=of_plain, E_e=each["pi"] @ [one.total for one in best], ridge=ridge),
            ridge_j=max(one.ridge for one in best),  # the least is often zero, which meets ≤ too
            needs_negative=np.any(widths < each["b"] + each["d"]),
        )

    found = []
    cases = st.builds(case, REGIONS, decades(1e-4, 1), st.just(1e-9) | decades(1e-3, 10)).filter(bool)
    page.statement(
        "Proposition 13 (experts on separate regions)", cases.map(lambda one: found.append(one) or one), 30
    )
    page.shows("needs a negative ridge", sum(one["needs_negative"] for one in found) >= 5)
    page.concludes(
        "on separate regions, wide experts of the right widths never lose to the plain model.",
        lambda case: case["E_e"] <= case["E_p"] * (1 + 1e-6),
        case=found,
    )
    alike = [c.task] * 3, np.full(3, 200), 150, np.full(3, 0.01)
    page.shows(
        "as when the regions are alike", np.isclose(c.best_widths(*alike)[0], c.plain_model(*alike)[0])
    )


def disagreeing(task, delta):
    power = task.weights**2 @ task.eigenvalues
    return rfe.spectrum(task.eigenvalues, np.sqrt(1 - delta) * task.weights, task.noise_var + delta * power)


def sharing(page, c):
    def E(delta, ridge):
        return rfe.risk(disagreeing(c.task, delta), P=c.P, N=c.M, ridge=ridge).total

    crossing = np.interp(c.of_experts, [E(0, 0.1), E(1, 0.1)], [0, 1])
    page.formula("15.7", E=E, delta=0.3, ridge=0.1, E_e=c.of_experts, delta_prime=crossing)
    page.scope("The line rises", delta=0.9 * crossing, delta_prime=crossing)
    page.shows("So the plain model wins if it has a ridge", E(0.9 * crossing, 0.1) < c.of_experts)

    def cases(task, P, M, K):
        of_experts = rfe.optimal_risk(task, P=P, N=M).total
        star = c.threshold(task, K * P, K * M, of_experts)
        return tuple(
            dict(K=K, delta=delta, delta_star=star, E_e=of_experts)
            | dict(E_p=rfe.optimal_risk(disagreeing(task, delta), P=K * P, N=K * M).total)
            for delta in (0.9 * star, star + 0.1 * min(star, 1 - star))
        )

    # A little noise keeps both sides from a risk of exactly zero.
    tasks = st.builds(rfe.power_law, ALPHAS, SOURCES, st.just(200), decades(1e-4, 3))
    page.statement(
        "Proposition 14 (the threshold)", st.builds(cases, tasks, sizes(2), sizes(2), sizes(2, 30)), 15
    )
    page.shows("adds a little more than", 1 < c.price / c.delta_star < 1.25)
    page.says("With $K = #$, the threshold is a disagreement of #%", c.K, c.delta_star)


def risks(settings):
    return {name: np.array([each.risk for each in best]) for name, best in settings.items()}


def shared_expert(page, c):
    pooled = c.pool(c.task, c.K, 10, np.array([0.1]))
    page.scope("A mode has a weight in each region", K=c.K, values=[pooled.copies[-1]])
    share = pooled.power[0, 0] / (c.task.weights[0] ** 2 * c.task.eigenvalues[0])
    page.scope("the mean of a shared mode", delta=0.1, values=[share])
    page.scope("blend the two columns", gamma=0.3, values=[0.7])

    supplied, N, kappa = np.array([0.7 * pooled.plain, 0.3 * pooled.routed]), np.array([70, 90]), 0.003
    E = c.group_risk(pooled, c.P, supplied, N[None], np.array([kappa]))[0].item()
    supplied = np.repeat(supplied, pooled.copies, axis=1)
    power = np.repeat(pooled.power[:, 0] / pooled.copies, pooled.copies)
    eta = supplied.sum(axis=0)
    u, q = supplied / eta, eta / (eta + kappa)
    b, d = q @ q, u @ (q * (1 - q))
    B = c.P * (c.noise_var + power @ (1 - q) ** 2) / (c.P - b)
    lengths = (u @ (power * q * (1 - q)) + d * B / c.P) / kappa
    fees = u * q**2 @ u.T + np.outer(d, d) / (c.P - b)
    page.formula(
        "15.8",
        dict(E=E, B=B, omega=kappa * d * c.P / (c.P - b), w=np.sqrt(lengths), N=N, N_0=fees, u=u, q=q),
        **dict(Delta=np.linalg.solve(np.diag(N) - fees, lengths), d=d, b=b, P=c.P),
        **dict(j=upto(2), k=upto(2), t=upto(q.size)),
    )
    one = rfe.risk(c.task, P=c.P, N=c.M, ridge=0.1)
    _, omega, length, fee, _ = c.region_numbers([c.task], np.array([c.P]), np.array([one.kappa]))[:, 0]
    page.scope("With one group", N=c.M, Delta=one.variance / omega, w=np.sqrt(length), N_0=fee)

    every, ten = map(risks, c.settings.values())
    page.says("regions that share #.", list(c.settings)[1])
    on_grid = [rfe.optimal_risk(disagreeing(c.task, at), P=c.P, N=c.M).total for at in c.deltas[c.marked]]
    page.shows(
        "for which this is eq. (5.1)",
        np.allclose(every["plain"][c.marked], on_grid, rtol=0.005),
        np.allclose(every["experts"], c.of_experts, rtol=0.005),
    )
    page.shows(
        "the experts win beyond a threshold", (every["experts"] < every["plain"]) == (c.deltas > c.delta_star)
    )
    crossings = [np.interp(c.of_experts, each["plain"][:12], c.deltas[:12]) for each in (every, ten)]
    page.shows("the threshold is lower", crossings[1] < 0.9 * crossings[0])
    for each, crossing in zip((every, ten), crossings, strict=True):
        gain = np.minimum(each["plain"], each["experts"]) / each["with a shared expert"]
        page.shows(
            "Adding a shared expert beats both, most of all near the threshold",
            gain[c.deltas < 0.5] > 1.001,
            0.5 < c.deltas[gain.argmax()] / crossing < 2,
        )
        page.shows("does about as well", abs(each["fair"] / each["with a shared expert"] - 1) < 0.02)


def explorer(page, c):
    move = in_order(c.explorer)
    opening = [curve.y for curve in move()[0]]
    page.shows("opens at the right panel", np.allclose(opening, list(risks(c.settings[10]).values())))
    curves = [curve.y for curve in move(shared=0)[0]]
    page.shows("all four models tie", np.allclose(curves, curves[0], rtol=0.02))
    before, after = move(shared=c.modes)[0], move(K=8)[0]
    wins = [np.sum(plain.y < experts.y) for plain, experts, *_ in (before, after)]
    page.shows("starves the routed experts", after[1].y > 1.5 * before[1].y)
    page.shows("raises the threshold", wins[1] > wins[0] + 1)

    allowance = c.allowance_of(c.task, c.P, 3, 1, c.tuned(1, 3)["experts"][0])
    assert trains_as_drawn(c.explorer, allowance, shared=1, K=3)


def limits(page, c):
    page.cites("We try 16 alike, separate regions")

    def plain_wins(task, K):
        lead = np.diff(c.narrow_contest(task, K, 2))
        return lead.mean() > verify.margin(lead)

    page.concludes(
        "Narrow experts can lose on separate regions.",
        plain_wins,
        task=[rfe.power_law(3, 1.2, 6), rfe.power_law(2.5, 0.8, 6, 0.01)],
        K=[12],
    )

    def least_of_fair(delta):
        """On a grid of γ that is far finer than the shared expert's, by the library's own search over κ."""
        pooled = c.pool(c.two_levels, 8, 70, np.array([delta]))
        power = np.repeat(pooled.power[:, 0] / pooled.copies, pooled.copies)

        def at(gamma):
            eta = np.repeat((1 - gamma) * pooled.plain + gamma * pooled.routed, pooled.copies)
            return rfe.optimal_risk(rfe.spectrum(eta, np.sqrt(power / eta), 0.01), P=200, N=160).total

        return minimize_scalar(at, bounds=(1e-4, 1), options={"xatol": 1e-3}).fun

    def shared_wins(delta):
        best = c.tune_all(c.two_levels, 200, 160, 8, 70, np.array([delta]), grid=25)["with a shared expert"]
        return 0.97 < best[0].risk / least_of_fair(delta) < 0.997

    page.concludes(
        "A shared expert can beat the fair model, but not by routing.", shared_wins, delta=[0.01, 0.02]
    )

    def dense_ties(widths):
        """Trained dense models of two groups. The lopsided split tells eq. (15.8) from one blended group."""
        (best,) = c.close["with a shared expert"]
        pooled, blend = c.pool(c.two_levels, 8, 70, np.array([0.01])), np.array([1 - best.gamma, best.gamma])
        supplied = np.c_[blend] * [pooled.plain, pooled.routed]
        risk, ridges = c.group_risk(pooled, 200, supplied, np.array([widths]), np.array([best.kappa]))

        def trial():
            targets = c.two_levels.weights * (np.sqrt(0.99) + 0.1 * c.zscore(c.rng.standard_normal((8, 70))))
            Z = np.hstack([c.dense_features(8, widths[0], 70, shared=70), c.dense_features(8, widths[1], 70)])
            Z *= np.c_[np.repeat(np.sqrt(blend), widths)]
            return c.train(c.two_levels, targets, [25] * 8, Z, np.repeat(ridges.ravel(), widths))

        allowance = c.allowance_of(c.two_levels, 200, 8, 70, best._replace(widths=(160,)))
        return verify.agrees([trial() for _ in range(60)], risk.item(), allowance=allowance)

    page.concludes("so eq. (15.8) is its risk too", dense_ties, widths=[(80, 80), (32, 128)])


def solutions(page, c):
    N, kappa_0 = 20, c.ridgeless.kappa
    eta, kappa = c.task.eigenvalues, 0.8 * kappa_0
    b, d, _, _ = c.task.sums(kappa)
    q, q_prime = eta[9] / (eta[9] + kappa), eta[9] / (eta[9] + kappa_0)
    ratio, rho = kappa_0 / kappa, (N - b - d) / (N - b)
    given = dict(
        N=N, P=c.P, N_0=b + d**2 / (c.P - b), kappa=kappa, kappa_0=kappa_0, c=ratio, rho=rho, b=b, d=d
    )
    given |= dict(q=q, q_prime=q_prime, gamma_1=(b + (1 - rho) * d) / c.P)
    sides = [1 - rho, ratio * (q_prime - q**2), q * (1 - q), (ratio - 1) ** 2, ratio * (N - b), b + d]
    sides += [(1 - q) * (1 - q + ratio * q), 1 - q_prime, (1 - q + ratio * q) * (q + ratio * (1 - q))]
    page.scope("Finish the proof", **given, values=sides)
    page.shows(
        "the difference is a multiple of",
        np.isclose(sides[2] - sides[1], sides[3] * q * (1 - q) * q_prime),
    )

    page.says(
        "One is # times as common as the other, and $\\alpha = #$", c.plenty[0] / c.plenty[1], c.easy.alpha
    )
    page.says("gets **# times** the features", c.best_split / (10_000 - c.best_split))
    page.says("which is **# times** as many", c.in_plain[0] / c.in_plain[1])
    page.scope("Two separate regions have", r=c.easy.r)
    widths = [c.best_split, 10_000 - c.best_split]
    page.scope(
        "By eq. (8.2), an expert's risk",
        *[
            dict(N_j=N, pi_j=pi, Df_1=learned, values=[N**-1.5, pi**0.4])
            for N, pi, learned in zip(widths, c.plenty / c.plenty.sum(), c.in_plain, strict=True)
        ],
        alpha=1.5,
        tolerance=0.02,
    )
