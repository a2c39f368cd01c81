import numpy as np
import sympy as sp

import rfe_utils as rfe
from rfe_utils import verify

from ..page import drawn, settings
from ..prose import Up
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
    warm_up_and_lemma(page, c)
    fixed_point(page, c)
    risk(page, c)
    explorer(page, c)


def warm_up_and_lemma(page, c):
    warm = dict(m=c.m, D=c.D, z=c.z, phi=c.phi, i=upto(c.m), I=np.eye(c.D))
    real = dict(warm, G=c.G, G_without=LeftOut(c.phi, c.z), tau=np.trace(c.G))
    for name in [r"G = \Big", "D = z", r"\phi_i^\top G \phi_i", "3.4"]:
        page.formula(name, **real)
    page.inline(r"G^{-1} = G_{-i}", "I = zG", r"\tau = \operatorname{tr} G", **real)
    page.formula(r"D \simeq", **warm, tau=c.tau)
    page.formula(r"p(\mu)", **warm, p=c.density, mu=0.7)
    page.formula(r"q = \frac{1}", **warm, q=c.kept, z_tilde=c.raised_ridge(np.ones(c.D), c.m, c.z))
    page.inline("q = 1 -", **warm, q=c.kept, tau=c.tau)
    page.says("With only # vectors for each dimension", c.m / c.D)
    page.says("true value of # (left)", c.spectra.mean())
    page.says("Here $m = #$ and $D = #$", c.m, c.D)

    case = c.problems[50]
    z_tilde = c.raised_ridge(case.eta, case.P, case.ridge)
    S, G = np.diag(case.eta), np.diag(z_tilde / (case.eta + z_tilde)) / case.ridge
    lemma = dict(m=case.P, z=case.ridge, z_tilde=z_tilde, S=S, G=G, I=np.eye(len(S)), tau=np.trace(S @ G))
    page.formula("3.3", **lemma)
    page.formula(r"I \simeq G", **lemma)
    page.inline(r"\tilde z = z(1", r"zG \simeq", r"z\tau = \tilde", r"m\tilde z =", **lemma)
    page.says("a good step gives #", c.lemma[200].mean().mean())
    small = c.lemma[50]
    page.shows("Each step is right on average", abs(small.mean() - 1) < verify.margin(small) + 2 / 50)
    page.shows("each scatters less at the larger size", c.lemma[200].std() < c.lemma[50].std())


def symbols(c):
    sums = dict(b=c.b, d=c.d, U=c.U, V=c.V, Df_1=c.df(1, c.kappa), Df_2=c.df(2, c.kappa), q=c.q)
    task = dict(eta=c.eta, w_bar=c.task.weights, noise_var=c.noise_var, t=upto(c.modes))
    return dict(P=c.P, N=c.N, ridge=c.ridge, kappa=c.kappa, rho=c.rho, gamma_1=c.gamma_1) | sums | task


def fixed_point(page, c):
    values = symbols(c)
    for name in ("3.1", "3.7", "3.8"):
        page.formula(name, **values)
    swapped = dict(P=c.N, N=c.P, ridge=c.swapped.ridge)
    page.formula("3.2", {}, swapped, **values, right_sides=[min(c.P, c.N)])
    kappa_1 = c.ridge / (c.P - c.df(1, c.kappa))
    page.formula("3.6", **values, kappa_1=kappa_1, Q=np.diag(c.q), Lambda=np.diag(c.eta), I=np.eye(c.modes))
    page.inline(
        r"\kappa_1 = \lambda", r"N\kappa_1 =", "b = ", "d = ", r"1 - \rho =", **values, kappa_1=kappa_1
    )

    case, A = c.problems[200], c.example.A
    S = A @ A.T
    solved = c.raised_ridge(np.linalg.eigvalsh(S), case.P, case.ridge)
    page.formula("3.5", kappa_1=solved, P=case.P, S=S, I=np.eye(case.N), ridge=case.ridge)
    small = dict(A=A, S=S, Q=c.example_filter, kappa_1=c.predictions[200].kappa_1)
    page.formula(r"Q = A^\top", **small, I=np.eye(case.N))
    page.formula("Q = I", **small, I=np.eye(A.shape[1]))

    noise_only = rfe.spectrum(np.ones(10), np.zeros(10), 1)
    exact = rfe.simulate(noise_only, P=20, N=5, ridge=0, trials=1000).mse.squeeze()
    page.shows(
        r"its mean risk is $\sigma^2 (P - 1)/(P - N - 1)$", abs(exact.mean() - 19 / 14) < verify.margin(exact)
    )
    page.shows(
        r"will give $\sigma^2 P/(P - N)$", np.isclose(rfe.risk(noise_only, P=20, N=5, ridge=0).total, 20 / 15)
    )
    page.shows(
        "levels off as the ridge goes to zero",
        c.measured_kappa[:, 1].mean() < 1.01 * c.measured_kappa[:, 0].mean(),
    )
    page.formula(
        r"q = \frac{\min", P=40, N=25, D=100, eta=0.3, kappa=c.flat_kappa, q=0.3 / (0.3 + c.flat_kappa)
    )
    page.formula(r"\Delta", **values, Delta=c.single_risk - c.swapped.total)


def risk(page, c):
    values = symbols(c)
    for name in ("3.10", "3.11"):
        page.formula(name, **values, E_1=c.single_risk)
    kappa = c.kappa_t
    page.formula(
        r"\rho =",
        kappa=kappa,
        kappa_1=kappa * (c.width - c.q_t) / c.width,
        N=c.width,
        Df_1=c.q_t,
        Df_2=c.q_t**2,
        rho=(c.width - c.q_t) / (c.width - c.q_t**2),
        partial=lambda f: sp.diff(f, kappa),
    )

    # One trained member, within three times the scatter that the chapter measured for one draw.
    case, theory, run, Q, scatter = (
        c.problems[200],
        c.predictions[200],
        c.example,
        c.example_filter,
        c.steps[200].std(),
    )
    b, d, U, V = case.task.sums(rfe.risk(case.task, P=case.P, N=case.N, ridge=case.ridge).kappa)
    rho = 1 - d / (case.N - b)
    features = dict(Q=Q, a=run.a, I=np.eye(len(Q)), b=b, d=d, U=U, V=V, rho=rho, noise_var=c.noise_var)
    page.formula("3.9", **features, tolerance=3 * scatter.iloc[0], right_sides=[theory.missed, theory.square])
    page.formula(
        r"\operatorname{tr} Q(", **features, tolerance=3 / np.sqrt(d), right_sides=[rho * d, rho * V]
    )

    xi_bar = run.xi.mean(axis=0)
    examples = dict(
        vars(run), phi=run.Phi, i=upto(case.P), P=case.P, ridge=case.ridge, kappa_1=theory.kappa_1
    )
    examples |= dict(G_without=LeftOut(run.Phi, case.ridge), Q=Q, xi_bar=xi_bar)
    epsilon = (run.y - run.Phi @ run.w) / run.e * case.P * theory.kappa_1 / case.ridge - 1
    page.shows("change each by only a small fraction", np.mean(epsilon**2) < 0.02)
    page.formula(r"\lambda w =", **examples)
    page.formula(r"\kappa_1 w", **examples, epsilon=epsilon)
    page.formula("g_i", **examples)
    moved = np.sqrt(run.risk * (c.steps[200]["step 2"].max() - 1))
    page.formula(r"A^\top w", **examples, tolerance=moved, right_sides=[Q @ (run.a + xi_bar)])
    page.inline("e_i = y_i", r"\phi_i = A", **examples)
    page.says("Here $P = #$ and $N = #$", case.P, case.N)

    page.says("κ within #%", Up(gap(c.measured_kappa.mean(axis=0), c.predicted_kappa).max()))
    page.says("descent at P = #, within #%", c.P, Up(gap(c.simulated.mean("trial"), c.predicted.total).max()))
    peak = c.simulated.mean("trial").values
    at = list(c.widths).index(c.P)
    page.shows(
        "peaks where the number of features equals", peak[2:, 0].argmax() + 2 == at, np.diff(peak[at]) < 0
    )
    page.shows("the mean risk is infinite", rfe.risk(c.task, P=c.P, N=c.P, ridge=0).total == np.inf)


def explorer(page, c):
    for setting in settings(c.explorer):
        learned, affordable, point = drawn(c.explorer, **setting)[0]
        (crossing,) = np.flatnonzero(np.diff(learned.y > affordable.y))
        page.shows("They cross once", learned.x[crossing] <= point.x, point.x <= learned.x[crossing + 1])
        page.shows("the falling curve", np.diff(learned.y) < 0, np.diff(affordable.y) > 0)
    start, low, lowest = (drawn(c.explorer, ridge=ridge)[0][2] for ridge in (0.1, 1e-3, 1e-4))
    page.shows(
        r"watch $\kappa$ stop falling",
        lowest.x < 0.8 * start.x,
        lowest.x > 0.95 * low.x,
        lowest.y > 0.99 * 200,
    )
    page.shows(r"$\kappa$ falls again", drawn(c.explorer, ridge=1e-4, P=400)[0][2].x < lowest.x / 2)
