"""The one order of a user's candidates: by score, then the unscored by popularity, ties by lot.

An item's place is decided by two 32-bit integers. Its *key* orders like its score, and lies
below every score if there is none. Its *lot* is pseudo-random and differs between any two
items of a user. Masses of ties therefore cost no more than distinct scores.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cfmeta.arrays import Codes, Floats32, Indices, Mask
from cfmeta.errors import Diverged
from cfmeta.jit import kernel, scratch
from cfmeta.seeds import derive_seed

HIDDEN = -(2**31)
"""The key of an item that is no candidate."""
_INFINITY = 0x7F800000
_MAGNITUDE = 0x7FFFFFFF
# Keys and salts of this many items stay in the first-level cache while targets take turns.
_CHUNK = 2048
# From here on, one binary search an item beats one vector pass a target.
_MANY_TARGETS = 256


@dataclass(frozen=True, eq=False)
class Order:
    """All that decides a ranking, apart from the scores."""

    fallbacks: Codes
    """The key of each item when it has no score."""
    item_salts: Codes
    user_salts: Codes
    """Two numbers a user, which turn the items' salts into that user's lots."""

    @classmethod
    def draw(cls, popularity: Indices, n_users: int, seed: int) -> Self:
        random = np.random.default_rng(derive_seed(seed, "ties"))
        levels = np.minimum(popularity, -_INFINITY - HIDDEN - 2)
        item_salts = random.choice(2**32, len(popularity), replace=False) + HIDDEN
        user_salts = random.integers(HIDDEN, 2**31, (n_users, 2), np.int32) | np.int32(1)
        return cls((HIDDEN + 1 + levels).astype(np.int32), item_salts.astype(np.int32), user_salts)

    def fallbacks_among(self, candidates: Mask) -> Codes:
        return np.where(candidates, self.fallbacks, np.int32(HIDDEN))


def scores_of_keys(keys: Codes) -> Floats32:
    """The scores that keys stand for; NaN for fallbacks."""
    magnitudes = np.abs(keys).view(np.float32)
    return np.where(keys < -_INFINITY, np.float32(np.nan), np.copysign(magnitudes, keys, dtype="f"))


@kernel(inline=True)
def key_of(bits: Any, fallback: Any) -> Any:
    """The key of a score, given as its float32 bits."""
    magnitude = np.int32(bits & _MAGNITUDE)
    key = np.int32(-magnitude) if bits < 0 else magnitude
    return fallback if (magnitude > _INFINITY) | (fallback == HIDDEN) else key


@kernel
def fill_keys(keys: Codes, bits: Codes, fallbacks: Codes) -> int:
    """Write the keys of the scores in `bits`; return how many candidates have none."""
    unscored, infinite = np.int32(0), np.int32(0)
    for column in range(len(bits)):
        key = key_of(bits[column], fallbacks[column])
        keys[column] = key
        unscored = np.int32(unscored + ((key < -_INFINITY) & (key != HIDDEN)))
        infinite = np.int32(infinite | (key == _INFINITY) | (key == -_INFINITY))
    if infinite:
        raise Diverged("the model gave an infinite score")
    return int(unscored)


@kernel(inline=True)
def _lot(salt: Any, user_salts: Any) -> Any:
    # One-to-one, because the multiplier is odd.
    return np.int32((salt ^ user_salts[0]) * user_salts[1])


@kernel(inline=True)
def standing(key: Any, salt: Any, user_salts: Any) -> Any:
    """Key and lot as one number: the higher comes first."""
    return (np.int64(key) << 32) + (np.int64(_lot(salt, user_salts)) - HIDDEN)


@kernel(inline=True)
def count_ahead(
    keys: Codes, salts: Codes, user_salts: Any, start: int, stop: int, target: Any
) -> Any:
    """How many columns from `start` up to `stop` come before the standing `target`.

    A `HIDDEN` target must have the highest lot, or its bar would wrap round.
    """
    key, lot = np.int32(target >> 32), np.int32(target + HIDDEN)
    count = np.int32(0)
    for column in range(np.uint64(start), np.uint64(stop)):
        # The casts keep the vectors 32 bits a lane; numba would widen them.
        bar = np.int32(key - (_lot(salts[column], user_salts) > lot))
        count = np.int32(count + (keys[column] > bar))
    return count


@kernel
def place_targets(
    keys: Codes,
    salts: Codes,
    user_salts: Any,
    targets: Codes,
    depth: int,
    positions: Indices,
    best_first: Codes,
) -> None:
    """Find where the columns `targets` come among all `keys`, by counting.

    Writes the ascending `positions`, which are exact up to `depth` and else merely larger,
    and in `best_first` the index in `targets` of each.
    """
    count = len(targets)
    standings = scratch.empty(count, np.int64)
    for target in range(count):
        positions[target] = standing(keys[targets[target]], salts[targets[target]], user_salts)
    for target in range(count):
        place, own = 0, positions[target]
        for other in range(count):
            place += positions[other] > own
        standings[place], best_first[place] = own, target
    for place in range(count):
        positions[place] = 1
    if min(count, depth) >= _MANY_TARGETS:
        _search_positions(keys, salts, user_salts, standings, positions)
        return
    open_count = count
    for start in range(0, len(keys), _CHUNK):
        stop = min(start + _CHUNK, len(keys))
        for place in range(open_count):
            positions[place] += count_ahead(keys, salts, user_salts, start, stop, standings[place])
            if positions[place] > depth:
                open_count = place
                break
    for place in range(open_count, count):
        positions[place] = depth + 1


@kernel(inline=True)
def _search_positions(
    keys: Codes, salts: Codes, user_salts: Any, standings: Indices, positions: Indices
) -> None:
    """Charge each item to the best target that it beats, and so to all after that one."""
    for column in range(len(keys)):
        own = standing(keys[column], salts[column], user_salts)
        if own > standings[-1]:
            place, length = 0, len(standings)
            while length > 1:
                half = length >> 1
                place += half * (standings[np.uint64(place + half - 1)] >= own)
                length -= half
            positions[place] += 1
    for place in range(1, len(standings)):
        positions[place] += positions[place - 1] - 1


@kernel
def list_best(keys: Codes, salts: Codes, user_salts: Any, columns: Codes, best_keys: Codes) -> None:
    """Write the first columns of the order, and their keys; `HIDDEN` once candidates run out."""
    size, step = len(columns), 64
    heap = scratch.empty(size, np.int64)  # The worst of the best so far is on top.
    for place in range(size):
        heap[place], columns[place] = (HIDDEN << 32) + 2**32 - 1, 0
    for start in range(0, len(keys), step):
        stop = min(start + step, len(keys))
        if count_ahead(keys, salts, user_salts, start, stop, heap[0]):
            for column in range(np.uint64(start), np.uint64(stop)):
                if keys[column] >= heap[0] >> 32:
                    own = standing(keys[column], salts[column], user_salts)
                    if own > heap[0]:
                        _replace_top(heap, columns, size, own, np.int64(column))
    for last in range(size - 1, -1, -1):
        worst, worst_column = heap[0], columns[0]
        _replace_top(heap, columns, last, heap[last], np.int64(columns[last]))
        columns[last], best_keys[last] = worst_column, worst >> 32


@kernel(inline=True)
def _replace_top(heap: Indices, columns: Codes, size: int, own: Any, column: Any) -> None:
    place, child = 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= own:
            break
        heap[place], columns[place] = heap[child], columns[child]
        place, child = child, 2 * child + 1
    heap[place], columns[place] = own, column
