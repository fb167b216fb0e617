"""Prediction from the mean rating differences between items (Lemire and Maclachlan, 2005)."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.averages import UserAverage
from cfmeta.algorithms.base import Algorithm, Cost, Model, Size, TaskName
from cfmeta.algorithms.kernels.co_ratings import CoRatings, RowCache, by_code, cache_bytes
from cfmeta.algorithms.kernels.sparse_rows import SparseRows, Unsigned
from cfmeta.algorithms.models.corrected import CorrectedModel, comparison_cost
from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel


class SlopeOne(Algorithm):
    """Each of a user's ratings, plus the mean difference between the two items, is an estimate."""

    task: ClassVar[TaskName] = "rating"

    weighted: bool = True
    """Weigh estimates by their users; if false, add the mean difference to the user's mean."""
    damping: float = Field(10.0, ge=0, le=1e9)
    """Added to the sum of weights, which holds thin evidence close to the user's mean."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return _SlopeOneModel(self, train)

    def cost(self, size: Size) -> Cost:
        return comparison_cost(size.items, size.users, size.rows, cache_bytes(size.items))


class _SlopeOneModel(CorrectedModel):
    def __init__(self, settings: SlopeOne, train: Interactions) -> None:
        super().__init__(train, UserAverage())
        self._settings = (settings.weighted, float(settings.damping))
        self._co_ratings = CoRatings(train.transposed, self.deviations[train.item_order])
        self._cache = RowCache(self._co_ratings.differences)

    def correct_pairs(self, users: Codes, items: Codes) -> Floats32:
        corrections, users = np.empty(len(users), np.float32), users.astype(np.int32)
        scratch = np.zeros((self.train.n_items, 2), np.float32)
        for item, pairs in by_code(items):
            row = self._co_ratings.differences(item)
            corrections[pairs] = _correct_item(
                *row, scratch, self.profiles, users[pairs], *self._settings
            )
        return corrections

    def correct_user(self, user: int) -> Floats32:
        items, counts, differences, own = self._cache.joined(self.profiles, user)
        return _correct_user(items, counts, differences, own, self.train.n_items, *self._settings)


@kernel(inline=True)
def _vote(count: float, difference: float, own: float, weighted: bool) -> tuple[float, float]:
    """One rated item's weight and weighted estimate, where `own` is its deviation."""
    if weighted:
        return count, count * (difference + own)
    return (1.0 if count > 0 else 0.0), difference


@kernel
def _correct_item(
    others: Unsigned,
    counts: Floats32,
    differences: Floats32,
    scratch: Floats32,
    profiles: SparseRows,
    users: Codes,
    weighted: bool,
    damping: float,
) -> Floats32:
    """One item's corrections for some users. `scratch` is zero before and after."""
    for place, other in enumerate(others):
        scratch[other, 0], scratch[other, 1] = counts[place], -differences[place]
    corrections = np.empty(len(users), np.float32)
    for pair, user in enumerate(users):
        weights = total = 0.0
        for entry in range(profiles.starts[user], profiles.starts[user + 1]):
            other, own = profiles.codes[entry], profiles.values[entry]
            weight, vote = _vote(scratch[other, 0], scratch[other, 1], own, weighted)
            weights += weight
            total += vote
        corrections[pair] = total / (weights + damping) if weights else 0
    for other in others:
        scratch[other, 0] = scratch[other, 1] = 0
    return corrections


@kernel
def _correct_user(
    items: Unsigned,
    counts: Floats32,
    differences: Floats32,
    own: Floats32,
    n: int,
    weighted: bool,
    damping: float,
) -> Floats32:
    weights, totals = np.zeros(n, np.float32), np.zeros(n, np.float32)
    for entry in range(len(items)):
        weight, vote = _vote(counts[entry], differences[entry], own[entry], weighted)
        weights[items[entry]] += weight
        totals[items[entry]] += vote
    for item in range(n):
        totals[item] = totals[item] / (weights[item] + damping) if weights[item] else 0
    return totals
