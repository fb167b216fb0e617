"""The stage that describes each dataset by its metafeatures."""

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Skipped
from cfmeta.metafeatures import landmarkers
from cfmeta.metafeatures.framework import Features
from cfmeta.metafeatures.graph import labels
from cfmeta.metafeatures.sets import COMPREHENSIVE, SETS, set_names
from cfmeta.metafeatures.timing import timed
from cfmeta.registry import unknown_name
from cfmeta.runner.task import Outcome, Task
from cfmeta.seeds import derive_seed
from cfmeta.settings import OneOrMore, Settings
from cfmeta.stages.base import Finished, Stage
from cfmeta.stages.baselevel import BaselevelStage
from cfmeta.stages.datasets import StudyDataset
from cfmeta.stages.landmarkers import mean_scores, plan_landmarkers, summarise_runs
from cfmeta.stages.tables import Table

if TYPE_CHECKING:
    from cfmeta.stages.study import Study

METAFEATURES = Table(
    "metafeatures",
    {"dataset": "string", "set": "string", "feature": "string"},
    {"value": "float64"},
)
METAFEATURE_RUNS = Table(
    "metafeature_runs",
    {"dataset": "string", "set": "string"},
    {"status": "string", "reason": "string", "seconds": "float64"},
)
LANDMARKERS = Table(
    "landmarkers",
    dict.fromkeys(("dataset", "task", "design", "algorithm", "measure"), "string"),
    {"value": "float64"},
)
GRAPH_LABELS = Table(
    "graph_labels",
    {"dataset": "string", "theta": "int64", "depth": "int64", "label": "string"},
    {"count": "int64"},
)

# Rough costs for each row of a dataset, for the order and the placing of tasks.
_SECONDS_PER_ROW = defaultdict(lambda: 2e-7, GR=4e-6)
_BYTES_PER_ROW = defaultdict(lambda: 200, GR=600)

Row = dict[str, Any]


class MetafeaturesSection(Settings):
    sets: OneOrMore[str] = ("RM",)
    sample: landmarkers.SampleKind = "rows"
    """What the landmarkers' sample draws: rows, or users with their whole profiles."""
    sample_share: float = Field(default=0.1, gt=0, le=1)
    theta: OneOrMore[PositiveInt] = (labels.THETA,)
    """The number of nodes that cf2vec samples."""
    delta: OneOrMore[NonNegativeInt] = (labels.DELTA,)
    """The rounds of cf2vec's relabelling. Labels are stored up to the largest."""

    @field_validator("sets")
    @classmethod
    def _check_sets(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in set_names():
                raise unknown_name(SETS.kind, name, set_names())
        return names

    @property
    def computed(self) -> list[str]:
        """The sets to extract, with CM's three in its place."""
        parts = (COMPREHENSIVE if name == "CM" else [name] for name in self.sets)
        return sorted({name for names in parts for name in names})

    @property
    def landmarker_forms(self) -> list[str]:
        return [name for name in self.computed if name in landmarkers.FORMS]


class MetafeaturesStage(Stage[MetafeaturesSection]):
    name = "metafeatures"
    tables = (METAFEATURES, METAFEATURE_RUNS, LANDMARKERS, GRAPH_LABELS)
    section_type = MetafeaturesSection

    def check(self, study: "Study") -> None:
        if self.section(study).landmarker_forms:
            BaselevelStage().check(study)

    def context(self, study: "Study") -> Any:
        return sorted(set(self.section(study).sets))

    def plan(self, study: "Study") -> list[Task]:
        if not study.datasets:
            raise Skipped("the config names no datasets")
        section = self.section(study)
        seed = partial(derive_seed, study.seed, self.name)
        sample = {"kind": section.sample, "share": section.sample_share, "seed": seed("SL")}
        walks = {"thetas": sorted(set(section.theta)), "delta": max(section.delta)}
        tasks = []
        for dataset in study.datasets:
            for name in section.computed:
                task = partial(self._task, dataset, name, seed=seed(name))
                if name in SETS:
                    tasks.append(task("extract_set", SETS[name].version, name=name))
                elif name == "cf2vec":
                    tasks.append(task("extract_labels", labels.VERSION, **walks))
            if section.landmarker_forms:
                tasks += plan_landmarkers(study, dataset, sample)
        return tasks

    def assemble(self, study: "Study", finished: Finished) -> dict[Table, Any]:
        by_dataset = defaultdict(list)
        for task, outcome in finished:
            by_dataset[task.labels["dataset"]].append((task, outcome))
        rows: dict[Table, list[Row]] = {table: [] for table in self.tables}
        for dataset, own in by_dataset.items():
            for table, found in _dataset_rows(self.section(study), own).items():
                rows[table] += [{"dataset": dataset, **row} for row in found]
        return rows

    def _task(
        self, dataset: StudyDataset, name: str, function: str, version: int, /, **parameters: Any
    ) -> Task:
        return Task(
            labels={"stage": self.name, "dataset": dataset.name, "set": name},
            function=f"{__name__}:{function}",
            version=str(version),
            parameters=parameters,
            inputs={"dataset": dataset.input},
            seconds=_SECONDS_PER_ROW[name] * dataset.summary.interactions,
            bytes=_BYTES_PER_ROW[name] * dataset.summary.interactions,
        )


def extract_set(dataset: Dataset, name: str, seed: int) -> dict[str, Any]:
    features, seconds = timed(SETS[name].extract, dataset.interactions, seed)
    return {"features": features, "seconds": seconds}


def extract_labels(dataset: Dataset, seed: int, thetas: list[int], delta: int) -> dict[str, Any]:
    extract = partial(labels.graph_labels, thetas=thetas, delta=delta)
    counts, seconds = timed(extract, dataset.interactions, seed)
    return {"labels": counts, "seconds": seconds}


def _dataset_rows(section: MetafeaturesSection, finished: Finished) -> dict[Table, list[Row]]:
    trials = [(task, outcome) for task, outcome in finished if task.labels["set"] == "SL"]
    outcomes = {str(t.labels["set"]): outcome for t, outcome in finished if t.labels["set"] != "SL"}
    features: dict[str, Features] = {n: o.result.get("features", {}) for n, o in outcomes.items()}
    runs = {name: _run(outcome) for name, outcome in outcomes.items()}
    scores, inapplicable = mean_scores(trials)
    for name in section.landmarker_forms:
        features[name], runs[name] = (
            landmarkers.FORMS[name].features(scores),
            summarise_runs(trials),
        )
    if "CM" in section.sets:
        runs["CM"] = _together([runs[name] for name in COMPREHENSIVE])
    return {
        METAFEATURES: [
            {"set": name, "feature": feature, "value": value}
            for name, values in features.items()
            for feature, value in values.items()
        ],
        METAFEATURE_RUNS: [{"set": name, **run} for name, run in runs.items()],
        LANDMARKERS: [
            {**landmarker._asdict(), "value": value}
            for landmarker, value in scores.items()
            if landmarker not in inapplicable
        ],
        GRAPH_LABELS: [row for o in outcomes.values() for row in o.result.get("labels", ())],
    }


def _run(outcome: Outcome) -> Row:
    seconds = outcome.result.get("seconds")
    return {"status": outcome.status, "reason": outcome.reason, "seconds": seconds}


def _together(runs: list[Row]) -> Row:
    """The first run that is not `ok`, or else one that took as long as all of them."""
    for run in runs:
        if run["status"] != "ok":
            return run
    return {"status": "ok", "reason": "", "seconds": sum(run["seconds"] for run in runs)}
