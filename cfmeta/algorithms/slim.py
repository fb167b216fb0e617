"""Sparse linear item-item regression (Ning and Karypis, 2011)."""

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.algorithms.gram import item_gram
from cfmeta.algorithms.overlaps import overlap_cost
from cfmeta.algorithms.sparse_rows import (
    SPARSE,
    Addends,
    ProductModel,
    SparseRows,
    Unsigned,
    add_row,
)
from cfmeta.algorithms.top_k import keep_largest
from cfmeta.arrays import Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, store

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
        scratch = np.zeros_like(curvatures), np.zeros(len(curvatures), np.uint32)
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
    pulls: Floats32,
    places: Unsigned,
) -> tuple[Unsigned, Floats32]:
    """One item's weights: solve on a small active set, then admit the items that want in.

    Overlaps and weights are never negative, so only the target's own neighbours can want in.
    With a `limit` above 0, only that many are admitted, once.
    `pulls` is scratch space for their negative gradients. `places` numbers the active items
    from 1, and is zero before and after.
    """
    rows = overlaps.rows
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
        for place in range(size):
            add_row(overlaps, active[place], -weights[place], pulls)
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
def _gather(
    overlaps: Addends, curvatures: Floats32, active: Unsigned, places: Unsigned
) -> Floats32:
    """The active items' part of G + λI, from column 1 on; column 0 takes all other items.

    A spare last row is left for the negative gradient.
    """
    rows = overlaps.rows
    block = np.zeros((len(active) + 1, (len(active) // WIDTH + 1) * WIDTH), np.float32)
    for place, code in enumerate(active):
        slot = overlaps.slots[code]
        if slot == SPARSE:
            for entry in range(rows.starts[code], rows.starts[code + 1]):
                block[place, places[rows.codes[entry]]] = rows.values[entry]
        else:
            for other in range(len(active)):
                block[place, other + 1] = overlaps.dense[slot, active[other]]
        block[place, place + 1] = curvatures[code]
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
