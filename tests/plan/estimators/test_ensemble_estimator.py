import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from own_features import Signs
from scipy import sparse
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import rfe_utils as rfe

rng = np.random.default_rng(0)
X = rng.uniform(-1, 1, (60, 3))
y = 5 + X[:, 0] * X[:, 1] + X[:, 2] + 0.1 * rng.standard_normal(60)


def member_features(model):
    """The encoding and eq. (2.1), written out for plain columns."""
    inputs = np.c_[StandardScaler().fit_transform(X), np.ones(len(X))]
    return [np.maximum(inputs @ directions.T, 0) / np.sqrt(model.N) for directions in model.directions_]


@parametrize_with_checks(
    [rfe.RandomFeatureEnsemble(K=2, N=32), rfe.RandomFeatureEnsemble(N=64, features=rfe.Fourier(0.05))]
)
def test_scikit_learn_protocol(estimator, check):
    check(estimator)


@pytest.fixture(params=[20, 60, 90], ids=["N<P", "N=P", "N>P"])
def model(request, monkeypatch):
    monkeypatch.setattr("rfe_plan.tables.blocks._BLOCK_ENTRIES", 150)  # many blocks of rows
    return rfe.RandomFeatureEnsemble(K=3, N=request.param, ridge=0.03, random_state=1).fit(X, y)


def test_members_are_scikit_learn_ridges(model):
    ridge = Ridge(alpha=0.03, fit_intercept=False)
    members = [ridge.fit(F, y - y.mean()).predict(F) for F in member_features(model)]
    np.testing.assert_allclose(model.predict(X) - y.mean(), np.mean(members, axis=0), atol=1e-5)


@pytest.mark.parametrize("N", [10, 400])
def test_the_ends_of_the_ridge_range(N):
    model = rfe.RandomFeatureEnsemble(N=N, ridge=0, random_state=0).fit(X, y)
    (F,) = member_features(model)
    np.testing.assert_allclose(model.predict(X) - y.mean(), F @ np.linalg.pinv(F) @ (y - y.mean()), atol=1e-4)
    np.testing.assert_allclose(model.set_params(ridge=np.inf).fit(X, y).predict(X), y.mean())


def test_units_and_constant_columns_do_not_matter():
    model = rfe.RandomFeatureEnsemble(random_state=0)
    expected = model.fit(X, y).predict(X)
    other = np.c_[X * [1e-200, 1e200, 3] + [0, 0, 1e6], np.full(60, 7)]
    np.testing.assert_allclose(model.fit(other, 10 * y - 3).predict(other), 10 * expected - 3, rtol=1e-5)


def test_rare_values_and_outliers_stay_bounded():
    wild = np.c_[X, np.arange(60) == 0]
    wild[1, 0] = 1e9
    encoded = rfe.RandomFeatureEnsemble().fit(wild, y)._encoding.apply(wild, slice(None))
    np.testing.assert_allclose([encoded[0, 3], encoded[1, 4]], 2)
    assert encoded[2:, 0].max() < encoded[1, 0] < 4


def test_categories_are_indicators():
    kind, flag = rng.choice(list("abc"), 60), X[:, 1] > 0
    frame = pd.DataFrame({"x": X[:, 0], "kind": pd.Categorical(kind), "flag": np.where(flag, "yes", "no")})
    plain = np.c_[X[:, 0], kind[:, None] == list("abc"), flag]
    model = rfe.RandomFeatureEnsemble(random_state=0)
    expected = model.fit(plain, y).predict(np.r_[plain, [[X[0, 0], np.nan, np.nan, np.nan, flag[0]]]])
    unseen = pd.concat([frame, frame[:1].assign(kind="d")])
    restored = pickle.loads(pickle.dumps(model.fit(frame, y)))
    with pytest.warns(UserWarning, match="count as unknown"):
        np.testing.assert_allclose(restored.predict(unseen), expected, rtol=1e-6)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])
    with pytest.raises(ValueError, match="'kind' held categories in training"):
        model.predict(frame.assign(kind=1.0))
    with pytest.raises(ValueError, match="numbers: column 'x', row 0, holds 'a'"):
        model.predict(frame.assign(x="a"))


def test_two_labels_in_a_pipeline():
    labels = np.where(X[:, 2] > 0, "up", "down")
    pipeline = make_pipeline(StandardScaler(), rfe.RandomFeatureEnsemble(K=2, N=40, random_state=0))
    scores = cross_val_score(pipeline, X, labels, cv=3)
    np.testing.assert_allclose(scores, cross_val_score(pipeline, X, labels == "up", cv=3))
    assert scores.min() > 0.5
    assert pipeline.fit(X, labels)[-1].labels_ == ["down", "up"]
    with pytest.raises(ValueError, match="other than 'down', 'up'"):
        pipeline.score(X, np.char.upper(labels))


def test_memory_does_not_grow_with_the_rows(monkeypatch):
    monkeypatch.setattr("rfe_plan.tables.blocks._BLOCK_ENTRIES", 2**16)
    inputs = rng.standard_normal((50_000, 40), dtype=np.float32)
    tracemalloc.start()
    rfe.RandomFeatureEnsemble(K=2, N=64).fit(inputs, inputs[:, 0]).predict(inputs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < inputs.nbytes / 2  # the features alone would be three times the inputs


@pytest.mark.parametrize(
    ("options", "message"),
    [({"K": 0}, "K must"), ({"N": 2.5}, "N must"), ({"ridge": -1}, "ridge must"), ({"N": 10**12}, "GB")],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        rfe.RandomFeatureEnsemble(**options).fit(X, y)


@pytest.mark.parametrize("features", [rfe.Fourier(0.3), Signs()], ids=["Fourier", "own"])
def test_weighted_members_on_any_features_and_targets_are_scikit_learn_ridges(model, features):
    Y, weights = np.c_[y, 100 * X[:, 0]], np.random.default_rng(1).uniform(0.5, 2, 60)
    model.set_params(features=features).fit(X, pd.DataFrame(Y), sample_weight=weights)
    inputs = np.c_[StandardScaler().fit(X, sample_weight=weights).transform(X), np.ones(60)]
    mean, ridge = np.average(Y, axis=0, weights=weights), Ridge(alpha=0.03, fit_intercept=False)
    members = [features.apply(inputs, parameters) / np.sqrt(model.N) for parameters in model.directions_]
    expected = mean + np.mean([ridge.fit(F, Y - mean, weights).predict(F) for F in members], axis=0)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(X), expected, atol=1e-8)
    assert model.weights_.shape == (3, model.N, 2)


@pytest.mark.filterwarnings("ignore:Column 'kind' has labels")
def test_a_weight_counts_as_copies_of_its_row_in_the_encoding_too(model):
    frame = pd.DataFrame(X, columns=list("uvw")).assign(kind=["z"] + list("abc" * 20)[1:], rare=X[:, 0] > 0.8)
    counts = np.r_[0, np.random.default_rng(1).integers(0, 4, 59)]
    copies = np.repeat(np.arange(60), counts)
    expected = model.fit(frame.iloc[copies], y[copies]).predict(frame)
    np.testing.assert_allclose(model.fit(frame, y, counts).predict(frame), expected, atol=1e-5)


@pytest.mark.parametrize("weights", [-np.ones(60), np.zeros(60), np.ones(59), np.full(60, np.nan)])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        rfe.RandomFeatureEnsemble().fit(X, y, weights)


@pytest.mark.parametrize("kind", [rfe.RandomFeatureEnsemble, rfe.RandomFeatureClassifier])
@pytest.mark.parametrize(
    ("inputs", "target", "settings"),
    [
        (X[:, :2], y[1:] > 5, {}),
        (pd.DataFrame({"a": [np.inf] * 60}), y > 5, {}),
        (9 * X, y > 4, {"N": 10**12}),
    ],
    ids=["short y", "infinite X", "too large"],
)
def test_a_refused_fit_changes_nothing(kind, inputs, target, settings):
    model = kind(N=8, random_state=0).fit(X, y > 5).set_params(**settings)
    before = pickle.dumps(model)
    with pytest.raises(ValueError):
        model.fit(inputs, target)
    assert pickle.dumps(model) == before


def test_sparse_inputs_are_their_dense_form_and_never_dense_whole(monkeypatch):
    monkeypatch.setattr("rfe_plan.tables.blocks._BLOCK_ENTRIES", 2**16)
    inputs = sparse.random_array((8000, 400), density=0.01, rng=0, format="csc")
    model, target = rfe.RandomFeatureEnsemble(N=32, random_state=0), inputs.sum(axis=1)
    tracemalloc.start()
    predicted = model.fit(inputs, target).predict(inputs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000 * 400 * 8 / 4
    np.testing.assert_allclose(predicted, model.fit(inputs.toarray(), target).predict(inputs), atol=1e-5)


@pytest.mark.parametrize("selector", [SelectFromModel, RFE])
def test_selectors_say_that_there_is_no_weight_for_each_input(selector):
    with pytest.raises(ValueError, match="should have `coef_` or `feature_importances_`"):
        selector(rfe.RandomFeatureEnsemble()).fit(X, y).transform(X)


def test_a_prediction_does_not_depend_on_the_other_rows(model):
    alone = np.concatenate([model.predict(row[None]) for row in X])
    np.testing.assert_allclose(model.predict(X), alone, rtol=1e-11)


def test_encode_table_gives_what_the_estimator_sees_or_plain_standard_scores():
    frame = pd.DataFrame({"kind": list("abc" * 20), "wild": np.r_[1e3, X[1:, 0]]})
    model = rfe.RandomFeatureEnsemble(N=8, random_state=0).fit(frame, y)
    by_hand = (
        model.intercept_ + np.maximum(rfe.encode_table(frame) @ model.directions_[0].T, 0) @ model.weights_[0]
    )
    np.testing.assert_allclose(model.predict(frame), by_hand, atol=1e-5)
    standard = StandardScaler().fit_transform(pd.get_dummies(frame))
    np.testing.assert_allclose(rfe.encode_table(frame, tame_tails=False), np.c_[standard, np.ones(60)])
