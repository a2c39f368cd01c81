"""The `data` parameter of a sweep: the name of a built-in data set, or a file."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .dataset import Dataset, digits
from .images import cifar10, mnist

BUILT_IN: dict[str, Callable[..., Dataset]] = {"cifar10": cifar10, "digits": digits, "mnist": mnist}
ARRAYS = ("X", "y", "X_test", "y_test")


def load_dataset(source: str | os.PathLike[str], *, classes: int = 2) -> Dataset:
    """Return a :class:`Dataset`: a built-in one by name, or your own from a file.

    Args:
        source: `"mnist"`, `"cifar10"`, `"digits"`, or a file saved by
            `np.savez(path, X=..., y=..., X_test=..., y_test=...)`.
        classes: 2 or 10, for a built-in data set. A file's targets are used as they are.
    """
    if isinstance(source, str) and source in BUILT_IN:
        return BUILT_IN[source](classes=classes)
    if classes != 2:
        raise ValueError("classes is for the built-in data sets. Leave it out, and save y as one-hot rows.")
    require_data_file(source := Path(os.path.expanduser(source)))
    remedy = "Save four arrays of numbers with np.savez(path, X=..., y=..., X_test=..., y_test=...)."
    try:
        with open(source, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            if missing := [name for name in ARRAYS if name not in arrays]:
                raise ValueError(f"It has no {', '.join(missing)}.")
            return Dataset(*(arrays[name] for name in ARRAYS))
    except (MemoryError, PermissionError) as error:
        raise ValueError(f"Cannot read {source}: {error}. Check its size and its rights.") from None
    except Exception as error:  # zipfile and NumPy can raise nearly anything on a damaged header
        raise ValueError(f"Cannot use {source}: {str(error).rstrip('.')}. {remedy}") from None


def require_data_file(path: Path) -> None:
    if not os.path.isfile(path):
        raise ValueError(f"data must be {', '.join(BUILT_IN)} or a file, and there is no file {path}.")
