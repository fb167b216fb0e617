"""From long-format rows of mean scores to the arrays that learners take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.metalearning.ranks import order_by, rank_merit, weighted_mean
from cfmeta.metalearning.targets import Performance, Target

Record = Mapping[str, Any]
Cell = tuple[str, str, float | None]
"""A row's name, a column's name and their value."""


def dense(cells: Iterable[Cell], rows: Sequence[str], columns: Sequence[str]) -> Floats:
    """The named rows and columns, with NaN where no cell gives a value."""
    row_of = {name: number for number, name in enumerate(rows)}
    column_of = {name: number for number, name in enumerate(columns)}
    matrix = np.full((len(rows), len(columns)), np.nan)
    for row, column, value in cells:
        if value is not None and row in row_of and column in column_of:
            matrix[row_of[row], column_of[column]] = value
    return matrix


def group_by(records: Iterable[Record], *keys: str) -> dict[tuple[Any, ...], list[Record]]:
    groups: dict[tuple[Any, ...], list[Record]] = {}
    for record in records:
        groups.setdefault(tuple(record[key] for key in keys), []).append(record)
    return dict(sorted(groups.items()))


@dataclass(frozen=True)
class Problem:
    """One target, with the names of its rows and columns."""

    datasets: list[str]
    families: list[str]
    algorithms: list[str]
    target: Target

    @classmethod
    def of(cls, scores: Sequence[Record], measures: Sequence[str]) -> "Problem":
        """The datasets that rank two algorithms or more by the given measures.

        Args:
            scores: Rows of one task and design, with dataset, family, algorithm, measure, value,
                failed and higher_is_better.
        """
        family = {row["dataset"]: row["family"] for row in scores}
        datasets, algorithms = sorted(family), sorted({row["algorithm"] for row in scores})
        by_measure = group_by(scores, "measure")

        def target() -> Target:
            return Target.of(
                {name: _performance(by_measure[name,], datasets, algorithms) for name in measures}
            )

        ranked = np.isfinite(target().ranks)
        ranked &= ranked.sum(axis=1, keepdims=True) > 1
        if not ranked.any():
            return cls([], [], [], Target(np.empty((0, 0)), np.empty((0, 0)), {}))
        datasets = [datasets[row] for row in np.flatnonzero(ranked.any(axis=1))]
        algorithms = [algorithms[column] for column in np.flatnonzero(ranked.any(axis=0))]
        return cls(datasets, [family[name] for name in datasets], algorithms, target())

    def landmarker_ranks(self, landmarkers: Sequence[Record]) -> Floats:
        """The order of each algorithm's mean rank over the target's measures; NaN if it has none.

        Args:
            landmarkers: Rows with dataset, algorithm, measure and value.
        """
        by_measure = group_by(landmarkers, "measure")
        merits = [
            rank_merit(-part.sign * self.matrix(by_measure.get((name,), ()), "value")).ravel()
            for name, part in self.target.measures.items()
        ]
        mean = weighted_mean(np.ones(len(merits)), np.array(merits), np.nan)
        return order_by(mean.reshape(self.target.ranks.shape))

    def matrix(self, records: Iterable[Record], column: str) -> Floats:
        """One column of rows that name a dataset and an algorithm, as datasets × algorithms."""
        return dense(_cells(records, column), self.datasets, self.algorithms)


def _cells(records: Iterable[Record], column: str) -> list[Cell]:
    return [(row["dataset"], row["algorithm"], row[column]) for row in records]


def _performance(rows: Sequence[Record], datasets: list[str], algorithms: list[str]) -> Performance:
    values, failed = (dense(_cells(rows, key), datasets, algorithms) for key in ("value", "failed"))
    return Performance(values, rows[0]["higher_is_better"], failed == 1)
