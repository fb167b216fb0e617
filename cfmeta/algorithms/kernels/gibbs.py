"""A Gibbs sampler of a factor model, whose two sides are each other's mirror image.

A user's vector is normal around a common mean plus Σ y_j / √n over their n items. The implicit
vectors y are normal around 0. Both have a precision for each column, under a Gamma(½, ½) prior.
"""

import numpy as np

from cfmeta.algorithms.kernels.layout import LEFT, RIGHT, Layout
from cfmeta.algorithms.kernels.sparse_rows import SparseRows, rows_per_block
from cfmeta.arrays import Array, Floats32
from cfmeta.jit import kernel, scratch
from cfmeta.simd import WIDTH, load, prefetch, splat, store, total
from cfmeta.threads import map_blocks

# Near where chains on standardised ratings settle; from 1, they take hundreds of rounds.
_FIRST_PRECISION = 25
_AHEAD = np.uint64(16)


def draw_precision(random: np.random.Generator, count: int, squares: Array | float) -> Floats32:
    """Of `count` normal values with this sum of squares."""
    return np.asarray(random.gamma((1 + count) / 2, 2 / (1 + squares)), np.float32)


class Chain:
    """For ratings with normal noise."""

    def __init__(self, ratings: SparseRows, layout: Layout, random: np.random.Generator) -> None:
        self.users = Side(ratings, layout, LEFT, random)
        self.items = Side(ratings.transposed(), layout, RIGHT, random)
        self.random, self.precision = random, 1.0

    def advance(self, implicit: bool, temperature: float) -> None:
        users, items = self.users, self.items
        users.draw_vectors(items.table, items.sharpness, self.precision)
        squares = items.draw_vectors(users.table, users.sharpness, self.precision)
        count = len(users.ratings.codes)
        self.precision = float(draw_precision(self.random, count, squares)) / temperature
        users.draw_prior(implicit)
        items.draw_prior(implicit)


class Side:
    """The chain's state for the users. A last row without ratings stands for a cold one."""

    def __init__(
        self, ratings: SparseRows, layout: Layout, side: int, random: np.random.Generator
    ) -> None:
        counts = np.diff(ratings.starts)
        self.ratings, self._random = ratings, random
        shares = np.repeat(counts**-0.5, counts).astype(np.float32)
        self._holders = ratings._replace(values=shares).transposed()
        self._columns = np.array([layout.bias_column(side), *range(layout.factors)])
        self.table = layout.on_side(layout.random(random, len(counts) + 1), side)
        self.sharpness = np.ones(len(counts), np.float32)
        """The deviation of a rating's noise is divided by its user's and by its item's."""
        self._is_free = np.isin(np.arange(self.table.shape[1]), self._columns).astype(np.float32)
        self._implicit = layout.zeros(ratings.width)
        self._deviations = layout.zeros(len(counts))
        """Each vector less its prior mean."""
        self._deviations[:] = self.table[:-1] * self._is_free
        self._precisions = np.full_like(self._is_free, _FIRST_PRECISION)
        self._implicit_precisions = 2 * self._precisions

    def draw_vectors(self, other: Floats32, sharpness: Floats32, noise_precision: float) -> float:
        """Given the other side's. Returns the sum of the squares of the sharpened errors."""
        n, columns = len(self._deviations), self._columns
        noise = self._random.standard_normal((n, len(columns)), np.float32)
        model = self.table, self._deviations, other, columns, self._precisions
        asked = self.ratings, *model, self.sharpness, sharpness, np.float32(noise_precision), noise
        size = rows_per_block(n, len(self.ratings.codes), len(columns))
        return sum(map_blocks(lambda own: _draw_rows(*asked, own.start, own.stop), n, size))

    def draw_prior(self, implicit: bool) -> None:
        """The implicit vectors, the precisions and the common mean, which is the cold row."""
        random, deviations, n = self._random, self._deviations, len(self._deviations)
        mean = self.table[-1]
        if implicit:
            noise = random.standard_normal(self._implicit.shape, np.float32) * self._is_free
            precisions = np.stack((self._precisions, self._implicit_precisions))
            _draw_implicit(self._holders, self._implicit, deviations, precisions, noise)
            squares = np.einsum("ij,ij->j", self._implicit, self._implicit)
            self._implicit_precisions = draw_precision(random, len(noise), squares)
        squares = np.einsum("ij,ij->j", deviations, deviations) + mean**2
        self._precisions = draw_precision(random, n + 1, squares)
        step = (np.einsum("ij->j", deviations) - mean) / (n + 1)
        step += random.standard_normal(len(mean)) / np.sqrt((n + 1) * self._precisions)
        step *= self._is_free
        mean += step
        deviations -= step


@kernel
def _draw_rows(
    ratings: SparseRows,
    table: Floats32,
    deviations: Floats32,
    other: Floats32,
    columns: Array,
    precisions: Floats32,
    own_sharpness: Floats32,
    other_sharpness: Floats32,
    noise_precision: np.float32,
    noise: Floats32,
    first: int,
    stop: int,
) -> float:
    """Draw each cell given all others. A row's partners are transposed, to work along them."""
    longest = np.int64(np.diff(ratings.starts[first : stop + 1]).max())
    # An odd number of cache lines, so that the rows of a column do not evict each other.
    partners = scratch.zeros((len(columns) + 1, (longest // WIDTH + 1 | 1) * WIDTH), np.float32)
    errors, squares, last = len(columns), 0.0, np.uint64(len(ratings.codes) - 1)
    for row in range(first, stop):
        start = np.uint64(ratings.starts[row])
        count = np.int64(ratings.starts[row + 1]) - np.int64(start)
        for place in range(errors + 1):
            store(partners, place, count // WIDTH * WIDTH, splat(0.0))
        for entry in range(np.uint64(count)):
            prefetch(other, ratings.codes[min(start + entry + _AHEAD, last)], 0)
            code, products = ratings.codes[start + entry], splat(0.0)
            for column in range(0, table.shape[1], WIDTH):
                products += load(table, row, column) * load(other, code, column)
            sharpness = own_sharpness[row] * other_sharpness[code]
            partners[errors, entry] = sharpness * (ratings.values[start + entry] - total(products))
            for place in range(errors):
                partners[place, entry] = sharpness * other[code, np.uint64(columns[place])]
        for place, column in enumerate(columns):
            slope = curvature = splat(0.0)
            for entry in range(0, count, WIDTH):
                lanes = load(partners, place, entry)
                slope += lanes * load(partners, errors, entry)
                curvature += lanes * lanes
            variance = np.float32(1) / (noise_precision * total(curvature) + precisions[column])
            pull = noise_precision * total(slope) - precisions[column] * deviations[row, column]
            step = pull * variance + noise[row, place] * np.sqrt(variance)
            table[row, column] += step
            deviations[row, column] += step
            for entry in range(0, count, WIDTH):
                lanes = load(partners, errors, entry) - step * load(partners, place, entry)
                store(partners, errors, entry, lanes)
        left = splat(0.0)
        for entry in range(0, count, WIDTH):
            left += load(partners, errors, entry) * load(partners, errors, entry)
        squares += total(left)
    return squares


@kernel
def _draw_implicit(
    holders: SparseRows,
    implicit: Floats32,
    deviations: Floats32,
    precisions: Floats32,
    noise: Floats32,
) -> None:
    """Draw each implicit vector given the vectors of its holders; columns are independent."""
    spread, last = scratch.empty((1, WIDTH), np.float32), np.uint64(len(holders.codes) - 1)
    for column in range(0, implicit.shape[1], WIDTH):
        of_rows, own = load(precisions, 0, column), load(precisions, 1, column)
        for item in range(len(implicit)):
            slope, curvature = splat(0.0), np.float32(0)
            for entry in range(holders.starts[item], holders.starts[item + 1]):
                prefetch(deviations, holders.codes[min(np.uint64(entry) + _AHEAD, last)], column)
                slope += holders.values[entry] * load(deviations, holders.codes[entry], column)
                curvature += holders.values[entry] * holders.values[entry]
            variance, vector = 1 / (curvature * of_rows + own), load(implicit, item, column)
            store(spread, 0, 0, variance)
            for lane in range(WIDTH):
                spread[0, lane] = np.sqrt(spread[0, lane]) * noise[item, column + lane]
            step = (of_rows * slope - own * vector) * variance + load(spread, 0, 0)
            store(implicit, item, column, vector + step)
            for entry in range(holders.starts[item], holders.starts[item + 1]):
                row = holders.codes[entry]
                lanes = load(deviations, row, column) - holders.values[entry] * step
                store(deviations, row, column, lanes)
