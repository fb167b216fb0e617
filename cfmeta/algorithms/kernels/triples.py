"""Drawing (user, own item, other item) triples for pairwise rankers, in constant time.

Other items come from a sorted pool of slots, in which the slots that a user does not own form
at most one gap more than the user has items. As in Walker's alias method, the gaps are cut and
packed into equal cells of two pieces each, so one look-up turns a number into a free slot.
Nothing is redrawn, however dense the data.
"""

from typing import Literal, NamedTuple

import numpy as np

from cfmeta.arrays import Indices, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel
from cfmeta.jit.splitmix import random_bits
from cfmeta.simd import prefetch

Sampling = Literal["uniform", "popularity"]

USER, OWN, OTHER, _CELL = range(4)
"""The rows of a batch; the last is working space."""
_FIRST_ROW, _ROWS, _FREE_SLOTS, _FIRST_CELL, _CELL_SIZE = range(5)
_START, _LENGTH, _SECOND_START = range(3)


class Sampler(NamedTuple):
    """Users and other items are uniform draws from pools, in which a code may repeat."""

    user_pool: Unsigned
    item_pool: Unsigned
    items: Unsigned
    """The item of each training row."""
    profiles: Unsigned
    """For each user, where their rows and cells are."""
    cells: Unsigned
    """The first slot and the length of one piece, and the first slot of the other."""


def build_sampler(train: Interactions, users: Sampling, others: Sampling) -> Sampler:
    """Users who have every item are left out, so `user_pool` may be empty."""
    user_slots, item_slots = (
        counts if sampling == "popularity" else np.ones_like(counts)
        for counts, sampling in ((train.user_counts, users), (train.item_counts, others))
    )
    user_slots = user_slots * (train.user_counts < train.n_items)
    sampler = Sampler(
        user_pool=np.repeat(np.arange(train.n_users, dtype=np.uint32), user_slots),
        item_pool=np.repeat(np.arange(train.n_items, dtype=np.uint32), item_slots),
        items=train.items.astype(np.uint32),
        profiles=np.zeros((train.n_users, _CELL_SIZE + 1), np.uint32),
        # Rounding the size of cells down at most doubles their number.
        cells=np.empty((2 * (len(train) + train.n_users), _SECOND_START + 1), np.uint32),
    )
    sampler.profiles[:, _FIRST_ROW] = train.user_starts[:-1]
    sampler.profiles[:, _ROWS] = train.user_counts
    first_slots = np.concatenate(([0], np.cumsum(item_slots)))
    gaps, short, long = (np.empty((train.n_items + 1, 2), np.int64) for _ in range(3))
    _pack_gaps(sampler, first_slots, gaps, short, long)
    return sampler


def empty_batch(size: int) -> Unsigned:
    """Room for `size` triples."""
    return np.zeros((_CELL + 1, size), np.uint32)


@kernel
def draw_triples(sampler: Sampler, counter: np.uint64, batch: Unsigned, size: int) -> None:
    """Fill `size` columns with independent triples, using `2 * size` counts from `counter` on."""
    profiles, cells = sampler.profiles, sampler.cells
    items, item_pool = sampler.items.reshape(1, -1), sampler.item_pool.reshape(1, -1)
    # Each pass is short, does not branch, and asks for the memory that a later one reads.
    for triple in range(size):
        bits = random_bits(counter + np.uint64(2 * triple))
        batch[OWN, triple], batch[OTHER, triple] = bits, bits >> np.uint64(32)
        bits = random_bits(counter + np.uint64(2 * triple + 1))
        batch[USER, triple] = _below(np.uint32(bits), np.uint32(len(sampler.user_pool)))
    for triple in range(size):
        batch[USER, triple] = sampler.user_pool[batch[USER, triple]]
    for triple in range(size):
        user = batch[USER, triple]
        row = _below(batch[OWN, triple], profiles[user, _ROWS])
        free_slot = _below(batch[OTHER, triple], profiles[user, _FREE_SLOTS])
        cell = free_slot // profiles[user, _CELL_SIZE]
        batch[OWN, triple] = profiles[user, _FIRST_ROW] + row
        batch[_CELL, triple] = profiles[user, _FIRST_CELL] + cell
        batch[OTHER, triple] = free_slot - cell * profiles[user, _CELL_SIZE]
        prefetch(items, 0, batch[OWN, triple])
        prefetch(cells, batch[_CELL, triple], 0)
    for triple in range(size):
        batch[OWN, triple] = sampler.items[batch[OWN, triple]]
    for triple in range(size):
        cell, offset = batch[_CELL, triple], batch[OTHER, triple]
        first = cells[cell, _START] + offset
        second = cells[cell, _SECOND_START] + offset - cells[cell, _LENGTH]
        batch[OTHER, triple] = first + (second - first) * np.uint32(offset >= cells[cell, _LENGTH])
        prefetch(item_pool, 0, batch[OTHER, triple])
    for triple in range(size):
        batch[OTHER, triple] = sampler.item_pool[batch[OTHER, triple]]


@kernel
def _pack_gaps(
    sampler: Sampler, first_slots: Indices, gaps: Indices, short: Indices, long: Indices
) -> None:
    """Fill the cells. `short` and `long` stack the pieces below and from the size of a cell."""
    profiles, cells, cell = sampler.profiles, sampler.cells, 0
    for user in range(len(profiles)):
        n_gaps, free_slots = _find_gaps(sampler, user, first_slots, gaps)
        # No more than the mean gap, so every short piece but the last finds a long one.
        size = free_slots // max(n_gaps, 1)
        profiles[user, _FREE_SLOTS], profiles[user, _CELL_SIZE] = free_slots, size
        profiles[user, _FIRST_CELL] = cell
        n_short = n_long = 0
        for gap in range(n_gaps):
            start, length = gaps[gap, _START], gaps[gap, _LENGTH]
            short[n_short, _START] = long[n_long, _START] = start
            short[n_short, _LENGTH] = long[n_long, _LENGTH] = length
            n_short, n_long = n_short + (length < size), n_long + (length >= size)
        while n_short or n_long:
            start = length = 0
            if n_short:
                n_short -= 1
                start, length = short[n_short, _START], short[n_short, _LENGTH]
            cells[cell, _START], cells[cell, _LENGTH] = start, length
            if n_long:
                top, needed = n_long - 1, size - length
                cells[cell, _SECOND_START] = long[top, _START]
                start, length = long[top, _START] + needed, long[top, _LENGTH] - needed
                short[n_short, _START] = long[top, _START] = start
                short[n_short, _LENGTH] = long[top, _LENGTH] = length
                n_short, n_long = n_short + (0 < length < size), n_long - (length < size)
            cell += 1


@kernel(inline=True)
def _find_gaps(sampler: Sampler, user: int, first_slots: Indices, gaps: Indices) -> tuple[int, int]:
    """List the runs of slots that the user does not own; return their number and total length."""
    first_row, rows = np.int64(sampler.profiles[user, _FIRST_ROW]), sampler.profiles[user, _ROWS]
    count = free_slots = next_item = 0
    for place in range(rows + 1):
        item = np.int64(sampler.items[first_row + place]) if place < rows else len(first_slots) - 1
        length = first_slots[item] - first_slots[next_item]
        gaps[count, _START], gaps[count, _LENGTH] = first_slots[next_item], length
        count, free_slots, next_item = count + (length > 0), free_slots + length, int(item + 1)
    return count, free_slots


@kernel(inline=True)
def _below(bits: np.uint32, bound: np.uint32) -> np.uint32:
    """A uniform number below `bound`."""
    return np.uint32((np.uint64(bits) * np.uint64(bound)) >> np.uint64(32))
