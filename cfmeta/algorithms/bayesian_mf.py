"""Bayesian matrix factorisation with implicit feedback (Rendle, Zhang and Koren, 2019)."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size, TaskName
from cfmeta.algorithms.kernels.gibbs import Chain
from cfmeta.algorithms.kernels.layout import Layout
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.ranges import Range
from cfmeta.datasets.interactions import Interactions
from cfmeta.simd import WIDTH

_BURN_IN_SHARE = 0.1


class BayesianMF(Algorithm):
    """Averages μ + b_u + b_i + p·q over Gibbs samples, which also learn every penalty."""

    task: ClassVar[TaskName] = "rating"

    factors: Annotated[int, Range(2, 64, log=True)] = Field(14, ge=1, le=1024)
    """The length of each user's and item's vector."""
    epochs: int = Field(150, ge=1)
    """The number of samples. The first tenth are dropped."""
    implicit: bool = True
    """Whether a vector's prior follows from which items the user rated, or who rated the item."""
    temperature: Annotated[float, Range(1, 1.6)] = Field(1.1, ge=1, le=10)
    """Multiplies the noise's variance. With 1, long chains overfit sparse ratings."""
    stretches: int = Field(6, ge=1, le=1000)
    """The model keeps the mean vectors of this many stretches of the chain, side by side."""

    def fit(self, train: Interactions, seed: int) -> Model:
        mean, deviation = train.values.mean(), train.values.std()
        standard = (train.values - mean) / (deviation or 1)
        ratings = SparseRows.of(train.user_starts, train.items, standard, train.n_items)
        chain = Chain(ratings, Layout(self.factors), np.random.default_rng(seed))
        return self.averaged(chain, mean, deviation)

    def averaged(self, chain: Chain, mean: float, deviation: float) -> FactorModel:
        """Run the chain. Its scores are standardised by this mean and deviation."""
        dropped = int(_BURN_IN_SHARE * self.epochs)
        for _ in range(dropped):
            chain.advance(self.implicit, self.temperature)

        # Over the whole chain the factors rotate, so their means would cancel out.
        kept = self.epochs - dropped
        stretches = np.arange(kept) * min(self.stretches, kept) // kept
        lengths, columns = np.bincount(stretches), Layout(self.factors).columns
        of_users, of_items = chain.users.table[:, :columns], chain.items.table[:, :columns]
        users = np.zeros((len(lengths), *of_users.shape), np.float32)
        items = np.zeros((len(lengths), *of_items.shape), np.float32)
        for stretch in stretches:
            chain.advance(self.implicit, self.temperature)
            users[stretch] += of_users
            items[stretch] += of_items
        users *= (deviation / kept / lengths)[:, None, None]
        left = np.hstack([*users, np.full((len(of_users), 1), mean, np.float32)])
        right = np.hstack([*items, np.ones((len(of_items), 1), np.float32)])
        return FactorModel(left[:-1], right[:-1], cold_user=left[-1], cold_item=right[-1])

    def cost(self, size: Size) -> Cost:
        width, nodes = -(-(self.factors + 2) // WIDTH) * WIDTH, size.users + size.items
        return Cost(
            seconds=self.epochs * (3e-4 + width * (2.5e-9 * size.rows + 5e-8 * nodes)),
            bytes=80 * size.rows + width * nodes * (24 + 8 * self.stretches),
            seconds_per_score=1e-9 + 3e-11 * width * self.stretches,
        )
