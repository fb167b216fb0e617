"""Sparse linear item-item regression (Ning and Karypis, 2011)."""

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.algorithms.kernels.gram import item_gram
from cfmeta.algorithms.kernels.overlaps import overlap_cost
from cfmeta.algorithms.kernels.sparse_rows import SPARSE, Addends, SparseRows, Unsigned, add_row
from cfmeta.algorithms.kernels.top_k import keep_largest
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.arrays import Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, padded_zeros, store

# An item with at most this many neighbours, or with a sparse row, solves for them all at once.
_ADMIT_ALL = 200
_FIRST_ADMITTED = 80
_ROUGH = 0.2
_MAX_SWEEPS = 5000


class SLIM(Algorithm):
    """Each item j minimises ½‖x_j − Xw‖² + ½λ‖w‖² + μ‖w‖₁, with w ≥ 0 and w_j = 0."""

    regularisation: float = Field(50.0, ge=0, le=1e9)
    """λ, the ridge penalty."""
    sparsity: float = Field(0.5, ge=0, le=1e9)
    """μ, the lasso penalty. Items that share at most this many users get no weight."""
    neighbours: int | None = Field(None, ge=1, le=60_000)
    """Only this many of an item's most similar items may get weights, which bounds the time."""
    tolerance: float = Field(0.03, ge=1e-7, le=0.1)
    """Descent stops once weights move by less than this share of the largest."""
    max_items: int = Field(10_000, ge=1, le=60_000)
    """Only this many of the most popular items are modelled."""

    def fit(self, train: Interactions, seed: int) -> Model:
        gram = item_gram(train, self.max_items)
        overlaps, curvatures = Addends.of(gram.overlaps), gram.diagonal + self.regularisation
        sparsity, tolerance = np.float32(self.sparsity), np.float32(self.tolerance)
        scratch = padded_zeros(1, len(curvatures)), np.zeros(len(curvatures), np.uint32)
        limit = self.neighbours or 0
        columns = [
            _regress(overlaps, curvatures, np.uint32(target), limit, sparsity, tolerance, *scratch)
            for target in range(len(gram.members))
        ]
        lengths = np.zeros(train.n_items + 1, np.int64)
        lengths[gram.members + 1] = [len(codes) for codes, _ in columns]
        codes, weights = (np.concatenate(parts) for parts in zip(*columns, strict=True))
        votes = SparseRows.of(np.cumsum(lengths), gram.members[codes], weights, train.n_items)
        return ProductModel(SparseRows.ones(train), Addends.of(votes.transposed()), gram.note)

    def cost(self, size: Size) -> Cost:
        n = min(size.items, self.max_items)
        gram = overlap_cost(n, size.users, size.rows, n)
        return Cost(5 * gram.seconds + 1e-4 * n, gram.bytes + 10_000 * n)


@kernel
def _regress(
    overlaps: Addends,
    curvatures: Floats32,
    target: np.uint32,
    limit: int,
    sparsity: np.float32,
    tolerance: np.float32,
    pull_row: Floats32,
    places: Unsigned,
) -> tuple[Unsigned, Floats32]:
    """One item's weights: solve on a small active set, then admit the items that want in.

    Overlaps and weights are never negative, so only the target's own neighbours can want in.
    With a `limit` above 0, only that many are admitted, once.
    `pull_row` is scratch space for their negative gradients. `places` numbers the active items
    from 1, and is zero before and after.
    """
    rows, pulls = overlaps.rows, pull_row[0]
    first, stop = rows.starts[target], rows.starts[target + 1]
    neighbours, shared_users = rows.codes[first:stop], rows.values[first:stop]
    room = len(neighbours)
    gains, wanting = np.empty(room, np.float32), np.empty(room, np.uint32)
    active, weights = np.empty(room, np.uint32), np.empty(room, np.float32)
    at_once = room <= _ADMIT_ALL or overlaps.slots[target] == SPARSE
    keys, quota = np.empty(room, np.int64), room if at_once else _FIRST_ADMITTED
    if limit:
        at_once, quota = True, limit
    size, largest, settled = np.int64(0), np.float32(0), True
    for _ in range(_MAX_SWEEPS):
        for entry in range(room):
            pulls[neighbours[entry]] = shared_users[entry] - sparsity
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
        for place in range(size):
            places[active[place]] = place + 1
        block = _gather(overlaps, curvatures, active[:size], places)
        for place in range(size):
            block[size, place + 1] = (
                pulls[active[place]] - curvatures[active[place]] * weights[place]
            )
        largest = _descend(block, weights[:size], tolerance if settled else np.float32(_ROUGH))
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
    return active[:size].copy(), weights[:size].copy()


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
    block = np.zeros((len(active) + 1, (len(active) // WIDTH + 1) * WIDTH), np.float32)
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
def _descend(block: Floats32, weights: Floats32, tolerance: np.float32) -> np.float32:
    """Cyclic coordinate descent. Returns the largest weight."""
    last, largest = len(weights), np.float32(0)
    for _ in range(_MAX_SWEEPS):
        largest = longest_step = np.float32(0)
        for place in range(last):
            step = max(block[last, place + 1] / block[place, place + 1], -weights[place])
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
