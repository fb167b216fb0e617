"""A dataset: its rows, and the ids behind their codes."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Codes
from cfmeta.datasets.interactions import Events, Feedback, Interactions
from cfmeta.datasets.ordering import union
from cfmeta.errors import InputError, Skipped

_TEXT = pa.string()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Codes follow the sorted ids, so they do not depend on the order of a file's rows."""

    events: Events
    user_ids: pa.Array
    """The id of each code, as text."""
    item_ids: pa.Array
    test: Events | None = None
    """The rows of the dataset's own test file, under the same codes."""
    links: Codes | None = None
    """Social links between users, as distinct sorted (source, target) rows."""
    time_problem: str | None = None
    """Why the file's times were left unread, if they were ambiguous or unreadable."""
    user_type: pa.DataType = _TEXT
    """The type that the ids had: integers stay integers, as does text that is all integers."""
    item_type: pa.DataType = _TEXT
    filtered: Events | None = None
    """The rows of these users and items that a condition on ratings left out. They were seen."""
    rating_problem: str | None = None
    """Why the ratings are fit to rank by, but not to predict."""
    tuning: tuple[Events, Events] | None = None
    """If a validation file is among the `events`: those without it, and its own."""

    @property
    def feedback(self) -> Feedback:
        return self.events.feedback

    @cached_property
    def typed_user_ids(self) -> pa.Array:
        """The id of each code, in the type that it had."""
        return self.user_ids.cast(self.user_type)

    @cached_property
    def typed_item_ids(self) -> pa.Array:
        return self.item_ids.cast(self.item_type)

    @cached_property
    def seen(self) -> Interactions:
        """The pairs that are not to be recommended."""
        return self.interactions if self.filtered is None else union(self.events, self.filtered)

    def require_ratings(self) -> None:
        """Call before predicting ratings: refuses a value that may mean 'not rated'."""
        if self.rating_problem:
            raise InputError(self.rating_problem)

    def require_times(self) -> None:
        """Call before using times: skips the work if there are none, refuses unclear ones."""
        if self.time_problem:
            raise InputError(self.time_problem)
        if self.events.times is None:
            raise Skipped("the data has no times")

    @cached_property
    def interactions(self) -> Interactions:
        """The events with repeated pairs merged. The test file is not among them."""
        return replace(self.events, links=self.links).merged()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the rows, whatever the format and row order of the file."""
        digest = hashlib.sha256(self.feedback.encode())
        for rows in (self.events, self.test, *(self.tuning or ())):
            columns = () if rows is None else (rows.users, rows.items, rows.values, rows.times)
            for column in columns:
                digest.update(b"none" if column is None else np.ascontiguousarray(column).data)
        values = self.events.values
        if (rows := self.filtered) is not None:
            digest.update(rows.users.tobytes() + rows.items.tobytes())
            digest.update(b"none" if rows.times is None else rows.times.tobytes())
        if (scale := self.events.scale) and scale != (values.min(), values.max()):
            digest.update(repr(scale).encode())
        return digest.hexdigest()
