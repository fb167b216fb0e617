"""Further events for a dataset that was read before, such as today's: any number of them."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Floats, Mask
from cfmeta.datasets.checks.filters import RowTest
from cfmeta.datasets.checks.layouts import read_by_user
from cfmeta.datasets.checks.observations import Observations, read_long, tested_columns
from cfmeta.datasets.interactions import Events
from cfmeta.datasets.load.sources import Source, open_rows, open_table
from cfmeta.datasets.load.table import RawTable
from cfmeta.datasets.naming.roles import find_roles, has_column
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.refusals import blaming, source_name
from cfmeta.errors import InputError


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
                plain = ReadOptions(encoding=options.encoding)
                if source_name(source) in ("standard input", "the table") or options == plain:
                    raise
                try:
                    found = _read(open_table(source, plain), options.model_copy(update=settled))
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


def _read(table: RawTable, options: ReadOptions) -> Observations:
    named = {role: getattr(options, role) for role in ("user", "item", "rating", "count", "time")}
    absent: dict[str, Any] = {
        role: None
        for role, name in named.items()
        if name not in (None, "none") and not has_column(table, name)
    }
    absent["where"] = tuple(w for w in options.where if has_column(table, RowTest.parse(w).name))
    options = options.model_copy(update=absent)
    return read_long(table, find_roles(table, options, tested_columns(table, options)), options)


def _rows(found: Observations, like: Events) -> History:
    users, items = (side.texts.take(side.codes) for side in (found.users, found.items))
    return History.of(users, items, like, found.values, found.times)
