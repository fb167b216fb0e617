"""Probabilistic latent semantic analysis (Hofmann, 2004), by expectation maximisation."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.sgd import dot
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.models.factors import FactorModel, FoldIn
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Codes, Floats32, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel, scratch
from cfmeta.simd import WIDTH, load, padded_zeros, splat, store

# EM drives most probabilities to 0; this floor keeps their products clear of slow subnormals.
_FLOOR = 1e-15
_USER_SUM, _TOPIC_SUM, _FLOORS = range(3)


class PLSA(HistoryRanker):
    """Scores `p(i | u) = Σ_z p(z | u) p(i | z)`, by maximum likelihood."""

    factors: Annotated[int, Range(2, 256, log=True)] = Field(50, ge=1, le=4096)
    """The number of latent topics."""
    epochs: int = Field(50, ge=1)
    """The number of EM iterations."""

    def fit(self, train: Interactions, seed: int) -> Model:
        random = np.random.default_rng(seed)
        users, items = (padded_zeros(rows, self.factors) for rows in (train.n_users, train.n_items))
        for matrix, axis in ((users, 1), (items, 0)):
            draws = 1 - random.random((len(matrix), self.factors), np.float32)
            matrix[:, : self.factors] = draws / draws.sum(axis, keepdims=True)
        maximise_likelihood(
            self.fading(train).thinned(train, seed), users, items, self.factors, self.epochs
        )
        users, items = users[:, : self.factors], items[:, : self.factors]
        topic_shares = (train.user_counts / len(train)).astype(np.float32) @ users
        model = FactorModel(users, items, cold_user=topic_shares)
        return model.folding(_TopicShares(self.weighting(train), self.epochs), train)

    def cost(self, size: Size) -> Cost:
        vectors, rows = -(-self.factors // WIDTH), size.users + size.items
        return Cost(
            seconds=self.epochs * vectors * (3e-9 * size.rows + 1.5e-8 * rows),
            bytes=8 * size.rows + 12 * WIDTH * vectors * rows,
        )


@dataclass(frozen=True, eq=False)
class _TopicShares(FoldIn):
    """The users' half of EM, from equal shares."""

    iterations: int

    def vectors(self, histories: Interactions, items: Floats32) -> Floats32:
        users = np.full((histories.n_users, items.shape[1]), 1 / items.shape[1], np.float32)
        _fit_shares(self.weighting.rows(histories), items, users, self.iterations)
        return users


@kernel
def _fit_shares(profiles: SparseRows, items: Floats32, users: Floats32, iterations: int) -> None:
    sums = scratch.empty(items.shape[1], np.float32)
    for user, shares in enumerate(users):
        first, stop = profiles.starts[user], profiles.starts[user + 1]
        for _ in range(iterations if stop > first else 0):
            sums[:] = 0
            for entry in range(first, stop):
                item, chance = items[profiles.codes[entry]], np.float32(0)
                for topic in range(len(sums)):
                    chance += shares[topic] * item[topic]
                for topic in range(len(sums)):
                    sums[topic] += profiles.values[entry] / chance * item[topic]
            weight = profiles.values[first:stop].sum()
            for topic in range(len(sums)):
                shares[topic] = shares[topic] * sums[topic] / weight + _FLOOR


def maximise_likelihood(
    train: Interactions, users: Floats32, items: Floats32, factors: int, iterations: int
) -> None:
    """EM in place, on padded matrices of `p(z | u)` and `p(i | z)`."""
    columns = np.require(train.items, requirements=["C", "W"])
    item_sums, work = padded_zeros(len(items), factors), padded_zeros(3, factors)
    work[_FLOORS, :factors] = _FLOOR
    for _ in range(iterations):
        _expect(train.user_starts, columns, users, items, item_sums, work)
        work[_TOPIC_SUM, :factors] = 1 / work[_TOPIC_SUM, :factors]
        _update_items(items, item_sums, work)


@kernel
def _expect(
    starts: Indices,
    columns: Codes,
    users: Floats32,
    items: Floats32,
    item_sums: Floats32,
    work: Floats32,
) -> None:
    """Update the users, and gather what the items' update needs."""
    width = users.shape[1]
    for user in range(len(users)):
        for row in range(starts[user], starts[user + 1]):
            item = columns[row]
            share = np.float32(1) / dot(users, user, items, item)
            for column in range(0, width, WIDTH):
                of_user = load(work, _USER_SUM, column) + share * load(items, item, column)
                of_item = load(item_sums, item, column) + share * load(users, user, column)
                store(work, _USER_SUM, column, of_user)
                store(item_sums, item, column, of_item)
        per_row = np.float32(1 / (starts[user + 1] - starts[user]))
        for column in range(0, width, WIDTH):
            counts = load(users, user, column) * load(work, _USER_SUM, column)
            store(work, _TOPIC_SUM, column, load(work, _TOPIC_SUM, column) + counts)
            store(users, user, column, counts * per_row + load(work, _FLOORS, column))
            store(work, _USER_SUM, column, splat(0))


@kernel
def _update_items(items: Floats32, item_sums: Floats32, work: Floats32) -> None:
    """Normalise by `work[_TOPIC_SUM]`, now inverted, and clear the sums."""
    for item in range(len(items)):
        for column in range(0, items.shape[1], WIDTH):
            counts = load(items, item, column) * load(item_sums, item, column)
            shares = counts * load(work, _TOPIC_SUM, column)
            store(items, item, column, shares + load(work, _FLOORS, column))
            store(item_sums, item, column, splat(0))
    for column in range(0, items.shape[1], WIDTH):
        store(work, _TOPIC_SUM, column, splat(0))
