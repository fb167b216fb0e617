"""The inverse of a regularised Gram matrix, stored for fast products with sparse rows."""

from typing import NamedTuple

from cfmeta.algorithms.kernels.dense_inverse import invert_in_place
from cfmeta.algorithms.kernels.elimination import Elimination, eliminate
from cfmeta.algorithms.kernels.gram import SINGULAR, Gram
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Floats32, Unsigned, Whole
from cfmeta.errors import Diverged
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, padded_zeros, splat, store
from cfmeta.threads import map_blocks

PANEL = 4 * WIDTH
"""The columns of a panel: a row of it fits in registers, and the whole in cache."""


class Inverse(NamedTuple):
    """A symmetric matrix whose rows and columns are reordered."""

    panels: Floats32
    """Cell (r, c) is `panels[c // PANEL, r, c % PANEL]`."""
    positions: Unsigned
    """Where each row of the Gram matrix went."""

    def diagonal(self) -> Floats32:
        """In the Gram matrix's own order."""
        return self.panels[self.positions // PANEL, self.positions, self.positions % PANEL]

    def rows(self, positions: Unsigned) -> Floats32:
        """Whole rows, padded with zeros to whole panels."""
        return self.panels.transpose(1, 0, 2)[positions].reshape(len(positions), -1)


def invert(gram: Gram, penalties: Floats32) -> Inverse:
    """(G + diag(penalties))⁻¹, exact up to float32 rounding."""
    factors = eliminate(gram.overlaps, gram.diagonal + penalties, PANEL)
    if not (factors.pivots > 0).all() or not invert_in_place(factors.core):
        raise Diverged(SINGULAR)
    count, sparse = -(-gram.overlaps.width // PANEL), len(factors.pivots) // PANEL
    panels = padded_zeros(count * count * PANEL, PANEL).reshape(count, count * PANEL, PANEL)
    map_blocks(lambda own: _fill_from_core(factors, panels, sparse + own.start), count - sparse, 1)
    _fill_eliminated(factors, panels)
    return Inverse(panels, factors.positions)


@kernel(inline=True)
def multiply_panel(
    left: SparseRows, row: Whole, panel: Floats32, target: Floats32, target_row: int, column: int
) -> None:
    """`target[target_row, column : column + PANEL] = left[row] @ panel`."""
    first = second = third = fourth = splat(0.0)
    for entry in range(left.starts[row], left.starts[row + 1]):
        code, weight = left.codes[entry], left.values[entry]
        first += weight * load(panel, code, 0)
        second += weight * load(panel, code, WIDTH)
        third += weight * load(panel, code, 2 * WIDTH)
        fourth += weight * load(panel, code, 3 * WIDTH)
    store(target, target_row, column, first)
    store(target, target_row, column + WIDTH, second)
    store(target, target_row, column + 2 * WIDTH, third)
    store(target, target_row, column + 3 * WIDTH, fourth)


@kernel
def _fill_from_core(factors: Elimination, panels: Floats32, index: int) -> None:
    """One panel of the core's columns; `factors.core` now holds minus its inverse.

    Above the diagonal, row k of the inverse is `steps[k] @ inverse` (Takahashi's recurrence).
    """
    _, steps, pivots, core = factors
    count, panel, start = len(pivots), panels[index], index * PANEL - len(pivots)
    width = min(PANEL, len(core) - start)
    for row in range(start):
        cells, copy = core[row, start:], panel[count + row]
        for column in range(width):
            copy[column] = -cells[column]
    for row in range(start, len(core)):
        for column in range(start, start + width):
            panel[count + row, column - start] = -core[min(row, column), max(row, column)]
    for row in range(count - 1, -1, -1):
        multiply_panel(steps, row, panel, panel, row, 0)


@kernel
def _fill_eliminated(factors: Elimination, panels: Floats32) -> None:
    """The other panels, by the same recurrence, undoing the eliminations from the last."""
    _, steps, pivots, _ = factors
    for index in range(len(pivots) // PANEL - 1, -1, -1):
        panel, start = panels[index], index * PANEL
        for later in range(index + 1, len(panels)):
            source, target = panels[later, start:], panel[later * PANEL :]
            for row in range(PANEL):
                for column in range(PANEL):
                    target[row, column] = source[column, row]
        for row in range(start + PANEL - 1, -1, -1):
            multiply_panel(steps, row, panel, panel, row, 0)
            if row >= start:
                own = row - start
                for column in range(own + 1, PANEL):
                    panel[start + column, own] = panel[row, column]
                value = 1 / pivots[row]
                for entry in range(steps.starts[row], steps.starts[row + 1]):
                    value += steps.values[entry] * panel[steps.codes[entry], own]
                panel[row, own] = value
