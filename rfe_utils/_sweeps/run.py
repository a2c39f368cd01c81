"""Run whatever is left of some sweeps, showing progress and keeping every job that succeeds."""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from .._version import __version__
from .parameter_files import Sweep
from .store import Store
from .workers import run_here, run_on_cluster


def run_sweeps(
    sweeps: list[Sweep], output: Path, *, workers: int | None, scheduler: str | None, force: bool
) -> None:
    """Write a result for each sweep in `output`. Raises ValueError at the end if any is missing."""
    names = [sweep.name for sweep in sweeps]
    if len(set(names)) < len(names):
        raise ValueError(f"Two sweeps would both write {max(names, key=names.count)}.nc; rename one file.")
    stores = {sweep.name: Store(sweep, output, force=force) for sweep in sweeps}
    for name in names:
        if stores[name].is_up_to_date:
            print(f"{stores.pop(name).result} is up to date; --force runs it again.")
    if not stores:
        return
    try:
        output.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output).close()
    except OSError as error:
        raise ValueError(f"Cannot write in {output} ({error.strerror}); choose another --output.") from None

    for store in stores.values():
        _begin(store)
    jobs = [job for store in stores.values() for job in store.jobs_left()]
    finished = {name: _finish(store) for name, store in stores.items() if not store.missing}
    total = max(len(jobs), sum(len(store.sweep.jobs) for store in stores.values()))
    outcomes = run_on_cluster(jobs, scheduler) if scheduler else run_here(jobs, workers)
    with closing(outcomes), tqdm(total=total, initial=total - len(jobs), unit="job") as progress:
        for outcome in outcomes:
            name, trials = outcome.job.sweep, outcome.job.trials
            if outcome.error:
                where = f"\n  See {stores[name].keep_failure(outcome)}" if outcome.notebook else ""
                tqdm.write(f"{name}, trials {trials[0]}-{trials[-1]}: {outcome.error}{where}", sys.stderr)
            else:
                stores[name].keep(outcome)
                if not stores[name].missing:
                    finished[name] = _finish(stores[name])
            progress.update()
    if unfinished := [name for name in stores if not finished.get(name)]:
        raise ValueError(
            f"Not finished: {', '.join(unfinished)}; the causes are above. The jobs that succeeded are kept, "
            "and the same command runs only the rest."
        )


def _begin(store: Store) -> None:
    """Say which earlier work is used, and keep what this version might not be able to compute again."""
    if done := len(store.trials) - len(store.missing):
        print(f"{store.sweep.name}: {done:,} of {len(store.trials):,} trials are done already.")
    if store.other_version:
        print(
            f"{store.result} is from rfe-utils {store.other_version}, so {__version__} runs it again. "
            f"A copy is kept in {store.copy_result()}."
        )
    for folder in store.other_pieces():
        print(f"{folder} has jobs of other settings or another version. They are kept, but not used.")


def _finish(store: Store) -> bool:
    try:
        result = store.finish()
    except ValueError as error:
        tqdm.write(f"{store.sweep.name}: {error}", sys.stderr)
        return False
    jobs, version = result.attrs["jobs"], result.attrs["package_version"]
    seconds, peak = sum(job["cpu_seconds"] for job in jobs), max(job["peak_bytes"] for job in jobs)
    tqdm.write(f"Wrote {store.result} ({seconds:,.0f} CPU-seconds; at most {peak / 1e9:.1f} GB a job).")
    others = store.changed_files(result) + [f"rfe-utils {version}"] * (version != __version__)
    if others:
        stale = f"{store.result} is not up to date: what its jobs used is not what is here now"
        tqdm.write(f"{stale} ({', '.join(others)}).", sys.stderr)
    return True
