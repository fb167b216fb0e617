"""Lines against a number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cfmeta.reports.charts import style
from cfmeta.reports.charts.style import COLOURS, GREY, Key

MOST_LINES = len(COLOURS)
"""Besides the baseline."""


@dataclass(frozen=True)
class Curves:
    x_label: str
    y_label: str
    values: pd.DataFrame
    """A column for each line, indexed by numbers or by names."""
    title: str = ""


def curve_plot(panels: Sequence[Curves], baseline: str = "") -> Figure:
    """Panels in pairs with one legend. The line called `baseline` is grey and dashed."""
    names = dict.fromkeys(name for panel in panels for name in panel.values if name != baseline)
    keys = {name: Key.numbered(str(name), number, "-") for number, name in enumerate(names)}
    if any(baseline in panel.values for panel in panels):
        keys[baseline] = Key(baseline, GREY, "_", "--")
    columns = min(len(panels), 2)
    width = max(6 / columns, style.widest((panel.title for panel in panels), bold=True)) + 0.8
    figure, all_axes = style.panels(
        width * columns, 2.8 * -(-len(panels) // columns), len(panels), columns
    )
    for panel, axes in zip(panels, all_axes, strict=True):
        index = panel.values.index
        named = not pd.api.types.is_numeric_dtype(index)
        xs = np.arange(len(index)) if named else index.to_numpy(float)
        for name, values in panel.values.set_axis(xs).sort_index().items():
            line = values.dropna().astype(float)
            axes.plot(line, markevery=1 + len(line) // 15, **keys[name].look)
        if len(xs) > 2 and xs.min() > 0 and np.median(xs) < xs.max() / 3:
            axes.set_xscale("log")
        axes.set_title(style.shortened(panel.title))
        style.number_axis(axes.xaxis, panel.x_label, 6, whole=bool((xs % 1 == 0).all()))
        style.number_axis(axes.yaxis, panel.y_label, 6)
        if named:
            axes.set_xticks(xs, index)
    return style.laid_out(figure, keys.values())
