"""A training table, typed once and encoded once, as each part of the planner reads it."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfe_utils._checks import Array
from rfe_utils._models.features import FeatureMap

from ..estimators.members import Members
from ..tables.encoding import Encoding
from ..tables.schema import Names, Schema, Table

Split = tuple[int, int]  # K and N

_MOST_HELD = 2**26  # features of all rows; more are computed again when they are needed


class Prepared(NamedTuple):
    frame: pd.DataFrame
    schema: Schema
    matrix: NDArray
    encoding: Encoding
    keep: Names
    ignore: Names

    @classmethod
    def of(cls, table: Table, target: Array, keep: Names, ignore: Names) -> "Prepared":
        schema = Schema.of(table, keep, ignore)
        matrix = schema.matrix(table)
        encoding = Encoding.of(matrix, schema, target)
        return cls(pd.DataFrame(table, copy=False), schema, matrix, encoding, keep, ignore)

    def inputs(self, rows: NDArray) -> Array:
        return self.encoding.apply(self.matrix, rows)


class Problem(NamedTuple):
    """What to predict, and with which features."""

    table: Prepared
    target: Array  # by row and column: one of numbers, or one for each of more than two classes
    codes: NDArray | None  # each row's class
    features: FeatureMap | str
    seed: int

    def on(self, rows: NDArray) -> "Problem":
        """Some of the rows, prepared afresh, as an estimator would prepare them."""
        old, target = self.table, self.target[rows]
        table = Prepared.of(old.frame.iloc[rows], target, old.keep, old.ignore)
        codes = None if self.codes is None else self.codes[rows]
        return self._replace(table=table, target=target, codes=codes)

    def centred_with_ones(self) -> Array:
        """The centred target, and a column of ones. A fit is linear in its target, so the fit to the ones
        lets us correct for the change in the mean when rows are left out.
        """
        return np.column_stack([self.target - self.target.mean(axis=0), np.ones(len(self.target))])

    def members(self, splits: Sequence[Split]) -> Iterator[Members]:
        """Those that an estimator draws for each split. Splits that draw the same features share them."""
        P, pool, held = len(self.target), np.empty(0), None
        inputs = partial(self.table.encoding.compact, self.table.matrix)
        for K, N in splits:
            members = Members.draw(self.features, self.seed, inputs, P, K=K, N=N)
            own = members.parameters.reshape(K * N, *members.parameters.shape[2:])
            if P * K * N <= _MOST_HELD and not np.array_equal(own, pool[: K * N]):
                pool, held = own, np.empty((P, K * N), order="F")
                for rows, block in members.blocks():
                    held[rows] = block
            yield members._replace(held=None if held is None or len(pool) < K * N else held[:, : K * N])
