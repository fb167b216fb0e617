"""Similarities that follow from the items that two users share; transpose for items."""

import numpy as np

from cfmeta.algorithms.base import Cost
from cfmeta.algorithms.kernels.sparse_rows import Addends, SparseRows, add_row
from cfmeta.algorithms.kernels.top_k import keep_largest
from cfmeta.arrays import Array, Floats32, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel


def nearest(
    rows: Interactions,
    mirror: Interactions,
    k: int,
    *,
    own_norms: Array | None = None,
    other_norms: Array | None = None,
    item_weights: Array | None = None,
    shrinkage: float = 0.0,
    jaccard: bool = False,
) -> SparseRows:
    """For each user `a`, the `k` other users `b` of highest similarity, in no order.

    The similarity is `overlap / (own_norms[a] · other_norms[b] + shrinkage)`, where `overlap`
    sums the weights of the shared items. Norms and weights default to 1. With `jaccard`, the
    product of the norms gives way to their sum less the overlap. `mirror` is `rows` transposed.
    """
    n = rows.n_users
    profiles = SparseRows.ones(rows)
    if item_weights is not None:
        profiles = profiles._replace(values=item_weights.astype(np.float32)[rows.items])
    own, other = (
        np.ones(n, np.float32) if norms is None else norms.astype(np.float32)
        for norms in (own_norms, other_norms)
    )
    visits = np.bincount(rows.users, mirror.user_counts[rows.items], n).astype(np.int64)
    k = min(k, n)
    found = SparseRows.with_room(n, int(np.minimum(visits, k).sum()), n)
    holders = Addends.of(SparseRows.ones(mirror))
    _find_nearest(profiles, holders, visits, own, other, np.float32(shrinkage), jaccard, k, found)
    return found.trimmed()


def strongest(lists: SparseRows, k: int) -> SparseRows:
    """The `k` largest values of each row."""
    lengths = np.diff(lists.starts)
    if lengths.max() <= k:
        return lists
    kept = SparseRows.with_room(len(lengths), int(np.minimum(lengths, k).sum()), lists.width)
    _cut_rows(lists, k, kept)
    return kept.trimmed()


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
def _append(target: SparseRows, row: int, values: Floats32, codes: Unsigned, size: int) -> None:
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
    profiles: SparseRows,
    holders: Addends,
    visits: Array,
    own: Floats32,
    other: Floats32,
    shrinkage: np.float32,
    jaccard: bool,
    k: int,
    found: SparseRows,
) -> None:
    n = len(own)
    sums, values = np.zeros(n, np.float32), np.empty(n, np.float32)
    codes, keys = np.empty(n, np.uint32), np.empty(n, np.int64)
    for a in range(n):
        for entry in range(profiles.starts[a], profiles.starts[a + 1]):
            add_row(holders, profiles.codes[entry], profiles.values[entry], sums)
        sums[a] = 0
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
        _append(found, a, values, codes, keep_largest(values, codes, size, k, keys))


@kernel
def _cut_rows(lists: SparseRows, k: int, kept: SparseRows) -> None:
    values, codes = np.empty(lists.width, np.float32), np.empty(lists.width, np.uint32)
    keys = np.empty(lists.width, np.int64)
    for row in range(len(lists.starts) - 1):
        start = np.int64(lists.starts[row])
        size = lists.starts[row + 1] - start
        for place in range(size):
            values[place], codes[place] = lists.values[start + place], lists.codes[start + place]
        _append(kept, row, values, codes, keep_largest(values, codes, size, k, keys))
