"""What the rankers that score any history have in common."""

from dataclasses import dataclass

import numpy as np

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Floats32
from cfmeta.datasets.interactions import Interactions


@dataclass(frozen=True)
class Weighting:
    """How much each item of a history counts towards that user's scores."""

    @property
    def is_even(self) -> bool:
        """Whether all weights are 1. If not, training users are folded in like any others."""
        return True

    def weights(self, histories: Interactions) -> Floats32:
        """A weight in (0, 1] for each row, which depends on no other user's rows."""
        return np.ones(len(histories), np.float32)

    def rows(self, histories: Interactions) -> SparseRows:
        """The users × items matrix of the weights."""
        weights = self.weights(histories)
        return SparseRows.of(histories.user_starts, histories.items, weights, histories.n_items)


class HistoryRanker(Algorithm):
    """A ranker whose scores follow from a weighted history."""

    def weighting(self, train: Interactions) -> Weighting:
        return Weighting()
