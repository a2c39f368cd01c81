import numpy as np

from ..prose import about
from ..tex import upto


def hold(page, c):
    page.formula("10.1", e=c.left_out, y=c.centred, L=c.smoothers, K=c.ensemble.K, i=upto(len(c.centred)))
    first = dict(y=c.centred, L=c.smoothers, Phi=c.members, i=1, k=1, e=c.centred[0] - c.without_first[0])
    page.inline("y_i - e =", "L_k =", **first, ridge=c.ensemble.ridge, I=np.eye(c.ensemble.N))

    at = np.arange(2, 9)
    rows = c.table.mean(axis=0) + np.outer(at, [c.table[:, 0].std(), 0, 0, 0])
    flat_from = at[np.flatnonzero(np.diff(c.ensemble.predict(rows)) == 0)[0]]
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
    page.says("At # the two are about level, at #% for the features and #% for the data", middle, *gains[1])
    page.says(r"with # features would have $\min(P, N) = #$", large, min(2 * len(c.rows), large))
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
    never = set(none.index) == {"titanic", "mushrooms"}, none["held_out"] == 0, none["forecast"] < 1e-3
    page.shows("on titanic and mushrooms it allows for a rare mistake that never comes", *never)
    page.shows("The plan warns each time", far["warned"] == 1)
    page.says("warns of something on # of the # tables", (c.tested["warned"] > 0).sum(), len(c.tested))
