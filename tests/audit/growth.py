"""How time and memory grow when one size is made ten times larger. Part of `make bench`."""

import time
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np

import rfe_utils as rfe

RIDGES = np.logspace(-4, 2, 50)


def table(rows: int) -> tuple[np.ndarray, np.ndarray]:
    X = np.random.default_rng(0).standard_normal((rows, 100), dtype=np.float32)
    return X, np.sign(X[:, 0] * X[:, 1] + X[:, 2])


def relu(P: int = 50_000, M: int = 1024) -> Callable:
    X, y = table(P)
    data, K = rfe.Dataset(X, y, X[:5000], y[:5000]), np.array([1, 4, 16])
    return lambda: rfe.simulate(data, P=P, N=M // K, K=K, ridge=RIDGES, trials=1)


def gaussian(modes: int) -> Callable:
    return lambda: rfe.simulate(rfe.power_law(1.5, 0.8, modes), P=15_000, N=1000, ridge=RIDGES, trials=1)


def theory(modes: int) -> Callable:
    P = np.geomspace(10, 1e4, 200)[:, None]
    return lambda: rfe.risk(rfe.power_law(1.5, 0.8, modes), P=P, N=256, ridge=RIDGES)


def estimator(P: int) -> Callable:
    X, y = table(P)
    return lambda: rfe.RandomFeatureEnsemble(N=1024, K=1).fit(X, y)


def plan(P: int) -> Callable:
    X, y = table(P)
    return lambda: rfe.plan(X, y, budget=4096)


def cost(job: Callable) -> tuple[float, float]:
    """Seconds, and the peak megabytes of arrays beyond the data. Tracing is slow, so each has its own run."""
    start = time.perf_counter()
    job()
    seconds = time.perf_counter() - start
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def growth_table() -> Iterator[str]:
    yield "| job | size | seconds | peak MB | time that the job needs |\n|---|---|---|---|---|"
    for job, name, size, make, need in [
        ("eq. 20 on 10,000 points", "modes", 30_000, theory, "linear, to read the modes once"),
        ("ReLU trial, M = 1024", "P", 50_000, lambda P: relu(P=P), "linear"),
        ("ReLU trial, P = 8192", "M", 1024, lambda M: relu(8192, M), "M² to M³"),
        ("Gaussian trial, N = 1000", "modes", 30_000, gaussian, "linear"),
        ("`RandomFeatureEnsemble`, M = 1024", "P", 50_000, estimator, "linear"),
        ("`rfe.plan`, 100 columns, M = 4096", "rows", 10_000, plan, "linear, up to the limit on operations"),
    ]:
        (seconds, peak), (seconds_10, peak_10) = cost(make(size)), cost(make(10 * size))
        sizes = f"{name}: {size:,} → {10 * size:,}"
        costs = f"{seconds:.2g} → {seconds_10:.2g} | {peak:,.0f} → {peak_10:,.0f}"
        yield f"| {job} | {sizes} | {costs} | {need} |"
