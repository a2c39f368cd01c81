"""The ensemble as a scikit-learn regressor."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import column_or_1d

from rfe_utils._checks import Array

from ..tables.target import Target, read_target, several_targets
from ..tables.wording import listing
from .bounds import Bounds
from .ensemble import Ensemble, rows_that_count, rows_with_target


class RandomFeatureEnsemble(RegressorMixin, Ensemble):
    """The average of K ridge regressions, each on its own N random features.

    It prepares its data as :func:`plan` does, so a plan's ridge applies unchanged: gaps
    are filled, categories become indicators, each column is standardised, a constant input is added, and the
    target is centred. Each member then minimises ‖y − ψ(X)w/√N‖² + ridge · ‖w‖². Rows are streamed in blocks.

    Args:
        K: The number of members.
        N: The number of features of each member.
        ridge: λ, from 0 to `inf`. It is not scaled by the number of rows.
        random_state: Seeds the features.
        features: A :class:`FeatureMap` or its name. It sees the inputs that :func:`encode_table` gives.
        keep: Columns to use although they seem only to count the rows.
        ignore: Columns that are no inputs, if `X` has them.

    Attributes:
        directions_: The features' parameters, of shape (K, N, ...). For ReLU each is a direction.
        weights_: Each member's weights on its features, of shape (K, N), or (K, N, C) for C targets.
        intercept_: The mean of each training target, less what `bounds_` would add to the mean prediction.
        bounds_: The least and the most that it predicts, which may be infinite.
        labels_: For a target of two text labels, those that 0 and 1 stand for. Otherwise `None`.

    Example:
        >>> import rfe_utils as rfe
        >>> data = rfe.digits(classes=10)
        >>> model = rfe.RandomFeatureEnsemble(K=2, N=128, features=rfe.Fourier(0.01), random_state=0)
        >>> model.fit(data.X, data.y).predict(data.X_test).shape
        (597, 10)
    """

    __module__ = "rfe_utils"  # the name that pickles hold

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the members.

        Args:
            X: An array, a sparse matrix or a frame, of shape (P, D).
            y: P numbers or two-class labels, or numbers of shape (P, C).
            sample_weight: A weight for each row, which then counts as that many copies of it.

        Returns:
            The estimator itself.
        """
        with self._all_or_nothing():
            ridge, table = self._ridge(), self._training_table(X, y)
            _, known, target, self.labels_, _ = _targets(y, table.shape[0])
            table, target, weights = rows_that_count(table, known, target, sample_weight)
            members = self._draw(table, target, weights)
            self.weights_ = members.train(target - self.intercept_, np.array([ridge]))[:, :, 0]
            low, high, shift = Bounds.of(members, self.weights_, target, weights)
            self.bounds_, self.intercept_ = np.array([low, high]), self.intercept_ + shift
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the members' mean prediction for each row. Above 1/2, two labels mean `labels_[1]`."""
        return self._scores(X).clip(*self.bounds_)

    def predict_members(self, X: ArrayLike) -> Array:
        """Return each member's prediction, before `bounds_`. The shape is (K, rows), or (K, rows, C)."""
        return self._scores(X, apart=True)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², with `y` read as in training. Two text labels count as 0 and 1."""
        predicted = self.predict(X)
        if predicted.ndim > 1:
            return r2_score(y, predicted, sample_weight=sample_weight)
        target, weights = self._scored(y, len(predicted), sample_weight, as_labels=self.labels_ is not None)
        truth = target.quantity() if self.labels_ is None else target.matched(self.labels_)
        if self.labels_ is not None and truth.min() < 0:
            raise ValueError(f"y has a label other than {listing(self.labels_)}, which training had.")
        return r2_score(truth, rows_with_target(predicted, target.known), sample_weight=weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _targets(y: Any, rows: int) -> Target:
    """One column is taken as a vector, with a warning, as scikit-learn's forests take it."""
    y = y if hasattr(y, "shape") else np.asarray(y)
    if len(y.shape) == 2 and y.shape[1] > 1:
        return Target("y", np.full(rows, True), several_targets(y, rows), None, False)
    target = read_target(y if len(y.shape) == 1 else column_or_1d(np.asarray(y), warn=True), rows)
    return target._replace(values=target.quantity())
