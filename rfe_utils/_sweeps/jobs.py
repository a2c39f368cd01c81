"""Run one notebook through papermill. A job and its outcome are plain values, so they can cross a network."""

import logging
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from traitlets.config import Config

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


class _ThisPython(AsyncKernelManager):
    """Starts kernels with this interpreter, whatever is on PATH and whichever kernels are registered."""

    @property
    def kernel_spec(self) -> KernelSpec:
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        command.append("--log-level=CRITICAL")  # an ordinary shutdown can log its own interrupt as an error
        return KernelSpec(argv=command, env=_ONE_THREAD, language="python")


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
        # Socket files, where they exist, since kernels that start together can pick the same TCP port.
        sockets = {} if sys.platform == "win32" else {"transport": "ipc", "ip": str(Path(folder, "kernel"))}
        try:
            papermill.execute_notebook(
                source,
                executed,
                {**job.parameters, "trials": job.trials},
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=600,
                kernel_manager_class=_ThisPython,
                config=Config({"KernelManager": sockets}),
            )
            return Outcome(job, result.read_bytes())
        except papermill.PapermillExecutionError as error:
            return Outcome(job, error=f"{error.ename}: {error.evalue}", notebook=executed.read_bytes())
        except (OSError, RuntimeError) as error:
            return Outcome(job, error=f"The kernel stopped, perhaps for lack of memory: {error}")
