"""A compiled scanner for large text files in which every row is plain and regular.

It encodes each field where it lies, and so saves the copy that the parser of Arrow makes.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from cfmeta.arrays import Array, Codes, Indices
from cfmeta.datasets.buffers import GrowingIntegers
from cfmeta.datasets.formats.content import Content
from cfmeta.datasets.formats.dictionary import PADDING, Dictionary, word_view
from cfmeta.jit import kernel
from cfmeta.simd import intrinsic

_BLOCK = 1 << 18
_LF, _CR, _ZERO = b"\n\r0"
_EACH_BYTE = np.uint64(0x0101010101010101)


def scan(
    content: Content, separator: str, skip: int, sample: list[str], positions: Sequence[int]
) -> list[pa.ChunkedArray] | None:
    """Split and encode columns in one pass, or None unless every row is plain and regular.

    Args:
        skip: The lines above the data.
        sample: The fields of one row.
    """
    if any(re.search(r"\d:\d\d|\d{9}\.", sample[position]) for position in positions):
        return None  # Such times hardly repeat, so a dictionary of them would not pay.
    width = len(sample)
    expected = 2 * content.size() // (width + sum(map(len, sample)))
    columns = [
        _UnixTimes(np.int32, expected)
        if re.fullmatch(r"[1-9]\d{8,17}", sample[position])
        else Dictionary(expected)
        for position in positions
    ]
    buffer = bytearray(_BLOCK + PADDING)
    data = np.frombuffer(buffer, np.uint8)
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
                if not column.add(data, starts, lengths):
                    return None
            if size < _BLOCK:
                break
            held = size - stop
            buffer[:held] = buffer[stop:size]
    return [pa.chunked_array([column.finish()]) for column in columns]


class _UnixTimes(GrowingIntegers):
    def add(self, data: Array, starts: Array, lengths: Array) -> bool:
        values = np.empty(len(starts), np.int64)
        are_integers = _parse_integers(data, word_view(data), starts, lengths, values)
        if are_integers:
            self.append(values)
        return are_integers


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
