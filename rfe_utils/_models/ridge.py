"""Ridge regression at many ridges from one eigendecomposition."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _validate
from .._validate import Array


def ridge_path(features: ArrayLike, y: ArrayLike, ridge: ArrayLike) -> Array:
    """Minimise ‖y − features · w‖² + λ‖w‖² for each λ, by factorising the smaller Gram matrix once.

    Args:
        features: Shape (P, N). For the book's λ, divide the features by √N first.
        y: Targets of shape (P,).
        ridge: One λ or a flat list. At 0 the result is the least-squares solution of least norm.

    Returns:
        The weights, of shape (N,) for one ridge and (N, ridges) for a list.
    """
    design, targets = _validate.examples(features, y, names=("features", "y"))
    ridges = _validate.at_least("ridge", ridge, 0, infinite=True)
    weights = fit(design.astype(float, copy=False), targets, _validate.as_list("ridge", ridges))
    return weights.reshape(-1, *ridges.shape)


def fit(design: Array, y: Array, ridges: Array) -> Array:
    """`ridge_path` for arguments that are already checked."""
    if design.shape[1] <= design.shape[0]:
        return solve_shifted(design.T @ design, design.T @ y, ridges)
    return design.T @ solve_shifted(design @ design.T, y, ridges)


def solve_shifted(gram: Array, right_side: Array, ridges: Array) -> Array:
    """(gram + λI)⁻¹ right_side with a column for each λ, leaving out the null space of `gram`.

    The null space adds nothing to the weights, and keeping it would amplify rounding at a small ridge.
    """
    eigenvalues, vectors = np.linalg.eigh(gram)
    null = np.searchsorted(eigenvalues, eigenvalues[-1] * np.finfo(float).eps * len(gram) ** 0.5 * 4, "right")
    eigenvalues, vectors = eigenvalues[null:], vectors[:, null:]
    return vectors @ ((right_side @ vectors)[:, None] / (eigenvalues[:, None] + ridges))
