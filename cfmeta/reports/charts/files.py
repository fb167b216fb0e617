"""Figures as SVG and PDF files, whose bytes depend on nothing but the figure."""

import io
from pathlib import Path
from typing import Any

import matplotlib
from fontTools import subset, ttLib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Text

_COMMON = {*map(chr, range(32, 127)), *"−…≥"}


def to_svg(figure: Figure, salt: str) -> bytes:
    """Labels stay text. The SVGs of one page need salts of their own."""
    settings = {"svg.hashsalt": salt, "svg.fonttype": "none"}
    return _save(figure, "svg", settings, "Date", "Creator", "Format", "Type")


def to_pdf(figure: Figure, scratch: Path) -> bytes:
    """With TrueType fonts, since publishers refuse Type 3. This changes the figure's fonts."""
    fonts = {weight: _light_font(weight, scratch) for weight in ("normal", "bold")}
    for text in figure.findobj(Text):
        if _COMMON.issuperset(text.get_text()):
            text.get_fontproperties().set_file(fonts[str(text.get_fontweight())])
    return _save(figure, "pdf", {"pdf.fonttype": 42}, "CreationDate")


def _light_font(weight: str, folder: Path) -> Path:
    """The font's common characters. Cutting each PDF's from all 6,000 doubles a report's time."""
    if not (path := folder / f"{weight}.ttf").exists():
        cutter = subset.Subsetter(subset.Options(drop_tables=["FFTM", "GPOS", "GSUB", "MATH"]))
        cutter.populate(text="".join(_COMMON))
        whole = str(findfont(FontProperties(weight=weight)))
        with ttLib.TTFont(whole, recalcTimestamp=False) as font:
            cutter.subset(font)
            font.save(path)
    return path


def _save(figure: Figure, kind: str, settings: Any, *unsaid: str) -> bytes:
    file = io.BytesIO()
    with matplotlib.rc_context(settings):
        figure.savefig(file, format=kind, metadata=dict.fromkeys(unsaid))
    return file.getvalue()
