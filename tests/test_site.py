"""Open the built book over file:// in a real browser, with every outside request blocked."""

import os
import re
import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build" / "html"
PAGES = [*re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text()), "genindex", "search"]
BROWSER = next(filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None)
PHONE = {"width": 375, "height": 700}

DRAWN = """root => [...root.querySelectorAll('.scatterlayer path')]
    .map(path => path.getAttribute('d') + path.getAttribute('transform')).join()"""
BROKEN_FORMULAS = """() => [...document.querySelectorAll('.math')]
    .filter(math => !math.querySelector('mjx-container')
        || math.querySelector('mjx-merror, [style*="color: red"]'))
    .map(math => math.textContent)"""
PROSE = """() => {
    const article = document.querySelector('main').cloneNode(true);
    article.querySelectorAll('pre, code, script, .math, .cell').forEach(node => node.remove());
    return article.textContent;
}"""


@pytest.fixture(scope="module")
def browser():
    if not BROWSER or not SITE.exists():
        reason = "the site tests need " + ("`make book` first" if BROWSER else "Chromium or Chrome on PATH")
        (pytest.fail if os.environ.get("RFE_REQUIRE_SITE") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@contextmanager
def visit(browser, path, **options):
    """A page, and the list of what has gone wrong on it so far."""
    with browser.new_context(**options) as context:
        page, faults = context.new_page(), []
        context.route(re.compile(r"^(?!file:)"), lambda route: route.abort())
        page.on("requestfailed", lambda request: faults.append(f"request: {request.url}"))
        page.on("pageerror", lambda error: faults.append(f"script: {error}"))
        page.on(
            "console", lambda message: message.type == "error" and faults.append(f"console: {message.text}")
        )
        page.goto(path.as_uri())
        page.evaluate("() => window.MathJax?.startup?.promise")
        yield page, faults


@cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text(encoding="utf-8")))


def dead_links(page):
    for link in map(urlparse, set(page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)"))):
        path = Path(url2pathname(link.path))
        if link.scheme == "file" and (
            not path.exists() or link.fragment and link.fragment not in anchors(path)
        ):
            yield f"link: {link.geturl()}"


def dead_sliders(page):
    for explorer in page.locator(".explorer").all():
        if not (sliders := explorer.locator("input[type=range]").all()):
            yield "slider: none was made"
        for slider in sliders:
            before = explorer.evaluate(DRAWN)
            slider.press("ArrowLeft" if slider.input_value() == slider.get_attribute("max") else "ArrowRight")
            if explorer.evaluate(DRAWN) == before:
                yield f"slider: {slider.get_attribute('aria-label')}"


def faults_of(browser, path):
    with visit(browser, path, viewport=PHONE) as (page, faults):
        faults += [f"formula: {text}" for text in page.evaluate(BROKEN_FORMULAS)]
        faults += [f"formula: {text}" for text in re.findall(r"\$.{0,30}", page.evaluate(PROSE))]
        faults += [*dead_links(page), *dead_sliders(page)]
        if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
            faults.append("layout: wider than a phone")
        return faults


@pytest.mark.parametrize("name", PAGES)
def test_page_is_sound(browser, name):
    assert faults_of(browser, SITE / f"{name}.html") == []


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("formula", r'<span class="math">\(\bm{x}\)</span>'),
        ("formula", r'<span class="math">\(\frac{x\)</span>'),
        ("link", '<a href="#nowhere">x</a>'),
        ("script", "<script>missing()</script>"),
        ("request", '<img src="http://127.0.0.1:9/blocked.png">'),
        ("slider", "<script>addEventListener('input', event => event.stopPropagation(), true)</script>"),
    ],
)
def test_each_kind_of_fault_is_noticed(browser, tmp_path, kind, damage):
    opening = SITE / "book" / "01_opening.html"
    html = opening.read_text(encoding="utf-8").replace("<head>", f'<head><base href="{opening.as_uri()}">')
    (tmp_path / "page.html").write_text(html.replace("</article>", f"{damage}</article>"), encoding="utf-8")
    assert any(fault.startswith(kind) for fault in faults_of(browser, tmp_path / "page.html"))


def test_search_finds_a_chapter(browser):
    with visit(browser, SITE / "search.html") as (page, faults):
        page.locator("main input[type=search]").fill("entry fee")
        page.keyboard.press("Enter")
        page.locator("#search-results a", has_text="No free lunch").first.click()
        expect(page.locator("article h1").first).to_contain_text("No free lunch")
        assert not [fault for fault in faults if not fault.startswith("request: file:")]  # left unloaded


def test_menu_opens_on_a_phone_and_the_notebook_can_be_downloaded(browser):
    with visit(browser, SITE / "book" / "01_opening.html", viewport=PHONE) as (page, _):
        assert page.locator("a.btn-download-source-button[href$='01_opening.ipynb']").count() == 1
        page.locator(".primary-toggle:visible").click()
        page.locator("nav.bd-links a:visible", has_text="The model").click()
        expect(page.locator("article h1").first).to_contain_text("The model")


def test_charts_follow_the_theme(browser):
    with visit(browser, SITE / "book" / "01_opening.html") as (page, _):
        title = page.locator(".explorer .xtitle")
        light = title.evaluate("text => text.style.fill")
        page.evaluate("document.documentElement.dataset.theme = 'dark'")
        expect(title).not_to_have_css("fill", light)
        # A light card behind the chart would hide its light text.
        expect(page.locator(".text_html:has(.explorer)")).to_have_css("background-color", "rgba(0, 0, 0, 0)")
