"""Ranges that hold the true error 19 times in 20, even if it was measured on a few groups or blocks."""

from typing import Any

import pandas as pd
from scipy import stats


def risk_range(risk: pd.Series, std_error: pd.Series, how: dict[str, Any]) -> tuple[pd.Series, pd.Series]:
    """A mean of squares is near a χ² law, whose degrees of freedom follow from its standard error.

    Groups understate their own scatter: their errors come from nearly the same model, and a few of them can
    all be mild by chance. So they get half the freedom, and a few get half their number.
    """
    freedom = 2 * (risk / std_error).fillna(1).clip(1, 1e6) ** 2
    if how["kind"] == "rows":
        freedom = (freedom * _independence(how)).clip(1)
    else:
        freedom = (freedom / 2).clip(1, max(1, (how["units"] - 1) * max(0.5, how["units"] / 45)))
    return risk * freedom / stats.chi2.ppf(0.975, freedom), risk * freedom / stats.chi2.ppf(0.025, freedom)


def rate_range(rate: pd.Series, std_error: pd.Series, how: dict[str, Any]) -> tuple[pd.Series, pd.Series]:
    """Student's, with half the freedom and twice the variance for groups, as for the risk."""
    factor = (
        2 / _independence(how) ** 0.25
        if how["kind"] == "rows"
        else 2**0.5 * stats.t.ppf(0.975, max(how["units"] - 1, 2) / 2)
    )
    return (rate - factor * std_error).clip(0), (rate + factor * std_error).clip(upper=1)


def _independence(how: dict[str, Any]) -> float:
    """On a small table the rows' errors share the luck of one fit, so each tells less than a new row."""
    return 1 - 150 / (150 + how.get("tested", float("inf")))
