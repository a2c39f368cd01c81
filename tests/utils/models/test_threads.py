"""SciPy gets one thread for a small matrix, and BLAS always gets its threads back."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.linalg
from threadpoolctl import threadpool_info, threadpool_limits

import rfe_utils as rfe
from rfe_plan.estimators import calibration
from rfe_utils._models import ridge, threads

X = np.random.default_rng(0).standard_normal((100, 70))
y = np.sign(X[:, 0])
TASK = rfe.power_law(1.5, 0.5, 50)


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def three_threads():
    with threadpool_limits(3, "blas"):
        if blas_threads() != {3}:
            pytest.skip("this BLAS has no threads")
        yield
        assert blas_threads() == {3}


@pytest.mark.parametrize(
    ("module", "name", "job"),
    [
        (ridge, "cho_solve", lambda: rfe.ridge_path(X, y, 1)),
        (scipy.linalg.lapack, "dsytrd", lambda: rfe.ridge_path(X, y, [1, 2])),
        (scipy.linalg.lapack, "dtrtri", lambda: rfe.exponents(X, y)),
        (scipy.linalg, "eigh", lambda: rfe.estimate_task(X, y)),
        (scipy.linalg.blas, "dtrmm", lambda: rfe.simulate(TASK, P=20, N=8, ridge=1, trials=1)),
        (calibration, "minimize", lambda: rfe.RandomFeatureClassifier(N=16).fit(X, y)),
    ],
)
def test_a_small_job_calls_scipy_on_one_thread(module, name, job, monkeypatch):
    seen, real = set(), getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args, **how: seen.update(blas_threads()) or real(*args, **how))
    job()
    assert seen == {1}


def test_a_large_job_keeps_its_threads():
    with threads.one_thread(4000):
        assert blas_threads() == {3}


def test_callers_that_overlap_leave_the_threads_as_they_were():
    first, second = threads.one_thread(), threads.one_thread()
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None), second.__exit__(None, None, None)
    assert blas_threads() == {3}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda ridge: rfe.ridge_path(X, y, ridge), range(1, 200)))
