"""Points in a plane."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cfmeta.reports.charts import style
from cfmeta.reports.charts.style import COLOURS, GREY, INK, ROW, Key, shortened, widest

_CROWD = 30
_WAYS = ((1, 0), (-1, 0), (0, 1), (0, -1))
_SMALL = 0.75
"""The size of the points' names, as a share of other text's."""


def trade_off_plot(points: pd.DataFrame, x_label: str, y_label: str, *, rising: bool) -> Figure:
    """Named points with a cost `x` and a merit `y`. Names stand in a column, so none collide.

    Args:
        points: Where `untuned`, the cost without tuning, is less than `x`, it is drawn too.
        rising: Whether a higher y is better. The best is at the top either way.
    """
    points = points.sort_values(["y", "x"], ascending=[not rising, True], kind="stable")
    height = max(2.2, len(points) * ROW)
    figure, [axes] = style.panels(5.2 + widest(points.index), height + 0.55)
    unbeaten = points["x"] < points["x"].cummin().shift(fill_value=np.inf)
    tuned = points[points["untuned"] < points["x"]]
    kinds = {
        Key("nothing is both faster and better", COLOURS[1], "D"): points[unbeaten],
        Key("others", COLOURS[0], "o"): points[~unbeaten],
        Key("the same without its tuning", INK, "<"): tuned.assign(x=tuned["untuned"]),
    }
    axes.hlines(tuned["y"], tuned["untuned"], tuned["x"], INK, linewidth=0.8)
    for key, rows in kinds.items():
        axes.plot(rows["x"].to_numpy(), rows["y"].to_numpy(), **key.look)
    axes.set_xscale("log")
    axes.yaxis.set_inverted(not rising)
    style.number_axis(axes.xaxis, x_label, 6)
    style.number_axis(axes.yaxis, y_label, 6)
    axes.grid(False)
    shares = (axes.transScale + axes.transLimits).transform(points[["x", "y"]].to_numpy())
    rows_at = 1 - _spread((1 - shares[:, 1]) * height, height) / height
    for name, (x, y), row in zip(points.index, shares.tolist(), rows_at, strict=True):
        xs, ys = [x, 1, 1.12], [y, y, row]
        axes.plot(xs, ys, color=GREY, lw=0.4, zorder=1, transform=axes.transAxes, clip_on=False)
        axes.text(1.14, row, shortened(name), va="center_baseline", transform=axes.transAxes)
    return style.laid_out(figure, (key for key, rows in kinds.items() if len(rows)))


def scatter_plot(
    panels: Mapping[str, pd.DataFrame],
    keys: Sequence[Key],
    columns: int,
    labels: tuple[str, str] | None = None,
) -> Figure:
    """Each panel has the columns `x`, `y` and `key`, the label of one of the keys.

    A point gets its `name` or, where that has no room, its `number`, if it has those columns.
    Without `labels` for the axes, the panels are maps and have no scales.
    """
    largest = 6.5 if not labels and max(map(len, panels.values())) > _CROWD else 3.8
    side = min(largest, 7.6 / min(columns, len(panels)))
    side = max(side, widest(panels, bold=True) + 0.2 + 0.6 * bool(labels))
    columns = max(1, min(columns, len(panels), int(9 / side)))
    height = (0.85 * min(side, largest) + ROW) * -(-len(panels) // columns)
    figure, all_axes = style.panels(side * columns, height, len(panels), columns)
    for axes, (title, points) in zip(all_axes, panels.items(), strict=True):
        axes.set_title(shortened(title))
        axes.margins(0.1)
        for key in reversed(keys):
            chosen = points.loc[points["key"] == key.label, ["x", "y"]].to_numpy()
            axes.plot(*chosen.T, mec="white", mew=0.4, **replace(key, size=3 + min(side, 3)).look)
        if labels:
            axes.axhline(0, color=INK, linewidth=0.8)
            style.number_axis(axes.xaxis, labels[0], 5)
            style.number_axis(axes.yaxis, labels[1], 6)
        else:
            axes.spines[:].set_visible(True)
            axes.set(xticks=[], yticks=[])
    style.laid_out(figure, keys)
    for axes, points in zip(all_axes, panels.values(), strict=True):
        _name_points(figure, axes, points)
    return figure


def _name_points(figure: Figure, axes: Axes, points: pd.DataFrame) -> None:
    """Beside each point, wherever the text covers no point and no other text."""
    inches = figure.dpi_scale_trans.inverted()
    frame = axes.get_window_extent().transformed(inches)
    places = inches.transform(axes.transData.transform(points[["x", "y"]].to_numpy()))
    radius, height = 0.04, 0.6 * _SMALL * ROW
    taken = np.hstack([places - radius, places + radius])
    for (x, y), texts in zip(places, points.filter(["name", "number"]).to_numpy(str), strict=True):
        for text, (across, up) in ((t, way) for t in texts for way in _WAYS):
            half = np.array([_SMALL * style.width_of(text) + 0.03, height]) / 2
            centre = np.array([x, y]) + (half + radius + 0.005) * (across, up)
            low, high = centre - half, centre + half
            clear = ((high <= taken[:, :2]) | (low >= taken[:, 2:])).any(axis=1).all()
            if clear and frame.contains(*low) and frame.contains(*high):
                look = {"ha": "center", "va": "center", "size": 8 * _SMALL}
                figure.text(
                    centre[0], centre[1], shortened(text), look, transform=figure.dpi_scale_trans
                )
                taken = np.vstack([taken, [*low, *high]])
                break


def _spread(wanted: np.ndarray, height: float) -> np.ndarray:
    """Ascending positions near the wanted ones, a line apart and within the height."""
    offsets = np.arange(len(wanted)) * ROW
    pushed = np.maximum.accumulate(np.maximum(wanted - offsets, ROW / 2))
    return np.asarray(np.minimum(pushed, height - offsets[-1] - ROW / 2) + offsets)
