"""Download one file, resuming where a connection broke, in this call or an earlier one."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

import requests
import urllib3
from tqdm import tqdm

_PAUSES = (0.5, 1, 2)  # seconds before each retry; an attempt that gets further starts them again
_PASSING = (408, 429, 500, 502, 503, 504)


class DownloadError(Exception):
    """The fault is the server's or the network's. One of our disk is an OSError."""


def part_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.part")


def fetch(address: str, sha256: str, path: Path) -> None:
    """Put the file at `path` only once it is whole and has this checksum."""
    part = part_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    for _ in range(2 if part.exists() else 1):  # what was there already may be the wrong part
        with suppress(FileNotFoundError):  # another process has just finished the same download
            _fetch_rest(address, part)
            with part.open("rb") as file:
                right = hashlib.file_digest(file, "sha256").hexdigest() == sha256
            if right:
                part.replace(path)
        part.unlink(missing_ok=True)
        if path.exists():
            return
    raise DownloadError("what it sent does not have the publisher's checksum")


def _fetch_rest(address: str, part: Path) -> None:
    part.touch()
    furthest, pauses = part.stat().st_size, iter(_PAUSES)
    # Processes that share the folder write the same bytes at the same places, so they need no lock.
    with part.open("r+b") as file, tqdm(desc=part.stem, unit="B", unit_scale=True) as progress:
        resumes = True
        while True:
            start = file.seek(0, 2)
            headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
            try:
                with requests.get(address, headers=headers, stream=True, timeout=30) as response:
                    if start and response.status_code == 416:  # nothing is left
                        return
                    response.raise_for_status()
                    if start and not (resumes := response.status_code == 206):
                        start = file.seek(0)
                    length = response.headers.get("Content-Length", "")
                    progress.reset(start + int(length) if length.isdigit() else None)
                    progress.update(start)
                    for chunk in response.raw.stream(2**16, decode_content=False):
                        progress.update(file.write(chunk))
                file.truncate()
                return
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                failure = error
            if file.tell() > furthest and resumes:
                furthest, pauses = file.tell(), iter(_PAUSES)
            final = isinstance(failure, requests.HTTPError) and response.status_code not in _PASSING
            if final or (pause := next(pauses, None)) is None:
                break
            time.sleep(pause)
    if not (furthest and resumes):
        part.unlink()
    raise DownloadError(str(failure))
