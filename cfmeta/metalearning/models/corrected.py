"""Landmarkers, corrected for what a small sample gets wrong."""

from dataclasses import dataclass
from typing import ClassVar

from cfmeta.arrays import Floats
from cfmeta.metalearning.models.base import Examples, Grid, Share
from cfmeta.metalearning.models.baselines import landmarker_merit
from cfmeta.metalearning.models.label_ranking import RankingForest
from cfmeta.metalearning.ranks import weighted_mean


@dataclass(kw_only=True, eq=False)
class CorrectedLandmarkers(RankingForest):
    """Starts from the landmarkers' ranking, and adds its errors on similar training datasets.

    merit = trust·L + correction·mean(truth − trust·L), where a ranking forest weights the mean.
    A trust of 0 gives that forest, and a correction of 0 the landmarkers alone.
    """

    uses_landmarkers = True
    tuning: ClassVar[Grid] = {"trust": (1.0, 0.5, 0.0), "correction": (0.0, 0.5, 1.0)}
    read_when_predicting = frozenset({"min_split", "trust", "correction"})

    trust: Share = 1.0
    correction: Share = 0.5

    def _learn(self, examples: Examples) -> None:
        super()._learn(examples)
        self._starts = landmarker_merit(examples.landmarkers, examples.prior)

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        examples, weights = self.examples_, self.forest_.weights(features, self.min_split)
        start = self.trust * landmarker_merit(landmarkers, examples.prior)
        usual_error = examples.prior - self.trust * self._starts.mean(axis=0)
        error = weighted_mean(weights, examples.merit - self.trust * self._starts, usual_error)
        return start + self.correction * error
