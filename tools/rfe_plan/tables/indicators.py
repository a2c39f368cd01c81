"""Encoded rows whose labels are kept as codes, since a row sets only one of a column's many indicators."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator

from rfe_utils._checks import Array

_FEW_ROWS, _FEW_LABELS = 32, 16  # up to either, a dense product is the faster


class Indicators:
    """Those that vary, which take the places `span` among the inputs, as (indicator − centre) / scale."""

    def __init__(self, codes: list, varies: NDArray, span: slice, centre: Array, scale: Array) -> None:
        self.span, self.centre, self.scale = span, centre[span], scale[span]
        self.owner = np.repeat(np.arange(len(codes)), list(map(len, codes)))[varies]  # each one's column
        every = np.concatenate(codes)
        # By column and code, the indicator that is set, or −1. The last code is −1, that of the pool.
        self.places = np.full((len(codes), every.max() + 2), -1)
        self.places[self.owner, every[varies]] = range(len(self.owner))


class LabelledRows(LinearOperator):
    """The matrix of inputs. An unknown label, NaN, takes the mean, so its column's inputs are all 0."""

    def __init__(self, others: Array, codes: Array, indicators: Indicators) -> None:
        super().__init__(float, (len(others), others.shape[1] + len(indicators.owner)))
        self.others, self.known, self.indicators = others, ~np.isnan(codes), indicators
        places = indicators.places[np.arange(codes.shape[1]), np.where(self.known, codes, -1).astype(int)]
        self.ones = np.nonzero(places >= 0)[0], places[places >= 0]  # by row and indicator
        self.size = others.size + codes.size * _FEW_LABELS  # the most entries that a product holds

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        own, (before, after) = self.indicators, np.hsplit(self.others, [self.indicators.span.start])
        centred = self.known[:, own.owner] * -own.centre
        centred[self.ones] += 1
        return np.hstack([before, centred / own.scale, after])

    def _matmat(self, directions: Array) -> Array:
        own, (rows, columns), count = self.indicators, self.known.shape, len(self.indicators.owner)
        if rows <= _FEW_ROWS or count <= _FEW_LABELS * columns:
            return (directions.T @ np.asarray(self).T).T
        weights = np.ascontiguousarray(directions[own.span])
        shifts = csr_array((-own.centre / own.scale, (own.owner, range(count))), (columns, count)) @ weights
        product = csr_array((1 / own.scale[self.ones[1]], self.ones), (rows, count)) @ weights
        rest = np.vstack([np.delete(directions, own.span, axis=0), shifts])
        return np.add(product, np.hstack([self.others, self.known]) @ rest, out=product)
