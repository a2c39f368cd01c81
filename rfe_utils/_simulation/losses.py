"""Test trained ensembles: their squared error, its two parts and, for classes, their error rates.

Scores have a row for each P, ridge and target, and a column for each test row. `classes` is 0 for
quantities, 1 for one column of signs, and otherwise the number of one-hot columns.
"""

from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from .._checks import Array
from .._models.threads import Threads
from .draws import Draw
from .ensembles import Fitted, Weights, blocks_by_share, slices

_SCORE_ENTRIES = 2**17  # a member's scores held at once: small enough to stay in cache


def count_classes(y: Array) -> int:
    if y.size == len(y):
        return int((abs(y) == 1).all())
    two_values = (y == y.min(axis=0)) | (y == y.max(axis=0))
    return y.shape[1] if two_values.all() and ((y > 0).sum(axis=1) == 1).all() else 0


def evaluate(
    draw: Draw, fitted: Fitted, sizes: list[tuple[int, int]], classes: int, threads: Threads
) -> Array:
    """The losses of the ensembles with these (N, K), with shape (loss, P, ensemble, ridge).

    The losses are the squared error and, for classes, the 0-1 loss by score average and by vote.
    """

    def losses(columns: NDArray, y: Array, weights: Weights, sizes: list[list[int]]) -> list[list[Array]]:
        return [_losses(*both, y, classes) for both in _predictions(columns, weights, sizes, classes)]

    return _mean_over_test_rows(losses, draw, fitted, sizes, threads)


def measured_parts(draw: Draw, fitted: Fitted, sizes: list[tuple[int, int]], threads: Threads) -> Array:
    """The same for Bias² and Var, each estimated without bias from K ≥ 2 members."""
    return _mean_over_test_rows(lambda *block: list(_parts(*block)), draw, fitted, sizes, threads)


def _mean_over_test_rows(
    summed: Callable, draw: Draw, fitted: Fitted, sizes: list[tuple[int, int]], threads: Threads
) -> Array:
    distinct, position = np.unique(sizes, axis=0, return_inverse=True)

    def test(blocks: list[slice]) -> Array:
        losses = np.zeros(())
        weights: Weights = {}
        for block in blocks:
            features, y = draw.test(block)
            weights = weights or _side_by_side([wait() for wait in fitted], features.dtype)
            outputs = weights[sizes[0][0]].shape[-1]
            for rows in slices(0, len(y), max(256, _SCORE_ENTRIES // outputs)):
                losses = losses + np.stack(summed(features[rows].T, y[rows], weights, distinct.tolist()))
            del features  # before the next block's are made
        return losses

    shares = blocks_by_share(draw, 0, draw.test_rows, max(N * K for N, K in sizes), threads.shares)
    losses = np.sum([wait() for wait in [threads.start(test, blocks) for blocks in shares]], axis=0)
    by_size = losses.reshape(*losses.shape[:2], len(fitted), -1)[position.ravel()]
    return np.moveaxis(by_size, 0, 2) * draw.test_weight


def _side_by_side(fitted: list[Weights], precision: np.dtype) -> Weights:
    """The weights of every P in one array, so that one product scores them all."""
    return {N: np.concatenate([weights[N] for weights in fitted], axis=2, dtype=precision) for N in fitted[0]}


def _predictions(
    columns: NDArray, weights: Weights, sizes: list[list[int]], classes: int
) -> Iterator[tuple[NDArray, NDArray]]:
    """The mean score and the summed votes for sorted `sizes`: each K adds members to the one before."""
    for N, group in groupby(sizes, key=lambda size: size[0]):
        total = np.zeros((weights[N].shape[-1], columns.shape[1]), columns.dtype)
        votes, counted = np.zeros(total.shape, np.min_scalar_type(-len(weights[N]) - 1)), 0
        for _, K in group:
            members, theirs = weights[N][counted:K], columns[N * counted : N * K]
            if classes:
                for member, own in zip(members, theirs.reshape(len(members), N, -1), strict=True):
                    score = member.T @ own
                    total += score
                    votes += _highest(score, classes).reshape(votes.shape) if classes > 1 else _signs(score)
            else:
                total += members.reshape(len(theirs), -1).T @ theirs
            counted = K
            yield total / K, votes


def _parts(columns: NDArray, y: Array, weights: Weights, sizes: list[list[int]]) -> Iterator[list[Array]]:
    """Bias² and Var, summed over the rows. Welford's update keeps the digits of a tiny variance."""
    for N, group in groupby(sizes, key=lambda size: size[0]):
        mean, spread, counted = np.zeros((weights[N].shape[-1], len(y))), np.zeros(()), 0
        for _, K in group:
            for k in range(counted, K):
                step = weights[N][k].T @ columns[N * k : N * (k + 1)] - mean
                mean += step / (k + 1)
                spread = spread + k / (k + 1) * np.square(step).reshape(-1, y.size).sum(axis=1)
            counted, variance = K, spread / (K - 1) / y[0].size
            # The mean of K members still holds 1/K of the variance.
            yield [_losses(mean, mean, y, 0)[0] - variance / K, variance]


def _losses(score: NDArray, votes: NDArray, y: Array, classes: int) -> list[Array]:
    """Each loss at each P and ridge, summed over the rows."""
    residual = score.reshape(-1, y.size) - y.T.ravel()
    squared = np.einsum("rt,rt->r", residual, residual) / y[0].size
    return [squared, _mistakes(score, y, classes), _mistakes(votes, y, classes)] if classes else [squared]


def _signs(score: NDArray) -> NDArray[np.int8]:
    """`np.sign`, in a quarter of its time."""
    return (score > 0).view(np.int8) - (score < 0).view(np.int8)


def _mistakes(score: NDArray, y: Array, classes: int) -> Array:
    """The number of wrong answers at each ridge. A tie counts as a guess among those tied."""
    if classes > 1:
        highest = _highest(score, classes)
        return len(y) - ((highest & (y.T > 0)).sum(axis=1) / highest.sum(axis=1)).sum(axis=1)
    agreement = _signs(score).astype(np.float32) @ y.ravel().astype(np.float32)
    return (y.size - agreement.astype(float)) / 2


def _highest(score: NDArray, classes: int) -> NDArray[np.bool_]:
    """Whether each class has the highest score, with shape (ridge, class, row)."""
    by_class = score.reshape(-1, classes, score.shape[1])
    return by_class == by_class.max(axis=1, keepdims=True)
