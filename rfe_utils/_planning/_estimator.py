"""The ensemble as a scikit-learn regressor."""

from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .. import _validate
from .._models import features as _relu
from .._validate import Array
from . import _members
from ._encoding import Encoding, Table, checked_frame, encode_target
from ._wording import listing


class RandomFeatureEnsemble(RegressorMixin, BaseEstimator):
    """The average of K ridge regressions, each on its own N random ReLU features.

    It prepares its data as `plan` does, so a plan's ridge applies unchanged: categories become indicators,
    each column is standardised and clipped at ±4, a constant input is added, and the target is centred.
    Each member then minimises ‖y − ψ(X)w/√N‖² + ridge · ‖w‖². Rows are streamed in blocks.

    Args:
        K: The number of members.
        N: The number of features of each member.
        ridge: λ, from 0 to `inf`. It is not scaled by the number of rows.
        random_state: Seeds the features.

    Attributes:
        directions_: The features' directions, of shape (K, N, encoded inputs).
        coef_: Each member's weights on max(direction · x, 0), of shape (K, N).
        intercept_: The mean of the training target.
        labels_: For a target of two text labels, those that 0 and 1 stand for. Otherwise `None`.
    """

    def __init__(
        self,
        K: int = 1,
        N: int = 256,
        ridge: float = 0.1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.K = K
        self.N = N
        self.ridge = ridge
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on an array or a DataFrame `X` of shape (P, D), and on P numbers or two-class labels `y`."""
        ridge = float(_validate.at_least("ridge", self.ridge, 0, ndim=0, infinite=True))
        inputs, centred = self._prepare(X, y)
        self.coef_ = _members.train(inputs, centred, self.directions_, ridge)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the members' mean prediction for each row. Above 1/2, two labels mean `labels_[1]`."""
        check_is_fitted(self, "coef_")
        table = self._checked(X, reset=False)
        self._encoding.require_same_types(table)
        blocks = _members.features(partial(self._encoding.apply, table), len(table), self.directions_)
        totals = [block @ self.coef_.ravel() for _, block in blocks]
        return self.intercept_ + np.hstack(totals) / len(self.coef_)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², with two text labels counted as 0 and 1."""
        check_is_fitted(self, "coef_")
        if self.labels_ is not None:
            y = pd.Index(self.labels_).get_indexer(np.ravel(y).astype(str))
            if np.min(y) < 0:
                raise ValueError(f"y has a label other than {listing(self.labels_)}, which training had.")
        return super().score(X, y, sample_weight)

    def _leave_one_out(self, X: ArrayLike, y: ArrayLike) -> Array:
        """Each row's residual when `fit` solves without it. The centres and scales are those of all rows."""
        inputs, centred = self._prepare(X, y)
        return _members.leave_one_out(inputs, centred, self.directions_, self.ridge)

    def _prepare(self, X: ArrayLike, y: ArrayLike) -> tuple[_members.Inputs, Array]:
        """Learn the encoding and draw the features."""
        K, N = (int(_validate.whole(name, getattr(self, name), ndim=0)) for name in "KN")
        if y is None:
            raise ValueError("RandomFeatureEnsemble requires y to be passed, but the target y is None.")
        table = self._checked(X, reset=True)
        column = y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
        target, self.labels_ = encode_target(column, len(table))
        self.intercept_ = float(target.mean())
        self._encoding = Encoding(table)
        _members.require_memory(len(table), N, K, self._encoding.dimension)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self.directions_ = _relu.draw_directions(rng, K * N, self._encoding.dimension).reshape(K, N, -1)
        return partial(self._encoding.apply, table), target - self.intercept_

    def _checked(self, X: ArrayLike, *, reset: bool) -> Table:
        if isinstance(X, pd.DataFrame):
            return checked_frame(validate_data(self, X, reset=reset, skip_check_array=True))
        return validate_data(self, X, reset=reset)
