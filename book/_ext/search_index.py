"""Write the book's text for search.js: an entry for each section, numbered thing and name of the API.

Sphinx's own index knows whole pages only, drops numbers and counts no word, and it fetches its excerpts,
which a page on disk may not do.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

NUMBERED = re.compile(r"(equation|figure|theorem|corollary|proposition|lemma)-(\d+(?:-\d+)?)")
CODE = nodes.literal_block | nodes.doctest_block
FORMULA = "\ue000"  # on both sides of a formula, which the search page typesets


def words(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return node.astext()
    if isinstance(node, nodes.math | nodes.math_block):
        return f"{FORMULA}{node.astext()}{FORMULA}"
    if isinstance(node, nodes.raw):
        return ""
    if isinstance(node, nodes.row):
        return " · ".join(filter(None, map(words, node.children)))
    return ("" if isinstance(node, nodes.TextElement) else " ").join(map(words, node.children))


def line(node: nodes.Node) -> str:
    return re.sub(r"[ \n]+", " ", words(node)).strip()


def own(parent: nodes.Element) -> Iterator[nodes.Element]:
    """The paragraphs, rows and code of a section or API name, without those of the ones inside it."""
    for node in parent.children:
        if isinstance(node, nodes.paragraph | nodes.row | nodes.math_block | CODE):
            yield node
        elif isinstance(node, nodes.Element) and not (
            isinstance(node, nodes.section | addnodes.desc | nodes.thead) or "cell_output" in node["classes"]
        ):
            yield from own(node)


def contents(parent: nodes.Element) -> dict[str, Any]:
    prose = [node for node in own(parent) if not isinstance(node, CODE)]
    code = " ".join(node.astext() for node in own(parent) if isinstance(node, CODE))
    text: list[str] = []
    for node in prose:  # a displayed formula goes on with the sentence before it
        text.append(
            f"{text.pop()} {line(node)}" if text and isinstance(node, nodes.math_block) else line(node)
        )
    return {
        "text": list(filter(None, text)),
        "bold": [line(bold) for node in prose for bold in node.findall(nodes.strong)],
        "code": " ".join(sorted(set(re.findall(r"[A-Za-z]\w+", code)))),
    }


def numbered(node: nodes.Element, kind: str) -> str:
    if kind == "figure":
        return line(node.next_node(descend=False, siblings=True))
    lead = node.previous_sibling() if kind == "equation" else None
    return f"{line(lead)} {line(node)}" if isinstance(lead, nodes.paragraph) else line(node)


def entries(page: nodes.document, stem: str) -> Iterator[dict[str, Any]]:
    for node in page.findall(nodes.Element):
        if isinstance(node, nodes.section) and node.parent is page:
            title = line(node[0])
            numbers = {title.partition(".")[0], stem.partition("_")[0].lstrip("0")}
            names = [f"chapter {number}" for number in sorted(numbers)] if stem[0].isdigit() else [stem]
            yield {"kind": "page", "anchor": "", "title": title, "names": names, **contents(node)}
        elif isinstance(node, nodes.section):
            yield {"kind": "section", "anchor": node["ids"][0], "title": line(node[0]), **contents(node)}
        elif isinstance(node, addnodes.desc) and node[0]["ids"]:
            anchor = node[0]["ids"][0]
            title = anchor.replace("rfe_utils.", "rfe.")
            yield {"kind": "api", "anchor": anchor, "title": title, **contents(node[-1])}
        elif node["ids"] and (match := NUMBERED.fullmatch(node["ids"][0])):
            kind, number = match[1], match[2].replace("-", ".")
            title = f"Equation ({number})" if kind == "equation" else f"{kind.title()} {number}"
            text = [numbered(node, kind)]
            yield {"kind": kind, "anchor": match[0], "title": title, "names": [title], "text": text}


def collect(app: Sphinx, page: nodes.document) -> None:
    name = app.env.docname
    app.env.metadata[name]["search"] = list(entries(page, Path(name).name))


def write(app: Sphinx, error: Exception | None) -> None:
    if not error and app.builder.format == "html":
        book = {page: app.env.metadata[page]["search"] for page in sorted(app.env.found_docs)}
        script = f"const BOOK_TEXT = {json.dumps(book, separators=(',', ':'))};"
        Path(app.outdir, "_static", "book-text.js").write_text(script, encoding="utf-8")


def add_scripts(app: Sphinx, page: str, template: str, context: dict, tree: nodes.document | None) -> None:
    if page == "search":
        for script in (app.config.mathjax_path, "book-text.js", "ranking.js", "search.js"):
            app.add_js_file(script, loading_method="defer")


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", collect, priority=900)  # once things are numbered
    app.connect("html-page-context", add_scripts)
    app.connect("build-finished", write)
