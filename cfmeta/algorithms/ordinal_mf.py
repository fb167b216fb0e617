"""BayesianMF for ratings that only say between which two thresholds a hidden liking fell."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.bayesian_mf import BayesianMF
from cfmeta.algorithms.kernels.gibbs import Chain
from cfmeta.algorithms.kernels.layout import Layout
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.models.factors import dot_rows
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Codes, Floats, Floats32, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.rowwise import gather

# A user's and an item's noise is held to the common one as by this many ratings.
_USER_RESTRAINT, _ITEM_RESTRAINT = 15, 30
_MOST_LEVELS = 200
# A liking is itself uncertain, so ratings lie this much farther from it than the noise says.
_WIDENING = 1.2
_LIKINGS = np.linspace(-8, 8, 641)


class OrdinalMF(BayesianMF):
    """An ordered probit, in which each user and each item has its own amount of noise."""

    temperature: Annotated[float, Range(1, 1.2)] = Field(1.0, ge=1, le=10)
    """Multiplies the noise's variance."""

    def fit(self, train: Interactions, seed: int) -> Model:
        _, marks, counts = np.unique(train.values, return_inverse=True, return_counts=True)
        # On a fine scale, neighbouring marks share a level.
        places = (np.cumsum(counts) - counts / 2) * _MOST_LEVELS // len(train)
        levels = np.unique(places, return_inverse=True)[1][marks]
        sizes = np.bincount(levels)
        means = np.bincount(levels, train.values) / sizes
        # The likings are standard normal, so these give each level its share of the ratings.
        shares = np.cumsum([0, *sizes]) / len(train)
        chain = OrdinalChain(train, levels, shares, self.factors, np.random.default_rng(seed))
        model = self.averaged(chain, 0, 1)
        spread = _WIDENING * chain.noise_deviation()
        passed = ndtr((_LIKINGS[:, None] - ndtri(shares[1:-1])) / spread)
        return Marked(model, means[0] + passed @ np.diff(means))

    def cost(self, size: Size) -> Cost:
        cost = super().cost(size)
        return replace(
            cost,
            seconds=cost.seconds + self.epochs * (1e-4 + 3e-8 * size.rows),
            bytes=cost.bytes + 80 * size.rows,
            seconds_per_score=cost.seconds_per_score + 3e-8,
        )


class OrdinalChain(Chain):
    """Its ratings are the hidden likings, which it draws too."""

    def __init__(
        self,
        train: Interactions,
        levels: Indices,
        shares: Floats,
        factors: int,
        random: np.random.Generator,
    ) -> None:
        """`shares` has, for each threshold from -∞ to ∞, the share of ratings below it."""
        middles = ndtri((shares[:-1] + shares[1:]) / 2)
        likings = SparseRows.of(train.user_starts, train.items, middles[levels], train.n_items)
        super().__init__(likings, Layout(factors), random)
        thresholds = ndtri(shares).astype(np.float32)
        self._lows, self._highs = thresholds[levels], thresholds[levels + 1]
        self._train = train
        self._users, self._items = train.users.astype(np.intp), train.items.astype(np.intp)

    def advance(self, implicit: bool, temperature: float) -> None:
        super().advance(implicit, temperature)
        train, likings = self._train, self.users.ratings.values
        scores = dot_rows(self.users.table, self.items.table, train.users, train.items)
        squares, precision = np.square(likings - scores), self.precision * temperature
        weights = np.square(self.items.sharpness)[self._items]
        for side, codes, restraint in (
            (self.users, self._users, _USER_RESTRAINT),
            (self.items, self._items, _ITEM_RESTRAINT),
        ):
            sums = restraint + precision * np.bincount(codes, squares * weights)
            counts = restraint + np.diff(side.ratings.starts)
            side.sharpness[:] = np.sqrt(self.random.gamma(counts / 2, 2 / sums))
            others, weights = weights, np.square(side.sharpness)[codes]
        precisions = np.float32(precision) * others * weights
        likings[:] = redraw(scores, squares, precisions, self._lows, self._highs, self.random)
        self.items.ratings.values[:] = gather(likings, train.item_order)

    def noise_deviation(self) -> float:
        sharpness = self.users.sharpness[self._users] * self.items.sharpness[self._items]
        return float(np.sqrt(np.mean(sharpness**-2) / self.precision))


def redraw(
    means: Floats32,
    squares: Floats32,
    precisions: Floats32,
    lows: Floats32,
    highs: Floats32,
    random: np.random.Generator,
) -> Floats32:
    """A slice sampler's step for truncated normals, from values at these squared distances.

    It is several times cheaper than inverting their distribution (Damien and Walker, 2001).
    """
    reach = np.sqrt(squares + 2 * random.standard_exponential(len(means), np.float32) / precisions)
    lows, highs = np.maximum(lows, means - reach), np.minimum(highs, means + reach)
    values: Floats32 = lows + (highs - lows) * random.random(len(means), np.float32)
    return values


@dataclass(frozen=True, eq=False)
class Marked(Model):
    """Turns a model's likings into ratings."""

    model: Model
    ratings: Floats
    """The rating to expect at each of `_LIKINGS`."""

    def score_users(self, users: Codes) -> Floats32:
        return self._rate(self.model.score_users(users))

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        return self._rate(self.model.score_pairs(users, items))

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        return self._rate(self.model.score_cold(users, items))

    def _rate(self, likings: Floats32) -> Floats32:
        return np.asarray(np.interp(likings, _LIKINGS, self.ratings), np.float32)
