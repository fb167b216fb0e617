"""A shortcut at a cut-off K for users whose scores are mostly shared; it changes no result.

All cold users have one row of scores, as have all users of an unpersonalised model, and a
neighbour model raises only a few items above the popularity order. The first K are then among
the raised items and the head of the shared order, so nothing else is looked at.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.arrays import Codes, Indices
from cfmeta.datasets.interactions import COLD
from cfmeta.errors import Diverged
from cfmeta.evaluation.measures.base import NO_ITEM
from cfmeta.evaluation.order import HIDDEN, fill_keys, list_best
from cfmeta.evaluation.scorer import Scorer
from cfmeta.evaluation.whole_rows import Candidates, Lists
from cfmeta.jit import kernel, scratch
from cfmeta.threads import map_blocks

# About how many cells of a whole row cost as much as one contender.
_CELLS_PER_CONTENDER = 6
# Sorting the shared row costs about as much as ranking this many users in full.
_LEAST_USERS = 64
_CONTENDERS_AT_ONCE = 1 << 19


def list_contenders(scorer: Scorer, pool: Candidates, users: Codes, length: int) -> Iterator[Lists]:
    """The lists of the users who have few contenders."""
    if length * _CELLS_PER_CONTENDER >= len(pool.items):
        return
    model, is_cold = scorer.model, scorer.user_codes[users] == COLD
    yield from _list_group(scorer, pool, users, np.flatnonzero(is_cold), length, None)
    product = model if isinstance(model, ProductModel) else None
    if product or model.same_for_all:
        yield from _list_group(scorer, pool, users, np.flatnonzero(~is_cold), length, product)


def _list_group(
    scorer: Scorer,
    pool: Candidates,
    users: Codes,
    places: Indices,
    length: int,
    product: ProductModel | None,
) -> Iterator[Lists]:
    """For users who share a row of scores, or else have none but those of `product`."""
    if len(places) < _LEAST_USERS:
        return
    order, seen, n_items = pool.order, pool.seen, len(pool.items)
    scores = np.full(n_items, np.nan, np.float32) if product else scorer.row(users[places[0]])
    keys = np.empty(n_items, np.int32)
    fill_keys(keys, scores.view(np.int32), order.fallbacks_among(pool.items))
    by_key = np.argsort(~keys).astype(np.int32)
    descending = ~keys[by_key]
    # Enough items to fill the list even if the user has seen the best, with all that tie.
    last = np.minimum(length + seen.user_counts[users[places]], n_items - 1)
    heads = np.searchsorted(descending, descending[last], "right")
    sizes = heads + (product.votes(scorer.user_codes[users[places]]) if product else 0)
    cheap = np.flatnonzero(sizes * _CELLS_PER_CONTENDER < n_items)
    known = scorer.item_codes != COLD
    unscored = pool.unseen_counts(np.isnan(scores) & pool.items & known)
    shared = keys, by_key, np.flatnonzero(known), order.item_salts, order.user_salts
    batches = np.cumsum(sizes[cheap]) // max(_CONTENDERS_AT_ONCE, 8 * n_items)
    parts = np.split(cheap, np.flatnonzero(np.diff(batches)) + 1)

    def list_part(own: slice) -> Lists:
        [batch] = parts[own]
        group = users[places[batch]]
        raised = SparseRows.with_room(len(group), 0, 0)
        if product:
            raised = product.score_sparsely(scorer.user_codes[group])
        items, best_keys = np.empty((2, len(group), length), np.int32)
        lists = Lists(places[batch], items, best_keys, unscored[group])
        rows, found = (seen.user_starts, seen.items), (items, best_keys, lists.unscored)
        _list(group, heads[batch], raised, shared, rows, found)
        return lists

    yield from map_blocks(list_part, len(parts), 1)


@kernel
def _list(
    users: Codes, heads: Indices, raised: SparseRows, shared: Any, seen: Any, found: Any
) -> None:
    shared_keys, by_key, known_items, item_salts, user_salts = shared
    seen_starts, seen_items = seen
    lists, best_keys, unscored = found
    n_items, length = len(shared_keys), lists.shape[1]
    items, keys = scratch.empty(n_items, np.int32), scratch.empty(n_items, np.int32)
    salts, bits = scratch.empty(n_items, np.int32), raised.values.view(np.int32)
    # An item is out of the running while it is stamped with the current user.
    stamps = scratch.zeros(n_items, np.int32)
    for index, user in enumerate(users):
        stamp, count = index + 1, 0
        for row in range(seen_starts[user], seen_starts[user + 1]):
            stamps[seen_items[row]] = stamp
        for entry in range(raised.starts[index], raised.starts[index + 1]):
            item = np.uint32(known_items[raised.codes[entry]])
            if stamps[item] != stamp and shared_keys[item] != HIDDEN:
                if raised.values[entry] == np.inf:
                    raise Diverged("the model gave an infinite score")
                # A positive score's bits are its key.
                items[count], keys[count], salts[count] = item, bits[entry], item_salts[item]
                stamps[item], count = stamp, count + 1
        unscored[index] -= count
        for place in range(heads[index] if count < length else 0):
            item = np.uint32(by_key[place])
            if stamps[item] != stamp:
                items[count], keys[count], salts[count] = item, shared_keys[item], item_salts[item]
                count += 1
        own, own_salts = lists[index], (user_salts[user, 0], user_salts[user, 1])
        list_best(keys[:count], salts[:count], own_salts, own, best_keys[index])
        for place in range(length):
            own[place] = NO_ITEM if best_keys[index, place] == HIDDEN else items[own[place]]
