"""Forecast the error of each way to split a budget of features, from one eigendecomposition."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Array
from .._estimation.estimate import EstimatedTask, task_of_kernel
from .._estimation.sample_kernel import diagonalise, sample_kernel
from .._estimators.members import LARGEST_RIDGE, SMALLEST_RIDGE, member_bytes
from .._models.features import FeatureMap, Fourier, ReLU
from .._theory.optimum import optimal_risk
from .._theory.risk import risk
from . import error_rates
from .prepared import Prepared

Columns = dict[str, NDArray]

_SCALES = 1 / 16, 1 / 4, 1, 4  # gamma, times the inputs' total variance
_SHORTLIST_ROWS = 2_000


class Sample(NamedTuple):
    """A table, and the rows of it from which to estimate."""

    table: Prepared
    inputs: Array  # encoded, of the sampled rows
    target: Array  # of the sampled rows; centred, and of variance 1 in the table
    codes: NDArray | None  # the class of each row of the table
    seed: int


def forecast(sample: Sample, features: FeatureMap | str, N: NDArray, K: NDArray) -> Columns:
    """The plan's columns, for a target of variance 1."""
    P, (n, dimension), codes = len(sample.table.matrix), sample.inputs.shape, sample.codes
    matrix, factor, target = sample_kernel(sample.inputs, sample.target, features)
    kernel = diagonalise(matrix, factor)
    columns = _risks(task_of_kernel(*kernel, target), P, N, K, dimension)
    if codes is not None:
        if n == P:
            best = error_rates.row_by_row(*kernel, codes, N, K)
        else:
            del matrix, kernel
            most = np.argmax(K * N)  # every split's features are the first of this one's
            pool = sample.table.members(features, sample.seed, K[most], N[most])
            best = error_rates.counted(pool, codes, N, K, columns["ridge"], sample.seed)
        columns["error_rate"], columns["class_ridge"] = best
    return columns


def best_forecast(sample: Sample, N: NDArray, K: NDArray) -> tuple[FeatureMap, dict[FeatureMap, Columns]]:
    """The better of ReLU and Fourier features, with the forecasts of each.

    Fourier's scale is the one with the lowest risk for the widest members, judged from fewer rows.
    """

    def lowest(columns: Columns) -> tuple[float, float]:
        return columns.get("error_rate", columns["risk"]).min(), columns["risk"].min()

    spread = sample.inputs.var(axis=0).sum() or 1
    scales = [Fourier(float(f"{scale / spread:.2g}")) for scale in _SCALES]
    rows = np.random.default_rng(sample.seed).permutation(len(sample.inputs))[:_SHORTLIST_ROWS]
    few = sample._replace(inputs=sample.inputs[rows], target=sample.target[rows], codes=None)
    widest = np.minimum(N[:1], len(rows)) if len(rows) < len(sample.table.matrix) else N[:1]
    fourier = min(scales, key=lambda features: lowest(forecast(few, features, widest, K[:1])))
    finalists: list[FeatureMap] = [ReLU(), fourier]
    forecasts = {features: forecast(sample, features, N, K) for features in finalists}
    return min(forecasts, key=lambda features: lowest(forecasts[features])), forecasts


def _risks(task: EstimatedTask, P: int, N: NDArray, K: NDArray, dimension: int) -> Columns:
    ridge = optimal_risk(task, P=P, N=N, K=K).ridge
    ridge = ridge.clip(SMALLEST_RIDGE * P, LARGEST_RIDGE * P)
    best = risk(task, P=P, N=N, K=K, ridge=ridge)
    total = best.total

    def gain(P: int, N: NDArray) -> Array:
        known, fall = np.minimum(P, N) <= task._capacity, np.full(len(K), np.nan)
        if known.any():
            fall[known] = 1 - optimal_risk(task, P=P, N=N[known], K=K[known]).total / total[known]
        return fall

    return {
        "K": K,
        "N": N,
        "ridge": ridge,
        "risk": total,
        "std_error": task._standard_error(P, N, K, best.kappa),
        "split_cost": total / total.min() - 1,
        "member_mb": member_bytes(P, N, dimension) / 1e6,
        "gain_2x_features": gain(P, 2 * N),
        "gain_2x_data": gain(2 * P, N),
    }
