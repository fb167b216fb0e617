"""The step before every stage: read each dataset once, and describe it."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Feedback
from cfmeta.datasets.options import READER_VERSION
from cfmeta.datasets.reading import read_dataset
from cfmeta.errors import InputError
from cfmeta.runner.store import Store
from cfmeta.runner.task import Input, Outcome, Task, content_key
from cfmeta.settings import Settings
from cfmeta.stages.base import Finished, Stage
from cfmeta.stages.sources import Source
from cfmeta.stages.tables import Table

if TYPE_CHECKING:
    from cfmeta.stages.study import Study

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
    feedback: Feedback
    fingerprint: str
    ids_and_links: str
    """A hash of what the fingerprint leaves out."""
    has_test: bool
    has_links: bool
    time_problem: str
    """Why the times cannot be trusted; it matters only to work that uses them."""

    @classmethod
    def of(cls, dataset: Dataset) -> "Summary":
        rows = dataset.interactions
        return cls(
            users=rows.n_users,
            items=rows.n_items,
            interactions=len(rows),
            feedback=dataset.feedback,
            fingerprint=dataset.fingerprint,
            ids_and_links=_ids_and_links(dataset),
            has_test=dataset.test is not None,
            has_links=dataset.links is not None,
            time_problem=dataset.time_problem or "",
        )


@dataclass(frozen=True)
class StudyDataset:
    """A dataset as the stages see it."""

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
        return Input(content_key(asdict(self.summary)), load)

    def require_clear_times(self) -> None:
        if self.summary.time_problem:
            raise InputError(self.summary.time_problem)


def describe(source: Source, store: Store, *, remember: bool) -> StudyDataset:
    """Summarise a dataset, reading it only if its bytes or its options are new to the store."""
    hashes = _file_hashes(source)
    task = Task(
        labels={"stage": "datasets", "dataset": source.name},
        function=f"{__name__}:describe",
        version=str(READER_VERSION),
        parameters={"files": hashes, "options": source.options.model_dump(mode="json")},
    )
    if stored := store.get(task):
        return StudyDataset(source, Summary(**stored.result))
    summary = Summary.of(_read(source))
    if _file_hashes(source) != hashes:
        raise _changed(source)
    if remember:
        store.put(task, Outcome("ok", result=asdict(summary)))
    return StudyDataset(source, summary)


class DatasetsStage(Stage[Settings]):
    name = "datasets"
    tables = (DATASETS,)
    section_type = Settings

    def plan(self, study: "Study") -> list[Task]:
        return []

    def assemble(self, study: "Study", finished: Finished) -> dict[Table, Any]:
        rows = [
            {"dataset": dataset.name, "family": dataset.family, **asdict(dataset.summary)}
            for dataset in study.datasets
        ]
        return {DATASETS: rows}


def _read(source: Source) -> Dataset:
    return read_dataset(source.path, source.options, test=source.test, social=source.social)


def _ids_and_links(dataset: Dataset) -> str:
    links = None if dataset.links is None else hashlib.sha256(dataset.links.tobytes()).hexdigest()
    return content_key([dataset.user_ids.to_pylist(), links])


def _reread(source: Source, planned: Summary, *, with_ids: bool = False) -> Dataset:
    dataset = _read(source)
    # Otherwise the new rows' results would be stored under the old rows' key.
    if dataset.fingerprint != planned.fingerprint or (
        with_ids and _ids_and_links(dataset) != planned.ids_and_links
    ):
        raise _changed(source)
    return dataset


def _changed(source: Source) -> InputError:
    return InputError(f"{source.path} changed during the run; run again")


def _file_hashes(source: Source) -> dict[str, str]:
    files = {"data": source.path, "test": source.test, "social": source.social}
    return {role: file_hash(path) for role, path in files.items() if path}


def file_hash(path: Path, described_as: str = "") -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {described_as or path}: {error.strerror}") from None
