"""Sparse matrices as kernels want them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from cfmeta.algorithms.base import check_codes
from cfmeta.arrays import Array, Codes, Floats32, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel
from cfmeta.simd import padded_zeros

# From this share of filled cells on, vector instructions add a whole row faster than a scatter.
_DENSE_FROM = 1 / 8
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
            starts.astype(np.uint32), codes.astype(np.uint32), values.astype(np.float32), width
        )

    @staticmethod
    def ones(rows: Interactions) -> "SparseRows":
        """The users × items matrix with 1 for every interaction."""
        return SparseRows.of(rows.user_starts, rows.items, np.ones(len(rows)), rows.n_items)

    @staticmethod
    def with_room(height: int, entries: int, width: int) -> "SparseRows":
        """Empty rows for a kernel to fill, with up to `entries` in all."""
        codes, values = np.empty(entries, np.uint32), np.empty(entries, np.float32)
        return SparseRows(np.zeros(height + 1, np.uint32), codes, values, width)

    def trimmed(self) -> "SparseRows":
        """Without the room that was left unused."""
        used = self.starts[-1]
        return self._replace(codes=self.codes[:used], values=self.values[:used])

    def checked(self, rows: Codes) -> Unsigned:
        """A caller's row numbers, made safe for kernels."""
        check_codes(rows, len(self.starts) - 1)
        return rows.astype(np.uint32)

    def transposed(self) -> "SparseRows":
        height = len(self.starts) - 1
        parts = (self.values, self.codes.view(np.int32), self.starts.astype(np.int32))
        matrix = csc_array(parts, shape=(self.width, height)).tocsr()
        return SparseRows.of(matrix.indptr, matrix.indices, matrix.data, height)


class Addends(NamedTuple):
    """Rows ready for `add_row`: the fuller ones are also kept whole, in `dense[slots[r]]`."""

    rows: SparseRows
    slots: Codes
    dense: Floats32

    @staticmethod
    def of(rows: SparseRows) -> "Addends":
        slots = dense_slots(np.diff(rows.starts), rows.width)
        dense = padded_zeros(slots.max() + 1, rows.width)
        _fill_dense(rows, slots, dense)
        return Addends(rows, slots, dense)


def dense_slots(lengths: Array, width: int) -> Codes:
    """Numbers the rows that are full enough to keep whole; the others are `SPARSE`."""
    full = lengths >= _DENSE_FROM * width
    return np.where(full, np.cumsum(full) - 1, SPARSE).astype(np.int32)


@kernel
def _fill_dense(rows: SparseRows, slots: Codes, dense: Floats32) -> None:
    for row in range(len(slots)):
        if slots[row] != SPARSE:
            for entry in range(rows.starts[row], rows.starts[row + 1]):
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
