"""The training ratings as neighbour methods see them, and the scores γ of neighbours."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from cfmeta.algorithms.kernels.co_ratings import CoRatings, RowCache
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Floats, Floats32, Indices, Mask
from cfmeta.errors import Skipped
from cfmeta.users.evidence import Evidence
from cfmeta.users.settings import NeighbourOptions


@dataclass(frozen=True, eq=False)
class Gamma:
    """A score of neighbours: of the neighbour alone, of a pair, or of neighbour and item."""

    kind: Literal["user", "pair", "item"]
    of_neighbours: Callable[[int], Floats32]
    """Given a target user, a score for each user; of the kind `item`, for each of `raters`."""
    summary: Callable[[], tuple[Floats, float]]
    """Each user's mean score as a neighbour, to correlate with goodness, and the mean of all."""

    @staticmethod
    def of_users(values: Floats, raw: Floats | None = None) -> "Gamma":
        """`raw` is what the values were normalised from."""
        scores = values.astype(np.float32)
        summary = values if raw is None else raw, float(scores.mean(dtype=np.float64))
        return Gamma("user", lambda _: scores, lambda: summary)


class Neighbourhood:
    """Deviations from each user's mean, and Pearson similarities, under `evidence.rows`' codes."""

    def __init__(self, evidence: Evidence, options: NeighbourOptions) -> None:
        self.evidence, self.options, rows = evidence, options, evidence.rows
        if rows.feedback != "explicit":
            raise Skipped(f"neighbour weighting needs ratings, and the feedback is {rows.feedback}")
        if not np.ptp(rows.values):
            raise Skipped("all ratings are the same, so no two users correlate")
        self.rows, mirror = rows, rows.transposed
        self.means = evidence.per_user(rows.values) / rows.user_counts
        self.deviations = rows.values - self.means[rows.users]
        self.profiles = SparseRows.of(rows.user_starts, rows.items, self.deviations, rows.n_items)
        self.raters = SparseRows.of(
            mirror.user_starts, mirror.items, self.deviations[rows.item_order], rows.n_users
        )
        self._similar = evidence.once(_pearson_rows)

    @cached_property
    def rating_range(self) -> float:
        return float(np.ptp(self.rows.values))

    def similarities(self, user: int) -> Floats32:
        """With every user: 0 for the user, and where Pearson's r is negative or undefined."""
        codes, values = self._similar(user)
        dense = np.zeros(self.rows.n_users, np.float32)
        dense[codes] = values
        return dense

    def nearest(self, user: int) -> Indices:
        """The user's `trust_neighbours` most similar users."""
        similarities = self.similarities(user)
        return best_first(similarities, similarities > 0)[: self.options.trust_neighbours]


def _pearson_rows(evidence: Evidence) -> RowCache:
    rows = evidence.rows
    co_ratings = CoRatings(rows, rows.values - rows.values.mean())
    return RowCache(partial(co_ratings.similarities, measure="pearson"))


def best_first(keys: Floats32, eligible: Mask, ties: Floats32 | None = None) -> Indices:
    """The eligible users by descending positive key, then by `ties`, then by code."""
    order = np.flatnonzero(eligible)
    for values in (keys,) if ties is None else (ties, keys):
        # Positive floats sort as their bits do, and sorting numbers beats a stable argsort.
        packed = np.arange(len(order)) - (values[order].view(np.int32).astype(np.int64) << 32)
        order = order[np.sort(packed) & 0xFFFFFFFF]
    return order
