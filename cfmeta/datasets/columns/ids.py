"""Ids: the same text whatever the format, and codes that follow their sorted order."""

from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.arrays import Array, Codes, Mask
from cfmeta.datasets.buffers import (
    look_up,
    matches,
    occurring,
    to_arrow,
    to_floats,
    to_mask,
    to_numpy,
    view,
)
from cfmeta.datasets.table import Column
from cfmeta.errors import InputError

NULL_LIKE = r"na|n/a|#n/a|<na>|nan|nat|null|\(null\)|none|nil|undefined|\\n|\?|-"

_DAMAGED_IDS = {
    r"\d([.,]\d{1,16})?e\+\d\d": "the id {} has lost digits; export the column as text",
    r"(?s).*[\r\n].*": "the id {} has an unclosed quote",
}


@dataclass(frozen=True)
class Coded:
    """A column as its labels, which may repeat or go unused, and each row's label."""

    labels: pa.Array
    """Trimmed text, or integers."""
    codes: Codes

    @classmethod
    def of(cls, column: Column) -> "Coded":
        cells = column.cells
        if pa.types.is_dictionary(cells.type):
            labels = cells.chunks[0].dictionary
            if not cells.null_count and all(chunk.dictionary == labels for chunk in cells.chunks):
                return cls._of_dictionary(cells)
            cells = cells.cast(cells.type.value_type)
        if pa.types.is_nested(cells.type):
            raise InputError(f"{column.name!r} holds lists; save one interaction a row")
        if isinstance(cells.type, pa.BaseExtensionType) or cells.type == pa.binary(16):
            texts = [None if cell is None else _hex(cell) for cell in cells.to_pylist()]
            cells = pa.chunked_array([texts], pa.string())
        return cls._of_dictionary(cells.dictionary_encode(null_encoding="encode"))

    @classmethod
    def _of_dictionary(cls, cells: pa.ChunkedArray) -> "Coded":
        codes = pa.chunked_array([chunk.indices for chunk in cells.chunks]).cast(pa.int32())
        return cls(_as_labels(cells.chunks[-1].dictionary), view(codes))

    @property
    def texts(self) -> pa.Array:
        return self.labels.cast(pa.string())

    def matching(self, pattern: str) -> Mask:
        """The rows whose label is text that matches a pattern."""
        if pa.types.is_integer(self.labels.type):
            return np.zeros(len(self.codes), np.bool_)
        return self.spread(matches(self.labels, pattern))

    def among(self, texts: Sequence[str]) -> Mask:
        found = np.zeros(len(self.labels), np.bool_)
        for text in texts:
            pattern = "".join(f"\\x{{{ord(letter):x}}}" for letter in normalize("NFC", text))
            if not pa.types.is_integer(self.labels.type) or text.lstrip("-").isdecimal():
                found |= matches(_composed(self.texts), pattern)
        return self.spread(found)

    def spread(self, labels: Mask) -> Mask:
        """The rows of some labels."""
        return look_up(labels, self.codes) if labels.any() else np.zeros(len(self.codes), np.bool_)

    def take(self, rows: Array) -> "Coded":
        return Coded(self.labels, self.codes[rows])


def checked_ids(column: Column, ids: Coded, rows: Mask) -> Coded:
    """The ids of some rows, as they were before a program took them for numbers."""
    if not pa.types.is_integer(ids.labels.type):
        for pattern, problem in _DAMAGED_IDS.items():
            if (damaged := matches(ids.labels, pattern)).any():
                column.refuse(ids.spread(damaged) & rows, problem)
    ids = ids if rows.all() else ids.take(rows)
    if pa.types.is_integer(ids.labels.type):
        return ids
    # pandas writes 1 as 1.0 once a column has had a gap; NumPy writes 1.000000000000000000e+00.
    is_float = matches(ids.labels, r"-?\d{1,15}\.0+|\d\.\d{18}e\+(0\d|1[0-4])")
    if is_float.any() and is_float[ids.codes].all():
        whole = to_floats(ids.labels.filter(to_arrow(is_float))).astype(np.int64)
        return Coded(to_arrow(whole), (np.cumsum(is_float, dtype=np.int32) - 1)[ids.codes])
    return ids


def shared_codes(columns: Sequence[Coded], *, sort: bool = True) -> tuple[pa.Array, list[Codes]]:
    """The distinct ids in use, and each column's codes among them.

    Args:
        sort: Order the ids, integers first and by value, and return new arrays.
    """
    is_used = [occurring(column.codes, len(column.labels)) for column in columns]
    are_integers = all(column.labels.type == pa.int64() for column in columns)
    parts = [
        (column.labels if are_integers else column.texts).filter(to_arrow(used))
        for column, used in zip(columns, is_used, strict=True)
    ]
    spellings = pa.concat_arrays(parts)
    encoded = (spellings if are_integers else _composed(spellings)).dictionary_encode()
    distinct, found = encoded.dictionary, to_numpy(encoded.indices)
    order = np.arange(len(distinct))
    if sort:
        order = np.argsort(to_numpy(distinct)) if are_integers else _text_order(distinct)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    recoded = np.split(ranks[found], np.cumsum([len(part) for part in parts]))
    codes = []
    for column, used, new in zip(columns, is_used, recoded, strict=False):
        by_label = np.zeros(len(used), np.int32)
        by_label[used] = new
        is_same = not sort and (by_label == np.arange(len(used))).all()
        codes.append(column.codes if is_same else look_up(by_label, column.codes))
    first_spelling = np.flatnonzero(np.diff(np.maximum.accumulate(found), prepend=-1))
    return spellings.take(to_arrow(first_spelling[order])).cast(pa.string()), codes


def find_ids(texts: pa.Array, ids: pa.Array) -> pa.Array:
    """The position of each text among some ids, or null."""
    return pc.index_in(_composed(texts), value_set=_composed(ids))


def _composed(texts: pa.Array) -> pa.Array:
    """The form in which ids are compared, since macOS writes ë as two characters."""
    return texts if to_mask(pc.string_is_ascii(texts)).all() else pc.utf8_normalize(texts, "NFC")


def _text_order(texts: pa.Array) -> Array:
    is_integer = matches(texts, r"-?\d{1,300}")
    order = to_numpy(pc.sort_indices(texts)).astype(np.int64)
    if not is_integer.any():
        return order
    values = np.full(len(texts), np.inf)
    values[is_integer] = to_floats(texts.filter(to_arrow(is_integer)))
    return order[np.argsort(values[order], kind="stable")]


def _as_labels(distinct: pa.Array) -> pa.Array:
    kind = distinct.type
    if pa.types.is_integer(kind) and not distinct.null_count:
        # Text ids sort by their value as floats, and large integers must tie as they do.
        is_small = np.abs(to_floats(distinct)).max() < 2**53
        return distinct.cast(pa.int64() if is_small else pa.string())
    if pa.types.is_floating(kind):
        numbers = to_floats(distinct)
        exact = 2.0 ** (24 if kind == pa.float32() else 53)
        is_whole = (np.abs(numbers) <= exact) & (numbers == np.round(numbers))
        wholes = to_arrow(np.where(is_whole, numbers, 0).astype(np.int64)).cast(pa.string())
        others = distinct.cast(pa.string())
        if (is_lossy := np.isfinite(numbers) & (np.abs(numbers) > exact)).any():
            rounded = pa.array([f"{number:.15e}" for number in numbers])
            others = pc.if_else(to_arrow(is_lossy), rounded, others)
        distinct = pc.if_else(to_arrow(is_whole), wholes, others)
        if np.isnan(numbers).any():
            distinct = pc.if_else(to_arrow(np.isnan(numbers)), "", distinct)
    texts = pc.utf8_trim_whitespace(distinct.cast(pa.string()))
    return texts.fill_null("") if texts.null_count else texts


def _hex(cell: object) -> str:
    return cell.hex() if isinstance(cell, bytes) else str(cell)
