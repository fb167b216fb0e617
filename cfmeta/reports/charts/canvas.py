"""A figure laid out in inches, which grows to hold whatever is put on it.

matplotlib's layout engines draw everything twice, and still let labels collide.
"""

import contextlib
import functools
import io
import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from cfmeta.reports.wording import visible

ROW = 0.19
"""The height of a line of text."""
PAD = 0.08
INK, GREY, FAINT = "#1a1a1a", "#8a8a8a", "#e4e4e4"
# Okabe and Ito's colours. Markers differ too, so that nothing rests on colour alone.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "osD^vPX"

_FONT_SIZE = 8
_LONGEST_LABEL = 64
_SCREEN_HEIGHT = 8
_CJK_FONTS = ("Noto Sans CJK JP", "WenQuanYi Micro Hei", "Hiragino Sans GB", "Microsoft YaHei")
_UNDATED: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}


@contextlib.contextmanager
def chart_style() -> Iterator[None]:
    """Charts are made and saved within this, whatever the user's own matplotlib settings."""
    # It warns of each fallback font that has no bold face.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    installed = set(fontManager.get_font_names())
    settings = {
        "font.family": ["DejaVu Sans", *filter(installed.__contains__, _CJK_FONTS), "sans-serif"],
        "font.size": _FONT_SIZE,
        "text.parse_math": False,
        "text.color": INK,
        "svg.fonttype": "none",
        "axes.edgecolor": GREY,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": FAINT,
        "lines.markersize": 4.5,
        "lines.linewidth": 1.3,
    }
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        # An SVG keeps such characters as text, for the browser's fonts to draw.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@dataclass(frozen=True)
class Key:
    """An entry of a legend, and the look of what it stands for."""

    label: str
    colour: str
    marker: str = "s"
    line: str = "none"

    @classmethod
    def numbered(cls, label: str, number: int, line: str = "none") -> "Key":
        return cls(label, COLOURS[number], MARKERS[number], line)

    @property
    def look(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker, "linestyle": self.line}


class Canvas:
    """x runs right and y runs down, from anywhere."""

    def __init__(self) -> None:
        # One inch square, so that fractions of the figure are inches.
        self.figure = Figure(figsize=(1, 1))
        self._boxes: list[Bbox] = []

    @property
    def extent(self) -> Bbox:
        """In matplotlib's coordinates, where y runs up."""
        return Bbox.union(self._boxes)

    def axes(self, x: float, y: float, width: float, height: float, title: str = "") -> Axes:
        self.cover(x, y, width, height)
        axes = self.figure.add_axes((x, -y - height, width, height))
        if height > _SCREEN_HEIGHT:
            axes.tick_params(top=True, labeltop=True)
            y -= 1.3 * ROW
            self.cover(x, y, width, 0)
        self.text(x, y - ROW * 0.7, title, bold=True)
        return axes

    def x_scale(self, axes: Axes, label: str, *, log: bool = False, whole: bool = False) -> None:
        """Numbers and a label under the axes."""
        box = axes.get_position()
        if log:
            axes.set_xscale("log")
        for steps in range(int(box.width / 0.4), 1, -1):
            _number(axes.xaxis, steps, whole)
            ticks = axes.xaxis.get_majorticklocs()
            to_inches = axes.get_xaxis_transform() - self.figure.transFigure
            places = to_inches.transform(np.column_stack([ticks, ticks]))[:, 0]
            if np.diff(places).min(initial=np.inf) > widest(map(tick_label, ticks)) + 0.2:
                break
        self.cover(box.x0 - 0.3, -box.y0, box.width + 0.6, 1.3 * ROW)
        self.text(box.x0 + box.width / 2, -box.y0 + 1.8 * ROW, label, "center")

    def y_scale(self, axes: Axes, label: str) -> None:
        """Numbers and a label to the left of the axes, whose data must be in place."""
        box = axes.get_position()
        _number(axes.yaxis, int(box.height / 0.35))
        self.cover(box.x0, -box.y1 - ROW / 2, 0, 0)
        reach = widest(map(tick_label, axes.yaxis.get_majorticklocs())) + 0.25
        self.text(box.x0 - reach, -box.y0 - box.height / 2, label, "center", upright=True)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: str = "left",
        *,
        upright: bool = False,
        bold: bool = False,
        colour: str = INK,
    ) -> None:
        """One line, centred on y; or, if upright, centred on x and read upwards."""
        if not text:
            return
        length = width_of(text, bold)
        before = length * {"left": 0, "center": 0.5, "right": 1}[align]
        if upright:
            self.cover(x - ROW / 2, y + before - length, ROW, length)
        else:
            self.cover(x - before, y - ROW / 2, length, ROW)
        drop = 0.36 * _FONT_SIZE / 72  # From the middle of a capital to its baseline.
        self.figure.text(
            x + drop * upright,
            -y - drop * (not upright),
            _label(text),
            ha=align,
            rotation=90 * upright,
            rotation_mode="anchor",
            weight="bold" if bold else "normal",
            color=colour,
        )

    def row_labels(self, x: float, y: float, labels: Iterable[str], align: str = "right") -> None:
        for row, label in enumerate(labels):
            self.text(x, y + (row + 0.5) * ROW, label, align)

    def line(self, xs: Sequence[float], ys: Sequence[float], **look: Any) -> None:
        self.figure.add_artist(Line2D(xs, [-y for y in ys], **look))

    def legend(self, keys: Iterable[Key]) -> None:
        """Under all that is drawn so far, in as many lines as it takes."""
        extent = self.extent
        left, right = extent.x0, max(extent.x1, extent.x0 + 6)
        x, y = left, -extent.y0 + ROW
        for key in keys:
            length = 0.3 + width_of(key.label)
            if x > left and x + length > right:
                x, y = left, y + ROW
            xs = [x, x + 0.12, x + 0.24]
            self.line(xs, [y] * 3, markevery=[1], **key.look)
            self.cover(x, y, 0.24, 0)
            self.text(x + 0.28, y, key.label)
            x += length + 0.1

    def cover(self, x: float, y: float, width: float, height: float) -> None:
        """Keep this rectangle inside the saved picture."""
        self._boxes.append(Bbox.from_bounds(x, -y - height, width, height))

    def save(self, kind: str, salt: str = "") -> bytes:
        """The file, as `svg`, `pdf` or `png`. SVGs of one page need salts of their own."""
        file = io.BytesIO()
        with matplotlib.rc_context({"svg.hashsalt": salt}):
            self.figure.savefig(
                file, format=kind, bbox_inches=self.extent.padded(PAD), metadata=_UNDATED.get(kind)
            )
        return file.getvalue()


@functools.lru_cache(maxsize=4096)
def width_of(text: str, bold: bool = False) -> float:
    font = FontProperties(weight="bold" if bold else "normal")
    points, _, _ = text_to_path.get_text_width_height_descent(_label(text), font, ismath=False)
    return float(points) / 72


def widest(texts: Iterable[str], bold: bool = False) -> float:
    return max((width_of(text, bold) for text in texts), default=0)


def _label(text: str) -> str:
    """On one line, without what XML forbids, and shortened in the middle."""
    text = visible(text)
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def _number(axis: Axis, most_steps: int, whole: bool = False) -> None:
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high > 5 * low:
        few_decades = high < 10 ** (most_steps / 2) * low
        axis.set_major_locator(
            LogLocator(subs=(1, 3) if few_decades else (1,), numticks=most_steps + 1)
        )
    else:
        axis.set_major_locator(MaxNLocator(most_steps, steps=[1, 2, 5, 10], integer=whole))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_label(value)))
    axis.grid(True)


def tick_label(value: float) -> str:
    return f"{round(value, 12) + 0.0:g}".replace("-", "−")
