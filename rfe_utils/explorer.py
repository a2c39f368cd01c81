"""Sliders over a function, defined once: live widgets in a notebook, stored frames in the built book."""

import itertools
import json
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import ipywidgets
import numpy as np
import plotly.graph_objects as go
from IPython.display import display
from numpy.typing import ArrayLike

from .plotting import COLORS, GREY

MAX_FRAMES = 2000
STATIC_FLAG = "RFE_STATIC_EXPLORERS"  # set by the book's build, whose pages have no kernel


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
    at most 2,000 of them: that fixes the axes, and lets an error in it fail the cell.
    """

    def __init__(self, draw: Callable[..., Sequence[Panel]], /, **sliders: Slider) -> None:
        if (settings := math.prod(len(slider.values) for slider in sliders.values())) > MAX_FRAMES:
            raise ValueError(f"The sliders have {settings:,} settings; give them at most {MAX_FRAMES:,}.")
        self._draw, self._sliders = draw, sliders
        grid = itertools.product(*(slider.values for slider in sliders.values()))
        self._frames = [draw(**dict(zip(sliders, values, strict=True))) for values in grid]
        if len({tuple(len(panel.curves) for panel in frame) for frame in self._frames}) > 1:
            raise ValueError("draw must return the same number of panels and curves at every setting.")
        self._charts = [_chart(versions) for versions in zip(*self._frames, strict=True)]

    def _ipython_display_(self) -> None:
        if os.environ.get(STATIC_FLAG):
            display({"text/html": self._html()}, raw=True)
        else:
            display(self._widget())

    def _widget(self) -> ipywidgets.VBox:
        width = 400 if len(self._charts) > 1 else 680
        figures = [go.FigureWidget(chart).update_layout(width=width) for chart in self._charts]
        controls = {
            name: ipywidgets.SelectionSlider(
                options=[(_format(value), value) for value in slider.values],
                index=_start(slider),
                description=slider.label,
                style={"description_width": "13em"},
                layout={"width": "min(100%, 38em)"},
            )
            for name, slider in self._sliders.items()
        }

        def redraw(_change: object = None) -> None:
            frame = self._draw(**{name: control.value for name, control in controls.items()})
            for figure, panel in zip(figures, frame, strict=True):
                with figure.batch_update():
                    for trace, curve in zip(figure.data, panel.curves, strict=True):
                        trace.update(_points(curve))

        for control in controls.values():
            control.observe(redraw, "value")
        redraw()
        return ipywidgets.VBox(
            [*controls.values(), ipywidgets.Box(figures, layout={"flex_flow": "row wrap"})]
        )

    def _html(self) -> str:
        """The data that the book's explorer.js turns into sliders and charts."""
        distinct: dict[str, int] = {}  # most curves do not depend on every slider, so each is stored once

        def number(curve: Curve) -> int:
            return distinct.setdefault(json.dumps(_points(curve)), len(distinct))

        frames = [[[number(curve) for curve in panel.curves] for panel in frame] for frame in self._frames]
        content = {
            "sliders": [
                {
                    "label": slider.label,
                    "values": [_format(v) for v in slider.values],
                    "start": _start(slider),
                }
                for slider in self._sliders.values()
            ],
            "charts": self._charts,
            "frames": frames,
            "curves": [json.loads(curve) for curve in distinct],
        }
        text = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
        return f'<div class="explorer"><script type="application/json">{text}</script></div>'


def _start(slider: Slider) -> int:
    return 0 if slider.start is None else list(slider.values).index(slider.start)


def _format(value: float) -> str:
    return "∞" if math.isinf(value) else f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def _points(curve: Curve) -> dict[str, Any]:
    """A curve's values to four digits, with a gap wherever one is not finite."""
    x, y = (
        [float(f"{value:.4g}") if math.isfinite(value) else None for value in values.ravel().tolist()]
        for values in np.broadcast_arrays(curve.x, curve.y)
    )
    return {"x": x, "y": y, "name": curve.label}


def _chart(versions: Sequence[Panel]) -> dict[str, Any]:
    """A plotly figure without its points, for one panel in all its versions."""
    panel, curves = versions[0], [curve for version in versions for curve in version.curves]
    colors = itertools.cycle(COLORS)
    traces = [
        {"type": "scatter", "mode": "lines", "line": {"color": GREY, "dash": "dash", "width": 1.5}}
        if curve.kind == "reference"
        else {"type": "scatter", "mode": "lines", "line": {"color": next(colors), "width": 2.5}}
        if curve.kind == "line"
        else {"type": "scatter", "mode": "markers", "marker": {"color": next(colors), "size": 10}}
        for curve in panel.curves
    ]
    x, y = (np.concatenate([np.ravel(getattr(curve, name)) for curve in curves]) for name in "xy")
    layout = {
        "xaxis": _axis(panel.xlabel, x, "x" in panel.log),
        "yaxis": _axis(panel.ylabel, np.array(panel.ylim) if panel.ylim else y, "y" in panel.log),
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "showlegend": True,
        "margin": {"l": 55, "r": 10, "t": 65, "b": 45},
        "height": 380,
        "template": {},
    }
    return {"data": traces, "layout": {**layout, "plot_bgcolor": "rgba(0,0,0,0)"}}


def _axis(label: str, values: np.ndarray, log: bool) -> dict[str, Any]:
    shown = values[np.isfinite(values) & ((values > 0) | (not log))]
    low, high = (math.log10(end) if log else float(end) for end in (shown.min(), shown.max()))
    padding = 0.03 * (high - low)
    return {
        "title": {"text": label},
        "type": "log" if log else "linear",
        "range": [low - padding, high + padding],
        "fixedrange": True,  # so that a swipe on a phone scrolls the page
        "exponentformat": "power",
        **(_log_ticks(high - low) if log else {}),
        "gridcolor": "rgba(128,128,128,0.2)",
        "zeroline": False,
        "automargin": True,
    }


def _log_ticks(decades: float) -> dict[str, Any]:
    if decades > 2:
        return {"dtick": math.ceil(decades / 6)}
    # "D2" is plotly's name for ticks at 1, 2 and 5 times each power of ten.
    return {"dtick": "D2" if decades > 1 else None, "tickformat": "~g", "minorloglabels": "complete"}
