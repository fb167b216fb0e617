"""Ids as text: the same whatever the format, with codes that follow their sorted order."""

from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.arrays import Codes, Indices, Mask

_EMAIL = r"[^@\s]+@[^@\s]+\.[a-z]{2,}"


def matches(texts: pa.Array, pattern: str) -> Mask:
    """Which texts match a regular expression from start to end, in any case."""
    return np.array(pc.match_substring_regex(texts, f"^(?:{pattern})$", ignore_case=True))


def as_text(cells: pa.Array) -> pa.Array:
    """Trimmed text, which is empty for a null. Whole numbers are spelt as integers."""
    if pa.types.is_floating(cells.type):
        numbers = np.asarray(cells, np.float64)
        exact = 2.0 ** (24 if cells.type == pa.float32() else 53)
        is_whole = (np.abs(numbers) <= exact) & (numbers == np.round(numbers))
        wholes = pa.array(np.where(is_whole, numbers, 0).astype(np.int64)).cast(pa.string())
        cells = pc.if_else(np.isnan(numbers), "", cells.cast(pa.string()))
        cells = pc.if_else(is_whole, wholes, cells)
        if (is_lossy := np.isfinite(numbers) & (np.abs(numbers) > exact)).any():
            cells = pc.if_else(is_lossy, pa.array([f"{each:.15e}" for each in numbers]), cells)
    elif pa.types.is_decimal(cells.type):
        cells = pc.replace_substring_regex(cells.cast(pa.string()), r"^0E-\d+$", "0")
        cells = pc.replace_substring_regex(cells, r"\.0+$|(\.\d*[1-9])0+$", r"\1")
    return pc.utf8_trim_whitespace(cells.cast(pa.string())).fill_null("")


def shared_codes(files: Sequence[pa.Array], *, sort: bool = True) -> tuple[pa.Array, list[Codes]]:
    """All the ids of some files, integers first and by value, and where each file's are."""
    spellings = pa.concat_arrays(files)
    distinct, found = composed(spellings), np.arange(len(spellings))
    if len(files) > 1 or distinct is not spellings:
        encoded = distinct.dictionary_encode()
        distinct, found = encoded.dictionary, encoded.indices.to_numpy()
    order = _order(distinct) if sort else np.arange(len(distinct))
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    first_spelling = np.flatnonzero(np.diff(np.maximum.accumulate(found), prepend=-1))
    ends = np.cumsum([len(ids) for ids in files[:-1]], dtype=np.int64)
    return spellings.take(first_spelling[order]), np.split(ranks[found], ends)


def _order(ids: pa.Array) -> Indices:
    values = pc.if_else(matches(ids, r"-?\d{1,300}"), ids, "inf").cast(pa.float64())
    keys = pa.table({"value": values, "text": ids})
    return np.asarray(pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]))


def find_ids(texts: pa.Array, ids: pa.Array) -> pa.Array:
    """The position of each text (or integer) among some ids, or null."""
    return pc.index_in(composed(texts.cast(pa.string())), value_set=composed(ids.cast(pa.string())))


def composed(texts: pa.Array) -> pa.Array:
    """The form in which ids are compared: an email has no case, and macOS splits ë in two."""
    if pc.any(pc.match_substring(texts, "@")).as_py():
        texts = pc.if_else(matches(texts, _EMAIL), pc.utf8_lower(texts), texts)
    is_accented = pc.invert(pc.string_is_ascii(texts))
    if not pc.any(is_accented).as_py():
        return texts
    # Before pyarrow 26, utf8_normalize gives NFD when it is asked for NFC.
    accented = [normalize("NFC", text) for text in texts.filter(is_accented).to_pylist()]
    return pc.replace_with_mask(
        texts, pa.array(np.asarray(is_accented)), pa.array(accented, texts.type)
    )


def id_type(ids: pa.Array, stored: pa.DataType | None = None) -> pa.DataType:
    """An integer type if it spells every id as it is, unless the file stored them as text."""
    if stored == pa.string():
        return stored
    is_integer = stored is not None and pa.types.is_integer(stored)
    for kind in (stored, pa.int64()) if is_integer else (pa.int64(),):
        try:
            if all(part.cast(kind).cast(pa.string()).equals(part) for part in (ids[:20], ids)):
                return kind
        except pa.ArrowInvalid:
            continue
    return pa.string()
