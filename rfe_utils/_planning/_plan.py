"""The table that `plan` returns, and how it reads in a terminal and in a notebook."""

import html
import textwrap
from collections.abc import Callable
from copy import copy
from functools import partial

import pandas as pd

from ._estimator import RandomFeatureEnsemble
from ._wording import counted, rounded

_FORMATS: dict[str, Callable[[float], str]] = {
    "ridge": "{:.3g}".format,
    "risk": rounded,
    "std_error": partial(rounded, digits=2),
    "split_cost": "{:.1%}".format,
    "member_mb": "{:.3g}".format,
    "gain_2x_features": "{:z.1%}".format,
    "gain_2x_data": "{:z.1%}".format,
    "loo_risk": rounded,
}


class Plan(pd.DataFrame):
    """A DataFrame with a row for each number of members, which also prints a recommendation.

    Its columns are `K`; `N`, the budget divided by K and rounded down; the best `ridge`; `risk`, the forecast
    mean squared error in the target's squared units, and its `std_error`; `split_cost`, the fraction by which
    the risk exceeds the lowest; `member_mb`, the megabytes of one member's matrices; and `gain_2x_features`
    and `gain_2x_data`, the fractions by which the risk falls when N or P doubles, or NaN where the sample
    cannot tell. A check adds `loo_risk`, the trained ensemble's leave-one-out error, and whether it `agrees`
    with the forecast to two standard errors. A copy is a plan too, and a slice is a plain DataFrame.

    Attributes:
        baseline: The mean squared error of predicting the target's mean.
        notes: Sentences on how the data was read and on what limits the forecast.
    """

    _metadata = ["baseline", "notes", "_tolerance", "_seed"]
    baseline: float
    notes: list[str]
    _tolerance: float
    _seed: int

    @property
    def recommended_K(self) -> int:
        """The largest K whose risk is within the tolerance of the lowest."""
        return int(self["K"][self["split_cost"] <= self._tolerance].max())

    def estimator(self, K: int | None = None) -> RandomFeatureEnsemble:
        """Return the recommended :class:`RandomFeatureEnsemble`, or that with `K` members, not yet fitted."""
        row = self._row(self.recommended_K if K is None else K)
        return RandomFeatureEnsemble(int(row["K"]), int(row["N"]), float(row["ridge"]), self._seed)

    def copy(self, deep: bool = True) -> "Plan":
        twin = Plan(super().copy(deep)).__finalize__(self)
        twin.__dict__.update({name: copy(vars(self)[name]) for name in self._metadata if name in vars(self)})
        return twin

    def __repr__(self) -> str:
        advice = [textwrap.fill(sentences, 100) for sentences in self._advice()]
        notes = [textwrap.fill(f"Note: {note}", 100, subsequent_indent="  ") for note in self.notes]
        return "\n".join([self._render(pd.DataFrame.to_string), "", *advice, *notes])

    def _repr_html_(self) -> str:
        advice = "".join(f"<p>{html.escape(sentences)}</p>" for sentences in self._advice())
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
        # On each cell, since JupyterLab's own rule for cells would override an inherited one.
        cells = self._render(pd.DataFrame.to_html).replace("<td>", '<td style="white-space: nowrap">')
        table = f'<div style="overflow-x: auto" tabindex="0">{cells}</div>'
        # The classes and the spans keep MathJax, and JupyterLab's search for it, off a reader's dollar signs.
        notes = notes.replace("$", "<span>$</span>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{advice}<ul>{notes}</ul></div>'

    def _render(self, method: Callable[..., str]) -> str:
        formats = {name: _FORMATS[name] for name in self.select_dtypes("number") if name in _FORMATS}
        return method(pd.DataFrame(self), index=any(self.index.names), formatters=formats, na_rep="-")

    def _row(self, K: int) -> pd.Series:
        if K not in self["K"].tolist():
            raise ValueError(f"K must be one of the plan's, {self['K'].tolist()}, but got {K!r}.")
        return self[self["K"] == K].iloc[0]

    def _advice(self) -> list[str]:
        numeric = set(self.select_dtypes("number"))
        if not {"K", "N", *_FORMATS} - {"loo_risk"} <= numeric or not (self["split_cost"] == 0).any():
            return []  # the table was edited
        row = self._row(self.recommended_K)
        advice = [
            f"Recommended: K = {counted(int(row['K']), 'member')} of N = {int(row['N']):,} features at ridge "
            f"{row['ridge']:.3g}, the largest K within {100 * self._tolerance:g}% of the lowest risk.",
            f"Expect a mean squared error of {rounded(row['risk'])} ± {rounded(row['std_error'], 2)}; "
            f"predicting the mean gives {rounded(self.baseline)}.",
        ]
        if row["risk"] > self.baseline - row["std_error"]:
            advice.append("That is no clear gain: these features find little in the inputs.")
        advice.append(self._doubling(row))
        if "agrees" in self:
            advice.append(self._verdict())
        return advice

    def _doubling(self, row: pd.Series) -> str:
        """The two gains at the recommended K or, if the sample cannot tell there, at the next K."""
        known = self[self["K"] >= row["K"]].dropna(subset=["gain_2x_features", "gain_2x_data"])
        limit = (
            ""
            if row["K"] in known["K"].values
            else "The sample cannot compare more features with more data at this K."
        )
        if known.empty:
            return limit
        K, features, data = known.iloc[0][["K", "gain_2x_features", "gain_2x_data"]]
        opening = f"{limit} At K = {K:.0f}, twice" if limit else "Twice"
        return (
            f"{opening} the features would lower the risk by {features:z.1%}, "
            f"and twice the data by {data:z.1%}."
        )

    def _verdict(self) -> str:
        if self["agrees"].all():
            return "Check: each trained ensemble is within two standard errors of its forecast."
        misses = self[~self["agrees"]]
        gaps = misses["loo_risk"] / misses["risk"] - 1
        where = ", ".join(f"{gap:+.0%} at K = {K}" for K, gap in zip(misses["K"], gaps, strict=True))
        return (
            f"Check: the trained ensembles disagree with the forecast ({where}). Trust loo_risk "
            "there. The usual causes are very few inputs, heavy tails, and the luck of narrow members."
        )
