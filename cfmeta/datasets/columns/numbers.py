"""Numbers as people write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.arrays import Array
from cfmeta.datasets.buffers import look_up, matches, to_arrow, to_floats, view
from cfmeta.datasets.columns.ids import NULL_LIKE, Coded
from cfmeta.datasets.names import named
from cfmeta.datasets.table import Column

_SPACING = "[ '’\u00a0\u202f]"
_SPELLINGS = {
    mark: rf"[-+−]?((\d+|[1-9]\d{{0,2}}(([{group}]|{_SPACING})\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"(e[-+]?\d+)?"
    for mark, group in (".,", ",.")
}
_CURRENCY = r"[A-Z]{3}|[A-Z]{0,2}\p{Sc}|kr\.?|zł|Kč|[\s\xa0]"


def is_numeric(kind: pa.DataType) -> bool:
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    return any(check(kind) for check in checks)


def to_number(text: str) -> float:
    """An option's value, or NaN."""
    try:
        return float(text)
    except ValueError:
        return np.nan


def read_numbers(
    column: Column, decimal: str | None, coded: Coded | None = None, *, compact: bool = False
) -> Array:
    """Each cell's value: NaN where it is empty, and infinity where it is not a number.

    Args:
        compact: Allow a read-only array, of a type narrower than float64 where that is exact.
    """
    is_small = column.cells.type in (pa.int8(), pa.int16(), pa.int32())
    if compact and is_small and not column.cells.null_count:
        return view(column.cells)
    if is_numeric(column.cells.type):
        numbers = to_floats(column.cells)
        # The float32 nearest to 4.1 stands for 4.1, as it does in a text file.
        if column.cells.type != pa.float32() or (numbers * 4 == np.rint(numbers * 4)).all():
            return numbers
    coded = coded or Coded.of(column)
    texts = coded.texts
    if column.cells.type == pa.float32() or pa.types.is_decimal(column.cells.type):
        decimal = "."
    mark = decimal or _decimal_mark(column, coded)
    is_number = matches(texts, _SPELLINGS[mark])
    digits = texts.filter(to_arrow(is_number))
    for old, new in (
        (rf"^\+|{_SPACING}|[{',' if mark == '.' else '.'}]", ""),
        (",", "."),
        ("−", "-"),
    ):
        digits = pc.replace_substring_regex(digits, old, new)
    values = np.where(matches(texts, f"{NULL_LIKE}|"), np.nan, np.inf)
    values[is_number] = to_floats(digits)
    values[matches(texts, "true")], values[matches(texts, "false")] = 1, 0
    if compact and np.array_equal(values, values.clip(-1e9, 1e9).astype(np.float32)):
        values = values.astype(np.float32)
    return look_up(values, coded.codes)


def read_amounts(column: Column, decimal: str | None) -> Array:
    """`read_numbers` for money, which may have a currency and an accountant's minus."""
    if not named("money", [column.name]) or is_numeric(column.cells.type):
        return read_numbers(column, decimal)
    coded = Coded.of(column)
    texts = coded.texts
    for old, new in ((_CURRENCY, ""), (r"^\((.*)\)$", r"-\1"), (r"^(.*\d)-$", r"-\1")):
        texts = pc.replace_substring_regex(texts, old, new)
    return read_numbers(column, decimal, Coded(texts, coded.codes))


def _decimal_mark(column: Column, coded: Coded) -> str:
    texts = coded.texts
    point, comma = (matches(texts, _SPELLINGS[mark]) for mark in ".,")
    if (point != comma).any():
        return "." if point.sum() >= comma.sum() else ","
    # 1.234 is a fraction unless it is a count, or stands among numbers like 567.
    may_be_large = named("count", [column.name]) or matches(texts, r"\d{3}").any()
    unclear = point & matches(texts, r".*[.,].*" if may_be_large else r".*,.*")
    column.refuse(coded.spread(unclear), "{} may be a fraction or thousands; set --decimal")
    return "."
