"""Draw one panel of an explorer as SVG, and say where on it a point belongs."""

import io
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from ..plotting import COLORS, GREY
from .parts import Panel

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_STYLE = Path(__file__).with_name("chart.mplstyle")
_NAMED = {f"C{number}": color for number, color in enumerate(COLORS)}


@dataclass(frozen=True)
class Chart:
    """A picture, the colour of each curve, and each axis as its ends in data and in the picture."""

    svg: str
    colors: list[str]
    x: dict[str, Any]
    y: dict[str, Any]


def chart(versions: Sequence[Panel], start: int, *, alone: bool) -> Chart:
    """Draw version `start` of a panel, on axes that hold all its `versions`."""
    panel, palette = versions[start], itertools.cycle(COLORS)
    colors: list[str] = []
    for curve in panel.curves:
        color = curve.color if curve.color_of is None else colors[curve.color_of]
        color = color or (GREY if curve.kind == "reference" else next(palette))
        colors.append(to_hex(_NAMED.get(color, color)))
    x = np.concatenate([np.ravel(curve.x) for version in versions for curve in version.curves])
    y = np.concatenate([np.ravel(part) for one in versions for part in one.ylim or [c.y for c in one.curves]])
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(5.2, 2.75) if alone else (3.9, 3.0), layout="constrained")
        axes = figure.subplots()
        axes.set(**{f"{axis}scale": "log" for axis in panel.log}, xlabel=panel.xlabel, ylabel=panel.ylabel)
        axes.set_xlim(_limits(x, "x" in panel.log, panel.xlabel))
        axes.set_ylim(_limits(y, "y" in panel.log, panel.ylabel))
        for axis in (axes.xaxis, axes.yaxis):
            _set_ticks(axis)
        for number, (curve, color) in enumerate(zip(panel.curves, colors, strict=True)):
            shape = {"line": "-", "reference": "--", "points": "o"}[curve.kind]
            axes.plot(*np.broadcast_arrays(curve.x, curve.y), shape, color=color, gid=f"still_{number}")
        svg = io.StringIO()
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    (left, bottom), (right, top) = axes.get_position().get_points()
    width, height = 72 * figure.get_size_inches()  # an SVG is measured in points, from the top
    across = _scale(axes.xaxis, left * width, right * width)
    upward = _scale(axes.yaxis, (1 - bottom) * height, (1 - top) * height)
    return Chart(svg.getvalue(), colors, across, upward)


def _limits(values: np.ndarray, log: bool, label: str) -> tuple[float, float]:
    shown = values[np.isfinite(values) & ((values > 0) | (not log))].astype(float)
    if not shown.size:
        raise ValueError(f"The axis {label!r} has no finite{' positive' if log else ''} value to show.")
    if abs(shown).max() > 1e200 or log and shown.min() < 1e-200:
        raise ValueError(f"The axis {label!r} cannot show values beyond 1e200 or 1e-200.")
    low, high = (math.log10(end) if log else end for end in (shown.min(), shown.max()))
    padding = max(0.03 * (high - low), 1e-9 * max(abs(high), log)) if high > low else 0.5
    low, high = low - padding, high + padding
    return (10**low, 10**high) if log else (low, high)


def _set_ticks(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    decades = math.log10(high / low) if axis.get_scale() == "log" else 0
    axis.set_minor_locator(ticker.NullLocator())
    if decades > 2.2:
        axis.set_major_locator(ticker.LogLocator(numticks=8))
        axis.set_major_formatter(lambda value, _: "10" + f"{math.log10(value):.0f}".translate(_SUPERSCRIPTS))
    else:
        subs = (1, 2, 5) if decades > 1.2 else (1, 2, 3, 5)
        plain = ticker.MaxNLocator(6, steps=[1, 2, 5, 10])
        axis.set_major_locator(ticker.LogLocator(subs=subs) if decades > 0.7 else plain)
        axis.set_major_formatter("{x:.12g}")


def _scale(axis: Axis, first: float, last: float) -> dict[str, Any]:
    return {"log": axis.get_scale() == "log", "data": list(axis.get_view_interval()), "place": [first, last]}
