"""Each validation user's performance under a grid of weights, from which weights are chosen."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from cfmeta.arrays import Floats, Indices

_MOST_STEPS = 20
_POINTS = 70


def weight_grid(members: int) -> Floats:
    """Points × members: evenly spaced weights that sum to 1, with the equal mix first."""
    most = max(_POINTS, 2 * members**2)
    steps = max(s for s in range(1, _MOST_STEPS + 1) if math.comb(s + members - 1, s) <= most)
    shares = itertools.combinations_with_replacement(range(members), steps)
    grid = np.array([np.bincount(owners, minlength=members) for owners in shares]) / steps
    return np.vstack((np.full(members, 1 / members), grid[np.ptp(grid, axis=1) > 0]))


@dataclass(frozen=True, eq=False)
class Utilities:
    """Higher values are better, whatever the measure."""

    grid: Floats
    users: Indices
    """Their places among the predictors' values."""
    values: Floats
    """Users × points of the grid."""
    weights: Floats
    """Each user's share in the design's average."""

    def best_static(self) -> Floats:
        """The best weights for all users alike. The equal mix wins a tie."""
        return np.asarray(self.grid[np.argmax(self.weights @ self.values)])

    def alone(self) -> Floats:
        """Users × members."""
        return self.values[:, self.grid.argmax(axis=0)]

    def of_pair(self, first: Floats) -> float:
        """The mean utility, interpolated, when each user weights the first member so."""
        order = np.argsort(self.grid[:, 0])
        places = first[self.users] * (len(order) - 1)
        lower = np.minimum(places.astype(np.int64), len(order) - 2)
        below, above = (self.values[np.arange(len(lower)), order[lower + up]] for up in (0, 1))
        return float(self.weights @ (below + (places - lower) * (above - below)))
