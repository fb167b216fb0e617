"""Predictors that summarise a user's own rows."""

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.errors import Skipped
from cfmeta.users.evidence import Evidence


def count(evidence: Evidence) -> Floats:
    """Profile size: the user's number of distinct items."""
    return evidence.rows.user_counts.astype(np.float64)


def mean(evidence: Evidence) -> Floats:
    """The mean of the user's ratings or counts."""
    return evidence.per_user(evidence.rows.values) / evidence.rows.user_counts


def deviation(evidence: Evidence) -> Floats:
    """The standard deviation of the user's ratings or counts."""
    rows = evidence.rows
    squares = (rows.values - mean(evidence)[rows.users]) ** 2
    return np.sqrt(evidence.per_user(squares) / rows.user_counts)


def average_count(evidence: Evidence) -> Floats:
    """The user's events for each distinct item. Needs a log or counts."""
    rows = evidence.rows
    if rows.feedback not in ("counts", "log"):
        raise Skipped(f"needs a log or counts, and the feedback is {rows.feedback}")
    if rows.feedback == "log":
        # A log's values may be quantities, so its events are counted instead.
        return np.bincount(rows.users[evidence.event_rows[0]]) / rows.user_counts
    return mean(evidence)
