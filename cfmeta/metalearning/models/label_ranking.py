"""Label ranking: the mean ranking of the training datasets that resemble the new one."""

from dataclasses import dataclass

from cfmeta.arrays import Floats
from cfmeta.metalearning.models.base import Examples
from cfmeta.metalearning.models.local import ForestLearner, NeighbourLearner, TreeLearner
from cfmeta.metalearning.ranks import pairwise_tau


@dataclass(kw_only=True, eq=False)
class RankingNeighbours(NeighbourLearner):
    """The mean ranking of the k nearest training datasets."""

    rescale: bool = True
    """Put each dataset's ranks on one scale first, so that incomplete rankings are comparable."""

    def _learn(self, examples: Examples) -> None:
        self._known = examples.features

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        return self.examples_.mean_ranking(self._weights(features, self._known), self.rescale)


@dataclass(kw_only=True, eq=False)
class RankingTree(TreeLearner):
    """A tree whose splits maximise the children's size-weighted mean pairwise tau."""

    def _learn(self, examples: Examples) -> None:
        self.forest_ = self._grow(examples.features, pairwise_tau(examples.ranks))

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        return self.examples_.mean_ranking(self.forest_.weights(features, self.min_split))


@dataclass(kw_only=True, eq=False)
class RankingForest(ForestLearner, RankingTree):
    """A random forest of ranking trees."""
