"""Numbers as people write them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.arrays import Floats
from cfmeta.datasets.column import Column
from cfmeta.datasets.ids import matches
from cfmeta.datasets.words import CELLS, is_named

_SPACING = "[ '’\u00a0\u202f]"
_SPELLINGS = {
    mark: rf"[-+−]?((\d+|[1-9]\d{{0,2}}(([{group}]|{_SPACING})\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"(e[-+]?\d+)?"
    for mark, group in (".,", ",.")
}


def is_numeric(kind: pa.DataType) -> bool:
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return any(check(kind) for check in checks)


def to_number(text: str) -> float:
    """An option's value, or NaN."""
    try:
        return float(text)
    except ValueError:
        return np.nan


def read_numbers(column: Column, decimal: str | None) -> Floats:
    """Each cell's value: NaN where it is empty, and infinity where it is not a number."""
    labels = column.labels
    if is_numeric(labels.type):
        # The float32 nearest to 4.1 stands for 4.1, as it does in a text file.
        if labels.type == pa.float32() or pa.types.is_decimal(labels.type):
            labels = labels.cast(pa.string())
        return column.per_row(np.asarray(labels.cast(pa.float64(), safe=False)))
    texts = column.texts
    mark = decimal or _decimal_mark(column)
    is_number = matches(texts, _SPELLINGS[mark])
    digits, group = texts.filter(is_number), "," if mark == "." else "."
    for old, new in ((rf"^\+|{_SPACING}|[{group}]", ""), (",", "."), ("−", "-")):
        digits = pc.replace_substring_regex(digits, old, new)
    values = np.where(matches(texts, CELLS["null_like"] + "|"), np.nan, np.inf)
    values[is_number] = np.asarray(digits.cast(pa.float64()))
    values[matches(texts, "true")], values[matches(texts, "false")] = 1, 0
    return column.per_row(values)


def read_amounts(column: Column, decimal: str | None) -> Floats:
    """`read_numbers` for money, which may have a currency and an accountant's minus."""
    if is_named(column.name, "money") and not is_numeric(column.labels.type):
        texts = column.texts
        for old, new in ((CELLS["currency"], ""), (r"^\((.*)\)$", r"-\1"), (r"^(.*\d)-$", r"-\1")):
            texts = pc.replace_substring_regex(texts, old, new)
        column = replace(column, labels=texts)
    return read_numbers(column, decimal)


def _decimal_mark(column: Column) -> str:
    texts = column.texts
    point, comma = (matches(texts, _SPELLINGS[mark]) for mark in ".,")
    if (point != comma).any():
        return "." if point.sum() >= comma.sum() else ","
    # 1.234 is a fraction unless it is a count, or stands among numbers like 567.
    may_be_large = is_named(column.name, "count") or matches(texts, r"\d{3}").any()
    unclear = point & matches(texts, r".*[.,].*" if may_be_large else r".*,.*")
    column.refuse(column.spread(unclear), "{} may be a fraction or thousands", "--decimal")
    return "."
