"""Sliders over a function: stored ones, which need no kernel or network, and live ipywidgets."""

import itertools
import math

import ipywidgets
from IPython.display import display

from ._explorer.live import Draw, Live, Train
from ._explorer.markup import markup
from ._explorer.parts import Curve, Panel, Slider

__all__ = ["Curve", "Explorer", "Panel", "Slider"]

MAX_FRAMES = 2000


class Explorer:
    """Show the panels that `draw` returns, with one slider for each of its arguments.

    `draw` must return the same panels and curves at every setting. It is called at once for all the stops, at
    most 2,000 settings, so an error in it fails the cell. Those charts are stored in the output, for the
    built book and for a notebook whose kernel is gone.

    In a running kernel, ipywidgets take their place and call `draw` at any value, dragged or typed. A
    `ValueError` is shown beside the control. With `train` they have a button, which calls
    `train(trial, **setting)` for 20 more trial numbers at each press. It returns a list of curves for each
    panel. Their means are added as points, in the colour of the drawn curve that has the same label.
    """

    def __init__(self, draw: Draw, train: Train | None = None, /, **sliders: Slider) -> None:
        if (settings := math.prod(len(slider.values) for slider in sliders.values())) > MAX_FRAMES:
            raise ValueError(f"The sliders have {settings:,} settings; give them at most {MAX_FRAMES:,}.")
        self._draw, self._train, self._sliders = draw, train, sliders
        grid = itertools.product(*(slider.values for slider in sliders.values()))
        frames = [draw(**dict(zip(sliders, values, strict=True))) for values in grid]
        if len({tuple(len(panel.curves) for panel in frame) for frame in frames}) > 1:
            raise ValueError("draw must return the same number of panels and curves at every setting.")
        self._frames = frames
        self._html = markup(list(sliders.values()), frames)

    def widget(self) -> ipywidgets.VBox:
        """Return the live controls and chart alone, to lay out with other ipywidgets."""
        return self._live().widget

    def _live(self) -> Live:
        return Live(self._draw, self._train, self._sliders, self._frames)

    def _ipython_display_(self) -> None:
        display({"text/html": self._html, "text/plain": repr(self)}, raw=True)
        if int(ipywidgets.__version__.split(".")[0]) < 8:
            return print('To type values and to train, pip install "ipywidgets>=8.1" and restart the kernel.')
        # A reader that cannot show a widget takes the empty HTML, and has the stored chart above it.
        live = self.widget()._repr_mimebundle_() | {"text/html": "<span></span>", "text/plain": ""}
        display(live, raw=True)

    def _repr_html_(self) -> str:
        return self._html

    def __repr__(self) -> str:
        return f"<Explorer of {', '.join(slider.label for slider in self._sliders.values())}>"
