"""Charts of orders: critical differences, and how an order changes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cfmeta.arrays import Floats
from cfmeta.reports.charts import style
from cfmeta.reports.charts.style import COLOURS, GREY, INK, ROW, shortened, widest

_AXIS_WIDTH = 3.6
_BAR_STEP = 0.07


def critical_difference_plot(mean_ranks: "pd.Series[float]", difference: float) -> Figure:
    """Demšar's diagram, with the best on the left. It is drawn in inches, with y running down."""
    ranks, count = mean_ranks.sort_values(kind="stable"), len(mean_ranks)
    unit, half = _AXIS_WIDTH / (count - 1), -(-count // 2)
    places = (ranks.to_numpy() - 1) * unit
    names = [f"{shortened(str(name))} ({rank:.1f})" for name, rank in ranks.items()]
    groups = indistinguishable(np.asarray(ranks, np.float64), difference)
    top = len(groups) * _BAR_STEP + ROW
    left, right = -widest(names[:half]) - 0.7, _AXIS_WIDTH + widest(names[half:]) + 0.7
    figure = Figure((right - left, top + half * ROW + 0.6))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(top + half * ROW, -0.6))
    axes.set_axis_off()
    thin: dict[str, Any] = {"color": INK, "linewidth": 0.7}
    axes.plot([0, _AXIS_WIDTH], [0, 0], **thin)
    step = 1 if count <= 12 else 5 * (1 + count // 60)
    for rank in sorted({1, *range(step, count + 1, step)}):
        axes.plot([(rank - 1) * unit] * 2, [0, -0.04], **thin)
        axes.text((rank - 1) * unit, -0.09, str(rank), ha="center")
    length = min(difference * unit, _AXIS_WIDTH)
    ends = [0, 1][: 1 + (length < _AXIS_WIDTH)]
    axes.plot([0, length], [-0.32] * 2, marker="|", markevery=ends, **thin)
    axes.text(0, -0.42, f"critical difference: {difference:.2f} in mean rank")
    for number, (first, last) in enumerate(groups, start=1):
        xs = [places[first] - 0.02, places[last] + 0.02]
        axes.plot(xs, [number * _BAR_STEP] * 2, color=COLOURS[0], linewidth=2.5, zorder=3)
    for number, (name, place) in enumerate(zip(names, places, strict=True)):
        edge, way, side = (0, -1, "right") if number < half else (_AXIS_WIDTH, 1, "left")
        y = top + ROW * min(number, count - 1 - number)
        axes.plot([place, place, edge + 0.15 * way], [0, y, y], color=GREY, linewidth=0.7)
        axes.text(edge + 0.22 * way, y, name, ha=side, va="center_baseline")
    return figure


def indistinguishable(ascending: Floats, difference: float) -> list[tuple[int, int]]:
    """The first and last places of each longest run whose ends lie within the difference."""
    runs: dict[int, int] = {}
    for first, last in enumerate(np.searchsorted(ascending, ascending + difference) - 1):
        if last > first:
            runs.setdefault(int(last), first)
    return [(first, last) for last, first in runs.items()]


def order_plot(ranks: pd.DataFrame) -> Figure:
    """A line for each row through its place in each column. Lines that lead somewhere are blue."""
    places, headings = ranks.rank(method="first") - 1, list(map(shortened, ranks.columns))
    width = len(headings) * max(1.0, widest(headings, True) + 0.2) + 2 * widest(ranks.index)
    figure, [axes] = style.panels(width, (len(ranks) + 2) * ROW)
    for row in places.to_numpy():
        leads = row.min() == 0
        axes.plot(row, color=COLOURS[0] if leads else GREY, marker="o", zorder=2 + leads)
    axes.set_xticks(range(len(headings)), headings, weight="bold")
    for side, column in ((axes, 0), (axes.twinx(), -1)):
        style.name_rows(side, places.iloc[:, column].sort_values().index, len(ranks))
        side.spines[:].set_visible(False)
    axes.tick_params(bottom=False, labelbottom=False, labeltop=True)
    return style.laid_out(figure)
