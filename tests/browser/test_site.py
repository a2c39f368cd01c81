"""Every page of the built book, over file:// and on the narrowest phone."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from browsing import PAGES, PHONE, SITE, chosen, in_chromium, unfold, visit

pytestmark = pytest.mark.usefixtures("site")

DRAWN = """root => [...root.querySelectorAll('.explorer-curve')]
    .map(path => path.getAttribute('d')).join()"""
BROKEN_FORMULAS = """() => [...document.querySelectorAll('.math')]
    .filter(math => !math.querySelector('mjx-container')
        || math.querySelector('mjx-merror, [style*="color: red"]'))
    .map(math => math.textContent)"""
PROSE = """() => {
    const article = document.querySelector('main').cloneNode(true);
    article.querySelectorAll('pre, code, script, .math, .cell').forEach(node => node.remove());
    return article.textContent;
}"""
WIDE_FORMULAS = """() => [...document.querySelectorAll('div.math')]
    .filter(math => [...math.querySelectorAll('mjx-math')].some(part =>
        part.getBoundingClientRect().right > math.getBoundingClientRect().right + 1
        || part.getBoundingClientRect().left < math.getBoundingClientRect().left - 1))
    .map(math => math.id || math.textContent)"""
WIDE_IN_A_SENTENCE = """() => [...document.querySelectorAll('article :is(p, li) span.math mjx-math')]
    .filter(math => !math.closest('table')
        && math.getBoundingClientRect().right > math.closest('p, li').getBoundingClientRect().right + 1)
    .map(math => math.parentElement.textContent)"""
UNLINKED = """() => [...document.querySelectorAll('article p')].flatMap(paragraph => {
    const prose = paragraph.cloneNode(true);
    prose.querySelectorAll('a, strong, code, .math').forEach(node => node.replaceWith('|'));
    const citation = /(Theorem|Corollary|Figure)\\s+\\d+\\.\\d|(Proposition|Lemma)\\s+\\d+/g;
    return prose.textContent.match(citation) ?? [];
})"""
INVISIBLE = (
    """() => [...document.querySelectorAll('.copybtn')].some(x => getComputedStyle(x).opacity < 0.5)"""
)
SILENTLY_WIDE_TABLES = """() => [...document.querySelectorAll('article table')]
    .filter(table => table.getBoundingClientRect().right
        > table.closest('article').getBoundingClientRect().right + 1
        && !table.parentElement.previousElementSibling?.matches('.table-hint:not([hidden])'))
    .map(table => table.rows[0].textContent)"""
OUTSIDE = """() => [...document.querySelectorAll('[src], link[rel=stylesheet]')]
    .map(node => node.src || node.href).filter(address => !/^(file|data):/.test(address))"""
# Enlarges each figure in each theme. Close must be on top and clear of it, and its far corner within reach.
BAD_ENLARGEMENTS = """async () => {
    const faults = [], buttons = document.querySelectorAll('button.enlarge');
    const shows = (node, x, y) => document.elementFromPoint(x, y) === node;
    document.querySelector('.bd-container').hidden = true; // or each dialog restyles the whole page
    for (const theme of buttons.length ? ['light', 'dark'] : []) {
        document.documentElement.dataset.theme = theme;
        for (const button of buttons) {
            button.click();
            const dialog = document.querySelector('dialog[open]');
            const [close, image] = ['button', 'img'].map(tag => dialog.querySelector(tag));
            await image.decode();
            const start = image.getBoundingClientRect();
            const whole = shows(image, start.left + 2, start.top + 2);
            image.parentElement.scrollTo(1e5, 1e5);
            const [box, end] = [close, image].map(node => node.getBoundingClientRect());
            const checks = {
                'Close is covered': shows(close, box.left + box.width / 2, box.top + box.height / 2),
                'Close covers it': box.bottom <= start.top,
                'a corner is out of reach': whole && shows(image, end.right - 2, end.bottom - 2),
                'it is dimmed': getComputedStyle(image).filter === 'none',
            };
            for (const what in checks) if (!checks[what]) faults.push(`${what}, ${theme}: ${image.alt}`);
            close.click();
            if (dialog.open) return [...faults, `Close does nothing: ${image.alt}`];
        }
    }
    return faults;
}"""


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


def faults_of(browser, address):
    with visit(browser, address, viewport=PHONE) as (page, faults):
        unfold(page)
        faults += [f"request: {address}" for address in page.evaluate(OUTSIDE)]
        faults += [f"width: {name}" for name in page.evaluate(WIDE_FORMULAS)]
        faults += [f"sentence: {text}" for text in page.evaluate(WIDE_IN_A_SENTENCE)]
        faults += [f"citation: {text}" for text in page.evaluate(UNLINKED)]
        faults += ["button: Copy is invisible"] * page.evaluate(INVISIBLE)
        faults += [f"table: {heading}" for heading in page.evaluate(SILENTLY_WIDE_TABLES)]
        faults += [f"formula: {text}" for text in page.evaluate(BROKEN_FORMULAS)]
        faults += [f"formula: {text}" for text in re.findall(r"\$.{0,30}", page.evaluate(PROSE))]
        faults += [*dead_links(page), *dead_sliders(page)]
        if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
            faults.append("layout: wider than a phone")
        return faults + [f"figure: {fault}" for fault in page.evaluate(BAD_ENLARGEMENTS)]


@pytest.mark.parametrize("name", [*PAGES, "genindex", "search"])
def test_page_is_sound(browser, name):
    if browser.browser_type.name == "firefox" and Path(name).name not in [*chosen("01 06 10 12"), "notation"]:
        pytest.skip("Firefox opens a few pages, to keep CI short; RFE_CHAPTERS=all opens every chapter")
    assert faults_of(browser, name) == []


# How the fault's message starts, and what causes it.
DAMAGE = {
    "formula: unknown": r'<span class="math">unknown \(\bm{x}\)</span>',
    r"formula: \(\frac": r'<span class="math">\(\frac{x\)</span>',
    "width": rf'<div class="math">\[{"x" * 200}\]</div>',
    "sentence": '<p><span class="math"><mjx-math style="padding: 200px"></mjx-math></span></p>',
    "citation": "<p>Theorem\n5.1</p>",
    "button": '<button class="copybtn" style="opacity: 0">Copy</button>',
    "table": f"<table><tr>{'<td>column</td>' * 20}</tr></table>",
    "layout": '<p style="width: 330px">x</p>',
    "link": '<a href="#nowhere">x</a>',
    "script": "<script>missing()</script>",
    "request": '<img src="missing.png">',
    "slider": "<script>addEventListener('input', event => event.stopPropagation(), true)</script>",
    "figure: Close is covered, dark": "<style>[data-theme=dark] dialog div {translate: 0 -4rem}</style>",
}


@in_chromium
def test_each_kind_of_fault_is_noticed(browser, tmp_path):
    opening = SITE / "book" / "01_opening.html"
    html = opening.read_text(encoding="utf-8").replace("<head>", f'<head><base href="{opening.as_uri()}">')
    damaged = html.replace("</article>", f"{''.join(DAMAGE.values())}</article>")
    (tmp_path / "page.html").write_text(damaged, encoding="utf-8")
    faults = faults_of(browser, (tmp_path / "page.html").as_uri())
    assert [kind for kind in DAMAGE if not any(fault.startswith(kind) for fault in faults)] == [], faults
