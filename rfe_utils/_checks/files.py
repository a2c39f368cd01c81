"""Errors about files, with their remedies."""

import difflib
import errno
from pathlib import Path


def explained(error: OSError) -> str:
    """The system's complaint with its file, and for a full disk the remedy."""
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        return str(error)
    where = f": {error.filename}" if error.filename else ""
    return f"{error.strerror}{where}. Free some space there, and run the same command again."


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
