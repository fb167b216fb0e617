"""The elastic net of each item on all others, through the users' residuals instead of XᵀX.

Each lane of a vector has a target of its own, so one pass over the rows serves `WIDTH` of them.
Where items have few users, that is less to read than their rows of the Gram matrix.
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Floats32, Unsigned
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, maximum, padded_zeros, splat, store, total
from cfmeta.threads import map_blocks

# Items overlap, so whole steps overshoot, and later sweeps would have to take them back.
_DAMPING = np.float32(0.6)
# Rounding in the residuals must not give a weight to an item that shares no user.
_LEAST_LASSO = 1e-5
_MAX_SWEEPS = 5000
_TARGETS_AT_ONCE = 8 * WIDTH


def regress_by_residuals(
    holders: SparseRows, ridge: float, lasso: float, tolerance: float
) -> SparseRows:
    """Each item's non-negative weights on the others. It is fastest with popular items first."""
    n = len(holders.starts) - 1
    settings = np.array([ridge, max(lasso, _LEAST_LASSO), tolerance], np.float32)

    def solve(targets: slice) -> csr_array:
        count = targets.stop - targets.start
        found = SparseRows.with_room(count, count * n, n)
        scratch = padded_zeros(holders.width, WIDTH), padded_zeros(n + 1, WIDTH)
        _regress(holders, settings, *scratch, np.empty(n, np.uint32), targets.start, found)
        return found.trimmed().matrix().copy()

    whole = vstack(map_blocks(solve, n, _TARGETS_AT_ONCE), "csr")
    return SparseRows.of(whole.indptr, whole.indices, whole.data, n)


@kernel
def _regress(
    holders: SparseRows,
    settings: Floats32,
    residuals: Floats32,
    weights: Floats32,
    active: Unsigned,
    first: int,
    found: SparseRows,
) -> None:
    height, end = len(found.starts) - 1, np.uint64(0)
    for row in range(0, height, WIDTH):
        lanes = min(WIDTH, height - row)
        for table in (residuals, weights):
            for place in range(len(table)):
                store(table, place, 0, splat(0))
        for lane in range(lanes):
            target = first + row + lane
            for entry in range(holders.starts[target], holders.starts[target + 1]):
                residuals[holders.codes[entry], lane] = 1
        size = _descend(holders, settings, residuals, weights, active, first + row)
        for lane in range(lanes):
            for place in range(size):
                item = active[place]
                found.codes[end], found.values[end] = item, weights[item, lane]
                end += np.uint64(weights[item, lane] > 0)
            found.starts[row + lane + 1] = end


@kernel
def _descend(
    holders: SparseRows,
    settings: Floats32,
    residuals: Floats32,
    weights: Floats32,
    active: Unsigned,
    first: int,
) -> int:
    """Sweep all items, then those with a weight until they settle, and so on in turn.

    Lists the latter in `active`, and returns their number. The last row of `weights` is scratch.
    """
    ridge, lasso, tolerance = settings[0], settings[1], settings[2]
    users, n, zero, one = holders.codes, len(active), splat(0), np.uint64(1)
    size, is_whole = n, True
    for _ in range(_MAX_SWEEPS):
        largest = longest_squared = zero
        count, size = n if is_whole else size, 0
        for place in range(count):
            item = np.uint32(place) if is_whole else active[place]
            start, stop = np.uint64(holders.starts[item]), np.uint64(holders.starts[item + 1])
            weight = load(weights, item, 0)
            # Two sums, so that neither waits for the other.
            pull, more, entry = zero - lasso - ridge * weight, zero, start
            while entry + one < stop:
                pull += load(residuals, users[entry], 0)
                more += load(residuals, users[entry + one], 0)
                entry += one + one
            if entry < stop:
                pull += load(residuals, users[entry], 0)
            rate = _DAMPING / max(np.float32(stop - start) + ridge, np.float32(1))
            step = maximum(rate * (pull + more), zero - weight)
            if first <= item < first + WIDTH:  # A target has no weight on itself.
                store(weights, n, 0, step)
                weights[n, item - first] = 0
                step = load(weights, n, 0)
            if total(step * step + weight) > 0:
                store(weights, item, 0, weight + step)
                largest = maximum(largest, weight + step)
                longest_squared = maximum(longest_squared, step * step)
                for own in range(start, stop):
                    store(residuals, users[own], 0, load(residuals, users[own], 0) - step)
                active[size] = item
                size += 1
        allowed = tolerance * largest
        settled = total(maximum(longest_squared - allowed * allowed, zero)) == 0
        if settled and is_whole:
            break
        is_whole = settled
    return size
