"""What a chapter hands to an explorer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike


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
