"""One file's rows, in its own order: ids, values and times."""

import operator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Floats, Mask
from cfmeta.datasets.ids import NULL_LIKE, Coded, checked_ids
from cfmeta.datasets.names import named
from cfmeta.datasets.numbers import read_numbers
from cfmeta.datasets.options import CONDITION, ReadOptions
from cfmeta.datasets.roles import Roles, find_column, find_roles
from cfmeta.datasets.table import Column, Table
from cfmeta.datasets.times import look_like_dates, read_times
from cfmeta.errors import InputError

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_MAX_UNNAMED_RATING = 10


@dataclass
class Observations:
    users: Coded
    items: Coded
    values: Floats | None = None
    kind: Literal["rating", "count"] | None = None
    times: Floats | None = None
    time_problem: str | None = None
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
        if not options.drop_incomplete:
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
    columns = table.columns([*positions.values(), *roles.unnamed, *tested])
    sides = {role: columns[positions[role]] for role in ("user", "item")}
    ids = {role: Coded.of(column) for role, column in sides.items()}

    kept = Selection(len(ids["user"].codes))
    kept.drop(_empty_rows(ids["user"].matching(""), list(columns.values())), "that are empty")
    if table.has_header and not any(column.name.isdecimal() for column in sides.values()):
        is_header = [
            ids[role].among([sides[role].name, "\ufeff" + sides[role].name]) for role in ids
        ]
        kept.drop(is_header[0] & is_header[1], "that repeat the header")
    for position, (name, sign, wanted) in zip(tested, conditions, strict=True):
        meets = _meets(columns[position], sign, wanted, kept.rows, options)
        kept.drop(~meets, f"that fail {name}{sign}{wanted}")
    for role, column in sides.items():
        kept.drop_empty(column, ids[role].matching(""), role, options)
        is_null = ids[role].matching(NULL_LIKE) & kept.rows
        if getattr(options, role) is None and 2 * np.count_nonzero(is_null) > np.count_nonzero(
            kept.rows
        ):
            column.refuse(is_null, f"most rows have {{}}; set --{role} or --where")

    names_only_user = named("user", table.names) and not named("item", table.names)
    is_row_each = len(ids["user"].labels) == len(kept.rows)
    if roles.unnamed and names_only_user and is_row_each and not options.item:
        raise InputError("each user has one row; set --layout wide, or --item")
    for position in roles.unnamed:
        if position not in tested:
            _guess_role(columns[position].keep(kept.rows), position, roles, options)
    found = Observations(ids["user"], ids["item"], details=table.details)
    found.time_problem = roles.time_problem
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
    return found


def read_values(column: Column, kind: str, kept: Selection, options: ReadOptions) -> Floats:
    """The ratings or counts of the rows that stay, after dropping those that have none."""
    values = read_numbers(column, options.decimal)
    if options.missing:
        kept.drop(_equals(column, options.missing, options), "marked as missing")
    kept.drop_empty(column, np.isnan(values), kind, options)
    column.refuse(np.isinf(values) & kept.rows, f"{{}} is not a {kind}; set --missing or --{kind}")
    if kind == "count":
        column.refuse((values < 0) & kept.rows, "the count {} is negative; set --where or --rating")
        kept.drop(values == 0, "with a count of 0")
    return values if kept.rows.all() else values[kept.rows]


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
    bound = _number(wanted)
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
    if numbers := [number for number in map(_number, wanted) if np.isfinite(number)]:
        equal |= np.isin(read_numbers(column, options.decimal, coded), numbers)
    return equal


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _guess_role(column: Column, position: int, roles: Roles, options: ReadOptions) -> None:
    """Give a column without a telling name the role that its values allow, or ask."""
    positions = roles.positions
    wants_time = not (options.time or "time" in positions or roles.time_problem)
    has_value = bool({"rating", "count"} & positions.keys())
    wants_value = not (has_value or options.rating or options.count)
    wants_value &= options.feedback not in ("implicit", "log")
    if not (wants_time or wants_value) or pa.types.is_nested(column.cells.type):
        return
    coded = Coded.of(column)
    numbers = read_numbers(column, options.decimal or ".", coded)
    is_date = coded.matching(r".*\d[-/.:] ?\d+[-/.:] ?\d.*|.*[a-z]{3}.*\b(19|20)\d\d\b.*")
    is_text = 2 * coded.matching(r"[-+−]?[\d.,]*\d(e[-+]?\d+)?").sum() < len(numbers) and (
        2 * np.isfinite(numbers).sum() < len(numbers)
    )
    is_nameless = column.name == f"column {position + 1}"
    if 2 * is_date.sum() > len(numbers) or (not is_text and _are_times(column, options)):
        if wants_time:
            positions["time"] = position
    elif is_text:
        if wants_value and position == 2:
            unclear = coded.matching(".+" if is_nameless else r"\d.{0,9}")
            column.refuse(unclear, "{} is not a rating; set --rating none to ignore the column")
    elif wants_value:
        if options.feedback is None:
            _require_rating_scale(column, position, coded, options)
        positions["count" if options.feedback == "counts" else "rating"] = position
    elif is_nameless and position == 3:
        positions["time"] = position


def _are_times(column: Column, options: ReadOptions) -> bool:
    try:
        return look_like_dates(read_times(column, options))
    except InputError:
        return False


def _require_rating_scale(
    column: Column, position: int, coded: Coded, options: ReadOptions
) -> None:
    numbers = read_numbers(column, options.decimal, coded)
    is_rated = np.isfinite(numbers) & ~np.isin(numbers, [*map(_number, options.missing)])
    unlikely = is_rated & (np.abs(numbers) > _MAX_UNNAMED_RATING)
    levels, sizes = np.unique(numbers[is_rated], return_counts=True)
    # Counts start at 1 and thin out; ratings almost never do.
    if len(levels) > 2 and levels[0] == 1 and 2 * sizes[0] > sizes.sum() > 0:
        unlikely |= is_rated & (numbers > 1) & (sizes[1] >= sizes[2:].max())
    number = position + 1
    column.refuse(
        unlikely,
        f"{{}} may be a rating, a count or an id; set --rating {number}, --count {number},"
        f" --time {number} or --rating none",
    )
