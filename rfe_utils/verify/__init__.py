"""The checks that the chapters assert: statistical ones for simulations, and exact ones for algebra.

A printed **gap** is always the distance between prediction and measurement, as a share of the measurement.
"""

from ._algebra import identical, positive
from ._chance import FALSE_ALARM, agrees, at_best_ridge, margin, within
from ._examples import random_task, stored
from ._finite_size import finite_size

__all__ = [
    "FALSE_ALARM",
    "agrees",
    "at_best_ridge",
    "finite_size",
    "identical",
    "margin",
    "positive",
    "random_task",
    "stored",
    "within",
]
