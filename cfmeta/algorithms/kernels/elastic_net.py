"""The elastic net of each item on all others, by coordinate descent."""

from functools import partial

import numpy as np

from cfmeta.algorithms.kernels.gram import Gram
from cfmeta.algorithms.kernels.neighbourhoods import Ranked, local_gram, solve_locally
from cfmeta.algorithms.kernels.overlaps import Similarity
from cfmeta.algorithms.kernels.sparse_rows import SPARSE, Addends, SparseRows, add_row
from cfmeta.algorithms.kernels.top_k import keep_largest
from cfmeta.arrays import Floats, Floats32, Indices, Unsigned
from cfmeta.jit import kernel, scratch
from cfmeta.simd import WIDTH, load, padded_zeros, store

# An item with at most this many neighbours, or with a sparse row, solves for them all at once.
_ADMIT_ALL = 200
_FIRST_ADMITTED = 80
_ROUGH = 0.2
_MAX_SWEEPS = 5000
_TARGETS_AT_ONCE = 128
# Many active items of few users are cheaper to follow through those users than by their overlaps.
_CELLS_PER_HOLDER = 16


def regress_all(
    gram: Gram, ridge: float, lasso: float, limit: int | None, tolerance: float
) -> SparseRows:
    """Each item's non-negative weights on the others, or on the `limit` that gain most at first."""
    n, lengths = len(gram.members), np.diff(gram.overlaps.starts)
    problem = Addends.of(gram.overlaps, marked=False), gram.diagonal + ridge, gram.holders
    settings = limit or 0, np.float32(lasso), np.float32(tolerance)

    def fill(first: int, found: SparseRows) -> None:
        _regress(*problem, *settings, padded_zeros(1, n), first, found)

    return SparseRows.in_blocks(fill, np.minimum(lengths, limit or n), n, _TARGETS_AT_ONCE)


def regress_locally(
    ranked: Ranked, ridges: Floats32, lasso: float | None, limit: int, tolerance: float
) -> SparseRows:
    """Each item's votes, from regressing every item on its `limit` nearest alone.

    Args:
        ridges: The penalty on each rank's weights.
        lasso: With None, there is none, and weights may be negative.
    """
    # Only an item without rows could have less, and it is nobody's neighbour.
    curvatures = np.maximum(ranked.squares + ridges, 1)
    similarity = Similarity.of(ranked.profiles, np.sqrt(curvatures))
    nearest = similarity.nearest(ranked.holders, np.ones(len(curvatures)), limit)
    settings = np.array([lasso or 0, -np.inf if lasso is None else 0, tolerance], np.float32)
    solve = partial(_regress_on_neighbours, curvatures, settings)
    weights = solve_locally(ranked, nearest, solve).matrix()
    weights.eliminate_zeros()
    votes = weights[np.argsort(ranked.items)].tocsc()[:, np.argsort(ranked.items)]
    return SparseRows.of(votes.indptr, votes.indices, votes.data, len(curvatures))


@kernel
def _regress_on_neighbours(
    curvatures: Floats32,
    settings: Floats32,
    members: SparseRows,
    offsets: Indices,
    cells: Floats32,
    first: int,
    stop: int,
) -> None:
    lasso, floor, tolerance = settings
    for target in range(first, stop):
        own = slice(members.starts[target], members.starts[target + 1])
        codes, weights = members.codes[own], members.values[own]
        size, place = len(codes), 0
        for other in range(size):
            place += codes[other] < target
        block = scratch.zeros((size + 1, (size // WIDTH + 1) * WIDTH), np.float32)
        local_gram(cells[offsets[target] :], codes, curvatures, block)
        for other in range(size):
            # The target is among its members, and must feel no pull.
            block[size, other + 1] = 0 if other == place else block[place, other + 1] - lasso
            block[other, place + 1] = other == place
            weights[other] = 0
        _descend(block, weights, floor, tolerance)


@kernel
def _regress(
    overlaps: Addends,
    curvatures: Floats32,
    holders: SparseRows,
    limit: int,
    lasso: np.float32,
    tolerance: np.float32,
    pull_row: Floats32,
    first: int,
    found: SparseRows,
) -> None:
    """For each target, solve on a small active set, then admit the items that want in.

    Overlaps and weights are never negative, so only the target's own neighbours can want in.
    `pull_row` is scratch space for their negative gradients.
    """
    rows, pulls, n = overlaps.rows, pull_row[0], len(curvatures)
    gains, wanting, keys = (
        scratch.empty(n, np.float32),
        scratch.empty(n, np.uint32),
        scratch.empty(n, np.int64),
    )
    # `places` numbers the active items from 1. Both are zero between targets.
    places, fitted = scratch.zeros(n, np.uint32), scratch.zeros(holders.width, np.float64)
    for target in range(first, first + len(found.starts) - 1):
        own, start = (
            slice(rows.starts[target], rows.starts[target + 1]),
            found.starts[target - first],
        )
        neighbours, shared_users = rows.codes[own], rows.values[own]
        active, weights = found.codes[start:], found.values[start:]
        at_once = limit > 0 or len(neighbours) <= _ADMIT_ALL or overlaps.slots[target] == SPARSE
        quota = limit or (len(neighbours) if at_once else _FIRST_ADMITTED)
        size, largest, settled, by_users = np.int64(0), np.float32(0), True, False
        for _ in range(_MAX_SWEEPS):
            for entry, code in enumerate(neighbours):
                pulls[code] = shared_users[entry] - lasso
            if by_users:
                _subtract_by_users(holders, neighbours, active[:size], weights, fitted, pulls)
            else:
                _subtract_rows(overlaps, active[:size], weights, pull_row)
            count = np.int64(0)
            for code in neighbours:
                pull, curvature = pulls[code], curvatures[code]
                gains[count], wanting[count] = pull * pull / curvature, code
                count += (pull > tolerance * largest * curvature) & (places[code] == 0)
            # A last few would cost a whole round each time, and get tiny weights.
            if settled and count <= 4 * tolerance * size:
                break
            # While many are waiting, a rough solution is enough to tell which.
            settled = bool(at_once or count <= quota)
            for place in range(keep_largest(gains, wanting, count, quota, keys)):
                active[size], weights[size] = wanting[place], 0
                size += 1
            entries = np.int64(0)
            for place in range(size):
                code = active[place]
                places[code] = place + 1
                entries += np.int64(holders.starts[code + 1] - holders.starts[code])
                gains[place] = pulls[code] - curvatures[code] * weights[place]
            precision = tolerance if settled else np.float32(_ROUGH)
            by_users = bool(size > _ADMIT_ALL and _CELLS_PER_HOLDER * entries < size * size)
            if by_users:
                largest = _descend_by_users(
                    holders, curvatures, active[:size], gains, weights, fitted, precision
                )
            else:
                block = _gather(overlaps, curvatures, active[:size], places)
                for place in range(size):
                    block[size, place + 1] = gains[place]
                largest = _descend(block, weights[:size], np.float32(0), precision)
            count, size = size, np.int64(0)
            for place in range(count):
                places[active[place]] = weights[place] > 0
                active[size], weights[size] = active[place], weights[place]
                size += weights[place] > 0
            if at_once:
                break
            quota = max(int(size), _FIRST_ADMITTED)
        for place in range(size):
            places[active[place]] = 0
        found.starts[target - first + 1] = start + size


@kernel
def _subtract_rows(overlaps: Addends, active: Unsigned, weights: Floats32, sums: Floats32) -> None:
    """`sums[0] -= weights @ overlaps[active]`. Memory serves four rows at once twice as fast."""
    slots, dense, place = overlaps.slots, overlaps.dense, 0
    while place < len(active):
        if place + 4 <= len(active):
            a, b = slots[active[place]], slots[active[place + 1]]
            c, d = slots[active[place + 2]], slots[active[place + 3]]
            if min(a, b, c, d) != SPARSE:
                of_a, of_b = -weights[place], -weights[place + 1]
                of_c, of_d = -weights[place + 2], -weights[place + 3]
                for column in range(0, dense.shape[1], WIDTH):
                    lanes = of_a * load(dense, a, column) + load(sums, 0, column)
                    lanes = of_b * load(dense, b, column) + lanes
                    lanes = of_c * load(dense, c, column) + lanes
                    store(sums, 0, column, of_d * load(dense, d, column) + lanes)
                place += 4
                continue
        add_row(overlaps, active[place], -weights[place], sums[0])
        place += 1


@kernel
def _gather(
    overlaps: Addends, curvatures: Floats32, active: Unsigned, places: Unsigned
) -> Floats32:
    """The active items' part of G + λI, from column 1 on; column 0 takes all other items.

    A spare last row is left for the negative gradient.
    """
    rows, size, one = overlaps.rows, np.uint64(len(active)), np.uint64(1)
    block = scratch.zeros((len(active) + 1, (len(active) // WIDTH + 1) * WIDTH), np.float32)
    # Dense rows miss the cache, so if all are dense, half is read and then mirrored.
    mirrored = True
    for code in active:
        mirrored &= overlaps.slots[code] != SPARSE
    for place, code in enumerate(active):
        slot = overlaps.slots[code]
        if slot == SPARSE:
            for entry in range(rows.starts[code], rows.starts[code + 1]):
                block[place, places[rows.codes[entry]]] = rows.values[entry]
        else:
            source, cells = overlaps.dense[slot], block[place, 1:]
            for other in range(np.uint64(place) if mirrored else size):
                cells[other] = source[active[other]]
        block[place, place + 1] = curvatures[code]
    if mirrored:
        for row in range(size):
            for other in range(row + one, size):
                block[row, other + one] = block[other, row + one]
    return block


@kernel
def _descend(
    block: Floats32, weights: Floats32, floor: np.float32, tolerance: np.float32
) -> np.float32:
    """Cyclic coordinate descent on weights of at least `floor`. Returns the largest weight."""
    last, largest = len(weights), np.float32(0)
    for _ in range(_MAX_SWEEPS):
        largest = longest_step = np.float32(0)
        for place in range(last):
            step = max(block[last, place + 1] / block[place, place + 1], floor - weights[place])
            if step != 0:
                weights[place] += step
                for column in range(0, block.shape[1], WIDTH):
                    slopes = load(block, last, column) - step * load(block, place, column)
                    store(block, last, column, slopes)
                longest_step = max(longest_step, abs(step))
            largest = max(largest, weights[place])
        if longest_step <= tolerance * largest:
            break
    return largest


@kernel(inline=True)
def _add_to_holders(holders: SparseRows, item: np.uint32, amount: float, fitted: Floats) -> None:
    for entry in range(holders.starts[item], holders.starts[item + 1]):
        fitted[holders.codes[entry]] += amount


@kernel(inline=True)
def _sum_of_holders(holders: SparseRows, item: np.uint32, fitted: Floats) -> float:
    total = 0.0
    for entry in range(holders.starts[item], holders.starts[item + 1]):
        total += fitted[holders.codes[entry]]
    return total


@kernel
def _clear(holders: SparseRows, active: Unsigned, fitted: Floats) -> None:
    for item in active:
        for entry in range(holders.starts[item], holders.starts[item + 1]):
            fitted[holders.codes[entry]] = 0


@kernel
def _subtract_by_users(
    holders: SparseRows,
    neighbours: Unsigned,
    active: Unsigned,
    weights: Floats32,
    fitted: Floats,
    pulls: Floats32,
) -> None:
    """As `_subtract_rows`, for the `neighbours` alone."""
    for place, item in enumerate(active):
        _add_to_holders(holders, item, float(weights[place]), fitted)
        pulls[item] += weights[place] * (holders.starts[item + 1] - holders.starts[item])
    for item in neighbours:
        pulls[item] -= _sum_of_holders(holders, item, fitted)
    _clear(holders, active, fitted)


@kernel
def _descend_by_users(
    holders: SparseRows,
    curvatures: Floats32,
    active: Unsigned,
    slopes: Floats32,
    weights: Floats32,
    fitted: Floats,
    tolerance: np.float32,
) -> np.float32:
    """The steps of `_descend`. `fitted` sums, for each user, how far their items' weights moved."""
    largest = np.float32(0)
    for _ in range(_MAX_SWEEPS):
        largest = longest_step = np.float32(0)
        for place, item in enumerate(active):
            slope = slopes[place] - _sum_of_holders(holders, item, fitted)
            step = max(np.float32(slope * (1 / curvatures[item])), -weights[place])
            if step != 0:
                weights[place] += step
                ridge = curvatures[item] - (holders.starts[item + 1] - holders.starts[item])
                slopes[place] -= step * ridge
                _add_to_holders(holders, item, float(step), fitted)
                longest_step = max(longest_step, abs(step))
            largest = max(largest, weights[place])
        if longest_step <= tolerance * largest:
            break
    _clear(holders, active, fitted)
    return largest
