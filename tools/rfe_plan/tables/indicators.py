"""Encoded rows whose labels are kept as codes, since a row sets only one of a column's many indicators."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator

from rfe_utils._checks import Array

_FEW_ROWS, _FEW_LABELS = 32, 16  # up to either, a dense product is the faster


class Indicators(NamedTuple):
    """Each indicator stands for one code of one column, and becomes (indicator − centre) / scale."""

    span: slice  # their places among all the inputs
    owner: NDArray  # by indicator, its column's place among the columns of labels
    places: NDArray  # by column and code, the indicator that it sets, or −1
    centre: Array
    scale: Array

    @classmethod
    def of(
        cls, indicated: dict[int, list[int]], varies: NDArray, span: slice, centre: Array, scale: Array
    ) -> "Indicators":
        owner = np.repeat(range(len(indicated)), list(map(len, indicated.values()))).astype(int)[varies]
        codes = np.concatenate([[], *indicated.values()]).astype(int)
        places = np.full((len(indicated), codes.max(initial=0) + 2), -1)  # the last is for the pool, code −1
        places[owner, codes[varies]] = range(len(owner))
        return cls(span, owner, places, centre[span], scale[span])


class LabelledRows(LinearOperator):
    """The matrix of inputs. An unknown label, NaN, takes the mean, so its column's inputs are all 0."""

    def __init__(self, others: Array, codes: Array, indicators: Indicators) -> None:
        super().__init__(float, (len(others), others.shape[1] + len(indicators.owner)))
        self.others, self.known, self.indicators = others, ~np.isnan(codes), indicators
        places = indicators.places[np.arange(codes.shape[1]), np.where(self.known, codes, -1).astype(int)]
        self.set = np.nonzero(places >= 0)[0], places[places >= 0]  # rows, and their indicators
        self.size = others.size + codes.size * _FEW_LABELS  # the most entries that a product holds

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        span, owner, _, centre, scale = self.indicators
        own = self.known[:, owner] * -centre
        own[self.set] += 1
        return np.hstack([self.others[:, : span.start], own / scale, self.others[:, span.start :]])

    def _matmat(self, directions: Array) -> Array:
        span, owner, _, centre, scale = self.indicators
        if len(self.known) <= _FEW_ROWS or len(owner) <= _FEW_LABELS * self.known.shape[1]:
            return (directions.T @ np.asarray(self).T).T
        own = np.ascontiguousarray(directions[span])
        shifts = csr_array((-centre / scale, (owner, range(len(owner)))), (self.known.shape[1], len(owner)))
        product = csr_array((1 / scale[self.set[1]], self.set), (len(self.known), len(owner))) @ own
        rest = np.vstack([directions[: span.start], directions[span.stop :], shifts @ own])
        return np.add(product, np.hstack([self.others, self.known]) @ rest, out=product)
