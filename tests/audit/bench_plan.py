"""The planner's job of `make bench`."""

from collections.abc import Iterator

import numpy as np
from peers import cross_validated
from timing import Row, agreement, timed

import rfe_utils as rfe


def plan() -> Iterator[Row]:
    rng, K = np.random.default_rng(0), 2 ** np.arange(6)
    X = rng.standard_normal((5000, 20))
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + 0.5 * rng.standard_normal(5000)
    ours, table = timed(lambda: rfe.plan(X, y, budget=4096, K=K), 2)
    theirs, errors = timed(lambda: cross_validated(X, y, 4096, K, np.logspace(-3, 3, 25)), 1)
    # The folds train on four fifths of the rows, which raises their error by a few percent.
    gap = agreement(table["risk"], errors.min(axis=1), 0.1)
    peer = "five-fold cross-validation of 6 K × 25 ridges, one SVD a member"
    yield "`rfe.plan`: 5,000 rows, M = 4096, 6 K", peer, ours, theirs, gap


JOBS = [plan]
