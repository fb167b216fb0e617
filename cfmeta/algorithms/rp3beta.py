"""Three-step random walks with a penalty on popular items (Paudel and others, 2016)."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.overlaps import Similarity, overlap_cost, without_hoarders
from cfmeta.algorithms.knn import ChosenBy
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.algorithms.ranges import Range
from cfmeta.datasets.interactions import Interactions


class RP3beta(HistoryRanker):
    """Item i votes for j with Σ_u (n_i · n_u)^−α / n_j^β, over the users u who have both."""

    version: ClassVar[int] = 2

    neighbours: Annotated[int, Range(10, 1000, log=True)] = Field(100, ge=1)
    """How many votes each item keeps."""
    alpha: Annotated[float, Range(0, 1.3)] = Field(0.45, ge=0, le=2)
    """The power of each step's probability; 1 is a plain random walk."""
    beta: Annotated[float, Range(0, 0.8)] = Field(0.25, ge=0, le=2)
    """How strongly popular items are held back; 0 gives P3alpha."""

    chosen_by: ChosenBy = "candidate"
    """Whether each item keeps the strongest votes that it gets, or those that it gives."""

    def fit(self, train: Interactions, seed: int) -> Model:
        by_candidate = self.chosen_by == "candidate"
        own, other = (self.beta, self.alpha) if by_candidate else (self.alpha, self.beta)
        rows, note = without_hoarders(train)
        items, steps = rows.transposed, (train.user_counts**-self.alpha).astype(np.float32)
        fading = self.fading(train)
        profiles = fading.roots(items)
        profiles.values[:] *= steps[items.items]
        similarity = Similarity.of(fading.roots(rows), train.item_counts**other)
        lists = similarity.nearest(profiles, train.item_counts**own, self.neighbours)
        votes = lists.transposed() if by_candidate else lists
        return ProductModel.of_votes(train, votes, self.weighting(train), note)

    def cost(self, size: Size) -> Cost:
        return overlap_cost(size.items, size.users, size.rows, self.neighbours)
