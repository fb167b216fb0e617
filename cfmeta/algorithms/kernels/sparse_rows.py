"""Sparse matrices as kernels want them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cfmeta.algorithms.base import check_codes
from cfmeta.arrays import Array, Codes, Floats32, Indices, Unsigned, Whole
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel, scratch
from cfmeta.simd import WIDTH, load, load_bytes, padded_zeros, store
from cfmeta.threads import map_blocks

# From this share of filled cells on, vector instructions add a whole row faster than a scatter.
_DENSE_FROM, _MARKED_FROM = 1 / 8, 1 / 24
_FLOATS_PER_BLOCK = 1 << 22
SPARSE = -1


class SparseRows(NamedTuple):
    """Row `r` has `values` in the columns `codes`, from `starts[r]` up to `starts[r + 1]`."""

    starts: Unsigned
    codes: Unsigned
    values: Floats32
    width: int

    @staticmethod
    def of(starts: Array, codes: Array, values: Array, width: int) -> "SparseRows":
        return SparseRows(
            starts.astype(np.uint32),
            codes.astype(np.uint32),
            values.astype(np.float32, copy=False),
            width,
        )

    @staticmethod
    def ones(rows: Interactions) -> "SparseRows":
        """The users × items matrix with 1 for every interaction."""
        return SparseRows.of(
            rows.user_starts, rows.items, np.ones(len(rows), np.float32), rows.n_items
        )

    @staticmethod
    def with_room(height: int, entries: int, width: int) -> "SparseRows":
        """Empty rows for a kernel to fill, with up to `entries` in all."""
        codes, values = np.empty(entries, np.uint32), np.empty(entries, np.float32)
        return SparseRows(np.zeros(height + 1, np.uint32), codes, values, width)

    @staticmethod
    def in_blocks(
        fill: Callable[[int, "SparseRows"], None], rooms: Array, width: int, size: int
    ) -> "SparseRows":
        """Rows with up to `rooms` entries each. `fill` gets a block's first row, and its room."""
        offsets = np.append(0, np.cumsum(rooms, dtype=np.int64))
        whole = SparseRows.with_room(len(rooms), int(offsets[-1]), width)

        def fill_block(block: slice) -> tuple[slice, SparseRows]:
            own = slice(offsets[block.start], offsets[block.stop])
            starts = np.zeros(block.stop - block.start + 1, np.uint32)
            part = SparseRows(starts, whole.codes[own], whole.values[own], width)
            fill(block.start, part)
            return block, part.trimmed()

        for block, part in map_blocks(fill_block, len(rooms), size):
            first = int(whole.starts[block.start])
            whole.starts[block.start : block.stop + 1] = part.starts + first
            packed = slice(first, first + len(part.codes))
            whole.codes[packed], whole.values[packed] = part.codes, part.values
        return whole.trimmed()

    def terms(self, right: "SparseRows", rows: Array) -> Indices:
        """How many terms each of these rows sums in `self @ right`."""
        return _count_terms(self, right.starts, self.checked(rows))

    def column_squares(self) -> Floats32:
        """The diagonal of the Gram matrix."""
        return np.bincount(self.codes, np.square(self.values), self.width).astype(np.float32)

    def scaled(self, rows: Array | None = None, columns: Array | None = None) -> "SparseRows":
        """With each row, or column, multiplied by its own number."""
        values = self.values
        if rows is not None:
            values = values * np.repeat(rows.astype(np.float32), np.diff(self.starts))
        if columns is not None:
            values = values * columns.astype(np.float32)[self.codes]
        return self._replace(values=values)

    def take(self, rows: Array) -> "SparseRows":
        taken = self.matrix()[rows]
        return SparseRows.of(taken.indptr, taken.indices, taken.data, self.width)

    def trimmed(self) -> "SparseRows":
        """Without the room that was left unused."""
        used = self.starts[-1]
        return self._replace(codes=self.codes[:used], values=self.values[:used])

    def checked(self, rows: Array) -> Unsigned:
        """A caller's row numbers, made safe for kernels."""
        check_codes(rows, len(self.starts) - 1)
        return rows.astype(np.uint32)

    def locate(self, rows: Codes) -> tuple["SparseRows", Unsigned]:
        """A matrix that holds these rows, and where."""
        return self, self.checked(rows)

    def matrix(self) -> csr_array:
        """A view for SciPy."""
        parts = (self.values, self.codes.view(np.int32), self.starts.astype(np.int32))
        return csr_array(parts, shape=(len(self.starts) - 1, self.width))

    def transposed(self) -> "SparseRows":
        matrix = self.matrix().tocsc()
        return SparseRows.of(matrix.indptr, matrix.indices, matrix.data, len(self.starts) - 1)


class Addends(NamedTuple):
    """Rows ready for `add_row`: the fuller ones are also kept whole, in `dense[slots[r]]`."""

    rows: SparseRows
    slots: Codes
    dense: Floats32
    marks: Array
    """Bytes that may stand in for `dense` if all values are 1. Only `add_rows` reads them."""

    @staticmethod
    def of(rows: SparseRows, marked: bool = True) -> "Addends":
        marked = marked and bool((rows.values == 1).all())
        slots = dense_slots(
            np.diff(rows.starts), rows.width, _MARKED_FROM if marked else _DENSE_FROM
        )
        dense = padded_zeros(0 if marked else slots.max() + 1, rows.width)
        marks = np.zeros((slots.max() + 1 if marked else 0, dense.shape[1]), np.uint8)
        _fill_dense(rows, slots, dense, marks)
        return Addends(rows, slots, dense, marks)


def rows_per_block(rows: int, entries: int, width: int) -> int:
    """So many rows, at `width` floats an entry, that a block's work dwarfs handing it out."""
    return max(16, _FLOATS_PER_BLOCK * rows // max(entries * width, 1))


def dense_slots(lengths: Array, width: int, share: float = _DENSE_FROM) -> Codes:
    """Numbers the rows that are full enough to keep whole; the others are `SPARSE`."""
    full = lengths >= share * width
    return np.where(full, np.cumsum(full) - 1, SPARSE).astype(np.int32)


@kernel
def _count_terms(left: SparseRows, starts: Unsigned, rows: Unsigned) -> Indices:
    counts = scratch.empty(len(rows), np.int64)
    for place, row in enumerate(rows):
        count = np.int64(0)
        for entry in range(left.starts[row], left.starts[row + 1]):
            count += np.int64(starts[left.codes[entry] + 1] - starts[left.codes[entry]])
        counts[place] = count
    return counts


@kernel
def _fill_dense(rows: SparseRows, slots: Codes, dense: Floats32, marks: Array) -> None:
    for row in range(len(slots)):
        if slots[row] != SPARSE:
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                if len(marks):
                    marks[slots[row], rows.codes[entry]] = 1
                else:
                    dense[slots[row], rows.codes[entry]] = rows.values[entry]


@kernel(inline=True)
def add_row(addends: Addends, row: np.uint32, weight: np.float32, sums: Floats32) -> None:
    """`sums += weight * addends[row]`."""
    rows, slot = addends.rows, addends.slots[row]
    if slot == SPARSE:
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            sums[rows.codes[entry]] += weight * rows.values[entry]
    else:
        for column in range(rows.width):
            sums[column] += weight * addends.dense[slot, column]


@kernel
def add_rows(addends: Addends, left: SparseRows, row: Whole, sums: Floats32) -> None:
    """`sums[0] += left[row] @ addends`, where `sums` is as wide as `addends.dense`."""
    marks, cells, waiting = addends.marks, sums[0], 0
    # Four marked rows wait for each other, to share the loads and stores of the sums.
    a = b = c = d = np.int32(0)
    of_a = of_b = of_c = of_d = nothing = np.float32(0)
    entry, stop = np.int64(left.starts[row]), np.int64(left.starts[row + 1])
    while entry < stop or waiting:
        slot, weight = a, nothing
        if entry < stop:
            code, weight = left.codes[entry], left.values[entry]
            slot, entry = addends.slots[code], entry + 1
            if slot == SPARSE or not len(marks):
                add_row(addends, code, weight, cells)
                continue
        a, b, c, d, of_a, of_b, of_c, of_d = slot, a, b, c, weight, of_a, of_b, of_c
        waiting = (waiting + 1) % 4
        for column in range(0, 0 if waiting else marks.shape[1], WIDTH):
            lanes = of_d * load_bytes(marks, d, column) + load(sums, 0, column)
            lanes = of_c * load_bytes(marks, c, column) + lanes
            lanes = of_b * load_bytes(marks, b, column) + lanes
            store(sums, 0, column, of_a * load_bytes(marks, a, column) + lanes)
