"""One sweep's files in the output folder: a piece for each finished job, and then the result."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path

import xarray as xr

from .._data import sources
from .._data.results import encode, load_result, write_atomically
from .._version import __version__
from .jobs import Job, Outcome
from .parameter_files import Sweep


class Store:
    def __init__(self, sweep: Sweep, output: Path) -> None:
        self.sweep = sweep
        # Everything on which a trial's numbers depend. Work is reused only if all of it is the same.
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

    def is_up_to_date(self) -> bool:
        """Whether the result holds this very sweep. Raises ValueError for a file that we must not replace."""
        if not self.result.exists():
            return False
        try:
            result = load_result(self.result)
        except ValueError as error:
            raise ValueError(f"{error} To replace it, add --force.") from None
        trials = [trial for job in self.sweep.jobs for trial in job]
        same = all(result.attrs.get(name) == value for name, value in self.provenance.items())
        return same and result["trial"].values.tolist() == trials

    def jobs_left(self) -> list[Job]:
        sweep = self.sweep
        parameters = sweep.parameters | ({"data": sweep.data} if sweep.data else {})
        left = [trials for trials in sweep.jobs if not self._has_piece(trials)]
        return [Job(sweep.name, sweep.notebook.text, parameters, trials) for trials in left]

    def keep(self, outcome: Outcome) -> None:
        write_atomically(self._piece(outcome.job.trials), outcome.result)

    def keep_failure(self, outcome: Outcome) -> Path:
        path = self._piece(outcome.job.trials).with_suffix(".ipynb")
        write_atomically(path, outcome.notebook)
        return path

    def finish(self) -> xr.Dataset:
        """Join the pieces in the order of their trials, write the result, and only then delete them."""
        pieces = [load_result(self._piece(trials)) for trials in self.sweep.jobs]
        try:
            result = xr.concat(pieces, "trial", "minimal", "minimal", compat="equals", join="exact")
        except ValueError as error:
            raise ValueError(
                f"Whatever has no `trial` dimension must be equal in all jobs: {error}"
            ) from None
        result.attrs |= self.provenance | {"jobs": [piece.attrs["jobs"][0] for piece in pieces]}
        write_atomically(self.result, encode(result))
        shutil.rmtree(self.pieces)
        with suppress(OSError):  # other sweeps are still unfinished
            self.pieces.parent.rmdir()
        return result

    def _piece(self, trials: list[int]) -> Path:
        return self.pieces / f"trials-{trials[0]}-{trials[-1]}.nc"

    def _has_piece(self, trials: list[int]) -> bool:
        try:
            load_result(self._piece(trials))
        except ValueError:
            return False
        return True
