"""Sliders over a function. Every setting is computed at once, so a chart needs no kernel and no network."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import ipywidgets
from numpy.typing import ArrayLike

from ._explorer.markup import markup, readout, still

MAX_FRAMES = 2000


@dataclass(frozen=True)
class Slider:
    """A slider with a `label`, over a list of `values`, first at `start` (by default the first value)."""

    label: str
    values: Sequence[float]
    start: float | None = None

    def __post_init__(self) -> None:
        if len(self.values) < 2 or (self.start is not None and self.start not in self.values):
            raise ValueError(f"The slider {self.label!r} needs two or more values, with start among them.")


@dataclass(frozen=True)
class Curve:
    """Points `x`, `y` with a legend `label`, drawn as a "line", a grey dashed "reference" or "points"."""

    x: ArrayLike
    y: ArrayLike
    label: str
    kind: Literal["line", "reference", "points"] = "line"


@dataclass(frozen=True)
class Panel:
    """One chart. `log` names its logarithmic axes; without `ylim`, the y axis spans every slider setting."""

    xlabel: str
    ylabel: str
    curves: Sequence[Curve]
    log: Literal["", "x", "y", "xy"] = ""
    ylim: tuple[float, float] | None = None


class Explorer:
    """Show the panels that `draw` returns, with one slider for each of its arguments.

    `draw` must return the same panels and curves at every setting. It is called at once for all settings,
    at most 2,000 of them: that fixes the axes, lets an error in it fail the cell, and keeps later cells from
    changing the chart. The output is the same in JupyterLab, in a saved notebook and in the built book.
    """

    def __init__(self, draw: Callable[..., Sequence[Panel]], /, **sliders: Slider) -> None:
        if (settings := math.prod(len(slider.values) for slider in sliders.values())) > MAX_FRAMES:
            raise ValueError(f"The sliders have {settings:,} settings; give them at most {MAX_FRAMES:,}.")
        self._draw, self._sliders = draw, sliders
        grid = itertools.product(*(slider.values for slider in sliders.values()))
        frames = [draw(**dict(zip(sliders, values, strict=True))) for values in grid]
        if len({tuple(len(panel.curves) for panel in frame) for frame in frames}) > 1:
            raise ValueError("draw must return the same number of panels and curves at every setting.")
        self._frames = frames
        self._html = markup(list(sliders.values()), frames)

    def widget(self) -> ipywidgets.VBox:
        """Return the same chart as ipywidgets, whose sliders call `draw` live, in a running kernel."""
        controls = {
            name: ipywidgets.SelectionSlider(
                options=[(readout(value), value) for value in slider.values],
                value=slider.values[0] if slider.start is None else slider.start,
                description=slider.label,
                style={"description_width": "13em"},
                layout={"width": "min(100%, 38em)"},
            )
            for name, slider in self._sliders.items()
        }
        picture = ipywidgets.HTML()  # its whole state is one text, so it cannot be drawn half made

        def redraw(_change: object = None) -> None:
            panels = self._draw(**{name: control.value for name, control in controls.items()})
            picture.value = still(panels, self._frames)

        for control in controls.values():
            control.observe(redraw, "value")
        redraw()
        return ipywidgets.VBox([*controls.values(), picture])

    def _repr_html_(self) -> str:
        return self._html

    def __repr__(self) -> str:
        return f"<Explorer of {', '.join(slider.label for slider in self._sliders.values())}>"
