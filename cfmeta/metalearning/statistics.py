"""Means with intervals, and the Friedman and Nemenyi tests."""

import functools
from dataclasses import dataclass

import numpy as np
import scipy

from cfmeta.arrays import Array, Floats
from cfmeta.errors import InputError
from cfmeta.metalearning.ranks import order_by, weighted_mean

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """For each column: its mean, an interval, and the deviation and count of the units averaged."""

    mean: Floats
    low: Floats
    high: Floats
    sd: Floats
    count: Floats


def family_means(values: Floats, families: Array) -> Floats:
    """Families × columns, from datasets × columns; NaN where a family has no value."""
    return weighted_mean(_membership(families), values, np.nan)


def estimate(values: Floats, families: Array | None = None) -> Estimate:
    """The mean of each column, leaving out NaN, with Student's interval.

    Given the families of the rows, the interval is cluster-robust: rows of one family are
    not independent, and count as less evidence. A single family gives none.
    """
    known = np.isfinite(values)
    count = known.sum(axis=0).astype(float)
    mean = weighted_mean(np.ones(len(values)), values, np.nan)
    errors = np.where(known, values - mean, 0)
    sd = np.sqrt((errors**2).sum(axis=0) / np.where(count > 1, count - 1, np.nan))
    if families is not None:
        membership = _membership(families)
        errors, known = membership @ errors, membership @ known > 0
    freedom = np.where(known.sum(axis=0) > 1, known.sum(axis=0) - 1, np.nan)
    standard_error = np.sqrt((errors**2).sum(axis=0) * (freedom + 1) / freedom) / count
    margin = scipy.special.stdtrit(freedom, (1 + CONFIDENCE) / 2) * standard_error
    return Estimate(mean, mean - margin, mean + margin, sd, count)


@dataclass(frozen=True)
class FriedmanTest:
    mean_ranks: Floats
    """Of each method, from 1 for the best."""
    statistic: float
    """Friedman's χ², corrected for ties."""
    p_value: float
    critical_difference: float
    """By Nemenyi's test, methods differ at the 5% level if their mean ranks differ by this."""
    count: int


def compare(values: Floats) -> FriedmanTest:
    """Test units × methods, where higher is better, on the units that have every value."""
    ranks = order_by(values[np.isfinite(values).all(axis=1)])
    count, methods = ranks.shape
    if count < 2 or methods < 2:
        raise InputError("a comparison needs at least two methods and two datasets or families")
    if (ranks == ranks[0, 0]).all():
        statistic, p_value = 0.0, 1.0
    elif methods == 2:  # Friedman's test is then one of wins against losses.
        statistic, p_value = scipy.stats.chisquare((ranks == 1).sum(axis=0))
    else:
        statistic, p_value = scipy.stats.friedmanchisquare(*ranks.T)
    difference = _range_quantile(methods) * np.sqrt(methods * (methods + 1) / (12 * count))
    return FriedmanTest(ranks.mean(axis=0), statistic, p_value, float(difference), count)


@functools.cache
def _range_quantile(methods: int) -> float:
    return float(scipy.stats.studentized_range.ppf(CONFIDENCE, methods, np.inf))


def _membership(families: Array) -> Floats:
    membership: Floats = (np.unique(families)[:, None] == families).astype(float)
    return membership
