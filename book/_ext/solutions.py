"""Label a wholly folded cell as what it is in this book: the solution of an exercise."""

from docutils import nodes
from sphinx.application import Sphinx


def label_solutions(app: Sphinx, page: nodes.document) -> None:
    for cell in page.findall(nodes.container):
        if cell.get("hide_mode") == "all":
            cell["prompt_show"], cell["prompt_hide"] = "Show the solution", "Hide the solution"


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", label_solutions)
