"""A study's dataset as the stages see it, without its rows."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property, partial

from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Feedback
from cfmeta.evaluation.suitability import lack_of_positives
from cfmeta.runner.task import Input, content_key
from cfmeta.stages.inputs.sources import Source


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
    item_ids: str
    """A hash of them, which only imported rankings depend on."""
    has_test: bool
    time_problem: str
    """Why the times cannot be trusted; it matters only to work that uses them."""
    rating_problem: str
    """Likewise, for the rating task."""
    lack_of_positives: str
    """Likewise, for ranking by the ratings that are `liked`."""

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
            item_ids=content_key(dataset.item_ids.to_pylist()),
            has_test=dataset.test is not None,
            time_problem=dataset.time_problem or "",
            rating_problem=dataset.rating_problem or "",
            lack_of_positives=lack_of_positives(dataset),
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

    @property
    def file_name(self) -> str:
        """The name, with what a path would misread written as in a URL."""
        return re.sub(r"^\.|[%/\0]", lambda found: f"%{ord(found[0]):02X}", self.name)

    @cached_property
    def input(self) -> Input:
        """The `Dataset`, for tasks that use neither its ids nor its social links."""
        return Input(self.summary.fingerprint, partial(_reread, self.source, self.summary))

    @cached_property
    def input_with_ids(self) -> Input:
        """The `Dataset`, for tasks that use its user ids or its social links."""
        load = partial(_reread, self.source, self.summary, with_ids=True)
        return Input(content_key([self.summary.fingerprint, self.summary.ids_and_links]), load)


def _ids_and_links(dataset: Dataset) -> str:
    links = None if dataset.links is None else hashlib.sha256(dataset.links.tobytes()).hexdigest()
    return content_key([dataset.user_ids.to_pylist(), links])


def _reread(source: Source, planned: Summary, *, with_ids: bool = False) -> Dataset:
    dataset = source.read()
    # Otherwise the new rows' results would be stored under the old rows' key.
    if dataset.fingerprint != planned.fingerprint or (
        with_ids and _ids_and_links(dataset) != planned.ids_and_links
    ):
        raise source.changed()
    return dataset
