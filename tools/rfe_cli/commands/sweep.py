"""Run the paper's experiments, or a grid of your own, through papermill."""

import argparse

from rfe_plan.extras import require_extra

from ..files import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sweeps",
        metavar="SWEEP",
        nargs="+",
        help="quick (no download), paper, figure1 to figure4, figureS1 to figureS7, or your own FILE.yml",
    )
    parser.add_argument(
        "--output", metavar="DIR", type=user_path, default="results", help="for NAME.nc (results)"
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--workers", metavar="N", type=int, help="jobs at once (default: one a core, as memory allows)"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    parser.add_argument(
        "--force", action="store_true", help="run even if the result is up to date, and keep no copy of it"
    )
    parser.add_argument("--keep-going", action="store_true", help="start every job, even after one fails")


def run(arguments: argparse.Namespace) -> int:
    require_extra("book", "filelock", "ipykernel", "papermill", "yaml")
    if arguments.scheduler:
        require_extra("cluster", "distributed")
    if arguments.workers is not None and arguments.workers < 1:
        raise ValueError(f"--workers must be at least 1, but got {arguments.workers}.")

    from ..sweeps.parameter_files import find, read_sweep
    from ..sweeps.run import run_sweeps

    paths = {path.resolve(): path for name in arguments.sweeps for path in find(name)}
    run_sweeps(
        [read_sweep(path) for path in paths.values()],
        arguments.output,
        workers=arguments.workers,
        scheduler=arguments.scheduler,
        force=arguments.force,
        keep_going=arguments.keep_going,
    )
    return 0
