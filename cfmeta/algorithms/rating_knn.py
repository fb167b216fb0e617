"""Nearest-neighbour rating predictors."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from cfmeta.algorithms.averages import ItemAverage, LearntBaseline, UserAverage, UserItemBaseline
from cfmeta.algorithms.base import Algorithm, Cost, Model, Size, TaskName
from cfmeta.algorithms.kernels.co_ratings import Comparer, CoRatings
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.kernels.top_k import keep_largest
from cfmeta.algorithms.models.corrected import (
    Average,
    CorrectedModel,
    Corrector,
    comparison_cost,
    corrected_parts,
    deviations,
    item_co_ratings,
)
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Codes, Floats, Floats32, Indices, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel, scratch


class _RatingKNN(Algorithm):
    task: ClassVar[TaskName] = "rating"

    neighbours: Annotated[int, Range(5, 300, log=True)] = Field(40, ge=1, le=1_000_000_000)
    """How many of the most similar count, among those with a rating to offer."""
    similarity: Literal["baseline", "pearson", "cosine"] = "baseline"
    """The cosine of deviations from the baseline, Pearson's r, or the cosine of raw ratings."""
    shrinkage: Annotated[float, Range(2, 2000, log=True)] = Field(100.0, ge=0, le=1e9)
    """A similarity that rests on n shared ratings is multiplied by (n − 1)/(n − 1 + this)."""
    damping: Annotated[float, Range(0.01, 5, log=True)] = Field(0.1, ge=0, le=1e9)
    """Added to the sum of similarities, which holds thin evidence close to the centre."""
    centre: Literal["learnt", "baseline", "mean"] = "learnt"
    """What neighbours deviate from: LearntBaseline, UIB, or each neighbour's own mean."""

    def _compared_values(self, train: Interactions, own: Floats) -> Floats:
        """What similarities rest on, given the rows' deviations from the centre."""
        if self.similarity == "baseline":
            return deviations(train, UserItemBaseline()) if self.centre == "mean" else own
        # For Pearson no correlation changes, but the sums keep more of their digits.
        return train.values - (train.values.mean() if self.similarity == "pearson" else 0)

    def _centre(self, mean: Average) -> Average:
        baseline = LearntBaseline() if self.centre == "learnt" else UserItemBaseline()
        return mean if self.centre == "mean" else baseline


class RatingItemKNN(_RatingKNN):
    """The centre plus the user's weighted mean deviation on the most similar items."""

    version: ClassVar[int] = 2

    def fit(self, train: Interactions, seed: int) -> Model:
        centre = self._centre(ItemAverage())
        own = deviations(train, centre)
        parts = corrected_parts(train, centre, own)
        compared = item_co_ratings(train, self._compared_values(train, own))
        return _ItemModel(*parts, *compared, settings=self, offers=parts[0])

    def cost(self, size: Size) -> Cost:
        return comparison_cost(size, of_users=False)


class RatingUserKNN(_RatingKNN):
    """The centre plus the weighted mean deviation of the item's most similar raters."""

    def fit(self, train: Interactions, seed: int) -> Model:
        centre, mirror = self._centre(UserAverage()), train.transposed
        own = deviations(train, centre)
        co_ratings = CoRatings.of(train, self._compared_values(train, own))
        offers = SparseRows.of(
            mirror.user_starts, mirror.items, own[train.item_order], train.n_users
        )
        parts = corrected_parts(train, centre, own)
        return _UserModel(*parts, co_ratings, settings=self, offers=offers)

    def cost(self, size: Size) -> Cost:
        return comparison_cost(size, of_users=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class _KNNModel(CorrectedModel):
    settings: _RatingKNN
    offers: SparseRows
    """The deviations, with a column for each user or item that is compared."""

    @property
    def _limits(self) -> tuple[int, np.float32]:
        return self.settings.neighbours, np.float32(self.settings.damping)

    def _similar(self, comparer: Comparer, code: int) -> tuple[Unsigned, Floats32]:
        kind = self.settings.similarity
        measure: Literal["pearson", "cosine"] = "pearson" if kind == "pearson" else "cosine"
        least_overlap = 1 if kind == "cosine" else 2
        return comparer.similarities(code, measure, self.settings.shrinkage, least_overlap)

    def corrector(self, comparer: Comparer) -> Corrector:
        scratch, limits = np.zeros(self.offers.width, np.float32), self._limits
        return lambda code, others: _average_offers(
            *self._similar(comparer, code), scratch, self.offers, others, *limits
        )


@dataclass(frozen=True, eq=False)
class _ItemModel(_KNNModel):
    def correct_user(self, user: int, comparer: Comparer) -> Floats32:
        rated, offers = zip(*self.profile(user), strict=True)
        similar, cache = partial(self._similar, comparer), self.row_cache
        items, weights = zip(*(cache.get(item, similar) for item in rated), strict=True)
        starts = np.cumsum([0, *map(len, items)])
        rows = starts, np.concatenate(items), np.concatenate(weights), np.array(offers, np.float32)
        return _average_by_item(*rows, self.profiles.width, *self._limits)


@dataclass(frozen=True, eq=False)
class _UserModel(_KNNModel):
    def sides(self, users: Codes, items: Codes) -> tuple[Codes, Codes]:
        return users, items

    def correct_user(self, user: int, comparer: Comparer) -> Floats32:
        codes, values = self._similar(comparer, user)
        # Positive floats sort as their bits do; the lower code wins a tie.
        keys = np.sort(codes - (values.view(np.int32).astype(np.int64) << 32))
        codes, values = keys.astype(np.uint32), (-(keys >> 32)).astype(np.int32).view(np.float32)
        return _average_in_order(codes, values, self.profiles, *self._limits)


@kernel(inline=True)
def _mean(total: float, weight: float, damping: np.float32) -> float:
    return total / (weight + float(damping)) if weight > 0 else 0.0


@kernel
def _average_nearest(
    weights: Floats32,
    offers: Floats32,
    size: int,
    k: int,
    damping: np.float32,
    places: Unsigned,
    keys: Indices,
) -> float:
    """The weighted mean offer of the `k` heaviest of the first `size`, which are overwritten."""
    for place in range(size):
        places[place] = place
    if size > k:
        size = keep_largest(weights, places, size, k, keys)
    total = weight = 0.0
    for place in range(size):
        total += weights[place] * offers[places[place]]
        weight += weights[place]
    return _mean(total, weight, damping)


@kernel
def _average_offers(
    codes: Unsigned,
    values: Floats32,
    similarities: Floats32,
    offers: SparseRows,
    rows: Codes,
    k: int,
    damping: np.float32,
) -> Floats32:
    """Average some rows of `offers`. `similarities` is scratch space, zero before and after."""
    for place in range(len(codes)):
        similarities[codes[place]] = values[place]
    averages, n = scratch.empty(len(rows), np.float32), offers.width
    weights, places, keys = (
        scratch.empty(n, np.float32),
        scratch.empty(n, np.uint32),
        scratch.empty(n, np.int64),
    )
    offered = scratch.empty(n, np.float32)
    for pair, row in enumerate(rows):
        size = np.uint64(0)
        for entry in range(offers.starts[row], offers.starts[row + 1]):
            weight = weights[size] = similarities[offers.codes[entry]]
            offered[size] = offers.values[entry]
            size += np.uint64(weight > 0)
        count = int(np.int64(size))
        averages[pair] = _average_nearest(weights, offered, count, k, damping, places, keys)
    for code in codes:
        similarities[code] = 0
    return averages


@kernel
def _average_by_item(
    starts: Indices,
    items: Unsigned,
    weights: Floats32,
    offers: Floats32,
    n: int,
    k: int,
    damping: np.float32,
) -> Floats32:
    """Row `r` gives `offers[r]` to some items, with weights; average what each item gets."""
    sums, averages = scratch.zeros((n, 3), np.float64), scratch.empty(n, np.float32)
    for row, offer in enumerate(offers):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            item, weight = items[entry], weights[entry]
            sums[item, 0] += weight * offer
            sums[item, 1] += weight
            sums[item, 2] += 1
    for code in range(n):
        averages[code] = _mean(sums[code, 0], sums[code, 1], damping)
    if len(offers) <= k:
        return averages
    # Items with over k offers must choose, so those are sorted by item. Place 0 takes the rest.
    ends, room = scratch.empty(n, np.uint32), 1
    for code in range(n):
        crowded = sums[code, 2] > k
        ends[code], room = crowded * room, room + crowded * int(sums[code, 2])
    sorted_weights, sorted_offers = scratch.empty(room, np.float32), scratch.empty(room, np.float32)
    for row, offer in enumerate(offers):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = ends[items[entry]]
            ends[items[entry]] = place + (place > 0)
            sorted_weights[place], sorted_offers[place] = weights[entry], offer
    places, keys = scratch.empty(len(offers), np.uint32), scratch.empty(len(offers), np.int64)
    for code in range(n):
        if ends[code]:
            size = int(sums[code, 2])
            start = ends[code] - size
            averages[code] = _average_nearest(
                sorted_weights[start:], sorted_offers[start:], size, k, damping, places, keys
            )
    return averages


@kernel
def _average_in_order(
    neighbours: Unsigned, similarities: Floats32, profiles: SparseRows, k: int, damping: np.float32
) -> Floats32:
    """Each item takes the first `k` of the neighbours who rated it."""
    n = profiles.width
    totals, weights = scratch.zeros(n, np.float32), scratch.zeros(n, np.float32)
    counts, full = scratch.zeros(n, np.uint32), 0
    for place, user in enumerate(neighbours):
        similarity = similarities[place]
        for entry in range(profiles.starts[user], profiles.starts[user + 1]):
            item = profiles.codes[entry]
            count = counts[item] + 1
            weight = similarity * np.float32(count <= k)
            totals[item] += weight * profiles.values[entry]
            weights[item] += weight
            counts[item] = count
            full += count == k
        if full == n:
            break
    for code in range(n):
        totals[code] = _mean(totals[code], weights[code], damping)
    return totals
