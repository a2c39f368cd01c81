"""An explorer's HTML: a still picture of the first setting, and the data and script that bring it to life.

A notebook that is not trusted runs no script, and shows the still picture.
"""

import base64
import json
import math
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np

from .chart import Chart, chart
from .parts import Panel, Slider

_KEYS = {"line": "━", "reference": "╍", "points": "●"}
Frames = Sequence[Sequence[Panel]]


def markup(sliders: Sequence[Slider], frames: Frames, others: Frames = ()) -> str:
    """`frames` has each setting's panels, the last slider moving fastest. The axes hold `others` too."""
    start = 0
    controls: list[dict[str, Any]] = []
    for slider in sliders:
        index = 0 if slider.start is None else list(slider.values).index(slider.start)
        start = start * len(slider.values) + index
        controls.append({"label": slider.label, "values": list(map(_readout, slider.values)), "start": index})
    charts = [chart(one, start, alone=len(frames[0]) == 1) for one in zip(*frames, *others, strict=True)]

    distinct: dict[str, int] = {}  # most arrays do not depend on every slider, so each is stored once

    def numbers(panel: Panel, axes: Chart) -> list[list[int]]:
        curves = [
            [*map(_rounded, np.broadcast_arrays(curve.x, curve.y), (axes.x, axes.y)), curve.label]
            for curve in panel.curves
        ]
        return [[distinct.setdefault(json.dumps(part), len(distinct)) for part in one] for one in curves]

    content = {
        "sliders": controls,
        "charts": [
            {"x": one.x, "y": one.y, "colors": one.colors, "kinds": [curve.kind for curve in panel.curves]}
            for one, panel in zip(charts, frames[start], strict=True)
        ],
        "frames": [list(map(numbers, frame, charts)) for frame in frames],
        "parts": list(map(json.loads, distinct)),
    }
    data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
    setting = ", ".join(f"{one['label']} = {one['values'][one['start']]}" for one in controls)
    style, script = ((files(__package__) / f"explorer.{kind}").read_text("utf-8") for kind in ("css", "js"))
    stored = (
        f'<div class="explorer-controls">At {escape(setting)}. To get the sliders, run all cells.</div>'
        '<div class="explorer-hint" hidden>For any other value, choose Run All Cells.</div>'
    )
    return (
        f'<div class="explorer mathjax_ignore"><style>{style}</style>{stored if sliders else ""}'
        f'<div class="explorer-charts">{"".join(map(_still, charts, frames[start]))}</div>'
        f'<script type="application/json">{data}</script><explorer-start></explorer-start>'
        f"<script>{script}</script></div>"
    )


def _still(picture: Chart, panel: Panel) -> str:
    legend = " ".join(
        f'<span{"" if curve.label else " hidden"}><b style="color: {color}">{_KEYS[curve.kind]}</b> '
        f"<span>{escape(curve.label)}</span></span>"
        for curve, color in zip(panel.curves, picture.colors, strict=True)
    )
    source = base64.b64encode(picture.svg.encode()).decode()
    return (
        f'<div class="explorer-chart"><div class="explorer-legend">{legend}</div>'
        f'<img alt="{escape(f"Chart of {panel.ylabel} against {panel.xlabel}")}" '
        f'style="background-color: white" src="data:image/svg+xml;base64,{source}"></div>'
    )


def _readout(value: float) -> str:
    return "∞" if math.isinf(value) else f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def _rounded(values: np.ndarray, axis: dict[str, Any]) -> list[float | None]:
    """The values to four digits, or more on a narrow axis, with a gap wherever one is not finite."""
    digits = 4 + max(0, int(math.log10(np.abs(axis["data"]).max() / np.ptp(axis["data"]))))
    return [float(f"{one:.{digits}g}") if math.isfinite(one) else None for one in values.ravel().tolist()]
