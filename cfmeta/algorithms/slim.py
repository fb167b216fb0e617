"""Sparse linear item-item regression (Ning and Karypis, 2011)."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.elastic_net import regress_all, regress_locally
from cfmeta.algorithms.kernels.gram import cap_note, item_gram
from cfmeta.algorithms.kernels.neighbourhoods import Ranked, neighbourhood_cost
from cfmeta.algorithms.kernels.overlaps import overlap_cost, without_hoarders
from cfmeta.algorithms.kernels.residual_net import regress_by_residuals
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.settings import added

_NEIGHBOURS_PAST_THE_LIMIT = 200
# Where the two solvers take equally long, on the datasets of the corpus.
_MANY, _FEW_USERS = 200, 80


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
        if self._is_past_limit(train.n_items):
            votes, note = self._by_neighbourhoods(rows)
        elif self.neighbours is None and _suits_residuals(rows):
            votes, note = self._by_residuals(rows)
        else:
            votes, note = self._by_gram(rows)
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
        return _votes(found, gram.members, train.n_items), gram.note

    def _by_residuals(self, train: Interactions) -> tuple[SparseRows, str]:
        members = np.argsort(-train.item_counts, kind="stable")[: self.max_items]
        holders = SparseRows.ones(train).transposed().take(members)
        found = regress_by_residuals(holders, self.regularisation, self.sparsity, self.tolerance)
        return _votes(found, members, train.n_items), cap_note(len(members), train.n_items)

    def _by_neighbourhoods(self, train: Interactions) -> tuple[SparseRows, str]:
        rows, hoarders = without_hoarders(train)
        ranked, k = Ranked.of(SparseRows.ones(rows)), self.neighbours or _NEIGHBOURS_PAST_THE_LIMIT
        ridges = np.full(train.n_items, self.regularisation, np.float32)
        votes = regress_locally(ranked, ridges, self.sparsity, k, self.tolerance)
        note = "" if self.neighbours else f"a sparse approximation, with {k} neighbours an item"
        return votes, "; ".join(filter(None, (note, hoarders)))


def _suits_residuals(train: Interactions) -> bool:
    """Whether items have few users, but enough neighbours to make the Gram matrix's rows dear."""
    n, pairs = train.n_items, np.square(train.user_counts).sum()
    return bool(n > _MANY and pairs > _MANY * n and len(train) < _FEW_USERS * n)


def _votes(weights: SparseRows, members: Indices, items: int) -> SparseRows:
    """The transpose of the `members`' weights on each other, under the items' codes."""
    cells = weights.matrix().tocoo()
    votes = csr_array((cells.data, (members[cells.col], members[cells.row])), (items, items))
    return SparseRows.of(votes.indptr, votes.indices, votes.data, items)
