"""Walk through a matrix, dense or sparse, in pieces that are small enough to hold."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from rfe_utils._checks import Array

_BLOCK_ENTRIES = 2**22
_IN_CACHE = 2**16


def dense(part: Any) -> Array:
    return np.asarray(part.toarray() if issparse(part) else part, float)


def row_blocks(rows: int, width: int, most: int | None = None) -> list[slice]:
    step = max(1, min(_BLOCK_ENTRIES // max(width, 1), most or rows))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def column_blocks(X: Any, columns: Sequence[int] | NDArray) -> Iterator[tuple[slice, Array]]:
    """A few of these columns at a time: their places in the list, and a copy of each as a row."""
    transposed = X.tocsc().T if issparse(X) else X.T
    for some in row_blocks(len(columns), 1, int(np.clip(_IN_CACHE // X.shape[0], 1, 128))):
        yield some, dense(transposed[columns[some]])
