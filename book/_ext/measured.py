"""Roles that quote a figure from where it was measured, so that a reference page cannot go stale.

{printed}`06 tuned risk` is the rest of the line that chapter 6 printed after "tuned risk:", up to any bracket.
{minutes}`figure2-* task-*` is the processor time recorded in those stored results.
"""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxRole

import rfe_utils as rfe

logger = logging.getLogger(__name__)


class Quotation(nodes.inline):
    """A placeholder, filled in once every chapter has run."""


class Printed(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[Any]]:
        return [Quotation(self.text)], []


class Minutes(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[Any]]:
        folder, seconds = Path(self.env.srcdir, "book", "results"), 0.0
        for pattern in self.text.split():
            if not (files := list(folder.glob(f"{pattern}.nc"))):
                logger.warning(f"no stored result is named {pattern}", location=self.get_location())
            seconds += sum(
                job["cpu_seconds"] for file in files for job in rfe.load_result(file).attrs["jobs"]
            )
        return [nodes.Text(f"{seconds / 60:.1f}")], []


def fill_quotations(app: Sphinx, page: nodes.document, page_name: str) -> None:
    for quotation in list(page.findall(Quotation)):
        number, label = quotation.rawsource.split(maxsplit=1)
        lines = [
            line.removeprefix(f"{label}: ").split(" (")[0]
            for chapter in app.env.found_docs
            if chapter.startswith(f"book/{number}_")
            for block in app.env.get_doctree(chapter).findall(nodes.literal_block)
            if "stream" in block["classes"]
            for line in block.astext().splitlines()
            if line.startswith(f"{label}: ")
        ]
        if not lines:
            logger.warning(f"chapter {number} printed no line that starts {label!r}", location=page_name)
        quotation.parent.replace(quotation, nodes.Text(lines[0] if lines else ""))


def setup(app: Sphinx) -> None:
    app.add_role("printed", Printed())
    app.add_role("minutes", Minutes())
    app.connect("doctree-resolved", fill_quotations)
