"""What the regressor and the classifier share: their settings, their inputs and their members."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import _validate
from .._models.features import FeatureMap, ReLU, feature_map
from .._validate import Array
from .._validate_map import CHECKED_ROWS
from ._encoding import Encoding, Table, checked_frame
from ._members import Members, require_memory
from ._reading import Reading
from ._wording import counted


class Ensemble(BaseEstimator):
    weights_: Array

    def __init__(
        self,
        K: int = 1,
        N: int = 256,
        ridge: float = 0.1,
        random_state: int | np.random.RandomState | None = None,
        features: FeatureMap | str = "relu",
    ) -> None:
        self.K = K
        self.N = N
        self.ridge = ridge
        self.random_state = random_state
        self.features = features

    @property
    def coef_(self) -> Array:
        """The name of `weights_` in release 0.1.0."""
        # Selectors take any coef_ for one weight an input, and no tag can tell them otherwise.
        if sys._getframe(1).f_globals.get("__name__", "").startswith("sklearn.feature_selection"):
            raise AttributeError(
                f"{type(self).__name__} has no coef_ for its inputs, since it is not linear in them. "
                "To rank inputs, use scikit-learn's permutation_importance."
            )
        return self.weights_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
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
        return float(_validate.at_least("ridge", self.ridge, 0, ndim=0, infinite=True))

    def _training_table(self, X: ArrayLike, y: ArrayLike) -> Table:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        table = self._checked(X, reset=True)
        table = checked_frame(table, Reading()) if isinstance(table, pd.DataFrame) else table
        _validate.warn_of_kernel_matrix(table, stacklevel=3)
        return table

    def _prepare(self, table: Table, target: Array, weights: Array | None = None) -> tuple[Members, Array]:
        """Learn the encoding and draw the features. Returns the members, and the centred target."""
        K, N = (int(_validate.whole(name, getattr(self, name), ndim=0)) for name in "KN")
        mean = np.average(target, axis=0, weights=weights)
        self.intercept_ = mean if target.ndim > 1 else float(mean)
        self._encoding = Encoding(table, weights)

        P, D = len(target), self._encoding.dimension
        sample = self._encoding.apply(table, slice(None, None, -(-P // CHECKED_ROWS)))
        self._feature_map = feature_map(self.features, sample)
        require_memory(P, N, K, D, target[0].size, relu=self._feature_map == ReLU())
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        parameters = self._feature_map.draw(rng, K * N, D)
        self.directions_ = parameters.reshape(K, N, *parameters.shape[1:])
        return self._members(table, None if weights is None else np.sqrt(weights)), target - mean

    def _scores(self, X: ArrayLike) -> Array:
        """The members' mean prediction for each row."""
        check_is_fitted(self, "weights_")
        table = self._encoding.conform(self._checked(X, reset=False))
        weights = self.weights_.reshape(-1, *self.weights_.shape[2:])
        totals = [block @ weights for _, block in self._members(table).blocks()]
        return self.intercept_ + np.concatenate(totals) / len(self.weights_)

    def _members(self, table: Table, row_scale: Array | None = None) -> Members:
        inputs = partial(self._encoding.apply, table)
        return Members(self._feature_map, self.directions_, inputs, table.shape[0], row_scale)

    def _checked(self, X: ArrayLike, *, reset: bool) -> Table:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite="allow-nan")


def rows_with_target(table: Table, known: NDArray[np.bool_]) -> Table:
    if known.all():
        return table
    warnings.warn(f"Left out {counted(int((~known).sum()), 'row')} with no target.", stacklevel=3)
    return table[known]
