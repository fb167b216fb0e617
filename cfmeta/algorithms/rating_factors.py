"""What the rating predictors that learn factors by SGD have in common.

Biases live in two extra columns of the factor tables, `[p, b_u, 1]` on the left and
`[q, 1, b_i]` on the right. One dot product then gives the whole score, and one update with
a rate for each column trains factors and biases together.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Size, TaskName
from cfmeta.algorithms.kernels.sgd import initial_factors
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.arrays import Floats32
from cfmeta.simd import WIDTH, padded_zeros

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

    def scores(self, users: Floats32, items: Floats32, offset: float) -> FactorModel:
        """The model of a left table of users and a right table of items."""
        user_biases, item_biases = (
            table[:, self.bias_column(side)] if self.biased else np.zeros(len(table), np.float32)
            for side, table in ((LEFT, users), (RIGHT, items))
        )
        return FactorModel.with_biases(
            users[:, : self.factors], items[:, : self.factors], user_biases, item_biases, offset
        )


class RatingFactors(Algorithm):
    """A rating predictor that learns factors by stochastic gradient descent."""

    task: ClassVar[TaskName] = "rating"
    visit_seconds: ClassVar[float] = 5e-9
    """What one rating costs in one epoch, for each vector of a table's row."""

    factors: int = Field(10, ge=1)
    """The length of each user's and item's vector."""
    epochs: int = Field(30, ge=1)
    """Passes over the ratings."""
    learning_rate: float = Field(0.01, gt=0)
    """The size of a step."""
    regularisation: float = Field(0.015, ge=0)
    """The L2 penalty on a vector, applied whenever a rating uses it."""

    def factor_step(self, gain: float) -> Step:
        """The factors' step, where the true gradient is `gain` times the kernel's."""
        return 1 - self.learning_rate * self.regularisation, self.learning_rate * gain

    def cost(self, size: Size) -> Cost:
        vectors = -(-(self.factors + 2) // WIDTH)
        return Cost(
            seconds=size.rows * (3e-8 + self.visit_seconds * self.epochs * vectors),
            bytes=80 * size.rows + 16 * WIDTH * vectors * (size.users + size.items),
        )


class BiasedFactors(RatingFactors):
    """Biases learn by the factors' rule, with multiples of their rate and penalty."""

    bias_rate_ratio: float = Field(1.0, ge=0)
    """The biases' learning rate, as a multiple of `learning_rate`."""
    bias_regularisation_ratio: float = Field(0.01, ge=0)
    """The biases' penalty, as a multiple of `regularisation`."""

    def bias_step(self, gain: float) -> Step:
        rate = self.learning_rate * self.bias_rate_ratio
        return 1 - rate * self.regularisation * self.bias_regularisation_ratio, rate * gain

    def rule(self, side: int, gain: float) -> Floats32:
        """The rule of a side that learns both its factors and its bias."""
        return Layout(self.factors).rule(side, self.factor_step(gain), self.bias_step(gain))
