"""Deciding which column holds what: by option, else by name, else by position and content."""

from dataclasses import dataclass, field, replace

import numpy as np

from cfmeta.datasets.column import Column, listed
from cfmeta.datasets.load.table import RawTable
from cfmeta.datasets.naming.time_columns import find_clock, find_time, follows, holds_times
from cfmeta.datasets.numbers import read_numbers
from cfmeta.datasets.options import ReadOptions, RowTest
from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.datasets.scale import ENOUGH_ROWS
from cfmeta.datasets.times import holds_dates
from cfmeta.datasets.words import is_named, named, plain
from cfmeta.errors import InputError
from cfmeta.registry import unknown_name

MAX_UNNAMED_WIDTH = 4

_NOT_IDS = ("other", "rating", "count", "time")


@dataclass
class Roles:
    positions: dict[str, int] = field(default_factory=dict)
    """Of `user` and `item`, and perhaps of `rating` or `count`, `time` and `time of day`."""
    unnamed: list[int] = field(default_factory=list)
    """The third and fourth columns, if only their values can tell what they are."""
    tested: list[int] = field(default_factory=list)
    """The column of each condition in `where`."""
    time_problem: str | None = None
    is_rating_guessed: bool = False
    has_words_for_ratings: bool = False
    """Whether the third column holds text, where ratings would be looked for."""

    @property
    def has_value(self) -> bool:
        return bool({"rating", "count"} & self.positions.keys())

    def spare(self, table: RawTable) -> list[int]:
        return [at for at in range(len(table.names)) if at not in self.positions.values()]


def find_column(names: list[str], name: str) -> int:
    for same in (str.strip, plain):
        found = [at for at, other in enumerate(names) if other and same(other) == same(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"several columns are called {name!r}; give a position")
    if name.isdecimal():
        if not 1 <= int(name) <= len(names):
            raise InputError(f"no column {name}; positions run from 1 to {len(names)}")
        return int(name) - 1
    if not any(names):
        raise OptionNeeded(f"no header names a column {name!r}", "a position", "--header")
    raise unknown_name("column", name, names)


def has_column(table: RawTable, name: str) -> bool:
    try:
        find_column(table.names, name)
    except InputError:
        return False
    return True


def find_id_roles(table: RawTable, options: ReadOptions) -> Roles:
    """The user and the item, and whatever else the options name."""
    if len(table.names) < 2:
        raise InputError("a table needs a column of users and a column of items")
    if options.user == "line" and "line" not in table.names:
        raise InputError("--user line needs --layout wide or adjacency")
    roles = Roles()
    for role in ("user", "item", "rating", "count", "time"):
        if (name := getattr(options, role)) not in (None, "none"):
            roles.positions[role] = find_column(table.names, name)
    if len(set(roles.positions.values())) < len(roles.positions):
        raise InputError("one column is given two roles")
    for find in (_by_name, _by_position):
        for role in ("user", "item"):
            if role not in roles.positions:
                find(table, roles, role)
    return roles


def find_roles(table: RawTable, options: ReadOptions) -> Roles:
    """All the roles. A column that `where` tests gets none by its position."""
    names = [RowTest.parse(text).name for text in options.where]
    tested = [find_column(table.names, name) for name in names]
    roles = replace(find_id_roles(table, options), tested=tested)
    values = {"implicit": (), "log": ("count",), "counts": ("count", "rating")}
    for role in values.get(options.feedback or "", ("rating", "count")):
        if not (roles.has_value or getattr(options, role)):
            _by_name(table, roles, role)
    if not options.time:
        ids = [table.sample[roles.positions[role]] for role in ("user", "item")]
        try:
            if (time := find_time(table, roles.spare(table), ids, options)) is not None:
                roles.positions["time"] = time
                if (clock := find_clock(table, time, roles.spare(table))) is not None:
                    roles.positions["time of day"] = clock
        except OptionNeeded as error:
            roles.time_problem = str(error)
    if len(order := data_columns(table)) <= MAX_UNNAMED_WIDTH:
        known = positions_named(table, "label", "event", "outcome", "aside", *_NOT_IDS)
        roles.unnamed = [at for at in order[2:] if at not in (*roles.positions.values(), *known)]
    for position in roles.unnamed:
        if position not in tested and not holds_dates(table.sample[position]):
            _by_values(table, position, roles, options)
    if not (options.rating or options.feedback) and len(order) > MAX_UNNAMED_WIDTH:
        _doubt_rating(table, roles)
    return roles


def _doubt_rating(table: RawTable, roles: Roles) -> None:
    """A table joined from several may hold the item's average, and the rating by another name."""
    users, items = (table.sample[roles.positions[role]] for role in ("user", "item"))
    varied = [at for at, column in enumerate(table.sample) if len(column.labels) > 1]
    others = [
        table.sample[at]
        for at in positions_named(table, "rating", "other_rating")
        if at in varied and at in roles.spare(table) and at not in roles.tested
        if not is_named(table.names[at], "summary")
        if not any(follows(table.sample[at], side) for side in (users, items))
        if table.sample[at].matching(r"\d\d?([.,]\d+)?").mean() > 0.5
    ]
    advice = [*(column.flag("rating") for column in others[:2]), "--rating none"]
    if (at := roles.positions.get("rating")) in varied and follows(table.sample[at], items):
        own = table.sample[at]
        problem = f"each item always has the same {own.name!r:.60}, like an average"
        raise OptionNeeded(problem, *advice, f"{own.flag('rating')} to keep it")
    if others and not roles.has_value:
        raise OptionNeeded(f"{others[0].name!r:.60} may be the rating", *advice)


def data_columns(table: RawTable) -> list[int]:
    """The positions, without a leading column of row numbers."""
    order = list(range(len(table.names)))
    if table.has_header and len(order) > 2 and is_named(table.names[0], "index"):
        could_be_user = plain(table.names[0]) == "id" and not positions_named(table, "user", "link")
        return order if could_be_user else order[1:]
    return order


def positions_named(table: RawTable, *roles: str) -> list[int]:
    return [at for at, name in enumerate(table.names) if is_named(name, *roles)]


def _by_name(table: RawTable, roles: Roles, role: str) -> None:
    spare = [at for at in roles.spare(table) if is_named(table.names[at], role)]
    spare = [at for at in spare if role != "item" or not holds_dates(table.sample[at])]
    found = [spare[at] for at in named(role, [table.names[at] for at in spare])]
    if len(found) > 1:
        rivals = " and ".join(repr(table.names[position]) for position in found[:4])
        raise OptionNeeded(f"{rivals} could each be the {role}", f"--{role}")
    if found:
        roles.positions[role] = found[0]


def _by_position(table: RawTable, roles: Roles, role: str) -> None:
    order = data_columns(table)
    if len(order) <= MAX_UNNAMED_WIDTH:
        starts_with_id = plain(table.names[order[0]]) == "id" and len(order) > 2
        is_unclear = starts_with_id and not is_named(table.names[1], "item")
        # Dates are no ids, and a column that is named as the time is not in the way either.
        order = [at for at in order if not holds_dates(table.sample[at])]
        order = [at for at in order if at != roles.positions.get("time")][:2]
        free = [at for at in order[:: 1 if role == "user" else -1] if at in roles.spare(table)]
        # Beside an id that is named further right, either of the first two could be the other.
        is_unclear |= len(free) > 1 and any(
            is_named(table.names[at], "user", "item") for at in roles.positions.values()
        )
        if free and not is_unclear and not is_named(table.names[free[0]], "amount", *_NOT_IDS):
            _refuse_unix_times(table, table.sample[free[0]], role)
            roles.positions[role] = free[0]
            return
    if not table.has_header:
        problem = f"{table.place(0)}: {len(table.names)} columns and no header"
        raise OptionNeeded(problem, "--user and --item", "--layout if a line holds one user")
    problem = f"none of {listed(table.names, 40)} names the {role}"
    raise OptionNeeded(problem, f"--{role}", "--layout if a line holds one user")


def _refuse_unix_times(table: RawTable, column: Column, role: str) -> None:
    """Long numbers may be ids too, unless another column already holds the times."""
    is_varied = len(column.labels) > max(ENOUGH_ROWS, len(column) / 2) and len(table.names) > 2
    if is_varied and [each for each in table.sample if holds_times(each)] == [column]:
        problem = f"{{}} may be a time, and not the {role}"
        column.refuse(~column.is_blank, problem, "--user and --item")


def _by_values(table: RawTable, position: int, roles: Roles, options: ReadOptions) -> None:
    """Give the third or fourth column the role that its values allow."""
    column, is_nameless = table.sample[position], not table.names[position]
    wants_time = not (options.time or "time" in roles.positions or roles.time_problem)
    wants_value = not (roles.has_value or options.rating or options.feedback in ("implicit", "log"))
    numbers = read_numbers(column, options.decimal or ".")
    is_number = np.isfinite(numbers) | column.matching(r"[-+−]?[\d.,]*\d(e[-+]?\d+)?")
    if holds_times(column, 1980, 2100) or column.matching(r".*\d:\d\d.*").mean() > 0.5:
        if wants_time:
            roles.positions["time"] = position
    elif 2 * is_number.sum() < (~np.isnan(numbers)).sum() or not is_number.any():
        roles.has_words_for_ratings |= wants_value and position == 2
    elif wants_value:
        roles.positions["count" if options.feedback == "counts" else "rating"] = position
        roles.is_rating_guessed = options.feedback is None
    elif wants_time and is_nameless and position == 3 and not (np.floor(numbers) < numbers).any():
        roles.positions["time"] = position
