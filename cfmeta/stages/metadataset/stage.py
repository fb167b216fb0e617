"""What the metadataset is made from. It has no tasks."""

from pathlib import Path
from typing import Any

from cfmeta.errors import Skipped
from cfmeta.runner.task import Task
from cfmeta.selection import SHIPPED
from cfmeta.stages.baselevel.stage import BaselevelStage
from cfmeta.stages.config.metadataset import MetadatasetSection
from cfmeta.stages.inputs.survey import file_hash
from cfmeta.stages.metadataset.tables import LANDMARKER_RANKS, MEAN_SCORES, METADATASET, METATARGETS
from cfmeta.stages.stage import Stage
from cfmeta.stages.study import Study

# Raise this when the same inputs would give other tables.
METADATASET_VERSION = 2


class MetadatasetStage(Stage[MetadatasetSection]):
    name = "metadataset"
    tables = (MEAN_SCORES, METATARGETS, LANDMARKER_RANKS, METADATASET)
    section_type = MetadatasetSection
    assembler = "cfmeta.stages.metadataset.assembly:assemble"

    def needs(self, study: Study) -> tuple[str, ...]:
        return ("baselevel", "metafeatures") if study.config.datasets else ()

    def check(self, study: Study) -> None:
        self.context(study)  # Every import can be read.
        if not (study.config.imports or study.config.knowledge):
            tasks = BaselevelStage().section(study).tasks
            self.section(study).require_among({name for task in tasks for name in task.measures})

    def context(self, study: Study) -> Any:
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

    def plan(self, study: Study) -> list[Task]:
        config = study.config
        if not (config.datasets or config.knowledge or any(e.performance for e in config.imports)):
            raise Skipped("there are no scores; add `datasets`, or `performance` to an import")
        return []


def _digest(path: Path | None) -> str | None:
    return file_hash(path, f"the import {path}") if path else None
