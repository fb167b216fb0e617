"""Refusing rows that must not count like the rest: other kinds of event, returns, and guests."""

import re

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Mask
from cfmeta.datasets.columns.guesses import ENOUGH_ROWS
from cfmeta.datasets.columns.ids import NULL_LIKE, Coded
from cfmeta.datasets.columns.numbers import is_numeric, read_numbers
from cfmeta.datasets.columns.roles import Roles, positions_named
from cfmeta.datasets.columns.selection import commonest, listed
from cfmeta.datasets.names import named
from cfmeta.datasets.table import Column, Table

_MOST_KINDS = 20
_WIDEST_NAMELESS = 8
_UNDOING = re.compile(
    r"((partial|fully|order|item|sales?|wc)(ly)?[\W_]?)?(refund|return|cancell?|remove|delete"
    r"|dislike|unlike|unfollow|thumbs?.?down|skip|skipp|void|fail|reject|chargeback|credit.?note"
    r"|retoure|storn(o|iert)|gutschrift)(e?d|s|ation)?([\W_]?from.*)?"
)
_DOING = re.compile(
    r"((page|product|item|detail)[\W_]?)?(view|click|pv|impression|(add.*)?(cart|basket|wishlist)"
    r"|fav(ou?rite)?|purchase|buy|bought|transaction|checkout|like|share|play)(e?d|s|[\W_]?item)?"
)
_NOBODY = rf"{NULL_LIKE}|\(?(guest|gast|anonymous|anon|unknown|blank|not set|walk.?in)\)?"
_GUEST_FACTOR = 10


def telling_columns(table: Table, roles: Roles) -> list[int]:
    """The spare columns that may tell kinds of rows apart. Ratings speak for themselves."""
    if "rating" in roles.positions:
        return []
    found = set(positions_named(table, "event", "status", "count", "money")) | set(roles.unnamed)
    if not table.has_header and len(table.names) <= _WIDEST_NAMELESS:
        found = set(range(len(table.names)))
    return sorted(found - set(roles.positions.values()))


def require_one_kind(column: Column, rows: Mask) -> None:
    """Refuse views among purchases, or refunds among sales."""
    kind = column.cells.type
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return
    if named("count", [column.name]) or named("money", [column.name]):
        _refuse_negatives(column, rows)
        return
    is_event = bool(named("event", [column.name]))
    if not is_event and (is_numeric(kind) or len(column.cells[:10_000].unique()) > 1000):
        return  # Only words can tell, and these are numbers, ids, times or free text.
    coded = Coded.of(column)
    if not (is_event or coded.matching(f"{_UNDOING.pattern}|{_DOING.pattern}").any()):
        return
    kinds = commonest(coded, rows)
    is_mixed = (
        (is_event and len(kinds) <= _MOST_KINDS)
        or any(map(_UNDOING.fullmatch, kinds))
        or sum(bool(_DOING.fullmatch(kind)) for kind in kinds[:_MOST_KINDS]) > 1
    )
    if len(kinds) > 1 and is_mixed:
        kept = next((kind for kind in kinds if not _UNDOING.fullmatch(kind)), kinds[0])
        column.refuse(
            rows & ~coded.among([kept]),
            f"{{}} is one of several kinds of event ({listed(kinds)}); name those that count,"
            f" as in {column.condition('=' + kept)}",
        )


def refuse_placeholders(column: Column, ids: Coded, role: str, rows: Mask) -> None:
    """Refuse an id that stands for everyone unknown, such as NULL, guest or the customer 0."""
    is_null = ids.matching(_NOBODY)
    if is_null.any() and 2 * np.count_nonzero(is_null & rows) > np.count_nonzero(rows):
        column.refuse(is_null & rows, f"most rows have {{}}; set --{role} or --where")
    if role == "user":  # Item 0 may well be a hit.
        is_null |= ids.among(["0", "-1"])
    is_null &= rows
    if np.count_nonzero(is_null) < max(ENOUGH_ROWS, len(rows) / 1000):
        return
    counts, others = (
        np.bincount(ids.codes[part], minlength=1) for part in (is_null, rows & ~is_null)
    )
    if counts.max() > _GUEST_FACTOR * others.max():
        code = int(counts.argmax())
        column.refuse(
            (ids.codes == code) & rows,
            f"{{}} has {counts[code]:,} rows, so it may stand for every unknown {role}; set"
            f" {column.condition('!=' + ids.texts[code].as_py())}, or --{role} to keep it",
        )


def _refuse_negatives(column: Column, rows: Mask) -> None:
    if is_numeric(column.cells.type):
        is_negative = read_numbers(column, None) < 0
    else:
        is_negative = Coded.of(column).matching(r"\D{0,4}[-−(]\D{0,4}[\d.,]*[1-9].*")
    if (rows & ~is_negative).any():  # In a bank's export, every purchase is negative.
        problem = f"{{}} is negative, as in a return; set {column.condition('>=0')}"
        column.refuse(is_negative & rows, problem)
