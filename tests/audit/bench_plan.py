"""The planner's jobs of `make bench`."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from peers import ridge_cv_on_every_member
from timing import Row, agreement, timed

import rfe_utils as rfe


def plan() -> Iterator[Row]:
    for P, M in [(6000, 256), (20_000, 1024), (6000, 4096)]:
        rng, repeats = np.random.default_rng(0), 5 if M == 256 else 1
        X = rng.standard_normal((P, 20))
        y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + 0.5 * rng.standard_normal(P)
        ours, table = timed(partial(rfe.plan, X, y, budget=M), repeats)
        peer = partial(ridge_cv_on_every_member, X, y, M, table["K"], np.logspace(-3, 3, 25))
        theirs, errors = timed(peer, repeats)
        gap = agreement(table["risk"], errors.min(axis=1), 0.1)  # the two draw other features
        assert theirs >= 2 * ours, f"the plan is only {theirs / ours:.1f} times as fast, where 2 is wanted"
        job = f"`rfe.plan`: {P:,} rows, M = {M}, {len(table)} K"
        yield job, "`RidgeCV` on every member, at 25 ridges", ours, theirs, gap


def classes() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for rows in (5000, 20_000):
        X = rng.standard_normal((rows, 20))
        y = (X[:, :10] + X[:, 10:] ** 2 / 2 + rng.standard_normal((rows, 10)) / 2).argmax(axis=1)
        ours, _ = timed(partial(rfe.plan, X, y, budget=1024, classes=True), 2)
        theirs, _ = timed(partial(rfe.plan, X, y, budget=1024), 2)
        yield (
            f"`rfe.plan` for ten classes: {rows:,} rows, M = 1024",
            "the same for a number",
            ours,
            theirs,
            "",
        )


def reading() -> Iterator[Row]:
    cells = np.random.default_rng(0).standard_normal((100_000, 100))
    with tempfile.TemporaryDirectory() as folder:
        path, names = Path(folder, "table.csv"), ",".join(f"x{j}" for j in range(100))
        kinds = {"%.2f": "two decimals", "%.17g": "17 digits", '"%.2f"': "two decimals, in quotes"}
        for spelling, kind in kinds.items():
            np.savetxt(path, cells, spelling, ",", header=names, comments="")
            ours, (X, _, _) = timed(lambda: rfe.read_table(path, "x0"), 10)
            theirs, table = timed(lambda: pd.read_csv(path), 10)
            gap = agreement(X + 10, table.iloc[:, 1:] + 10, 1e-15)
            assert ours <= 6 * theirs, f"reading costs {ours / theirs:.1f} times pandas, where 6 is allowed"
            yield f"`rfe.read_table`: 100,000 × 100 numbers of {kind}", "`pandas.read_csv`", ours, theirs, gap
        wide = pd.DataFrame(cells[:20_000].T.round(3)).add_prefix("x")
        wide.assign(kind=["a", "b"] * 50).to_csv(path, index=False)
        ours, (X, _, _) = timed(lambda: rfe.read_table(path, "kind"))
        theirs, table = timed(lambda: pd.read_csv(path))
        gap = agreement(X + 10, table.iloc[:, :-1] + 10, 1e-15)
        yield "`rfe.read_table`: 100 × 20,000 numbers, and a label", "`pandas.read_csv`", ours, theirs, gap


JOBS = [plan, classes, reading]
