"""Fit the members of one ensemble at one ridge, a block of rows at a time."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from .. import _checks
from .._checks import Array
from .._checks.feature_maps import CHECKED_ROWS
from .._models.features import FeatureMap, ReLU, feature_map
from .._models.left_out import LeftOut, wide_left_out
from .._models.ridge import Moments, fit, solve
from .._tables.encoding import row_blocks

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
    _checks.require_memory(
        float(needed), f"Training K = {K:,} members of N = {N:,} features", "Lower N or K."
    )


class Members(NamedTuple):
    """The features of K members on P rows. They are not divided by √N: the ridge is multiplied by N."""

    feature_map: FeatureMap
    parameters: NDArray  # shape (K, N, ...)
    inputs: Inputs
    P: int
    row_scale: Array | None = None  # the square root of each row's weight

    @classmethod
    def draw(
        cls,
        features: FeatureMap | str,
        seed: Any,
        inputs: Inputs,
        P: int,
        *,
        K: int,
        N: int,
        targets: int = 1,
    ) -> "Members":
        """The same seed gives a plan and its estimator the same features."""
        sample = inputs(slice(None, None, -(-P // CHECKED_ROWS)))
        chosen, D = feature_map(features, sample), sample.shape[1]
        require_memory(P, N, K, D, targets, relu=chosen == ReLU())
        rng = np.random.default_rng(check_random_state(seed).randint(2**31 - 1))
        parameters = chosen.draw(rng, K * N, D)
        return cls(chosen, parameters.reshape(K, N, *parameters.shape[1:]), inputs, P)

    def features(self, X: Array, parameters: NDArray) -> NDArray:
        """In double precision: single would round a row's features differently by its place in the block."""
        if parameters.dtype != np.float32:
            return self.feature_map.apply(X, parameters)
        parts = [
            self.feature_map.apply(X, parameters[some].astype(float))
            for some in row_blocks(len(parameters), parameters[0].size)
        ]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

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

    def train_and_leave_out(self, Y: Array, ridge: float) -> tuple[Array, Array]:
        """For a matrix Y: the weights, and each row's residuals when the ensemble is solved without it."""
        K, N = self.parameters.shape[:2]
        if self.P < N:
            weights, residuals = zip(
                *(wide_left_out(F, Y, N * ridge) for F in self._whole_features()), strict=True
            )
            return np.array(weights), np.mean(residuals, axis=0)
        solved = [LeftOut(gram, cross, np.array([N * ridge])) for gram, cross in self._moments(Y)]
        mean = np.zeros_like(Y)
        for rows, block in self.blocks():
            for F, member in zip(np.split(block, K, axis=1), solved, strict=True):
                mean[rows] += member.residuals(F, Y[rows])[:, 0] / K
        return np.array([member.weights()[:, 0] for member in solved]), mean

    def classify_left_out(self, codes: NDArray, ridge: float) -> tuple[Array, Array]:
        """The weights for centred one-hot labels, and each row's scores when it is left out."""
        one_hot = np.eye(codes.max() + 1)[codes]
        ridge = np.clip(ridge, SMALLEST_RIDGE * self.P, LARGEST_RIDGE * self.P)
        weights, residuals = self.train_and_leave_out(one_hot - one_hot.mean(axis=0), ridge)
        return weights, one_hot - residuals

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
