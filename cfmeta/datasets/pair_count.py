"""Counting the distinct pairs of many rows, in half the time that sorting them takes."""

import numpy as np

from cfmeta.arrays import Array, Codes
from cfmeta.datasets.interactions import Events
from cfmeta.jit import kernel


def count_pairs(events: Events) -> int:
    users, items = (side.view() for side in (events.users, events.items))
    users.flags.writeable = items.flags.writeable = False  # One signature, whoever owns them.
    ends, last_user = np.zeros(events.n_users, np.uint32), np.full(events.n_items, -1, np.int32)
    return _count_pairs(users, items, ends, np.empty(len(events), np.uint32), last_user)


@kernel
def _count_pairs(users: Codes, items: Codes, ends: Array, by_user: Array, last_user: Codes) -> int:
    for user in users:
        ends[np.uint32(user)] += 1
    total = 0
    for user in range(len(ends)):
        ends[user], total = total, total + ends[user]
    for row in range(len(users)):
        user = np.uint32(users[row])
        by_user[ends[user]] = items[row]
        ends[user] += 1
    pairs = start = 0
    for user in range(len(ends)):
        for item in by_user[start : ends[user]]:
            pairs += last_user[item] != user
            last_user[item] = user
        start = ends[user]
    return pairs
