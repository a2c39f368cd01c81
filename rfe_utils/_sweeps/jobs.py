"""Run one notebook through papermill. A job and its outcome are plain values, so they can cross a network."""

import logging
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import papermill

from .._execute import execute

# One thread a job: rounding then cannot depend on how many workers share the cores.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)

# papermill cannot parse an annotation such as `int | None`, and would warn of names that we have checked.
logging.getLogger("papermill").setLevel(logging.ERROR)


class Job(NamedTuple):
    sweep: str
    notebook: str  # the text of the .ipynb file
    parameters: dict[str, Any]
    trials: list[int]


class Outcome(NamedTuple):
    job: Job
    result: bytes = b""  # a result file's content
    error: str = ""
    notebook: bytes = b""  # a failed job's notebook as it ran, with the traceback


def run_job(job: Job) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="rfe-") as folder:
        source, executed, result = (Path(folder, name) for name in ("in.ipynb", "out.ipynb", "result.nc"))
        notebook = nbformat.reads(job.notebook, as_version=4)
        last_step = (
            "from rfe_utils._sweeps.in_kernel import hand_back\n\n"
            f"hand_back(globals().get('result'), {job.trials}, {str(result)!r})"
        )
        notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # new cells carry ids
        notebook.cells.append(nbformat.v4.new_code_cell(last_step))
        nbformat.write(nbformat.validator.normalize(notebook)[1], source)
        try:
            execute(source, executed, {**job.parameters, "trials": job.trials}, **_ONE_THREAD)
            return Outcome(job, result.read_bytes())
        except papermill.PapermillExecutionError as error:
            return Outcome(job, error=f"{error.ename}: {error.evalue}", notebook=executed.read_bytes())
        except (OSError, RuntimeError) as error:
            return Outcome(job, error=f"The kernel stopped, perhaps for lack of memory: {error}")
