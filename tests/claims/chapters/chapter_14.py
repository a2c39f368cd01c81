from functools import cache
from types import SimpleNamespace

import jupytext
import numpy as np
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import brentq, linprog

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import in_order, trains_as_drawn
from ..page import drawn, settings
from ..prose import Up, about
from ..search import NOISES
from ..text import ROOT
from . import gap

HEADLINE = (
    "At fixed compute, given an iterative solver, a plain average removes much more of the avoidable error "
    "only if the labels are noisy and each member gets its own examples"
)
MUCH = 0.2
# Lists, so that no version of Hypothesis can draw a task that lies between those that were tried.
TASKS = dict(alpha=[1.1, 1.3, 1.5, 2, 2.5, 3], r=[0.05, 0.15, 0.3, 0.5, 0.7, 1, 1.5])
BUDGETS = [1e8, 1e11, 1e15]
EASY = dict(alpha=1.5, r=1.2)


def hold(page, c):
    costs(page, c)
    rules_decide(page, c)
    the_map(page, c)
    explorer(page, c)
    proposition(page, c)
    proof(page, c)
    simulation(page, c)
    clock(page, c)
    hold_headline(page, c)
    with_a_factor(page, c)
    limits_and_exercises(page, c)


@cache
def search_alone():
    """The chapter's cells as far as its search, for pages that repeat its conclusion."""
    names = {}
    for cell in jupytext.read(ROOT / "book/14_compute.py").cells:
        if cell.cell_type == "code" and "best" not in names:
            exec(cell.source, names)
    return SimpleNamespace(**names)


def hold_headline(page, c=None):
    c = c or search_alone()

    def only_with_both(alpha, r, noise_var, W, D, steps):
        def ratio(side, *task, W=W):
            many, one = (c.best(each, *task, W, c.Rules(D, steps)).excess for each in (side, "one"))
            return many / one

        return (
            ratio("bagged", alpha, r, 0) > 1 - MUCH,
            ratio("shared", alpha, r, noise_var) > 1 - MUCH,
            ratio("bagged", alpha, 1.5, 3, W=1000 * W) < 1 - MUCH,
        )

    free = dict(noise_var=[1e-4, 0.05, 3], D=[0, 10, 784], steps=[0.5, 2])
    page.concludes(HEADLINE, only_with_both, examples=40, W=st.sampled_from(BUDGETS), **TASKS, **free)


def with_a_factor(page, c):
    fair = c.Rules(100, 2)
    one, bagged = (
        c.best(side, *EASY.values(), 0.05, c.budget, fair).excess + 0.05 for side in ("one", "bagged")
    )
    page.says("the bags lower it by #%", 1 - bagged / one)

    r, W = 3, 1e8
    task, ridges = rfe.power_law(1.5, r), np.geomspace(1e-6, 30, 40)[:, None, None]

    def least(K, J):
        """The best factor turns the risk E into 1 − m²/(E − 1 + 2m), where m is the mean of f·f*."""
        P = np.geomspace(4, 3000, 30)[:, None]
        N = np.maximum(W / (K * P * (2 * fair.D + 4 * J)), 1)
        found = rfe.risk(task, P=1e15, bag=P, N=N, K=K, ridge=ridges)
        m = 1 - sum(task.sums(found.kappa)[2:])
        return np.min(np.where(N > 1, 1 - m**2 / (found.total - 1 + 2 * m), 1))

    ratio = least(2.0 ** np.arange(1, 11), J=10) / least(np.ones(1), J=1)  # one model's steps are nearly free
    page.says("at $r = #$ and $#$ operations, they have under # times", r, W, Up(ratio))


def learned(task, entry):
    b, d, _, _ = task.sums(rfe.risk(task, P=entry.P, N=entry.N, ridge=entry.ridge).kappa)
    return b + d


def costs(page, c):
    shapes = [dict(P=P, N=N, K=3, D=7, J=J) for P, N in [(50, 20), (20, 50)] for J in (2, 40)]
    page.formula("14.1", *(shape | dict(W=c.work(**shape)) for shape in shapes))
    page.says("one model of # features on # examples: # million", c.width, c.rows, about(c.budget / 1e6, 2))
    page.says("at # million operations. Noise", about(c.budget / 1e6, 2))

    task = rfe.power_law(1.3, 0.4)
    entries = [c.best("one", 1.3, 0.4, 0, W, c.Rules(steps=2)) for W in (1e10, 1e20)]
    cases = []
    for entry in entries:
        kappa = rfe.risk(task, P=entry.P, N=entry.N, ridge=entry.ridge).kappa
        cases.append(dict(J=entry.J, eta_J=entry.J**-1.3, kappa=kappa, Df_1=learned(task, entry), alpha=1.3))
    page.scope(
        "How many steps does CG need?", *(case | dict(values=[case["Df_1"] ** -1.3]) for case in cases)
    )
    page.formula("14.2", *(case | dict(Df_1=(case["J"] / 2) ** (3.3 / 1.3)) for case in cases), alpha=1.3)

    def shortfall(alpha, modes, factor):
        """CG's risk over the ridge's, with unlimited examples and features."""
        task = rfe.power_law(alpha, 0.3, 10 * modes)
        roots, kappa = np.sqrt(task.eigenvalues), task.eigenvalues[modes]
        b, d, U, _ = task.sums(kappa)
        steps = round(factor * (b + d) ** (alpha / (2 + alpha)))
        w = c.conjugate_gradients(sparse.diags(roots).tocsr(), roots * task.weights, kappa, steps)
        return task.eigenvalues @ (w - task.weights) ** 2 / U

    sizes = [(alpha, modes) for alpha in (1.2, 2.5) for modes in (30, 1000)]
    page.shows(
        "its factor of two comes from experiment",
        [abs(shortfall(*size, 2) - 1) < 0.02 and shortfall(*size, 1) > 1.2 for size in sizes],
        [np.isclose(case["J"], 2 * case["Df_1"] ** (1.3 / 3.3), rtol=1e-3) for case in cases],
    )

    noisy = rfe.power_law(1.3, 0.4, noise_var=0.1)
    one = rfe.risk(noisy, P=60, N=40, ridge=0.1)
    many = rfe.risk(noisy, P=1e30, bag=60, N=40, K=5, ridge=0.1).total
    page.formula("14.3", E_K=many, E_1=one.total, U=noisy.sums(one.kappa).U, K=5)
    page.scope("We score each contestant", Delta=many - noisy.noise_var, E_K=many, noise_var=0.1)

    def unbeaten(side, task, rng):
        """By shapes drawn around the winner, each at the library's best ridge."""
        won = c.best(side, task.alpha, task.r, task.noise_var, c.budget, c.Rules(D=10))
        P, K = np.exp(rng.normal(0, np.geomspace(0.05, 1.5, 40), (2, 40))) * [[won.P], [won.K]]
        K = np.ones_like(K) if side == "one" else np.maximum(K, 2)
        N = np.exp(
            [
                brentq(lambda x, *at: c.work(at[0], np.exp(x), at[1], 10) - c.budget, -20, 20, each)
                for each in zip(P, K, strict=True)
            ]
        )
        P, N, K = (size[(P > 1) & (N > 1)] for size in (P, N, K))
        rivals = rfe.optimal_risk(task, P=1e30 if side == "bagged" else P, bag=P, N=N, K=K).total
        return won.excess < 1.001 * (rivals - task.noise_var).min()

    tasks = [rfe.power_law(1.5, 1.2, noise_var=0.05), rfe.power_law(1.2, 0.2), rfe.power_law(2.5, 0.5)]
    rng = np.random.default_rng(0)
    page.shows("that make it least", [unbeaten(side, task, rng) for side in c.SIDES for task in tasks])


def rules_decide(page, c):
    clean, noisy = (c.standings[name] for name in c.standings.columns.unique(0))
    page.says(
        r"with $\alpha = #$ and $r = #$, first without noise and then with $\sigma^2 = #$",
        c.alpha,
        c.r,
        c.noises[1],
    )
    page.says("under # sets of rules", len(c.standings))
    page.says("the same # examples", c.rows)
    page.says("features of # inputs", c.fair.D)

    forced, free = clean.loc["forced P"], clean.loc["free P"]
    page.shows(
        "With $P$ forced, the ensemble wins",
        [t.shared["forced P"] < t.one["forced P"] for t in (clean, noisy)],
    )
    page.shows(
        "Halving the width buys four members", abs(c.work(c.rows, c.width / 2, 4) / c.budget - 1) < 0.01
    )
    page.says("the best ensemble reaches # millionths", about(1e6 * forced.shared, 2))
    one = c.best("one", c.alpha, c.r, 0, c.budget, c.Rules())
    page.says(
        "about # examples and # features, and reaches #.", about(one.P, 2), about(one.N, 2), 1e6 * free.one
    )
    page.says("That is # times lower", forced.shared / free.one)
    page.shows("splitting its features gains nothing", free.shared > free.one)
    page.says("the shared ensemble has # times", noisy.shared["free P"] / noisy.one["free P"])
    page.says("the bagged ensemble has # times", noisy.bagged.iloc[-1] / noisy.one.iloc[-1])
    alone, bagged = (c.best(side, c.alpha, c.r, c.noises[1], c.budget, c.fair) for side in ("one", "bagged"))
    page.shows("the bags reach many more than one model can afford", bagged.K * bagged.P > 5 * alone.P)
    page.shows("Bags keep their win under all rules", noisy.bagged[1:] < noisy.one[1:] / 2)

    # The formula credits CG by a rule, so one model is also trained, against the directly solved ensemble.
    entry = c.whole(c.best("one", c.alpha, c.r, c.task.noise_var, c.budget, c.Rules(steps=2)))
    rival = c.best("shared", c.alpha, c.r, c.task.noise_var, c.budget, c.Rules())
    rng = np.random.default_rng(0)
    trained = np.array([c.train(c.task, "one", entry, rng)[1] for _ in range(8)])
    to_beat = rfe.optimal_risk(c.task, P=rival.P, N=rival.N, K=rival.K).total - c.task.noise_var
    page.shows(
        "CG takes that win away",
        [noisy.shared[name] > noisy.one[name] for name in c.contests if "CG" in name],
        entry.excess < rival.excess,
        trained.mean() + 2 * trained.std(ddof=1) / np.sqrt(trained.size) < to_beat,
    )


def the_map(page, c):
    fair, unbagged = (c.chart.isel(stage=stage) for stage in (-2, -1))
    clean, noisy = fair
    page.says(r"Noise means $\sigma^2 = #$, and paid features have $D = #$", c.noises[1], c.fair.D)
    page.shows("and grow as the task gets easier", noisy.diff("r") < 0)
    page.shows("Without bags, one model wins every cell", unbagged > 1)
    page.shows("in some by too little to show", unbagged.min() < 1.005)
    page.says("no ensemble gains more than #%", Up(1 - clean.min()))
    page.shows("wins clearly only at the largest", clean[:-1] < 1.03, clean[-1].max() > 1.1)
    page.shows("the ensemble wins every cell: by little at the small $r$", noisy < 1, noisy[:, :2] > 0.9)
    page.says("by a factor of up to # on easy tasks", Up(1 / noisy.min()))


def explorer(page, c):
    for setting in settings(c.explorer):
        if setting.pop("D") == c.fair.D:
            _, shared, bagged, dashed = drawn(c.explorer, **setting)[0]
            crossings = [each.y[each.x == dashed.x].item() for each in (bagged, shared)]
            page.shows("the last two rows of Figure 14.1", np.isclose(crossings, c.chart.sel(setting)[-2:]))

    move = in_order(c.explorer)
    steps = [{}, dict(D=784), dict(r=0.15), dict(r=1.2, noise_var=0)]
    first, costly, hard, clean = (1 - move(**step)[0][2].y for step in steps)
    page.shows("lead grows with the budget", np.diff(first) > 0.05)
    page.says("Raise $D$ to #, as for MNIST", 28 * 28)
    page.shows("the lead comes later", costly < first, costly[0] < first[0] - 0.1, costly[1:] > first[:-1])
    page.says("Then lower $r$ to #, and", steps[2]["r"])
    page.shows("and most of it goes.", hard < costly / 4)
    page.shows("most of it goes again", clean < costly / 4)

    def as_drawn(trials, D, **law):
        task = rfe.power_law(**law)
        won = c.best("bagged", *law.values(), c.budgets[0], c.fair._replace(D=D))
        kappa = rfe.risk(task, P=won.P, N=won.N, ridge=won.ridge).kappa
        allowance = verify.finite_size(task, P=won.P, N=won.N, kappa=kappa)
        return trains_as_drawn(c.explorer, allowance, trials, **law, D=D)

    # Here each slider moves the bags' lead.
    page.shows("fits all three contestants by CG", as_drawn(40, 12, alpha=2.4, r=0.7, noise_var=0.001))
    # And here the weakest modes hold much of the trace and of the risk.
    page.shows("treats the weakest modes as noise", as_drawn(12, 30, alpha=1.1, r=0.1, noise_var=0.3))


def cheapest(side, alpha, r, noise_var, c):
    """Eq. (14.6) as a linear programme: the logarithms of W, and of T, P, N and K, for log Δ = −1."""
    s_U, s_V = 2 * alpha * min(r, 1), 2 * alpha * min(r, 1 / 2)
    at_least = [([s_U, 0, 0, 0], 1), ([s_V - 1, 0, 1, 1], 1), ([-1, 1, 0, 0], 0), ([-1, 0, 1, 0], 0)]
    at_least += [([-1, 1, 0, side == "bagged"], 1)] * (noise_var > 0)
    rows, floors = (-np.array(each, float) for each in zip(*at_least, strict=True))
    found = linprog([c, 1, 1, 1], rows, floors, bounds=[(0, None)] * 3 + [(0, 0 if side == "one" else None)])
    return found.fun, found.x


def solved_exponents(alpha, r, noise_var, c):
    # To ten digits, so that rounding cannot turn a tie into an inequality.
    found = [about(1 / cheapest(side, alpha, r, noise_var, c)[0], 10) for side in ("one", "shared", "bagged")]
    case = dict(
        alpha=alpha, r=r, noise_var=noise_var, c=c, s_U=2 * alpha * min(r, 1), s_V=2 * alpha * min(r, 0.5)
    )
    return case | dict(zip(["s_1", "s_K", "s_prime_K"], found, strict=True))


def hundredths(low, high, *edges):
    return st.sampled_from([low, high, *edges]) | st.floats(low, high).map(lambda value: round(value, 2))


def proposition(page, c):
    # The ends of c's range would meet its reversed conditions too, so `search_agrees` has them.
    free = dict(
        alpha=hundredths(1.01, 5, 2, 3), r=hundredths(0.01, 2, 0.5, 0.51, 1), c=hundredths(0.01, 0.99)
    )
    page.statement(
        "Proposition 11 (a budget of compute)",
        st.builds(solved_exponents, **free, noise_var=NOISES),
        examples=100,
    )
    for tag, noise_var in [("14.4", 0), ("14.5", 0.1)]:
        page.formula(tag, *(solved_exponents(alpha, 0.8, noise_var, 0.3) for alpha in (1.3, 4)))

    def search_agrees(alpha, r, noise_var, power):
        """The full theory's slopes are the programme's exponents, up to a logarithm."""
        exact = [1 / cheapest(side, alpha, r, noise_var, power)[0] for side in c.SIDES]
        slopes = c.slopes(alpha, r, noise_var, power)
        return abs(slopes - exact) < 2 / np.log(c.huge[0]), np.isclose(
            c.exponents(alpha, r, noise_var, power), exact
        )

    page.concludes(
        "splitting the features never improves the exponent. Splitting the examples does, exactly when",
        search_agrees,
        examples=20,
        **TASKS | dict(alpha=st.sampled_from([*TASKS["alpha"], 4])),
        noise_var=[0, 0.05, 3],
        power=[0, 0.4, 1],
    )


def proof(page, c):
    power, task = 0.4, dict(alpha=1.3, r=0.8)
    clean, noisy = (solved_exponents(**task, noise_var=noise_var, c=power) for noise_var in (0, 1))
    s_U, s_V = clean["s_U"], clean["s_V"]

    def path(side, noise_var):
        """The search's winners at two budgets far apart."""
        for W in (1e30, 1e50):
            won = c.best(side, *task.values(), noise_var, W, c.Rules(steps=1 / 4, c=power))
            T = (4 * won.J) ** (1 / power)
            sizes = dict(W=W, T=T, P=won.P, N=won.N, K=won.K, P_a=won.K * won.P, Delta=won.excess)
            yield (noisy if noise_var else clean) | sizes

    page.scope(
        "Why bags, and why noise?",
        *(case | dict(s=case["s_1"], values=[case["W"] ** -case["s_1"]]) for case in path("one", 1)),
    )
    rule = c.best("one", *task.values(), 0, 1e10, c.Rules(steps=1))
    grown = np.log(rule.J) / np.log(learned(rfe.power_law(**task), rule))
    page.scope("Suppose that a member learns", alpha=task["alpha"], c=task["alpha"] / (2 + task["alpha"]))
    page.shows("By eq. (14.2), CG has", np.isclose(grown, task["alpha"] / (2 + task["alpha"]), rtol=1e-3))
    page.scope("Take the power law of eq. (2.6)", clean, solved_exponents(1.3, 0.2, 0, power))
    page.scope("We ask for the least work", *path("bagged", 1))
    page.scope(
        "Step 1: three errors",
        *(case | dict(values=[case["T"] ** -s_U, case["T"] ** -s_V]) for case in path("one", 1)),
    )

    def excess(T, members, examples, noise_var):
        """Of bags, at the κ that learns T modes, with `members` and `examples` as powers of T."""
        law = rfe.power_law(**task, noise_var=noise_var)
        kappa, K = T ** -task["alpha"], T**members
        b, d, _, _ = law.sums(kappa)
        P, N = 10 * T**examples, 10 * T
        ridge = kappa * (P - b - d) * (N - b - d) / N
        Delta = rfe.risk(law, P=1e90, bag=P, N=N, K=K, ridge=ridge).total - noise_var
        return clean | dict(Delta=Delta, T=T, K=K, N=N, P=P, P_a=K * P, noise_var=noise_var)

    for dominant in [(3, 1, 0), (0, 1.3, 0), (0.5, 1.2, 1)]:  # each of the three terms in turn
        page.formula("14.6", *(excess(T, *dominant) for T in (1e4, 1e8)))

    def without_noise(case):
        T, Delta = case["T"], case["Delta"]
        least = np.exp(brentq(lambda t: -s_U * t - np.log(Delta), 0, 200))
        meeting = np.exp(brentq(lambda t: (1 - s_V) * t - np.log(Delta) - t, 0, 200))
        return case | dict(values=[T * T**-s_V / Delta, least, meeting])

    def with_noise(T):
        case = excess(T, s_U, 1, 1)
        cost, (modes, *_) = cheapest("bagged", **task, noise_var=1, c=power)
        return case | dict(T=case["Delta"] ** -modes, values=[case["Delta"] ** -cost])

    page.scope("Step 3: no noise", *map(without_noise, path("one", 0)))
    page.scope("Step 4: noise", *map(with_noise, (1e4, 1e8)))


def simulation(page, c):
    page.says(
        "and # steps of CG come within #%",
        np.unique([e.J for e in c.entries.values()]).item(),
        Up(max(gap(*t.mean(axis=0)) for t in c.trained.values())),
    )
    gaps = [gap(c.trained[side][:, 0].mean(), c.predicted[side]) for side in c.SIDES]
    page.says("the largest gap of the three contestants is #%", max(gaps))

    rng, shortfalls = np.random.default_rng(0), []
    for law in [(alpha, r) for alpha in c.alphas[::2] for r in c.sources[::5]]:
        for noise_var in c.noises:
            entry = c.whole(c.best("one", *law, noise_var, c.budget / 100, c.Rules(steps=2)))
            task = rfe.power_law(*law, c.modes, noise_var)
            shortfalls.append(gap(*sum(c.train(task, "one", entry, rng) for _ in range(3))))
    page.shows("the steps of eq. (14.2) bring it within 5%", np.array(shortfalls) < 0.05)

    page.says("as before, for # million operations", c.counted / 1e6)
    reached, ratios = c.rule["trained / formula"], c.rule["ensemble / one model"]
    page.shows("Our rule is cautious", reached < 1.05)
    page.says("lowers their excess risk by as much as #%", about(1 - reached.loc["easy, noisy"].min(), 1))
    page.shows("does not flatter the ensemble", ratios.trained < ratios.formula + ratios["standard error"])
    run = c.runs["easy, noisy"]
    operations = c.work(1.0 * run.P, run.N, run.K, J=run.steps.where(run.steps > 0, np.inf))
    for side, among in {"one": run.K == 1, "bagged": run.K > 1}.items():
        steps = c.picked(run, among, operations, np.array([c.counted])).steps
        allowed = c.best(side, *EASY.values(), c.noises[1], c.counted, c.Rules(steps=2)).J
        page.shows("at most half its steps", steps > 0, steps <= allowed / 2)


def clock(page, c):
    """Times differ between machines, so the text gives only bounds, and these hold them."""
    noisy, clean, hard = (run.attrs["parameters"] for run in list(c.runs.values())[:3])
    page.says(
        r"three power laws with $\alpha = #$",
        np.unique([each["alpha"] for each in (noisy, clean, hard)]).item(),
    )
    page.says(
        r"The easy tasks have $r = #$, the hard one has $r = #$, and noise means $\sigma^2 = #$",
        np.unique([noisy["r"], clean["r"]]).item(),
        hard["r"],
        np.unique([noisy["noise_var"], hard["noise_var"]]).item(),
    )
    lead, error = c.leads.T.values
    page.shows("far ahead only on the easy task with noise", lead[0] < 0.7, lead[1:] > 0.75)
    page.shows("has under 0.7 times the excess risk", lead[0] + 2 * error[0] < 0.7)
    page.shows("that lead is gone", clean["noise_var"] == 0, lead[1] > 0.85)
    page.shows("it gains less than 25%", lead[2] > 0.75)
    page.shows("within 10% of each other's risk", abs(lead[3:] - 1) < 0.1)


def limits_and_exercises(page, c):
    page.says(
        r"from $\alpha = #$ to #, from $r = #$ to #, and from $#$ to $#$ operations",
        *(values[end] for values in [*TASKS.values(), BUDGETS] for end in (0, -1)),
    )
    page.says("no ensemble gained #%", MUCH)

    slow = rfe.power_law(1.2, 0.45)
    one, eight = rfe.risk(slow, P=1e90, N=np.outer([1, 8**-0.5], [1e60, 256]), K=[[1], [8]], ridge=0).total
    page.says(r"$\alpha = #$, $r = #$ and neither noise nor ridge, # members", slow.alpha, slow.r, 8)
    page.says(
        "wide model by #%, but one of # features by only #%",
        1 - eight[0] / one[0],
        256,
        1 - eight[1] / one[1],
    )

    def vanishes(alpha, noise_var, supply):
        rules = c.fair._replace(supply=supply)
        early, late = (
            c.ratio("bagged", alpha, 1.2, noise_var, W, rules) for W in (c.budget / 10, 1e4 * c.budget)
        )
        return early < 0.8, late > 0.95

    page.concludes("No, it vanishes", vanishes, alpha=[1.2, 2.5], noise_var=[0.05, 1], supply=[3000, 10_000])
    page.says("only # examples exist", c.scarce.supply)
    page.says("only about # of the examples", about(c.best("one", *c.example, c.budget, c.scarce).P, 2))
    page.says("and have # times its excess risk", c.early)
    page.shows(
        "With 100 times the work, one model uses them all too, and the ensemble gains less than 5%",
        c.late > 0.95,
    )

    page.says(r"Take $\alpha = #$, $r = #$ and noisy labels", *c.example[:2])
    ideal = solved_exponents(*c.example, 0)
    page.says(
        r"Here $s_U = #$ and $s_V = #$, so eq. (14.5) gives $s_1 = #$",
        ideal["s_U"],
        ideal["s_V"],
        ideal["s_1"],
    )
    direct = solved_exponents(*c.example, 1)["s_prime_K"]
    page.says(r"and $s'_K = #$", direct)
    winners = [c.best("bagged", *c.example, W, c.Rules()) for W in c.huge]
    page.scope(
        "Still the ensemble's", *(dict(P=e.P, N=e.N, T=e.excess ** (-1 / ideal["s_U"])) for e in winners)
    )
