"""A plan as a picture."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rfe_utils import plotting

from .advice import written
from .splits import Splits

_REACH = 2.5  # times the largest error; anything higher would flatten the rest


@plotting.styled()
def plan_chart(plan: Splits) -> Figure:
    classes = plan.baseline_error_rate is not None
    ax = plotting.panels(xscale="log", xlabel="members K", figsize=(4.8, 3.7))
    K, error, _, low, high = (column.to_numpy() for _, column in plan.errors().reset_index().items())
    # With few groups or blocks the range can reach fifty times the error. It may then run off the chart.
    largest, widest = np.nanmax(error), np.nanmax(high)
    band = {"alpha": 0.15, "label": "likely range"}
    if widest > _REACH * largest:
        band["label"] = f"likely range, up to {written(plan, widest, 2)}"
    if np.isfinite(error).sum() > 1:
        ax.fill_between(K, low, high, linewidth=0, **band)
    else:
        ax.vlines(K, low, high, linewidth=12, **band)
    is_measured = np.isin(K, plan.measurement.get("K", []))
    ax.plot(K[is_measured], error[is_measured], "o", label="measured" if is_measured.any() else None)
    if not classes or not is_measured.any():
        forecast = plan.sort_values("K").get("theory_risk", error)
        plotting.theory(ax, K, forecast, color=plotting.COLORS[1], marker="_", markersize=10, label="theory")
    ax.axvline(plan.recommended_K, color=plotting.GREY, linestyle=":", label="recommended K")
    for (name, level), color in zip(plan.rivals.items(), plotting.COLORS[2:], strict=False):
        if level < _REACH * largest:
            ax.axhline(level, color=color, linestyle="--", linewidth=1, label=name)
    ax.set(ylabel="error rate" if classes else "mean squared error", xlim=(K[0] / 1.4, K[-1] * 1.4))
    ax.set_ylim(0, 1.05 * min(ax.get_ylim()[1], _REACH * largest or np.inf))
    ax.set_xticks(K, map(str, K))
    ax.set_xticks([], minor=True)
    if classes:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.figure.legend(loc="outside lower center", ncols=2)
    return ax.figure
