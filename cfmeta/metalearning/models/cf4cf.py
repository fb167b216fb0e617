"""CF4CF, in which datasets rate algorithms, and CF4CF-META, which adds metafeatures."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.arrays import Floats
from cfmeta.metalearning.factorisation import factorise, fold_in
from cfmeta.metalearning.models.base import Count, Examples, Grid, Learner, Positive
from cfmeta.metalearning.models.label_ranking import RankingForest, RankingNeighbours, RankingTree
from cfmeta.metalearning.models.local import NeighbourLearner
from cfmeta.metalearning.ranks import average_ranks, column_means, rank_merit

# Ratings run from 1 to 5, which sets their weight beside standardised metafeatures.
_RATING_SPAN = 4

LandmarkerCount = Annotated[int, Field(ge=-1)] | None


def partial_merit(ranks: Floats, reference: Floats) -> Floats:
    """Rankings of some algorithms, on the scale of `reference`: the merit of full rankings.

    The k-th best of those present gets the mean merit of the k-th best of the same algorithms in
    `reference`. Stretching them over the whole scale would put the best of any few first overall.
    """
    merit, places = rank_merit(ranks), average_ranks(ranks)
    filled = np.where(np.isnan(reference), column_means(reference, 0.5), reference)
    present = np.isfinite(ranks)
    for row in np.flatnonzero(present.any(axis=1) & ~present.all(axis=1)):
        expected = np.sort(filled[:, present[row]], axis=1).mean(axis=0)[::-1]
        slots = np.arange(1, len(expected) + 1)
        merit[row, present[row]] = np.interp(places[row, present[row]], slots, expected)
    return merit


@dataclass(kw_only=True, eq=False)
class LandmarkerLearner(Learner):
    uses_landmarkers = True

    n_landmarkers: LandmarkerCount = None
    """N_SL: how many landmarkers, drawn at random, the new dataset has. −1 is all but one."""

    def _drawn(self, landmarkers: Floats) -> Floats:
        order = np.random.default_rng(self.random_state).permutation(landmarkers.shape[1])
        drawn = np.full(landmarkers.shape, np.nan)
        drawn[:, order[: self.n_landmarkers]] = landmarkers[:, order[: self.n_landmarkers]]
        return drawn


@dataclass(kw_only=True, eq=False)
class CF4CF(LandmarkerLearner):
    uses_features = False

    n_landmarkers: LandmarkerCount = -1

    @abstractmethod
    def _complete(self, given: Floats) -> Floats:
        """Every algorithm's predicted rating, from those given."""

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        given = partial_merit(self._drawn(landmarkers), self.examples_.merit)
        return np.where(np.isnan(given), self._complete(given), given)


@dataclass(kw_only=True, eq=False)
class CF4CFNeighbours(CF4CF, NeighbourLearner):
    """User-based CF on ranks as ratings, which completes the new dataset's landmarkers."""

    def _complete(self, given: Floats) -> Floats:
        return self.examples_.mean_ranking(self._weights(given, self.examples_.merit))


@dataclass(kw_only=True, eq=False)
class CF4CFFactors(CF4CF):
    """ALS on ranks as ratings, which completes the new dataset's landmarkers."""

    tuning: ClassVar[Grid] = {"factors": (2, 4), "regularisation": (0.1, 1.0)}

    factors: Count = 2
    regularisation: Positive = 0.1

    def _learn(self, examples: Examples) -> None:
        centred = examples.merit - examples.prior
        _, self._algorithms = factorise(centred, self.factors, self.regularisation)

    def _complete(self, given: Floats) -> Floats:
        prior = self.examples_.prior
        datasets = fold_in(given - prior, self._algorithms, self.regularisation)
        return prior + datasets @ self._algorithms.T


@dataclass(kw_only=True, eq=False)
class CF4CFMeta(LandmarkerLearner):
    """Put before a label ranker, gives it the landmarkers' ratings as further features."""

    def _learn(self, examples: Examples) -> None:
        self._reference = rank_merit(examples.landmarkers)
        joined = self._join(examples.features, examples.landmarkers)
        super()._learn(replace(examples, features=joined))

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        joined = self._join(features, self._drawn(landmarkers))
        return super()._merit(joined, landmarkers)  # type: ignore[safe-super]

    def _join(self, features: Floats, landmarkers: Floats) -> Floats:
        merit = partial_merit(landmarkers, self._reference)
        if self.imputes:
            merit = np.where(np.isnan(merit), column_means(self._reference, 0.5), merit)
        return np.hstack([features, _RATING_SPAN * merit])


@dataclass(kw_only=True, eq=False)
class CF4CFMetaNeighbours(CF4CFMeta, RankingNeighbours):
    """KNN on metafeatures plus landmarker ratings, some of which may be missing."""


@dataclass(kw_only=True, eq=False)
class CF4CFMetaTree(CF4CFMeta, RankingTree):
    """RT on metafeatures plus landmarker ratings, some of which may be missing."""


@dataclass(kw_only=True, eq=False)
class CF4CFMetaForest(CF4CFMeta, RankingForest):
    """RFR on metafeatures plus landmarker ratings, some of which may be missing."""
