"""Open each kind of file with its library, once it is known to fit in memory."""

import bz2
import difflib
import errno
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

import pandas as pd

from rfe_utils import _checks

from ..extras import require_extra
from .frames import as_frame
from .reading import Reading
from .wording import listing

COLUMNAR = {".parquet": "parquet", ".pq": "parquet", ".feather": "feather", ".arrow": "feather"}
WORKBOOKS = ".xlsx", ".xlsm"
_OPENERS: dict[str, Callable[[Path, str], IO[bytes]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}  # type: ignore[dict-item]
_CHUNK = 2**24
_BYTES_PER_CELL = 30


class MissingFileError(FileNotFoundError, ValueError):
    """Bad input like any other, which `except FileNotFoundError` catches as well."""

    def __str__(self) -> str:
        return str(self.strerror)


def require_file(path: Path) -> None:
    """Refuse a path at which there is nothing, saying where that is: a notebook's folder can surprise."""
    if path.exists():
        return
    folder = path.absolute().parent
    close = difflib.get_close_matches(path.name, [entry.name for entry in folder.glob("*")], 1, 0.8)
    above = [] if path.is_absolute() else [up / path for up in Path.cwd().parents[:2] if (up / path).exists()]
    guess = f" Did you mean {str([*above, *close][0])!r}?" if above or close else ""
    remedy = "Put the file there, or give its full path."
    message = f"There is no file {path.name!r} in the folder {folder}.{guess} {remedy}"
    raise MissingFileError(errno.ENOENT, message, str(path))


def require_room_to_read(path: Path, *, size: int = 0, cells: int = 0) -> None:
    needed = 4 * size + _BYTES_PER_CELL * cells
    _checks.require_memory(needed, f"Reading {path.name}", "Save fewer rows or columns.")


def require_room_to_unzip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        require_room_to_read(path, size=sum(member.file_size for member in archive.infolist()))


def read_text(path: Path, reading: Reading) -> str:
    """A workbook becomes text too, so that its title, header and totals are found as a CSV file's are."""
    if path.suffix.lower() in WORKBOOKS:
        return _first_sheet(path, reading)
    require_room_to_read(path, size=path.stat().st_size)
    content = bytearray()
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            while chunk := file.read(_CHUNK):
                require_room_to_read(path, size=len(content) + len(chunk))
                content += chunk
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"Cannot read {path.name} ({error}). Save or download it again.") from None
    if "\0" in text:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8', .xlsx, .parquet or .npz.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _first_sheet(path: Path, reading: Reading) -> str:
    require_extra("tables", "openpyxl")
    try:
        require_room_to_unzip(path)
        with pd.ExcelFile(path, engine="openpyxl") as book:
            names = book.sheet_names
            sheet = pd.read_excel(book, header=None, dtype=object, keep_default_na=False)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, zlib.error) as error:
        raise ValueError(f"{path.name} is not an Excel workbook ({error}). Save it again as .xlsx.") from None
    if len(names) > 1:
        reading.notes.append(f"Read the first sheet, {listing(names[:1])}, and not {listing(names[1:])}.")
    reading.decimal = mark = reading.decimal or "."  # for its text, since Excel holds numbers as such
    sheet = sheet.map(lambda x: str(x).replace(".", mark) if isinstance(x, float) else str(x), "ignore")
    return sheet.to_csv(sep="\t", header=False, index=False, lineterminator="\n")


def read_columnar(path: Path) -> pd.DataFrame:
    """A Parquet or Feather file. An index that has a name is a column, as it would be in a CSV file."""
    require_extra("tables", "pyarrow")
    from pyarrow import ArrowException, dataset

    try:
        stored = dataset.dataset(path, format=COLUMNAR[path.suffix.lower()])
        require_room_to_read(path, cells=stored.count_rows() * len(stored.schema))
        frame = stored.to_table().to_pandas()
    except (ArrowException, OSError) as error:
        raise ValueError(f"Cannot read {path.name} ({error}). Save or download it again.") from None
    if frame.empty:
        raise ValueError(f"{path.name} is empty.")
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    return pd.DataFrame(as_frame(frame)).rename(columns=str).rename_axis("row")
