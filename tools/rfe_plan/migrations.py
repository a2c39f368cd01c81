"""All that it takes to open the estimators and plans that earlier releases pickled."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfe_utils._checks import Array
from rfe_utils._models.features import ReLU
from rfe_utils.pickles import FORMAT_KEY, State, unstamped

from .tables.encoding import Encoding
from .tables.schema import Matrix, Schema
from .tables.tails import Tail

_FIRST_YEAR = 1976  # version 0.1.0 put two-digit years within 50 of the day's, and came out in 2026


@dataclass
class FencedEncoding(Encoding):
    """The weights of earlier models were fitted to these inputs, so they predict rightly only from them."""

    fences: Array = field(kw_only=True)  # a number outside its column's pair counts as a gap
    clip: float = np.inf  # in standard deviations

    def compact(self, X: Matrix, rows: slice | NDArray) -> Array:
        return np.asarray(super().compact(X, rows)).clip(-self.clip, self.clip)

    def _numbers(self, block: Array) -> Array:
        numbers = super()._numbers(block)
        return np.where((numbers < self.fences[0]) | (numbers > self.fences[1]), np.nan, numbers)


def estimator_state(state: State) -> State:
    state = {"features": "relu", "keep": (), "ignore": (), **state}
    state = unstamped(state) if FORMAT_KEY in state else _first_estimator(state)
    if "_encoding" in state:
        state.update(_schema=Schema(**state["_schema"]), _encoding=_encoding(dict(state["_encoding"])))
    if "labels_" in state:  # a fitted regressor
        state.setdefault("bounds_", np.array([-np.inf, np.inf]))
    return state


def _encoding(state: dict[str, Any]) -> Encoding:
    if "usual" not in state:  # before format 2
        unlimited = np.tile([[-np.inf], [np.inf]], len(state["numeric"]))
        had_strays = np.isin(state["numeric"], state.pop("strays", []))
        state["usual"] = np.where(had_strays, unlimited, state.setdefault("fences", unlimited))
    state["tails"] = [Tail(*tail) for tail in state.get("tails", [])]
    return FencedEncoding(**state) if "fences" in state else Encoding(**state)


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
    kinds: dict = {j: "dates" if j in old.get("dates", []) else "numbers" for j in numeric}
    decimal, order = old.get("spelling", (None, None))
    spelling = {"decimal": decimal, "dates": order, "first_year": _FIRST_YEAR}
    schema = Schema(kinds | dict.fromkeys(levels, "labels"), levels, pooled, [], [], spelling)
    indicated, gaps = {j: schema.indicated(j) for j in levels}, [numeric[at] for at in old.get("gaps", [])]
    encoding = {"numeric": numeric, "indicated": indicated, "gaps": gaps, "clip": 4.0}
    return vars(schema), encoding | {name: old[name] for name in ("varies", "centre", "scale")}


def plan_state(state: State) -> State:
    state = unstamped(state) if FORMAT_KEY in state else _first_plan(state)
    how = dict(state.get("measurement") or _first_measurement(state))
    how.setdefault("measured_all", how.pop("is_whole", True))  # as format 1 called it
    return {"held_out": {}, **state, "measurement": how}


def _first_measurement(state: State) -> State:
    # Its figures are the theory's, and a rate's standard error is that of a count.
    table, n = state["table"], max(min(state["n_rows"], max(state["n_sampled"], 10_000)), 1)
    rows = [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
    rates = {row["K"]: row["error_rate"] for row in rows if "error_rate" in row}
    errors = {K: ((rate * (1 - rate) + 1 / n) / n) ** 0.5 for K, rate in rates.items()}
    return {"kind": "rows", "ignore": (), "rate_errors": errors}


def _first_plan(state: State) -> State:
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
