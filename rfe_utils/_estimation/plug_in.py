"""The paper's way to make a task from data (its section E.3)."""

import numpy as np
from numpy.typing import ArrayLike

from .._theory.spectrum import Spectrum, spectrum
from .sample_kernel import diagonalise


def plug_in_spectrum(X: ArrayLike, y: ArrayLike) -> Spectrum:
    """Take the spectrum of a sample's ReLU kernel matrix for that of the kernel itself, as the paper does.

    This treats the n rows as the whole population, so its risks are too low unless n is far above P.
    `estimate_task` has no such bias. The arguments, limits and cost are the same as there.

    Returns:
        A task with `eigenvalues` in falling order and their `weights`. Whatever part of `y` no function of
        the rows can fit, such as the differences between the targets of repeated rows, is its `noise_var`.
    """
    eigenvalues, vectors, targets = diagonalise(X, y)
    eta, amplitude = eigenvalues[::-1] / len(targets), (targets @ vectors)[::-1] / np.sqrt(len(targets))
    return spectrum(
        eta[eta > 0], amplitude[eta > 0] / np.sqrt(eta[eta > 0]), np.sum(amplitude[eta == 0] ** 2)
    )
