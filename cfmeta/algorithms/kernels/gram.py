"""The Gram matrix XᵀX or XXᵀ of the interactions, which variants of EASE and SLIM share."""

from dataclasses import dataclass

import numpy as np

from cfmeta.algorithms.histories import Fading
from cfmeta.algorithms.kernels.overlaps import Similarity
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.shared import shared
from cfmeta.arrays import Floats32, Indices
from cfmeta.datasets.interactions import Interactions

SINGULAR = "the Gram matrix is too close to singular; raise the regularisation"
_EVEN = Fading()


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


def weighted_rows(train: Interactions, fading: Fading, user_damping: float) -> SparseRows:
    """X, such that XᵀX fades with age and weighs each user by their degree^−`user_damping`."""
    roots = fading.roots(train)
    if not user_damping:
        return roots
    return roots.scaled(rows=np.maximum(train.user_counts, 1) ** (-user_damping / 2))


def item_gram(
    train: Interactions, max_items: int, fading: Fading = _EVEN, user_damping: float = 0.0
) -> Gram:
    """XᵀX of the `max_items` most popular items; the lower code wins a tie."""
    size = min(max_items, train.n_items)

    def compute() -> Gram:
        counts = np.bincount(train.items, fading.weights(train), train.n_items)
        members = np.sort(np.argsort(-counts, kind="stable")[:size])
        rows = weighted_rows(train, fading, user_damping)
        if size == train.n_items:
            return _gram(rows, rows.transposed(), members)
        holders = rows.transposed().take(members)
        return _gram(holders.transposed(), holders, members, cap_note(size, train.n_items))

    return shared(train, ("item Gram matrix", size, fading, user_damping), compute)


def cap_note(kept: int, items: int) -> str:
    return f"max_items kept the {kept:,} most popular of {items:,} items" if kept < items else ""


def user_gram(train: Interactions) -> Gram:
    """XXᵀ."""

    def compute() -> Gram:
        rows, mirror = SparseRows.ones(train.transposed), SparseRows.ones(train)
        return _gram(rows, mirror, np.arange(train.n_users))

    return shared(train, "user Gram matrix", compute)


def _gram(rows: SparseRows, holders: SparseRows, members: Indices, note: str = "") -> Gram:
    ones = np.ones(rows.width)
    overlaps = Similarity.of(rows, ones).nearest(holders, ones, rows.width)
    return Gram(overlaps, rows.column_squares(), holders, members, note)
