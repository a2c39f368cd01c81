"""Decide whether the relations of a typeset formula hold for a chapter's values."""

import operator
import zlib
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy import stats

from rfe_utils import verify

from .tex import clauses, shaped

ROUNDING = 1e-6
ORDERS = {
    r"\le": lambda low, high: low <= high + ROUNDING * abs(high),
    r"\ge": lambda high, low: low <= high + ROUNDING * abs(high),
    r"\gg": lambda high, low: high > 10 * low,
    r"\ne": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
BOUNDS = (r"\le", r"\ge", r"\gg")
BOUNDED_FACTOR = 1.5  # how far the two sides of ∼ may drift apart, between cases that are decades apart


class Normal(NamedTuple):
    mean: float
    covariance: float | np.ndarray


def faults(tex, cases, tolerance):
    """What is untrue in `tex`. Each case maps symbols to values; ∼ and ∝ need two or more.

    A wrong bound can still hold, and so can a wrong approximation. So for ≤, ≥ and ≫, and for ≃ if it has a
    tolerance, a case's `right_sides` must list the exact value of each right side.
    """
    ratios = {}
    for case in cases:
        right_sides = iter(case.get("right_sides", []))
        for part, (sides, relations) in enumerate(clauses(tex, {"Normal": Normal, **case})):
            if not relations:
                yield f"part {part + 1} states no relation"
            for step, relation in enumerate(relations):
                left, right = map(number, sides[step : step + 2])
                if isinstance(right, Normal):
                    true = relation == r"\sim" and is_drawn_from(left, right)
                elif relation in (r"\sim", r"\propto"):
                    ratios.setdefault((part, step, relation), []).append(left / right)
                    continue
                elif relation in ORDERS:
                    true = ORDERS[relation](left, right)
                else:
                    true = equal(left, right, ROUNDING if relation == "=" else tolerance)
                if relation in BOUNDS or relation == r"\simeq" and tolerance > ROUNDING:
                    true = true and equal(right, shaped(next(right_sides, np.nan)), ROUNDING)
                if not true:
                    yield f"part {part + 1} says {brief(left)} {relation} {brief(right)}"
    for (part, _, relation), found in ratios.items():
        drift = BOUNDED_FACTOR if relation == r"\sim" else 1 + tolerance
        if len(found) < 2 or not 0 < max(found) <= drift * min(found) < np.inf:
            yield f"in part {part + 1}, the ratios across {relation} are {found}"


def number(value):
    """A SymPy expression's value at a point that depends only on the names of its symbols."""
    if not isinstance(value, sp.Expr):
        return value
    point = {symbol: 1 + zlib.crc32(symbol.name.encode()) / 2**32 for symbol in value.free_symbols}
    return complex(value.subs(point))


def equal(left, right, tolerance):
    size = max(np.linalg.norm(left), np.linalg.norm(right))
    return np.shape(left) == np.shape(right) and np.linalg.norm(left - right) <= tolerance * size < np.inf


def is_drawn_from(sample, law):
    """For independent entries."""
    scale = np.sqrt(np.diag(law.covariance) if np.ndim(law.covariance) else law.covariance)
    return stats.kstest((np.ravel(sample) - law.mean) / scale, "norm").pvalue > verify.FALSE_ALARM


def brief(value):
    return f"an array {np.shape(value)} of norm {np.linalg.norm(value):.6g}" if np.ndim(value) else f"{value}"
