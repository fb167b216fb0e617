"""Formats that come as typed columns: Parquet, Feather and data frames."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from cfmeta.datasets.load.content import Content
from cfmeta.datasets.load.table import Batches, RawTable, from_objects
from cfmeta.errors import InputError


def columnar_file(content: Content, name: str) -> RawTable:
    kind = ds.IpcFileFormat()
    if name == "Parquet":  # In nanoseconds, Spark's dates past 2262 would wrap.
        kind = ds.ParquetFileFormat(coerce_int96_timestamp_unit="us", pre_buffer=False)
    try:
        schema = kind.make_fragment(content.open()).physical_schema
    except (pa.ArrowInvalid, OSError):
        raise InputError(f"the {name} file is cut off or damaged") from None
    # It is opened anew each time, since a folder may hold more files than can be open at once.
    return _scanned(lambda: kind.make_fragment(content.open()), schema, {"format": name})


def frame_table(frame: Any) -> RawTable:
    """A pandas frame, or anything that offers its columns to Arrow, as polars does."""
    if not isinstance(frame, pd.DataFrame):
        frame = frame.collect() if type(frame).__name__ == "LazyFrame" else frame
        if not hasattr(frame, "__arrow_c_stream__"):
            raise InputError(f"a {type(frame).__name__} is neither a path nor a data frame")
        table = pa.table(frame)
        return _scanned(lambda: ds.dataset(table), table.schema, {})
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def convert(cells: "pd.Series[Any]") -> pa.Array:
        try:
            return pa.table({"cells": cells})["cells"].combine_chunks()
        except (pa.ArrowException, OverflowError):  # Numbers and text in one column.
            return from_objects(cells.astype(object).where(cells.notna(), None).tolist())

    def batches(positions: Sequence[int]) -> Batches:
        for rows in (slice(0, 10_000), slice(10_000, None)):  # The first is enough for a sample.
            yield [convert(frame.iloc[rows, position]) for position in positions]

    is_numbered = list(map(repr, frame.columns)) == list(map(repr, range(frame.shape[1])))
    return RawTable(["" if is_numbered else str(name) for name in frame.columns], batches)


def _scanned(source: Callable[[], Any], schema: pa.Schema, details: dict[str, str]) -> RawTable:
    paths = list(_leaves(schema))
    if len(set(paths)) < len(paths):
        raise InputError("two columns have the same name")

    def batches(positions: Sequence[int]) -> Batches:
        columns = {str(position): pc.field(paths[position]) for position in positions}
        for batch in source().to_batches(columns=columns, use_threads=False, batch_readahead=0):
            yield batch.columns

    return RawTable([".".join(path) for path in paths], batches, details=details)


def _leaves(fields: Any, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The path to each column. The fields of a struct are columns too."""
    for field in fields:
        path = (*above, field.name)
        yield from _leaves(field.type, path) if pa.types.is_struct(field.type) else [path]
