"""Plain SGD over ratings in a fixed random order.

Ratings that share neither a user nor an item do not affect each other. The order is
therefore cut into batches of such ratings, whose scores and gradients fill one vector.
The result is that of taking the ratings one by one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cfmeta.algorithms.kernels.layout import KEEP, RATE
from cfmeta.algorithms.kernels.losses import Link, gradient
from cfmeta.algorithms.kernels.sgd import permutation
from cfmeta.arrays import Codes, Floats, Floats32, Indices, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel, scratch
from cfmeta.simd import WIDTH, known_width, load, load_fixed, prefetch, row_totals, store

# A batch is read all at once, so its last row must be asked for a whole batch before that.
_LOOKAHEAD = 2 * WIDTH
# From here on, the cache misses that chaining saves outweigh the time that it takes.
_MANY_FACTORS = 3 * WIDTH
_CACHED_FLOATS = 1 << 17
_USUAL_VECTORS = 1, 2, 3, 4, 5


@dataclass(frozen=True, eq=False)
class Batches:
    """Rows of some training data in visiting order."""

    order: Indices
    pairs: Unsigned
    """The users and the items, each with spare entries for reading ahead."""
    starts: Unsigned

    @staticmethod
    def shuffled(random: np.random.Generator, train: Interactions, factors: int) -> "Batches":
        order = permutation(random, len(train))
        if factors >= _MANY_FACTORS:
            users, items = train.users[order], train.items[order]
            order = _chain(users, items, train.n_users, train.n_items, order)
        pairs = np.zeros((2, len(order) + _LOOKAHEAD), np.uint32)
        starts = np.empty(len(order) + 1, np.uint32)
        last_batches = np.zeros((2, max(train.n_users, train.n_items)), np.int32)
        count = _cut(train.users, train.items, order, last_batches, pairs, starts)
        return Batches(order, pairs, starts[: count + 1])

    def targets(self, link: Link, ratings: Floats) -> Floats32:
        """What `descend` aims at, from a rating for each row of the training data."""
        targets = np.zeros((1, self.pairs.shape[1]), np.float32)
        targets[0, : len(self.order)] = link.targets(ratings).astype(np.float32).take(self.order)
        return targets

    def descend(
        self,
        link: Link,
        targets: Floats32,
        tables: tuple[Floats32, Floats32],
        rules: tuple[Floats32, Floats32],
        epochs: int,
    ) -> None:
        """Train the users' and the items' table in place, each by its rule."""
        offset, known = np.float32(link.offset), known_width(tables[0], _USUAL_VECTORS)
        for _ in range(epochs):
            _epoch(*tables, self.starts, self.pairs, targets, link.loss, offset, *rules, known)


@kernel
def _chain(users: Codes, items: Codes, n_users: int, n_items: int, order: Indices) -> Indices:
    """An order with the same result, in which a rating's user or item is still in the cache.

    A rating waits for the previous ones of its user and of its item, and comes soon after both.
    """
    n = len(order)
    followers, waits = scratch.empty((n, 2), np.uint32), scratch.zeros(n, np.uint8)
    # Row 0 follows nothing, so 0 stands for no follower.
    of_users, of_items = scratch.zeros(n_users, np.uint32), scratch.zeros(n_items, np.uint32)
    for row in range(n - 1, -1, -1):
        followers[row, 0], followers[row, 1] = of_users[users[row]], of_items[items[row]]
        of_users[users[row]] = of_items[items[row]] = row
        for side in range(2):
            waits[followers[row, side]] += followers[row, side] > 0
    ready, top = scratch.empty(n + 1, np.uint32), 0
    for row in range(n - 1, -1, -1):
        ready[top] = row
        top += waits[row] == 0
    chained, done = scratch.empty(n, np.int64), 0
    while top:
        size = min(top, WIDTH)
        top -= size
        for slot in range(size):
            chained[done + slot] = ready[top + slot]
        for place in range(done, done + size):
            for side in range(2):
                ready[top] = follower = followers[chained[place], side]
                waits[follower] -= 1
                top += (waits[follower] == 0) & (follower > 0)
            chained[place] = order[chained[place]]
        done += size
    return chained


@kernel
def _cut(
    users: Codes,
    items: Codes,
    order: Indices,
    last_batches: Codes,
    pairs: Unsigned,
    starts: Unsigned,
) -> int:
    """Fill `pairs` and `starts`, and return the number of batches."""
    for row in range(len(order)):
        pairs[0, row], pairs[1, row] = users[order[row]], items[order[row]]
    count, size = 0, WIDTH
    for row in range(len(order)):
        user, item = pairs[0, row], pairs[1, row]
        if size == WIDTH or last_batches[0, user] == count or last_batches[1, item] == count:
            starts[count] = row
            count, size = count + 1, 0
        last_batches[0, user] = last_batches[1, item] = count
        size += 1
    starts[count] = len(order)
    return count


@kernel
def _epoch(
    users: Floats32,
    items: Floats32,
    starts: Unsigned,
    pairs: Unsigned,
    targets: Floats32,
    loss: int,
    offset: np.float32,
    user_rule: Floats32,
    item_rule: Floats32,
    known: tuple[int, ...],
) -> None:
    width = len(known) * WIDTH if len(known) else users.shape[1]
    if not users.shape[1] == items.shape[1] == width:
        return  # Never, but it tells the compiler how far apart the rows are.
    is_cached = (len(users) + len(items)) * width < _CACHED_FLOATS
    products = scratch.zeros((WIDTH, WIDTH), np.float32)
    gradients = scratch.empty((1, WIDTH), np.float32)
    for batch in range(len(starts) - 1):
        start, size = np.uint64(starts[batch]), np.uint64(starts[batch + 1] - starts[batch])
        # Scoring a few short rows of the next batch in vain beats a loop of unpredictable length.
        for slot in range(np.uint64(WIDTH) if width == WIDTH else size):
            user, item = pairs[0, start + slot], pairs[1, start + slot]
            product = load(users, user, 0) * load(items, item, 0)
            for column in range(WIDTH, width, WIDTH):
                product += load(users, user, column) * load(items, item, column)
            store(products, slot, 0, product)
        scores = row_totals(products) + offset
        store(gradients, 0, 0, gradient(loss, scores, load(targets, 0, start)))
        for slot in range(size):
            row, ahead = start + slot, start + slot + np.uint64(_LOOKAHEAD)
            user, item, step = pairs[0, row], pairs[1, row], gradients[0, slot]
            next_user, next_item = pairs[0, ahead], pairs[1, ahead]
            for column in range(0, width, WIDTH):
                if not is_cached:
                    prefetch(users, next_user, column)
                    prefetch(items, next_item, column)
                left, right = load(users, user, column), load(items, item, column)
                store(users, user, column, _moved(left, step, right, user_rule, column))
                store(items, item, column, _moved(right, step, left, item_rule, column))


@kernel(inline=True)
def _moved(own: Any, step: np.float32, partner: Any, rule: Floats32, column: int) -> Any:
    return load_fixed(rule, KEEP, column) * own + step * (load_fixed(rule, RATE, column) * partner)
