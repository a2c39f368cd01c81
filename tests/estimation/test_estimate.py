import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rfe_utils as rfe

n = 120


def sample(rows=n, columns=6, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    return X, np.abs(X[:, 0]) - X[:, -1] + noise * rng.standard_normal(rows)


def awkward(kind):
    X, y = sample()
    if kind == "repeats":
        X[:30] = X[30:60]
    elif kind == "near repeats":
        X[:30] = X[30:60] * (1 + 1e-5 * X[:30])
    elif kind == "zero rows":
        X[:30] = 0
    elif kind == "one column":
        X = X[:, :1]
    elif kind == "two columns":
        X = X[:, :2]
    elif kind == "discrete":
        X = np.sign(X[:, :3])
    elif kind == "one row in use":
        X[1:] = 0
    return X, y


KINDS = ["plain", "repeats", "near repeats", "zero rows", "one column", "two columns", "discrete"]


def refitted_error(X, y, z):
    """Leave-one-out error by training once for each row."""
    H, errors = rfe.relu_kernel(X), []
    for i in range(len(y)):
        rest = np.arange(len(y)) != i
        errors.append(y[i] - H[i, rest] @ np.linalg.solve(H[rest][:, rest] + z * np.eye(len(y) - 1), y[rest]))
    return np.mean(np.square(errors))


@pytest.mark.parametrize("kind", [*KINDS, "one row in use"])
def test_the_kernel_at_p_equal_n_has_the_leave_one_out_error(kind):
    X, y = awkward(kind)
    ridges = [1e-6, 1e-2, 30]
    predicted = rfe.risk(rfe.estimate_task(X, y), P=n, N=np.inf, ridge=ridges).total
    assert_allclose(predicted, [refitted_error(X, y, z) for z in ridges], rtol=1e-5)


def test_both_ends_of_the_ridge():
    X, y = sample()
    task = rfe.estimate_task(X, y)
    ends = rfe.risk(task, P=n, N=np.inf, ridge=[0, 1e-300, 1e200, np.inf]).total
    assert_allclose(ends, np.repeat([refitted_error(X, y, 0), np.mean(y**2)], 2), rtol=1e-6)
    assert rfe.risk(task, P=n, N=n, ridge=0).total == np.inf
    assert rfe.risk(task, P=n, N=n, ridge=1e-9).total > 100


@pytest.mark.parametrize("z", [1e-5, 0.03, 5])
def test_sums_match_the_direct_formulas(z):
    X, y = sample()
    G = np.linalg.inv(rfe.relu_kernel(X) + z * np.eye(n))
    e, kappa = G @ y / G.diagonal(), np.mean(1 / G.diagonal()) / n
    b = n - n / np.mean((G @ G).diagonal() / G.diagonal() ** 2)
    U = np.mean(e**2) * (1 - b / n)
    expected = [b, n - z / kappa - b, U, np.mean(e * y) - U]
    assert_allclose(rfe.estimate_task(X, y).sums(kappa), expected, rtol=1e-5)


@pytest.mark.parametrize("kappa", [1e8, 1e15, 1e100])
def test_nothing_cancels_at_a_large_kappa(kappa):
    X, y = sample()
    H = rfe.relu_kernel(X)
    off = H - np.diag(H.diagonal())
    limits = [
        np.sum(off**2) / (n * kappa) ** 2,
        H.trace() / n / kappa,
        np.mean(y**2),
        y @ off @ y / n**2 / kappa,
    ]
    assert_allclose(rfe.estimate_task(X, y).sums(kappa), limits, rtol=1e-5)


@pytest.mark.parametrize("x_scale", [1e-90, 1e-7, 1e90])
@pytest.mark.parametrize("y_scale", [1e-90, 1e90])
def test_units_do_not_matter(x_scale, y_scale):
    X, y = sample()
    sizes = {"P": [50, n, 5000], "N": [np.inf, 40, n], "K": 2}
    expected = rfe.optimal_risk(rfe.estimate_task(X, y), **sizes)
    scaled = rfe.optimal_risk(rfe.estimate_task(X * x_scale, y * y_scale), **sizes)
    assert_allclose(scaled.total / y_scale**2, expected.total, rtol=1e-7)
    assert_allclose(scaled.ridge / x_scale**2, expected.ridge, rtol=1e-3)


@pytest.mark.parametrize("kind", ["plain", "repeats", "near repeats", "zero rows"])
def test_it_answers_up_to_the_sample_size_and_no_further(kind):
    task = rfe.estimate_task(*awkward(kind))
    assert np.isfinite(rfe.optimal_risk(task, P=[n, n, 1e9], N=[n, np.inf, n]).total).all()
    with pytest.raises(ValueError, match=r"min\(P, N\) is 121.*120 rows.*more rows"):
        rfe.risk(task, P=[10, n + 1], N=np.inf, ridge=1.0)
    with pytest.raises(ValueError, match="more rows"):
        rfe.optimal_risk(task, P=1e4, N=n + 0.5)
    with pytest.raises(ValueError, match="reaches down only to"):
        task.sums(1e-30)


def test_a_kernel_of_finite_rank_has_no_limit_and_is_least_squares():
    X, y = sample(rows=400, columns=1)
    features = np.maximum(X * [1, -1], 0)
    residual = np.linalg.lstsq(features, y)[1][0] / (400 - 2)
    risk = rfe.risk(rfe.estimate_task(X, y), P=1e6, N=np.inf, ridge=[0, 1e-200, 1e-3]).total
    assert_allclose(risk, residual, rtol=2 / 400)


def test_repeated_rows_make_no_false_valley_at_a_tiny_ridge():
    forecasts, errors = [], []
    for seed in range(12):
        X, y = sample(rows=600, noise=0, seed=seed)
        train, test = np.split(np.random.default_rng(seed).integers(600, size=1200), [200])
        best = rfe.optimal_risk(rfe.estimate_task(X[train], y[train]), P=200, N=204)
        data = rfe.Dataset(X[train], y[train], X[test], y[test])
        forecasts.append(best.total)
        errors.append(rfe.simulate(data, P=200, N=204, ridge=best.ridge, trials=1, seed=seed).mse.item())
    gaps = np.subtract(errors, forecasts)
    assert abs(gaps.mean()) < 4 * gaps.std(ddof=1) / np.sqrt(12) < np.mean(errors) / 2


@given(
    rows=st.integers(2, 25),
    columns=st.integers(1, 4),
    levels=st.sampled_from([1, 2, 1000]),
    seed=st.integers(0, 1000),
)
def test_any_small_sample_gives_a_valid_task(rows, columns, levels, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-levels, levels + 1, (rows, columns)), rng.integers(-levels, levels + 1, rows)
    X[0, 0] = 1
    task = rfe.estimate_task(X, y)
    sizes = {"P": np.array([[1], [rows], [rows], [10 * rows]]), "N": np.array([[5], [1], [np.inf], [rows]])}
    curve = rfe.risk(task, **sizes, K=2, ridge=np.r_[0, np.logspace(-6, 12, 19), np.inf])
    best = rfe.optimal_risk(task, **sizes, K=2)
    assert (curve.bias >= 0).all() and (curve.variance >= 0).all()
    assert (best.total <= curve.total * (1 + 1e-6) + 1e-20).all()
    assert_allclose(curve.total[:, -1], np.mean(y**2), rtol=1e-6)
    assert np.isfinite(task._standard_error(**sizes, K=2, kappa=best.kappa)).all()


def test_the_standard_error_matches_the_scatter_between_samples():
    P, N, K = np.array([[30, 100, 100, 1000], [200, 200, 16, 64], [1, 1, 8, 2]])
    risks, errors = [], []
    for seed in range(100):
        task = rfe.estimate_task(*sample(rows=100, noise=1, seed=seed))
        risk = rfe.risk(task, P=P, N=N, K=K, ridge=1.0)
        risks.append(risk.total)
        errors.append(task._standard_error(P, N, K, risk.kappa))
    # A standard deviation of 100 draws is itself uncertain by 7%.
    assert_allclose(np.std(risks, axis=0, ddof=1), np.mean(errors, axis=0), rtol=4 * 0.07)


def test_the_arguments_are_left_alone_and_may_be_integers():
    X, y = np.random.default_rng(0).integers(0, 256, (2, 40, 40), dtype=np.uint8)
    floats = X.astype(float), y[0].astype(float)
    first, second = (rfe.optimal_risk(rfe.estimate_task(*xy), P=40, N=9).total for xy in [(X, y[0]), floats])
    assert first == second and (floats[0] == X).all() and (floats[1] == y[0]).all()


@pytest.mark.parametrize("make", [rfe.estimate_task, rfe.plug_in_spectrum])
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1.0]], [1.0], "at least two"),
        ([1.0, 2.0], [1.0, 2.0], "2-dimensional"),
        ([[1.0], [2.0]], [1.0], "must match"),
        ([[1.0], [np.nan]], [1.0, 2.0], "NaN"),
        ([[0.0], [0.0]], [1.0, 2.0], "all 0"),
        ([[1e200], [1.0]], [1.0, 2.0], "X has entries.*Rescale"),
        ([[2.0], [1.0]], [1e-200, 0], "y has entries.*Rescale"),
        (np.ones((30_001, 1)), np.ones(30_001), "at most 30,000.*subsample"),
    ],
)
def test_bad_samples_are_refused(make, X, y, message):
    with pytest.raises(ValueError, match=message):
        make(X, y)


def test_a_sample_that_cannot_fit_is_refused(monkeypatch):
    memory = psutil.virtual_memory()._replace(available=4e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    with pytest.raises(ValueError, match=r"20,000 rows would need about 9\.9 GB.*subsample"):
        rfe.estimate_task(np.ones((20_000, 1)), np.ones(20_000))


def test_the_plug_in_keeps_the_trace_and_counts_only_conflicts_as_noise():
    X, y = awkward("repeats")
    task = rfe.plug_in_spectrum(X, y)
    assert task.eigenvalues.size == n - 30 and (np.diff(task.eigenvalues) <= 0).all()
    assert_allclose(task.eigenvalues.sum(), np.mean(X**2))
    assert_allclose(task.noise_var, np.sum((y[:30] - y[30:60]) ** 2) / 2 / n)
    assert_allclose(task.weights**2 @ task.eigenvalues + task.noise_var, np.mean(y**2))
