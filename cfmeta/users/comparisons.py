"""One user's ratings against other users', at the cost of the ratings that they share."""

import numpy as np

from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Codes, Floats, Floats32, Indices, Unsigned
from cfmeta.jit import kernel


@kernel
def compare_with_all(
    profiles: SparseRows, raters: SparseRows, user: int, sums: Floats32
) -> tuple[Unsigned, Floats32, Floats32]:
    """The others who share items, how many, and the sum of the distances between deviations.

    `sums` is users × 2 zeros, and is left so.
    """
    met, size = np.empty(raters.width + 1, np.uint32), 0
    sums[user, 0] = 1
    for row in range(profiles.starts[user], profiles.starts[user + 1]):
        item, own = profiles.codes[row], profiles.values[row]
        for entry in range(raters.starts[item], raters.starts[item + 1]):
            other = met[np.uint64(size)] = raters.codes[entry]
            size += sums[other, 0] == 0
            sums[other, 0] += np.float32(1)
            sums[other, 1] += abs(raters.values[entry] - own)
    counts, distances = np.empty(size, np.float32), np.empty(size, np.float32)
    for place in range(size):
        counts[place], distances[place] = sums[met[place], 0], sums[met[place], 1]
        sums[met[place], 0] = sums[met[place], 1] = 0
    sums[user, 0] = sums[user, 1] = 0
    return met[:size], counts, distances


@kernel
def two_steps(profiles: SparseRows, raters: SparseRows, user: int, sums: Floats) -> Floats:
    """The positive chances of reaching each user by a random item and a random rater of it.

    `sums` is a zero for each user, and is left so.
    """
    met, size = np.empty(raters.width + 1, np.uint32), 0
    first, stop = profiles.starts[user], profiles.starts[user + 1]
    for row in range(first, stop):
        start, end = raters.starts[profiles.codes[row]], raters.starts[profiles.codes[row] + 1]
        chance = 1 / (end - start) / (stop - first)
        for entry in range(start, end):
            other = met[np.uint64(size)] = raters.codes[entry]
            size += sums[other] == 0
            sums[other] += chance
    chances = np.empty(size)
    for place in range(size):
        chances[place], sums[met[place]] = sums[met[place]], 0
    return chances


@kernel
def count_agreements(
    profiles: SparseRows, ratings: Floats, nearest: Codes, tolerance: float
) -> tuple[Indices, Indices]:
    """For each row: how many of the users whose neighbour its user is agree, and rated the item."""
    starts, items = profiles.starts, profiles.codes
    agreed, asked = np.zeros(len(ratings), np.int64), np.zeros(len(ratings), np.int64)
    own, latest = np.zeros(profiles.width), np.zeros(profiles.width, np.int64)
    for user in range(len(nearest)):
        for row in range(starts[user], starts[user + 1]):
            own[items[row]], latest[items[row]] = ratings[row], user + 1
        for neighbour in nearest[user]:
            if neighbour < 0:
                break
            for row in range(starts[neighbour], starts[neighbour + 1]):
                if latest[items[row]] == user + 1:
                    agreed[row] += abs(own[items[row]] - ratings[row]) <= tolerance
                    asked[row] += 1
    return agreed, asked
