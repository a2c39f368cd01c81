import numpy as np

from ..page import drawn
from ..prose import Up
from . import gap


def hold(page, c):
    page.formula("14.1", *(c.spent(W, 0.3) | dict(W=W) for W in (1e10, 1e30)), ell=0.3)
    for r in (0.1, 0.8, 1.6):
        page.formula(
            "14.2", *(dict(ell=ell, s=c.exponent(1.3, r, ell)) for ell in (0.1, 0.49, 0.9)), alpha=1.3, r=r
        )
        best = c.best_growth(1.3, r)
        if r > 1 / 2:
            page.formula("14.3", ell_star=best, s=c.exponent(1.3, r, best), alpha=1.3, r=r)

    hard, easy = c.predicted.values()
    page.says("one model of # features, and halve the width #.", c.width, len(c.simulated[c.r]) - 1)
    page.says("on # examples.", c.sizes["P"])
    page.shows(
        "beats one model on the easy task and, from four members on, loses on the hard one",
        easy.total[1:3] < easy.total[0],
        hard.total[1:] > hard.total[0],
    )
    page.says("# members have # times the risk of one model.", c.K[1], easy.total[1] / easy.total[0])
    exponents = (c.exponent(c.alpha, c.r, ell) for ell in (c.best_growth(c.alpha, c.r), 1 / 2))
    page.says("The best exponent is #, against one model's #", *exponents)
    gaps = [
        gap(risks.mean(), c.predicted[r].total[i]) for r in c.tasks for i, risks in enumerate(c.simulated[r])
    ]
    page.says("at fixed work, within #% of simulation", Up(max(gaps)))

    def curve(**setting):
        return drawn(c.explorer, **setting)[0][0].y

    page.shows("dips well below the single model", curve().min() < 0.5)
    larger = curve(width=65536)
    page.shows(
        "deepens the dip and moves it to more members",
        larger.min() < curve().min(),
        larger.argmin() > curve().argmin(),
    )
    page.shows(
        r"Raise $\alpha$ to 2 and the first splits merely tie; above that they lose",
        abs(curve(alpha=2)[:7] - 1) < 0.01,
        curve(alpha=2.5)[1:] > 1,
        [curve(alpha=alpha).min() > 0.99 for alpha in (2, 2.5)],
    )
    page.shows("only a shallow one is left", [0.9 < curve(r=r).min() < 1 for r in (0.1, 0.3)])

    smooth, images = c.table.loc["smooth target"], c.table.loc[["MNIST", "CIFAR-10"]]
    work, time, clock = smooth.loc["4 × 512"]
    page.cites("of eight inputs")
    times = [run.seconds.sum("stage") for run in c.runs.values()]
    page.says(
        "between trials by up to #%",
        Up(max((each.max("trial") / each.min("trial")).max() for each in times) - 1),
    )
    page.says("the shortest of # trials", c.runs["MNIST"].trial.size)
    page.says(
        "with # examples for the smooth target and # for the images",
        c.runs["smooth target"].P,
        np.unique([c.runs[name].P for name in ("MNIST", "CIFAR-10")]).item(),
    )
    page.says("four members of 512 features have # times the risk of one model with the same work", work)
    page.says("the gain is at most #%", Up(1 - images["risk, same work"].min()))
    page.says("take # times as long as the model with the same work", time)
    page.says("that takes as long, the factor is #", clock)
    page.says("take up to # times as long", Up(images["time, same work"].max()))
    page.says("none is better by more than #%", Up(max(1 - images["risk, same time"].min(), 0.005)))
    page.shows(
        "the best ensembles lie about on it", abs(c.table["risk, same time"].groupby(level=0).min() - 1) < 0.1
    )

    one, two, four = c.at_fixed_work
    page.formula(r"E^K \simeq K", E_K=four, E_1=one, K=4, alpha=c.hard.alpha, r=c.hard.r)
    page.says(
        r"For $\alpha = #$ and $r = #$, two members lower the risk by #%, and four raise it by #%",
        c.hard.alpha,
        c.hard.r,
        1 - two / one,
        four / one - 1,
    )
    gain = 1 - c.eight / c.alone
    page.says(r"$\alpha = #$ and $r = #$, # lower it by #%", c.nearly_easy.alpha, c.nearly_easy.r, 8, gain)
    page.says(r"with $\alpha = #$ and $r > 1$, you get # times", c.very_easy.alpha, c.more)
    page.says(r"$\ell_* = #$", c.best_growth(c.very_easy.alpha, c.very_easy.r))
    grown = (c.split[size][1] / c.split[size][0] for size in "NK")
    page.says(
        "**# times** and the number of members **# times**, and the risk falls # times", *grown, c.gains[0]
    )
    page.says("its risk # times", c.gains[1])
