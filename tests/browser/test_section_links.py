import re

import jupytext
from browsing import ROOT

PATTERNS = ["*.md", "book/*.ipynb", "book/sweeps/*.ipynb", "book/reference/*.md"]


def prose(path):
    if path.suffix == ".ipynb":
        text = "\n".join(cell.source for cell in jupytext.read(path).cells if cell.cell_type == "markdown")
    else:
        text = path.read_text(encoding="utf-8")
    return re.sub(r"^ *```.*?^ *```", "", text, flags=re.S | re.M)


def anchors(path):
    """JupyterLab takes a heading's text as it is shown, with a hyphen for each space."""
    return [title.replace("`", "").replace(" ", "-") for title in re.findall(r"^#+ (.*)", prose(path), re.M)]


def test_every_link_to_a_section_is_spelt_as_jupyterlab_names_the_heading():
    links = [
        (page, (page.parent / (other or page.name)).resolve(), section)
        for pattern in PATTERNS
        for page in ROOT.glob(pattern)
        for other, section in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", prose(page))
    ]
    headings = {target: anchors(target) for target in {target for _, target, _ in links}}
    wrong = [
        f"{page.name} links to {target.name}#{section}, which is none of {headings[target]}"
        for page, target, section in links
        if section not in headings[target]
    ]
    assert {target.suffix for target in headings} == {".md", ".ipynb"}
    assert not wrong, "\n".join(wrong)


def test_no_link_is_a_bare_anchor():
    """JupyterLab looks for such a heading in every open tab, and may find it in a hidden one."""
    pages = [page for pattern in PATTERNS[1:] for page in ROOT.glob(pattern)]
    assert [page.name for page in pages if "](#" in prose(page)] == []


def test_a_cited_work_is_linked_by_its_section():
    cited = r"\[[^]]*\d{4}[^]]*\]\(reference/bibliography.md\)"
    assert [link for page in ROOT.glob(PATTERNS[1]) for link in re.findall(cited, prose(page))] == []


def test_no_text_calls_an_explorers_chart_left_or_right():
    """A phone stacks them. A figure is one picture, so its caption may."""
    sides = r"\((?:left|right)\)|\b[Oo]n the (?:left|right)\b|\b(?:left|right) (?:panel|chart)"
    for page in ROOT.glob(PATTERNS[1]):
        cells = jupytext.read(page).cells
        for before in (cells[at - 1] for at, cell in enumerate(cells) if "= Explorer(" in cell.source):
            about = re.search(r"(?s)\bexplorer\b.*", before.source)
            assert not (about and re.search(sides, " ".join(about[0].split()))), page.name
