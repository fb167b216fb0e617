"""Which ratings count as interactions when items are ranked."""

import numpy as np

from cfmeta.algorithms.base import Algorithm
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Skipped
from cfmeta.evaluation.protocol import Positives


def mid_scale(train: Interactions) -> float:
    """Halfway between the lowest and the highest rating of the dataset's scale."""
    return sum(_scale(train)) / 2


def _scale(train: Interactions) -> tuple[float, float]:
    return train.scale or (float(train.values.min()), float(train.values.max()))


def least_positive(train: Interactions, positives: Positives) -> float:
    """The lowest value that counts."""
    if train.feedback != "explicit" or positives == "all":
        return -np.inf
    if positives == "liked":
        # The margin keeps 0.3 the middle of 0.1 to 0.5, and lets a lone rating value count.
        return mid_scale(train) + 1e-6 * float(np.ptp(_scale(train)))
    return float(positives)


def describe_positives(train: Interactions, positives: Positives) -> str:
    """A note of the threshold, or "" if every row counts."""
    least = least_positive(train, positives)
    if least == -np.inf:
        return ""
    if positives == "liked" and least > mid_scale(train):
        return f"ratings above {mid_scale(train):g} count as positive"
    return f"ratings from {least:g} up count as positive"


def rows_from(rows: Interactions, least: float) -> Interactions:
    """The rows whose value is at least `least`: the same object if that is all of them."""
    kept = np.flatnonzero(rows.values >= least)
    return rows if len(kept) == len(rows) else rows.take(kept)


def positive_rows(train: Interactions, positives: Positives) -> Interactions:
    """The rows that count as interactions, with their values. Raises `Skipped` if none does."""
    least = least_positive(train, positives)
    rows = rows_from(train, least)
    if not len(rows):
        raise Skipped(f"no training rating reaches {least:g}, the threshold of 'positives'")
    return rows


def training_rows(
    algorithm: Algorithm, interactions: Interactions, positives: Positives = "liked"
) -> Interactions:
    """What an algorithm learns from: all ratings if it predicts them, else the positives."""
    return interactions if algorithm.task == "rating" else positive_rows(interactions, positives)
