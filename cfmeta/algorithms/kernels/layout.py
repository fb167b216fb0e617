"""The factor tables that SGD trains on ratings, and their update rules.

Biases live in two extra columns of the factor tables, `[p, b_u, 1]` on the left and
`[q, 1, b_i]` on the right. One dot product then gives the whole score, and one update with
a rate for each column trains factors and biases together.
"""

from dataclasses import dataclass

import numpy as np

from cfmeta.algorithms.kernels.sgd import initial_factors
from cfmeta.arrays import Floats32
from cfmeta.simd import padded_zeros

LEFT, RIGHT = 0, 1
KEEP, RATE = 0, 1
"""The rows of a rule, which updates a table's row to `keep · row + rate · gradient · partner`."""

Step = tuple[float, float]
"""The keep and the rate of some columns."""
FROZEN: Step = (1.0, 0.0)


@dataclass(frozen=True)
class Layout:
    """The columns of the tables of one fit."""

    factors: int
    biased: bool = True

    @property
    def columns(self) -> int:
        return self.factors + 2 * self.biased

    def bias_column(self, side: int) -> int:
        return self.factors + side

    def zeros(self, rows: int) -> Floats32:
        return padded_zeros(rows, self.columns)

    def random(self, random: np.random.Generator, rows: int, deviation: float = 0.1) -> Floats32:
        """A table of random factors alone."""
        return initial_factors(random, rows, self.factors, deviation, columns=self.columns)

    def on_side(self, table: Floats32, side: int) -> Floats32:
        """`table`, given the column of ones that meets the other side's biases."""
        if self.biased:
            table[:, self.bias_column(1 - side)] = 1
        return table

    def rule(self, side: int, factors: Step, bias: Step = FROZEN) -> Floats32:
        """A side's rule, from the steps of its factors and of its bias."""
        rule = self.zeros(2)
        rule[KEEP] = 1
        with np.errstate(over="ignore"):  # An absurd rate is reported as divergence.
            rule[:, : self.factors] = np.array(factors)[:, None]
            if self.biased:
                rule[:, self.bias_column(side)] = bias
        return rule
