"""Use the chapters in a real JupyterLab. `make lab-test` sets RFE_CHAPTERS and RFE_REPEAT."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest
from browsing import CHAPTERS, LAPTOP, PATIENCE, ROOT, chosen, finish, launch
from charts import move_each_slider
from lab import NOTEBOOK, Lab, command, errors, go_to_cell, wait_for_notebook
from live import LiveExplorer
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

EXPLORERS = "[value for value in Out.values() if type(value).__name__ == 'Explorer']"
SMALL = """from rfe_utils.explorer import *
explorer = Explorer(
    lambda k: [Panel("x", "y", [Curve([0, 1], [0, k], "slope")], ylim=(0, 3))],
    lambda trial, k: [[Curve(1, k + trial / 10, "slope")]],
    k=Slider("k", [1, 2, 4]),
)
explorer"""


@pytest.fixture(scope="module")
def context():
    """One context for all tests, since its cache makes JupyterLab load much sooner."""
    with launch("chromium") as chromium, chromium.new_context(viewport=LAPTOP) as context:
        context.set_default_timeout(PATIENCE)
        yield context


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    lab.start()
    yield lab
    lab.stop()


@pytest.fixture
def lab(server):
    yield server
    for original in ROOT.glob("book/[0-9]*.*"):
        (server.root / "book" / original.name).write_bytes(original.read_bytes())


def changed(lab, *patterns):
    originals = [path.relative_to(ROOT) for pattern in patterns for path in ROOT.glob(pattern)]
    return [path for path in originals if (lab.root / path).read_bytes() != (ROOT / path).read_bytes()]


def use_the_charts(context, lab, name):
    """Through a run, a rerun, a reload and a restart, each explorer shows one chart, and the right one."""
    cells = [cell.source for cell in nbformat.read(lab.root / name, 4).cells if "Explorer(" in cell.source]
    with lab.open(context, name) as page:
        command(page, "notebook:run-all-cells")
        assert errors(page) == []
        stored = []
        with lab.kernel(page) as evaluate:
            assert evaluate(f"len({EXPLORERS})") == len(cells)

            # `draw` is called after the last cell has run, so a name that was rebound shows as a mismatch.
            for which, cell in enumerate(cells):
                explorer = f"{EXPLORERS}[{which}]"
                live = LiveExplorer(go_to_cell(page, cell), explorer, evaluate)
                live.type_off_the_stops()
                live.refuse()
                live.drag()

                command(page, "notebook:run-cell")
                live = LiveExplorer(go_to_cell(page, cell), explorer, evaluate)
                live.type_between_two_stops()
                live.train()

                command(page, "docmanager:save")
                page.reload()
                wait_for_notebook(page, name)
                go_to_cell(page, cell)
                live.check()
                live.drag()
                stored.append(dict(evaluate(f"charts.on_the_tour({explorer})")))

        finish(page, "the restart", f"() => {NOTEBOOK}.sessionContext.restartKernel()")
        for cell, charts in zip(cells, stored, strict=True):
            output = go_to_cell(page, cell)
            expect(output.locator(".explorer-live")).to_be_hidden()
            move_each_slider(output.locator(".explorer:visible"), lambda at, charts=charts: charts[str(at)])


@pytest.mark.parametrize("repeat", range(int(os.environ.get("RFE_REPEAT", 1))))
@pytest.mark.parametrize("chapter", chosen("03"))
def test_chapter_runs_and_its_charts_are_right_at_any_value(context, lab, chapter, repeat):
    name = f"book/{chapter}.ipynb"
    use_the_charts(context, lab, name)
    assert changed(lab, "book/*.py") == [] and len(changed(lab, name)) == 1


def write(lab, name, source):
    nbformat.write(
        new_notebook(cells=[new_code_cell(source)], metadata=kernel_of_the_book()), lab.root / name
    )


@pytest.mark.skipif("RFE_CHAPTERS" not in os.environ, reason="`make lab-test` runs it, to keep CI short")
def test_the_live_chart_works_in_firefox(lab):
    write(lab, "firefox.ipynb", SMALL)
    with ThreadPoolExecutor() as thread:  # Playwright runs one driver a thread, and `context` has this one's
        thread.submit(in_firefox, lab, "firefox.ipynb").result()


def in_firefox(lab, name):
    with launch("firefox") as firefox, firefox.new_context(viewport=LAPTOP) as context:
        context.set_default_timeout(PATIENCE)
        use_the_charts(context, lab, name)


def test_a_saved_explorer_outlives_the_server_and_is_a_picture_where_scripts_may_not_run(context, lab):
    write(lab, "a.ipynb", SMALL)
    with lab.open(context, "a.ipynb") as page:
        command(page, "notebook:run-all-cells")
        expect(page.locator(".explorer-live")).to_be_visible()
        command(page, "docmanager:save")
        finish(page, "the kernel to stop", f"() => {NOTEBOOK}.sessionContext.shutdown()")
        expect(page.locator(".explorer-live")).to_be_hidden()
        expect(page.locator(".explorer-controls input")).to_be_visible()
    lab.stop()
    lab.start()
    with lab.open(context, "a.ipynb") as page:
        move_each_slider(
            page.locator(".explorer"),
            lambda indices: [{"log": "", "labels": ["slope"], "points": [[[0, 0], [1, 2 ** indices[0]]]]}],
        )
        shown = page.locator(".jp-OutputArea").inner_text()
        assert "choose Run All Cells" in shown and "widget" not in shown
    # An edit outside JupyterLab ends its trust in a notebook.
    (lab.root / "b.ipynb").write_text((lab.root / "a.ipynb").read_text().replace("import *", "import * "))
    with lab.open(context, "b.ipynb") as page:
        output = page.locator(".jp-OutputArea")
        expect(output).to_contain_text("At k = 1. To get the sliders, run all cells")
        picture = output.get_by_alt_text("Chart of y against x")
        assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300
        assert "{" not in output.inner_text()


def test_the_widget_follows_its_slider_and_outlives_a_reload(context, lab):
    write(lab, "widget.ipynb", f"{SMALL}.widget()")
    with lab.open(context, "widget.ipynb") as page:
        command(page, "notebook:run-all-cells")
        picture = page.get_by_alt_text("Chart of y against x")
        first = picture.get_attribute("src")
        page.locator(".noUi-handle").press("End")
        expect(picture).not_to_have_attribute("src", first, timeout=PATIENCE)
        moved = picture.get_attribute("src")
        command(page, "docmanager:save")
        page.reload()
        expect(picture).to_have_attribute("src", moved, timeout=PATIENCE)


def kernel_of_the_book():
    return {"kernelspec": nbformat.read(ROOT / "book" / f"{CHAPTERS[0]}.ipynb", 4).metadata.kernelspec}


def test_saving_changes_no_file_and_the_makefile_and_the_manuals_sections_are_in_reach(context, lab):
    name = f"book/{CHAPTERS[0]}.ipynb"
    before = (lab.root / name).stat().st_mtime
    with lab.open(context, name) as page:
        command(page, "docmanager:save")
        assert (lab.root / name).stat().st_mtime > before
        assert changed(lab, name, name.replace(".ipynb", ".py")) == []

        page.locator(".jp-BreadCrumbs-home").click()
        expect(page.locator(".jp-DirListing-item", has_text="Makefile")).to_be_visible()

        go_to_cell(page, "reference/development.md#Claims").locator("a[href$='#Claims']").first.click()
        manual = page.locator(".jp-MarkdownViewer")
        expect(manual.locator("h2", has_text="Claims")).to_be_in_viewport()
        manual.locator(":is(p, td, li) a[href$='#Checks-that-can-fail']").first.click()
        expect(manual.locator("h2", has_text="Checks that can fail")).to_be_in_viewport()


def test_a_link_lands_on_its_section_and_a_solution_unfolds_typeset(context, lab):
    chapter, link = next(
        (name, link)
        for name in CHAPTERS
        if (link := re.search(r"\]\((11_\w+\.ipynb)#([^)]+)\)", (ROOT / "book" / f"{name}.py").read_text()))
    )
    with lab.open(context, f"book/{chapter}.ipynb") as page:
        fold = go_to_cell(page, "<summary>Solution</summary>").locator("details")
        expect(fold.locator("p").first).to_be_hidden()
        fold.get_by_text("Solution", exact=True).click()
        expect(fold.locator("mjx-container").first).to_be_visible()
        assert "$" not in fold.inner_text()

        go_to_cell(page, link[0]).locator(f"a[href$='#{link[2]}']").first.click()
        wait_for_notebook(page, f"book/{link[1]}")
        heading = page.locator(".jp-NotebookPanel:visible :is(h2, h3)", has_text=link[2].replace("-", " "))
        expect(heading).to_be_in_viewport()


def test_a_link_within_a_chapter_works_although_another_tab_has_the_same_heading(context, lab):
    name, heading = "book/04_variance.ipynb", "Where it stops holding"
    with lab.open(context, "book/02_model.ipynb") as page:
        go_to_cell(page, f"## {heading}")
        finish(
            page,
            "the tab",
            "async path => { await jupyterapp.commands.execute('docmanager:open', {path}); }",
            name,
        )
        wait_for_notebook(page, name)
        go_to_cell(page, "04_variance.ipynb#Where").locator("a[href$='#Where-it-stops-holding']").click()
        expect(page.get_by_role("heading", name=heading)).to_be_in_viewport()
