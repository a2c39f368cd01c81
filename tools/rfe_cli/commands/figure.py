"""Save one of the book's figures as PDF or SVG, by running its chapter up to it."""

import argparse
import os
from typing import Any

from rfe_plan.extras import require_extra
from rfe_utils._installation import SOURCE

from ..files import user_path, write_keeping_copy

# Ends the cell that draws, since a notebook closes its figures after each cell.
# With no date and no random names in it, the same figure is the same file.
SAVE = """
import matplotlib.pyplot
matplotlib.rcParams["svg.hashsalt"] = "figure"
matplotlib.pyplot.gcf().savefig({path!r}, format={kind!r}, bbox_inches="tight", metadata={{{date!r}: None}})
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("number", metavar="NUMBER", help="as in its caption, such as 6.1")
    parser.add_argument("file", metavar="FILE", type=user_path, help="ends in .pdf or .svg")
    parser.add_argument("--force", action="store_true", help="keep no copy of a different FILE that is there")


def run(arguments: argparse.Namespace) -> int:
    require_extra("book", "filelock", "papermill", "ipywidgets", "matplotlib", "sympy")
    from ..execute import execute, scratch_folder

    path = arguments.file.resolve()
    if path.suffix.lower() not in (".pdf", ".svg"):
        raise ValueError(f"{arguments.file} must end in .pdf or .svg.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise ValueError(f"Cannot write {path}. Name a file in a folder that exists and is writable.")
    notebook = chapter_up_to(arguments.number)
    with scratch_folder() as folder:
        draft = folder / "figure"
        kind, date = ("pdf", "CreationDate") if path.suffix.lower() == ".pdf" else ("svg", "Date")
        notebook.cells[-1].source += SAVE.format(path=str(draft), kind=kind, date=date)
        try:
            execute(notebook, None, {})
        except Exception as error:
            raise ValueError(f"Figure {arguments.number} was not saved. {error}") from error
        if copy := write_keeping_copy(path, draft.read_bytes(), force=arguments.force):
            print(f"The earlier {path.name} is kept as {copy}")
    print(f"Figure {arguments.number} is in {path}")
    return 0


def chapter_up_to(number: str) -> Any:
    """The chapter that holds this figure, cut off before its caption."""
    import nbformat

    known = []
    for path in sorted(SOURCE.glob("book/[0-9]*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        for index, cell in enumerate(notebook.cells):
            if cell.cell_type == "markdown" and cell.source.startswith("**Figure "):
                known.append(cell.source.split()[1].rstrip(".*"))
                if known[-1] == number:
                    del notebook.cells[index:]
                    return notebook
    raise ValueError(f"The book has no Figure {number}. Its figures are {', '.join(known)}.")
