import re

import numpy as np
import pytest

from rfe_utils.explorer import Curve, Explorer, Panel, Slider

SLIDERS = {"slope": Slider("slope", [1, 2, 3], start=2), "shift": Slider("shift", [0, np.inf])}


def line(slope, shift):
    return [Panel("x", "y", [Curve([1, 2], np.array([1, 2]) * slope + shift, f"</script>{slope}")])]


def test_a_name_that_is_rebound_later_does_not_change_the_chart():
    scale = 1
    explorer = Explorer(lambda slope, shift: line(slope * scale, shift), **SLIDERS)
    scale = 2
    assert explorer._repr_html_() == Explorer(line, **SLIDERS)._repr_html_()


def test_an_explorer_adds_little_to_a_saved_notebook():
    x = np.linspace(0, 1, 100)
    explorer = Explorer(
        lambda a, b: [Panel("x", "y", [Curve(x, np.sin(a * x + b), "wave"), Curve(x, x, "fixed")])],
        a=Slider("a", range(10)),
        b=Slider("b", range(10)),
    )
    assert len(explorer._repr_html_()) < 120_000


def test_an_error_at_any_setting_fails_the_cell():
    with pytest.raises(ZeroDivisionError):
        Explorer(lambda slope, shift: line(1 / (slope - 3), shift), **SLIDERS)


def test_bad_definitions_are_refused():
    with pytest.raises(ValueError, match="start"):
        Slider("K", [1, 2], start=3)
    with pytest.raises(ValueError, match="settings"):
        Explorer(line, slope=Slider("a", range(100)), shift=Slider("b", range(100)))
    with pytest.raises(ValueError, match="same number"):
        Explorer(lambda slope, shift: line(slope, shift) * slope, **SLIDERS)
    with pytest.raises(ValueError, match="'risk' has no finite positive"):
        Explorer(lambda slope, shift: [Panel("x", "risk", [Curve([1, 2], 0, "zero")], log="y")], **SLIDERS)


def test_the_widget_draws_the_setting_of_its_sliders_and_swallows_no_error():
    divisor = [1]
    explorer = Explorer(lambda slope, shift: line(slope / divisor[0], shift), **SLIDERS)
    slope, _, picture = explorer.widget().children
    (first,) = re.findall(r'base64,[^"]*', picture.value)
    assert first in explorer._repr_html_()
    slope.value = 3
    assert first not in picture.value and "&lt;/script&gt;3.0" in picture.value
    divisor[0] = 0
    with pytest.raises(ZeroDivisionError):
        slope.value = 1
