import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from own_features import Signs
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

import rfe_utils as rfe
from rfe_utils import verify
from rfe_utils._models.features import feature_map

X = np.random.default_rng(0).standard_normal((70, 3))
y = X[:, 0] * X[:, 1]
USES = {
    "estimate_task": lambda features: rfe.estimate_task(X, y, features=features),
    "plug_in_spectrum": lambda features: rfe.plug_in_spectrum(X, y, features=features),
    "exponents": lambda features: rfe.exponents(X, y, features=features),
    "simulate": lambda features: rfe.simulate(rfe.Dataset(X, y, X, y), P=9, N=5, ridge=1, features=features),
    "estimator": lambda features: rfe.RandomFeatureEnsemble(features=features).fit(X, y),
}


def test_relu_kernel_is_the_mean_product_of_features():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.standard_normal((4, 3)), np.zeros(3)])
    features = np.maximum(X @ rng.normal(0, np.sqrt(2 / 3), (3, 200_000)), 0)
    products = features[:, None] * features
    assert (abs(rfe.relu_kernel(X) - products.mean(-1)) <= 5 * products.std(-1) / np.sqrt(200_000)).all()
    assert_allclose(rfe.relu_kernel(X[:2], X), rfe.relu_kernel(X)[:2])


@pytest.mark.parametrize("gamma", [0.05, 1.0])
def test_fourier_features_approach_the_kernel_that_rbf_sampler_does(gamma):
    fourier, count, rows = rfe.Fourier(gamma), 100_000, X[:5]
    ours = fourier.apply(rows, fourier.draw(np.random.default_rng(0), count, 3))
    theirs = RBFSampler(gamma=gamma, n_components=count, random_state=0).fit_transform(rows) * np.sqrt(count)
    for features in (ours, theirs):
        products = features[:, None] * features
        assert (abs(fourier.kernel(rows, rows) - products.mean(-1)) < 5 * products.std(-1) / count**0.5).all()
    assert_allclose(fourier.kernel(X, rows), rbf_kernel(X, rows, gamma=gamma), atol=1e-14)


def test_the_fourier_kernel_does_not_mind_inputs_far_from_zero():
    assert_allclose(rfe.Fourier(0.5).kernel(X + 1e8), rbf_kernel(X, gamma=0.5), atol=1e-7)  # X + 1e8 rounds


@pytest.mark.parametrize("features", [rfe.ReLU(), rfe.Fourier(2), rfe.Linear()])
def test_a_longer_draw_begins_with_the_shorter(features):
    short, long = (features.draw(np.random.default_rng(0), count, 3) for count in (4, 9))
    assert isinstance(features, rfe.FeatureMap)
    assert_array_equal(short, long[:4])


@pytest.mark.parametrize("gamma", [0, -1, np.nan, np.inf, "scale", None, [1, 2]])
def test_a_bad_gamma_is_refused(gamma):
    with pytest.raises(ValueError, match="gamma"):
        rfe.Fourier(gamma)


def test_maps_by_name():
    chosen = [feature_map(name, X) for name in ("relu", "Fourier", "fourier(2e-3)", "fourier(.5)")]
    assert chosen == [rfe.ReLU(), rfe.Fourier(1 / 3), rfe.Fourier(0.002), rfe.Fourier(0.5)]
    assert feature_map("Linear", X) == feature_map(rfe.Linear(), X) == rfe.Linear()


def test_the_linear_kernel_is_the_mean_product_of_features():
    linear, count, rows = rfe.Linear(), 100_000, X[:5]
    features = linear.apply(rows, linear.draw(np.random.default_rng(0), count, 3))
    products = features[:, None] * features
    assert (abs(linear.kernel(rows) - products.mean(-1)) < 5 * products.std(-1) / count**0.5).all()
    assert_allclose(linear.kernel(X, rows), linear_kernel(X, rows) / 3, atol=1e-14)


def test_a_pickle_of_the_linear_map_holds_its_public_name():
    stored = pickle.dumps(rfe.Linear())
    assert pickle.loads(stored) == rfe.Linear() and b"_models" not in stored


def linear_data(rows, D, seed=0, noise=0.5, dtype=float):
    rng = np.random.default_rng(seed)
    inputs = (rng.standard_normal((rows + 2000, D)) / np.sqrt(np.arange(1, D + 1))).astype(dtype)
    targets = inputs.sum(axis=1, dtype=float) / 2 + noise * rng.standard_normal(len(inputs))
    return rfe.Dataset(inputs[:rows], targets[:rows], inputs[rows:], targets[rows:])


@pytest.mark.parametrize("dtype", [np.float32, float])
def test_at_ridge_zero_members_wider_than_the_inputs_are_least_squares(dtype):
    data = linear_data(60, 8, dtype=dtype)
    plain = LinearRegression(fit_intercept=False).fit(data.X.astype(float), data.y)
    expected = np.mean((plain.predict(data.X_test) - data.y_test) ** 2)
    measured = rfe.simulate(data, P=60, N=[8, 30, 60, 200], K=2, ridge=0, trials=2, features="linear")
    assert_allclose(measured["mse"], expected, rtol=1e-6)


def test_many_linear_features_are_plain_ridge_with_the_penalty_times_D():
    data, ridge = linear_data(30, 8), 1.0
    plain = Ridge(alpha=8 * ridge, fit_intercept=False).fit(data.X, data.y)
    expected = np.mean((plain.predict(data.X_test) - data.y_test) ** 2)
    measured = rfe.simulate(data, P=30, N=20_000, ridge=ridge, features="linear")["mse"].values.ravel()
    assert abs(measured.mean() - expected) < verify.margin(measured)


def test_a_linear_task_of_more_rows_than_inputs_forecasts_any_size():
    data = linear_data(200, 8)
    task = rfe.estimate_task(data.X, data.y, "linear")
    assert_allclose(task.sums(1e-12).b, 8, rtol=0.05)  # the rank, with a bias of order D/n
    wide = rfe.risk(task, P=200, N=[30, 200, 10**6], K=[[1], [4]], ridge=0).total
    assert_allclose(wide, wide[0, 0])  # each is least squares on all the inputs
    assert_allclose(rfe.optimal_risk(task, P=10**7, N=10**6).total, task.noise_var, rtol=1e-4)
    assert_allclose(task.noise_var, 0.25, rtol=4 * np.sqrt(2 / 200))  # four standard errors of a variance


def test_a_linear_task_of_fewer_rows_than_inputs_refuses_larger_sizes():
    data = linear_data(20, 50)
    with pytest.raises(ValueError, match="estimated from 20 rows"):
        rfe.optimal_risk(rfe.estimate_task(data.X, data.y, "linear"), P=30, N=30)


@pytest.mark.parametrize(("P", "noise"), [(40, 0.5), (200, 0.5), (200, 0.0)])
def test_the_linear_forecast_matches_trained_ensembles(P, noise):
    sizes, gaps = {"P": P, "N": [25, 25, 120], "K": [1, 4, 1], "ridge": 0.02}, []
    for seed in range(20):
        data = linear_data(P, 60, seed, noise)
        forecast = rfe.risk(rfe.estimate_task(data.X, data.y, "linear"), **sizes).total
        measured = rfe.simulate(data, **sizes, trials=2, seed=seed, features="linear")["mse"]
        gaps.append(forecast - measured.mean("trial").values.ravel())
    assert (abs(np.mean(gaps, axis=0)) < verify.margin(np.array(gaps))).all()


class Halved(Signs):
    def kernel(self, X, X_other):
        return super().kernel(X, X_other) / 2


class WrongWidth(rfe.Fourier):
    def kernel(self, X, X_other):
        return rbf_kernel(X, X_other, gamma=1.3 * self.gamma)


def broken(**methods):
    return type("Broken", (Signs,), {name: staticmethod(method) for name, method in methods.items()})()


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("features", "message"),
    [
        (Halved(), "disagrees with its own kernel.* is 1 .* gives 0.5"),
        (WrongWidth(0.3), "disagrees with its own kernel"),
        (broken(draw=lambda rng, count, D: np.ones((D, count))), "features.draw must return one array"),
        (broken(apply=lambda X, W: W @ X.T), "features.apply must return an array of shape"),
        (broken(apply=lambda X, W: X @ W.T * np.nan), "features.apply contains NaN"),
        (broken(kernel=lambda X, Z: np.ones(len(X))), "features.kernel must return an array of shape"),
        (rfe.ReLU, "an object such as"),
        (np.tanh, "an object such as"),
        ("rbf", "the names are relu, fourier"),
        ("fourier(0)", "gamma must be positive"),
    ],
)
def test_every_use_refuses_a_bad_map(use, features, message):
    with pytest.raises(ValueError, match=message):
        USES[use](features)


class Bins:
    """Sparse, true or false, and with a kernel that is 0 for most pairs."""

    def draw(self, rng, count, dimension):
        return rng.uniform(-50, 50, count)

    def apply(self, X, centres):
        return abs(np.tanh(X[:, :1]) * 40 - centres) < 1

    def kernel(self, X, X_other):
        return np.maximum(2 - 40 * abs(np.tanh(X[:, :1]) - np.tanh(X_other[:, 0])), 0) / 100


class OwnReLU(rfe.ReLU):
    pass


@settings(max_examples=20)
@given(
    st.sampled_from([Signs(), Bins(), OwnReLU()]), st.integers(0, 999), st.integers(1, 9), st.integers(-3, 3)
)
def test_a_sound_map_raises_no_false_alarm(features, seed, columns, power):
    inputs = np.random.default_rng(seed).standard_normal((20, columns)) * 10.0**power
    assert_allclose(
        feature_map(features, inputs).kernel(inputs, inputs), features.kernel(inputs, inputs.copy())
    )


def test_a_readers_copy_of_relu_simulates_as_relu_does():
    data, sizes = rfe.digits(), {"P": [20, 90], "N": [50, 9], "K": [1, 3], "ridge": 0.1, "trials": 2}
    own = rfe.simulate(data, **sizes, features=OwnReLU())
    assert_allclose(own["mse"], rfe.simulate(data, **sizes)["mse"], rtol=1e-5)  # single precision, or double


@pytest.mark.parametrize("use", ["simulate", "estimator"])
def test_training_cannot_use_a_kernel_matrix(use):
    with pytest.raises(ValueError, match="training needs the inputs"):
        USES[use]("precomputed")


@pytest.mark.parametrize("size", [1e-3, 1, 1e3, 1e9])
def test_fourier_features_are_numpys_cosine_up_to_the_rounding_of_the_angle(size):
    X = size * np.random.default_rng(0).uniform(-4, 4, (40_000, 1))
    features = rfe.Fourier(1).apply(X, np.array([[1.0, 0.0], [-1.0, 0.5]]))
    expected = np.sqrt(2) * np.cos(np.c_[X, 0.5 - X])
    np.testing.assert_allclose(features, expected, rtol=0, atol=8 * np.finfo(float).eps * (1 + size))
