"""The metadataset stage: targets and features of the study's datasets and of imported ones."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cfmeta.errors import InputError, Skipped
from cfmeta.metalearning.problems import Problem, Record, group_by
from cfmeta.metalearning.targets import PARETO
from cfmeta.registry import unknown_name
from cfmeta.runner.task import Task
from cfmeta.selection import SHIPPED
from cfmeta.settings import OneOrMore, Settings
from cfmeta.stages.base import Finished, Stage
from cfmeta.stages.baselevel import BaselevelStage
from cfmeta.stages.survey import file_hash
from cfmeta.stages.tables import Table

if TYPE_CHECKING:
    from cfmeta.stages.study import Study

# Raise this when the same inputs would give other tables.
METADATASET_VERSION = 2

MEAN_SCORES = Table(
    "mean_scores",
    dict.fromkeys(("dataset", "task", "design", "algorithm", "measure"), "string"),
    {"family": "string", "value": "float64", "failed": "bool", "higher_is_better": "bool"},
)
METATARGETS = Table(
    "metatargets",
    dict.fromkeys(("dataset", "task", "design", "target", "algorithm"), "string"),
    {"rank": "float64", "score": "float64", "family": "string", "measures": "string"},
)
LANDMARKER_RANKS = Table("landmarker_ranks", METATARGETS.key, {"rank": "float64"})
METADATASET = Table(
    "metadataset", dict.fromkeys(("dataset", "set", "feature"), "string"), {"value": "float64"}
)


class MetadatasetSection(Settings):
    targets: OneOrMore[str] | None = None
    """Measures, or `pareto`. By default every measure, and `pareto` where a task has several."""
    pareto: OneOrMore[str] | None = None
    """The measures of the Pareto fronts; by default, all of a task's."""

    def require_among(self, measures: set[str]) -> None:
        for name in (*(self.targets or ()), *(self.pareto or ())):
            if measures and name not in measures and name != PARETO:
                problem = unknown_name("measure", name, {*measures, PARETO})
                raise InputError(f"metadataset: {problem}")


class MetadatasetStage(Stage[MetadatasetSection]):
    name = "metadataset"
    tables = (MEAN_SCORES, METATARGETS, LANDMARKER_RANKS, METADATASET)
    section_type = MetadatasetSection

    def needs(self, study: "Study") -> tuple[str, ...]:
        return ("baselevel", "metafeatures") if study.config.datasets else ()

    def check(self, study: "Study") -> None:
        self.context(study)  # Every import can be read.
        if not (study.config.imports or study.config.knowledge):
            tasks = BaselevelStage().section(study).tasks
            self.section(study).require_among({name for task in tasks for name in task.measures})

    def context(self, study: "Study") -> Any:
        imports = [
            [
                _digest(entry.performance),
                _digest(entry.metafeatures),
                entry.landmarkers,
                entry.directions,
            ]
            for entry in study.config.imports
        ]
        shipped = map(_digest, sorted(SHIPPED.glob("*.parquet")) if study.config.knowledge else ())
        return [METADATASET_VERSION, self.section(study).model_dump(), imports, *shipped]

    def plan(self, study: "Study") -> list[Task]:
        config = study.config
        if not (config.datasets or config.knowledge or any(e.performance for e in config.imports)):
            raise Skipped("there are no scores; add `datasets`, or `performance` to an import")
        return []

    def assemble(self, study: "Study", finished: Finished) -> dict[Table, Any]:
        from cfmeta.stages.metadata import gather

        metadata = gather(study)
        landmarkers = group_by(metadata.landmarkers, "task", "design")
        targets: list[Record] = []
        landmarker_ranks: list[Record] = []
        for (task, design, name), measures, scores in _targets(
            self.section(study), metadata.scores
        ):
            problem = Problem.of(scores, measures)
            if not problem.datasets:
                continue
            labels = {
                "task": task,
                "design": design,
                "target": name,
                "measures": json.dumps(measures),
            }
            ranks = problem.landmarker_ranks(landmarkers.get((task, design), []))
            targets += _rows(
                problem, labels, rank=problem.target.ranks, score=problem.target.scores
            )
            landmarker_ranks += _rows(problem, labels, rank=ranks)
        return {
            MEAN_SCORES: metadata.scores,
            METATARGETS: targets,
            LANDMARKER_RANKS: landmarker_ranks,
            METADATASET: metadata.features,
        }


def _targets(
    section: MetadatasetSection, scores: Sequence[Record]
) -> Iterator[tuple[tuple[str, str, str], list[str], list[Record]]]:
    """Each task, design and target, with its measures and the scores to build it from."""
    section.require_among({row["measure"] for row in scores})
    for (task, design), rows in group_by(scores, "task", "design").items():
        present = {row["measure"] for row in rows}
        # Fronts over measures that only further sources bring would leave the nearest one out.
        nearest = min(row["source"] for row in rows)
        usual = sorted({row["measure"] for row in rows if row["source"] == nearest})
        traded = sorted(present.intersection(section.pareto or ())) or usual
        for name in dict.fromkeys(section.targets or [*usual, *[PARETO] * (len(traded) > 1)]):
            if name == PARETO or name in present:
                yield (task, design, name), traded if name == PARETO else [name], rows


def _rows(problem: Problem, labels: Record, **columns: Any) -> Iterator[Record]:
    for row, column in np.argwhere(np.isfinite(columns["rank"])).tolist():
        yield {
            **labels,
            **{name: float(values[row, column]) for name, values in columns.items()},
            "dataset": problem.datasets[row],
            "family": problem.families[row],
            "algorithm": problem.algorithms[column],
        }


def _digest(path: Path | None) -> str | None:
    return file_hash(path, f"the import {path}") if path else None
