"""Refusing rows that must not count like the rest: other kinds of event, returns, and guests."""

import re
import shlex

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Mask
from cfmeta.datasets.columns.guesses import ENOUGH_ROWS
from cfmeta.datasets.columns.ids import NULL_LIKE, Coded
from cfmeta.datasets.columns.numbers import is_numeric, read_numbers
from cfmeta.datasets.columns.roles import Roles, positions_named
from cfmeta.datasets.columns.selection import commonest, listed
from cfmeta.datasets.names import named, plain
from cfmeta.datasets.options import CONDITION
from cfmeta.datasets.table import Column, Table

_TELLING = ("event", "status", "count", "money")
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
_BUYING = re.compile(r".*(purchase|buy|bought|transaction|order|sale|kauf).*")
_NO = re.compile(r"0(\.0)?|false|f|no?|nein|")
_NEGATIVE = r"\D{0,4}[-−(]\D{0,4}[\d.,]*[1-9].*|[\d.,]*[.,]\d\d-\D{0,4}"
_NOBODY = rf"{NULL_LIKE}|\(?(guest|gast|anonymous|anon|unknown|blank|not set|walk.?in)\)?"
_GUEST_FACTOR = 10


def telling_columns(table: Table, roles: Roles) -> list[int]:
    """The spare columns that may tell kinds of rows apart. Ratings speak for themselves."""
    if "rating" in roles.positions:
        return []
    found = set(positions_named(table, *_TELLING)) | set(roles.unnamed)
    if not table.has_header and len(table.names) <= _WIDEST_NAMELESS:
        found = set(range(len(table.names)))
    return sorted(found - {*roles.positions.values(), *positions_named(table, "aside")})


def is_moot(condition: str, table: Table) -> bool:
    """Whether a condition picks a kind of row, in a table that has no column of such kinds."""
    name = CONDITION.split(condition)[1]
    roles = [role for role in _TELLING if named(role, [name])]
    return bool(roles) and table.has_header and not positions_named(table, *roles)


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
    if len(kinds) == 1:
        return
    undoing = [kind for kind in kinds if _UNDOING.fullmatch(kind)]
    n_doing = sum(bool(_DOING.fullmatch(kind)) for kind in kinds[:_MOST_KINDS])
    if (is_event and len(kinds) <= _MOST_KINDS) or n_doing > 1 or undoing == kinds:
        kept = _likeliest_meant(column.name, kinds)
        is_odd, test = ~coded.among([kept]), f"={kept}"
    elif undoing:  # The others, such as shipped and delivered, all count.
        is_odd, test = coded.among(undoing), f"!={'|'.join(undoing)}"
    else:
        return
    column.refuse(
        rows & is_odd,
        f"{{}} is one of several kinds of event ({listed(kinds)}); say which count,"
        f" as in {column.condition(test)}",
    )


def refuse_placeholders(
    column: Column, ids: Coded, role: str, rows: Mask, *, rated: Coded | None, can_vouch: bool
) -> None:
    """Refuse an id that stands for everyone unknown, such as NULL, guest or the customer 0.

    Args:
        rated: Each row's item, if the rows are ratings.
        can_vouch: Whether naming the column would end this check, as any condition on it does.
    """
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
        text, is_theirs = ids.texts[code].as_py(), (ids.codes == code) & rows
        if text == "0" and rated and len(np.unique(rated.codes[is_theirs])) == counts[code]:
            return  # A crowd would rate some item twice. This is the keenest user, numbered first.
        keep = (
            f"--{role} {shlex.quote(column.option_name)}" if can_vouch else column.condition("!=")
        )
        column.refuse(
            is_theirs,
            f"{{}} has {counts[code]:,} rows, so it may stand for every unknown {role}; set"
            f" {column.condition('!=' + text)}, or {keep} to keep it",
        )


def _likeliest_meant(name: str, kinds: list[str]) -> str:
    """People paste the example, and the commonest kind is often the view or the non-click."""
    wants_no = bool(_UNDOING.search(plain(name)))
    return min(
        kinds,
        key=lambda kind: (
            bool(_UNDOING.search(kind)),
            bool(_NO.fullmatch(kind)) != wants_no,
            not _BUYING.fullmatch(kind),
        ),
    )


def _refuse_negatives(column: Column, rows: Mask) -> None:
    if is_numeric(column.cells.type):
        is_negative = read_numbers(column, None) < 0
    else:
        is_negative = Coded.of(column).matching(_NEGATIVE)
    if (rows & ~is_negative).any():  # In a bank's export, every purchase is negative.
        problem = f"{{}} is negative, as in a return; set {column.condition('>=0')}"
        column.refuse(is_negative & rows, problem)
