from functools import cache

import numpy as np
from hypothesis import strategies as st

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import in_order, trains_as_drawn
from ..page import drawn, settings
from ..prose import Up
from ..search import ALPHAS, TASKS, decades, sizes
from ..tex import upto
from . import gap


class LeftOut:
    """G without each row in turn, really inverted when asked for."""

    def __init__(self, rows, ridge):
        self.inverse = rows.T @ rows + ridge * np.eye(rows.shape[1])
        self.rows = rows

    def __getitem__(self, i):
        return np.linalg.inv(self.inverse - np.outer(self.rows[i], self.rows[i]))


def hold(page, c):
    warm_up(page, c)
    lemma(page, c)
    used_twice(page, c)
    one_solution(page, c)
    measurement(page, c)
    solutions(page, c)
    explorer(page, c)


def shrinkage(eta, m, z, draws=60):
    """The diagonal of zG in each draw. Its other entries have mean zero, by symmetry."""
    phi = np.random.default_rng(0).standard_normal((draws, m, eta.size)) * np.sqrt(eta)
    return z * np.linalg.inv(phi.mT @ phi + z * np.eye(eta.size)).diagonal(axis1=1, axis2=2)


def warm_up(page, c):
    plenty = rfe.risk(c.task, P=1e12, N=np.inf, ridge=1e10)
    naive = c.eta[0] / (c.eta[0] + plenty.kappa)
    page.scope("Which parts of the target", eta=c.eta[0], ridge=1e10, P=1e12, values=[naive])

    warm = dict(m=c.m, D=c.D, z=c.z, phi=c.phi, i=upto(c.m), I=np.eye(c.D))
    real = dict(warm, G=c.G, G_without=LeftOut(c.phi, c.z), tau=np.trace(c.G))
    for name in [r"G = \Big", "D = z", r"\phi_i^\top G \phi_i", "3.4"]:
        page.formula(name, **real)
    mean_inverse = np.linalg.inv(c.m * np.eye(c.D) + c.z * np.eye(c.D))
    largest = np.linalg.eigvalsh(c.phi.T @ c.phi / c.m)[-1]
    values = [np.trace(mean_inverse), np.linalg.eigvalsh(c.G)[0]]
    page.scope("What is its trace", **real, mu=largest, values=values)
    page.scope("exact: leave one out", **real)
    page.scope("By definition", **real)
    page.formula(r"D \simeq", **warm, tau=c.tau)
    page.formula(r"p(\mu)", **warm, p=c.density, mu=0.7)
    z_tilde = c.raised_ridge(np.ones(c.D), c.m, c.z)
    page.formula(r"q = \frac{1}", **warm, q=c.kept, z_tilde=z_tilde)
    w_bar = np.ones(c.D)
    learned = c.G @ c.phi.T @ (c.phi @ w_bar)
    page.scope("it turns the true weights", **real | dict(tau=c.tau), w_bar=w_bar, q=c.kept, values=[learned])
    page.scope(
        "would have given",
        **warm,
        q=c.kept,
        z_tilde=c.raised_ridge(np.zeros(1), c.m, c.z),
        values=[c.z / z_tilde],
    )
    page.says("With only # vectors for each dimension", c.m / c.D)
    page.says("true value of # (left)", c.spectra.mean())
    page.says("Here $m = #$ and $D = #$", c.m, c.D)
    page.names("degrees of freedom", "Leave one out.")

    def keeps_less(m, D, z):
        lost = shrinkage(np.ones(D), m, z, draws=400).mean(axis=1)
        return lost.mean() - verify.margin(lost) > z / (m + z)

    page.concludes("sampling acts as a larger ridge", keeps_less, m=[2, 10, 40], D=[8, 30], z=[0.01, 1, 10])


def lemma(page, c):
    eta = c.laws[50]
    m, z = 50, 25 * eta[50]
    z_tilde = c.raised_ridge(eta, m, z)
    S, G = np.diag(eta), np.diag(z_tilde / (eta + z_tilde)) / z
    solved = dict(m=m, z=z, z_tilde=z_tilde, S=S, G=G, I=np.eye(len(S)), tau=np.trace(S @ G))
    page.formula("3.3", **solved)
    page.formula(r"I \simeq G", **solved)
    page.scope("heuristic: one denominator for all", **solved)
    page.scope("exact: solve", **solved)
    page.says("a good step gives #", c.lemma[200].mean().mean())
    page.says("# modes for each vector", eta.size / m)
    small = c.lemma[50]
    page.shows("Each step is right on average", abs(small.mean() - 1) < verify.margin(small) + 2 / 50)
    page.shows("each scatters less at the larger size", c.lemma[200].std() < c.lemma[50].std())

    def sampled(m, D, decay, z):
        eta = np.arange(1.0, D + 1) ** -decay
        draws, z_tilde = shrinkage(eta, m, z), c.raised_ridge(eta, m, z)
        spare = m - np.sum((eta / (eta + z_tilde)) ** 2)
        chance = np.linalg.norm(verify.margin(draws)) / np.linalg.norm(draws.mean(axis=0))
        mean = np.diag(draws.mean(axis=0)) / z
        return dict(
            m=m, z=z, z_tilde=z_tilde, S=np.diag(eta), G=mean, I=np.eye(D), tolerance=chance + 1 / spare
        )

    scarce = np.mean(shrinkage(np.ones(30), 30, 1e-4, draws=400), axis=1)
    low, high = np.quantile(scarce, [0.1, 0.9])
    page.shows("so is Lemma 1 at a tiny ridge with as many vectors as dimensions", high > 5 * low)
    page.scope("to leave many vectors to spare", **solved, values=[m - np.sum((eta / (eta + z_tilde)) ** 2)])
    cases = st.builds(
        sampled,
        st.sampled_from([12, 50, 90]),
        st.sampled_from([3, 12, 50]),
        st.floats(0, 3),
        decades(1e-6, 100),
    )
    page.statement("Lemma 1 (sampling raises the ridge)", cases, examples=40)


def used_twice(page, c):
    """One small member, built from the definitions of chapter 2."""
    rng, P, N, modes = np.random.default_rng(0), 12, 7, 20
    eta, w_bar = c.eta[:modes], c.task.weights[:modes]
    Theta, Z = rng.standard_normal((P, modes)) * np.sqrt(eta), rng.standard_normal((N, modes))
    Phi, A, a = Theta @ Z.T / np.sqrt(N), Z * np.sqrt(eta / N), np.sqrt(eta) * w_bar
    g, S = Theta / np.sqrt(eta), A @ A.T
    inverted = Phi.T @ Phi + c.ridge * np.eye(N)
    kappa_1 = c.raised_ridge(np.linalg.eigvalsh(S), P, c.ridge)
    w = np.linalg.solve(S + kappa_1 * np.eye(N), A @ a)
    Q = np.linalg.solve(A.T @ A + kappa_1 * np.eye(modes), A.T @ A)
    member = dict(
        P=P, N=N, ridge=c.ridge, Lambda=np.diag(eta), w_bar=w_bar, Z=Z, A=A, a=a, S=S, Q=Q, kappa_1=kappa_1
    )
    page.scope("It helps to rescale", **member, theta=Theta[0], g=g[0])
    values = [inverted, np.linalg.solve(inverted, Phi.T @ Phi), a @ a - a @ Q @ a]
    examples = dict(g=g, phi=Phi, Phi=Phi, i=upto(P), I=np.eye(N), G=np.linalg.inv(inverted), w=w)
    page.scope(
        "three objects describe everything", **member, **examples, m=len(Phi), z=c.ridge, values=values
    )
    page.formula("3.5", **member, I=np.eye(N))
    page.formula(r"Q = A^\top", **member, I=np.eye(N))
    page.formula("Q = I", **member, I=np.eye(modes))

    learned = c.df(1, c.kappa)
    theory = dict(P=c.P, N=c.N, ridge=c.ridge, kappa=c.kappa, q=c.q, eta=c.eta, t=upto(c.modes))
    theory |= dict(
        Df_1=learned, Df_2=c.df(2, c.kappa), Q=np.diag(c.q), Lambda=np.diag(c.eta), I=np.eye(c.modes)
    )
    theory |= dict(kappa_1=c.kappa * (c.N - learned) / c.N)
    for name in ("3.1", "3.6", "3.7"):
        page.formula(name, **theory)
    swapped = dict(P=c.N, N=c.P, ridge=c.ridge * c.N / c.P)
    page.formula("3.2", {}, swapped, **theory, right_sides=[min(c.P, c.N)])
    page.scope("Now use Lemma 1 again", **theory, m=c.N, z=c.kappa * (c.N - learned))
    page.scope("puts a floor under", **theory, kappa_0=c.ridgeless, values=[min(c.P, c.N)])


def one_solution(page, c):
    def solved(task, P, N, ridge, factor, above):
        kappa = cache(lambda ridge: rfe.risk(task, P=P, N=N, ridge=ridge).kappa)
        reached = above * max(kappa(0), 1e-9)
        learned = sum(task.sums(reached)[:2])
        ridge_c = reached * max(P - learned, 0) * max(N - learned, 0) / N
        return dict(
            kappa=kappa,
            kappa_0=kappa(0),
            ridge=ridge,
            ridge_prime=factor * ridge + 1e-6,
            c=reached,
            ridge_c=ridge_c,
        )

    ridges, factors = st.just(0.0) | decades(1e-5, 100), st.sampled_from([2, 100, 0.5])
    cases = st.builds(solved, TASKS, sizes(), sizes(), ridges, factors, st.sampled_from([1.01, 30, 0.5]))
    page.statement(r"Proposition 1 (the ridge and $\kappa$ determine each other)", cases, examples=60)

    limits = dict(P=c.P, N=c.N, ridge=c.ridge, values=[min(c.P, c.N)])
    page.scope("Here are its limits", **limits, Df_1=c.df(1, c.ridgeless))
    page.scope("every mode is learned", **limits, kappa=c.wide, Df_1=c.df(1, c.wide))
    page.scope("| kernel ridge regression |", **limits | dict(ridge=1e9), kappa=c.stiff)


def measurement(page, c):
    noise_only = rfe.spectrum(np.ones(10), np.zeros(10), 1)
    trained = rfe.simulate(noise_only, P=20, N=5, ridge=0, trials=1000).mse.squeeze()
    exact, formula = 19 / 14, rfe.risk(noise_only, P=20, N=5, ridge=0).total
    page.shows("its mean risk is", abs(trained.mean() - exact) < verify.margin(trained))
    page.scope("is exactly solvable", P=20, N=5, noise_var=1, values=[6, exact, formula])

    def error_is_small(N, spare):
        P = N + 1 + spare
        return (P - 1) / spare / (P / (P - N)) - 1 < 1 / spare

    page.concludes(
        "at most about one over the number of examples to spare", error_is_small, N=sizes(), spare=sizes()
    )
    first, second = c.df(1, c.kappa), c.df(2, c.kappa)
    spare = 1 / (verify.finite_size(c.task, P=c.P, N=c.N, kappa=c.kappa) - 1 / (c.P - second))
    page.shows("and between", c.N - first < spare < c.N - second)
    page.scope(
        "It counts", P=c.P, N=c.N, Df_1=first, Df_2=second, values=[c.P - second, c.N - first, c.N - second]
    )
    measured = c.measured_kappa.mean(axis=0)
    page.shows("levels off as the ridge goes to zero", measured[1] < 1.01 * measured[0])
    page.says("κ within #%", Up(gap(measured, c.predicted_kappa).max()))

    rng, eta = np.random.default_rng(0), c.laws[50]
    lengths = np.exp(2 * rng.standard_normal((50, 1)))
    rows = rng.standard_normal((50, eta.size)) * np.sqrt(eta) * lengths / np.sqrt(np.mean(lengths**2))
    squares = np.linalg.svd(rows, compute_uv=False) ** 2
    z_tilde = c.raised_ridge(eta, 50, 0.1)
    page.shows(
        "That fails if a few examples are far longer",
        np.sum(squares / (squares + 0.1)) < 0.6 * np.sum(eta / (eta + z_tilde)),
    )


def solutions(page, c):
    flat = dict(P=40, N=25, D=100, eta=0.3, kappa=c.flat_kappa, q=0.3 / (0.3 + c.flat_kappa))
    page.formula(r"q = \frac{\min", **flat)
    page.scope("Take a flat spectrum", **flat, Df_1=sum(c.flat.sums(c.flat_kappa)[:2]), values=[25])

    def at(N, kappa):
        Df_1 = sum(c.infinite_task.sums(kappa)[:2])
        t = N // 60
        values = [t**-c.alpha, kappa ** (-1 / c.alpha)]
        return dict(P=4 * N / 3, N=N, kappa=kappa, Df_1=Df_1, t=t, eta_t=c.eta[t - 1], values=values)

    page.scope("Modes with", at(300, c.before), at(600, c.doubled), alpha=c.alpha, tolerance=0.01)

    def falls_by(alpha, smaller, surplus):
        before, after = rfe.risk(
            rfe.power_law(alpha, 0.5), P=[smaller, 2 * smaller], N=surplus * 2 * smaller, ridge=0
        ).kappa
        return np.isclose(before / after, 2**alpha, rtol=alpha / smaller)

    page.concludes(
        r"falls by the factor $2^\alpha$",
        falls_by,
        alpha=ALPHAS,
        smaller=sizes(30),
        surplus=[1, 9],
        examples=20,
    )


def explorer(page, c):
    for setting in settings(c.explorer):
        learned, affordable, point = drawn(c.explorer, **setting)[0]
        beside = ~np.isclose(learned.x, point.x, atol=0)
        page.shows("They cross once", ((learned.y > affordable.y) == (learned.x < point.x))[beside])
        page.shows("The falling curve", np.diff(learned.y) < 0, np.diff(affordable.y[affordable.y > 0]) > 0)

    move = in_order(c.explorer)
    start, own, low, lowest = (
        move(**step)[0][2] for step in [{}, *({"ridge": r} for r in (c.ridge, 1e-3, 1e-4))]
    )
    page.shows("draws this chapter's task", np.isclose(own.x, c.kappa), np.isclose(own.y, c.df(1, c.kappa)))
    page.shows(r"watch $\kappa$ stop falling", lowest.x < start.x / 5, lowest.x > 0.95 * low.x)
    page.scope("meets that curve's ceiling", P=c.P, N=c.N, values=[lowest.y.round()])
    wider, widest = (move(N=N)[0][2] for N in (120, 240))
    page.shows(r"$\kappa$ falls again", c.N < c.P, wider.x < 0.7 * lowest.x)
    page.shows("until $P$ is the ceiling", widest.x > 0.99 * wider.x, widest.y.round() == c.P)

    for P, N, ridge in [(5000, 5000, 1e-4), (1, 1, 1e6)]:
        learned, _, point = (panel := c.draw_fixed_point(P, N, ridge)[0]).curves
        assert learned.x[0] < point.x[0] < learned.x[-1] and point.y[0] < panel.ylim[1]
    sizes = dict(P=200, N=150)
    allowance = verify.finite_size(c.task, **sizes, kappa=rfe.risk(c.task, **sizes, ridge=0.2).kappa)
    assert trains_as_drawn(c.explorer, allowance, **sizes, ridge=0.2)
