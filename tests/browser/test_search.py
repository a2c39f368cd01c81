import re
from urllib.parse import quote

import pytest
from browsing import CHAPTERS, SITE, in_chromium, visit
from playwright.sync_api import expect

pytestmark = pytest.mark.usefixtures("site")

FIRST_HITS = """queries => queries.map(query => {
    const [page, , anchor] = Search._performSearch(...Search._parseQuery(query)).at(-1) ?? [];
    return page + anchor;
})"""


def hits(page):
    expect(page.locator("#search-results .search-summary")).to_contain_text("Search finished")
    return page.eval_on_selector_all(
        "#search-results li > a", "links => links.map(a => a.getAttribute('href'))"
    )


def search(browser, query):
    return visit(browser, f"{(SITE / 'search.html').as_uri()}?q={quote(query)}")


def test_search_finds_a_chapter(browser):
    with visit(browser, "search") as (page, faults):
        page.locator("main input[type=search]").fill("entry fee")
        page.keyboard.press("Enter")
        page.locator("#search-results a", has_text="No free lunch").first.click()
        expect(page.locator("article h1").first).to_contain_text("No free lunch")
        assert not [fault for fault in faults if not fault.startswith("request: file:")]  # left unloaded


def test_the_first_hit_for_a_theorem_leads_to_it(browser):
    with search(browser, "Theorem 5.1") as (page, _):
        first = page.locator("#search-results li > a").first
        expect(first).to_contain_text("Theorem 5.1")
        first.click()
        expect(page.locator("blockquote", has_text="Theorem 5.1").first).to_be_in_viewport()


@in_chromium
def test_every_numbered_thing_and_named_page_is_its_own_first_hit(browser):
    right = {"reproduction": "book/reference/reproduction", "chapter 6": "book/06_no_free_lunch"}
    for chapter in CHAPTERS:
        html = (SITE / "book" / f"{chapter}.html").read_text(encoding="utf-8")
        for anchor, kind, number in re.findall(
            r'id="((equation|figure|theorem|corollary|lemma|proposition)-([\d-]+))"', html
        ):
            forms = ["({})", "eq. ({})", "Equation {}"] if kind == "equation" else [kind.title() + " {}"]
            right |= {form.format(number.replace("-", ".")): f"book/{chapter}#{anchor}" for form in forms}
    assert {"Figure 3.2", "(3.2)", "Lemma 1"} < set(right)
    with search(browser, "ridge") as (page, _):
        hits(page)
        assert dict(zip(right, page.evaluate(FIRST_HITS, list(right)), strict=True)) == right


@pytest.mark.parametrize(
    ("american", "british"), [("renormalized", "renormalised"), ("normalizations", "normalisations")]
)
@in_chromium
def test_an_american_spelling_finds_what_the_british_one_does(browser, american, british):
    found = {}
    for word in (american, british):
        with search(browser, word) as (page, _):
            found[word] = {link.split("#")[0] for link in hits(page)}
    assert (
        found[american]
        >= {link for link in found[british] if re.search(rf"\b{british}", (SITE / link).read_text())}
        != set()
    )
