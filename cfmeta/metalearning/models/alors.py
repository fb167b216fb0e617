"""ALORS, after Mısır and Sebag (2017)."""

from dataclasses import dataclass
from typing import ClassVar

from cfmeta.arrays import Floats
from cfmeta.metalearning.factorisation import factorise
from cfmeta.metalearning.models.base import Count, Examples, Grid, Positive
from cfmeta.metalearning.models.local import ForestLearner, dot_products


@dataclass(kw_only=True, eq=False)
class ALORS(ForestLearner):
    """ALS factors of the training datasets' rankings, predicted from metafeatures by a forest."""

    tuning: ClassVar[Grid] = {"factors": (5, 2), **ForestLearner.tuning}

    factors: Count = 5
    regularisation: Positive = 0.1

    def _learn(self, examples: Examples) -> None:
        centred = examples.merit - examples.prior
        self._datasets, self._algorithms = factorise(centred, self.factors, self.regularisation)
        self._forest = self._grow(examples.features, dot_products(self._datasets))

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        factors = self._forest.weights(features, self.min_split) @ self._datasets
        return self.examples_.prior + factors @ self._algorithms.T
