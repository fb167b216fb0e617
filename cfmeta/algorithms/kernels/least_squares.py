"""One half of an ALS round: every row's weighted least-squares problem, given the other side.

With `Q` the other side's factors, row `u` solves
`(QᵀQ + ridge_u I + Σ w_ui q_i q_iᵀ) p_u = Σ (1 + w_ui) t_ui q_i`, summing over its own entries.

Both sides are first rotated so that `QᵀQ` is diagonal, which changes no score. That makes a
step of conjugate gradients linear in the number of factors, and gives it a preconditioner that
is exact but for the row's own entries.
"""

from typing import NamedTuple

import numpy as np

from cfmeta.algorithms.kernels.sparse_rows import rows_per_block
from cfmeta.arrays import Codes, Floats32, Indices, Whole
from cfmeta.errors import Diverged
from cfmeta.jit import kernel, scratch
from cfmeta.simd import WIDTH, four_totals, known_width, load, padded_zeros, splat, store, total
from cfmeta.threads import map_blocks, map_each

_DIAGONAL, _INVERSE, _RESIDUAL, _DIRECTION, _PRODUCT, _SCALED = range(6)
# A residual this small is solved; going on would only reach slow, subnormal numbers.
_NEGLIGIBLE = 1e-24
_CELLS_AT_ONCE, _MOST_PARTS = 1 << 16, 16
_USUAL_VECTORS = 1, 4


class Systems(NamedTuple):
    """The least-squares problems of all users, or of all items."""

    starts: Indices
    columns: Codes
    weights: Floats32
    """Each entry's confidence beyond the 1 that every pair has."""
    targets: Floats32
    """What each entry's score should be: 1, unless it counts less than a whole one."""
    ridges: Floats32


def improve(
    systems: Systems,
    solutions: Floats32,
    fixed: Floats32,
    factors: int,
    steps: int,
    tolerance: float,
) -> None:
    """Move `solutions` towards the exact ones, and rotate both padded matrices alike, in place.

    A row stops after `steps` steps, or once its error is within `tolerance` of its size.
    """
    spectrum, rotation = diagonalise(fixed, factors)
    map_each(lambda rows: np.copyto(rows, rows @ rotation), _parts(solutions) + _parts(fixed))
    solve(systems, solutions, fixed, spectrum, steps, tolerance)


def diagonalise(fixed: Floats32, factors: int) -> tuple[Floats32, Floats32]:
    """The eigenvalues of `QᵀQ`, and its eigenvectors as columns, padded like `fixed`."""
    parts = map_each(lambda rows: rows.T @ rows, _parts(fixed, len(fixed) // _MOST_PARTS))
    gram = np.sum(parts, axis=0)[:factors, :factors]
    if not np.isfinite(gram).all():
        raise Diverged("the factors are not finite; try a lower alpha or more regularisation")
    spectrum, basis = np.linalg.eigh(gram)
    rotation = np.zeros((fixed.shape[1], fixed.shape[1]), np.float32)
    rotation[:factors, :factors] = basis
    return np.maximum(spectrum, 0), rotation


def _parts(matrix: Floats32, least_rows: int = 0) -> list[Floats32]:
    size = max(_CELLS_AT_ONCE // matrix.shape[1], 2 * matrix.shape[1], least_rows)
    return [matrix[first : first + size] for first in range(0, len(matrix), size)]


def solve(
    systems: Systems,
    solutions: Floats32,
    fixed: Floats32,
    spectrum: Floats32,
    steps: int,
    tolerance: float,
) -> None:
    """As `improve`, for matrices that are rotated so that `QᵀQ` is this diagonal."""

    def solve_block(rows: slice) -> None:
        asked = rows.start, rows.stop, steps, tolerance, known
        _conjugate_gradients(systems, solutions, fixed, padded, *asked)

    known, padded = known_width(fixed, _USUAL_VECTORS), padded_zeros(1, len(spectrum))
    padded[0, : len(spectrum)] = spectrum
    n, entries, width = len(solutions), len(systems.columns), fixed.shape[1]
    # Small data gets smaller blocks, so that there are still a few to share.
    least, usual = (rows_per_block(n, entries, times * width) for times in (8, 1))
    map_blocks(solve_block, n, min(max(n // 4 + 1, least), usual))


@kernel
def _conjugate_gradients(
    systems: Systems,
    solutions: Floats32,
    fixed: Floats32,
    spectrum: Floats32,
    first: int,
    stop: int,
    steps: int,
    tolerance: float,
    known: tuple[int, ...],
) -> None:
    width = len(known) * WIDTH if len(known) else fixed.shape[1]
    if not solutions.shape[1] == fixed.shape[1] == width:
        return  # Never, but it tells the compiler how far apart the rows are.
    work = scratch.empty((_SCALED + 1, width), np.float32)
    for row in range(first, stop):
        for column in range(0, width, WIDTH):
            diagonal = load(spectrum, 0, column) + systems.ridges[row]
            store(work, _DIAGONAL, column, diagonal)
            store(work, _INVERSE, column, 1 / diagonal)
        _multiply(systems, row, fixed, solutions, row, True, work, width)
        errors = sizes = splat(0)
        for column in range(0, width, WIDTH):
            residual = splat(0) - load(work, _PRODUCT, column)
            direction = residual * load(work, _INVERSE, column)
            store(work, _RESIDUAL, column, residual)
            store(work, _DIRECTION, column, direction)
            errors += residual * direction
            solution = load(solutions, row, column)
            sizes += solution * solution * load(work, _DIAGONAL, column)
        error = total(errors)
        enough = np.float32(tolerance * tolerance * total(sizes) + _NEGLIGIBLE)

        for _ in range(steps):
            if error <= enough:
                break
            _multiply(systems, row, fixed, work, _DIRECTION, False, work, width)
            curvature = splat(0)
            for column in range(0, width, WIDTH):
                curvature += load(work, _DIRECTION, column) * load(work, _PRODUCT, column)
            length = error / total(curvature)
            errors = splat(0)
            for column in range(0, width, WIDTH):
                solution = load(solutions, row, column) + length * load(work, _DIRECTION, column)
                residual = load(work, _RESIDUAL, column) - length * load(work, _PRODUCT, column)
                scaled = residual * load(work, _INVERSE, column)
                store(solutions, row, column, solution)
                store(work, _RESIDUAL, column, residual)
                store(work, _SCALED, column, scaled)
                errors += residual * scaled
            previous, error = error, total(errors)
            for column in range(0, width, WIDTH):
                kept = error / previous * load(work, _DIRECTION, column)
                store(work, _DIRECTION, column, load(work, _SCALED, column) + kept)


@kernel(inline=True)
def _multiply(
    systems: Systems,
    row: int,
    fixed: Floats32,
    vectors: Floats32,
    vector: int,
    with_targets: bool,
    work: Floats32,
    width: Whole,
) -> None:
    """`work[_PRODUCT]` = the row's matrix × `vectors[vector]`, less any right-hand side."""
    columns, weights, targets = systems.columns, systems.weights, systems.targets
    for column in range(0, width, WIDTH):
        store(work, _PRODUCT, column, load(work, _DIAGONAL, column) * load(vectors, vector, column))
    last = np.uint64(systems.starts[row + 1] - 1)
    one = np.uint64(1)
    # Four entries at a time share the loads and stores. Past the end, the last repeats unweighted.
    for entry in range(np.uint64(systems.starts[row]), last + one, np.uint64(4)):
        e0 = entry
        e1 = min(e0 + one, last)
        e2 = min(e1 + one, last)
        e3 = min(e2 + one, last)
        i0, i1, i2, i3 = columns[e0], columns[e1], columns[e2], columns[e3]
        s0 = s1 = s2 = s3 = splat(0)
        for column in range(0, width, WIDTH):
            lanes = load(vectors, vector, column)
            s0 += load(fixed, i0, column) * lanes
            s1 += load(fixed, i1, column) * lanes
            s2 += load(fixed, i2, column) * lanes
            s3 += load(fixed, i3, column) * lanes
        t0 = t1 = t2 = t3 = np.float32(0)
        if with_targets:
            t0, t1, t2, t3 = targets[e0], targets[e1], targets[e2], targets[e3]
        d0, d1, d2, d3 = four_totals(s0, s1, s2, s3)
        c0 = weights[e0] * (d0 - t0) - t0
        c1 = (weights[e1] * (d1 - t1) - t1) * np.float32(e1 > e0)
        c2 = (weights[e2] * (d2 - t2) - t2) * np.float32(e2 > e1)
        c3 = (weights[e3] * (d3 - t3) - t3) * np.float32(e3 > e2)
        for column in range(0, width, WIDTH):
            lanes = c0 * load(fixed, i0, column) + c1 * load(fixed, i1, column)
            lanes += c2 * load(fixed, i2, column) + c3 * load(fixed, i3, column)
            store(work, _PRODUCT, column, load(work, _PRODUCT, column) + lanes)
