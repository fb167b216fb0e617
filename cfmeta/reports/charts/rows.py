"""Charts with a labelled row for each thing: dots with intervals, and violins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from cfmeta.arrays import Floats
from cfmeta.reports.charts.canvas import COLOURS, FAINT, INK, PAD, ROW, Canvas, widest

_GAP = 0.6


@dataclass(frozen=True)
class Dots:
    label: str
    values: pd.DataFrame
    """A `mean` for some of the rows and, optionally, `low` and `high`."""
    title: str = ""
    reference: float | None = None
    log: bool = False


def dot_plot(rows: Sequence[str], panels: Sequence[Dots]) -> Canvas:
    canvas = Canvas()
    places = np.arange(len(rows))
    labels = [(panel.title, panel.label) for panel in panels]
    for panel, axes in zip(panels, _panels(canvas, rows, labels), strict=True):
        values = panel.values.reindex(index=list(rows), columns=["mean", "low", "high"]).astype(
            float
        )
        if panel.reference is not None:
            axes.axvline(panel.reference, color=INK, linewidth=0.8)
        axes.hlines(places, values["low"], values["high"], color=COLOURS[0])
        axes.plot(values["mean"].to_numpy(), places, "o", color=COLOURS[0], clip_on=False)
        canvas.x_scale(axes, panel.label, log=panel.log)
    return canvas


def violin_plot(
    rows: Sequence[str], panels: Mapping[str, Mapping[str, Floats]], label: str
) -> Canvas:
    """Each row's values, which lie between −1 and 1, and their median."""
    canvas = Canvas()
    labels = [(title, label) for title in panels]
    lowest = -any((each < 0).any() for samples in panels.values() for each in samples.values())
    for samples, axes in zip(panels.values(), _panels(canvas, rows, labels), strict=True):
        known = {
            place: values[np.isfinite(values)]
            for place, name in enumerate(rows)
            if (values := samples.get(name)) is not None and np.isfinite(values).any()
        }
        outlines = [_outline(values, place) for place, values in known.items()]
        axes.add_collection(PolyCollection(outlines, color=COLOURS[5], linewidth=0.6))
        axes.plot(list(map(np.median, known.values())), list(known), "|", color=INK, markersize=8)
        axes.set_xlim(lowest - 0.05, 1.05)
        canvas.x_scale(axes, label)
    return canvas


def _panels(canvas: Canvas, rows: Sequence[str], labels: list[tuple[str, str]]) -> Iterator[Axes]:
    """Axes side by side, for each title and label, with y counting rows from the top."""
    canvas.row_labels(-PAD, 0, rows)
    x = 0.0
    for title, label in labels:
        width = max(
            1.6, min(4, 5 / len(labels)), widest([title], True) - 0.3, widest([label]) - 0.4
        )
        axes = canvas.axes(x, 0, width, len(rows) * ROW, title)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)
        across = axes.get_yaxis_transform()
        axes.hlines(range(len(rows)), 0, 1, FAINT, linewidth=0.5, transform=across, zorder=0)
        yield axes
        x += width + _GAP


def _outline(values: Floats, place: int) -> Floats:
    """A Gaussian density, cut at the extremes."""
    grid = np.linspace(values.min(), values.max(), 24)
    bandwidth = max(0.04, values.std() * len(values) ** -0.2)
    density = np.exp(-0.5 * ((grid[:, None] - values) / bandwidth) ** 2).sum(axis=1)
    half = 0.42 * density / density.max()
    return np.column_stack([np.r_[grid, grid[::-1]], place + np.r_[half, -half[::-1]]])
