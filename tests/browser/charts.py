"""Read an explorer's curves off the screen by its tick labels, as a reader would, and hold them to `draw`."""

import re
import unicodedata
from itertools import compress

import numpy as np

READ = """root => [...root.querySelectorAll('.explorer-chart')].map(chart => {
    const ticks = axis => [...chart.querySelectorAll(`[data-part=${axis}tick]`)].map(tick =>
        [tick.querySelector('text').textContent, tick.querySelector('path').getPointAtLength(0)[axis]]);
    const all = (selector, read) => [...chart.querySelectorAll(selector)].map(read);
    const labels = all('.explorer-legend span span', label => label.textContent);
    return {
        x: ticks('x'),
        y: ticks('y'),
        paths: labels.map((_, i) => chart.querySelector(`[data-curve='${i}']`).getAttribute('d'))
            .filter((_, i) => labels[i]),
        labels: labels.filter(Boolean),
    };
})"""

# The labels of the curves that have points, but none within the axes.
OUT_OF_VIEW = """root => [...root.querySelectorAll('.explorer-chart')].flatMap(chart => {
    const labels = chart.querySelectorAll('.explorer-legend span span');
    return [...chart.querySelectorAll('.explorer-curve')].flatMap(path => {
        const [curve, axes] = [path.getBBox(), path.ownerSVGElement.viewBox.baseVal];
        const apart = curve.y > axes.y + axes.height || curve.y + curve.height < axes.y;
        return path.getAttribute('d') && apart ? [labels[path.dataset.curve].textContent] : [];
    });
})"""


def expected(explorer, indices):
    """What `explorer` should show with its stored sliders at `indices`, as plain lists."""
    stops = zip(explorer._sliders.items(), indices, strict=True)
    return plain(explorer._draw(**{name: slider.values[i] for (name, slider), i in stops}))


def plain(panels):
    return [
        {
            "log": panel.log,
            "labels": [curve.label for curve in panel.curves],
            "points": [np.reshape(np.broadcast_arrays(c.x, c.y), (2, -1)).T.tolist() for c in panel.curves],
        }
        for panel in panels
    ]


def with_means(explorer, setting, trials):
    """The drawn curves, and after them the mean of each that the explorer trains."""
    panels = plain(explorer._draw(**setting))
    runs = [explorer._train(trial, **setting) for trial in range(trials)]
    for panel, *trained in zip(panels, *runs, strict=True):
        for curves in zip(*trained, strict=True):
            mean = np.mean([np.broadcast_arrays(np.ravel(one.x), np.ravel(one.y)) for one in curves], axis=0)
            panel["labels"].append(f"{curves[0].label}, trained")
            panel["points"].append(mean.T.tolist())
    return panels


def number(label):
    text = unicodedata.normalize("NFKC", label).replace("−", "-")
    return 10 ** float(text[2:]) if re.search("[⁰¹²³⁴-⁹]", label) else float(text)


def assert_shows(root, panels):
    for chart, panel in zip(root.evaluate(READ), panels, strict=True):
        assert chart["labels"] == list(filter(None, panel["labels"])), chart["labels"]
        for path, points in zip(chart["paths"], compress(panel["points"], panel["labels"]), strict=True):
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


def on_the_tour(explorer):
    """The charts at each setting that `move_each_slider` visits."""
    sliders = explorer._sliders.values()
    indices = [0 if one.start is None else list(one.values).index(one.start) for one in sliders]
    charts = {str(indices): expected(explorer, indices)}
    for which, slider in enumerate(sliders):
        for indices[which] in (0, len(slider.values) - 1, len(slider.values) - 2):
            charts[str(indices)] = expected(explorer, indices)
    return charts
