"""Find rows that are copies of each other, exactly or up to a small jitter."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..tables.blocks import row_blocks
from .prepared import Prepared

EQUAL_ROWS = "equal rows"  # stands for a column that would give a row and its copies one label

_DIMENSIONS = 8  # a random projection keeps near rows near, and lets a tree find them
_NEIGHBOURS = 32
_JUMP = 5  # a row's copies are this many times nearer to it than the next row is
_CLOSE = 0.2  # and within this share of a typical row's distance from the centre
_BY_CHANCE = 0.3  # with one input, about a quarter of independent rows have such a neighbour
_PROBED = 500  # rows


def equal_rows(table: Prepared) -> pd.Series:
    """A label for each row, which it shares with its copies."""
    inputs = pd.DataFrame(table.matrix[:, np.unique(table.encoding.source)], copy=False)
    hashes = pd.util.hash_pandas_object(inputs, index=False)
    _, different, labels = np.unique(hashes, return_index=True, return_inverse=True)
    return pd.Series(_near_copies(table, different)[labels], name=EQUAL_ROWS)


def _near_copies(table: Prepared, rows: NDArray) -> NDArray:
    count, dimension, rng = len(rows), table.encoding.dimension, np.random.default_rng(0)
    projection = np.linalg.qr(rng.standard_normal((dimension, _DIMENSIONS))).Q
    points = np.vstack([table.inputs(rows[part]) @ projection for part in row_blocks(count, dimension)])
    tree, neighbours = KDTree(points), int(np.clip(count // 5, 3, _NEIGHBOURS))

    def links(some: NDArray) -> tuple[NDArray, NDArray]:
        """Each of these rows, paired with each neighbour that comes before a jump in distance."""
        distances, nearest = tree.query(points[some], range(2, 2 + neighbours))
        jumps = np.isfinite(distances[:, 1:]) & (distances[:, 1:] > _JUMP * distances[:, :-1])
        jumps &= distances[:, :-1] < _CLOSE * np.linalg.norm(points.std(axis=0))
        at, rank = np.nonzero(np.logical_or.accumulate(jumps[:, ::-1], axis=1)[:, ::-1])
        return some[at], nearest[at, rank]

    probed = rng.permutation(count)[:_PROBED]
    if len(np.unique(links(probed)[0])) <= _BY_CHANCE * len(probed):
        return np.arange(count)
    pairs = links(np.arange(count))
    return connected_components(coo_array((np.ones(len(pairs[0])), pairs), (count, count)), directed=False)[1]
