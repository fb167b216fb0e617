"""Long arrays made a part at a time: in the processor's cache, and on every thread."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from cfmeta.arrays import Array, Codes, Indices
from cfmeta.threads import map_blocks

_ROWS_AT_ONCE = 1 << 16


def in_parts(compute: Callable[[slice], Array], length: int, dtype: DTypeLike) -> Array:
    """`compute(slice(0, length))`, where no row depends on another."""
    whole = np.empty(length, dtype)

    def fill(rows: slice) -> None:
        whole[rows] = compute(rows)

    map_blocks(fill, length, _ROWS_AT_ONCE)
    return whole


def count_codes(codes: Codes, size: int) -> Indices:
    """How often each of `range(size)` occurs."""
    step = max(4 * _ROWS_AT_ONCE, 2 * size)
    parts = map_blocks(lambda rows: np.bincount(codes[rows], minlength=size), len(codes), step)
    return sum(parts, np.zeros(size, np.int64))


def distinct_codes(codes: Codes) -> Codes:
    """`np.unique`, by counting, which is far quicker."""
    return np.flatnonzero(np.bincount(codes)).astype(np.int32)


def gather(values: Array, positions: Array) -> Array:
    """`values[positions]`."""
    if len(positions) <= _ROWS_AT_ONCE:
        return np.asarray(values[positions])
    # NumPy is far slower with narrower positions.
    return in_parts(
        lambda rows: values[positions[rows].astype(np.intp, copy=False)],
        len(positions),
        values.dtype,
    )
