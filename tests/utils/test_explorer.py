import json
import re

import numpy as np
import pytest
from chapters.explorers import faults_of_color
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rfe_utils as rfe
from rfe_utils._explorer.control import positions, value_of
from rfe_utils.explorer import Curve, Explorer, Panel, Slider
from rfe_utils.plotting import COLORS

TASK = rfe.power_law(1.5, 0.5, 100)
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


def risks(K, ridge):
    risk = rfe.risk(TASK, P=[20, 40], N=8, K=K, ridge=ridge).total
    return [Panel("P", "risk", [Curve([20, 40], risk, "theory")], ylim=(0, 0.3))]


def trained(trial, K, ridge):
    return [[Curve([20, 40], [trial * K, ridge], "theory")]]


@pytest.fixture
def live():
    K = Slider("members K", [2, 8, 32], start=8, most=500, train_up_to=100)
    return Explorer(risks, trained, K=K, ridge=Slider("ridge λ", [0, 0.01, 1]))._live()


def shown(live):
    """The y axis, and each curve's y values, label and colour."""
    data = json.loads(re.search(r'application/json">(.*?)</script>', live.picture.value)[1])
    curves = [[data["parts"][part] for part in curve[1:]] for curve in data["frames"][0][0]]
    chart = data["charts"][0]
    return chart["y"]["data"], [(*curve, color) for curve, color in zip(curves, chart["colors"], strict=True)]


def test_a_typed_value_is_drawn_and_the_handle_and_the_axis_follow(live):
    live.controls["K"].box.value = "23"
    live.controls["ridge"].box.value = " 1e3"
    (low, high), [(y, *_)] = shown(live)
    assert y == pytest.approx(rfe.risk(TASK, P=[20, 40], N=8, K=23, ridge=1000).total, rel=1e-3)
    assert low < min(y) < high and high > 0.9
    assert [control.handle.value for control in live.controls.values()] == [23, 1000]


@pytest.mark.parametrize("log", ["", "y"])
@pytest.mark.parametrize("span", [1e-3, 1e-6, 1e-15])
def test_a_nearly_constant_curve_stays_on_its_chart(span, log):
    y = 0.993123 + span * np.linspace(0, 1, 9)
    flat = Explorer(lambda k: [Panel("x", "y", [Curve(range(9), y, "flat")], log)], k=Slider("k", [1, 2]))
    (low, high), [(stored, *_)] = shown(flat._live())
    assert low < min(y) and max(y) < high and stored == pytest.approx(y, abs=(high - low) / 200, rel=0)


@pytest.mark.filterwarnings("error")
def test_single_precision_draws_with_no_warning():
    Explorer(lambda k: [Panel("x", "y", [Curve([1, 2], np.float32([1, k]), "")])], k=Slider("k", [2, 3]))


def test_a_drag_reaches_between_and_beyond_the_stops(live):
    K = live.controls["K"]
    assert {1, 2, 3, 8, 32, 130} <= set(K.handle.options)
    K.handle.value = 3
    assert K.box.value == "3" and shown(live)[1][0][0] == pytest.approx(risks(3, 0)[0].curves[0].y, rel=1e-3)


@given(st.lists(st.integers(0, 10**6) | st.floats(1e-9, 1e6), min_size=2, max_size=6, unique=True))
def test_every_position_of_a_handle_is_a_value_that_can_be_typed(stops):
    slider = Slider("x", stops, least=min(stops) / 2, most=2 * max(stops))
    assert set(stops) <= set(positions(slider))
    assert all(value_of(slider, str(value)) == value for value in positions(slider))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("ridge", "-1", "ridge must be at least 0, but got -1"),
        ("ridge", "0,5", "no comma"),
        ("ridge", "nan", "NaN"),
        ("ridge", "inf", "must be finite"),
        ("K", "<b>", "must be a whole number with no comma, such as 8."),
        ("K", "0", "members K must be at least 1"),
        ("K", "2.5", "whole number"),
        ("K", "501", "at most 500"),
    ],
)
def test_an_invalid_value_gets_a_message_beside_its_control_and_the_chart_stays(live, name, text, message):
    before, control = live.picture.value, live.controls[name]
    good = control.box.value
    control.box.value = text
    assert message in control.message.value and control.box.value == text and live.picture.value == before
    live.controls["ridge" if name == "K" else "K"].box.value = "4"
    assert (control.message.value, control.box.value) == ("", good)


def test_infinity_is_taken_where_it_is_the_limit():
    assert value_of(Slider("N", [1, 2], most=np.inf), "∞") == np.inf


def test_training_adds_means_with_bars_pools_presses_and_ends_with_the_setting(live):
    for trials in (20, 40):
        live.button.click()
        line, points, bars = shown(live)[1]
        mean, error = 8 * np.mean(range(trials)), 8 * stats.sem(range(trials))
        assert points == ([mean, 0], "theory, trained", line[2]) and f"{trials} trials" in live.status.value
        assert bars[0][:2] == pytest.approx([mean - error, mean + error], rel=1e-3) and bars[2] == line[2]
    live.controls["K"].box.value = "101"
    live.button.click()
    assert len(shown(live)[1]) == 1 and "lower members K to 100" in live.status.value
    assert not live.button.disabled


def test_a_fault_in_draw_is_shown_and_not_swallowed():
    live = Explorer(lambda slope, shift: line(1 / (slope - 5), shift), **SLIDERS)._live()
    with pytest.raises(ZeroDivisionError):
        live.controls["slope"].box.value = "5"
    assert "division by zero" in live.controls["slope"].message.value


def test_train_after_an_invalid_value_keeps_the_message_and_trains_nothing(live):
    live.controls["ridge"].box.value = "-1"
    live.button.click()
    assert "at least 0" in live.controls["ridge"].message.value and "correct ridge λ" in live.status.value
    assert len(shown(live)[1]) == 1
    live.controls["ridge"].box.value = "1"
    live.button.click()
    assert len(shown(live)[1]) == 3


@pytest.mark.parametrize("log", ["", "y"])
def test_trained_points_are_on_the_chart_unless_their_curve_leaves_it_too(log):
    def draw(k):
        return [Panel("x", "y", [Curve(range(9), [*[1.5] * 8, 900], "risk")], log, ylim=(1, 2))]

    def train(trial, k):
        return [[Curve(range(9), [0.5, 3, *[1.5] * 6, 800], "risk")]]

    live = Explorer(draw, train, k=Slider("k", [1, 2]))._live()
    live.button.click()
    low, high = shown(live)[0]
    assert low < 0.5 and 3 < high < 4


def test_a_curve_takes_the_colour_that_a_figure_would_and_a_clash_is_noticed():
    def draw(k):
        return [Panel("x", "y", [Curve([0, 1], k, "fair", color="C3"), Curve([0, 1], 0, "plain")])]

    explorer = Explorer(draw, k=Slider("k", [1, 2]))
    assert [color for *_, color in shown(explorer._live())[1]] == [COLORS[3].lower(), COLORS[0].lower()]
    assert not faults_of_color(explorer, {"fair": {COLORS[3].lower()}})
    assert "'plain'" in faults_of_color(explorer, {"plain": {"#000000"}})[0]


def test_ipywidgets_7_gets_the_stored_sliders_and_the_line_that_upgrades_it(monkeypatch, capsys):
    shown = []
    monkeypatch.setattr("ipywidgets.__version__", "7.7.1")
    monkeypatch.setattr("rfe_utils.explorer.display", lambda output, raw: shown.append(output))
    (explorer := Explorer(line, **SLIDERS))._ipython_display_()
    assert [output["text/html"] for output in shown] == [explorer._repr_html_()]
    assert 'pip install "ipywidgets>=8.1"' in capsys.readouterr().out
