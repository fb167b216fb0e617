"""Models that predict a weighted mean of training datasets. Each kind of learner has all three."""

from dataclasses import dataclass
from typing import ClassVar

from cfmeta.arrays import Floats
from cfmeta.metalearning.forest import Forest
from cfmeta.metalearning.models.base import Count, Grid, Learner, Share
from cfmeta.metalearning.neighbours import neighbour_weights


@dataclass(kw_only=True, eq=False)
class NeighbourLearner(Learner):
    imputes = False
    tuning: ClassVar[Grid] = {"k": (3, 5, 2, 1, 7, 10, 15)}
    read_when_predicting = frozenset({"k"})

    k: Count = 3

    def _weights(self, features: Floats, known: Floats) -> Floats:
        return neighbour_weights(features, known, self.k)


@dataclass(kw_only=True, eq=False)
class TreeLearner(Learner):
    tuning: ClassVar[Grid] = {"min_split": (10, 20, 5, 2)}
    read_when_predicting = frozenset({"min_split"})

    min_split: Count = 10
    """A node with fewer datasets than this is a leaf."""

    def _grow(self, features: Floats, similarity: Floats) -> Forest:
        trees, share = self._size()
        return Forest(
            features, similarity, trees=trees, feature_share=share, seed=self.random_state
        )

    def _size(self) -> tuple[int, float]:
        return 1, 1.0


@dataclass(kw_only=True, eq=False)
class ForestLearner(TreeLearner):
    tuning: ClassVar[Grid] = {"min_split": (2, 5, 10)}

    min_split: Count = 2
    trees: Count = 200
    feature_share: Share = 1 / 3
    """The share of the features that each split chooses from."""

    def _size(self) -> tuple[int, float]:
        return self.trees, self.feature_share


def dot_products(targets: Floats) -> Floats:
    """The similarity under which splits minimise the squared error of rows × outputs."""
    centred: Floats = targets - targets.mean(axis=0)
    return centred @ centred.T
