"""Fold an exercise's solution as one: its prose, then the code that checks it.

In a notebook these are two cells, a `<details>` in Markdown and a code cell tagged `hide-cell`.
"""

import re

from docutils import nodes
from sphinx.application import Sphinx

OPENING = re.compile(r"<details>(?=\s*<summary>Solution</summary>)")


def fold_solutions(app: Sphinx, page: nodes.document) -> None:
    for raw in page.findall(nodes.raw):
        if OPENING.match(raw.astext()):
            raw[:] = [nodes.Text(OPENING.sub('<details class="solution">', raw.astext()))]
    for cell in list(page.findall(nodes.container)):
        if cell.get("hide_mode") != "all":
            continue
        closing = cell.previous_sibling()
        if isinstance(closing, nodes.raw) and closing.astext().strip() == "</details>":
            del cell["hide_mode"]
            cell["classes"].remove("tag_hide-cell")
            cell.parent.remove(closing)
            cell.parent.insert(cell.parent.index(cell) + 1, closing)
        else:
            cell["prompt_show"], cell["prompt_hide"] = "Show the solution", "Hide the solution"


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", fold_solutions)
