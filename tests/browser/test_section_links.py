import re

import jupytext
from browsing import ROOT


def prose(path):
    cells = jupytext.read(path).cells if path.suffix == ".ipynb" else []
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown") or path.read_text()


def test_every_link_to_a_chapters_section_is_spelt_as_jupyterlab_names_the_heading():
    links = [
        (page.parent / (chapter or page.name), section)
        for page in [*ROOT.glob("book/*.ipynb"), *ROOT.glob("book/reference/*.md")]
        for chapter, section in re.findall(r"\]\(([\w./]+\.ipynb)?#([^)]+)\)", prose(page))
        if chapter or page.suffix == ".ipynb"
    ]
    headings = {chapter: re.findall(r"^#+ (.*)", prose(chapter), re.M) for chapter, _ in links}
    wrong = [
        link for link in links if link[1] not in [title.replace(" ", "-") for title in headings[link[0]]]
    ]
    assert links and wrong == []
