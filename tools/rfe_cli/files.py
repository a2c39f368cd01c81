"""Replace a reader's file without losing it, and explain what the system refuses."""

import errno
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rfe_utils._data.atomic import replacing


def user_path(text: str) -> Path:
    """A shell leaves a leading ~ alone in quotes, after `--flag=`, and on Windows."""
    return Path(os.path.expanduser(text))


def explained(error: OSError) -> str:
    """The system's complaint with its file, and for a full disk the remedy."""
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        return str(error)
    where = f": {error.filename}" if error.filename else ""
    return f"{error.strerror}{where}. Free some space there, and run the same command again."


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Let one command at a time look at `path` and replace it. Needs the `book` extra."""
    from filelock import FileLock

    lock = Path(os.path.realpath(path)).with_name(".rfe.lock")
    with FileLock(lock):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, but there filelock removes the file itself
                lock.unlink()


def keep_copy(path: Path, folder: Path, name: str, essence: bytes) -> Path:
    """Copy a file to `folder/.replaced`. Files of one `name` and `essence` share a copy."""
    content = path.read_bytes()
    copy = folder / ".replaced" / f"{name}-{hashlib.sha256(essence).hexdigest()[:8]}{path.suffix}"
    with replacing(copy) as draft:
        draft.write_bytes(content)
    return copy


def write_keeping_copy(path: Path, content: bytes, *, force: bool) -> Path | None:
    """Write `path`. Unless forced, first copy a different file that is there, and return the copy."""
    with locked(path), replacing(path) as draft:
        draft.write_bytes(content)
        if not force and path.exists() and (earlier := path.read_bytes()) != content:
            return keep_copy(path, path.parent, path.stem, earlier)
        return None
