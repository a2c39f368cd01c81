"""A training table, typed once and encoded once, as each part of the planner reads it."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd
from numpy.typing import NDArray

from .._checks import Array
from .._estimators.members import Members
from .._models.features import FeatureMap
from .._tables.encoding import Encoding
from .._tables.schema import Schema, Table


class Prepared(NamedTuple):
    frame: pd.DataFrame
    schema: Schema
    matrix: NDArray
    encoding: Encoding

    @classmethod
    def of(cls, table: Table, keep: Sequence[str | int]) -> "Prepared":
        schema = Schema.of(table, keep)
        matrix = schema.matrix(table)
        return cls(pd.DataFrame(table, copy=False), schema, matrix, Encoding.of(matrix, schema))

    def inputs(self, rows: NDArray) -> Array:
        return self.encoding.apply(self.matrix, rows)

    def members(self, features: FeatureMap | str, seed: int, K: int, N: int) -> Members:
        """Those that an estimator with these settings draws."""
        inputs = partial(self.encoding.apply, self.matrix)
        return Members.draw(features, seed, inputs, len(self.matrix), K=int(K), N=int(N))
