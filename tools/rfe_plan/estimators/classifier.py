"""The ensemble as a scikit-learn classifier."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from rfe_utils._checks import Array

from ..tables.frames import as_column
from ..tables.target import MOST_CLASSES, read_target
from .calibration import calibration, ramps
from .ensemble import Ensemble, rows_that_count, rows_with_target
from .members import LARGEST_RIDGE, SMALLEST_RIDGE


class RandomFeatureClassifier(ClassifierMixin, Ensemble):
    """A :class:`RandomFeatureEnsemble` on one-hot labels, which names the class with the highest mean score.

    It takes the same arguments and prepares its inputs alike. The ridge is kept between 10⁻⁹ P and 10⁹ P.
    Probabilities are the softmax of one rising function of the scores, fitted to the training rows'
    leave-one-out scores. So the likeliest class is always the predicted one.

    Attributes:
        classes_: The labels, sorted. There may be up to 100.
        weights_: Each member's weights, of shape (K, N, classes).

    Example:
        >>> import rfe_utils as rfe
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> model = rfe.RandomFeatureClassifier(K=2, N=64, random_state=0).fit(X, y)
        >>> model.predict(X[[0, 60]]), model.predict_proba(X[[0, 60]]).shape
        (array([0, 1]), (2, 3))
    """

    __module__ = "rfe_utils"  # the name that pickles hold

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the members on a label for each row, and calibrate their scores.

        A row counts as `sample_weight` copies of it. The calibration leaves out each row in turn or, if the
        weights are whole numbers, as many of its copies as the lightest row has.
        """
        with self._all_or_nothing():
            table = self._training_table(X, y)
            known, codes, self.classes_ = _classes(y, table.shape[0])
            table, codes, weights = rows_that_count(table, known, codes, sample_weight)
            one_hot = np.eye(len(self.classes_))[codes]
            members = self._draw(table, one_hot, weights)
            weights = np.ones(len(codes)) if weights is None else weights
            ridge = np.clip([self._ridge()], SMALLEST_RIDGE * weights.sum(), LARGEST_RIDGE * weights.sum())
            solved = members.solved(centred := one_hot - self.intercept_, ridge)
            self.weights_ = np.array([member.weights()[:, 0] for member in solved])
            are_counts = not (weights % 1).any()
            weights = weights / (weights.min() if are_counts else weights.mean())
            blocks = members.left_out(solved, centred, 1, weights if are_counts else None)
            scores = one_hot - np.vstack([residuals[:, 0].T for _, residuals in blocks])
            self._knots, self._slopes = calibration(scores, codes, weights)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return each class's mean score or, for two classes, the second's less the first's."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray:
        """Return the class with the highest mean score."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return a probability for each row and each of `classes_`."""
        return softmax(ramps(self._scores(X), self._knots) @ self._slopes, axis=1)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of right answers, with `y` read as in training."""
        best = self._scores(X).argmax(axis=1)
        target, weights = self._scored(y, len(best), sample_weight, as_labels=True)
        right = rows_with_target(best, target.known) == target.matched(self.classes_)
        return float(np.average(right, weights=weights))


def _classes(y: Any, rows: int) -> tuple[NDArray[np.bool_], NDArray, NDArray]:
    """Which rows have a label, the class of each of those, and the classes."""
    y = y if len(getattr(y, "shape", ())) == 1 else column_or_1d(np.asarray(y), warn=True)
    target = read_target(y, rows, as_labels=True)
    labels = as_column(y)[target.known].astype(object).infer_objects().to_numpy()
    if labels.dtype.kind == "f":
        assert_all_finite(labels, input_name="y")
    if labels.dtype.kind == "f" and 2 * len(np.unique(labels)) > len(labels):  # grades such as 3.5 may recur
        check_classification_targets(labels)
    # Labels that differ only in spelling are one class, under the first spelling.
    _, first, codes = np.unique(target.values, return_index=True, return_inverse=True)
    if not 2 <= len(first) <= MOST_CLASSES:
        found = "one class" if len(first) == 1 else f"{len(first):,} classes"
        raise ValueError(f"y has {found}, but must have from 2 to {MOST_CLASSES}. Is it the right column?")
    places, _ = pd.factorize(labels[first], sort=True)
    classes = labels[first][np.argsort(places)]
    is_typed = isinstance(y, np.ndarray) and y.dtype != object
    return target.known, places[codes], classes.astype(y.dtype) if is_typed else classes
