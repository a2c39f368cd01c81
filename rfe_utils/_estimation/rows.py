"""The error rate forecast row by row, for any number of classes: eqs. (13.4) to (13.6)."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from .. import _checks
from .._checks import Array
from .._models.features import FeatureMap
from .._models.left_out import LeftOut
from .._theory.risk import risk
from .._theory.spectrum import spectrum
from .sample_kernel import are_signs, diagonalise, sample_kernel

_DRAWS = 50_000  # over all rows, so that the draws move a rate by at most 0.002
_BATCH_ENTRIES = 2**22
_RIDGES = 1e-12, 1e12  # as shares of the largest eigenvalue; beyond them the rate no longer changes


def row_error_rate(
    X: ArrayLike,
    y: ArrayLike,
    *,
    N: ArrayLike,
    K: ArrayLike = 1,
    ridge: ArrayLike,
    features: FeatureMap | str = "relu",
) -> Array:
    """Predict how often the mean score of an ensemble, trained on all these rows, names the wrong class.

    Unlike :func:`error_rate` it assumes nothing of how scores vary between examples, so classes may be many
    or unbalanced. But P is always the number of rows. The limits and cost are those of :func:`estimate_task`.

    Args:
        X: Inputs of shape (n, D), or their kernel matrix if `features` is `"precomputed"`.
        y: Labels ±1 of shape (n,), or one-hot rows of shape (n, C), whose one positive entry is the class.
        N: The number of features of each member. `N`, `K` and `ridge` broadcast, as in :func:`risk`.
        features: A :class:`FeatureMap` or its name.

    Returns:
        The error rate, as a float or an array of the broadcast shape. With one-hot rows it is found from
        seeded draws, whose standard error is at most 0.002.

    Example:
        >>> import rfe_utils as rfe
        >>> data = rfe.digits(classes=10)
        >>> rfe.row_error_rate(data.X[:400], data.y[:400], N=[256, 64], K=[1, 4], ridge=0.1).round(2)
        array([0.03, 0.05])
    """
    _checks.same_axes(N=N, K=K, ridge=ridge)
    widths, members, ridges = _checks.broadcast(
        N=_checks.at_least("N", N, 1, infinite=True),
        K=_checks.at_least("K", K, 1, infinite=True),
        ridge=_checks.at_least("ridge", ridge, 0, infinite=True),
    )
    _checks.require_memory(ridges.size * 500, "This grid of N, K and ridge", "Evaluate it in parts.")
    kernel, factor, labels = sample_kernel(X, y, features)
    if not (are_signs(labels) or labels.shape[1] > 1 and ((labels > 0).sum(axis=1) == 1).all()):
        raise ValueError("y must hold labels ±1, or one-hot rows that each have one positive entry.")
    eigenvalues, vectors = diagonalise(kernel, factor)

    finite = np.minimum(widths, 1e15).ravel()
    draws = np.random.default_rng(0).standard_normal((-(-_DRAWS // len(labels)), *labels.shape))

    def rate(width: float, count: float, kept: Array, mean: Array, remainder: Array, root: Array) -> float:
        spread = np.sqrt(remainder[:, None] / (count * max(float(width - kept @ kept), 1e-16)))
        if labels.shape[1] == 1:
            return float(np.mean(ndtr(-labels * mean / np.maximum(spread * root, 1e-300))))
        scores = mean + spread * (draws @ root)
        return float(np.mean(scores.argmax(axis=2) != labels.argmax(axis=1)))

    parts = left_out_scores(eigenvalues, vectors, labels, raised_ridge(eigenvalues, finite, ridges.ravel()))
    points = zip(finite, members.flat, parts, strict=True)
    rates = np.reshape([rate(width, count, *part) for width, count, part in points], ridges.shape)
    guess = 1 - 1 / max(labels.shape[1], 2)  # if all scores are 0
    return np.where(np.isinf(ridges), guess, rates)[()]


def left_out_scores(
    eigenvalues: Array, vectors: Array, labels: Array, z: Array
) -> Iterator[tuple[Array, Array, Array, Array]]:
    """For each z, the eigenvalues of HG; eq. (13.5); (GHG)ᵢᵢ/Gᵢᵢ²; and the square root of z YᵀGHGY."""
    amplitudes = vectors.T @ labels
    for batch in np.array_split(z, 1 + z.size * labels.size // _BATCH_ENTRIES):
        raised = eigenvalues + batch[:, None]
        kept, lost = eigenvalues / raised, batch[:, None] / raised
        fit = LeftOut(vectors, lost)
        row_kept, row_both = np.split(np.vstack([kept, kept * lost]) @ fit.squares.T, 2)
        # The score is the label less its residual. Where little is learned those two nearly cancel, so there
        # we take the fitted value less the row's own share of it.
        faint, Y = row_kept.mean(axis=1) < 0.5, labels.T[:, None]
        filtered = fit.times(labels, np.where(faint[:, None], kept, lost))
        if_faint = (filtered - row_kept * Y) / fit.diagonal
        scores = np.where(faint[:, None], if_faint, Y - filtered / fit.diagonal)
        for i, remainder in enumerate(row_both / fit.diagonal**2):
            root = _symmetric_root(np.sqrt(kept[i] * lost[i])[:, None] * amplitudes)
            yield kept[i], scores[:, i].T, remainder, root


def _symmetric_root(factor: Array) -> Array:
    """Of factorᵀ factor. Other roots follow the eigenvectors' signs, and those differ between machines."""
    _, sizes, axes = np.linalg.svd(np.linalg.qr(factor, mode="r"), full_matrices=False)
    return axes.T * sizes @ axes


def raised_ridge(eigenvalues: Array, N: Array, ridge: Array) -> Array:
    """The z of eq. (13.4): the fixed point of kernel regression, with N features in the place of examples."""
    scaled = N * np.minimum(ridge, _RIDGES[1] * eigenvalues[-1])
    raised = risk(spectrum(eigenvalues, 0 * eigenvalues), P=N, N=np.inf, ridge=scaled).kappa
    return np.maximum(raised, _RIDGES[0] * eigenvalues[-1])
