"""Fit the members of one ensemble at one ridge, a block of rows at a time."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, cho_solve, cholesky, solve_triangular

from .. import _validate
from .._models import features as _relu
from .._models import ridge as _ridge_path
from .._validate import Array
from ._encoding import row_blocks

Inputs = Callable[[slice], Array]  # the encoded inputs of some rows
Directions = NDArray[np.float32]  # shape (K, N, D)

SMALLEST_RIDGE = 1e-9  # times P; encoded rows have a kernel near 1 or below, so Cholesky is safe above this


def member_bytes(P: int, N: NDArray | int, D: int) -> Array:
    """What one member holds while it trains: its directions, its Gram matrix and, if P < N, its features."""
    return 4.0 * N * D + 8.0 * np.minimum(P, N) ** 2.0 + 8.0 * P * N * (P < N)


def require_memory(P: int, N: int, K: int, D: int) -> None:
    # Members with P ≥ N share a pass over the rows; the solver needs room for a few more matrices.
    needed = 4.0 * K * N * D + member_bytes(P, N, D) * (4 + K * (P >= N))
    _validate.require_memory(
        float(needed), f"Training K = {K:,} members of N = {N:,} features", "Lower N or K."
    )


def features(inputs: Inputs, P: int, directions: Directions) -> Iterator[tuple[slice, list[Array]]]:
    """For each block of rows, every member's features, not yet divided by √N."""
    K, N, D = directions.shape
    for rows in row_blocks(P, max(K * N, D)):
        yield rows, np.split(_relu.project(inputs(rows), directions.reshape(-1, D)).astype(float), K, axis=1)


def fit(inputs: Inputs, y: Array, directions: Directions, ridge: float) -> Array:
    """Weights of shape (K, N). Dividing the features by √N is the same as multiplying the ridge by N."""
    P, N = len(y), directions.shape[1]

    def solve(gram: Array, right_side: Array) -> Array:
        if SMALLEST_RIDGE * P <= ridge < np.inf:  # ten times faster than the eigendecomposition
            return cho_solve((_factor(gram, N * ridge), True), right_side)
        return _ridge_path.solve_shifted(gram, right_side, np.array([N * ridge]))[:, 0]

    if P < N:
        return np.array([solve(F @ F.T, y) @ F for F in _whole_features(inputs, P, directions)])
    return np.array(
        [solve(gram, cross) for gram, cross in zip(*_moments(inputs, y, directions), strict=True)]
    )


def leave_one_out(inputs: Inputs, y: Array, directions: Directions, ridge: float) -> Array:
    """Each row's residual under the ensemble trained on all other rows: the mean of its members'."""
    P, (K, N, _) = len(y), directions.shape
    residuals = np.zeros(P)
    if P < N:
        for F in _whole_features(inputs, P, directions):
            inverse = cho_solve((_factor(F @ F.T, N * ridge), True), np.eye(P))
            residuals += inverse @ y / inverse.diagonal()
        return residuals / K

    grams, crosses = _moments(inputs, y, directions)
    factors = [_factor(gram, N * ridge) for gram in grams]
    weights = [cho_solve((factor, True), cross) for factor, cross in zip(factors, crosses, strict=True)]
    for rows, block in features(inputs, P, directions):
        for F, factor, w in zip(block, factors, weights, strict=True):
            whitened = solve_triangular(factor, F.T, lower=True, check_finite=False)
            residuals[rows] += (y[rows] - F @ w) / (1 - np.einsum("nr,nr->r", whitened, whitened))
    return residuals / K


def _whole_features(inputs: Inputs, P: int, directions: Directions) -> Iterator[Array]:
    X = inputs(slice(P))
    return (_relu.project(X, member).astype(float) for member in directions)


def _moments(inputs: Inputs, y: Array, directions: Directions) -> tuple[list[Array], Array]:
    """For each member, the lower triangle of FᵀF, and Fᵀy."""
    K, N, _ = directions.shape
    grams, crosses = [np.zeros((N, N), order="F") for _ in range(K)], np.zeros((K, N))
    for rows, block in features(inputs, len(y), directions):
        for k, F in enumerate(block):
            grams[k] = blas.dsyrk(1.0, F, beta=1.0, c=grams[k], trans=1, lower=1, overwrite_c=1)
            crosses[k] += y[rows] @ F
    return grams, crosses


def _factor(gram: Array, shift: float) -> Array:
    """The lower Cholesky factor of gram + shift · I, in place."""
    gram[np.diag_indices_from(gram)] += shift
    return cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
