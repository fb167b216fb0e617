"""What the periods that were judged say of the one after the data ends."""

import numpy as np

from cfmeta.algorithms.base import TaskName
from cfmeta.arrays import Floats
from cfmeta.selection.comparison import HALF_WIDTH, PairedScores

FADING = 0.7
"""Each period counts for this much of the one after it."""
# How far a score usually strays, as a share of it, beyond what sampling explains.
_USUAL_DRIFT = {"ranking": 0.12, "rating": 0.025}
# How many of the data's own periods that usual drift is worth.
_DRIFT_PERIODS = 0.5


def promise(table: PairedScores, values: Floats, task: TaskName, latest_users: int) -> Floats:
    """The score to expect, between the ends of its 90% interval.

    Its error has three parts: the users who were judged, those who will come, and drift.
    """
    estimate = table.mean(values)
    means, variances = table.by_round(values)
    usual = (_USUAL_DRIFT[task] * estimate) ** 2
    excess = max(float(((means - means.mean()) ** 2).sum() - variances[1:].sum()), 0.0)
    drift = (_DRIFT_PERIODS * usual + excess) / (_DRIFT_PERIODS + len(means) - 1)
    to_come = variances[0] * np.count_nonzero(table.rounds == 0) / latest_users
    spread = np.sqrt(table.variance(values) + to_come + drift * (1 + 1 / len(means)))
    steps = HALF_WIDTH * np.array([-1, 0, 1])
    if estimate > 0:
        return np.asarray(estimate * np.exp(steps * spread / estimate))
    # With no hit at all, the next period may still have a few.
    return np.asarray(estimate + steps * (spread or 1 / len(values)))
