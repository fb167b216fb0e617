"""Polynomials and leading eigenvectors of A = RᵀR, an items² matrix that is never formed.

R is the users × items matrix divided by the roots of both degrees, so A's eigenvalues lie in
[0, 1]. A panel holds `SIGNALS` signals side by side, and passes through A in two sparse products.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import block_array, csgraph

from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Codes, Floats, Floats32, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, padded_empty, padded_zeros, splat, store
from cfmeta.threads import map_blocks

SIGNALS = 2 * WIDTH
"""Two vectors share each entry, and neither's sum waits for the other's."""
_ROUNDS = 3
_MOST_DEGREE = 12
# A round favours the first eigenvector over the last by at most this, which float32 can bear.
_MOST_GAIN = 3000
_LEAST_EIGENVALUE = 1e-5
_ROWS_AT_ONCE = 4096


class Graph(NamedTuple):
    """R, reordered so that neighbours lie close in memory, which saves a third of the time."""

    profiles: SparseRows
    holders: SparseRows
    """The transpose."""
    positions: Unsigned
    """Where each item went."""
    components: Codes
    """Items share a number if a chain of users links them."""
    degrees: Floats32
    """Of the items."""

    @staticmethod
    def of(train: Interactions, weights: Floats32) -> "Graph":
        # A degree of at least 1 keeps the division from restoring what has faded.
        of_users, of_items = (
            np.maximum(np.bincount(codes, weights), 1).astype(np.float32)
            for codes in (train.users, train.items)
        )
        matrix = train.matrix(weights / np.sqrt(of_users[train.users] * of_items[train.items]))
        both = block_array([[None, matrix.T], [matrix, None]], format="csr")
        order, n = csgraph.reverse_cuthill_mckee(both, symmetric_mode=True), train.n_items
        items, users = order[order < n], order[order >= n] - n
        by_item = matrix[users][:, items].tocsc()
        holders = SparseRows.of(by_item.indptr, by_item.indices, by_item.data, train.n_users)
        # The matrix is symmetric, and SciPy finds strong components without transposing it.
        components = csgraph.connected_components(both, connection="strong")[1][:n]
        positions = np.argsort(items).astype(np.uint32)
        return Graph(holders.transposed(), holders, positions, components, of_items)


def filter_panel(
    first: SparseRows, second: SparseRows, signals: Floats32, series: Floats, top: float = 1.0
) -> Floats32:
    """Σ series[k] · T_k(1 − 2A / top) @ signals, for A = second @ first and Chebyshev's T."""
    between = padded_empty(second.width, SIGNALS)
    results = [padded_empty(len(signals), SIGNALS) for _ in range(min(len(series) - 1, 2))]
    # Clenshaw's recurrence: in float32, a sum of plain powers would lose most of its digits.
    # Each of its last two terms is a panel times a number, so that neither needs filling at first.
    (later, of_later), (latest, of_latest) = (signals, 0.0), (signals, series[-1])
    for degree in range(len(series) - 2, -1, -1):
        gain, result = (2 if degree else 1) * of_latest, results[degree % 2]
        _multiply(first, latest, between)
        weights = np.array([-2 * gain / top, gain, series[degree], -of_later], np.float32)
        _recur(second, between, latest, signals, later, weights, result)
        (later, of_later), (latest, of_latest) = (latest, of_latest), (result, 1.0)
    return latest if results else np.float32(of_latest) * latest


def leading_eigenvectors(graph: Graph, count: int) -> Floats32:
    """Items × at most `count`, strongest first, by Chebyshev-filtered subspace iteration."""
    # RRᵀ has the same spectrum, and the shorter side makes the dense algebra cheap.
    of_users = graph.holders.width < graph.profiles.width
    first, second = (graph.holders, graph.profiles) if of_users else graph[:2]
    size = min(count + count // 8 + WIDTH, first.width)
    if size == first.width:
        basis, values = _rayleigh_ritz(first, second, np.eye(size, dtype=np.float32))
    else:
        # The start is fixed, since what it converges to does not depend on it.
        basis = np.random.default_rng(0).random((first.width, size), np.float32) - np.float32(0.5)
        # The eigenvalues sum to this, and the wanted ones are rarely below their mean.
        weakest = float(np.square(first.values).sum()) / first.width
        for _ in range(_ROUNDS):
            basis, values = _rayleigh_ritz(first, second, _damp(first, second, basis, weakest))
            weakest = float(values[-1])
    basis, values = basis[:, :count], values[:count]
    if of_users:
        basis = _by_panels(basis, second.width, lambda panel: _product(first, panel))
        basis /= np.sqrt(values).astype(np.float32)
    return basis[graph.positions]


def _damp(first: SparseRows, second: SparseRows, basis: Floats32, weakest: float) -> Floats32:
    """Hold back the eigenvalues up to `weakest`, by the steepest polynomial that is safe."""
    # Disconnected graphs have many eigenvalues of 1, which must stay above the bound.
    top = min(weakest, 0.9)
    degree = int(np.clip(np.arccosh(_MOST_GAIN) / np.arccosh(2 / top - 1), 1, _MOST_DEGREE))
    series = np.eye(degree + 1)[degree]
    return _by_panels(basis, len(basis), lambda own: filter_panel(first, second, own, series, top))


def _rayleigh_ritz(
    first: SparseRows, second: SparseRows, vectors: Floats32
) -> tuple[Floats32, Floats]:
    """The best eigenvectors within the span of `vectors`, and their values, strongest first."""
    overlaps = _gram(vectors)
    lengths = np.sqrt(np.maximum(overlaps.diagonal(), 1e-30))
    squares, rotation = np.linalg.eigh(overlaps / np.outer(lengths, lengths))
    resolved = squares > 1e-11 * squares[-1]
    whitening = rotation[:, resolved] / np.sqrt(squares[resolved]) / lengths[:, None]
    energies = _gram(_by_panels(vectors, second.width, lambda panel: _product(first, panel)))
    values, rotation = np.linalg.eigh(whitening.T @ energies @ whitening)
    kept = np.flatnonzero(values > _LEAST_EIGENVALUE)[::-1]
    mixture = (whitening @ rotation[:, kept]).astype(np.float32)
    parts = map_blocks(lambda rows: vectors[rows] @ mixture, len(vectors), _ROWS_AT_ONCE)
    return np.concatenate(parts), values[kept]


def _gram(vectors: Floats32) -> Floats:
    def part(rows: slice) -> Floats:
        precise = vectors[rows].astype(np.float64)
        return precise.T @ precise

    size = max(_ROWS_AT_ONCE, len(vectors) // 16)
    total: Floats = np.sum(map_blocks(part, len(vectors), size), axis=0)
    return total


def _by_panels(vectors: Floats32, height: int, work: Callable[[Floats32], Floats32]) -> Floats32:
    result = np.empty((height, vectors.shape[1]), np.float32)

    def one_panel(columns: slice) -> None:
        panel, width = padded_zeros(len(vectors), SIGNALS), columns.stop - columns.start
        panel[:, :width] = vectors[:, columns]
        result[:, columns] = work(panel)[:, :width]

    map_blocks(one_panel, vectors.shape[1], SIGNALS)
    return result


def _product(matrix: SparseRows, panel: Floats32) -> Floats32:
    result = padded_empty(len(matrix.starts) - 1, SIGNALS)
    _multiply(matrix, panel, result)
    return result


@kernel(inline=True)
def _row_times(matrix: SparseRows, row: int, panel: Floats32) -> Any:
    left = right = splat(0.0)
    for entry in range(matrix.starts[row], matrix.starts[row + 1]):
        left += matrix.values[entry] * load(panel, matrix.codes[entry], 0)
        right += matrix.values[entry] * load(panel, matrix.codes[entry], WIDTH)
    return left, right


@kernel
def _multiply(matrix: SparseRows, panel: Floats32, result: Floats32) -> None:
    for row in range(len(result)):
        left, right = _row_times(matrix, row, panel)
        store(result, row, 0, left)
        store(result, row, WIDTH, right)


@kernel
def _recur(
    matrix: SparseRows,
    between: Floats32,
    latest: Floats32,
    signals: Floats32,
    later: Floats32,
    weights: Floats32,
    result: Floats32,
) -> None:
    """`result = weights · (matrix @ between, latest, signals, later)`. It may be `later`."""
    of_product, of_latest, of_signals, of_later = weights
    for row in range(len(result)):
        left, right = _row_times(matrix, row, between)
        for column in range(0, SIGNALS, WIDTH):
            lanes = of_latest * load(latest, row, column) + of_signals * load(signals, row, column)
            lanes += of_later * load(later, row, column)
            store(result, row, column, of_product * (right if column else left) + lanes)
