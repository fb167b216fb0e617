"""Compiled sorting and counting, for more rows than the processor's caches hold."""

import numpy as np

from cfmeta.arrays import Codes, Floats, Indices
from cfmeta.datasets.interactions import Events
from cfmeta.jit import kernel

_Columns = tuple[Codes, Codes, Floats, Floats]

_BUCKET_BITS = 10
_DIGIT_BITS = 12


def sort_pairs(events: Events) -> None:
    """Stably sort the rows by user and item, in place.

    Whole rows go to buckets of neighbouring users, and each bucket is then sorted within the
    cache. Sorting positions and gathering the rows would miss the cache for every value.
    """
    item_bits = events.n_items.bit_length()
    shift = max(events.n_users.bit_length() - _BUCKET_BITS, 0)
    times = np.empty(0) if events.times is None else events.times
    starts = np.zeros((1 << _BUCKET_BITS) + 1, np.int64)
    columns = (events.users, events.items, events.values, times)
    keys = np.empty(len(events), np.int64)
    payload = np.empty((len(events), 1 if events.times is None else 2))
    _fill_buckets(columns, shift, item_bits, starts, keys, payload)
    orders = np.empty((2, np.diff(starts, prepend=0).max()), np.uint32)
    _sort_buckets(columns, shift, item_bits, starts, keys, payload, orders)


def count_pairs(events: Events) -> int:
    """How many distinct pairs the rows hold, in any order."""
    users, items = (side.view() for side in (events.users, events.items))
    users.flags.writeable = items.flags.writeable = False  # One signature, whoever owns them.
    ends, last_user = np.zeros(events.n_users, np.int64), np.full(events.n_items, -1, np.int32)
    return _count_pairs(users, items, ends, np.empty(len(events), np.uint32), last_user)


@kernel(inline=True)
def _accumulate(counts: Indices) -> None:
    """Turn counts into starting positions."""
    total = 0
    for index in range(len(counts)):
        counts[index], total = total, total + counts[index]


@kernel
def _fill_buckets(
    rows: _Columns, shift: int, item_bits: int, ends: Indices, keys: Indices, payload: Floats
) -> None:
    users, items, values, times = rows
    for user in users:
        ends[np.uint64(user >> shift)] += 1
    _accumulate(ends)
    for row in range(len(users)):
        bucket = np.uint64(users[row] >> shift)
        place = np.uint64(ends[bucket])
        ends[bucket] += 1
        keys[place] = (np.int64(users[row]) << item_bits) | items[row]
        payload[place, 0] = values[row]
        if len(times):
            payload[place, 1] = times[row]


@kernel
def _sort_buckets(
    rows: _Columns,
    shift: int,
    item_bits: int,
    ends: Indices,
    keys: Indices,
    payload: Floats,
    orders: Codes,
) -> None:
    users, items, values, times = rows
    counts = np.empty(1 << _DIGIT_BITS, np.int64)
    mask = len(counts) - 1
    start = 0
    for end in ends:
        bucket, order, spare = keys[start:end], orders[0], orders[1]
        for row in range(len(bucket)):
            order[row] = row
        for low in range(0, shift + item_bits, _DIGIT_BITS):
            for digit in range(len(counts)):
                counts[digit] = 0
            for key in bucket:
                counts[np.uint64((key >> low) & mask)] += 1
            _accumulate(counts)
            for row in range(len(bucket)):
                at = np.uint64((bucket[order[row]] >> low) & mask)
                spare[np.uint64(counts[at])] = order[row]
                counts[at] += 1
            order, spare = spare, order
        for row in range(len(bucket)):
            source, place = np.uint64(start + order[row]), np.uint64(start + row)
            users[place] = keys[source] >> item_bits
            items[place] = keys[source] & ((1 << item_bits) - 1)
            values[place] = payload[source, 0]
            if len(times):
                times[place] = payload[source, 1]
        start = end


@kernel
def _count_pairs(
    users: Codes, items: Codes, ends: Indices, by_user: Codes, last_user: Codes
) -> int:
    for user in users:
        ends[np.uint32(user)] += 1
    _accumulate(ends)
    for row in range(len(users)):
        user = np.uint32(users[row])
        by_user[np.uint64(ends[user])] = items[row]
        ends[user] += 1
    pairs = start = 0
    for user in range(len(ends)):
        for item in by_user[start : ends[user]]:
            pairs += last_user[item] != user
            last_user[item] = user
        start = ends[user]
    return pairs
