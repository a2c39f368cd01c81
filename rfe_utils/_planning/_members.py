"""Fit the members of one ensemble at one ridge, a block of rows at a time."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, solve_triangular

from .. import _validate
from .._models import features as _relu
from .._models.ridge import Moments, factor, fit, solve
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


def features(inputs: Inputs, P: int, directions: Directions) -> Iterator[tuple[slice, Array]]:
    """For each block of rows, all members' features side by side, not yet divided by √N."""
    K, N, D = directions.shape
    for rows in row_blocks(P, max(K * N, D)):
        yield rows, _relu.project(inputs(rows), directions.reshape(-1, D)).astype(float)


def train(inputs: Inputs, y: Array, directions: Directions, ridge: float) -> Array:
    """Weights of shape (K, N). Dividing the features by √N is the same as multiplying the ridge by N."""
    P, (K, N, _) = len(y), directions.shape
    shift = np.array([N * ridge])
    if P < N:
        weights = [fit(F, y, shift) for F in _whole_features(inputs, P, directions)]
    else:
        weights = [solve(gram, cross, shift) for gram, cross in _moments(inputs, y, directions)]
    return np.reshape(weights, (K, N, *y.shape[1:]))


def leave_one_out(inputs: Inputs, y: Array, directions: Directions, ridge: float) -> Array:
    """Each row's residual under the ensemble trained on all other rows: the mean of its members'."""
    P, (K, N, _) = len(y), directions.shape
    residuals = np.zeros(P)
    if P < N:
        for F in _whole_features(inputs, P, directions):
            inverse = cho_solve((factor(F @ F.T, N * ridge), True), np.eye(P))
            residuals += inverse @ y / inverse.diagonal()
        return residuals / K

    roots = [(factor(gram, N * ridge), cross) for gram, cross in _moments(inputs, y, directions)]
    members = [(root, cho_solve((root, True), cross)) for root, cross in roots]
    for rows, block in features(inputs, P, directions):
        for F, (root, w) in zip(np.split(block, K, axis=1), members, strict=True):
            whitened = solve_triangular(root, F.T, lower=True, check_finite=False)
            residuals[rows] += (y[rows] - F @ w) / (1 - np.einsum("nr,nr->r", whitened, whitened))
    return residuals / K


def _whole_features(inputs: Inputs, P: int, directions: Directions) -> Iterator[Array]:
    X = inputs(slice(P))
    return (_relu.project(X, member).astype(float) for member in directions)


def _moments(inputs: Inputs, y: Array, directions: Directions) -> list[tuple[Array, Array]]:
    """For each member, the lower triangle of FᵀF, and Fᵀy."""
    K, N, _ = directions.shape
    spans = [(k * N, (k + 1) * N) for k in range(K)]
    moments = Moments(spans)
    for rows, block in features(inputs, len(y), directions):
        moments.add(block, y[rows])
    return [(moments.grams[span], moments.cross[slice(*span)]) for span in spans]
