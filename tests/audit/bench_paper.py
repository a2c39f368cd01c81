"""The whole paper in `make bench`: today's code against the first release, on a sample of the trials."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import yaml
from timing import Row, agreement, timed

import rfe_utils as rfe
from rfe_utils._sweeps import parameter_files

RELEASE = "e9c3a34"
ROOT = Path(__file__).parents[2]
COMMAND = "import sys; from rfe_utils._commands import main; sys.exit(main())"


def kinds() -> dict[str, list[Path]]:
    """The paper's parameter files. Those of one kind differ only in their data set or their target."""
    grouped = groupby(parameter_files.find("paper"), key=lambda path: path.stem.partition("-")[0])
    return {kind: list(paths) for kind, paths in grouped}


def write_sample(folder: Path) -> None:
    """One trial of the first file of each kind, and for each data set a job that does next to nothing."""
    for kind, paths in kinds().items():
        settings = yaml.safe_load(paths[0].read_text(encoding="utf-8")) | {"trials": 1, "trials_per_job": 1}
        (folder / f"{kind}.yml").write_text(yaml.safe_dump(settings))
        data = settings["parameters"].get("data")
        idle = {"notebook": "budget", "parameters": {"data": data, "P": 2, "M": 2, "K": 1}}
        idle = idle if data else {"notebook": "scaling_gaussian", "parameters": {"modes": 2, "M": 2}}
        (folder / f"idle-{data}.yml").write_text(yaml.safe_dump(idle | {"trials": 1}))


def start(tree: Path, sample: Path, output: Path) -> subprocess.Popen:
    command = [sys.executable, "-c", COMMAND, "sweep", *sample.glob("*.yml"), "--workers", "1"]
    environment = os.environ | {"PYTHONPATH": str(tree)}
    return subprocess.Popen([*command, "--output", output], cwd=tree, env=environment, stdout=sys.stderr)


def seconds(output: Path, kind: str, paths: list[Path]) -> float:
    """The processor time of all sweeps of a kind: a start for each job, and the rest for each trial."""
    result = rfe.load_result(output / f"{kind}.nc").attrs
    idle = rfe.load_result(output / f"idle-{result['parameters'].get('data')}.nc").attrs
    start_up, whole = (attrs["jobs"][0]["cpu_seconds"] for attrs in (idle, result))
    jobs = [job for path in paths for job in parameter_files.read_sweep(path).jobs]
    return sum(start_up + len(trials) * (whole - start_up) for trials in jobs)


def paper() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        sample, release, ours, theirs = (Path(name, part) for part in ("sample", "release", "ours", "theirs"))
        sample.mkdir()
        release.mkdir()
        write_sample(sample)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "x"], input=archive, cwd=release, check=True)
        # Side by side, as two jobs of a sweep run, so that both meet the same load.
        codes = [run.wait() for run in [start(ROOT, sample, ours), start(release, sample, theirs)]]
        assert codes == [0, 0], "a sweep failed; its error is above"

        totals = [0.0, 0.0]
        for kind, paths in kinds().items():
            results = [rfe.load_result(output / f"{kind}.nc") for output in (ours, theirs)]
            loss = "mse" if "mse" in results[0] else "error"
            gap = agreement(results[0][loss].values, results[1][loss].values, 1e-4)  # as in tests/released
            times = [seconds(output, kind, paths) for output in (ours, theirs)]
            totals = [total + time for total, time in zip(totals, times, strict=True)]
            yield f"the paper's `{kind}` sweeps, in processor time", f"release {RELEASE}", *times, gap
        yield "the whole paper, in processor time", f"release {RELEASE}", *totals, ""


def figure1() -> Iterator[Row]:
    """What bounds the paper: nearly half of its time goes to these trials."""
    (path,) = (path for path in parameter_files.find("paper") if path.stem == "figure1b")
    settings, data = parameter_files.read_sweep(path).parameters, rfe.cifar10()
    P, rows = settings["P"], slice(settings["test_rows"])
    sample = rfe.Dataset(data.X, data.y, data.X_test[rows], data.y_test[rows])
    N, K = (axis.ravel() for axis in np.meshgrid(settings["N"], settings["K"]))
    ours, _ = timed(lambda: rfe.simulate(sample, P=P, N=N, K=K, ridge=settings["ridge"], trials=1), 2)
    images, pool = np.vstack([data.X[:P], sample.X_test]), (max(N * K), data.X.shape[1])
    theirs, _ = timed(lambda: np.random.default_rng(0).standard_normal(pool, np.float32) @ images.T, 2)
    job = f"a trial of `figure1b`: {pool[0]:,} features"
    yield job, "drawing its directions, and their float32 product with the images", ours, theirs, ""


JOBS = [paper, figure1]
