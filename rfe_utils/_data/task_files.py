"""Tasks on disk. A task file is a result file whose trials each hold one task, so a sweep can write one."""

import os
import zlib
from typing import Any

import numpy as np
import xarray as xr

from .._estimation.leave_one_out import RowMeans
from .._estimation.margins import Margins
from .._task_state import task_from_state, task_state
from .._theory.task import Task
from .atomic import replacing
from .results import TASK_FORMAT_VERSION, encode_flat, load_result

_FIELDS = {
    "spectrum": ("eigenvalues", "weights", "noise_var"),
    "power_law": ("alpha", "r", "noise_var"),
    "estimate": ("rows", "power", *RowMeans._fields),
}


def save_task(task: Task, path: str | os.PathLike[str]) -> None:
    """Write a :class:`Task` to `path`, by convention a `.nc` file. It is replaced whole or not at all.

    An estimated task takes 11 kB whatever its sample, or 38 kB with labels ±1. It keeps no row.

    Example:
        >>> import rfe_utils as rfe
        >>> rfe.save_task(rfe.power_law(1.5, 0.5), "task.nc")
        >>> rfe.load_task("task.nc")
        <task: infinite power law, alpha=1.5, r=0.5, noise_var=0>
    """
    state = task_state(task)
    values = state | state.get("means", {})
    kind = next(kind for kind, names in _FIELDS.items() if names[0] in values)
    arrays = {name: np.array([values[name]], dtype=float) for name in _FIELDS[kind]}
    arrays["checksum"] = np.array(_checksums(list(arrays.values())))
    arrays |= {name: array[None] for name, array in (state.get("margins") or {}).items()}
    dims = "trial", "entry", "level"
    stored = xr.Dataset({name: (dims[: array.ndim], array) for name, array in arrays.items()})
    attrs = {"task": kind} if state["signs"] is None else {"task": kind, "signs": state["signs"]}
    try:
        with replacing(path) as draft:
            draft.write_bytes(encode_flat(stored, TASK_FORMAT_VERSION, attrs, layout={}))
    except OSError as error:
        raise ValueError(str(error)) from None


def load_task(path: str | os.PathLike[str]) -> Task:
    """Return the :class:`Task` that :func:`save_task` or the sweep notebook `task` wrote.

    A sweep's file holds an estimate from each of several samples of one size. They are averaged.
    """
    try:
        stored = load_result(path)
    except ValueError as error:
        raise ValueError(f"{error} (`save_task` writes task files in the same format.)") from None
    if (kind := str(stored.attrs.get("task"))) not in _FIELDS:
        raise ValueError(f"{path} holds no task; `load_result` opens the results of other sweeps.")
    try:
        return _task(kind, stored)
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"Cannot use {path}: {str(error).rstrip('.')}. Write it again.") from None


def _task(kind: str, stored: xr.Dataset) -> Task:
    arrays = [stored[name].transpose("trial", ...).values for name in _FIELDS[kind] if name in stored]
    if len(arrays) < len(_FIELDS[kind]) or not np.array_equal(stored.get("checksum", []), _checksums(arrays)):
        raise ValueError("It is corrupt, since its numbers do not match their checksum.")
    if kind != "estimate" and stored.sizes["trial"] > 1:
        raise ValueError(f"It holds {stored.sizes['trial']} tasks, and only estimates can be averaged.")
    if kind == "estimate":
        state = _averaged(stored, *arrays)
    else:
        state = {name: array[0] for name, array in zip(_FIELDS[kind], arrays, strict=True)}
    return task_from_state(state | {"signs": stored.attrs.get("signs")})


def _averaged(stored: xr.Dataset, rows: Any, power: Any, *columns: Any) -> dict[str, Any]:
    """Pool the samples' rows. Their ridges differ slightly, which matters only to second order."""
    if np.ptp(rows):
        raise ValueError(f"Only estimates from equal numbers of rows can be averaged, but these have {rows}.")
    means, weight = RowMeans(*columns), (power / power.mean())[:, None] if power.any() else 1
    means = means._replace(error=means.error * weight, cross=means.cross * weight)
    margins = None
    if "rates" in stored and stored["rates"].notnull().all():
        margins = {name: stored[name].mean("trial").values for name in Margins._fields}
    pooled = RowMeans(*np.mean(means, axis=1))._asdict()
    return {"rows": int(rows[0]), "power": float(power.mean()), "means": pooled, "margins": margins}


def _checksums(arrays: list[Any]) -> list[float]:
    """The CRC-32 of each trial's numbers, as a float, since netCDF 3 has no unsigned integers."""
    trials = (np.hstack(trial).astype("<f8") for trial in zip(*arrays, strict=False))
    return [float(zlib.crc32(numbers.tobytes())) for numbers in trials]
