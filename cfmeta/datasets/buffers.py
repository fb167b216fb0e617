"""Between Arrow and NumPy. pyarrow's own conversions import pandas, which outlasts most reads."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.arrays import Array, Codes, Mask

BULK_ROWS = 3_000_000
"""From this many rows, compiled code saves more time than it takes to load."""

_BLOCK_ROWS = 1 << 15


class GrowingIntegers:
    """An array that widens as its values need. Memory that is never written costs nothing."""

    def __init__(self, kind: type, expected: int) -> None:
        self._array: Array = np.empty(expected, kind)
        self._used = 0

    def append(self, values: Array) -> None:
        start, self._used = self._used, self._used + len(values)
        kind = self._array.dtype
        if values.dtype != kind:
            kind = np.promote_types(kind, np.min_scalar_type(min(values.min(), -1 - values.max())))
        if self._used > len(self._array) or kind != self._array.dtype:
            larger = np.empty(max(4 * self._used, len(self._array)), kind)
            larger[:start] = self._array[:start]
            self._array = larger
        self._array[start : self._used] = values

    def finish(self) -> pa.Array:
        return to_arrow(self._array[: self._used])


def to_numpy(column: pa.Array | pa.ChunkedArray, dtype: type | None = None) -> Array:
    """A writable copy of numbers that hold no nulls."""
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return np.concatenate(
        [np.from_dlpack(chunk) for chunk in chunks or [column.combine_chunks()]], dtype=dtype
    )


def view(column: pa.ChunkedArray) -> Array:
    """Numbers that hold no nulls, uncopied if they lie in one piece. Not to be written to."""
    return np.from_dlpack(column.chunk(0)) if column.num_chunks == 1 else to_numpy(column)


def look_up(table: Array, codes: Codes) -> Array:
    """`table[codes]`, which NumPy is several times slower at when the codes are int32."""
    found = np.empty(len(codes), table.dtype)
    for block in blocks(len(codes)):
        np.take(table, codes[block], out=found[block], mode="clip")
    return found


def occurring(codes: Codes, size: int) -> Mask:
    """Which of the codes below `size` occur."""
    found = np.zeros(size, np.bool_)
    for block in blocks(len(codes)):
        found[codes[block].astype(np.intp)] = True
    return found


def blocks(rows: int) -> Iterator[slice]:
    """Runs of rows whose temporary arrays stay in the processor's cache."""
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS))


def to_mask(column: pa.Array | pa.ChunkedArray) -> Mask:
    """Where a boolean column is true; a null is not."""
    return to_numpy(pc.and_kleene(column, column.is_valid()).cast(pa.uint8())).view(np.bool_)


def to_floats(column: pa.Array | pa.ChunkedArray) -> Array:
    """Any numbers as float64, with NaN for null."""
    if not column.null_count and pa.types.is_integer(column.type):
        return to_numpy(column, np.float64)
    column = column.cast(pa.float64(), safe=False)
    if not column.null_count:
        return to_numpy(column)
    numbers = np.full(len(column), np.nan)
    numbers[to_mask(column.is_valid())] = to_numpy(column.drop_null())
    return numbers


def to_arrow(array: Array) -> pa.Array:
    if array.dtype == np.bool_:
        return to_arrow(array.view(np.uint8)).cast(pa.bool_())
    data = pa.py_buffer(np.ascontiguousarray(array))
    return pa.Array.from_buffers(pa.from_numpy_dtype(array.dtype), len(array), [None, data])


def matches(texts: pa.Array, pattern: str) -> Mask:
    """Which texts match a regular expression from start to end, in any case."""
    return to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$", ignore_case=True))


def text_bytes(texts: pa.Array) -> tuple[Array, Array]:
    """The bytes behind some texts, uncopied, and where each text starts and the last ends."""
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int32)
    return np.frombuffer(data, np.uint8), starts[texts.offset : texts.offset + len(texts) + 1]
