"""Which of a table's rows are interactions, and why the others are not."""

import operator

import numpy as np

from cfmeta.arrays import Mask
from cfmeta.datasets.buffers import matches, to_arrow
from cfmeta.datasets.columns.ids import NULL_LIKE, Coded
from cfmeta.datasets.columns.numbers import read_amounts, read_numbers, to_number
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.table import Column
from cfmeta.errors import InputError

TOTAL = r"((grand|sub)[ -]?)?totals?:?|sum:?|summe:?|gesamt(summe|ergebnis)?:?"

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_VALUES_SHOWN = 5


class Selection:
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
        if not options.drop_incomplete and rows.any():
            column.refuse(
                rows & self.rows, f"no {what} ({{}}); set --drop-incomplete to drop such rows"
            )
        self.drop(rows, f"with no {what}")


def drop_decoration(
    sides: dict[str, Column],
    ids: dict[str, Coded],
    columns: list[Column],
    kept: Selection,
    options: ReadOptions,
) -> None:
    """Drop empty rows, repeats of the header, and a spreadsheet's last row of sums."""
    is_empty = ids["user"].matching("")
    for column in columns:
        if is_empty.any():
            is_empty[is_empty] = Coded.of(column.keep(is_empty.copy())).matching("")
    kept.drop(is_empty, "that are empty")
    if not any(column.name.isdecimal() for column in sides.values()):
        is_header = kept.rows
        for role in ("item", "user"):
            if is_header.any():
                name = sides[role].name
                is_header = is_header & ids[role].among([name, "\ufeff" + name])
        kept.drop(is_header, "that repeat the header")
    _drop_totals(sides, ids, kept, options)


def apply_condition(
    column: Column, condition: tuple[str, ...], kept: Selection, options: ReadOptions
) -> None:
    name, sign, wanted = condition
    if sign in _COMPARISONS:
        bound = to_number(wanted)
        if np.isnan(bound):
            raise InputError(f"--where can compare only with a number, not {wanted!r}")
        numbers = read_amounts(column, options.decimal)
        column.refuse(np.isinf(numbers) & kept.rows, "{} is not a number, as --where needs")
        meets = _COMPARISONS[sign](numbers, bound)
    else:
        meets = equals(column, tuple(wanted.split("|")), options) ^ (sign == "!=")
    if sign == "=" and not (meets & kept.rows).any():
        held = listed(commonest(Coded.of(column), kept.rows))
        raise InputError(f"no rows are left by {name}={wanted}; the column holds {held}")
    kept.drop(~meets, f"that fail {name}{sign}{wanted}")


def equals(column: Column, wanted: tuple[str, ...], options: ReadOptions) -> Mask:
    """Equal as text in any case, or as numbers, so that 99 finds 99.0."""
    coded = Coded.of(column)
    equal = coded.among([text.strip() for text in wanted])
    if numbers := [number for number in map(to_number, wanted) if np.isfinite(number)]:
        equal |= np.isin(read_numbers(column, options.decimal, coded), numbers)
    return equal


def commonest(coded: Coded, rows: Mask, limit: int = 100) -> list[str]:
    """The commonest values of some rows, in lower case."""
    counts = np.bincount(coded.codes[rows])
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    texts = coded.texts.take(to_arrow(order[:limit])).to_pylist()
    return list(dict.fromkeys(text.lower() for text in texts))


def listed(values: list[str]) -> str:
    shown = ", ".join(f"{value!r:.40}" for value in values[:_VALUES_SHOWN])
    return shown + " and more" * (len(values) > _VALUES_SHOWN)


def _drop_totals(
    sides: dict[str, Column], ids: dict[str, Coded], kept: Selection, options: ReadOptions
) -> None:
    last = len(kept.rows) - 1 - int(kept.rows[-1000:][::-1].argmax())
    is_last = np.zeros(len(kept.rows), np.bool_)
    is_last[last] = True
    cells = {role: side.texts.slice(side.codes[last], 1) for role, side in ids.items()}
    if all(matches(cell, "")[0] for cell in cells.values()):  # Its caption is in another column.
        kept.drop(is_last, "of totals")
    for role, other in (("user", "item"), ("item", "user")):
        if not matches(cells[role], TOTAL)[0]:
            continue
        is_new = {
            name: np.count_nonzero(side.codes == side.codes[last]) == 1
            for name, side in ids.items()
        }
        if is_new[role] and matches(cells[other], f"{NULL_LIKE}|")[0]:
            kept.drop(is_last, "of totals")
        elif all(is_new.values()) and not (getattr(options, role) or options.where):
            problem = f"{{}} looks like a row of totals; remove it, or set --{role} to keep it"
            sides[role].refuse(is_last, problem)
