"""What a metalearner should predict, from baselevel scores."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from cfmeta.arrays import Floats, Mask
from cfmeta.metalearning.ranks import min_max, row_range

PARETO = "pareto"


@dataclass(frozen=True)
class Performance:
    """One baselevel measure, as datasets × algorithms with NaN where there is no score."""

    values: Floats
    higher_is_better: bool = True
    failed: Mask | None = None
    """Where an algorithm failed. It then ranks last, and picking it costs the worst score."""

    @property
    def sign(self) -> float:
        return 1.0 if self.higher_is_better else -1.0

    def scores(self) -> Floats:
        """The values, negated if lower is better, with the row's worst for each failure."""
        if self.failed is None:
            return self.sign * self.values
        scores = np.where(self.failed, np.nan, self.sign * self.values)
        return np.where(self.failed, row_range(scores)[0], scores)


@dataclass(frozen=True)
class Target:
    """The true order of the algorithms on each dataset, and what each pick is worth."""

    ranks: Floats
    """From 1. Ties share their first place; over several measures, the Pareto front's number."""
    scores: Floats
    """Higher is better. Over several measures, the mean of their min-max-scaled scores."""
    measures: Mapping[str, Performance]

    @classmethod
    def of(cls, measures: Mapping[str, Performance]) -> "Target":
        """Rank by one measure, or by Pareto fronts over several."""
        scores = np.stack([performance.scores() for performance in measures.values()])
        known = np.isfinite(scores).all(axis=0)
        scores = np.where(known, scores, np.nan)
        failed = np.zeros_like(known)
        for performance in measures.values():
            if performance.failed is not None:
                failed |= performance.failed
        ordered = np.where(failed & known, -np.inf, scores)
        if len(measures) == 1:
            ranks = scipy.stats.rankdata(-ordered[0], "min", axis=1, nan_policy="omit")
            return cls(ranks.astype(float), scores[0], measures)
        return cls(pareto_fronts(ordered), np.mean([min_max(s) for s in scores], axis=0), measures)


def pareto_fronts(scores: Floats) -> Floats:
    """Each algorithm's front from 1. Scores are measures × datasets × algorithms."""
    rival, own = scores[:, :, None, :], scores[:, :, :, None]
    dominated_by = np.asarray((rival >= own).all(axis=0) & (rival > own).any(axis=0))
    left = np.isnan(scores).sum(axis=0) == 0
    fronts = np.full(left.shape, np.nan)
    number = 1
    while left.any():
        front = left & ~(dominated_by & left[:, None, :]).any(axis=2)
        fronts[front] = number
        left &= ~front
        number += 1
    return fronts
