"""Prediction from the mean rating differences between items (Lemire and Maclachlan, 2005)."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.averages import UserAverage
from cfmeta.algorithms.base import Algorithm, Cost, Model, Size, TaskName
from cfmeta.algorithms.kernels.co_ratings import CoRatings, RowCache, by_code
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.models.corrected import CorrectedModel, comparison_cost
from cfmeta.arrays import Array, Codes, Floats32, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel

# Vector instructions add a whole row much faster than a scatter, for up to twice the memory.
_FULL_FROM = 1 / 3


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
        return comparison_cost(size, of_users=False)


class _SlopeOneModel(CorrectedModel):
    def __init__(self, settings: SlopeOne, train: Interactions) -> None:
        super().__init__(train, UserAverage())
        self._settings = (settings.weighted, float(settings.damping))
        self._co_ratings = CoRatings(train.transposed, self.deviations[train.item_order])
        self._cache = RowCache(self._row)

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
        weighted, damping = self._settings
        weights, totals = np.zeros((2, self.train.n_items), np.float32)
        for item, own in self.profile(user):
            others, counts, differences = self._cache(item)
            _add_votes(others, counts, differences, own, weighted, weights, totals)
        np.divide(totals, weights + damping, out=totals, where=weights > 0)
        return totals

    def _row(self, item: int) -> tuple[Array, ...]:
        """An item's `differences`. A full row has no codes, and a cell for every item."""
        others, *cells = self._co_ratings.differences(item)
        if len(others) < _FULL_FROM * self.train.n_items:
            return others, *cells
        full = np.zeros((2, self.train.n_items), np.float32)
        full[:, others] = cells
        return np.empty(0, np.uint32), *full


@kernel(inline=True)
def _vote(count: Any, difference: Any, own: Any, weighted: bool) -> tuple[Any, Any]:
    """One rated item's weight and weighted estimate, where `own` is its deviation."""
    if weighted:
        return count, count * (difference + own)
    return np.float32(count > 0), difference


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
def _add_votes(
    items: Unsigned,
    counts: Floats32,
    differences: Floats32,
    own: float,
    weighted: bool,
    weights: Floats32,
    totals: Floats32,
) -> None:
    if len(items):
        for place, item in enumerate(items):
            weight, vote = _vote(counts[place], differences[place], np.float32(own), weighted)
            weights[item] += weight
            totals[item] += vote
    else:
        for place in range(len(counts)):
            weight, vote = _vote(counts[place], differences[place], np.float32(own), weighted)
            weights[place] += weight
            totals[place] += vote
