from types import SimpleNamespace

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import in_order, trains_as_drawn
from ..page import drawn, settings
from ..search import ALPHAS, POWER_LAWS, SOURCES, TASKS, decades, sizes
from ..tex import upto
from . import gap
from .chapter_03 import LeftOut


def hold(page, c):
    formula(page, c)
    one_member(page, c)
    other_members(page, c)
    descent(page, c)
    explorer(page, c)
    solutions(page, c)


def symbols(c):
    sums = dict(b=c.b, d=c.d, U=c.U, V=c.V, Df_1=np.sum(c.q), Df_2=np.sum(c.q**2), q=c.q)
    task = dict(eta=c.eta, w_bar=c.task.weights, noise_var=c.noise_var, t=upto(c.modes))
    return dict(P=c.P, N=c.N, ridge=c.ridge, kappa=c.kappa, rho=c.rho, gamma_1=c.gamma_1) | sums | task


def formula(page, c):
    values = symbols(c)
    for name in ("3.8", "3.10", "3.11"):
        page.formula(name, **values, E_1=c.single_risk)
    page.scope("A member learns the fraction", **values)
    page.scope("The terms in", **values)
    page.scope("The paper writes", **values, tf_1=(c.U + c.V - c.noise_var) / c.kappa)

    kappa, kappa_1 = c.kappa_t, c.kappa_t * (c.width - c.q_t) / c.width
    one_mode = dict(kappa=kappa, kappa_1=kappa_1, N=c.width, q=c.q_t, Df_1=c.q_t, Df_2=c.q_t**2, d=c.partly)
    page.formula(
        r"\rho =",
        **one_mode,
        rho=(c.width - c.q_t) / (c.width - c.q_t**2),
        partial=lambda f: sp.diff(f, kappa),
    )
    page.scope(
        "In the same way", **one_mode, values=[-kappa * c.q_t.diff(kappa), (c.width * kappa_1).diff(kappa)]
    )


def one_member(page, c):
    """Within three times the scatter that the chapter measured for one draw."""
    case, theory, run, Q = c.problems[200], c.predictions[200], c.example, c.example_filter
    scatter, kappa_1, S = c.steps[200].std(), theory.kappa_1, run.A @ run.A.T
    b, d, U, V = case.task.sums(rfe.risk(case.task, P=case.P, N=case.N, ridge=case.ridge).kappa)
    rho = 1 - d / (case.N - b)
    on_modes, on_features = np.eye(len(Q)), np.eye(case.N)
    features = dict(Q=Q, a=run.a, I=on_modes, b=b, d=d, U=U, V=V, rho=rho, noise_var=c.noise_var)
    page.formula("3.9", **features, tolerance=3 * scatter.iloc[0], right_sides=[theory.missed, theory.square])
    # One mode with unlimited features shows misprints that a member's scatter would hide.
    q = c.q[20]
    lone = dict(Q=q, I=1, a=1, rho=1, noise_var=0, U=(1 - q) ** 2, V=q * (1 - q), b=q**2, d=q * (1 - q))
    page.formula("3.9", **lone, tr=lambda number: number)
    page.formula(
        r"\operatorname{tr} Q(", **features, tolerance=3 / np.sqrt(d), right_sides=[rho * d, rho * V]
    )

    def filter_at(ridge):
        return run.A.T @ np.linalg.solve(S + ridge * on_features, run.A)

    step, unfiltered = 1e-4, kappa_1 * np.linalg.inv(run.A.T @ run.A + kappa_1 * on_modes)
    slope = (filter_at(kappa_1 * np.exp(-step)) - filter_at(kappa_1 * np.exp(step))) / (2 * step)
    missed = run.a - Q @ run.a
    known = [c.noise_var + missed @ missed, c.noise_var + run.a @ missed, slope, unfiltered, U + V, b + d]
    page.scope("First give the member unlimited examples", **features, values=known)
    page.scope("Since", **features, q_t=c.q[20], values=known, tolerance=3 * scatter.iloc[0])

    xi_bar = run.xi.mean(axis=0)
    examples = dict(
        vars(run), phi=run.Phi, i=upto(case.P), P=case.P, ridge=case.ridge, kappa_1=kappa_1, S=S, Q=Q
    )
    examples |= dict(G_without=LeftOut(run.Phi, case.ridge), xi_bar=xi_bar, I=on_features)
    G = np.linalg.inv(run.Phi.T @ run.Phi + case.ridge * on_features)
    row = upto(case.P).typical - 1
    examples |= dict(G=G, values=[run.y[row] - run.Phi[row] @ run.w])
    page.scope("with these objects", **examples, tau=np.sum(S * G))
    page.scope("be the weights fitted without", **examples)
    page.formula(r"\lambda w =", **examples)
    tau = case.P * kappa_1 / case.ridge - 1
    epsilon = (run.y - run.Phi @ run.w) / run.e * (1 + tau) - 1
    page.scope("every such denominator", **examples | dict(tau=tau, values=[1 + tau, kappa_1 / case.ridge]))
    page.shows("a small relative error", np.mean(epsilon**2) < 0.02)
    page.formula(r"\kappa_1 w", **examples, epsilon=epsilon)
    page.formula("e_i = ", **examples, noise=run.y[row] - run.g[row] @ run.a)
    page.formula("g_i", **examples)

    # These two follow exactly from the weights that step 4 puts in place of the trained ones.
    solved = np.linalg.solve(S + kappa_1 * on_features, run.A @ (run.a + xi_bar))
    page.scope("Steps 2 and 3 then say", **examples | dict(w=solved))
    moved = np.sqrt(run.risk * (c.steps[200]["step 2"].max() - 1))
    page.formula(r"A^\top w", **examples, tolerance=moved, right_sides=[Q @ (run.a + xi_bar)])
    page.scope("the fit misses", **examples | dict(I=on_modes, values=[run.a - solved @ run.A]))
    page.says("Here $P = #$ and $N = #$", case.P, case.N)
    page.says("a good step gives #", c.steps[200].mean().mean())
    small = c.steps[50]
    allowed = verify.margin(small) + c.predictions[50].allowance
    page.shows("Each step is right on average", abs(small.mean() - 1) < allowed)

    move = (run.w - run.w_without[row]) @ run.A
    feedback = dict(gamma_1=theory.square / case.P, values=[move, c.feedback])
    page.scope("A shortcut that fails", **examples | feedback)
    page.names("A shortcut that fails.")


def other_members(page, c):
    def trained(alpha, r, noise_var, N, ridge):
        task = rfe.power_law(alpha, r, 200, noise_var)
        case = SimpleNamespace(
            task=task, eta=task.eigenvalues, P=60, N=N, ridge=ridge * 60 * task.eigenvalues[60]
        )
        theory = c.predict(case)
        for run in (c.train(case) for _ in range(10)):
            yield (
                case,
                theory,
                run,
                run.A.T @ np.linalg.solve(run.A @ run.A.T + theory.kappa_1 * np.eye(N), run.A),
            )

    def acts_as_noise(**setting):
        """The filtered noise explains most of how the fit strays from its mean."""
        strays, explained = np.transpose(
            [(run.w @ run.A - Q @ run.a, Q @ run.xi.mean(axis=0)) for _, _, run, Q in trained(**setting)],
            (1, 0, 2),
        )
        return np.sum((strays - explained) ** 2) < 0.2 * np.sum(strays**2)

    def differentiates(**setting):
        runs = list(trained(**setting))
        case, theory, _, _ = runs[0]
        b, d, _, _ = case.task.sums(rfe.risk(case.task, P=case.P, N=case.N, ridge=case.ridge).kappa)
        ratios = [np.trace(Q - Q @ Q) / (d * (case.N - b - d) / (case.N - b)) for *_, Q in runs]
        return abs(np.mean(ratios) - 1) < verify.margin(ratios) + theory.allowance

    free = dict(
        alpha=ALPHAS, r=SOURCES, noise_var=[0, 0.01, 1], N=[15, 40, 150], ridge=decades(0.1, 100), examples=12
    )
    page.concludes("the examples act as noise on the target", acts_as_noise, **free)
    page.concludes("Assume that eq. (3.6) may be differentiated", differentiates, **free)


def descent(page, c):
    largest = gap(c.simulated.mean("trial"), c.predicted.total).max()
    page.says("descent at P = #, the largest gap is #%", c.P, largest)
    peak = c.simulated.mean("trial").values
    at = list(c.widths).index(c.P)
    page.shows(
        "peaks where the number of features equals", peak[2:, 0].argmax() + 2 == at, np.diff(peak[at]) < 0
    )
    page.shows("the mean risk is infinite", np.isinf(rfe.risk(c.task, P=c.P, N=c.P, ridge=0).total))
    learned = sum(c.task.sums(rfe.risk(c.task, P=c.P, N=c.P, ridge=1e-20).kappa)[:2])
    page.scope("With almost no ridge", P=c.P, N=c.widths[at], Df_1=learned)

    def peaks(task, P):
        return (
            np.diff(rfe.risk(task, P=P, N=P * np.array([0.9, 0.99, 1.01, 1.1]), ridge=0).total)[::2] * [1, -1]
            > 0
        )

    page.concludes(
        "rises to a peak as $N$ nears $P$, and falls beyond it", peaks, task=POWER_LAWS, P=sizes(10)
    )
    flat = np.diff(rfe.risk(rfe.spectrum(np.ones(500), np.ones(500)), P=c.P, N=[1, 2], ridge=0).total)
    first, swamped = (
        np.diff(rfe.risk(rfe.power_law(c.alpha, c.r, noise_var=noise), P=c.P, N=[1, 2], ridge=0).total)
        for noise in (c.noise_var, 100)
    )
    page.shows("If a few strong modes hold much of the power", first < 0, swamped > 0, flat > 0)


def explorer(page, c):
    for setting in settings(c.explorer):
        ((unlearned, limited, risk),) = drawn(c.explorer, **setting)
        page.shows("The lowest curve is $U$", unlearned.y < limited.y, limited.y < risk.y)
        if setting["ridge"] == 1e-5:
            page.shows("the peak is all in that last factor", np.diff(limited.y) < 0)

    move = in_order(c.explorer)
    ((before, limited, risk),) = move()
    peak = risk.y[risk.x == c.P]
    page.shows(
        "the peak is all in that last factor", np.diff(limited.y) < 0, peak > 3 * risk.y[risk.x < c.P].min()
    )
    ((unlearned, _, melted),) = move(ridge=1)
    page.shows("the peak melts away, while $U$ rises", np.diff(melted.y) < 0, unlearned.y > 1.25 * before.y)
    ((_, noisy_limited, noisy),) = move(ridge=1e-4, noise_var=c.noise_var)
    page.shows(
        "the task of Figure 3.4 but a tenth of its noise",
        np.allclose(noisy.y, rfe.risk(c.task, P=c.P, N=noisy.x, ridge=1e-4).total),
        np.isclose(c.explorer._sliders["noise_var"].start, c.noise_var / 10),
    )
    page.shows("sets the curves further apart", limited.y / before.y > noisy_limited.y / move()[0][0].y)

    far = c.draw_parts(1e-4, 5000, 0.05)[0].curves[-1]
    assert far.x[0] < 5000 < far.x[-1] and 5000 in far.x
    noisier, N = rfe.power_law(c.alpha, c.r, c.modes, 0.02), c.widths_around(250, every=8)
    allowance = verify.finite_size(noisier, P=250, N=N, kappa=rfe.risk(noisier, P=250, N=N, ridge=0.01).kappa)
    assert trains_as_drawn(c.explorer, allowance, ridge=0.01, P=250, noise_var=0.02)


def solutions(page, c):
    b, d, U, V = c.pure_noise.sums(c.least_squares.kappa)
    rho = (25 - b - d) / (25 - b)
    least_squares = dict(P=40, N=25, noise_var=0.3, U=U, Df_1=b + d, gamma_1=(b + (1 - rho) * d) / 40)
    page.scope("Let the labels be pure noise", **least_squares, E_1=c.least_squares.total)
    page.shows(r"$V = 0$", abs(V) < 1e-12, abs(rho) < 1e-9)

    values = symbols(c)
    page.formula(r"\Delta", **values, Delta=c.single_risk - c.swapped.total)

    def sums(task, P, N, ridge):
        ours, swapped = rfe.risk(task, P=[P, N], N=[N, P], ridge=[ridge, ridge * N / P]).total
        return task.sums(rfe.risk(task, P=P, N=N, ridge=ridge).kappa), ours, swapped

    def sign_decides(task, N, surplus, ridge):
        (b, d, U, V), more_examples, more_features = sums(task, N * surplus, N, ridge)
        return np.isclose(more_examples, more_features, rtol=1e-9, atol=0) or (
            more_examples < more_features
        ) == (b * U > d * V)

    def noise_decides(alpha, r, N, ridge):
        _, more_examples, more_features = sums(rfe.power_law(alpha, r, noise_var=1e4), 2 * N, N, ridge)
        return more_examples < more_features

    ridges = decades(1e-6, 1)
    page.concludes(
        "better to have the examples in the majority if $bU > dV$, and the features if $bU < dV$",
        sign_decides,
        task=TASKS,
        N=sizes(),
        surplus=st.floats(1.1, 30),
        ridge=ridges,
    )
    page.concludes(
        "enough of it always favours the examples",
        noise_decides,
        alpha=ALPHAS,
        r=SOURCES,
        N=sizes(),
        ridge=ridges,
        examples=20,
    )
    page.scope("examples in the majority if", **values)
    page.shows("Scarce examples amplify", c.single_risk < c.swapped.total)

    smooth, *_ = sums(c.smooth, c.P, c.N, c.ridge)
    page.scope(
        "and the features if",
        **smooth._asdict(),
        q=c.q[0],
        q_t=c.q[0],
        values=[c.kappa / (c.eta[0] + c.kappa)],
    )
    page.says(r"with $r = #$ and $\sigma^2 = #$", c.smooth_law["r"], c.smooth.noise_var)
    page.says(
        "Noise is #% of $U$, yet $bU/(dV)$ is #.",
        c.smooth.noise_var / smooth.U,
        smooth.b * smooth.U / (smooth.d * smooth.V),
    )
    page.says(
        "win: # of them on # examples have the risk #, against #",
        c.contest["N"][1],
        c.contest["P"][1],
        c.more_features,
        c.more_examples,
    )
    page.shows(
        "The features win", c.more_features < c.more_examples, 5 * (smooth.U - c.smooth.noise_var) < smooth.V
    )
