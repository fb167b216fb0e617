"""Reading a user's file into a dataset."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Events
from cfmeta.datasets.options import ReadOptions
from cfmeta.errors import InputError

DEFAULTS = ReadOptions()


def read_dataset(
    source: Path | str,
    options: ReadOptions = DEFAULTS,
    *,
    test: Path | None = None,
    social: Path | None = None,
) -> Dataset:
    """Read a Parquet or CSV file with the columns user, item, rating or count, and timestamp."""
    if test is not None:
        raise InputError("test files cannot be read")
    columns = _columns(source)
    user_ids, users = np.unique(columns["user"], return_inverse=True)
    item_ids, items = np.unique(columns["item"], return_inverse=True)
    times = columns.get("timestamp")
    values = columns.get("rating", columns.get("count", np.ones(len(users))))
    order = np.lexsort((items, users) if times is None else (times, items, users))
    kind = "explicit" if "rating" in columns else "counts" if "count" in columns else "implicit"
    events = Events(
        users[order].astype(np.int32),
        items[order].astype(np.int32),
        values[order].astype(np.float64),
        len(user_ids),
        len(item_ids),
        options.feedback or kind,
        None if times is None else times[order].astype(np.float64),
    )
    links = None
    if social is not None:
        ends = np.column_stack(list(_columns(social).values())[:2])
        ends = ends[np.isin(ends, user_ids).all(axis=1) & (ends[:, 0] != ends[:, 1])]
        links = np.unique(np.searchsorted(user_ids, ends), axis=0).astype(np.int32)
    names = (pa.array(ids).cast(pa.string()) for ids in (user_ids, item_ids))
    return Dataset(events, *names, links=links)


def _columns(path):
    is_parquet = Path(path).suffix == ".parquet"
    table = pyarrow.parquet.read_table(path) if is_parquet else pyarrow.csv.read_csv(path)
    return {name: table[name].to_numpy() for name in table.column_names}
