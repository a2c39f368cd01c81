"""Find a publisher's files in the data folder, packed or unpacked, or download them. All are checked."""

import gzip
import hashlib
import io
import os
import tarfile
from pathlib import Path
from typing import NamedTuple

import pooch

_ELSEWHERE = "put that right, or point RFE_DATA elsewhere."


class Archive(NamedTuple):
    name: str  # a .gz of one file, or a .tar.gz
    sha256: str
    mirrors: tuple[str, ...]  # addresses, to which `name` is appended
    folder: str  # where its files belong, inside the data folder
    files: dict[str, str]  # the SHA-256 of each file that we use
    caution: str = ""  # ends each message that says where to get it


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
    return [_checked(archive, name, contents.get(name, b""), packed) for name in archive.files]


def _find(archive: Archive, name: str) -> Path | None:
    places = [data_folder() / archive.folder / name, data_folder() / name]
    return next((path for path in places if os.path.isfile(path)), None)


def _download(archive: Archive, missing: str) -> Path:
    folder, failures = data_folder() / archive.folder, []
    for mirror in archive.mirrors:
        publisher = pooch.create(folder, mirror, registry={archive.name: archive.sha256}, retry_if_failed=3)
        try:
            return Path(publisher.fetch(archive.name, downloader=_transfer))
        except (OSError, ValueError) as error:
            # The network's errors are OSErrors too, but have no number.
            if isinstance(error, PermissionError) or getattr(error, "errno", None):
                cause = getattr(error, "strerror", None) or "Permission denied"
                raise ValueError(f"Cannot write in {folder} ({cause}); {_ELSEWHERE}") from None
            failures.append(f"\n  {mirror}{archive.name}: {error}")
    raise ValueError(
        f"{missing} is not in {folder}, and downloading {archive.name} failed:{''.join(failures)}\n"
        f"Get {archive.mirrors[0]}{archive.name} and put it in {folder}, packed or unpacked, "
        f"or set RFE_DATA to the folder that has it.{archive.caution}"
    )


def _transfer(address: str, draft: str, publisher: pooch.Pooch) -> None:
    """Only its owner may read pooch's draft. One made afresh follows the umask, so it can be shared."""
    os.remove(draft)
    as_published = {"Accept-Encoding": "identity"}
    download = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, timeout=30, headers=as_published)
    with open(draft, "xb") as file:
        download(address, file, publisher)


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"Cannot read {path} ({error.strerror}); {_ELSEWHERE}") from None


def _unpack(archive: Archive, content: bytes) -> dict[str, bytes]:
    if not archive.name.endswith(".tar.gz"):
        return {archive.name.removesuffix(".gz"): gzip.decompress(content)}
    contents = {}
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        for member in tar:
            if (name := Path(member.name).name) in archive.files and (file := tar.extractfile(member)):
                contents[name] = file.read()
    return contents


def _checked(archive: Archive, name: str, content: bytes, path: Path) -> bytes:
    if hashlib.sha256(content).hexdigest() != archive.files[name]:
        fault = f"{path} is truncated or corrupt: {name} does not have its publisher's checksum."
        raise ValueError(f"{fault} {_replace(archive)}")
    return content


def _replace(archive: Archive) -> str:
    return (
        f"Delete it to have it downloaded again, or get {archive.mirrors[0]}{archive.name} "
        f"and put that in {data_folder() / archive.folder} in its place.{archive.caution}"
    )
