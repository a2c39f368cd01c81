import numpy as np
from hypothesis import strategies as st

from rfe_utils import verify

from ..explorers import in_order
from ..prose import Down, Up
from ..search import RIDGES
from ..tex import upto


def hold(page, c):
    model(page, c)
    live(page, c)
    laziness(page, c)
    contest(page, c)
    reasons(page, c)
    overfitting(page, c)
    explorer(page, c)
    limits(page, c)
    optimiser(page, c)
    solutions(page, c)


def error(values):
    return np.std(values, ddof=1) / np.sqrt(np.size(values))


def clearly_positive(values):
    """Live training is chaotic, so a lead is judged by its standard error, and never by its digits."""
    return np.mean(values) > 2 * error(np.asarray(values))


def beyond_chance(values):
    return float(np.mean(values)) > verify.margin(values)


def members(c, K, N, P, decay, scale, steps, seed):
    """Networks at their starts, or trained, with the symbols of Proposition 17."""
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((P, 4)), rng.standard_normal(P)
    nets = scale * rng.standard_normal((K, N, 5))
    if steps:
        nets = np.array([c.train(net, X, y, decay, steps=steps)[-1] for net in nets])
    return dict(
        dict(K=K, k=upto(K), ridge=decay, x=rng.standard_normal(4)),
        f=[lambda x, net=net: c.output(net, x.T) for net in nets],
        f_prime=lambda x: c.output(c.merge(nets), x.T),
        Loss=[c.loss(net, X, y, decay)[0] for net in nets],
        Loss_prime=c.loss(c.merge(nets), X, y, decay)[0],
    )


def model(page, c):
    X, y = c.examples(7)
    net = c.start(5, X, 2)
    units = dict(w=net[:, 0], v=list(net[:, 1:]), j=upto(5), f=lambda x: c.output(net, x.T))
    page.formula("17.1", *[dict(x=x) for x in X], **units)
    page.formula("17.2", **units, x=list(X), y=y, i=upto(7), ridge=0.3, Loss=c.loss(net, X, y, 0.3)[0])

    sizes = [st.integers(1, 6), st.integers(1, 5), st.integers(1, 20)]
    training = [st.just(0.0) | RIDGES, st.sampled_from([0.01, 1, 30]), st.sampled_from([0, 3, 30])]
    draws = st.builds(members, st.just(c), *sizes, *training, st.integers(0, 10**6))
    page.statement("Proposition 17 (an ensemble is one network)", draws, examples=40)
    case = members(c, 3, 4, 9, 0.5, 1, 0, 0)
    page.formula("17.3", **case, right_sides=[np.mean(case["Loss"])])

    stored = c.rich.attrs["parameters"]
    page.says("The task has # Gaussian inputs", c.D)
    page.says("from # examples with noise of variance #", c.P, c.noise_var)
    assert [stored[name] for name in ("P", "D", "M", "noise_var")] == [[c.P], c.D, c.M, c.noise_var]


def live(page, c):
    page.says("one network of # units and for # networks of # units", c.M, c.K, c.N)
    page.shows(
        "The wide network ends with the lower loss (left), and the ensemble with the lower risk",
        c.of_wide[0, -1] < c.of_merged[0, -1],
        c.of_merged[1, -1] < c.of_wide[1, -1],
    )
    halfway = np.searchsorted(c.stops, c.stops[-1] / 2)
    page.shows(
        "Both have all but converged",
        *[each[0, halfway] < 1.03 * each[0, -1] for each in (c.of_wide, c.of_merged)],
    )
    page.shows(
        "lowest early, and then rises",
        c.stops[c.of_wide[1].argmin()] < 128,
        c.of_wide[1, -1] > 1.05 * c.of_wide[1].min(),
    )
    page.shows("The ensemble is far ahead", clearly_positive(c.one - c.many))

    swept = c.by_width(c.rich).mse.mean("trial").sel(K=[1, c.K]).values
    page.shows("so their risks differ from those below", abs([c.one.mean(), c.many.mean()] / swept - 1) < 0.2)

    # The sweep has its own trainer, in single precision. Its losses must be the chapter's, up to chance.
    stored = c.rich.swap_dims(ensemble="N").objective.sel(N=c.M, ridge=2, steps=256).values
    here = [c.loss(net, *sample, 2)[0] for net, sample in zip(c.wides, c.samples, strict=True)]
    assert abs(np.mean(here) - stored.mean()) < np.hypot(verify.margin(here), verify.margin(stored))


def laziness(page, c):
    page.concludes(
        "a lazy network is ridge regression on fixed features",
        lambda N, decay: c.gap_to_ridge(N, 300, decay) < 0.01,
        **dict(N=[2, 12], decay=[0.5, 10]),
    )
    page.shows("The gap closes as the start grows", np.diff(list(c.gaps.values())[:3]) < 0, c.gaps[30] < 0.01)
    page.says("start at a scale of #.", *c.lazy.attrs["parameters"]["scale"])


def contest(page, c):
    stored = c.rich.attrs["parameters"]
    page.says(
        "trains # widths at # decays from # to #, for up to # steps, in # trials",
        *(c.rich.N.size, c.rich.ridge.size, c.rich.ridge.min(), c.rich.ridge.max()),
        *(c.rich.steps.max(), c.rich.trial.size),
    )
    page.says("on # **validation** rows, and reports the risk on # others", *[stored["held_out"]] * 2)
    page.says("starts from # to # in scale", min(stored["scale"]), max(stored["scale"]))

    rich, lazy = (c.by_width(run).mse for run in (c.rich, c.lazy))
    curve = rich.mean("trial").values
    page.says("the risk falls as # units are split", stored["M"])
    page.shows("until those are too narrow", np.diff(curve[:-1]) < 0, curve[-1] > curve[0])
    page.says(
        "# members have the risk #, and one network has #", rich.K[curve.argmin()], curve.min(), curve[0]
    )
    page.concludes(
        "Theorem 5.1 can fail for trained networks",
        lambda K: beyond_chance(rich.sel(K=1) - rich.sel(K=K)),
        K=[4, 8, 10, 16],
    )
    gains = -c.percent(lazy, lazy.sel(K=1))[0]
    page.says("no split gains as much as #%", Up(gains.max() / 100))
    page.shows("the narrowest loses", beyond_chance(lazy.sel(K=32) - lazy.sel(K=1)))
    page.shows("The lazy networks are also far worse", lazy.mean("trial").min() > 2 * curve[0])

    leads = -c.table.iloc[:, 1].values / 100
    page.says("lead shrinks from #% to #%", leads[0], leads[-1])
    page.says("and # of it goes with the stopping time alone", 1 - leads[1] / leads[0])
    page.concludes(
        "on this task, trained by L-BFGS, the ensemble beats every one of these rivals",
        lambda rival: clearly_positive(c.rivals[rival].mse - c.split.mse),
        rival=list(c.rivals),
    )
    page.says("by at least # standard errors", Down(np.min(100 * leads / c.table.iloc[:, 2].values)))
    decays = np.array([rival.ridge for rival in c.rivals.values() if (rival.K == 1).all()])
    page.says("always between # and #.", decays.min(), decays.max())
    wide = c.rich.swap_dims(ensemble="K").objective.sel(K=1, ridge=np.unique(decays))
    fall = 1 - wide.sel(steps=wide.steps.max()) / wide.sel(steps=wide.steps.max() / 2)
    page.says("lowered its loss by under #%", Up(fall.mean("trial").max()))


def reasons(page, c):
    # The sweep takes the bias from single members, and the ensemble's risk from their mean.
    fixed = c.rich.sel(kept="mean", tuned="nothing").mean("trial").swap_dims(ensemble="N")
    at = fixed.sel(N=8, ridge=0.3).astype(float)
    page.scope(
        "Eq. (4.2) splits", E_K=at.mse.item(), Bias2=at.bias.item(), Var=at.variance.item(), K=at.K.item()
    )
    page.says("part in the other #.", c.D - 3)

    parts = c.parts.mean("trial")
    wide, narrow = parts.sel(N=c.M), parts.sel(N=c.N)
    page.says("Down to # units, narrower members have *less* bias", parts.bias.idxmin("N"))
    page.shows("and less stray weight", np.diff(parts.bias[:-1]) < 0, np.diff(parts.stray) < 0)
    (share, weight), (own_share, own_weight) = (c.strays(net) for net in (c.wide_path[-1], c.merged))
    page.shows(
        "most of its weight in units that point at the target", own_weight[own_share < 0.25].sum() > 0.5
    )
    page.shows(
        "the wide network has much in units that mostly stray",
        weight[share > 0.5].sum() > max(0.15, own_weight[own_share > 0.5].sum()),
    )
    page.says("has the bias # and the variance #.", wide.bias, wide.variance)
    page.says("its training error is #, far below the noise, and #% of its weight", wide.fit, wide.stray)
    page.says("A member of # units has none to spare, and only #% is stray", narrow.N, narrow.stray)
    page.shows("alone it is no better than the wide network", narrow.bias + narrow.variance > wide.mse)
    page.says("its bias is # and its variance #, and the mean of #", narrow.bias, narrow.variance, narrow.K)

    def trades(N, ridge):
        run = c.rich.swap_dims(ensemble="N").sel(ridge=ridge)
        change = run[["bias", "variance"]].sel(N=N) - run[["bias", "variance"]].sel(N=c.M)
        return clearly_positive(-change.bias), clearly_positive(change.variance)

    page.concludes(
        "narrow members trade bias, which averaging keeps, for variance, which it removes.",
        trades,
        **dict(N=[8, 12, 16, 32], ridge=[0.1, 0.3, 0.6, 1, 2]),
    )
    page.shows("The lead is gone", not clearly_positive(c.one_pruned - c.many_pruned))
    page.shows(
        "both sides are better than the ensemble was",
        *[clearly_positive(c.many - side) for side in (c.one_pruned, c.many_pruned)],
    )


def overfitting(page, c):
    page.shows("the loss leads it away", clearly_positive(c.of_risk))
    run = c.rich.sel(kept="mean", tuned="nothing").swap_dims(ensemble="K")
    page.concludes(
        "no decay in the grid cures it",
        lambda ridge: beyond_chance(run.mse.sel(K=1, ridge=ridge) - c.by_width(c.rich).mse.sel(K=16)),
        ridge=list(run.ridge.values),
    )
    wide = run.sel(K=1).mean("trial")
    page.shows("A larger decay does cut the stray share", np.diff(wide.stray[1:]) < 0)
    page.shows("until the network no longer fits the target", wide.fit[-1] > 1.5 * c.noise_var)


def explorer(page, c):
    move = in_order(c.explorer)
    (one, many), (one_fit, many_fit) = move()
    page.shows("its lowest point well above the ensemble's", one.y.min() > 1.2 * many.y.min())
    shared = many_fit.x < one_fit.x.max()
    page.shows(
        "It is also worse at the same training error",
        np.interp(many_fit.x[shared], one_fit.x, one_fit.y) > many_fit.y[shared],
    )
    counts = [2, 4, 8, 16, 32]
    best = [curve.x[curve.y.argmin()] for K in counts for curve in move(K=K)[0][1:]]
    page.says("Move $K$ from # up to #, and", counts[0], counts[-1])
    page.shows("best decay falls towards zero", np.diff(best) <= 0, best[-1] < best[0] / 10)
    page.says("go back to # members", c.K)
    lazy = [curve.y.min() for curve in move(K=c.K, is_lazy=1)[0]]
    page.shows("The two curves bottom out at about the same risk", abs(lazy[1] / lazy[0] - 1) < 0.02)
    in_figure = [c.by_width(run).mse.mean("trial").sel(K=[1, c.K]) for run in (c.rich, c.lazy)]
    page.shows("differ a little", np.allclose([[one.y.min(), many.y.min()], lazy], in_figure, rtol=0.02))

    missing = c.draw_decays(5, 0)[0].curves[1]
    page.shows("No formula can supply its curve", np.isnan(missing.y), "press Train" in missing.label)

    def as_stored(K, is_lazy, trial):
        """Only rounding differs, which chaos magnifies, but to less than the scatter between trials."""
        (by_decay,), (by_fit,) = c.train_decays(trial, K, is_lazy)
        run = (c.lazy if is_lazy else c.rich).sel(kept="mean", tuned="nothing", ridge=by_decay.x)
        run = run.swap_dims(ensemble="K").sel(K=K)
        pairs = [(by_decay.y, run.mse), (by_fit.x, run.fit)]
        return tuple(abs(here - there.sel(trial=trial)) < there.std("trial", ddof=1) for here, there in pairs)

    page.shows("trains the ensemble as the sweep did", *as_stored(10, 0, 0), *as_stored(4, 1, 1))


def limits(page, c):
    page.says("gives the target #, # or # directions", *c.gaussian.directions.values)
    page.says("from the first # principal components", c.mnist.attrs["parameters"]["D"])
    for run in (c.gaussian, c.mnist):
        page.says("with at most # steps, and they have # trials", run.steps.max(), run.trial.size)

    change, spread = c.contest(c.gaussian, True)
    best = c.chosen(c.gaussian, "mean", "steps", c.gaussian.K > 1)
    scarce = best.mse.mean("trial") > 0.5
    page.shows(
        "With 100 examples, or with 400 for 12 directions, the ensemble's risk stays above 0.5.",
        (scarce == (best.P == 100) | (best.P == 400) & (best.directions == 12)).values,
    )
    page.concludes(
        "There the ensemble has no lead",
        lambda cell: change.sel(cell).item() > 0,
        cell=[dict(P=P, directions=count) for P, count in scarce.to_series().loc[lambda kept: kept].index],
    )
    at_edge = (c.chosen(c.gaussian, "best", "both").ridge == c.gaussian.ridge.max()).mean("trial")
    page.shows(
        "often choose the largest decay", at_edge.where(scarce).min() > 0.3, at_edge.where(~scarce).max() == 0
    )
    page.says(
        "where the examples first suffice: at # for three directions, and at # for #.",
        *change.sel(directions=[3, 12]).idxmin("P").values,
        c.gaussian.directions.max(),
    )
    page.shows(
        "With one direction, a single narrow network does about as well",
        (change > -2 * spread).sel(directions=1).values,
        c.chosen(c.gaussian, "best", "both").N.sel(directions=1).median() <= 8,
    )
    three = change.sel(directions=3)
    wide = c.chosen(c.gaussian, "first", "nothing", c.gaussian.K == 1).stray.sel(directions=3).mean("trial")
    page.shows(
        "the lead fades again at 1,600, as the wide network strays less",
        three.sel(P=400) < 2 * three.sel(P=1600) < 0,
        wide.sel(P=1600) < wide.sel(P=400),
    )
    page.says(
        "gives it a lead of #%, where the finer grid of the table left #%",
        *(-three.sel(P=c.P) / 100, -c.table.iloc[-1, 1] / 100),
    )
    digits = [c.contest(c.tasks["MNIST"], fully_tuned)[0] for fully_tuned in (False, True)]
    page.concludes(
        "On MNIST the ensemble does not beat the tuned network.",
        lambda P: digits[1].sel(P=P).item() > 0,
        P=list(c.mnist.P.values),
    )
    page.says("Every cell is within #% of a tie", Up(np.abs(digits).max() / 100))

    page.says("With starts # times larger than ours", c.large / c.rich.attrs["parameters"]["scale"][0])
    X, y = c.training
    caught = [
        c.loss(c.train(c.start(c.N, X, c.large), X, y, 1, steps=1024)[-1], X, y, 1)[0] for _ in range(10)
    ]
    usual = np.median([c.loss(net, X, y, 1)[0] for net in c.paths[:, -1]])
    page.shows("often caught in a poor local minimum", np.mean(caught > 1.15 * usual) >= 0.3)
    page.shows("the ensemble loses to the wide network", np.mean(c.stuck - c.one[: c.stuck.size]) > 0)


def optimiser(page, c):
    small, large = c.rates
    page.says("for # steps at each of two rates", c.adam_steps)

    def loses(decay):
        nets = [c.merge(c.adam(c.K, c.N, *sample, decay, small)) for sample in c.samples[:5]]
        return clearly_positive(
            [c.risk_of(net, *c.test) for net in nets] - c.adam_risks[small, "one network"]
        )

    page.concludes("At the small rate the ensemble loses.", loses, decay=[0.1, 1])

    def losses(rate):
        trials = zip(c.by_adam[rate, "the ensemble"], c.samples, strict=False)
        return np.array([np.mean([c.loss(net, *rows, 0.3)[0] for net in nets]) for nets, rows in trials])

    page.shows("stall at a higher loss", clearly_positive(losses(small) - losses(large)))
    stray = [np.dot(*c.strays(c.merge(nets) + 1e-12)) for nets in c.by_adam[small, "the ensemble"]]
    page.shows("with much of their weight stray", np.mean(stray) > 0.4)
    page.shows(
        "level with the wide network or ahead, whichever rate that uses",
        *[
            not clearly_positive(c.adam_risks[large, "the ensemble"] - c.adam_risks[rate, "one network"])
            for rate in c.rates
        ],
    )


def solutions(page, c):
    def unchanged(count, decay):
        nets = [c.with_copies(c.merged, count), c.merged]
        return np.isclose(*[c.loss(net, *c.training, decay)[0] for net in nets])

    page.concludes("**No.** Divide each copy's", unchanged, count=[2, 50], decay=[0, 1, 100])
    page.concludes(
        "Give every $w_j$ the same size, and the ensemble's lead is gone.",
        lambda K, D: not clearly_positive(c.lazy_leads(K, D, 20)[1]),
        **dict(K=[2, 4], D=[8, 16]),
    )
    page.shows("splitting them gained a little", clearly_positive(c.unequal))
