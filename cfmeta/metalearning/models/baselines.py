"""Learners that use no metafeatures."""

from dataclasses import dataclass

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.metalearning.models.base import Learner
from cfmeta.metalearning.ranks import column_means, order_by, rank_merit, shortfall


@dataclass(kw_only=True, eq=False)
class AverageRanking(Learner):
    """The training datasets' mean ranking, whatever the new dataset."""

    uses_features = False

    rescale: bool = True
    """Put each dataset's ranks on one scale first, so that incomplete rankings are comparable."""

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        weights = np.ones((len(features), len(self.examples_.ranks)))
        return self.examples_.mean_ranking(weights, self.rescale)


@dataclass(kw_only=True, eq=False)
class SingleBest(Learner):
    """Orders by mean score relative to each training dataset's best, whatever the new dataset."""

    uses_features = False

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        relative = column_means(1 - shortfall(self.examples_.scores), np.nan)
        unseen_last = np.nan_to_num(relative, nan=np.fmin.reduce(relative) - 1)
        return np.tile(unseen_last, (len(features), 1))


@dataclass(kw_only=True, eq=False)
class Landmarkers(Learner):
    """The landmarkers' own ranking. Missing ones go midway, and the mean ranking breaks ties."""

    uses_features = False
    uses_landmarkers = True

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        return landmarker_merit(landmarkers, self.examples_.prior)


def landmarker_merit(landmarkers: Floats, prior: Floats) -> Floats:
    return rank_merit(order_by(np.nan_to_num(rank_merit(landmarkers), nan=0.5), prior))
