"""Refusing rows that must not count like the rest: other kinds of event, non-events, returns."""

import re
from collections.abc import Iterator

import numpy as np

from cfmeta.arrays import Mask
from cfmeta.datasets.column import Column, listed
from cfmeta.datasets.ids import matches
from cfmeta.datasets.load.table import RawTable
from cfmeta.datasets.naming.roles import Roles, positions_named
from cfmeta.datasets.naming.time_columns import follows
from cfmeta.datasets.numbers import is_numeric, read_numbers
from cfmeta.datasets.options import RowTest
from cfmeta.datasets.words import CELLS, is_named, plain, reads_as

_FLAGS = ("outcome", "liking")
_TELLING = ("event", "status", "count", "money", "undone", "returned", "refunded", *_FLAGS)
_MOST_KINDS = 20
_WIDEST_NAMELESS = 8
_NEGATIVE = r"\D{0,4}[-−(]\D{0,4}[\d.,]*[1-9].*|[\d.,]*[.,]\d\d-\D{0,4}"


def telling_columns(table: RawTable, roles: Roles) -> tuple[list[int], list[int]]:
    """The spare columns that may tell kinds of rows apart, and those that may hold an outcome."""
    tested = roles.tested
    if "rating" in roles.positions:  # Ratings speak for themselves.
        return [at for at in positions_named(table, "deleted") if at not in tested], []
    flags = {*positions_named(table, *_FLAGS), *_tied_to_engagement(table)}
    found = set(positions_named(table, *_TELLING)) | set(roles.unnamed)
    found |= {at for at, column in enumerate(table.sample) if _speaks_of_events(column)}
    if not table.has_header and len(table.names) <= _WIDEST_NAMELESS:
        found = set(range(len(table.names)))
    taken = {*roles.positions.values(), *tested, *positions_named(table, "aside")}
    for at in positions_named(table, "coded"):
        if _holds_codes(column := table.sample[at]):  # An item's type is no kind of event.
            ids = (table.sample[roles.positions[role]] for role in ("user", "item"))
            (taken if any(follows(column, side) for side in ids) else found).add(at)
    if any(at in flags or is_named(table.names[at], "event") for at in tested):
        taken |= flags  # The user has said which rows are events. A click need not be liked too.
    if any(is_named(table.names[at], "status") for at in tested):
        taken |= {*positions_named(table, "refunded")}  # What is left was refunded only in part.
    return sorted((found | flags) - taken), sorted(flags - taken)


def _speaks_of_events(column: Column) -> bool:
    """Whether the words give a status or a kind of event away, whatever the column's name."""
    return len(column.labels) <= _MOST_KINDS and bool(
        matches(column.texts, CELLS["reversal"]).any()
        or matches(column.texts, "{undoing}|{doing}".format(**CELLS)).mean() > 0.5
    )


def _holds_codes(column: Column) -> bool:
    return len(column.labels) <= _MOST_KINDS and bool(column.matching(r"-?\d*").all())


def _tied_to_engagement(table: RawTable) -> Iterator[int]:
    """Whatever its name, a flag that says no just where no time was spent is an outcome."""
    for spent in positions_named(table, "engagement"):
        is_idle = table.sample[spent].matching(CELLS["no"])
        for at, column in enumerate(table.sample):
            is_flag = is_idle.sum() >= 10 and _is_yes_or_no(column)
            if is_flag and np.array_equal(column.matching(CELLS["no"]), is_idle):
                yield at


def is_moot(condition: str, table: RawTable) -> bool:
    """Whether a condition picks a kind of row, in a table that has no column of such kinds."""
    roles = [role for role in _TELLING if is_named(RowTest.parse(condition).name, role)]
    return bool(roles) and table.has_header and not positions_named(table, *roles)


def require_one_kind(columns: list[Column], flags: list[Column], rows: Mask) -> None:
    """Refuse views among purchases, refunds among sales, or what was shown but not clicked."""
    for column in columns:
        if is_named(column.name, "returned", "refunded"):
            continue
        if is_named(column.name, "count", "money"):
            _refuse_negatives(column, rows)
        elif not (column in flags and _is_yes_or_no(column.keep(rows))):
            _refuse_mixture(column, rows)
    _refuse_non_events([column.keep(rows) for column in flags])
    for column in columns:
        if is_named(column.name, "undone", "returned", "refunded"):
            is_no = column.matching(CELLS["no"])
            if is_no[rows].mean() > (0.5 if is_named(column.name, "returned") else 0):
                test = "=" + "|".join(column.commonest(is_no & rows))
                column.refuse(~is_no & rows, "{} undoes the row", column.flag("where", test))


def _is_yes_or_no(column: Column) -> bool:
    return len(column.labels) < 9 and bool(column.matching("{yes}|{no}".format(**CELLS)).all())


def _refuse_non_events(flags: list[Column]) -> None:
    """Of several outcomes, such as a click and a purchase, the commonest is the event."""
    answers = [(flag, flag.matching(CELLS["yes"])) for flag in flags if _is_yes_or_no(flag)]
    if not answers:
        return
    flag, is_yes = max(answers, key=lambda answer: int(answer[1].sum()))
    if is_yes.any():
        yeses, everything = ("|".join(flag.commonest(r)) for r in (is_yes, is_yes | ~is_yes))
        flag.refuse(
            ~is_yes,
            "{} may say that the event did not take place",
            flag.flag("where", f"={yeses}"),
            flag.flag("where", f"={everything}") + " if every row is an event",
        )


def _refuse_mixture(column: Column, rows: Mask) -> None:
    is_coded = is_named(column.name, "coded") and _holds_codes(column)
    is_event = is_coded or is_named(column.name, "event")
    # Elsewhere only words can tell, and not numbers, ids, times or free text.
    is_wordy = not is_numeric(column.labels.type) and len(column.labels) <= 1000
    if not (is_event or (is_wordy and column.matching("{undoing}|{doing}".format(**CELLS)).any())):
        return
    kinds = column.commonest(rows)
    if len(kinds) == 1:
        return
    undoing = [kind for kind in kinds if reads_as("undoing", kind)]
    n_doing = sum(reads_as("doing", kind) for kind in kinds[:_MOST_KINDS])
    is_few = len(kinds) <= _MOST_KINDS or n_doing
    if (is_event and is_few) or n_doing > 1 or undoing == kinds:
        kept = _likeliest_meant(column.name, kinds)
        is_odd, test = ~column.among([kept]), f"={kept}"
    elif undoing:  # The others, such as shipped and delivered, all count.
        is_odd, test = column.among(undoing), f"!={'|'.join(undoing)}"
    else:
        return
    problem = f"{{}} is one of several kinds of event ({listed(kinds)})"
    column.refuse(rows & is_odd, problem, column.flag("where", test), "another --where")


def _likeliest_meant(name: str, kinds: list[str]) -> str:
    """People paste the example, and the commonest kind is often the view or the non-click."""
    wants_no = bool(re.search(CELLS["undoing"], plain(name)))
    return min(
        kinds,
        key=lambda kind: (
            bool(re.search(CELLS["undoing"], kind)),
            reads_as("no", kind) != wants_no,
            not reads_as("buying", kind),
        ),
    )


def _refuse_negatives(column: Column, rows: Mask) -> None:
    if is_numeric(column.labels.type):
        is_negative = np.less(read_numbers(column, None), 0)
    else:
        is_negative = column.matching(_NEGATIVE)
    if (rows & ~is_negative).any():  # In a bank's export, every purchase is negative.
        problem = "{} is negative, as in a return"
        column.refuse(is_negative & rows, problem, column.flag("where", ">=0"))
