"""One file's rows, in its own order: ids, values and times."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from cfmeta.arrays import Array, Mask
from cfmeta.datasets.columns.guesses import ENOUGH_ROWS, guess_role
from cfmeta.datasets.columns.ids import Coded, checked_ids
from cfmeta.datasets.columns.mixtures import refuse_placeholders, require_one_kind, telling_columns
from cfmeta.datasets.columns.numbers import read_numbers
from cfmeta.datasets.columns.roles import Roles, find_column, find_roles
from cfmeta.datasets.columns.selection import Selection, apply_condition, drop_decoration, equals
from cfmeta.datasets.columns.times import look_like_dates, read_times
from cfmeta.datasets.names import named
from cfmeta.datasets.options import CONDITION, ReadOptions
from cfmeta.datasets.table import Column, Table
from cfmeta.errors import InputError


@dataclass
class Observations:
    users: Coded
    items: Coded
    values: Array | None = None
    """Like the times, in any type that holds them exactly: fresh memory is a large file's cost."""
    kind: Literal["rating", "count"] | None = None
    times: Array | None = None
    time_problem: str | None = None
    is_rating_guessed: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    """The column behind each role."""
    positions: dict[str, int] = field(default_factory=dict)
    filters: list[str] = field(default_factory=list)
    """The columns that `where` tests."""
    width: int = 0
    unused: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)
    """How many rows were left out, by reason."""
    details: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.users.codes)

    def without(self, rows: Mask, reason: str) -> "Observations":
        if not rows.any():
            return self
        return replace(
            self,
            users=self.users.take(~rows),
            items=self.items.take(~rows),
            values=None if self.values is None else self.values[~rows],
            times=None if self.times is None else self.times[~rows],
            dropped={**self.dropped, reason: int(rows.sum())},
        )


def read_long(table: Table, options: ReadOptions, *, ids_only: bool = False) -> Observations:
    """Read a table that has one interaction in each row."""
    roles = find_roles(table, options)
    if ids_only:
        roles = Roles({role: roles.positions[role] for role in ("user", "item")})
    positions = roles.positions
    conditions = [match.groups() for text in options.where if (match := CONDITION.fullmatch(text))]
    tested = [find_column(table, name) for name, _, _ in conditions]
    telling = [] if ids_only else [at for at in telling_columns(table, roles) if at not in tested]
    columns = table.columns([*positions.values(), *roles.unnamed, *tested, *telling])
    sides = {role: columns[positions[role]] for role in ("user", "item")}
    ids = {role: Coded.of(column) for role, column in sides.items()}

    kept = Selection(len(ids["user"].codes))
    drop_decoration(sides, ids, list(columns.values()), kept, options)
    for position, condition in zip(tested, conditions, strict=True):
        apply_condition(columns[position], condition, kept, options)
    rated = ids["item"] if "rating" in positions else None
    for role, column in sides.items():
        kept.drop_empty(column, ids[role].matching(""), role, options)
        # To name a column that would have been found anyway is to vouch for it.
        can_vouch = bool(named(role, [column.name])) or not table.has_header
        if not (ids_only or (can_vouch and getattr(options, role)) or positions[role] in tested):
            refuse_placeholders(
                column, ids[role], role, kept.rows, rated=rated, can_vouch=can_vouch
            )
    for position in telling:
        require_one_kind(columns[position], kept.rows)

    if roles.unnamed and len(ids["user"].labels) == len(kept.rows):
        _refuse_one_row_each(table, sides["user"], kept, options)
    for position in roles.unnamed:
        if position not in tested:
            pairs = (ids["user"].take(kept.rows).codes, ids["item"].take(kept.rows).codes)
            guess_role(columns[position].keep(kept.rows), position, pairs, roles, options)

    found = Observations(ids["user"], ids["item"], dropped=kept.dropped, details=table.details)
    found.time_problem, found.is_rating_guessed = roles.time_problem, roles.is_rating_guessed
    _read_cells(found, {role: columns[at] for role, at in positions.items()}, kept, options)
    found.users, found.items = (checked_ids(sides[role], ids[role], kept.rows) for role in ids)
    found.positions, found.width = positions, len(table.names)
    found.columns = {role: table.label(position) for role, position in positions.items()}
    found.filters = [table.label(position) for position in dict.fromkeys(tested)]
    spare = (at for at in range(found.width) if at not in (*positions.values(), *tested))
    found.unused = [table.label(position) for position in spare]
    return found


def _refuse_one_row_each(
    table: Table, users: Column, kept: Selection, options: ReadOptions
) -> None:
    """No user repeats: the table may be a matrix, or its first column may number the rows."""
    if named("user", table.names):
        if not (named("item", table.names) or options.item):
            raise InputError("each user has one row; set --layout wide, or --item")
    elif not options.user and len(kept.rows) >= ENOUGH_ROWS:
        problem = "{} may number the rows, as no value repeats; set --user and --item"
        users.refuse(kept.rows, problem)


def _read_cells(
    found: Observations, columns: dict[str, Column], kept: Selection, options: ReadOptions
) -> None:
    """Fill in the values and the times, given the column of each role."""
    for role in columns.keys() & {"rating", "count"}:
        is_count = role == "count" and options.feedback != "explicit"
        found.kind = "count" if is_count or options.feedback == "counts" else "rating"
        found.values = read_values(columns[role], found.kind, kept, options)
        if role == "rating" and not options.rating and look_like_dates(found.values):
            columns[role].refuse(kept.rows, "{} looks like a time; set --rating")
    if "time" in columns:
        try:
            found.times = read_times(columns["time"].keep(kept.rows), options)
        except InputError as error:
            found.time_problem = str(error)


def read_values(column: Column, kind: str, kept: Selection, options: ReadOptions) -> Array:
    """The ratings or counts of the rows that stay, after dropping those that have none."""
    values = read_numbers(column, options.decimal, compact=True)
    if options.missing:
        kept.drop(equals(column, options.missing, options), "marked as missing")
    if not np.isfinite([values.min(), values.max()]).all():
        kept.drop_empty(column, np.isnan(values), kind, options)
        problem = f"{{}} is not a {kind}; set --missing or --{kind}"
        column.refuse(np.isinf(values) & kept.rows, problem)
    if kind == "count":
        problem = f"the count {{}} is negative; set {column.condition('>0')} or --rating"
        column.refuse((values < 0) & kept.rows, problem)
        kept.drop(values == 0, "with a count of 0")
    return values if kept.rows.all() else values[kept.rows]
