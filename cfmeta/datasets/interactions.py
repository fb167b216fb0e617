"""Who interacted with what, as integer codes."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np

from cfmeta.arrays import Array, Codes, Floats, Indices, Mask
from cfmeta.rowwise import count_codes, gather

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Feedback = Literal["explicit", "implicit", "counts", "log"]


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows sorted by user, then item, with codes below `n_users` and `n_items`."""

    users: Codes
    items: Codes
    values: Floats
    """Ratings if the feedback is explicit, else counts, which are 1 for implicit feedback."""
    n_users: int
    n_items: int
    feedback: Feedback
    times: Floats | None = None
    """Seconds since 1970, or any number that orders the rows."""
    scale: tuple[float, float] | None = field(default=None, kw_only=True)
    """The ends of the whole dataset's rating scale, which these rows need not reach."""
    links: Codes | None = None
    """Social links between the users, as (source, target) rows."""
    until: float | None = None
    """The moment at which the rows were cut off, if they were; read `cut`."""

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: Array) -> Self:
        """The rows picked by a mask or by ascending positions, under the same codes."""
        rows = _positions(rows)
        return replace(
            self,
            users=gather(self.users, rows),
            items=gather(self.items, rows),
            values=gather(self.values, rows),
            times=None if self.times is None else gather(self.times, rows),
        )

    def pair_keys(self) -> Indices:
        """A number for each row, which tells its pair and sorts as the pairs do."""
        return pair_keys(self.users, self.items, self.n_items)

    @cached_property
    def cut(self) -> float | None:
        """The present: the start of the period to predict, or else the latest time, if any."""
        if self.until is not None or self.times is None or not len(self):
            return self.until
        return float(self.times.max())

    def of_users(self, users: Array) -> Self:
        """The rows of some users, who get the codes 0, 1, … in the order given. The cut stays."""
        counts = self.user_counts[users]
        rows = self.take(_spans(self.user_starts[users], counts))
        codes = np.repeat(np.arange(len(users), dtype=np.int32), counts)
        return replace(rows, users=codes, n_users=len(users), links=None, until=self.cut)

    @cached_property
    def user_counts(self) -> Indices:
        return count_codes(self.users, self.n_users)

    @cached_property
    def item_counts(self) -> Indices:
        return count_codes(self.items, self.n_items)

    def most_popular_items(self, count: int) -> Indices:
        """The codes, ascending, of the items with the most rows; the lower code wins a tie."""
        return np.sort(np.argsort(-self.item_counts, kind="stable")[:count])

    @cached_property
    def user_starts(self) -> Indices:
        """User `u` has the rows from `user_starts[u]` up to `user_starts[u + 1]`."""
        return np.concatenate(([0], np.cumsum(self.user_counts)))


@dataclass(frozen=True, eq=False)
class Events(Rows):
    """Rows as they happened: a pair may repeat, in order of time, else of the file."""

    def before(self, moment: float) -> Self:
        """The earlier events, with `moment` as their cut."""
        if self.times is None:
            raise ValueError("these events have no times")
        return replace(self.take(self.times < moment), until=moment)

    def repeats(self) -> Mask:
        """The rows whose pair is that of the row before."""
        same = np.zeros(len(self), np.bool_)
        same[1:] = self.items[1:] == self.items[:-1]
        same[1:] &= self.users[1:] == self.users[:-1]
        return same

    def merged(self) -> "Interactions":
        """One row a pair, with its last time: the later rating, or the sum of the counts."""
        is_last = np.roll(~self.repeats(), -1)
        if is_last.all():
            return Interactions(**_columns(self))
        ends = np.flatnonzero(is_last)
        last, starts = self.take(ends), np.append(0, ends + 1)
        if self.feedback in ("counts", "log"):
            last = replace(last, values=np.add.reduceat(self.values, starts[:-1]))
        origins = _Origins(np.arange(len(last), dtype=np.int32), starts, self.values, self.times)
        return Interactions(**_columns(last), origins=origins)


class _Origins(NamedTuple):
    """Row `r` merges the events from `starts[pairs[r]]` up to `starts[pairs[r] + 1]`."""

    pairs: Codes
    starts: Indices
    values: Floats
    times: Floats | None


@dataclass(frozen=True, eq=False)
class Interactions(Rows):
    """At most one row for each pair of user and item."""

    origins: _Origins | None = None
    """None if each row is one event; read `events`."""

    def take(self, rows: Array) -> Self:
        taken = super().take(rows := _positions(rows))
        if self.origins is None:
            return taken
        return replace(taken, origins=self.origins._replace(pairs=gather(self.origins.pairs, rows)))

    @cached_property
    def events(self) -> Events:
        """The events behind exactly these pairs, under the same codes."""
        events = Events(**_columns(self))
        if self.origins is None:
            return events
        pairs, starts, values, times = self.origins
        firsts = gather(starts, pairs)
        counts = gather(starts[1:], pairs) - firsts
        rows = _spans(firsts, counts)
        return replace(
            events,
            users=self.users.repeat(counts),
            items=self.items.repeat(counts),
            values=gather(values, rows),
            times=None if times is None or self.times is None else gather(times, rows),
        )

    @classmethod
    def from_codes(
        cls,
        users: Array,
        items: Array,
        ratings: Array | None = None,
        *,
        shape: tuple[int, int] | None = None,
    ) -> "Interactions":
        """Build from codes in any order. Without ratings, the feedback is implicit."""
        users, items = np.asarray(users, np.int32), np.asarray(items, np.int32)
        n_users, n_items = shape or (int(users.max()) + 1, int(items.max()) + 1)
        order = np.argsort(np.ravel_multi_index((users, items), (n_users, n_items)), kind="stable")
        values = np.ones(len(users)) if ratings is None else np.asarray(ratings, np.float64)[order]
        feedback: Feedback = "implicit" if ratings is None else "explicit"
        return Events(users[order], items[order], values, n_users, n_items, feedback).merged()

    def matrix(self, values: Array | None = None) -> "csr_array":
        """A new users × items matrix of `values` (by default the rows' own); zeros stay stored."""
        from scipy.sparse import csr_array

        data = self.values if values is None else values
        parts = (data, self.items, self.user_starts.astype(np.int32))
        return csr_array(parts, shape=(self.n_users, self.n_items), copy=True)

    @cached_property
    def item_order(self) -> Codes:
        """The positions of the rows when sorted by item, then user."""
        order: Codes = self.matrix(np.arange(len(self), dtype=np.int32)).tocsc().data
        return order

    @cached_property
    def transposed(self) -> "Interactions":
        """The same rows with users and items exchanged, for the mirror image of a method."""
        rows = self.take(self.item_order)
        return replace(
            rows,
            users=rows.items,
            items=rows.users,
            n_users=self.n_items,
            n_items=self.n_users,
            links=None,
        )

    @cached_property
    def compact(self) -> "Compacted":
        """The same rows renumbered, in the same order, so that every code has a row."""
        user_codes, item_codes = _renumber(self.user_counts), _renumber(self.item_counts)
        ends = np.empty((0, 2), np.int32) if self.links is None else user_codes[self.links]
        links = ends[(ends != COLD).all(axis=1)]
        rows = replace(
            self,
            links=links if len(links) else None,
            users=gather(user_codes, self.users),
            items=gather(item_codes, self.items),
            n_users=int(np.count_nonzero(self.user_counts)),
            n_items=int(np.count_nonzero(self.item_counts)),
        )
        return Compacted(rows, user_codes, item_codes)


COLD = -1
"""The code of a user or item that has no rows."""


@dataclass(frozen=True, eq=False)
class Compacted:
    """Renumbered rows, and the new code (or `COLD`) for each old one."""

    rows: Interactions
    user_codes: Codes
    item_codes: Codes


def pair_keys(users: Codes, items: Codes, n_items: int) -> Indices:
    keys = users.astype(np.int64)
    keys *= n_items
    keys += items
    return keys


def _renumber(counts: Indices) -> Codes:
    return np.where(counts > 0, np.cumsum(counts > 0) - 1, COLD).astype(np.int32)


def _positions(rows: Array) -> Array:
    rows = np.asarray(rows)
    return np.flatnonzero(rows) if rows.dtype == np.bool_ else rows


def _spans(starts: Indices, counts: Indices) -> Indices:
    """The positions of `counts[k]` rows from each `starts[k]` on."""
    shifts: Indices = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return shifts + np.arange(len(shifts))


def _columns(rows: Rows) -> dict[str, Any]:
    return {name: getattr(rows, name) for name in Rows.__dataclass_fields__}
