import mpmath
import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rfe_utils as rfe
from rfe_utils import symbolic as sym
from rfe_utils import verify

from ..explorers import in_order, trains_as_drawn
from ..page import drawn, settings
from ..prose import Down, Up
from ..search import BLOCKS, NOISES, POWER_LAWS, RIDGES, TASKS, decades, sizes
from . import SYMBOLS, gap, ties, two_shapes

# More examples can lower B, C or N₀ by less than a float resolves.
PRECISE = mpmath.mp.clone()
PRECISE.dps = 80
PARTS = sp.lambdify([sym.b, sym.d, sym.U, sym.V, sym.P], [sym.B, sym.C, sym.N_0])
NO_TARGET = st.builds(rfe.spectrum, st.just([1.0, 0.1]), st.just([0.0, 0.0]), NOISES)


def hold(page, c):
    page.statement("Theorem 4.1 (more is better)", st.just(ties()) | two_shapes(), examples=40)
    page.statement("Proposition 2 (the closed form)", at_one_kappa(), examples=60)
    proofs(page, c)
    members(page)
    growth(page, c)
    explorer(page, c)
    images(page, c)
    solutions(page, c)


def copying_ridge(task, kappa, P, N):
    """Eq. (3.7), or no ridge where κ is out of reach."""
    learned = sum(task.sums(kappa)[:2])
    return kappa * np.maximum(P - learned, 0) * np.maximum(1 - learned / N, 0)


@st.composite
def at_one_kappa(draw):
    """The κ of a drawn ridge, for the drawn sizes and for smaller ones, which may not allow it."""
    task = draw(POWER_LAWS | BLOCKS | NO_TARGET)
    P, N, K = draw(sizes()), draw(sizes()), draw(sizes(1, 64))
    P += 0.5  # off the pole at P = N, and at P = D
    ridge = draw(RIDGES | st.sampled_from([0, np.inf]))
    kappa = rfe.risk(task, P=P, N=N, ridge=ridge).kappa
    shapes = [(P, N, ridge)]
    if 0 < kappa < np.inf:
        sums = task.sums(kappa)
        smaller = [(1.1 + P / np.pi, N), (P, 1.1 + N / np.pi)]
        shapes += [(*shape, copying_ridge(task, kappa, *shape)) for shape in smaller]
    elif kappa == 0:
        sums = task.eigenvalues.size, 0, task.noise_var, 0
    else:
        sums = 0, 0, rfe.risk(task, P=P, N=N, ridge=ridge).total, 0
    b, d, U, V = (PRECISE.mpf(float(each)) for each in sums)
    target = np.linalg.norm(task.weights) if hasattr(task, "weights") else 1  # only compared with zero
    symbols = dict(task=task, w_bar=target, kappa=kappa, b=b, d=d, U=U, V=V, Df_1=b + d, K=K)
    risks = rfe.risk(task, K=K, **dict(zip(["P", "N", "ridge"], np.transpose(shapes), strict=True))).total
    return tuple(
        symbols
        | dict(P=P, N=N, E_K=risk, P_prime=factor * P)
        | dict(zip(["B", "C", "N_0"], PARTS(b, d, U, V, P), strict=True))
        | dict(zip(["B_prime", "C_prime", "N_prime_0"], PARTS(b, d, U, V, factor * P), strict=True))
        for (P, N, _), risk in zip(shapes, risks, strict=True)
        for factor in (0.9, 1.001, 30)
    )


def proofs(page, c):
    for name in ["E^1 =", "5.1", "5.2", "B = U +"]:
        page.formula(name, **SYMBOLS)
    page.says("# hurt of # enlargements", c.hurt["tuned"], 3 * c.random_tasks)

    P, N = c.large.values()
    kappa = c.sharp.kappa
    at_best = dict(zip([sym.b, sym.d, sym.U, sym.V], c.task.sums(kappa), strict=True))
    at_best |= {sym.P: P, sym.N: N, sym.K: 2}
    named = {name: float(value.subs(at_best)) for name, value in SYMBOLS.items()}
    named |= dict(ridge=c.sharp.ridge, kappa=kappa, kappa_0=rfe.risk(c.task, P=P, N=N, ridge=0).kappa)
    ceiling = sum(c.task.sums(named["kappa_0"])[:2])
    spare_examples = P * named["U"] / c.sharp.bias
    spare_features = named["C"] / c.sharp.variance
    page.scope("for the **tuned risk**", **named, values=[ceiling])
    page.scope("are constants", **named, values=[P * named["d"] / (1 - named["rho"])])
    page.scope("Let $\\bar w \\ne 0$, and fix", **named, values=[ceiling])
    page.scope("Think of $N_0$", **named, values=[spare_features, spare_examples])
    page.scope(
        "The denominator above is",
        **named,
        values=[spare_examples * spare_features, c.sharp.variance, spare_examples],
    )
    page.scope("These and $N_0$", **named, values=[named["Df_1"], named["d"] / spare_examples, ceiling])

    eta, huge = c.task.eigenvalues, rfe.risk(c.task, P=P, N=N, ridge=1e12).kappa
    page.scope("the behaviour at large", q_t=sum(c.task.sums(huge)[:2]), eta_t=eta.sum(), kappa=huge)
    page.scope("the drop in $U$", epsilon=c.task.sums(huge)[1] / eta.sum(), kappa=huge)

    def learning_helps(task, P, N, K):
        best = rfe.optimal_risk(task, P=P, N=N, K=K)
        return best.total < rfe.risk(task, P=P, N=N, K=K, ridge=np.inf).total

    page.concludes(
        "a little learning beats none", learning_helps, 20, task=POWER_LAWS, P=sizes(), N=sizes(), K=[1, 64]
    )


def members(page):
    def never_hurt(task, P, N, ridge):
        risk = rfe.risk(task, P=P + 0.5, N=N, K=[1, 2, 64], ridge=ridge)
        differ = risk.variance[0] > 1e-9 * risk.bias[0]
        steps = np.diff(risk.total)
        return steps < 0 if differ else steps <= 1e-12 * risk.total[0]

    def are_alike(rank, noise_var, P):
        """Trained, with widths on both sides of P."""
        task = rfe.power_law(1.5, 0.5, rank, noise_var)
        risks = rfe.simulate(
            task, P=P, N=[P - 5, P, P, 4 * P], K=[1, 1, 8, 2], ridge=0, trials=3, seed=0
        ).mse.values.reshape(3, 4)
        return np.allclose(risks, risks[:, :1], rtol=1e-6, atol=1e-9)

    def are_idle(task, P):
        return np.isclose(*rfe.optimal_risk(task, P=P, N=np.inf, K=[1, 8]).total, rtol=1e-9, atol=0)

    page.concludes(
        "more members never hurt at any ridge, and they help whenever the members differ",
        never_hurt,
        task=TASKS,
        P=sizes(),
        N=sizes(),
        ridge=st.just(0) | decades(1e-8, 1e4),
    )
    page.concludes(
        "More members then change nothing, and there is no peak",
        are_alike,
        rank=[1, 20],
        noise_var=[0, 0.05],
        P=[30, 64],
    )
    page.concludes("more members do nothing for infinitely wide ones", are_idle, 10, task=TASKS, P=sizes())


def growth(page, c):
    for source in c.sources:
        page.shows(
            "it peaks where samples equal features",
            [c.untuned[source, n].values.mean(axis=0).argmax() == 3 for n in "PN"],
        )
        page.shows(
            "they help whenever the members differ",
            c.mse[source, "K"].mean("trial").diff("ensemble")[:, :20] < 0,
        )
    page.shows("more examples or more features can hurt", c.hurt["fixed"] > 0)


def explorer(page, c):
    for setting in settings(c.explorer):
        for fixed, envelope in drawn(c.explorer, **setting):
            page.shows("never dips below the envelope", fixed.y >= envelope.y * (1 - 1e-9))
    move = in_order(c.explorer)
    for name, (_, envelope) in zip("PN", move(), strict=True):
        in_figure = rfe.optimal_risk(c.task, **c.sweeps[name]).total
        redrawn = envelope.y[np.isin(envelope.x, c.doublings)]
        page.shows("redraws the first two panels of Figure 5.1", np.allclose(redrawn, in_figure))
    for fixed, envelope in move(ridge=0.3):
        page.shows("touches it wherever this ridge is the best one", np.min(fixed.y / envelope.y) < 1.0001)

    def peak_shrinks(ridge, panel):
        curves = [move(ridge=ridge, K=K)[panel][0] for K in (1, 4, 16)]
        peaks = [curve.y[curve.x == c.size].item() for curve in curves]
        return np.diff(peaks) < 0, peaks[-1] < peaks[0] / 3

    page.concludes("watch the peak shrink", peak_shrinks, ridge=[1e-5, 1e-4, 1e-3], panel=[0, 1])

    grown = c.size * 2.0 ** np.arange(-3, 4)
    sizes = dict(P=np.array([grown, np.full(7, c.size)]), N=np.array([np.full(7, c.size), grown]))
    kappa = rfe.risk(c.task, **sizes, ridge=0.002).kappa
    allowance = verify.finite_size(c.task, **sizes, kappa=kappa).max(axis=0)
    assert trains_as_drawn(c.explorer, allowance, ridge=0.002, K=3)


def solutions(page, c):
    P, N, before = 50, 100, c.before
    page.formula(r"\lambda'", ridge_prime=c.copied.ridge, ridge=before.ridge, P=P, Df_1=c.learned)
    spare = before.ridge / before.kappa / (1 - c.learned / N)
    page.scope("the ridge is proportional to", P=P, Df_1=c.learned, values=[spare])
    page.says("$P = #$, $N = #$ and", P, N)
    page.shows("Take this chapter's", np.isclose(copying_ridge(c.noisy, before.kappa, P, N), before.ridge))
    page.says(r"$\lambda = #$. The risk is #.", before.ridge, before.total)
    page.says("where it is #. At the ridge $\\lambda'$, which is #,", c.kept.total, c.copied.ridge)
    page.says("it falls to **#**", c.copied.total)

    def copying_helps(task, P, N, K, ridge):
        old = rfe.risk(task, P=P, N=N, K=K, ridge=ridge)
        new = rfe.risk(task, P=2 * P, N=N, K=K, ridge=copying_ridge(task, old.kappa, 2 * P, N))
        return new.total < old.total

    page.concludes(
        "confirm that the risk falls",
        copying_helps,
        30,
        task=POWER_LAWS,
        P=sizes(),
        N=sizes(),
        K=[1, 8],
        ridge=decades(1e-6, 10),
    )

    limits = {name: sp.limit(SYMBOLS[name], c.P, sp.oo) for name in ("B", "C", "N_0")}
    endless = SYMBOLS | limits | dict(E_K=sp.limit(sp.together(c.ensemble), c.P, sp.oo))
    page.formula("E^K = U", **endless)
    page.scope("Every term with", **endless, values=[sym.P * sym.U / sym.bias])


def images(page, c):
    page.says("we hold it to #%", c.bar)
    page.says("with # trials", c.by_P.trial.size)
    page.says("of the # ridges (top) and of the # ridges (bottom)", c.by_P.ridge.size, c.by_N.ridge.size)
    page.says("a fresh # of those", c.by_N.attrs["parameters"]["test_rows"])
    page.cites("Five of the", "we train on 40,000 images and [hold out another 10,000]")
    page.shows("it falls steadily", c.falls["mse"]["P"], c.falls["mse"]["N"])
    page.shows("both 0-1 losses also fall with samples", *(c.falls[loss]["P"] for loss in c.falls))

    steps = [
        np.diff([verify.at_best_ridge(run[loss]).mean("trial") for run in runs], axis=axis)
        for loss, axis in [("mse", 0), ("zero_one_vote", 1)]
        for runs in c.rows.values()
    ]
    assert all(abs(step).min() > 1e-12 for step in steps), "a tie would leave the counts to rounding"
    at_best = [gap(c.measured[name], c.predicted[name]).max() for name in "PN"]
    page.says("at the best ridge, the largest gap is #% against P and #% against N", *at_best)
    runs = [run.mse.mean("trial") for runs in c.rows.values() for run in runs]
    everywhere = max(gap(run.values.T, c.predict(run, run.ridge.values[:, None])).max() for run in runs)
    page.says("over all ridges, within #%", Up(everywhere))
    for loss, name in {"mse": "the tuned risk", "zero_one_vote": "the vote's loss"}.items():
        fell = c.falls[loss]["K"] if loss == "mse" else np.concatenate([c.falls[loss][size] for size in "PN"])
        page.says(f"{name} falls in # of # steps", fell.sum(), fell.size)

    P, by_P, by_N = c.by_P.P.values, np.array(c.measured["P"]), np.array(c.measured["N"])
    from_members, from_samples = (by_P[0] - by_P[-1])[:-6], by_P[0, :-6] - by_P[0, 6:]
    page.says(
        "# members of # features lower the tuned risk less than # times the samples",
        c.counts[-1],
        *np.unique(c.by_P.N),
        P[-1] / P[-7],
    )
    page.says("and with # samples", c.by_N.P)
    page.shows("That ranking is no law", [many < more for _, many, more in c.contests.values()])
    page.shows(
        "large only while they are few",
        from_members < from_samples,
        from_samples[0] > 10 * from_members[0],
        from_samples[-1] < 1.5 * from_members[-1],
    )
    page.shows(
        "narrow members but hardly wide ones",
        by_N[0, 1] - by_N[-1, 1] > 0.05,
        by_N[0, -1] - by_N[-1, -1] < 0.005,
    )
    singles = [rfe.optimal_risk(c.cifar, P=runs[0].P.values, N=runs[0].N.values) for runs in c.rows.values()]
    page.says(
        "at least #% of a tuned member's risk", Down(min((one.bias / one.total).min() for one in singles))
    )
