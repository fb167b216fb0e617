"""Further events for a dataset that was read before, such as today's: any number of them."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cfmeta.arrays import Floats, Mask
from cfmeta.datasets.checks.layouts import read_by_user
from cfmeta.datasets.checks.observations import Observations, read_long
from cfmeta.datasets.column import Column
from cfmeta.datasets.ids import as_text
from cfmeta.datasets.interactions import Events
from cfmeta.datasets.load.sources import Source, open_rows, open_table
from cfmeta.datasets.load.table import RawTable
from cfmeta.datasets.naming.roles import find_roles, has_column
from cfmeta.datasets.options import ReadOptions, RowTest
from cfmeta.datasets.refusals import blaming, source_name
from cfmeta.datasets.times import read_times
from cfmeta.datasets.words import is_named, named, plain
from cfmeta.errors import InputError

_FEW_ROWS = 1000


class History(NamedTuple):
    """Rows in the order of their file, with their ids as text."""

    users: pa.Array
    items: pa.Array
    values: Floats
    times: Floats | None
    counts: Mask
    """False for a row that a condition on ratings left out. It was seen all the same."""

    @staticmethod
    def of(
        users: pa.Array,
        items: pa.Array,
        like: Events,
        values: Floats | None = None,
        times: Floats | None = None,
    ) -> "History":
        """Rows without a rating are liked, and those without a time happened at the cut."""
        if values is None or like.feedback == "implicit":
            liked = (like.scale or [like.values.max()])[-1] if like.feedback == "explicit" else 1
            values = np.full(len(users), float(liked))
        if like.cut is None:
            times = None
        elif times is None:
            times = np.full(len(users), np.nextafter(like.cut, np.inf))
        return History(users, items, values, times, np.ones(len(users), np.bool_))


def read_history(source: Source, options: ReadOptions, like: Events) -> History:
    """Read with those options of the first file that suit this one, as the same feedback."""
    if isinstance(source, pd.DataFrame) and (rows := _bare_frame(source, options, like)):
        return rows
    settled: dict[str, Any] = {"feedback": like.feedback}
    if like.scale and not options.scale:
        settled["scale"] = "{:.15g}..{:.15g}".format(*like.scale)
    if like.times is None:
        settled["time"] = "none"
    with blaming(source):
        if options.layout != "long" and isinstance(source, str | Path):
            found = read_by_user(open_rows(source, options)[0], options)
        else:
            try:
                found = _read(open_table(source, options), options.model_copy(update=settled))
            except InputError as problem:
                bare = ReadOptions(encoding=options.encoding)
                if source_name(source) in ("standard input", "the table") or options == bare:
                    raise
                try:
                    found = _read(open_table(source, bare), options.model_copy(update=settled))
                except InputError:
                    raise problem from None
        if found.time_problem and like.times is not None:
            raise InputError(found.time_problem)
    rows = _rows(found, like)
    if found.filtered is None:
        return rows
    others = _rows(replace(found.filtered, values=None), like)
    return History(
        pa.concat_arrays([rows.users, others.users]),
        pa.concat_arrays([rows.items, others.items]),
        np.append(rows.values, others.values),
        None if rows.times is None else np.append(rows.times, np.asarray(others.times)),
        np.append(rows.counts, ~others.counts),
    )


def _bare_frame(frame: pd.DataFrame, options: ReadOptions, like: Events) -> History | None:
    """A few whole rows of just a user, an item and perhaps a time, which need no guess or check.

    Those take longer than a model takes to answer.
    """
    names, columns = list(map(str, frame.columns)), {}
    if len(frame) > _FEW_ROWS or options.where or options.time == "none":
        return None
    for role in ("user", "item", "time")[: len(names)]:
        given = getattr(options, role)
        if len(found := [names.index(given)] if given in names else named(role, names)) != 1:
            return None
        try:
            columns[role] = pa.array(np.asarray(frame[frame.columns[found[0]]]), from_pandas=True)
        except pa.ArrowException:
            return None
    if len(columns) != max(len(names), 2) or any(each.null_count for each in columns.values()):
        return None
    users, items = as_text(columns["user"]), as_text(columns["item"])
    if not len(frame) or "" in {*users.to_pylist(), *items.to_pylist()}:
        return None
    times = None
    if "time" in columns and like.times is not None:
        times = read_times(Column.of("time", columns["time"], "row {}".format), options)
    return History.of(users, items, like, None, times)


def _read(table: RawTable, options: ReadOptions) -> Observations:
    given = {role: getattr(options, role) for role in ("user", "item", "rating", "count", "time")}
    absent: dict[str, Any] = {
        role: None
        for role, name in given.items()
        if name not in (None, "none") and not has_column(table, name)
    }
    absent["where"] = tuple(w for w in options.where if has_column(table, RowTest.parse(w).name))
    has_users = (options.user and "user" not in absent) or named("user", table.names)
    # Shopify calls an order's number its name, which here could as well be a product's.
    baskets = [name for name in table.names if is_named(name, "order") and plain(name) != "name"]
    if not has_users and len(baskets) == 1:
        absent["user"] = baskets[0]
    options = options.model_copy(update=absent)
    return read_long(table, find_roles(table, options), options, is_excerpt=True)


def _rows(found: Observations, like: Events) -> History:
    users, items = (side.texts.take(side.codes) for side in (found.users, found.items))
    return History.of(users, items, like, found.values, found.times)
