"""One rising function of a class's score, whose softmax over the classes gives their probabilities."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from rfe_utils._checks import Array
from rfe_utils._models.threads import one_thread

_MOST_SCORES = 200_000
_LEVELS = 0.1, 0.5, 0.9
_LEAST_SLOPE = 0.01  # so that a higher score always means a higher probability


def ramps(scores: Array, knots: Array) -> Array:
    """A term for each stretch between knots, so that positive weights on them make a rising function."""
    return scores[..., None].clip(np.append(-np.inf, knots), np.append(knots, np.inf))


def calibration(scores: Array, codes: NDArray, weights: Array) -> tuple[Array, Array]:
    """The knots and slopes that make the labels likeliest, for scores by row and class."""
    some = np.random.default_rng(0).permutation(len(codes))[:: 1 + scores.size // _MOST_SCORES]
    scores, codes, weights = scores[some], codes[some], weights[some]
    rows, classes = weights.sum(), scores.shape[1]
    # The right class's scores show where the high knots belong, and the best wrong one's the low knots.
    is_right = np.eye(classes, dtype=bool)[codes]
    ends = scores[is_right], np.where(is_right, -np.inf, scores).max(axis=1)
    knots = np.unique([np.quantile(end, _LEVELS, weights=weights, method="inverted_cdf") for end in ends])
    # A rare class's scores lie close together, and far from the common class's. Each stretch between knots is
    # scaled by its own length, so that the penalty on bends treats them alike.
    deviations = scores - np.average(scores, axis=0, weights=weights)
    spread = np.sqrt(np.average(deviations**2, axis=0, weights=weights).mean()) or 1.0
    terms, unit = ramps(scores, knots), np.maximum(spread, np.pad(np.diff(knots), 1) / 2)
    terms = (terms - terms.min(axis=(0, 1))) / unit
    # As in Platt's method, a row's label is not taken as certain, which keeps separable classes finite.
    wanted = (is_right * rows + 1 / classes) / (rows + 1)

    def loss(slopes: Array) -> tuple[float, Array]:
        log_chance, bends = log_softmax(terms @ slopes, axis=1), np.diff(slopes)
        gradient = np.tensordot(weights[:, None] * (np.exp(log_chance) - wanted), terms)
        gradient -= np.diff(bends, prepend=0, append=0)
        return bends @ bends / 2 - weights @ (wanted * log_chance).sum(axis=1), gradient

    start = np.ones(len(knots) + 1)
    with one_thread():
        return knots, minimize(loss, start, jac=True, bounds=[(_LEAST_SLOPE, None)] * len(start)).x / unit
