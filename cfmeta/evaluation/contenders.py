"""A shortcut at a cut-off K for users whose scores are mostly shared; it changes no result.

All cold users have one row of scores, as have all users of an unpersonalised model, and a
neighbour model raises only a few items above the popularity order. The first K are then among
the raised items and the head of the shared order, so nothing else is looked at.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cfmeta.algorithms.kernels.sparse_rows import Addends, ProductModel, SparseRows, add_row
from cfmeta.algorithms.unpersonalised import ItemScores
from cfmeta.arrays import Codes, Floats32, Indices, Mask
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.errors import Diverged
from cfmeta.evaluation.order import HIDDEN, Order, fill_keys, place_targets
from cfmeta.evaluation.scorer import Scorer
from cfmeta.evaluation.screening import unseen_counts
from cfmeta.jit import kernel

# About how many cells of a whole row cost as much as one contender.
_CELLS_PER_CONTENDER = 6
# Sorting the shared row costs about as much as ranking this many users in full.
_LEAST_USERS = 64
# Fewer cells take milliseconds in full, which would not repay loading another kernel.
_LEAST_CELLS = 10**7
_NO_ROWS = SparseRows.of(np.zeros(1), np.zeros(0), np.zeros(0), 0)
_NO_PRODUCT = _NO_ROWS, Addends(_NO_ROWS, np.zeros(0, np.int32), np.zeros((0, 0), np.float32))


@dataclass(frozen=True, eq=False)
class Placing:
    """Arrays to fill: see `place_targets` for the first two, which follow the relevant rows."""

    positions: Indices
    best_first: Codes
    unscored: Indices
    """For each user of the dataset, the unscored candidates among the items the model knows."""


def place_contenders(
    scorer: Scorer,
    order: Order,
    users: Codes,
    relevant: Interactions,
    candidates: Mask,
    seen: Interactions,
    depth: int,
    placing: Placing,
) -> Mask:
    """Fill in `placing` for the users for whom that is cheap, and mark them."""
    done = np.zeros(len(users), np.bool_)
    n_items = len(candidates)
    if depth * _CELLS_PER_CONTENDER >= n_items or len(users) * n_items < _LEAST_CELLS:
        return done
    known = scorer.item_codes != COLD
    for places, scores, product in _sharing_groups(scorer, users):
        keys = np.empty(n_items, np.int32)
        fill_keys(keys, scores.view(np.int32), order.fallbacks_among(candidates))
        by_key = np.argsort(~keys).astype(np.int32)
        descending = ~keys[by_key]
        # Enough items to fill the list even if the user has seen the best, with all that tie.
        last = np.minimum(depth + seen.user_counts[users[places]], n_items - 1)
        heads = np.searchsorted(descending, descending[last], "right")
        codes = np.full(len(places), COLD, np.int32)
        sizes = heads
        if product is not _NO_PRODUCT:
            codes = scorer.user_codes[users[places]]
            sizes = heads + _entries_added(product[0], product[1].rows)[codes]
        cheap = sizes * _CELLS_PER_CONTENDER < n_items
        group = users[places[cheap]]
        placing.unscored[group] = unseen_counts(np.isnan(scores) & candidates & known, seen)[group]
        _place(
            (group, codes[cheap], heads[cheap]),
            (keys, by_key, order.item_salts, order.user_salts),
            (*product, np.flatnonzero(known)),
            (seen.user_starts, seen.items, relevant.user_starts, relevant.items),
            depth,
            (placing.positions, placing.best_first, placing.unscored),
        )
        done[places[cheap]] = True
    return done


def _sharing_groups(
    scorer: Scorer, users: Codes
) -> Iterator[tuple[Indices, Floats32, tuple[SparseRows, Addends]]]:
    """Places in `users`, their shared scores, and the product that raises some items."""
    model = scorer.trained and scorer.trained.model
    is_cold = scorer.user_codes[users] == COLD
    cold, warm = np.flatnonzero(is_cold), np.flatnonzero(~is_cold)
    if len(cold) >= _LEAST_USERS:
        yield cold, scorer.row(users[cold[0]]), _NO_PRODUCT
    # Exact types, since a subclass may score in its own way.
    if len(warm) >= _LEAST_USERS and type(model) is ItemScores:
        yield warm, scorer.row(users[warm[0]]), _NO_PRODUCT
    if len(warm) >= _LEAST_USERS and type(model) is ProductModel:
        unscored = np.full_like(scorer.row(users[warm[0]]), np.nan)
        yield warm, unscored, (model.left, model.right)


def _entries_added(left: SparseRows, right: SparseRows) -> Indices:
    """For each row of `left`, a bound on the entries of its product with `right`."""
    totals = np.append(0, np.cumsum(np.diff(right.starts).take(left.codes), dtype=np.int64))
    return np.diff(totals[left.starts])


@kernel
def _place(group: Any, shared: Any, product: Any, rows: Any, depth: int, placing: Any) -> None:
    users, model_codes, heads = group
    shared_keys, by_key, item_salts, user_salts = shared
    left, right, known_items = product
    seen_starts, seen_items, starts, relevant_items = rows
    positions, best_first, unscored = placing
    n_items = len(shared_keys)
    keys, salts = np.empty(n_items, np.int32), np.empty(n_items, np.int32)
    raised, targets = keys.view(np.float32), np.empty(n_items, np.int32)
    sums = np.zeros(len(known_items), np.float32)
    # An item's column among the contenders counts only if it is stamped with the current user.
    stamps, columns = np.zeros(n_items, np.int32), np.empty(n_items, np.int32)
    for index in range(len(users)):
        user, code, stamp, count = users[index], model_codes[index], index + 1, 0
        for row in range(seen_starts[user], seen_starts[user + 1]):
            stamps[seen_items[row]], columns[seen_items[row]] = stamp, 0
        if code != COLD:
            for entry in range(left.starts[code], left.starts[code + 1]):
                add_row(right, left.codes[entry], left.values[entry], sums)
            for entry in range(left.starts[code], left.starts[code + 1]):
                added = left.codes[entry]
                for cell in range(right.rows.starts[added], right.rows.starts[added + 1]):
                    column = right.rows.codes[cell]
                    score, sums[column] = sums[column], 0
                    item = np.uint32(known_items[column])
                    if score > 0 and stamps[item] != stamp and shared_keys[item] != HIDDEN:
                        if score == np.inf:
                            raise Diverged("the model gave an infinite score")
                        # A positive score's bits are its key.
                        raised[count], salts[count] = score, item_salts[item]
                        stamps[item], columns[item] = stamp, count
                        count += 1
            unscored[user] -= count
        own = slice(starts[user], starts[user + 1])
        hits = relevant_items[own]
        for place in range(len(hits) + heads[index]):
            item = np.uint32(hits[place] if place < len(hits) else by_key[place - len(hits)])
            if stamps[item] != stamp:
                keys[count], salts[count] = shared_keys[item], item_salts[item]
                stamps[item], columns[item] = stamp, count
                count += 1
        for place in range(len(hits)):
            targets[place] = columns[hits[place]]
        place_targets(
            keys[:count],
            salts[:count],
            (user_salts[user, 0], user_salts[user, 1]),
            targets[: len(hits)],
            depth,
            positions[own],
            best_first[own],
        )
