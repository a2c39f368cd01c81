"""Read an explorer's curves off the screen by its tick labels, as a reader would, and hold them to `draw`."""

import re
import unicodedata

import numpy as np

READ = """root => [...root.querySelectorAll('.explorer-chart')].map(chart => {
    const ticks = axis => [...chart.querySelectorAll(`[data-part=${axis}tick]`)].map(tick =>
        [tick.querySelector('text').textContent, tick.querySelector('path').getPointAtLength(0)[axis]]);
    const all = (selector, read) => [...chart.querySelectorAll(selector)].map(read);
    return {
        x: ticks('x'),
        y: ticks('y'),
        paths: all('.explorer-curve', path => path.getAttribute('d')),
        labels: all('.explorer-legend span span', label => label.textContent),
    };
})"""


def expected(explorer, indices):
    """What `explorer` should show with its sliders at `indices`, as plain lists."""
    setting = {
        name: slider.values[i] for (name, slider), i in zip(explorer._sliders.items(), indices, strict=True)
    }
    return [
        {
            "log": panel.log,
            "labels": [curve.label for curve in panel.curves],
            "points": [np.reshape(np.broadcast_arrays(c.x, c.y), (2, -1)).T.tolist() for c in panel.curves],
        }
        for panel in explorer._draw(**setting)
    ]


def number(label):
    plain = unicodedata.normalize("NFKC", label).replace("−", "-")
    return 10 ** float(plain[2:]) if re.search("[⁰¹²³⁴-⁹]", label) else float(plain)


def assert_shows(root, panels):
    for chart, panel in zip(root.evaluate(READ), panels, strict=True):
        assert chart["labels"] == panel["labels"], chart["labels"]
        for path, points in zip(chart["paths"], panel["points"], strict=True):
            drawn = np.array(re.findall(r"[ML]([^,]+),([^MLh]+)", path), float).reshape(-1, 2)
            right = np.array(points, float).reshape(-1, 2)
            logs = [axis in panel["log"] for axis in "xy"]
            right = right[np.all(np.isfinite(right) & ((right > 0) | ~np.array(logs)), axis=1)]
            assert len(drawn) == len(right)
            for column, (axis, log) in enumerate(zip("xy", logs, strict=True)):
                scale = np.log if log else np.asarray
                labels, places = zip(*chart[axis], strict=True)
                ticks = scale([number(label) for label in labels])
                span = np.ptp(ticks)
                read = np.polyval(np.polyfit(places, ticks, 1), drawn[:, column])
                # Points are stored to four digits, and those far off the chart are drawn nearer.
                np.testing.assert_allclose(
                    *np.clip([read, scale(right[:, column])], ticks.min() - span, ticks.max() + span),
                    rtol=0 if log else 6e-4,
                    atol=6e-4 * log + 2e-5 * span,
                )


def move_each_slider(root, right_at):
    """Take each slider to both ends and one step back, and compare the charts with `right_at(indices)`."""
    sliders = root.locator("input[type=range]")
    sliders.first.wait_for()
    indices = [int(slider.input_value()) for slider in sliders.all()]
    assert_shows(root, right_at(indices))
    for which, slider in enumerate(sliders.all()):
        last = int(slider.get_attribute("max"))
        for key, indices[which] in [("Home", 0), ("End", last), ("ArrowLeft", last - 1)]:
            slider.press(key)
            assert int(slider.input_value()) == indices[which], f"{key} did not move slider {which}"
            assert_shows(root, right_at(indices))
