"""What a report is made from, and of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import matplotlib.figure
import pandas as pd

from cfmeta.evaluation.protocol import Protocol

MOST_ROWS = 60
"""Figures and paired tests cover at most this many algorithms or learners: the best."""


@dataclass(frozen=True)
class Results:
    """A study's tables by name, and the few facts of its config that they do not hold."""

    tables: Mapping[str, pd.DataFrame]
    """Any may be missing. `own_scores` is `mean_scores` for the datasets that the study ran."""
    measures: Sequence[str] = ()
    """The baselevel's, with the most important first."""
    test_shares: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """For each task and design whose folds differ in their rows, the share that each tests."""
    feature_sets: Mapping[tuple[str, str], Sequence[str]] = field(default_factory=dict)
    """The sets behind a task's name of features, if it is not just the set of that name."""
    featured: Sequence[str] = ()
    """Measures or targets that come before all others."""
    focus: str = ""
    """The algorithm that is tested against its rivals."""
    protocols: Sequence[Protocol] = ()
    cores: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """The `min_user` and `min_item` of the datasets that have one."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables.get(name, pd.DataFrame())

    def focus_of(self, task: str) -> str:
        """The focus, if it is among the task's algorithms."""
        runs = self["runs"]
        ran = (
            self.focus and len(runs) and self.focus in runs["algorithm"][runs["task"] == task].array
        )
        return self.focus if ran else ""

    def priority(self, measure: str) -> tuple[int, str]:
        """A sort key for measures and targets."""
        usual = [*self.featured, *self.measures, "NDCG@10", "NDCG", "RMSE"]
        return (usual.index(measure) if measure in usual else len(usual)), measure


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    """How to read it."""
    drawing: matplotlib.figure.Figure


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    caption: str
    rows: pd.DataFrame
    entries: pd.DataFrame | None = None
    """For some columns of `rows`, the `MarkedValue` that the page shows in each cell."""
    latex: bytes | None = None
    """In place of the plain `tabular` of the rows."""


@dataclass(frozen=True)
class Passage:
    """Text to paste into a paper."""

    title: str
    text: str


@dataclass(frozen=True)
class Finding:
    """Plain sentences for the top of the page."""

    text: str


Part = Finding | Figure | Table | Passage
