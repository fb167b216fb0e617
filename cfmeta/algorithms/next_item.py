"""Which item follows which."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.overlaps import append_row
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.kernels.top_k import keep_largest
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.algorithms.ranges import Range
from cfmeta.algorithms.timeline import chronological
from cfmeta.arrays import Codes, Floats, Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Skipped
from cfmeta.jit import kernel, scratch
from cfmeta.rowwise import gather

_ITEMS_AT_ONCE = 1024
# Busy users, busy voters and popular candidates are held back by these powers of their weight.
_USER_POWER, _VOTER_POWER, _CANDIDATE_POWER = 0.3, 0.6, 0.2


class NextItem(HistoryRanker):
    """An item votes for those that users took soon after it, by 1 / √(the steps between them)."""

    window: Annotated[int, Range(1, 100, log=True)] = Field(10, ge=1, le=1000)
    """The most steps between two of a user's events that still link their items."""
    backwards: Annotated[float, Range(0, 1)] = Field(0.5, ge=0, le=1)
    """What an item that came before counts for. One at the same time lies halfway to 1."""
    neighbours: Annotated[int, Range(20, 1000, log=True)] = Field(200, ge=1)
    """How many votes each item keeps."""
    half_life: Annotated[float | None, Range(0.2, 100, log=True, timed=True)] = Field(4.0, gt=0)
    """Of the training events, in tenths; null for none."""
    recency: Annotated[float, Range(0, 3, timed=True)] = Field(1.0, ge=0, le=10)
    """An item of a history weighs (1 + the items that came after it)^−this."""

    def fit(self, train: Interactions, seed: int) -> Model:
        events = train.events
        if events.times is None:
            raise Skipped("the data has no times")
        order = chronological(train if train.origins is None else events)
        items, times = gather(events.items, order), gather(events.times, order)
        restraints = gather(events.user_counts**_USER_POWER, events.users)
        weights = gather(self.fading(train).weights(events), order) / restraints
        places = csr_array(
            (weights, items, np.arange(len(items) + 1)), shape=(len(items), train.n_items)
        ).tocsc()
        occurrences = SparseRows.of(places.indptr, places.indices, places.data, len(items))
        totals = np.bincount(items, weights, train.n_items) + 1e-3
        scales = (totals**-_CANDIDATE_POWER).astype(np.float32)
        rooms = np.minimum(
            2 * self.window * events.item_counts, min(self.neighbours, train.n_items)
        )
        steps = np.append(0, np.arange(1, self.window + 1) ** -0.5).astype(np.float32)
        log = np.require(events.users, requirements=["C", "W"]), items, times
        fill = partial(_follow, occurrences, *log, steps, self.backwards, scales, self.neighbours)
        votes = SparseRows.in_blocks(fill, rooms, train.n_items, _ITEMS_AT_ONCE)
        votes.values[:] *= np.repeat(totals**-_VOTER_POWER, np.diff(votes.starts))
        return ProductModel.of_votes(train, votes, self.weighting(train))

    def cost(self, size: Size) -> Cost:
        return Cost(size.rows * (2e-7 + 1e-8 * self.window), 100 * size.rows)


@kernel
def _follow(
    occurrences: SparseRows,
    users: Codes,
    items: Codes,
    times: Floats,
    steps: Floats32,
    backwards: float,
    scales: Floats32,
    kept: int,
    first: int,
    votes: SparseRows,
) -> None:
    """Fill the `votes` of the items from `first` on. Events are sorted by user, then time."""
    sums, values = scratch.zeros(votes.width, np.float32), scratch.empty(votes.width, np.float32)
    codes, keys = scratch.empty(votes.width, np.uint32), scratch.empty(votes.width, np.int64)
    reach = len(steps) - 1
    for voter in range(first, first + len(votes.starts) - 1):
        size = np.int64(0)
        for entry in range(occurrences.starts[voter], occurrences.starts[voter + 1]):
            here = int(np.int64(occurrences.codes[entry]))
            for there in range(max(here - reach, 0), min(here + reach + 1, len(items))):
                item = np.uint32(items[there])
                if users[there] == users[here] and item != voter:
                    gap = times[there] - times[here]
                    direction = 1.0 if gap > 0 else backwards if gap < 0 else (1 + backwards) / 2
                    vote = np.float32(
                        occurrences.values[entry] * steps[abs(there - here)] * direction
                    )
                    if sums[item] == 0 and vote > 0:
                        codes[size] = item
                        size += 1
                    sums[item] += vote
        for place in range(size):
            values[place] = sums[codes[place]] * scales[codes[place]]
            sums[codes[place]] = 0
        append_row(
            votes, voter - first, values, codes, keep_largest(values, codes, size, kept, keys)
        )
