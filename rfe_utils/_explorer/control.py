"""One live control: a slider, a box to type in, and a place for what is wrong with the value."""

import contextlib
import itertools
import math
from collections.abc import Callable
from html import escape
from numbers import Integral

import ipywidgets
import numpy as np

from .. import _checks
from .parts import Slider

_STEPS = 16  # of a drag, from one stop to the next


class Control:
    """Hands each value that the reader chooses to `chosen`, as text."""

    def __init__(self, slider: Slider, chosen: Callable[[str], None]) -> None:
        look = {"readout": False, "tooltip": slider.label, "layout": {"width": "min(18em, 90%)"}}
        self.handle = ipywidgets.SelectionSlider(options=positions(slider), **look)
        self.box = ipywidgets.Text(continuous_update=False, tooltip=slider.label, layout={"width": "7em"})
        self.message = ipywidgets.HTML()
        name = ipywidgets.HTML(escape(slider.label), layout={"width": "13em"})
        self.row = ipywidgets.HBox([name, self.handle, self.box, self.message])
        self.fault, self._following = "", False
        for widget in (self.handle, self.box):
            widget.observe(lambda change: None if self._following else chosen(str(change.new)), "value")

    def show(self, value: float, text: str | None = None, fault: str = "") -> None:
        """Put the handle at `value`, and in the box that or the `text` that was refused."""
        self._following = True
        if value not in self.handle.options:
            self.handle.options = sorted([*self.handle.options, value])
        self.handle.value, self.box.value = value, f"{value:.12g}" if text is None else text
        self.fault, self.message.value = fault, alert(fault)
        self._following = False


def alert(fault: str) -> str:
    return fault and f'<span role="alert" class="explorer-fault">{escape(fault)}</span>'


def value_of(slider: Slider, text: str) -> float:
    """The number in `text`, if the slider takes it."""
    try:
        value = float(text.replace("−", "-").replace("∞", "inf"))
    except ValueError:
        kind, example = "whole number" if _counts(slider) else "number", slider.values[1]
        raise ValueError(f"{slider.label} must be a {kind} with no comma, such as {example:.12g}.") from None
    if value in slider.values:
        return slider.values[list(slider.values).index(value)]
    if value == slider.most == math.inf:
        return value
    _checks.at_least(slider.label, value, slider.least)
    if slider.most is not None and value > slider.most:
        raise ValueError(f"{slider.label} must be at most {slider.most:,.12g} here, but got {value:,.12g}.")
    if _counts(slider):
        return int(_checks.whole(slider.label, value, int(min(1, *slider.values))))
    return value


def positions(slider: Slider) -> list[float]:
    """Where the handle can be dragged: to each stop, between them, and one more step beyond either end."""
    stops, found = sorted(filter(math.isfinite, slider.values)), set(slider.values)
    if len(stops) > 1:
        stops = [_beyond(stops[0], stops[1]), *stops, _beyond(stops[-1], stops[-2])]
    for low, high in itertools.pairwise(stops):
        digits = 2 if high > 1.5 * low else 3
        for value in (np.geomspace if low > 0 else np.linspace)(low, high, _STEPS + 1):
            with contextlib.suppress(ValueError):
                found.add(value_of(slider, f"{round(value) if _counts(slider) else value:.{digits}g}"))
    return sorted(found)


def _beyond(end: float, inner: float) -> float:
    return end**2 / inner if min(end, inner) > 0 else 2 * end - inner if end else 0


def _counts(slider: Slider) -> bool:
    return all(isinstance(value, Integral) for value in slider.values)
