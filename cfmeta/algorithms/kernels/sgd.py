"""Building blocks of the algorithms that learn factors."""

import numpy as np

from cfmeta.arrays import Floats, Floats32, Indices
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, padded_zeros, total


def initial_factors(
    random: np.random.Generator, rows: int, factors: int, deviation: float = 0.1, columns: int = 0
) -> Floats32:
    """Normal starting values, padded with zeros to whole, aligned vectors of `columns` or more."""
    matrix = padded_zeros(rows, max(factors, columns))
    matrix[:, :factors] = random.standard_normal((rows, factors), np.float32) * deviation
    return matrix


def permutation(random: np.random.Generator, size: int) -> Indices:
    """As `random.permutation`, which would take as long as several epochs."""
    order = np.empty(size, np.int64)
    _shuffle(random.random(size), order)
    return order


@kernel
def _shuffle(uniforms: Floats, order: Indices) -> None:
    """Fisher and Yates's method, inside out."""
    for row in range(len(order)):
        other = min(int(uniforms[row] * (row + 1)), row)
        order[row] = order[other]
        order[other] = row


@kernel(inline=True)
def dot(left: Floats32, left_row: int, right: Floats32, right_row: int) -> np.float32:
    """The dot product of two rows of padded matrices."""
    products = load(left, left_row, 0) * load(right, right_row, 0)
    for column in range(WIDTH, left.shape[1], WIDTH):
        products += load(left, left_row, column) * load(right, right_row, column)
    product: np.float32 = total(products)
    return product
