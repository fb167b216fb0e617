"""Sparse linear item-item regression (Ning and Karypis, 2011)."""

import numpy as np
from pydantic import Field
from scipy.sparse import csc_array

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.algorithms.gram import item_gram
from cfmeta.algorithms.overlaps import overlap_cost
from cfmeta.algorithms.sparse_rows import Addends, ProductModel, SparseRows, Unsigned, add_row
from cfmeta.algorithms.top_k import keep_largest
from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel

_FIRST_ADMITTED = 48
_MAX_SWEEPS = 500


class SLIM(Algorithm):
    """Each item j minimises ½‖x_j − Xw‖² + ½λ‖w‖² + μ‖w‖₁, with w ≥ 0 and w_j = 0."""

    regularisation: float = Field(200.0, ge=0, le=1e9)
    """λ, the ridge penalty."""
    sparsity: float = Field(0.5, ge=0, le=1e9)
    """μ, the lasso penalty. Items that share at most this many users get no weight."""
    tolerance: float = Field(1e-4, ge=1e-7, le=0.1)
    """Descent stops once no weight would move by more than this share of the largest."""
    max_items: int = Field(10_000, ge=1, le=60_000)
    """Only this many of the most popular items are modelled."""

    def fit(self, train: Interactions, seed: int) -> Model:
        gram = item_gram(train, self.max_items)
        overlaps, curvatures = Addends.of(gram.overlaps), gram.diagonal + self.regularisation
        sparsity, tolerance = np.float32(self.sparsity), np.float32(self.tolerance)
        columns = [
            _regress(overlaps, curvatures, np.uint32(target), sparsity, tolerance)
            for target in range(len(gram.members))
        ]
        lengths = np.zeros(train.n_items + 1, np.int64)
        lengths[gram.members + 1] = [len(codes) for codes, _ in columns]
        codes, weights = (np.concatenate(parts) for parts in zip(*columns, strict=True))
        parts = (weights, gram.members[codes], np.cumsum(lengths))
        matrix = csc_array(parts, shape=(train.n_items, train.n_items)).tocsr()
        votes = SparseRows.of(matrix.indptr, matrix.indices, matrix.data, train.n_items)
        return ProductModel(SparseRows.ones(train), Addends.of(votes), gram.note)

    def cost(self, size: Size) -> Cost:
        n = min(size.items, self.max_items)
        gram = overlap_cost(n, size.users, size.rows, n)
        return Cost(15 * gram.seconds + 1e-8 * n**2, gram.bytes + 10_000 * n)


@kernel
def _regress(
    overlaps: Addends,
    curvatures: Floats32,
    target: np.uint32,
    sparsity: np.float32,
    tolerance: np.float32,
) -> tuple[Unsigned, Floats32]:
    """One item's weights: solve on a small active set, then admit the items that want in.

    Overlaps and weights are never negative, so only the target's own neighbours can want in.
    """
    rows, n = overlaps.rows, len(curvatures)
    first, stop = rows.starts[target], rows.starts[target + 1]
    room = np.int64(stop - first)
    gains, wanting = np.empty(room, np.float32), np.empty(room, np.uint32)
    active, weights = np.empty(room, np.uint32), np.empty(room, np.float32)
    keys, slopes = np.empty(room, np.int64), np.empty(room, np.float32)
    # The negative gradient, less the penalty, of items that have no weight.
    pulls, places = np.empty(n, np.float32), np.zeros(n, np.int32)
    size, largest, settled = 0, np.float32(0), True
    for _ in range(_MAX_SWEEPS):
        for item in range(n):
            pulls[item] = -sparsity
        add_row(overlaps, target, np.float32(1), pulls)
        for place in range(size):
            add_row(overlaps, active[place], -weights[place], pulls)
        count = 0
        for entry in range(first, stop):
            code = rows.codes[entry]
            pull, curvature = pulls[code], curvatures[code]
            gains[count], wanting[count] = pull * pull / curvature, code
            count += (pull > tolerance * largest * curvature) & (places[code] == 0)
        if count == 0 and settled:
            break
        quota = max(size, _FIRST_ADMITTED)
        # While more are waiting, a rough solution is enough to tell which.
        settled = count <= quota // 4
        for place in range(keep_largest(gains, wanting, count, quota, keys)):
            active[size], weights[size] = wanting[place], 0
            size += 1
        for place in range(size):
            code = active[place]
            places[code] = place + 1
            slopes[place] = pulls[code] - curvatures[code] * weights[place]
        block = _gather(overlaps, curvatures, active[:size], places)
        goal = tolerance if settled else max(tolerance, np.float32(0.02))
        largest = _descend(block, slopes[:size], weights, goal)
        count, size = size, 0
        for place in range(count):
            places[active[place]] = weights[place] > 0
            active[size], weights[size] = active[place], weights[place]
            size += weights[place] > 0
    return active[:size].copy(), weights[:size].copy()


@kernel
def _gather(overlaps: Addends, curvatures: Floats32, active: Unsigned, places: Codes) -> Floats32:
    """The active items' part of G + λI, from column 1 on; column 0 takes all other items."""
    rows = overlaps.rows
    block = np.zeros((len(active), len(active) + 1), np.float32)
    for place, code in enumerate(active):
        slot = overlaps.slots[code]
        if slot >= 0:
            for other in range(len(active)):
                block[place, other + 1] = overlaps.dense[slot, active[other]]
        else:
            for entry in range(rows.starts[code], rows.starts[code + 1]):
                block[place, np.uint32(places[rows.codes[entry]])] = rows.values[entry]
        block[place, place + 1] = curvatures[code]
    return block


@kernel
def _descend(
    block: Floats32, slopes: Floats32, weights: Floats32, tolerance: np.float32
) -> np.float32:
    """Cyclic coordinate descent. Returns the largest weight."""
    largest = np.float32(0)
    for _ in range(_MAX_SWEEPS):
        largest = longest_step = np.float32(0)
        for place in range(len(slopes)):
            step = max(slopes[place] / block[place, place + 1], -weights[place])
            if step != 0:
                weights[place] += step
                for other in range(len(slopes)):
                    slopes[other] -= step * block[place, other + 1]
                longest_step = max(longest_step, abs(step))
            largest = max(largest, weights[place])
        if longest_step <= tolerance * largest:
            break
    return largest
