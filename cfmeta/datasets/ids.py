"""Ids as text: when two are the same, and which type they had."""

from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc


def find_ids(texts: pa.Array, ids: pa.Array) -> pa.Array:
    """The position of each text (or integer) among some ids, or null."""
    return pc.index_in(composed(texts.cast(pa.string())), value_set=composed(ids.cast(pa.string())))


def composed(texts: pa.Array) -> pa.Array:
    """The form in which ids are compared, since macOS writes ë as two characters."""
    is_accented = pc.invert(pc.string_is_ascii(texts))
    if not pc.any(is_accented).as_py():
        return texts
    # Before pyarrow 26, utf8_normalize gives NFD when it is asked for NFC.
    accented = [normalize("NFC", text) for text in texts.filter(is_accented).to_pylist()]
    return pc.replace_with_mask(texts, is_accented, pa.array(accented, texts.type))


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
