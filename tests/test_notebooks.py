import ast
import dis
import re
from collections import Counter
from pathlib import Path

import jupytext
import pytest

BOOK = Path(__file__).parents[1] / "book"
CHAPTERS = sorted({path.with_suffix("") for path in BOOK.glob("[0-9]*.*")})
SWEEPS = sorted({path.with_suffix("") for kind in ("py", "ipynb") for path in BOOK.glob(f"sweeps/*.{kind}")})
LONGEST_CELL = 16  # lines, not counting blank ones


def content(path):
    return [(cell.cell_type, cell.source, cell.metadata.get("tags")) for cell in jupytext.read(path).cells]


@pytest.mark.parametrize("stem", CHAPTERS + SWEEPS, ids=lambda stem: stem.name)
def test_pair_agrees_and_has_parameters_and_no_outputs(stem):
    script, notebook = stem.with_suffix(".py"), stem.with_suffix(".ipynb")
    assert content(script) == content(notebook), "run `make sync`, which copies the .py to the .ipynb"
    assert not any(cell.get("outputs") for cell in jupytext.read(notebook).cells), "run `make sync`"
    assert sum("parameters" in (tags or []) for _, _, tags in content(script)) == 1


@pytest.mark.parametrize("stem", CHAPTERS, ids=lambda stem: stem.name)
def test_chapter_has_nothing_that_jupyterlab_would_show_raw(stem):
    prose = "\n".join(source for kind, source, _ in content(stem.with_suffix(".py")) if kind == "markdown")
    assert not re.findall(r"^```\{|^:::|\{[a-z:]+\}`|^\(.*\)=$|\$\$ \(", prose, re.MULTILINE)


def cells(stem, kind):
    return [cell for cell in jupytext.read(stem.with_suffix(".py")).cells if cell.cell_type == kind]


def rebound(sources):
    """The global names that two cells bind. An explorer, or a cell run again, would see the later value."""
    stores = [
        {
            step.argval
            for step in dis.get_instructions(source)
            if step.opname in ("STORE_NAME", "STORE_GLOBAL")
        }
        for source in sources
    ]
    counts = Counter(name for names in stores for name in names - {"_"})
    return sorted(name for name, count in counts.items() if count > 1)


def test_rebinding_is_noticed_in_every_form_and_only_there():
    assert rebound(
        ["a = b = c = d = 1", "for a in []: pass", "def b(): pass", "c += 1", "[d for d in []]"]
    ) == [*"abc"]


@pytest.mark.parametrize("stem", CHAPTERS, ids=lambda stem: stem.name)
class TestAChapter:
    def test_binds_each_name_in_one_cell(self, stem):
        assert rebound([cell.source for cell in cells(stem, "code")]) == []

    def test_opens_with_its_question_what_it_needs_and_what_it_teaches(self, stem):
        first, *_ = jupytext.read(stem.with_suffix(".py")).cells
        assert first.cell_type == "markdown" and "?" in first.source.partition("\n")[2]
        # The first chapter's first screen is for its chart, so there these follow it.
        opening = " ".join(cells(stem, "markdown")[stem == CHAPTERS[0]].source.split())
        assert "**You need**" in opening and "**You will learn**" in opening

    def test_shows_short_cells_that_assign_one_thing_a_line(self, stem):
        for cell in cells(stem, "code"):
            if not {"hide-input", "remove-input"} & set(cell.metadata.get("tags", [])):
                assert sum(map(bool, cell.source.splitlines())) <= LONGEST_CELL, cell.source
                assignments = [
                    node for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Assign)
                ]
                packed = [
                    a
                    for a in assignments
                    if isinstance(a.targets[0], ast.Tuple) and isinstance(a.value, ast.Tuple)
                ]
                assert not packed, cell.source

    def test_follows_each_exercise_with_folded_prose_and_then_silent_code(self, stem):
        everything = jupytext.read(stem.with_suffix(".py")).cells
        exercises = [i for i, cell in enumerate(everything) if re.search(r"(?m)^\*\*\d\.\*\* ", cell.source)]
        assert len(exercises) == (0 if stem == CHAPTERS[0] else 2)
        for number, at in enumerate(exercises, 1):
            prose, code = everything[at + 1 : at + 3]
            assert re.fullmatch(
                r"(?s)<details>\n<summary>Solution</summary>\n\n.{150,}\n\n</details>", prose.source
            )
            assert (
                code.source.startswith(f"# Solution {number}, checked in code\n") and "assert" in code.source
            )
            assert code.metadata["tags"] == ["hide-cell"] and "print(" not in code.source

    def test_shows_its_parameters_and_links_to_the_next_chapter(self, stem):
        (parameters,) = [
            cell for cell in cells(stem, "code") if "parameters" in cell.metadata.get("tags", [])
        ]
        assert "jupyter" not in parameters.metadata and "hide-input" not in parameters.metadata["tags"]
        for following in CHAPTERS[CHAPTERS.index(stem) + 1 :][:1]:
            assert f"({following.name}.ipynb)" in cells(stem, "markdown")[-1].source
