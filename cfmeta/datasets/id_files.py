"""Files that only name users and items: pairs to rate, and lists of ids."""

import re
from pathlib import Path
from typing import Literal

import pyarrow as pa

from cfmeta.datasets.checks.filters import KeptRows, drop_decoration
from cfmeta.datasets.checks.identity import checked_ids
from cfmeta.datasets.column import Column
from cfmeta.datasets.load.sources import Source, open_rows, open_table
from cfmeta.datasets.load.table import RawTable
from cfmeta.datasets.naming.roles import find_id_roles, has_column
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.refusals import blaming, source_name
from cfmeta.datasets.words import named
from cfmeta.errors import InputError

_DEFAULTS = ReadOptions()


def read_pairs(path: Source, options: ReadOptions = _DEFAULTS) -> tuple[pa.Array, pa.Array]:
    """The user and item ids of a file's rows, as text and in its order.

    The options may be those of the training file, which this one need not resemble. Those that
    locate the table apply only if the file cannot be read without them, and `user` and `item`
    only if it has such columns. Its own header outranks positions.
    """
    with blaming(path):
        try:
            return _pairs(open_table(path, ReadOptions(encoding=options.encoding)), options)
        except InputError:
            if options.layout != "long" or source_name(path) == "standard input":
                raise
            return _pairs(open_table(path, options), options)


def _pairs(table: RawTable, options: ReadOptions) -> tuple[pa.Array, pa.Array]:
    sides = {"user": options.user, "item": options.item}
    applies = options.layout == "long" and all(
        name is None or has_column(table, name) for name in sides.values()
    )
    is_outranked = all(len(named(role, table.names)) == 1 for role in sides) and any(
        name and name.isdecimal() for name in sides.values()
    )
    options = ReadOptions(drop_incomplete=options.drop_incomplete)
    options = options.model_copy(update=sides if applies and not is_outranked else {})
    positions = find_id_roles(table, options).positions
    columns = table.columns(list(positions.values()))
    ids = {role: columns[positions[role]] for role in sides}
    kept = KeptRows(len(ids["user"]))
    drop_decoration(ids, list(ids.values()), kept, options)
    for role, column in ids.items():
        kept.drop_empty(column, column.is_blank, role, options)
    users, items = (checked_ids(column.keep(kept.rows)) for column in ids.values())
    return users.texts.take(users.codes), items.texts.take(items.codes)


def read_ids(path: Path, role: Literal["user", "item"]) -> pa.Array:
    """The distinct ids in a file of one column, or in a table's column, as text and in order."""
    with blaming(path):
        records = list(open_rows(path, ReadOptions(separator="\t"))[0])
        top = re.split("[,;\t]", "\t".join(records[0][1])) if records else []
        if len(top) > 1 and (named(role, top) or len(records[0][1]) > 1):
            table = open_table(path, _DEFAULTS)
            if len(found := named(role, table.names)) != 1:
                raise InputError(f"several columns; keep only the ids, or call theirs {role!r}")
            column = table.columns(found)[found[0]]
        else:
            if records and (records[0][0] == 0 or named(role, top) or top == ["id"]):
                records.pop(0)
            ids = pa.array([cells[0] for _, cells in records], pa.string())
            column = Column.of(role, ids, lambda row: f"line {records[row][0]}")
        column = checked_ids(column.keep(~column.is_blank))
        return column.texts.take(column.codes).unique()
