"""Classifiers of the best algorithm. Algorithms that tie for best share a dataset's vote."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.svm import SVC

from cfmeta.arrays import Floats, Indices
from cfmeta.metalearning.models.base import Examples, Grid, Learner, Positive
from cfmeta.metalearning.models.boosting import BoostedLearner
from cfmeta.metalearning.models.local import (
    ForestLearner,
    NeighbourLearner,
    TreeLearner,
    dot_products,
)
from cfmeta.metalearning.ranks import order_by, rank_merit, row_range


@dataclass(kw_only=True, eq=False)
class Classifier(Learner):
    """Ranks by support for being the best. The mean ranking breaks ties."""

    criterion = "hit"

    @abstractmethod
    def _support(self, features: Floats) -> Floats: ...

    def _learn(self, examples: Examples) -> None:
        best = examples.ranks == row_range(examples.ranks)[0]
        self._votes: Floats = best / np.maximum(best.sum(axis=1, keepdims=True), 1)

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        return rank_merit(order_by(self._support(features), self.examples_.prior))


@dataclass(kw_only=True, eq=False)
class Majority(Classifier):
    """The algorithm that is best most often, whatever the new dataset."""

    uses_features = False

    def _support(self, features: Floats) -> Floats:
        return np.tile(self._votes.mean(axis=0), (len(features), 1))


@dataclass(kw_only=True, eq=False)
class NeighbourClassifier(Classifier, NeighbourLearner):
    """The algorithm that is best on most of the k nearest training datasets."""

    def _support(self, features: Floats) -> Floats:
        return self._weights(features, self.examples_.features) @ self._votes


@dataclass(kw_only=True, eq=False)
class TreeClassifier(Classifier, TreeLearner):
    """A decision tree for the best algorithm, split by Gini impurity."""

    def _learn(self, examples: Examples) -> None:
        super()._learn(examples)
        self._forest = self._grow(examples.features, dot_products(self._votes))

    def _support(self, features: Floats) -> Floats:
        return self._forest.weights(features, self.min_split) @ self._votes


@dataclass(kw_only=True, eq=False)
class ForestClassifier(ForestLearner, TreeClassifier):
    """A random forest for the best algorithm."""


@dataclass(kw_only=True, eq=False)
class LibraryClassifier(Classifier):
    """For libraries that need features, two classes or more, and classes numbered without gaps."""

    @abstractmethod
    def _train(self, features: Floats, labels: Indices, weights: Floats) -> None: ...

    @abstractmethod
    def _class_support(self, features: Floats) -> Floats: ...

    def _learn(self, examples: Examples) -> None:
        super()._learn(examples)
        rows, algorithms = np.nonzero(self._votes)
        self._classes, labels = np.unique(algorithms, return_inverse=True)
        self._trained = len(self._classes) > 1 and self.n_features_in_ > 0
        if self._trained:
            self._train(examples.features[rows], labels, self._votes[rows, algorithms])

    def _support(self, features: Floats) -> Floats:
        support = np.tile(self._votes.mean(axis=0), (len(features), 1))
        if self._trained:
            support[:] = -np.inf
            support[:, self._classes] = self._class_support(features)
        return support


@dataclass(kw_only=True, eq=False)
class LinearSVM(LibraryClassifier):
    """A support vector machine for the best algorithm, with a linear kernel."""

    kernel: ClassVar[str] = "linear"
    library = "scikit-learn"
    tuning: ClassVar[Grid] = {"C": (1.0, 0.1, 10.0)}

    C: Positive = 1.0

    def _train(self, features: Floats, labels: Indices, weights: Floats) -> None:
        self._machine = SVC(C=self.C, kernel=self.kernel, coef0=1).fit(features, labels, weights)

    def _class_support(self, features: Floats) -> Floats:
        margins: Floats = self._machine.decision_function(features)
        return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


@dataclass(kw_only=True, eq=False)
class PolynomialSVM(LinearSVM):
    """A support vector machine for the best algorithm, with a cubic kernel."""

    kernel = "poly"


@dataclass(kw_only=True, eq=False)
class RadialSVM(LinearSVM):
    """A support vector machine for the best algorithm, with a radial kernel."""

    kernel = "rbf"


@dataclass(kw_only=True, eq=False)
class BoostedClassifier(LibraryClassifier, BoostedLearner):
    """xgboost for the best algorithm."""

    def _train(self, features: Floats, labels: Indices, weights: Floats) -> None:
        self._booster = self._boost(
            features, labels, weights, objective="multi:softprob", num_class=len(self._classes)
        )

    def _class_support(self, features: Floats) -> Floats:
        return self._predict_boosted(self._booster, features)
