"""Means, intervals and tests over the rows of `metalevel.parquet`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cfmeta.metalearning.measures import LOWER_IS_BETTER
from cfmeta.metalearning.statistics import compare, estimate, family_means

PROBLEM = ["task", "design", "target", "validation"]
METHOD = ["features", "learner"]
UNITS = ("families", "datasets")


def summarise(metalevel: pd.DataFrame) -> pd.DataFrame:
    """Each measure's mean over families and over datasets, and its paired difference from AVG."""
    frames = []
    for problem, rows in metalevel.groupby(PROBLEM):
        wide = rows.pivot(
            index=["dataset", "family"],
            columns=[*METHOD, "measure", "threshold"],
            values=["value", "baseline"],
        )
        families = wide.index.get_level_values("family").to_numpy()
        columns = pd.DataFrame(wide["value"]).columns.to_frame(index=False)
        values, baseline = wide["value"].to_numpy(float), wide["baseline"].to_numpy(float)
        by_family = [family_means(part, families) for part in (values, baseline)]
        lift, headroom = (columns["measure"].to_numpy() == name for name in ("lift", "headroom"))
        # Lift is scaled by the mean headroom, which must be of the same units as its own mean.
        family_headroom = by_family[0][:, headroom].mean(axis=0)
        by_family[0][:, lift] *= values[:, headroom].mean(axis=0) / np.where(
            family_headroom, family_headroom, np.nan
        )
        units = {
            "families": (by_family[0], by_family[1], None),
            "datasets": (values, baseline, families),
        }
        for over, (own, base, clusters) in units.items():
            difference = estimate(own - base, clusters)
            frames.append(
                columns.assign(
                    **dict(zip(PROBLEM, problem, strict=True)),  # type: ignore[arg-type]
                    **vars(estimate(own, clusters)),
                    over=over,
                    difference=difference.mean,
                    difference_low=difference.low,
                    difference_high=difference.high,
                )
            )
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def compare_methods(
    metalevel: pd.DataFrame, measures: Sequence[str] = ("tau", "hit", "regret")
) -> Iterator[dict[str, Any]]:
    """Friedman and Nemenyi tests among all methods of each problem, with a row a method.

    Pass fewer methods for a narrower critical difference.
    """
    keys = [*PROBLEM, "measure"]
    for labels, rows in metalevel[metalevel["measure"].isin(measures)].groupby(keys):
        wide = rows.pivot(index=["dataset", "family"], columns=METHOD, values="value").dropna()
        values = wide.to_numpy(float) * (-1 if labels[-1] in LOWER_IS_BETTER else 1)
        by_family = family_means(values, wide.index.get_level_values("family").to_numpy())
        for over, units in zip(UNITS, (by_family, values), strict=True):
            if min(units.shape) < 2:
                continue
            comparison = compare(units)
            for method, rank in zip(wide.columns, comparison.mean_ranks, strict=True):
                names = dict(zip([*keys, *METHOD], (*labels, *method), strict=True))
                yield {**names, **vars(comparison), "over": over, "mean_rank": rank}
