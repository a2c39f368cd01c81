"""Train many ensembles on one draw, sharing all the work that they have in common.

Member k of width N owns columns kN to (k + 1)N of the pool, so ensembles of one width share their members.
`layout` maps each width to the most members that any ensemble needs of it.
"""

from collections.abc import Iterator

import numpy as np

from .._models.ridge import Moments, Span, fit, solve
from .._validate import Array
from .draws import Draw

BLOCK_ENTRIES = 2**23  # features held at once

Layout = dict[int, int]
Weights = dict[int, Array]  # for each width, shape (member, feature, ridge × target), for unscaled features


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
        for block in row_blocks(seen, rows, pool) if hosts else ():
            moments.add(*((kept[0][block], kept[1][block]) if rows <= kept_rows else draw.train(block)))
        fitted.append({N: np.stack([member(N, k, rows) for k in range(K)]) for N, K in layout.items()})
        seen = rows
    return fitted


def train_on_bags(
    draw: Draw, layout: Layout, ridges: Array, bag: int, rng: np.random.Generator
) -> list[Weights]:
    """The same, with `bag` of the rows for each member. Member k has the same rows at every width."""
    features, y = draw.train(slice(0, draw.train_rows[-1]))
    streams = rng.spawn(max(layout.values()))
    fitted = []
    for rows in draw.train_rows:
        bags = [stream.choice(rows, bag, replace=False) for stream in streams]
        fitted.append(
            {
                N: np.stack(
                    [fit(features[bags[k], k * N : (k + 1) * N], y[bags[k]], N * ridges) for k in range(K)]
                )
                for N, K in layout.items()
            }
        )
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


def row_blocks(start: int, stop: int, width: int) -> Iterator[slice]:
    step = int(np.clip(BLOCK_ENTRIES // width, 256, 4096))
    return (slice(first, min(first + step, stop)) for first in range(start, stop, step))
