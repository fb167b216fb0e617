"""Mean scores as datasets × algorithms, for each task, design and measure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cfmeta.evaluation.protocol import DESIGNS, base_design
from cfmeta.metalearning.problems import matching
from cfmeta.metalearning.ranks import shortfall
from cfmeta.metalearning.targets import Performance, Target
from cfmeta.reports.parts import MOST_ROWS, Results
from cfmeta.reports.significance import Units
from cfmeta.reports.wording import setting, spelt

_DESIGNS = ("", *DESIGNS)


@dataclass(frozen=True, eq=False)
class Contest:
    task: str
    design: str
    measure: str
    higher_is_better: bool
    values: pd.DataFrame
    """Datasets by family, and algorithms by name. NaN where there is no score."""
    failed: pd.DataFrame
    families: "pd.Series[str]"
    chance: "pd.Series[float]"
    """By dataset, where it is known."""
    comparisons: pd.DataFrame
    """Its rows of that table."""

    @property
    def spelt(self) -> str:
        return spelt(self.task, self.design, self.measure)

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def is_thinned(self) -> bool:
        return self.design.endswith("%")

    @property
    def name(self) -> str:
        return setting(self.task, self.design, self.measure)

    @property
    def labels(self) -> dict[str, str]:
        return {"task": self.task, "design": self.design, "measure": self.measure}

    @property
    def axis_label(self) -> str:
        return f"{self.measure} ({'higher' if self.higher_is_better else 'lower'} is better)"

    @cached_property
    def units(self) -> Units:
        return Units.of(self.families[self.contested])

    @cached_property
    def target(self) -> Target:
        values, failed = self.values.to_numpy(float), self.failed.to_numpy(bool)
        return Target.of({self.measure: Performance(values, self.higher_is_better, failed)})

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return self._framed(self.target.ranks)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The percentage by which each score misses its dataset's best. A failure is the worst.

        Only for contested datasets, like `units`.
        """
        return self._framed(100 * shortfall(self.target.scores))[self.contested]

    @cached_property
    def mean_gaps(self) -> pd.DataFrame:
        """With intervals, which stay within what a gap can be."""
        bounded = self.higher_is_better and not (self.values < 0).any(axis=None)
        return self.units.estimates(self.gaps).clip(0, 100 if bounded else None)

    @cached_property
    def contested(self) -> "pd.Series[bool]":
        """Whether a dataset has two algorithms or more."""
        return self.ranks.notna().sum(axis=1) > 1

    @cached_property
    def wins(self) -> pd.DataFrame:
        return (self.ranks == 1).where(self.contested, False, axis=0)

    @cached_property
    def order(self) -> list[str]:
        """The algorithms, by mean gap. Those that lack half of the datasets come last."""
        known = self.gaps.count()
        keys = pd.DataFrame(
            {
                "rare": known < known.max() / 2,
                "gap": self.mean_gaps["mean"],
                "rank": self.ranks.mean(),
            }
        )
        return list(keys.sort_values(["rare", "gap", "rank"], kind="stable").index)

    @property
    def shown(self) -> list[str]:
        return self.order[:MOST_ROWS]

    def _framed(self, numbers: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(numbers, self.values.index, self.values.columns)


def contests_of(scores: pd.DataFrame, results: Results) -> list[Contest]:
    """From rows of `mean_scores`. Each task's most important contest comes first."""
    if scores.empty:
        return []
    contests = []
    for _, rows in scores.groupby(["task", "design", "measure"]):
        families = rows.groupby("dataset")["family"].first().sort_values(kind="stable")
        wide = rows.pivot(index="dataset", columns="algorithm", values=["value", "failed"])
        values, failed = (
            pd.DataFrame(wide[part]).loc[families.index] for part in ("value", "failed")
        )
        task, design, measure, higher = rows[
            ["task", "design", "measure", "higher_is_better"]
        ].iloc[0]
        labels = {"task": task, "design": design, "measure": measure}
        folds = matching(results["baselevel"], **labels).reindex(columns=["dataset", "chance"])
        contests.append(
            Contest(
                **labels,
                higher_is_better=bool(higher),
                values=values.astype(float),
                failed=failed.eq(True),
                families=families,
                chance=folds.groupby("dataset")["chance"].mean().astype(float),
                comparisons=matching(results["comparisons"], **labels),
            )
        )
    return sorted(
        contests, key=lambda c: (c.task, design_order(c.design), results.priority(c.measure))
    )


def design_order(design: str) -> tuple[bool, int, str]:
    base = base_design(design)
    return design.endswith("%"), _DESIGNS.index(base) if base in _DESIGNS else len(_DESIGNS), design
