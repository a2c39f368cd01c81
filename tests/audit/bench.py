"""Time each job beside its peer in one run, and confirm that their answers agree: `make bench`.

Prints Markdown tables. Name jobs to run only those: `make bench ONLY="theory estimate"`.
A job is a function that yields rows. Each `bench_*.py` beside this file adds those in its list `JOBS`.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import numpy as np
from growth import growth_table
from peers import bisection_risk, plain_gaussian_trial, scikit_learn_trial
from timing import Row, agreement, timed
from waits import waits_table

import rfe_utils as rfe
from rfe_cli.sweeps import parameter_files
from rfe_utils._simulation import draws


def theory() -> Iterator[Row]:
    P, ridges = np.geomspace(10, 1e4, 200), np.logspace(-4, 1, 50)
    ours, risk = timed(
        lambda: rfe.risk(rfe.power_law(1.5, 0.8, 30_000), P=P[:, None], N=256, K=4, ridge=ridges), 10
    )
    task = rfe.power_law(1.5, 0.8, 30_000)
    theirs, expected = timed(
        lambda: [[bisection_risk(task, p, 256, 4, ridge) for ridge in ridges] for p in P], 1
    )
    job = "eq. 20 on 200 P × 50 ridges, 30,000 modes, building the task"
    yield job, "one SciPy bisection a point", ours, theirs, agreement(risk.total, expected, 1e-8)


def figure1() -> Iterator[Row]:
    """What bounds the paper: nearly half of its time goes to these trials."""
    (path,) = (path for path in parameter_files.find("paper") if path.stem == "figure1b")
    settings, data = parameter_files.read_sweep(path).parameters, rfe.cifar10()
    P, rows = settings["P"], slice(settings["test_rows"])
    sample = rfe.Dataset(data.X, data.y, data.X_test[rows], data.y_test[rows])
    N, K = (axis.ravel() for axis in np.meshgrid(settings["N"], settings["K"]))
    ours, _ = timed(lambda: rfe.simulate(sample, P=P, N=N, K=K, ridge=settings["ridge"], trials=1), 2)
    images, pool = np.vstack([data.X[:P], sample.X_test]), (max(N * K), data.X.shape[1])
    theirs, _ = timed(lambda: np.random.default_rng(0).standard_normal(pool, np.float32) @ images.T, 2)
    job = f"a trial of `figure1b`: {pool[0]:,} features"
    yield job, "drawing its directions, and their float32 product with the images", ours, theirs, ""


def figure2() -> Iterator[Row]:
    data, K, ridges = rfe.cifar10(), 2 ** np.arange(8), np.logspace(-4, 2, 50)
    trial = partial(rfe.simulate, data, P=8192, N=1024 // K, K=K, ridge=ridges, trials=1)
    ours, result = timed(trial, 5)

    def project() -> tuple:
        rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(0,)))
        draw = draws.data_draw(data, rfe.ReLU(), np.array([8192]), 1024, rng)
        return *draw.train(slice(0, 8192)), *draw.test(slice(None))

    job = "a trial of figure 2 on CIFAR-10: P = 8192, M = 1024, 8 K × 50 ridges, three losses"
    theirs, expected = timed(lambda: scikit_learn_trial(*project(), K, ridges), 2)
    measured = result.to_dataarray().squeeze().values
    agreement(measured[1:], expected[1:], 1e-2)  # a score within rounding of 0 may fall on either side
    yield (
        job,
        "scikit-learn's `Ridge`, one SVD a member",
        ours,
        theirs,
        agreement(measured[0], expected[0], 1e-5),
    )

    images, directions = np.vstack([data.X[:8192], data.X_test]), np.ones((3072, 1024), np.float32)
    # In turn, so that a change in the machine's load falls on both.
    runs = [[timed(job, 3)[0] for job in (trial, lambda: images @ directions)] for _ in range(5)]
    yield "the same", "the float32 product of images and directions alone", *np.min(runs, axis=0), ""


def figure3() -> Iterator[Row]:
    task, ridges = rfe.power_law(1.5, 0.8, 30_000), np.append(0, np.logspace(-4, 1, 26))
    M, ell = (grid.ravel() for grid in np.meshgrid(np.logspace(2.5, 3.5, 6).round(), np.linspace(0.2, 1, 9)))
    K = np.rint(M ** (1 - ell))
    N, pool = np.rint(M / K), int((np.rint(M / K) * K).max())

    def trial(P: int) -> np.ndarray:
        return rfe.simulate(task, P=P, N=N, K=K, ridge=ridges, trials=1).mse.values[0]

    ours, mse = timed(lambda: trial(15_000), 2)
    theirs, fit_widest = timed(lambda: plain_gaussian_trial(task, 15_000, pool), 1)
    # Independent draws: the risk at N = 3162 scatters by about 5% between trials.
    gap = agreement(mse[N.argmax(), 0], fit_widest(int(N.max())), 0.25)
    peer = "drawing the P × 30,000 data and projecting it once, with no fit"
    yield "a trial of figure 3: all 54 ensembles × 27 ridges", peer, ours, theirs, f"{gap} (other draws)"
    draw, _ = timed(lambda: draws.gaussian_draw(task, np.array([15_000]), pool, np.random.default_rng(0)), 2)
    yield "its draw alone, with no fit", "the same", draw, theirs, ""
    larger, _ = timed(lambda: trial(15_000_000), 2)
    yield "the trial at P = 15,000,000", "the trial at P = 15,000", larger, ours, ""
    one = M == 794
    ours, _ = timed(lambda: rfe.simulate(task, P=15_000, N=N[one], K=K[one], ridge=ridges, trials=1))
    theirs, _ = timed(lambda: plain_gaussian_trial(task, 15_000, int((N * K)[one].max())), 1)
    yield "its nine ensembles of M = 794 alone", "drawing the data and projecting it to 794", ours, theirs, ""


def estimate() -> Iterator[Row]:
    data = rfe.mnist()
    X, y = data.X[:4000], data.y[:4000]
    ours, task = timed(lambda: rfe.estimate_task(X, y), 2)
    kernel = rfe.relu_kernel(X)
    theirs, (values, vectors) = timed(lambda: np.linalg.eigh(kernel), 2)
    left_out = (vectors @ (y @ vectors / (values + 0.1))) / (vectors**2 @ (1 / (values + 0.1)))
    gap = agreement(rfe.risk(task, P=4000, N=np.inf, ridge=0.1).total, np.mean(left_out**2), 1e-6)
    yield "`estimate_task` on 4,000 MNIST images", "one `eigh` of that size", ours, theirs, gap


def targets() -> Iterator[Row]:
    data = rfe.mnist(classes=10)
    X, Y = data.X[:4000], data.y[:4000]
    # In turn, so that a change in the machine's load falls on both.
    runs = [[timed(partial(rfe.estimate_task, X, y), 1) for y in (Y, Y[:, column])] for column in range(3)]
    ours, theirs = (min(run[side][0] for run in runs) for side in (0, 1))
    assert ours <= 1.2 * theirs, f"ten targets cost {ours / theirs:.2f} times one, where 1.2 is allowed"
    inverse = np.linalg.inv(rfe.relu_kernel(X) + 0.1 * np.eye(4000))
    left_out = np.mean((inverse @ Y / inverse.diagonal()[:, None]) ** 2)
    gap = agreement(rfe.risk(runs[0][0][1], P=4000, N=np.inf, ridge=0.1).total, left_out, 1e-6)
    yield "`estimate_task` on those images with ten targets", "the same with one target", ours, theirs, gap


def shortcuts() -> Iterator[Row]:
    """What the simulator's two special paths gain, which is the reason to keep them."""
    K, ridges = 2 ** np.arange(8), np.logspace(-4, 2, 50)
    trial = partial(rfe.simulate, rfe.mnist(), P=8192, N=1024 // K, K=K, ridge=ridges, trials=1)
    for job, peer, setting, value in [
        (
            "a trial of figure 2 on MNIST",
            "without the tridiagonal solver",
            "_models.ridge._SMALLEST_TRIDIAGONAL",
            np.inf,
        ),
        ("the same", "without its own threads", "_models.threads._MOST_THREADS", 0),
    ]:
        ours, result = timed(trial, 9)
        with patch(f"rfe_utils.{setting}", value):
            theirs, expected = timed(trial, 9)
        yield job, peer, ours, theirs, agreement(result["mse"].values, expected["mse"].values, 1e-4)


JOBS = [theory, figure1, figure2, figure3, shortcuts, estimate, targets]


def all_jobs() -> dict[str, Callable[[], Iterator[Row]]]:
    siblings = (import_module(path.stem) for path in sorted(Path(__file__).parent.glob("bench_*.py")))
    return {job.__name__: job for job in chain(JOBS, *(sibling.JOBS for sibling in siblings))}


if __name__ == "__main__":
    jobs, tables = all_jobs(), {"waits": waits_table, "growth": growth_table}
    chosen = sys.argv[1:] or [*jobs, *tables]
    if unknown := set(chosen) - {*jobs, *tables}:
        sys.exit(f"Unknown job {unknown.pop()!r}; choose from {', '.join([*jobs, *tables])}.")
    print("| job | peer | ours, s | peer, s | ratio | answers differ by |\n|---|---|---|---|---|---|")
    for name in filter(jobs.__contains__, chosen):
        for job, peer, ours, theirs, gap in jobs[name]():
            ratio = (
                f"{theirs / ours:,.1f}× faster" if theirs > 1.5 * ours else f"{ours / theirs:.2f}× its time"
            )
            print(f"| {job} | {peer} | {ours:.3g} | {theirs:.3g} | {ratio} | {gap} |", flush=True)
    for name in filter(tables.__contains__, chosen):
        print("", *tables[name](), sep="\n", flush=True)
