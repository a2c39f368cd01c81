"""The figures of features.md on maps with no kernel. Run it as a script, with MNIST downloaded."""

import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

import rfe_utils as rfe
from rfe_utils._estimation import sample_kernel

sys.path.insert(0, str(Path(__file__).parents[1]))
from own_features import Signs, Tanh

ROWS = 1024  # where the features are fewest for the rows


def forecasts(X, y, features):
    task, n = rfe.estimate_task(X, y, features), len(X)
    tuned = rfe.optimal_risk(task, P=n, N=[n, n // 8, np.inf], K=[1, 8, 1]).total
    return np.append(tuned, rfe.risk(task, P=n, N=np.inf, ridge=0).total)


def withheld(features):
    return SimpleNamespace(draw=features.draw, apply=features.apply)


def print_errors(samples, ratios):
    """The range of the error, in percent: for N = n, for eight of n/8, for N = ∞, and that with no ridge."""
    cases = [(X, y, each) for X, y in samples for each in (rfe.ReLU(), rfe.Fourier(1 / X.shape[1]), Signs())]
    exact = np.array([forecasts(*case) for case in cases])
    for ratio in ratios:
        with patch.multiple(sample_kernel, _FEWEST_FEATURES=1, _FEATURES_PER_ROW=ratio):
            gaps = 100 * (np.array([forecasts(X, y, withheld(each)) for X, y, each in cases]) / exact - 1)
        print(ratio, *(f"{gap.min():+.1f} to {gap.max():+.1f}" for gap in gaps.T), sep=" | ", flush=True)


def print_noiseless(name, features, D, target):
    """The same for a smooth target of the first input, in four samples of 400 rows; then with some noise."""
    for noise in 0, 0.1:
        for seed in range(4):
            rng = np.random.default_rng(seed)
            y = target((X := rng.standard_normal((400, D)))[:, 0]) + noise * rng.standard_normal(400)
            exact, sampled = (forecasts(X, y, each)[:3] for each in (features, withheld(features)))
            test = rng.standard_normal((5000, D))
            data = rfe.Dataset(X, y, test, target(test[:, 0]) + noise * rng.standard_normal(5000))
            run = rfe.simulate(data, P=400, N=400, ridge=np.logspace(-14, 1, 16), features=features, trials=4)
            print(f"{name}, noise {noise}:", (100 * (sampled / exact - 1)).round(1), "of", exact, end="; ")
            print(f"held out at N = n, {run['mse'].mean('trial').min():.1e}")


if __name__ == "__main__":
    images = [(data.X[:ROWS], data.y[:ROWS]) for data in (rfe.digits(), rfe.mnist())]
    print_errors(images, [1, 2, 8, 32, 64])
    rng = np.random.default_rng(0)
    X = rng.standard_normal((ROWS, 4))
    print("Four Gaussian inputs")
    print_errors([(X, np.sin(2 * X[:, 0]) * X[:, 1] + 0.1 * rng.standard_normal(ROWS))], [64])

    print_noiseless("ReLU, 20 inputs", rfe.ReLU(), 20, lambda x: x)
    print_noiseless("Fourier, 2 inputs", rfe.Fourier(0.5), 2, lambda x: np.sin(2 * x))

    for features in rfe.ReLU(), withheld(rfe.ReLU()):
        start = time.process_time()
        rfe.estimate_task(*images[1], features)
        print(
            f"estimate_task: {time.process_time() - start:.2f} s of CPU;", rfe.exponents(*images[1], features)
        )

    mnist, gaps, sizes = rfe.mnist(), [], dict(P=500, N=[512, 128, 32], K=[1, 4, 16])
    for seed in range(20):
        train, test = np.split(np.random.default_rng(seed).permutation(len(mnist.X))[:3500], [500])
        data = rfe.Dataset(mnist.X[train], mnist.y[train], mnist.X[test], mnist.y[test])
        best = rfe.optimal_risk(rfe.estimate_task(data.X, data.y, Tanh()), **sizes)
        run = rfe.simulate(data, **sizes, ridge=best.ridge, trials=[seed], features=Tanh())
        gaps.append(100 * (best.total / run["mse"].values[0].diagonal() - 1))
    print("tanh", np.mean(gaps, axis=0).round(1), "±", (np.std(gaps, axis=0, ddof=1) / 20**0.5).round(1))
