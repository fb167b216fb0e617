"""Long arrays made a part at a time: in the processor's cache, and on every thread."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from cfmeta.arrays import Array
from cfmeta.threads import map_blocks

_ROWS_AT_ONCE = 1 << 16


def in_parts(compute: Callable[[slice], Array], length: int, dtype: DTypeLike) -> Array:
    """`compute(slice(0, length))`, where no row depends on another."""
    whole = np.empty(length, dtype)

    def fill(rows: slice) -> None:
        whole[rows] = compute(rows)

    map_blocks(fill, length, _ROWS_AT_ONCE)
    return whole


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
