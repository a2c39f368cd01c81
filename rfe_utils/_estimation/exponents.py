"""The capacity and source exponents of a sample, as the paper measures them (its section E.4)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._checks import Array
from .._models.features import FeatureMap
from .._models.left_out import LeftOut, inverses
from .sample_kernel import sample_kernel

_PARTS = np.array([1, 2, 4, 8])  # the rows are dealt into this many blocks, for each size p
_GROUPS = 8
_FEWEST_ROWS = 64
_SINGULAR = 1e-12  # a row this near to another, or to a mix of others, adds nothing but rounding


@dataclass(frozen=True)
class Exponents:
    """The power laws that fit a sample best.

    Attributes:
        alpha: The capacity exponent α.
        r: The source exponent. The method cannot see beyond 1, and label noise pulls it towards 0.
        alpha_error: The jackknife's standard error of `alpha`, which errs on the large side. How far the
            data is from a power law is not in it.
        r_error: The same for `r`.
    """

    alpha: float
    r: float
    alpha_error: float
    r_error: float


def exponents(X: ArrayLike, y: ArrayLike, features: FeatureMap | str = "relu", *, seed: int = 0) -> Exponents:
    """Measure α and r from 1/tr H⁻¹ ∝ p^−α and from the ridgeless kernel's error ∝ p^−2αr.

    H is the kernel matrix of p = n/8, n/4, n/2 and n rows, and the error is that of leaving one row out.
    The arguments are those of :func:`estimate_task`, with at least 64 distinct rows. Of rows with the same
    inputs only one is used. `seed` shuffles the rows.

    Returns:
        The two :class:`Exponents`, each with its standard error.

    Example:
        >>> import rfe_utils as rfe
        >>> data = rfe.digits()
        >>> found = rfe.exponents(data.X, data.y)
        >>> print(f"{found.alpha:.2f} ± {found.alpha_error:.2f}, {found.r:.2f} ± {found.r_error:.2f}")
        1.70 ± 0.01, 0.18 ± 0.02
    """
    rng = np.random.default_rng(int(_checks.whole("seed", seed, 0, ndim=0)))
    kernel, _, targets = sample_kernel(X, y, features)
    kernel /= abs(kernel).max()
    if kernel.diagonal().max() < 1 - 1e-5:  # no inner product can exceed the largest square
        remedy = "give inner products, not distances."
        raise ValueError(f"The kernel matrix is not positive semidefinite; {remedy}")
    rows = rng.permutation(_distinct(kernel))
    if len(rows) < _FEWEST_ROWS:
        raise ValueError(f"X has {len(rows)} distinct rows that are not 0; give at least {_FEWEST_ROWS}.")
    if not (targets := targets / (abs(targets).max() or 1))[rows].any():
        raise ValueError("y is all 0, so it has no source exponent.")

    def fit(kept: NDArray) -> Array:
        splits = ([rows[block[kept[block]]] for block in np.array_split(order, parts)] for parts in _PARTS)
        curves = [np.mean([_measure(kernel, targets, some) for some in split], axis=0) for split in splits]
        growth, decay = np.polyfit(np.log(_PARTS), np.log(curves), 1)[0]  # p is n/parts
        return np.array([-growth, -decay / growth / 2])

    # The rows' terms depend on each other, so their scatter would understate the errors: use the jackknife.
    order = np.arange(len(rows))
    without = [fit(order % _GROUPS != group) for group in range(_GROUPS)]
    return Exponents(*fit(order >= 0).tolist(), *(np.std(without, axis=0) * np.sqrt(_GROUPS - 1)).tolist())


def _distinct(kernel: Array) -> NDArray:
    """The rows that are not 0 in feature space, and repeat no earlier row there."""
    square = kernel.diagonal()
    repeats = [
        (abs(square[:i] + square[i] - 2 * row[:i]) <= _SINGULAR * square[i]).any()
        for i, row in enumerate(kernel)
    ]
    return np.flatnonzero((square != 0) & ~np.array(repeats))


def _measure(kernel: Array, targets: Array, rows: NDArray) -> Array:
    """For the kernel matrix of these rows, the trace of its inverse and its leave-one-out error."""
    try:
        fit = LeftOut(*inverses(kernel[np.ix_(rows, rows)].T, np.zeros(1)))
    except np.linalg.LinAlgError:
        fit = None
    if fit is None or (fit.diagonal * kernel.diagonal()[rows]).max() * _SINGULAR > 1:
        raise ValueError(
            "The kernel matrix is singular or not positive semidefinite, so its eigenvalues follow no power "
            "law. That happens with very few inputs or a very smooth kernel; try fewer rows."
        )
    return np.array([fit.diagonal.sum(), np.mean(fit.residuals(targets[rows]) ** 2)])
