"""Plant one mathematical error at a time, and require a chapter's own asserts to catch it: `make mutants`.

The unit tests play no part. Give chapter numbers to run only those: `make mutants ONLY="03 07"`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from planted import ERRORS, Error

ROOT = Path(__file__).parents[2]


def run_chapter(chapter: str, error: Error | None = None) -> str:
    """Run a chapter in a copy of the project. Only a failed assert counts as "caught"; a crash does not."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("rfe_utils", "book"):
            shutil.copytree(ROOT / name, Path(folder, name))
        if error:
            error.path(Path(folder)).write_text(error.planted(ROOT), encoding="utf-8")
        (script,) = Path(folder, "book").glob(f"{chapter}_*.py")
        settings = {"PYTHONPATH": folder, "MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(
            [sys.executable, script],
            cwd=script.parent,
            env=os.environ | settings,
            capture_output=True,
            text=True,
        )
    if done.returncode == 0:
        return "passed"
    last_line = done.stderr.splitlines()[-1]
    return "caught" if last_line.startswith("AssertionError") else f"crashed: {last_line}"


if __name__ == "__main__":
    errors = [error for error in ERRORS if error.chapter in (sys.argv[1:] or [error.chapter])]
    chapters = sorted({error.chapter for error in errors})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for chapter, outcome in zip(chapters, pool.map(run_chapter, chapters), strict=True):
            if outcome != "passed":
                sys.exit(f"Chapter {chapter} fails with no error planted, so a catch would prove nothing.")
        caught = 0
        for error, outcome in zip(errors, pool.map(lambda e: run_chapter(e.chapter, e), errors), strict=True):
            print(
                f"chapter {error.chapter}  {error.name:60} {outcome.replace('passed', 'SURVIVED')}",
                flush=True,
            )
            caught += outcome == "caught"
    print(f"{caught} of {len(errors)} planted errors were caught")
    sys.exit(not errors or caught < len(errors))
