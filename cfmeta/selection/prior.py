"""What to believe about a dataset before any probe, and what its probes would mean."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from cfmeta.arrays import Array, Floats
from cfmeta.evaluation.measures import find_measure
from cfmeta.metalearning.kernel_regression import (
    covariance,
    family_weights,
    regress,
    regress_merits,
    standardised,
)
from cfmeta.selection import features as describing
from cfmeta.selection.belief import Belief
from cfmeta.selection.features import Features
from cfmeta.selection.knowledge import Knowledge
from cfmeta.selection.probes import FOLDS, SAMPLES, Sample

# The noise of a mean of rare hits grows as its square root; this power evens that out.
_POWER = 0.5
# The rough size of the differences in merit between good algorithms.
_TYPICAL_GAP = {"ranking": 0.02, "rating": 0.005}
# Now and then a sample misleads by far more than its usual error.
_DRIFT_CAUTION = 2.0
# How much less the knowledge says about another measure than about its own.
_OTHER_MEASURE = 20.0


@dataclass(frozen=True)
class Scale:
    """Between scores and merits: square roots, for which higher is always better."""

    sign: int
    unit: float

    @classmethod
    def of(cls, features: Features, measure: str) -> "Scale":
        sign = 1 if find_measure(measure).higher_is_better else -1
        return cls(sign, describing.unit(features, measure))

    def merit(self, score: Array | float) -> Floats:
        return np.asarray(
            self.sign * np.sign(score) * np.abs(np.divide(score, self.unit)) ** _POWER
        )

    def score(self, merit: Array | float) -> Floats:
        return np.asarray(self.sign * np.sign(merit) * np.abs(merit) ** (1 / _POWER) * self.unit)


class Prior:
    """Learnt from the knowledge, for one new dataset."""

    def __init__(
        self, knowledge: Knowledge, features: Features, measure: str = "", doubt: float = 0.0
    ) -> None:
        """`doubt` widens the prior, for a split that the knowledge does not have."""
        self.knowledge, self.features = knowledge, features
        self.measure = measure or knowledge.measure
        self.scale, self.covers = Scale.of(features, self.measure), knowledge.covers(self.measure)
        self._doubt = doubt + _OTHER_MEASURE * (not self.covers)
        self._gap = _TYPICAL_GAP[knowledge.task]
        # With a single family, its datasets are the only independent evidence there is.
        many = len(set(knowledge.families)) > 2
        self._groups = knowledge.families if many else knowledge.datasets
        places = describing.matrix([*knowledge.features, features], knowledge.task)
        self._known, self._query = standardised(places[:-1], places[-1], self._groups)
        self._coordinate_names = list(describing.coordinates(features, knowledge.task))
        scales = [Scale.of(each, knowledge.measure) for each in knowledge.features]
        self._folds, self._probes = (
            np.array([scale.merit(rows) for scale, rows in zip(scales, trials.values, strict=True)])
            for trials in (knowledge.truth, knowledge.probes)
        )
        self._truth = _fill(mean_of_folds(self._folds))

    @property
    def lack(self) -> str:
        """Why the knowledge says nothing of the measure, if it does not cover it."""
        under = " under design AR" * (self.knowledge.measure == self.measure)
        return f"the knowledge has no {self.measure}{under}"

    def single_best(self) -> int:
        """The algorithm with the least mean relative regret, over families."""
        scores = np.abs(self._truth) ** (1 / _POWER)
        best = np.take_along_axis(scores, self._truth.argmax(axis=1)[:, None], axis=1)
        regrets = np.abs(scores - best) / (best + 1e-12)
        return int(np.argmin(family_weights(self._groups) @ regrets))

    def nearest(self, count: int) -> list[tuple[str, str]]:
        """The most similar known datasets, each with its best algorithm."""
        order = np.argsort(((self._known - self._query) ** 2).sum(axis=1))[:count]
        names = [variant.name for variant in self.knowledge.algorithms]
        return [(self.knowledge.datasets[d], names[self._truth[d].argmax()]) for d in order]

    def oddities(self) -> list[str]:
        """The respects in which the dataset lies well outside all that is known."""
        outside = np.maximum(
            self._known.min(axis=0) - self._query, self._query - self._known.max(axis=0)
        )
        return [name for name, by in zip(self._coordinate_names, outside, strict=True) if by > 0.5]

    def belief(self, samples: list[Sample]) -> Belief:
        merits, spread = self._predict(self._truth, np.ones(len(self._truth), np.bool_))
        count, doubt = len(merits), self._doubt
        spread = (1 + doubt) * spread + doubt**2 * (20 + np.eye(count)) * self._gap**2
        levels = [self._drift(level) for level in range(1, max(s.level for s in samples) + 1)]
        by_fold, by_seed = self._noise()
        if not self.covers:
            # The known measure may be far steadier than the one asked for.
            by_fold, by_seed = np.add((by_fold, by_seed), self._guessed_noise())
        # Independent parts: the truth; each level's drift from the one before; the noise of each
        # fold, which cancels over all five; and that of the seed, which does not.
        parts = block_diag(spread, *(part for _, part in levels), *[by_fold] * FOLDS, by_seed)
        loadings = np.zeros((1 + len(samples), 1 + len(levels) + FOLDS + 1))
        loadings[:, 0] = 1
        for row, sample in enumerate(samples, start=1):
            loadings[row, 1 : 1 + sample.level] = 1
            if not sample.level:
                loadings[row, -FOLDS - 1 :] = [*(np.eye(FOLDS)[sample.fold] - 1 / FOLDS), 1]
        means = np.vstack((merits, *(mean for mean, _ in levels), np.zeros((FOLDS + 1, count))))
        mixing = np.kron(loadings, np.eye(count))
        return Belief(
            loadings @ means, mixing @ parts @ mixing.T, by_fold.diagonal() * (1 - 1 / FOLDS)
        )

    def _predict(self, merits: Floats, rows: Array) -> tuple[Floats, Floats]:
        found = regress_merits(self._known[rows], merits[rows], self._groups[rows], self._query)
        return found.mean, covariance(found.residuals, self._groups[rows], self._gap)

    def _drift(self, level: int) -> tuple[Floats, Floats]:
        """How merits change from one level of sampling to the next."""
        here, before = (SAMPLES.index(Sample(n, 0)) for n in (level, level - 1))
        drifts = self._probes[:, here] - (self._truth if level == 1 else self._probes[:, before])
        rows = np.isnan(drifts).sum(axis=1) == 0
        if len(set(self._groups[rows])) >= 3:
            mean, spread = self._predict(drifts, rows)
            return mean, _DRIFT_CAUTION * spread
        count = drifts.shape[1]
        return np.zeros(count), self._gap**2 * (4 + np.eye(count))

    def _noise(self) -> tuple[Floats, Floats]:
        """The covariances between a run's folds, and between two whole runs.

        Each is a shape that all datasets share, times a size predicted for this one.
        """
        count = self._truth.shape[1]
        runs = np.concatenate((self._folds[:, :FOLDS], self._probes[:, :FOLDS]), axis=1)
        whole = ~np.isnan(runs).any(axis=2)
        rows = whole.sum(axis=1) > 1
        if rows.sum() < 3:
            return self._guessed_noise()
        shapes = np.zeros((len(runs), count, count))
        for dataset in np.flatnonzero(rows):
            shapes[dataset] = np.cov(runs[dataset, whole[dataset]], rowvar=False)
        # The size is that of the errors in differences, since those decide the pick.
        centring = np.eye(count) - 1 / count
        sizes = np.median(np.diagonal(centring @ shapes @ centring, 0, 1, 2), axis=1) + 1e-12
        weights = family_weights(self._groups[rows])
        by_fold = np.tensordot(weights, shapes[rows] / sizes[rows, None, None], 1)
        by_fold += 0.05 * np.eye(count)
        by_seed, twice = by_fold / FOLDS, whole.all(axis=1)
        if len(set(self._groups[twice])) >= 3:
            gaps = (runs[:, :FOLDS] - runs[:, FOLDS:]).mean(axis=1) / np.sqrt(sizes)[:, None]
            by_seed = covariance(gaps[twice], self._groups[twice], floor=1.0)
        size = regress(
            self._known[rows], np.log(sizes[rows, None]), self._groups[rows], self._query
        )
        expected = np.exp(size.mean[0]) * (weights @ np.exp(size.residuals[:, 0]))
        return expected * by_fold, expected * by_seed

    def _guessed_noise(self) -> tuple[Floats, Floats]:
        guess = (self._gap / 3) ** 2 * (1 + np.eye(self._truth.shape[1]))
        return guess, guess / FOLDS


def mean_of_folds(folds: Floats) -> Floats:
    """Datasets × algorithms; NaN where no fold has a value."""
    with warnings.catch_warnings(category=RuntimeWarning, action="ignore"):
        return np.asarray(np.nanmean(folds, axis=1))


def _fill(merits: Floats) -> Floats:
    """An algorithm without a result on a dataset counts as the worst there."""
    return np.where(np.isnan(merits), np.nanmin(merits, axis=1, keepdims=True), merits)
