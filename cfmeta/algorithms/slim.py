"""Sparse linear item-item regression (Ning and Karypis, 2011)."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.elastic_net import regress_all, regress_locally
from cfmeta.algorithms.kernels.gram import item_gram
from cfmeta.algorithms.kernels.neighbourhoods import Ranked, neighbourhood_cost
from cfmeta.algorithms.kernels.overlaps import overlap_cost, without_hoarders
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.algorithms.ranges import Range
from cfmeta.datasets.interactions import Interactions
from cfmeta.settings import added

_NEIGHBOURS_PAST_THE_LIMIT = 200


class SLIM(HistoryRanker):
    """Each item j minimises ½‖x_j − Xw‖² + ½λ‖w‖² + μ‖w‖₁, with w ≥ 0 and w_j = 0."""

    version: ClassVar[int] = 2

    regularisation: Annotated[float, Range(1, 3000, log=True)] = Field(50.0, ge=0, le=1e9)
    """λ, the ridge penalty."""
    sparsity: Annotated[float, Range(0.03, 10, log=True)] = Field(0.5, ge=0, le=1e9)
    """μ, the lasso penalty. Items that share at most this many users get no weight."""
    neighbours: int | None = Field(None, ge=1, le=60_000)
    """Only this many of an item's most similar items may get weights, which bounds the time."""
    tolerance: float = Field(0.03, ge=1e-7, le=0.1)
    """Descent stops once weights move by less than this share of the largest."""
    dense_limit: int = added(10_000, ge=0, le=60_000)
    """With more items than this, XᵀX is never held whole, and `neighbours` is 200 unless set."""
    max_items: int | None = Field(None, ge=1, le=60_000)
    """Only this many of the most popular items are modelled, whatever the `dense_limit`."""

    def fit(self, train: Interactions, seed: int) -> Model:
        rows = self.fading(train).thinned(train, seed)
        solve = self._by_neighbourhoods if self._is_past_limit(train.n_items) else self._by_gram
        votes, note = solve(rows)
        return ProductModel.of_votes(train, votes, self.weighting(train), note)

    def cost(self, size: Size) -> Cost:
        if self._is_past_limit(size.items):
            return neighbourhood_cost(size, self.neighbours or _NEIGHBOURS_PAST_THE_LIMIT)
        n = min(size.items, self.max_items or size.items)
        gram = overlap_cost(n, size.users, size.rows, n)
        seconds = (1 if self.neighbours else 5) * gram.seconds + 1e-4 * n
        return Cost(seconds, gram.bytes + 10_000 * n)

    def _is_past_limit(self, items: int) -> bool:
        return self.max_items is None and items > self.dense_limit

    def _by_gram(self, train: Interactions) -> tuple[SparseRows, str]:
        gram = item_gram(train, self.max_items or train.n_items)
        found = regress_all(
            gram, self.regularisation, self.sparsity, self.neighbours, self.tolerance
        )
        lengths = np.zeros(train.n_items + 1, np.int64)
        lengths[gram.members + 1] = np.diff(found.starts)
        codes = gram.members[found.codes]
        votes = SparseRows.of(np.cumsum(lengths), codes, found.values, train.n_items)
        return votes.transposed(), gram.note

    def _by_neighbourhoods(self, train: Interactions) -> tuple[SparseRows, str]:
        rows, hoarders = without_hoarders(train)
        ranked, k = Ranked.of(SparseRows.ones(rows)), self.neighbours or _NEIGHBOURS_PAST_THE_LIMIT
        ridges = np.full(train.n_items, self.regularisation, np.float32)
        votes = regress_locally(ranked, ridges, self.sparsity, k, self.tolerance)
        note = "" if self.neighbours else f"a sparse approximation, with {k} neighbours an item"
        return votes, "; ".join(filter(None, (note, hoarders)))
