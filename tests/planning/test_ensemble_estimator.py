import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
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
    """The encoding and eq. (2.1), written out for columns that need no clipping."""
    inputs = np.c_[StandardScaler().fit_transform(X), np.ones(len(X))]
    return [np.maximum(inputs @ directions.T, 0) / np.sqrt(model.N) for directions in model.directions_]


@parametrize_with_checks([rfe.RandomFeatureEnsemble(K=2, N=32)])
def test_scikit_learn_protocol(estimator, check):
    check(estimator)


@pytest.fixture(params=[20, 60, 90], ids=["N<P", "N=P", "N>P"])
def model(request, monkeypatch):
    monkeypatch.setattr("rfe_utils._planning._encoding._BLOCK_ENTRIES", 150)  # many blocks of rows
    return rfe.RandomFeatureEnsemble(K=3, N=request.param, ridge=0.03, random_state=1).fit(X, y)


def test_members_are_scikit_learn_ridges(model):
    ridge = Ridge(alpha=0.03, fit_intercept=False)
    members = [ridge.fit(F, y - y.mean()).predict(F) for F in member_features(model)]
    np.testing.assert_allclose(model.predict(X) - y.mean(), np.mean(members, axis=0), atol=1e-5)


def test_leave_one_out_equals_refitting(model):
    centred, expected = y - y.mean(), np.zeros(len(y))
    for F in member_features(model):
        for i, keep in enumerate(~np.eye(len(y), dtype=bool)):
            w = np.linalg.solve(F[keep].T @ F[keep] + 0.03 * np.eye(model.N), F[keep].T @ centred[keep])
            expected[i] += (centred[i] - F[i] @ w) / model.K
    np.testing.assert_allclose(model._leave_one_out(X, y), expected, atol=1e-5)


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
    np.testing.assert_allclose([encoded[0, 3], encoded[1, 0]], [2, 4])


def test_categories_are_indicators():
    kind, flag = rng.choice(list("abc"), 60), X[:, 1] > 0
    frame = pd.DataFrame({"x": X[:, 0], "kind": pd.Categorical(kind), "flag": np.where(flag, "yes", "no")})
    plain = np.c_[X[:, 0], kind[:, None] == list("abc"), flag]
    model = rfe.RandomFeatureEnsemble(random_state=0)
    expected = model.fit(plain, y).predict(np.r_[plain, [[X[0, 0], 0, 0, 0, flag[0]]]])
    unseen = pd.concat([frame, frame[:1].assign(kind="d")])
    restored = pickle.loads(pickle.dumps(model.fit(frame, y)))
    np.testing.assert_allclose(restored.predict(unseen), expected, rtol=1e-6)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])
    with pytest.raises(ValueError, match="'kind' held categories in training"):
        model.predict(frame.assign(kind=1.0))
    with pytest.raises(ValueError, match="'x' held numbers in training"):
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
    monkeypatch.setattr("rfe_utils._planning._encoding._BLOCK_ENTRIES", 2**16)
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
