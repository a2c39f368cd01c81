"""The files that a notebook reads besides its `data`: the reader's own code, and the sample tables.

Each goes by a name that means the same in a copy of the project, on another path or another machine.
"""

import json
import os
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from importlib.metadata import Distribution
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from pooch import file_hash

from .._data.downloads import data_folder

_CODE = (".py", ".ipynb", ".so", ".pyd")
_PYTHON, _PACKAGE = Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1]
_IN_DATA_FOLDER = "$RFE_DATA/"


def watch(folder: Path, checksums: dict[str, str]) -> None:
    """From now on, enter in `checksums` each such file as this process first reads it."""
    seen, tables = set(), (data_folder() / "tables").resolve()

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not arguments[2] & os.O_WRONLY:
            file = arguments[0]
        elif event == "import":  # has a file only for a compiled module
            file = arguments[1]
        else:
            return
        if not isinstance(file, str | os.PathLike) or not os.fsdecode(file).endswith(
            (*_CODE, ".pyc", ".csv")
        ):
            return
        path = Path(os.path.abspath(os.fsdecode(file)))
        if path in seen or not os.path.isfile(path):
            return
        if path.suffix == ".pyc" and _caches_own_code(path):
            # Python then reads the source, which we must see: its cache goes only by size and time.
            raise FileNotFoundError(path)
        is_table = path.suffix == ".csv" and path.parent.resolve() == tables
        if is_table or (path.suffix in _CODE and _is_own(path)):
            seen.add(path)
            with suppress(OSError):  # the reader's own call is about to report it
                name = f"{_IN_DATA_FOLDER}tables/{path.name}" if is_table else _name(path, folder)
                checksums[name] = file_hash(path)

    sys.addaudithook(on_event)


def changed(folder: Path, checksums: dict[str, str]) -> list[str]:
    """The files that are no longer as they were. The tables are optional, so their absence is no change."""
    return [
        name
        for name, checksum in checksums.items()
        if (file_hash(path) != checksum if (path := _find(name, folder)) else _IN_DATA_FOLDER not in name)
    ]


def python_path() -> list[Path]:
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return [Path(os.path.abspath(entry)) for entry in entries if entry]


def _caches_own_code(path: Path) -> bool:
    try:
        return _is_own(Path(source_from_cache(str(path))))
    except ValueError:  # a module that has no source
        return False


def _is_own(path: Path) -> bool:
    """Whether code is neither Python's, nor this package's, nor that of a published library."""
    site = next((up for up in path.parents if up.name in ("site-packages", "dist-packages")), None)
    if site and path not in _installed_from_source(site):
        return False
    return not any(map(path.resolve().is_relative_to, [_PACKAGE] if site else [_PACKAGE, _PYTHON]))


@cache
def _installed_from_source(site: Path) -> set[Path]:
    """The files that pip put in `site` from a folder or a repository."""
    packages = (Distribution.at(path.parent) for path in site.glob("*.dist-info/direct_url.json"))
    return {
        site / file
        for package in packages
        if "archive_info" not in json.loads(package.read_text("direct_url.json") or "{}")
        and "conda" not in (package.read_text("INSTALLER") or "")
        for file in package.files or []
    }


def _name(path: Path, folder: Path) -> str:
    """The path from the notebook's folder, or from an entry of PYTHONPATH."""
    for place in [folder, *python_path()]:
        if path.is_relative_to(place) and _find(name := path.relative_to(place).as_posix(), folder) == path:
            return name
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _find(name: str, folder: Path) -> Path | None:
    places = [data_folder()] if name.startswith(_IN_DATA_FOLDER) else [folder, *python_path()]
    return next(filter(Path.is_file, (place / name.removeprefix(_IN_DATA_FOLDER) for place in places)), None)
