import mpmath
import numpy as np
import sympy as sp
from hypothesis import strategies as st
from scipy.optimize import brentq

import rfe_utils as rfe
from rfe_utils import symbolic as sym
from rfe_utils import verify

from ..explorers import VISIBLE, apart, in_order, opening, trains_as_drawn
from ..page import drawn, settings
from ..search import ALPHAS, BLOCKS, NOISES, SOURCES, TASKS, decades, sizes
from ..tex import upto
from . import SYMBOLS, gap, tuned_risk

# The two terms of F can cancel, and floats would then leave only rounding to compare.
PRECISE = mpmath.mp.clone()
PRECISE.dps = 80
FINITE_RANK = st.builds(rfe.power_law, ALPHAS, SOURCES, sizes(2, 3000), NOISES) | BLOCKS
WIDTHS = decades(1.001, 1000)  # N/P
MEMBERS = st.sampled_from([2, 3, 8, 1000])
ROUNDING = 1e-9


def hold(page, c):
    page.statement("Proposition 4 (the paper's eq. 24)", near_the_kernel(c), examples=50)
    page.statement("Proposition 5 (near-optimality)", splits(), examples=25)
    no_ridge(page, c)
    expansion(page, c)
    guarantee(page, c)
    rule(page, c)
    explorer(page, c)
    merging(page, c)
    matching(page, c)
    solutions(page, c)


def learned(task, kappa):
    return sum(task.sums(kappa)[:2])


def split_and_whole(task, P, N, K):
    return rfe.optimal_risk(task, P=P, N=N, K=K), rfe.optimal_risk(task, P=P, N=K * N)


def near_the_kernel(c):
    """Each drawn task, with its noise and without, as λ and 1/N shrink together or one far ahead."""
    arguments = [c.kappa, sym.P, *c.Df.values(), *c.tf.values()]
    terms = sp.lambdify(arguments, [c.B, c.F, c.C])

    def case(task, P, K, lead):
        D = task.eigenvalues.size
        kappa = rfe.risk(task, P=P, N=np.inf, ridge=0).kappa
        q = task.eigenvalues / (task.eigenvalues + kappa)
        sums = {
            f"{name}_{j}": PRECISE.mpf(np.sum(weights * q**j))
            for name, weights in dict(Df=1, tf=task.weights**2).items()
            for j in (1, 2, 3)
        }
        symbols = dict(task=task, D=D, noise_var=task.noise_var, P=P, K=K, kappa_star=kappa, **sums)
        if D == P:  # eq. (7.3) is then 0/0
            return symbols
        kernel, F, C = terms(kappa, P, *sums.values())
        epsilon = np.array([1e-2, 1e-3, 1e-4])
        ridge = epsilon * min(lead, 1) * kappa * np.sum(q * (1 - q))
        N = P / epsilon * max(lead, 1)
        risk = rfe.risk(task, P=P, N=N, K=K, ridge=ridge).total
        left = risk - float(kernel) - ridge * float(F) - float(C) / (K * N)
        orders = abs(left) / epsilon**2  # two sizes give the constant, as one may fall on a zero of it
        is_bounded = orders[2] <= 10 * orders[:2].max() + ROUNDING * risk[2] / epsilon[2] ** 2
        remainder = second_order(ridge[0], N[0], left[0] if is_bounded else np.nan)
        return symbols | dict(F=F, E_K=risk[0], ridge=ridge[0], N=N[0], O=remainder)

    def cases(task, share, K, lead):
        P = max(round(share * task.eigenvalues.size), 1)
        return case(task, P, K, lead), case(rfe.spectrum(task.eigenvalues, task.weights), P, K, lead)

    shares = decades(0.01, 1) | st.just(0.9)  # P/D; beyond 1, every term is zero
    return st.builds(cases, FINITE_RANK, shares, sizes(1, 64), st.sampled_from([1, 1e-3, 1e3]))


def second_order(ridge, N, remainder):
    """O(...), for a remainder that was found to be of second order, if that is what the page says."""
    expected = sorted([ridge**2, ridge / N, 1 / N**2])
    return lambda *orders: remainder if np.allclose(sorted(orders), expected, atol=0) else np.nan


@st.composite
def splits(draw):
    """Members on both sides of N = P, against single models of their budget and of others."""
    task, P, K = draw(TASKS), draw(sizes(1, 500)) + 0.5, draw(st.just(1) | MEMBERS)
    widths = np.array([max(0.6 * P, 1), 1.001 * P, draw(WIDTHS) * P])
    budgets = K * widths * np.c_[[1, 1.7]]
    many, one = rfe.optimal_risk(task, P=P, N=widths, K=K), rfe.optimal_risk(task, P=P, N=budgets)

    def case(row, column):
        N, M, single = widths[column], budgets[row, column], one.total[row, column]
        risks, other_risk = {(P, N, K): many.total[column], (P, M, 1): single}, tuned_risk(task)
        return dict(task=task, P=P, N=N, K=K, M=M, Var_1=one.variance[row, column]) | dict(
            E_star=lambda *shape: risks[shape] if shape in risks else other_risk(*shape),
            slack=ROUNDING * single,
        )

    return tuple(case(*at) for at in np.ndindex(budgets.shape))


def no_ridge(page, c):
    P, N, K = c.P, c.some_N[1], c.some_K[1]
    member = rfe.risk(c.task, P=P, N=N, ridge=0)
    b, d, U, V = c.task.sums(member.kappa)
    sums = dict(P=P, b=b, d=d, U=U, V=V)
    page.formula("7.1", **sums, E_K=c.in_full[1], M=K * N, K=K)
    at_star = {SYMBOLS[name]: value for name, value in sums.items()}
    fee, scale = (float(part.subs(at_star)) for part in (sym.N_0, sym.C))
    page.scope("This chapter treats", **sums, N=N, Df_1=b + d, N_0=fee, C=scale)

    def only_the_budget(task, P, K, width, ridge):
        many, one = rfe.risk(task, P=P, N=[width * P, K * width * P], K=[K, 1], ridge=ridge).total
        return abs(many - one) <= 3 / width * one

    page.concludes(
        "the risk depends on $K$ and $N$ almost only through the budget",
        only_the_budget,
        40,
        task=TASKS,
        P=sizes(),
        K=MEMBERS,
        width=[100, 1000],
        ridge=st.just(0) | decades(1e-8, 100),
    )
    page.says("with one to # members", c.K.max())
    page.scope("We simulate ridgeless", N=np.min(c.M / c.K), P=P)
    page.scope("Each ensemble peels away", N=fee, P=P)
    page.says("With # times as many", c.sizes["P"] / c.P)
    page.says("falls with slope #", c.orders[2])
    sharp = gap(c.trained.mean(), c.ridgeless(c.larger, c.sizes["P"], 2 * c.sizes["N"], 2))
    page.says("against simulation at P = # has a gap of #%", c.sizes["P"], sharp)


def expansion(page, c):
    named = {f"{name}_{j}": sums[j] for name, sums in dict(Df=c.Df, tf=c.tf).items() for j in sums}
    sums = {str(symbol): value for symbol, value in c.in_tf.items()}
    symbols = dict(P=sym.P, kappa=c.kappa, kappa_star=c.kappa, F=c.F, B=c.B) | named | sums
    page.formula("U = ", **symbols)
    page.formula("7.3", **symbols)

    numbers = {name: float(value.subs(c.values)) for name, value in symbols.items()}
    modes = dict(t=upto(c.modes), q=c.fractions, eta=c.task.eigenvalues, w_bar=c.task.weights)
    by_order = {name: [numbers[f"{name}_{j}"] for j in (1, 2, 3)] for name in ("Df", "tf")}
    page.scope("Alongside", *(dict(j=j) for j in (1, 2, 3)), **modes, **by_order, kappa=c.kappa_star)

    ridge, N = c.small_ridge[-1], c.large_N[-1]
    remainder = second_order(ridge, N, (c.beyond_kernel - c.ridge_term - c.width_term)[-1])
    risk = c.kernel_risk + c.beyond_kernel[-1]
    page.formula("7.2", **numbers, E_K=risk, ridge=ridge, N=N, K=2, O=remainder)

    kernel = rfe.risk(c.task, P=c.P, N=np.inf, ridge=ridge)
    b, d, U, _ = c.task.sums(kernel.kappa)
    page.scope("The slope in", B=kernel.total, P=c.P, U=U, b=b, Df_1=b + d, ridge=ridge, kappa=kernel.kappa)
    dots = {f"{name}_dot": c.dot(symbols[name]) for name in "UbB"}
    dots["ridge_dot"] = c.dot(c.kappa * (sym.P - c.Df[1]))
    at_star = {name: value.subs(c.at_star) for name, value in (symbols | dots).items()}
    slope = c.dot(c.Df[1]).subs(c.at_star)
    page.scope("Write a dot", **at_star, q=c.q, q_dot=c.kappa * c.q.diff(c.kappa), values=[slope])
    page.scope("If the second wins", F=min(c.slopes.values()))


def guarantee(page, c):
    P, N, K = 20, 50, 3
    task = rfe.power_law(c.alpha, c.r, noise_var=0.01)
    many, one = split_and_whole(task, P, N, K)
    shape = dict(P=P, N=N, K=K, M=K * N, Var_1=one.variance, E_star=tuned_risk(task))
    page.formula("7.4", **shape, right_sides=[part * one.total for part in c.loss_and_bound(task, P, N, K)])

    at_best = dict(zip([sym.b, sym.d, sym.U, sym.V], task.sums(one.kappa), strict=True)) | {sym.P: P}
    parts = {name: float(SYMBOLS[name].subs(at_best)) for name in ("C", "N_0", "Df_1")}
    copying = one.kappa * (P - parts["Df_1"]) * (1 - parts["Df_1"] / N)
    lost = rfe.risk(task, P=P, N=N, K=K, ridge=copying).total - one.total
    page.scope("The left inequality", **shape, **parts, values=[lost])

    def is_attained(alpha, r, P, K):
        lost, bound = c.loss_and_bound(rfe.power_law(alpha, r), P, 1e5 * P, K)
        return np.isclose(lost, bound, rtol=1e-3, atol=0)

    page.concludes(
        "as they are on an easy power law without noise once the members are wide enough",
        is_attained,
        10,
        alpha=[1.1, 1.5, 3],
        r=st.sampled_from([0.55, 0.8, 1.5]),
        P=[5, 50, 500],
        K=[2, 64],
    )

    def needs_less(task, P, K, M):
        one = rfe.optimal_risk(task, P=P, N=M * K)
        used = learned(task, one.kappa) if one.kappa else task.eigenvalues.size
        if used >= M * (1 - 1e-6):
            return True
        lost = rfe.optimal_risk(task, P=P, N=M, K=K).total - one.total
        return lost <= one.variance * (K - 1) * used / (K * M - K * used) + ROUNDING * one.total

    page.concludes(
        "which then takes the place of $P$",
        needs_less,
        20,
        task=TASKS,
        P=sizes(300, 2000),
        K=MEMBERS,
        M=sizes(30, 300),
    )


def rule(page, c):
    def is_within(task, P, width, K):
        many, one = split_and_whole(task, P, width * P, K)
        return many.total <= one.total * (1 + 1 / (width - 1) + ROUNDING)

    def trained_is_within(alpha, noise_var, P, width):
        task = rfe.power_law(alpha, 1.2, 60, noise_var)
        ridges = [0, *np.logspace(-5, 1, 13)]
        run = rfe.simulate(task, P=P, N=[8 * width * P, width * P], K=[1, 8], ridge=ridges, trials=30, seed=0)
        one, many = verify.at_best_ridge(run.mse.squeeze()).values.T
        beyond = many - one * (1 + 1 / (width - 1))
        return beyond.mean() < verify.margin(beyond)

    def noise_dilutes(alpha, r, P, K):
        task = rfe.power_law(alpha, r, noise_var=10)
        many, one = split_and_whole(task, P, 11 * P, K)
        return many.total / one.total - 1 <= 0.1 * (1 - task.noise_var / one.total) < 0.01

    words = "splitting into members wider than $P$ raises the tuned risk by a fraction of at most $P/(N - P)$"
    page.concludes(words, is_within, 30, task=TASKS, P=sizes(), width=WIDTHS, K=MEMBERS)
    page.concludes(words, trained_is_within, alpha=[1.2, 3], noise_var=[0, 0.1], P=[2, 10], width=[2, 11])
    page.concludes(
        "They lose far less if noise makes up nearly all of the risk",
        noise_dilutes,
        10,
        alpha=ALPHAS,
        r=SOURCES,
        P=sizes(),
        K=MEMBERS,
    )

    # The rule is the limit of the chapter's bound for many members, if all of the risk were variance.
    flat, P, N, K, ridge = rfe.power_law(0, 0, 20), 30, 330, 64, 1e-4
    _, bound = c.loss_and_bound(c.task, P, N, 1e9)
    one = rfe.optimal_risk(c.task, P=P, N=1e9 * N)
    limit = bound * one.total / one.variance
    page.scope("we get a rule", P=P, N=N, values=[limit])
    page.says("Members # times as wide as the training set lose under #%", N / P, limit)

    many, one = rfe.risk(flat, P=P, N=[N, K * N], K=[K, 1], ridge=ridge).total
    page.scope("Where it stops holding", P=P, N=N, values=[limit])
    page.says(
        r"on # equal modes with no noise, $P = #$ and $\lambda = #$, # members of # features lose #%, "
        "where the rule says #%",
        *(flat.eigenvalues.size, P, ridge, K, N, many / one - 1, limit),
    )


def explorer(page, c):
    for setting in settings(c.explorer):
        (one, many, upright), (bound, lost, _) = drawn(c.explorer, **setting)
        right = one.x > upright.x
        page.shows("squeezed by the bound", lost.y > 0, lost.y[right] < bound.y[right] * (1 + 1e-6))
        page.shows(
            "The right panel magnifies", np.allclose(many.y - one.y, lost.y * (one.y + setting["noise_var"]))
        )
    page.scope(
        "As the budget passes",
        *(each | dict(M=drawn(c.explorer, **each)[0][2].x) for each in settings(c.explorer)),
    )
    page.shows("is the same power law", np.allclose(c.tuned(2, c.P, 0)[0].weights, c.task.weights))
    page.says("cut off at # modes per example", c.tuned(2, 50, 0)[0].weights.size / 50)

    move = in_order(c.explorer)
    (one, many, upright), (bound, lost, _) = move()
    risks, right = apart(c.explorer, 0, many, one), one.x > upright.x
    page.shows("runs into the single model's", risks[0] > 4 * VISIBLE, risks[right] < VISIBLE)
    page.shows("which is squeezed by the bound", apart(c.explorer, 1, bound, lost)[right] > VISIBLE)
    bound, clean, _ = move(noise_var=0)[1]
    page.shows(
        "Remove the noise, and the loss of the widest members rises to meet the bound",
        apart(c.explorer, 1, clean, lost)[-1] > 4 * VISIBLE,
        np.allclose(clean.y[-3:], bound.y[-3:], rtol=1e-3, atol=0),
    )
    noisy = move(noise_var=0.1)[1][1]
    page.shows("Then raise the noise to 0.1.", apart(c.explorer, 1, lost, noisy) > 4 * VISIBLE)

    setting = opening(c.explorer) | dict(K=3, P=110, noise_var=0.002)
    task, N, _, many = c.tuned(**setting)
    at = np.flatnonzero(4 * setting["P"] >= N)[::3]
    allowance = verify.finite_size(task, P=setting["P"], N=N, kappa=many.kappa)[at]
    assert trains_as_drawn(c.explorer, allowance, trials=16, **setting)


def merging(page, c):
    def merged(**setting):
        lost = drawn(c.explorer, **setting)[1][1]
        return np.max(lost.x[lost.y > 0.01])

    def merge_sooner(P, K):
        return np.diff([merged(P=P, K=K, noise_var=level) for level in (0, 0.01, 0.1)]) < 0

    def fee_falls(alpha, r, P, width):
        fees, ridges = [], []
        for level in (0, 0.01, 1):
            task = rfe.power_law(alpha, r, noise_var=level)
            best = rfe.optimal_risk(task, P=P, N=width * P)
            b, d, _, _ = task.sums(best.kappa)
            fees.append(b + d**2 / (P - b))
            ridges.append(best.ridge)
        has_grown = ridges[-1] > 0.01
        return np.diff(fees) < 1e-6 * P, np.diff(ridges) > -1e-6, fees[-1] < fees[0] or not has_grown

    def noise_is_idle(noise_var, K):
        task = rfe.power_law(1.1, 0.5, noise_var=noise_var)
        best = rfe.optimal_risk(task, P=30, N=[np.inf, 300 * K, 300], K=[1, 1, K])
        one, many = best.total[1:] - best.total[0]
        return best.ridge < 1e-12, np.isclose(many / one, (300 * K - 30) / (300 * K - 30 * K))

    def noise_parts_them(rank, P):
        exact, noisy = (
            rfe.optimal_risk(rfe.power_law(1.5, 0.8, rank, level), P=P, N=[16 * P, 2 * P], K=[1, 8]).total
            for level in (0, 0.01)
        )
        return exact < 1e-15, noisy[1] > noisy[0] * (1 + 1e-7)

    page.concludes(
        "On this task the two risks merge even sooner", merge_sooner, P=[20, 50, 100], K=[2, 4, 8, 16]
    )
    page.concludes(
        "the best ridge grows, which lowers the entry fee",
        fee_falls,
        10,
        alpha=ALPHAS,
        r=SOURCES,
        P=sizes(2),
        width=decades(1.1, 1000),
    )
    page.concludes("noise changes nothing in how they merge", noise_is_idle, noise_var=[0, 0.1], K=[2, 32])
    page.concludes("splitting is free until noise is added", noise_parts_them, rank=[10, 20], P=[30, 100])


def matching(page, c):
    M = c.widths[-1]
    page.says("$M = #$ features", M)
    page.says("one model of # features", M)
    task, needed = c.tasks["power law"], c.matching["power law"]
    page.says(r"$\alpha = #$ and $r = #$ (top)", task.alpha, task.r)
    spent = [(each * c.widths / M)[c.widths >= 8 * c.sample_sizes].max() for each in c.matching.values()]
    page.says(
        "where N ≥ 8P, the largest budget needed to match one model is #% above its own on the power law, "
        "and #%",
        *(s - 1 for s in spent),
    )
    page.shows("or never reach it", [np.isnan(each).any() for each in c.matching.values()])

    P, N = c.sample_sizes[0, 0], c.widths[12]
    one, member = (rfe.optimal_risk(task, P=P, N=N, K=K) for N, K in [(M, 1), (N, needed[0, 12])])
    cifar = c.tasks["CIFAR-10"]  # its best ridge is not zero, so its fee is below P
    b, d, _, _ = cifar.sums(rfe.optimal_risk(cifar, P=P, N=M).kappa)
    page.scope("gives a ceiling too", P=P, N=N, M=M, N_0=b + d**2 / (P - b), values=[c.ceiling[0, 12]])
    page.scope(
        "the members needed at one ridge",
        **dict(P=P, M=M, Var=member.variance, Bias2=member.bias, E_star=lambda *_: member.total),
        values=[needed[0, 12]],
    )
    page.shows("the least of that over the ridge", np.isclose(member.total, one.total, rtol=1e-4, atol=0))

    def hugs(task):
        used = learned(task, rfe.optimal_risk(task, P=c.sample_sizes, N=M).kappa)
        spent = (c.members_needed(task) * c.widths / M)[c.widths > 11 * used]
        return spent > 1 - 1e-6, spent < 1.1

    others = [rfe.power_law(3, 0.1), rfe.power_law(1.5, 0.5, noise_var=1)]
    page.concludes("hugs the line KN = M while members are much wider", hugs, task=[task, *others])


def solutions(page, c):
    page.formula("E^1 =", **SYMBOLS | dict(E_1=c.scarce, N=sym.b + sym.d))
    P, N = 5 * c.P, c.P
    narrow = rfe.risk(c.task, P=P, N=N, ridge=0)
    b, d, U, V = c.task.sums(narrow.kappa)
    scale = float(sym.C.subs({sym.P: P, sym.b: b, sym.d: d, sym.U: U, sym.V: V}))
    unexpressed = rfe.risk(c.task, P=1e12, N=N, ridge=0).total
    page.scope(
        "Derive the counterpart",
        **dict(P=P, N=N, b=b, d=d, U=U, V=V, Df_1=b + d),
        values=[scale / narrow.variance, unexpressed],
    )

    hard, easy = c.slopes
    alpha, P, N = c.narrower["task"].alpha, c.narrower["P"], c.narrower["N"]
    page.says(
        r"Take $\alpha = #$ and **$r = #$**. At $P = #$ it has $F$ near #.", alpha, hard, P, c.slopes[hard]
    )
    page.says("with $r = #$ has $F$ near #,", easy, c.slopes[easy])
    page.says("at $N = #$, the best ridge takes #% off", N, c.saved)

    def slope(task, P):
        """F, from the full theory."""
        ridge = 1e-5 * rfe.risk(task, P=P, N=np.inf, ridge=0).kappa
        return np.diff(rfe.risk(task, P=P, N=np.inf, ridge=[0, ridge]).total).item() / ridge

    def has_the_sign(alpha, r, rank, P):
        task = rfe.power_law(alpha, r, rank)
        q = task.eigenvalues / (task.eigenvalues + rfe.risk(task, P=P, N=np.inf, ridge=0).kappa)
        covariance = np.cov(task.weights**2, q, aweights=q * (1 - q), ddof=0)[0, 1]
        return np.isclose(slope(task, P), 2 * P * covariance / np.sum(q * (1 - q)), rtol=1e-3, atol=0)

    def turns_there(alpha, rank, P):
        threshold = (alpha - 1) / (2 * alpha)
        below, above = (slope(rfe.power_law(alpha, share * threshold, rank), P) for share in (0.95, 1.05))
        return below < 0 < above

    page.concludes(
        "a positive multiple of the covariance",
        has_the_sign,
        alpha=[1.1, 3],
        r=[0.02, 1],
        rank=[200],
        P=[2, 100],
    )
    page.concludes(
        "it is not enough that the task is hard", turns_there, alpha=[1.1, 3], rank=[200, None], P=[2, 100]
    )
    q = c.fractions[c.P]
    one_mode = rfe.spectrum(c.task.eigenvalues[[c.P]], [1.0]).sums(c.kappa_star)
    page.scope("We need", F=c.slopes[hard], q_t=q, values=[one_mode[1]])
    weights = rfe.power_law(alpha, hard, c.modes).weights
    page.scope(
        "On a power law",
        *(dict(t=t, values=[(weights[t - 1] / weights[0]) ** 2]) for t in (3, c.modes)),
        alpha=alpha,
        r=hard,
        w_bar=weights,
    )
    turning = brentq(lambda r: slope(rfe.power_law(alpha, r, c.modes), P), hard, easy)
    page.scope("is hard: it takes", alpha=alpha, r=hard, values=[turning])
