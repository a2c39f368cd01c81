"""The error rate forecast row by row, for any number of classes: eqs. (13.4) to (13.6)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from .. import _validate
from .._models.features import FeatureMap
from .._theory.risk import risk
from .._theory.spectrum import spectrum
from .._validate import Array
from .sample_kernel import are_signs, diagonalise, sample_kernel

_DRAWS = 50_000  # over all rows, so that the draws move a rate by at most 0.002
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
        >>> data = rfe.digits(classes=10)
        >>> rfe.row_error_rate(data.X[:400], data.y[:400], N=[256, 64], K=[1, 4], ridge=0.1).round(2)
        array([0.03, 0.05])
    """
    _validate.same_axes(N=N, K=K, ridge=ridge)
    widths, members, ridges = _validate.broadcast(
        N=_validate.at_least("N", N, 1, infinite=True),
        K=_validate.at_least("K", K, 1, infinite=True),
        ridge=_validate.at_least("ridge", ridge, 0, infinite=True),
    )
    _validate.require_memory(ridges.size * 500, "This grid of N, K and ridge", "Evaluate it in parts.")
    kernel, factor, labels = sample_kernel(X, y, features)
    if not (are_signs(labels) or labels.shape[1] > 1 and ((labels > 0).sum(axis=1) == 1).all()):
        raise ValueError("y must hold labels ±1, or one-hot rows that each have one positive entry.")
    eigenvalues, vectors = diagonalise(kernel, factor)

    # Eq. (13.4) is the fixed point of kernel regression, with the N features in the place of its examples.
    finite = np.minimum(widths, 1e15).ravel()
    scaled = finite * np.minimum(ridges.ravel(), _RIDGES[1] * eigenvalues[-1])
    raised = risk(spectrum(eigenvalues, 0 * eigenvalues), P=finite, N=np.inf, ridge=scaled).kappa
    rows, squares, amplitudes = len(labels), vectors**2, vectors.T @ labels
    draws = np.random.default_rng(0).standard_normal((-(-_DRAWS // rows), *labels.shape))

    def rate(z: float, width: float, count: float) -> float:
        kept, lost = eigenvalues / (eigenvalues + z), z / (eigenvalues + z)
        row_kept, row_lost = (squares @ kept)[:, None], (squares @ lost)[:, None]
        # yᵢ − (Gy)ᵢ/Gᵢᵢ, by whichever of two forms subtracts the smaller numbers.
        if row_kept.mean() < 0.5:
            mean = (vectors @ (kept[:, None] * amplitudes) - row_kept * labels) / row_lost
        else:
            mean = labels - vectors @ (lost[:, None] * amplitudes) / row_lost
        remainder = (squares @ (kept * lost))[:, None] / row_lost**2
        spread = np.sqrt(remainder / (count * max(float(width - kept @ kept), 1e-16)))
        # A square root of the classes' covariance: z YᵀGHGY = RᵀR.
        root = np.linalg.qr(np.sqrt(kept * lost)[:, None] * amplitudes).R
        if labels.shape[1] == 1:
            return float(np.mean(ndtr(-labels * mean / np.maximum(spread * abs(root), 1e-300))))
        scores = mean + spread * (draws[..., : len(root)] @ root)
        return float(np.mean(scores.argmax(axis=2) != labels.argmax(axis=1)))

    points = zip(np.maximum(raised, _RIDGES[0] * eigenvalues[-1]), finite, members.flat, strict=True)
    rates = np.reshape([rate(*point) for point in points], ridges.shape)
    return np.where(np.isinf(ridges), 1 - 1 / max(labels.shape[1], 2), rates)[
        ()
    ]  # a guess, if all scores are 0
