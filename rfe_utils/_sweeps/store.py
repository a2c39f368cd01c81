"""One sweep's files in the output folder: a piece for each finished job, and then the result."""

import hashlib
import json
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import xarray as xr

from .._data import sources
from .._data.results import decode, encode, load_result, write_atomically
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
        self.earlier = None if force else self._earlier_result()
        self.is_up_to_date = self.earlier is not None and _trials(self.earlier) == self.trials

        self.parts: list[xr.Dataset] = []
        self.missing = set(self.trials)
        for path in sorted(self.pieces.glob("trials-*.nc")):
            with suppress(LookupError, ValueError):  # a damaged piece is run again
                if not self.changed_files(piece := load_result(path)):
                    self._add(piece)
        if self.earlier is not None:
            self._add(self.earlier)

    def changed_files(self, result: xr.Dataset) -> list[str]:
        return inputs.changed(self.sweep.folder, result.attrs.get("files_sha256", {}))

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
        self._write(outcome, ".nc", outcome.result)

    def keep_failure(self, outcome: Outcome) -> Path:
        return self._write(outcome, ".ipynb", outcome.notebook)

    def finish(self) -> xr.Dataset:
        """Join the parts in the order of their trials, write the result, and only then delete the pieces."""
        parts, self.parts, self.earlier = sorted(self.parts, key=_trials), [], None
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
        versions = {job.get("versions", {}).get("rfe_utils", __version__) for job in jobs}
        result = result.sortby("trial").assign_attrs(
            self.provenance, package_version=", ".join(sorted(versions)), files_sha256=files, jobs=jobs
        )
        write_atomically(self.result, encode(result))
        for path in list(self.pieces.glob("trials-*")):
            if int(path.stem.rpartition("-")[2]) <= self.trials[-1]:  # the rest may serve a longer sweep
                path.unlink(missing_ok=True)
        with suppress(OSError):  # something is still unfinished
            self.pieces.rmdir()
            self.pieces.parent.rmdir()
        return result

    def _earlier_result(self) -> xr.Dataset | None:
        """The stored result, if it differs from this sweep in no more than its trials."""
        if not self.result.exists():
            return None
        try:
            result = load_result(self.result)
        except ValueError as error:
            raise ValueError(f"{error} To replace it, add --force.") from None
        same = all(result.attrs.get(name) == value for name, value in self.provenance.items())
        return result if same and not self.changed_files(result) else None

    def _add(self, part: xr.Dataset) -> None:
        if new := self.missing.intersection(_trials(part)):
            jobs = [job | {"trials": sorted(new.intersection(job["trials"]))} for job in part.attrs["jobs"]]
            self.parts.append(
                part.sel(trial=sorted(new)).assign_attrs(jobs=[job for job in jobs if job["trials"]])
            )
            self.missing -= new

    def _write(self, outcome: Outcome, suffix: str, content: bytes) -> Path:
        path = self.pieces / f"trials-{outcome.job.trials[0]}-{outcome.job.trials[-1]}{suffix}"
        try:
            write_atomically(path, content)
        except FileNotFoundError:  # another sweep has just finished, and removed the empty folder
            write_atomically(path, content)
        return path


def _trials(result: xr.Dataset) -> list[int]:
    return result["trial"].values.tolist()
