"""Result files: netCDF 3, with a format version, a checksum, and the attributes as one JSON text."""

import hashlib
import io
import json
import os
import re
from pathlib import Path
from typing import Any

import xarray as xr

from . import netcdf

# A file gets the lowest version that holds it, so that older releases open all that they can read rightly.
FORMAT_VERSION = 1
TASK_FORMAT_VERSION = 2
ENTRIES_FORMAT_VERSION = 3  # with a variable that `entries` reads
# The checksum is that of the file's bytes with zeros in its own place, so it covers the header too.
_BLANK = "rfe-sha256:" + 64 * "0"
_CHECKSUM = re.compile(rb"rfe-sha256:[0-9a-f]{64}")


def load_result(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a file that `rfe sweep` wrote.

    Args:
        path: The `.nc` file.

    Returns:
        An `xarray.Dataset`. Its provenance is in `attrs`, as `parameters` (with the seed),
        `notebook`, `notebook_sha256`, `data_sha256`, `files_sha256`, `package_version`, and `jobs`, a list
        of each job's `trials`, `cpu_seconds`, `wall_seconds`, `peak_bytes` and `versions`.
    """
    try:
        content = Path(os.path.expanduser(path)).read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        raise ValueError(f"There is no result file {path}; `rfe sweep` writes one.") from None
    except OSError as error:
        raise ValueError(f"Cannot read {path} ({error.strerror}); check the path and its rights.") from None
    return decode(content, str(path))


def decode(content: bytes, name: str) -> xr.Dataset:
    refusal = f"{name} is truncated, corrupt or not a sweep's result. Write it again with `rfe sweep`."
    checked = _CHECKSUM.search(content) is not None  # format 1 does not require one
    if checked and _with_checksum(content) != content:
        raise ValueError(
            f"{name} is truncated, corrupt or edited by another tool: it does not match its checksum. "
            "Restore a copy, or write it again with `rfe sweep`."
        )
    try:
        stored = xr.load_dataset(io.BytesIO(content), engine="scipy", decode_cf=False)
        version = int(stored.attrs["format_version"])
        if version <= (newest := ENTRIES_FORMAT_VERSION):
            if "checksum" in stored.attrs and not checked:
                raise ValueError("The checksum itself is damaged.")
            layout = json.loads(stored.attrs.get("layout", "{}"))
            flat = xr.decode_cf(stored, decode_times=not layout, decode_timedelta=False)
            result = netcdf.restore(flat, layout)
            result.attrs = {**json.loads(stored.attrs["attributes"]), "format_version": version}
            return result
    except Exception:  # the parser can raise nearly anything on a damaged header
        raise ValueError(refusal) from None
    fault = f"{name} has format version {version}, and this rfe-utils reads up to {newest}."
    raise ValueError(f"{fault} Upgrade it.")


def encode_flat(flat: xr.Dataset, version: int, attrs: dict[str, Any], layout: dict[str, Any]) -> bytes:
    """The file of a Dataset that netCDF 3 holds as it is. A `layout` says how to restore another from it."""
    header = {"format_version": version, "checksum": _BLANK, "attributes": json.dumps(attrs)}
    if layout:
        header["layout"] = json.dumps(layout)
    return _with_checksum(bytes(flat.drop_attrs(deep=False).assign_attrs(header).to_netcdf(engine="scipy")))


def _with_checksum(content: bytes) -> bytes:
    digest = hashlib.sha256(_CHECKSUM.sub(_BLANK.encode(), content, count=1)).hexdigest()
    return _CHECKSUM.sub(f"rfe-sha256:{digest}".encode(), content, count=1)
