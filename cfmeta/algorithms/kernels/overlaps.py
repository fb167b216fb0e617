"""Similarities that follow from the items that two users share; transpose for items."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cfmeta.algorithms.base import Cost
from cfmeta.algorithms.kernels.sparse_rows import Addends, SparseRows, add_rows
from cfmeta.algorithms.kernels.top_k import keep_largest, shortlist
from cfmeta.arrays import Array, Codes, Floats32, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel, scratch
from cfmeta.simd import prefetch

_COMPARED_AT_ONCE = 256
_MOST_ITEMS, _MOST_TIMES_USUAL = 10_000, 20


def without_hoarders(train: Interactions) -> tuple[Interactions, str]:
    """The rows to compare items by, and a note if they are not all.

    A user costs the square of their items. One with a whole catalogue, such as a crawler, would
    take longer than all the others, and says nothing of which items go together.
    """
    counts = train.user_counts
    if counts.max() <= _MOST_ITEMS:
        return train, ""
    limit = max(_MOST_ITEMS, _MOST_TIMES_USUAL * int(np.quantile(counts, 0.9, method="lower")))
    if not (hoarders := np.count_nonzero(counts > limit)):
        return train, ""
    note = f"items were compared without the users who have over {limit:,} of them: {hoarders:,}"
    return train.take(counts[train.users] <= limit), note


class Similarity(NamedTuple):
    """Of a profile `a` to a user `b`: `overlap / (own_norms[a] · norms[b] + shrinkage)`.

    `overlap` sums the profile's values over the shared items. With `jaccard`, the product of the
    norms gives way to their sum less the overlap.
    """

    holders: Addends
    """Each item's users."""
    norms: Floats32
    shrinkage: np.float32
    jaccard: bool

    @staticmethod
    def of(
        mirror: SparseRows, norms: Array, shrinkage: float = 0.0, jaccard: bool = False
    ) -> "Similarity":
        holders = Addends.of(mirror)
        return Similarity(holders, norms.astype(np.float32), np.float32(shrinkage), jaccard)

    def nearest(
        self, profiles: SparseRows, own_norms: Array, k: int, selves: Codes | None = None
    ) -> SparseRows:
        """For each profile, the `k` other users of highest similarity, in no order.

        Args:
            selves: The user whom each profile stands for, or −1. By default, its own number.
        """
        rows, n = np.arange(len(own_norms), dtype=np.int32), len(self.norms)
        visits, k = profiles.terms(self.holders.rows, rows), min(k, n)
        asked = profiles, rows if selves is None else selves, visits, own_norms.astype(np.float32)
        fill = partial(_find_nearest, self, *asked, k)
        return SparseRows.in_blocks(fill, np.minimum(visits, k), n, _COMPARED_AT_ONCE)

    def rescore(
        self, lists: SparseRows, profiles: SparseRows, own_norms: Array, users: SparseRows
    ) -> None:
        """Set the values of each profile's list from the whole rows of these `users`."""
        _rescore(self, lists, profiles, own_norms.astype(np.float32), users)


def strongest(lists: SparseRows, k: int) -> SparseRows:
    """The `k` largest values of each row."""
    lengths = np.diff(lists.starts)
    if lengths.max(initial=0) <= k:
        return lists
    fill = partial(_cut_rows, lists, k)
    return SparseRows.in_blocks(fill, np.minimum(lengths, k), lists.width, 16 * _COMPARED_AT_ONCE)


def overlap_cost(compared: int, others: int, rows: int, k: int, of_users: bool = False) -> Cost:
    """The cost of `nearest` for `compared` items that have `rows` rows with `others` users.

    With `of_users`, users are compared through items, whose tail is far longer.
    """
    # Long tails make the sum of squared counts many times what equal counts would give.
    skew = max(4, others**0.5 / 8) if of_users else 4
    visits = min(skew * rows**2 / max(others, 1), rows * compared)
    pairs = min(visits, compared**2)
    return Cost(
        seconds=5e-7 * rows + 2e-10 * visits + 1.5e-9 * pairs,
        bytes=80 * rows + (10 if of_users else 16) * min(pairs, compared * k),
    )


@kernel(inline=True)
def append_row(target: SparseRows, row: int, values: Floats32, codes: Unsigned, size: int) -> None:
    start = target.starts[row]
    for place in range(size):
        target.codes[start + place] = codes[place]
        target.values[start + place] = values[place]
    target.starts[row + 1] = start + size


@kernel(inline=True, exact=True)
def _similarity(
    overlap: np.float32, own: np.float32, other: np.float32, shrinkage: np.float32, jaccard: bool
) -> np.float32:
    return overlap / ((own + other - overlap if jaccard else own * other) + shrinkage)


@kernel(exact=True)
def _find_nearest(
    similarity: Similarity,
    profiles: SparseRows,
    selves: Codes,
    visits: Array,
    own: Floats32,
    k: int,
    first: int,
    found: SparseRows,
) -> None:
    holders, other, shrinkage, jaccard = similarity
    n = len(other)
    padded = scratch.zeros((1, holders.dense.shape[1]), np.float32)
    sums, values = padded[0], scratch.empty(n, np.float32)
    codes, keys = scratch.empty(n, np.uint32), scratch.empty(n, np.int64)
    for a in range(first, first + len(found.starts) - 1):
        add_rows(holders, profiles, a, padded)
        if selves[a] >= 0:
            sums[selves[a]] = 0
        norm, size = own[a], 0
        if 6 * visits[a] >= n:
            size = n
            for b in range(n):
                values[b] = _similarity(sums[b], norm, other[b], shrinkage, jaccard)
                codes[b] = b
                sums[b] = 0
        else:
            # Few sums were touched: retrace the steps instead of scanning them all.
            for entry in range(profiles.starts[a], profiles.starts[a + 1]):
                item = profiles.codes[entry]
                for holder in range(holders.rows.starts[item], holders.rows.starts[item + 1]):
                    code = holders.rows.codes[holder]
                    values[size] = _similarity(sums[code], norm, other[code], shrinkage, jaccard)
                    codes[size] = code
                    size += sums[code] > 0
                    sums[code] = 0
        size = shortlist(values, codes, size, k, keys)
        append_row(found, a - first, values, codes, keep_largest(values, codes, size, k, keys))


@kernel(exact=True)
def _rescore(
    similarity: Similarity,
    lists: SparseRows,
    profiles: SparseRows,
    own: Floats32,
    users: SparseRows,
) -> None:
    _, other, shrinkage, jaccard = similarity
    weights, codes = scratch.zeros(users.width, np.float32), users.codes.reshape(1, -1)
    for a in range(len(own)):
        for entry in range(profiles.starts[a], profiles.starts[a + 1]):
            weights[profiles.codes[entry]] = profiles.values[entry]
        for place in range(lists.starts[a], lists.starts[a + 1]):
            prefetch(codes, 0, users.starts[lists.codes[place]])
        for place in range(lists.starts[a], lists.starts[a + 1]):
            b, overlap = lists.codes[place], np.float32(0)
            for entry in range(users.starts[b], users.starts[b + 1]):
                overlap += weights[users.codes[entry]]
            lists.values[place] = _similarity(overlap, own[a], other[b], shrinkage, jaccard)
        for entry in range(profiles.starts[a], profiles.starts[a + 1]):
            weights[profiles.codes[entry]] = 0


@kernel
def _cut_rows(lists: SparseRows, k: int, first: int, kept: SparseRows) -> None:
    values, codes = scratch.empty(lists.width, np.float32), scratch.empty(lists.width, np.uint32)
    keys = scratch.empty(lists.width, np.int64)
    for row in range(first, first + len(kept.starts) - 1):
        start = np.int64(lists.starts[row])
        size = lists.starts[row + 1] - start
        for place in range(size):
            values[place], codes[place] = lists.values[start + place], lists.codes[start + place]
        append_row(kept, row - first, values, codes, keep_largest(values, codes, size, k, keys))
