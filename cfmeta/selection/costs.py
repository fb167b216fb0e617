"""Predicted CPU times, learnt from the knowledge and corrected by each probe."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import nnls

from cfmeta.arrays import Floats
from cfmeta.selection.features import Features, value
from cfmeta.selection.knowledge import Knowledge
from cfmeta.selection.prior import mean_of_folds
from cfmeta.selection.probes import FOLDS, MOST_TEST_USERS, SAMPLES, Sample

_MAX_ITEMS = 10_000
_INSTANT = 1e-3
_REWEIGHTINGS = 4
_UNTIMED_SHARE = 0.55


def _work(features: Features, sample: Sample, task: str) -> list[float]:
    """The quantities of which an algorithm's time is some sum."""
    users, rows = (
        value(features, f"dataset.{n}") * sample.share for n in ("users", "interactions")
    )
    items = min(
        value(features, "dataset.items"), sample.most_items if task == "ranking" else np.inf
    )
    user_pairs, item_pairs = (
        value(features, f"{side}.count.mean") ** 2 + value(features, f"{side}.count.sd") ** 2
        for side in ("user", "item")
    )
    item_pairs *= value(features, "dataset.items") * sample.share**2
    modelled, tested = min(items, _MAX_ITEMS), min(users, MOST_TEST_USERS)
    return [
        *(1, rows, users, items, users * user_pairs, item_pairs),
        *(tested * items, rows * tested / users * modelled, modelled**2, min(users, modelled) ** 3),
        *(modelled, min(users * user_pairs, modelled**2), min(item_pairs, users**2)),
    ]


def _extrapolate(work: Floats, seconds: Floats, asked: Floats) -> Floats:
    """Each algorithm's time at the `asked` work, from a sum of terms with positive weights."""
    columns = []
    # An algorithm that was never timed counts as the slowest.
    seconds = np.where(np.isnan(seconds).all(axis=0), np.fmax.reduce(seconds, 1)[:, None], seconds)
    for times in seconds.T + _INSTANT:
        terms, times = work[np.isfinite(times)], times[np.isfinite(times)]
        # Times span five orders of magnitude, so errors count relative to the fitted time.
        expected = times
        for _ in range(_REWEIGHTINGS):
            relative = terms / expected[:, None]
            norms = np.linalg.norm(relative, axis=0)
            weights = nnls(relative / norms, times / expected)[0] / norms
            expected = np.sqrt(expected * (terms @ weights))
        columns.append(asked @ weights)
    return np.column_stack(columns)


@dataclass(eq=False)
class Costs:
    _probes: Floats
    """Samples × algorithms, on the machine of the knowledge."""
    _fits: Floats
    _bases: list[str]
    _errors: list[tuple[int, float, float]] = field(default_factory=list)
    _timed_in_full: set[str] = field(default_factory=set)

    @classmethod
    def predict(cls, knowledge: Knowledge, features: Features, samples: list[Sample]) -> "Costs":
        work = np.array(
            [[_work(each, s, knowledge.task) for s in SAMPLES] for each in knowledge.features]
        )
        asked = np.array([_work(features, sample, knowledge.task) for sample in samples])
        truth, probes = knowledge.truth, knowledge.probes
        folds = np.concatenate(
            [t.fit_seconds[:, :FOLDS] + t.score_seconds[:, :FOLDS] for t in (truth, probes)], axis=1
        )
        whole = _extrapolate(work[:, 0], mean_of_folds(folds), asked)
        # A sample has fewer rows than its work suggests, once its rare items are cut.
        sampled = (probes.fit_seconds + probes.score_seconds)[:, FOLDS:].reshape(-1, whole.shape[1])
        if np.isfinite(sampled).any(axis=0).all():
            cut = _extrapolate(work[:, FOLDS:].reshape(len(sampled), -1), sampled, asked)
            whole = np.where([[sample.level > 0] for sample in samples], cut, whole)
        fits = _extrapolate(work[:, 0], mean_of_folds(truth.fit_seconds), asked)[0]
        return cls(whole, fits, [variant.base for variant in knowledge.algorithms])

    @property
    def probes(self) -> Floats:
        """Samples × algorithms, here."""
        return self._probes * self._corrections()

    @property
    def training(self) -> Floats:
        """Of each algorithm on all rows, of which a fold trains on four fifths."""
        return self._fits * self._corrections() * FOLDS / (FOLDS - 1)

    @property
    def full_study(self) -> float:
        """Of every algorithm on every fold; on the low side for kinds not yet timed in full."""
        timed = np.isin(self._bases, list(self._timed_in_full))
        return float(FOLDS * self.probes[0] @ np.where(timed, 1.0, _UNTIMED_SHARE))

    def observe(self, sample: int, algorithm: int, seconds: float) -> None:
        if sample == 0:
            self._timed_in_full.add(self._bases[algorithm])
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
