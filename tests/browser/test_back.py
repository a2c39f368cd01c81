"""After Back, a page agrees with itself. Firefox keeps it as it was; headless Chromium loads it afresh."""

import json

import pytest
from browsing import PHONE, SITE, settle, visit, wait_until

pytestmark = pytest.mark.usefixtures("site")

# Scripts do the reader's part, since Playwright can find no element on a page that Firefox has kept.
MOVE = """([which, stop]) => {
    const slider = document.querySelectorAll('.explorer input')[which];
    slider.value = stop ?? slider.max;
    slider.dispatchEvent(new Event('input', {bubbles: true}));
}"""
SHOWN = """() => {
    const root = document.querySelector('.explorer');
    const all = (selector, read) => [...root.querySelectorAll(selector)].map(read);
    return {
        handles: all('input', slider => slider.valueAsNumber),
        numbers: all('output', number => number.textContent),
        curves: all('.explorer-curve', path => path.getAttribute('d')),
    };
}"""


def go_back(page, start):
    page.wait_for_url(lambda address: address != start)
    page.evaluate("history.back()")
    here = f"location.href === {json.dumps(start)} && document.readyState === 'complete'"
    wait_until(page, {"the page is back": here})
    settle(page)


def shown_at(page, handles):
    for move in enumerate(handles):
        page.evaluate(MOVE, list(move))
    return page.evaluate(SHOWN)


def test_handles_numbers_and_chart_agree_and_the_next_move_changes_one_slider(browser):
    with visit(browser, "book/01_opening") as (page, _):
        page.evaluate("addEventListener('unload', () => {})")  # no browser keeps such a page
        start, first = page.url, page.evaluate(SHOWN)
        for slider in page.locator(".explorer").first.locator("input").all():
            slider.press("End")
        right = page.evaluate(SHOWN)
        assert len(right["handles"]) == 2 and right["curves"] != first["curves"]
        page.evaluate("window.kept = true")
        page.locator("a.right-next").click()
        go_back(page, start)

        assert not page.evaluate("window.kept")
        back = page.evaluate(SHOWN)
        assert back == right
        page.evaluate(MOVE, [0, 0])
        moved = page.evaluate(SHOWN)
        assert moved["numbers"][0] != back["numbers"][0] and moved["numbers"][1] == back["numbers"][1]
        assert moved == shown_at(page, [0, back["handles"][1]])


def test_folds_stay_open_the_menu_is_shut_and_the_theme_is_the_latest(browser):
    folds = "[...document.querySelectorAll('article details')].map(fold => fold.open)"
    with visit(browser, "book/02_model", viewport=PHONE) as (page, _):
        page.locator("article summary").last.click()
        start, left = page.url, page.evaluate(folds)
        assert any(left) and not all(left)
        page.locator(".primary-toggle:visible").click()
        page.locator("nav.bd-links a:visible", has_text="Bibliography").click()
        page.wait_for_url("**/bibliography.html")
        page.locator(".theme-switch-button:visible").first.click()
        assert page.evaluate("document.documentElement.dataset.theme") == "dark"
        go_back(page, start)
        assert page.evaluate(folds) == left
        assert page.evaluate("document.documentElement.dataset.theme") == "dark"
        assert not page.evaluate("document.querySelector('dialog[open]')")


def test_the_search_box_holds_the_query_whose_hits_are_shown(browser):
    hits = "[...document.querySelectorAll('#search-results li > a')].map(link => link.href)"
    with visit(browser, f"{(SITE / 'search.html').as_uri()}?q=entry") as (page, _):
        page.get_by_text("Show more").click()
        start, before = page.url, page.evaluate(hits)
        page.locator("main input[type=search]").fill("xyzzy")
        page.keyboard.press("Enter")
        go_back(page, start)
        assert page.evaluate("document.querySelector('main input[type=search]').value") == "entry"
        assert page.evaluate(hits) == before


def test_the_place_is_kept_on_a_phone_although_formulas_are_fitted_later(browser):
    top = "document.querySelector('#where-it-stops-holding').getBoundingClientRect().top"
    with visit(browser, "book/07_overparameterized", viewport=PHONE) as (page, _):
        page.evaluate("addEventListener('unload', () => {})")
        # Once the sliders have moved, the legend may take more lines.
        shown_at(page, [None] * page.locator(".explorer input").count())
        page.evaluate(f"scrollBy({{top: {top} - 100, behavior: 'instant'}})")
        start, left = page.url, page.evaluate(top)
        page.evaluate("document.querySelector('a.right-next').click()")
        go_back(page, start)
        assert page.evaluate(top) == pytest.approx(left, abs=20)
