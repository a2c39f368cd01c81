"""The chapters as the built site offers them. `make download-test` sets RFE_CHAPTERS."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import nbformat
import pytest
from browsing import CHAPTERS, PATIENCE, ROOT, SITE, chosen, in_chromium, visit
from nbclient import NotebookClient

pytestmark = pytest.mark.usefixtures("site")

NO_NETWORK = """import sys
def _refuse(event, arguments):
    assert event not in ("socket.getaddrinfo", "socket.connect"), "the chapter used the network"
sys.addaudithook(_refuse)"""


def offered(chapter):
    return nbformat.read(SITE / "_sources" / "book" / f"{chapter}.ipynb", 4)


def prose(notebook):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


def download(browser, address, folder):
    """The file's text. Playwright misses this download's event in Firefox, so wait for the file itself."""
    with visit(browser, address) as (page, _):
        before = set(folder.iterdir())
        page.locator(".dropdown-download-buttons > button").click()
        page.locator("a.btn-download-source-button").click()
        for _ in range(PATIENCE // 100):
            new = list(set(folder.iterdir()) - before)
            if len(new) == 1 and new[0].suffix not in (".part", ".crdownload") and new[0].stat().st_size:
                return new[0].read_text(encoding="utf-8")
            page.wait_for_timeout(100)
        pytest.fail(f"no file was saved whole; the new ones are {new}")


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_download_is_unpaired_says_how_to_install_and_has_no_dead_link(chapter):
    notebook = offered(chapter)
    nbformat.validate(notebook)
    assert "jupytext" not in notebook.metadata
    assert not any('"results/' in cell.source for cell in notebook.cells), "use verify.stored"
    assert "pip install" in notebook.cells[0].source
    headings = {"#" + title.replace(" ", "-") for title in re.findall(r"^#+ (.*)", prose(notebook), re.M)}
    assert (
        set(re.findall(r"\]\((?!https://)([^) ]+)", re.sub(r"\$+[^$]+\$+", "", prose(notebook)))) <= headings
    )


@pytest.mark.parametrize("chapter", chosen("10"))
def test_download_runs_in_an_empty_folder_with_no_network(chapter, tmp_path, monkeypatch):
    monkeypatch.setenv("RFE_DATA", str(tmp_path / "data"))
    notebook = offered(chapter)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(NO_NETWORK))
    NotebookClient(
        notebook, startup_timeout=PATIENCE // 1000, resources={"metadata": {"path": tmp_path}}
    ).execute()
    assert list(tmp_path.iterdir()) == []


def test_button_saves_a_file_from_disk(browser, downloads):
    assert nbformat.reads(download(browser, f"book/{CHAPTERS[0]}", downloads), 4) == offered(CHAPTERS[0])
    page = "book/reference/notation"
    assert download(browser, page, downloads) == (ROOT / f"{page}.md").read_text(encoding="utf-8")


@in_chromium
def test_a_download_from_a_server_links_to_that_server(browser, downloads):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SITE)) as server:
        Thread(target=server.serve_forever).start()
        base = f"http://127.0.0.1:{server.server_port}/"
        try:
            text = prose(nbformat.reads(download(browser, f"{base}book/{CHAPTERS[0]}.html", downloads), 4))
        finally:
            server.shutdown()
    links = re.findall(rf"\]\(<{base}([^#>]+)#?([^>]*)>\)", text)
    assert len(links) == prose(offered(CHAPTERS[0])).count("](#Running-this-chapter") > 0
    assert any(anchor for _, anchor in links)
    for page, anchor in links:
        assert f'id="{anchor or "main-content"}"' in (SITE / page).read_text(encoding="utf-8")
