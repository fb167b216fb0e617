"""Drawing (user, own item, other item) triples for pairwise rankers.

A batch is drawn in short passes that do not branch on the data, so their cache misses overlap.
The other item is drawn by rejection while that pays, and then directly from the user's gaps,
so a user who lacks only one item costs little more than any other.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel

# Unsigned indices spare numba's test for negative ones.
Unsigned = NDArray[np.uint32]

USER, OWN, OTHER, _PENDING = range(4)
"""The rows of a batch; the last is working space."""
# With fewer bits than pairs, at most one free pair in this many looks taken and is searched for.
_BITS_PER_ROW = 32


class Sampler(NamedTuple):
    """Users and other items are uniform draws from pools, in which a code may repeat."""

    user_pool: Unsigned
    item_pool: Unsigned
    """Sorted, so each item fills one run of slots."""
    starts: Unsigned
    items: Unsigned
    free_before: Unsigned
    """For each row, the slots before its item that hold none of the user's items."""
    taken_through: Unsigned
    """For each row, the slots of the user's items up to and including this one."""
    bits: NDArray[np.uint8]
    """Bit `user * stride + item`, wrapped around, is set for every row."""
    stride: np.uint64
    bits_are_exact: bool


def build_sampler(train: Interactions, by_popularity: bool) -> Sampler:
    """Users and other items are equally likely, or as likely as they have rows.

    Users who have every item are left out, so `user_pool` may be empty.
    """
    user_slots = (train.user_counts < train.n_items).astype(np.int64)
    item_slots = np.ones(train.n_items, np.int64)
    if by_popularity:
        user_slots, item_slots = user_slots * train.user_counts, train.item_counts
    # An odd stride keeps the popular items of different users on different bits.
    stride = train.n_items | 1
    pairs = train.n_users * stride
    n_bits = max(8, 1 << (min(pairs, _BITS_PER_ROW * len(train)) - 1).bit_length())
    sampler = Sampler(
        user_pool=np.repeat(np.arange(train.n_users, dtype=np.uint32), user_slots),
        item_pool=np.repeat(np.arange(train.n_items, dtype=np.uint32), item_slots),
        starts=train.user_starts.astype(np.uint32),
        items=train.items.astype(np.uint32),
        free_before=np.empty(len(train), np.uint32),
        taken_through=np.empty(len(train), np.uint32),
        bits=np.zeros(n_bits // 8, np.uint8),
        stride=np.uint64(stride),
        bits_are_exact=n_bits >= pairs,
    )
    _index_rows(sampler, np.concatenate(([0], np.cumsum(item_slots))))
    return sampler


def empty_batch(size: int) -> Unsigned:
    """Room for `size` triples."""
    return np.zeros((_PENDING + 1, size), np.uint32)


@kernel
def draw_triples(sampler: Sampler, counter: np.uint64, batch: Unsigned, size: int) -> np.uint64:
    """Fill the first `size` columns with independent triples, and return the next counter."""
    starts, items, item_pool = sampler.starts, sampler.items, sampler.item_pool
    users, own, others, pending = batch[USER], batch[OWN], batch[OTHER], batch[_PENDING]
    for triple in range(size):
        draw = _random(counter, triple)
        users[triple] = _below(draw, len(sampler.user_pool))
        own[triple] = draw
        pending[triple] = triple
    counter += np.uint64(size)
    for triple in range(size):
        user = users[triple] = sampler.user_pool[users[triple]]
        draw = np.uint64(own[triple]) << np.uint64(32)
        own[triple] = starts[user] + _below(draw, starts[user + np.uint32(1)] - starts[user])
    for triple in range(size):
        own[triple] = items[own[triple]]

    tried, left = 2 * size, size
    while 0 < 4 * left < 3 * tried:
        for place in range(left):
            others[pending[place]] = item_pool[_below(_random(counter, place), len(item_pool))]
        counter += np.uint64(left)
        tried, left = left, _keep_clashes(sampler, batch, left)

    for place in range(left):
        triple = pending[place]
        first, stop = starts[users[triple]], starts[users[triple] + np.uint32(1)]
        free_slots = len(item_pool) - np.int64(sampler.taken_through[stop - np.uint64(1)])
        slot = _below(_random(counter, place), free_slots)
        row = _last_at_most(sampler.free_before, first, stop, slot)
        slot += np.uint64(sampler.free_before[row] <= slot) * sampler.taken_through[row]
        others[triple] = item_pool[slot]
    return counter + np.uint64(left)


@kernel(inline=True)
def _keep_clashes(sampler: Sampler, batch: Unsigned, tried: int) -> int:
    """Keep pending only the triples whose other item is the user's own, and count them."""
    users, others, pending = batch[USER], batch[OTHER], batch[_PENDING]
    suspects = np.uint64(0)
    for place in range(tried):
        triple = pending[suspects] = pending[place]
        byte, bit = _bit_of(sampler, users[triple], others[triple])
        suspects += np.uint64(sampler.bits[byte] >> bit) & np.uint64(1)
    if sampler.bits_are_exact:
        return int(np.int64(suspects))
    clashes = 0
    for place in range(np.int64(suspects)):
        triple = pending[clashes] = pending[place]
        first, stop = sampler.starts[users[triple]], sampler.starts[users[triple] + np.uint32(1)]
        row = _last_at_most(sampler.items, first, stop, np.uint64(others[triple]))
        clashes += sampler.items[row] == others[triple]
    return clashes


@kernel
def _index_rows(sampler: Sampler, first_slots: NDArray[np.int64]) -> None:
    for user in range(len(sampler.starts) - 1):
        taken = 0
        for row in range(sampler.starts[user], sampler.starts[user + 1]):
            item = sampler.items[row]
            sampler.free_before[row] = first_slots[item] - taken
            taken += first_slots[item + 1] - first_slots[item]
            sampler.taken_through[row] = taken
            byte, bit = _bit_of(sampler, np.uint32(user), item)
            sampler.bits[byte] |= np.uint64(1) << bit


@kernel(inline=True)
def _bit_of(sampler: Sampler, user: np.uint32, item: np.uint32) -> tuple[np.uint64, np.uint64]:
    pair = user * sampler.stride + item
    return (pair >> np.uint64(3)) & np.uint64(len(sampler.bits) - 1), pair & np.uint64(7)


@kernel(inline=True)
def _last_at_most(
    values: Unsigned, first: np.uint32, stop: np.uint32, bound: np.uint64
) -> np.uint64:
    """The last position of a sorted range whose value is at most `bound`, else the first."""
    position, length = np.uint64(first), np.uint64(stop - first)
    while length > np.uint64(1):
        half = length >> np.uint64(1)
        position += half * np.uint64(values[position + half] <= bound)
        length -= half
    return position


@kernel(inline=True)
def _random(counter: np.uint64, offset: int) -> np.uint64:
    """64 random bits from a count (SplitMix64), so no draw waits for the one before."""
    bits = (counter + np.uint64(offset)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel(inline=True)
def _below(bits: np.uint64, bound: int) -> np.uint64:
    """A uniform number below `bound`, from the upper half of `bits`."""
    return ((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)
