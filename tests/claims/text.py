"""The text that a chapter's claims must hold: its Markdown, and its share of the summaries."""

import re
from pathlib import Path

import jupytext

ROOT = Path(__file__).parents[2]
SUMMARIES = [ROOT / "README.md", ROOT / "book/reference/reproduction.md"]


def paragraphs(markdown):
    """One line for each paragraph, list item, table row and block quote."""
    parts = re.split(r"\n\s*\n|\n(?=\||- |\d+\. )", re.sub(r"(?s)```.*?```", "", markdown))
    return [" ".join(part.strip().replace("\n>", "\n").split()) for part in parts]


def summary_text(chapter):
    """The parts of the README and the reproduction page whose first link is to this chapter, or to none."""
    parts = [part for path in SUMMARIES for part in paragraphs(path.read_text(encoding="utf-8"))]
    return "\n".join(p for p in parts if [*re.findall(r"/(\d\d[a-z]?)_\w+\.ipynb", p), None][0] == chapter)


def chapter_text(chapter):
    (script,) = ROOT.glob(f"book/{chapter}_*.py")
    cells, paired = (
        [(cell.cell_type, cell.source) for cell in jupytext.read(path).cells]
        for path in (script, script.with_suffix(".ipynb"))
    )
    assert cells == paired, f"{script.name} and its notebook differ; run `make sync`"
    markdown = "\n\n".join(source for kind, source in cells if kind == "markdown")
    return "\n".join([*paragraphs(markdown), summary_text(chapter)])
