"""The book's one plot style: theory is a line, simulation is markers with bars, a reference is grey."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from ._checks import Array, trials_first
from .verify import at_best_ridge

_STYLE: Any = mpl.rc_params_from_file(Path(__file__).with_name("book.mplstyle"), use_default_template=False)
_RAMP = mpl.colors.ListedColormap(mpl.colormaps["viridis"](np.linspace(0, 0.88, 256)))

COLORS = tuple(f"#{color.removeprefix('#')}" for color in _STYLE["axes.prop_cycle"].by_key()["color"])
GREY = "#808080"


def use_style() -> None:
    """Put the book's style sheet in force for all later figures. Each chapter calls it once."""
    plt.close(plt.figure())  # a notebook's backend loads with the first figure, and would undo some settings
    plt.style.use(_STYLE)


@contextmanager
def styled() -> Iterator[None]:
    """Put the style sheet in force within a `with` block, and then give back the reader's settings."""
    plt.close(plt.figure())  # a notebook's backend loads with the first figure, and its settings must last
    with plt.style.context(_STYLE):
        yield


def panels(
    columns: int = 1,
    rows: int = 1,
    *,
    sharey: Any = False,
    figsize: tuple[float, float] | None = None,
    **settings: Any,
) -> Any:
    """Start a figure and return its axes. `settings` go to `Axes.set` of each, as in `xscale="log"`.

    `figsize` is in inches; the default fits the page. The axes have the book's style, and `rcParams` is
    untouched. For what is drawn in them later to have it too, call :func:`use_style` first.
    """
    if figsize is None:
        figsize = (6.2 if columns == 1 else 8.4, rows * (3.5 if columns < 3 and rows == 1 else 2.8))
    with styled():
        figure = plt.figure(figsize=figsize, layout="constrained")
        axes = figure.subplots(rows, columns, sharey=sharey)
        for ax in figure.axes:
            ax.set(**settings)
            if ax.get_xscale() == "log":
                ax.xaxis.set_minor_formatter(NullFormatter())
            if sharey and not ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
                ax.set_ylabel("")
    return axes


def theory(ax: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
    """Draw a prediction as a line."""
    ax.plot(x, y, **style)


def simulation(ax: Axes, x: ArrayLike, trials: ArrayLike, **style: Any) -> None:
    """Draw the mean over the first axis of `trials` as markers, with bars of one standard deviation."""
    values = np.asarray(trials_first(trials))
    style = {"fmt": "o", "elinewidth": 0.8, **style}
    ax.errorbar(x, values.mean(axis=0), values.std(axis=0, ddof=1), **style)


def reference(ax: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
    """Draw a limit or a bound as a dashed grey line."""
    ax.plot(x, y, **{"color": GREY, "linestyle": "--", "linewidth": 1.1, **style})


def ridge_family(
    axes: Any, x: str, losses: Sequence[xr.DataArray], predict: Callable[..., Array] | None = None
) -> None:
    """Draw stored losses against their coordinate `x`, one panel each: a few ridges, and the best of all.

    `predict(losses, ridge)` gives the theory along `x`, and is called with `ridge=None` for the best ridge.
    """
    ridges = losses[0].ridge.values
    shown = ridges[np.unique(np.linspace(0, ridges.size - 1, 5).round().astype(int))]
    colors = colorbar(axes, shown, "ridge λ")
    for ax, loss in zip(np.ravel(axes), losses, strict=True):
        for ridge, color in [*zip(shown, colors, strict=True), (None, COLORS[1])]:
            trials = at_best_ridge(loss) if ridge is None else loss.sel(ridge=ridge)
            style = {"fmt": "D", "label": "best ridge"} if ridge is None else {}
            simulation(ax, loss[x], trials, color=color, markersize=2.5, **style)
            if predict:
                theory(ax, loss[x], predict(loss, ridge), color=color, linewidth=1)
            else:
                ax.plot(loss[x], trials.mean("trial"), ":", color=color, linewidth=0.8)
    np.ravel(axes)[0].legend(loc="lower left", handletextpad=0.2, borderaxespad=0)


def shades(count: int) -> list[str]:
    """Colours from dark to light, for curves that have an order."""
    return [mpl.colors.to_hex(color) for color in _RAMP(np.linspace(0, 1, count))]


def colorbar(axes: Any, values: ArrayLike, label: str, *, log: bool = True) -> list[str]:
    """Add a colour bar beside `axes` that spans `values`, and return the colour of each value."""
    levels, group = np.asarray(values, dtype=float), np.ravel(axes).tolist()
    norm = (mpl.colors.LogNorm if log else mpl.colors.Normalize)(levels.min(), levels.max())
    group[0].figure.colorbar(mpl.cm.ScalarMappable(norm, _RAMP), ax=group, label=label, aspect=30, pad=0.02)
    return [mpl.colors.to_hex(color) for color in _RAMP(norm(levels))]


def fit_any_grid(ax: Axes) -> None:
    """Join each line's points from left to right, give 0 a place on a log axis, and keep low curves apart."""
    for line in ax.lines:
        line.set_data(*np.asarray(line.get_xydata())[np.argsort(line.get_xdata(orig=False))].T)
    x, y = np.vstack([line.get_xydata() for line in ax.lines]).T
    if ax.get_xscale() == "log" and (x == 0).any():
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(x[x > 0].min(initial=1))))
    if np.nanmax(y) > 20 * np.nanmin(y) > 0:
        ax.set_yscale("log")
    ax.autoscale()


def plain_ticks(axis: Any, subs: Sequence[float] = (1, 2, 5), *, base: int = 10) -> None:
    """Label a logarithmic axis of short range with plain numbers, at `subs` times each power of `base`."""
    axis.set_major_locator(LogLocator(base, subs, numticks=30))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())
