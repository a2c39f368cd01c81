"""Copy the book's notebooks to a folder and build the site there."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from rfe_plan.extras import require_extra
from rfe_utils._data.atomic import replacing
from rfe_utils._installation import SOURCE

from ..files import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=user_path, help="the site is built in DIR/_build/html")
    parser.add_argument(
        "--force", action="store_true", help="replace files in DIR that differ from the book's"
    )
    parser.add_argument("--no-build", action="store_true", help="only copy the notebooks")


def run(arguments: argparse.Namespace) -> int:
    require_extra("book", "jupyter_book", "jupytext", "ipywidgets", "matplotlib", "sympy")
    folder = arguments.folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a folder, new or existing, for the book.")
    if kept := copy_book(folder, force=arguments.force):
        print("Kept your version of these files; --force replaces them:", *kept, sep="\n  ")
    print(f"The notebooks are in {folder / 'book'}", flush=True)
    if arguments.no_build:
        return 0

    import matplotlib.font_manager  # noqa: F401  # builds the font cache, whose notice would fail a chapter

    # The same flags as `make book`. PATH makes the notebooks' kernel this environment's Python.
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", str(folder)]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    flags = ["--all", "-W", "-n", "--keep-going"]
    if subprocess.run([*command, *flags], env={**os.environ, "PATH": path}).returncode:
        raise ValueError("The build failed; the messages above name the page and the cause.")
    return 0


def copy_book(folder: Path, *, force: bool) -> list[Path]:
    """Copy the book's files into `folder`, and return those that were left as the reader has them."""
    sources = [SOURCE / "_config.yml", SOURCE / "_toc.yml", *sorted((SOURCE / "book").rglob("*"))]
    kept = []
    for source in sources:
        name = source.relative_to(SOURCE)
        if source.is_dir() or any(part.startswith((".", "__pycache__")) for part in name.parts):
            continue
        target = folder / name
        if target.exists() and target.read_bytes() == source.read_bytes():
            continue
        if target.exists() and not force:
            kept.append(name)
            continue
        with replacing(target) as draft:
            shutil.copyfile(source, draft)
    return kept
