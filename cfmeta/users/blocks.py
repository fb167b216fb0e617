"""Taking users or items in blocks, so that no square matrix of them is ever built."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from cfmeta.arrays import Codes, Floats32
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, padded_zeros, splat, store

BLOCK = 4 * WIDTH
"""So many columns' sums stay in the processor's registers."""


def blocks(count: int, size: int = BLOCK) -> Iterator[slice]:
    """Runs of `size`, or at least one, that cover `count` rows."""
    size = max(size, 1)
    return (slice(first, first + size) for first in range(0, count, size))


def block_of(rows: csr_array) -> Floats32:
    """Up to `BLOCK` rows as dense columns, followed by columns of zeros."""
    block, entries = padded_zeros(rows.shape[1], BLOCK), rows.tocoo()
    block[entries.col, entries.row] = entries.data
    return block


def times_block(matrix: csr_array, block: Floats32) -> Floats32:
    """`matrix @ block`, both of float32."""
    if block.shape != (matrix.shape[1], BLOCK):
        raise ValueError(f"cannot multiply {matrix.shape} by {block.shape}")
    product = padded_zeros(matrix.shape[0], BLOCK)
    starts, columns = (np.asarray(part, np.int32) for part in (matrix.indptr, matrix.indices))
    _multiply(starts, columns, matrix.data, block, product)
    return product


@kernel
def _multiply(
    starts: Codes, columns: Codes, values: Floats32, block: Floats32, product: Floats32
) -> None:
    for row in range(len(product)):
        a = b = c = d = splat(0)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column, value = columns[entry], values[entry]
            a += value * load(block, column, 0)
            b += value * load(block, column, WIDTH)
            c += value * load(block, column, 2 * WIDTH)
            d += value * load(block, column, 3 * WIDTH)
        store(product, row, 0, a)
        store(product, row, WIDTH, b)
        store(product, row, 2 * WIDTH, c)
        store(product, row, 3 * WIDTH, d)
