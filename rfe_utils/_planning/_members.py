"""Fit the members of one ensemble at one ridge, a block of rows at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, solve_triangular

from .. import _validate
from .._models.features import FeatureMap, ReLU
from .._models.ridge import Moments, factor, fit, solve
from .._validate import Array
from ._encoding import row_blocks

Inputs = Callable[[slice | NDArray], Array]  # the encoded inputs of some rows

SMALLEST_RIDGE = 1e-9  # times P; encoded rows have a kernel near 1 or below, so Cholesky is safe above this
LARGEST_RIDGE = 1e9  # times P; the model then predicts the mean


def member_bytes(P: int, N: NDArray | int, D: int) -> Array:
    """What one member holds while it trains: its directions, its Gram matrix and, if P < N, its features."""
    return 4.0 * N * D + 8.0 * np.minimum(P, N) ** 2.0 + 8.0 * P * N * (P < N)


def member_operations(P: int, N: int, D: int) -> float:
    """The arithmetic in training one member: its features, its Gram matrix, and the Cholesky factor."""
    return 2.0 * P * N * D + P * N * min(P, N) + min(P, N) ** 3 / 3


def require_memory(P: int, N: int, K: int, D: int, targets: int = 1, *, relu: bool = True) -> None:
    # Members with P ≥ N share a pass over the rows; the solver needs room for a few more matrices. Drawing
    # other features than ReLU can take three copies of their parameters, in double precision.
    needed = K * N * ((4.0 if relu else 24.0) * D + 24.0 * targets) + member_bytes(P, N, D) * (
        4 + K * (P >= N)
    )
    needed += 8.0 * P * D * (P < N)
    _validate.require_memory(
        float(needed), f"Training K = {K:,} members of N = {N:,} features", "Lower N or K."
    )


class Members(NamedTuple):
    """The features of K members on P rows. They are not divided by √N: the ridge is multiplied by N."""

    feature_map: FeatureMap
    parameters: NDArray  # shape (K, N, ...)
    inputs: Inputs
    P: int
    row_scale: Array | None = None  # the square root of each row's weight

    def features(self, X: Array, parameters: NDArray) -> NDArray:
        """In double precision: single would round a row's features differently by its place in the block."""
        if self.feature_map != ReLU():
            return self.feature_map.apply(X, parameters)
        features = np.empty((len(X), len(parameters)), order="F")
        for some in row_blocks(*parameters.shape):
            np.matmul(parameters[some].astype(float), X.T, out=features.T[some])
        return np.maximum(features, 0, out=features)

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """For each block of rows, all members' features side by side."""
        pool = self.parameters.reshape(-1, *self.parameters.shape[2:])
        for rows in row_blocks(self.P, max(len(pool), self.inputs(slice(1)).size)):
            yield rows, self._scaled(self.features(self.inputs(rows), pool), rows)

    def train(self, y: Array, ridge: float) -> Array:
        """Weights of shape (K, N), or (K, N, C) for C targets."""
        K, N = self.parameters.shape[:2]
        shift, y = np.array([N * ridge]), self._scaled(y, slice(None))
        if self.P < N:
            weights = [fit(F, y, shift) for F in self._whole_features()]
        else:
            weights = [solve(gram, cross, shift) for gram, cross in self._moments(y)]
        return np.reshape(weights, (K, N, *y.shape[1:]))

    def train_and_leave_out(self, y: Array, ridge: float) -> tuple[Array, Array]:
        """The weights, and each row's residual under the ensemble trained on all other rows."""
        K, N = self.parameters.shape[:2]
        residuals, weights = np.zeros_like(y), []
        if self.P < N:
            for F in self._whole_features():
                inverse = cho_solve((factor(F @ F.T, N * ridge), True), np.eye(self.P))
                weights.append(F.T @ (dual := inverse @ y))
                residuals += (dual.T / inverse.diagonal()).T
            return np.array(weights), residuals / K

        roots = [(factor(gram, N * ridge), cross) for gram, cross in self._moments(y)]
        weights = [cho_solve((root, True), cross) for root, cross in roots]
        for rows, block in self.blocks():
            for F, (root, _), w in zip(np.split(block, K, axis=1), roots, weights, strict=True):
                whitened = solve_triangular(root, F.T, lower=True, check_finite=False)
                residuals[rows] += ((y[rows] - F @ w).T / (1 - np.einsum("nr,nr->r", whitened, whitened))).T
        return np.array(weights), residuals / K

    def _scaled(self, array: NDArray, rows: slice) -> Array:
        """A weighted fit is a plain one to rows that are scaled by the roots of their weights."""
        return (
            array.astype(float, copy=False) if self.row_scale is None else (array.T * self.row_scale[rows]).T
        )

    def _whole_features(self) -> Iterator[Array]:
        X = self.inputs(slice(self.P))
        return (self._scaled(self.features(X, member), slice(None)) for member in self.parameters)

    def _moments(self, y: Array) -> list[tuple[Array, Array]]:
        """For each member, the lower triangle of FᵀF, and Fᵀy."""
        K, N = self.parameters.shape[:2]
        spans = [(k * N, (k + 1) * N) for k in range(K)]
        moments = Moments(spans)
        for rows, block in self.blocks():
            moments.add(block, y[rows])
        return [(moments.grams[span], moments.cross[slice(*span)]) for span in spans]
