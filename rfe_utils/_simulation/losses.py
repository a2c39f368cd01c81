"""Test trained ensembles: their squared error and, for classes, their error rates.

Scores have a row for each ridge and target, and a column for each test row. `classes` is 0 for quantities,
1 for one column of signs, and otherwise the number of one-hot columns.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from .._validate import Array
from .draws import Draw
from .ensembles import Weights, row_blocks

_VOTE_ENTRIES = 2**17  # members' scores held at once: small enough to stay in cache


def count_classes(y: Array) -> int:
    if y.size == len(y):
        return int((abs(y) == 1).all())
    two_values = (y == y.min(axis=0)) | (y == y.max(axis=0))
    return y.shape[1] if two_values.all() and ((y > 0).sum(axis=1) == 1).all() else 0


def evaluate(
    draw: Draw, fitted: list[Weights], sizes: list[tuple[int, int]], ridges: int, classes: int
) -> Array:
    """The losses of the ensembles with these (N, K), with shape (loss, P, ensemble, ridge).

    The losses are the squared error and, for classes, the 0-1 loss by score average and by vote.
    """
    outputs, distinct = fitted[0][sizes[0][0]].shape[-1], sorted(set(sizes))
    losses = {size: np.zeros((3 if classes else 1, len(fitted), ridges)) for size in distinct}
    for block in row_blocks(0, draw.test_rows, max(outputs, *(N * K for N, K in sizes))):
        features, y = draw.test(block)
        for p, weights in enumerate(fitted):
            for N, K, score, votes in _predictions(features.T, weights, distinct, classes):
                residual = score.reshape(ridges, -1) - y.T.ravel()
                losses[N, K][0, p] += np.einsum("rt,rt->r", residual, residual) / (outputs // ridges)
                if classes:
                    losses[N, K][1:, p] += _mistakes(score, y, classes), _mistakes(votes, y, classes)
    return np.stack([losses[size] for size in sizes], axis=2) * draw.test_weight


def _predictions(
    columns: NDArray, weights: Weights, sizes: list[tuple[int, int]], classes: int
) -> Iterator[tuple[int, int, NDArray, NDArray]]:
    """N, K, the mean score and the summed votes for sorted `sizes`: each K adds members to the one before."""
    for N, group in groupby(sizes, key=lambda size: size[0]):
        total = np.zeros((weights[N].shape[-1], columns.shape[1]), columns.dtype)
        votes, counted = np.zeros_like(total), 0
        for _, K in group:
            members, theirs = weights[N][counted:K].astype(columns.dtype), columns[N * counted : N * K]
            added = members.reshape(len(theirs), -1).T @ theirs
            total += added
            if classes > 1:
                for member, own in zip(members, np.split(theirs, len(members)), strict=True):
                    votes += _highest(member.T @ own, classes).reshape(votes.shape)
            elif classes:
                votes += _votes(members, theirs) if len(members) > 1 else np.sign(added)
            counted = K
            yield N, K, total / K, votes


def _votes(members: NDArray, columns: NDArray) -> NDArray:
    """Σ sign(member's score), with shape (ridge, row)."""
    K, N, ridge_count = members.shape
    votes = np.zeros((ridge_count, columns.shape[1]), dtype=np.min_scalar_type(-K - 1))
    step = max(1, _VOTE_ENTRIES // columns.shape[1])
    for first in range(0, ridge_count, step):
        tally = votes[first : first + step]
        for k in range(K):
            score = members[k, :, first : first + step].T @ columns[k * N : (k + 1) * N]
            tally += (score > 0).view(np.int8)
            tally -= (score < 0).view(np.int8)
    return votes


def _mistakes(score: NDArray, y: Array, classes: int) -> Array:
    """The number of wrong answers at each ridge. A tie counts as a guess among those tied."""
    if classes > 1:
        highest = _highest(score, classes)
        return len(y) - ((highest & (y.T > 0)).sum(axis=1) / highest.sum(axis=1)).sum(axis=1)
    agreement = np.sign(score).astype(np.float32, copy=False) @ y.ravel().astype(np.float32)
    return (y.size - agreement.astype(float)) / 2


def _highest(score: NDArray, classes: int) -> NDArray[np.bool_]:
    """Whether each class has the highest score, with shape (ridge, class, row)."""
    by_class = score.reshape(-1, classes, score.shape[1])
    return by_class == by_class.max(axis=1, keepdims=True)
