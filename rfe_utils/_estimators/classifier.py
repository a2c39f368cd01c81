"""The ensemble as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from .._checks import Array
from .._tables.frames import as_column
from .._tables.target import MOST_CLASSES, read_target
from .ensemble import Ensemble, rows_with_target

_CALIBRATION_SCORES = 200_000
_LEAST_SLOPE = 0.01  # so that a higher score always means a higher probability


class RandomFeatureClassifier(ClassifierMixin, Ensemble):
    """A :class:`RandomFeatureEnsemble` on one-hot labels, which names the class with the highest mean score.

    It takes the same arguments and prepares its inputs alike. The ridge is kept between 10⁻⁹ P and 10⁹ P.
    Probabilities are the softmax of one rising function of the scores, fitted to the training rows'
    leave-one-out scores. So the likeliest class is always the predicted one.

    Attributes:
        classes_: The labels, sorted. There may be up to 100.
        weights_: Each member's weights, of shape (K, N, classes).

    Example:
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> model = rfe.RandomFeatureClassifier(K=2, N=64, random_state=0).fit(X, y)
        >>> model.predict(X[[0, 60]]), model.predict_proba(X[[0, 60]]).shape
        (array([0, 1]), (2, 3))
    """

    __module__ = "rfe_utils"  # the name that pickles hold

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train the members on a label for each row, and calibrate their scores."""
        with self._all_or_nothing():
            table = self._training_table(X, y)
            known, codes, self.classes_ = _classes(y, table.shape[0])
            members = self._draw(rows_with_target(table, known), np.eye(len(self.classes_))[codes])
            self.weights_, scores = members.classify_left_out(codes, self._ridge())
            every = 1 + scores.size // _CALIBRATION_SCORES
            rows = np.random.default_rng(0).permutation(len(codes))[::every]
            self._knots, self._slopes = _calibration(scores[rows], codes[rows])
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
        return softmax(_ramps(self._scores(X), self._knots) @ self._slopes, axis=1)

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
    return (
        target.known,
        places[codes],
        classes.astype(y.dtype) if isinstance(y, np.ndarray) and y.dtype != object else classes,
    )


def _ramps(scores: Array, knots: Array) -> Array:
    """A term for each stretch between knots, so that positive weights on them make a rising function."""
    return scores[..., None].clip(np.append(-np.inf, knots), np.append(knots, np.inf))


def _calibration(scores: Array, codes: NDArray) -> tuple[Array, Array]:
    """The knots and slopes that make the labels likeliest."""
    rows, classes = scores.shape
    levels = [0.1, 0.5, 0.9]
    knots = np.unique(
        np.quantile(scores, levels).tolist() + np.quantile(scores[range(rows), codes], levels).tolist()
    )
    unit = scores.std() or 1.0
    ramps = _ramps(scores, knots) / unit
    # As in Platt's method, a row's label is not taken as certain, which keeps separable classes finite.
    wanted = (np.eye(classes)[codes] * rows + 1 / classes) / (rows + 1)

    def loss(slopes: Array) -> tuple[float, Array]:
        log_chance, bends = log_softmax(ramps @ slopes, axis=1), np.diff(slopes)
        gradient = np.tensordot(np.exp(log_chance) - wanted, ramps) - np.diff(bends, prepend=0, append=0)
        return bends @ bends / 2 - np.sum(wanted * log_chance), gradient  # bends must earn their place

    start = np.ones(len(knots) + 1)
    return knots, minimize(loss, start, jac=True, bounds=[(_LEAST_SLOPE, None)] * len(start)).x / unit
