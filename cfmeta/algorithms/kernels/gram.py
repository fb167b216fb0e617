"""The Gram matrix XᵀX or XXᵀ of the interactions, which variants of EASE and SLIM share."""

from dataclasses import dataclass

import numpy as np

from cfmeta.algorithms.kernels.overlaps import Similarity
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.shared import shared
from cfmeta.arrays import Floats32, Indices
from cfmeta.datasets.interactions import Interactions


@dataclass(frozen=True, eq=False)
class Gram:
    """How many users each pair of items shares, or the mirror image."""

    overlaps: SparseRows
    """Everything but the diagonal."""
    diagonal: Floats32
    holders: SparseRows
    """Each item's users: the Gram matrix is this times its transpose."""
    members: Indices
    """The code that each row stands for, ascending."""
    note: str = ""


def item_gram(train: Interactions, max_items: int) -> Gram:
    """XᵀX of the `max_items` most popular items; the lower code wins a tie."""
    size = min(max_items, train.n_items)

    def compute() -> Gram:
        members = train.most_popular_items(size)
        if size == train.n_items:
            return _gram(train.transposed, train, members)
        rows = train.take(np.isin(train.items, members)).compact.rows
        note = f"max_items kept the {size:,} most popular of {train.n_items:,} items"
        return _gram(rows.transposed, rows, members, note)

    return shared(train, ("item Gram matrix", size), compute)


def user_gram(train: Interactions) -> Gram:
    """XXᵀ."""
    members = np.arange(train.n_users)
    return shared(train, "user Gram matrix", lambda: _gram(train, train.transposed, members))


def _gram(rows: Interactions, mirror: Interactions, members: Indices, note: str = "") -> Gram:
    ones, holders = np.ones(rows.n_users), SparseRows.ones(rows)
    overlaps = Similarity.of(mirror, ones).nearest(holders, ones, rows.n_users)
    return Gram(overlaps, rows.user_counts.astype(np.float32), holders, members, note)
