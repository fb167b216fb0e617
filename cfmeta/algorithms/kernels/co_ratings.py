"""Sums over the items that two users both rated; transpose for items.

They are found for one user at a time, so no users × users matrix ever exists.
"""

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from cfmeta.algorithms.kernels.sparse_rows import SPARSE, dense_slots
from cfmeta.arrays import Array, Codes, Floats, Floats32, Indices, Unsigned, Whole
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel, scratch

# The rows of `sums`: x is the user's own value and y the other's.
_COUNT, _XY, _XX, _YY, _X, _Y = range(6)
# The sums of this many users stay in the second-level cache while all items add to them.
_TILE = 8192
# Rounding leaves traces where a correlation or a relative variance is exactly 0.
_LEAST_SIMILARITY, _LEAST_VARIANCE = 1e-7, 1e-10
_CACHE_BYTES = 500_000_000


class _ValueRows(NamedTuple):
    starts: Unsigned
    codes: Unsigned
    values: Floats


class CoRatings(NamedTuple):
    """What it takes to compare a user with all others, by one number for each row."""

    profiles: _ValueRows
    raters: _ValueRows
    slots: Codes
    dense: Floats
    """The values of much-rated items, with NaN for users who did not rate them.

    The last row, which `SPARSE` indexes, is all NaN.
    """

    @staticmethod
    def of(rows: Interactions, values: Floats) -> "CoRatings":
        slots = dense_slots(rows.item_counts, rows.n_users)
        dense = np.full((slots.max() + 2, rows.n_users), np.nan)
        full = slots[rows.items] != SPARSE
        dense[slots[rows.items[full]], rows.users[full]] = values[full]
        profiles, raters = (
            _ValueRows(
                side.user_starts.astype(np.uint32), side.items.astype(np.uint32), np.array(data)
            )
            for side, data in ((rows, values), (rows.transposed, values[rows.item_order]))
        )
        return CoRatings(profiles, raters, slots, dense)


class _State(NamedTuple):
    co_ratings: CoRatings
    products: Floats
    """The first four sums, side by side for each user of a tile."""
    totals: Floats
    """The same for the last two. Both are all zero between calls."""
    touched: Unsigned
    sums: Floats
    """A column for each user in `touched`."""


class Comparer:
    """Co-ratings with scratch space, so for one thread."""

    def __init__(self, co_ratings: CoRatings) -> None:
        n = co_ratings.dense.shape[1]
        tile = np.zeros((min(n, _TILE), 4)), np.zeros((min(n, _TILE), 2))
        self._state = _State(co_ratings, *tile, np.empty(n + 1, np.uint32), np.zeros((6, n)))

    def similarities(
        self,
        user: int,
        measure: Literal["cosine", "pearson"],
        shrinkage: float = 0.0,
        least_overlap: int = 1,
    ) -> tuple[Unsigned, Floats32]:
        """The other users whose similarity is positive, in no order, and that similarity.

        Norms and means cover the n shared items. It is shrunk by (n − 1)/(n − 1 + shrinkage).
        """
        return _similarities(
            self._state, user, measure == "pearson", float(shrinkage), least_overlap
        )

    def differences(self, user: int) -> tuple[Unsigned, Floats32, Floats32]:
        """The other users who share an item, how many they share, and the mean of y − x."""
        return _differences(self._state, user)


class RowCache:
    """Remembers `compute(code)` until memory runs short; later rows are computed each time."""

    def __init__(self) -> None:
        self._rows: dict[int, tuple[Array, ...]] = {}
        self._bytes = 0

    def get(self, code: int, compute: Callable[[int], tuple[Array, ...]]) -> tuple[Array, ...]:
        """Threads that race here at worst compute a row twice."""
        row = self._rows.get(code)
        if row is None:
            row = compute(code)
            if self._bytes < _CACHE_BYTES:
                self._rows[code] = row
                self._bytes += sum(part.nbytes for part in row)
        return row


def cache_bytes(items: int) -> float:
    """The most that a `RowCache` of items × items holds."""
    return min(_CACHE_BYTES, 12 * items**2)


def by_code(codes: Codes) -> Iterator[tuple[int, Indices]]:
    """Each distinct code, with the positions that hold it."""
    order = np.argsort(codes, kind="stable")
    distinct, starts = np.unique(codes[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts)[1:], strict=True)


@kernel
def _accumulate(state: _State, user: int, with_means: bool | np.bool_, least_overlap: Whole) -> Any:
    """Fill `touched` and `sums`, and return how many users they hold.

    The user may be among them, and so may users who share fewer items than `least_overlap`.
    """
    profiles, raters, slots, dense = state.co_ratings
    _, products, totals, touched, sums = state
    own = slice(profiles.starts[user], profiles.starts[user + 1])
    items, xs = profiles.codes[own], profiles.values[own]
    cursors, stops = scratch.empty(len(items), np.uint32), scratch.empty(len(items), np.uint32)
    dense_rows, dense_xs, n_dense = (
        scratch.empty(len(items) + 3, np.int64),
        scratch.empty(len(items) + 3, np.float64),
        0,
    )
    for entry, item in enumerate(items):
        cursors[entry], stops[entry] = raters.starts[item], raters.starts[item + 1]
        if slots[item] != SPARSE:
            dense_rows[n_dense], dense_xs[n_dense] = slots[item], xs[entry]
            cursors[entry], n_dense = stops[entry], n_dense + 1
    for spare in range(n_dense, n_dense + 3):
        dense_rows[spare], dense_xs[spare] = len(dense) - 1, 0
    n, size, one = np.uint64(sums.shape[1]), np.uint64(0), np.uint64(1)
    for start in range(np.uint64(0), n, np.uint64(_TILE)):
        stop, listed = min(start + np.uint64(_TILE), n), size
        for entry, x in enumerate(xs):
            rater, last = np.uint64(cursors[entry]), stops[entry]
            while rater < last and raters.codes[rater] < stop:
                other, y = raters.codes[rater] - start, raters.values[rater]
                count = products[other, _COUNT]
                touched[listed] = other
                listed, rater = listed + np.uint64(count == 0), rater + one
                products[other, _COUNT] = count + 1
                products[other, _XY] += x * y
                products[other, _XX] += x * x
                products[other, _YY] += y * y
                if with_means:
                    totals[other, 0] += x
                    totals[other, 1] += y
            cursors[entry] = rater
        for place in range(size, stop if n_dense else listed):
            other = place - start if n_dense else np.uint64(touched[place])
            touched[size], enough = start + other, products[other, _COUNT] >= least_overlap
            for row in range(4):
                sums[row, size], products[other, row] = products[other, row], 0
            if with_means:
                for row in range(2):
                    sums[_X + row, size], totals[other, row] = totals[other, row], 0
            size += np.uint64(enough | (n_dense > 0))
        for first in range(0, n_dense, 4):
            _add_four(dense, dense_rows, dense_xs, first, (start, stop), sums, with_means)
    return np.int64(size)


@kernel(inline=True)
def _add_four(
    dense: Floats, rows: Indices, xs: Floats, first: int, tile: Any, sums: Floats, with_means: Any
) -> None:
    """Four dense rows at a time share the loads and stores of the sums."""
    a, b, c, d = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
    own = xs[first], xs[first + 1], xs[first + 2], xs[first + 3]
    for place in range(*tile):
        others = dense[a, place], dense[b, place], dense[c, place], dense[d, place]
        count = xy = xx = yy = 0.0
        for index in range(4):
            x, y = own[index], others[index]
            rated, y = (1.0, y) if y == y else (0.0, 0.0)
            count, xy, xx, yy = count + rated, xy + x * y, xx + x * x * rated, yy + y * y
        sums[_COUNT, place] += count
        sums[_XY, place] += xy
        sums[_XX, place] += xx
        sums[_YY, place] += yy
    if with_means:
        for place in range(*tile):
            others = dense[a, place], dense[b, place], dense[c, place], dense[d, place]
            x = y = 0.0
            for index in range(4):
                rated = others[index] == others[index]
                x, y = x + (own[index] if rated else 0.0), y + (others[index] if rated else 0.0)
            sums[_X, place] += x
            sums[_Y, place] += y


@kernel
def _similarities(
    state: _State, user: int, pearson: bool, shrinkage: float, least_overlap: int
) -> tuple[Unsigned, Floats32]:
    size, sums = _accumulate(state, user, pearson, least_overlap), state.sums
    codes, values, kept = (
        scratch.empty(size, np.uint32),
        scratch.empty(size, np.float32),
        np.uint64(0),
    )
    for place in range(size):
        count, xy = sums[_COUNT, place], sums[_XY, place]
        xx, yy = own_spread, other_spread = sums[_XX, place], sums[_YY, place]
        if pearson:
            x, y = sums[_X, place], sums[_Y, place]
            own_spread, other_spread = xx - x * x / count, yy - y * y / count
            xy -= x * y / count
        similarity = xy / np.sqrt(own_spread * other_spread)
        if shrinkage:
            similarity *= (count - 1) / (count - 1 + shrinkage)
        counts = (
            (similarity > _LEAST_SIMILARITY)
            & (own_spread > _LEAST_VARIANCE * xx)
            & (other_spread > _LEAST_VARIANCE * yy)
            & (count >= least_overlap)
        )
        values[place] = similarity if counts else 0
    for place in range(size):
        other, value = state.touched[place], values[place]
        codes[kept], values[kept] = other, value
        kept += np.uint64((value > 0) & (other != user))
    return codes[:kept].copy(), values[:kept].copy()


@kernel
def _differences(state: _State, user: int) -> tuple[Unsigned, Floats32, Floats32]:
    size, sums = _accumulate(state, user, np.bool_(True), np.int64(1)), state.sums
    codes, kept = scratch.empty(size, np.uint32), np.uint64(0)
    counts, means = scratch.empty(size, np.float32), scratch.empty(size, np.float32)
    for place in range(size):
        other, count = state.touched[place], sums[_COUNT, place]
        codes[kept], counts[kept] = other, count
        means[kept] = (sums[_Y, place] - sums[_X, place]) / count
        kept += np.uint64((count > 0) & (other != user))
    return codes[:kept].copy(), counts[:kept].copy(), means[:kept].copy()
