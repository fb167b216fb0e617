"""A long column of short texts, held as codes.

Arrow's dictionary encoding waits for memory three times a row once a column has a million
distinct ids. This table has one place to read, and asks for it ahead of time.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.arrays import Array, Codes
from cfmeta.datasets.buffers import GrowingIntegers, text_bytes
from cfmeta.jit import kernel
from cfmeta.simd import prefetch

_MAX_FIELD = 68  # Bytes: room for a SHA-256 digest.

PADDING = 2 * _MAX_FIELD
"""How many bytes must follow the last field."""

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_HALF, _LOW_HALF = np.uint64(32), np.uint64(0xFFFFFFFF)
_AHEAD = 32


def word_view(data: Array) -> Array:
    """The 64-bit word that starts at each byte."""
    return np.ndarray(len(data) - 7, "<u8", data, strides=(1,))


class Dictionary:
    """A hash table of fields, in which a search costs one cache miss.

    A slot is a field as zero-padded words, whose last four bytes hold its code plus one.
    """

    def __init__(self, expected: int) -> None:
        self._codes = GrowingIntegers(np.int32, expected)
        self._slots = np.zeros((0, 1), np.uint64)
        self._count = 0

    def add(self, data: Array, starts: Array, lengths: Array) -> bool:
        """Append the fields that lie in some bytes, unless one is too long."""
        rows, longest = len(starts), int(lengths.max())
        if longest > _MAX_FIELD:
            return False
        parts = max(self._slots.shape[1], -(-(longest + 4) // 8))
        if parts > self._slots.shape[1] or 2 * (self._count + rows) > len(self._slots):
            self._rebuild(2 << (self._count + rows).bit_length(), parts)
        fields, codes = np.empty((parts, rows), np.uint64), np.empty(rows, np.int32)
        _copy_fields(word_view(data), starts, lengths, fields)
        self._count = _look_up(fields, self._slots, self._count, codes)
        self._codes.append(codes)
        return True

    def add_texts(self, texts: pa.Array) -> bool:
        data, offsets = text_bytes(texts)
        padded = np.append(data[offsets[0] : offsets[-1]], np.zeros(PADDING, np.uint8))
        offsets = (offsets - offsets[0]).astype(np.uint32)
        return self.add(padded, offsets[:-1], np.diff(offsets))

    def finish(self) -> pa.Array:
        padded = self._known()
        kind = pa.binary(8 * padded.shape[1])
        labels = pa.Array.from_buffers(kind, len(padded), [None, pa.py_buffer(padded)])
        labels = pc.ascii_rtrim(labels.cast(pa.binary()).cast(pa.string()), "\0")
        return pa.DictionaryArray.from_arrays(self._codes.finish(), labels, safe=False)

    def _known(self) -> Array:
        """The fields, in the order of their codes."""
        known = np.empty((self._count + 1, self._slots.shape[1]), np.uint64)
        known[self._slots[:, -1] >> _HALF] = self._slots
        known[:, -1] &= _LOW_HALF
        return known[1:]

    def _rebuild(self, size: int, parts: int) -> None:
        fields = np.zeros((parts, self._count), np.uint64)
        fields[: self._slots.shape[1]] = self._known().T
        self._slots = np.zeros((size, parts), np.uint64)
        _look_up(fields, self._slots, 0, np.empty(self._count, np.int32))


@kernel
def _copy_fields(words: Array, starts: Array, lengths: Array, fields: Array) -> None:
    """Fill `fields[part, row]` with each field's words."""
    for part in range(len(fields)):
        field = fields[part]
        for row in range(len(field)):
            field[row] = words[np.uint64(starts[row] + 8 * part)]
        for row in range(len(field)):
            bits = np.uint64(4 * min(max(lengths[row] - 8 * part, 0), 8))
            field[row] &= ~(~np.uint64(0) << bits << bits)  # No one shift may be by 64.


@kernel
def _look_up(fields: Array, slots: Array, count: int, codes: Codes) -> int:
    """Give each field its code, adding the new ones to the table. Returns how many are known."""
    parts, rows = fields.shape
    mask, last = np.uint64(len(slots) - 1), np.uint64(parts - 1)
    homes = np.zeros(rows, np.uint64)
    for part in range(parts):
        for row in range(rows):
            mixed = (homes[row] ^ fields[part, row]) * _SCRAMBLE
            mixed = (mixed ^ (mixed >> _HALF)) * _SCRAMBLE
            homes[row] = mixed ^ (mixed >> _HALF)
    for row in range(rows):
        prefetch(slots, homes[np.uint64(min(row + _AHEAD, rows - 1))] & mask, 0)
        slot = homes[row] & mask
        while True:
            if not slots[slot, last]:
                count += 1
                for part in range(parts):
                    slots[slot, part] = fields[part, row]
                slots[slot, last] |= np.uint64(count) << _HALF
            differs = (slots[slot, last] ^ fields[last, row]) & _LOW_HALF
            for part in range(parts - 1):
                differs |= slots[slot, part] ^ fields[part, row]
            if not differs:
                break
            slot = (slot + np.uint64(1)) & mask
        codes[row] = np.int32(slots[slot, last] >> _HALF) - 1
    return count
