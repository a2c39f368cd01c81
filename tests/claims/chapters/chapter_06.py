import numpy as np
from hypothesis import strategies as st

import rfe_utils as rfe
from rfe_utils import symbolic as sym
from rfe_utils import verify

from ..explorers import in_order, opening, trains_as_drawn
from ..page import drawn, settings
from ..prose import Up
from ..search import POWER_LAWS, TASKS, blocks, decades, sizes
from . import SYMBOLS, gap, ties, two_shapes


def hold(page, c):
    statements(page)
    conclusions(page)
    proofs(page, c)
    images(page, c)

    for source, losses in c.mse.items():
        tuned, tiny = c.tuned[source].mean("trial"), losses.isel(ridge=0).mean("trial")
        page.shows("the risk rises with every split of the budget", np.diff(tuned) > 0)
        page.shows("off the top of the chart", tiny[c.M / c.K == c.P] > 4 * tuned.max())
        page.shows("narrow members can beat the single model", tiny[2:].min() < tiny[0])

    page.scope("The ensemble with", N=c.M / 2, P=c.P)
    explorer(page, c)

    page.says("one model of # features.", c.contest["N"][0])
    page.says(r"$\alpha = #$ and $r = #$, and $P = #$", c.example.alpha, c.example.r, c.contest["P"])
    page.says("model of # features has the risk #.", c.contest["N"][0], c.wide)
    page.says("**# features** stop at #.", c.contest["N"][1], c.endless)
    page.formula("K = ", K=c.answer, M=c.budget, N_0=c.fee)
    fee = float(sym.N_0.subs(c.values))
    page.scope("A member of $N$ features has", Df_1=c.learned, N=c.M / 4)
    doubled = (1 + c.M / fee) / 2
    page.scope("the variance doubles when", M=c.M, K=doubled, N_0=fee, values=[(c.M - fee) / 2, c.M - fee])
    page.scope("run out of features first", M=c.M, K=c.M / c.learned, Df_1=c.learned)
    page.says(r"$N_0$ is # and $\mathrm{Df}_1$ is #.", fee, c.learned)
    page.shows("run out of features first", c.M / c.learned < doubled)


def explorer(page, c):
    for setting in settings(c.explorer):
        (one, many, *dots), (*_, difference) = drawn(c.explorer, **setting)
        shared = slice(-many.x.size, None)
        page.shows(
            "it lies above the single model's", np.allclose(one.x[shared], many.x), many.y > one.y[shared]
        )
        page.shows(
            "it is the difference of the two variances",
            np.allclose(many.y - one.y[shared], difference.y, rtol=1e-6, atol=0),
            difference.y > difference.ylim[0],
        )
        page.shows(
            "their curve also starts later",
            (many.x[0] > 1.001 * one.x[0]) == (c.M / setting["K"] < setting["P"]),
        )
        for curve, dot in zip([one, many], dots, strict=True):
            assert 1 - 1e-9 < curve.y.min() / dot.y < 1.002

    move = in_order(c.explorer)
    one, many, *_ = move()[0]
    page.shows("the gap is too small to see", many.y[-1] < 1.002 * one.y[-1], many.y[0] > 1.25 * one.y[0])
    page.scope("Now add members", N=c.M / 8, P=opening(c.explorer)["P"])
    later = move(K=8)[0][1]
    page.shows("also starts later", np.isclose(many.x[0], one.x[0]), later.x[0] > 2 * one.x[0])
    _, many, bottom, _ = move(K=16)[0]
    page.says("At $K = #$ it misses", 16)
    page.shows("misses the bottom of the valley", later.x[0] < bottom.x, many.x[0] > 1.5 * bottom.x)
    _, _, *dots = move(P=c.P)[0]
    page.says("set $P = #$, and", c.P)
    page.shows(
        "the two dots are the tuned risks of Figure 6.1",
        np.allclose([dot.y.item() for dot in dots], c.best.total[np.isin(c.K, [1, 16])]),
    )

    sizes = dict(P=300, N=c.M // 12)
    allowance = verify.finite_size(c.task, **sizes, kappa=rfe.risk(c.task, **sizes, ridge=0).kappa)
    assert trains_as_drawn(c.explorer, allowance, K=12, P=300)


def statements(page):
    def one_budget(cases):
        return tuple(
            case | dict(M=case["N"] * case["K"]) for case in cases if case["K_prime"] <= case["N"] * case["K"]
        )

    pairs = st.just(ties()) | two_shapes()
    page.statement("Theorem 5.1 (no free lunch)", pairs.map(one_budget), examples=35)
    page.statement("Corollary 5.5", pairs, examples=35)
    page.statement("Proposition 3 (one inequality)", pairs, examples=35)


def one_model_wins(task, P, N, K):
    one, many = rfe.optimal_risk(task, P=P, N=[K * N, N], K=[1, K]).total
    return one <= many * (1 + 1e-9)


def conclusions(page):
    def pays_the_fee(task, P, N, K, ridge):
        """At one κ, K members are as good as one model that is K − 1 fees short of their budget."""
        many = rfe.risk(task, P=P, N=N, K=K, ridge=ridge)
        b, d, _, _ = task.sums(many.kappa)
        width = K * N - (K - 1) * (b + d**2 / (P - b))
        one = rfe.risk(task, P=P, N=width, ridge=many.kappa * (P - b - d) * (width - b - d) / width)
        return np.isclose(one.total, many.total, rtol=1e-5, atol=0)

    def splits_raise(task, P, M):
        K = np.array([1, 2, 4, 8])
        return np.diff(rfe.optimal_risk(task, P=P, N=8 * M / K, K=K).total) > 0

    def kernel_wins(task, P, N, K):
        kernel, ensemble = rfe.optimal_risk(task, P=P, N=[np.inf, N], K=[1, K]).total
        return kernel <= ensemble * (1 + 1e-9)

    def cost_of_no_ridge(task, P, M, K):
        shapes = dict(P=P, N=[M, M / K], K=[1, K])
        return rfe.risk(task, **shapes, ridge=0).total / rfe.optimal_risk(task, **shapes).total

    def needs_less_tuning(task, M, K, surplus):
        one, many = cost_of_no_ridge(task, M * surplus, M, K)
        return many <= one * (1 + 1e-9)

    shapes = dict(P=sizes(), N=sizes(), K=sizes(1, 64))
    page.concludes(
        "Every member pays the entry fee $N_0$", pays_the_fee, task=TASKS, **shapes, ridge=decades(1e-3, 10)
    )
    page.concludes(
        "every split raises the tuned risk", splits_raise, task=POWER_LAWS, P=sizes(), M=sizes(1, 200)
    )
    page.concludes(
        "no ensemble beats the tuned kernel", kernel_wins, task=TASKS, **shapes | dict(K=[1, 7, np.inf])
    )
    page.concludes(
        "That holds for power laws whenever the budget is below $P$",
        needs_less_tuning,
        task=POWER_LAWS,
        M=sizes(16, 1024),
        K=[2, 4, 16],
        surplus=st.floats(1.05, 50),
    )
    one, many = cost_of_no_ridge(rfe.power_law(1.5, 0.5, noise_var=0.05), P=120, M=256, K=2)
    page.shows("the other way round with a budget above $P$", many > one)
    one, many = cost_of_no_ridge(blocks([(63, 1 / 63, 0.1), (70, 1e-8, 0.9)], 0.01), P=256, M=128, K=2)
    page.shows("if only the wide model reaches the modes", many > 1.1 * one)


def proofs(page, c):
    page.formula("6.1", **SYMBOLS, M=sym.K * sym.N)
    risks = dict(E_K=lambda N: sym.ensemble.subs(sym.N, N), E_1=lambda N: sym.single.subs(sym.N, N))
    page.formula("6.2", **SYMBOLS | risks, M=c.budget)

    page.scope("Multiply out", **SYMBOLS, M=sym.K * sym.N, values=[sym.C / (sym.ensemble - sym.B)])
    page.scope(
        "Proof of Proposition 3",
        P=50,
        N=40,
        P_prime=60,
        N_prime=70,
        values=[40, 60],
        N_0=float(sym.N_0.subs(c.values)),
    )
    page.scope("Suppose instead", K=2, N=100, K_prime=3, N_prime=60)
    page.says("we tune # ensembles", c.random_shapes().shape[1])
    shapes = c.random_shapes()
    page.says("# of the shapes share a budget", np.sum(shapes[1, :5] * shapes[2, :5] == shapes[1, 0]))
    page.says("# violations in # pairs", c.violations, c.pairs)


def images(page, c):
    cifar = c.runs["cifar10"]
    page.says("a budget of # ReLU features", cifar.attrs["parameters"]["M"])
    page.says("split up to # ways", cifar.K.max())
    page.says("hold the theory to #%", c.bar)
    page.says("markers # trials", cifar.trial.size)
    page.says("of the # ridges", cifar.ridge.size)
    page.cites(
        "to about 0.01",
        "draws five",
        "We train on 40,000 images and [hold out another 10,000]",
        "official 10,000",
    )

    rise = {name: (risks / risks[:, 0]).values for name, risks in c.measured.items()}
    page.says(
        "With $P = #$ the tuned risk is flat to within #% up to $K = #$",
        cifar.P[0],
        Up(rise["cifar10"][0, :6].max() - 1),
        cifar.K[5],
    )
    raised = c.raised["cifar10", "mse"]
    page.says("The # splits that did not raise it", np.sum(~raised))
    page.shows("are both there", raised[1:], raised[0, 5:])
    page.says("With $P = #$ even the first splits show", cifar.P[-1])
    page.shows("even the first splits show", rise["cifar10"][-1, 1] > 1.005)
    page.shows("and sooner with more data", np.diff(rise["cifar10"][:, 2:], axis=0) > 0)
    page.shows(
        "also rises with every split, and further",
        c.raised["mnist", "mse"],
        rise["mnist"][:, -1] > rise["cifar10"][:, -1],
    )
    largest = cifar.mse.mean("trial").isel(P=-1)
    cost = (largest.isel(ridge=0) / largest.min("ridge")).values
    page.shows("far too small costs them less", cost[1:] < cost[0])

    worst = []
    for name, run in c.runs.items():
        sizes = dict(P=run.P.values[:, None, None], N=run.N.values[:, None], K=run.K.values[:, None])
        theory = rfe.risk(c.tasks[name], **sizes, ridge=run.ridge.values).total
        gaps = gap(run.mse.mean("trial"), theory)
        worst.append(Up(gaps.max()))
        P, ensemble, ridge = np.unravel_index(gaps.argmax(), gaps.shape)
        if name == "mnist":
            page.shows("at the double-descent peak", run.P[P] == run.N[ensemble], ridge < 10)
        tuned, authors = (
            gap(c.measured[name], c.predicted[name]),
            gap(c.authors[name], c.measured[name][:, 0]),
        )
        title = c.titles[name]
        page.says(f"{title} within #% at the best ridge and #% over all ridges", Up(tuned.max()), worst[-1])
        page.says(f"the authors' single models on {title} is #%", authors.max())
        votes = c.raised[name, "zero_one_vote"]
        page.says(f"# of # splits on {title}", votes.sum(), votes.size)
    page.says("its gap is within #% on CIFAR-10 and #% on MNIST", *worst)
