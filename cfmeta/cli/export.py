"""Writing a table in the format that its file name asks for."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from cfmeta.atomic import replacing, require_writable
from cfmeta.errors import InputError
from cfmeta.spreadsheets import FORMULA
from cfmeta.threads import map_blocks

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (".parquet", ".jsonl", *_DELIMITERS)
_ROWS_AT_ONCE = 50_000


def check_output(path: Path, inputs: list[Path]) -> None:
    """Refuse now what would fail, or destroy an input, after the training."""
    if str(path) == "-":
        return
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: the output must end in {', '.join(_SUFFIXES)}, or be -")
    check_target(path, inputs)


def check_target(path: Path, inputs: list[Path]) -> None:
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) and not target.is_file():
        raise InputError(f"{path} is not a plain file; choose another output")
    require_writable(target.parent)
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input file; choose another output")


def write_table(table: pa.Table, path: Path) -> int:
    """Returns how many cells got a leading `'`, to keep a spreadsheet from running them."""
    if str(path) == "-":
        guarded = _write(table, ".csv", sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return guarded
    with replacing(path.resolve()) as file:  # A link stays, and its target is replaced.
        return _write(table, path.suffix.lower(), file)


def _write(table: pa.Table, suffix: str, file: BinaryIO) -> int:
    if suffix == ".parquet":
        # Scores hardly repeat, and a dictionary of them takes a third of the time.
        coded = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
        pyarrow.parquet.write_table(table, file, use_dictionary=coded)
        return 0

    def spell(rows: slice) -> tuple[bytes, int]:
        if suffix == ".jsonl":
            frame = table[rows].to_pandas(integer_object_nulls=True)
            return frame.to_json(orient="records", lines=True, double_precision=15).encode(), 0
        return _delimited(table[rows], _DELIMITERS[suffix], header=rows.start == 0)

    # An empty table still has its header.
    parts = map_blocks(spell, max(len(table), suffix in _DELIMITERS), _ROWS_AT_ONCE)
    file.writelines(text for text, _ in parts)
    return sum(guarded for _, guarded in parts)


def _delimited(table: pa.Table, delimiter: str, *, header: bool) -> tuple[bytes, int]:
    guarded, stream = 0, pa.BufferOutputStream()
    for index, (field, column) in enumerate(zip(table.schema, table.columns, strict=True)):
        is_text = pa.types.is_string(field.type) or pa.types.is_large_string(field.type)
        if is_text and (count := pc.sum(pc.match_substring_regex(column, FORMULA)).as_py()):
            safe = pc.replace_substring_regex(column, FORMULA, r"'\0", max_replacements=1)
            table, guarded = table.set_column(index, field, safe), guarded + count
    options = pyarrow.csv.WriteOptions(delimiter=delimiter, include_header=header)
    pyarrow.csv.write_csv(table, stream, options)
    return stream.getvalue().to_pybytes(), guarded
