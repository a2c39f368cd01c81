"""The eigendecomposition of a sample's ReLU kernel matrix, with the limits on its size and scale."""

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike, NDArray

from .. import _validate
from .._models.features import relu_kernel
from .._validate import Array

MAX_ROWS = 30_000  # LAPACK's workspace of 2n² entries must have a 32-bit index
_SCALES = 1e-100, 1e100
_ROUNDING = 1e-14  # an eigenvalue below this share of the largest is 0
_SUBSAMPLE = "Take a random subsample of the rows."


def diagonalise(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, Array]:
    """The kernel matrix's eigenvalues in rising order, its eigenvectors as columns, and the checked `y`."""
    inputs, targets = _validate.examples(X, y)
    rows = len(inputs)
    if rows < 2:
        raise ValueError("X has only one row; give at least two.")
    if rows > MAX_ROWS:
        raise ValueError(f"X has {rows:,} rows, and at most {MAX_ROWS:,} can be diagonalised. {_SUBSAMPLE}")
    needed = 24.0 * rows**2 + 16_000.0 * rows + 8.0 * inputs.size
    _validate.require_memory(needed, f"Diagonalising the kernel of {rows:,} rows", _SUBSAMPLE)
    _checked_scale("y", targets)
    if (scale := _checked_scale("X", inputs)) == 0:
        raise ValueError("X is all 0, so its features are too and nothing can be learned.")

    kernel = relu_kernel(np.divide(inputs, scale, dtype=float))
    eigenvalues, vectors = scipy.linalg.eigh(kernel.T, overwrite_a=True, check_finite=False, driver="evd")
    eigenvalues[eigenvalues < _ROUNDING * eigenvalues[-1]] = 0
    return eigenvalues * scale**2, vectors, targets


def _checked_scale(name: str, array: NDArray) -> float:
    largest = max(abs(float(array.min())), abs(float(array.max())))
    if largest and not _SCALES[0] <= largest <= _SCALES[1]:
        raise ValueError(
            f"{name} has entries of size {largest:g}, too near the limits of double precision once squared. "
            f"Rescale it so that its largest entry is between {_SCALES[0]:g} and {_SCALES[1]:g}."
        )
    return largest
