"""Nearest-neighbour rating predictors."""

from functools import cached_property, partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from cfmeta.algorithms.averages import ItemAverage, LearntBaseline, UserAverage, UserItemBaseline
from cfmeta.algorithms.base import Algorithm, Cost, Model, Size, TaskName
from cfmeta.algorithms.kernels.co_ratings import CoRatings, RowCache, by_code
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.kernels.top_k import keep_largest
from cfmeta.algorithms.models.corrected import CorrectedModel, comparison_cost, deviations
from cfmeta.arrays import Codes, Floats32, Indices, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel


class _RatingKNN(Algorithm):
    task: ClassVar[TaskName] = "rating"

    neighbours: int = Field(40, ge=1, le=1_000_000_000)
    """How many of the most similar count, among those with a rating to offer."""
    similarity: Literal["baseline", "pearson", "cosine"] = "baseline"
    """The cosine of deviations from the baseline, Pearson's r, or the cosine of raw ratings."""
    shrinkage: float = Field(100.0, ge=0, le=1e9)
    """A similarity that rests on n shared ratings is multiplied by (n − 1)/(n − 1 + this)."""
    damping: float = Field(0.1, ge=0, le=1e9)
    """Added to the sum of similarities, which holds thin evidence close to the centre."""
    centre: Literal["learnt", "baseline", "mean"] = "learnt"
    """What neighbours deviate from: LearntBaseline, UIB, or each neighbour's own mean."""


class RatingItemKNN(_RatingKNN):
    """The centre plus the user's weighted mean deviation on the most similar items."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return _ItemModel(self, train, by_items=True)

    def cost(self, size: Size) -> Cost:
        return comparison_cost(size, of_users=False)


class RatingUserKNN(_RatingKNN):
    """The centre plus the weighted mean deviation of the item's most similar raters."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return _UserModel(self, train, by_items=False)

    def cost(self, size: Size) -> Cost:
        return comparison_cost(size, of_users=True)


class _KNNModel(CorrectedModel):
    """Similarities are computed when a score needs them."""

    def __init__(self, settings: _RatingKNN, train: Interactions, by_items: bool) -> None:
        baseline = LearntBaseline() if settings.centre == "learnt" else UserItemBaseline()
        means = ItemAverage() if by_items else UserAverage()
        centre = means if settings.centre == "mean" else baseline
        super().__init__(train, centre)
        if settings.similarity == "baseline":
            values = self.deviations if centre is baseline else deviations(train, baseline)
        elif settings.similarity == "pearson":
            # No correlation changes, but the sums keep more of their digits.
            values = train.values - train.values.mean()
        else:
            values = train.values
        mirror, order = train.transposed, train.item_order
        if by_items:
            co_ratings, self._offers = CoRatings(mirror, values[order]), self.profiles
        else:
            co_ratings, offers = CoRatings(train, values), self.deviations[order]
            self._offers = SparseRows.of(mirror.user_starts, mirror.items, offers, train.n_users)
        self._similar = partial(
            co_ratings.similarities,
            measure="pearson" if settings.similarity == "pearson" else "cosine",
            shrinkage=settings.shrinkage,
            least_overlap=1 if settings.similarity == "cosine" else 2,
        )
        self._k, self._damping = settings.neighbours, np.float32(settings.damping)

    def _correct(self, compared: Codes, others: Codes) -> Floats32:
        corrections = np.empty(len(compared), np.float32)
        similarities, others = np.zeros(self._offers.width, np.float32), others.astype(np.int32)
        for code, pairs in by_code(compared):
            codes, values = self._similar(code)
            corrections[pairs] = _average_offers(
                codes, values, similarities, self._offers, others[pairs], self._k, self._damping
            )
        return corrections


class _ItemModel(_KNNModel):
    @cached_property
    def _cache(self) -> RowCache:
        return RowCache(self._similar)

    def correct_pairs(self, users: Codes, items: Codes) -> Floats32:
        return self._correct(items, users)

    def correct_user(self, user: int) -> Floats32:
        rated, offers = zip(*self.profile(user), strict=True)
        items, weights = zip(*map(self._cache, rated), strict=True)
        starts = np.cumsum([0, *map(len, items)])
        rows = starts, np.concatenate(items), np.concatenate(weights), np.array(offers, np.float32)
        return _average_by_item(*rows, self.train.n_items, self._k, self._damping)


class _UserModel(_KNNModel):
    def correct_pairs(self, users: Codes, items: Codes) -> Floats32:
        return self._correct(users, items)

    def correct_user(self, user: int) -> Floats32:
        codes, values = self._similar(user)
        # Positive floats sort as their bits do; the lower code wins a tie.
        keys = np.sort(codes - (values.view(np.int32).astype(np.int64) << 32))
        codes, values = keys.astype(np.uint32), (-(keys >> 32)).astype(np.int32).view(np.float32)
        return _average_in_order(codes, values, self.profiles, self._k, self._damping)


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
    averages, n = np.empty(len(rows), np.float32), offers.width
    weights, places, keys = np.empty(n, np.float32), np.empty(n, np.uint32), np.empty(n, np.int64)
    offered = np.empty(n, np.float32)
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
    sums, averages = np.zeros((n, 3)), np.empty(n, np.float32)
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
    ends, room = np.empty(n, np.uint32), 1
    for code in range(n):
        crowded = sums[code, 2] > k
        ends[code], room = crowded * room, room + crowded * int(sums[code, 2])
    sorted_weights, sorted_offers = np.empty(room, np.float32), np.empty(room, np.float32)
    for row, offer in enumerate(offers):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = ends[items[entry]]
            ends[items[entry]] = place + (place > 0)
            sorted_weights[place], sorted_offers[place] = weights[entry], offer
    places, keys = np.empty(len(offers), np.uint32), np.empty(len(offers), np.int64)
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
    totals, weights = np.zeros(n, np.float32), np.zeros(n, np.float32)
    counts, full = np.zeros(n, np.uint32), 0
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
