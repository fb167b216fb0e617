"""A method's measures over datasets and over families, beside the baseline's and other methods'."""

from collections.abc import Iterator

import numpy as np

from cfmeta.arrays import Array, Floats
from cfmeta.metalearning.statistics import FriedmanTest, compare, estimate, family_means

PROBLEM = ["task", "design", "target", "validation"]
METHOD = ["features", "learner"]
COMPARED = ("tau", "hit", "regret")
"""The measures by which methods are tested."""


def summarise(
    values: Floats, baseline: Floats, measures: Array, families: Array
) -> Iterator[tuple[str, dict[str, Floats]]]:
    """Over `families` and over `datasets`: each column's estimate, and its paired difference.

    Args:
        values: Datasets × columns, like `baseline`.
        measures: The measure of each column.
    """
    by_family = family_means(values, families)
    # Lift is scaled by the mean headroom, which must be of the same units as its own mean.
    headroom, family_headroom = (
        part[:, measures == "headroom"].mean(axis=0) for part in (values, by_family)
    )
    by_family[:, measures == "lift"] *= headroom / np.where(
        family_headroom, family_headroom, np.nan
    )
    for over, own, base, clusters in (
        ("families", by_family, family_means(baseline, families), None),
        ("datasets", values, baseline, families),
    ):
        gain = estimate(own - base, clusters)
        gains = {"difference": gain.mean, "difference_low": gain.low, "difference_high": gain.high}
        yield over, vars(estimate(own, clusters)) | gains


def compare_methods(merits: Floats, families: Array) -> Iterator[tuple[str, FriedmanTest]]:
    """Friedman and Nemenyi tests of datasets × methods, over `families` and over `datasets`."""
    whole = np.isfinite(merits).all(axis=1)
    by_family = family_means(merits[whole], families[whole])
    for over, units in (("families", by_family), ("datasets", merits[whole])):
        if min(units.shape) > 1:
            yield over, compare(units)
