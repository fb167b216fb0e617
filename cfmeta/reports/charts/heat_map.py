"""Tables of coloured cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from cfmeta.arrays import Mask
from cfmeta.reports.charts.canvas import INK, PAD, ROW, Canvas, Key, tick_label, widest

_MOST_NUMBERS = 500
_PAGE_WIDTH = 7.5
_SWATCH = 0.45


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

    def draw(self, canvas: Canvas, y: float) -> None:
        canvas.text(0, y, self.title)
        for number, colour in enumerate(self.colours):
            xs = [number * _SWATCH, (number + 1) * _SWATCH]
            canvas.line(xs, [y + ROW] * 2, color=colour, linewidth=9, solid_capstyle="butt")
        canvas.cover(0, y, len(self.colours) * _SWATCH, 0)
        for number, edge in enumerate(self.edges, start=1):
            canvas.text(number * _SWATCH, y + 2 * ROW, tick_label(edge), "center")


@dataclass(frozen=True)
class Cells:
    values: pd.DataFrame
    """What the colours stand for. NaN leaves a cell blank."""
    numbers: pd.DataFrame | None = None
    """The text of each cell, which is written if there are few enough."""
    marks: Mapping[tuple[str, str], Mask] = field(default_factory=dict)
    """Cells to mark, by the name in the legend and the marker."""
    title: str = ""


def heat_map(grids: Sequence[Cells], scale: ColourScale) -> Canvas:
    """Grids with the same rows, side by side."""
    canvas = Canvas()
    canvas.row_labels(-PAD, 0, grids[0].values.index)
    columns = sum(grid.values.shape[1] for grid in grids)
    numbered = columns * len(grids[0].values) <= _MOST_NUMBERS and columns <= 20
    numbers = [
        grid.numbers.to_numpy() if numbered and grid.numbers is not None else None for grid in grids
    ]
    marked = any(mask.any() for grid in grids for mask in grid.marks.values())
    cell = max(
        widest(np.ravel(each)) + 0.1 + 0.1 * marked if each is not None else ROW for each in numbers
    )
    heading = widest(name for grid in grids for name in grid.values.columns)
    upright = max(cell, heading + PAD) * columns > _PAGE_WIDTH and heading + PAD > cell
    if not upright:
        cell = max(cell, heading + PAD)
    x = 0.0
    for grid, texts in zip(grids, numbers, strict=True):
        for column, name in enumerate(grid.values.columns):
            centre = x + (column + 0.5) * cell
            canvas.text(
                centre,
                -PAD - ROW / 4 * (not upright),
                name,
                "left" if upright else "center",
                upright=upright,
            )
        canvas.text(x, -PAD - ROW - (heading if upright else ROW / 2), grid.title, bold=True)
        _cells(canvas, grid, texts, scale, x, cell)
        x += max(grid.values.shape[1] * cell, widest([grid.title], bold=True)) + 2 * PAD
    scale.draw(canvas, (len(grids[0].values) + 1) * ROW)
    marks = {
        name: Key(name, INK, marker)
        for grid in grids
        for (name, marker), mask in grid.marks.items()
        if mask.any()
    }
    canvas.legend(marks.values())
    return canvas


def _cells(
    canvas: Canvas, grid: Cells, texts: np.ndarray | None, scale: ColourScale, x: float, cell: float
) -> None:
    values = grid.values.to_numpy(float)
    canvas.cover(x, 0, values.shape[1] * cell, len(values) * ROW)
    classes = np.where(np.isnan(values), -1, np.digitize(values, scale.edges))
    corners = np.array([[0, 0], [cell, 0], [cell, -ROW], [0, -ROW]])
    # One path for each colour keeps a large grid small and quick.
    for number, colour in enumerate(scale.colours):
        rows, columns = np.nonzero(classes == number)
        origins = np.column_stack([x + columns * cell, -rows * ROW])
        path = Path.make_compound_path_from_polys(origins[:, None] + corners)
        canvas.figure.add_artist(PathPatch(path, facecolor=colour, edgecolor="white", lw=0.5))
    dark = np.array([*(np.dot(to_rgb(c), (0.3, 0.59, 0.11)) < 0.5 for c in scale.colours), False])
    inks = np.where(dark[classes], "white", INK)
    for (_, marker), mask in grid.marks.items():
        for ink in ("white", INK):
            rows, columns = np.nonzero(mask & (inks == ink))
            xs = x + columns * cell + (cell / 2 if texts is None else 0.07)
            look = Key("", ink, marker).look
            canvas.line(xs.tolist(), ((rows + 0.5) * ROW).tolist(), markersize=3.5, **look)
    if texts is not None:
        shift = 0.05 * any(mask.any() for mask in grid.marks.values())
        for (row, column), text in np.ndenumerate(texts):
            centre = x + (column + 0.5) * cell + shift
            canvas.text(centre, (row + 0.5) * ROW, text, "center", colour=str(inks[row, column]))


def _colours(name: str, start: float, end: float, count: int) -> list[str]:
    return [to_hex(colormaps[name](share)) for share in np.linspace(start, end, count)]
