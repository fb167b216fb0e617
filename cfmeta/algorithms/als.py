"""Least squares over all pairs, with more confidence in the observed ones.

Hu, Koren and Volinsky (2008); frequency-scaled regularisation follows Rendle et al. (2022).
"""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.least_squares import Systems, diagonalise, improve, solve
from cfmeta.algorithms.kernels.sgd import initial_factors
from cfmeta.algorithms.models.factors import FactorModel, FoldIn
from cfmeta.algorithms.ranges import Choices, Range
from cfmeta.arrays import Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.simd import WIDTH, padded_zeros

_TOLERANCE = 1e-3


class _Objective(NamedTuple):
    """The weights and penalties of any rows, on the scale of the training rows."""

    alpha: float
    regularisation: float
    exponent: float = 0.0
    mean_total: float = 1.0
    mean_strength: float | None = None
    """Of `log(1 + count)`, if counts are weights."""

    def systems(self, rows: Interactions, shares: Floats32 | None = None) -> Systems:
        """With `shares`, each row pulls, and weighs beyond any other pair, that much less."""
        weights = np.full(len(rows), self.alpha, np.float32)
        if self.mean_strength is not None:
            weights *= np.log1p(rows.values) / self.mean_strength
        targets = np.ones(len(rows), np.float32)
        if shares is not None:
            targets = shares * (1 + weights) / (1 + shares * weights)
            weights *= shares
        totals, present = np.full(rows.n_users, float(rows.n_items)), rows.user_counts > 0
        totals[present] += np.add.reduceat(weights, rows.user_starts[:-1][present], dtype=float)
        ridges = self.regularisation * (totals / self.mean_total) ** self.exponent
        columns = np.require(rows.items, requirements=["C", "W"])
        return Systems(rows.user_starts, columns, weights, targets, ridges.astype(np.float32))


@dataclass(frozen=True, eq=False)
class _LeastSquares(FoldIn):
    objective: _Objective
    spectrum: Floats32
    rotation: Floats32

    def vectors(self, histories: Interactions, items: Floats32) -> Floats32:
        factors, compact = items.shape[1], np.flatnonzero(histories.item_counts)
        systems = self.objective.systems(histories, self.weighting.weights(histories))
        # Only the histories' own items need rotating.
        places = np.empty(len(items), np.int32)
        places[compact] = np.arange(len(compact))
        fixed = items[compact] @ self.rotation[:factors]
        users = padded_zeros(histories.n_users, factors)
        systems = systems._replace(columns=places[systems.columns])
        solve(systems, users, fixed, self.spectrum, 2 * factors, _TOLERANCE)
        return users @ self.rotation[:factors].T


class WRMF(HistoryRanker):
    """Weighted regularised matrix factorisation, with each row's system solved to 0.1%."""

    factors: Annotated[int, Range(2, 256, log=True)] = Field(10, ge=1, le=4096)
    """The length of each user's and item's vector."""
    epochs: int = Field(15, ge=1)
    """Each round solves for all users, then for all items."""
    regularisation: Annotated[float, Range(0.01, 1000, log=True)] = Field(0.015, ge=1e-6)
    """The penalty on each vector's squared length."""
    alpha: Annotated[float, Range(0.2, 100, log=True)] = Field(1.0, ge=0)
    """An observed pair weighs `1 + alpha`, and any other pair 1."""

    def fit(self, train: Interactions, seed: int) -> Model:
        users = padded_zeros(train.n_users, self.factors)
        items = initial_factors(np.random.default_rng(seed), train.n_items, self.factors)
        fading = self.fading(train)
        of_users, of_items = (
            self.systems(rows, fading.weights(rows) if self.half_life else None)
            for rows in (train, train.transposed)
        )
        for _ in range(self.epochs):
            improve(of_users, users, items, self.factors, self._most_steps(), _TOLERANCE)
            improve(of_items, items, users, self.factors, self._most_steps(), _TOLERANCE)
        model = FactorModel(users[:, : self.factors], items[:, : self.factors])
        spectrum, rotation = diagonalise(items, self.factors)
        fold_in = _LeastSquares(self.weighting(train), self._objective(train), spectrum, rotation)
        return model.folding(fold_in, train)

    def systems(self, rows: Interactions, shares: Floats32 | None = None) -> Systems:
        """The users' least-squares problems."""
        return self._objective(rows).systems(rows, shares)

    def _objective(self, rows: Interactions) -> _Objective:
        return _Objective(self.alpha, self.regularisation)

    def _most_steps(self) -> int:
        # Exact arithmetic would need no more steps than factors.
        return 2 * self.factors

    def cost(self, size: Size) -> Cost:
        vectors, rows = -(-self.factors // WIDTH), size.users + size.items
        entries = 2 * size.rows * (6e-9 + 3e-9 * vectors)
        rotations = rows * (8e-8 + 2e-8 * vectors**2) + 1e-5 * vectors**3
        return Cost(
            seconds=self.epochs * (entries + rotations),
            bytes=48 * size.rows + 10 * WIDTH * vectors * rows + 40 * self.factors**2,
        )


class ALS(WRMF):
    """WRMF as it is deployed: more factors, and regularisation that grows with a row's weight."""

    factors: Annotated[int, Range(2, 256, log=True)] = Field(64, ge=1, le=4096)
    """The length of each user's and item's vector."""
    epochs: int = Field(10, ge=1)
    """Each round improves all users, then all items."""
    regularisation: Annotated[float, Range(1, 1000, log=True)] = Field(90.0, ge=1e-6)
    """The penalty on the squared length of a vector whose row has the mean total weight."""
    alpha: Annotated[float, Range(0.5, 200, log=True)] = Field(25.0, ge=0)
    """An observed pair weighs `1 + alpha`, and any other pair 1."""
    confidence: Annotated[Literal["binary", "log"], Choices(("binary", "log"))] = "binary"
    """With `log`, counts multiply `alpha` by `log(1 + count)`, scaled to a mean of 1.

    Ratings are never weights.
    """
    frequency_exponent: Annotated[float, Range(0, 1.5)] = Field(1.0, ge=0, le=2)
    """The penalty follows a row's total weight to this power; 0 makes it the same for all."""
    steps: int = Field(2, ge=1)
    """The most conjugate-gradient steps for one row in one round."""

    def _objective(self, rows: Interactions) -> _Objective:
        mean_strength, alpha = None, self.alpha
        if self.confidence == "log" and rows.feedback in ("counts", "log"):
            mean_strength = float(np.log1p(rows.values).mean()) or 1.0
        mean_total = rows.n_items + alpha * len(rows) / rows.n_users
        return _Objective(
            alpha, self.regularisation, self.frequency_exponent, mean_total, mean_strength
        )

    def _most_steps(self) -> int:
        return self.steps
