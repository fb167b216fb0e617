"""Deciding which column holds what: by option, else by name, else by position."""

from dataclasses import dataclass, field

from cfmeta.datasets.names import named, plain
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.table import Table
from cfmeta.errors import InputError
from cfmeta.registry import unknown_name

MAX_UNNAMED_WIDTH = 4

_NOT_IDS = ("other", "rating", "count", "time")


@dataclass
class Roles:
    positions: dict[str, int] = field(default_factory=dict)
    """Of `user` and `item`, and perhaps of `rating` or `count`, and of `time`."""
    unnamed: list[int] = field(default_factory=list)
    """The third and fourth columns, if only their values can tell what they are."""
    time_problem: str | None = None
    is_rating_guessed: bool = False


def find_column(table: Table, name: str) -> int:
    for same in (str.strip, plain):
        found = [at for at, other in enumerate(table.names) if other and same(other) == same(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"several columns are called {name!r}; give a position")
    if name.isdecimal():
        if not 1 <= int(name) <= len(table.names):
            raise InputError(f"no column {name}; positions run from 1 to {len(table.names)}")
        return int(name) - 1
    if not table.has_header:
        raise InputError(f"no header names a column {name!r}; give a position, or set --header")
    raise unknown_name("column", name, table.names)


def has_column(table: Table, name: str) -> bool:
    try:
        find_column(table, name)
    except InputError:
        return False
    return True


def find_roles(table: Table, options: ReadOptions) -> Roles:
    if len(table.names) < 2:
        raise InputError("a table needs a column of users and a column of items")
    if options.user == "line" and "line" not in table.names:
        raise InputError("--user line needs --layout wide or adjacency")
    chosen = {role: getattr(options, role) for role in ("user", "item", "rating", "count", "time")}
    roles = Roles(
        {
            role: find_column(table, name)
            for role, name in chosen.items()
            if name not in (None, "none")
        }
    )
    positions = roles.positions
    if len(set(positions.values())) < len(positions):
        raise InputError("one column is given two roles")
    open_roles = [role for role, name in chosen.items() if name is None]
    if options.feedback == "implicit" or {"rating", "count"} & positions.keys():
        open_roles = [role for role in open_roles if role not in ("rating", "count")]
    elif options.feedback in ("counts", "log"):
        open_roles.sort(key=lambda role: role == "rating")

    for role in open_roles:
        if role in ("rating", "count") and {"rating", "count"} & positions.keys():
            continue
        if role == "rating" and options.feedback == "log":
            continue
        found = named(role, [_free_name(table, roles, at) for at in range(len(table.names))])
        if len(found) == 1:
            positions[role] = found[0]
        elif found:
            rivals = " and ".join(repr(table.names[position]) for position in found[:4])
            problem = f"{rivals} could each be the {role}; choose with --{role}"
            if role != "time":
                raise InputError(problem)
            roles.time_problem = problem

    order = data_columns(table)
    for slot, role in enumerate(("user", "item")):
        if role not in positions:
            positions[role] = _by_position(table, roles, order, slot, role)
    if len(order) <= MAX_UNNAMED_WIDTH:
        known = positions_named(table, "label", "event", "aside", *_NOT_IDS)
        roles.unnamed = [at for at in order[2:] if at not in (*positions.values(), *known)]
    return roles


def data_columns(table: Table) -> list[int]:
    """The positions, without a leading column of row numbers."""
    order = list(range(len(table.names)))
    if table.has_header and len(order) > 2 and named("index", table.names[:1]):
        could_be_user = plain(table.names[0]) == "id" and not any(
            named(role, table.names) for role in ("user", "link")
        )
        if not could_be_user:
            return order[1:]
    return order


def _free_name(table: Table, roles: Roles, position: int) -> str:
    return "" if position in roles.positions.values() else table.names[position]


def positions_named(table: Table, *roles: str) -> list[int]:
    return [at for at, name in enumerate(table.names) if any(named(role, [name]) for role in roles)]


def _by_position(table: Table, roles: Roles, order: list[int], slot: int, role: str) -> int:
    free = [position for position in order[:2] if position not in roles.positions.values()]
    starts_with_id = plain(table.names[order[0]]) == "id" and not named("item", table.names[1:2])
    if free and len(order) <= MAX_UNNAMED_WIDTH and not (starts_with_id and len(order) > 2):
        position = order[slot] if len(order) > slot and order[slot] in free else free[0]
        if position not in positions_named(table, "amount", *_NOT_IDS):
            return position
    if not table.has_header:
        raise InputError(
            f"{table.place(0)}: {len(order)} columns and no header;"
            " set --user and --item, or --layout"
        )
    raise InputError(f"none of {table.names[:12]} names the {role}; set --{role} or --layout")
