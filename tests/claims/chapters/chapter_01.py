import numpy as np

from ..page import drawn, settings
from ..prose import Up


def hold(page, c):
    charts = [drawn(c.explorer, **setting)[0] for setting in settings(c.explorer)]
    page.says("a budget of # features. Move", int(c.draw_choice(2, 64)[0].curves[1].label.split()[-1]) * 2)
    page.shows("it never gets below the line", [many.y.min() > line.y for _, many, line in charts])
    page.shows(
        "can win at a badly chosen ridge", any((many.y < 0.9 * one.y).any() for one, many, _ in charts)
    )
    page.shows("very close at a good one", any(many.y.min() < 1.01 * line.y for _, many, line in charts))

    mean = c.tuned.mean(axis=0)
    page.says("each risk right to #%", c.bars["risk"])
    page.says("we hold to #%", c.bars["price"])
    page.shows("rises with every split", np.diff(mean) > 0)
    page.says("Predicting zero has risk #", np.mean(c.digits.y_test**2))
    page.says("least**: #%, where the last costs #%", *(mean[1:] / mean[:-1] - 1)[[0, -1]])
    page.says("runs low by up to #%", Up(np.max(1 - c.predicted / mean)))
    page.shows("it runs low", c.predicted < mean)
    page.says("ridge for # splits of # features", c.K.size, c.M)
