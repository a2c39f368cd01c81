"""Whether a measurement agrees with a prediction."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy import stats

from .. import _checks
from .._checks import Array

FALSE_ALARM = 1e-4  # the chance that one statistical check fails although its claim is true


def margin(trials: ArrayLike) -> Array:
    """How far chance can move the mean over the first axis of `trials`, at all other positions at once.

    In an xarray argument, a dimension named `trial` is taken for the first wherever it lies.
    It is the standard error times a quantile of Student's t, with `FALSE_ALARM` split between the positions.
    """
    values = np.atleast_1d(_checks.numbers("trials", _checks.trials_first(trials))).astype(float)
    if len(values) < 2:
        raise ValueError("trials must have at least two entries along its first axis, to show their scatter.")
    quantile = stats.t.isf(FALSE_ALARM / (2 * values[0].size), len(values) - 1)
    return quantile * values.std(axis=0, ddof=1) / np.sqrt(len(values))


def agrees(trials: ArrayLike, predicted: ArrayLike, *, allowance: ArrayLike = 0.0, label: str = "") -> bool:
    """Print how far the mean of `trials` is from `predicted`, and return whether chance can explain it.

    It prints one line with the largest gap, as a share of the measurement. If the check fails, it prints
    instead the measurement and the prediction that are furthest beyond their limit.

    Args:
        trials: Independent measurements along the first axis.
        predicted: One non-zero prediction for each position along the other axes.
        allowance: The relative error that the prediction is known to have, added to `margin`.
        label: What is being compared.
    """
    trials = _checks.trials_first(trials)
    _checks.same_axes(trials=trials, predicted=predicted, allowance=allowance)
    chance, expected = margin(trials), _checks.numbers("predicted", predicted)
    if expected.shape != chance.shape:
        raise ValueError(f"predicted has shape {expected.shape}, but one of the trials has {chance.shape}.")
    mean = np.asarray(trials).mean(axis=0)
    limit = chance + np.broadcast_to(allowance, expected.shape) * np.abs(expected)
    return _verdict(mean, expected, limit, label)


def within(measured: ArrayLike, predicted: ArrayLike, bound: float, *, label: str = "") -> bool:
    """Print how far `predicted` is from `measured`, and return whether it is within the fraction `bound`."""
    _checks.same_axes(measured=measured, predicted=predicted)
    observed, expected = _checks.numbers("measured", measured), _checks.numbers("predicted", predicted)
    if expected.shape != observed.shape:
        raise ValueError(f"predicted has shape {expected.shape}, but measured has {observed.shape}.")
    return _verdict(observed, expected, bound * np.abs(observed), label)


def _verdict(measured: Array, predicted: Array, limit: Array, label: str) -> bool:
    """Whether each prediction is within its limit."""
    opening = f"{label}: prediction" if label else "Prediction"
    if (np.abs(predicted - measured) <= limit).all() and np.isfinite(measured).all():
        print(f"{opening} and measurement agree within {_share(predicted - measured, measured).max():.1%}.")
        return True
    worst = np.unravel_index(np.argmax(_share(predicted - measured, limit)), predicted.shape)
    place = f" at index {', '.join(map(str, worst))}" if worst else ""
    print(
        f"{opening} and measurement are too far apart{place}: {predicted[worst]:.4g} and "
        f"{measured[worst]:.4g}, which may differ by {limit[worst]:.2g}."
    )
    return False


def _share(part: Array, whole: Array) -> Array:
    """|part / whole| as a flat array, with 0 / 0 = 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.ravel(np.where(part == 0, 0.0, np.abs(part / whole)))


def at_best_ridge(losses: xr.DataArray) -> xr.DataArray:
    """Each trial's loss from `simulate`, at the ridge where the mean over trials is lowest."""
    return losses.isel(ridge=losses.mean("trial").argmin(["ridge"])["ridge"])  # type: ignore[index]
