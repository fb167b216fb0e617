"""JSON Lines, and JSON arrays of records."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from cfmeta.datasets.formats.content import MAX_LINE, Content
from cfmeta.datasets.formats.packing import pack
from cfmeta.datasets.table import Table, as_texts
from cfmeta.errors import InputError

_Records = Iterator[tuple[str, dict[str, Any]]]
"""Each record, after the place where the user finds it."""

_BATCH_RECORDS = 10_000
_ARROW_TYPES = {
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
}
_DELIMITER = re.compile(r"\s*([\[,\]]?)\s*")
_DECODER = json.JSONDecoder()


def json_table(content: Content, skip: int, details: dict[str, str]) -> Table:
    is_array = content.read(4096).decode("utf-8-sig", "ignore").lstrip().startswith("[")

    def records() -> _Records:
        return _array_records(content) if is_array else _line_records(content, skip)

    sample = [record for _, record in islice(records(), _BATCH_RECORDS)]
    names = list({key: None for record in sample for key in record})

    def load(positions: Sequence[int]) -> list[pa.ChunkedArray]:
        keys = [names[position] for position in positions]
        if is_array or skip:
            return pack(_batches(records(), keys), len(keys))
        schema = pa.schema((key, _arrow_type(key, sample)) for key in keys)
        return pack(_arrow_batches(content, schema), len(keys))

    return Table(names, load, lambda row: next(islice(records(), row, None))[0], details)


def _arrow_type(key: str, sample: list[dict[str, Any]]) -> pa.DataType:
    kinds = frozenset(type(record[key]) for record in sample if record.get(key) is not None)
    return _ARROW_TYPES.get(kinds, pa.string())


def _arrow_batches(content: Content, schema: pa.Schema) -> Iterator[list[pa.Array]]:
    """Python parses the blocks that Arrow refuses: it allows mixed types, and names a bad line."""
    above = 0
    for block in content.blocks():
        try:
            table = pyarrow.json.read_json(
                pa.BufferReader(block),
                pyarrow.json.ReadOptions(use_threads=False, block_size=MAX_LINE),
                pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
            )
        except pa.ArrowInvalid:
            yield from _batches(_line_records(Content(block), above=above), schema.names)
        else:
            yield [_without_floats(column.combine_chunks()) for column in table.columns]
        above += block.count(b"\n")


def _without_floats(cells: pa.Array) -> pa.Array:
    """Floats in the spelling that Python's blocks give them."""
    if cells.type != pa.float64():
        return cells
    coded = cells.dictionary_encode()
    return as_texts(coded.dictionary.to_pylist()).take(coded.indices)


def _batches(records: _Records, keys: list[str]) -> Iterator[list[pa.Array]]:
    while batch := [record for _, record in islice(records, _BATCH_RECORDS)]:
        yield [as_texts([record.get(key) for record in batch]) for key in keys]


def _line_records(content: Content, skip: int = 0, above: int = 0) -> _Records:
    for line, text in enumerate(content.lines(skip), above + skip + 1):
        if (text := text.strip()) and not text.startswith(("#", "//", "```")):
            record, end = _record(text, 0, line)
            if end < len(text):
                raise InputError(f"line {line}: not a whole JSON record (Extra data)")
            yield f"line {line}", record


def _array_records(content: Content) -> _Records:
    """One at a time, as Python's objects take many times the memory of their text."""
    text = content.read().decode("utf-8-sig")
    number = end = 0
    while (mark := _DELIMITER.match(text, end)) and mark[1] == ("," if number else "["):
        record, end = _record(text, mark.end(), 1)
        number += 1
        yield f"record {number}", record
    if text[end:].strip() != "]":
        raise InputError(f"record {number + 1}: the JSON array is cut off or damaged")


def _record(text: str, start: int, line: int) -> tuple[dict[str, Any], int]:
    """The object that starts somewhere in a text, and where it ends."""
    try:
        record, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        problem = getattr(error, "msg", "too long, or nested too deeply")
        raise InputError(f"line {line}: not a whole JSON record ({problem})") from None
    if not isinstance(record, dict):
        line += text.count("\n", 0, start)
        raise InputError(f"line {line}: not a JSON object")
    return record, end
