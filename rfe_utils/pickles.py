"""The format of pickles, and all that it takes to open those of earlier releases.

A pickle holds public names, plain values and `FORMAT`. Those of version 0.1.0 have no format, and hold the
names of private modules. Readers never call this module, but their pickles do, so its names are stable.
"""

import copyreg
import sys
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from ._estimation.estimate import EstimatedTask
from ._estimation.leave_one_out import RowMeans
from ._estimation.margins import Margins
from ._models.features import ReLU
from ._theory.power_law import PowerLaw, power_law
from ._theory.spectrum import Spectrum, spectrum
from ._theory.task import Task

State: TypeAlias = dict[str, Any]

FORMAT = 1
_KEY = "pickle_format"
_FIRST_YEAR = 1976  # version 0.1.0 put two-digit years within 50 of the day's, and came out in 2026

MOVED = {
    f"rfe_utils.{old}": f"rfe_utils.{new}"
    for old, new in {
        "_dataset": "_data.dataset",
        "_estimate": "_estimation.estimate",
        "_images": "_data.images",
        "_leave_one_out": "_estimation.leave_one_out",
        "_modes": "_theory.modes",
        "_optimum": "_theory.optimum",
        "_planning._classifier": "_estimators.classifier",
        "_planning._encoding": "pickles",
        "_planning._estimator": "_estimators.regressor",
        "_planning._files": "_tables.files",
        "_planning._plan": "_planning.plan",
        "_planning._planner": "_planning.planner",
        "_plug_in": "_estimation.plug_in",
        "_power_law": "_theory.power_law",
        "_relu": "_models.features",
        "_ridge_path": "_models.ridge",
        "_risk": "_theory.risk",
        "_sample_tables": "_data.sample_tables",
        "_simulate": "_simulation.simulate",
        "_spectrum": "_theory.spectrum",
        "_sweeps.data": "_data.sources",
        "_sweeps.results": "_data.results",
        "_task": "_theory.task",
        "_task_files": "_data.task_files",
        "_validate_map": "_checks.feature_maps",
    }.items()
}


class Encoding:
    """Holds the attributes of version 0.1.0's class of this name, until its estimator is migrated."""


class _Forwarder(Loader):
    """Answers the import of an old name with the module that took its place."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


def register() -> None:
    sys.meta_path.append(_Forwarder())
    for kind in (Spectrum, PowerLaw, EstimatedTask):
        copyreg.pickle(kind, _reduced)


def stamped(state: State) -> State:
    return state | {_KEY: FORMAT}


def _unstamped(state: State) -> State:
    if state[_KEY] > FORMAT:
        raise ValueError(
            f"This pickle has format {state[_KEY]}, from a later rfe-utils. Upgrade rfe-utils to open it."
        )
    return {name: value for name, value in state.items() if name != _KEY}


def _reduced(built: Task) -> tuple[Any, tuple[State]]:
    if isinstance(built, EstimatedTask):
        margins = built._margins and built._margins._asdict()
        state = {
            "rows": built.rows,
            "power": built.power,
            "means": built._means._asdict(),
            "margins": margins,
        }
    else:
        names = ("eigenvalues", "weights") if isinstance(built, Spectrum) else ("alpha", "r")
        state = {name: getattr(built, name) for name in (*names, "noise_var")}
    return task, (stamped(state | {"signs": built._signs}),)


def task(state: State) -> Task:
    """Rebuild a pickled task."""
    state = _unstamped(state)
    signs = state.pop("signs")
    built: Task
    if "means" in state:
        built = EstimatedTask(state["rows"], state["power"], RowMeans(**state["means"]))
        built._margins = state["margins"] and Margins(**state["margins"])
    else:
        built = spectrum(**state) if "eigenvalues" in state else power_law(**state)
    built._signs = signs
    return built


def estimator_state(state: State) -> State:
    state = {"features": "relu", "keep": (), "ignore": (), **state}
    state = _unstamped(state) if _KEY in state else _first_estimator(state)
    if "_encoding" in state:
        no_fences = np.tile([[-np.inf], [np.inf]], len(state["_encoding"]["numeric"]))
        state["_encoding"] = {"fences": no_fences, **state["_encoding"]}
    if "labels_" in state:  # a fitted regressor
        state.setdefault("bounds_", np.array([-np.inf, np.inf]))
    return state


def _first_estimator(state: State) -> State:
    if "coef_" in state:
        state.update(weights_=state.pop("coef_"), _feature_map=ReLU())
    if "_encoding" in state:
        state["_schema"], state["_encoding"] = _schema_and_encoding(dict(vars(state["_encoding"])))
        if type(state["_feature_map"]).__name__ == "CheckedMap":
            state["_feature_map"] = state["_feature_map"].features
    return state


def _schema_and_encoding(old: State) -> tuple[State, State]:
    levels = {j: list(map(str, labels)) for j, labels in old["levels"].items() if len(labels)}
    numeric, pooled = old["numeric"], [j for j in old.get("pooled", []) if j in levels]
    kinds = {j: "dates" if j in old.get("dates", []) else "numbers" for j in numeric} | dict.fromkeys(
        levels, "labels"
    )
    decimal, order = old.get("spelling", (None, None))
    spelling = {"decimal": decimal, "dates": order, "first_year": _FIRST_YEAR}
    schema = {
        "kinds": kinds,
        "levels": levels,
        "pooled": pooled,
        "counters": [],
        "unmarked": [],
        "spelling": spelling,
    }
    indicated = {
        j: [1] if len(each) == 2 and j not in pooled else list(range(len(each))) for j, each in levels.items()
    }
    encoding = {
        "numeric": numeric,
        "indicated": indicated,
        "gaps": [numeric[at] for at in old.get("gaps", [])],
        "clip": 4.0,
    }
    return schema, encoding | {name: old[name] for name in ("varies", "centre", "scale")}


def plan_state(state: State) -> State:
    state = _unstamped(state) if _KEY in state else _first_plan(state)
    if "measurement" in state:
        return state
    # Its figures are the theory's, and a rate's standard error is that of a count.
    table, n = state["table"], max(min(state["n_rows"], max(state["n_sampled"], 10_000)), 1)
    rows = [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
    rates = {row["K"]: row["error_rate"] for row in rows if "error_rate" in row}
    errors = {K: ((rate * (1 - rate) + 1 / n) / n) ** 0.5 for K, rate in rates.items()}
    return state | {"held_out": {}, "measurement": {"kind": "rows", "ignore": (), "rate_errors": errors}}


def _first_plan(state: State) -> State:
    import pandas as pd

    table = pd.DataFrame.__new__(pd.DataFrame)
    table.__setstate__({name: state[name] for name in ("_mgr", "_typ", "_flags")})
    sizes = zip(("n_rows", "n_sampled", "n_inputs", "n_classes"), state.get("_sizes") or [0] * 4, strict=True)
    later: State = {"baseline_error_rate": None, "features": "relu", "rivals": {}}
    return {
        "table": table.to_dict("tight"),
        **{name: state[name] for name in ("attrs", "baseline", "notes")},
        **{name: state.get(name, default) for name, default in later.items()},
        **{"tolerance": state["_tolerance"], "seed": state["_seed"], "keep": (), **dict(sizes)},
    }
