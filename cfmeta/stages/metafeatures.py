"""The stage that describes each dataset by its metafeatures."""

from typing import TYPE_CHECKING, Any

from pydantic import field_validator

from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Skipped
from cfmeta.metafeatures.sets import SETS
from cfmeta.metafeatures.timing import timed
from cfmeta.runner.task import Task
from cfmeta.seeds import derive_seed
from cfmeta.settings import Settings
from cfmeta.stages.base import Finished, Stage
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


class MetafeaturesSection(Settings):
    sets: tuple[str, ...] = ("RM",)

    @field_validator("sets")
    @classmethod
    def _check_sets(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(SETS.check, names)))


class MetafeaturesStage(Stage[MetafeaturesSection]):
    name = "metafeatures"
    tables = (METAFEATURES, METAFEATURE_RUNS, LANDMARKERS, GRAPH_LABELS)
    section_type = MetafeaturesSection

    def plan(self, study: "Study") -> list[Task]:
        if not study.datasets:
            raise Skipped("the config names no datasets")
        return [
            Task(
                labels={"stage": self.name, "dataset": dataset.name, "set": name},
                function=f"{__name__}:extract_set",
                version=str(SETS[name].version),
                parameters={"name": name, "seed": derive_seed(study.seed, self.name, name)},
                inputs={"dataset": dataset.input},
            )
            for dataset in study.datasets
            for name in self.section(study).sets
        ]

    def assemble(self, study: "Study", finished: Finished) -> dict[Table, Any]:
        rows: dict[Table, list[dict[str, Any]]] = {table: [] for table in self.tables}
        for task, outcome in finished:
            run = {"status": outcome.status, "reason": outcome.reason}
            seconds = outcome.result.get("seconds")
            rows[METAFEATURE_RUNS].append({**task.labels, **run, "seconds": seconds})
            for feature, value in outcome.result.get("features", {}).items():
                rows[METAFEATURES].append({**task.labels, "feature": feature, "value": value})
        return dict(rows)


def extract_set(name: str, seed: int, dataset: Dataset) -> dict[str, Any]:
    features, seconds = timed(SETS[name].extract, dataset.interactions, seed)
    return {"features": features, "seconds": seconds}
