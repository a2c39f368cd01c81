"""Train and test many ensembles on one draw, sharing all the work that they have in common.

Member k of width N owns columns kN to (k + 1)N of the pool, so ensembles of one width share their members.
`layout` maps each width to the most members that any ensemble needs of it.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from .._models.ridge import Moments, Span, fit, solve
from .._validate import Array
from .draws import Draw

BLOCK_ENTRIES = 2**23  # features held at once
_VOTE_ENTRIES = 2**17  # members' scores held at once: small enough to stay in cache

Layout = dict[int, int]
Weights = dict[int, Array]  # for each width, shape (member, feature, ridge), to apply to unscaled features


def train(draw: Draw, layout: Layout, ridges: Array) -> list[Weights]:
    """Fit every member at every ridge, for each of the draw's training sizes."""
    pool = max(N * K for N, K in layout.items())
    # Members wider than their training set are fitted from its rows; the rest from running Gram matrices.
    kept_rows = int(draw.train_rows[draw.train_rows < max(layout)].max(initial=0))
    kept = draw.train(slice(0, kept_rows))
    hosts = host_spans({N: K for N, K in layout.items() if draw.train_rows[-1] >= N})
    moments = Moments(hosts.values())

    def member(N: int, k: int, rows: int) -> Array:
        start, stop = k * N, (k + 1) * N
        # Dividing the features by √N is the same as multiplying the ridge by N.
        scaled_ridges = N * ridges
        if rows < N:
            return fit(kept[0][:rows, start:stop], kept[1][:rows], scaled_ridges)
        host = hosts[start, stop]
        inside = slice(start - host[0], stop - host[0])
        return solve(moments.grams[host][inside, inside], moments.cross[start:stop], scaled_ridges)

    fitted, seen = [], 0
    for rows in draw.train_rows:
        for block in _row_blocks(seen, rows, pool) if hosts else ():
            moments.add(*((kept[0][block], kept[1][block]) if rows <= kept_rows else draw.train(block)))
        fitted.append({N: np.stack([member(N, k, rows) for k in range(K)]) for N, K in layout.items()})
        seen = rows
    return fitted


def host_spans(layout: Layout) -> dict[Span, Span]:
    """For each member's columns, those of a widest member whose Gram matrix contains its own."""
    hosts: dict[Span, Span] = {}
    host_at: dict[int, Span] = {}  # for each column, the host that reaches furthest beyond it
    for N in sorted(layout, reverse=True):
        for start in range(0, N * layout[N], N):
            if host_at.get(start, (0, 0))[1] < start + N:
                host_at.update(dict.fromkeys(range(start, start + N), (start, start + N)))
            hosts[start, start + N] = host_at[start]
    return hosts


def evaluate(draw: Draw, fitted: list[Weights], sizes: list[tuple[int, int]], classify: bool) -> Array:
    """The losses of the ensembles with these (N, K), with shape (loss, P, ensemble, ridge).

    The losses are the squared error and, if `classify`, the 0-1 loss by score average and by vote.
    """
    ridge_count = fitted[0][sizes[0][0]].shape[-1]
    distinct = sorted(set(sizes))
    losses = {size: np.zeros((3 if classify else 1, len(fitted), ridge_count)) for size in distinct}
    for block in _row_blocks(0, draw.test_rows, max(ridge_count, *(N * K for N, K in sizes))):
        features, y = draw.test(block)
        for p, weights in enumerate(fitted):
            for N, K, score, votes in _predictions(features.T, weights, distinct, classify):
                residual = score - y
                losses[N, K][0, p] += np.einsum("rt,rt->r", residual, residual)
                if classify:
                    losses[N, K][1:, p] += _mistakes(score, y), _mistakes(votes, y)
    return np.stack([losses[size] for size in sizes], axis=2) * draw.test_weight


def _predictions(
    columns: NDArray, weights: Weights, sizes: list[tuple[int, int]], classify: bool
) -> Iterator[tuple[int, int, NDArray, NDArray]]:
    """N, K, the mean score and the summed votes for sorted `sizes`: each K adds members to the one before."""
    for N, group in groupby(sizes, key=lambda size: size[0]):
        total = np.zeros((weights[N].shape[-1], columns.shape[1]), columns.dtype)
        votes, counted = np.zeros_like(total), 0
        for _, K in group:
            members, theirs = weights[N][counted:K].astype(columns.dtype), columns[N * counted : N * K]
            added = members.reshape(len(theirs), -1).T @ theirs
            total += added
            if classify:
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


def _mistakes(score: NDArray, y: Array) -> Array:
    """The number of wrong signs in each row of `score`; a tie counts as half."""
    agreement = np.sign(score).astype(np.float32, copy=False) @ y.astype(np.float32)
    return (y.size - agreement.astype(float)) / 2


def _row_blocks(start: int, stop: int, width: int) -> Iterator[slice]:
    step = int(np.clip(BLOCK_ENTRIES // width, 256, 4096))
    return (slice(first, min(first + step, stop)) for first in range(start, stop, step))
