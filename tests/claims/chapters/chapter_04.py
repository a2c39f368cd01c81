import numpy as np

import rfe_utils as rfe
from rfe_utils import symbolic, verify

from ..explorers import in_order, opening, trains_as_drawn
from ..page import drawn
from ..prose import Down, Up
from ..search import POWER_LAWS, TASKS, decades, sizes
from ..tex import Over, upto
from . import SYMBOLS, gap
from .chapter_02 import wave


def hold(page, c):
    definition(page, c)
    two_members(page, c)
    larger_ridge(page, c)
    peaks(page, c)
    explorer(page, c)
    shares(page, c)
    parts = dict(Bias2=c.bias_squared, Var=c.variance)
    page.formula("4.2", parts | dict(E_K=c.law.total[2], K=c.K[2]), SYMBOLS)
    sums = dict(b=c.b, U=c.U, P=c.P, gamma_2=1 - c.U / c.bias_squared, E_1=c.single)
    page.formula("4.3", parts | sums, SYMBOLS | dict(gamma_2=1 - symbolic.U / symbolic.bias))
    page.scope("gives another feedback", parts | sums, SYMBOLS)

    checks = [
        (c.measured[..., 0], c.by_width.bias, c.allowance),
        (c.measured[..., 1], c.by_width.variance, c.allowance + c.few_modes),
        (c.simulated, c.law.total, c.usual),
        (c.steps, 1, c.usual),
        (c.sixteen - c.foretold, c.foretold.mean(), 0),
        (c.two - c.given_back.values, c.given_back.mean().item(), 0),
    ]
    widest = max(np.max(verify.margin(trials) / theory + allowance) for trials, theory, allowance in checks)
    page.says("no check allows over #%", Up(widest))
    bias, variance, law = (Up(gap(trials.mean(axis=0), theory).max()) for trials, theory, _ in checks[:3])
    page.says("bias within #%, variance within #%", bias, variance)
    page.says("the risk of K members, the largest gap is #%", law.value)

    mean = c.measured.mean(axis=0)
    page.shows("the variance peaks near N = P", c.widths[mean[:, 1].argmax()] == c.P)
    page.shows("the bias has no peak", np.diff(c.by_width.bias) > 0)
    page.says("the risks of # and of # members should foretell the risk of #", *c.on_digits.K.values)
    page.says("the parts that # members show should give back the risk of #", *c.on_digits.K.values[[-1, 0]])
    page.says("$M = KN = #$", 1024)
    page.scope("theory only, at the best ridge", M=1024, K=c.splits[-1], N=1024 / c.splits[-1])
    page.cites("a kernel matrix of 30,000 images")
    for best in c.tuned.values():
        page.shows("the bias rises (left)", np.diff(best.bias[:, 3:]) > 0)
        page.shows(
            "keeps the ensemble's variance small", best.variance / c.splits < 0.1, best.variance.max() > 0.25
        )
    cifar = c.tuned["CIFAR-10"]
    rises = [part[-1, -1] - part[-1, 0] for part in (cifar.bias, cifar.variance / c.splits)]
    page.says("at P = #, # members move Bias² by # and Var/K by #", c.sample_sizes[-1], c.splits[-1], *rises)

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


def two_members(page, c):
    g, a, y = (np.squeeze(each) for each in c.training_set(targets=1))
    pair = [c.draw_features(c.N) for _ in range(2)]
    fits = [c.fit(A, g, y) for A in pair]
    f_bar = np.mean([c.fit(c.draw_features(c.N), g, y) for _ in range(3)], axis=0)
    error = np.mean(fits, axis=0) - a
    page.scope("The ensemble's error is", f=fits, f_bar=f_bar, f_star=a, K=2, k=upto(2), values=[error])
    errors = [y[0] - g[0] @ fit for fit in fits]
    page.scope(
        "with the same mean",
        y=y[0],
        x=g[0],
        f_bar=lambda x: np.mean(fits, axis=0) @ x,
        values=[np.mean(errors)],
    )

    kappa_1 = c.ridge / (c.P - c.b - c.d)
    Q, Q_prime = (A.T @ np.linalg.solve(A @ A.T + kappa_1 * np.eye(c.N), A) for A in pair)
    # The examples' noise, from the residuals. With it the filter gives the trained fit exactly.
    xi, xi_prime = (kappa_1 / c.ridge * g.T @ (y - g @ fit) - (a - fit) for fit in fits)
    filters = dict(Q=Q, Q_prime=Q_prime, a=a, I=np.eye(c.modes))
    page.scope("There the fit was", **filters, xi_bar=xi, xi_bar_prime=xi_prime, values=fits)
    missed = [a - A.T @ rfe.ridge_path(A.T, a, kappa_1) for A in pair]
    page.scope("The two members miss", **filters, values=missed)
    modes = dict(a=a, q=c.q, t=upto(c.modes), noise_var=c.noise_var)
    page.scope("The product of the errors is", **modes, values=[c.task.sums(c.predicted.kappa).U])
    page.scope("By independence", **filters, b=c.b, tolerance=c.usual)


def matching_ridge(task, P, N, ridge):
    ensemble = rfe.risk(task, P=P, N=N, K=np.inf, ridge=ridge)
    b, d, _, _ = task.sums(ensemble.kappa)
    return ensemble, max(ensemble.kappa * (P - b - d), 0)


def larger_ridge(page, c):
    def matches(task, P, N, ridge):
        ensemble, larger = matching_ridge(task, P, N, ridge)
        wide = rfe.risk(task, P=P, N=np.inf, ridge=larger)
        return np.isclose(wide.total, ensemble.total, rtol=1e-4, atol=0), larger > ridge * (1 - 1e-4)

    page.concludes(
        "an infinite ensemble has the risk of one infinitely wide model, "
        "at a ridge that is at least as large",
        matches,
        task=TASKS,
        P=sizes(),
        N=sizes(),
        ridge=decades(1e-5, 100),
    )
    page.scope(
        "it is enough that they share",
        kappa=c.predicted.kappa,
        P=c.P,
        Df_1=c.b + c.d,
        ridge=c.ridge,
        values=[c.matching],
    )

    def share_of_kappa(task, P, N):
        ensemble, larger = matching_ridge(task, P, N, 0)
        return larger / ensemble.kappa

    free = dict(task=POWER_LAWS, small=sizes(1, 500), extra=sizes(1, 500), examples=20)
    page.concludes(
        "It is positive if $N$ is below both $P$ and the rank",
        lambda task, small, extra: share_of_kappa(task, small + extra, small) > 0.5,
        **free,
    )
    page.concludes(
        "If $N$ is above $P$ it is zero",
        lambda task, small, extra: share_of_kappa(task, small, small + extra) < 1e-6,
        **free,
    )

    def trained_over_wide(X, y, N, ridge, P=100, K=30):
        """In the world of these rows. Equation (4.2) takes K members to infinitely many."""
        _, larger = matching_ridge(rfe.plug_in_spectrum(X, y), P, N, ridge)
        H, risks = rfe.relu_kernel(X), []
        for rows in rng.integers(len(X), size=(20, P)):
            members = np.maximum(X @ rng.normal(0, np.sqrt(2 / X.shape[1] / N), (K, X.shape[1], N)), 0)
            fits = np.array([Phi @ rfe.ridge_path(Phi[rows], y[rows], ridge) for Phi in members])
            wide = H[:, rows] @ np.linalg.solve(H[np.ix_(rows, rows)] + larger * np.eye(P), y[rows])
            bias = np.mean((fits.mean(axis=0) - y) ** 2) - fits.var(axis=0, ddof=1).mean() / K
            risks.append([bias, np.mean((wide - y) ** 2)])
        return np.divide(*np.mean(risks, axis=0))

    rng, digits, narrow = np.random.default_rng(0), rfe.digits(), 6
    page.says("members with # ReLU features", narrow)
    page.concludes(
        "has over 1.2 times the risk of the wide model",
        lambda ridge: trained_over_wide(*wave(rng, 400), narrow, ridge) > 1.2,
        ridge=[1e-3, 0.1],
    )
    page.concludes(  # and on the digits, which have it, the equivalence meets chapter 2's bar
        "The equivalence with a larger ridge needs",
        lambda N: abs(trained_over_wide(digits.X[:400], digits.y[:400], N, 0.01) - 1) < 0.1,
        N=[narrow, 40],
    )


def peaks(page, c):
    def is_variance(task, P):
        """At a tiny ridge, members twice as wide have nearly the same bias and far less variance."""
        risk = rfe.risk(task, P=P, N=[P, 2 * P], ridge=1e-6 * P * rfe.risk(task, P=P, N=P, ridge=0).kappa)
        return risk.variance[0] > 100 * risk.variance[1], np.isclose(*risk.bias, rtol=0.1, atol=0)

    page.concludes(
        "is variance here, and averaging divides it", is_variance, task=POWER_LAWS, P=sizes(10), examples=30
    )
    page.scope("So the double-descent peak", N=c.widths[c.measured[..., 1].mean(axis=0).argmax()], P=c.P)

    rank, noise_var, sizes_of = 100, 0.05, dict(N=400, ridge=1e-4)
    flat, P = rfe.spectrum(np.full(rank, 1 / rank), np.ones(rank), noise_var), [80, 100, 125]
    risk = rfe.risk(flat, P=P, **sizes_of)
    page.says(
        r"Take # equal modes that share a power of #, with $\sigma^2 = #$, $N = #$ and a ridge of #.",
        rank,
        flat.eigenvalues @ flat.weights**2,
        noise_var,
        *sizes_of.values(),
    )
    page.says("from # to # to #, the risk goes from # up to # and down to #.", *P, *risk.total)
    page.says("At the top, over #% of it is bias", Down(risk.bias[1] / risk.total[1]))
    below, one, many, above = (
        rfe.simulate(flat, P=P, K=K, **sizes_of, trials=15, seed=0).mse.mean().item()
        for P, K in [(80, 4), (100, 1), (100, 4), (125, 4)]
    )
    page.shows("Averaging does not remove every peak", many > 0.9 * one, many > 2 * max(below, above))


def explorer(page, c):
    move, start = in_order(c.explorer), opening(c.explorer)
    (bias, averaged, _), (risk, floor) = move()
    page.says("the task of Figure 4.1, but only # examples", c.few_samples)
    page.shows(
        "the task of Figure 4.1",
        np.allclose(risk.y, rfe.risk(c.task, P=c.few_samples, K=risk.x, **start).total),
    )
    page.says("on the peak, at $N = #$ and a ridge of #", start["N"], start["ridge"])
    peak = max(c.explorer._sliders["N"].values, key=lambda N: drawn(c.explorer, N=N)[0][1].y[0])
    page.shows("It opens on the peak", peak == start["N"])
    page.shows("the variance towers over the bias", averaged.y[0] > 10 * bias.y[0])
    page.shows(
        r"halves $\mathrm{Var}/K$",
        np.allclose(averaged.y[4::4] / averaged.y[:-4:4], 0.5),
        np.isclose(risk.x[4], 2),
    )
    page.shows("at first it nearly halves the risk too", risk.y[4] < 0.55 * risk.y[0])
    page.shows("levels off at the bias", np.isclose(floor.y, bias.y), risk.y[-1] < 1.1 * floor.y)

    def share(**step):
        """Where the text points, the two parts are far enough apart to see, and the legend has the share."""
        (bias, averaged, _), (risk, _) = move(**step)
        share = averaged.y[0] / risk.y[0]
        assert np.mean(abs(np.log(averaged.y / bias.y)) > np.log(1.5)) > 0.9
        assert c.draw_averaging(**start | step)[0].curves[2].label.startswith(f"{share:.0%} of")
        return share

    page.says(
        "the variance is #% of one member's risk at $N = #$, #% at $N = #$ and #% at $N = #$",
        *[value for N in (200, 400, 1600) for value in (share(N=N), N)],
    )
    page.says(
        "go back to $N = #$ and raise the ridge to #, which leaves it #%", 100, 1, share(N=100, ridge=1)
    )

    kappa = rfe.risk(c.task, P=c.few_samples, N=60, ridge=0.3).kappa
    allowance = verify.finite_size(c.task, P=c.few_samples, N=60, kappa=kappa) + 1 / c.task.sums(kappa).d
    trained = [curve.label for curve in c.train_averaging(0, 3200, 1)[0]]
    page.shows(
        "*Train* measures both parts",
        trained == ["Bias²", "Var/K"],
        trains_as_drawn(c.explorer, allowance, N=60, ridge=0.3),
    )


def shares(page, c):
    widest = c.explorer._sliders["N"].values[-1]
    easy = dict(alpha=2.5, r=1.3)
    risk = rfe.risk(rfe.power_law(**easy, modes=c.modes), P=c.few_samples, N=widest, ridge=1e-4)
    page.says(r"($\alpha = #$ and $r = #$)", *easy.values())
    page.says(
        "at $N = #$ and the small ridge the variance is still over #%",
        widest,
        Down(risk.variance / risk.total),
    )

    def from_bias(task, P, M, K):
        best = rfe.optimal_risk(task, P=P, N=[M, M / K], K=[1, K])
        return (np.diff(best.bias) / np.diff(best.total)).item()

    page.concludes(
        "members with far fewer features than examples lose mainly through their bias",
        lambda task, P, M, surplus: from_bias(task, P, M, max(2, M * surplus / P)) > 0.5,
        task=[rfe.load_task(verify.stored(f"task-{name}")) for name in ("cifar10", "mnist")],
        P=[128, 1024, 8192],
        M=[256, 1024, 4096],
        surplus=[4, 32],
    )
    cifar = c.tuned["CIFAR-10"]
    of_variance = 1 - np.diff(cifar.bias[0, :2]) / np.diff(cifar.total[0, :2])
    page.says("at $P = #$, it is #% of the cost of the first split", c.sample_sizes[0], of_variance.item())
    page.shows(
        "the variance can matter more even for narrow members",
        from_bias(rfe.power_law(1.5, 1.2), P=10**5, M=1024, K=16) < 0.5,
    )
