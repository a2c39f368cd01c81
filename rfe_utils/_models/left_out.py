"""Kernel ridge regression without row i, for every i and many ridges z, from one factorisation.

With G = (H + zI)⁻¹, the model that was trained without row i misses that row's label by (Gy)ᵢ/Gᵢᵢ.
"""

import numpy as np
from scipy.linalg import lapack

from .._checks import Array
from .ridge import factor
from .threads import one_thread


class LeftOut:
    """G, or any multiple of it, as basis · diag(gains) · basisᵀ, with a row of `gains` for each ridge."""

    def __init__(self, basis: Array, gains: Array) -> None:
        self.basis, self.gains, self.squares = basis, gains, np.square(basis)
        self.diagonal = gains @ self.squares.T  # by ridge and row

    def times(self, Y: Array, gains: Array | None = None) -> Array:
        """GY, by target, ridge and row. Other `gains` give another function of the kernel matrix."""
        amplitudes = (Y.T @ self.basis)[:, None] * (self.gains if gains is None else gains)
        return np.tensordot(amplitudes, self.basis.T, 1)

    def residuals(self, Y: Array) -> Array:
        """By target, ridge and row."""
        return self.times(Y) / self.diagonal


def inverses(gram: Array, ridges: Array) -> tuple[Array, Array]:
    """The basis and gains of (gram + zI)⁻¹ for each ridge z. `gram` may be overwritten."""
    if ridges.size == 1:
        with one_thread(len(gram)):
            root = lapack.dtrtri(factor(gram, ridges[0]), lower=True, overwrite_c=True)[0]
        return root.T, np.ones((1, len(gram)))
    eigenvalues, basis = np.linalg.eigh(gram)
    return basis, 1 / (eigenvalues.clip(0) + ridges[:, None])
