"""Resolve links to sections as JupyterLab spells them, with the heading's capitals: `#Unequal-ridges`."""

from typing import Any

from docutils import nodes
from myst_parser.mdit_to_docutils.base import default_slugify
from myst_parser.mdit_to_docutils.transforms import ResolveAnchorIds
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform


class SlugifyLinks(SphinxTransform):
    default_priority = ResolveAnchorIds.default_priority - 1

    def apply(self, **kwargs: Any) -> None:
        for link in self.document.findall(addnodes.pending_xref):
            if link.get("reftargetid"):
                link["reftargetid"] = default_slugify(link["reftargetid"])
        for link in self.document.findall(nodes.reference):
            if link.get("id_link"):  # within the page
                link["refuri"] = "#" + default_slugify(link["refuri"])


def setup(app: Sphinx) -> None:
    app.add_transform(SlugifyLinks)
