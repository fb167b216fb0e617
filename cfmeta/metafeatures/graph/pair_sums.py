"""The inner layer of the pairwise features: one summary of each node's row of comparisons."""

from dataclasses import dataclass

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.metafeatures.post_functions import ROUNDING_NOISE
from cfmeta.metafeatures.profiles import ratio


@dataclass(frozen=True)
class PairSums:
    """Running totals, which stand in for a nodes × nodes matrix."""

    count: Floats
    """How many of the comparisons are not zero."""
    sum: Floats
    squares: Floats
    pairs: Floats | int
    """How many comparisons there are."""

    @property
    def mean(self) -> Floats:
        return ratio(self.sum, self.pairs)

    @property
    def variance(self) -> Floats:
        spread = self.squares - self.sum * self.mean
        spread[spread < ROUNDING_NOISE * self.squares] = 0
        return ratio(spread, np.subtract(self.pairs, 1))
