"""The Gram matrix within each item's neighbourhood, for catalogues whose whole one would not fit.

Items are numbered from the most popular. A cell is computed from the side of its rarer item,
which has few users, and of their items only those that come earlier.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import eye_array

from cfmeta.algorithms.base import Cost, Size
from cfmeta.algorithms.kernels.overlaps import overlap_cost
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Array, Floats32, Indices, Unsigned
from cfmeta.jit import kernel, scratch
from cfmeta.simd import prefetch
from cfmeta.threads import map_blocks

# Each batch of neighbourhoods computes its rows of the Gram matrix again.
_CELLS_AT_ONCE, _MOST_BATCHES = 1 << 26, 32
_ITEMS_AT_ONCE = 512
_AHEAD = 6


class Ranked(NamedTuple):
    """X with its items in order of popularity."""

    profiles: SparseRows
    holders: SparseRows
    """The transpose."""
    items: Indices
    """The code of each rank."""
    squares: Floats32
    """The diagonal of XᵀX."""

    @staticmethod
    def of(profiles: SparseRows) -> "Ranked":
        squares = profiles.column_squares()
        items = np.argsort(-squares, kind="stable")
        ranks = np.argsort(items).astype(np.uint32)
        holders = profiles._replace(codes=ranks[profiles.codes]).transposed()
        return Ranked(holders.transposed(), holders, items, squares[items])


Solver = Callable[[SparseRows, Indices, Floats32, int, int], None]
"""Takes the neighbourhoods, where each one's triangle starts, the triangles for `local_gram`,
and a first and a stop item. Writes the values of those items' neighbourhoods."""


def neighbourhood_cost(size: Size, k: int) -> Cost:
    """Of finding `k` neighbours for each item, and of `solve_locally`."""
    gram = overlap_cost(size.items, size.users, size.rows, 4 * k)
    met = min(k, size.items, 2 * size.rows**2 / max(size.users * size.items, 1))
    cells = size.items * met**2 / 2
    batches = min(1 + cells / _CELLS_AT_ONCE, _MOST_BATCHES)
    return Cost(
        seconds=(2 + batches) * gram.seconds + 1e-5 * size.items + 6e-9 * cells,
        bytes=2 * gram.bytes + 4 * cells / max(batches - 1, 1),
    )


def solve_locally(ranked: Ranked, neighbours: SparseRows, solve: Solver) -> SparseRows:
    """Each item's `neighbours` and itself, ascending, with the values that `solve` gives them."""
    n = len(ranked.items)
    whole = neighbours.matrix() + eye_array(n, dtype=np.float32, format="csr")
    whole.sort_indices()
    members = SparseRows.of(whole.indptr, whole.indices, whole.data, n)
    sizes = np.diff(whole.indptr).astype(np.int64)
    offsets = np.append(0, np.cumsum(sizes * (sizes - 1) // 2))
    room = max(_CELLS_AT_ONCE, int(offsets[-1]) // _MOST_BATCHES)
    firsts = np.unique(offsets[:-1] // room, return_index=True)[1]
    cells = np.empty(min(offsets[-1], room + sizes.max() ** 2), np.float32)

    def solve_batch(first: int, stop: int) -> None:
        own = offsets - offsets[first]
        # For each item, the neighbourhoods that hold it, and its place in each.
        batch = whole[first:stop]
        batch.data = np.arange(batch.nnz) - np.repeat(batch.indptr[:-1], sizes[first:stop])
        uses = batch.tocsc()
        asked = ranked, members, own, uses.indptr, uses.indices + first, uses.data, cells
        # Each block allocates scratch space for all items, so there must not be many.
        size = max(_ITEMS_AT_ONCE, n // 256)
        map_blocks(lambda items: _gather(*asked, items.start, items.stop), n, size)
        map_blocks(
            lambda part: solve(members, own, cells, first + part.start, first + part.stop),
            stop - first,
            _ITEMS_AT_ONCE,
        )

    for first, stop in pairwise([*firsts.tolist(), n]):
        solve_batch(first, stop)
    return members


@kernel
def local_gram(cells: Floats32, members: Unsigned, diagonal: Floats32, block: Floats32) -> None:
    """Unpack the triangle at the start of `cells` into `block`, from column 1 on."""
    cell, one = np.uint64(0), np.uint64(1)
    for row in range(np.uint64(len(members))):
        for column in range(row):
            block[row, column + one] = block[column, row + one] = cells[cell + column]
        block[row, row + one] = diagonal[members[row]]
        cell += row


@kernel
def _add_earlier(ranked: Ranked, item: int, sums: Floats32, touched: Unsigned) -> np.int64:
    """`sums[:item] = (XᵀX)[item, :item]`. Returns how many were touched, and lists them."""
    profiles, holders = ranked.profiles, ranked.holders
    starts, codes, values = profiles.starts[None], profiles.codes[None], profiles.values[None]
    size, last = np.uint64(0), len(holders.codes) - 1
    for held in range(np.int64(holders.starts[item]), np.int64(holders.starts[item + 1])):
        # With many users, each profile is a wait for memory, and so is finding its start.
        prefetch(starts, 0, holders.codes[min(held + 2 * _AHEAD, last)])
        soon = profiles.starts[holders.codes[min(held + _AHEAD, last)]]
        prefetch(codes, 0, soon)
        prefetch(values, 0, soon)
        user, weight = holders.codes[held], holders.values[held]
        for entry in range(profiles.starts[user], profiles.starts[user + 1]):
            code = profiles.codes[entry]
            if code >= item:
                break
            before, touched[size] = sums[code], code
            sums[code] = after = before + weight * profiles.values[entry]
            size += np.uint64((before == 0) & (after != 0))
    return np.int64(size)


@kernel
def _gather(
    ranked: Ranked,
    members: SparseRows,
    offsets: Indices,
    starts: Array,
    owners: Array,
    places: Array,
    cells: Floats32,
    first: int,
    stop: int,
) -> None:
    """Hand each item's row of the Gram matrix to the neighbourhoods that hold it."""
    sums, touched = scratch.zeros(stop, np.float32), scratch.empty(stop, np.uint32)
    for item in range(first, stop):
        if starts[item] == starts[item + 1]:
            continue
        size = _add_earlier(ranked, item, sums, touched)
        for use in range(starts[item], starts[item + 1]):
            owner, place = owners[use], places[use]
            cell = np.uint64(offsets[owner] + place * (place - 1) // 2)
            entry = np.uint64(members.starts[owner])
            for earlier in range(np.uint64(place)):
                cells[cell + earlier] = sums[members.codes[entry + earlier]]
        for code in touched[:size]:
            sums[code] = 0
