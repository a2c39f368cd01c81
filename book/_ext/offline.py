"""Keep the built book from reaching for a remote kernel."""

from docutils import nodes
from sphinx.application import Sphinx


def drop_thebe(app: Sphinx, page: str, template: str, context: dict, tree: nodes.document | None) -> None:
    # Its bundled script also throws an error on every page.
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes}".lower()
    ]


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", drop_thebe, priority=900)
