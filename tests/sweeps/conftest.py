import nbformat
import papermill
import pytest
from readers_project import Project
from sweep_tools import run_cells

from rfe_utils._sweeps import jobs


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "my {grid}").mkdir()
    return Project(folder)


@pytest.fixture
def no_kernel(monkeypatch):
    """Runs a job's cells in this process, all but the first step, which would change the process for good."""

    def execute(source, executed, parameters, **_):
        notebook = nbformat.read(source, 4)
        notebook.cells = [cell for cell in notebook.cells if "in_kernel.begin(" not in cell.source]
        try:
            run_cells(nbformat.writes(notebook), parameters)
        except (AssertionError, ValueError) as error:
            nbformat.write(notebook, executed)
            raise papermill.PapermillExecutionError(0, 0, "", type(error).__name__, str(error), []) from None

    monkeypatch.setattr(jobs, "execute", execute)
