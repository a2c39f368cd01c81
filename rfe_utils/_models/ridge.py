"""The one ridge solver. Weights have a column for each ridge and, within that, for each target."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import blas, cho_solve, cholesky, eigvalsh_tridiagonal, lapack

from .. import _checks
from .._checks import Array
from .threads import one_thread

Span = tuple[int, int]  # a range of feature columns

_CHOLESKY_RIDGE = 1e-10  # as a share of the trace; above it, rounding in a null space is harmless
_SMALLEST_TRIDIAGONAL = 64  # below this size the eigendecomposition is the faster
_MAX_CONDITION = 1e12
NARROW = 2048  # up to this width a Gram matrix is cheap to copy


def ridge_path(features: ArrayLike, y: ArrayLike, ridge: ArrayLike) -> Array:
    """Minimise ‖y − features · w‖² + λ‖w‖² for each λ, from one factorisation.

    Args:
        features: Shape (P, N). For the book's λ, divide the features by √N first.
        y: Targets of shape (P,) or (P, C).
        ridge: One λ or a flat list. At 0 the result is the least-squares solution of least norm, in which
            singular values as small as the features' rounding count as 0.

    Returns:
        The weights, of shape (N,) for one ridge and (N, ridges) for a list. C targets add a last axis.
    """
    design, targets = _checks.examples(features, y, names=("features", "y"))
    ridges = _checks.at_least("ridge", ridge, 0, infinite=True)
    weights = fit(design, targets, _checks.as_list("ridge", ridges))
    return weights.reshape(-1, *ridges.shape, *targets.shape[1:])


class Unresolved(ArithmeticError):
    """The answer depends on eigenvalues that are lost in the rounding of a Gram matrix."""


def fit(design: NDArray, y: Array, ridges: Array) -> Array:
    """The weights for features that are held whole."""
    strict, design = is_double(design), design.astype(float, copy=False)
    try:
        if design.shape[1] <= design.shape[0]:
            return solve((design.T @ design).T, design.T @ y, ridges, strict=strict)
        return design.T @ solve((design @ design.T).T, y, ridges, strict=strict)
    except Unresolved:
        return by_singular_values(design, y, ridges)


def is_double(features: NDArray) -> bool:
    """A Gram matrix keeps half of the digits of double precision, which is all that single precision has."""
    return features.dtype != np.float32


def by_singular_values(design: Array, y: Array, ridges: Array) -> Array:
    """Slower than a Gram matrix, but it resolves singular values down to rounding, and not its root."""
    left, singular, right = np.linalg.svd(design, full_matrices=False)
    rank = np.count_nonzero(singular > singular[0] * _rounding(max(design.shape)))
    projected = singular[:rank, None] * (left[:, :rank].T @ y.reshape(len(y), -1))
    return _shrunk(right[:rank].T, singular[:rank] ** 2, projected, ridges)


class Moments:
    """For features F that arrive in blocks of rows: Fᵀy, and the lower triangle of FᵀF within each span."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.grams = {(start, stop): np.zeros((stop - start,) * 2, order="F") for start, stop in set(spans)}
        self.cross = np.zeros(())

    def add(self, features: NDArray, y: Array) -> None:
        features = features[:, : max(stop for _, stop in self.grams)].astype(float, copy=False)
        self.cross = self.cross + features.T @ y
        for (start, stop), gram in self.grams.items():
            own = features[:, start:stop]
            if stop - start <= NARROW:  # NumPy's product lets other threads run, and SciPy's is in place
                gram += (own.T @ own).T
            else:
                blas.dsyrk(1.0, own, beta=1.0, c=gram, trans=1, lower=1, overwrite_c=1)

    def __add__(self, other: Moments) -> Moments:
        total = Moments(())
        total.grams = {span: gram + other.grams[span] for span, gram in self.grams.items()}
        total.cross = self.cross + other.cross
        return total


def solve(gram: Array, right_side: Array, ridges: Array, *, strict: bool = False) -> Array:
    """(gram + λI)⁻¹ right_side, by the cheapest factorisation that is safe. Reads only the lower triangle.

    Eigenvalues that are lost in rounding count as 0. If that could matter, `strict` raises `Unresolved`.
    """
    columns = right_side.reshape(len(gram), -1)
    with one_thread(size := len(gram)):
        if ridges.size == 1 and _CHOLESKY_RIDGE * gram.trace() < ridges[0] < np.inf:
            return cho_solve((factor(gram.copy(order="F"), ridges[0]), True), columns, check_finite=False)
        if size >= _SMALLEST_TRIDIAGONAL and (found := _by_tridiagonal(gram, columns, ridges)) is not None:
            return found
    eigenvalues, vectors = np.linalg.eigh(gram)
    if strict and eigenvalues[0] + ridges.min() < eigenvalues[-1] / _MAX_CONDITION:
        raise Unresolved
    # The null space adds nothing to the weights, and keeping it would amplify rounding at a small ridge.
    null = np.searchsorted(eigenvalues, eigenvalues[-1] * _rounding(len(gram)), "right")
    return _shrunk(vectors[:, null:], eigenvalues[null:], vectors[:, null:].T @ columns, ridges)


def _rounding(size: int) -> float:
    """The relative error of factorising a matrix of this size."""
    return 4 * np.finfo(float).eps * size**0.5


def _shrunk(vectors: Array, eigenvalues: Array, projected: Array, ridges: Array) -> Array:
    """vectors · (eigenvalues + λ)⁻¹ · projected, for each λ."""
    filtered = projected[:, None] / (eigenvalues[:, None] + ridges)[..., None]
    return vectors @ filtered.reshape(len(eigenvalues), ridges.size * projected.shape[1])


def factor(gram: Array, shift: float) -> NDArray:
    """The lower Cholesky factor of gram + shift · I. `gram` may be overwritten."""
    gram[np.diag_indices_from(gram)] += shift
    return cholesky(gram, lower=True, overwrite_a=True, check_finite=False)


def _by_tridiagonal(gram: Array, columns: Array, ridges: Array) -> Array | None:
    """Write gram = QTQᵀ, and solve T + λI in linear time for each λ. None if `gram` is nearly singular."""
    size = len(gram)
    packed, diagonal, off_diagonal, scales, _ = lapack.dsytrd(gram, lower=True, lwork=32 * size)
    (smallest,) = eigvalsh_tridiagonal(diagonal, off_diagonal, select="i", select_range=(0, 0))
    if smallest * _MAX_CONDITION <= diagonal.sum():
        return None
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
        np.tile(times_Q(columns, "T"), (ridges.size, 1)),
    )[2]
    return times_Q(solutions.reshape(ridges.size, size, -1).swapaxes(0, 1).reshape(size, -1), "N")
