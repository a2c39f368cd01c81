"""Random ReLU features and the kernel that they converge to."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _validate
from .._validate import Array


def draw_directions(rng: np.random.Generator, count: int, dimension: int) -> NDArray[np.float32]:
    """One row of N(0, 2/D) entries for each feature. A longer draw begins with the shorter one."""
    directions = rng.standard_normal((count, dimension), dtype=np.float32)
    directions *= np.float32(np.sqrt(2 / dimension))
    return directions


def project(X: NDArray, directions: NDArray[np.float32]) -> NDArray[np.float32]:
    """max(v·x, 0), with a row for each input and a column for each direction."""
    features = (directions @ X.astype(np.float32, copy=False).T).T  # keeps each member's columns contiguous
    return np.maximum(features, 0, out=features)


def relu_kernel(X: ArrayLike, X_other: ArrayLike | None = None) -> Array:
    """Return the kernel of infinitely many ReLU features, ‖x‖‖x′‖ (sin θ + (π − θ) cos θ)/(πD).

    Args:
        X: Inputs of shape (n, D).
        X_other: Inputs of shape (m, D). The default is `X` itself.

    Returns:
        The kernel between each row of `X` and each row of `X_other`, of shape (n, m).
    """
    left = _validate.numbers("X", X, ndim=2)
    right = left if X_other is None else _validate.numbers("X_other", X_other, ndim=2)
    if left.shape[1] != right.shape[1]:
        raise ValueError(f"X has {left.shape[1]} columns but X_other has {right.shape[1]}; they must match.")
    needed = 8 * (len(left) * len(right) + left.size + right.size)
    _validate.require_memory(needed, f"The kernel of {len(left):,} rows of X", "Use fewer rows.")

    left = left.astype(float, copy=False)
    right = left if X_other is None else right.astype(float, copy=False)
    left_norm, right_norm = (np.sqrt(np.einsum("ij,ij->i", rows, rows)) for rows in (left, right))
    kernel = left @ right.T
    for start in range(0, len(kernel), 32):  # a few rows at a time, so that the temporaries stay small
        dot, norms = kernel[start : start + 32], np.outer(left_norm[start : start + 32], right_norm)
        cosine = np.divide(dot, norms, out=np.zeros_like(dot), where=norms > 0).clip(-1, 1)
        dot[:] = norms * (np.sqrt(1 - cosine**2) + np.arccos(-cosine) * cosine) / (np.pi * left.shape[1])
    return kernel
