"""Packing columns as they are read, so that a large file's text is never held whole."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Array
from cfmeta.datasets.buffers import BULK_ROWS, GrowingIntegers, blocks, text_bytes

if TYPE_CHECKING:
    from cfmeta.datasets.formats.dictionary import Dictionary


_TIME = re.compile(r".*\d:\d\d.*|\d{9,}(\.\d+)?")
"""Cells like these hardly repeat, so a dictionary of them would not pay."""


def pack(batches: Iterable[Sequence[pa.Array]], width: int) -> list[pa.ChunkedArray]:
    """Join batches of rows into columns. Text may become integers or a dictionary.

    A column has one type in all batches, except that text and int64 may alternate. Only a
    dictionary made here is returned as one: in one piece, with distinct texts and no nulls.
    """
    packers = [_Packer() for _ in range(width)]
    for batch in batches:
        for packer, cells in zip(packers, batch, strict=True):
            packer.add(cells)
    return [packer.finish() for packer in packers]


class _Packer:
    """Holds a column as integers while all are, else as text, and as codes once that is long."""

    def __init__(self) -> None:
        self._integers: GrowingIntegers | None = GrowingIntegers(np.int8, 0)
        self._dictionary: Dictionary | None = None
        self._chunks: list[pa.Array] = []
        self._texts_before_coding: float = BULK_ROWS

    def add(self, cells: pa.Array) -> None:
        is_coded = pa.types.is_dictionary(cells.type)
        for block in blocks(len(cells)):
            self._add(cells[block].dictionary_decode() if is_coded else cells[block])

    def finish(self) -> pa.ChunkedArray:
        packed = self._dictionary or self._integers
        return pa.chunked_array([packed.finish()] if packed and not self._chunks else self._chunks)

    def _add(self, cells: pa.Array) -> None:
        if cells.type in (pa.large_string(), pa.string_view()):
            # The cast of a slice itself would cost as much as all the rows before it.
            cells = pa.concat_arrays([cells]).cast(pa.string())
        if cells.type not in (pa.string(), pa.int64()):
            self._chunks.append(cells)
        elif self._integers is None:
            self._add_texts(cells)
        elif (numbers := _as_integers(cells)) is not None:
            self._integers.append(numbers)
        else:
            self._start_again(self._integers.finish(), cells)

    def _start_again(self, earlier: pa.Array, cells: pa.Array) -> None:
        self._integers = self._dictionary = None
        for block in blocks(len(earlier)):
            self._add_texts(earlier[block])
        self._add_texts(cells)

    def _add_texts(self, cells: pa.Array) -> None:
        cells = cells if cells.type == pa.string() else cells.cast(pa.string())
        cells = cells.fill_null("") if cells.null_count else cells
        if self._dictionary:
            if not self._dictionary.add_texts(cells):
                self._start_again(self._dictionary.finish(), cells)
            return
        self._chunks.append(cells)
        self._texts_before_coding -= len(cells)
        if self._texts_before_coding <= 0:
            self._texts_before_coding = np.inf
            if not _TIME.fullmatch(cells[0].as_py()):
                self._start_coding()

    def _start_coding(self) -> None:
        from cfmeta.datasets.formats.dictionary import Dictionary

        earlier, self._chunks, self._dictionary = self._chunks, [], Dictionary(8 * BULK_ROWS)
        while earlier:
            self._add_texts(earlier.pop(0))


def _as_integers(cells: pa.Array) -> Array | None:
    """None unless each cell is the usual spelling of its number, unlike 007, -0 or 0x1F."""
    if cells.null_count:
        return None
    if cells.type == pa.int64():
        return np.from_dlpack(cells)
    try:
        cells[:20].cast(pa.int64())  # A failed cast is slow, so a few cells try it first.
        numbers = np.from_dlpack(cells.cast(pa.int64()))
    except pa.ArrowInvalid:
        return None
    data, starts = text_bytes(cells)
    odd = np.flatnonzero(data.take(starts[:-1]) <= ord("0"))
    return numbers if (starts[odd + 1] - starts[odd] == 1).all() else None
