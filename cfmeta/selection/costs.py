"""The algorithms' own guesses of their times, calibrated on the knowledge and on each probe."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cfmeta.algorithms.base import Algorithm
from cfmeta.arrays import Floats
from cfmeta.selection.features import Features, value
from cfmeta.selection.knowledge import SIZES, Knowledge
from cfmeta.selection.prior import mean_of_folds
from cfmeta.selection.probes import FOLDS, MOST_TEST_USERS, SAMPLES, Sample

_INSTANT = 1e-3
_REWEIGHTINGS = 4


def _work(features: Features, sample: Sample, algorithm: Algorithm, task: str) -> list[float]:
    """What a probe's time is some sum of: overheads, and the algorithm's own guesses."""
    users, items, rows = (value(features, f"dataset.{name}") for name in SIZES)
    size = sample.size(users, items, rows, task)
    cost = algorithm.cost(size)
    scores = size.scores(task, MOST_TEST_USERS)
    return [1, size.rows, cost.seconds, scores * cost.seconds_per_score]


def _extrapolate(work: Floats, seconds: Floats, asked: Floats) -> Floats:
    """Each algorithm's time at the `asked` work, from a sum of terms with positive weights."""
    from scipy.optimize import nnls  # Slow to load, and backtests do without it.

    columns = []
    # An algorithm that was never timed counts as the slowest.
    seconds = np.where(np.isnan(seconds).all(axis=0), np.fmax.reduce(seconds, 1)[:, None], seconds)
    for own, own_asked, times in zip(work, asked, seconds.T + _INSTANT, strict=True):
        terms, times = own[np.isfinite(times)], times[np.isfinite(times)]
        # Times span five orders of magnitude, so errors count relative to the fitted time.
        expected = times
        for _ in range(_REWEIGHTINGS):
            relative = terms / expected[:, None]
            norms = np.linalg.norm(relative, axis=0) + 1e-30
            weights = nnls(relative / norms, times / expected)[0] / norms
            expected = np.sqrt(expected * (terms @ weights))
        columns.append(own_asked @ weights)
    return np.column_stack(columns)


@dataclass(eq=False)
class Costs:
    _probes: Floats
    """Samples × algorithms, on the machine of the knowledge."""
    _fits: Floats
    _bases: list[str]
    _errors: list[tuple[int, float, float]] = field(default_factory=list)

    @classmethod
    def predict(cls, knowledge: Knowledge, features: Features, samples: list[Sample]) -> "Costs":
        def work_of(datasets: list[Features], parts: Sequence[Sample]) -> Floats:
            """Algorithms × datasets × samples × terms."""
            algorithms, task = (v.candidates[0] for v in knowledge.algorithms), knowledge.task
            return np.array(
                [[[_work(d, s, a, task) for s in parts] for d in datasets] for a in algorithms]
            )

        work = work_of(knowledge.features, [SAMPLES[0], *SAMPLES[FOLDS:]])
        asked = work_of([features], samples)[:, 0]
        truth, probes = knowledge.truth, knowledge.probes
        folds = np.concatenate(
            [t.fit_seconds[:, :FOLDS] + t.score_seconds[:, :FOLDS] for t in (truth, probes)], axis=1
        )
        whole = _extrapolate(work[:, :, 0], mean_of_folds(folds), asked)
        # A sample has fewer rows than its work suggests, once its rare items are cut.
        sampled = (probes.fit_seconds + probes.score_seconds)[:, FOLDS:].reshape(-1, whole.shape[1])
        if np.isfinite(sampled).any(axis=0).all():
            cut = _extrapolate(work[:, :, 1:].reshape(len(work), len(sampled), -1), sampled, asked)
            whole = np.where([[sample.level > 0] for sample in samples], cut, whole)
        fits = _extrapolate(work[:, :, 0], mean_of_folds(truth.fit_seconds), asked)[0]
        return cls(whole, fits, [variant.base for variant in knowledge.algorithms])

    @property
    def probes(self) -> Floats:
        """Samples × algorithms, here."""
        return self._probes * self._corrections()

    @property
    def training(self) -> Floats:
        """Of each algorithm on all rows, of which a fold trains on four fifths."""
        return self._fits * self._corrections() * FOLDS / (FOLDS - 1)

    def observe(self, sample: int, algorithm: int, seconds: float) -> None:
        expected = self._probes[sample, algorithm]
        # A probe of a few milliseconds says little about the long ones.
        weight = expected / (expected + 0.05 * self._probes[0].mean())
        self._errors.append((algorithm, np.log((seconds + _INSTANT) / expected), weight))

    def _corrections(self) -> Floats:
        """For this machine and this data, and then for each kind of algorithm."""
        if not self._errors:
            return np.ones(len(self._bases))
        algorithms, errors, weights = map(np.array, zip(*self._errors, strict=True))
        common = weights @ errors / (weights.sum() + 1)
        bases = np.array(self._bases)
        alike = (bases[:, None] == bases[algorithms]) * weights
        return np.asarray(np.exp(common + alike @ (errors - common) / (alike.sum(axis=1) + 0.5)))
