"""Finished work that a command is about to write over."""

import hashlib
from pathlib import Path

from .._data.atomic import replacing


def keep_copy(path: Path, folder: Path, name: str) -> Path:
    """Copy a file to `folder/.replaced`, under a name that no other content gets."""
    content = path.read_bytes()
    copy = folder / ".replaced" / f"{name}-{hashlib.sha256(content).hexdigest()[:8]}{path.suffix}"
    with replacing(copy) as draft:
        draft.write_bytes(content)
    return copy
