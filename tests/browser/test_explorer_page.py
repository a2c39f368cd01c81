"""An explorer's HTML, alone on a page."""

import io
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from browsing import visit
from charts import assert_shows, expected, move_each_slider
from PIL import Image, ImageColor
from playwright.sync_api import expect

from rfe_utils.explorer import Curve, Explorer, Panel, Slider
from rfe_utils.plotting import COLORS

TEXT = '</script><b>$x$ & "y"</b>'


def draw(slope, shift):
    x = np.array([1, 10, 100, 1000, 10_000])
    curves = [
        Curve(x, slope * np.array([1, 2, np.nan, -4, 5]) + shift, f"{TEXT} {slope}"),
        Curve(slope * 10, [1, 9], "upright", "reference"),
        Curve(x[:slope], 1.482, "dots", "points"),
    ]
    return [Panel(TEXT, TEXT, curves, log=log) for log in ("", "x", "xy")]


@pytest.fixture(scope="module")
def explorer():
    return Explorer(draw, slope=Slider(TEXT, [1, 2, 3], start=2), shift=Slider("shift", [0, 7, np.inf]))


@contextmanager
def shown(browser, explorer, folder):
    (folder / "page.html").write_text('<meta charset="utf-8">' + explorer._repr_html_() * 2, encoding="utf-8")
    with visit(browser, (folder / "page.html").as_uri()) as (page, faults):
        yield page.locator(".explorer")
        assert faults == []


def test_sliders_draw_the_right_points_and_leave_another_explorer_alone(browser, explorer, tmp_path):
    with shown(browser, explorer, tmp_path) as roots:
        move_each_slider(roots.last, partial(expected, explorer))
        assert_shows(roots.first, expected(explorer, [1, 0]))
        with pytest.raises(AssertionError, match="Not equal to tolerance"):
            assert_shows(roots.first, expected(explorer, [1, 1]))


def test_a_gap_breaks_a_line_and_labels_stay_text(browser, explorer, tmp_path):
    with shown(browser, explorer, tmp_path) as roots:
        assert roots.first.locator(".explorer-curve.line").first.get_attribute("d").count("M") == 2
        assert roots.first.locator("label span").first.text_content() == TEXT
        assert TEXT in roots.first.locator("svg text").all_text_contents()


def test_pointing_at_a_curve_gives_its_value(browser, explorer, tmp_path):
    with shown(browser, explorer, tmp_path) as roots:
        chart = roots.first.locator(".explorer-chart").nth(1)
        dots = chart.locator(".explorer-curve.points").bounding_box()
        chart.page.mouse.move(dots["x"], dots["y"] + dots["height"] / 2)
        expect(chart.locator(".explorer-tip")).to_have_text("dots: (1, 1.482)")


def test_curves_that_coincide_all_show_as_dashes_and_none_is_widened(browser, tmp_path):
    def three(gap):
        return [Panel("x", "y", [Curve([0, 1], i * gap, f"line {i}") for i in range(3)], ylim=(-1, 3))]

    with shown(browser, Explorer(three, gap=Slider("gap", [0, 1])), tmp_path) as roots:
        curves = roots.first.locator(".explorer-curve")
        pixels = np.asarray(
            Image.open(io.BytesIO(roots.first.locator("svg").first.screenshot())).convert("RGB")
        )
        middle = pixels[:, pixels.shape[1] // 2 :][:, :40].astype(int)
        for color in COLORS[:3]:
            assert abs(middle - ImageColor.getrgb(color)).max(axis=2).min() < 10, color
        styles = "(all, name) => all.map(one => getComputedStyle(one)[name])"
        assert len(set(curves.evaluate_all(styles, "strokeWidth"))) == 1
        roots.first.locator("input").press("End")
        assert set(curves.evaluate_all(styles, "strokeDasharray")) == {"none"}
