"""Opening a file or a data frame, whatever its format."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

from cfmeta.datasets.formats.content import Content, decode, unpack
from cfmeta.datasets.formats.workbooks import sheet_as_csv
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.table import Grid, Table, cell_text
from cfmeta.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cfmeta.datasets.formats.delimited import Delimited

Source: TypeAlias = "str | Path | pd.DataFrame | pa.Table"

_JSON_START = re.compile(rb"""(\xef\xbb\xbf)?\s*((#|//|```).*\n\s*)*(\[\s*)?\{\s*["']""")


def source_name(source: Source) -> str:
    return str(source) if isinstance(source, str | Path) else "the table"


@contextmanager
def blaming(source: Source) -> Iterator[None]:
    """Put the file's name before every problem, the system's and Arrow's included."""
    try:
        yield
    except (InputError, OSError, pa.ArrowException) as error:
        problem = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"{source_name(source)}: {problem}") from None


def open_table(source: Source, options: ReadOptions) -> Table:
    opened = _open(source, options)
    return opened if isinstance(opened, Table) else opened.table()


def open_grid(source: Source, options: ReadOptions) -> Grid:
    opened = _open(source, options)
    if not isinstance(opened, Table):
        return opened.grid()
    columns = [column.to_pylist() for column in opened.load(range(len(opened.names)))]
    rows = chain([opened.names], zip(*columns, strict=True))
    records = ((line, [cell_text(cell) for cell in row]) for line, row in enumerate(rows))
    return Grid(records, opened.details)


def _open(source: Source, options: ReadOptions) -> "Table | Delimited":
    if isinstance(source, pa.Table):
        return Table(source.column_names, lambda positions: [source[at] for at in positions])
    if not isinstance(source, str | Path):
        return _frame(source)
    content = unpack(Path(source), options.member)
    if content.read(4) == b"PAR1":
        return _parquet(content)

    from cfmeta.datasets.formats.delimited import Delimited

    if content.is_workbook():
        content, sheet = sheet_as_csv(content, options.sheet)
        return Delimited(content, ",", options, {"format": "workbook", "sheet": sheet})
    content, encoding = decode(content, options.encoding)
    if _JSON_START.match(content.read(4096)):
        return _json(content, options, {"format": "JSON", "encoding": encoding})
    return Delimited.sniff(content, options, {"format": "text", "encoding": encoding})


def _frame(frame: "pd.DataFrame") -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def convert(position: int) -> pa.ChunkedArray:
        cells = frame.iloc[:, position]
        try:
            return pa.chunked_array(pa.table({"cells": cells})["cells"])
        except (pa.ArrowException, OverflowError):  # Numbers and text in one column.
            return _texts(cells.astype(object).where(cells.notna(), None).tolist())

    is_numbered = list(map(repr, frame.columns)) == list(map(repr, range(frame.shape[1])))
    names = ["" if is_numbered else str(name) for name in frame.columns]
    return Table(names, lambda positions: [convert(position) for position in positions])


def _parquet(content: Content) -> Table:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(content.open(), pre_buffer=False)
    except (pa.ArrowInvalid, OSError):
        raise InputError("the Parquet file is cut off or damaged") from None
    names = file.schema_arrow.names

    def load(positions: Sequence[int]) -> list[pa.ChunkedArray]:
        table = file.read([names[position] for position in positions], use_threads=False)
        if table.num_columns != len(positions):
            raise InputError("two columns have the same name")
        return list(table.columns)

    return Table(names, load, details={"format": "Parquet"})


def _json(content: Content, options: ReadOptions, details: dict[str, str]) -> Table:
    """Parsed by Python, since Arrow refuses ids that mix numbers with text."""
    from cfmeta.datasets.formats.delimited import read_lines

    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
    is_array = content.read(4096).decode("utf-8-sig", "ignore").lstrip().startswith("[")

    def records() -> Iterator[tuple[str, dict[str, Any]]]:
        texts = [content.read().decode("utf-8-sig")] if is_array else read_lines(content)
        for line, text in islice(enumerate(texts, 1), 0 if is_array else options.skip, None):
            if text.isspace() or text.startswith(("#", "//", "```")):
                continue
            try:
                parsed = decoder.decode(text.rstrip())
            except (json.JSONDecodeError, RecursionError) as error:
                line += getattr(error, "lineno", 1) - 1
                problem = getattr(error, "msg", "nested too deeply")
                raise InputError(f"line {line}: not a whole JSON record ({problem})") from None
            for number, record in enumerate(parsed if is_array else [parsed], 1):
                place = f"record {number}" if is_array else f"line {line}"
                if not isinstance(record, dict):
                    raise InputError(f"{place}: not a JSON object")
                yield place, record

    names = list({key: None for _, record in islice(records(), 10_000) for key in record})

    def load(positions: Sequence[int]) -> list[pa.ChunkedArray]:
        keys = [names[position] for position in positions]
        rows = [[record.get(key) for key in keys] for _, record in records()]
        return [_texts([row[at] for row in rows]) for at in range(len(keys))]

    return Table(names, load, lambda row: next(islice(records(), row, None))[0], details)


def _texts(cells: list[Any]) -> pa.ChunkedArray:
    if any(isinstance(cell, list | dict) for cell in cells):
        raise InputError("a cell holds a list or a mapping; save one interaction a row")
    try:
        return pa.chunked_array([[cell_text(cell) for cell in cells]], pa.string())
    except UnicodeError:
        raise InputError("a cell holds half of a Unicode character") from None
