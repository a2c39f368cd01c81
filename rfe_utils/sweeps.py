"""What a sweep's notebook calls on its parameters."""

from typing import Any

import numpy as np

from ._checks.arrays import whole


def as_lists(**parameters: Any) -> list[list[Any]]:
    """Return each parameter as a list: `K=4` gives `[4]`, and `trials=3` the trial numbers `[0, 1, 2]`."""
    lists = []
    for name, value in parameters.items():
        if isinstance(value, str) and value.startswith("["):
            raise ValueError(f"{name} is text. Give papermill a list with -y '{name}: {value}', not with -p.")
        if name == "trials" and np.ndim(value) == 0:
            value = range(whole(name, value))
        lists.append(np.ravel(value).tolist())
    return lists
