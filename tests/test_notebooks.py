import re
from pathlib import Path

import jupytext
import pytest

BOOK = Path(__file__).parents[1] / "book"
CHAPTERS = sorted({path.with_suffix("") for path in BOOK.glob("[0-9]*.*")})
SWEEPS = sorted({path.with_suffix("") for kind in ("py", "ipynb") for path in BOOK.glob(f"sweeps/*.{kind}")})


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
