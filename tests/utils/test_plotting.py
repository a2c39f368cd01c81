import io

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rfe_utils import plotting


@pytest.fixture(autouse=True)
def own_settings():
    plt.switch_backend("agg")
    with mpl.rc_context({"font.size": 17, "lines.markersize": 11}):
        yield
    plt.close("all")


def pixels(axes):
    """Draw as a chapter does, after the figure was made, and render as a notebook does."""
    left, right = axes
    plotting.simulation(left, [1, 2], [[1, 2], [2, 4]], color="C1", label="measured")
    left.plot([1, 3], [2, 1], "o-", label="first")
    left.scatter([2], [3])
    left.set(title="Left", yscale="log")
    left.legend(title="kinds")
    right.axhline(1, marker="s")
    right.annotate("here", (0.5, 1))
    right.twinx().plot([0, 1], "o")
    plotting.colorbar(axes, [1, 100], "λ")
    left.figure.legend(loc="outside lower center")
    left.figure.canvas.print_figure(picture := io.BytesIO(), format="png", bbox_inches="tight")
    return plt.imread(io.BytesIO(picture.getvalue()))


def test_panels_leave_the_readers_settings_alone_until_the_style_is_asked_for():
    before = dict(mpl.rcParams)
    with plotting.styled():
        in_style = pixels(plotting.panels(2))
    assert not plotting.panels().spines["top"].get_visible()
    assert dict(mpl.rcParams) == before
    plotting.use_style()
    assert_array_equal(in_style, pixels(plt.subplots(1, 2, figsize=(8.4, 3.5), layout="constrained")[1]))


def test_a_figure_can_have_any_size():
    assert np.array_equal(plotting.panels(figsize=(3, 2)).figure.get_size_inches(), [3, 2])


def test_a_saved_figure_needs_no_font_of_the_readers_and_has_none_of_type_3(tmp_path):
    plotting.use_style()
    figure = plotting.panels(xlabel="ridge λ", ylabel=r"$\kappa_2$", yscale="log").figure
    figure.savefig(pdf := tmp_path / "a.pdf")
    figure.savefig(svg := tmp_path / "a.svg")
    assert b"/FontFile2" in pdf.read_bytes() and b"/Type3" not in pdf.read_bytes()
    assert b'<path id="DejaVuSans-' in svg.read_bytes() and b"<text" not in svg.read_bytes()


def test_any_grid_is_drawn_in_order_with_a_place_for_zero_and_room_for_the_low_curves():
    ax = plotting.panels(xscale="log")
    ax.plot([1, 0, 10, 0.03], [0.3, 900, 0.5, 0.2])
    plotting.fit_any_grid(ax)
    assert ax.lines[0].get_xydata().tolist() == [[0, 900], [0.03, 0.2], [1, 0.3], [10, 0.5]]
    across, upward = (ax.transScale + ax.transLimits).transform(ax.lines[0].get_xydata()).T
    assert 0 < across[0] < across[1] - 0.1 and across[-1] < 1 and upward[3] - upward[1] > 0.05
