"""One trial's training and test features, for real data or for the Gaussian model.

A trial draws one pool of features and one sequence of training rows. Every ensemble takes its members from
the start of the pool, and every P its rows from the start of the sequence.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from .._checks import Array
from .._data.dataset import Dataset
from .._models.features import FeatureMap
from .._models.threads import one_thread

Rows = Callable[[slice], tuple[NDArray, Array]]  # the features and targets of a range of rows

_MODE_BLOCK = 2048
# As shares of the sum of the eigenvalues: the least that survive the rounding of the features' covariance,
# and of the features themselves.
_LEAST_IN_COVARIANCE, _LEAST_IN_FEATURES = 1e-11, 1e-25


@runtime_checkable
class FiniteTask(Protocol):
    """All that a simulation may know of a task: its arrays, and none of its sums."""

    eigenvalues: Array
    weights: Array
    noise_var: float


class Draw(NamedTuple):
    train: Rows
    train_rows: NDArray[np.int64]  # how many rows stand for each P
    test: Rows
    test_rows: int
    test_weight: float  # the weight of each test row's loss
    dimension: int = 0  # of the inputs, if features are computed from them


def data_draw(data: Dataset, features: FeatureMap, P: NDArray, pool: int, rng: np.random.Generator) -> Draw:
    """Features computed when asked for, so that the P × pool matrix never exists whole."""
    row_rng, feature_rng = rng.spawn(2)
    order = row_rng.permutation(len(data.X))
    parameters = features.draw(feature_rng, pool, data.X.shape[1])
    return Draw(
        train=lambda rows: (features.apply(data.X[order[rows]], parameters), data.y[order[rows]]),
        train_rows=P,
        test=lambda rows: (features.apply(data.X_test[rows], parameters), data.y_test[rows]),
        test_rows=len(data.X_test),
        test_weight=1 / len(data.X_test),
        dimension=data.X.shape[1],
    )


def gaussian_draw(
    task: FiniteTask, P: NDArray[np.int64], pool: int, rng: np.random.Generator, each_row: bool = False
) -> Draw:
    """Linear features of Gaussian inputs, for rising `P`, at a cost that stops growing with P.

    A sample's label and features are g·A, for a row g of independent standard normals. So the expected
    squared error of a model is its summed squared error on the rows of A: A is an exact test set.
    Many samples are replaced by fewer rows with the same Gram matrix, unless `each_row` is needed.
    """
    row_rng, feature_rng = rng.spawn(2)
    condensed = is_condensed(task, P, pool)
    with one_thread(pool if condensed else math.inf):
        mixing = (_condensed_mixing if condensed else _full_mixing)(task, pool, feature_rng)
        batches = [_normal_rows(count, len(mixing), row_rng, each_row) for count in np.diff(P, prepend=0)]
        if condensed:  # A is triangular, which halves the work of the product
            samples = scipy.linalg.blas.dtrmm(1.0, mixing, np.vstack(batches), side=1, overwrite_b=True)
        else:
            samples = np.vstack(batches) @ mixing
    return Draw(
        train=lambda rows: (samples[rows, 1:], samples[rows, 0]),
        train_rows=np.cumsum([len(batch) for batch in batches]),
        test=lambda rows: (mixing[rows, 1:], mixing[rows, 0]),
        test_rows=len(mixing),
        test_weight=1.0,
    )


def require_resolved(task: FiniteTask, P: NDArray[np.int64], N: NDArray[np.int64], ridge: float) -> None:
    """Refuse to fit modes that are so faint that the features' rounding would take their place."""
    falling = np.sort(task.eigenvalues[task.eigenvalues > 0])[::-1]
    faintest, floor = falling[: P.max()][: N.max()][-1], _LEAST_IN_FEATURES * falling.sum()
    if faintest < floor and ridge < floor * P.max():
        raise ValueError(
            f"These members reach an eigenvalue of {faintest:.1g}, and at a ridge of {ridge:.1g} rounding "
            f"would decide how they fit it. Use ridges above {2 * floor * P.max():.0e}, or fewer modes."
        )


def is_condensed(task: FiniteTask, P: NDArray[np.int64], pool: int) -> bool:
    """Whether it is cheaper to draw in pool + 1 dimensions than in one dimension for each mode."""
    return min(P[-1], task.eigenvalues.size) > pool


def _full_mixing(task: FiniteTask, pool: int, rng: np.random.Generator) -> Array:
    """How each mode, and in the last row the noise, enters the label (column 0) and each feature."""
    rows = rng.standard_normal((task.eigenvalues.size, pool + 1))
    rows[:, 0] = task.weights
    rows *= np.sqrt(task.eigenvalues)[:, None]
    return np.vstack([rows, np.sqrt(task.noise_var) * np.eye(1, pool + 1)])


def _condensed_mixing(task: FiniteTask, pool: int, rng: np.random.Generator) -> Array:
    """A triangular A with the same covariance AᵀA of label and features as the full one.

    That of a smaller pool is its leading block, as each block of modes draws feature after feature.
    """
    falling = np.argsort(-task.eigenvalues, kind="stable")[: np.count_nonzero(task.eigenvalues)]
    roots = np.sqrt(task.eigenvalues[falling])
    label = task.weights[falling] * roots

    def blocks() -> Iterator[tuple[slice, NDArray]]:
        for start in range(0, roots.size, _MODE_BLOCK):
            modes = slice(start, start + _MODE_BLOCK)
            yield modes, rng.spawn(1)[0].standard_normal((pool, roots[modes].size), dtype=np.float32)

    if roots.size < pool or roots[pool - 1] ** 2 < _LEAST_IN_COVARIANCE * roots @ roots:
        # A QR decomposition gives the same triangle more slowly, and never forms the covariance.
        triangle = np.diag(np.append(np.sqrt(task.noise_var), np.zeros(pool)))
        for modes, features in blocks():
            rows = np.column_stack([label[modes], (features * roots[modes]).T])
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, rows]), "r"))
        return triangle * np.where(triangle.diagonal() < 0, -1, 1)[:, None]

    covariance = np.zeros((pool + 1, pool + 1), order="F")  # only its upper triangle is filled
    for modes, features in blocks():
        scale = roots[modes.start]
        # Once the modes so far outnumber the features, the covariance's smallest eigenvalue is at least of
        # the order of the next mode's. Rounding the rest to single precision then costs it about 1e-6.
        if modes.start < 1.25 * pool:
            features = features.astype(float)
        features *= (roots[modes] / scale).astype(features.dtype)
        covariance[0, 1:] += scale * np.einsum("fm,m->f", features, label[modes])
        gram = scipy.linalg.get_blas_funcs("syrk", [features])(1.0, features.T, trans=1)
        for first in range(0, pool, 64):  # in strips, to skip the lower triangle and stay in cache
            strip = slice(first, first + 64)
            covariance[1:, 1:][: strip.stop, strip] += scale**2 * gram[: strip.stop, strip]
    variances = covariance.diagonal().copy()
    variances[0] = label @ label + task.noise_var
    # Raising the diagonal by its own rounding error lets a singular covariance be factorised.
    floor = np.finfo(float).tiny
    np.fill_diagonal(covariance, variances * (1 + 4 * (pool + 1) * np.finfo(float).eps) + floor)
    return scipy.linalg.cholesky(covariance, overwrite_a=True, check_finite=False)


def _normal_rows(count: int, dimension: int, rng: np.random.Generator, each_row: bool = False) -> Array:
    """At most `dimension` rows whose Gram matrix is distributed as that of `count` standard normal rows.

    Ridge regression sees its rows only through that matrix. The short form is Bartlett's decomposition,
    filled column by column, so that the draw for a smaller dimension is its leading block.
    """
    normal_rng, diagonal_rng = rng.spawn(2)
    if each_row or count <= dimension:
        return normal_rng.standard_normal((dimension, count)).T
    columns = np.diag(np.sqrt(diagonal_rng.chisquare(count - np.arange(dimension))))
    columns[np.tri(dimension, k=-1, dtype=bool)] = normal_rng.standard_normal(math.comb(dimension, 2))
    return columns.T
