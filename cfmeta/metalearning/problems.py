"""From long-format rows of mean scores to the arrays that learners take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfmeta.arrays import Floats
from cfmeta.metalearning.ranks import order_by, rank_merit, weighted_mean
from cfmeta.metalearning.targets import Performance, Target


@dataclass(frozen=True)
class Problem:
    """One target, with the names of its rows and columns."""

    datasets: list[str]
    families: list[str]
    algorithms: list[str]
    target: Target

    @classmethod
    def of(cls, scores: pd.DataFrame, measures: Sequence[str]) -> "Problem":
        """The datasets that rank two algorithms or more by the given measures.

        Args:
            scores: Rows of one task and design, with dataset, family, algorithm, measure, value,
                failed and higher_is_better.
        """
        family = scores.groupby("dataset")["family"].first()
        datasets, algorithms = list(family.index), sorted(scores["algorithm"].unique())

        def performance(rows: pd.DataFrame) -> Performance:
            values, failed = (_wide(rows, key, datasets, algorithms) for key in ("value", "failed"))
            return Performance(values, bool(rows["higher_is_better"].iloc[0]), failed == 1)

        def target() -> Target:
            return Target.of({m: performance(scores[scores["measure"] == m]) for m in measures})

        ranked = np.isfinite(target().ranks)
        ranked &= ranked.sum(axis=1, keepdims=True) > 1
        if not ranked.any():
            return cls([], [], [], Target(np.empty((0, 0)), np.empty((0, 0)), {}))
        datasets = [datasets[row] for row in np.flatnonzero(ranked.any(axis=1))]
        algorithms = [algorithms[column] for column in np.flatnonzero(ranked.any(axis=0))]
        return cls(datasets, list(family[datasets]), algorithms, target())

    def landmarker_ranks(self, landmarkers: pd.DataFrame) -> Floats:
        """The order of each algorithm's mean rank over the target's measures; NaN if it has none.

        Args:
            landmarkers: Rows with dataset, algorithm, measure and value.
        """
        merits = [
            rank_merit(
                -part.sign * self.matrix(landmarkers[landmarkers["measure"] == name])
            ).ravel()
            for name, part in self.target.measures.items()
        ]
        mean = weighted_mean(np.ones(len(merits)), np.array(merits), np.nan)
        return order_by(mean.reshape(self.target.ranks.shape))

    def matrix(self, rows: pd.DataFrame, column: str = "value") -> Floats:
        """One column of rows that name a dataset and an algorithm, as datasets × algorithms."""
        return _wide(rows, column, self.datasets, self.algorithms)


def _wide(rows: pd.DataFrame, column: str, datasets: list[str], algorithms: list[str]) -> Floats:
    wide = rows.pivot(index="dataset", columns="algorithm", values=column)
    return np.array(wide.reindex(index=datasets, columns=algorithms), np.float64, order="C")


def matching(rows: pd.DataFrame, **labels: object) -> pd.DataFrame:
    """The rows that have these values. A table without rows need not have the columns."""
    if rows.empty:
        return rows
    return rows[np.logical_and.reduce([rows[name] == value for name, value in labels.items()])]
