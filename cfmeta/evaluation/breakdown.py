"""What lies behind an overall value: cold users and items, users' activity, and noise."""

import numpy as np

from cfmeta.arrays import Array, Floats, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.evaluation.judge import Judge, Outcomes
from cfmeta.evaluation.measures.base import Measured

ACTIVITY_BANDS = (0, 1, 3, 10, 30, 100, 300)
"""The least number of training rows of the users in each band."""


def describe_fold(judge: Judge) -> dict[str, float]:
    """The judged test rows, and how much of them is cold: without any training row."""
    train, test = judge.fold.train, judge.judged_rows
    facts: dict[str, float] = {"train_rows": len(train), "test_rows": len(test)}
    cold_users, cold_items = train.user_counts == 0, train.item_counts == 0
    facts["cold_rows"] = int((cold_users[test.users] | cold_items[test.items]).sum())
    for side, counts, cold in (
        ("users", test.user_counts, cold_users),
        ("items", test.item_counts, cold_items),
    ):
        facts[f"test_{side}"] = int(np.count_nonzero(counts))
        facts[f"cold_{side}"] = int(np.count_nonzero(counts[cold]))
    if judge.designs and train.feedback == "explicit":
        facts["least_positive"] = float(judge.positives.values.min())
        facts["least_relevant"] = float(test.values.min())
    return facts


def without_cold(judge: Judge, outcomes: Outcomes) -> dict[tuple[str, str], float]:
    """The accuracy on the test rows whose user and item both have training rows."""
    users, items = judge.fold.train.user_counts > 0, judge.fold.train.item_counts > 0
    kept = {design: outcome.of_known(users, items) for design, outcome in outcomes.items()}
    measured = judge.measured({design: each for design, each in kept.items() if len(each.users)})
    return {key: found.value for key, found in measured.items()}


def by_activity(measured: Measured, train: Interactions) -> tuple[Indices, Floats]:
    """For each of `ACTIVITY_BANDS`: its number of users, and the mean of their values."""
    bands = np.searchsorted(ACTIVITY_BANDS, train.user_counts[measured.users], "right") - 1
    users = np.bincount(bands, minlength=len(ACTIVITY_BANDS))
    return users, np.bincount(bands, measured.values, len(users)) / np.maximum(users, 1)


def standard_error(measured: Measured) -> float | None:
    """Over users, if the overall value is their weighted mean or root mean square."""
    if (count := len(measured.users)) < 2:
        return None
    shares = measured.weights / measured.weights.sum()

    def of_mean(values: Array) -> float:
        return float(np.linalg.norm(shares * (values - shares @ values)) / np.sqrt(1 - 1 / count))

    if np.isclose(shares @ measured.values, measured.value, rtol=1e-9, atol=0):
        return of_mean(measured.values)
    if np.isclose(shares @ measured.values**2, measured.value**2, rtol=1e-9, atol=0):
        return of_mean(measured.values**2) / (2 * measured.value)
    return None
