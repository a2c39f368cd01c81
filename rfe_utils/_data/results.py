"""Result files: netCDF 3, with the format version and the attributes (as JSON) in two global attributes."""

import io
import json
import os
import uuid
from pathlib import Path

import xarray as xr

FORMAT_VERSION = 1


def load_result(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a file that `rfe sweep` wrote.

    Args:
        path: The `.nc` file.

    Returns:
        An `xarray.Dataset`. Its provenance is in `attrs`, as `parameters` (with the seed),
        `notebook`, `notebook_sha256`, `data_sha256`, `package_version`, and `jobs`, a list of each job's
        `trials`, `cpu_seconds`, `wall_seconds` and `peak_bytes`.
    """
    try:
        content = Path(path).read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        raise ValueError(f"There is no result file {path}; `rfe sweep` writes one.") from None
    return decode(content, str(path))


def decode(content: bytes, name: str) -> xr.Dataset:
    refusal = f"{name} is truncated, corrupt or not a sweep's result. Write it again with `rfe sweep`."
    try:
        result = xr.load_dataset(io.BytesIO(content), engine="scipy", decode_timedelta=False)
        version = int(result.attrs["format_version"])
        if version <= FORMAT_VERSION:
            result.attrs = {**json.loads(result.attrs["attributes"]), "format_version": version}
            return _with_64_bit_integers(result)
    except (LookupError, MemoryError, OSError, TypeError, ValueError):
        raise ValueError(refusal) from None
    raise ValueError(
        f"{name} has format version {version}, and this rfe-utils reads up to {FORMAT_VERSION}. Upgrade it."
    )


def _with_64_bit_integers(result: xr.Dataset) -> xr.Dataset:
    """netCDF 3 stores 32 bits, in which a product such as P * N * K would silently overflow."""
    narrow = {name: array for name, array in result.variables.items() if array.dtype == "int32"}
    return result.assign({name: array.astype("int64") for name, array in narrow.items()})


def encode(result: xr.Dataset) -> bytes:
    stored = result.drop_encoding()
    attributes = json.dumps(result.attrs, default=lambda array: array.tolist())
    stored.attrs = {"format_version": FORMAT_VERSION, "attributes": attributes}
    return bytes(stored.to_netcdf(engine="scipy"))


def write_atomically(path: Path, content: bytes) -> None:
    """Whenever the process dies, `path` is either as it was or complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
