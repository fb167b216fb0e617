"""Running what a knowledge base lacks, and writing its tables into the package."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cfmeta.algorithms.variants import group_variants
from cfmeta.atomic import write_atomically
from cfmeta.metafeatures.sets import SETS
from cfmeta.runner.pool import open_pool
from cfmeta.runner.task import FAULTS, Outcome, Task
from cfmeta.selection.knowledge import MEASURES
from cfmeta.stages.config.top_level import Config
from cfmeta.stages.datasets import DATASETS
from cfmeta.stages.inputs.manifest import read_manifest
from cfmeta.stages.inputs.summary import StudyDataset
from cfmeta.stages.metafeatures.tables import METAFEATURES
from cfmeta.stages.pipeline.run import Tracker
from cfmeta.stages.result_table import ResultTable
from cfmeta.stages.study import Study

log = logging.getLogger(__name__)

_CREDITS = ("original_publisher", "canonical_url", "licence")
_CREDITED = ResultTable(
    "datasets", DATASETS.key, {**DATASETS.values, **dict.fromkeys(_CREDITS, "string")}
)
_ALGORITHMS = ResultTable(
    "algorithms", {"task": "string", "algorithm": "string"}, {"definition": "string"}
)
TRIALS = ResultTable(
    "trials",
    key={
        "dataset": "string",
        "task": "string",
        "role": "string",
        "level": "int64",
        "fold": "int64",
        "algorithm": "string",
    },
    values={
        "key": "string",
        "status": "string",
        **dict.fromkeys(("fit_seconds", "score_seconds", "spent"), "float64"),
        **dict.fromkeys((*MEASURES["ranking"], *MEASURES["rating"]), "float64"),
    },
)


@dataclass(eq=False)
class Workshop:
    """The datasets of some manifests, and a work folder that keeps what was computed on them."""

    manifests: Sequence[Path]
    work: Path
    jobs: int | None
    track: Tracker

    @cached_property
    def study(self) -> Study:
        datasets = [{"manifest": manifest} for manifest in self.manifests]
        settings = {"datasets": datasets, "results": self.work, "jobs": self.jobs}
        return Study(Config.model_validate(settings))

    def outcomes(self, tasks: Sequence[Task]) -> list[Outcome]:
        store = self.study.store
        pending = [task for task in tasks if not store.get(task)]
        log.info("%d of %d tasks to run", len(pending), len(tasks))
        with open_pool(self.study.config) as pool:
            for task, outcome in self.track("knowledge", pending, pool.run(pending)):
                if outcome.status in FAULTS:
                    raise RuntimeError(f"{task.name}: {outcome.reason}\n{outcome.traceback}")
                store.put(task, outcome)
        return [stored for task in tasks if (stored := store.get(task))]

    def ship(self, folder: Path, group: str, version: str, trials: list[dict[str, Any]]) -> None:
        """Write the trials of a group of algorithms, with the datasets that they were run on."""
        names = {trial["dataset"] for trial in trials}
        datasets = [dataset for dataset in self.study.datasets if dataset.name in names]
        features = self.outcomes([_plan_features(dataset) for dataset in datasets])
        credits = {
            row.name: row.cells for each in self.manifests for row in read_manifest(each, {})
        }
        versions = {"probe": version, "RM": SETS["RM"].version}
        tables: dict[ResultTable, list[dict[str, Any]]] = {
            _CREDITED: [
                {**credits[d.name], **asdict(d.summary), "dataset": d.name, "family": d.family}
                for d in datasets
            ],
            _ALGORITHMS: [
                {
                    "task": task,
                    "algorithm": v.name,
                    "definition": json.dumps(v.definition | versions),
                }
                for task in MEASURES
                for v in group_variants(group, task)
            ],
            METAFEATURES: [
                {"dataset": dataset.name, "set": "RM", "feature": feature, "value": value}
                for dataset, outcome in zip(datasets, features, strict=True)
                for feature, value in outcome.result.items()
            ],
            TRIALS: trials,
        }
        for table, rows in tables.items():
            write_atomically(folder / table.file_name, table.encode(rows))


def rounded(numbers: dict[str, float]) -> dict[str, float]:
    """More digits would only make the package larger."""
    return {name: float(f"{number:.6g}") for name, number in numbers.items()}


def _plan_features(dataset: StudyDataset) -> Task:
    return Task(
        labels={"dataset": dataset.name, "set": "RM"},
        function="cfmeta.selection.features:describe_dataset",
        version=str(SETS["RM"].version),
        inputs={"dataset": dataset.input},
    )
