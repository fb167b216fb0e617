"""Links between users."""

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Codes
from cfmeta.datasets.checks.filters import KeptRows
from cfmeta.datasets.checks.identity import checked_ids
from cfmeta.datasets.ids import find_ids
from cfmeta.datasets.interactions import pair_keys
from cfmeta.datasets.load.sources import Source, open_table
from cfmeta.datasets.load.table import RawTable, from_objects
from cfmeta.datasets.naming.roles import MAX_UNNAMED_WIDTH, data_columns
from cfmeta.datasets.numbers import read_numbers
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.words import named
from cfmeta.errors import InputError


def read_links(
    source: Source, user_ids: pa.Array, options: ReadOptions
) -> tuple[Codes, dict[str, int]]:
    """Distinct sorted (source, target) codes, and how many links were dropped, by reason."""
    if hasattr(source, "to_directed"):  # A networkx graph.
        edges = list(source.to_directed(as_view=True).edges(data="weight", default=1))
        cells = [from_objects([edge[at] for edge in edges]) for at in range(3)]
        source = pa.table(cells, ["source", "target", "weight"])
    table = open_table(source, ReadOptions(encoding=options.encoding))
    ends, weight = _link_columns(table)
    columns = table.columns([*ends, *weight])
    sides = [columns[position] for position in ends]
    kept = KeptRows(len(sides[0]))
    kept.drop(sides[0].is_blank & sides[1].is_blank, "that are empty")
    for side in sides:
        kept.drop_empty(side, side.is_blank, "user", options)
    for position in weight:
        kept.drop(read_numbers(columns[position], options.decimal) <= 0, "of distrust")
    codes = np.full((2, len(kept.rows)), np.nan)
    for row, side in zip(codes, sides, strict=True):
        side = checked_ids(side.keep(kept.rows))
        row[kept.rows] = np.asarray(find_ids(side.texts, user_ids))[side.codes]
    kept.drop(np.isnan(codes).any(axis=0), "with an unknown user")
    kept.drop(codes[0] == codes[1], "from a user to themself")
    sources, targets = codes[:, kept.rows].astype(np.int32)
    keys = np.sort(pair_keys(sources, targets, len(user_ids)))
    is_new = np.diff(keys, prepend=-1) > 0
    if not is_new.all():
        kept.dropped["that repeat"] = int((~is_new).sum())
    return np.column_stack(np.divmod(keys[is_new], len(user_ids))).astype(np.int32), kept.dropped


def _link_columns(table: RawTable) -> tuple[list[int], list[int]]:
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
