"""Replace a file whole, or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class WriteError(OSError):
    """Has the system's `errno`, and names the file that was meant in place of its draft."""

    def __str__(self) -> str:
        remedy = "It is unchanged; put that right, or choose another path."
        return f"Cannot write {self.filename} ({self.strerror}). {remedy}"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` if the block succeeds.

    Whenever the process dies, `path` is either as it was or complete. A symbolic link is followed, missing
    folders are made, and a file that is replaced keeps its mode. Any OSError becomes a `WriteError`.
    """
    target = Path(os.path.realpath(os.path.expanduser(path)))
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        if os.path.lexists(target) and not target.is_file():
            raise OSError("it is not an ordinary file")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # the file is new, or its disk has no modes
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise WriteError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
