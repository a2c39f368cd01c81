"""Checks on a feature map of the reader's own: on what it returns, and that it agrees with its kernel."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from .arrays import Array, numbers

CHECKED_ROWS = 16
_BATCHES = 64
_FALSE_ALARM = 1e-7
_RARE = 0.01  # of the kernel's diagonal: a product that is seldom non-zero shows too little of its scatter


class CheckedMap:
    """Gives a reader's map its inputs in double precision, and checks all that it returns."""

    def __init__(self, features: Any) -> None:
        self.features = features
        names = ["draw", "apply", "kernel"] if self.has_kernel else ["draw", "apply"]
        if isinstance(features, type) or not all(callable(getattr(features, name, None)) for name in names):
            raise ValueError(
                "features must be a name, or an object such as rfe.ReLU() with the methods draw, apply and, "
                f"if it is known, kernel, but got {features!r}."
            )

    @property
    def has_kernel(self) -> bool:
        return getattr(self.features, "kernel", None) is not None

    def require_agreement(self, X: NDArray) -> None:
        """Refuse a map whose features' mean products are further from its kernel than chance allows."""
        X = X[:: -(-len(X) // CHECKED_ROWS)]
        rng, count = np.random.default_rng(0), int(np.clip(2**16 // X.shape[1], 128, 1024))
        if not self.has_kernel:
            return self._require_one_law(X, rng, count)
        kernel = self.kernel(X, X)
        batches = (self.apply(X, self.draw(rng, count, X.shape[1])) for _ in range(_BATCHES))
        products = np.array([batch @ batch.T / count for batch in batches])
        mean, error = products.mean(axis=0), products.std(axis=0, ddof=1) / np.sqrt(_BATCHES)
        scale = np.sqrt(abs(kernel.diagonal()))
        chance = stdtrit(_BATCHES - 1, 1 - _FALSE_ALARM / kernel.size) * error
        excess = abs(mean - kernel) - chance - _RARE * np.outer(scale, scale)
        if excess.flat[worst := excess.argmax()] > 0:
            raise ValueError(
                f"features disagrees with its own kernel: for one pair of rows, the mean product of "
                f"{_BATCHES * count:,} features is {mean.flat[worst]:.4g} ± {error.flat[worst]:.1g}, but "
                f"kernel gives {kernel.flat[worst]:.4g}. Make them match; do not divide the features by √N. "
                "If the kernel is unknown, leave it out or set kernel = None."
            )

    def _require_one_law(self, X: NDArray, rng: np.random.Generator, count: int) -> None:
        """With no kernel to compare, the features' sizes must at least not depend on how many are drawn."""
        from scipy.stats import ks_2samp

        few, many = (
            np.hstack([abs(self.apply(X, self.draw(rng, size, X.shape[1]))).mean(axis=0) for size in sizes])
            for sizes in ([2] * 2 * _BATCHES, [count] * 2)
        )
        # The margin keeps rounding from telling equal sizes apart.
        larger = ks_2samp(few, 1.01 * many, alternative="less", method="asymp")
        smaller = ks_2samp(1.01 * few, many, alternative="greater", method="asymp")
        if min(larger.pvalue, smaller.pvalue) < _FALSE_ALARM:
            raise ValueError(
                f"features have a mean size of {few.mean():.3g} when 2 are drawn, and of {many.mean():.3g} "
                f"when {count:,} are. Draw each on its own, and do not divide the features by √N."
            )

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
    array = numbers(f"The result of {name}", value)
    if array.shape != shape:
        raise ValueError(f"{name} must return an array of shape {shape}, but returned {array.shape}.")
    return array.astype(float)
