"""Run the chapters side by side, one a core, while Sphinx reads the pages that are ready.

MyST-NB would run each as it reads it. Here it is handed the executed notebook, and judges its output as usual.
Nothing is kept from one build to the next, so no output can be stale.

RFE_EXECUTED may name a folder that `pytest --keep-outputs` has just filled. The chapters are then taken from it.
"""

import os
from multiprocessing.pool import ThreadPool
from pathlib import Path

import nbformat
from joblib import cpu_count
from myst_nb.core.config import NbParserConfig
from nbclient import NotebookClient
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

WIDGET = "application/vnd.jupyter.widget-view+json"
MOST_KERNELS = 8  # each holds its own arrays
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


def execute(path: Path, settings: NbParserConfig) -> nbformat.NotebookNode:
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook,
        timeout=settings.execution_timeout,
        allow_errors=settings.execution_allow_errors,
        startup_timeout=600,
        iopub_timeout=600,  # on a busy machine, output can trail a cell by more than the usual 4 s
        record_timing=False,
        store_widget_state=False,
        extra_arguments=["--log-level=ERROR"],  # or each kernel warns that its local port is not encrypted
        resources={"metadata": {"path": path.parent}},
    ).execute(env={**os.environ, **ONE_THREAD})
    return notebook


def with_outputs(path: Path, settings: NbParserConfig) -> str:
    folder = os.environ.get("RFE_EXECUTED")
    notebook = nbformat.read(Path(folder, path.name), as_version=4) if folder else execute(path, settings)
    for cell in notebook.cells:
        if "outputs" in cell:  # a page has no kernel, and shows an explorer's stored sliders
            cell.outputs = [output for output in cell.outputs if WIDGET not in output.get("data", {})]
    notebook.metadata.setdefault(settings.metadata_key, {})["execution_mode"] = "off"
    return nbformat.writes(notebook)


def start(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    settings = env.mystnb_config
    paths = {page: Path(env.doc2path(page)) for page in pages}
    chapters = [
        page
        for page, path in paths.items()
        if path.suffix == ".ipynb" and not any(map(path.match, settings.execution_excludepatterns))
    ]
    if settings.execution_mode != "force" or not chapters:
        return
    # Unlike an executor's, these threads do not hold up the exit after an error or Ctrl-C.
    pool = ThreadPool(min(cpu_count(), MOST_KERNELS))
    runs = {page: pool.apply_async(with_outputs, (paths[page], settings)) for page in chapters}
    pages.sort(key=lambda page: page in runs)

    def hand_over(app: Sphinx, page: str, source: list[str]) -> None:
        try:
            source[0] = runs.pop(page).get() if page in runs else source[0]
        except Exception as error:
            raise SphinxError(f"{paths[page]} failed.\n{error}") from None

    app.connect("source-read", hand_over)
    app.connect("build-finished", lambda *_: pool.terminate())


def setup(app: Sphinx) -> None:
    app.connect("env-before-read-docs", start)
