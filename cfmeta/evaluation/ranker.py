"""Ranking all candidate items for each user: by a shortcut if there is one, else in full."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from cfmeta.arrays import Codes, Floats32, Indices
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.evaluation.factor_pruning import Screen
from cfmeta.evaluation.measures.base import NO_ITEM
from cfmeta.evaluation.order import scores_of_keys
from cfmeta.evaluation.scorer import Scorer
from cfmeta.evaluation.sparse_pruning import list_contenders
from cfmeta.evaluation.whole_rows import Candidates, Columns, Lists
from cfmeta.jit import kernel

# Fewer cells take milliseconds in full, which would not repay loading more kernels.
_LEAST_CELLS = 10**7


class Ranker:
    """One scorer's rankings of a pool."""

    def __init__(self, scorer: Scorer, pool: Candidates) -> None:
        self._scorer, self._pool = scorer, pool
        known = scorer.item_codes != COLD
        self._cold = pool.items & ~known
        items = np.concatenate((np.flatnonzero(known), np.flatnonzero(self._cold)))
        self._columns, self._width = Columns(pool, items), len(items)
        self._screen = cache(partial(Screen.of, scorer, pool))

    def place(
        self, users: Codes, relevant: Interactions, depth: int
    ) -> tuple[Indices, Codes, Indices]:
        """Where the rows of `relevant`, which are all of `users`, come in their rankings.

        Returns the positions and `best_first` of `place_targets`, user after user, and each
        user's number of unscored candidates.
        """
        depth = max(depth, 1)  # Measures of lists alone ask for none, but a list needs an item.
        positions = np.full(len(relevant), depth + 1)
        best_first = (np.arange(len(relevant)) - relevant.user_starts[relevant.users]).astype("i4")
        unscored = np.zeros(relevant.n_users, np.int64)
        screen = self._screen(depth)
        asked = users[~screen.sure_misses(users, relevant)] if screen else users
        listed, marks = np.zeros(len(asked), np.bool_), np.zeros(relevant.n_items, np.int32)
        targets = relevant.user_starts, relevant.items
        for lists in self._shortcuts(screen, asked, depth):
            group = asked[lists.places]
            _find_in_lists(group, lists.items, *targets, marks, positions, best_first)
            listed[lists.places], unscored[group] = True, lists.unscored
        rest, placing = asked[~listed], (positions, best_first, unscored)
        self._columns.place(partial(self._scorer.visit, rest), rest, relevant, depth, placing)
        cold_counts = self._pool.unseen_counts(self._cold)[users]
        cold_unscored = np.isnan(self._scorer.cold_scores(users)) * cold_counts
        return positions, best_first, unscored[users] + cold_unscored

    def top(self, users: Codes, length: int) -> tuple[Codes, Floats32]:
        """Each user's first items, filled up with `NO_ITEM`, and their scores."""
        length = min(length, self._width)
        items, keys = np.empty((2, len(users), length), np.int32)
        rest = np.ones(len(users), np.bool_)
        screen = self._screen(length) if self._is_large(users) else None
        for lists in self._shortcuts(screen, users, length):
            items[lists.places], keys[lists.places] = lists.items, lists.keys
            rest[lists.places] = False
        visit = partial(self._scorer.visit, users[rest])
        items[rest], keys[rest] = self._columns.top(visit, users[rest], length)
        return items, scores_of_keys(keys)

    def _is_large(self, users: Codes) -> bool:
        return len(users) * self._width >= _LEAST_CELLS

    def _shortcuts(self, screen: Screen | None, users: Codes, length: int) -> Iterator[Lists]:
        """The lists of those users for whom a part of the catalogue decides them."""
        if self._is_large(users):
            yield from list_contenders(self._scorer, self._pool, users, length)
            yield from screen.lists(users) if screen else ()


@kernel
def _find_in_lists(
    users: Codes,
    lists: Codes,
    starts: Indices,
    relevant_items: Codes,
    marks: Codes,
    positions: Indices,
    best_first: Codes,
) -> None:
    """Place the relevant items that are listed. `marks` is zero before and after."""
    for index, user in enumerate(users):
        first, stop = starts[user], starts[user + 1]
        for row in range(first, stop):
            marks[relevant_items[row]] = row - first + 1
        placed = first
        for position, item in enumerate(lists[index]):
            if item != NO_ITEM and marks[item]:
                positions[placed], best_first[placed] = position + 1, marks[item] - 1
                marks[item], placed = 0, placed + 1
        for row in range(first, stop):
            if marks[relevant_items[row]]:
                best_first[placed] = row - first
                marks[relevant_items[row]], placed = 0, placed + 1
