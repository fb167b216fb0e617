"""What every file format boils down to: named columns, loaded on demand."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Mask
from cfmeta.datasets.buffers import to_arrow
from cfmeta.errors import InputError

ASSUMED_ENCODING = "cp1252 (assumed)"
"""What a text file that is not Unicode is read as."""

NESTED = "[…]"
"""The text of a cell that holds a list or a mapping."""

Record = tuple[int, list[str]]
"""A line number, and the trimmed fields of the row that starts there."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    """Empty strings if there is no header."""
    load: Callable[[Sequence[int]], list[pa.ChunkedArray]]
    """The columns at some positions."""
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where the user finds a row. It may read the file again, so it is for errors only."""
    details: dict[str, str] = field(default_factory=dict)

    @property
    def has_header(self) -> bool:
        return any(self.names)

    def label(self, position: int) -> str:
        return self.names[position] or f"column {position + 1}"

    def columns(self, positions: Sequence[int]) -> dict[int, "Column"]:
        distinct = sorted(set(positions))
        loaded = self.load(distinct)
        if not len(loaded[0]):
            raise InputError("there are no rows of data")
        return {
            position: Column(self.label(position), cells, self.place, self.details.get("encoding"))
            for position, cells in zip(distinct, loaded, strict=True)
        }


@dataclass(frozen=True)
class Grid:
    """Rows that may differ in length, as the wide and adjacency layouts need them."""

    records: Iterator[Record]
    details: dict[str, str]


@dataclass(frozen=True)
class Column:
    name: str
    cells: pa.ChunkedArray
    place: Callable[[int], str]
    encoding: str | None = None

    @property
    def option_name(self) -> str:
        """What an option calls this column."""
        return " ".join(re.sub(r"^column (?=\d+$)", "", self.name).split())

    def condition(self, test: str) -> str:
        """The flag that keeps the rows that pass a test, for a message."""
        return f"--where {shlex.quote(self.option_name + test)}"

    def keep(self, rows: Mask) -> "Column":
        if rows.all():
            return self
        place = self.place
        return replace(
            self,
            cells=self.cells.filter(to_arrow(rows)),
            place=lambda row: place(int(np.flatnonzero(rows)[row])),
        )

    def every(self, step: int) -> "Column":
        cells = self.cells.take(to_arrow(np.arange(0, len(self.cells), step)))
        return replace(self, cells=cells, place=lambda row: self.place(row * step))

    def refuse(self, rows: Mask, problem: str) -> None:
        """Raise at the first of some rows, if any. `{}` in the problem stands for the cell."""
        if rows.any():
            row = int(rows.argmax())
            cell = self.cells.slice(row, 1).cast(pa.string())[0].as_py() or ""
            problem = problem.replace("{}", f"{cell!r:.60} in {self.name!r:.60}")
            raise InputError(f"{self.place(row)}: {problem}")


def as_texts(cells: list[Any]) -> pa.Array:
    """Python objects of any types as a column of text."""
    try:
        return pa.array(map(cell_text, cells), pa.string(), size=len(cells))
    except UnicodeError:
        raise InputError("a cell holds half of a Unicode character") from None


def cell_text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        return NESTED
    if isinstance(cell, float):
        # Past 2⁵³ a float has lost digits, which its exponent will give away.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else repr(cell)
    return "" if cell is None else str(cell).strip()
