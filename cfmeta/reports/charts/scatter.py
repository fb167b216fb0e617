"""Points in a plane."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cfmeta.reports.charts.canvas import COLOURS, GREY, PAD, ROW, Canvas, Key, widest

_WIDTH = 3.8
_MARGIN = 0.3


def trade_off_plot(points: pd.DataFrame, x_label: str, y_label: str, *, rising: bool) -> Canvas:
    """Named points with a cost `x` and a merit `y`. Names stand in a column, so none collide.

    Args:
        rising: Whether a higher y is better. The best is at the top either way.
    """
    canvas = Canvas()
    points = points.sort_values(["y", "x"], ascending=[not rising, True], kind="stable")
    height = max(2.2, len(points) * ROW)
    axes = canvas.axes(0, 0, _WIDTH, height)
    unbeaten = points["x"] < points["x"].cummin().shift(fill_value=np.inf)
    keys = {
        True: Key("nothing is both faster and better", COLOURS[1], "D"),
        False: Key("others", COLOURS[0], "o"),
    }
    for kind, key in keys.items():
        axes.plot(*points.loc[unbeaten == kind, ["x", "y"]].to_numpy().T, **key.look)
    if not rising:
        axes.invert_yaxis()
    canvas.x_scale(axes, x_label, log=True)
    axes.xaxis.grid(False)
    canvas.y_scale(axes, y_label)
    axes.yaxis.grid(False)
    inches = (axes.transData - canvas.figure.transFigure).transform(points[["x", "y"]].to_numpy())
    rows = _spread(-inches[:, 1], height)
    for name, (x, y), row in zip(points.index, inches.tolist(), rows, strict=True):
        xs = [x, _WIDTH, _WIDTH + 0.5]
        canvas.line(xs, [-y, -y, row], color=GREY, linewidth=0.4, zorder=-1)
        canvas.text(xs[-1] + PAD, row, name)
    axes.patch.set_visible(False)
    canvas.legend(keys.values())
    return canvas


def map_plot(panels: Mapping[str, pd.DataFrame], keys: Sequence[Key], columns: int) -> Canvas:
    """Small maps without scales. Each has the columns `x`, `y` and `label`, a key's."""
    canvas = Canvas()
    side = max(min(3.0, 6.6 / columns), widest(panels, bold=True) - _MARGIN + PAD)
    columns = max(1, min(columns, int(9 / side)))
    height = min(side, 3.0) * 0.85
    for number, (title, points) in enumerate(panels.items()):
        row, column = divmod(number, columns)
        axes = canvas.axes(column * (side + _MARGIN), row * (height + 2 * ROW), side, height, title)
        axes.spines[:].set_visible(True)
        axes.xaxis.set_visible(False)
        axes.yaxis.set_visible(False)
        axes.margins(0.08)
        for key in reversed(keys):
            chosen = points.loc[points["label"] == key.label, ["x", "y"]].to_numpy()
            axes.plot(*chosen.T, markersize=3.2 + side, mec="white", mew=0.4, **key.look)
    canvas.legend(keys)
    return canvas


def _spread(wanted: np.ndarray, height: float) -> list[float]:
    """Ascending positions near the wanted ones, a line apart and within the height."""
    offsets = np.arange(len(wanted)) * ROW
    pushed = np.maximum.accumulate(np.maximum(wanted - offsets, ROW / 2))
    return list(np.minimum(pushed, height - offsets[-1] - ROW / 2) + offsets)
