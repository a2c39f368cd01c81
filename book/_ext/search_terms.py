"""Let search find what Sphinx's own index misses: numbered things, pages by name, and American spellings."""

import re
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.search import js_index

# A rule that makes a non-word, such as "noize", does no harm: nobody searches for it.
AMERICAN = {
    r"(?<=\w{2}[iy])s(?=e[drs]?s?$|ing$|ations?$|able$)": "z",
    r"(?<=\w{3})our": "or",
    r"(?<=\w{2}[tb])re(?=s?$)": "er",
    r"(?<=\w{2}[tb])r(?=ed$|ing$)": "er",
    r"(?<=\w{2}e)ll(?=ed$|ing$)": "l",
    r"^grey": "gray",
    r"^licence": "license",
    r"^maths$": "math",
    r"^artefact": "artifact",
}
NUMBERED = re.compile(r"(equation|figure|theorem|corollary|proposition|lemma)-(\d+(?:-\d+)?)")


def add_spellings(app: Sphinx, page: nodes.document) -> None:
    words = set(re.findall(r"[a-z]+", page.astext().lower()))
    others = {re.sub(british, american, word) for word in words for british, american in AMERICAN.items()}
    if others - words:
        page += nodes.meta(name="keywords", content=", ".join(sorted(others - words)))


def targets(app: Sphinx) -> Iterator[tuple[str, str, str, list[str]]]:
    """Each thing with a name of its own: its page, its anchor, what to call it, and what a reader may type."""
    for label, (page, anchor) in app.env.get_domain("std").anonlabels.items():
        if match := NUMBERED.fullmatch(label):
            kind, number = match[1], match[2].replace("-", ".")
            if kind == "equation":
                words, forms = ("", "eq ", "eq. ", "equation "), (number, f"({number})")
                yield page, anchor, f"Equation ({number})", [word + form for word in words for form in forms]
            else:
                short = [f"fig {number}", f"fig. {number}"] if kind == "figure" else []
                yield page, anchor, f"{kind.title()} {number}", [f"{kind} {number}", *short]
    for page in app.env.found_docs:
        name = Path(page).name
        number = name.partition("_")[0].lstrip("0")
        yield page, "", "", [f"chapter {number}" if name[0].isdigit() else name]


def add_targets(app: Sphinx, error: Exception | None) -> None:
    """Sphinx drops the numbers in a query, but ranks an index entry that matches it whole above all else."""
    path = Path(app.outdir, "searchindex.js")
    if error or not path.exists():
        return
    index = js_index.loads(path.read_text(encoding="utf-8"))
    for page, anchor, name, queries in targets(app):
        row = index["docnames"].index(page)
        if name:  # a row of its own, so that the hit bears the thing's name
            index["docnames"].append(page)
            index["filenames"].append(index["filenames"][row])
            index["titles"].append(f"{index['titles'][row]} > {name}")
            row = len(index["titles"]) - 1
        for query in queries:
            index["indexentries"].setdefault(query, []).append([row, anchor, True])
    path.write_text(js_index.dumps(index), encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", add_spellings)
    app.connect("build-finished", add_targets)
