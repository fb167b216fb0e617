"""A joint Gaussian over every algorithm's true merit and every probe's outcome."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from cfmeta.arrays import Array, Floats

TRUTH = 0
"""The row of the true merits. Row `s + 1` holds the outcomes on sample `s`."""


@dataclass(eq=False)
class Belief:
    mean: Floats
    """(1 + samples) × algorithms."""
    covariance: Floats
    """Over `mean.ravel()`."""
    fold_variances: Floats | float = 0.0
    """How far each algorithm's merit on one fold strays from its mean over all."""

    @property
    def merits(self) -> Floats:
        return np.asarray(self.mean[TRUTH])

    @property
    def merit_covariance(self) -> Floats:
        count = len(self.merits)
        return self.covariance[:count, :count]

    def merit_intervals(self, *, of_one_fold: bool = True) -> Floats:
        """3 × algorithms: each merit between the ends of its 90% interval."""
        variances = self.merit_covariance.diagonal() + of_one_fold * self.fold_variances
        return np.asarray(self.merits + np.outer(ndtri([0.05, 0.5, 0.95]), _deviation(variances)))

    def observe(self, row: int, algorithm: int, merit: float) -> None:
        index = row * len(self.merits) + algorithm
        column = self.covariance[:, index].copy()
        gain = column / column[index]
        self.mean += (gain * (merit - self.mean[row, algorithm])).reshape(self.mean.shape)
        self.covariance -= np.outer(gain, column)

    def chances_against(self, leader: int) -> Floats:
        """The probability that each algorithm is really better than the leader."""
        covariance = self.merit_covariance
        variances = covariance.diagonal() + covariance[leader, leader] - 2 * covariance[leader]
        return np.asarray(ndtr((self.merits - self.merits[leader]) / _deviation(variances)))

    def gains(self, row: int, leader: int, rivals: Array, *, with_leader: bool) -> Floats:
        """How much better the pick is expected to get by probing each algorithm on one sample.

        A lone score says little, since most of its error is common to all algorithms on the
        sample. `with_leader` therefore values each probe together with one of the leader.
        """
        count = len(self.merits)
        outcomes = slice(row * count, (row + 1) * count)
        among = self.covariance[outcomes, outcomes]
        with_gaps = self.covariance[:count, outcomes][rivals] - self.covariance[leader, outcomes]
        variances, from_leader = among.diagonal(), np.zeros((len(with_gaps), 1))
        if with_leader:
            slopes = among[leader] / among[leader, leader]
            from_leader = with_gaps[:, [leader]] ** 2 / among[leader, leader]
            with_gaps = with_gaps - with_gaps[:, [leader]] * slopes
            variances = variances - slopes * among[leader]
        # How far each rival's expected gap to the leader would move, and so its chance to pass.
        moves = _deviation(from_leader + with_gaps**2 / _deviation(variances) ** 2)
        z = (self.merits[rivals] - self.merits[leader])[:, None] / moves
        passing = moves * (z * ndtr(z) + np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi))
        return np.asarray(passing.max(axis=0, initial=0.0))


def _deviation(variances: Floats) -> Floats:
    return np.sqrt(np.maximum(variances, 1e-14))
