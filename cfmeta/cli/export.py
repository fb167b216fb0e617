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

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (".parquet", ".jsonl", *_DELIMITERS)


def check_output(path: Path, inputs: list[Path]) -> None:
    """Refuse now what would fail, or destroy an input, after the training."""
    if str(path) == "-":
        return
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: the output must end in {', '.join(_SUFFIXES)}, or be -")
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) and not target.is_file():
        raise InputError(f"{path} is not a plain file; choose another output, or -")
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


def _write(table: pa.Table, suffix: str, buffer: BinaryIO) -> int:
    guarded = 0
    if suffix == ".parquet":
        pyarrow.parquet.write_table(table, buffer)
    elif suffix == ".jsonl":
        for batch in table.to_batches(max_chunksize=100_000):
            lines = batch.to_pandas(integer_object_nulls=True).to_json(
                orient="records", lines=True, double_precision=15
            )
            buffer.write(lines.encode())
    else:
        for index, (field, column) in enumerate(zip(table.schema, table.columns, strict=True)):
            if pa.types.is_string(field.type) or pa.types.is_large_string(field.type):
                guarded += pc.sum(pc.match_substring_regex(column, FORMULA)).as_py() or 0
                safe = pc.replace_substring_regex(column, FORMULA, r"'\0", max_replacements=1)
                table = table.set_column(index, field, safe)
        options = pyarrow.csv.WriteOptions(delimiter=_DELIMITERS[suffix])
        pyarrow.csv.write_csv(table, buffer, options)
    return guarded
