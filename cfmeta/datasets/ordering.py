"""Sorting coded rows, settling repeated pairs, and the k-core."""

from dataclasses import replace

import numpy as np

from cfmeta.arrays import Codes, Floats, Indices, Mask
from cfmeta.datasets.buffers import BULK_ROWS, blocks, look_up
from cfmeta.datasets.interactions import Events

_SCIPY_ROWS = 1_000_000  # From here, its sort saves more time than its import takes.


def pair_keys(users: Codes, items: Codes, n_items: int) -> Indices:
    keys = users.astype(np.int64)
    keys *= n_items
    keys += items
    return keys


def repeats(events: Events) -> Mask:
    """The sorted rows whose pair is that of the row before."""
    same = np.zeros(len(events), np.bool_)
    same[1:] = events.items[1:] == events.items[:-1]
    same[1:] &= events.users[1:] == events.users[:-1]
    return same


def count_repeats(events: Events) -> int:
    """How many rows repeat a pair, whether or not they are sorted."""
    if _is_sorted(events):
        return int(np.count_nonzero(repeats(events)))
    if len(events) >= BULK_ROWS:
        from cfmeta.datasets.pair_count import count_pairs

        return len(events) - count_pairs(events)
    keys = pair_keys(events.users, events.items, events.n_items)
    keys = keys.astype(np.min_scalar_type(events.n_users * events.n_items))
    keys.sort()
    return int(np.count_nonzero(keys[1:] == keys[:-1]))


def sort_events(events: Events) -> Events:
    """Sort by user, item and time, keeping the order of ties. Numbers become float64.

    It may overwrite the arrays.
    """
    if not _is_sorted(events):
        events = _sort_pairs(events)
    times = None if events.times is None else np.require(events.times, np.float64, "W")
    events = replace(events, values=np.require(events.values, np.float64, "W"), times=times)
    if times is None:
        return events
    is_repeat = repeats(events)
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
    is_first = ~repeats(events)
    settled = events.take(is_first if rule == "first" else np.roll(is_first, -1))
    if rule != "mean":
        return settled
    starts = np.flatnonzero(is_first)
    means: Floats = np.add.reduceat(events.values, starts) / np.diff(starts, append=len(events))
    return replace(settled, values=means)


def core(users: Codes, items: Codes, min_user: int, min_item: int) -> tuple[Mask, Mask]:
    """The users and items that keep enough distinct partners once all the others are gone."""
    from scipy.sparse import csr_array

    n_users, n_items = int(users.max()) + 1, int(items.max()) + 1
    pairs = csr_array((np.ones(len(users), np.bool_), (users, items))).tocoo()
    rows, columns = pairs.coords
    while True:
        good_users = np.bincount(rows, minlength=n_users) >= min_user
        good_items = np.bincount(columns, minlength=n_items) >= min_item
        stays = good_users[rows] & good_items[columns]
        if stays.all():
            return good_users, good_items
        rows, columns = rows[stays], columns[stays]


def _is_sorted(events: Events) -> bool:
    for block in blocks(len(events)):
        rows = slice(block.start, block.stop + 1)
        keys = pair_keys(events.users[rows], events.items[rows], events.n_items)
        if (keys[1:] < keys[:-1]).any():
            return False
    return True


def _sort_pairs(events: Events) -> Events:
    if len(events) < _SCIPY_ROWS:
        keys = pair_keys(events.users, events.items, events.n_items)
        return events.take(np.argsort(keys, kind="stable"))

    from scipy.sparse import coo_array

    rows = np.arange(len(events), dtype=np.int32)
    entries = coo_array((rows, (events.items, events.users)), (events.n_items, events.n_users))
    entries.has_canonical_format = True  # Or repeats would be added up.
    by_user = entries.tocsr().tocsc()  # Two stable counting sorts.
    return replace(
        events,
        users=np.repeat(np.arange(events.n_users, dtype=np.int32), np.diff(by_user.indptr)),
        items=by_user.indices.astype(np.int32, copy=False),
        values=look_up(np.ascontiguousarray(events.values), by_user.data),
        times=None if events.times is None else look_up(events.times, by_user.data),
    )
