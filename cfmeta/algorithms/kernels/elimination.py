"""The sparse first part of a Cholesky factorisation.

A row with few neighbours costs far less to eliminate alone than as part of a dense matrix,
whose cost is cubic. Such rows go first, and leave a dense core. On 7,000 to 10,000 items of
sparse data, inverting takes 1.5 to 4 times less than LAPACK alone; on dense data, the same.
"""

from typing import NamedTuple

import numpy as np

from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Array, Floats32, Indices, Unsigned
from cfmeta.jit import kernel, scratch
from cfmeta.simd import count_bits

# A row is eliminated alone while it touches at most this share of the remaining rows.
_SPARSE_SHARE = 0.25


class Elimination(NamedTuple):
    """The reordered matrix as L · blockdiag(pivots, core) · Lᵀ, with ones on L's diagonal."""

    positions: Unsigned
    """Where each row of the matrix went."""
    steps: SparseRows
    """Row `k` is minus the part of L's column `k` below the diagonal."""
    pivots: Floats32
    core: Floats32
    """Only the upper triangle is filled."""


def eliminate(overlaps: SparseRows, diagonal: Floats32, multiple: int) -> Elimination:
    """Eliminate a multiple of `multiple` rows of a symmetric positive definite matrix."""
    n = overlaps.width
    order, degrees = np.empty(n, np.uint32), np.empty(n, np.int64)
    links = np.zeros((n, -(-n // 64)), np.uint64)
    count = _order_by_degree(overlaps, links, order, degrees) // multiple * multiple
    order[count:] = np.setdiff1d(np.arange(n), order[:count])
    result = Elimination(
        np.argsort(order).astype(np.uint32),
        SparseRows.with_room(count, int(degrees[:count].sum()), n),
        np.empty(count, np.float32),
        np.zeros((n - count, n - count), np.float32),
    )
    _factorise(overlaps, diagonal, order, result)
    return result


@kernel
def _order_by_degree(overlaps: SparseRows, links: Array, order: Unsigned, degrees: Indices) -> int:
    """Minimum-degree order on bit sets. Returns how many rows are worth eliminating."""
    n, words = links.shape
    one = np.uint64(1)
    # A row links to itself, so degrees count one too many.
    current = scratch.empty(n, np.int64)
    for row in range(n):
        links[row, row >> 6] = one << np.uint64(row & 63)
        for entry in range(overlaps.starts[row], overlaps.starts[row + 1]):
            code = overlaps.codes[entry]
            links[row, code >> 6] |= one << np.uint64(code & 63)
        current[row] = overlaps.starts[row + 1] - overlaps.starts[row] + 1
    for step in range(n):
        least = (n + 1) << 32
        for row in range(n):
            least = min(least, current[row] << 32 | row)
        pivot, degree = least & 0xFFFFFFFF, least >> 32
        if degree > _SPARSE_SHARE * (n - step):
            return step
        order[step], degrees[step], current[pivot] = pivot, degree, n + 1
        own_bit = one << np.uint64(pivot & 63)
        links[pivot, pivot >> 6] ^= own_bit
        for word in range(words):
            remaining = links[pivot, word]
            while remaining:
                row = 64 * word + count_bits(~remaining & remaining - one)
                remaining &= remaining - one
                links[row, pivot >> 6] ^= own_bit
                target, source, degree = links[row], links[pivot], 0
                for column in range(words):
                    target[column] |= source[column]
                    degree += count_bits(target[column])
                current[row] = degree
    return len(order)


@kernel
def _factorise(
    overlaps: SparseRows, diagonal: Floats32, order: Unsigned, result: Elimination
) -> None:
    """Left-looking: each row gathers the updates of the earlier steps that touch it."""
    positions, steps, pivots, core = result
    n, count = len(order), len(pivots)
    work = scratch.zeros(n, np.float32)
    # Each step's first entry that is not yet used, and the row that it belongs to.
    cursors, next_rows = scratch.zeros(count, np.uint32), scratch.zeros(count, np.uint32)
    for row in range(n):
        source = order[row]
        for entry in range(overlaps.starts[source], overlaps.starts[source + 1]):
            work[positions[overlaps.codes[entry]]] = overlaps.values[entry]
        work[row] = diagonal[source]
        for step in range(min(row, count)):
            if next_rows[step] == row:
                first, stop = cursors[step], steps.starts[step + 1]
                weight = steps.values[first] * pivots[step]
                for entry in range(first, stop):
                    work[steps.codes[entry]] -= weight * steps.values[entry]
                cursors[step] = first + 1
                next_rows[step] = steps.codes[first + 1] if first + 1 < stop else 0
        tail = work[row:]
        if row < count:
            pivots[row] = tail[0]
            cursors[row] = end = np.int64(steps.starts[row])
            for offset in range(1, len(tail)):
                if tail[offset] != 0:
                    steps.codes[end], steps.values[end] = row + offset, -tail[offset] / tail[0]
                    end += 1
            steps.starts[row + 1] = end
            next_rows[row] = steps.codes[cursors[row]] if end > cursors[row] else 0
        else:
            target = core[row - count, row - count :]
            for offset in range(len(tail)):
                target[offset] = tail[offset]
        for offset in range(len(tail)):
            tail[offset] = 0
