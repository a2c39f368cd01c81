"""What a plan says in words."""

import numpy as np
import pandas as pd

from ..estimators.members import LARGEST_RIDGE, SMALLEST_RIDGE, member_operations
from ..tables.wording import WARNING, counted, listing, rounded, spelled
from .copies import EQUAL_ROWS
from .forecast import GAINS
from .holdout import MOST_UNITS
from .leaks import LEAK
from .splits import Splits

_MUCH_BETTER = 0.1
_MOST_NAMED = 3  # of the columns in `held_out`


def headlines(plan: Splits) -> list[str]:
    """The recommendation, and all that should change the decision."""
    warnings = [note for note in getattr(plan, "notes", []) if note.startswith(WARNING)]
    if not plan.can_recommend:
        return warnings
    row = plan.row(plan.recommended_K)
    paragraphs = [_recommendation(plan, row), _expectation(plan), _little_gain(plan)]
    # A warning can void every figure, so it comes first. With a leak, the best rival is the best at cheating.
    is_leaky = any(LEAK in warning for warning in warnings)
    return [*warnings, *filter(None, [*paragraphs, "" if is_leaky else _better_rival(plan)])]


def details(plan: Splits) -> list[str]:
    if not plan.can_recommend:
        return []
    plan = plan.sort_values("K")
    row = plan.row(plan.recommended_K)
    paragraphs = [_extreme_ridge(plan, row), _saving(plan, row), _doubling(plan, row), _disagreement(plan)]
    return list(filter(None, [*paragraphs, _rivals(plan)]))


def written(plan: Splits, error: float, digits: int = 4) -> str:
    return f"{error:.1%}" if "error_rate" in plan else rounded(error, digits)


def _recommendation(plan: Splits, row: pd.Series) -> str:
    ridge, error = ("class_ridge", "error rate") if "error_rate" in plan else ("ridge", "risk")
    if not plan.measurement["measured_all"]:
        error = "forecast"
    return (
        f"Recommended: K = {counted(int(row['K']), 'member')} of N = {int(row['N']):,} features at ridge "
        f"{row[ridge]:.3g}, the largest K within {100 * plan.tolerance:g}% of the lowest {error}."
    )


def _expectation(plan: Splits) -> str:
    how, (error, _, low, high) = plan.measurement, plan.errors().loc[plan.recommended_K]
    if np.isnan(error):
        return f"The error rate was not measured at this K. To measure every K, say {spelled(check=True)}."
    text = f"Expect {'an error rate' if 'error_rate' in plan else 'a mean squared error'} of "
    digits = 2  # and as many more as it takes to show the range's width
    if high > low:
        digits = int(np.clip(2 + np.ceil(np.log10(max(error / (high - low), 1))), 2, 6))
    figure, *ends = (written(plan, each, digits) for each in (error, low, high))
    span = " to ".join(ends)
    if how["kind"] == "rows":
        text += f"{figure} (likely {span}) on more rows like these"
    else:
        units = counted(how["units"], "block" if how["kind"] == "time" else "group")
        if how["units"] == MOST_UNITS:
            units += " or more"
        text += f"{figure} {_new_rows(how['name'], how['kind'])}. "
        text += f"Measured on {units}, that average may lie anywhere from {span}"
    if others := list(plan.held_out.items())[:_MOST_NAMED]:
        kinds = how["kinds"]
        errors = " and ".join(f"{written(plan, each)} {_new_rows(x, kinds[x])}" for x, each in others)
        options = " or ".join(spelled(**{kinds[name]: name}) for name, _ in others)
        measured = f" (at K = {how['tried']})" if how["tried"] != plan.recommended_K else ""
        them = "that" if len(others) == 1 else "those"
        text += f", but {errors}{measured}; to plan for {them}, add {options}"
    if plan.baseline_error_rate is None:
        return f"{text}. Predicting the mean gives {rounded(plan.baseline)}."
    return f"{text}. Always guessing the commonest class gives {plan.baseline_error_rate:.1%}."


def _new_rows(name: object, kind: str) -> str:
    if kind == "time":
        return "on later rows" if name is None else f"on later rows by {listing([name])}"
    if name == EQUAL_ROWS:
        return "on a row that repeats none of these"
    return f"on a new {'group' if name is None else listing([name])}"


def _little_gain(plan: Splits) -> str:
    how, (error, std_error, _, _) = plan.measurement, plan.errors().loc[plan.recommended_K]
    if "logarithm" in how:
        formula, share = how["logarithm"]
        return (
            f"The target is skewed, and its logarithm is much easier to predict: these features explain "
            f"{share:.0%} of its variance, against {max(1 - error / plan.baseline, 0):.0%}. "
            f"If errors matter in proportion, replace each target y by {formula}, and plan again."
        )
    if plan.baseline_error_rate is None:
        is_little = error > plan.baseline - std_error
    else:
        is_little = error > plan.baseline_error_rate - std_error
        risk, risk_error = plan.row(plan.recommended_K)[["risk", "std_error"]]
        if is_little and risk < plan.baseline - risk_error:
            return "That is no clear gain in mistakes, but the scores tell the rows apart: use predict_proba."
    return "That is no clear gain: these features find little in the inputs." if is_little else ""


def _best_rival(plan: Splits) -> tuple[str, float, bool]:
    """Its name, the share by which it is better, and whether that is beyond chance."""
    best = min(plan.rivals, key=plan.rivals.__getitem__)
    error, std_error, _, _ = plan.errors().loc[plan.recommended_K]
    lead = error - plan.rivals[best]
    return best, lead / error if lead > 0 else 0, lead > std_error + 1e-9 * plan.baseline


def _better_rival(plan: Splits) -> str:
    if not plan.rivals:
        return ""
    name, share, is_clear = _best_rival(plan)
    text = f"Consider {name}: its error is {written(plan, plan.rivals[name])}, which is {share:.0%} lower."
    return text if is_clear and share >= _MUCH_BETTER else ""


def _rivals(plan: Splits) -> str:
    if not plan.rivals:
        return ""
    name, share, is_clear = _best_rival(plan)
    errors = ", ".join(f"{name} {written(plan, error)}" for name, error in plan.rivals.items())
    verdict = f"The best is {share:.0%} better than" if is_clear else "None clearly beats"
    return f"Rivals, cross-validated and untuned: {errors}. {verdict} the ensemble."


def _extreme_ridge(plan: Splits, row: pd.Series) -> str:
    ridge = row["class_ridge" if "error_rate" in plan else "ridge"]
    if np.isclose(ridge, SMALLEST_RIDGE * plan.n_rows, 0.01, 0):
        return "The ridge is at its floor, which stands for none: any penalty would only hurt."
    if np.isclose(ridge, LARGEST_RIDGE * plan.n_rows, 0.01, 0):
        return "The ridge is at its ceiling, which stands for infinity: the best model ignores the inputs."
    return ""


def _saving(plan: Splits, row: pd.Series) -> str:
    first, P, D = plan.iloc[0], plan.n_rows, plan.n_inputs
    if row["K"] == first["K"]:
        return "More members would save memory, but cost too much in error." if len(plan) > 1 else ""
    widest = "one model" if first["K"] == 1 else f"one at K = {first['K']:.0f}"
    own, other = row["member_mb"], first["member_mb"]
    text = f"A member needs {own:.3g} MB of memory, where {widest} needs {other:.3g}."
    if not P:  # the number of rows is unknown
        return text
    one, each = (member_operations(P, int(split["N"]), D) for split in (first, row))
    return (
        f"{text} Counted in arithmetic, training takes {row['K'] * each / (first['K'] * one):.0%} of the "
        f"time, or {100 * each / one:.2g}% with the members in parallel."
    )


def _doubling(plan: Splits, row: pd.Series) -> str:
    """The two gains at the recommended K or, if the sample cannot tell there, at the next K."""
    if row["K"] in plan.measurement.get("disagreeing", []):
        return ""
    known = plan[plan["K"] >= row["K"]].dropna(subset=GAINS)
    reaches = row["K"] in known["K"].to_numpy()
    limit = "" if reaches else "The sample cannot compare more features with more data at this K."
    if known.empty:
        return limit
    K, features, data = known.iloc[0][["K", *GAINS]]
    opening = f"{limit} At K = {K:.0f}, twice" if limit else "By the theory, twice"
    risk = "scores' squared error" if "error_rate" in plan else "risk"
    gains = f"by {features:z.1%}, and twice the data by {data:z.1%}"
    return f"{opening} the features would lower the {risk} {gains}."


def _disagreement(plan: Splits) -> str:
    if (K := plan["K"][plan["K"].isin(plan.measurement.get("disagreeing", []))]).empty:
        return ""
    where = "every K" if len(K) == len(plan) > 1 else f"K = {', '.join(map(str, K))}"
    aside = "" if plan.measurement["kind"] == "rows" else ", which is for independent rows,"
    return f"The theory{aside} disagrees with the measurement at {where}, so its gains are withheld there."
