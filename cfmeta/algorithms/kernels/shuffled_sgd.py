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
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, padded_zeros, prefetch, row_totals, store

# A batch is read all at once, so its last row must be asked for a whole batch before that.
_LOOKAHEAD = 2 * WIDTH


@dataclass(frozen=True, eq=False)
class Batches:
    """Rows of some training data in visiting order."""

    order: Indices
    pairs: Unsigned
    """The users and the items, each with spare entries for reading ahead."""
    starts: Unsigned

    @staticmethod
    def shuffled(random: np.random.Generator, train: Interactions) -> "Batches":
        order = permutation(random, len(train))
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
        scratch = padded_zeros(WIDTH, WIDTH), padded_zeros(1, WIDTH)
        rest = self.starts, self.pairs, targets, link.loss, np.float32(link.offset), *rules
        for _ in range(epochs):
            _epoch(*tables, *scratch, rest)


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
    users: Floats32, items: Floats32, products: Floats32, gradients: Floats32, rest: Any
) -> None:
    # The branches differ in what the compiler knows: constant widths save a tenth of the time.
    if users.shape[1] == items.shape[1] == products.shape[1] == WIDTH:
        _visit_batches(users, items, products, gradients, *rest)
    else:
        _visit_batches(users, items, products, gradients, *rest)


@kernel(inline=True)
def _visit_batches(
    users: Floats32,
    items: Floats32,
    products: Floats32,
    gradients: Floats32,
    starts: Unsigned,
    pairs: Unsigned,
    targets: Floats32,
    loss: int,
    offset: np.float32,
    user_rule: Floats32,
    item_rule: Floats32,
) -> None:
    width = users.shape[1]
    for batch in range(len(starts) - 1):
        start, size = np.uint64(starts[batch]), np.uint64(starts[batch + 1] - starts[batch])
        # Scoring a few rows of the next batch in vain beats a loop of unpredictable length.
        for slot in range(np.uint64(WIDTH)):
            user, item = pairs[0, start + slot], pairs[1, start + slot]
            product = load(users, user, 0) * load(items, item, 0)
            column = WIDTH
            while column < width:
                product += load(users, user, column) * load(items, item, column)
                column += WIDTH
            store(products, slot, 0, product)
        scores = row_totals(products) + offset
        store(gradients, 0, 0, gradient(loss, scores, load(targets, 0, start)))
        for column in range(0, width, WIDTH):
            user_keep, user_rate = load(user_rule, KEEP, column), load(user_rule, RATE, column)
            item_keep, item_rate = load(item_rule, KEEP, column), load(item_rule, RATE, column)
            for slot in range(size):
                row = start + slot
                prefetch(users, pairs[0, row + np.uint64(_LOOKAHEAD)], column)
                prefetch(items, pairs[1, row + np.uint64(_LOOKAHEAD)], column)
                user, item, step = pairs[0, row], pairs[1, row], gradients[0, slot]
                left, right = load(users, user, column), load(items, item, column)
                store(users, user, column, user_keep * left + step * (user_rate * right))
                store(items, item, column, item_keep * right + step * (item_rate * left))
