"""A plan's figures are those of the members that its estimator draws."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import rfe_utils as rfe
from rfe_plan.planning import assess
from rfe_utils import verify


def sample(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, 4))
    return X, X[:, 0] + X[:, 1] * X[:, 2] + 0.3 * rng.standard_normal(rows)


def said(plan):
    return " ".join(str(plan).split())


def refitted(model, X, y, folds):
    """Each fold's predictions from ridge solved without it, on the estimator's own features."""
    inputs, predicted = rfe.encode_table(X), np.zeros(len(y))
    members = [np.maximum(inputs @ each.T, 0) / np.sqrt(model.N) for each in model.fit(X, y).directions_]
    shift = model.intercept_ - y.mean()
    for fold in np.unique(folds):
        train, test = folds != fold, folds == fold
        mean = y[train].mean()
        scores = [F[test] @ rfe.ridge_path(F[train], y[train] - mean, model.ridge) for F in members]
        predicted[test] = (mean + shift + np.mean(scores, axis=0)).clip(*model.bounds_)
    return predicted


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([24, 50, 130]), st.booleans(), st.sampled_from([-np.inf, 0]))
def test_the_risk_is_that_of_refitting_without_each_row_or_group(seed, budget, grouped, floor):
    X, y = sample(48, seed)
    y = y.clip(floor)
    folds = np.arange(48) % (7 if grouped else 48)
    options = {"groups": folds} if grouped else {}
    plan = rfe.plan(X, y, budget=budget, K=3, seed=seed, check=True, **options)
    held_out = (
        partial(cross_val_predict, cv=PredefinedSplit(folds)) if grouped else partial(refitted, folds=folds)
    )
    errors = [np.mean((held_out(plan.estimator(K), X, y) - y) ** 2) for K in (1, 3)]
    np.testing.assert_allclose(plan["loo_risk"], errors, rtol=1e-5)
    assert (plan["risk"] >= plan["loo_risk"]).all()


def test_the_error_rate_is_that_of_refitting_the_classifier():
    X, y = sample(80)
    plan = rfe.plan(X, y > 0.5, budget=100, K=4, check=True)
    for K, rate in zip(plan["K"], plan["loo_error_rate"], strict=True):
        model = rfe.RandomFeatureEnsemble(**plan.classifier(K).get_params())
        scores = refitted(model, X, 1.0 * (y > 0.5), np.arange(80)) - model.intercept_ + np.mean(y > 0.5)
        assert rate == pytest.approx(np.mean((scores > 0.5) != (y > 0.5)))


def test_no_other_ridge_is_much_better():
    X, y = sample(100)
    plan = rfe.plan(X, y, budget=64, K=1, check=True)
    for factor in (0.1, 0.6, 1.6, 10):
        model = plan.estimator().set_params(ridge=factor * plan["ridge"][0])
        assert np.mean((refitted(model, X, y, np.arange(100)) - y) ** 2) > 0.99 * plan["loo_risk"][0]


@pytest.mark.parametrize("classes", [False, True])
def test_the_search_does_not_flatter_a_small_table(classes):
    pairs = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((1060, 8))
        y = 3 * X[:, 0] + rng.standard_normal(1060)
        y = y > 0 if classes else y
        plan = rfe.plan(X[:60], y[:60], budget=64, seed=seed)
        guess = (plan.classifier() if classes else plan.estimator()).fit(X[:60], y[:60]).predict(X[60:])
        true = np.mean(guess != y[60:] if classes else (guess - y[60:]) ** 2)
        pairs.append((plan.errors().loc[plan.recommended_K, "error"], true))
    said, true = np.transpose(pairs)
    # Two standard errors, which the error rate misses by far if the search is not allowed for.
    assert abs(np.mean(said - true)) < 2 * np.std(said - true) / len(pairs) ** 0.5


def test_on_a_wave_the_plan_is_right_where_the_theory_is_not():
    def wave(rng, rows):
        x = rng.standard_normal((rows, 1))
        return x, np.sin(6 * x[:, 0]) + 0.05 * rng.standard_normal(rows)

    ratios, misses = [], 0
    for seed in range(5):
        (x, y), (x_new, y_new) = (wave(np.random.default_rng([seed, rows]), rows) for rows in (600, 5000))
        plan = rfe.plan(x, y, budget=256, seed=seed)
        errors = [np.median((plan.estimator(K).fit(x, y).predict(x_new) - y_new) ** 2) for K in (None, 1)]
        assert errors[0] < 1.1 * errors[1]
        error = np.mean((plan.estimator(16).fit(x, y).predict(x_new) - y_new) ** 2)
        ratios.append(plan.row(16)["risk"] / error)
        wrong = plan[abs(plan["theory_risk"] / plan["risk"] - 1) > 0.5]
        assert wrong["gain_2x_features"].isna().all() and (wrong.empty or "theory disagrees" in said(plan))
        misses += len(wrong)
    assert misses and verify.agrees(ratios, 1)


@pytest.mark.parametrize(
    "options", [{}, {"groups": np.arange(3000) % 40}, {"time": np.arange(3000)}], ids=str
)
def test_past_the_limit_the_theory_picks_and_that_row_is_measured(options, monkeypatch):
    X, y = sample(3000)
    whole = rfe.plan(X, y, budget=128, tolerance=0.1, **options)
    monkeypatch.setattr(assess, "MOST_OPERATIONS", 1e8)
    plan = rfe.plan(X, y, budget=128, tolerance=0.1, **options)
    K = plan["K"][plan["theory_risk"] <= 1.1 * plan["theory_risk"].min()].max()
    assert plan.recommended_K == K and f"the theory chose K = {K}" in said(plan)
    assert abs(plan.row(K)["risk"] - whole.row(K)["risk"]) < 3 * plan.row(K)["std_error"]
    assert plan.row(K)["risk"] != pytest.approx(plan.row(K)["theory_risk"])
    checked = rfe.plan(X[:300], y[:300], budget=512, check=True)
    assert "theory chose" not in said(checked) and checked["loo_risk"].notna().all()


def test_past_the_limit_classes_get_one_error_rate(monkeypatch):
    monkeypatch.setattr(assess, "MOST_OPERATIONS", 1e8)
    (X, y), (X_new, y_new) = sample(3000), sample(5000, 1)
    plan = rfe.plan(X, y > 0, budget=128, sample_size=100)
    assert plan["K"].tolist() == [2, 4, 8] and "No forecast for K = 1:" in said(plan)
    error, std_error, _, _ = plan.errors().dropna().loc[plan.recommended_K]
    assert abs(1 - plan.classifier().fit(X, y > 0).score(X_new, y_new > 0) - error) < 3 * std_error
    assert "not measured at this K" in said(plan[plan["error_rate"].isna()])
    with pytest.raises(ValueError, match="sample_size=128"):
        rfe.plan(X, y, budget=128, K=1, sample_size=100)


def test_a_skewed_target_whose_logarithm_is_easy_is_named():
    X, _ = sample(600)
    noise = np.random.default_rng(1).standard_normal(600)
    skewed = said(rfe.plan(X, np.exp(X[:, 0] + 2 * noise), budget=32))
    assert "replace each target y by log(y), and plan again" in skewed and "find little" not in skewed
    assert "find little" in said(rfe.plan(X, np.exp(2 * noise), budget=32))


def test_what_should_change_the_decision_comes_before_the_table():
    X = pd.DataFrame(np.random.default_rng(0).uniform(size=(300, 6)))
    plan = rfe.plan(X, 1 * (np.sin(20 * X[0]) > 0) + (X[1] > 0.5), budget=32, check=True)
    for shown, table in [(said(plan), "std_error"), (plan._repr_html_(), "<table")]:
        first = shown.partition(table)[0]
        assert "Consider gradient boosting" in first and "If they are classes" in first
        assert f"* {plan.recommended_K}" in shown and "* recommended" in shown


def test_the_range_holds_on_a_table_of_thirty_rows():
    (X_new, y_new), trials, held = sample(1000, 99), 40, 0
    for seed in range(trials):
        X, y = sample(30, seed)
        plan = rfe.plan(X, y, budget=32, seed=seed)
        _, _, low, high = plan.errors().loc[plan.recommended_K]
        held += low < np.mean((plan.estimator().fit(X, y).predict(X_new) - y_new) ** 2) < high
    assert held > 0.95 * trials - 2 * np.sqrt(0.95 * 0.05 * trials)


def test_a_leak_is_named_first_and_no_rival_is_praised_for_using_it():
    X = np.random.default_rng(0).standard_normal((200, 6))
    plan = rfe.plan(X, X[:, 0].copy(), budget=16, check=True)
    assert min(plan.rivals.values()) < plan["risk"].min() / 10
    assert str(plan).startswith("Warning: Column '0' equals the target") and "Consider" not in str(plan)


def test_a_wide_range_does_not_flatten_the_chart_and_its_top_is_named():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 2))
    plan = rfe.plan(X, X[:, 0] + rng.standard_normal(200), budget=64, groups=np.arange(200) % 3)
    errors, figure = plan.errors(), plan.chart()
    assert errors["high"].max() > 20 * errors["error"].max() > 5 * figure.axes[0].get_ylim()[1]
    assert figure.legends[0].get_texts()[0].get_text().startswith("likely range, up to ")
