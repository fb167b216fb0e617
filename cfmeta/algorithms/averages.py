"""Rating predictors without factors."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Size, TaskName
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Codes, Floats, Indices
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

    user_regularisation: Annotated[float, Range(0.3, 100, log=True)] = Field(15.0, ge=0)
    """Shrinks a user's bias as much as this many ratings without a deviation would."""
    item_regularisation: Annotated[float, Range(0.3, 100, log=True)] = Field(10.0, ge=0)
    """The same for an item's bias."""
    epochs: int = Field(10, ge=1)
    """Rounds of solving for the item biases, then for the user biases."""

    def biases(self, train: Interactions) -> tuple[Floats, Floats]:
        solver = _BiasSolver(train)
        for _ in range(self.epochs):
            solver.step(self.user_regularisation, self.item_regularisation)
        return solver.biases

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=size.rows * (1e-8 + 1.5e-9 * self.epochs), bytes=16 * size.rows)


class LearntBaseline(_Average):
    """UIB with the two penalties that the training rows make likeliest."""

    def biases(self, train: Interactions) -> tuple[Floats, Floats]:
        return self_regularised_biases(train)[0]

    def cost(self, size: Size) -> Cost:
        return UserItemBaseline().cost(size)


def self_regularised_biases(rows: Interactions) -> tuple[tuple[Floats, Floats], Floats]:
    """User and item biases, and the two penalties for them that the rows make likeliest.

    The ideal penalty is the variance of the noise divided by that of the true biases.
    MacKay's fixed-point iteration estimates both, here once a round. Codes may lack rows.
    """
    solver, penalties = _BiasSolver(rows), np.array([5.0, 5.0])
    counts = rows.user_counts, rows.item_counts
    for _ in range(10):
        squared_error = solver.step(*penalties)
        freedoms = np.array([(n / (n + p)).sum() for n, p in zip(counts, penalties, strict=True)])
        noise = squared_error / max(len(rows) - freedoms.sum(), 1)
        spreads = np.array([biases @ biases for biases in solver.biases]) / freedoms
        penalties = np.clip(noise / (spreads + 1e-12), 1, 50)
    return solver.biases, penalties


class _BiasSolver:
    def __init__(self, rows: Interactions) -> None:
        self._rows, self._deviations = rows, rows.values - rows.values.mean()
        self.biases = np.zeros(rows.n_users), np.zeros(rows.n_items)

    def step(self, user_penalty: float, item_penalty: float) -> float:
        """Solve for the item biases, then the user biases; return the sum of squared errors."""
        rows = self._rows
        weights = user_penalty, np.add(rows.item_counts, item_penalty, dtype=np.float64)
        return _solve(
            rows.user_starts, rows.users, rows.items, self._deviations, *weights, *self.biases
        )


def _mean_deviations(codes: Codes, ratings: Floats, size: int) -> Floats:
    means = np.bincount(codes, ratings, size) / np.bincount(codes, minlength=size)
    deviations: Floats = means - ratings.mean()
    return deviations


@kernel
def _solve(
    starts: Indices,
    users: Codes,
    items: Codes,
    deviations: Floats,
    user_penalty: float,
    item_weights: Floats,
    user_biases: Floats,
    item_biases: Floats,
) -> float:
    # Unsigned indices spare numba's test for negative ones.
    for item in range(len(item_biases)):
        item_biases[item] = 0
    for row in range(len(items)):
        item_biases[np.uint32(items[row])] += deviations[row] - user_biases[np.uint32(users[row])]
    for item in range(len(item_biases)):
        item_biases[item] /= item_weights[item]
    squared_error = 0.0
    for user in range(len(user_biases)):
        residuals, count = 0.0, starts[user + 1] - starts[user]
        for row in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
            residual = deviations[row] - item_biases[np.uint32(items[row])]
            residuals += residual
            squared_error += residual * residual
        bias = user_biases[user] = residuals / (count + user_penalty)
        squared_error += bias * (count * bias - 2 * residuals)
    return squared_error
