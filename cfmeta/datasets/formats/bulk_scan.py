"""A compiled scanner for plain text files that are large enough to repay loading numba."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from cfmeta.arrays import Array, Codes, Indices
from cfmeta.datasets.buffers import to_arrow
from cfmeta.datasets.formats.content import Content
from cfmeta.jit import kernel
from cfmeta.simd import intrinsic, prefetch

_BLOCK = 1 << 18
_MAX_FIELD = 64
_PADDING = 2 * _MAX_FIELD
_LF, _CR, _ZERO = b"\n\r0"
_EACH_BYTE = np.uint64(0x0101010101010101)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_HALF, _LOW_HALF = np.uint64(32), np.uint64(0xFFFFFFFF)
_AHEAD = 32


def scan(
    content: Content, separator: str, skip: int, sample: list[str], positions: Sequence[int]
) -> list[pa.ChunkedArray] | None:
    """Split and encode columns in one pass, or None unless every row is plain and regular.

    Args:
        skip: The lines above the data.
        sample: The fields of one row.
    """
    if any(":" in sample[position] for position in positions):
        return None  # Times of day hardly repeat, so a dictionary of them would not pay.
    width = len(sample)
    expected = 2 * content.size() // (width + sum(map(len, sample)))
    columns = [
        (_Integers if re.fullmatch(r"[1-9]\d{8,17}", sample[position]) else _Labels)(expected)
        for position in positions
    ]
    buffer = bytearray(_BLOCK + _PADDING)
    data = np.frombuffer(buffer, np.uint8)
    words: Array = np.ndarray(len(data) - 7, "<u8", buffer, strides=(1,))  # One at every byte.
    ends = np.full(len(data), -1, np.int32)
    with content.open() as stream:
        top = stream.read(_BLOCK)
        *above, rest = top.removeprefix(b"\xef\xbb\xbf").split(b"\n", skip)
        if len(above) < skip or any(b"\r" in line[:-1] for line in above):
            return None
        stream.seek(len(top) - len(rest))
        held = 0
        while True:
            size = held + stream.readinto(memoryview(buffer)[held:_BLOCK])
            if size == _BLOCK:
                stop = buffer.rfind(b"\n", 0, size) + 1
            elif stop := len(buffer[:size].rstrip(b"\r\n")):
                buffer[stop], stop = _LF, stop + 1
            else:
                break
            rows = _find_ends(data, stop, ord(separator), width, ends)
            if rows <= 0 or buffer.find(b'"', 0, stop) >= 0:
                return None
            starts, lengths = np.empty((2, rows), np.uint32)
            for position, column in zip(positions, columns, strict=True):
                _find_spans(data, ends[position:], width, starts, lengths)
                if not column.add(data, words, starts, lengths):
                    return None
            if size < _BLOCK:
                break
            held = size - stop
            buffer[:held] = buffer[stop:size]
    return [column.finish() for column in columns]


class _Growing:
    """An array that is appended to. Memory that is never written costs nothing."""

    def __init__(self, dtype: type, expected: int) -> None:
        self._array: Array = np.empty(expected, dtype)
        self._used = 0

    def append(self, values: Array) -> None:
        start, self._used = self._used, self._used + len(values)
        if self._used > len(self._array) or values.itemsize > self._array.itemsize:
            kind = np.promote_types(values.dtype, self._array.dtype)
            larger = np.empty(max(2 * self._used, len(self._array)), kind)
            larger[:start] = self._array[:start]
            self._array = larger
        self._array[start : self._used] = values

    def finish(self) -> pa.Array:
        return to_arrow(self._array[: self._used])


class _Integers:
    def __init__(self, expected: int) -> None:
        self._values = _Growing(np.uint32, expected)  # Enough for Unix times in seconds.

    def add(self, data: Array, words: Array, starts: Array, lengths: Array) -> bool:
        values = np.empty(len(starts), np.int64)
        if not _parse_integers(data, words, starts, lengths, values):
            return False
        self._values.append(values if values.max() >> 32 else values.astype(np.uint32))
        return True

    def finish(self) -> pa.ChunkedArray:
        return pa.chunked_array([self._values.finish()])


class _Labels:
    """A hash table of fields, in which a search costs one cache miss.

    A slot is a field as zero-padded words, whose last four bytes hold its code plus one.
    """

    def __init__(self, expected: int) -> None:
        self._codes = _Growing(np.int32, expected)
        self._slots = np.zeros((0, 1), np.uint64)
        self._count = 0

    def add(self, data: Array, words: Array, starts: Array, lengths: Array) -> bool:
        rows, longest = len(starts), int(lengths.max())
        if longest > _MAX_FIELD:
            return False
        parts = max(self._slots.shape[1], -(-(longest + 4) // 8))
        if parts > self._slots.shape[1] or 2 * (self._count + rows) > len(self._slots):
            self._rebuild(2 << (self._count + rows).bit_length(), parts)
        fields, codes = np.empty((parts, rows), np.uint64), np.empty(rows, np.int32)
        _copy_fields(words, starts, lengths, fields)
        self._count = _look_up(fields, self._slots, self._count, codes)
        self._codes.append(codes)
        return True

    def finish(self) -> pa.ChunkedArray:
        padded = self._known()
        kind = pa.binary(8 * padded.shape[1])
        labels = pa.Array.from_buffers(kind, len(padded), [None, pa.py_buffer(padded)])
        labels = pc.ascii_rtrim(labels.cast(pa.binary()).cast(pa.string()), "\0")
        codes = self._codes.finish()
        return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, labels, safe=False)])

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


@intrinsic
def _bits_of(_: Any, data: Any, start: Any, byte: Any) -> Any:
    """One bit for each of 64 bytes of `data`, set where it equals `byte`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, indices = (ir.VectorType(ir.IntType(bits), 64) for bits in (8, 32))
        first = context.make_array(data)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), lanes.as_pointer())
        wanted = builder.insert_element(lanes(None), arguments[2], ir.IntType(32)(0))
        wanted = builder.shuffle_vector(wanted, wanted, indices(None))
        equal = builder.icmp_unsigned("==", builder.load(address, align=1), wanted)
        return builder.bitcast(equal, ir.IntType(64))

    return types.uint64(data, types.int64, types.uint8), generate


@kernel
def _find_ends(data: Array, stop: int, separator: int, width: int, ends: Codes) -> int:
    """Write where each field ends to `ends[1:]`. The number of rows, or -1 if they are ragged."""
    count = lines = 0
    for base in range(0, stop, 64):
        inside = ~np.uint64(0) >> np.uint64(max(base + 64 - stop, 0))
        breaks = _bits_of(data, base, np.uint8(_LF)) & inside
        found = breaks | (_bits_of(data, base, np.uint8(separator)) & inside)
        while found:
            count += 1
            ends[np.uint64(count)] = base + np.int64(trailing_zeros(found))
            found &= found - np.uint64(1)
        while breaks:
            lines += 1
            breaks &= breaks - np.uint64(1)
    if lines * width != count:
        return -1
    for row in range(1, lines + 1):
        if data[np.uint32(ends[np.uint64(row * width)])] != _LF:
            return -1
    return lines


@kernel
def _find_spans(data: Array, ends: Codes, width: int, starts: Array, lengths: Array) -> None:
    """Each row's field in one column, without the carriage return of a Windows line."""
    index = np.uint64(0)
    for row in range(len(starts)):
        start, end = ends[index] + 1, ends[index + np.uint64(1)]
        starts[row], lengths[row] = start, end - start
        if end > start and data[np.uint64(end - 1)] == _CR:
            lengths[row] -= 1
        index += np.uint64(width)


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
def _parse_integers(
    data: Array, words: Array, starts: Array, lengths: Array, values: Indices
) -> bool:
    """False if a field is anything but the usual spelling of a whole number."""
    for row in range(len(values)):
        start, length = np.int64(starts[row]), np.int64(lengths[row])
        if not 0 < length < 19 or (data[np.uint64(start)] == _ZERO and length > 1):
            return False
        value, done = np.uint64(0), 0
        if length >= 8:  # Eight digits at once: in pairs, then fours, then all.
            value, done = words[np.uint64(start)] ^ (_EACH_BYTE * np.uint64(_ZERO)), 8
            if (value | (value + _EACH_BYTE * np.uint64(6))) & (_EACH_BYTE * np.uint64(0xF0)):
                return False
            value = (value * np.uint64(10) + (value >> np.uint64(8))) & np.uint64(0xFF00FF00FF00FF)
            value = (value * np.uint64(100) + (value >> np.uint64(16))) & np.uint64(0xFFFF0000FFFF)
            value = (value * np.uint64(10000) + (value >> np.uint64(32))) & np.uint64(0xFFFFFFFF)
        for offset in range(done, length):
            digit = np.uint64(data[np.uint64(start + offset)] ^ _ZERO)
            if digit > 9:
                return False
            value = np.uint64(10) * value + digit
        values[row] = value
    return True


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
