"""Checks on arguments, by kind. Every refusal is a ValueError that names the argument."""

from .arrays import (
    Array,
    as_list,
    at_least,
    bag_fits,
    broadcast,
    examples,
    numbers,
    warn_of_kernel_matrix,
    whole,
)
from .files import explained, require_file
from .labels import same_axes, same_axis, trials_first
from .memory import require_memory

__all__ = [
    "Array",
    "as_list",
    "at_least",
    "bag_fits",
    "broadcast",
    "examples",
    "explained",
    "numbers",
    "require_file",
    "require_memory",
    "same_axes",
    "same_axis",
    "trials_first",
    "warn_of_kernel_matrix",
    "whole",
]
