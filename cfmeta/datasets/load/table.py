"""What every format boils down to: named columns, which come in batches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from cfmeta.datasets.column import Column
from cfmeta.datasets.ids import as_text
from cfmeta.datasets.times import typed_times
from cfmeta.errors import InputError
from cfmeta.threads import map_each

NESTED = "[…]"
"""The text of a cell that holds a list or a mapping."""
SAMPLE_ROWS = 2000

Batches = Iterator[list[pa.Array]]

_UNCODED_BYTES = 320 << 20


class NoRows(InputError):
    """A fault in a file, but not in one part of a table."""


@dataclass(frozen=True)
class RawTable:
    names: list[str]
    """Empty strings if there is no header."""
    batches: Callable[[Sequence[int]], Batches]
    """The cells of the columns at some positions."""
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    details: dict[str, str] = field(default_factory=dict)
    has_types: bool = True
    """False if the format cannot tell the number 7 from the text 7."""

    @property
    def has_header(self) -> bool:
        return any(self.names)

    def label(self, position: int) -> str:
        return self.names[position] or f"column {position + 1}"

    @cached_property
    def sample(self) -> list[Column]:
        """The first rows of every column."""
        everything = range(len(self.names))

        def first_rows() -> Batches:
            wanted = SAMPLE_ROWS
            for batch in islice(self.batches(everything), SAMPLE_ROWS):
                yield [cells[:wanted] for cells in batch]
                if (wanted := wanted - len(batch[0])) <= 0:
                    return

        return list(self._gather(first_rows(), everything, None).values())

    def columns(self, positions: Sequence[int], times: int | None = None) -> dict[int, Column]:
        """Whole columns. The one of `times` hardly repeats, so coding it would not pay."""
        distinct = sorted(set(positions))
        return self._gather(self.batches(distinct), distinct, times)

    def _gather(
        self, batches: Batches, positions: Sequence[int], times: int | None
    ) -> dict[int, Column]:
        gatherers = {at: _Gatherer(is_coded=at != times) for at in positions}
        for batch in batches:
            for gatherer, cells in zip(gatherers.values(), batch, strict=True):
                gatherer.add(_simple(cells))
        columns = map_each(
            lambda at: gatherers.pop(at).finish(self.label(at), self.place), positions
        )
        return dict(zip(positions, columns, strict=True))


class _Gatherer:
    """Codes a column as it comes, so that its text is never in memory whole."""

    def __init__(self, *, is_coded: bool) -> None:
        self.is_coded = is_coded
        self.waiting: list[pa.Array] = []
        self.size = 0
        self.labels: list[pa.Array] = []
        self.codes: list[np.ndarray] = []

    def add(self, cells: pa.Array) -> None:
        if len(cells):
            most = _UNCODED_BYTES if self.is_coded else _UNCODED_BYTES // 8
            if self.waiting and (self.size > most or cells.type != self.waiting[0].type):
                self._code()
            self.waiting.append(cells)
            self.size += cells.nbytes

    def _code(self) -> None:
        waiting, self.waiting, self.size = self.waiting, [], 0
        if not self.is_coded:
            self.labels += map_each(typed_times, waiting)
            return
        chunks = pa.chunked_array(waiting).dictionary_encode(null_encoding="encode").chunks
        known = sum(map(len, self.labels))
        self.codes += [chunk.indices.to_numpy() + known for chunk in chunks]
        self.labels.append(chunks[-1].dictionary)
        waiting.clear()
        pa.default_memory_pool().release_unused()

    def finish(self, name: str, place: Callable[[int], str]) -> Column:
        if self.waiting:
            self._code()
        if not any(map(len, self.labels)):
            raise NoRows("there are no rows of data")
        parts = [_unpacked(part) for part in self.labels]
        if len({part.type for part in parts}) > 1:
            parts = [as_text(part) for part in parts]
        labels = pa.chunked_array(parts)
        if not self.is_coded:
            return Column(name, labels, np.arange(len(labels), dtype=np.int32), place)
        column = Column(name, labels.combine_chunks(), np.concatenate(self.codes), place)
        labels = column.texts if labels.type == pa.string() else column.labels
        is_distinct = len(parts) == 1 and labels.equals(column.labels)
        return column if is_distinct else column.relabelled(labels)


def _simple(cells: pa.Array) -> pa.Array:
    """The cells in a type that Arrow can compute with."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _simple(cells.dictionary).take(cells.indices)
    if isinstance(kind, pa.BaseExtensionType):
        return pa.array(map(cell_text, cells.to_pylist()), pa.string())
    if pa.types.is_nested(kind):
        return pa.repeat(NESTED, len(cells))
    if kind in (pa.large_string(), pa.string_view(), pa.null()):
        return cells.cast(pa.string())
    if kind in (pa.large_binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind):
        return cells.cast(pa.binary())
    return cells.cast(pa.float32()) if kind == pa.float16() else cells


def _unpacked(labels: pa.Array) -> pa.Array:
    """Bytes are text that was stored without saying so, or else keys such as UUIDs."""
    if labels.type != pa.binary():
        return labels
    try:
        return labels.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array([cell and cell.hex() for cell in labels.to_pylist()], pa.string())


def from_objects(cells: Sequence[Any]) -> pa.Array:
    """Python objects as a column: of their type if they share one, and else of text."""
    try:
        return pa.array(cells)
    except (pa.ArrowException, OverflowError, UnicodeError):
        texts = (cell_text(cell).encode(errors="backslashreplace") for cell in cells)
        return pa.array(texts, pa.string())


def cell_text(cell: Any, exact_below: float = 2**53) -> str:
    """A float from `exact_below` up has lost digits, which its exponent will give away."""
    if isinstance(cell, list | dict):
        return NESTED
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < exact_below else f"{cell:.15e}"
    return "" if cell is None else str(cell).strip()
