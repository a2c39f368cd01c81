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
