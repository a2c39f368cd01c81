"""Tables on which the preparation, and not the features, decides the error."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import rfe_utils as rfe
from rfe_utils import verify

NOISE_VAR = 0.01


def held_out_error(X, y, rows, budget):
    model = (
        rfe.plan(X[:rows], y[:rows], budget=budget, K=1, sample_size=100).estimator().fit(X[:rows], y[:rows])
    )
    return np.mean((model.predict(X[rows:]) - y[rows:]) ** 2)


def line(first):
    rng = np.random.default_rng(0)
    X = np.c_[first(rng.standard_normal(3000)), rng.standard_normal(3000)]
    return X, X @ [1, 0.3] + NOISE_VAR**0.5 * rng.standard_normal(3000)


@pytest.mark.parametrize("code", [-999, 99, 1e30])
def test_one_stray_value_does_not_set_a_columns_scale(code):
    X, y = line(np.array)
    X[5, 0] = code
    assert held_out_error(X, y, 1000, 128) < 1.2 * NOISE_VAR
    assert "counts as a gap: 1 value in '0'" in " ".join(rfe.plan(X[:1000], y[:1000], budget=16).notes)


def test_strays_are_found_beside_a_long_tail_and_several_at_once():
    X, y = line(lambda z: 10 * np.exp(z))
    X[5, 0], X[10:16, 1] = -999, [1000, 1010, -990, 980, 1200, 950]
    assert held_out_error(X, y, 1000, 128) < 2 * NOISE_VAR  # the seven lost values act as more noise


def test_a_far_value_that_the_target_follows_is_real():
    assert held_out_error(*line(lambda z: z + 40 * (np.arange(3000) % 400 == 0)), 1000, 128) < 1.2 * NOISE_VAR


def test_a_target_may_follow_an_inputs_long_tail():
    assert held_out_error(*line(np.exp), 1000, 128) < 1.2 * NOISE_VAR


@given(st.sampled_from([-999, 9999]), st.integers(1, 150), st.sampled_from([5, 60, 10**6]))
def test_a_code_in_any_share_of_the_rows_is_a_gap(code, rows, values):
    column = np.random.default_rng(0).integers(0, values, (200, 1)) / max(values / 60, 1)
    coded = np.arange(200)[:, None] < rows
    np.testing.assert_allclose(*(rfe.encode_table(np.where(coded, mark, column)) for mark in (code, np.nan)))


def test_a_stray_in_a_new_row_is_a_gap_and_is_reported():
    model = rfe.RandomFeatureEnsemble(random_state=0).fit(*line(np.array))
    with pytest.warns(UserWarning, match="'0' lie far from all in training"):
        np.testing.assert_allclose(model.predict([[-999, 1], [30, 1]]), model.predict([[np.nan, 1]] * 2))


def stores(count, size):
    rng = np.random.default_rng(0)
    store = rng.permutation(np.repeat(np.arange(count), size))
    X = pd.DataFrame({"store": [f"s{i}" for i in store], "x": rng.standard_normal(len(store))})
    return X, X["x"].to_numpy() + rng.standard_normal(count)[store] + 0.3 * rng.standard_normal(len(store))


@pytest.mark.parametrize(
    ("count", "size", "N", "most"), [(200, 55, 512, 0.12), (201, 55, 512, 0.12), (1100, 10, 1024, 0.5)]
)
def test_many_labels_are_all_learned(count, size, N, most):
    X, y = stores(count, size)
    model = rfe.RandomFeatureEnsemble(N=N, ridge=2e-4, random_state=0).fit(X[:9000], y[:9000])
    assert np.mean((model.predict(X[9000:]) - y[9000:]) ** 2) < most  # without the stores, it is over 1


def test_past_the_most_labels_the_commonest_are_kept(monkeypatch):
    monkeypatch.setattr("rfe_utils._tables.schema._MOST_KEPT", 30)
    assert [rfe.encode_table(stores(count, 3)[0]).shape[1] for count in (29, 30, 31, 900)] == [31, 32, 32, 32]


@pytest.mark.parametrize(
    ("shaped", "low", "high"),
    [(lambda y: np.minimum(90 + 10 * y, 100), 0, 100), (np.exp, 0, None), (lambda y: -np.exp(y), None, 0)],
    ids=["a ceiling", "positive", "negative"],
)
def test_predictions_keep_to_what_the_target_allows(shaped, low, high):
    X, y = line(np.array)
    model = rfe.RandomFeatureEnsemble(N=64, ridge=0, random_state=0).fit(X[:100], shaped(y[:100]))
    predicted = model.predict(2 * X)
    assert (predicted == predicted.clip(low, high)).all() and np.isin(predicted, [low, high]).any()


def test_a_trend_goes_on_past_the_targets_of_training():
    x = np.linspace(0, 1, 200)[:, None]
    model = rfe.RandomFeatureEnsemble(ridge=1e-4, random_state=0).fit(x, 5 + x[:, 0])
    assert model.predict([[1.5]])[0] == pytest.approx(6.5, abs=0.1)
    assert model.set_params(ridge=1).fit(x, np.round(10 * x[:, 0])).predict([[1.5]])[0] > 13


@pytest.mark.parametrize("ridge", [0.1, 30, 3000])
def test_the_riskiest_rows_of_a_rare_class_get_their_true_chances(ridge):
    gaps = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((8000, 6))
        chance = expit(0.8 * X[:, 0] + 0.4 * X[:, 1] - 3.5)
        model = rfe.RandomFeatureClassifier(K=2, N=32, ridge=ridge, random_state=seed)
        said = model.fit(X[:4000], rng.random(4000) < chance[:4000]).predict_proba(X[4000:])[:, 1]
        gaps.append((said - chance[4000:])[said > np.quantile(said, 0.9)].mean())
    assert abs(np.mean(gaps)) < min(verify.margin(gaps), 0.02)


@pytest.mark.parametrize("N", [16, 200])
def test_a_classifiers_weight_counts_as_copies_of_its_row(N):
    X, y = line(np.array)
    X, labels, counts = X[:60], y[:60] > X[60:120, 0], np.random.default_rng(1).integers(0, 4, 60)
    model, copies = rfe.RandomFeatureClassifier(K=2, N=N, random_state=0), np.repeat(np.arange(60), counts)
    expected = model.fit(X[copies], labels[copies]).predict_proba(X)
    np.testing.assert_allclose(model.fit(X, labels, counts).predict_proba(X), expected, atol=1e-5)


@pytest.mark.parametrize("scale", [1 / 300, 10])
def test_the_scale_of_the_weights_is_only_a_change_of_ridge(scale):
    X, y = line(np.array)
    X, labels = X[:300], y[:300] > 1 + X[300:600, 0]
    plain = rfe.RandomFeatureClassifier(N=64, ridge=0.1, random_state=0).fit(X, labels).predict_proba(X)
    model = rfe.RandomFeatureClassifier(N=64, ridge=0.1 * scale, random_state=0)
    np.testing.assert_allclose(model.fit(X, labels, np.full(300, scale)).predict_proba(X), plain, atol=1e-4)
