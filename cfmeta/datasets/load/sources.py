"""Opening a file, a folder or a data frame, whatever its format."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from cfmeta.datasets.files import parts_of
from cfmeta.datasets.load.archives import unpack
from cfmeta.datasets.load.columnar import columnar_file, frame_table
from cfmeta.datasets.load.content import Content, decode
from cfmeta.datasets.load.delimited import Delimited, filled
from cfmeta.datasets.load.header import Record
from cfmeta.datasets.load.parts import join_parts
from cfmeta.datasets.load.records import json_table, sqlite_tables
from cfmeta.datasets.load.table import NoRows, RawTable
from cfmeta.datasets.load.workbooks import sheets_as_csv
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.refusals import blaming
from cfmeta.errors import InputError

Source: TypeAlias = Any
"""A path, `-` for standard input, or a table of pandas, polars or Arrow."""

_Opened = list[tuple[str, RawTable | Delimited]]

_COLUMNAR = {
    b"PAR1": "Parquet",
    b"ARROW1": "Feather",
}
_UNREAD = {
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\x02-\x05]": "a pickle, which could run code",
    rb"\x89HDF": "an HDF5 file",
    rb"MATLAB \d": "a MATLAB file",
    rb"Obj\x01": "an Avro file",
    rb"RD[AX]\d\n|X\n\0\0\0": "an R data file",
    rb"(?s)ORC.*[\0-\x08]": "an ORC file",
    rb"FEA1": "a Feather file of version 1",
    rb"(?s).{8}DUCK": "a DuckDB database",
    rb"\$FL[23]@|<stata_dta>": "an SPSS or Stata file",
    rb"%PDF-": "a PDF document",
    rb"(?i)\s*<(\?xml|!doctype|html)": "a web page or XML",
    rb"(?i)(--\s+)*--\s(mysql|mariadb|postgresql|phpmyadmin)|PGDMP|PRAGMA \w+=|BEGIN TRANSACTION;"
    rb"|(CREATE|DROP) TABLE |INSERT INTO ": "an SQL dump",
    rb"version https://git-lfs": "a Git LFS pointer to a file that was not fetched",
}
_JSON_START = re.compile(rb"""(\xef\xbb\xbf)?\s*((#|//|```).*\n\s*)*(\[\s*)?\{\s*["']""")


def open_table(source: Source, options: ReadOptions) -> RawTable:
    return _as_table(_open(source, options), source)


def open_rows(source: Source, options: ReadOptions) -> tuple[Iterator[Record], dict[str, str]]:
    """Rows that may differ in length, and the format's details. Line 0 holds a frame's names."""
    opened = _open(source, options)
    if len(opened) == 1 and isinstance(text := opened[0][1], Delimited):
        return filled(text.records(strict=True)), text.details
    table = _as_table(opened, source)
    columns = table.columns(range(len(table.names))).values()
    cells = zip(*(column.texts.take(column.codes).to_pylist() for column in columns), strict=True)
    return enumerate(chain([table.names], map(list, cells))), table.details


def _as_table(opened: _Opened, source: Source) -> RawTable:
    tables = []
    for name, part in opened:
        with blaming(name), suppress(*[NoRows] * (len(opened) > 1)):
            tables.append((name, part if isinstance(part, RawTable) else part.table()))
    if len(opened) == 1 and "=" not in opened[0][0]:
        return tables[0][1]
    return join_parts(tables, is_chosen=not Path(source).is_dir())


def _open(source: Source, options: ReadOptions) -> _Opened:
    if not isinstance(source, str | Path):
        return [("", frame_table(source))]
    if str(source) == "-":
        return _open_file(Content(sys.stdin.buffer.read()), "", options)
    files, opened = parts_of(Path(source)), []
    root = next(each for each in (Path(source), *Path(source).parents) if each.exists())
    for path in files:
        name = "" if files == [Path(source)] else str(path).removeprefix(f"{root}/")
        with blaming(name), suppress(*[NoRows] * (len(files) > 1)), path.open("rb") as stream:
            content = Content(path if path.is_file() else stream.read())  # A pipe is read once.
            opened += _open_file(content, name, options)
    return opened


def _open_file(packed: Content, name: str, options: ReadOptions) -> _Opened:
    files, opened = unpack(packed, options.member), []
    for member, content in files:
        with suppress(*[NoRows] * (len(files) > 1)):
            tables = _open_content(content, options)
            for inner, table in tables:
                names = (name, member * (len(files) > 1), inner * (len(tables) > 1))
                opened.append(("/".join(filter(None, names)), table))
    return opened


def _open_content(content: Content, options: ReadOptions) -> _Opened:
    start = content.read(64)
    for magic, name in _COLUMNAR.items():
        if start.startswith(magic):
            return [("", columnar_file(content, name))]
    if start.startswith(b"\xff\xff\xff\xff"):
        return [("", frame_table(pa.ipc.open_stream(content.open())))]
    if start.startswith(b"SQLite format 3\0"):
        return [*sqlite_tables(content, options.table)]
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        options = options.model_copy(update={"quote": '"'})
        return [
            (name, Delimited(text, ",", options, {"format": "workbook", "sheet": name}))
            for name, text in sheets_as_csv(content, options.sheet)
        ]
    for magic, name in _UNREAD.items():
        if re.match(magic, start):
            raise InputError(f"this is {name}; save the table as CSV or Parquet")
    content, encoding = decode(content, options.encoding)
    if _JSON_START.match(content.read(4096)):
        return [("", json_table(content, options.skip, {"format": "JSON", "encoding": encoding}))]
    return [("", Delimited.of(content, options, {"format": "text", "encoding": encoding}))]
