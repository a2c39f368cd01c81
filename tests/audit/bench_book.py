"""`make book`, against the same build with its chapters run one after another."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml
from timing import Row, timed

ROOT = Path(__file__).parents[2]


def build(*, parallel: bool) -> set[str]:
    """Build as a reader does, with no limit on threads, and return the names of the pictures."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    extensions, options = config["sphinx"]["local_extensions"], config["sphinx"]["config"]
    if not parallel:
        del extensions["parallel"]
    # Paths are read from the settings' own folder, and this copy lies elsewhere.
    extensions |= {name: str(ROOT / folder) for name, folder in extensions.items()}
    options["html_static_path"] = [str(ROOT / folder) for folder in options["html_static_path"]]
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    environment.pop("RFE_EXECUTED", None)
    with tempfile.TemporaryDirectory() as folder:
        (settings := Path(folder, "_config.yml")).write_text(yaml.safe_dump(config, sort_keys=False))
        command = [Path(sys.executable).with_name("jupyter-book"), "build", ROOT, "--all", "-W", "-n", "-q"]
        command += ["--config", settings, "--path-output", folder]
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        return {picture.name for picture in Path(folder, "_build/html/_images").iterdir()}


def book() -> Iterator[Row]:
    ours, pictures = timed(lambda: build(parallel=True), 1)
    theirs, others = timed(lambda: build(parallel=False), 1)
    assert len(pictures) == len(others)
    # A picture's name is the hash of its bytes, which rounding on another number of threads can change.
    gap = f"{len(pictures - others)} of {len(pictures)} pictures"
    yield "`make book`", "the same build, with its chapters run one after another", ours, theirs, gap


JOBS = [book]
