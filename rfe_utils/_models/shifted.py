"""Solve one Gram matrix at many ridges in under half the time of its eigendecomposition."""

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal, lapack

from .._validate import Array
from .ridge import solve_shifted

_SMALLEST = 64  # below this size the eigendecomposition is the faster
_MAX_CONDITION = 1e12


def solve(gram: Array, right_side: Array, ridges: Array) -> Array:
    """`solve_shifted`, by gram = QTQᵀ with T tridiagonal: T + λI is then solved in linear time for each λ.

    A matrix near to singular goes to `solve_shifted`, which can leave out its null space.
    """
    size = len(gram)
    if size < _SMALLEST:
        return solve_shifted(gram, right_side, ridges)
    packed, diagonal, off_diagonal, scales, _ = lapack.dsytrd(gram.T, lower=True, lwork=32 * size)
    (smallest,) = eigvalsh_tridiagonal(diagonal, off_diagonal, select="i", select_range=(0, 0))
    if smallest * _MAX_CONDITION <= diagonal.sum():
        return solve_shifted(gram, right_side, ridges)
    reflectors = np.asfortranarray(packed[1:, :-1])

    def times_Q(columns: Array, transpose: str) -> Array:
        """Q is a product of Householder reflections, none of which touches the first row."""
        workspace = 64 * (columns.shape[1] + 65)
        rest = lapack.dormqr("L", transpose, reflectors, scales, columns[1:], workspace)[0]
        return np.vstack([columns[:1], rest])

    # The systems for all ridges, end to end and uncoupled, make one tridiagonal system.
    solutions = lapack.dptsv(
        (diagonal + ridges[:, None]).ravel(),
        np.tile(np.append(off_diagonal, 0), ridges.size)[:-1],
        np.tile(times_Q(right_side[:, None], "T"), (ridges.size, 1)),
    )[2]
    return times_Q(solutions.reshape(ridges.size, size).T, "N")
