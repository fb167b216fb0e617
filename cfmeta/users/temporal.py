"""Predictors of when a user is active."""

import numpy as np

from cfmeta.arrays import Array, Floats, Indices
from cfmeta.errors import Skipped
from cfmeta.users.clarity import item_shares, sparse_clarity
from cfmeta.users.evidence import Evidence

PERIODS = 50
# A few absurd dates would otherwise squeeze all other events into one period.
_STRAY_SHARE = 0.001


def _periods(evidence: Evidence) -> tuple[Indices, Indices]:
    """For each training event, the position of its row and which equal period it falls in."""
    rows, times = evidence.event_rows
    if times is None:
        raise Skipped(evidence.time_problem or "the data has no times")
    first, last = np.quantile(times, [_STRAY_SHARE, 1 - _STRAY_SHARE], method="nearest")
    if first == last:
        raise Skipped("all rows have the same time")
    return rows, ((times - first) / (last - first) * PERIODS).clip(0, PERIODS - 1).astype(np.int64)


def _time_clarity(owners: Array, contexts: Array, periods: Indices) -> Floats:
    """Each owner's events over time, against all the events of the owner's context."""
    keys = owners.astype(np.int64) * PERIODS + periods
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    cells = contexts.astype(np.int64) * PERIODS + periods
    background = np.bincount(cells)[cells[firsts]] / np.bincount(contexts)[contexts[firsts]]
    return sparse_clarity(owners[firsts], counts, background)


def _given_item(evidence: Evidence) -> Floats:
    """The clarity of p(t|u,i) against p(t|i), for each row. Of other pairs it is 0."""
    rows, periods = evidence.once(_periods)
    return _time_clarity(rows, evidence.rows.items[rows], periods)


def time_simple(evidence: Evidence) -> Floats:
    """Time clarity: how far the user's activity over time is from everybody's. Needs times."""
    rows, periods = evidence.once(_periods)
    return _time_clarity(evidence.rows.users[rows], np.zeros_like(rows), periods)


def item_time(evidence: Evidence) -> Floats:
    """The mean over items of p(t|u,i)'s clarity. Needs times."""
    return evidence.per_user(evidence.once(_given_item)) / evidence.rows.n_items


def item_prior_time(evidence: Evidence) -> Floats:
    """The mean over items, weighted by popularity, of p(t|u,i)'s clarity. Needs times."""
    bits = evidence.once(_given_item)
    return evidence.per_user(bits * item_shares(evidence)[evidence.rows.items])


def autocorrelation(evidence: Evidence) -> Floats:
    """The correlation of the user's activity in consecutive periods. Needs times."""
    rows, periods = evidence.once(_periods)
    cells = evidence.rows.users[rows].astype(np.int64) * PERIODS + periods
    counts = np.bincount(cells, minlength=evidence.rows.n_users * PERIODS).reshape(-1, PERIODS)
    counts = counts[evidence.wanted]
    centred = counts - counts.mean(axis=1, keepdims=True)
    spread = (centred**2).sum(axis=1)
    lagged = (centred[:, 1:] * centred[:, :-1]).sum(axis=1)
    return evidence.of_wanted(lagged / np.where(spread, spread, 1))
