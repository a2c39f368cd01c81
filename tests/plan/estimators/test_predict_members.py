import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import rfe_utils as rfe

X = np.random.default_rng(0).uniform(-1, 1, (60, 3))
y = 5 + X[:, 0] * X[:, 1] + X[:, 2]


@pytest.mark.parametrize("target", [y, np.c_[y, X[:, 0]]], ids=["one target", "two targets"])
@pytest.mark.parametrize(("K", "N"), [(1, 20), (3, 20), (3, 90)])
def test_each_member_is_a_scikit_learn_ridge(target, K, N, monkeypatch):
    monkeypatch.setattr("rfe_plan.tables.blocks._BLOCK_ENTRIES", 150)  # many blocks of rows
    model = rfe.RandomFeatureEnsemble(K=K, N=N, ridge=0.03, random_state=1).fit(X, target)
    inputs, mean = np.c_[StandardScaler().fit_transform(X), np.ones(len(X))], target.mean(axis=0)
    features = np.maximum(inputs @ model.directions_.swapaxes(1, 2), 0) / np.sqrt(N)
    expected = [mean + Ridge(0.03, fit_intercept=False).fit(F, target - mean).predict(F) for F in features]
    assert model.predict_members(X).shape == (K, *target.shape)
    np.testing.assert_allclose(model.predict_members(X), expected, atol=1e-5)
    np.testing.assert_allclose(model.predict_members(X[:1]), np.array(expected)[:, :1], atol=1e-5)


@pytest.mark.parametrize("features", ["relu", "fourier"])
def test_members_are_not_bounded_and_their_bounded_mean_is_the_prediction(features):
    model = rfe.RandomFeatureEnsemble(K=4, N=16, features=features, random_state=0)
    members = model.fit(X, np.maximum(X[:, 0], 0)).predict_members(X)
    assert members.mean(axis=0).min() < model.bounds_[0] == 0
    np.testing.assert_allclose(members.mean(axis=0).clip(*model.bounds_), model.predict(X), atol=1e-12)


def test_new_rows_are_checked_as_for_predict():
    model, frame = rfe.RandomFeatureEnsemble(K=2, N=8, random_state=0), pd.DataFrame(X, columns=[*"abc"])
    with pytest.raises(NotFittedError):
        model.predict_members(frame)
    model.fit(frame, y)
    with pytest.raises(ValueError, match="0 rows"):
        model.predict_members(frame[:0])
    with pytest.warns(UserWarning, match="far outside") as caught:
        model.predict_members(frame.assign(a=1e6))
    assert caught[0].filename == __file__
