"""Planning each dataset's sets. Its landmarkers are the baselevel's trials, on a sample."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

from cfmeta.errors import Skipped
from cfmeta.metafeatures import landmarkers
from cfmeta.metafeatures.graph.constants import LABELS_VERSION
from cfmeta.metafeatures.sets import SETS, set_version
from cfmeta.runner.task import Task
from cfmeta.seeds import derive_seed
from cfmeta.stages.baselevel.stage import BaselevelStage, plan_trials
from cfmeta.stages.config.metafeatures import MetafeaturesSection
from cfmeta.stages.inputs.summary import StudyDataset
from cfmeta.stages.metafeatures.tables import (
    GRAPH_LABELS,
    LANDMARKERS,
    METAFEATURE_RUNS,
    METAFEATURES,
)
from cfmeta.stages.stage import Stage
from cfmeta.stages.study import Study

# Rough costs for each row of a dataset, for the order and the placing of tasks.
_SECONDS_PER_ROW = defaultdict(lambda: 2e-7, GR=4e-6)
_BYTES_PER_ROW = defaultdict(lambda: 200, GR=600)


class MetafeaturesStage(Stage[MetafeaturesSection]):
    name = "metafeatures"
    tables = (METAFEATURES, METAFEATURE_RUNS, LANDMARKERS, GRAPH_LABELS)
    section_type = MetafeaturesSection
    assembler = "cfmeta.stages.metafeatures.assembly:assemble"

    def check(self, study: Study) -> None:
        if self.section(study).landmarker_forms:
            BaselevelStage().check(study)

    def context(self, study: Study) -> Any:
        return sorted(set(self.section(study).sets))

    def plan(self, study: Study) -> list[Task]:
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
                    tasks.append(task("extract_set", set_version(name), name=name))
                elif name == "cf2vec":
                    tasks.append(task("extract_labels", str(LABELS_VERSION), **walks))
            if section.landmarker_forms:
                tasks += plan_landmarkers(study, dataset, sample)
        return tasks

    def _task(
        self, dataset: StudyDataset, name: str, function: str, version: str, /, **parameters: Any
    ) -> Task:
        return Task(
            labels={"stage": self.name, "dataset": dataset.name, "set": name},
            function=f"cfmeta.stages.metafeatures.tasks:{function}",
            known_as=f"cfmeta.stages.metafeatures:{function}",
            version=version,
            parameters=parameters,
            inputs={"dataset": dataset.input},
            preload=("cfmeta.metafeatures.graph.measures",) * (name == "GR"),
            seconds=_SECONDS_PER_ROW[name] * dataset.summary.interactions,
            bytes=_BYTES_PER_ROW[name] * dataset.summary.interactions,
        )


def plan_landmarkers(study: Study, dataset: StudyDataset, sample: dict[str, Any]) -> list[Task]:
    """`sample` holds the arguments of `sample_dataset`."""
    return [
        replace(
            trial,
            labels={**trial.labels, "stage": "metafeatures", "set": "SL"},
            function="cfmeta.stages.metafeatures.tasks:run_landmarker",
            known_as="cfmeta.stages.landmarkers:run_landmarker",
            version=f"{trial.version}.{landmarkers.VERSION}",
            parameters={
                **{name: value for name, value in trial.parameters.items() if name != "per_user"},
                "sample": sample,
            },
            seconds=trial.seconds * sample["share"],
            group=f"{trial.group} sample",
        )
        for trial in plan_trials(study, dataset)
    ]
