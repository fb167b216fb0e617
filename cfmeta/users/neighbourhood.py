"""The training ratings as neighbour methods see them, and the scores γ of neighbours."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from cfmeta.algorithms.kernels.co_ratings import Comparer, CoRatings, RowCache
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Array, Codes, Floats, Floats32, Indices
from cfmeta.errors import Skipped
from cfmeta.users.evidence import Evidence
from cfmeta.users.settings import NeighbourOptions

T = TypeVar("T")
NOBODY = -1


@dataclass(frozen=True, eq=False)
class Gamma:
    """A score of neighbours: of the neighbour alone, of a pair, or of neighbour and item."""

    scores: Floats32 | Callable[[int], Floats32]
    """One for each user; or, given a target user, one for each user; or see `by_item`."""
    summary: Callable[[], tuple[Floats, float]]
    """Each user's mean score as a neighbour, to correlate with goodness, and the mean of all."""
    by_item: bool = False
    """Whether `scores` has one for each entry of `Neighbourhood.raters`."""

    def of_neighbours(self, user: int) -> Floats32:
        return self.scores(user) if callable(self.scores) else self.scores

    @staticmethod
    def of_users(values: Floats, raw: Floats | None = None) -> "Gamma":
        """`raw` is what the values were normalised from."""
        scores = values.astype(np.float32)
        summary = values if raw is None else raw, float(scores.mean(dtype=np.float64))
        return Gamma(scores, lambda: summary)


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

    @cached_property
    def entries(self) -> csr_array:
        """Users × items: where each rating stands in `raters`."""
        return self.rows.matrix(np.argsort(self.rows.item_order))

    def similar(self, user: int) -> tuple[Indices, Floats32]:
        """The other users, ascending, with whom Pearson's r is positive, and that r."""
        codes, values = self._similar(user)
        return codes.astype(np.int64), values

    def dense(self, users: Indices, values: Floats32) -> Floats32:
        """A value for every user: 0 for those not listed."""
        spread = np.zeros(self.rows.n_users, np.float32)
        spread[users] = values
        return spread


def once(compute: Callable[[Neighbourhood], T]) -> Callable[[Neighbourhood], T]:
    """Share a function's result among the neighbourhoods of one evidence and options."""

    @wraps(compute)
    def remembered(near: Neighbourhood) -> T:
        return near.evidence.once(lambda _: compute(near), (compute, near.options))

    return remembered


@once
def nearest(near: Neighbourhood) -> Codes:
    """Each user's `trust_neighbours` most similar users, filled up with `NOBODY`."""
    n_users = near.rows.n_users
    table = np.full((n_users, min(near.options.trust_neighbours, n_users)), NOBODY, np.int32)
    for user, row in enumerate(table):
        others, similarities = near.similar(user)
        row[: len(others)] = others[best_first(similarities)[: len(row)]]
    return table


def _pearson_rows(evidence: Evidence) -> Callable[[int], tuple[Array, ...]]:
    rows = evidence.rows
    co_ratings = Comparer(CoRatings.of(rows, rows.values - rows.values.mean()))

    def ascending(user: int) -> tuple[Array, ...]:
        codes, values = co_ratings.similarities(user, "pearson")
        order = np.argsort(codes)
        return codes[order], values[order]

    return partial(RowCache().get, compute=ascending)


def best_first(keys: Floats32, ties: Floats32 | None = None) -> Indices:
    """The positions by descending key, then by `ties`, then by position. None is negative."""
    order = np.arange(len(keys))
    for values in (keys,) if ties is None else (ties, keys):
        # Positive floats sort as their bits do, and sorting numbers beats a stable argsort.
        packed = np.arange(len(order)) - (values[order].view(np.int32).astype(np.int64) << 32)
        order = order[np.sort(packed) & 0xFFFFFFFF]
    return order
