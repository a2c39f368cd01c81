"""A sample's kernel matrix and its eigendecomposition, with the limits on its size and scale."""

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._checks import Array
from .._checks.feature_maps import CheckedMap
from .._models.features import FeatureMap, ReLU, feature_map
from .._models.threads import one_thread

MAX_ROWS = 30_000  # LAPACK's workspace of 2n² entries must have a 32-bit index
_LARGEST = 1e100  # of any entry, so that its square fits double precision
_ROUNDING = 1e-14  # an eigenvalue below this share of the largest is 0
_SINGLE_ROUNDING = 1e-6  # a reader's kernel may have been computed in single precision
# For a map with no kernel. A forecast gains the variance of one model this wide: up to about 2 rows/features.
_FEWEST_FEATURES, _FEATURES_PER_ROW = 2**15, 64
_BLOCK = 512  # features held at once
_SUBSAMPLE = "Take a random subsample of the rows."


def sample_kernel(X: ArrayLike, y: ArrayLike, features: FeatureMap | str) -> tuple[Array, float, Array]:
    """A new kernel matrix, the factor that was taken out of it, and the checked `y` with shape (n, C)."""
    inputs, targets = _checks.examples(X, y)
    rows, targets = len(inputs), targets.reshape(len(inputs), -1)
    if rows < 2:
        raise ValueError("X has only one row; give at least two.")
    if rows > MAX_ROWS:
        raise ValueError(f"X has {rows:,} rows, and at most {MAX_ROWS:,} can be diagonalised. {_SUBSAMPLE}")
    needed = 24.0 * rows**2 + 16_000.0 * rows + 8.0 * inputs.size
    _checks.require_memory(needed, f"Diagonalising the kernel of {rows:,} rows", _SUBSAMPLE)
    _checks.largest_entry("y", targets, _LARGEST)
    scale = _checks.largest_entry("X", inputs, _LARGEST)

    if isinstance(features, str) and features == "precomputed":
        if inputs.shape[1] != rows:
            raise ValueError(f"A precomputed X must be the square kernel matrix, but is {inputs.shape}.")
        kernel = inputs.astype(float)
    else:
        _checks.warn_of_kernel_matrix(inputs, stacklevel=3)
        if isinstance(chosen := feature_map(features, inputs), ReLU):  # it is homogeneous
            if scale == 0:
                raise ValueError("X is all 0, so its features are too and nothing can be learned.")
            return chosen.kernel(np.divide(inputs, scale, dtype=float)), scale**2, targets
        unknown = isinstance(chosen, CheckedMap) and not chosen.has_kernel
        kernel = _mean_products(chosen, inputs) if unknown else chosen.kernel(inputs, inputs)
    if (largest := _checks.largest_entry("The kernel matrix", kernel, _LARGEST)) == 0:
        raise ValueError("The kernel matrix is all 0, so nothing can be learned.")
    if not scipy.linalg.issymmetric(kernel, atol=10 * _SINGLE_ROUNDING * largest, rtol=0):
        raise ValueError(
            "The kernel matrix is not symmetric. Its rows and columns must be the same examples."
        )
    return kernel, 1.0, targets


def _mean_products(features: FeatureMap, X: NDArray) -> Array:
    """The kernel matrix as estimated from many features, which are the same at each call."""
    rows, dimension = X.shape
    needed = 8.0 * (rows**2 + _BLOCK * (6 * rows + 2 * dimension) + X.size)
    _checks.require_memory(needed, f"Estimating the kernel of {rows:,} rows from features", _SUBSAMPLE)
    blocks = -(-max(_FEWEST_FEATURES, _FEATURES_PER_ROW * rows) // _BLOCK)
    # A stream of its own: a model trained on these very features would flatter its forecast.
    rng, kernel = np.random.default_rng([0, 0, 0, 1]), np.zeros((rows, rows), order="F")
    for _ in range(blocks):
        block = features.apply(X, features.draw(rng, _BLOCK, dimension))
        with one_thread(rows):
            scipy.linalg.blas.dsyrk(1 / (blocks * _BLOCK), block.T, 1.0, kernel, trans=1, overwrite_c=True)
    for row in range(rows):  # only the upper triangle was filled
        kernel[row:, row] = kernel[row, row:]
    return kernel.T


def diagonalise(kernel: Array, factor: float) -> tuple[Array, Array]:
    """The eigenvalues of factor · kernel in rising order, and its eigenvectors. `kernel` is overwritten."""
    with one_thread(len(kernel)):
        eigenvalues, vectors = scipy.linalg.eigh(kernel.T, overwrite_a=True, check_finite=False, driver="evd")
    if eigenvalues[0] < -_SINGLE_ROUNDING * eigenvalues[-1]:
        raise ValueError(
            f"The kernel matrix is not positive semidefinite: its eigenvalues run from {eigenvalues[0]:.3g} "
            f"to {eigenvalues[-1]:.3g}. It must hold inner products, not distances, and be unrounded."
        )
    # Rounding that shows below 0 reaches about as far above it.
    eigenvalues[eigenvalues < max(_ROUNDING * eigenvalues[-1], -2 * eigenvalues[0])] = 0
    return eigenvalues * factor, vectors


def are_signs(targets: Array) -> bool:
    """Whether targets of shape (n, C) are one column of ±1."""
    return targets.shape[1] == 1 and bool((abs(targets) == 1).all())
