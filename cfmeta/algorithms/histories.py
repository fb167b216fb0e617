"""What the rankers that score any history have in common: how time weighs their rows."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.ranges import Range
from cfmeta.algorithms.timeline import by_later_rows, faded, tenth
from cfmeta.arrays import Floats32
from cfmeta.datasets.interactions import Interactions, Rows
from cfmeta.rowwise import in_parts
from cfmeta.settings import added


@dataclass(frozen=True)
class Weighting:
    """How much each item of a history counts towards that user's scores."""

    recency: float = 0.0

    @property
    def is_even(self) -> bool:
        """Whether all weights are 1. If not, training users are folded in like any others."""
        return not self.recency

    def weights(self, histories: Interactions) -> Floats32:
        """A weight in (0, 1] for each row, which depends on no other user's rows."""
        if self.is_even:
            return np.ones(len(histories), np.float32)
        return by_later_rows(
            histories, lambda later: np.maximum((1 + later) ** -self.recency, 1e-20)
        )

    def rows(self, histories: Interactions) -> SparseRows:
        """The users × items matrix of the weights."""
        weights = self.weights(histories)
        return SparseRows.of(histories.user_starts, histories.items, weights, histories.n_items)


@dataclass(frozen=True)
class Fading:
    """How much each training row counts, by its age at the cut."""

    cut: float = 0.0
    half_life: float | None = None
    """In the units of the times. With None, every row counts as 1."""

    def weights(self, rows: Rows) -> Floats32:
        if (half_life := self.half_life) is None or (times := rows.times) is None:
            return np.ones(len(rows), np.float32)
        return in_parts(lambda own: faded(self.cut - times[own], half_life), len(rows), np.float32)

    def roots(self, rows: Interactions) -> SparseRows:
        """The matrix X for which XᵀX has each item's faded count on its diagonal."""
        roots = np.sqrt(self.weights(rows))
        return SparseRows.of(rows.user_starts, rows.items, roots, rows.n_items)

    def thinned(self, rows: Interactions, seed: int) -> Interactions:
        """For methods without weights: each row stays with its weight as the chance.

        So does the latest row of each user and each item.
        """
        if self.half_life is None or rows.times is None:
            return rows
        kept = np.random.default_rng(seed).random(len(rows)) < self.weights(rows)
        latest_first = np.argsort(-rows.times, kind="stable")
        for codes in (rows.users, rows.items):
            kept[latest_first[np.unique(codes[latest_first], return_index=True)[1]]] = True
        return rows.take(kept)


class HistoryRanker(Algorithm):
    """A ranker whose scores follow from a weighted history."""

    half_life: Annotated[float | None, Range(0.2, 100, log=True, timed=True)] = added(None, gt=0)
    """Of the training rows, in multiples of the time that the latest tenth of them took."""
    recency: Annotated[float, Range(0, 2, timed=True)] = added(0.0, ge=0, le=10)
    """An item of a user's history weighs (1 + their items that came after it)^−this."""

    def weighting(self, train: Interactions) -> Weighting:
        return Weighting(self.recency)

    def fading(self, train: Interactions) -> Fading:
        if self.half_life is None or train.cut is None:
            return Fading()
        return Fading(train.cut, self.half_life * tenth(train))
