"""Random features, and the kernels that they converge to."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse.linalg import LinearOperator

from .. import _checks
from .._checks import Array
from .._checks.feature_maps import CheckedMap

# Taylor's series of √2 sin(2πu)/u in u², from the highest power. What it leaves out is below rounding.
_SINE = [2**0.5 * (-1) ** k * math.tau ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(9, -1, -1)]
_IN_CACHE = 2**14


@runtime_checkable
class FeatureMap(Protocol):
    """Any object with these two methods can be passed as `features`. It need not inherit from this class.

    It may also have `kernel(X, X_other)`: the mean, over the draw, of one feature's product at each row of
    `X` and each row of `X_other`. Without it, a forecast estimates that matrix from many features. Do not
    divide the features by √N. Each use checks the map on a few rows of the data.
    """

    def draw(self, rng: np.random.Generator, count: int, dimension: int) -> NDArray:
        """Return the parameters of `count` independent features, a row each, for inputs of `dimension`."""

    def apply(self, X: NDArray, parameters: NDArray) -> NDArray:
        """Return the features' values, with a row for each of `X` and a column for each of `parameters`."""


@dataclass(frozen=True)
class ReLU:
    """The paper's :class:`FeatureMap`: max(v·x, 0) for v ~ N(0, 2/D), with :func:`relu_kernel`."""

    def draw(self, rng: np.random.Generator, count: int, dimension: int) -> NDArray:
        directions = rng.standard_normal((count, dimension), dtype=np.float32)
        return np.multiply(directions, np.float32(np.sqrt(2 / dimension)), out=directions)

    def apply(self, X: NDArray, parameters: NDArray) -> NDArray:
        features = _projected(X, parameters, np.result_type(parameters, np.float32))
        return np.maximum(features, 0, out=features)

    def kernel(self, X: NDArray, X_other: NDArray | None = None) -> Array:
        return relu_kernel(X, X_other)


@dataclass(frozen=True)
class Fourier:
    """The :class:`FeatureMap` √2 cos(ω·x + b), with the kernel exp(−gamma ‖x − x′‖²).

    That is the kernel of scikit-learn's `RBFSampler`. For D standardised inputs, try `gamma` near 1/D.
    """

    gamma: float

    def __post_init__(self) -> None:
        if _checks.numbers("gamma", self.gamma, ndim=0) <= 0:
            raise ValueError(f"gamma must be positive, but got {self.gamma:g}; try 1/D for D inputs.")

    def draw(self, rng: np.random.Generator, count: int, dimension: int) -> NDArray:
        # The phase is the angle of two more normals, so that a longer draw begins with the shorter one.
        normals = rng.standard_normal((count, dimension + 2))
        return np.column_stack([np.sqrt(2 * self.gamma) * normals[:, 2:], np.arctan2(*normals[:, :2].T)])

    def apply(self, X: NDArray, parameters: NDArray) -> NDArray:
        # In double precision, since inputs far from 0 would lose their phase in single.
        angles = _projected(X, parameters[:, :-1], float)
        return _root_two_cosine(np.add(angles, parameters[:, -1], out=angles))

    def kernel(self, X: NDArray, X_other: NDArray | None = None) -> Array:
        left, right = _pair(X, X_other)
        same, centre = right is left, left.mean(axis=0)  # distances cancel less about the centre
        left = left - centre
        right = left if same else right - centre
        exponent = left @ right.T
        exponent -= np.einsum("ij,ij->i", left, left)[:, None] / 2
        exponent -= np.einsum("ij,ij->i", right, right) / 2
        if same:
            np.fill_diagonal(exponent, 0)
        exponent *= 2 * self.gamma
        return np.exp(np.minimum(exponent, 0, out=exponent), out=exponent)


@dataclass(frozen=True)
class Linear:
    """The :class:`FeatureMap` v·x for v ~ N(0, 1/D), with the kernel x·x′/D, whose rank is at most D.

    Infinitely many such features give plain ridge regression on the inputs, with the penalty Dλ.
    """

    def draw(self, rng: np.random.Generator, count: int, dimension: int) -> NDArray:
        return rng.standard_normal((count, dimension)) / np.sqrt(dimension)

    def apply(self, X: NDArray, parameters: NDArray) -> NDArray:
        # In double precision, since rounding to single would give more than D features a rank above D.
        return _projected(X, parameters, float)

    def kernel(self, X: NDArray, X_other: NDArray | None = None) -> Array:
        left, right = _pair(X, X_other)
        kernel = left @ right.T
        return np.divide(kernel, left.shape[1], out=kernel)


def _projected(X: NDArray | LinearOperator, directions: NDArray, dtype: DTypeLike) -> NDArray:
    """For an array, each member's columns of the result are contiguous."""
    return X @ directions.T if isinstance(X, LinearOperator) else (directions @ np.asarray(X, dtype).T).T


def _root_two_cosine(angles: Array) -> Array:
    """√2 cos, in place. NumPy's cosine takes one double at a time, and this series is four times as fast."""
    flat = angles.ravel("K")
    for start in range(0, flat.size, _IN_CACHE):
        part = flat[start : start + _IN_CACHE]
        turns = part / (2 * np.pi)
        u = 0.25 - abs(turns - np.rint(turns))  # the cosine is sin 2πu, and |u| ≤ 1/4
        square, part[:] = u * u, _SINE[0]
        for coefficient in _SINE[1:]:
            np.add(np.multiply(part, square, out=part), coefficient, out=part)
        part *= u
    return angles


Guarded = ReLU | Fourier | Linear | CheckedMap


def feature_map(features: FeatureMap | str, X: NDArray) -> Guarded:
    """The map for the inputs `X`. A reader's own is first checked, on some of their rows."""
    if isinstance(features, str):
        return named(features, X.shape[1])
    if isinstance(checked := guarded(features), CheckedMap):
        checked.require_agreement(X)
    return checked


def guarded(features: Any) -> Guarded:
    return features if type(features) in (ReLU, Fourier, Linear) else CheckedMap(features)


def named(name: str, dimension: int) -> Guarded:
    if name.lower() in ("relu", "linear"):
        return ReLU() if name.lower() == "relu" else Linear()
    if match := re.fullmatch(r"fourier(?:\(((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\))?", name.lower()):
        return Fourier(float(match[1]) if match[1] else 1 / dimension)
    message = f"features is {name!r}, but the names are relu, fourier, fourier(GAMMA) and linear."
    if name == "precomputed":
        message += " A kernel matrix can give a task, but training needs the inputs."
    raise ValueError(message)


def relu_kernel(X: ArrayLike, X_other: ArrayLike | None = None) -> Array:
    """Return the kernel of infinitely many ReLU features, ‖x‖‖x′‖ (sin θ + (π − θ) cos θ)/(πD).

    Args:
        X: Inputs of shape (n, D).
        X_other: Inputs of shape (m, D). The default is `X` itself.

    Returns:
        The kernel between each row of `X` and each row of `X_other`, of shape (n, m).
    """
    left, right = _pair(X, X_other)
    left_norm, right_norm = (np.sqrt(np.einsum("ij,ij->i", rows, rows)) for rows in (left, right))
    kernel = left @ right.T
    for start in range(0, len(kernel), 32):  # a few rows at a time, so that the temporaries stay small
        rows, first = slice(start, start + 32), start if right is left else 0  # half of a symmetric one
        dot, norms = kernel[rows, first:], np.outer(left_norm[rows], right_norm[first:])
        cosine = np.divide(dot, norms, out=np.zeros_like(dot), where=norms > 0).clip(-1, 1)
        angular = np.sqrt(1 - cosine**2) + np.arccos(-cosine) * cosine
        dot[:] = strip = norms * angular / (np.pi * left.shape[1])
        if right is left:
            kernel[first:, rows] = strip.T
    return kernel


def _pair(X: ArrayLike, X_other: ArrayLike | None) -> tuple[Array, Array]:
    """A kernel's two arguments, checked and in double precision. They stay one array if they were."""
    _checks.same_axis(-1, X=X, X_other=X_other)
    left = _checks.numbers("X", X, ndim=2)
    right = left if X_other is None or X_other is X else _checks.numbers("X_other", X_other, ndim=2)
    if left.shape[1] != right.shape[1]:
        raise ValueError(f"X has {left.shape[1]} columns but X_other has {right.shape[1]}; they must match.")
    needed = 8 * (len(left) * len(right) + left.size + right.size)
    _checks.require_memory(needed, f"The kernel of {len(left):,} rows of X", "Use fewer rows.")
    doubles = left.astype(float, copy=False)
    return doubles, doubles if right is left else right.astype(float, copy=False)
