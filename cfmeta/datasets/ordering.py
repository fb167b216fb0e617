"""Sorting coded rows, settling repeated pairs, and the k-core."""

from dataclasses import replace

import numpy as np

from cfmeta.arrays import Codes, Floats, Indices, Mask
from cfmeta.datasets.interactions import Events, Interactions, Rows, pair_keys
from cfmeta.rowwise import gather, in_parts


def union(first: Rows, second: Rows) -> Interactions:
    """The pairs of either, without their values."""
    users, items = np.append(first.users, second.users), np.append(first.items, second.items)
    return Interactions.from_codes(users, items, shape=(first.n_users, first.n_items))


def sort_events(events: Events) -> Events:
    """Sort by user, item and time, keeping the order of ties."""
    events = _sort_pairs(events)
    times = events.times
    if times is None:
        return events
    is_repeat = events.repeats()
    later = np.flatnonzero(is_repeat)
    if not (times[later] < times[later - 1]).any():
        return events
    in_run = is_repeat.copy()
    in_run[later - 1] = True
    tied = np.flatnonzero(in_run)
    # Complex numbers sort by one part, then the other; unlike lexsort, quickly if nearly sorted.
    order = tied[np.argsort(np.cumsum(~is_repeat[tied]) + 1j * times[tied], kind="stable")]
    times[tied], events.values[tied] = times[order], events.values[order]
    return events


def settle_repeats(events: Events, rule: str) -> Events:
    """Keep one row of each pair: the `first`, the `last`, or the last with the `mean` value."""
    is_first = ~events.repeats()
    settled = events.take(is_first if rule == "first" else np.roll(is_first, -1))
    if rule != "mean":
        return settled
    starts = np.flatnonzero(is_first)
    means: Floats = np.add.reduceat(events.values, starts) / np.diff(starts, append=len(events))
    return replace(settled, values=means)


def core(users: Codes, items: Codes, min_user: int, min_item: int) -> tuple[Mask, Mask]:
    """The users and items that keep enough distinct partners once all the others are gone."""
    n_users, n_items = int(users.max()) + 1, int(items.max()) + 1
    keys = np.sort(pair_keys(users, items, n_items))
    rows, columns = np.divmod(keys[np.diff(keys, prepend=-1) > 0], n_items)
    while True:
        good_users = np.bincount(rows, minlength=n_users) >= min_user
        good_items = np.bincount(columns, minlength=n_items) >= min_item
        stays = good_users[rows] & good_items[columns]
        if stays.all():
            return good_users, good_items
        rows, columns = rows[stays], columns[stays]


def _sort_pairs(events: Events) -> Events:
    length, bits, width = len(events), len(events).bit_length(), events.n_items
    if (events.n_users * width) << bits >= 2**63:
        return events.take(np.argsort(pair_keys(events.users, events.items, width), kind="stable"))

    def numbered(rows: slice) -> Indices:
        keys = pair_keys(events.users[rows], events.items[rows], width)
        keys <<= bits
        keys |= np.arange(rows.start, rows.stop)
        return keys

    # With each row's number in its key, a plain sort is stable, and several times as fast.
    keys = in_parts(numbered, length, np.int64)
    keys.sort()
    users = in_parts(lambda rows: (keys[rows] >> bits) // width, length, np.int32)
    items = in_parts(lambda rows: (keys[rows] >> bits) % width, length, np.int32)
    keys &= (1 << bits) - 1
    times = None if events.times is None else gather(events.times, keys)
    return replace(
        events, users=users, items=items, values=gather(events.values, keys), times=times
    )
