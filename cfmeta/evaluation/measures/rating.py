"""Errors and correlations of predicted ratings, over all test rows and for each user."""

from dataclasses import replace

import numpy as np

from cfmeta.arrays import Array, Codes, Floats
from cfmeta.evaluation.measures.base import CORRELATION, ERROR, Measured, Predictions, measure


@measure("rating", higher_is_better=False, bounds=ERROR)
def mse(rows: Predictions) -> Measured:
    """Mean squared error."""
    return rows.average((rows.clipped - rows.actual) ** 2)


@measure("rating", higher_is_better=False, bounds=ERROR)
def rmse(rows: Predictions) -> Measured:
    """Root mean squared error."""
    squared = mse(rows)
    return replace(squared, value=squared.value**0.5, values=np.sqrt(squared.values))


@measure("rating", higher_is_better=False, bounds=ERROR)
def mae(rows: Predictions) -> Measured:
    """Mean absolute error."""
    return rows.average(np.abs(rows.clipped - rows.actual))


@measure("rating", higher_is_better=False, bounds=ERROR)
def nmae(rows: Predictions) -> Measured:
    """Mean absolute error as a share of the range of the training ratings."""
    return rows.average(np.abs(rows.clipped - rows.actual) / (rows.rating_range or np.nan))


@measure("rating", higher_is_better=True, bounds=CORRELATION)
def pearson(rows: Predictions) -> Measured:
    """Linear correlation of predicted and true ratings."""
    pooled, per_user = (
        _correlations(groups, rows.actual, rows.predicted) for groups in _groupings(rows)
    )
    return replace(rows.average(per_user[rows.users]), value=float(pooled[0]))


@measure("rating", higher_is_better=True, bounds=CORRELATION)
def spearman(rows: Predictions) -> Measured:
    """Rank correlation of predicted and true ratings; ties share their mean rank."""
    pooled, per_user = (
        _correlations(groups, _ranks(groups, rows.actual), _ranks(groups, rows.predicted))
        for groups in _groupings(rows)
    )
    return replace(rows.average(per_user[rows.users]), value=float(pooled[0]))


@measure("rating", higher_is_better=True, bounds=CORRELATION)
def kendall(rows: Predictions) -> Measured:
    """Kendall's tau-b: concordant less discordant pairs of ratings, corrected for ties."""
    from scipy.stats import kendalltau

    # All users at once: each row meets its user's row that lies `lag` further on.
    agreement, untied_actual, untied_predicted = np.zeros((3, len(rows.users)))
    followers = np.searchsorted(rows.users, rows.users, "right") - np.arange(len(rows.users)) - 1
    first = np.arange(len(rows.users))
    for lag in range(1, followers.max() + 1):
        first = first[followers[first] >= lag]
        actual, predicted = (
            np.sign(side[first] - side[first + lag]) for side in (rows.actual, rows.predicted)
        )
        agreement[first] += actual * predicted
        untied_actual[first] += actual != 0
        untied_predicted[first] += predicted != 0
    per_user = np.bincount(rows.users, agreement) / np.sqrt(
        np.bincount(rows.users, untied_actual) * np.bincount(rows.users, untied_predicted)
    )
    pooled = kendalltau(rows.actual, rows.predicted).statistic if len(rows.users) > 1 else np.nan
    return replace(rows.average(per_user[rows.users]), value=float(pooled))


def _groupings(rows: Predictions) -> tuple[Codes, Codes]:
    return np.zeros_like(rows.users), rows.users


def _correlations(groups: Codes, left: Array, right: Array) -> Floats:
    """Pearson's r within each of the ascending groups; NaN where a side is constant."""
    sizes, firsts = np.bincount(groups), np.searchsorted(groups, groups)
    # Shifted first, so that a constant side centres to exactly zero.
    shifted = (side - side[firsts] for side in (left, right))
    x, y = (side - (np.bincount(groups, side) / sizes)[groups] for side in shifted)
    spread = np.sqrt(np.bincount(groups, x * x) * np.bincount(groups, y * y))
    return np.asarray(np.bincount(groups, x * y) / spread)


def _ranks(groups: Codes, values: Floats) -> Floats:
    """Mean ranks within each group, plus a constant for the group."""
    levels = np.unique(values, return_inverse=True)[1]
    keys = groups.astype(np.int64) * len(values) + levels
    _, places, ties = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - ties / 2)[places])
