from itertools import product

import numpy as np
from claims.chapters import gap
from claims.chapters.chapter_14 import BUDGETS, CLOCK, LATE_GAIN, MUCH, TASKS, cheapest
from claims.search import sample
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import brentq

import rfe_utils as rfe
from rfe_utils import verify

from .explorers import drawn, settings, trains_as_drawn


def some(count, *choices):
    return sample(st.tuples(*map(st.sampled_from, choices)), count)


def test_an_ensemble_gains_much_only_with_both_noise_and_bags(c):
    cases = some(40, *TASKS.values(), [1e-4, 0.05, 3], BUDGETS, [0, 10, 784], [0.5, 2])
    for alpha, r, noise_var, W, D, steps in [(1.5, 1.5, 3, 1e14, 10, 2), *cases]:
        rules = c.Rules(D, steps)
        assert c.ratio("bagged", alpha, r, 0, W, rules) > 1 - MUCH
        assert c.ratio("shared", alpha, r, noise_var, W, rules) > 1 - MUCH
        assert c.ratio("bagged", alpha, 1.5, 3, 1000 * W, rules) < 1 - MUCH


def test_without_noise_one_model_beats_the_bags_on_a_steep_spectrum(c):
    ratios = {
        task: c.ratio("bagged", *task, 0, c.budget, c.fair) for task in product([1.5, 2.5], [0.3, 0.8, 1.2])
    }
    assert all((ratio > 1) == (alpha == 2.5) for (alpha, _), ratio in ratios.items())


def test_the_searchs_slopes_are_the_exponents_of_proposition_12(c):
    for case in some(20, [*TASKS["alpha"], 4], TASKS["r"], [0, 0.05, 3], [0, 0.4, 1]):
        exact = [1 / cheapest(side, *case)[0] for side in c.SIDES]
        assert np.all(abs(c.slopes(*case) - exact) < 2 / np.log(c.huge[0]))
        assert np.allclose(c.exponents(*case), exact)


def test_no_shape_of_the_same_cost_beats_the_searchs_winner(c):
    def width(P, K):
        return np.exp(brentq(lambda log: c.work(P, np.exp(log), K, 10) - c.budget, -20, 20))

    tasks = [rfe.power_law(1.5, 1.2, noise_var=0.05), rfe.power_law(1.2, 0.2), rfe.power_law(2.5, 0.5)]
    rng = np.random.default_rng(0)
    for side, task in product(c.SIDES, tasks):
        won = c.best(side, task.alpha, task.r, task.noise_var, c.budget, c.Rules(D=10))
        P, K = np.exp(rng.normal(0, np.geomspace(0.05, 1.5, 40), (2, 40))) * [[won.P], [won.K]]
        K = np.ones_like(K) if side == "one" else np.maximum(K, 2)
        N = np.vectorize(width)(P, K)
        P, N, K = (size[(P > 1) & (N > 1)] for size in (P, N, K))
        rivals = rfe.optimal_risk(task, P=1e30 if side == "bagged" else P, bag=P, N=N, K=K).total
        assert won.excess < 1.001 * (rivals.min() - task.noise_var)


def test_cg_needs_the_factor_of_two_in_its_rule(c):
    for alpha, modes in product([1.2, 2.5], [30, 1000]):
        task = rfe.power_law(alpha, 0.3, 10 * modes)
        roots, kappa = np.sqrt(task.eigenvalues), task.eigenvalues[modes]
        b, d, U, _ = task.sums(kappa)
        problem = sparse.diags(roots).tocsr(), roots * task.weights, kappa
        fits = [c.conjugate_gradients(*problem, round(n * (b + d) ** (alpha / (2 + alpha)))) for n in (1, 2)]
        half, full = (np.array(fits) - task.weights) ** 2 @ task.eigenvalues / U
        assert half > 1.2 and abs(full - 1) < 0.02


def test_cg_comes_close_to_the_direct_solver_at_the_corners_of_the_map(c):
    rng = np.random.default_rng(0)
    for alpha, r, noise_var in product(c.alphas[::2], c.sources[::5], c.noises):
        entry = c.whole(c.best("one", alpha, r, noise_var, c.budget / 100, c.Rules(steps=2)))
        task = rfe.power_law(alpha, r, c.modes, noise_var)
        assert gap(*sum(c.train(task, "one", entry, rng) for _ in range(3))) < 0.05


def test_the_rules_decide_who_wins(c):
    clean, noisy = (c.standings[name] for name in c.standings.columns.unique(0))
    assert all(table.shared["forced P"] < table.one["forced P"] for table in (clean, noisy))
    assert clean.shared["free P"] > clean.one["free P"]
    assert all(noisy.shared[name] > noisy.one[name] for name in c.contests if "CG" in name)
    assert np.all(noisy.bagged[1:] < noisy.one[1:] / 2)
    with_noise = c.chart.isel(stage=-2)[1]
    assert np.all(with_noise < 1) and np.all(with_noise.diff("r") < 0)
    assert np.all(c.chart.isel(stage=-1) > 1)


def test_one_model_trained_by_cg_beats_the_directly_solved_shared_ensemble(c):
    contest, rng = (c.alpha, c.r, c.task.noise_var, c.budget), np.random.default_rng(0)
    entry, rival = c.whole(c.best("one", *contest, c.Rules(steps=2))), c.best("shared", *contest, c.Rules())
    trained = np.array([c.train(c.task, "one", entry, rng)[1] for _ in range(8)])
    to_beat = rfe.optimal_risk(c.task, P=rival.P, N=rival.N, K=rival.K).total - c.task.noise_var
    assert trained.mean() + 2 * trained.std(ddof=1) / np.sqrt(trained.size) < to_beat


def test_on_the_clock_bags_are_far_ahead_only_on_the_easy_noisy_task(c):
    (noisy, clean, hard, *images), errors = c.leads.T.values
    assert noisy + 2 * errors[0] < CLOCK["noisy_ratio"]
    assert clean > 0.85
    assert abs(hard - 1) < 2 * errors[2] < 0.1  # about a tie
    assert all(abs(ratio - 1) < CLOCK["image_gap"] for ratio in images)


def test_the_rule_for_cg_is_cautious_and_does_not_flatter_the_ensemble(c):
    W = 2e7
    for run in list(c.runs.values())[:3]:
        given = run.attrs["parameters"]
        law = given["alpha"], given["r"]
        task = rfe.power_law(*law, given["modes"], given["noise_var"])
        chosen = [c.best(side, *law, task.noise_var, W, c.Rules(steps=2)) for side in ("one", "bagged")]
        risks = [rfe.risk(task, P=1e30, bag=e.P, N=e.N, K=e.K, ridge=e.ridge).total for e in chosen]
        formula = np.array(risks) - task.noise_var
        operations = c.work(1.0 * run.P, run.N, run.K, J=run.steps.where(run.steps > 0, np.inf))
        errors = c.race(run, operations, np.array([W]))
        trained, standard_error = c.lead(errors)
        assert np.all(errors.mean(axis=(1, 2)) < 1.05 * formula)
        assert trained < formula[1] / formula[0] + standard_error


def test_with_a_factor_on_their_mean_bags_can_win_without_noise(c):
    W, task, ridges = 1e8, rfe.power_law(1.5, 3), np.geomspace(1e-6, 30, 40)[:, None, None]

    def least(K, J):
        """The best factor turns the risk E into 1 − m²/(E − 1 + 2m), where m is the mean of f·f*."""
        P = np.geomspace(4, 3000, 30)[:, None]
        N = np.maximum(W / (K * P * (2 * c.fair.D + 4 * J)), 1)
        found = rfe.risk(task, P=1e15, bag=P, N=N, K=K, ridge=ridges)
        m = 1 - sum(task.sums(found.kappa)[2:])
        return np.min(np.where(N > 1, 1 - m**2 / (found.total - 1 + 2 * m), 1))

    ratio = least(2.0 ** np.arange(1, 11), J=10) / least(np.ones(1), J=1)  # one model's steps are nearly free
    assert ratio < 0.7


def test_the_bags_lead_vanishes_when_examples_run_out(c):
    assert c.late > 1 - LATE_GAIN
    for alpha, noise_var, supply in product([1.2, 2.5], [0.05, 1], [3000, 10_000]):
        rules = c.fair._replace(supply=supply)
        assert c.ratio("bagged", alpha, 1.2, noise_var, c.budget / 10, rules) < 0.8
        assert c.ratio("bagged", alpha, 1.2, noise_var, 1e4 * c.budget, rules) > 1 - LATE_GAIN


def test_the_explorer_passes_through_the_map_and_trains_as_drawn(c):
    for setting in settings(c.explorer):
        if setting.pop("D") == c.fair.D:
            _, bagged, shared, dashed = drawn(c.explorer, **setting)[0]
            crossings = [each.y[each.x == dashed.x].item() for each in (bagged, shared)]
            assert np.allclose(crossings, c.chart.sel(setting)[-2:])
    # In the first case each slider moves the bags' lead. In the second the weakest modes hold much risk.
    for trials, D, alpha, r, noise_var in [(40, 12, 2.4, 0.7, 0.001), (12, 30, 1.1, 0.1, 0.3)]:
        task = rfe.power_law(alpha, r, noise_var=noise_var)
        won = c.best("bagged", alpha, r, noise_var, c.budgets[0], c.fair._replace(D=D))
        kappa = rfe.risk(task, P=won.P, N=won.N, ridge=won.ridge).kappa
        allowance = verify.finite_size(task, P=won.P, N=won.N, kappa=kappa)
        assert trains_as_drawn(c.explorer, allowance, trials, alpha=alpha, r=r, noise_var=noise_var, D=D)
