"""Run each chapter through papermill with other seeds and parameters, and report false alarms.

`make variations` runs them all, and `make variations ONLY="03 07"` some chapters.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import papermill
from chosen import chosen

from rfe_utils._execute import execute

BOOK = Path(__file__).resolve().parents[2] / "book"
SEEDS = [{"seed": seed} for seed in range(1, 11)]
TASKS = [
    {"alpha": 1.1, "r": 0.1, "noise_var": 0.0},
    {"alpha": 1.2, "r": 1.0, "noise_var": 1.0},
    {"alpha": 2.0, "r": 0.25, "noise_var": 0.3},
    {"alpha": 2.5, "r": 1.3, "noise_var": 0.0},
]
NOISELESS = [{"alpha": task["alpha"], "r": task["r"]} for task in TASKS]
ONE_MEMBER = [*TASKS, {"P": 40, "N": 150, "ridge": 1.0}, {"P": 150, "N": 150, "ridge": 1e-4, "modes": 300}]
SETTINGS = {
    "01": [{"P": 100, "M": 1024}, {"P": 1000, "M": 256}],
    "02": [{"P": 40, "ridge": 1.0}, {"P": 200, "ridge": 0.03}],
    "03": ONE_MEMBER,
    "03b": ONE_MEMBER,
    "04": [*TASKS, {"P": 40, "N": 100, "ridge": 0.1}, {"P": 150, "N": 20, "ridge": 1e-3, "modes": 800}],
    "05": [*TASKS, {"size": 32}, {"size": 100, "modes": 800}],
    "06": [*TASKS, {"P": 32, "M": 1024}, {"P": 500, "M": 128, "modes": 800}],
    "07": [*NOISELESS, {"P": 10, "modes": 50}, {"P": 50, "modes": 400}],
    "08": [*NOISELESS, {"alpha": 3.0, "r": 0.5}, {"modes": 600}],
    "09": [*TASKS, {"n": 100, "M": 512}, {"n": 400, "M": 128, "modes": 1000}],
    "10": [{"budget": 256}, {"budget": 2048}],
    "11": [{"trials": 60}, {"trials": 100}, {"trials": 250}],
    "12": [*TASKS, {"P": 50, "modes": 150}, {"P": 200, "modes": 600}],
    "12b": [*TASKS, {"P": 3, "modes": 4}, {"P": 40, "modes": 100, "rotations": 20}],
    "13": [{"P": 200, "M": 512}, {"P": 600, "M": 128}],
    "14": [*NOISELESS, {"alpha": 1.3, "r": 0.5}, {"width": 128}, {"width": 384, "modes": 1500}],
    "15": [*TASKS, {"P": 300, "M": 240, "modes": 200}, {"P": 1000, "M": 96}],
    "15b": [*TASKS, {"P": 300, "M": 240, "modes": 200}, {"P": 1000, "M": 96}],
    "16": [{"P": 80, "hidden": 8, "decay": 0.1}, {"P": 500, "hidden": 64, "decay": 5.0}],
    "17": [
        {"P": 60, "D": 4, "M": 16, "N": 4, "noise_var": 0.0},
        {"P": 1000, "D": 24, "M": 64, "N": 16, "noise_var": 1.0},
    ],
}


def failure(chapter: str, parameters: dict) -> str:
    """What went wrong in one run, or "" if nothing did. Text on stderr counts, as it fails the build."""
    (notebook,) = BOOK.glob(f"{chapter}_*.ipynb")
    try:
        executed = execute(notebook, None, parameters)
    except papermill.PapermillExecutionError as error:
        return f"{error.ename} {error.evalue} in cell {error.exec_count}: {error.source.splitlines()[0]}"
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    return "".join(output.text for output in outputs if output.get("name") == "stderr")


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.chdir(BOOK)
    chapters = chosen(sys.argv[1:])
    for chapter in sorted(set(chapters) - set(SETTINGS)):
        print(f"chapter {chapter}  only `seed` varies. List other parameters in tests/audit/variations.py.")
    runs = [(chapter, each) for chapter in chapters for each in SETTINGS.get(chapter, []) + SEEDS]
    alarms = 0
    with ProcessPoolExecutor() as pool:
        for (chapter, parameters), problem in zip(
            runs, pool.map(failure, *zip(*runs, strict=True)), strict=True
        ):
            print(f"chapter {chapter}  {parameters}  {problem or 'ok'}", flush=True)
            alarms += bool(problem)
    print(f"{alarms} false alarms in {len(runs)} runs")
    sys.exit(alarms > 0)
