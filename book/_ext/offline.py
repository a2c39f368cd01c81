"""Make the built book work from a folder: explorers without a kernel, and scripts from installed packages."""

import os
import shutil
from importlib.resources import files
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

from rfe_utils.explorer import STATIC_FLAG

EXPLORER_SCRIPTS = ["plotly.min.js", "explorer.js"]


def prepare(app: Sphinx) -> None:
    os.environ[STATIC_FLAG] = "1"  # the notebooks' kernels inherit it
    static = Path(app.outdir) / "_static"
    static.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(str(files("plotly") / "package_data" / "plotly.min.js"), static / "plotly.min.js")


def choose_scripts(app: Sphinx, page: str, template: str, context: dict, tree: nodes.document | None) -> None:
    # Thebe would start a remote kernel, and its bundled script throws an error on every page.
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes}".lower()
    ]
    if 'class="explorer"' in context.get("body", ""):
        for script in EXPLORER_SCRIPTS:
            app.add_js_file(script, loading_method="defer")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", prepare)
    app.connect("html-page-context", choose_scripts, priority=900)
