"""Writing and reading the result tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from cfmeta.runner.table_format import FORMAT_VERSION, VERSION_KEY

ColumnType = Literal["string", "int64", "float64", "bool"]


@dataclass(frozen=True, eq=False)
class Table:
    """A long-format Parquet file of the results folder, sorted by its unique key."""

    name: str
    key: Mapping[str, ColumnType]
    values: Mapping[str, ColumnType]

    @property
    def file_name(self) -> str:
        return f"{self.name}.parquet"

    def encode(self, rows: Any) -> bytes:
        """The file for a list of dicts, a DataFrame or an Arrow table. NaN becomes null."""
        columns = {**self.key, **self.values}
        metadata = {VERSION_KEY: str(FORMAT_VERSION), "cfmeta.key": ",".join(self.key)}
        schema = pa.schema(columns.items(), metadata)
        if not len(rows):
            table = schema.empty_table()
        elif isinstance(rows, pa.Table):
            table = rows.select(schema.names).cast(schema)
        else:
            arrays = [
                pa.array(_column(rows, field.name), field.type, from_pandas=True)
                for field in schema
            ]
            table = pa.Table.from_arrays(arrays, schema=schema)
        if table.group_by(list(self.key), use_threads=False).aggregate([]).num_rows < len(table):
            raise RuntimeError(f"{self.file_name} would repeat a key of {', '.join(self.key)}")
        buffer = pa.BufferOutputStream()
        ordered = table.sort_by([(name, "ascending") for name in self.key])
        pq.write_table(ordered, buffer, compression="zstd")
        return bytes(buffer.getvalue())


def _column(rows: Any, name: str) -> Any:
    return [row.get(name) for row in rows] if isinstance(rows, list) else rows[name]


def read_table(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)
