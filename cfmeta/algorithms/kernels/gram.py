"""The Gram matrix XᵀX or XXᵀ of the interactions, which variants of EASE and SLIM share."""

from dataclasses import dataclass

import numpy as np

from cfmeta.algorithms.histories import Fading
from cfmeta.algorithms.kernels.overlaps import Similarity
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.shared import shared
from cfmeta.arrays import Floats32, Indices
from cfmeta.datasets.interactions import Interactions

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


def item_gram(train: Interactions, max_items: int, fading: Fading = _EVEN) -> Gram:
    """XᵀX of the `max_items` most popular items; the lower code wins a tie."""
    size = min(max_items, train.n_items)

    def compute() -> Gram:
        counts = np.bincount(train.items, fading.weights(train), train.n_items)
        members = np.sort(np.argsort(-counts, kind="stable")[:size])
        if size == train.n_items:
            return _gram(train.transposed, train, members, fading)
        rows = train.take(np.isin(train.items, members)).compact.rows
        note = f"max_items kept the {size:,} most popular of {train.n_items:,} items"
        return _gram(rows.transposed, rows, members, fading, note)

    return shared(train, ("item Gram matrix", size, fading), compute)


def user_gram(train: Interactions) -> Gram:
    """XXᵀ."""
    members = np.arange(train.n_users)
    return shared(train, "user Gram matrix", lambda: _gram(train, train.transposed, members, _EVEN))


def _gram(
    rows: Interactions, mirror: Interactions, members: Indices, fading: Fading, note: str = ""
) -> Gram:
    ones, holders = np.ones(rows.n_users), fading.roots(rows)
    overlaps = Similarity.of(fading.roots(mirror), ones).nearest(holders, ones, rows.n_users)
    diagonal = np.bincount(rows.users, fading.weights(rows), rows.n_users).astype(np.float32)
    return Gram(overlaps, diagonal, holders, members, note)
