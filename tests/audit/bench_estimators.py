"""The estimators against scikit-learn's pipeline of the same model, on DataFrames."""

from collections.abc import Iterator
from functools import partial
from statistics import median

import numpy as np
import pandas as pd
from peers import rbf_pipeline
from timing import Row, in_turn

import rfe_utils as rfe

RIDGE = 0.1


def table(rows: int, columns: int, labelled: int = 0, labels: int = 0, law: str = "normal") -> tuple:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(getattr(rng, law)(size=(rows, columns - labelled))).add_prefix("x")
    y = np.sin(X["x0"]) + X["x1"] / 2 + rng.standard_normal(rows) / 2
    names = np.array([f"kind {code}" for code in range(labels)])
    return X.assign(**{f"c{j}": rng.choice(names, rows) for j in range(labelled)}), y


def gap_to_plain_fit(model: rfe.RandomFeatureEnsemble, X: pd.DataFrame, y: pd.Series) -> str:
    """From scikit-learn's fit to the same inputs with the same draw, in standard deviations of y."""
    inputs, drawn = model._encoding.apply(model._schema.matrix(X), slice(None)), model.directions_[0]
    pipeline = rbf_pipeline(X, model.N, model.ridge)
    sampler, ridge = pipeline[-2].fit(inputs), pipeline[-1].set_params(fit_intercept=False)
    sampler.random_weights_, sampler.random_offset_ = drawn[:, :-1].T, drawn[:, -1]
    features = sampler.transform(inputs)
    expected = ridge.fit(features, y - y.mean()).predict(features) + y.mean()
    gap = abs(model.predict_members(X)[0] - model.intercept_ + y.mean() - expected).max() / y.std()
    assert gap < 1e-5, f"the predictions differ by {gap:.0e}"
    return f"{gap:.0e}"


def compared(name: str, X: pd.DataFrame, y: pd.Series, N: int) -> Iterator[Row]:
    ours = rfe.RandomFeatureEnsemble(N=N, ridge=RIDGE, features="fourier", random_state=0)
    peer = rbf_pipeline(X, N, RIDGE)
    for job, method, arguments in [
        ("fit", "fit", (X, y)),
        ("predict", "predict", (X,)),
        ("predict one row", "predict", (X.iloc[:1],)),
    ]:
        times = in_turn(*(partial(getattr(model, method), *arguments) for model in (ours, peer)))
        gap = gap_to_plain_fit(ours, X, y) if job == "fit" else ""
        yield f"{job}: {name}, N = {N:,}", "scikit-learn's pipeline", *times, gap


def estimators() -> Iterator[Row]:
    ratios = []
    for name, data, N in [
        ("300 × 10", table(300, 10), 128),
        ("40,000 × 30", table(40_000, 30), 512),
        ("600 × 3,000", table(600, 3000), 512),
        ("1,000 × 20", table(1000, 20), 8192),
        ("8,000 × 9, three with 1,000 labels", table(8000, 9, 3, 1000), 512),
    ]:
        for row in compared(name, *data, N):
            ratios.append(row[3] / row[2])
            yield row
    assert median(ratios) >= 2 and min(ratios) >= 0.9, f"the ratios are {np.round(ratios, 2)}"


def other_tables() -> Iterator[Row]:
    """Where a fit does most that the peer does not: it types labels, and sorts columns to cut tails."""
    yield from compared("200,000 × 50", *table(200_000, 50), 32)
    yield from compared("500 × 300, nearly all labels", *table(500, 300, 290, 3), 256)
    yield from compared("20,000 × 30, lognormal", *table(20_000, 30, law="lognormal"), 256)
    yield from compared("600 × 1,000, lognormal", *table(600, 1000, law="lognormal"), 512)


JOBS = [estimators, other_tables]
