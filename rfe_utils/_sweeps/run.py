"""Run whatever is left of some sweeps, showing progress and keeping every job that succeeds."""

import sys
import tempfile
from contextlib import closing
from functools import cache
from glob import escape
from pathlib import Path

from tqdm import tqdm

from .._data import sources
from .._version import __version__
from .axes import Grid
from .backlog import Backlog
from .jobs import Outcome
from .parameter_files import Sweep
from .store import Store
from .workers import run_here, run_on_cluster


def run_sweeps(
    sweeps: list[Sweep],
    output: Path,
    *,
    workers: int | None,
    scheduler: str | None,
    force: bool,
    keep_going: bool,
) -> None:
    """Write a result for each sweep in `output`. Raises ValueError at the end if any is missing."""
    names = [sweep.name for sweep in sweeps]
    if len(set(names)) < len(names):
        raise ValueError(f"Two sweeps would both write {max(names, key=names.count)}.nc; rename one file.")
    checksum = cache(sources.checksum)
    targets = [(Grid if sweep.axes else Store)(sweep, output, checksum, force=force) for sweep in sweeps]
    for target in targets:
        if target.is_up_to_date and len(target.held) > len(target.trials):
            print(
                f"{target.result} is up to date, and keeps its {len(target.held):,} trials, though you ask "
                f"for {len(target.trials):,}; --force replaces them."
            )
        elif target.is_up_to_date:
            print(f"{target.result} is up to date; --force runs it again.")
    if not (targets := [target for target in targets if not target.is_up_to_date]):
        return
    try:
        output.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output).close()
    except OSError as error:
        raise ValueError(f"Cannot write in {output} ({error.strerror}); choose another --output.") from None

    for target in targets:
        _begin(target)
    stores = {store.sweep.label: store for target in targets for store in target.stores}
    grids = {target.sweep.name: target for target in targets if isinstance(target, Grid)}
    finished = {label for label, store in stores.items() if store.is_up_to_date}
    left = {label: store for label, store in stores.items() if label not in finished}
    finished |= {label for label, store in left.items() if not store.missing and _finish(store)}
    jobs = [job for store in left.values() for job in store.jobs_left()]
    backlog = Backlog(jobs, [label for label in left if left[label].parts], keep_going=keep_going)
    failures: dict[tuple[str, str], list[str]] = {}
    total = max(len(jobs), sum(len(store.sweep.jobs) for store in stores.values()))
    outcomes = run_on_cluster(backlog, scheduler) if scheduler else run_here(backlog, workers)
    with closing(outcomes), tqdm(total=total, initial=total - len(jobs), unit="job") as progress:
        for outcome in outcomes:
            backlog.record(outcome)
            store = stores[outcome.job.label]
            if outcome.error:
                _report(outcome, store, failures.setdefault((outcome.job.sweep, outcome.error), []))
            else:
                store.keep(outcome)
                if not store.missing and _finish(store):
                    finished.add(outcome.job.label)
            progress.update()
    for name, grid in grids.items():
        if all(store.sweep.label in finished for store in grid.stores) and _finish(grid):
            finished.add(name)

    for first, *others in failures.values():
        if others:
            shown = "; ".join(others[:10]) + f"; and {len(others) - 10:,} more" * (len(others) > 10)
            print(f"The same error as {first}: {shown}.", file=sys.stderr)
    if unfinished := [target.sweep.name for target in targets if target.sweep.name not in finished]:
        held = sum(map(len, backlog.waiting.values()))
        raise ValueError(
            f"Not finished: {', '.join(unfinished)}; the causes are above. "
            + f"{held:,} of the jobs are likely to fail alike, and did not start; --keep-going tries them. "
            * bool(held)
            + "Any that succeeded are kept, and the same command runs only the rest."
        )


def _begin(target: Store | Grid) -> None:
    """Say which earlier work is used, and which is not."""
    if target.changes:
        print(f"{target.result} differs in {', '.join(target.changes)}, so it is made again. A copy is kept.")
    for store in target.stores:
        if done := len(store.trials) - len(store.missing):
            print(f"{store.sweep.label}: {done:,} of {len(store.trials):,} trials are done already.")
        if copies := store.move_stale_pieces():
            print(
                f"{store.sweep.label}: the jobs that ran with other modules are kept in {copies[0].parent}."
            )
    pattern = f".unfinished/{escape(target.sweep.name)}-{'[0-9a-f]' * 16}/trials-*.nc"
    folders = {path.parent for path in target.output.glob(pattern)}
    for folder in sorted(folders - {store.pieces for store in target.stores}):
        print(f"{folder} has jobs of other settings or another version. They are kept, but not used.")


def _report(outcome: Outcome, store: Store, alike: list[str]) -> None:
    """Each error is spelled out once, and `alike` gathers the jobs that gave it."""
    where = f"\n  See {store.keep_failure(outcome)}" if outcome.notebook else ""
    alike.append(f"{outcome.job.label}, trials {outcome.job.trials[0]}-{outcome.job.trials[-1]}")
    if len(alike) == 1:
        tqdm.write(f"{alike[0]}: {outcome.error}{where}", sys.stderr)


def _finish(store: Store | Grid) -> bool:
    try:
        result = store.finish()
    except ValueError as error:
        tqdm.write(f"{store.sweep.label}: {error}", sys.stderr)
        return False
    if store.copy:
        tqdm.write(f"The earlier {store.result} is kept as {store.copy}.")
    if store.sweep.axes and not store.sweep.points:  # a point, which its grid speaks for
        return True
    jobs, version = result.attrs["jobs"], result.attrs["package_version"]
    seconds, peak = sum(job["cpu_seconds"] for job in jobs), max(job["peak_bytes"] for job in jobs)
    tqdm.write(f"Wrote {store.result} ({seconds:,.0f} CPU-seconds; at most {peak / 1e9:.1f} GB a job).")
    others = store.changed_files(result) + [f"rfe-utils {version}"] * (version != __version__)
    if others:
        stale = f"{store.result} is not up to date: what its jobs used is not what is here now"
        tqdm.write(f"{stale} ({', '.join(others)}).", sys.stderr)
    return True
