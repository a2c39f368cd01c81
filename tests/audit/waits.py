"""How long a reader waits for each function, command and chapter. Part of `make bench`."""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stdout
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from timing import timed

import rfe_utils as rfe

BOOK = Path(__file__).parents[2] / "book"


def functions(rows: int, points: int) -> dict[str, Callable]:
    """On a sample of this many rows of 20 inputs, or a grid of this many points."""
    rng, P = np.random.default_rng(0), np.geomspace(10, rows / 2, points)
    X = rng.standard_normal((rows, 20))
    y, law = np.sign(X[:, 0] + X[:, 1] * X[:, 2]), rfe.power_law(1.5, 0.5, 10 * rows)
    task, frame, data = rfe.estimate_task(X, y), pd.DataFrame(X), rfe.Dataset(X, y, X, y)
    model, widths = rfe.RandomFeatureClassifier(N=512).fit(frame, y), np.arange(min(points, 100)) + 20
    return {
        "risk": partial(rfe.risk, law, P=P, N=256, ridge=0.1),
        "optimal_risk": partial(rfe.optimal_risk, law, P=P, N=256),
        "error_rate": partial(rfe.error_rate, task, P=P, N=256, ridge=0.1),
        "mixture_risk": partial(rfe.mixture_risk, law, P=100, N=widths, ridge=0.1),
        "power_law": partial(rfe.power_law, 1.5, 0.5, 10 * rows),
        "spectrum": partial(rfe.spectrum, law.eigenvalues, law.weights),
        "relu_kernel": partial(rfe.relu_kernel, X),
        "ridge_path": partial(rfe.ridge_path, rng.standard_normal((rows, rows // 4)), y, np.logspace(-3, 1)),
        "estimate_task": partial(rfe.estimate_task, X, y),
        "plug_in_spectrum": partial(rfe.plug_in_spectrum, X, y),
        "exponents": partial(rfe.exponents, X, y),
        "row_error_rate": partial(rfe.row_error_rate, X, y, N=256, ridge=0.1),
        "simulate": partial(rfe.simulate, data, P=rows, N=256, K=4, ridge=0.1, trials=5),
        "save_task": partial(rfe.save_task, task, f"{rows}.nc"),
        "load_task": partial(rfe.load_task, f"{rows}.nc"),
        "encode_table": partial(rfe.encode_table, frame),
        "RandomFeatureClassifier.fit": partial(model.fit, frame, y),
        "RandomFeatureClassifier.predict_proba": partial(model.predict_proba, frame),
        "plan": partial(rfe.plan, frame, y),
    }


def starts() -> Iterator[tuple[str, float]]:
    pd.DataFrame(np.random.default_rng(0).random((100, 3)), columns=list("uvy")).to_csv("t.csv", index=False)
    program = Path(sys.executable).with_name("rfe")
    for words in [
        "--help",
        "plan t.csv --target y --budget 64",
        "book copy --no-build",
        "figure 1.0 figure.pdf",
        "sweep quick --force",
    ]:
        run = partial(subprocess.run, [program, *words.split()], check=True, capture_output=True)
        yield f"`rfe {words}`", timed(run, 2)[0]


def chapters() -> Iterator[tuple[str, float, float, float]]:
    """For each with an explorer: all its cells, the slowest move of a slider off its stops, and Train."""
    sys.path.append(str(BOOK.parent / "tests"))
    from chapters.explorers import off_the_stops

    plt.switch_backend("agg")
    for script in sorted(BOOK.glob("[0-9]*.py")):
        if "\nexplorer\n" in (source := script.read_text("utf-8")):
            with chdir(BOOK), redirect_stdout(io.StringIO()):
                run_all = timed(partial(exec, source, names := {}), 1)[0]
            plt.close("all")
            explorer, moves = names["explorer"], []
            for name, slider in explorer._sliders.items():
                for value in off_the_stops(slider)[:1]:
                    moves.append(timed(partial(explorer._live().choose, name, str(value)), 1)[0])
            press = timed(explorer._live().train, 1)[0] if explorer._train else np.nan
            yield script.stem, run_all, max(moves), press


def waits_table() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield "| function | 300 rows or 10 points, s | 3,000 rows or 10,000 points, s |\n|---|---|---|"
        small, large = functions(300, 10), functions(3000, 10_000)
        for name in small:
            yield f"| `{name}` | {timed(small[name])[0]:.2g} | {timed(large[name], 2)[0]:.2g} |"
        yield "\n| job | seconds |\n|---|---|"
        for load, *arguments in [
            (rfe.digits,),
            (rfe.mnist,),
            (rfe.cifar10,),
            (rfe.sample_table, "abalone"),
            (rfe.load_result, BOOK / "results/figure2-cifar10.nc"),
        ]:
            yield f"| `{load.__name__}` | {timed(partial(load, *arguments), 2)[0]:.2g} |"
        yield from (f"| {command} | {seconds:.2g} |" for command, seconds in starts())
    yield "\n| chapter | Run All, s | a slider, s | Train, s |\n|---|---|---|---|"
    for name, *seconds in chapters():
        yield f"| {name} | {' | '.join(f'{each:.2g}' for each in seconds)} |".replace("nan", "none")
