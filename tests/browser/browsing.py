"""Open the built book in a real browser, with every outside request blocked."""

import json
import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"
PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text())
CHAPTERS = [Path(page).name for page in PAGES if re.match(r"book/\d", page)]
PHONE, LAPTOP = {"width": 320, "height": 600}, {"width": 1280, "height": 800}
PROGRAMS = {
    # The headless shell draws no windows of its own, which are most of the cost of opening a page.
    "chromium": ["chromium-headless-shell", "google-chrome", "chromium", "chromium-browser"],
    "firefox": ["firefox-esr", "firefox"],
}
# macOS puts no browser on PATH.
APPLICATIONS = [Path("/Applications"), Path.home() / "Applications"]
BUNDLES = {"chromium": ["Google Chrome", "Chromium"], "firefox": ["Firefox"]}
OPTIONS = {
    "chromium": {"args": ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]},
    "firefox": {"channel": "moz-firefox"},  # an ordinary Firefox; the default is Playwright's own build
}
PATIENCE = 120_000  # milliseconds; only a failing test waits this long

# MathJax, its fonts and the scripts that watch sizes each finish after the page has loaded.
SETTLED = """async () => {
    await window.MathJax?.startup?.promise;
    for (let frame = 0; frame < 4; frame++) {
        await document.fonts.ready;
        await new Promise(requestAnimationFrame);
    }
}"""

in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True, scope="module")

expect.set_options(timeout=PATIENCE)


def chosen(default):
    """The chapters whose numbers are in RFE_CHAPTERS, or else in `default`."""
    numbers = os.environ.get("RFE_CHAPTERS", default).split()
    unknown = set(numbers) - {"all", *(name.split("_")[0] for name in CHAPTERS)}
    assert not unknown, f"_toc.yml has no chapter {sorted(unknown)}. Add its line, `- file: book/NN_name`."
    return [name for name in CHAPTERS if name.split("_")[0] in numbers or numbers == ["all"]]


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("RFE_REQUIRE_SITE") else pytest.skip)(f"this test needs {what}")


def find(name):
    bundled = [
        str(folder / f"{bundle}.app/Contents/MacOS" / ("firefox" if name == "firefox" else bundle))
        for folder in APPLICATIONS
        for bundle in BUNDLES[name]
    ]
    return next(filter(None, map(shutil.which, [*PROGRAMS[name], *bundled])), None)


@contextmanager
def launch(name, **options):
    program = find(name)
    if name == "firefox" and (not program or Path("/snap/bin/firefox").exists()):
        pytest.skip("this test needs Firefox, and not as a snap, which may not read the book")
    require(program, "Chromium or Chrome")
    with sync_playwright() as playwright:
        browser = getattr(playwright, name).launch(executable_path=program, **OPTIONS[name], **options)
        yield browser
        browser.close()


@contextmanager
def visit(browser, address, **options):
    """A page, and the list of what has gone wrong on it so far. `address` is a URL or the name of a page."""
    with browser.new_context(**{"viewport": LAPTOP, **options}) as context:
        context.set_default_timeout(PATIENCE)
        page, faults = context.new_page(), []
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
        page.on("requestfailed", lambda request: faults.append(f"request: {request.url}"))
        page.on("pageerror", lambda error: faults.append(f"script: {error}"))
        page.on(
            "console", lambda message: message.type == "error" and faults.append(f"console: {message.text}")
        )
        page.goto(address if "://" in address else (SITE / f"{address}.html").as_uri())
        settle(page)
        yield page, faults


def finish(page, what, script, argument=None, patience=PATIENCE):
    """Await a script, as `page.evaluate` does, but not for ever."""
    return page.evaluate(
        f"""([argument, message]) => Promise.race([
            ({script})(argument),
            new Promise((_, reject) => setTimeout(() => reject(new Error(message)), {patience})),
        ])""",
        [argument, f"timed out waiting for {what}"],
    )


def wait_until(page, conditions, patience=PATIENCE):
    """Wait until the scripts in `conditions` all hold at once. A timeout names those that do not."""
    tests = ", ".join(f"[{json.dumps(what)}, () => {script}]" for what, script in conditions.items())
    unmet = f"""[{tests}].filter(([, holds]) => {{ try {{ return !holds(); }} catch {{ return true; }} }})
        .map(([what]) => what)"""
    try:
        page.wait_for_function(f"() => !{unmet}.length", polling=100, timeout=patience)
    except PlaywrightTimeout:
        raise TimeoutError(f"timed out waiting until {' and '.join(page.evaluate(unmet))}") from None


def settle(page):
    finish(page, "MathJax and the fonts", SETTLED)


def unfold(page):
    page.eval_on_selector_all("details", "folds => folds.forEach(fold => fold.open = true)")
    settle(page)
