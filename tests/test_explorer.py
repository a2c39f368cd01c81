import json
import re

import numpy as np
import pytest

from rfe_utils.explorer import Curve, Explorer, Panel, Slider

SLIDERS = {"slope": Slider("slope", [1, 2, 3], start=2), "shift": Slider("shift", [0, np.inf])}


def line(slope, shift):
    return [Panel("x", "y", [Curve([1, 2], np.array([1, 2]) * slope + shift, f"</script>{slope}")])]


def test_widget_and_stored_frames_show_the_same_curves():
    explorer = Explorer(line, **SLIDERS)
    slope, shift, charts = explorer._widget().children
    stored = json.loads(re.fullmatch(r'<div .*?json">([^<]*)</script></div>', explorer._html())[1])
    (trace,) = charts.children[0].data
    assert trace.y == (2, 4)
    for frame, (slope.index, shift.index) in zip(stored["frames"], np.ndindex(3, 2), strict=True):  # noqa: B020
        assert stored["curves"][frame[0][0]] == {"x": list(trace.x), "y": list(trace.y), "name": trace.name}
    assert trace.y == (None, None)


def test_an_error_at_any_setting_fails_the_cell():
    with pytest.raises(ZeroDivisionError):
        Explorer(lambda slope, shift: line(1 / (slope - 3), shift), **SLIDERS)


def test_an_error_in_a_live_callback_is_not_swallowed():
    divisor = [1]
    slope = Explorer(lambda slope, shift: line(slope / divisor[0], shift), **SLIDERS)._widget().children[0]
    divisor[0] = 0
    with pytest.raises(ZeroDivisionError):
        slope.value = 3


def test_bad_definitions_are_refused():
    with pytest.raises(ValueError, match="start"):
        Slider("K", [1, 2], start=3)
    with pytest.raises(ValueError, match="settings"):
        Explorer(line, slope=Slider("a", range(100)), shift=Slider("b", range(100)))
    with pytest.raises(ValueError, match="same number"):
        Explorer(lambda slope, shift: line(slope, shift) * slope, **SLIDERS)
