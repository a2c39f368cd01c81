"""A plan's results, and the choices that follow from them. Words and pictures are made elsewhere."""

from collections.abc import Callable
from copy import copy
from inspect import get_annotations
from typing import Any, Self, TypedDict

import numpy as np
import pandas as pd

from rfe_utils import pickles
from rfe_utils._models.features import FeatureMap

from ..estimators.classifier import RandomFeatureClassifier
from ..estimators.regressor import RandomFeatureEnsemble
from ..migrations import plan_state
from ..tables.schema import Names
from ..tables.wording import spelled
from .forecast import GAINS
from .ranges import rate_range, risk_range

COLUMNS = "K", "N", "ridge", "risk", "std_error", "split_cost", "member_mb", *GAINS
_SAME_RATE = 1e-4  # error rates this close count as equal, which matters next to 0


class Measurement(TypedDict, total=False):
    """How a plan's figures were found."""

    kind: str  # of what was held out: "rows", "groups" or "time"
    ignore: Names  # the column of groups, which is no input
    rate_errors: dict[int, float]  # the standard error of each K's error rate
    name: Any  # of the column of groups or of time, or None
    units: int  # groups, or blocks of time
    tested: int  # rows
    trained: int  # rows, at most
    measured_all: bool  # whether every K was measured
    K: list[int]  # those that were
    disagreeing: list[int]  # those at which the theory misses
    tried: int  # the K to which `held_out` belongs
    kinds: dict[Any, str]  # "groups" or "time", for each column in `held_out`
    logarithm: tuple[str, float]  # its formula, and the share of its variance that is explained


def best_K(table: pd.DataFrame, tolerance: float) -> int:
    """The K to recommend: by the error rate if any was measured, and otherwise by the risk."""
    if "error_rate" in table and table["error_rate"].notna().any():
        return _largest_K(table, "error_rate", tolerance, _SAME_RATE)
    return _largest_K(table, "risk", tolerance)


def _largest_K(table: pd.DataFrame, error: str, tolerance: float, slack: float = 0) -> int:
    if table.empty:
        raise ValueError("This slice of the plan has no row. Loosen the condition that chose it.")
    return int(table["K"][table[error] <= (1 + tolerance) * table[error].min() + slack].max())


class Splits(pd.DataFrame):
    """A row for each way to split the budget. :class:`Plan` documents it."""

    baseline: float
    baseline_error_rate: float | None
    features: FeatureMap | str
    keep: tuple[str | int, ...]
    rivals: dict[str, float]
    held_out: dict[Any, float]
    measurement: Measurement
    notes: list[str]
    tolerance: float
    seed: int
    n_rows: int
    n_sampled: int
    n_inputs: int
    n_classes: int

    @classmethod
    def of(cls, table: pd.DataFrame, **facts: Any) -> Self:
        """The table with its attributes. pandas calls the constructor for slices, so that takes none."""
        plan = cls(table)
        plan.__dict__.update({name: facts[name] for name in cls._metadata})
        return plan

    @property
    def _constructor(self) -> Callable[..., pd.DataFrame]:
        def same_kind_if_whole(*arguments: Any, **options: Any) -> pd.DataFrame:
            frame = pd.DataFrame(*arguments, **options)
            return type(self)(frame).__finalize__(self) if set(self.columns) <= set(frame.columns) else frame

        return same_kind_if_whole

    def __finalize__(self, other: Any, *arguments: Any, **options: Any) -> Self:
        """Each copy and slice gets lists of its own."""
        super().__finalize__(other, *arguments, **options)
        mutable = {name: value for name, value in self._facts().items() if type(value) in (list, dict)}
        self.__dict__.update({name: copy(value) for name, value in mutable.items()})
        return self

    def __getstate__(self) -> dict[str, Any]:
        return pickles.stamped({"table": self.to_dict("tight"), "attrs": self.attrs, **self._facts()})

    def __setstate__(self, state: dict[str, Any]) -> None:
        facts = plan_state(state)
        pd.DataFrame.__init__(self, pd.DataFrame.from_dict(facts.pop("table"), "tight"))
        self.attrs = facts.pop("attrs")
        self.__dict__.update(facts)

    @property
    def can_recommend(self) -> bool:
        """Whether it still has a row, and the columns, from which to recommend."""
        if len(self._facts()) < len(self._metadata):
            return False
        needed = {*COLUMNS} | (set() if self.baseline_error_rate is None else {"error_rate", "class_ridge"})
        needed |= {"loo_risk"} if "agrees" in self else set()
        if not needed <= set(self.select_dtypes("number")) or self.empty:
            return False
        return self["K"].dtype.kind == "i" and self["K"].is_unique and self["risk"].notna().all()

    @property
    def recommended_K(self) -> int:
        """The largest K whose risk, or for classes error rate, is within the tolerance of the lowest."""
        return best_K(self, self.tolerance)

    def estimator(self, K: int | None = None) -> RandomFeatureEnsemble:
        """Return a :class:`RandomFeatureEnsemble` of `K` members, not yet fitted.

        The default is the largest K whose risk is within the tolerance of the lowest.
        """
        if self.n_classes > 2:
            raise ValueError(f"The target has {self.n_classes} classes, so ask for the plan's classifier().")
        K = _largest_K(self, "risk", self.tolerance) if K is None else K
        return RandomFeatureEnsemble(**self._settings(K, "ridge"))

    def classifier(self, K: int | None = None) -> RandomFeatureClassifier:
        """Return the recommended :class:`RandomFeatureClassifier`, or that of `K` members, not yet fitted."""
        if "class_ridge" not in self:
            raise ValueError(f"This plan is for a quantity. For classes, plan with {spelled(classes=True)}.")
        K = self.recommended_K if K is None else K
        return RandomFeatureClassifier(**self._settings(K, "class_ridge"))

    def row(self, K: int) -> pd.Series:
        """Return the row of `K` members."""
        if K not in self["K"].tolist():
            raise ValueError(f"K must be one of the plan's, {self['K'].tolist()}, but got {K!r}.")
        return self[self["K"] == K].iloc[0]

    def errors(self) -> pd.DataFrame:
        """Return, by K, the `error` on which the plan recommends, its `std_error`, and its range.

        The range, from `low` to `high`, is meant to hold the true error 19 times in 20.
        """
        by_K, how = self.set_index("K").sort_index(), self.measurement
        error, std_error = by_K["risk"], by_K["std_error"]
        sizes = how.get("tested", np.inf), None if how["kind"] == "rows" else how["units"]
        if self.baseline_error_rate is None:
            low, high = risk_range(error, std_error, *sizes)
        else:
            error, std_error = by_K["error_rate"], pd.Series(how["rate_errors"]).reindex(by_K.index)
            low, high = rate_range(error, std_error, *sizes)
        return pd.DataFrame({"error": error, "std_error": std_error, "low": low, "high": high})

    def _facts(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self._metadata if name in vars(self)}

    def _settings(self, K: int, ridge: str) -> dict[str, Any]:
        row = self.row(K)
        sizes = {"K": int(row["K"]), "N": int(row["N"]), "ridge": float(row[ridge])}
        columns = {"keep": self.keep, "ignore": self.measurement["ignore"]}
        return sizes | columns | {"random_state": self.seed, "features": self.features}


Splits._metadata = list(get_annotations(Splits))  # the attributes that pandas carries over to a slice
