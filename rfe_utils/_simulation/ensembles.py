"""Train many ensembles on one draw, sharing all the work that they have in common.

Member k of width N owns columns kN to (k + 1)N of the pool, so ensembles of one width share their members.
`layout` maps each width to the most members that any ensemble needs of it.
"""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise

import numpy as np

from .._checks import Array
from .._models.ridge import Moments, Span, Unresolved, by_singular_values, fit, is_double, solve
from .._models.threads import ONE_THREAD, Threads
from .draws import Draw, Rows

BLOCK_ENTRIES = 2**23  # features held at once

Layout = dict[int, int]
Weights = dict[int, Array]  # for each width, shape (member, feature, ridge × target), for unscaled features
Fitted = list[Callable[[], Weights]]  # for each training size, a function that waits for its weights


def train(draw: Draw, layout: Layout, ridges: Array, threads: Threads = ONE_THREAD) -> Fitted:
    """Fit every member at every ridge, for each of the draw's training sizes."""
    pool = max(N * K for N, K in layout.items())
    # Members wider than their training set are fitted from its rows; the rest from running Gram matrices.
    kept_rows = int(draw.train_rows[draw.train_rows < max(layout)].max(initial=0))
    kept = draw.train(slice(0, kept_rows))
    hosts = host_spans({N: K for N, K in layout.items() if draw.train_rows[-1] >= N})
    shares = [Moments(hosts.values()) for _ in range(threads.shares)]

    def add(share: Moments, blocks: list[slice], source: Rows) -> None:
        for block in blocks:
            share.add(*source(block))

    def member(N: int, k: int, rows: int, moments: Moments) -> Array:
        start, stop = k * N, (k + 1) * N
        # Dividing the features by √N is the same as multiplying the ridge by N.
        scaled_ridges = N * ridges
        if rows < N:
            return fit(kept[0][:rows, start:stop], kept[1][:rows], scaled_ridges)
        host = hosts[start, stop]
        inside = slice(start - host[0], stop - host[0])
        gram, cross = moments.grams[host][inside, inside], moments.cross[start:stop]
        try:
            return solve(gram, cross, scaled_ridges, strict=is_double(kept[0]))
        except Unresolved:
            triangle = _triangle(draw, rows, slice(start, stop), pool)
            return by_singular_values(triangle[:, :N], triangle[:, N:], scaled_ridges)

    def members(rows: int, moments: Moments) -> Weights:
        return {N: np.stack([member(N, k, rows, moments) for k in range(K)]) for N, K in layout.items()}

    fitted = []
    for seen, rows in pairwise([0, *draw.train_rows]):
        source = (lambda block: (kept[0][block], kept[1][block])) if rows <= kept_rows else draw.train
        blocks = blocks_by_share(draw, seen, rows, pool, threads.shares) if hosts else ()
        work = zip(shares, blocks, strict=False)
        for wait in [threads.start(add, share, blocks, source) for share, blocks in work]:
            wait()
        # The sum of several shares is a copy, so the next rows may be added during the fit.
        fitted.append(threads.start(members, rows, reduce(Moments.__add__, shares)))
    return fitted


def _triangle(draw: Draw, rows: int, columns: slice, pool: int) -> Array:
    """R in the QR decomposition of some features beside the targets. A fit to R is a fit to all the rows."""
    triangle: list[Array] = []
    for features, y in map(draw.train, blocks_by_share(draw, 0, rows, pool, shares=1)[0]):
        stacked = np.vstack([*triangle, np.column_stack([features[:, columns], y])])
        triangle = [np.asarray(np.linalg.qr(stacked, "r"))]
    return triangle[0]


def train_on_bags(draw: Draw, layout: Layout, ridges: Array, bag: int, rng: np.random.Generator) -> Fitted:
    """The same, with `bag` of the rows for each member. Member k has the same rows at every width."""
    features, y = draw.train(slice(0, draw.train_rows[-1]))
    streams = rng.spawn(max(layout.values()))

    def members(rows: int) -> Weights:
        bags = [stream.choice(rows, bag, replace=False) for stream in streams]
        return {
            N: np.stack(
                [fit(features[bags[k], k * N : (k + 1) * N], y[bags[k]], N * ridges) for k in range(K)]
            )
            for N, K in layout.items()
        }

    return [ONE_THREAD.start(members, rows) for rows in draw.train_rows]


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


def fewest_rows(dimension: int) -> int:
    """Each block reads all the features' parameters, so it is worth a third of their memory."""
    return int(np.clip(dimension // 3, 256, 1024))


def blocks_by_share(draw: Draw, start: int, stop: int, width: int, shares: int) -> list[list[slice]]:
    """For each share of the rows, its blocks."""
    longest = max(min(BLOCK_ENTRIES // width, 8192) // shares, fewest_rows(draw.dimension))
    parts = slices(start, stop, -((start - stop) // shares))
    return [slices(part.start, part.stop, longest) for part in parts]


def slices(start: int, stop: int, longest: int) -> list[slice]:
    """The fewest slices that cover a range, all of about one length."""
    edges = np.linspace(start, stop, 1 - (start - stop) // longest).round().astype(int)
    return [slice(*pair) for pair in pairwise(edges.tolist())]
