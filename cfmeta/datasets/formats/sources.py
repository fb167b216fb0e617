"""Opening a file or a data frame, whatever its format."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa

from cfmeta.datasets.formats.archives import is_workbook, unpack
from cfmeta.datasets.formats.content import Content, decode
from cfmeta.datasets.formats.delimited import Delimited
from cfmeta.datasets.formats.json_records import json_table
from cfmeta.datasets.formats.packing import pack
from cfmeta.datasets.formats.workbooks import sheet_as_csv
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.table import Grid, Table, as_texts, cell_text
from cfmeta.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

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


def open_table(source: Source, options: ReadOptions, *, is_companion: bool = False) -> Table:
    """A companion is a file of test rows, pairs or links, read with the training file's options."""
    opened = _open(source, options, is_companion)
    return opened if isinstance(opened, Table) else opened.table()


def open_grid(source: Source, options: ReadOptions, *, is_companion: bool = False) -> Grid:
    opened = _open(source, options, is_companion)
    if not isinstance(opened, Table):
        return opened.grid()
    columns = [column.to_pylist() for column in opened.load(range(len(opened.names)))]
    rows = chain([opened.names], zip(*columns, strict=True))
    records = ((line, [cell_text(cell) for cell in row]) for line, row in enumerate(rows))
    return Grid(records, opened.details)


def _open(source: Source, options: ReadOptions, is_companion: bool) -> Table | Delimited:
    if isinstance(source, pa.Table):
        return Table(
            source.column_names, lambda positions: [_packed(source[at]) for at in positions]
        )
    if not isinstance(source, str | Path):
        return _frame(source)
    content = unpack(Path(source), options.member)
    if content.read(4) == b"PAR1":
        return _parquet(content)
    if is_workbook(content):
        content, sheet = sheet_as_csv(content, options.sheet)
        return Delimited(content, ",", options, {"format": "workbook", "sheet": sheet})
    content, encoding = decode(content, options.encoding, is_companion=is_companion)
    if _JSON_START.match(content.read(4096)):
        return json_table(content, options.skip, {"format": "JSON", "encoding": encoding})
    return Delimited.sniff(content, options, {"format": "text", "encoding": encoding})


def _frame(frame: "pd.DataFrame") -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def convert(position: int) -> pa.ChunkedArray:
        cells = frame.iloc[:, position]
        try:
            return _packed(pa.table({"cells": cells})["cells"])
        except (pa.ArrowException, OverflowError):  # Numbers and text in one column.
            objects = cells.astype(object).where(cells.notna(), None).tolist()
            return _packed(pa.chunked_array([as_texts(objects)]))

    is_numbered = list(map(repr, frame.columns)) == list(map(repr, range(frame.shape[1])))
    names = ["" if is_numbered else str(name) for name in frame.columns]
    return Table(names, lambda positions: [convert(position) for position in positions])


def _packed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pack(([chunk] for chunk in column.chunks), 1)[0]


def _parquet(content: Content) -> Table:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(content.open(), pre_buffer=False)
    except (pa.ArrowInvalid, OSError):
        raise InputError("the Parquet file is cut off or damaged") from None
    names = file.schema_arrow.names

    def load(positions: Sequence[int]) -> list[pa.ChunkedArray]:
        wanted = [names[position] for position in positions]
        if any(names.count(name) > 1 for name in wanted):
            raise InputError("two columns have the same name")
        batches = file.iter_batches(columns=wanted, use_threads=False)
        return pack((batch.columns for batch in batches), len(wanted))

    return Table(names, load, details={"format": "Parquet"})
