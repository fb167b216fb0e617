"""Lines against a number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfmeta.reports.charts.canvas import COLOURS, GREY, Canvas, Key, widest

MOST_LINES = len(COLOURS)
"""Besides the baseline."""

_HEIGHT = 2.2


@dataclass(frozen=True)
class Curves:
    x_label: str
    y_label: str
    values: pd.DataFrame
    """A column for each line, indexed by x."""
    title: str = ""
    floor: float = -np.inf
    """Lines below this run off the chart."""


def curve_plot(panels: Sequence[Curves], baseline: str) -> Canvas:
    """Panels in pairs with one legend. The line called `baseline` is grey and dashed."""
    canvas = Canvas()
    names = dict.fromkeys(name for panel in panels for name in panel.values if name != baseline)
    keys = {name: Key.numbered(str(name), number, "-") for number, name in enumerate(names)}
    if any(baseline in panel.values for panel in panels):
        keys[baseline] = Key(baseline, GREY, "_", "--")
    width = max(3 if len(panels) > 1 else 5, widest((panel.title for panel in panels), bold=True))
    for number, panel in enumerate(panels):
        row, column = divmod(number, 2)
        axes = canvas.axes(
            column * (width + 1.1), row * (_HEIGHT + 0.9), width, _HEIGHT, panel.title
        )
        for name, column_values in panel.values.sort_index().items():
            line = column_values.dropna()
            look = keys[name].look
            axes.plot(
                line.index.to_numpy(float),
                line.to_numpy(float),
                markevery=1 + len(line) // 15,
                **look,
            )
        if axes.get_ylim()[0] < panel.floor:
            top = np.nanmax(panel.values.to_numpy(float))
            axes.set_ylim(panel.floor, top + (top - panel.floor) / 20)
        xs = panel.values.index.to_numpy(float)
        uneven = len(xs) > 2 and xs.min() > 0 and np.median(xs) < xs.max() / 3
        canvas.x_scale(axes, panel.x_label, log=uneven, whole=bool((xs % 1 == 0).all()))
        canvas.y_scale(axes, panel.y_label)
    canvas.legend(keys.values())
    return canvas
