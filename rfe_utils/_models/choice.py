"""From the argument `features` to a map that can be trusted."""

import re

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from .. import _validate
from .._validate import Array
from .features import FeatureMap, Fourier, ReLU

CHECKED_ROWS = 16
_BATCHES = 64
_FALSE_ALARM = 1e-7
_RARE = 0.01  # of the kernel's diagonal: a product that is seldom non-zero shows too little of its scatter


def feature_map(features: FeatureMap | str, X: NDArray) -> FeatureMap:
    """The map for the inputs `X`. A reader's own is first held to its kernel, on some of their rows."""
    if isinstance(features, str):
        return named(features, X.shape[1])
    if type(features) in (ReLU, Fourier):
        return features
    if isinstance(features, type) or not isinstance(features, FeatureMap):
        raise ValueError(
            "features must be a name, or an object such as rfe.ReLU() with the methods draw, apply and "
            f"kernel, but got {features!r}."
        )
    own = _OwnMap(features)
    _require_agreement(own, X[:: -(-len(X) // CHECKED_ROWS)])
    return own


def named(name: str, dimension: int) -> FeatureMap:
    if name.lower() == "relu":
        return ReLU()
    if match := re.fullmatch(r"fourier(?:\(((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\))?", name.lower()):
        return Fourier(float(match[1]) if match[1] else 1 / dimension)
    hint = " A kernel matrix can give a task, but training needs the inputs." * (name == "precomputed")
    raise ValueError(f"features is {name!r}, but the names are relu, fourier and fourier(GAMMA).{hint}")


class _OwnMap:
    """Gives a reader's map its inputs in double precision, and checks all that it returns."""

    def __init__(self, features: FeatureMap) -> None:
        self.features = features

    def draw(self, rng: np.random.Generator, count: int, dimension: int) -> NDArray:
        drawn = self.features.draw(rng, count, dimension)
        if not isinstance(drawn, np.ndarray) or drawn.shape[:1] != (count,):
            raise ValueError(f"features.draw must return one array with a row for each of {count} features.")
        return drawn

    def apply(self, X: NDArray, parameters: NDArray) -> NDArray:
        shape = len(X), len(parameters)
        if not len(X):
            return np.empty(shape)
        return _checked("features.apply", self.features.apply(X.astype(float), parameters), shape)

    def kernel(self, X: NDArray, X_other: NDArray) -> Array:
        kernel = self.features.kernel(X.astype(float), X_other.astype(float))
        return _checked("features.kernel", kernel, (len(X), len(X_other)))


def _checked(name: str, value: ArrayLike, shape: tuple[int, int]) -> Array:
    array = _validate.numbers(f"The result of {name}", value)
    if array.shape != shape:
        raise ValueError(f"{name} must return an array of shape {shape}, but returned {array.shape}.")
    return array.astype(float)


def _require_agreement(features: FeatureMap, X: NDArray) -> None:
    """Refuse a map whose features' mean products are further from its kernel than chance allows."""
    rng, count = np.random.default_rng(0), int(np.clip(2**16 // X.shape[1], 128, 1024))
    kernel = features.kernel(X, X)
    batches = (features.apply(X, features.draw(rng, count, X.shape[1])) for _ in range(_BATCHES))
    products = np.array([batch @ batch.T / count for batch in batches])
    mean, error = products.mean(axis=0), products.std(axis=0, ddof=1) / np.sqrt(_BATCHES)
    scale = np.sqrt(abs(kernel.diagonal()))
    allowed = stdtrit(_BATCHES - 1, 1 - _FALSE_ALARM / kernel.size) * error + _RARE * np.outer(scale, scale)
    excess = abs(mean - kernel) - allowed
    if excess.flat[worst := excess.argmax()] > 0:
        raise ValueError(
            f"features disagrees with its own kernel: for one pair of rows, the mean product of "
            f"{_BATCHES * count:,} features is {mean.flat[worst]:.4g} ± {error.flat[worst]:.1g}, but kernel "
            f"gives {kernel.flat[worst]:.4g}. Make the two match, and do not divide the features by √N."
        )
