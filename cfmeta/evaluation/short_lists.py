"""Rankings of a few chosen items each: drawing them, and placing their relevant items."""

from typing import Any

import numpy as np

from cfmeta.arrays import Codes, Indices
from cfmeta.evaluation.order import Order, fill_keys, place_targets
from cfmeta.evaluation.scorer import Scorer
from cfmeta.jit import kernel, scratch
from cfmeta.jit.splitmix import STEP, mix


def place_in_lists(
    scorer: Scorer,
    order: Order,
    users: Codes,
    lists: tuple[Indices, Codes],
    targets: tuple[Indices, Codes],
    depth: int,
) -> tuple[Indices, Codes, Indices]:
    """As `Ranker.place`, for one list of items for each of the ascending `users`.

    Args:
        lists: Where each list starts, and the items of all.
        targets: Where each list's targets start, and their indices within their list.
    """
    starts, items = lists
    positions, best_first = np.empty(len(targets[1]), np.int64), np.empty_like(targets[1])
    unscored = np.empty(len(users), np.int64)
    _place_lists(
        scorer.lists(users, starts, items).view(np.int32),
        items,
        order.fallbacks,
        order.item_salts,
        order.user_salts[users],
        starts,
        *targets,
        depth,
        positions,
        best_first,
        unscored,
    )
    return positions, best_first, unscored


@kernel
def _place_lists(
    bits: Codes,
    items: Codes,
    item_fallbacks: Codes,
    item_salts: Codes,
    user_salts: Codes,
    starts: Indices,
    target_starts: Indices,
    targets: Codes,
    depth: int,
    positions: Indices,
    best_first: Codes,
    unscored: Indices,
) -> None:
    keys = scratch.empty(len(items), np.int32)
    fallbacks, salts = scratch.empty(len(items), np.int32), scratch.empty(len(items), np.int32)
    for pair in range(len(items)):
        item = np.uint32(items[pair])
        fallbacks[pair], salts[pair] = item_fallbacks[item], item_salts[item]
    for ranking in range(len(unscored)):
        listed = slice(starts[ranking], starts[ranking + 1])
        own = slice(target_starts[ranking], target_starts[ranking + 1])
        own_keys, own_salts = keys[listed], (user_salts[ranking, 0], user_salts[ranking, 1])
        unscored[ranking] = fill_keys(own_keys, bits[listed], fallbacks[listed])
        place_targets(
            own_keys, salts[listed], own_salts, targets[own], depth, positions[own], best_first[own]
        )


@kernel
def draw_lists(
    lists: Codes,
    users: Codes,
    items: Codes,
    groups: Codes,
    group_starts: Indices,
    group_items: Codes,
    barred: Any,
    seed: int,
) -> None:
    """Fill each list with a relevant item, then distinct others of its group that are not barred.

    A list depends on its user, its item and the seed alone, so large designs need not store them.
    The caller makes sure that the group has enough items.

    Args:
        barred: Pairs of each user's first row and the rows' items.
    """
    # Above a ranking's number while the item is out of bounds for that ranking.
    taken_until = scratch.zeros(len(groups), np.int32)
    users_end = 0
    for ranking in range(len(users)):
        user, item = users[ranking], items[ranking]
        if ranking == users_end:
            while users_end < len(users) and users[users_end] == user:
                users_end += 1
            for starts, barred_items in barred:
                for row in range(starts[user], starts[user + 1]):
                    taken_until[barred_items[row]] = users_end
        first = np.uint64(group_starts[groups[item]])
        size = np.uint64(group_starts[groups[item] + 1]) - first
        state = mix(mix(np.uint64(seed)) ^ np.uint64((np.int64(user) << 32) + item))
        lists[ranking, 0], filled = item, 1
        while filled < lists.shape[1]:
            state += STEP
            drawn = group_items[first + ((mix(state) >> np.uint64(32)) * size >> np.uint64(32))]
            until = taken_until[np.uint32(drawn)]
            lists[ranking, filled], taken_until[np.uint32(drawn)] = drawn, max(until, ranking + 1)
            filled += until <= ranking
