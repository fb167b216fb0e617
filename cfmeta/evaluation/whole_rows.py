"""Ranking whole rows of scores, one cache-sized block at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cfmeta.arrays import Array, Codes, Indices, Mask
from cfmeta.datasets.interactions import Interactions
from cfmeta.evaluation.measures.base import NO_ITEM
from cfmeta.evaluation.order import HIDDEN, Order, fill_keys, key_of, list_best, place_targets
from cfmeta.evaluation.scorer import Block, Visit
from cfmeta.jit import kernel, scratch


@dataclass(frozen=True, eq=False)
class Candidates:
    """What any scorer ranks: for each user, the candidates that the user has not seen."""

    order: Order
    items: Mask
    seen: Interactions

    def unseen_counts(self, items: Mask) -> Indices:
        """How many of the marked items each user has not seen."""
        seen = self.seen
        return np.count_nonzero(items) - _count_marked(items, seen.user_starts, seen.items)


@dataclass(frozen=True, eq=False)
class Lists:
    """The first items of some users."""

    places: Indices
    """Where these users stand among those who were asked for."""
    items: Codes
    """A row a user, filled up with `NO_ITEM`."""
    keys: Codes
    unscored: Indices
    """Each user's unscored candidates among the items that the model knows."""

    def take(self, rows: Mask) -> "Lists":
        return Lists(self.places[rows], self.items[rows], self.keys[rows], self.unscored[rows])


class Columns:
    """Ranks `items`, which are the columns of some blocks, followed by any cold items."""

    def __init__(self, pool: Candidates, items: Indices) -> None:
        self._order, self._seen, self._items = pool.order, pool.seen, items.astype(np.int32)
        # Items without a column share a spare one, which is never ranked.
        self._columns = np.full(len(pool.items), len(items), np.int32)
        self._columns[items] = np.arange(len(items))
        fallbacks = pool.order.fallbacks_among(pool.items)
        self._fallbacks = np.append(fallbacks[items], np.int32(HIDDEN))
        self._salts = pool.order.item_salts[items]

    def place(
        self,
        visit: Visit,
        users: Codes,
        relevant: Interactions,
        depth: int,
        placing: tuple[Indices, Codes, Indices],
    ) -> None:
        """Fill in the users' part of `placing`.

        That is the positions and `best_first` of `place_targets` for each relevant row, and the
        unscored candidates of each user of the dataset.
        """
        salts, user_salts = self._salts, self._order.user_salts
        starts, targets = relevant.user_starts, self._columns.take(relevant.items)
        asked = salts, user_salts, starts, targets, depth, *placing
        visit(lambda block: _place_block(self._describe(block, users), *asked))

    def top(self, visit: Visit, users: Codes, length: int) -> tuple[Codes, Codes]:
        """The first items of the users that the blocks hold, or `NO_ITEM`, and their keys."""
        columns = np.zeros((len(users), length), np.int32)
        keys, salts = np.full_like(columns, HIDDEN), (self._salts, self._order.user_salts)
        visit(
            lambda block: _list_block(
                self._describe(block, users), *salts, block.places, columns, keys
            )
        )
        return np.where(keys == HIDDEN, NO_ITEM, self._items[columns]), keys

    def _describe(self, block: Block, users: Codes) -> tuple[Array, ...]:
        """What `_user_keys` needs."""
        return (
            users[block.places],
            block.scores.view(np.int32),
            block.cold_scores.view(np.int32),
            self._fallbacks.copy(),  # Each user's seen items are hidden in it, in turn.
            self._seen.user_starts,
            self._seen.items,
            self._columns,
        )


@kernel
def _count_marked(marks: Mask, starts: Indices, items: Codes) -> Indices:
    counts = scratch.empty(len(starts) - 1, np.int64)
    for user in range(len(counts)):
        count = 0
        for row in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
            count += marks[np.uint32(items[row])]
        counts[user] = count
    return counts


@kernel
def _user_keys(keys: Codes, block: Any, index: int) -> int:
    """Write the keys of one user of a block; return their unscored candidates among its columns."""
    users, bits, cold_bits, fallbacks, seen_starts, seen_items, columns = block
    seen = seen_items[seen_starts[users[index]] : seen_starts[users[index] + 1]]
    kept = scratch.empty(len(seen), np.int32)
    for row in range(len(seen)):
        hidden = np.uint32(columns[np.uint32(seen[row])])
        kept[row], fallbacks[hidden] = fallbacks[hidden], HIDDEN
    unscored = fill_keys(keys, bits[min(index, len(bits) - 1)], fallbacks)
    cold = cold_bits[index]
    for column in range(np.uint64(bits.shape[1]), np.uint64(len(keys))):
        keys[column] = key_of(cold, fallbacks[column])
    for row in range(len(seen)):
        fallbacks[np.uint32(columns[np.uint32(seen[row])])] = kept[row]
    return unscored


@kernel
def _place_block(
    block: Any,
    salts: Codes,
    user_salts: Codes,
    starts: Indices,
    targets: Codes,
    depth: int,
    positions: Indices,
    best_first: Codes,
    unscored: Indices,
) -> None:
    keys = scratch.empty(len(salts), np.int32)
    for index in range(len(block[0])):
        user = block[0][index]
        unscored[user] = _user_keys(keys, block, index)
        own = slice(starts[user], starts[user + 1])
        own_salts = user_salts[user, 0], user_salts[user, 1]
        place_targets(keys, salts, own_salts, targets[own], depth, positions[own], best_first[own])


@kernel
def _list_block(
    block: Any, salts: Codes, user_salts: Codes, places: Indices, columns: Codes, best_keys: Codes
) -> None:
    keys = scratch.empty(len(salts), np.int32)
    for index in range(len(places)):
        user = block[0][index]
        _user_keys(keys, block, index)
        own_salts = user_salts[user, 0], user_salts[user, 1]
        list_best(keys, salts, own_salts, columns[places[index]], best_keys[places[index]])
