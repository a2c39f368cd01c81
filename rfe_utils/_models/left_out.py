"""Ridge regression's residual on each row when it is solved without that row: eq. (10.1)."""

import numpy as np
from scipy.linalg import lapack

from .._checks import Array
from .ridge import factor


class LeftOut:
    """One member at several ridges, from the lower triangle of FᵀF, which may be overwritten, and FᵀY."""

    def __init__(self, gram: Array, cross: Array, ridges: Array) -> None:
        # The inverse of gram + λI is basis · diag(gains) · basisᵀ.
        if ridges.size == 1:
            self.basis, self.gains = _inverse_root(gram, ridges[0]).T, np.ones((len(gram), 1))
        else:
            eigenvalues, self.basis = np.linalg.eigh(gram)
            self.gains = 1 / (eigenvalues.clip(0)[:, None] + ridges)
        self.amplitudes = self.gains[..., None] * (self.basis.T @ cross)[:, None]

    def weights(self) -> Array:
        """By feature, ridge and target."""
        return np.tensordot(self.basis, self.amplitudes, 1)

    def residuals(self, F: Array, Y: Array) -> Array:
        """By row, ridge and target, for any of the training rows."""
        rotated = F @ self.basis
        leverage = rotated**2 @ self.gains
        return (Y[:, None] - np.tensordot(rotated, self.amplitudes, 1)) / (1 - leverage)[..., None]


def wide_left_out(F: Array, Y: Array, ridge: float) -> tuple[Array, Array]:
    """The weights and the residuals of a member with more features than rows, from the kernel form."""
    root = _inverse_root(F @ F.T, ridge)
    dual = root.T @ (root @ Y)
    return F.T @ dual, dual / np.einsum("ij,ij->j", root, root)[:, None]


def _inverse_root(gram: Array, ridge: float) -> Array:
    return lapack.dtrtri(factor(gram, ridge), lower=True, overwrite_c=True)[0]
