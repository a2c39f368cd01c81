"""What the regressor and the classifier share: their settings, their inputs and their members."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from rfe_utils import _checks, pickles
from rfe_utils._checks import Array
from rfe_utils._checks.feature_maps import CheckedMap
from rfe_utils._models.features import FeatureMap, guarded

from ..migrations import estimator_state
from ..tables import cells
from ..tables.encoding import Encoding
from ..tables.frames import as_frame
from ..tables.schema import Schema, Table, typed_table
from ..tables.target import Target, read_target
from ..tables.wording import counted, listing
from .members import Members


class Ensemble(BaseEstimator):
    weights_: Array

    def __init__(
        self,
        K: int = 1,
        N: int = 256,
        ridge: float = 0.1,
        random_state: int | np.random.RandomState | None = None,
        features: FeatureMap | str = "relu",
        keep: Sequence[str | int] = (),
        ignore: Sequence[str | int] = (),
    ) -> None:
        self.K = K
        self.N = N
        self.ridge = ridge
        self.random_state = random_state
        self.features = features
        self.keep = keep
        self.ignore = ignore

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_encoding" in state:  # as plain values, so that their classes may move
            encoding = {each.name: getattr(self._encoding, each.name) for each in fields(self._encoding)}
            encoding["tails"] = list(map(tuple, self._encoding.tails))
            state = state | {"_schema": vars(self._schema), "_encoding": encoding}
        return pickles.stamped(state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(estimator_state(state))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """A fit that is refused or interrupted leaves the estimator as it was."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _ridge(self) -> float:
        return float(_checks.at_least("ridge", self.ridge, 0, ndim=0, infinite=True))

    def _training_table(self, X: ArrayLike, y: ArrayLike) -> Table:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        frame = as_frame(X)
        table = self._checked(X if frame is None else frame, reset=True)
        table = table if frame is None else typed_table(table, [])
        _checks.warn_of_kernel_matrix(table, stacklevel=3)
        return table

    def _draw(self, table: Table, target: Array, weights: Array | None = None) -> Members:
        """Learn the table's columns and the target's mean, and draw the features."""
        K, N = (int(_checks.whole(name, getattr(self, name), ndim=0)) for name in "KN")
        mean = np.average(target, axis=0, weights=weights)
        self.intercept_ = mean if target.ndim > 1 else float(mean)
        self._schema = Schema.of(table, self.keep, self.ignore)
        for note in self._schema.on_counters(table):
            warnings.warn(note, stacklevel=3)
        matrix = self._schema.matrix(table)
        self._encoding = Encoding.of(matrix, self._schema, target, weights)

        inputs = partial(self._encoding.compact, matrix)
        members = Members.draw(self.features, self.random_state, inputs, len(target), K, N, target[0].size)
        self.directions_, chosen = members.parameters, members.feature_map
        self._feature_map = chosen.features if isinstance(chosen, CheckedMap) else chosen
        return members._replace(row_scale=None if weights is None else np.sqrt(weights))

    def _scores(self, X: ArrayLike, *, apart: bool = False) -> Array:
        """The members' mean prediction for each row or, if `apart`, each member's own."""
        check_is_fitted(self, "weights_")
        frame = as_frame(X)
        table = self._checked(X if frame is None else self._named_as_in_training(frame), reset=False)
        if not table.shape[0]:
            raise ValueError("There are 0 rows to predict; there must be at least 1.")
        matrix = self._schema.new_matrix(table)
        if len(far := self._encoding.unusual_columns(matrix)):
            names = listing(getattr(table, "columns", range(table.shape[1]))[j] for j in far)
            warnings.warn(
                f"Values of {names} lie far outside the training range, so those rows' predictions are "
                "unreliable. If such a value marks a gap, make it NaN.",
                stacklevel=3,
            )
        inputs = partial(self._encoding.compact, matrix)
        members = Members(guarded(self._feature_map), self.directions_, inputs, table.shape[0])
        return self.intercept_ + (members.apart if apart else members.totals)(self.weights_)

    def _scored(
        self, y: ArrayLike, rows: int, weights: ArrayLike | None, *, as_labels: bool
    ) -> tuple[Target, NDArray | None]:
        """The target to score against, and the weights of the rows that have one."""
        target = read_target(y, rows, as_labels=as_labels, missing=self._schema.spelling.get("missing", []))
        return target, None if weights is None else np.asarray(weights)[target.known]

    def _named_as_in_training(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A raw frame may have or lack the columns that are no inputs, and spell names as its file does."""
        trained = list(getattr(self, "feature_names_in_", []))
        if not trained or frame.columns.tolist() == trained or frame.columns.inferred_type != "string":
            return frame
        spellings = {cells.name(name): name for name in trained}
        unnamed = {"", *(f"unnamed: {j}" for j in range(frame.shape[1]))}
        left_out = unnamed | set(map(cells.name, self._schema.spelling.get("left_out", [])))
        frame = frame.loc[:, [cells.name(name) not in left_out - spellings.keys() for name in frame]]
        frame = frame.rename(columns=lambda x: x if x in trained else spellings.get(cells.name(x), x))
        inputs = [trained[j] for j in self._schema.kinds]
        used = [name for name in frame if name in inputs or name not in {*trained, *self.ignore}]
        return frame[used].reindex(columns=trained) if used == inputs and frame.columns.is_unique else frame

    def _checked(self, X: ArrayLike, *, reset: bool) -> Table:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite="allow-nan")


def rows_that_count(table: Table, known: NDArray, y: NDArray, sample_weight: ArrayLike | None) -> tuple:
    """The table, `y` and the weights, for the rows that have a target and a weight above 0."""
    if sample_weight is None:
        return rows_with_target(table, known, stacklevel=4), y, None
    weights, rows = _checks.at_least("sample_weight", sample_weight, 0), len(known)
    if weights.shape not in [(), (rows,)]:
        raise ValueError(f"sample_weight must have one value for each of {rows:,} rows, not {weights.shape}.")
    if not (used := (weights := np.broadcast_to(weights, rows)[known]) > 0).any():
        raise ValueError("Every sample_weight is zero; give some row a positive weight.")
    table = rows_with_target(table, known, stacklevel=4)
    return (table, y, weights) if used.all() else (table[used], y[used], weights[used])


def rows_with_target(table: Table, known: NDArray[np.bool_], stacklevel: int = 3) -> Table:
    if known.all():
        return table
    warnings.warn(f"Left out {counted(int((~known).sum()), 'row')} with no target.", stacklevel=stacklevel)
    return table[known]
