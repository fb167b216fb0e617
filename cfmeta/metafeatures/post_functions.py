"""Post-functions: one number from a distribution of values, or NaN where it is undefined."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cfmeta.arrays import Array, Floats
from cfmeta.metafeatures.framework import Family, Step, attributes

ENTROPY_BINS = 20
ROUNDING_NOISE = 1e-11
"""Values closer than this, relative to the largest, are one value.

Sums taken in another order differ in their last digits. Were that to count, renaming ids
would move a mode, and give a constant a skewness.
"""
_EDGE_SLACK = 1e-7
_LEAST_SKEWNESS = 1e-9


class Distribution:
    """The finite values among those given, as distinct values and their counts."""

    def __init__(self, values: ArrayLike) -> None:
        ordered = np.sort(np.asarray(values, np.float64), axis=None)
        finite = slice(np.searchsorted(ordered, -np.inf, "right"), np.searchsorted(ordered, np.inf))
        ordered = ordered[finite] if finite.start < finite.stop else np.array([math.nan])
        self.size = len(ordered)
        self.min, self.max = float(ordered[0]), float(ordered[-1])
        self.median = float(ordered[(self.size - 1) // 2] + ordered[self.size // 2]) / 2
        self._is_empty = math.isnan(self.min)
        noise = ROUNDING_NOISE * max(-self.min, self.max)
        starts = np.concatenate(([0], np.flatnonzero(ordered[1:] - ordered[:-1] > noise) + 1))
        self._values = ordered[starts]
        self._counts = np.concatenate((starts[1:], [self.size])) - starts
        self._shares = self._counts / self.size
        self.mean = float(self._shares @ self._values)

    @cached_property
    def variance(self) -> float:
        if self.size < 2:
            return math.nan
        return float(self._counts @ (self._values - self.mean) ** 2) / (self.size - 1)

    @property
    def sd(self) -> float:
        return math.sqrt(self.variance)

    @property
    def mode(self) -> float:
        return float(self._values[np.argmax(self._counts)])

    @property
    def skewness(self) -> float:
        scores = self._standard_scores
        skewness = float(self._shares @ (scores * scores * scores))
        return 0.0 if abs(skewness) < _LEAST_SKEWNESS else skewness

    @property
    def kurtosis(self) -> float:
        return float(self._shares @ np.square(self._standard_scores**2)) - 3

    @property
    def gini(self) -> float:
        if self.min < 0 or not self.mean > 0:
            return math.nan
        below_minus_above = 2 * np.cumsum(self._counts) - self._counts - self.size
        return float((self._shares * below_minus_above) @ self._values) / self.size / self.mean

    @property
    def entropy(self) -> float:
        if len(self._values) == 1:
            return math.nan if self._is_empty else 0.0
        bins = histogram_bins(self._values, self.min, self.max)
        shares = np.bincount(bins, self._shares)
        return float(entropy_terms(shares[shares > 0]).sum())

    @cached_property
    def _standard_scores(self) -> Floats:
        return (self._values - self.mean) / (self.sd or math.nan)


def histogram_bins(values: Floats, low: float, high: float) -> Array:
    """Each value's bin among equal ones from `low` to `high`; one on an edge goes above it."""
    position = (values - low) / ((high - low) or 1.0) * ENTROPY_BINS + _EDGE_SLACK
    return np.minimum(position.astype(np.int64), ENTROPY_BINS - 1)


def entropy_terms(shares: Array) -> Floats:
    """What each positive share adds to Shannon's entropy, in nats."""
    return np.asarray(-shares * np.log(shares))


_STEPS = {
    step.name: step
    for step in attributes(
        max="the maximum of {}",
        min="the minimum of {}",
        mean="the mean of {}",
        sd="the standard deviation of {}",
        variance="the variance of {}",
        median="the median of {}",
        mode="the smallest mode of {}",
        entropy=f"the entropy of a {ENTROPY_BINS}-bin histogram of {{}}",
        gini="the Gini index of {}",
        skewness="the skewness of {}",
        kurtosis="the excess kurtosis of {}",
    )
}


def post_functions(*names: str) -> Family:
    """The levels that end a family, by summarising its values in each of the named ways."""
    return [[Step("", "{}", Distribution)], [_STEPS[name] for name in names]]
