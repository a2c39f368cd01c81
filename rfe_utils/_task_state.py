"""A task as plain values, which is how both a pickle and a task file hold it."""

from typing import Any

from ._estimation.estimate import EstimatedTask
from ._estimation.leave_one_out import RowMeans
from ._estimation.margins import Margins
from ._theory.power_law import PowerLaw, power_law
from ._theory.spectrum import Spectrum, checked_spectrum
from ._theory.task import Task


def task_state(task: Task) -> dict[str, Any]:
    state: dict[str, Any]
    if isinstance(task, EstimatedTask):
        margins = task._margins and task._margins._asdict()
        state = {"rows": task.rows, "power": task.power, "means": task._means._asdict(), "margins": margins}
    elif isinstance(task, Spectrum):
        state = {"eigenvalues": task.eigenvalues, "weights": task.weights, "noise_var": task.noise_var}
    elif isinstance(task, PowerLaw):
        state = {"alpha": task.alpha, "r": task.r, "noise_var": task.noise_var}
    else:
        raise ValueError(
            "To be saved, task must come from spectrum, power_law or estimate_task, "
            f"but is a {type(task).__name__}."
        )
    return state | {"signs": task._signs}


def task_from_state(state: dict[str, Any]) -> Task:
    if "means" in state:
        margins = state["margins"] and Margins(**state["margins"])
        means = RowMeans(**state["means"])
        return EstimatedTask(state["rows"], state["power"], means, state["signs"], margins)
    if "eigenvalues" in state:
        return checked_spectrum(**state)
    return power_law(state["alpha"], state["r"], noise_var=state["noise_var"])
