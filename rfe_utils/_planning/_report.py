"""Run chapter 10 on a reader's file, and keep the part about that file as one page that needs no network."""

import os
from pathlib import Path

from .._installation import SOURCE, require_extra

_CHAPTER = SOURCE / "book" / "10_your_data.ipynb"
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Ensemble plan</title>
<style>
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui, sans-serif; }
img { max-width: 100%; height: auto; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; background: #f4f4f4; padding: 0.6rem; }
table { border: 0; border-collapse: collapse; font-size: 0.85rem; font-variant-numeric: tabular-nums; }
td, th { border: 0; border-bottom: 1px solid #ccc; padding: 0.2rem 0.5rem; text-align: right; }
.anchor-link, .prompt { display: none; }
</style>
</head>
<body><main><h1>Ensemble plan</h1>"""


def check_destination(destination: Path) -> None:
    """Refuse before any work is done. The suffix keeps a slip of the hand from replacing the data."""
    require_extra("book", "papermill", "nbconvert", "ipykernel", "matplotlib")
    if destination.suffix.lower() not in (".html", ".htm") or destination.is_dir():
        raise ValueError(f"--report must name a file that ends in .html, but got {destination}.")
    if not destination.parent.is_dir() or not os.access(destination.parent, os.W_OK):
        raise ValueError(f"Cannot write the report: {destination.parent} is not a writable folder.")


def write_report(destination: Path, **parameters: object) -> None:
    """Execute the chapter's cells tagged `report` with these parameters, and write their text and output."""
    import nbformat
    import papermill
    from nbconvert import HTMLExporter

    from .._execute import execute

    chapter = nbformat.read(_CHAPTER, as_version=4)
    chapter.cells = [cell for cell in chapter.cells if "report" in cell.metadata.get("tags", [])]
    try:
        executed = execute(chapter, None, parameters)
    except papermill.PapermillExecutionError as error:
        raise ValueError(f"The report was not written: {error.ename}: {error.evalue}") from None
    except RuntimeError as error:
        raise ValueError(f"The report's kernel stopped, perhaps for lack of memory: {error}") from None
    for cell in executed.cells:
        cell.metadata["alt"] = "The plan's table as a chart; the caption below describes it."
    body, _ = HTMLExporter(template_name="basic", exclude_input=True).from_notebook_node(executed)
    destination.write_text(f"{_PAGE}{body}</main></body></html>\n", encoding="utf-8")
