"""Sparse linear item-item regression (Ning and Karypis, 2011)."""

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.elastic_net import regress_all
from cfmeta.algorithms.kernels.gram import item_gram
from cfmeta.algorithms.kernels.overlaps import overlap_cost
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.datasets.interactions import Interactions


class SLIM(HistoryRanker):
    """Each item j minimises ½‖x_j − Xw‖² + ½λ‖w‖² + μ‖w‖₁, with w ≥ 0 and w_j = 0."""

    regularisation: float = Field(50.0, ge=0, le=1e9)
    """λ, the ridge penalty."""
    sparsity: float = Field(0.5, ge=0, le=1e9)
    """μ, the lasso penalty. Items that share at most this many users get no weight."""
    neighbours: int | None = Field(None, ge=1, le=60_000)
    """Only this many of an item's most similar items may get weights, which bounds the time."""
    tolerance: float = Field(0.03, ge=1e-7, le=0.1)
    """Descent stops once weights move by less than this share of the largest."""
    max_items: int = Field(10_000, ge=1, le=60_000)
    """Only this many of the most popular items are modelled."""

    def fit(self, train: Interactions, seed: int) -> Model:
        gram = item_gram(self.fading(train).thinned(train, seed), self.max_items)
        found = regress_all(
            gram, self.regularisation, self.sparsity, self.neighbours, self.tolerance
        )
        lengths = np.zeros(train.n_items + 1, np.int64)
        lengths[gram.members + 1] = np.diff(found.starts)
        codes = gram.members[found.codes]
        votes = SparseRows.of(np.cumsum(lengths), codes, found.values, train.n_items)
        return ProductModel.of_votes(train, votes.transposed(), self.weighting(train), gram.note)

    def cost(self, size: Size) -> Cost:
        n = min(size.items, self.max_items)
        gram = overlap_cost(n, size.users, size.rows, n)
        seconds = (1 if self.neighbours else 5) * gram.seconds + 1e-4 * n
        return Cost(seconds, gram.bytes + 10_000 * n)
