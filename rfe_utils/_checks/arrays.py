"""Checks on numbers and arrays."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse

from .labels import same_axis
from .memory import require_memory

Array = NDArray[np.float64]


def numbers(name: str, value: ArrayLike, *, ndim: int | None = None, infinite: bool = False) -> NDArray:
    """Return `value` as a non-empty array of real numbers, without copying or changing its type."""
    if issparse(value):
        sparse: Any = value
        require_memory(8.0 * np.prod(sparse.shape, dtype=float), f"A dense {name}", "Use fewer rows.")
        value = sparse.toarray()
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":  # integers beyond 64 bits, or a table of mixed column types
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a number or a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not values of type {array.dtype}.")
    if ndim is not None and array.ndim != ndim:
        wanted = "a single number" if ndim == 0 else f"{ndim}-dimensional"
        raise ValueError(f"{name} must be {wanted}, but has shape {array.shape}.")
    if array.size == 0:
        raise ValueError(f"{name} is empty; give at least one value.")
    extremes = np.array([array.min(), array.max()])  # finds NaN and inf without a mask as large as the data
    if np.isnan(extremes).any():
        raise ValueError(f"{name} contains NaN or a missing value; remove or replace it.")
    if not infinite and np.isinf(extremes).any():
        raise ValueError(f"{name} must be finite, but contains infinity.")
    return array


def at_least(
    name: str, value: ArrayLike, minimum: float, *, ndim: int | None = None, infinite: bool = False
) -> Array:
    """Return `value` as a new float array, none of whose entries is below `minimum`."""
    array = numbers(name, value, ndim=ndim, infinite=infinite).astype(float)
    if array.min() < minimum:
        raise ValueError(f"{name} must be at least {minimum:g}, but got {array.min():g}.")
    return array


def whole(name: str, value: ArrayLike, minimum: int = 1, *, ndim: int | None = None) -> NDArray[np.int64]:
    """Return `value` as an integer array, none of whose entries is below `minimum`."""
    array = at_least(name, value, minimum, ndim=ndim)
    if (fractions := array[array != np.rint(array)]).size:
        raise ValueError(f"{name} must be a whole number, but got {fractions[0]:g}; round it first.")
    if array.max() >= 2.0**63:
        raise ValueError(f"{name} must be below 2**63, but got {array.max():g}.")
    return np.asarray(value).astype(np.int64)


def largest_entry(name: str, array: NDArray, limit: float) -> float:
    """Return the size of the largest entry, which must be 0 or lie between 1/`limit` and `limit`."""
    largest = max(abs(float(array.min())), abs(float(array.max())))
    if largest and not 1 / limit <= largest <= limit:
        raise ValueError(
            f"{name} has entries of size {largest:g}, whose squares would overflow or vanish. "
            f"Rescale it so that its largest entry is between {1 / limit:g} and {limit:g}."
        )
    return largest


def as_list(name: str, array: NDArray) -> NDArray:
    """Return a number or a flat list as a one-dimensional array."""
    if array.ndim > 1:
        raise ValueError(f"{name} must be a number or a flat list, but has shape {array.shape}.")
    return np.atleast_1d(array)


def examples(X: ArrayLike, y: ArrayLike, names: tuple[str, str] = ("X", "y")) -> tuple[NDArray, Array]:
    """Return a matrix with one row per example, and a target or a row of targets for each."""
    same_axis(0, **{names[0]: X, names[1]: y})
    inputs, targets = numbers(names[0], X, ndim=2), numbers(names[1], y)
    if targets.ndim not in (1, 2):
        raise ValueError(f"{names[1]} must have shape (n,) or (n, C), but has shape {targets.shape}.")
    if len(inputs) != len(targets):
        sizes = f"{names[0]} has {len(inputs)} rows but {names[1]} has {len(targets)} values"
        raise ValueError(f"{sizes}; they must match.")
    return inputs, targets.astype(float)


def warn_of_kernel_matrix(X: Any, stacklevel: int) -> None:
    """Warn of inputs that are square, symmetric and largest on the diagonal, going by their first rows."""
    if not X.shape[0] == X.shape[1] > 2:
        return
    try:
        corner = numbers("X", getattr(X, "iloc", X)[:256, :256]).astype(float)
    except ValueError:  # a table with text
        return
    rounding = 1e-6 * corner.diagonal().max()
    if abs(corner - corner.T).max() < rounding and abs(corner).max() <= corner.diagonal().max() + rounding:
        warnings.warn(
            "X is square and symmetric, like a kernel matrix, but its rows are taken as inputs. If it is "
            'one, give it to estimate_task with features="precomputed"; training needs the inputs.',
            stacklevel=stacklevel + 1,
        )


def broadcast(**arrays: Array) -> tuple[Array, ...]:
    """Broadcast the arrays together, naming each shape if they do not fit."""
    try:
        return tuple(np.broadcast_arrays(*arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} has shape {array.shape}" for name, array in arrays.items())
        remedy = "For a grid, give each its own axis, as in P[:, None]."
        raise ValueError(f"The arguments do not broadcast: {shapes}. {remedy}") from None


def bag_fits(bag: NDArray, P: NDArray) -> None:
    """Refuse a bag of more samples than there are."""
    if (excess := np.max(bag - P)) > 0:
        raise ValueError(f"bag exceeds P by {excess:g}, but a member sees no sample twice; lower bag.")
