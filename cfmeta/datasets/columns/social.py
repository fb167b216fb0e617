"""Links between users."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Codes
from cfmeta.datasets.buffers import to_floats
from cfmeta.datasets.columns.ids import Coded, checked_ids
from cfmeta.datasets.columns.numbers import read_numbers
from cfmeta.datasets.columns.roles import MAX_UNNAMED_WIDTH, data_columns
from cfmeta.datasets.columns.selection import Selection
from cfmeta.datasets.formats.sources import open_table
from cfmeta.datasets.ids import find_ids
from cfmeta.datasets.names import named
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.ordering import pair_keys
from cfmeta.datasets.table import Table
from cfmeta.errors import InputError


def read_links(
    path: Path, user_ids: pa.Array, options: ReadOptions
) -> tuple[Codes, dict[str, int]]:
    """Distinct sorted (source, target) codes, and how many links were dropped, by reason."""
    table = open_table(path, ReadOptions(encoding=options.encoding), is_companion=True)
    ends, weight = _link_columns(table)
    columns = table.columns([*ends, *weight])
    kept = Selection(len(columns[ends[0]].cells))
    ids = [Coded.of(columns[position]) for position in ends]
    kept.drop(ids[0].matching("") & ids[1].matching(""), "that are empty")
    for position, end in zip(ends, ids, strict=True):
        kept.drop_empty(columns[position], end.matching(""), "user", options)
    for position in weight:
        kept.drop(read_numbers(columns[position], options.decimal) <= 0, "of distrust")
    codes = np.full((2, len(kept.rows)), np.nan)
    for side, (position, end) in enumerate(zip(ends, ids, strict=True)):
        end = checked_ids(columns[position], end, kept.rows)
        codes[side, kept.rows] = to_floats(find_ids(end.texts, user_ids))[end.codes]
    kept.drop(np.isnan(codes).any(axis=0), "with an unknown user")
    kept.drop(codes[0] == codes[1], "from a user to themself")
    sources, targets = codes[:, kept.rows].astype(np.int32)
    keys = np.sort(pair_keys(sources, targets, len(user_ids)))
    is_new = np.diff(keys, prepend=-1) > 0
    if not is_new.all():
        kept.dropped["that repeat"] = int((~is_new).sum())
    return np.column_stack(np.divmod(keys[is_new], len(user_ids))).astype(np.int32), kept.dropped


def _link_columns(table: Table) -> tuple[list[int], list[int]]:
    """The two ends, and the column of trust if there is one."""
    order = data_columns(table)
    ends = named("link", table.names)
    if len(ends) != 2:
        if not 2 <= len(order) <= MAX_UNNAMED_WIDTH:
            raise InputError("links need two columns of user ids; call them source and target")
        ends = order[:2]
    if named("target", [table.names[ends[0]]]):
        ends.reverse()
    return ends, named("trust", table.names) if table.has_header else order[2:3]
