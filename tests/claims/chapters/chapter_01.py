import numpy as np
import xarray as xr

import rfe_utils as rfe
from rfe_utils import verify

from .. import verdicts
from ..explorers import trains_as_drawn
from ..page import drawn, settings
from ..prose import Up
from ..search import TASKS, sizes
from .chapter_06 import one_model_wins
from .chapter_14 import HEADLINE


def hold(page, c):
    conclusions(page, c)
    who_wins(page)
    page.cites(HEADLINE)  # chapter 14 holds these words
    charts = [drawn(c.explorer, **setting)[0] for setting in settings(c.explorer)]
    page.says("a budget of # features. Move", int(c.draw_choice(2, 64)[0].curves[1].label.split()[-1]) * 2)
    page.shows("it never gets below the line", [many.y.min() > line.y for _, many, line in charts])
    page.shows(
        "can win at a badly chosen ridge", any((many.y < 0.9 * one.y).any() for one, many, _ in charts)
    )
    page.shows("very close at a good one", any(many.y.min() < 1.01 * line.y for _, many, line in charts))
    # The narrower members have the fewer features to spare, and so the theory's larger error.
    kappa = rfe.risk(c.example, P=400, N=1024 // 5, ridge=0).kappa
    allowance = verify.finite_size(c.example, P=400, N=1024 // 5, kappa=kappa)
    page.shows("adds what it measures", trains_as_drawn(c.explorer, allowance, K=5, P=400))
    lucky = np.mean([c.train_choice(trial, K=4, P=32)[0][1].y for trial in range(5)], axis=0)
    page.shows("lucky enough to dip below the line", lucky.min() < c.draw_choice(K=4, P=32)[0].curves[2].y)
    typed = c.draw_choice(K=24, P=700)[0].curves[1]
    page.shows(
        "type any value", np.allclose(typed.y, rfe.risk(c.example, P=700, N=42, K=24, ridge=typed.x).total)
    )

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


def who_wins(page):
    v, images = verdicts, ["mnist", "cifar10"]
    shapes = dict(task=TASKS, P=sizes(), N=sizes(), K=sizes(2, 128))
    page.concludes("One model, in squared error.", one_model_wins, examples=10, **shapes)
    page.concludes("They can beat a plain ridge.", v.unequal_members_beat_a_ridge, noise_var=[1, 4], M=[400])
    page.concludes(
        "One model with the right filter",
        v.a_filter_beats_the_mixture,
        widths=[[3, 2], [2, 12]],
        noise_var=[0.1],
    )
    page.concludes(
        "Bags can win if rows differ widely in length", v.bags_win_only_on_unequal_rows, spread=[0, 2]
    )
    page.concludes(
        "One model on images, but not on every task.",
        lambda task: v.one_model_has_the_lowest_error_rate(task) == (task in images),
        task=[*images, "misleading rows"],
    )
    tasks = [rfe.power_law(1.5, 0.5, 200, 0.01), rfe.power_law(2.5, 1.2, 200, 0.5)]
    page.concludes(
        "The experts, if regions differ enough", v.experts_win_if_regions_differ, task=tasks, K=[2, 8]
    )
    page.concludes(
        "One model, or a tie, if the experts are wide", v.experts_need_an_uninformed_rival, **v.REGIONS
    )
    page.concludes(
        "One model, or a tie.",
        v.no_split_of_embeddings_wins,
        data=["cifar10", "reviews"],
        features=["linear", "relu"],
    )
    page.concludes("by much only if labels are noisy", v.bags_need_noise, r=[1.5], noise_var=[0, 3])
    page.concludes(
        "The experts, on regions with no direction in common", v.experts_win_at_equal_cost, **v.REGIONS
    )
    page.concludes("so too on MNIST, but not on CIFAR-10.", v.experts_win_on_images, data=images)
    page.concludes("enough examples to find them", lambda case: v.trained_members_win(*case), case=v.WINS)
    page.concludes(
        "Not with fewer examples, nor on MNIST.", lambda case: ~v.trained_members_win(*case), case=v.NO_WINS
    )
    page.concludes("One network, or a tie", lambda K: v.lazy_ratio(K) > 0.98, K=[2, 4, 8, 16, 32])
    page.says("a tie to within #%", Up(1 - min(map(v.lazy_ratio, [2, 4, 8, 16, 32]))))
    page.says("With # examples, so too", v.stored("experts-mnist").attrs["parameters"]["P"])
