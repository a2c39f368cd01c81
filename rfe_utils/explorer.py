"""Sliders over a function. Every setting is computed at once, so a chart needs no kernel and no network."""

import itertools
import math
from collections.abc import Callable, Sequence

import ipywidgets

from ._explorer.markup import markup, readout, still
from ._explorer.parts import Curve, Panel, Slider

__all__ = ["Curve", "Explorer", "Panel", "Slider"]

MAX_FRAMES = 2000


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
