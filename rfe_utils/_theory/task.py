"""What the theory needs to know about a learning problem."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _validate
from .._validate import Array


class Sums(NamedTuple):
    """The four sums through which a task enters the risk, with q = η/(η + κ) for each mode.

    Attributes:
        b: Σ q², the paper's Df₂.
        d: Σ q(1 − q), so that Df₁ = b + d.
        U: Σ w̄²η (1 − q)² + σ², the power left unlearned, noise included.
        V: Σ w̄²η q(1 − q).
    """

    b: Array
    d: Array
    U: Array
    V: Array


class Task(ABC):
    """A kernel, a target and a noise level, as the theory sees them.

    Make one with `spectrum`, `power_law` or `estimate_task`.
    """

    noise_var: float  # U at κ = 0
    _rank: float  # Df₁ at κ = 0
    _trace: float  # Σ η

    def sums(self, kappa: ArrayLike) -> Sums:
        """Return the four sums at each positive, finite `kappa`, as arrays of its shape."""
        values = _validate.at_least("kappa", kappa, np.finfo(float).tiny)
        return Sums(*(total.reshape(values.shape) for total in self._sums(values.ravel())))

    @abstractmethod
    def _sums(self, kappa: Array) -> Sums:
        """The four sums at a flat array of κ."""

    @abstractmethod
    def _kappa_floor(self, size: Array) -> Array:
        """A positive κ at which Df₁ exceeds `size`, or is as good as the rank if it never does.

        Raises ValueError if the task cannot answer for min(P, N) = `size`.
        """

    def _slack(self, size: Array, kappa: Array) -> Array:
        """`size` − Df₁(κ), for flat arrays."""
        sums = self._sums(kappa)
        return size - sums.b - sums.d
