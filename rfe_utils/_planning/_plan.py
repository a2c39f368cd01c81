"""The table that `plan` returns, and how it reads in a terminal and in a notebook."""

import html
import textwrap
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from .._models.features import FeatureMap
from ._advice import advice
from ._classifier import RandomFeatureClassifier
from ._error_rates import COUNTED_ROWS
from ._estimator import RandomFeatureEnsemble
from ._wording import WARNING, rounded, spelled

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS: dict[str, Callable[[float], str]] = {
    "ridge": "{:.3g}".format,
    "risk": rounded,
    "std_error": partial(rounded, digits=2),
    "split_cost": "{:.1%}".format,
    "member_mb": "{:.3g}".format,
    "gain_2x_features": "{:z.1%}".format,
    "gain_2x_data": "{:z.1%}".format,
}
_OPTIONAL_FORMATS: dict[str, Callable[[float], str]] = {
    "loo_risk": rounded,
    "error_rate": "{:.2%}".format,
    "class_ridge": "{:.3g}".format,
    "loo_error_rate": "{:.2%}".format,
}
_SAME_RATE = 1e-4  # error rates this close count as equal, which matters next to 0


class Plan(pd.DataFrame):
    """A DataFrame with a row for each number of members, which also prints a recommendation.

    Its columns are `K`; `N`, the budget divided by K and rounded down; the best `ridge`; `risk`, the forecast
    mean squared error in the target's squared units, and its `std_error`; `split_cost`, the fraction by which
    the risk exceeds the lowest; `member_mb`, the megabytes of one member's matrices; and `gain_2x_features`
    and `gain_2x_data`, the fractions by which the risk falls when N or P doubles, or NaN where the sample
    cannot tell. Classes add `error_rate`, and `class_ridge`, the ridge at which it is lowest. A check adds
    `loo_risk`, the trained ensemble's leave-one-out error, and whether it `agrees` with the forecast to two
    standard errors; for classes also `loo_error_rate`. A copy is a plan too, and a slice is a plain
    DataFrame.

    Attributes:
        baseline: The mean squared error of predicting the target's mean.
        baseline_error_rate: The error rate of always guessing the commonest class, or `None` for a quantity.
        features: The feature map that the plan is for, or its name.
        rivals: After a check, each rival's cross-validated squared error or, for classes, error rate.
        notes: Sentences on how the data was read and on what limits the forecast. Those that cast doubt on
            it start with "Warning".
    """

    _metadata = [
        *("baseline", "baseline_error_rate", "features", "rivals", "notes"),
        *("_tolerance", "_seed", "_sizes"),
    ]
    baseline: float
    notes: list[str]
    _tolerance: float
    _seed: int
    # The defaults serve pickles of release 0.1.0.
    baseline_error_rate: float | None = None
    features: FeatureMap | str = "relu"
    rivals: dict[str, float] = {}
    _sizes = 0, 0, 0, 0  # rows, sampled rows, encoded inputs, classes

    @property
    def recommended_K(self) -> int:
        """The largest K whose risk, or for classes error rate, is within the tolerance of the lowest."""
        if "error_rate" not in self:
            return self._K_by_risk()
        allowed = (1 + self._tolerance) * self["error_rate"].min() + _SAME_RATE
        return int(self["K"][self["error_rate"] <= allowed].max())

    def estimator(self, K: int | None = None) -> RandomFeatureEnsemble:
        """Return a :class:`RandomFeatureEnsemble` of `K` members, not yet fitted.

        The default is the largest K whose risk is within the tolerance of the lowest.
        """
        if self._sizes[3] > 2:
            raise ValueError(f"The target has {self._sizes[3]} classes, so ask for the plan's classifier().")
        return RandomFeatureEnsemble(**self._settings(self._K_by_risk() if K is None else K, "ridge"))

    def classifier(self, K: int | None = None) -> RandomFeatureClassifier:
        """Return the recommended :class:`RandomFeatureClassifier`, or that of `K` members, not yet fitted."""
        if "class_ridge" not in self:
            raise ValueError(f"This plan is for a quantity. For classes, plan with {spelled(classes=True)}.")
        return RandomFeatureClassifier(
            **self._settings(self.recommended_K if K is None else K, "class_ridge")
        )

    def chart(self) -> "Figure":
        """Draw the forecast against K, beside the check and its rivals if there are any. Needs matplotlib."""
        from ._chart import chart

        return chart(self)

    def copy(self, deep: bool = True) -> "Plan":
        twin = Plan(super().copy(deep)).__finalize__(self)
        twin.__dict__.update({name: copy(vars(self)[name]) for name in self._metadata if name in vars(self)})
        return twin

    def __repr__(self) -> str:
        notes = [note if note.startswith(WARNING) else f"Note: {note}" for note in self._notes()]
        wrap = partial(textwrap.fill, width=100, break_on_hyphens=False, break_long_words=False)
        paragraphs = [*map(wrap, self._advice()), *(wrap(note, subsequent_indent="  ") for note in notes)]
        return "\n\n".join([*self._render(pd.DataFrame.to_string), "\n".join(paragraphs)])

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{html.escape(sentences)}</p>" for sentences in self._advice())
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self._notes())
        # The classes and the spans keep MathJax, and JupyterLab's search for it, off a reader's dollar signs.
        notes = notes.replace("$", "<span>$</span>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{self._html()}{paragraphs}<ul>{notes}</ul></div>'

    def _html(self) -> str:
        frame = '<div style="overflow-x: auto" tabindex="0">{}</div>'
        # On each cell, since JupyterLab's own rule for cells would override an inherited one.
        tables = "".join(map(frame.format, self._render(pd.DataFrame.to_html)))
        return tables.replace("<td>", '<td style="white-space: nowrap">')

    def _render(self, method: Callable[..., str]) -> list[str]:
        """One table or, for classes, one of error rates and one of squared errors."""
        numeric, formats = self.select_dtypes("number"), _FORMATS | _OPTIONAL_FORMATS
        formats = {name: formats[name] for name in numeric if name in formats}
        whole = pd.DataFrame(self)
        parts = [whole]
        if "error_rate" in self:
            first = whole.filter(["N", "error_rate", "class_ridge", "loo_error_rate", "member_mb"])
            parts = [whole.filter(["K", *first]), whole.drop(columns=first.columns)]
        return [method(part, index=any(self.index.names), formatters=formats, na_rep="-") for part in parts]

    def _notes(self) -> list[str]:
        return sorted(self.notes, key=lambda note: not note.startswith(WARNING))

    def _advice(self) -> list[str]:
        needed = {"K", "N", *_FORMATS}
        needed |= set() if self.baseline_error_rate is None else {"error_rate", "class_ridge"}
        needed |= {"loo_risk"} if "agrees" in self else set()
        intact = needed <= set(self.select_dtypes("number")) and (self["split_cost"] == 0).any()
        return advice(self) if intact else []

    def _K_by_risk(self) -> int:
        return int(self["K"][self["split_cost"] <= self._tolerance].max())

    def _row(self, K: int) -> pd.Series:
        if K not in self["K"].tolist():
            raise ValueError(f"K must be one of the plan's, {self['K'].tolist()}, but got {K!r}.")
        return self[self["K"] == K].iloc[0]

    def _settings(self, K: int, ridge: str) -> dict[str, Any]:
        row = self._row(K)
        sizes = {"K": int(row["K"]), "N": int(row["N"]), "ridge": float(row[ridge])}
        return sizes | {"random_state": self._seed, "features": self.features}

    def _errors(self) -> tuple[pd.Series, pd.Series]:
        """The error on which the plan recommends, and its standard error."""
        if self.baseline_error_rate is None:
            return self["risk"], self["std_error"]
        n, rate = min(self._sizes[0], max(self._sizes[1], COUNTED_ROWS)), self["error_rate"]
        return rate, ((rate * (1 - rate) + 1 / n) / n) ** 0.5  # with one more mistake, so that it is never 0

    def _expected(self) -> tuple[float, float]:
        error, standard_error = (float(x[self["K"] == self.recommended_K].iloc[0]) for x in self._errors())
        return error, standard_error
