"""What a chapter hands to an explorer."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Slider:
    """A slider with a `label`, whose stops are `values`. It opens at `start`, by default the first.

    In a running kernel it also takes any finite value from `least` to `most`, and infinity if that is `most`.
    If every stop is an `int`, it takes whole numbers only. Training is refused above `train_up_to`.
    """

    label: str
    values: Sequence[float]
    start: float | None = None
    _: KW_ONLY
    least: float = -math.inf
    most: float | None = None
    train_up_to: float = math.inf

    def __post_init__(self) -> None:
        if len(self.values) < 2 or (self.start is not None and self.start not in self.values):
            raise ValueError(f"The slider {self.label!r} needs two or more values, with start among them.")


@dataclass(frozen=True)
class Curve:
    """Points `x`, `y` with a legend `label`, drawn as a "line", a grey dashed "reference" or "points".

    It takes a `color`, such as the figures' "C1"; or the `color_of` an earlier curve, numbered from 0.
    """

    x: ArrayLike
    y: ArrayLike
    label: str
    kind: Literal["line", "reference", "points"] = "line"
    color_of: int | None = None
    color: str | None = None


@dataclass(frozen=True)
class Panel:
    """One chart. `log` names its logarithmic axes. `ylim` crops the y axis, and may vary with the setting."""

    xlabel: str
    ylabel: str
    curves: Sequence[Curve]
    log: Literal["", "x", "y", "xy"] = ""
    ylim: tuple[float, float] | None = None
