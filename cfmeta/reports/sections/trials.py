"""Metalevel results as datasets × methods, for each target and validation."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from cfmeta.metalearning.learners import LEARNERS
from cfmeta.metalearning.measures import LOWER_IS_BETTER
from cfmeta.metalearning.summary import COMPARED, METHOD, PROBLEM
from cfmeta.metalearning.targets import PARETO
from cfmeta.reports.parts import Results
from cfmeta.reports.sections.contests import design_order
from cfmeta.reports.significance import Units
from cfmeta.reports.wording import setting, spelt

BASELINE = "AVG"
LANDMARKERS = "landmarkers only"
"""Stands for the features of a learner that reads landmarkers and no set."""
MEASURE_NAMES = {"tau": "Kendall's tau", "hit": "hit rate"}


@dataclass(frozen=True, eq=False)
class Trial:
    """A method is a pair of features and learner. The features are "" for a baseline."""

    task: str
    design: str
    target: str
    validation: str
    rows: pd.DataFrame
    runs: pd.DataFrame
    _gains: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return target_name(self.task, self.design, self.target)

    @property
    def spelt(self) -> str:
        return spelt(self.task, self.design, target_name("", "", self.target))

    @property
    def labels(self) -> dict[str, str]:
        return {key: getattr(self, key) for key in PROBLEM}

    @property
    def leaving(self) -> str:
        return f"leaving out a {self.validation.split('-')[2]}"

    @cached_property
    def units(self) -> Units:
        return Units.of(self.rows.groupby("dataset")["family"].first())

    @cached_property
    def criterion(self) -> str:
        """The measure to judge by: `hit` if only classifiers select, since they aim at no order."""
        return "hit" if set(self._criteria.values()) == {"hit"} else "tau"

    @property
    def criterion_name(self) -> str:
        return MEASURE_NAMES[self.criterion]

    @cached_property
    def selectors(self) -> pd.Index:
        """The methods that look at the dataset, with the best first."""
        order = (
            self.means(self.criterion).dropna().sort_values(ascending=False, kind="stable").index
        )
        return order[order.get_level_values("learner").isin(list(self._criteria))]

    def once_each(self, rows: pd.DataFrame, *key: str) -> pd.DataFrame:
        """Without the copies that a learner has under the sets that it ignores."""
        ignoring = self.runs.loc[~self.runs["uses_features"], "learner"]
        inputs = {name: LANDMARKERS if name in self._criteria else "" for name in ignoring}
        stated = rows["features"].mask(rows["learner"].isin(ignoring), rows["learner"].map(inputs))
        rows = rows.assign(features=stated)
        return rows.drop_duplicates([*METHOD, "measure", *key])

    def values(self, measure: str) -> pd.DataFrame:
        return pd.DataFrame(self._wide.xs(measure, axis=1, level="measure"))

    def baseline(self, measure: str) -> "pd.Series[float]":
        return self.rows[self.rows["measure"] == measure].groupby("dataset")["baseline"].first()

    def means(self, measure: str) -> "pd.Series[float]":
        return self.units.estimates(self.values(measure))["mean"]

    def baseline_mean(self, measure: str) -> float:
        return float(self.units.estimates(self.baseline(measure).to_frame())["mean"].iloc[0])

    def gains(self, measure: str) -> pd.DataFrame:
        """Paired tests of the selectors against the baseline. Positive is better."""
        if measure not in self._gains:
            ahead = self.values(measure)[self.selectors].sub(self.baseline(measure), axis=0)
            self._gains[measure] = self.units.tests(-ahead if measure in LOWER_IS_BETTER else ahead)
        return self._gains[measure]

    def order(self, level: str) -> list[str]:
        """The learners or the features by their means, with the best first."""
        means = self.means(self.criterion).groupby(level=level).mean()
        return sorted(
            means.sort_values(ascending=False, kind="stable").index, key=lambda name: name == ""
        )

    @cached_property
    def _wide(self) -> pd.DataFrame:
        rows = self.once_each(self.rows, "dataset")
        return rows.pivot(index="dataset", columns=["measure", *METHOD], values="value").sort_index(
            axis=1
        )

    @cached_property
    def _criteria(self) -> dict[str, str]:
        """What each learner that looks at the dataset aims at."""
        kinds = dict(
            zip(self.runs["learner"], map(LEARNERS.__getitem__, self.runs["base"]), strict=True)
        )
        return {
            name: kind.criterion
            for name, kind in kinds.items()
            if kind.uses_features or kind.uses_landmarkers
        }


def trials_of(results: Results) -> list[Trial]:
    """Each task's most important comes first: Pareto fronts, with families left out."""
    if (rows := results["metalevel"]).empty:
        return []
    runs = dict(iter(results["metalevel_runs"].groupby(PROBLEM)))
    trials = [
        Trial(*map(str, key), same, runs[key])  # type: ignore[arg-type, call-arg]
        for key, same in rows[rows["measure"].isin(COMPARED)].groupby(PROBLEM)
    ]
    return sorted(
        trials,
        key=lambda t: (
            *target_order(results, t.task, t.design, t.target),
            "family" not in t.validation,
        ),
    )


def target_order(results: Results, task: str, design: str, target: str) -> tuple[object, ...]:
    return (
        task,
        design_order(design),
        target not in results.featured,
        target != PARETO,
        results.priority(target),
    )


def target_name(task: str, design: str, target: str) -> str:
    return setting(task, design, "Pareto fronts" if target == PARETO else target)


def method_name(method: tuple[str, str]) -> str:
    features, learner = method
    return f"{learner} on {features}" if features not in ("", LANDMARKERS) else learner
