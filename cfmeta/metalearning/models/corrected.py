"""Landmarkers, corrected for what a small sample gets wrong."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.metalearning.models.base import Examples, Grid, Share
from cfmeta.metalearning.models.baselines import landmarker_merit
from cfmeta.metalearning.models.cf4cf import CF4CFMetaForest


@dataclass(kw_only=True, eq=False)
class CorrectedLandmarkers(CF4CFMetaForest):
    """Starts from the landmarkers' ranking, and adds its errors on similar training datasets.

    merit = trust·L + mean(truth − trust·L), where a ranking forest on metafeatures and landmarkers
    weights the mean. A trust of 0 leaves that forest alone, for tasks where samples mislead.
    """

    tuning: ClassVar[Grid] = {}

    trust: Share | None = None
    """By default, the slope of the training datasets' true merit on their landmarkers' merit."""

    def _learn(self, examples: Examples) -> None:
        super()._learn(examples)
        self._starts = landmarker_merit(examples.landmarkers, examples.prior)
        truth = examples.merit - examples.prior
        known = np.isfinite(truth)
        signal = (self._starts - self._starts.mean(axis=0))[known]
        spread = signal @ signal
        slope = float(np.clip(signal @ truth[known] / spread, 0, 1)) if spread > 1e-12 else 0.0
        self.trust_ = slope if self.trust is None else self.trust

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        landmarkers = self._drawn(landmarkers)
        weights = self.forest_.weights(self._join(features, landmarkers), self.min_split)
        start = landmarker_merit(landmarkers, self.examples_.prior)
        return self.examples_.mean_ranking(weights) + self.trust_ * (start - weights @ self._starts)
