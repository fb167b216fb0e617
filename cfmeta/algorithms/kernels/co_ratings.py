"""Sums over the items that two users both rated; transpose for items.

They are found for one user at a time, so no users × users matrix ever exists.
"""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from cfmeta.algorithms.kernels.sparse_rows import SPARSE, SparseRows, Unsigned, dense_slots
from cfmeta.arrays import Array, Codes, Floats, Floats32, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel

# The rows of `sums`: x is the user's own value and y the other's.
_COUNT, _XY, _XX, _YY, _X, _Y = range(6)
_TILE = 512
# Rounding leaves traces where a correlation or a relative variance is exactly 0.
_LEAST_SIMILARITY, _LEAST_VARIANCE = 1e-7, 1e-10
_CACHE_BYTES = 500_000_000


class _Table(NamedTuple):
    starts: Unsigned
    codes: Unsigned
    values: Floats


class _State(NamedTuple):
    profiles: _Table
    raters: _Table
    slots: Codes
    dense: Floats
    """The values of much-rated items, with NaN for users who did not rate them."""
    sums: Floats
    """All zero between calls."""
    touched: Unsigned


class CoRatings:
    """Compares a user with all others, by `values`, which has one number for each row."""

    def __init__(self, rows: Interactions, values: Floats) -> None:
        mirror = rows.transposed
        slots = dense_slots(rows.item_counts, rows.n_users)
        dense = np.full((slots.max() + 1, rows.n_users), np.nan)
        full = slots[rows.items] != SPARSE
        dense[slots[rows.items[full]], rows.users[full]] = values[full]
        profiles, raters = (
            _Table(side.user_starts.astype(np.uint32), side.items.astype(np.uint32), np.array(data))
            for side, data in ((rows, values), (mirror, values[rows.item_order]))
        )
        sums, touched = np.zeros((6, rows.n_users)), np.empty(rows.n_users + 1, np.uint32)
        self._state = _State(profiles, raters, slots, dense, sums, touched)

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

    def __init__(self, compute: Callable[[int], tuple[Array, ...]]) -> None:
        self._compute = compute
        self._rows: dict[int, tuple[Array, ...]] = {}
        self._bytes = 0

    def __call__(self, code: int) -> tuple[Array, ...]:
        row = self._rows.get(code)
        if row is None:
            row = self._compute(code)
            if self._bytes < _CACHE_BYTES:
                self._rows[code] = row
                self._bytes += sum(part.nbytes for part in row)
        return row

    def joined(self, profiles: SparseRows, user: int) -> tuple[Array, ...]:
        """The rows of a user's items end to end, and for each entry the user's own value."""
        entries = slice(profiles.starts[user], profiles.starts[user + 1])
        rows = [self(code) for code in profiles.codes[entries].tolist()]
        own = np.repeat(profiles.values[entries], [len(row[0]) for row in rows])
        return *map(np.concatenate, zip(*rows, strict=True)), own


def cache_bytes(items: int) -> float:
    """The most that a `RowCache` of items × items holds."""
    return min(_CACHE_BYTES, 12 * items**2)


def by_code(codes: Codes) -> Iterator[tuple[int, Indices]]:
    """Each distinct code, with the positions that hold it."""
    order = np.argsort(codes, kind="stable")
    distinct, starts = np.unique(codes[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts)[1:], strict=True)


@kernel
def _accumulate(state: _State, user: int, with_means: bool | np.bool_) -> int:
    """Fill `sums`, and return how many users `touched` lists. The user is among them."""
    profiles, raters, slots, dense, sums, touched = state
    first, stop = profiles.starts[user], profiles.starts[user + 1]
    n, size, any_dense = sums.shape[1], 0, False
    for entry in range(first, stop):
        item, x = profiles.codes[entry], profiles.values[entry]
        if slots[item] != SPARSE:
            any_dense = True
            continue
        for rater in range(raters.starts[item], raters.starts[item + 1]):
            other, y = raters.codes[rater], raters.values[rater]
            touched[size] = other
            size += sums[_COUNT, other] == 0
            sums[_COUNT, other] += 1
            sums[_XY, other] += x * y
            sums[_XX, other] += x * x
            sums[_YY, other] += y * y
            if with_means:
                sums[_X, other] += x
                sums[_Y, other] += y
    if not any_dense:
        return size
    for start in range(0, n, _TILE):
        counts, xy, xx = sums[_COUNT, start:], sums[_XY, start:], sums[_XX, start:]
        yy, xs, ys = sums[_YY, start:], sums[_X, start:], sums[_Y, start:]
        for entry in range(first, stop):
            slot, x = slots[profiles.codes[entry]], profiles.values[entry]
            if slot == SPARSE:
                continue
            tile = dense[slot, start : start + _TILE]
            for place in range(len(tile)):
                y = tile[place]
                rated, y = (1.0, y) if y == y else (0.0, 0.0)
                counts[place] += rated
                xy[place] += x * y
                xx[place] += x * x * rated
                yy[place] += y * y
                if with_means:
                    xs[place] += x * rated
                    ys[place] += y
    size = 0
    for code in range(n):
        touched[size] = code
        size += sums[_COUNT, code] > 0
    return size


@kernel(inline=True)
def _take_sums(sums: Floats, other: np.uint32) -> tuple[float, float, float, float, float, float]:
    taken = (
        sums[_COUNT, other],
        sums[_XY, other],
        sums[_XX, other],
        sums[_YY, other],
        sums[_X, other],
        sums[_Y, other],
    )
    for row in range(6):
        sums[row, other] = 0
    return taken


@kernel
def _similarities(
    state: _State, user: int, pearson: bool, shrinkage: float, least_overlap: int
) -> tuple[Unsigned, Floats32]:
    size = _accumulate(state, user, pearson)
    codes, values, kept = np.empty(size, np.uint32), np.empty(size, np.float32), 0
    for place in range(size):
        other = state.touched[place]
        count, xy, xx, yy, x, y = _take_sums(state.sums, other)
        own_spread, other_spread = xx - x * x / count, yy - y * y / count
        similarity = (xy - x * y / count) / np.sqrt(own_spread * other_spread)
        if shrinkage:
            similarity *= (count - 1) / (count - 1 + shrinkage)
        codes[kept], values[kept] = other, similarity
        kept += (
            (similarity > _LEAST_SIMILARITY)
            & (own_spread > _LEAST_VARIANCE * xx)
            & (other_spread > _LEAST_VARIANCE * yy)
            & (count >= least_overlap)
            & (other != user)
        )
    return codes[:kept].copy(), values[:kept].copy()


@kernel
def _differences(state: _State, user: int) -> tuple[Unsigned, Floats32, Floats32]:
    size = _accumulate(state, user, np.bool_(True))
    codes, kept = np.empty(size, np.uint32), 0
    counts, means = np.empty(size, np.float32), np.empty(size, np.float32)
    for place in range(size):
        other = state.touched[place]
        count, _, _, _, x, y = _take_sums(state.sums, other)
        codes[kept], counts[kept], means[kept] = other, count, (y - x) / count
        kept += other != user
    return codes[:kept], counts[:kept], means[:kept]
