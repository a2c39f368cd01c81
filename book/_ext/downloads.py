"""Offer each chapter as a notebook that stands alone: unpaired, saying how to install, with no dead link.

The build does not know the site's address. So a link to another page leads to the notebook's first cell,
which says how to get the rest, and download.js points it at the site if that is on a server.
"""

import json
import re
from pathlib import Path

import nbformat
from docutils import nodes
from myst_parser.mdit_to_docutils.base import default_slugify
from sphinx.application import Sphinx

PREFACE = """\
### Running this chapter

This is one chapter of the book *{title}* It runs in any folder and with no network, once the book's package is
installed (Python 3.11 or newer). Run the first line in a checkout of the book's repository, and the second in this file's folder.

```bash
pip install ".[book]"
jupyter lab {name}
```

The other chapters and the manual come with the package. `rfe book my-copy --no-build` copies them to `my-copy/book`."""
LINK = re.compile(r"\]\((?P<page>[\w./-]+)\.(?P<kind>ipynb|md)(?:#(?P<section>[^)\s]+))?\)")


def standalone(app: Sphinx, source: Path) -> tuple[str, dict[str, str]]:
    """The notebook's text, and for each link in it that leaves the notebook, its address on the site."""
    notebook, links = nbformat.read(source, as_version=4), {}
    page = app.env.path2doc(str(source))

    def redirect(link: re.Match[str]) -> str:
        if link["page"] == source.stem and link["section"]:
            return f"](#{link['section']})"
        other = app.env.path2doc(str(app.env.relfn2path(f"{link['page']}.{link['kind']}", page)[1]))
        sections = app.env.metadata[other].get("myst_slugs", {})
        section = sections.get(default_slugify(link["section"] or ""))
        target = f'(#Running-this-chapter "{link[0][2:-1]}")'
        links[json.dumps(target, ensure_ascii=False)[1:-1]] = f"{link['page']}.html" + (
            f"#{section[1]}" if section else ""
        )
        return f"]{target}"

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = LINK.sub(redirect, cell.source)
    preface = PREFACE.format(title=app.config.html_title, name=source.name)
    notebook.cells.insert(0, nbformat.v4.new_markdown_cell(preface, id="running-this-chapter"))
    notebook.metadata.pop("jupytext", None)
    return nbformat.writes(notebook), links


def embed(app: Sphinx, page: str, template: str, context: dict, tree: nodes.document | None) -> None:
    """Put the download in its page, since a page on disk may not fetch a file."""
    if tree is None:
        return
    source = Path(app.env.doc2path(page))
    text, links = standalone(app, source) if source.suffix == ".ipynb" else (source.read_text("utf-8"), {})
    data = json.dumps({"name": source.name, "text": text, "links": links}).replace("<", "\\u003c")
    context["metatags"] += f'<script type="application/json" id="download">{data}</script>'


def replace_sources(app: Sphinx, error: Exception | None) -> None:
    for page in app.env.found_docs:
        copy = Path(app.outdir, "_sources", f"{page}.ipynb")
        if not error and copy.exists():
            copy.write_text(standalone(app, Path(app.env.doc2path(page)))[0], encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", embed)
    app.connect("build-finished", replace_sources)
