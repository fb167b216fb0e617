"""Charts with a labelled row for each thing: dots with intervals, and violins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from cfmeta.arrays import Floats
from cfmeta.reports.charts import style
from cfmeta.reports.charts.style import COLOURS, FAINT, INK, ROW, widest


@dataclass(frozen=True)
class Dots:
    label: str
    values: pd.DataFrame
    """A `mean` for some of the rows and, optionally, `low` and `high`."""
    title: str = ""
    reference: float | None = None
    log: bool = False


def dot_plot(rows: Sequence[str], panels: Sequence[Dots]) -> Figure:
    places = np.arange(len(rows))
    figure, all_axes, steps = _panels(rows, [(panel.title, panel.label) for panel in panels])
    for panel, axes in zip(panels, all_axes, strict=True):
        values = panel.values.reindex(index=list(rows), columns=["mean", "low", "high"]).astype(
            float
        )
        if panel.reference is not None:
            axes.axvline(panel.reference, color=INK, linewidth=0.8)
        axes.hlines(places, values["low"], values["high"], color=COLOURS[0])
        axes.plot(values["mean"].to_numpy(), places, "o", color=COLOURS[0], clip_on=False)
        axes.set_xscale("log" if panel.log else "linear")
        style.number_axis(axes.xaxis, panel.label, steps)
    return style.laid_out(figure)


def violin_plot(
    rows: Sequence[str], panels: Mapping[str, Mapping[str, Floats]], label: str
) -> Figure:
    """Each row's values, which lie between −1 and 1, and their median."""
    figure, all_axes, steps = _panels(rows, [(title, label) for title in panels])
    lowest = -any((each < 0).any() for samples in panels.values() for each in samples.values())
    for samples, axes in zip(panels.values(), all_axes, strict=True):
        known = {
            place: values[np.isfinite(values)]
            for place, name in enumerate(rows)
            if (values := samples.get(name)) is not None and np.isfinite(values).any()
        }
        outlines = [_outline(values, place) for place, values in known.items()]
        axes.add_collection(PolyCollection(outlines, color=COLOURS[5], linewidth=0.6))
        axes.plot(list(map(np.median, known.values())), list(known), "|", color=INK, markersize=8)
        axes.set_xlim(lowest - 0.05, 1.05)
        style.number_axis(axes.xaxis, label, steps)
    return style.laid_out(figure)


def _panels(rows: Sequence[str], texts: list[tuple[str, str]]) -> tuple[Figure, list[Axes], int]:
    """Axes side by side, for each title and label, and the steps of a scale that fit under one."""
    titles, labels = zip(*texts, strict=True)
    width = max(1.7, min(4, 5.4 / len(texts)), widest(titles, True), widest(labels)) + 0.3
    figure, all_axes = style.panels(
        widest(rows) + width * len(texts) + 0.2, (len(rows) + 3 + any(titles)) * ROW, len(texts)
    )
    for axes, title in zip(all_axes, titles, strict=True):
        axes.set_title(style.shortened(title))
        across = axes.get_yaxis_transform()
        axes.hlines(range(len(rows)), 0, 1, FAINT, linewidth=0.5, transform=across, zorder=0)
        style.name_rows(axes, rows if axes is all_axes[0] else (), len(rows))
    return figure, all_axes, int(width / 0.5)


def _outline(values: Floats, place: int) -> Floats:
    """A Gaussian density, cut at the extremes."""
    grid = np.linspace(values.min(), values.max(), 24)
    bandwidth = max(0.04, values.std() * len(values) ** -0.2)
    density = np.exp(-0.5 * ((grid[:, None] - values) / bandwidth) ** 2).sum(axis=1)
    half = 0.42 * density / density.max()
    return np.column_stack([np.r_[grid, grid[::-1]], place + np.r_[half, -half[::-1]]])
