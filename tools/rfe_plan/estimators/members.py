"""Fit the members of one ensemble, a block of rows at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from rfe_utils import _checks
from rfe_utils._checks import Array
from rfe_utils._checks.feature_maps import CHECKED_ROWS, CheckedMap
from rfe_utils._models.features import FeatureMap, ReLU, feature_map
from rfe_utils._models.ridge import Moments, fit, solve

from ..tables.blocks import row_blocks
from ..tables.indicators import LabelledRows
from .solved import Tall, Wide

Inputs = Callable[[slice | NDArray], Array | LabelledRows]  # the encoded inputs of some rows

SMALLEST_RIDGE = 1e-9  # times P; encoded rows have a kernel near 1 or below, so Cholesky is safe above this
LARGEST_RIDGE = 1e9  # times P; the model then predicts the mean
_IN_CACHE = 2**16  # residuals in a block, which each member passes over


def member_bytes(P: int, N: NDArray | int, D: int) -> Array:
    """What one member holds while it trains: its directions, its Gram matrix and, if P < N, its features."""
    return 4.0 * N * D + 8.0 * np.minimum(P, N) ** 2.0 + 8.0 * P * N * (P < N)


def member_operations(P: int, N: int, D: int) -> float:
    """The arithmetic in training one member: its features, its Gram matrix, and the Cholesky factor."""
    return 2.0 * P * N * D + P * N * min(P, N) + min(P, N) ** 3 / 3


def require_room_to_train(P: int, N: int, K: int, D: int, targets: int = 1, *, relu: bool = True) -> None:
    # Members with P ≥ N share a pass over the rows; the solver needs room for a few more matrices. Drawing
    # other features than ReLU can take three copies of their parameters, in double precision.
    drawn = K * N * ((4.0 if relu else 24.0) * D + 24.0 * targets)
    needed = float(drawn + member_bytes(P, N, D) * (4 + K * (P >= N)) + 8.0 * P * D * (P < N))
    _checks.require_memory(needed, f"Training K = {K:,} members of N = {N:,} features", "Lower N or K.")


class Members(NamedTuple):
    """The features of K members on P rows. They are not divided by √N: the ridge is multiplied by N."""

    feature_map: FeatureMap
    parameters: NDArray  # shape (K, N, ...)
    inputs: Inputs
    P: int
    row_scale: Array | None = None  # the square root of each row's weight
    held: Array | None = None  # all the features, where they are needed often and fit in memory

    @classmethod
    def draw(
        cls, features: FeatureMap | str, seed: Any, inputs: Inputs, P: int, K: int, N: int, targets: int = 1
    ) -> "Members":
        """The same seed gives a plan and its estimator the same features."""
        sample = np.asarray(inputs(slice(None, None, -(-P // CHECKED_ROWS))))
        chosen, D = feature_map(features, sample), sample.shape[1]
        require_room_to_train(P, N, K, D, targets, relu=chosen == ReLU())
        rng = np.random.default_rng(check_random_state(seed).randint(2**31 - 1))
        parameters = chosen.draw(rng, K * N, D)
        return cls(chosen, parameters.reshape(K, N, *parameters.shape[1:]), inputs, P)

    def features(self, X: Any, parameters: NDArray) -> NDArray:
        """In double precision: single would round a row's features differently by its place in the block."""
        if parameters.dtype != np.float32:
            return self.feature_map.apply(X, parameters)
        blocks = row_blocks(len(parameters), parameters[0].size)
        parts = [self.feature_map.apply(X, parameters[some].astype(float)) for some in blocks]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def on(self, rows: NDArray) -> "Members":
        """The same members on some of the rows."""
        held = None if self.held is None else np.asfortranarray(self.held[rows])
        return self._replace(inputs=lambda part: self.inputs(rows[part]), P=len(rows), held=held)

    def blocks(self, most_rows: int | None = None) -> Iterator[tuple[slice, Array]]:
        """For each block of rows, all members' features side by side."""
        pool = self.parameters.reshape(-1, *self.parameters.shape[2:])
        width = max(len(pool), self._inputs(slice(1)).size if self.P > 1 else 0)
        for rows in row_blocks(self.P, width, most_rows):
            features = self.features(self._inputs(rows), pool) if self.held is None else self.held[rows]
            yield rows, self._scaled(features, rows)

    def totals(self, weights: Array) -> Array:
        """The mean prediction of members with these weights, of shape (K, N, ...), for each row."""
        pooled = weights.reshape(-1, *weights.shape[2:])
        return np.concatenate([np.tensordot(block, pooled, 1) for _, block in self.blocks()]) / len(weights)

    def apart(self, weights: Array) -> Array:
        """The predictions that :meth:`totals` averages, by member and row."""
        blocks = (block.reshape(-1, *weights.shape[:2]) for _, block in self.blocks())
        return np.hstack([np.einsum("ikn,kn...->ki...", block, weights) for block in blocks])

    def train(self, y: Array, ridges: Array, moments: list[tuple[Array, Array]] | None = None) -> Array:
        """Weights by member, feature, ridge and any axis of targets. `moments` saves the pass over rows."""
        K, N = self.parameters.shape[:2]
        if self.P < N:
            weights = [fit(F, self._scaled(y, slice(None)), N * ridges) for F in self._whole_features()]
        else:
            weights = [solve(gram, cross, N * ridges) for gram, cross in moments or self.moments(y)]
        return np.reshape(weights, (K, N, len(ridges), *y.shape[1:]))

    def solved(self, Y: Array, ridges: Array) -> Sequence[Tall | Wide]:
        """Each member for a matrix of targets, in the form that :meth:`left_out` takes."""
        N = self.parameters.shape[1]
        if self.P < N:
            return [Wide(F, self._scaled(Y, slice(None)), N * ridges) for F in self._whole_features()]
        return [Tall(gram, cross, N * ridges) for gram, cross in self.moments(Y)]

    def left_out(
        self, solved: Sequence[Tall | Wide], Y: Array, ridges: int, copies: Array | None = None
    ) -> Iterator[tuple[slice, Array]]:
        """By target, ridge and row: the residuals of the ensemble without the row, or one of its `copies`."""
        Y = self._scaled(Y, slice(None))
        most_rows = max(_IN_CACHE // (ridges * Y.shape[1]), self.parameters.shape[1], 128)
        for rows, block in self.blocks(most_rows):
            total = np.zeros((Y.shape[1], ridges, len(block)))
            for F, member in zip(np.split(block, len(solved), axis=1), solved, strict=True):
                residuals, slack = member.parts(F, Y, rows)
                residuals /= slack if copies is None else 1 - (1 - slack) / copies[rows]
                total += residuals
            yield rows, total / len(solved) / (1 if self.row_scale is None else self.row_scale[rows])

    def moments(self, y: Array) -> list[tuple[Array, Array]]:
        """For each member, the lower triangle of FᵀF, and Fᵀy."""
        K, N = self.parameters.shape[:2]
        spans, y = [(k * N, (k + 1) * N) for k in range(K)], self._scaled(y, slice(None))
        moments = Moments(spans)
        for rows, block in self.blocks():
            moments.add(block, y[rows])
        return [(moments.grams[span], moments.cross[slice(*span)]) for span in spans]

    def _inputs(self, rows: slice) -> Array | LabelledRows:
        """A reader's own map is given a plain array."""
        inputs = self.inputs(rows)
        return np.asarray(inputs) if isinstance(self.feature_map, CheckedMap) else inputs

    def _scaled(self, array: NDArray, rows: slice) -> Array:
        """A weighted fit is a plain one to rows that are scaled by the roots of their weights."""
        array = array.astype(float, copy=False)
        return array if self.row_scale is None else (array.T * self.row_scale[rows]).T

    def _whole_features(self) -> Iterable[Array]:
        if self.held is not None:
            return np.split(self.held, len(self.parameters), axis=1)
        X = self._inputs(slice(self.P))
        return (self._scaled(self.features(X, member), slice(None)) for member in self.parameters)
