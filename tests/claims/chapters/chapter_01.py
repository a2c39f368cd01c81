import numpy as np
import xarray as xr

import rfe_utils as rfe
from rfe_utils import verify

from ..page import drawn, settings
from ..prose import Up
from ..search import TASKS, sizes
from .chapter_06 import one_model_wins
from .chapter_14 import HEADLINE


def hold(page, c):
    conclusions(page, c)
    page.cites(HEADLINE)  # chapter 14 holds these words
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
    page.says("the first split costs #%, and the last #%", *(mean[1:] / mean[:-1] - 1)[[0, -1]])
    page.says("runs low by up to #%", Up(np.max(1 - c.predicted / mean)))
    page.shows("it runs low", c.predicted < mean)
    page.says("ridge for # splits of # features", c.K.size, c.M)


def conclusions(page, c):
    def cheap(task, P, M, surplus):
        """With `surplus` times as many features as learned modes, members cost under 1/(surplus − 1)."""
        one = rfe.optimal_risk(task, P=P, N=M)
        N = surplus * sum(task.sums(np.clip(one.kappa, 1e-30, 1e30))[:2])
        N = np.clip(N, 1, M)
        return rfe.optimal_risk(task, P=P, N=N, K=M / N).total <= one.total * (1 + 1 / (surplus - 1))

    def predicts(P, M):
        shapes = dict(P=P, N=[M, M // 8], K=[1, 8])
        runs = [
            rfe.simulate(data, **shapes, ridge=c.ridges, trials=[trial]).mse
            for trial, data in enumerate(c.splits)
        ]
        tuned = verify.at_best_ridge(xr.concat(runs, "trial"))
        return verify.within(tuned.mean("trial"), rfe.optimal_risk(c.task, **shapes).total, c.bars["risk"])

    page.concludes("One model wins", one_model_wins, task=TASKS, P=sizes(), N=sizes(), K=sizes(2, 128))
    page.concludes(
        "Splitting is cheap while the members stay wide",
        cheap,
        task=TASKS,
        P=sizes(),
        M=sizes(100, 10**5),
        surplus=[5, 50],
    )
    page.concludes("A formula predicts it", predicts, P=[50, 1000], M=[128, 256])
