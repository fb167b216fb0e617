"""The largest positive values of a list, without sorting. The lower code wins a tie."""

from typing import Any

import numpy as np

from cfmeta.arrays import Floats32, Indices, Unsigned, Whole
from cfmeta.jit import kernel
from cfmeta.simd import reinterpret

_LAST_CODE = 0xFFFFFFFF
# Eight find the exponent, and the others a floor within 2%.
_HALVINGS = 14


@kernel
def keep_largest(values: Floats32, codes: Unsigned, size: Whole, k: Whole, keys: Indices) -> Any:
    """Move the `k` largest positive of the first `size` values, and their codes, to the front.

    Returns how many there are; their order is arbitrary. `keys` is scratch space for `size`.
    """
    # Positive floats sort as their bits do, so one integer holds the value and the tie-break.
    floor, kept = 1, np.int64(0)
    for place in range(size):
        bits = reinterpret(values[place])
        if bits >= floor:
            keys[kept] = np.int64(bits) << 32 | _LAST_CODE - np.int64(codes[place])
            kept += 1
            if kept == 2 * k + 32:
                floor, kept = _partition(keys, kept, k) >> 32, np.int64(k)
    if kept > k:
        _partition(keys, kept, k)
        kept = np.int64(k)
    for place in range(kept):
        values[place] = reinterpret(np.int32(keys[place] >> 32))
        codes[place] = _LAST_CODE - (keys[place] & _LAST_CODE)
    return kept


@kernel
def shortlist(values: Floats32, codes: Unsigned, size: Whole, k: Whole, maxima: Indices) -> Any:
    """As `keep_largest`, but keeping a few too many, in their order. It takes no branches.

    The values are dealt into groups. If `k` of the groups' maxima reach a floor, so do `k` values.
    """
    groups, floor, ceiling = min(size, 4 * k + 64), 1, 1 << 31
    if size > 2 * k:
        for group in range(groups):
            maxima[group] = 0
        for first in range(0, size, groups):
            for group in range(min(groups, size - first)):
                maxima[group] = max(maxima[group], reinterpret(values[np.uint64(first + group)]))
        for _ in range(_HALVINGS):
            middle, count = (floor + ceiling) // 2, 0
            for group in range(groups):
                count += maxima[group] >= middle
            floor, ceiling = (middle, ceiling) if count >= k else (floor, middle)
    kept = np.uint64(0)
    for place in range(size):
        value = values[place]
        values[kept], codes[kept] = value, codes[place]
        kept += np.uint64(reinterpret(value) >= floor)
    return np.int64(kept)


@kernel
def _partition(keys: Indices, size: Whole, k: Whole) -> int:
    """Quickselect on distinct keys: put the `k` largest first and return the least of them."""
    low, high = 0, size - 1
    while low < high:
        middle = (low + high) // 2
        pivot = keys[middle]
        keys[middle] = keys[high]
        split = low
        # Swapping every time leaves no branch to mispredict.
        for place in range(np.uint64(low), np.uint64(high)):
            key = keys[place]
            keys[place] = keys[np.uint64(split)]
            keys[np.uint64(split)] = key
            split += key > pivot
        keys[high] = keys[split]
        keys[split] = pivot
        if split >= k - 1:
            high = split - 1
        if split <= k - 1:
            low = split + 1
    least: int = keys[k - 1]
    return least
