"""Checks on xarray arguments, whose names and labels are lost when they become NumPy arrays."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any


def same_axes(**arguments: Any) -> None:
    """Refuse xarray arguments that pairing by position would pair against their names or labels."""
    for (name, one), (other_name, other) in _labelled_pairs(arguments):
        axes = zip(one.dims[::-1], other.dims[::-1], strict=False)
        clash = any(a != b and 1 not in (one.sizes[a], other.sizes[b]) for a, b in axes)
        shared = [dim for dim in one.dims if dim in other.dims and one.sizes[dim] * other.sizes[dim] > 1]
        if clash or any(one.dims[::-1].index(dim) != other.dims[::-1].index(dim) for dim in shared):
            raise ValueError(
                f"{_dimensions(name, one, other_name, other)}, but they would be paired by position. For a "
                "grid, pass them through xr.broadcast; to pair them as they lie, pass their .values."
            )
        for dim in shared:
            _same_labels(dim, name, one, other_name, other)


def same_axis(axis: int, **arguments: Any) -> None:
    """The same for the rows or the columns alone. These must pair, so they may go by different names."""
    for (name, one), (other_name, other) in _labelled_pairs(arguments):
        if one.dims[axis] == other.dims[axis]:
            _same_labels(one.dims[axis], name, one, other_name, other)
        elif one.dims[axis] in other.dims or other.dims[axis] in one.dims:
            fault = _dimensions(name, one, other_name, other)
            raise ValueError(f"{fault}; transpose them to put the examples first.")


def trials_first(trials: Any) -> Any:
    return trials.transpose("trial", ...) if "trial" in getattr(trials, "dims", ()) else trials


def _labelled_pairs(arguments: dict[str, Any]) -> Iterator[tuple[tuple[str, Any], tuple[str, Any]]]:
    """Told by their attribute, so that xarray need not be imported."""
    labelled = [item for item in arguments.items() if isinstance(getattr(item[1], "dims", None), tuple)]
    return combinations([item for item in labelled if item[1].dims], 2)


def _dimensions(name: str, one: Any, other_name: str, other: Any) -> str:
    first, second = (", ".join(map(str, array.dims)) for array in (one, other))
    return f"{name} has the dimensions ({first}) and {other_name} has ({second})"


def _same_labels(dim: str, name: str, one: Any, other_name: str, other: Any) -> None:
    labels = [array.indexes[dim] for array in (one, other) if dim in getattr(array, "indexes", ())]
    if len(labels) == 2 and not labels[0].equals(labels[1]):
        raise ValueError(
            f"{name} and {other_name} have different labels along {dim!r}, but would be paired by position. "
            "Pass them through xr.align; to pair them as they lie, pass their .values."
        )
