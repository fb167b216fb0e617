"""What the rating predictors that learn factors by SGD have in common."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size, TaskName
from cfmeta.algorithms.kernels.layout import LEFT, RIGHT, Layout, Step
from cfmeta.algorithms.kernels.losses import LINEAR, Link
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.models.sigmoid_sum import SigmoidSum
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Floats32
from cfmeta.simd import WIDTH


class RatingFactors(Algorithm):
    """A rating predictor that learns factors by stochastic gradient descent."""

    task: ClassVar[TaskName] = "rating"
    visit_seconds: ClassVar[float] = 5e-9
    """What one rating costs in one epoch, for each vector of a table's row."""

    factors: Annotated[int, Range(2, 128, log=True)] = Field(10, ge=1)
    """The length of each user's and item's vector."""
    epochs: int = Field(30, ge=1)
    """Passes over the ratings."""
    learning_rate: Annotated[float, Range(0.001, 0.05, log=True)] = Field(0.01, gt=0)
    """The size of a step."""
    regularisation: Annotated[float, Range(0.003, 0.5, log=True)] = Field(0.015, ge=0)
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
    bias_regularisation_ratio: Annotated[float, Range(0.005, 10, log=True)] = Field(0.01, ge=0)
    """The biases' penalty, as a multiple of `regularisation`."""

    def bias_step(self, gain: float) -> Step:
        rate = self.learning_rate * self.bias_rate_ratio
        return 1 - rate * self.regularisation * self.bias_regularisation_ratio, rate * gain

    def rule(self, side: int, gain: float) -> Floats32:
        """The rule of a side that learns both its factors and its bias."""
        return Layout(self.factors).rule(side, self.factor_step(gain), self.bias_step(gain))


def score_model(layout: Layout, users: Floats32, items: Floats32, offset: float) -> FactorModel:
    """The scores of a left table of users and a right table of items."""
    user_biases, item_biases = (
        table[:, layout.bias_column(side)] if layout.biased else np.zeros(len(table), np.float32)
        for side, table in ((LEFT, users), (RIGHT, items))
    )
    return FactorModel.with_biases(
        users[:, : layout.factors], items[:, : layout.factors], user_biases, item_biases, offset
    )


def rating_model(link: Link, scores: FactorModel) -> Model:
    """The ratings that scores stand for."""
    return scores if link.loss == LINEAR else SigmoidSum(link.low, [(link.span, scores)])
