import numpy as np

import rfe_utils as rfe

from ..prose import about
from ..tex import upto


def hold(page, c):
    page.formula("10.1", e=c.left_out, y=c.centred, L=c.smoothers, K=c.ensemble.K, i=upto(len(c.centred)))
    first = dict(y=c.centred, L=c.smoothers, Phi=c.members, i=1, k=1, e=c.centred[0] - c.without_first[0])
    page.scope("ridge regression has a shortcut", **first, ridge=c.ensemble.ridge, I=np.eye(c.ensemble.N))
    columns(page, c)
    samples(page, c)
    limits(page, c)

    at = np.arange(2, 9)
    rows = c.table.mean(axis=0) + np.outer(at, [c.table[:, 0].std(), 0, 0, 0])
    is_flat = abs(np.diff(c.ensemble.predict(rows))) < 1e-9 * c.price.std()
    flat_from = at[np.flatnonzero(~is_flat)[-1] + 1]
    page.says("beyond # standard deviations", flat_from)
    page.says("We plan on # digits", c.planned)
    page.says("by training on #", 2 * c.planned)

    page.says("on the # digits, with # rows to train on", c.digit.nunique(), c.ways["row by row"])
    page.shows("both ways come within a point", c.points.mean().abs() < 1)
    hold_public_tables(page, c)

    (small, middle, large), gains = c.gains.index, c.gains[["gain_2x_features", "gain_2x_data"]].to_numpy()
    page.says("You have only # digits", len(c.rows))
    page.says("double a budget of # features", small)
    page.says("change at a budget of #? Why can the plan not tell at #?", middle, large)
    page.says(
        "At a budget of # the features are the bottleneck: doubling them gains #%, and doubling the data #%",
        small,
        *gains[0],
    )
    page.says("At # the data has caught up, at #% for the features and #% for the data", middle, *gains[1])
    page.says(r"with # features would have $\min(P, N) = #$", large, min(2 * len(c.rows), large))
    page.scope("A sample of $n$ rows reaches", P=2 * len(c.rows), N=small, n=len(c.rows), values=[small])
    page.scope("Twice the data with", P=2 * len(c.rows), N=large)
    page.says("typed as #", c.typo[0, 0])
    page.says("the target is #. With", c.price[0])
    page.says("predicts **#**, and the same model without clipping about **#**", c.tame, about(c.wild, 2))


def hold_public_tables(page, c):
    run, sizes = c.stored.attrs["parameters"], c.stored.sizes
    percent, points = c.quantities["gap (%)"], c.labelled["gap (points)"]
    page.says("gives `rfe.plan` # [public files]", len(c.tested))
    page.says("and a budget of #. Each is cut into # folds", run["budget"], sizes["fold"])
    page.says("The plan sees #, from which it samples at most # rows", sizes["fold"] - 1, run["sample_size"])
    page.says("every fold and # shuffles", sizes["trial"])
    medians = percent.abs().median() / 100, points.abs().median()
    page.says("The median gap is #% in squared error, and # points in error rate", *medians)
    page.says("On # public tables as people saved them", len(c.tested))
    page.says("a median of #% from held-out squared error, and # points from", *medians)

    hopeful = (percent < 0).sum(), len(percent), -percent.min() / 100
    page.says("too hopeful on # tables of #, by up to #%", *hopeful)
    page.shows("exception is diamonds, the largest table", percent.idxmax() == c.tested["rows"].idxmax())
    page.says("its sample and is #% too high", percent["diamonds"] / 100)
    page.says("worst miss is # points, on the # rows of glass", points.abs().max(), c.tested["rows"]["glass"])
    page.says("The worst misses are #% and # points", percent.abs().max() / 100, points.abs().max())
    page.shows("rows of glass", points.abs().idxmax() == "glass")

    far = c.tested[c.tested["gap (%)"].abs() > 10]
    few, none = far.loc[["iris", "penguins"]], far.drop(["iris", "penguins"])
    page.says("is #% too low for iris and #% for penguins", *-few["gap (%)"] / 100)
    page.shows("a handful of mistakes", few["held_out"] * few["rows"] < 10)
    never = (
        set(none.index) == {"titanic", "mushrooms"},
        none[["held_out", "forecast"]] * none[["rows"]].values < 1,
    )
    page.shows("On titanic and mushrooms there are next to none, forecast or made", *never)
    page.shows("The plan warns each time", far["warned"] == 1)
    page.says("warns of something on # of the # tables", (c.tested["warned"] > 0).sum(), len(c.tested))


def columns(page, c):
    def risks(table, target):
        return np.asarray(rfe.plan(table[:120], target[:120], budget=32, K=2)["risk"])

    plain = risks(c.table, c.price)
    page.concludes(
        "so that units do not matter",
        lambda scale, shift: np.allclose(risks(c.table * scale + shift, c.price), plain, rtol=1e-4),
        scale=[1e-3, np.array([1e4, 1, 0.1, 3])],
        shift=[0, 273],
    )
    is_dear = c.price > np.median(c.price)
    named, signed = risks(c.table, np.where(is_dear, "dear", "cheap")), 2.0 * is_dear - 1
    as_numbers = rfe.plan(c.table[:120], signed[:120], budget=32, K=2, classes=False)["risk"]
    page.says("their risks are # of those for labels", np.mean(named / as_numbers))

    def is_flat(column, side):
        rows = np.tile(c.table[0], (3, 1))
        rows[:, column] = c.table[:, column].mean() + side * c.table[:, column].std() * np.array(
            [4.1, 9, 1e4]
        )
        return np.ptp(c.ensemble.predict(rows)) < 1e-9 * c.price.std()

    page.concludes("the model is flat along a column", is_flat, column=range(4), side=[-1, 1])


def samples(page, c):
    rng = np.random.default_rng(0)
    pixels, large = c.pixels.to_numpy(), c.large.to_numpy()

    apart = np.split(rng.permutation(len(large))[:1680], 14)
    plans = [rfe.plan(pixels[rows], large[rows], budget=128, K=[1, 2, 32]) for rows in apart]
    risk, std_error = (np.array([plan[name] for plan in plans]) for name in ("risk", "std_error"))
    splits, scatter = range(risk.shape[1]), risk.std(axis=0, ddof=1) / std_error.mean(axis=0)
    # The scatter of 14 samples is itself known to a fifth, and we allow three times that.
    page.concludes(
        "about how much it would change with another sample", lambda at: abs(scatter[at] - 1) < 0.6, at=splits
    )
    cost = (risk - risk[:, :1]).std(axis=0, ddof=1) / std_error.mean(axis=0)
    page.shows("The cost of the first split is known far better than the band suggests", cost[1] < 1 / 3)
    page.shows("very narrow members need not be", cost[-1] > 1)

    budget, middle, _ = c.gains.index
    drawn = [rng.choice(len(large), len(c.rows), replace=False) for _ in range(4)]

    def gains(rows, budget, noise_var=0):
        labels = large[rows] + np.sqrt(noise_var) * rng.standard_normal(len(rows))
        plan = rfe.plan(pixels[rows], labels, budget=budget, K=1, classes=False)
        return plan["gain_2x_features"][0], plan["gain_2x_data"][0]

    def features_win(rows):
        """In the forecast, and for trained models at their best ridges."""
        of_features, of_data = gains(rows, budget)
        ridges = np.logspace(-3, 1, 5)
        wider, longer = (
            rfe.simulate(rfe.digits(int(rows[0])), P=P, N=N, ridge=ridges, trials=8, seed=0)
            .mse.mean("trial")
            .min()
            for P, N in [(len(rows), 2 * budget), (2 * len(rows), budget)]
        )
        return of_features > 2 * of_data, wider < longer

    page.concludes("double the features", features_win, rows=drawn)
    page.concludes(
        "the data has caught up", lambda rows: np.divide(*gains(rows, middle)) < 1.1, rows=drawn[:3]
    )
    page.says("Other samples of # digits", len(drawn[0]))
    noise_var = 4
    page.says("Add noise of variance # to these, and at a budget of #", noise_var, budget)
    of_features, of_data = np.mean([gains(rows, budget, noise_var) for rows in drawn], axis=0)
    page.shows("the data gains more, on average over samples", of_data > 1.2 * of_features)


def limits(page, c):
    rng, rows = np.random.default_rng(0), len(c.x)
    inputs = sorted(rng.standard_normal((20, rows, 1)), key=np.ptp)
    x_new = rng.standard_normal((5000, 1))

    def wave(x):
        return np.sin(6 * x[:, 0]) + 0.05 * rng.standard_normal(len(x))

    def tested(x, K=(1, 16)):
        """For each split: whether it agrees, both risks over the held-out one, and the new errors."""
        y, y_new = wave(x), wave(x_new)
        plan = rfe.plan(x, y, budget=256, K=K, check=True)
        errors = np.array([(plan.estimator(count).fit(x, y).predict(x_new) - y_new) ** 2 for count in K])
        said = np.array([plan["risk"], plan["loo_risk"]]) / errors.mean(axis=1)
        return np.asarray(plan["agrees"], dtype=bool), said, errors

    def check_is_nearer(result):
        agrees, said, _ = result
        forecast, check = abs(np.log(said[:, ~agrees]))
        return check < forecast

    narrowest, widest = tested(inputs[0]), tested(inputs[-1])
    page.concludes("`loo_risk` is the better guide", check_is_nearer, result=[narrowest, widest])
    _, said, (errors, _) = narrowest
    page.shows("can be over twice what either says", said[:, 0] < 1 / 2)
    is_outside = (x_new[:, 0] < inputs[0].min()) | (x_new[:, 0] > inputs[0].max())
    page.shows("Most of it then comes from the rare rows", errors[is_outside].sum() > errors.sum() / 2)

    def is_too_hopeful(visits):
        """Each patient's rows share an offset that no input predicts."""
        patients = rng.standard_normal((2, 180 // visits, 9)).repeat(visits, axis=1)
        X, X_new = patients[..., 1:] + 0.1 * rng.standard_normal((2, 180, 8))
        y, y_new = patients[..., 0] + patients[..., 1]
        plan = rfe.plan(X, y, budget=256, K=1, check=True)
        held_out = np.mean((plan.estimator().fit(X, y).predict(X_new) - y_new) ** 2)
        return max(plan["risk"][0], plan["loo_risk"][0]) < held_out / 2

    page.concludes("both can be far too hopeful", is_too_hopeful, visits=[3, 6])
