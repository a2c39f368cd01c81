"""What a plan says in words."""

import numpy as np
import pandas as pd

from .._estimators.members import LARGEST_RIDGE, SMALLEST_RIDGE, member_operations
from .._tables.wording import counted, rounded
from .splits import Splits


def advice(plan: Splits) -> list[str]:
    if not plan.is_whole:
        return []
    plan = plan.sort_values("K")
    row = plan.row(plan.recommended_K)
    paragraphs = [_recommendation(plan, row), _expectation(plan), _saving(plan, row), _doubling(plan, row)]
    if "agrees" in plan:
        paragraphs += [_verdict(plan, row), _rivalry(plan, row)]
    return list(filter(None, paragraphs))


def _recommendation(plan: Splits, row: pd.Series) -> str:
    classes = "error_rate" in plan
    ridge = row["class_ridge" if classes else "ridge"]
    text = (
        f"Recommended: K = {counted(int(row['K']), 'member')} of N = {int(row['N']):,} features at ridge "
        f"{ridge:.3g}, the largest K within {100 * plan.tolerance:g}% of the lowest "
        f"{'error rate' if classes else 'risk'}."
    )
    ridges, P = plan["class_ridge" if classes else "ridge"], plan.n_rows
    if (floor := np.isclose(ridges, SMALLEST_RIDGE * P, 0.01, 0)).any() and P:
        text += (
            f" At {_members_named(plan['K'][floor])} the ridge is at its floor, which stands for none: "
            "any penalty would only hurt, as is usual for narrow members or little noise."
        )
    if (ceiling := np.isclose(ridges, LARGEST_RIDGE * P, 0.01, 0)).any() and P:
        text += (
            f" At {_members_named(plan['K'][ceiling])} the ridge is at its ceiling, which stands for "
            "infinity: the best model ignores the inputs."
        )
    return text


def _members_named(K: pd.Series) -> str:
    return f"K = {', '.join(map(str, K))}"


def _expectation(plan: Splits) -> str:
    error, standard_error = plan.errors().loc[plan.recommended_K]
    if (baseline := plan.baseline_error_rate) is None:
        baseline = plan.baseline
        text = (
            f"Expect a mean squared error of {rounded(error)} ± {rounded(standard_error, 2)}; "
            f"predicting the mean gives {rounded(baseline)}."
        )
    else:
        text = (
            f"Expect an error rate of {error:.1%} ± {standard_error:.1%}; always guessing the commonest "
            f"class gives {baseline:.1%}."
        )
    no_gain = " That is no clear gain: these features find little in the inputs."
    return text + no_gain * bool(error > baseline - standard_error)


def _saving(plan: Splits, row: pd.Series) -> str:
    first, P, D = plan.iloc[0], plan.n_rows, plan.n_inputs
    if row["K"] == first["K"]:
        return "More members would save memory, but cost too much in error." * (len(plan) > 1)
    widest = "one model" if first["K"] == 1 else f"one at K = {first['K']:.0f}"
    text = (
        f"A member needs {row['member_mb']:.3g} MB of memory, where {widest} needs {first['member_mb']:.3g}."
    )
    if not P:  # an old pickle does not say
        return text
    one, each = (member_operations(P, int(split["N"]), D) for split in (first, row))
    return (
        f"{text} Counted in arithmetic, training takes {row['K'] * each / (first['K'] * one):.0%} of the "
        f"time, or {100 * each / one:.2g}% with the members in parallel."
    )


def _doubling(plan: Splits, row: pd.Series) -> str:
    """The two gains at the recommended K or, if the sample cannot tell there, at the next K."""
    known = plan[plan["K"] >= row["K"]].dropna(subset=["gain_2x_features", "gain_2x_data"])
    reaches = row["K"] in known["K"].to_numpy()
    limit = "" if reaches else "The sample cannot compare more features with more data at this K."
    if known.empty:
        return limit
    K, features, data = known.iloc[0][["K", "gain_2x_features", "gain_2x_data"]]
    opening = f"{limit} At K = {K:.0f}, twice" if limit else "Twice"
    risk = "scores' squared error" if "error_rate" in plan else "risk"
    gains = f"by {features:z.1%}, and twice the data by {data:z.1%}"
    return f"{opening} the features would lower the {risk} {gains}."


def _verdict(plan: Splits, row: pd.Series) -> str:
    opening = "Check:"
    if "loo_error_rate" in plan:
        opening += f" the trained classifier misses {row['loo_error_rate']:.1%} of left-out rows. In risk,"
    if plan["agrees"].all():
        return f"{opening} each trained ensemble is within two standard errors of its forecast."
    misses = plan[~plan["agrees"]]
    gaps = misses["loo_risk"] / misses["risk"] - 1
    where = ", ".join(f"{gap:+.0%} at K = {K}" for K, gap in zip(misses["K"], gaps, strict=True))
    return (
        f"{opening} the trained ensembles disagree with the forecast ({where}). Trust loo_risk "
        "there. The usual causes are very few inputs, heavy tails, and the luck of narrow members."
    )


def _rivalry(plan: Splits, row: pd.Series) -> str:
    if not plan.rivals:
        return ""
    classes = "loo_error_rate" in plan
    ours, written = (row["loo_error_rate"], "{:.1%}".format) if classes else (row["loo_risk"], rounded)
    errors = ", ".join(f"{name} {written(error)}" for name, error in plan.rivals.items())
    best = min(plan.rivals, key=plan.rivals.__getitem__)
    if (lead := ours - plan.rivals[best]) <= 0:
        verdict = "None beats"
    elif lead <= plan.errors().loc[plan.recommended_K, "std_error"]:
        verdict = "None clearly beats"
    else:
        verdict = f"Consider {best}: it is {lead / ours:.0%} better than"
    return f"Rivals, cross-validated and untuned: {errors}. {verdict} the ensemble's {written(ours)}."
