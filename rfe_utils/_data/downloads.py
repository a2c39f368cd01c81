"""Find a publisher's files in the data folder, packed or unpacked, or download them. All are checked."""

import gzip
import hashlib
import os
import tarfile
import zlib
from pathlib import Path
from typing import NamedTuple

import pooch


class Archive(NamedTuple):
    name: str  # a .gz of one file, or a .tar.gz
    sha256: str
    mirrors: tuple[str, ...]  # addresses, to which `name` is appended
    folder: str  # where its files belong, inside the data folder
    files: dict[str, str]  # the SHA-256 of each file that we use


def data_folder() -> Path:
    """The folder in RFE_DATA, or else the user's cache."""
    return Path(os.environ.get("RFE_DATA") or pooch.os_cache("rfe-data")).expanduser()


def read(archive: Archive) -> list[bytes]:
    """The contents of each of the archive's `files`, downloading only if they are nowhere to be found."""
    unpacked = {name: _find(archive, name) for name in archive.files}
    if all(unpacked.values()):
        return [_checked(archive, name, path.read_bytes(), path) for name, path in unpacked.items() if path]
    missing = next(name for name, path in unpacked.items() if path is None)
    packed = _find(archive, archive.name) or _download(archive, missing)
    try:
        contents = _unpack(archive, packed)
    except (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
        raise ValueError(f"{packed} is truncated or corrupt ({error}). {_replace(archive)}") from None
    return [_checked(archive, name, contents.get(name, b""), packed) for name in archive.files]


def _find(archive: Archive, name: str) -> Path | None:
    places = [data_folder() / archive.folder / name, data_folder() / name]
    return next((path for path in places if path.is_file()), None)


def _download(archive: Archive, missing: str) -> Path:
    """pooch moves a download into place only once it is whole and has the right checksum."""
    folder, failures = data_folder() / archive.folder, []
    for mirror in archive.mirrors:
        try:
            address = mirror + archive.name
            return Path(pooch.retrieve(address, archive.sha256, archive.name, folder, progressbar=True))
        except (OSError, ValueError) as error:
            failures.append(f"\n  {address}: {error}")
    raise ValueError(
        f"{missing} is not in {folder}, and downloading {archive.name} failed:{''.join(failures)}\n"
        f"Get {archive.mirrors[0]}{archive.name} and put it in {folder}, packed or unpacked, "
        "or set RFE_DATA to the folder that has it."
    )


def _unpack(archive: Archive, path: Path) -> dict[str, bytes]:
    if not archive.name.endswith(".tar.gz"):
        return {archive.name.removesuffix(".gz"): gzip.decompress(path.read_bytes())}
    with tarfile.open(path) as tar:
        return {
            name: file.read()
            for member in tar
            if (name := Path(member.name).name) in archive.files and (file := tar.extractfile(member))
        }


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
