"""Tables of coloured cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from cfmeta.arrays import Mask
from cfmeta.reports.charts import style
from cfmeta.reports.charts.style import INK, ROW, Key, tick_label, widest

_MOST_NUMBERS = 500
_PAGE_WIDTH = 7.5
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) - 0.5


@dataclass(frozen=True)
class ColourScale:
    """Classes of values, each with a colour."""

    title: str
    edges: Sequence[float]
    colours: Sequence[str]

    @classmethod
    def falling(cls, title: str, edges: Sequence[float]) -> "ColourScale":
        """Darkest for the lowest."""
        return cls(title, edges, _colours("YlGnBu", 0.9, 0.05, len(edges) + 1))

    @classmethod
    def diverging(cls, title: str, steps: Sequence[float]) -> "ColourScale":
        """Red below zero and blue above."""
        edges = [*(-step for step in reversed(steps)), *steps]
        return cls(title, edges, _colours("RdBu", 0.08, 0.92, len(edges) + 1))

    @property
    def keys(self) -> list[Key]:
        edges = list(map(tick_label, self.edges))
        labels = [f"< {edges[0]}", *map(" to ".join, pairwise(edges)), f"≥ {edges[-1]}"]
        return [Key(*each, size=9) for each in zip(labels, self.colours, strict=True)]


@dataclass(frozen=True)
class Cells:
    values: pd.DataFrame
    """What the colours stand for. NaN leaves a cell blank."""
    numbers: pd.DataFrame | None = None
    """The text of each cell, which is written if there are few enough."""
    marks: Mapping[tuple[str, str], Mask] = field(default_factory=dict)
    """Cells to mark, by the name in the legend and the marker."""
    title: str = ""


def heat_map(grids: Sequence[Cells], scale: ColourScale) -> Figure:
    """Grids with the same rows, side by side."""
    rows = grids[0].values.index
    columns = sum(grid.values.shape[1] for grid in grids)
    numbered = columns * len(rows) <= _MOST_NUMBERS and columns <= 20
    numbers = [
        grid.numbers.to_numpy() if numbered and grid.numbers is not None else None for grid in grids
    ]
    marks = {
        name: Key(name, INK, marker)
        for grid in grids
        for (name, marker), mask in grid.marks.items()
        if mask.any()
    }
    cell = max(
        ROW if each is None else widest(np.ravel(each)) + 0.12 * (1 + bool(marks))
        for each in numbers
    )
    heading = widest(name for grid in grids for name in grid.values.columns) + 0.1
    upright = max(cell, heading) * columns > _PAGE_WIDTH and heading > cell
    cell = cell if upright else max(cell, heading)
    widths = [max(grid.values.shape[1] * cell, widest([grid.title], True)) for grid in grids]
    figure, all_axes = style.panels(
        widest(rows) + sum(widths) + 0.16 * len(grids) + 0.12,
        (len(rows) + 1.2 + bool(grids[0].title)) * ROW + (heading if upright else ROW / 2),
        len(grids),
        width_ratios=widths,
    )
    for axes, grid, texts in zip(all_axes, grids, numbers, strict=True):
        names = list(map(style.shortened, grid.values.columns))
        style.name_rows(axes, rows if axes is all_axes[0] else (), len(rows))
        axes.set_xticks(range(len(names)), names, rotation=90 * upright)
        axes.set(xlim=(-0.5, len(names) - 0.5), title=style.shortened(grid.title))
        axes.tick_params(bottom=False, labelbottom=False, labeltop=True, pad=0)
        axes.spines[:].set_visible(False)
        _fill(axes, grid, texts, scale, inch=1 / cell)
    return style.laid_out(figure, [*scale.keys, *marks.values()], f"Colours: {scale.title}")


def _fill(
    axes: Axes, grid: Cells, texts: np.ndarray | None, scale: ColourScale, inch: float
) -> None:
    values = grid.values.to_numpy(float)
    classes = np.where(np.isnan(values), -1, np.digitize(values, scale.edges))
    # One path for each colour keeps a large grid small and quick.
    for number, colour in enumerate(scale.colours):
        centres = np.argwhere(classes == number)[:, None, ::-1]
        path = Path.make_compound_path_from_polys(centres + _CORNERS)
        axes.add_artist(PathPatch(path, facecolor=colour, edgecolor="white", lw=0.5))
    dark = np.array([*(np.dot(to_rgb(c), (0.3, 0.59, 0.11)) < 0.5 for c in scale.colours), False])
    inks = np.where(dark[classes], "white", INK)
    for (_, marker), mask in grid.marks.items():
        for ink in ("white", INK):
            rows, columns = np.nonzero(mask & (inks == ink))
            xs = columns + (0 if texts is None else 0.07 * inch - 0.5)
            axes.plot(xs, rows, **Key("", ink, marker, size=3.5).look)
    if texts is not None:
        shift = 0.05 * inch * any(mask.any() for mask in grid.marks.values())
        look = {"ha": "center", "va": "center_baseline", "in_layout": False}
        for (row, column), text in np.ndenumerate(texts):
            axes.text(column + shift, row, text, look, color=inks[row, column])


def _colours(name: str, start: float, end: float, count: int) -> list[str]:
    return [to_hex(colormaps[name](share)) for share in np.linspace(start, end, count)]
