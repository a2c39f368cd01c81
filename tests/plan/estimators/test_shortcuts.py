"""Each fast path gives what the plain computation gives."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from own_features import Signs

import rfe_utils as rfe
from rfe_plan.tables.tails import may_have_tails, possible_tails


@pytest.mark.filterwarnings("ignore:Column 'plain' has labels")
@pytest.mark.parametrize("features", [rfe.ReLU(), rfe.Fourier(0.01), rfe.Linear(), Signs()], ids=range(4))
def test_many_labels_are_projected_as_their_indicators_are(features):
    rng = np.random.default_rng(0)
    codes = {"pooled": rng.zipf(1.2, 900), "plain": np.arange(900) % 150, "single": np.ones(900, int)}
    X = pd.DataFrame({name: [f"k{code}" for code in column] for name, column in codes.items()})
    X["x"] = np.where(rng.random(900) < 0.1, np.nan, rng.lognormal(0, 2, 900))
    model = rfe.RandomFeatureEnsemble(K=2, N=40, features=features, random_state=0).fit(X, rng.random(900))
    assert model._encoding.dimension > 200
    new = X.assign(plain=X["plain"].mask(np.arange(900) < 50, "unseen"))
    inputs = model._encoding.apply(model._schema.new_matrix(new), slice(None))
    assert (np.sum(inputs[:50] == 0, axis=1) >= 150).all()
    members = zip(model.directions_.astype(float), model.weights_, strict=True)
    expected = [model.intercept_ + features.apply(inputs, drawn) @ weights for drawn, weights in members]
    np.testing.assert_allclose(model.predict_members(new), expected, atol=1e-9)
    np.testing.assert_allclose(model.predict_members(new[:3]), np.array(expected)[:, :3], atol=1e-9)


@settings(max_examples=300)
@given(st.integers(0, 2**32 - 1), st.sampled_from([3, 12, 80, 700, 2500]), st.sampled_from([0, 1, 9]))
def test_the_screen_passes_every_column_that_has_a_tail(seed, rows, digits):
    rng = np.random.default_rng(seed)
    columns = (3 * rng.lognormal(0, rng.uniform(0.1, 1.2, (8, 1)), (8, rows))).round(digits)
    for column in columns[:4]:
        column[rng.random(rows) < rng.random() ** 2] = rng.choice([0, 3, -20, np.nan])
    columns = columns[~np.isnan(columns).all(axis=1)]
    for column, is_flagged in zip(columns, may_have_tails(np.sort(columns)), strict=True):
        assert is_flagged or not possible_tails(0, np.sort(column), column, np.ones(rows))


def test_the_screen_spares_ordinary_columns():
    rng = np.random.default_rng(0)
    columns = [
        rng.normal(size=600),
        rng.normal(size=600).round(1),
        rng.poisson(1, 600),
        rng.random(600) < 0.1,
    ]
    assert not may_have_tails(np.sort(np.array(columns, float))).any()


@pytest.mark.parametrize("order", "CF")
def test_a_fit_leaves_the_readers_data_as_it_was(order):
    values = np.asarray(np.random.default_rng(0).lognormal(0, 2, (200, 3)), order=order)
    values[::7, 1] = np.nan
    for X in (values, pd.DataFrame(values, copy=False)):
        before = values.copy()
        rfe.RandomFeatureEnsemble(N=8).fit(X, values[:, 0]).predict(X)
        np.testing.assert_array_equal(values, before)


@pytest.mark.parametrize("sigma", [2, 4])
def test_rounding_cuts_no_tail_that_the_target_follows_exactly(sigma):
    for seed in range(30):
        x = np.random.default_rng(seed).lognormal(0, sigma, (300, 1))
        assert rfe.RandomFeatureEnsemble(N=4).fit(x, 3 * x[:, 0] + 1)._encoding.tails == []


def test_a_frame_that_went_through_a_pickle_is_typed_alike():
    X = pd.DataFrame({"wait": pd.Series(list(pd.to_timedelta(range(50), "D")), dtype=object)})
    np.testing.assert_array_equal(rfe.encode_table(pickle.loads(pickle.dumps(X))), rfe.encode_table(X))


@pytest.mark.parametrize("weight", [1e-300, 0.1])
def test_light_rows_keep_their_label_and_an_even_split_is_not_shrunk(weight):
    X = pd.DataFrame({"kind": ["a"] * 20 + ["b"] * 80, "half": np.r_[np.zeros(50), 1:51.0] ** 4})
    model, y = rfe.RandomFeatureEnsemble(N=4), np.arange(100.0)
    assert 0 in model.fit(X, y, np.where(X["kind"] == "a", 1e-20, 1))._encoding.source
    plain = X[["half"]] ** 0.25
    assert model.fit(plain, y, np.full(100, weight))._encoding.scale == pytest.approx(
        plain.std(ddof=0).item()
    )
    assert np.isfinite(model.fit(X, y, np.full(100, weight)).predict(X)).all()


def test_choosing_cuts_holds_few_copies_of_many_targets():
    rng = np.random.default_rng(0)
    X, Y = rng.lognormal(0, 4, (4000, 12)), rng.standard_normal((4000, 50))
    tracemalloc.start()
    rfe.RandomFeatureEnsemble(N=8).fit(X, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * Y.nbytes
