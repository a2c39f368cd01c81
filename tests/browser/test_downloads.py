"""The chapters as the built site offers them."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import nbformat
import pytest
from browsing import CHAPTERS, SITE, visit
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


def download(browser, address):
    with visit(browser, address) as (page, _), page.expect_download() as saved:
        page.locator(".dropdown-download-buttons > button").click()
        page.locator("a.btn-download-source-button").click()
        return saved.value.suggested_filename, saved.value.path().read_text(encoding="utf-8")


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_download_is_unpaired_says_how_to_install_and_has_no_dead_link(chapter):
    notebook = offered(chapter)
    nbformat.validate(notebook)
    assert "jupytext" not in notebook.metadata
    assert "pip install" in notebook.cells[0].source
    headings = {"#" + title.replace(" ", "-") for title in re.findall(r"^#+ (.*)", prose(notebook), re.M)}
    assert (
        set(re.findall(r"\]\((?!https://)([^) ]+)", re.sub(r"\$+[^$]+\$+", "", prose(notebook)))) <= headings
    )


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_download_runs_in_an_empty_folder_with_no_network(chapter, tmp_path, monkeypatch):
    monkeypatch.setenv("RFE_DATA", str(tmp_path / "data"))
    notebook = offered(chapter)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(NO_NETWORK))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert list(tmp_path.iterdir()) == []


def test_button_saves_a_file_from_disk(browser):
    name, text = download(browser, f"book/{CHAPTERS[0]}")
    assert (name, nbformat.reads(text, 4)) == (f"{CHAPTERS[0]}.ipynb", offered(CHAPTERS[0]))
    assert download(browser, "book/reference/commands")[0] == "commands.md"


def test_a_download_from_a_server_links_to_that_server(browser):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SITE)) as server:
        Thread(target=server.serve_forever).start()
        base = f"http://127.0.0.1:{server.server_port}/"
        try:
            text = prose(nbformat.reads(download(browser, f"{base}book/{CHAPTERS[0]}.html")[1], 4))
        finally:
            server.shutdown()
    links = re.findall(rf"\]\(<{base}([^#>]+)#?([^>]*)>\)", text)
    assert len(links) == prose(offered(CHAPTERS[0])).count("](#Running-this-chapter") > 0
    assert any(anchor for _, anchor in links)
    for page, anchor in links:
        assert f'id="{anchor or "main-content"}"' in (SITE / page).read_text(encoding="utf-8")
