"""One file's rows, in its own order: ids, values and times."""

import operator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Array, Mask
from cfmeta.datasets.buffers import matches, to_arrow
from cfmeta.datasets.columns.guesses import ENOUGH_ROWS, guess_role
from cfmeta.datasets.columns.ids import NULL_LIKE, Coded, checked_ids
from cfmeta.datasets.columns.numbers import read_numbers, to_number
from cfmeta.datasets.columns.roles import Roles, find_column, find_roles
from cfmeta.datasets.columns.times import look_like_dates, read_times
from cfmeta.datasets.names import named
from cfmeta.datasets.options import CONDITION, ReadOptions
from cfmeta.datasets.table import Column, Table
from cfmeta.errors import InputError

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_TOTAL = r"((grand|sub)[ -]?)?totals?:?|sum:?|summe:?|gesamt(summe|ergebnis)?:?"
_VALUES_SHOWN = 5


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
    mixed_events: str | None = None
    """Which kinds of event, such as purchases and returns, are counted alike."""
    columns: dict[str, str] = field(default_factory=dict)
    """The column behind each role."""
    positions: dict[str, int] = field(default_factory=dict)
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


class Selection:
    """The rows still kept, and why the others went."""

    def __init__(self, size: int) -> None:
        self.rows = np.ones(size, np.bool_)
        self.dropped: dict[str, int] = {}

    def drop(self, rows: Mask, reason: str) -> None:
        if count := int(rows.any() and np.count_nonzero(rows & self.rows)):
            self.rows &= ~rows
            self.dropped[reason] = self.dropped.get(reason, 0) + count
            if not self.rows.any():
                raise InputError(f"no rows are left after dropping those {reason}")

    def drop_empty(self, column: Column, rows: Mask, what: str, options: ReadOptions) -> None:
        if not options.drop_incomplete and rows.any():
            column.refuse(
                rows & self.rows, f"no {what} ({{}}); set --drop-incomplete to drop such rows"
            )
        self.drop(rows, f"with no {what}")


def read_long(table: Table, options: ReadOptions, *, ids_only: bool = False) -> Observations:
    """Read a table that has one interaction in each row."""
    roles = find_roles(table, options)
    if ids_only:
        roles = Roles({role: roles.positions[role] for role in ("user", "item")})
    positions = roles.positions
    conditions = [match.groups() for text in options.where if (match := CONDITION.fullmatch(text))]
    tested = [find_column(table, name) for name, _, _ in conditions]
    events = [] if ids_only or "rating" in positions else named("event", table.names)
    events = [at for at in events if at not in (*positions.values(), *tested)]
    columns = table.columns([*positions.values(), *roles.unnamed, *tested, *events])
    sides = {role: columns[positions[role]] for role in ("user", "item")}
    ids = {role: Coded.of(column) for role, column in sides.items()}

    kept = Selection(len(ids["user"].codes))
    kept.drop(_empty_rows(ids["user"].matching(""), list(columns.values())), "that are empty")
    if table.has_header and not any(column.name.isdecimal() for column in sides.values()):
        is_header = [
            ids[role].among([sides[role].name, "\ufeff" + sides[role].name]) for role in ids
        ]
        if is_header[0].any():
            kept.drop(is_header[0] & is_header[1], "that repeat the header")
    _drop_totals(sides, ids, kept, options)
    for position, (name, sign, wanted) in zip(tested, conditions, strict=True):
        meets = _meets(columns[position], sign, wanted, kept.rows, options)
        if sign == "=" and not (meets & kept.rows).any():
            held = _listed(_commonest(columns[position], kept.rows))
            raise InputError(f"no rows are left by {name}={wanted}; the column holds {held}")
        kept.drop(~meets, f"that fail {name}{sign}{wanted}")
    for role, column in sides.items():
        kept.drop_empty(column, ids[role].matching(""), role, options)
        if getattr(options, role) is None and (is_null := ids[role].matching(NULL_LIKE)).any():
            is_null &= kept.rows
            if 2 * np.count_nonzero(is_null) > np.count_nonzero(kept.rows):
                column.refuse(is_null, f"most rows have {{}}; set --{role} or --where")

    names_only_user = named("user", table.names) and not named("item", table.names)
    is_row_each = len(ids["user"].labels) == len(kept.rows)
    if roles.unnamed and names_only_user and is_row_each and not options.item:
        raise InputError("each user has one row; set --layout wide, or --item")
    is_by_position = not (options.user or named("user", table.names))
    if roles.unnamed and is_by_position and is_row_each and len(kept.rows) >= ENOUGH_ROWS:
        problem = "{} may number the rows, as no value repeats; set --user and --item"
        sides["user"].refuse(kept.rows, problem)
    for position in roles.unnamed:
        if position not in tested:
            pairs = (ids["user"].codes[kept.rows], ids["item"].codes[kept.rows])
            guess_role(columns[position].keep(kept.rows), position, pairs, roles, options)
    found = Observations(ids["user"], ids["item"], details=table.details)
    found.time_problem, found.is_rating_guessed = roles.time_problem, roles.is_rating_guessed
    for kind in ("rating", "count"):
        if kind in positions:
            is_count = kind == "count" and options.feedback != "explicit"
            found.kind = "count" if is_count or options.feedback == "counts" else "rating"
            found.values = read_values(columns[positions[kind]], found.kind, kept, options)
            if kind == "rating" and not options.rating and look_like_dates(found.values):
                problem = "{} looks like a time; set --rating"
                columns[positions[kind]].refuse(kept.rows, problem)
    if "time" in positions:
        try:
            found.times = read_times(columns[positions["time"]].keep(kept.rows), options)
        except InputError as error:
            found.time_problem = str(error)
    found.users, found.items = (checked_ids(sides[role], ids[role], kept.rows) for role in ids)
    found.columns = {role: table.label(position) for role, position in positions.items()}
    spare = (at for at in range(len(table.names)) if at not in positions.values())
    found.unused = [table.label(position) for position in spare]
    found.positions, found.dropped = positions, kept.dropped
    for column in (columns[at] for at in events if not pa.types.is_nested(columns[at].cells.type)):
        if len(kinds := _commonest(column, kept.rows)) > 1:
            found.mixed_events = f"{column.name!r} holds {_listed(kinds)}"
    return found


def _commonest(column: Column, rows: Mask) -> list[str]:
    """The commonest values of some rows, in any case: one more than `_listed` shows."""
    coded = Coded.of(column)
    counts = np.bincount(coded.codes[rows])
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    texts = coded.texts.take(to_arrow(order[: _VALUES_SHOWN + 1])).to_pylist()
    return list(dict.fromkeys((text or "").lower() for text in texts))


def _listed(values: list[str]) -> str:
    shown = ", ".join(f"{value!r:.40}" for value in values[:_VALUES_SHOWN])
    return shown + " and more" * (len(values) > _VALUES_SHOWN)


def read_values(column: Column, kind: str, kept: Selection, options: ReadOptions) -> Array:
    """The ratings or counts of the rows that stay, after dropping those that have none."""
    values = read_numbers(column, options.decimal, compact=True)
    if options.missing:
        kept.drop(_equals(column, options.missing, options), "marked as missing")
    if not np.isfinite([values.min(), values.max()]).all():
        kept.drop_empty(column, np.isnan(values), kind, options)
        problem = f"{{}} is not a {kind}; set --missing or --{kind}"
        column.refuse(np.isinf(values) & kept.rows, problem)
    if kind == "count":
        column.refuse((values < 0) & kept.rows, "the count {} is negative; set --where or --rating")
        kept.drop(values == 0, "with a count of 0")
    return values if kept.rows.all() else values[kept.rows]


def _drop_totals(
    sides: dict[str, Column], ids: dict[str, Coded], kept: Selection, options: ReadOptions
) -> None:
    """A spreadsheet's last row of sums is no interaction."""
    last = len(kept.rows) - 1 - int(kept.rows[-1000:][::-1].argmax())
    cells = {role: side.texts.slice(side.codes[last], 1) for role, side in ids.items()}
    for role, other in (("user", "item"), ("item", "user")):
        if not matches(cells[role], _TOTAL)[0]:
            continue
        is_last = np.arange(len(kept.rows)) == last
        is_new = {
            name: np.count_nonzero(side.codes == side.codes[last]) == 1
            for name, side in ids.items()
        }
        if is_new[role] and matches(cells[other], f"{NULL_LIKE}|")[0]:
            kept.drop(is_last, "of totals")
        elif all(is_new.values()) and not (getattr(options, role) or options.where):
            problem = f"{{}} looks like a row of totals; remove it, or set --{role} to keep it"
            sides[role].refuse(is_last, problem)


def _empty_rows(candidates: Mask, columns: list[Column]) -> Mask:
    if not candidates.any():
        return candidates
    empty = candidates.copy()
    for column in columns:
        if empty.any():
            empty[empty] = Coded.of(column.keep(empty.copy())).matching("")
    return empty


def _meets(column: Column, sign: str, wanted: str, rows: Mask, options: ReadOptions) -> Mask:
    if sign not in _COMPARISONS:
        return _equals(column, tuple(wanted.split("|")), options) ^ (sign == "!=")
    bound = to_number(wanted)
    if np.isnan(bound):
        raise InputError(f"--where can compare only with a number, not {wanted!r}")
    numbers = read_numbers(column, options.decimal)
    column.refuse(np.isinf(numbers) & rows, "{} is not a number, as --where needs")
    meets: Mask = _COMPARISONS[sign](numbers, bound)
    return meets


def _equals(column: Column, wanted: tuple[str, ...], options: ReadOptions) -> Mask:
    """Equal as text in any case, or as numbers, so that 99 finds 99.0."""
    coded = Coded.of(column)
    equal = coded.among([text.strip() for text in wanted])
    if numbers := [number for number in map(to_number, wanted) if np.isfinite(number)]:
        equal |= np.isin(read_numbers(column, options.decimal, coded), numbers)
    return equal
