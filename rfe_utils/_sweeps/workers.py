"""Run jobs here or on a Dask cluster, and yield each outcome as it arrives."""

import sys
from collections.abc import Generator
from multiprocessing.pool import ThreadPool

from joblib import cpu_count
from tqdm import tqdm

from .._checks.machine import shared_memory
from .jobs import Job, Outcome, run_job

_JOB_BYTES = 4e9  # allowed for each job when choosing the number of workers
_SAME = "Check that the workers are alive, and have the same rfe-utils[book] as this machine."


def default_workers() -> int:
    """joblib counts only the cores that our affinity and control group allow."""
    return max(1, min(cpu_count(), int(shared_memory() / _JOB_BYTES)))


def run_here(jobs: list[Job], workers: int | None) -> Generator[Outcome, None, None]:
    """The threads only wait for kernels. Unlike those of concurrent.futures, they let Ctrl-C end the run."""
    with ThreadPool(max(1, min(workers or default_workers(), len(jobs)))) as pool:
        yield from pool.imap_unordered(run_job, jobs)


def run_on_cluster(jobs: list[Job], scheduler: str) -> Generator[Outcome, None, None]:
    from distributed import Client, as_completed

    try:
        client = Client(scheduler)
    except OSError as error:
        raise ValueError(
            f"No Dask scheduler answers at {scheduler}; start it, or check the address."
        ) from error
    with client:
        if not client.nthreads():  # we wait, since a batch queue may yet start some
            tqdm.write(
                f"The scheduler at {scheduler} has no workers, so the sweep waits. "
                f"Start one with `dask worker {scheduler}`, or stop with Ctrl-C.",
                sys.stderr,
            )
        futures = {client.submit(run_job, job, pure=False): job for job in jobs}
        for future in as_completed(futures):
            job = futures.pop(future)
            try:
                outcome = future.result()
            except Exception as error:  # a lost worker, or one that lacks rfe-utils[book]
                outcome = Outcome(job, error=f"The cluster could not run it: {error!r}. {_SAME}")
            yield outcome
