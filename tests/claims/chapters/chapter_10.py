import numpy as np
from scipy import stats

from ..prose import Up, about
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

    run, mean = c.stored.attrs["parameters"], c.stored["held_out"].mean("trial")
    cost = mean / mean.sel(K=1) - 1
    page.says("draws # rows for the plan, with a budget of #", run["P"], run["budget"])
    tables = Up(cost.drop_sel(table="digits").sel(K=4).max())
    page.says("split # ways for under #%, while the digits pay #%", 4, tables, cost.sel(table="digits", K=2))
    page.says("There are # misses in #", c.misses.sum(), c.misses.size)
    page.says("the one in # that", about(1 / (2 * stats.norm.sf(2)), 1))
    page.shows("more than the one in", c.misses.mean() > 2 * stats.norm.sf(2))
    page.says("on # rows of # data sets", run["P"], mean.table.size)
    means = abs(c.chosen["risk"].mean("trial") / c.chosen["held_out"].mean("trial") - 1).max()
    page.says(
        "within #% of held-out error on average, and within #% in the worst of # single",
        Up(means),
        Up(abs(c.error).max()),
        c.error.size,
    )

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
