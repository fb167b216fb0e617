"""What `recommend` believes of a dataset before any probe."""

from dataclasses import dataclass

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.metalearning.kernel_regression import regress_merits, standardised
from cfmeta.metalearning.models.base import Examples, Learner
from cfmeta.metalearning.ranks import row_range


@dataclass(kw_only=True, eq=False)
class KernelPrior(Learner):
    """The prior of `recommend`: a kernel regression of scores, smoothed for unseen families."""

    def _learn(self, examples: Examples) -> None:
        worst = np.nan_to_num(row_range(examples.scores)[0])
        scores = np.where(np.isnan(examples.scores), worst, examples.scores)
        # Errors are negated, and come on each dataset's own scale of ratings.
        level = np.median(scores, axis=1, keepdims=True)
        self._merits = np.sign(scores) * np.sqrt(np.abs(scores) / np.where(level < 0, -level, 1))

    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        known, groups = self.examples_.features, self.examples_.groups
        if len(set(groups)) < 3:
            groups = np.arange(len(known))
        if not known.size:
            known, features = np.zeros((len(known), 1)), np.zeros((len(features), 1))
        known, features = standardised(known, features, groups)
        merits = regress_merits(known, self._merits, groups, features).mean
        return np.broadcast_to(merits, (len(features), self._merits.shape[1]))
