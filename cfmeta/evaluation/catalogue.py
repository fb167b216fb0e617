"""Ranking all candidate items for each user, one cache-sized block of scores at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cfmeta.algorithms.base import check_codes
from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Array, Codes, Floats32, Indices, Mask
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.errors import InputError
from cfmeta.evaluation.contenders import Placing, place_contenders
from cfmeta.evaluation.measures.base import NO_ITEM
from cfmeta.evaluation.order import (
    HIDDEN,
    Order,
    fill_keys,
    key_of,
    list_best,
    place_targets,
    scores_of_keys,
)
from cfmeta.evaluation.scorer import Block, Scorer
from cfmeta.evaluation.screening import sure_misses, unseen_counts
from cfmeta.jit import kernel


class Catalogue:
    """The candidates as columns: the model's own items in its order, then the cold ones."""

    def __init__(self, scorer: Scorer, order: Order, candidates: Mask, seen: Interactions) -> None:
        self._scorer, self._order, self._candidates, self._seen = scorer, order, candidates, seen
        known = scorer.item_codes != COLD
        self._cold = candidates & ~known
        self._items = np.concatenate((np.flatnonzero(known), np.flatnonzero(self._cold)))
        # Items without a column share a spare one, which is never ranked.
        self._columns = np.full(len(known), len(self._items), np.int32)
        self._columns[self._items] = np.arange(len(self._items))
        fallbacks = order.fallbacks_among(candidates)
        self._fallbacks = np.append(fallbacks[self._items], np.int32(HIDDEN))
        self._salts = order.item_salts[self._items]

    def place(
        self, users: Codes, relevant: Interactions, depth: int
    ) -> tuple[Indices, Codes, Indices]:
        """Where the rows of `relevant`, which are all of `users`, come in their rankings.

        Returns the positions and `best_first` of `place_targets`, user after user, and each
        user's number of unscored candidates.
        """
        positions = np.full(len(relevant), depth + 1)
        best_first = (np.arange(len(relevant)) - relevant.user_starts[relevant.users]).astype("i4")
        targets = self._columns.take(relevant.items)
        unscored = np.zeros(relevant.n_users, np.int64)
        question = users, relevant, self._candidates, self._seen, depth
        placing = Placing(positions, best_first, unscored)
        settled = place_contenders(self._scorer, self._order, *question, placing)
        open_users = users[~(settled | sure_misses(self._scorer, *question))]
        for block in self._scorer.blocks(open_users):
            _place_block(
                self._describe(block, open_users),
                self._salts,
                self._order.user_salts,
                relevant.user_starts,
                targets,
                depth,
                positions,
                best_first,
                unscored,
            )
        cold_counts = unseen_counts(self._cold, self._seen)[users]
        cold_unscored = np.isnan(self._scorer.cold_scores(users)) * cold_counts
        return positions, best_first, unscored[users] + cold_unscored

    def top(self, users: Codes, length: int) -> tuple[Codes, Floats32]:
        """Each user's first items, filled up with `NO_ITEM`, and their scores."""
        shape = (len(users), min(length, len(self._items)))
        columns, keys = np.empty(shape, np.int32), np.empty(shape, np.int32)
        for block in self._scorer.blocks(users):
            described = self._describe(block, users)
            _list_block(described, self._salts, self._order.user_salts, block.places, columns, keys)
        items = np.where(keys == HIDDEN, NO_ITEM, self._items[columns])
        return items.astype(np.int32), scores_of_keys(keys)

    def _describe(self, block: Block, users: Codes) -> tuple[Array, ...]:
        """What `_user_keys` needs."""
        return (
            users[block.places],
            block.scores.view(np.int32),
            block.cold_scores.view(np.int32),
            self._fallbacks,
            self._seen.user_starts,
            self._seen.items,
            self._columns,
        )


@dataclass(frozen=True, eq=False)
class TopItems:
    """Lists as the columns of a table: user after user, each one's best item first."""

    users: Codes
    items: Codes
    scores: Floats32
    """NaN where the model could not score, and popularity decided."""
    ranks: Indices
    """From 1."""


def top_items(
    trained: Trained,
    seen: Interactions,
    users: Codes,
    n: int,
    seed: int = 0,
    *,
    popularity: Indices | None = None,
) -> TopItems:
    """Up to `n` unseen items for each user, in the order that evaluation judges.

    Args:
        popularity: Orders the unscored items; by default, the counts of the model's rows.
    """
    if n < 1:
        raise InputError(f"a list needs at least one item, not {n}")
    users = np.asarray(users, np.int32)
    check_codes(users, seen.n_users)
    counts = trained.train.item_counts if popularity is None else popularity
    order = Order.draw(counts, seen.n_users, seed)
    catalogue = Catalogue(Scorer(trained, seen), order, np.ones(seen.n_items, np.bool_), seen)
    items, scores = catalogue.top(users, n)
    rows, places = np.nonzero(items != NO_ITEM)
    return TopItems(users[rows], items[rows, places], scores[rows, places], places + 1)


@kernel
def _user_keys(keys: Codes, block: Any, index: int) -> int:
    """Write the keys of one user of a block; return their unscored candidates among its columns."""
    users, bits, cold_bits, fallbacks, seen_starts, seen_items, columns = block
    seen = seen_items[seen_starts[users[index]] : seen_starts[users[index] + 1]]
    kept = np.empty(len(seen), np.int32)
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
    keys = np.empty(len(salts), np.int32)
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
    keys = np.empty(len(salts), np.int32)
    for index in range(len(places)):
        user = block[0][index]
        _user_keys(keys, block, index)
        own_salts = user_salts[user, 0], user_salts[user, 1]
        list_best(keys, salts, own_salts, columns[places[index]], best_keys[places[index]])
