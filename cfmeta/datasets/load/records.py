"""Formats whose rows come as Python objects: JSON and SQLite."""

import json
import sqlite3
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from cfmeta.datasets.load.archives import choose
from cfmeta.datasets.load.content import Content
from cfmeta.datasets.load.table import Batches, RawTable, from_objects
from cfmeta.errors import InputError

_BATCH_ROWS = 2000
_SHAPES = "save an array of objects, or one object a line"
_MOST_FIELDS = 50
_PROSE_BYTES = 80


def json_table(content: Content, skip: int, details: dict[str, str]) -> RawTable:
    """A key may first occur in the last record, so all are parsed before any is named."""
    is_array = content.read(4096).decode("utf-8-sig", "ignore").lstrip().startswith("[")

    def lines() -> Iterator[tuple[int, bytes]]:
        texts = chain.from_iterable(block.splitlines() for block in content.blocks())
        numbered = islice(enumerate(texts, 1), skip, None)
        return (pair for pair in numbered if pair[1].lstrip(b" \t\xef\xbb\xbf")[:1] not in b"#/`")

    def blocks() -> Iterator[tuple[int, dict[str, pa.Array]]]:
        rows: Iterator[Any] = lines()
        if is_array:
            rows = iter(_parse(content.read(), []))
        while block := list(islice(rows, _BATCH_ROWS)):
            if not is_array:
                numbers, texts = zip(*block, strict=True)
                block = _parse(b"[%s]" % b",\n".join(texts).removeprefix(BOM_UTF8), numbers)
            yield len(block), dict(_fields(block))

    # Reviews are most of a file, and are parsed again in the rare case that they are wanted.
    held = [
        (size, {k: c if n == 0 or c.nbytes < _PROSE_BYTES * size else None for k, c in b.items()})
        for n, (size, b) in enumerate(blocks())
    ]
    names = list(dict.fromkeys(chain.from_iterable(block for _, block in held)))

    def batches(positions: Sequence[int]) -> Batches:
        keys = [names[position] for position in positions]
        is_held = all(block.get(key, "") is not None for _, block in held for key in keys)
        for size, block in held if is_held else chain(held[:1], islice(blocks(), 1, None)):
            yield [block.get(key, pa.nulls(size)) for key in keys]

    def place(row: int) -> str:
        return f"record {row + 1}" if is_array else f"line {next(islice(lines(), row, None))[0]}"

    return RawTable(names, batches, place, details)


def _parse(array: bytes, lines: Sequence[int]) -> list[Any]:
    """The records of a JSON array. `lines` are their places, if the file has one a line."""
    try:
        records: list[Any] = json.loads(array)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        line = lines[line - 1] if lines else line
        problem = getattr(error, "msg", "too long, or nested too deeply")
        raise InputError(f"line {line}: not a whole JSON record ({problem}); {_SHAPES}") from None
    if set(map(type, records)) != {dict} or len(lines) not in (0, len(records)):
        raise InputError(f"the JSON does not hold records; {_SHAPES}")
    return records


def _fields(records: list[dict[str, Any]], prefix: str = "") -> Iterator[tuple[str, pa.Array]]:
    """Each key's values. Those of an object inside a record are named like `user.id`."""
    for key in dict.fromkeys(chain.from_iterable(records)):
        cells = [record.get(key) for record in records]
        if not prefix and {dict} <= set(map(type, cells)) <= {dict, type(None)}:
            inner = [cell or {} for cell in cells]
            if len(set(chain.from_iterable(inner))) <= _MOST_FIELDS:
                yield from _fields(inner, f"{key}.")
                continue
        yield prefix + key, from_objects(cells)


def sqlite_tables(content: Content, wanted: str | None) -> list[tuple[str, RawTable]]:
    @contextmanager
    def query(text: str) -> Iterator[sqlite3.Cursor]:
        source = content.source
        address = f"{source.resolve().as_uri()}?mode=ro" if isinstance(source, Path) else ":memory:"
        try:
            with closing(sqlite3.connect(address, uri=True)) as database:
                if not isinstance(source, Path):
                    database.deserialize(source)
                yield database.execute(text)
        except sqlite3.Error as error:
            raise InputError(f"cannot read this SQLite database ({error})") from None

    def quoted(name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def table(name: str) -> RawTable:
        with query(f"SELECT * FROM {quoted(name)} LIMIT 0") as cursor:
            names = [column[0] for column in cursor.description]

        def batches(positions: Sequence[int]) -> Batches:
            columns = ", ".join(quoted(names[position]) for position in positions)
            # Through an index, the rows would come in another order for other columns.
            with query(f"SELECT {columns} FROM {quoted(name)} NOT INDEXED") as cursor:
                while rows := cursor.fetchmany(_BATCH_ROWS):
                    yield [from_objects(cells) for cells in zip(*rows, strict=True)]

        return RawTable(names, batches, details={"format": "SQLite", "table": name})

    with query("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')") as cursor:
        names = [name for (name,) in cursor if not name.startswith("sqlite_")]
    return [(name, table(name)) for name in choose(names, wanted, "table", can_join=False)]
