"""One sweep's files in the output folder: a piece for each finished job, and then the result."""

import errno
import hashlib
import json
from contextlib import suppress
from glob import escape
from itertools import groupby
from pathlib import Path

import xarray as xr

from .._data import sources
from .._data.atomic import replacing
from .._data.results import decode, load_result, save_result
from .._version import __version__
from . import inputs
from .jobs import Job, Outcome
from .parameter_files import Sweep


class Store:
    """Finished trials are also held in memory, so a second run of the same sweep can take nothing away."""

    def __init__(self, sweep: Sweep, output: Path, *, force: bool) -> None:
        """Find the work that can be reused. Raises ValueError for a file that we must not replace."""
        self.sweep, self.trials = sweep, [trial for job in sweep.jobs for trial in job]
        # Work is reused only if all of this is the same, and so is each file that the notebook read.
        self.provenance = {
            "notebook": sweep.notebook_name,
            "notebook_sha256": sweep.notebook.sha256,
            "parameters": sweep.parameters,
            "data_sha256": sources.checksum(sweep.data) if sweep.data else None,
            "package_version": __version__,
        }
        key = hashlib.sha256(json.dumps(self.provenance, sort_keys=True).encode()).hexdigest()[:16]
        self.result = output / f"{sweep.name}.nc"
        self.pieces = output / ".unfinished" / f"{sweep.name}-{key}"
        stored = None if force else self._stored_result()
        reusable = stored if stored is not None and self._is_current(stored) else None
        self.is_up_to_date = reusable is not None and _trials(reusable) == self.trials
        version = __version__ if stored is None else stored.attrs.get("package_version", "unknown")
        self.other_version = None if version == __version__ else version  # of the stored result

        self.parts: list[xr.Dataset] = []
        self.missing = set(self.trials)
        for path in sorted(self.pieces.glob("trials-*.nc")):
            with suppress(LookupError, ValueError):  # a damaged piece is run again
                if not self.changed_files(piece := load_result(path)):
                    self._add(piece)
        if reusable is not None:
            self._add(reusable)

    def changed_files(self, result: xr.Dataset) -> list[str]:
        return inputs.changed(self.sweep.folder, result.attrs.get("files_sha256", {}))

    def other_pieces(self) -> list[Path]:
        """The folders of this sweep's unfinished runs under other settings, or by another version."""
        folders = self.pieces.parent.glob(f"{escape(self.sweep.name)}-{'[0-9a-f]' * 16}")
        return sorted(set(folders) - {self.pieces})

    def copy_result(self) -> Path:
        """Put the stored result aside, under a name that no other content gets."""
        content = self.result.read_bytes()
        name = f"{self.sweep.name}-{hashlib.sha256(content).hexdigest()[:8]}.nc"
        _write(copy := self.result.parent / ".replaced" / name, content)
        return copy

    def jobs_left(self) -> list[Job]:
        sweep, checksum = self.sweep, self.provenance["data_sha256"]
        parameters = sweep.parameters | ({"data": sweep.data} if sweep.data else {})
        file_sha256 = str(checksum) if sweep.data and sweep.data not in sources.BUILT_IN else None
        return [
            Job(sweep.name, sweep.notebook.text, parameters, list(trials), str(sweep.folder), file_sha256)
            for job in sweep.jobs
            for missing, trials in groupby(job, self.missing.__contains__)
            if missing
        ]

    def keep(self, outcome: Outcome) -> None:
        self._add(decode(outcome.result, f"The result of a job of {self.sweep.name}"))
        _write(self._piece(outcome, ".nc"), outcome.result)

    def keep_failure(self, outcome: Outcome) -> Path:
        _write(path := self._piece(outcome, ".ipynb"), outcome.notebook)
        return path

    def finish(self) -> xr.Dataset:
        """Join the parts in the order of their trials, write the result, and only then delete the pieces."""
        parts, self.parts = sorted(self.parts, key=_trials), []
        files: dict[str, str] = {}
        for name, checksum in (item for part in parts for item in part.attrs.get("files_sha256", {}).items()):
            if files.setdefault(name, checksum) != checksum:
                raise ValueError(f"{name} changed during the sweep, or differs between the workers.")
        try:
            result = xr.concat(parts, "trial", "minimal", "minimal", compat="equals", join="exact")
        except ValueError as error:
            raise ValueError(
                f"Whatever has no `trial` dimension must be equal in all jobs: {error}"
            ) from None
        jobs = sorted((job for part in parts for job in part.attrs["jobs"]), key=lambda job: job["trials"])
        versions = {job["versions"]["rfe_utils"] for job in jobs}
        result = result.sortby("trial").assign_attrs(
            self.provenance, package_version=", ".join(sorted(versions)), files_sha256=files, jobs=jobs
        )
        save_result(result, self.result)
        for path in list(self.pieces.glob("trials-*")):
            if int(path.stem.rpartition("-")[2]) <= self.trials[-1]:  # the rest may serve a longer sweep
                path.unlink(missing_ok=True)
        with suppress(OSError):  # something is still unfinished
            self.pieces.rmdir()
            self.pieces.parent.rmdir()
        return result

    def _stored_result(self) -> xr.Dataset | None:
        try:
            return load_result(self.result) if self.result.exists() else None
        except ValueError as error:
            raise ValueError(f"{error} To replace it, add --force.") from None

    def _is_current(self, result: xr.Dataset) -> bool:
        """Whether it differs from this sweep in no more than its trials."""
        same = all(result.attrs.get(name) == value for name, value in self.provenance.items())
        return same and not self.changed_files(result)

    def _add(self, part: xr.Dataset) -> None:
        if new := self.missing.intersection(_trials(part)):
            jobs = [job | {"trials": sorted(new.intersection(job["trials"]))} for job in part.attrs["jobs"]]
            self.parts.append(
                part.sel(trial=sorted(new)).assign_attrs(jobs=[job for job in jobs if job["trials"]])
            )
            self.missing -= new

    def _piece(self, outcome: Outcome, suffix: str) -> Path:
        return self.pieces / f"trials-{outcome.job.trials[0]}-{outcome.job.trials[-1]}{suffix}"


def _write(path: Path, content: bytes, *, again: bool = True) -> None:
    try:
        with replacing(path) as draft:
            draft.write_bytes(content)
    except OSError as error:
        if not (again and error.errno == errno.ENOENT):
            raise
        _write(path, content, again=False)  # another sweep has just finished, and removed the empty folder


def _trials(result: xr.Dataset) -> list[int]:
    return result["trial"].values.tolist()
