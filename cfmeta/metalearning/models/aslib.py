"""ASLIB: one regression of each algorithm's score on the metafeatures."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.svm import SVR

from cfmeta.arrays import Floats
from cfmeta.metalearning.models.base import Count, Examples, Grid, Learner, Positive
from cfmeta.metalearning.models.boosting import BoostedLearner
from cfmeta.metalearning.models.local import (
    ForestLearner,
    NeighbourLearner,
    TreeLearner,
    dot_products,
)
from cfmeta.metalearning.ranks import column_means, min_max


@dataclass(kw_only=True, eq=False)
class Regressions(Learner):
    """Scores are min-max scaled within each dataset, since their level says nothing of order."""

    @abstractmethod
    def _regress(self, features: Floats, targets: Floats) -> Any:
        """A model of each column of `targets`, which are complete and have mean 0."""

    @abstractmethod
    def _estimate(self, model: Any, features: Floats) -> Floats: ...

    def _learn(self, examples: Examples) -> None:
        scores = min_max(examples.scores)
        self._means = column_means(scores, 0.5)
        # Algorithms with scores on the same datasets share one call.
        batches: dict[bytes, list[int]] = {}
        for algorithm, known in enumerate(np.isfinite(scores).T):
            if known.sum() > 1 and examples.features.size:
                batches.setdefault(known.tobytes(), []).append(algorithm)
        self._models = []
        for algorithms in batches.values():
            known = np.isfinite(scores[:, algorithms[0]])
            targets = (scores - self._means)[known][:, algorithms]
            self._models.append((algorithms, self._regress(examples.features[known], targets)))

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        merit = np.tile(self._means, (len(features), 1))
        for algorithms, model in self._models:
            merit[:, algorithms] += self._estimate(model, features)
        return merit


@dataclass(kw_only=True, eq=False)
class NeighbourRegressions(Regressions, NeighbourLearner):
    """Each algorithm's mean score on the k nearest training datasets that have one."""

    def _regress(self, features: Floats, targets: Floats) -> Any:
        return features, targets

    def _estimate(self, model: tuple[Floats, Floats], features: Floats) -> Floats:
        known, targets = model
        return self._weights(features, known) @ targets / min(self.k, len(known))


@dataclass(kw_only=True, eq=False)
class LinearRegressions(Regressions):
    """A ridge regression of each algorithm's score."""

    tuning: ClassVar[Grid] = {"regularisation": (10.0, 100.0, 1000.0, 1.0)}
    read_when_predicting = frozenset({"regularisation"})

    regularisation: Positive = 10.0

    def _regress(self, features: Floats, targets: Floats) -> Any:
        # One SVD serves every penalty. With scikit-learn's Ridge, validation takes 5 times as long.
        centre = features.mean(axis=0)
        left, strengths, right = np.linalg.svd(features - centre, full_matrices=False)
        return centre, right, strengths, left.T @ targets

    def _estimate(self, model: tuple[Floats, Floats, Floats, Floats], features: Floats) -> Floats:
        centre, right, strengths, targets = model
        shrunk = strengths / (strengths**2 + self.regularisation)
        return ((features - centre) @ right.T * shrunk) @ targets


@dataclass(kw_only=True, eq=False)
class TreeRegressions(Regressions, TreeLearner):
    """A regression tree for each algorithm's score."""

    def _regress(self, features: Floats, targets: Floats) -> Any:
        return [(self._grow(features, dot_products(y[:, None])), y) for y in targets.T]

    def _estimate(self, model: Any, features: Floats) -> Floats:
        return np.column_stack([trees.weights(features, self.min_split) @ y for trees, y in model])


@dataclass(kw_only=True, eq=False)
class ForestRegressions(ForestLearner, TreeRegressions):
    """A random forest for each algorithm's score."""

    trees: Count = 50


@dataclass(kw_only=True, eq=False)
class SupportVectorRegressions(Regressions):
    """A support vector regression, with a radial kernel, of each algorithm's score."""

    library = "scikit-learn"
    tuning: ClassVar[Grid] = {"C": (1.0, 0.1)}

    C: Positive = 1.0

    def _regress(self, features: Floats, targets: Floats) -> Any:
        return [SVR(C=self.C, epsilon=0.05).fit(features, y) for y in targets.T]

    def _estimate(self, model: Any, features: Floats) -> Floats:
        return np.column_stack([machine.predict(features) for machine in model])


@dataclass(kw_only=True, eq=False)
class BoostedRegressions(Regressions, BoostedLearner):
    """An xgboost regression of each algorithm's score."""

    def _regress(self, features: Floats, targets: Floats) -> Any:
        return self._boost(features, targets, base_score=0.0)

    def _estimate(self, model: Any, features: Floats) -> Floats:
        return self._predict_boosted(model, features)
