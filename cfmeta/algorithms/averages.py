"""Rating predictors without factors."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Size, TaskName
from cfmeta.algorithms.factor_model import FactorModel
from cfmeta.arrays import Codes, Floats
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel


class _Average(Algorithm):
    task: ClassVar[TaskName] = "rating"

    def fit(self, train: Interactions, seed: int) -> FactorModel:
        user_biases, item_biases = self.biases(train)
        no_user_factors, no_item_factors = (
            np.empty((train.n_users, 0)),
            np.empty((train.n_items, 0)),
        )
        mean = float(train.values.mean())
        return FactorModel.with_biases(
            no_user_factors, no_item_factors, user_biases, item_biases, mean
        )

    def biases(self, train: Interactions) -> tuple[Floats, Floats]:
        """What each user and each item adds to the mean rating."""
        return np.zeros(train.n_users), np.zeros(train.n_items)

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=1e-8 * size.rows, bytes=16 * size.rows)


class GlobalAverage(_Average):
    """The mean of all ratings."""


class ItemAverage(_Average):
    """The item's mean rating."""

    def biases(self, train: Interactions) -> tuple[Floats, Floats]:
        return np.zeros(train.n_users), _mean_deviations(train.items, train.values, train.n_items)


class UserAverage(_Average):
    """The user's mean rating."""

    def biases(self, train: Interactions) -> tuple[Floats, Floats]:
        return _mean_deviations(train.users, train.values, train.n_users), np.zeros(train.n_items)


class UserItemBaseline(_Average):
    """The mean rating plus a user bias and an item bias, by alternating least squares."""

    user_regularisation: float = Field(15.0, ge=0)
    """Shrinks a user's bias as much as this many ratings without a deviation would."""
    item_regularisation: float = Field(10.0, ge=0)
    """The same for an item's bias."""
    epochs: int = Field(10, ge=1)
    """Rounds of solving for the item biases, then for the user biases."""

    def biases(self, train: Interactions) -> tuple[Floats, Floats]:
        user_biases, item_biases = np.zeros(train.n_users), np.zeros(train.n_items)
        deviations = train.values - train.values.mean()
        user_weights = _reciprocal(train.user_counts + self.user_regularisation)
        item_weights = _reciprocal(train.item_counts + self.item_regularisation)
        for _ in range(self.epochs):
            _solve(train.items, train.users, deviations, item_weights, user_biases, item_biases)
            _solve(train.users, train.items, deviations, user_weights, item_biases, user_biases)
        return user_biases, item_biases

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=3e-9 * size.rows * self.epochs, bytes=16 * size.rows)


def _reciprocal(weights: Floats) -> Floats:
    """Zero where the weight is: a code without rows has no bias."""
    reciprocals: Floats = np.divide(1, weights, out=np.zeros(len(weights)), where=weights > 0)
    return reciprocals


def _mean_deviations(codes: Codes, ratings: Floats, size: int) -> Floats:
    means = np.bincount(codes, ratings, size) / np.bincount(codes, minlength=size)
    deviations: Floats = means - ratings.mean()
    return deviations


@kernel
def _solve(
    codes: Codes,
    other_codes: Codes,
    deviations: Floats,
    weights: Floats,
    other_biases: Floats,
    biases: Floats,
) -> None:
    for code in range(len(biases)):
        biases[code] = 0
    for row in range(len(codes)):
        code = codes[row]
        biases[code] += weights[code] * (deviations[row] - other_biases[other_codes[row]])
