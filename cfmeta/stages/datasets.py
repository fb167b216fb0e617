"""A study's datasets as the stages see them, and their table."""

import contextlib
import hashlib
import logging
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cfmeta.runner.task import Input, Task, content_key
from cfmeta.settings import Settings
from cfmeta.stages.base import Finished, Stage
from cfmeta.stages.sources import Source
from cfmeta.stages.tables import Table, read_table

if TYPE_CHECKING:
    from cfmeta.datasets.dataset import Dataset
    from cfmeta.datasets.interactions import Feedback
    from cfmeta.stages.study import Study

log = logging.getLogger(__name__)

DATASETS = Table(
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


@dataclass(frozen=True)
class Summary:
    """What planning needs to know of a dataset, so that it need not be read again."""

    users: int
    items: int
    interactions: int
    feedback: "Feedback"
    fingerprint: str
    ids_and_links: str
    """A hash of what the fingerprint leaves out."""
    has_test: bool
    time_problem: str
    """Why the times cannot be trusted; it matters only to work that uses them."""

    @classmethod
    def of(cls, dataset: "Dataset") -> "Summary":
        rows = dataset.interactions
        return cls(
            users=rows.n_users,
            items=rows.n_items,
            interactions=len(rows),
            feedback=dataset.feedback,
            fingerprint=dataset.fingerprint,
            ids_and_links=_ids_and_links(dataset),
            has_test=dataset.test is not None,
            time_problem=dataset.time_problem or "",
        )


@dataclass(frozen=True)
class StudyDataset:
    source: Source
    summary: Summary

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def family(self) -> str:
        return self.source.family

    @cached_property
    def input(self) -> Input:
        """The `Dataset`, for tasks that use neither its ids nor its social links."""
        return Input(self.summary.fingerprint, partial(_reread, self.source, self.summary))

    @cached_property
    def input_with_ids(self) -> Input:
        """The `Dataset`, for tasks that use its user ids or its social links."""
        load = partial(_reread, self.source, self.summary, with_ids=True)
        return Input(content_key([self.summary.fingerprint, self.summary.ids_and_links]), load)


class DatasetsStage(Stage[Settings]):
    name = "datasets"
    tables = (DATASETS,)
    section_type = Settings

    def plan(self, study: "Study") -> list[Task]:
        return []

    def assemble(self, study: "Study", finished: Finished) -> dict[Table, Any]:
        _warn_of_departures(study)
        rows = [
            {"dataset": dataset.name, "family": dataset.family, **asdict(dataset.summary)}
            for dataset in study.datasets
        ]
        return {DATASETS: rows}


def _warn_of_departures(study: "Study") -> None:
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


def _ids_and_links(dataset: "Dataset") -> str:
    links = None if dataset.links is None else hashlib.sha256(dataset.links.tobytes()).hexdigest()
    return content_key([dataset.user_ids.to_pylist(), links])


def _reread(source: Source, planned: Summary, *, with_ids: bool = False) -> "Dataset":
    dataset = source.read()
    # Otherwise the new rows' results would be stored under the old rows' key.
    if dataset.fingerprint != planned.fingerprint or (
        with_ids and _ids_and_links(dataset) != planned.ids_and_links
    ):
        raise source.changed()
    return dataset
