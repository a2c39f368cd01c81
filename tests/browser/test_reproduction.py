"""The claims hold the reproduction page and its chapters to the code. This holds them to each other."""

import re

import pytest
from browsing import SITE
from bs4 import BeautifulSoup

pytestmark = pytest.mark.usefixtures("site")


def article(path):
    """What a reader is told: the prose and the outputs, without the code."""
    main = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser").article
    for node in main.select(".cell_input, script, style"):
        node.decompose()
    return main


def decimals(text):
    text = re.sub(r"eq\. \(.*?\)", "", text)
    return {(float(digits), unit) for digits, unit in re.findall(r"(\d+\.\d+)(%?)", text)}


def test_each_decimal_of_the_reproduction_page_is_shown_in_its_chapter():
    folder, quoted = SITE / "book" / "reference", {}
    for row in article(folder / "reproduction.html").select("tr"):
        if link := row.find("a", string=re.compile(r"^chapter \d")):
            chapter = link["href"].partition("#")[0]
            quoted.setdefault(chapter, set()).update(decimals(row.select("td")[-1].text))
    assert any(quoted.values())
    missing = {
        chapter: unshown
        for chapter, numbers in quoted.items()
        if numbers and (unshown := numbers - decimals(article(folder / chapter).get_text(" ")))
    }
    assert not missing, "Quote these as the chapter prints them, or print them there."
