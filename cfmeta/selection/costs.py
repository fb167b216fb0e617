"""Predicted CPU times, learnt from the knowledge and corrected by each probe."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import nnls

from cfmeta.arrays import Floats
from cfmeta.selection.features import Features, value
from cfmeta.selection.knowledge import Knowledge
from cfmeta.selection.probes import FOLDS, MOST_TEST_USERS, SAMPLES, Sample

_MAX_ITEMS = 10_000
_INSTANT = 2e-3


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
    ]


@dataclass(eq=False)
class Costs:
    _probes: Floats
    """Samples × algorithms, on the machine of the knowledge."""
    _fits: Floats
    _bases: list[str]
    _errors: list[tuple[int, float, float]] = field(default_factory=list)

    @classmethod
    def predict(cls, knowledge: Knowledge, features: Features, samples: list[Sample]) -> "Costs":
        known = [[_work(each, s, knowledge.task) for s in SAMPLES] for each in knowledge.features]
        work = np.tile(np.array(known), (2, 1, 1))
        asked = np.array([_work(features, sample, knowledge.task) for sample in samples])

        def fitted(seconds: Floats) -> Floats:
            columns = []
            for times in np.moveaxis(seconds, 2, 0):
                found = ~np.isnan(times)
                # Errors count relative to the time, since times span five orders of magnitude.
                terms = work[found] / (times[found, None] + _INSTANT)
                norms = np.linalg.norm(terms, axis=0)
                weights = nnls(terms / norms, np.ones(len(terms)))[0] / norms
                # Relative least squares lands below the middle; put that right.
                columns.append(asked @ weights / np.median(terms @ weights))
            return np.column_stack(columns)

        both = (knowledge.truth, knowledge.probes)
        fits = np.concatenate([trials.fit_seconds for trials in both])
        scores = np.concatenate([trials.score_seconds for trials in both])
        bases = [variant.base for variant in knowledge.algorithms]
        return cls(fitted(fits + scores), fitted(fits)[0], bases)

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
        """Of every algorithm on every fold."""
        return float(FOLDS * self.probes[0].sum())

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
