"""Give a column's far values an input of their own, unless the target follows them in a straight line.

A far value may be a code such as −999, a rare event or the end of a long tail, and the column alone cannot
tell which. Standardised as it is, it leaves all ordinary values nearly equal. That is right if the target is
linear in the column, and ruinous otherwise. So we measure how far the line holds, and cut the column there.
"""

from itertools import groupby, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfe_utils._checks import Array

from .blocks import column_blocks, dense
from .scales import differ

_MOST_COUNTED = 5  # rows of one value, so that a code in many rows cannot pass for the column's middle
_MANY = 500  # different values are enough to show where the middle is, without counting their rows
_FAR = 16  # median distances from the middle; for a normal law that is 11 standard deviations
_FIRST, _STEP = 8, 4  # the first cut is this many median distances out, and each next so many times as far
_QUARTILES = 0.27, 0.49, 0.51, 0.73  # a little inside them, which allows for rounding and for sampling

_EXACT = 1e-24  # a squared error that is only rounding, where the largest residual is 1
_CHANCE = 10  # a fit is clearly worse if it adds this many rows' worth of squared error


class Tail(NamedTuple):
    """The values of a column beyond `cut`. `width` is negative on the low side."""

    column: Any
    cut: Any
    width: Any

    @classmethod
    def stacked(cls, tails: list["Tail"]) -> "Tail":
        """With an array in each field, so that :meth:`beyond` takes all these tails' columns at once."""
        columns, cuts, widths = np.reshape(tails, (-1, 3)).T
        return cls(columns.astype(int), cuts, widths)

    def within(self, values: Array) -> Array:
        return np.minimum(values, self.cut) if self.width > 0 else np.maximum(values, self.cut)

    def beyond(self, values: Array) -> Array:
        """0 up to the cut, and then rising towards 1. With `within`, it still tells any two values apart."""
        excess = values - self.cut
        np.maximum(np.multiply(excess, np.sign(self.width), out=excess), 0, out=excess)
        return np.divide(excess, excess + abs(self.width), out=excess)


def cuts_by_column(tails: list[Tail], columns: NDArray) -> Array:
    """Where the low tail of each is cut, and then where the high one is."""
    cuts, every = np.tile([[-np.inf], [np.inf]], len(columns)), Tail.stacked(tails)
    cuts[(every.width > 0).astype(int), columns.searchsorted(every.column)] = every.cut
    return cuts


def may_have_tails(ordered: Array) -> NDArray[np.bool_]:
    """Which sorted columns, given as rows of unweighted values, :func:`possible_tails` need look at.

    The median distance is no less than the smallest step, nor than the distance to the nearer quartile.
    """
    steps, units = np.diff(ordered), []
    rises = steps > 0
    for most in {1 if count >= _MANY else _MOST_COUNTED for count in map(np.count_nonzero, rises)}:
        counted = ~np.isnan(ordered)
        counted[:, most:], counted[:, 0] = ordered[:, most:] > ordered[:, :-most], True
        counts = np.array(list(map(np.count_nonzero, counted)))
        quartiles = ordered[counted][(counts.cumsum() - counts + np.outer(_QUARTILES, counts)).astype(int)]
        units.append(np.diff(quartiles, axis=0)[::2].min(axis=0))
    unit = np.maximum(np.min(units, axis=0), np.where(rises, steps, np.inf).min(axis=1, initial=np.inf))
    return np.fmax.reduce(ordered, axis=1) - ordered[:, 0] > _FAR * unit


def possible_tails(column: int, ordered: Array, cells: NDArray, weights: Array) -> list[list[Tail]]:
    """For each side with far values, the places to cut, nearest first. `ordered` are its `cells`, sorted."""
    values = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    if len(values := np.append(values[:1], values[1:][differ(values[:-1], values[1:])])) < 2:
        return []
    if len(values) > _MANY:
        some = values[:: len(values) // _MANY]
        counts: NDArray = np.ones(len(some))
    else:
        some, known = values, ~np.isnan(cells)
        counts = np.bincount(np.searchsorted(values, cells[known], "right") - 1, weights[known])
        counts = np.minimum(counts, _MOST_COUNTED)
    middle = _median(some, counts)
    unit = _median(abs(some - middle)[some != middle], counts[some != middle])
    sides = []
    for sign in (-1, 1):
        distances = sign * (values[::sign] - middle)
        if distances[-1] > _FAR * unit:
            reaches = np.exp(np.arange(np.log(_FIRST * unit), np.log(distances[-1]), np.log(_STEP)))
            last, first = np.unique(np.searchsorted(distances[:-1], reaches, "right") - 1, return_index=True)
            # A cut lies a little past the last value within its reach, so that a trend can run on there.
            cuts = middle + sign * np.minimum(distances[last] + 2 * unit, reaches[first])
            pairs = zip(cuts.tolist(), (sign * reaches[first]).tolist(), strict=True)
            sides.append([Tail(column, cut, width) for cut, width in pairs])
    return sides


def _median(values: Array, weights: Array) -> float:
    order = values.argsort()
    below = weights[order].cumsum()
    return values[order[below.searchsorted(below[-1] / 2)]]


def measured_tails(
    X: NDArray, numeric: list[int], sides: list[list[Tail]], target: Array, weights: Array
) -> list[Tail]:
    """For each side, choose the furthest cut, or none, that does not spoil a linear fit to its ordinary rows.

    Each column is fitted in turn to what the others leave of the target, twice over. This is backfitting.
    """
    chosen: list[Tail | None] = [side[0] for side in sides]
    residual = (target.reshape(len(target), -1) - np.average(target, axis=0, weights=weights)).T.copy()
    residual /= abs(residual).max() or 1
    tailed = {j: list(own) for j, own in groupby(range(len(sides)), lambda at: sides[at][0].column)}
    slopes: dict[int, NDArray] = {}
    shares = weights / weights.sum()
    for own, columns in groupby(numeric * 2, tailed.get):
        if not own:  # fitting these columns one after another amounts to solving a triangular system
            for _, rows in column_blocks(X, list(columns)):
                weighted = (design := _centred(rows, shares)) * shares
                residual -= np.linalg.solve(np.tril(weighted @ design.T), weighted @ residual.T).T @ design
            continue
        for j, at in product(columns, own):
            values, options = dense(X[:, j]), [*sides[at], None]
            cuts = [[option if side == at else chosen[side] for side in own] for option in options]
            designs = _centred(_designs(values, cuts), shares)
            if j in slopes:
                residual += slopes[j] @ designs[options.index(chosen[at])]
            fits = list(zip(_slopes(designs, residual, shares), designs, strict=True))
            errors = np.array([np.sum((residual - slope @ design) ** 2, axis=0) for slope, design in fits])
            is_ordinary = sides[at][0].within(values) == values
            *fits_ordinary_rows, needs_no_slope = _as_good_as_best(errors, weights * is_ordinary)
            # With no line to follow, keep the ordinary values as far apart as we may.
            nearest = np.argmax(_as_good_as_best(errors[:-1], weights))
            best = nearest if needs_no_slope else np.flatnonzero(fits_ordinary_rows)[-1]
            chosen[at], (slopes[j], design) = options[best], fits[best]
            residual -= slopes[j] @ design
    return list(filter(None, chosen))


def _as_good_as_best(errors: Array, weights: Array) -> NDArray[np.bool_]:
    """For each fit, from its squared error on each row."""
    means = errors @ (weights / weights.sum()) + _EXACT
    return means <= means.min() * (1 + _CHANCE / weights.sum())


def _designs(values: Array, cuts: list[list[Tail | None]]) -> Array:
    """A column's inputs for each way to cut it. A last design is the first, less the ordinary values."""
    designs = np.zeros((len(cuts) + 1, 1 + len(cuts[0]), len(values)))
    for design, tails in zip(designs, cuts, strict=False):
        design[0] = values
        for row, tail in enumerate(tails, 1):
            if tail:
                design[0], design[row] = tail.within(design[0]), tail.beyond(values)
    designs[-1, 1:] = designs[0, 1:]
    return designs


def _slopes(designs: Array, residual: Array, weights: Array) -> NDArray:
    """By design, target and input."""
    gram = (weighted := designs * weights) @ designs.mT
    gram += 1e-15 * gram.max(axis=(1, 2), keepdims=True) * np.eye(gram.shape[1])  # an unused input is all 0
    return np.linalg.solve(gram, weighted @ residual.T).mT


def _centred(columns: Array, weights: Array) -> Array:
    """Columns along the last axis, in place: centred, with 0 for a gap, and with no entry above 1."""
    columns[gaps := np.isnan(columns)] = 0
    columns -= (columns @ weights / (~gaps @ weights))[..., None]
    columns[gaps] = 0
    largest = abs(columns).max(axis=-1, keepdims=True)
    return np.divide(columns, np.where(largest, largest, 1), out=columns)
