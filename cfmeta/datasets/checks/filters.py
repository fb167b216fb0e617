"""Which of a table's rows are interactions, and why the others are not."""

import operator
import re
from typing import Any

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Mask
from cfmeta.datasets.column import Column, listed
from cfmeta.datasets.numbers import read_amounts, read_numbers, to_number
from cfmeta.datasets.options import ReadOptions, RowTest
from cfmeta.datasets.times import DAY, read_times, times_with_gaps
from cfmeta.datasets.words import CELLS, reads_as
from cfmeta.errors import InputError

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_ISO_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d(?P<clock>[T ]\d\d:\d\d.*)?")


class KeptRows:
    """The rows still kept, and how many went for each reason."""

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
            column.refuse(rows & self.rows, f"no {what} ({{}})", "--drop-incomplete")
        self.drop(rows, f"with no {what}")


def apply_test(test: RowTest, column: Column, kept: KeptRows, options: ReadOptions) -> None:
    name, sign, wanted = test
    if sign in _COMPARISONS:
        meets = _compare(column, _COMPARISONS[sign], wanted, kept.rows, options)
    else:
        meets = equals(column, tuple(wanted.split("|")), options)
        if _ISO_DATE.fullmatch(wanted) and not (meets & kept.rows).any():
            meets = _compare(column, operator.eq, wanted, kept.rows, options)
        meets ^= sign == "!="
    if sign == "=" and not (meets & kept.rows).any():
        held = listed(column.commonest(kept.rows))
        raise InputError(f"no rows are left by {name}={wanted}; the column holds {held}")
    kept.drop(~meets, f"that fail {name}{sign}{wanted}")


def _compare(column: Column, compare: Any, wanted: str, rows: Mask, options: ReadOptions) -> Mask:
    column, meets = column.keep(rows), np.zeros(len(rows), np.bool_)
    if date := _ISO_DATE.fullmatch(wanted):
        [bound] = read_times(Column.of("where", pa.array([wanted]), lambda _: "--where"), options)
        values = times_with_gaps(column, options)
        is_wrong = np.isnan(values) & ~column.matching(CELLS["null_like"] + "|")
        is_wrong |= not (np.abs(values) > 1e7).any()  # Numbers that merely order the rows.
        column.refuse(is_wrong, "{} is not a date, as --where needs")
        values = values if date["clock"] else values // DAY * DAY  # A date is its whole day.
    elif np.isnan(bound := to_number(wanted)):
        raise InputError(
            f"--where compares with a number or a date like 2024-01-31, not {wanted!r}"
        )
    else:
        values = read_amounts(column, options.decimal)
        column.refuse(np.isinf(values), "{} is not a number, as --where needs")
    meets[rows] = compare(values, bound)
    return meets


def equals(column: Column, wanted: tuple[str, ...], options: ReadOptions) -> Mask:
    """Equal as text in any case, or as numbers, so that 99 finds 99.0."""
    equal = column.among([text.strip() for text in wanted])
    if numbers := [number for number in map(to_number, wanted) if np.isfinite(number)]:
        equal |= np.isin(read_numbers(column, options.decimal), numbers)
    return equal


def drop_decoration(
    ids: dict[str, Column], columns: list[Column], kept: KeptRows, options: ReadOptions
) -> None:
    """Drop empty rows, repeats of the header, and a spreadsheet's last row of sums."""
    is_empty = ids["user"].is_blank.copy()
    for column in columns:
        if is_empty.any():
            is_empty[is_empty] = column.keep(is_empty.copy()).is_blank
    kept.drop(is_empty, "that are empty")
    is_header = kept.rows
    for column in (ids["item"], ids["user"]):
        if is_header.any():
            names = [] if column.name.isdecimal() else [column.name, "\ufeff" + column.name]
            is_header = is_header & column.among(names)
    kept.drop(is_header, "that repeat the header")

    last = len(kept.rows) - 1 - int(kept.rows[-1000:][::-1].argmax())
    is_last = np.zeros(len(kept.rows), np.bool_)
    is_last[last] = True
    if not any(column.text(last) for column in ids.values()):  # Its caption is in another column.
        kept.drop(is_last, "of totals")
    for role, other in (("user", "item"), ("item", "user")):
        if reads_as("total", ids[role].text(last)):
            has_none = ids[other].matching(CELLS["null_like"] + "|")
            # Every sheet or part has its own.
            is_total = ids[role].codes == ids[role].codes[last]
            if has_none[is_total].all():
                kept.drop(is_total, "of totals")
            elif not (getattr(options, role) or options.where) and all(
                np.count_nonzero(side.codes == side.codes[last]) == 1 for side in ids.values()
            ):
                problem = "{} looks like a row of totals"
                drop = ids[role].flag("where", f"!={ids[role].text(last)}")
                ids[role].refuse(is_last, problem, drop, f"--{role} to keep it")
