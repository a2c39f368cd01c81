"""Run a notebook through papermill, in a kernel of this interpreter. Needs the `book` extra."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from traitlets.config import Config


def execute(notebook: Any, output: Path | None, parameters: dict[str, Any], **environment: str) -> Any:
    """Return the executed notebook. A failing cell raises papermill's error, a dead kernel RuntimeError."""

    class ThisPython(AsyncKernelManager):
        """Ignores PATH and the registered kernels, which may belong to another environment."""

        @property
        def kernel_spec(self) -> KernelSpec:
            command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
            command.append("--log-level=CRITICAL")  # a shutdown can log its own interrupt as an error
            return KernelSpec(argv=command, env=environment, language="python")

    with tempfile.TemporaryDirectory(prefix="rfe-") as folder:
        # Socket files, where they exist, since kernels that start together can pick the same TCP port.
        sockets = {} if sys.platform == "win32" else {"transport": "ipc", "ip": str(Path(folder, "kernel"))}
        return papermill.execute_notebook(
            notebook,
            output,
            parameters,
            kernel_name="python3",
            language="python",
            progress_bar=False,
            request_save_on_cell_execute=False,
            start_timeout=600,
            iopub_timeout=600,  # on a busy machine, output can trail a cell by more than the usual 4 s
            kernel_manager_class=ThisPython,
            config=Config({"KernelManager": sockets}),
        )
