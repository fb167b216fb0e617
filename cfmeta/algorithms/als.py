"""Least squares over all pairs, with more confidence in the observed ones.

Hu, Koren and Volinsky (2008); frequency-scaled regularisation follows Rendle et al. (2022).
"""

from typing import Literal

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.algorithms.kernels.least_squares import Systems, improve
from cfmeta.algorithms.kernels.sgd import initial_factors
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.datasets.interactions import Interactions
from cfmeta.simd import WIDTH, padded_zeros

_TOLERANCE = 1e-3


class WRMF(Algorithm):
    """Weighted regularised matrix factorisation, with each row's system solved to 0.1%."""

    factors: int = Field(10, ge=1, le=4096)
    """The length of each user's and item's vector."""
    epochs: int = Field(15, ge=1)
    """Each round solves for all users, then for all items."""
    regularisation: float = Field(0.015, ge=1e-6)
    """The penalty on each vector's squared length."""
    alpha: float = Field(1.0, ge=0)
    """An observed pair weighs `1 + alpha`, and any other pair 1."""

    def fit(self, train: Interactions, seed: int) -> Model:
        users = padded_zeros(train.n_users, self.factors)
        items = initial_factors(np.random.default_rng(seed), train.n_items, self.factors)
        of_users, of_items = self.systems(train), self.systems(train.transposed)
        for _ in range(self.epochs):
            improve(of_users, users, items, self.factors, self._most_steps(), _TOLERANCE)
            improve(of_items, items, users, self.factors, self._most_steps(), _TOLERANCE)
        return FactorModel(users[:, : self.factors], items[:, : self.factors])

    def systems(self, rows: Interactions) -> Systems:
        """The users' least-squares problems."""
        weights = np.full(len(rows), self.alpha, np.float32)
        ridges = np.full(rows.n_users, self.regularisation, np.float32)
        return Systems(
            rows.user_starts, np.require(rows.items, requirements=["C", "W"]), weights, ridges
        )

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

    factors: int = Field(64, ge=1, le=4096)
    """The length of each user's and item's vector."""
    epochs: int = Field(10, ge=1)
    """Each round improves all users, then all items."""
    regularisation: float = Field(90.0, ge=1e-6)
    """The penalty on the squared length of a vector whose row has the mean total weight."""
    alpha: float = Field(25.0, ge=0)
    """An observed pair weighs `1 + alpha`, and any other pair 1."""
    confidence: Literal["binary", "log"] = "binary"
    """With `log`, counts multiply `alpha` by `log(1 + count)`, scaled to a mean of 1.

    Ratings are never weights.
    """
    frequency_exponent: float = Field(1.0, ge=0, le=2)
    """The penalty follows a row's total weight to this power; 0 makes it the same for all."""
    steps: int = Field(2, ge=1)
    """The most conjugate-gradient steps for one row in one round."""

    def systems(self, rows: Interactions) -> Systems:
        plain = super().systems(rows)
        weights = plain.weights
        if self.confidence == "log" and rows.feedback in ("counts", "log"):
            strengths = np.log1p(rows.values)
            weights = (self.alpha * strengths / (strengths.mean() or 1)).astype(np.float32)
        totals = rows.n_items + np.add.reduceat(weights, plain.starts[:-1], dtype=np.float64)
        ridges = plain.ridges * (totals / totals.mean()) ** self.frequency_exponent
        return plain._replace(weights=weights, ridges=ridges.astype(np.float32))

    def _most_steps(self) -> int:
        return self.steps
