"""The ensemble as a scikit-learn regressor."""

from functools import partial
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .. import _validate
from .._models.features import FeatureMap, ReLU, feature_map
from .._validate import Array
from .._validate_map import CHECKED_ROWS
from ._encoding import Encoding, Table, checked_frame, encode_target, encode_targets
from ._members import Members, require_memory
from ._wording import listing


class RandomFeatureEnsemble(RegressorMixin, BaseEstimator):
    """The average of K ridge regressions, each on its own N random features.

    It prepares its data as :func:`plan` does, so a plan's ridge applies unchanged: categories become
    indicators, each column is standardised and clipped at ±4, a constant input is added, and the target is
    centred. Each member then minimises ‖y − ψ(X)w/√N‖² + ridge · ‖w‖². Rows are streamed in blocks.

    Args:
        K: The number of members.
        N: The number of features of each member.
        ridge: λ, from 0 to `inf`. It is not scaled by the number of rows.
        random_state: Seeds the features.
        features: A :class:`FeatureMap` or its name. It sees the inputs that :func:`encode_table` gives.

    Attributes:
        directions_: The features' parameters, of shape (K, N, ...). For ReLU each is a direction.
        weights_: Each member's weights on its features, of shape (K, N), or (K, N, C) for C targets. There
            is no `coef_`, since scikit-learn takes that for a weight on each input column.
        intercept_: The mean of each training target.
        labels_: For a target of two text labels, those that 0 and 1 stand for. Otherwise `None`.

    Example:
        >>> data = rfe.digits(classes=10)
        >>> model = rfe.RandomFeatureEnsemble(K=2, N=128, features=rfe.Fourier(0.01), random_state=0)
        >>> model.fit(data.X, data.y).predict(data.X_test).shape
        (597, 10)
    """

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

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the members.

        Args:
            X: An array, a sparse matrix or a DataFrame, of shape (P, D).
            y: P numbers or two-class labels, or numbers of shape (P, C).
            sample_weight: A weight for each row, which then counts as that many copies of it.

        Returns:
            The estimator itself.
        """
        ridge = float(_validate.at_least("ridge", self.ridge, 0, ndim=0, infinite=True))
        members, centred = self._prepare(X, y, sample_weight)
        self.weights_ = members.train(centred, ridge)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the members' mean prediction for each row. Above 1/2, two labels mean `labels_[1]`."""
        check_is_fitted(self, "weights_")
        table = self._checked(X, reset=False)
        self._encoding.require_same_types(table)
        weights = self.weights_.reshape(-1, *self.weights_.shape[2:])
        totals = [block @ weights for _, block in self._members(table).blocks()]
        return self.intercept_ + np.concatenate(totals) / len(self.weights_)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², with two text labels counted as 0 and 1."""
        check_is_fitted(self, "weights_")
        if self.labels_ is not None:
            y = pd.Index(self.labels_).get_indexer(np.ravel(y).astype(str))
            if np.min(y) < 0:
                raise ValueError(f"y has a label other than {listing(self.labels_)}, which training had.")
        return super().score(X, y, sample_weight)

    @property
    def coef_(self) -> NoReturn:
        raise AttributeError(
            "RandomFeatureEnsemble has no coef_, since it is not linear in its inputs. The members' weights "
            "on their features are in weights_. To rank inputs, use scikit-learn's permutation_importance."
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.multi_output = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Release 0.1.0 knew only ReLU features, and kept its weights in `coef_`."""
        state = {"features": "relu", **state}
        if "coef_" in state:
            state.update(weights_=state.pop("coef_"), _feature_map=ReLU())
        super().__setstate__(state)

    def _leave_one_out(self, X: ArrayLike, y: ArrayLike) -> Array:
        """Each row's residual when `fit` solves without it. The centres and scales are those of all rows."""
        members, centred = self._prepare(X, y, None)
        return members.leave_one_out(centred, self.ridge)

    def _prepare(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> tuple[Members, Array]:
        """Learn the encoding and draw the features."""
        K, N = (int(_validate.whole(name, getattr(self, name), ndim=0)) for name in "KN")
        if y is None:
            raise ValueError("RandomFeatureEnsemble requires y to be passed, but the target y is None.")
        self.__dict__.pop("weights_", None)  # a fit that fails must not leave old weights on new features
        table = self._checked(X, reset=True)
        _validate.warn_of_kernel_matrix(table, stacklevel=3)
        target, self.labels_ = _targets(y, table.shape[0])
        weights = None if sample_weight is None else _row_weights(sample_weight, len(target))
        if weights is not None and not (used := weights > 0).all():
            table, target, weights = table[used], target[used], weights[used]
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

    def _members(self, table: Table, row_scale: Array | None = None) -> Members:
        inputs = partial(self._encoding.apply, table)
        return Members(self._feature_map, self.directions_, inputs, table.shape[0], row_scale)

    def _checked(self, X: ArrayLike, *, reset: bool) -> Table:
        if isinstance(X, pd.DataFrame):
            return checked_frame(validate_data(self, X, reset=reset, skip_check_array=True))
        return validate_data(self, X, reset=reset, accept_sparse="csr")


def _targets(y: Any, rows: int) -> tuple[Array, list[str] | None]:
    """One column is taken as a vector, with a warning, as scikit-learn's forests take it."""
    y = y if hasattr(y, "shape") else np.asarray(y)
    if len(y.shape) == 2 and y.shape[1] > 1:
        return encode_targets(y, rows), None
    return encode_target(y if isinstance(y, pd.Series) else column_or_1d(y, warn=True), rows)


def _row_weights(sample_weight: ArrayLike, rows: int) -> Array:
    weights = _validate.at_least("sample_weight", sample_weight, 0)
    if weights.shape not in [(), (rows,)]:
        raise ValueError(f"sample_weight must have one value for each of {rows:,} rows, not {weights.shape}.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero; give some row a positive weight.")
    return np.broadcast_to(weights, rows)
