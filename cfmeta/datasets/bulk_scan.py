"""A compiled scanner for plain text files that are large enough to repay loading numba."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba.cpython.unsafe.numbers import trailing_zeros

from cfmeta.arrays import Array, Codes, Indices
from cfmeta.datasets.buffers import to_arrow
from cfmeta.datasets.content import Content
from cfmeta.jit import kernel

_BLOCK = 1 << 18
_MAX_FIELD = 64
_PADDING = 2 * _MAX_FIELD
_LF, _CR, _ZERO = b"\n\r0"
_EACH_BYTE = np.uint64(0x0101010101010101)
_LOW_BITS = np.uint64(0x7F7F7F7F7F7F7F7F)
_GATHER_BITS = np.uint64(0x0102040810204080)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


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
            rows = _find_ends(data, words, stop, ord(separator), width, ends)
            if rows <= 0 or buffer.find(b'"', 0, stop) >= 0:
                return None
            for position, column in zip(positions, columns, strict=True):
                if not column.add(data, words, ends[position:], width, rows):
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

    def extend(self, rows: int) -> Array:
        start, self._used = self._used, self._used + rows
        if self._used > len(self._array):
            larger = np.empty(2 * self._used, self._array.dtype)
            larger[:start] = self._array[:start]
            self._array = larger
        return self._array[start : self._used]

    def finish(self) -> pa.Array:
        return to_arrow(self._array[: self._used])


class _Integers:
    def __init__(self, expected: int) -> None:
        self._values = _Growing(np.int64, expected)

    def add(self, data: Array, words: Array, ends: Codes, width: int, rows: int) -> bool:
        return _parse_integers(data, words, ends, width, self._values.extend(rows))

    def finish(self) -> pa.ChunkedArray:
        return pa.chunked_array([self._values.finish()])


class _Labels:
    """A hash table of fields, each kept as zero-padded words."""

    def __init__(self, expected: int) -> None:
        self._codes = _Growing(np.int32, expected)
        self._known = np.zeros((0, 1), np.uint64)
        self._slots = np.zeros(0, np.int32)
        self._count = 0

    def add(self, data: Array, words: Array, ends: Codes, width: int, rows: int) -> bool:
        fields = np.empty((rows, self._known.shape[1]), np.uint64)
        longest = _copy_fields(data, words, ends, width, fields)
        if longest > _MAX_FIELD:
            return False
        if longest > 8 * fields.shape[1]:
            self._rebuild(len(self._known), -(-longest // 8))
            return self.add(data, words, ends, width, rows)
        if self._count + rows > len(self._known):
            self._rebuild(1 << (self._count + rows).bit_length(), fields.shape[1])
        codes = self._codes.extend(rows)
        self._count = _look_up(fields, self._slots, self._known, self._count, codes)
        return True

    def finish(self) -> pa.ChunkedArray:
        padded = self._known[: self._count]
        kind = pa.binary(8 * padded.shape[1])
        labels = pa.Array.from_buffers(kind, len(padded), [None, pa.py_buffer(padded)])
        labels = pc.ascii_rtrim(labels.cast(pa.binary()).cast(pa.string()), "\0")
        codes = self._codes.finish()
        return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, labels, safe=False)])

    def _rebuild(self, capacity: int, words: int) -> None:
        old = np.pad(self._known[: self._count], ((0, 0), (0, words - self._known.shape[1])))
        self._known = np.zeros((capacity, words), np.uint64)
        self._slots = np.full(4 * capacity, -1, np.int32)
        _look_up(old, self._slots, self._known, 0, np.empty(len(old), np.int32))


@kernel(inline=True)
def _bits_of(word: np.uint64, byte: int) -> np.uint64:
    """One bit for each of a word's eight bytes, set where it equals `byte`."""
    differs = word ^ (_EACH_BYTE * np.uint64(byte))
    equal = ~(((differs & _LOW_BITS) + _LOW_BITS) | differs | _LOW_BITS)
    return ((equal >> np.uint64(7)) * _GATHER_BITS) >> np.uint64(56)


@kernel
def _find_ends(
    data: Array, words: Array, stop: int, separator: int, width: int, ends: Codes
) -> int:
    """Write where each field ends to `ends[1:]`. The number of rows, or -1 if they are ragged."""
    count = 0
    for base in range(0, stop, 64):
        found = np.uint64(0)
        for offset in range(0, 64, 8):
            word = words[np.uint64(base + offset)]
            found |= (_bits_of(word, separator) | _bits_of(word, _LF)) << np.uint64(offset)
        if stop - base < 64:
            found &= (np.uint64(1) << np.uint64(stop - base)) - np.uint64(1)
        while found:
            count += 1
            ends[np.uint64(count)] = base + np.int64(trailing_zeros(found))
            found &= found - np.uint64(1)
    lines = 0
    for index in range(1, count + 1):
        lines += data[np.uint32(ends[np.uint64(index)])] == _LF
    if lines * width != count:
        return -1
    for row in range(1, lines + 1):
        if data[ends[row * width]] != _LF:
            return -1
    return lines


@kernel(inline=True)
def _span(data: Array, ends: Codes, index: int) -> tuple[int, int]:
    """A field's start and length, without the carriage return of a Windows line."""
    start, end = ends[np.uint64(index)] + 1, ends[np.uint64(index + 1)]
    if end > start and data[np.uint64(end - 1)] == _CR:
        return start, end - start - 1
    return start, end - start


@kernel
def _copy_fields(data: Array, words: Array, ends: Codes, width: int, fields: Array) -> int:
    longest = 0
    for row in range(len(fields)):
        start, length = _span(data, ends, row * width)
        longest = max(longest, length)
        for part in range(fields.shape[1]):
            kept = _FIRST_BYTES[np.uint64(min(max(length - 8 * part, 0), 8))]
            fields[row, part] = words[np.uint64(start + 8 * part)] & kept
    return longest


@kernel
def _parse_integers(data: Array, words: Array, ends: Codes, width: int, values: Indices) -> bool:
    """False if a field is anything but the usual spelling of a whole number."""
    for row in range(len(values)):
        start, length = _span(data, ends, row * width)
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
def _look_up(fields: Array, slots: Codes, known: Array, count: int, codes: Codes) -> int:
    """Give each field its code, adding the new ones to `known`. Returns how many are known.

    The short first loops let the processor wait for many cache misses at once.
    """
    rows, parts = fields.shape
    mask = np.uint64(len(slots) - 1)
    homes = np.zeros(rows, np.uint64)
    for part in range(parts):
        for row in range(rows):
            mixed = (homes[row] ^ fields[row, part]) * _SCRAMBLE
            mixed = (mixed ^ (mixed >> np.uint64(32))) * _SCRAMBLE
            homes[row] = mixed ^ (mixed >> np.uint64(32))
    for row in range(rows):
        codes[row] = slots[homes[row] & mask]
    for part in range(parts):
        for row in range(rows):
            code = codes[row]
            codes[row] = code | -np.int32(known[np.uint32(max(code, 0)), part] != fields[row, part])
    for row in range(rows):
        slot = homes[row]
        while codes[row] < 0:
            code = slots[slot & mask]
            if code < 0:
                code = slots[slot & mask] = count
                count += 1
                for part in range(parts):
                    known[code, part] = fields[row, part]
            for part in range(parts):
                if known[code, part] != fields[row, part]:
                    break
            else:
                codes[row] = code
            slot += np.uint64(1)
    return count
