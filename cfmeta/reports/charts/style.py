"""What all charts share: their look, scales, legends and layout."""

import contextlib
import functools
import logging
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from cfmeta.reports.wording import visible

ROW = 0.19
"""The height of a line of text, in inches like all lengths here."""
INK, GREY, FAINT = "#1a1a1a", "#8a8a8a", "#e4e4e4"
# Okabe and Ito's colours. Markers differ too, so that nothing rests on colour alone.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "osD^vPX"

_LONGEST_LABEL = 64
_CJK_FONTS = ("Noto Sans CJK JP", "WenQuanYi Micro Hei", "Hiragino Sans GB", "Microsoft YaHei")


@contextlib.contextmanager
def chart_style() -> Iterator[None]:
    """Charts are made and saved within this, whatever the user's own matplotlib settings."""
    # It warns of each fallback font that has no bold face.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    installed = set(fontManager.get_font_names())
    settings = {
        "font.family": ["DejaVu Sans", *filter(installed.__contains__, _CJK_FONTS), "sans-serif"],
        "font.size": 8,
        "text.parse_math": False,
        "text.hinting": "none",  # So that the layout measures text as the files draw it.
        "text.color": INK,
        "axes.edgecolor": GREY,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.titlesize": 8,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "grid.color": FAINT,
        "legend.frameon": False,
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
    size: float = 4.5

    @classmethod
    def numbered(cls, label: str, number: int, line: str = "none") -> "Key":
        return cls(label, COLOURS[number], MARKERS[number], line)

    @property
    def look(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker, "ls": self.line, "ms": self.size}


def panels(
    width: float, height: float, count: int = 1, columns: int | None = None, **grid: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of that size before its legend, and its axes row by row."""
    figure, columns = Figure((width, height)), columns or count
    FigureCanvasAgg(figure)
    places = figure.add_gridspec(-(-count // columns), columns, **grid)
    return figure, [figure.add_subplot(places[number]) for number in range(count)]


def laid_out(figure: Figure, keys: Iterable[Key] = (), title: str | None = None) -> Figure:
    """Grown by a legend of the keys, and laid out once for all of its files."""
    if keys := list(keys):
        width, height = figure.get_size_inches()
        entry = sum(width_of(key.label) for key in keys) / len(keys) + 0.5
        rows = -(-len(keys) // max(1, int(max(width, 5) / entry)))
        columns = -(-len(keys) // rows)
        # A legend fills its columns first, and people read along its rows.
        keys = [key for column in range(columns) for key in keys[column::columns]]
        legend = figure.legend(
            [Line2D([], [], **key.look) for key in keys],
            [shortened(key.label) for key in keys],
            title=title,
            loc="outside lower center",
            ncols=columns,
            handletextpad=0.3,
            columnspacing=1,
        )
        box = legend.get_window_extent().transformed(figure.dpi_scale_trans.inverted())
        figure.set_size_inches(max(width, box.width + ROW), height + box.height + ROW / 2)
    ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.06, wspace=0, hspace=0).execute(figure)
    return figure


def number_axis(axis: Axis, label: str, steps: int, *, whole: bool = False) -> None:
    """At most so many steps between plain numbers. The data must be in place."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high > 5 * low:
        few_decades = high < 10 ** (steps / 2) * low
        axis.set_major_locator(LogLocator(subs=(1, 3) if few_decades else (1,), numticks=steps + 1))
    else:
        axis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10], integer=whole))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_label(value)))
    axis.set_label_text(shortened(label))
    axis.grid(True)


def name_rows(axes: Axes, names: Iterable[str], count: int) -> None:
    """Make y count rows from the top, and name them if there are names."""
    labels = list(map(shortened, names))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(max(count, 1) - 0.5, -0.5)
    axes.tick_params(left=False, right=False)
    axes.spines["left"].set_visible(False)


@functools.lru_cache(maxsize=4096)
def width_of(text: str, bold: bool = False) -> float:
    font = FontProperties(weight="bold" if bold else "normal")
    points, _, _ = text_to_path.get_text_width_height_descent(shortened(text), font, ismath=False)
    return float(points) / 72


def widest(texts: Iterable[str], bold: bool = False) -> float:
    return max((width_of(text, bold) for text in texts), default=0)


def shortened(text: str) -> str:
    """On one line, without what XML forbids, and cut in the middle if it is long."""
    text = visible(text)
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def tick_label(value: float) -> str:
    return f"{round(value, 12) + 0.0:g}".replace("-", "−")
