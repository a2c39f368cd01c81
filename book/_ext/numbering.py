r"""Number and link equations, figures and theorems that are written as plain Markdown.

Directives and roles would show as raw text in JupyterLab. So a chapter writes `\tag{3.2}` in an equation,
starts a caption with `**Figure 3.1.**` and a quoted theorem with `**Theorem 4.1`, and cites them in words.
A repeated number, a citation of a missing one, or a figure without a caption fails the build.
"""

import re
from itertools import groupby

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util import logging

logger = logging.getLogger(__name__)

NUMBER = r"[1-9]\d?\.\d+"
TAG = re.compile(rf"\\tag\{{({NUMBER})\}}")
FIGURE = re.compile(rf"Figure\s{NUMBER}")
STATEMENT = re.compile(rf"(?:Theorem|Corollary)\s{NUMBER}|(?:Proposition|Lemma)\s\d+")
WORK = re.compile(r"([A-Z][\w-]+).*?(\d{4})", re.DOTALL)  # the first author, and the year
CITATION = re.compile(rf"((?<!\S)\({NUMBER}\)|{FIGURE.pattern}|{STATEMENT.pattern})")


def label_of(name: str) -> str:
    """The anchor of "(3.2)", "Figure 3.1" or "Theorem 4.1"."""
    return nodes.make_id(f"equation {name}" if name.startswith("(") else name)


def register(app: Sphinx, node: nodes.Element, name: str) -> None:
    label, labels = label_of(name), app.env.get_domain("std")
    if label in labels.anonlabels:
        logger.warning(f"{name} is defined twice", location=node)
    node["ids"].insert(0, label)
    labels.note_hyperlink_target(label, app.env.docname, label)


def number_equations(app: Sphinx, page: nodes.document) -> None:
    for equation in list(page.findall(nodes.math_block)):
        if tag := TAG.search(equation.astext()):
            equation[:] = [nodes.Text(TAG.sub("", equation.astext()))]
            equation["number"] = tag[1]
            register(app, equation, f"({tag[1]})")


def number_figures(app: Sphinx, page: nodes.document) -> None:
    """Tie each cell that draws a picture to the caption after it, whose first sentence is the alt text."""
    for cell in page.findall(lambda node: isinstance(node, nodes.container) and "cell" in node["classes"]):
        if not (images := list(cell.findall(nodes.image))):
            continue
        caption = cell.next_node(descend=False, siblings=True)
        if not (name := caption and FIGURE.match(caption.astext())):
            logger.warning("a figure needs a caption after it, starting **Figure n.m.**", location=cell)
            continue
        register(app, cell, name[0])
        caption["classes"].append("figure-caption")
        sentence = re.split(r"(?<!\beq)(?<!\beqs)\.\s", caption.astext()[name.end() + 1 :].strip())[0]
        for image in images:
            image["alt"] = " ".join(sentence.replace("\\", "").split())


def number_statements(app: Sphinx, page: nodes.document) -> None:
    for quote in page.findall(nodes.block_quote):
        if name := STATEMENT.match(quote.astext()):
            register(app, quote, name[0])


def number_works(app: Sphinx, page: nodes.document) -> None:
    if app.env.docname.endswith("bibliography"):
        for entry in page.findall(nodes.paragraph):
            if entry.next_node(nodes.reference) or isinstance(entry.parent, nodes.list_item):
                register(app, entry, " ".join(WORK.search(entry.astext()).groups()))


def link_works(app: Sphinx, page: nodes.document) -> None:
    """A notebook can link only to a section of the bibliography. A page goes to the first work that it names."""
    for link in list(page.findall(addnodes.pending_xref)):
        if "bibliography" in link["reftarget"] and (work := WORK.match(link.astext())):
            link.replace_self(citation(app, " ".join(work.groups()), link.astext()))


def link_citations(app: Sphinx, page: nodes.document) -> None:
    for prose in list(page.findall(lambda node: isinstance(node, nodes.paragraph | nodes.emphasis))):
        pieces: list[nodes.Node] = []
        # MyST ends a piece of text at each line of the source, which may fall within a citation.
        for is_text, group in groupby(prose.children, lambda node: isinstance(node, nodes.Text)):
            run = list(group)
            parts = CITATION.split("".join(run)) if is_text else []
            linked = [citation(app, part) if at % 2 else nodes.Text(part) for at, part in enumerate(parts)]
            pieces += linked if is_text else run
        prose[:] = pieces


def citation(app: Sphinx, name: str, text: str = "") -> addnodes.pending_xref:
    target = {"refdomain": "std", "reftype": "ref", "reftarget": label_of(name), "refdoc": app.env.docname}
    return addnodes.pending_xref(
        "", nodes.inline(name, text or name), refexplicit=True, refwarn=True, **target
    )


def setup(app: Sphinx) -> None:
    for step in (
        number_equations,
        number_figures,
        number_statements,
        number_works,
        link_works,
        link_citations,
    ):
        app.connect("doctree-read", step)
