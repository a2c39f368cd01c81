"""One symbol, one meaning: each symbol of a displayed formula has one row on the notation page."""

from collections import Counter

import pytest

from . import prose
from .tex import CONSTANTS, parse, spelling
from .text import ROOT, chapter_text

CHAPTERS = sorted(path.name.split("_")[0] for path in ROOT.glob("book/[0-9]*.py"))
WORDS = {*CONSTANTS, "I", "O", "Normal", "noise", "tail", "test_error"}


def symbols(tex):
    """Each as its letter and any subscript that is not an index. A prime marks a second of the same kind."""
    for name in parse(tex).find_data("name"):
        letter, subscript = spelling(name.children[0])
        is_index = set(subscript) <= set("-ijktZ")
        subscript = subscript.removesuffix("j")
        yield letter.removesuffix("_prime"), "" if is_index or letter in ("Df", "tf") else subscript


def listed():
    rows = (ROOT / "book/reference/notation.md").read_text(encoding="utf-8").splitlines()
    first_cells = [row.split("|")[1] for row in rows if row.startswith("| $")]
    names = [
        [tex for tex in prose.INLINE.findall(cell) if not tex.startswith(r"\sim")] for cell in first_cells
    ]
    return Counter(symbol for row in names for symbol in {each for tex in row for each in symbols(tex)})


def test_no_symbol_has_two_rows():
    assert [symbol for symbol, rows in listed().items() if rows > 1] == []


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_displayed_symbol_has_a_row(chapter):
    used = {symbol for tex in prose.DISPLAY.findall(chapter_text(chapter)) for symbol in symbols(tex.strip())}
    assert {symbol for symbol in used - set(listed()) if symbol[0] not in WORDS} == set()
