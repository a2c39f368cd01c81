"""Hold a chapter's live explorer: it draws values off its stops, and what it trains lies on its curves."""

import math
from functools import partial
from types import SimpleNamespace

import numpy as np

from rfe_utils import verify
from rfe_utils._explorer.chart import chart
from rfe_utils._explorer.control import positions
from rfe_utils.explorer import Explorer

from . import legends


def off_the_stops(slider):
    """A value between two stops, if there is one, and the lowest and highest that a drag reaches."""
    others = [value for value in positions(slider) if value not in slider.values and math.isfinite(value)]
    between = [value for value in others if min(slider.values) < value < max(slider.values)]
    return list(dict.fromkeys(between[len(between) // 2 :][:1] + others[:1] + others[-1:]))


def opening(explorer):
    return {name: s.values[0] if s.start is None else s.start for name, s in explorer._sliders.items()}


def drawn(explorer, **setting):
    """For each panel, the (x, y) of each curve in order, at a setting that the sliders offer."""
    sliders = explorer._sliders
    for name, value in setting.items():
        assert name in sliders and value in sliders[name].values, (
            f"No slider stops at {name} = {value}. Choose from "
            f"{ {each: list(slider.values) for each, slider in sliders.items()} }."
        )
    points = partial(np.asarray, dtype=float)
    return [
        [SimpleNamespace(x=points(curve.x), y=points(curve.y), ylim=panel.ylim) for curve in panel.curves]
        for panel in explorer._draw(**opening(explorer) | setting)
    ]


def settings(explorer):
    """Every setting of the sliders."""
    grid = [{}]
    for name, slider in explorer._sliders.items():
        grid = [setting | {name: value} for setting in grid for value in slider.values]
    return grid


def faults_off_the_stops(explorer):
    start, faults = opening(explorer), []
    for name, slider in explorer._sliders.items():
        for value in off_the_stops(slider):
            try:
                explorer._draw(**start | {name: value})
            except Exception as error:
                faults.append(
                    f"A slider can be dragged to {name} = {value}, where `draw` raises {error!r}. "
                    "Let `draw` compute any value, or give the Slider `least=` or `most=`."
                )
    return faults


def faults_of_color(explorer, in_figures):
    panels, known = explorer._draw(**opening(explorer)), dict(in_figures)
    return [
        f"The explorer draws {curve.label!r} in {color}, but elsewhere it is {known[curve.label]}. "
        "Give its Curve that `color=`."
        for panel in panels
        for curve, color in zip(panel.curves, chart([panel], 0, alone=True).colors, strict=True)
        if curve.kind != "reference" and color not in known.setdefault(curve.label, {color})
    ]


def check_explorers(chapter, namespace):
    """Run in a chapter's kernel, after its last cell."""
    for explorer in {value for value in namespace.values() if isinstance(value, Explorer)}:
        faults = faults_off_the_stops(explorer) + faults_of_color(explorer, legends.COLORS)
        assert not faults, "\n- ".join([f"book/{chapter}_*.py:", *faults])


def trains_as_drawn(explorer, allowance, trials=12, undrawn=(), **setting):
    """Whether each trained curve agrees with the drawn one of its label, which needs a point at each x."""
    setting, verdicts = opening(explorer) | setting, []
    runs = [explorer._train(trial, **setting) for trial in range(trials)]
    for panel, *trained in zip(explorer._draw(**setting), *runs, strict=True):
        theory = {
            curve.label: np.broadcast_arrays(np.ravel(curve.x), np.ravel(curve.y)) for curve in panel.curves
        }
        for versions in zip(*trained, strict=True):
            if (label := versions[0].label) not in undrawn:
                assert label in theory, f"Label {label!r} as one of {list(theory)}, or list it in `undrawn`."
                x, y = theory[label]
                at = [np.flatnonzero(np.isclose(x, one, atol=0))[0] for one in np.ravel(versions[0].x)]
                measured = np.array([np.ravel(curve.y) for curve in versions])
                verdicts.append(verify.agrees(measured, y[at], allowance=allowance, label=label))
    return bool(verdicts) and all(verdicts)
