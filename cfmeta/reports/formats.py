"""Tables as text, CSV and LaTeX, and names of files. Names stay text in all of them."""

import math
import re
import unicodedata
from collections.abc import Container, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pandas as pd

from cfmeta.reports.wording import visible
from cfmeta.spreadsheets import inert

_LATEX = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "&%$#_{}"},
        # Braces keep these from joining a ligature, or the line break before them.
        **{sign: "{" + sign + "}" for sign in "[]*-`',"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "−": "$-$",
        "–": "--",
        "†": r"\dag{}",
    }
)
# Alone, these need no braces, and people edit the text.
_HARMLESS = re.compile(r"(?<=[\w)%])\{([-,'])\}(?=[\w ])")


@dataclass(frozen=True)
class MarkedValue:
    """What a table's cell shows, such as a score as a paper prints it."""

    text: str
    place: int = 0
    """The first is bold, and the second underlined."""
    mark: str = ""

    @property
    def latex(self) -> str:
        command = {1: r"\textbf", 2: r"\underline"}.get(self.place)
        text = f"{command}{{{latex_text(self.text)}}}" if command else latex_text(self.text)
        # The mark takes no width, so that decimals stay aligned.
        return text + rf"\rlap{{\textsuperscript{{{latex_text(self.mark)}}}}}" * bool(self.mark)


def number(value: float, digits: int = 4) -> str:
    """With that many significant digits, or all before the point; empty for NaN."""
    if math.isnan(value):
        return ""
    whole = value == 0 or 10 ** (digits - 1) <= abs(value) < 1e12
    text = f"{value + 0.0:,.0f}" if whole else f"{value:#.{digits}g}".removesuffix(".")
    return text.replace("-", "−", text.startswith("-"))


def cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    return number(value) if isinstance(value, float) else "" if pd.isna(value) else str(value)


def with_counts(rows: pd.DataFrame) -> pd.DataFrame:
    """Columns of whole numbers, which a mean or a gap has made floats, as integers again."""
    rows = rows.copy()
    for position, (_, column) in enumerate(rows.items()):
        if pd.api.types.is_float_dtype(column):
            known = column.dropna()
            if ((known % 1 == 0) & (known.abs() < 1e15)).all():
                rows.isetitem(position, column.astype("Int64").array)
    return rows


def to_csv(rows: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run gets a leading `'`. The byte order mark is for Excel."""
    safe = rows.rename(columns=_inert)
    for position, kind in enumerate(rows.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(position, rows.iloc[:, position].map(_inert).array)
    return safe.to_csv(index=False, lineterminator="\r\n", float_format="%.10g").encode("utf-8-sig")


def to_latex(rows: pd.DataFrame) -> bytes:
    """A `tabular` for booktabs."""
    sides = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in rows.dtypes)
    header, *body = (
        " & ".join(map(latex_text, row)) + r" \\"
        for row in (tuple(rows.columns), *rows.itertuples(index=False, name=None))
    )
    return tabular(sides, [header, r"\midrule", *body])


def tabular(sides: str, body: Iterable[str]) -> bytes:
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""]).encode()


def file_stem(title: str, taken: Container[str]) -> str:
    """Lower-case ASCII letters, digits and dashes, with a number if that name is taken."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    stem = name = "-".join(re.findall("[a-z0-9]+", plain))[:90]
    copy = 1
    while name in taken:
        copy += 1
        name = f"{stem}-{copy}"
    return name


def latex_text(value: Any) -> str:
    # macOS spells accents in file names as separate marks, which pdfLaTeX refuses.
    text = unicodedata.normalize("NFC", visible(cell_text(value)))
    return _HARMLESS.sub(r"\1", " ".join(text.split()).translate(_LATEX))


def _inert(value: Any) -> Any:
    return inert(value) if isinstance(value, str) else value
