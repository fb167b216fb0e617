"""What the learners that use xgboost share."""

from dataclasses import dataclass
from typing import Any, ClassVar

import xgboost

from cfmeta.arrays import Array, Floats
from cfmeta.metalearning.models.base import Count, Grid, Learner, Positive


@dataclass(kw_only=True, eq=False)
class BoostedLearner(Learner):
    library = "xgboost"
    tuning: ClassVar[Grid] = {"share_of_rounds": (1.0, 0.5, 0.2)}
    read_when_predicting = frozenset({"share_of_rounds"})

    rounds: Count = 20
    share_of_rounds: Positive = 1.0
    """Predict from only the first rounds, as if boosting had stopped early."""
    max_depth: Count = 3
    learning_rate: Positive = 0.3

    def _boost(
        self, features: Floats, labels: Array, weights: Floats | None = None, **objective: Any
    ) -> Any:
        data = xgboost.DMatrix(features, labels, weight=weights, nthread=1)
        settings = {"max_depth": self.max_depth, "eta": self.learning_rate, "nthread": 1}
        return xgboost.train({**settings, "tree_method": "exact", **objective}, data, self.rounds)

    def _predict_boosted(self, booster: Any, features: Floats) -> Floats:
        rounds = max(1, round(min(self.share_of_rounds, 1) * self.rounds))
        outputs: Floats = booster.inplace_predict(features, iteration_range=(0, rounds))
        return outputs.reshape(len(features), -1).astype(float)
