"""An explorer as ipywidgets: it draws any setting, and adds the points that training measures there."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import ipywidgets
import numpy as np

from .control import Control, alert, value_of
from .markup import markup
from .parts import Curve, Panel, Slider

Draw = Callable[..., Sequence[Panel]]
Train = Callable[..., Sequence[Sequence[Curve]]]

# For each press of the button. Risks are skewed, and fewer trials can make the bars far too short.
TRIALS = 20
_HINT = "Type any value in a box, and press Enter. If you change a parameter above, choose Run All Cells."


class Live:
    """The controls and the chart always show `setting`, the last one that could be drawn."""

    def __init__(
        self, draw: Draw, train: Train | None, sliders: dict[str, Slider], frames: list[Sequence[Panel]]
    ) -> None:
        self._draw, self._train, self._sliders, self._frames = draw, train, sliders, frames
        self.controls = {name: Control(each, partial(self.choose, name)) for name, each in sliders.items()}
        self.picture = ipywidgets.HTML()  # its whole state is one text, so it cannot be drawn half made
        self.button = ipywidgets.Button(description="Train", tooltip="Train the models at this setting")
        self.button.on_click(lambda _: self.train())
        self.status = ipywidgets.HTML()
        hint = ipywidgets.HTML(_HINT).add_class("explorer-hint")
        rows = [*(control.row for control in self.controls.values()), hint]
        training = [ipywidgets.HBox([self.button, self.status])] if train else []
        self.widget = ipywidgets.VBox([*rows, *training, self.picture]).add_class("explorer-live")
        self._move({name: s.values[0] if s.start is None else s.start for name, s in sliders.items()})

    def choose(self, name: str, text: str) -> None:
        try:
            self._move(self.setting | {name: value_of(self._sliders[name], text)})
        except Exception as error:
            kept = self.setting[name]
            self.controls[name].show(kept, text, f"{error} The chart stays at {kept:.12g}.")
            if not isinstance(error, ValueError):  # a fault of `draw`, whose traceback belongs in the log
                raise

    def train(self) -> None:
        self.button.disabled = True
        try:
            for name, slider in self._sliders.items():
                if self.controls[name].fault:
                    raise ValueError(f"To train, first correct {slider.label}.")
                if self.setting[name] > slider.train_up_to:
                    raise ValueError(f"To train, lower {slider.label} to {slider.train_up_to:,g} or less.")
            for trial in range(len(self._trials), len(self._trials) + TRIALS):
                self.status.value = f"Training, trial {trial + 1} …"
                self._trials.append(self._train(trial, **self.setting))  # type: ignore[misc]
            by_panel = zip(self._panels, *self._trials, strict=True)
            self._paint(self.setting, [_with_points(panel, trials) for panel, *trials in by_panel])
            means = f"Means of {len(self._trials)} trials, ± one standard error."
            self.status.value = f"{means} Points that share trials stray together. Press again for more."
        except (Exception, KeyboardInterrupt) as error:
            self.status.value = alert(str(error) or "Stopped.")
            if not isinstance(error, ValueError | KeyboardInterrupt):
                raise
        finally:
            self.button.disabled = False

    def _move(self, setting: dict[str, float]) -> None:
        panels = self._draw(**setting)
        self._paint(setting, panels)
        self.setting, self._panels = setting, panels
        self._trials: list[Sequence[Sequence[Curve]]] = []
        self.status.value = f"Adds the measured points of {TRIALS} trials at this setting."
        for name, control in self.controls.items():
            control.show(self.setting[name])

    def _paint(self, setting: dict[str, float], panels: Sequence[Panel]) -> None:
        # Among the stops, axes that hold every stop keep still, so that the eye can follow a curve.
        among = all(min(s.values) <= setting[name] <= max(s.values) for name, s in self._sliders.items())
        self.picture.value = markup([], [list(map(_in_view, panels))], self._frames if among else [])


def _in_view(panel: Panel) -> Panel:
    """Widen `ylim` until a quarter of each curve is within it."""
    if not panel.ylim:
        return panel
    low, high = panel.ylim
    for curve in panel.curves:
        y = np.ravel(curve.y)
        if (y := y[np.isfinite(y) & ((y > 0) | ("y" not in panel.log))]).size:
            low, high = min(low, np.quantile(y, 0.75)), max(high, np.quantile(y, 0.25))
    return replace(panel, ylim=(low, high))


def _with_points(panel: Panel, trials: Sequence[Sequence[Curve]]) -> Panel:
    """Add the mean of each trained curve, and its bars as a broken line with no label."""
    curves, labels = list(panel.curves), [curve.label for curve in panel.curves]
    for versions in zip(*trials, strict=True):
        x = np.mean([np.ravel(curve.x) for curve in versions], axis=0)  # it may be measured too
        x, *y = np.broadcast_arrays(x, *(np.ravel(curve.y) for curve in versions))
        mean, error = np.mean(y, axis=0), np.std(y, axis=0, ddof=1) / np.sqrt(len(y))
        label, bars = versions[0].label, np.c_[mean - error, mean + error, np.nan * mean].ravel()
        twin = labels.index(label) if label in labels else None
        curves.append(Curve(x, mean, f"{label}, trained", "points", twin))
        curves.append(Curve(np.repeat(x, 3), bars, "", "line", len(curves) - 1))
        if panel.ylim:  # a point may lie off the chart only where its curve does
            shown = mean[(twin is None or _nearest(curves[twin], x) <= panel.ylim[1]) & np.isfinite(mean)]
            ends = [*panel.ylim, *shown[(shown > 0) | ("y" not in panel.log)]]
            panel = replace(panel, ylim=(min(ends), max(ends)))
    return replace(panel, curves=curves)


def _nearest(curve: Curve, x: np.ndarray) -> np.ndarray:
    along, y = np.broadcast_arrays(np.ravel(curve.x), np.ravel(curve.y))
    return y[np.nanargmin(abs(along - x[:, None]), axis=1)]
