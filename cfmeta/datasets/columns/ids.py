"""Ids: the same text whatever the format, and codes that follow their sorted order."""

import re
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
from cfmeta.datasets.ids import composed
from cfmeta.datasets.table import ASSUMED_ENCODING, NESTED, Column
from cfmeta.errors import InputError

NULL_LIKE = r"na|n/a|#n/a|<na>|nan|nat|null|\(null\)|none|nil|undefined|\\n|\?|-"

_WHOLE_FLOAT = r"-?\d{1,15}\.0+|\d\.\d{18}e\+(0\d|1[0-4])"
_DAMAGED_IDS = {
    r"\d([.,]\d{1,16})?e\+\d\d": "the id {} has lost digits; export the column as text",
    r"(?s).*[\r\n\x00].*": "the id {} has an unclosed quote, or the file is damaged",
    re.escape(NESTED): "{} is a list or a mapping; save one interaction a row",
}
# What Windows-1252 makes of other encodings, and Western words seldom hold.
_MISREAD_UTF8 = r".*([ÂÃ][\xa1-\xbf]|Ã[^\x00-\x7f\pL]|â€).*"
_MISREAD_LETTERS = (
    r"(?-i).*([^\x00-\x7f]{4}|[À-ÿ]{3}"  # Other scripts.
    r"|\p{Ll}[ŠŒŽŸÀ-Þ]|\pL[ŠŽŸšž]\p{Ll}|\pL[‚ƒ„†‡ˆ‰‹‘˜¡¢£¤§¿¹¾]|\pL[^\x00-\x7f\pL’´·\xa0]\p{Ll}"
    r"|[ìù]\p{Ll}|ø[áíé]).*"  # Mac Roman and DOS above; Czech here.
)
_MISREAD_TURKISH = r"(?-i).*\pL[ýþð].*"


@dataclass(frozen=True)
class Coded:
    """A column as its distinct labels, which may go unused, and each row's label."""

    labels: pa.Array
    """Trimmed text, or integers."""
    codes: Codes

    @classmethod
    def of(cls, column: Column) -> "Coded":
        cells = column.cells
        if pa.types.is_dictionary(cells.type):
            return cls._of_dictionary(cells)
        if pa.types.is_nested(cells.type):
            raise InputError(f"{column.name!r} holds lists; save one interaction a row")
        if isinstance(cells.type, pa.BaseExtensionType) or cells.type == pa.binary(16):
            texts = [None if cell is None else _hex(cell) for cell in cells.to_pylist()]
            cells = pa.chunked_array([texts], pa.string())
        if pa.types.is_signed_integer(cells.type) and not cells.null_count and len(cells):
            numbers = view(cells)
            if numbers.min() >= 0 and (size := int(numbers.max()) + 1) <= len(numbers):
                is_used = occurring(numbers, size)  # Small numbers need no hash table.
                codes = look_up(np.cumsum(is_used, dtype=np.int32) - 1, numbers)
                return cls(to_arrow(np.flatnonzero(is_used)), codes)
        return cls._of_dictionary(cells.dictionary_encode(null_encoding="encode"))

    @classmethod
    def _of_dictionary(cls, cells: pa.ChunkedArray) -> "Coded":
        codes = pa.chunked_array([chunk.indices for chunk in cells.chunks]).cast(pa.int32())
        labels = _as_labels(cells.chunks[-1].dictionary)
        if pa.types.is_integer(labels.type) or labels.equals(cells.chunks[-1].dictionary):
            return cls(labels, view(codes))
        return cls.merging(labels, view(codes))

    @classmethod
    def merging(cls, labels: pa.Array, codes: Codes) -> "Coded":
        """From labels that may repeat."""
        distinct = labels.dictionary_encode()
        return cls(distinct.dictionary, look_up(to_numpy(distinct.indices), codes))

    @property
    def texts(self) -> pa.Array:
        return self.labels.cast(pa.string())

    def matching(self, pattern: str) -> Mask:
        """The rows whose label is text that matches a pattern."""
        if pa.types.is_integer(self.labels.type):
            return np.zeros(len(self.codes), np.bool_)
        return self.spread(matches(self.labels, pattern))

    def among(self, texts: Sequence[str]) -> Mask:
        """The rows whose label is one of some texts, in any case."""
        spelt = ("".join(f"\\x{{{ord(c):x}}}" for c in normalize("NFC", text)) for text in texts)
        return self.spread(matches(composed(self.texts), "|".join(spelt)))

    def spread(self, labels: Mask) -> Mask:
        """The rows of some labels."""
        return look_up(labels, self.codes) if labels.any() else np.zeros(len(self.codes), np.bool_)

    def take(self, rows: Array) -> "Coded":
        """The rows picked by a mask or by their positions."""
        is_all = rows.dtype == np.bool_ and rows.all()
        return self if is_all else Coded(self.labels, self.codes[rows])


def checked_ids(column: Column, ids: Coded, rows: Mask) -> Coded:
    """The ids of some rows, as they were before a program took them for numbers."""
    if not pa.types.is_integer(ids.labels.type):
        for pattern, problem in _DAMAGED_IDS.items():
            if (damaged := matches(ids.labels, pattern)).any():
                column.refuse(ids.spread(damaged) & rows, problem)
        if column.encoding == ASSUMED_ENCODING:
            problem = "the id {} looks garbled; set --encoding, such as mac_roman, cp1250 or cp1252"
            column.refuse(ids.spread(_garbled(ids.labels)) & rows, problem)
    ids = ids.take(rows)
    if pa.types.is_integer(ids.labels.type):
        return ids
    # pandas writes 1 as 1.0 once a column has had a gap; NumPy writes 1.000000000000000000e+00.
    if not matches(ids.labels.slice(ids.codes[0], 1), _WHOLE_FLOAT)[0]:
        return ids
    is_float = matches(ids.labels, _WHOLE_FLOAT)
    if is_float[ids.codes].all():
        whole = to_floats(ids.labels.filter(to_arrow(is_float))).astype(np.int64)
        return Coded.merging(to_arrow(whole), (np.cumsum(is_float, dtype=np.int32) - 1)[ids.codes])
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
    distinct = spellings if are_integers else composed(spellings)
    found = np.arange(len(distinct))
    if len(columns) > 1 or distinct is not spellings:
        encoded = distinct.dictionary_encode()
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


def _garbled(texts: pa.Array) -> Mask:
    """One odd id among many sound ones is no sign of a wrong encoding."""
    is_odd = matches(texts, _MISREAD_LETTERS)
    # Icelandic and Faroese have those letters too, but beside vowels that Turkish lacks.
    has_eth = matches(texts, ".*[þð].*")
    if 5 * (has_eth & matches(texts, ".*[áíóúæø].*")).sum() <= has_eth.sum():
        is_odd |= matches(texts, _MISREAD_TURKISH)
    is_odd &= 5 * is_odd.sum() > (~to_mask(pc.string_is_ascii(texts))).sum()
    return is_odd | matches(texts, f"(?-i){_MISREAD_UTF8}")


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
