"""The stage that lists a study's datasets."""

import contextlib
import logging
from dataclasses import asdict
from typing import Any

from cfmeta.runner.task import Task
from cfmeta.settings import Settings
from cfmeta.stages.result_table import ResultTable, read_table
from cfmeta.stages.stage import Assembled, Finished, Stage
from cfmeta.stages.study import Study

log = logging.getLogger(__name__)

DATASETS = ResultTable(
    "datasets",
    key={"dataset": "string"},
    values={
        "family": "string",
        "users": "int64",
        "items": "int64",
        "interactions": "int64",
        "feedback": "string",
        "fingerprint": "string",
    },
)


class DatasetsStage(Stage[Settings]):
    name = "datasets"
    tables = (DATASETS,)
    section_type = Settings
    assembler = f"{__name__}:assemble"

    def plan(self, study: Study) -> list[Task]:
        return []


def assemble(study: Study, finished: Finished) -> Assembled:
    _warn_of_departures(study)
    rows = [
        {"dataset": dataset.name, "family": dataset.family, **asdict(dataset.summary)}
        for dataset in study.datasets
    ]
    return {DATASETS: rows}


def _warn_of_departures(study: Study) -> None:
    """A file that is gone from a folder or a glob is no error, but must not go unnoticed."""
    earlier: list[dict[str, Any]] = []
    with contextlib.suppress(OSError, ValueError):
        earlier = read_table(study.folder / DATASETS.file_name).to_pylist()
    known = {mark for d in study.datasets for mark in (d.name, d.summary.fingerprint)}
    gone = [r for r in earlier if known.isdisjoint((r.get("dataset"), r.get("fingerprint")))]
    if gone:
        log.warning(
            "datasets: no longer in the study, or its tables: %s; the store keeps their results",
            ", ".join(str(row.get("dataset")) for row in gone),
        )
