"""The theory's own error."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from .._theory.task import Task


def finite_size(task: Task, *, P: ArrayLike, N: ArrayLike, kappa: ArrayLike) -> Array:
    """The relative error to allow the theory at finite sizes: 1/(spare samples) + 1/(spare features).

    This is a rule of thumb, not a theorem. Chapter 3a gives its reason and tests it.
    """
    _checks.same_axes(P=P, N=N, kappa=kappa)
    b, d, _, _ = task.sums(kappa)
    spare_samples = np.asarray(P) - b
    return 1 / spare_samples + 1 / (np.asarray(N) - b - d**2 / spare_samples)
