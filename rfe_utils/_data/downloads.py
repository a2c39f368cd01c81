"""Find a publisher's files in the data folder, packed or unpacked, or download them. All are checked."""

import gzip
import hashlib
import io
import os
import sys
import tarfile
from pathlib import Path
from typing import NamedTuple

import pooch

from .fetch import DownloadError, fetch, part_of

_PICKLED = (
    "is the Python version of this data set. That is a pickle, which can run code, so rfe_utils never opens "
    "it and needs the binary version."
)


class Archive(NamedTuple):
    name: str  # a .gz of one file, or a .tar.gz
    sha256: str
    mirrors: tuple[str, ...]  # addresses, to which `name` is appended
    folder: str  # where its files belong, inside the data folder
    files: dict[str, str]  # the SHA-256 of each file that we use
    pickled: tuple[str, ...] = ()  # the names in its Python version, which we cannot use


def data_folder() -> Path:
    """The folder in RFE_DATA, or else the user's cache."""
    return Path(os.environ.get("RFE_DATA") or pooch.os_cache("rfe-data")).expanduser()


def read(archive: Archive) -> list[bytes]:
    """The contents of each of the archive's `files`, downloading only if they are nowhere to be found."""
    unpacked = {name: _find(archive, name) for name in archive.files}
    if all(unpacked.values()):
        return [_checked(archive, name, _content(path), path) for name, path in unpacked.items() if path]
    missing = next(name for name, path in unpacked.items() if path is None)
    packed = _find(archive, archive.name) or _download(archive, missing)
    content = _content(packed)
    try:
        contents = _unpack(archive, content)
    except MemoryError:
        raise
    except Exception as error:  # each kind of compression has its own errors
        raise ValueError(f"{packed} is truncated or corrupt ({error}). {_replace(archive)}") from None
    if contents.keys() & archive.pickled:
        raise ValueError(f"{packed} {_PICKLED} {_replace(archive)}")
    return [_checked(archive, name, contents.get(name, b""), packed) for name in archive.files]


def _find(archive: Archive, name: str) -> Path | None:
    places = [data_folder() / archive.folder / name, data_folder() / name]
    return next((path for path in places if os.path.isfile(path)), None)


def _download(archive: Archive, missing: str) -> Path:
    folder, failures = data_folder() / archive.folder, []
    places = (place / name for name in archive.pickled for place in (data_folder(), folder))
    pickled = next((f"{path} {_PICKLED}\n" for path in places if os.path.exists(path)), "")
    print(pickled, end="", file=sys.stderr)
    for mirror in archive.mirrors:
        try:
            fetch(mirror + archive.name, archive.sha256, folder / archive.name)
            return folder / archive.name
        except DownloadError as error:
            failures.append(f"\n  {mirror}{archive.name}: {error}")
        except OSError as error:
            raise ValueError(
                f"Cannot write in {folder} ({error.strerror}); put that right, or point RFE_DATA elsewhere."
            ) from None
    resume = "Try again, and it resumes where it stopped. " * part_of(folder / archive.name).exists()
    raise ValueError(
        f"{missing} is not in {folder}, and downloading {archive.name} failed:{''.join(failures)}\n{pickled}"
        f"{resume}Get {archive.mirrors[0]}{archive.name} and put it in {folder}, packed or unpacked, "
        "or set RFE_DATA to the folder that has it."
    )


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ValueError(
            f"Cannot read {path} ({error.strerror}); put that right, or point RFE_DATA elsewhere."
        ) from None


def _unpack(archive: Archive, content: bytes) -> dict[str, bytes]:
    if not archive.name.endswith(".tar.gz"):
        return {archive.name.removesuffix(".gz"): gzip.decompress(content)}
    contents = {}
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        for member in tar:
            if (name := Path(member.name).name) in archive.pickled:
                contents[name] = b""
            elif name in archive.files and (file := tar.extractfile(member)):
                contents[name] = file.read()
    return contents


def _checked(archive: Archive, name: str, content: bytes, path: Path) -> bytes:
    if hashlib.sha256(content).hexdigest() != archive.files[name]:
        raise ValueError(
            f"{path} is truncated or corrupt: {name} does not have its publisher's checksum. "
            + _replace(archive)
        )
    return content


def _replace(archive: Archive) -> str:
    return (
        f"Delete it to have it downloaded again, or get {archive.mirrors[0]}{archive.name} "
        f"and put that in {data_folder() / archive.folder} in its place."
    )
