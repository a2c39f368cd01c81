import numpy as np
from hypothesis import strategies as st
from scipy.linalg import hadamard
from scipy.stats import ortho_group

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import VISIBLE, apart, in_order, trains_as_drawn
from ..page import drawn, settings
from ..search import ALPHAS, NOISES, RIDGES, SOURCES
from ..tex import Over, upto

TINY_TASKS = st.builds(rfe.power_law, ALPHAS, SOURCES, st.sampled_from([1, 3, 20]), NOISES)
MEMBERS = st.lists(st.tuples(st.integers(1, 8), RIDGES, st.floats(-1, 2)), min_size=2, max_size=4).map(
    lambda rows: dict(zip(["N", "ridges", "weights"], zip(*rows, strict=True), strict=True))
)


def hold(page, c):
    proposition(page, c)
    proof(page, c)
    simulation(page, c)
    explorer(page, c)
    limits(page, c)
    solutions(page, c)


def train(Phi, y, N, ridges, weights):
    """The mixture's weights on the pool, by the library's solver in place of the chapter's."""
    blocks = zip(np.split(Phi, np.cumsum(N)[:-1], axis=1), ridges, weights, strict=True)
    scale = [np.sqrt(sum(N) / width) for width in N]
    return np.concatenate(
        [u * s * rfe.ridge_path(s * own, y, ridge) for s, (own, ridge, u) in zip(scale, blocks, strict=True)]
    )


def mirrored(c, Phi, rotations):
    """Each rotation after each of eight mirrors, on which any two of Φ's terms agree half of the time.

    Each is still a random rotation, so the mixture has its usual mean risk on them. And as the mirrors cancel
    the leaks exactly, Proposition 12 holds on them for each draw, with no allowance for chance.
    """
    mu, chi = c.patterns(Phi)
    terms = np.linalg.svd(Phi)[2][: mu.size].T
    flips = (1 - hadamard(8)[:, 1 : mu.size + 1]) / 2
    return [
        (np.eye(len(terms)) - 2 * terms * flip @ terms.T) @ Omega for flip in flips for Omega in rotations
    ]


def one_draw(c, task, P, members, seed):
    rng, M = np.random.default_rng(seed), sum(members["N"])
    Theta = rng.standard_normal((P, task.eigenvalues.size)) * np.sqrt(task.eigenvalues)
    y = Theta @ task.weights + np.sqrt(task.noise_var) * rng.standard_normal(P)
    Z = rng.standard_normal((M, task.eigenvalues.size)) / np.sqrt(M)
    Phi, rotations = Theta @ Z.T, ortho_group.rvs(M, 2, rng)
    mu, chi = c.patterns(Phi)
    q_hat = c.table(Phi, np.mean(rotations @ c.mixture_map(Phi @ rotations, **members), axis=0)).diagonal()
    turns = mirrored(c, Phi, rotations)
    w = np.array([Omega @ train(Phi @ Omega, y, **members) for Omega in turns])
    return dict(
        dict(Phi=Phi, y=y, mu=mu, chi=list(chi.T), q_hat=q_hat, i=upto(mu.size), w_prime=w.mean(axis=0)),
        **dict(N=members["N"], ridge=members["ridges"], M=M, j=upto(len(members["N"])), Omega=Over(turns)),
        Z_jt=Z.ravel() * np.sqrt(M),
        Z=Over(range(len(turns))),
        E=c.risk_of(task, Z, w).__getitem__,
        E_prime=lambda _: c.risk_of(task, Z, c.filtered(Phi, y, q_hat)),
    )


def proposition(page, c):
    draws = st.builds(one_draw, st.just(c), TINY_TASKS, st.integers(1, 7), MEMBERS, st.integers(0, 10**6))
    # Features of another law are outside the conditions, and break the conclusion.
    outside = one_draw(c, c.task, 6, c.members, 0) | dict(
        Z_jt=np.exp(2 * c.rng.standard_normal(1000)) * c.rng.standard_normal(1000),
        E=lambda _: c.of_scales[:, 0].mean(),
        E_prime=lambda _: c.of_scales[:, 1].mean(),
    )
    page.statement("Proposition 12 (no free lunch, exactly)", st.just(outside) | draws, examples=100)

    def on_fresh_pools(task, P, members):
        mixed, *_, of_filter = np.transpose([c.trial(task, P, members, 5) for _ in range(100)])
        return np.mean(mixed - of_filter) > -verify.margin(mixed - of_filter)

    page.concludes(
        "some filter of the one big model is at least as good as the mixture.",
        on_fresh_pools,
        task=[rfe.power_law(3, 1.2, 20), rfe.power_law(1.1, 0.1, 20, 1)],
        P=[2, 20],
        members=[
            dict(N=[1] * 8, ridges=[1e-8] * 8, weights=[1.3 / 8] * 8),
            dict(N=[9, 4], ridges=[1e-3, 10], weights=[1.5, -0.7]),
        ],
    )


def proof(page, c):
    case = one_draw(c, c.task, 5, c.members, 0)
    Phi, y, turns = case["Phi"], case["y"], case["Omega"].values
    rotations = ortho_group.rvs(c.M, 2, 1)

    def w(Phi, y):
        return train(Phi, np.ravel(y), **c.members)

    def w_prime(pool, y):
        """On rotations that follow the pool's own directions, so that the symmetries are exact."""
        terms = np.linalg.svd(pool)[2].T
        return np.mean([Omega @ w(pool @ Omega, y) for Omega in mirrored(c, pool, [terms])], axis=0)

    page.formula("12.8", **case | dict(w=case["w_prime"]))
    maps = np.array(turns) @ c.mixture_map(Phi @ turns, **c.members)
    page.formula("12.9", **case | dict(w=w, w_prime=lambda _, y: maps.mean(axis=0) @ y))
    page.formula("12.10", **case, right_sides=[np.mean([case["E"](at) for at in case["Z"].values])])

    new = c.rng.standard_normal(c.M)
    error = dict(e=lambda Omega: new @ Omega @ w(Phi @ Omega, y) - 1, e_prime=new @ case["w_prime"] - 1)
    page.formula("12.11", Omega=Over(turns), **error)

    theta, Z = c.rng.standard_normal(4), c.rng.standard_normal((c.M, 4))
    one = c.table(Phi, rfe.ridge_path(Phi, np.eye(len(y)), 0.3)).diagonal()
    page.scope("Draw a **pool**", **case | dict(q_hat=one, ridge=0.3, Z=Z), theta=theta, psi=Z @ theta)
    page.scope("A **rotation** is", **case | dict(Omega=rotations[0]), I=np.eye(c.M))

    symbols = case | dict(w_prime=w_prime, i=2)
    page.scope(
        "It has two symmetries", **symbols | dict(Omega=rotations[0], Omega_prime=ortho_group.rvs(5, 1, 2))
    )
    pattern = case["chi"][1]
    mirrors = [np.eye(v.size) - 2 * np.outer(v, v) / (v @ v) for v in (Phi.T @ pattern, pattern)]
    symbols |= dict(zip(["Omega", "Omega_prime"], mirrors, strict=True))
    page.scope("Let the labels be one pattern", **symbols)
    page.formula("12.12", **symbols)


def simulation(page, c):
    page.cites("even with eight examples")
    page.says("# members of #, # and # features", len(c.members["N"]), *c.members["N"])
    page.says("these weights sum to #.", sum(c.members["weights"]))
    q_hat = np.array([each.mean(axis=0).diagonal() for each in c.tables])
    page.shows("it fits more of the strong patterns", q_hat[:, 0] > q_hat[:, -1] + 0.5)
    page.shows("it can pass one", q_hat.max() > 1)
    page.says("it does in about # of the trials", np.mean(c.mixed < c.of_filter))
    page.says("recipe: # members of # features", c.crowd["N"].size, c.crowd["N"][0])
    page.shows("we expect a near tie", abs(c.of_its_filter.mean() / c.of_crowd.mean() - 1) < 0.05)

    errors = [(each.mean(), each.std(ddof=1) / np.sqrt(each.size)) for each in (c.mixed, c.of_filter)]
    page.says("at P = #, a mixture has the risk # ± # and its filter # ± #", c.P, *np.ravel(errors))


def explorer(page, c):
    page.says("a pool of # features as evenly", c.turns.shape[1])
    for widths in (c.split(K, 1)["N"] for K in range(1, 13)):
        page.shows("as evenly as it can", sum(widths) == 12, np.ptp(widths) <= 1)
    page.says("in the mean over # pools", len(c.draws))
    for setting in settings(c.explorer):
        (q_hat, _), (mixed, together) = drawn(c.explorer, **setting)
        if setting["K"] == 1:
            page.shows(
                "the filter is that member's ridge, and the risks tie",
                np.allclose(q_hat.y, q_hat.x / (q_hat.x + setting["ridge"])),
                np.allclose(together.y, mixed.y),
            )
        else:
            page.shows("a gap opens between them", together.y[1:] < mixed.y[1:] * (1 - 1e-9))

    move = in_order(c.explorer)
    mixed, together = move(K=6)[1]
    page.shows("At $K = 6$ a gap opens", apart(c.explorer, 1, mixed, together)[mixed.y.argmin()] > VISIBLE)
    q_hat, ridge = move(ridge=0.001)[0]
    page.shows("narrow members still fit only a part of each pattern", q_hat.y < 0.9, ridge.y[-1] > 0.99)

    # The lines are means of draws too, so their own margin is the allowance.
    setting = dict(K=10, ridge=2)
    risks = c.risks_on(c.draws, c.split(**setting))
    luck = np.max(verify.margin(risks) / risks.mean(axis=0), axis=1) + 1e-12
    page.shows("by the luck of both draws", trains_as_drawn(c.explorer, luck, **setting))


def limits(page, c):
    def members_win(one_trial, spread, ridge):
        lead = np.diff([one_trial(spread, ridge) for _ in range(100)])
        return lead.mean() > verify.margin(lead)

    page.concludes(
        "Features of another law can favour a mixture.",
        members_win,
        **dict(one_trial=[c.unequal_features], spread=[2.5, 3], ridge=[0.5, 2]),
    )
    page.concludes(
        "Bags can beat every filter when the examples differ in length.",
        members_win,
        **dict(one_trial=[c.unequal_examples], spread=[2.5, 3], ridge=[0.02, 0.05]),
    )
    page.cites(
        "six members of 20 features, on 15 examples of 20 inputs",
        "30 members of ten Gaussian features, each with 3 of 30 examples",
    )

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def rescaled(what, ridge):
        leads = []
        for _ in range(40):
            X, Z = c.rng.standard_normal((15, 20)), c.rng.standard_normal((120, 20)) / np.sqrt(120)
            seen, noise = np.ones((15, 120)), np.zeros(15)
            if what == "features":
                Z = unit(Z)
            else:
                X, noise = unit(X), 0.5 / np.sum(X**2, axis=1)
                seen = np.repeat(c.rng.permuted(np.tile(np.arange(15) < 8, (6, 1)), axis=1).T, 20, axis=1)
            six = c.mixture_map(X @ Z.T * seen, [20] * 6, [ridge] * 6, [1 / 6] * 6)
            leads.append(-np.diff(c.against_best_filter(X, Z, noise, six)))
        return np.mean(leads) > verify.margin(leads)

    page.concludes(
        "the best filter is ahead again", rescaled, what=["features", "examples"], ridge=[0.01, 0.3, 10]
    )


def solutions(page, c):
    task = rfe.power_law(1.5, 0.5, 20)

    def fractions(P, N, K):
        Phi = c.draw(task, P, K * N)[1]
        members = dict(N=[N] * K, ridges=[1e-14] * K, weights=c.rng.dirichlet(np.ones(K)))
        return c.table(Phi, c.rotated_maps(Phi, members, 3).mean(axis=0)).diagonal()

    page.concludes(
        "the filter fits as many patterns as one member has features",
        lambda P, N, K: np.isclose(fractions(P, N, K).sum(), N),
        **dict(P=[6, 30], N=[1, 5], K=[2, 40]),
    )
    q_hat, kappa = fractions(8, 3, 4), rfe.risk(task, P=8, N=3, ridge=0).kappa
    page.scope(
        "The sum of the fractions", q_hat=q_hat, i=upto(q_hat.size), N=3, Df_1=sum(task.sums(kappa)[:2])
    )

    def filter_wins(task, P, bag):
        leads = [c.lead_over_bags(task, P, c.members, bag) for _ in range(100)]
        return np.mean(leads) > -verify.margin(leads)

    page.concludes("No, not on average.", filter_wins, task=[c.task, c.easy], P=[4, 30], bag=[1, 3])
