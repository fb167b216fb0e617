"""Prediction from the mean rating differences between items (Lemire and Maclachlan, 2005)."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.averages import UserAverage
from cfmeta.algorithms.base import Algorithm, Cost, Model, Size, TaskName
from cfmeta.algorithms.kernels.co_ratings import Comparer
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.models.corrected import (
    CorrectedModel,
    Corrector,
    comparison_cost,
    corrected_parts,
    deviations,
    item_co_ratings,
)
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Array, Codes, Floats32, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel

# Vector instructions add a whole row much faster than a scatter, for up to twice the memory.
_FULL_FROM = 1 / 3


class SlopeOne(Algorithm):
    """Each of a user's ratings, plus the mean difference between the two items, is an estimate."""

    task: ClassVar[TaskName] = "rating"
    version: ClassVar[int] = 2

    weighted: bool = True
    """Weigh estimates by their users; if false, add the mean difference to the user's mean."""
    damping: Annotated[float, Range(0.3, 1000, log=True)] = Field(10.0, ge=0, le=1e9)
    """Added to the sum of weights, which holds thin evidence close to the user's mean."""

    def fit(self, train: Interactions, seed: int) -> Model:
        own = deviations(train, UserAverage())
        parts = *corrected_parts(train, UserAverage(), own), *item_co_ratings(train, own)
        return _SlopeOneModel(*parts, weighted=self.weighted, damping=float(self.damping))

    def cost(self, size: Size) -> Cost:
        return comparison_cost(size, of_users=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class _SlopeOneModel(CorrectedModel):
    weighted: bool
    damping: float

    def corrector(self, comparer: Comparer) -> Corrector:
        scratch = np.zeros((self.profiles.width, 2), np.float32)
        return lambda item, users: _correct_item(
            *comparer.differences(item), scratch, self.profiles, users, self.weighted, self.damping
        )

    def correct_user(self, user: int, comparer: Comparer) -> Floats32:
        weights, totals = np.zeros((2, self.profiles.width), np.float32)
        row, cache = partial(self._row, comparer), self.row_cache
        for item, own in self.profile(user):
            others, counts, differences = cache.get(item, row)
            _add_votes(others, counts, differences, own, self.weighted, weights, totals)
        np.divide(totals, weights + self.damping, out=totals, where=weights > 0)
        return totals

    def _row(self, comparer: Comparer, item: int) -> tuple[Array, ...]:
        """An item's `differences`. A full row has no codes, and a cell for every item."""
        others, *cells = comparer.differences(item)
        if len(others) < _FULL_FROM * self.profiles.width:
            return others, *cells
        full = np.zeros((2, self.profiles.width), np.float32)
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
