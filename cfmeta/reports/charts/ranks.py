"""Charts of orders: critical differences, and how an order changes."""

import numpy as np
import pandas as pd

from cfmeta.arrays import Floats
from cfmeta.reports.charts.canvas import COLOURS, GREY, INK, PAD, ROW, Canvas, widest

_AXIS_WIDTH = 3.6
_BAR_STEP = 0.07


def critical_difference_plot(mean_ranks: "pd.Series[float]", difference: float) -> Canvas:
    """Demšar's diagram, with the best on the left."""
    canvas = Canvas()
    ranks, count = mean_ranks.sort_values(kind="stable"), len(mean_ranks)
    unit = _AXIS_WIDTH / (count - 1)
    places = (ranks.to_numpy() - 1) * unit
    thin = {"color": INK, "linewidth": 0.7}
    canvas.line([0, _AXIS_WIDTH], [0, 0], **thin)
    step = 1 if count <= 12 else 5 * (1 + count // 60)
    for rank in sorted({1, *range(step, count + 1, step)}):
        canvas.line([(rank - 1) * unit] * 2, [0, -0.04], **thin)
        canvas.text((rank - 1) * unit, -0.13, str(rank), "center")
    length = min(difference * unit, _AXIS_WIDTH)
    canvas.line(
        [0, length], [-0.32] * 2, marker="|", markevery=[0, 1][: 1 + (length < _AXIS_WIDTH)], **thin
    )
    canvas.text(0, -0.46, f"critical difference: {difference:.2f} in mean rank")
    groups = indistinguishable(np.asarray(ranks, np.float64), difference)
    for number, (first, last) in enumerate(groups, start=1):
        xs = [places[first] - 0.02, places[last] + 0.02]
        canvas.line(xs, [number * _BAR_STEP] * 2, color=COLOURS[0], linewidth=2.5, zorder=3)
    top = len(groups) * _BAR_STEP + ROW
    for number, (name, rank) in enumerate(ranks.items()):
        on_left = number < count / 2
        y = top + ROW * (number if on_left else count - 1 - number)
        end = -0.15 if on_left else _AXIS_WIDTH + 0.15
        canvas.line([places[number], places[number], end], [0, y, y], color=GREY, linewidth=0.7)
        if on_left:
            canvas.text(end - PAD, y, f"{name} ({rank:.1f})", "right")
        else:
            canvas.text(end + PAD, y, f"{name} ({rank:.1f})")
    return canvas


def indistinguishable(ascending: Floats, difference: float) -> list[tuple[int, int]]:
    """The first and last places of each longest run whose ends lie within the difference."""
    runs: dict[int, int] = {}
    for first, last in enumerate(np.searchsorted(ascending, ascending + difference) - 1):
        if last > first:
            runs.setdefault(int(last), first)
    return [(first, last) for last, first in runs.items()]


def order_plot(ranks: pd.DataFrame) -> Canvas:
    """A line for each row through its place in each column. Lines that lead somewhere are blue."""
    canvas = Canvas()
    places = ranks.rank(method="first")
    xs = (np.arange(ranks.shape[1]) * max(1.0, widest(ranks.columns, True) + 0.2)).tolist()
    for x, heading in zip(xs, ranks.columns, strict=True):
        canvas.text(x, -ROW * 0.6, heading, "center", bold=True)
    for name, row in places.iterrows():
        ys = ((row.to_numpy() - 0.5) * ROW).tolist()
        leads = row.min() == 1
        canvas.line(xs, ys, color=COLOURS[0] if leads else GREY, marker="o", zorder=2 + leads)
        canvas.text(-0.12, ys[0], str(name), "right")
        canvas.text(xs[-1] + 0.12, ys[-1], str(name))
    return canvas
