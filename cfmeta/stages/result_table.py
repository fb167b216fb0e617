"""Writing and reading the result tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cfmeta.arrays import Array
from cfmeta.runner.table_format import FORMAT_VERSION, VERSION_KEY

ColumnType = Literal["string", "int64", "float64", "bool"]

_ROWS_AT_ONCE = 250_000


@dataclass(frozen=True, eq=False)
class ResultTable:
    """A long-format Parquet file of the results folder, sorted by its unique key."""

    name: str
    key: Mapping[str, ColumnType]
    values: Mapping[str, ColumnType]

    @property
    def file_name(self) -> str:
        return f"{self.name}.parquet"

    def encode(self, rows: Any) -> bytes:
        """The file for a list of dicts, a DataFrame or an Arrow table.

        NaN becomes null, except in an Arrow table, whose columns may be dictionary-coded. A table
        too large for that comes as an iterator of Arrow tables, already in the order of the key.
        """
        columns = {**self.key, **self.values}
        metadata = {VERSION_KEY: str(FORMAT_VERSION), "cfmeta.key": ",".join(self.key)}
        schema = pa.schema(columns.items(), metadata)
        buffer = pa.BufferOutputStream()
        with pq.ParquetWriter(buffer, schema, compression="zstd") as writer:
            for part in rows if isinstance(rows, Iterator) else self._sorted(rows, schema):
                writer.write_table(part.select(schema.names).cast(schema))
        return bytes(buffer.getvalue())

    def _sorted(self, rows: Any, schema: pa.Schema) -> Iterator[pa.Table]:
        if not len(rows):
            table = schema.empty_table()
        elif isinstance(rows, pa.Table):
            table = rows.select(schema.names)
        else:
            arrays = [
                pa.array(_column(rows, field.name), field.type, from_pandas=True)
                for field in schema
            ]
            table = pa.Table.from_arrays(arrays, schema=schema)
        table = table.combine_chunks()
        order = self._order(table)
        # Spelt out all at once, the names of a large table would take gigabytes.
        for start in range(0, len(order), _ROWS_AT_ONCE):
            yield table.take(order[start : start + _ROWS_AT_ONCE])

    def _order(self, table: pa.Table) -> Array:
        places = [_places(table[name].combine_chunks()) for name in self.key]
        order = np.lexsort(places[::-1])
        if not np.any([np.diff(each[order]) != 0 for each in places], axis=0).all():
            raise RuntimeError(f"{self.file_name} would repeat a key of {', '.join(self.key)}")
        return order


def _places(column: pa.Array) -> Array:
    """Small numbers that sort as the values do, with nulls last."""
    coded = column.dictionary_encode()
    last = len(coded.dictionary) + 1
    places = pc.rank(coded.dictionary, tiebreaker="dense").take(coded.indices).fill_null(last)
    return np.asarray(places, np.min_scalar_type(last))


def _column(rows: Any, name: str) -> Any:
    return [row.get(name) for row in rows] if isinstance(rows, list) else rows[name]


def read_table(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)
