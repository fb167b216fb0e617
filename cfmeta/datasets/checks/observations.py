"""One file's rows, in its own order: ids, values and times."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from cfmeta.arrays import Floats, Mask
from cfmeta.datasets.checks.events import require_one_kind, telling_columns
from cfmeta.datasets.checks.filters import KeptRows, apply_test, drop_decoration
from cfmeta.datasets.checks.guesses import refuse_non_ratings
from cfmeta.datasets.checks.identity import (
    checked_ids,
    refuse_baskets,
    refuse_gaps,
    refuse_order_ids,
    refuse_placeholders,
    refuse_shared_id,
)
from cfmeta.datasets.checks.orders import fill_orders, order_columns
from cfmeta.datasets.checks.values import find_scale, read_values
from cfmeta.datasets.column import Column
from cfmeta.datasets.load.table import RawTable
from cfmeta.datasets.naming.roles import Roles, positions_named
from cfmeta.datasets.options import ReadOptions, RowTest
from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.datasets.scale import ENOUGH_ROWS
from cfmeta.datasets.times import clock_seconds, read_times, refuse_stray_times, within_years
from cfmeta.datasets.words import is_named, named, plain


@dataclass
class Observations:
    users: Column
    items: Column
    values: Floats | None = None
    kind: Literal["rating", "count"] | None = None
    times: Floats | None = None
    time_problem: str | None = None
    scale: tuple[float, float] | None = None
    rating_problem: str | None = None
    filtered: "Observations | None" = None
    """The rows that a condition on their rating left out."""
    dropped: dict[str, int] = field(default_factory=dict)
    """How many rows were left out, by reason."""

    def __len__(self) -> int:
        return len(self.users)

    def read_values(
        self, column: Column, kept: KeptRows, is_filtered: Mask, options: ReadOptions
    ) -> Mask:
        """Fill in the values and their scale. Returns the filtered rows that hold a real rating."""
        values = read_values(column, self.kind or "rating", kept, options)
        self.values = values if kept.rows.all() else values[kept.rows]
        if self.kind != "rating" or options.feedback not in (None, "explicit"):
            return is_filtered
        if not options.rating and within_years(self.values):
            column.refuse(kept.rows, "{} looks like a time", "--rating")
        self.scale, self.rating_problem = find_scale(
            column, values, kept.rows, is_filtered, options
        )
        return is_filtered & (values >= self.scale[0]) & (values <= self.scale[1])

    def without(self, rows: Mask, reason: str) -> "Observations":
        if not rows.any():
            return self
        return replace(
            self,
            users=self.users.keep(~rows),
            items=self.items.keep(~rows),
            values=None if self.values is None else self.values[~rows],
            times=None if self.times is None else self.times[~rows],
            dropped={**self.dropped, reason: int(rows.sum())},
        )


def read_long(
    table: RawTable, roles: Roles, options: ReadOptions, *, is_excerpt: bool = False
) -> Observations:
    """Read a table that has one interaction in each row. An excerpt's times may lie far apart."""
    positions, tested = roles.positions, roles.tested
    (telling, flags), order = telling_columns(table, roles), order_columns(table, roles)
    rivals = [] if options.user else positions_named(table, "other_user")
    rivals = [at for at in rivals if at not in positions.values()]
    wanted = [*positions.values(), *tested, *telling, *rivals]
    if not (rivals or any(table.sample[at].is_blank.any() for at in wanted)):
        order = []
    columns = table.columns([*wanted, *order], None if rivals else positions.get("time"))
    columns = fill_orders(columns, order, roles)
    cells = {role: columns[at] for role, at in positions.items()}
    ids = {role: cells[role] for role in ("user", "item")}

    kept = KeptRows(len(ids["user"]))
    drop_decoration(ids, list(columns.values()), kept, options)
    is_filtered = np.zeros(len(kept.rows), np.bool_)
    tests = zip(tested, map(RowTest.parse, options.where), strict=True)
    for at, test in sorted(tests, key=lambda pair: _tests_ratings(table, roles, *pair)):
        before = kept.rows & ~ids["user"].is_blank & ~ids["item"].is_blank
        apply_test(test, columns[at], kept, options)
        is_filtered |= before & ~kept.rows & _tests_ratings(table, roles, at, test)

    if rivals and positions["user"] not in tested:
        refuse_gaps(ids["user"], [columns[at] for at in rivals], kept.rows, options)
        refuse_shared_id(ids["user"], [columns[at] for at in rivals], kept.rows)
    for role, column in ids.items():
        kept.drop_empty(column, column.is_blank, role, options)
        # To name a column that would have been found anyway is to vouch for it.
        can_vouch = is_named(column.name, role) or not table.has_header
        if not ((can_vouch and getattr(options, role)) or positions[role] in tested):
            rated = ids["item"] if "rating" in positions else None
            refuse_placeholders(column, role, kept.rows, rated=rated, can_vouch=can_vouch)
    if positions["item"] not in tested:
        refuse_baskets(ids["item"])
    if not options.item and len(ids["item"].labels) == len(kept.rows) >= ENOUGH_ROWS:
        _refuse_line_ids(table, roles, ids["item"])
    require_one_kind([columns[at] for at in telling], [columns[at] for at in flags], kept.rows)
    if rivals:
        occasions = columns[order[0]] if order else cells.get("time")
        refuse_order_ids(ids["user"], [columns[at] for at in rivals], occasions, kept.rows)
    if roles.unnamed and len(ids["user"].labels) == len(kept.rows):
        _refuse_one_row_each(table, ids["user"], options)
    if roles.has_words_for_ratings:
        unclear = table.sample[2].matching(r"\d.{0,9}" if table.names[2] else ".+")
        unclear &= unclear.mean() > 0.2
        table.sample[2].refuse(unclear, "{} is not a rating", "--rating none to ignore the column")
    if roles.is_rating_guessed:
        users, items = (column.codes[kept.rows] for column in ids.values())
        refuse_non_ratings(
            cells["rating"].keep(kept.rows), positions["rating"], users, items, options
        )

    found = Observations(ids["user"], ids["item"], time_problem=roles.time_problem)
    for role in cells.keys() & {"rating", "count"}:
        is_count = role == "count" and options.feedback != "explicit"
        found.kind = "count" if is_count or options.feedback == "counts" else "rating"
        is_filtered = found.read_values(cells[role], kept, is_filtered, options)
    if is_filtered.any():
        found.filtered = _observed(
            Observations(found.users, found.items), cells, is_filtered, options
        )
    found = replace(_observed(found, cells, kept.rows, options), dropped=kept.dropped)
    if found.times is not None and not is_excerpt:
        refuse_stray_times(cells["time"].keep(kept.rows), found.times)
    return found


def _observed(
    found: Observations, cells: dict[str, Column], rows: Mask, options: ReadOptions
) -> Observations:
    """With the ids and the times of some rows."""
    users, items = (checked_ids(cells[role].keep(rows)) for role in ("user", "item"))
    found = replace(found, users=users, items=items)
    if "time" not in cells:
        return found
    try:
        times = read_times(cells["time"].keep(rows), options)
        if "time of day" in cells:
            clocks = cells["time of day"].keep(rows)
            times = times + clock_seconds(clocks)
            clocks.refuse(np.isnan(times), "{} is not a time of day", "--time")
    except OptionNeeded as error:
        return replace(found, time_problem=str(error))
    return replace(found, times=times)


def _tests_ratings(table: RawTable, roles: Roles, position: int, test: RowTest) -> bool:
    """Whether a condition is on ratings, even if they are then ignored."""
    is_third = position == 2 and not table.has_header and test.sign in (">", ">=")
    is_rating = position == roles.positions.get("rating") or is_named(
        table.names[position], "rating"
    )
    return is_rating or (is_third and position in roles.unnamed)


def _refuse_line_ids(table: RawTable, roles: Roles, items: Column) -> None:
    """No item repeats: shops also call an order's line an item."""
    for at in roles.spare(table):
        other = table.sample[at]
        is_rival = is_named(other.name, "item") or plain(other.name) == "name"
        if is_rival and 1 < len(other.labels) < 0.9 * len(other):
            problem, keep = "{} may number the rows, as no value repeats", items.flag("item")
            items.refuse(~items.is_blank, problem, other.flag("item"), f"{keep} to keep it")


def _refuse_one_row_each(table: RawTable, users: Column, options: ReadOptions) -> None:
    """No user repeats: the table may be a matrix, or its first column may number the rows."""
    if named("user", table.names):
        if not (named("item", table.names) or options.item):
            raise OptionNeeded("each user has one row", "--layout wide", "--item")
    elif not options.user and len(users) >= ENOUGH_ROWS:
        problem = "{} may number the rows, as no value repeats"
        users.refuse(~users.is_blank, problem, "--user and --item")
