"""Shop exports that state an order's status, customer or date on its first line alone."""

import numpy as np

from cfmeta.arrays import Indices, Mask
from cfmeta.datasets.column import Column
from cfmeta.datasets.load.table import RawTable
from cfmeta.datasets.naming.roles import Roles
from cfmeta.datasets.words import named


def order_columns(table: RawTable, roles: Roles) -> list[int]:
    """The column that tells orders apart and, if the first rows show one, a column of theirs."""
    sample, spare = table.sample, roles.spare(table)
    by_name = [spare[at] for at in named("order", [table.names[at] for at in spare])]
    gappy = [at for at, column in enumerate(sample) if column.is_blank.sum() >= 3]
    for key in (*by_name, *spare):
        for at in gappy if key not in gappy and len(sample[key].labels) >= 10 else ():
            if _is_once_each(~sample[at].is_blank, sample[key]):
                return [key, at]
    return by_name[:1]


def fill_orders(columns: dict[int, Column], order: list[int], roles: Roles) -> dict[int, Column]:
    """Give every line of an order what its first line says."""
    own = [roles.positions.get(role) for role in ("item", "rating", "count")]
    if not (order or columns[roles.positions["user"]].is_blank.any()):
        return columns
    shared = {at: c for at, c in columns.items() if at not in own and c.is_blank.any()}
    heads = _heads(columns, shared, order, roles) if shared else None
    if heads is None:
        return columns
    is_later = heads != np.arange(len(heads))
    return columns | {
        at: column.with_codes(np.where(column.is_blank, column.codes[heads], column.codes))
        for at, column in shared.items()
        if column.is_blank[is_later].mean() > 0.98
    }


def _heads(
    columns: dict[int, Column], shared: dict[int, Column], order: list[int], roles: Roles
) -> Indices | None:
    """The row that heads each row's order."""
    is_item = ~columns[roles.positions["item"]].is_blank
    if order and not columns[order[0]].is_blank[is_item].any():
        in_order = ~columns[order[0]].is_blank
        key = columns[order[0]].keep(in_order)
        for column in shared.values():
            is_head = ~column.is_blank[in_order]
            if _is_once_each(is_head, key):
                heads, firsts = np.arange(len(is_item)), np.full(len(key.labels), -1)
                firsts[key.codes[is_head]] = heads[in_order][is_head]
                heads[in_order] = np.where(
                    firsts[key.codes] < 0, heads[in_order], firsts[key.codes]
                )
                return heads
        return None
    # Later lines may lack even the order's number. A guest's order would have one, and a time.
    marks = [columns[at] for at in (*order[:1], roles.positions.get("time")) if at is not None]
    is_later = is_item & columns[roles.positions["user"]].is_blank
    for mark in marks:
        is_later &= mark.is_blank
    is_regular = all(np.array_equal(mark.is_blank & is_item, is_later) for mark in marks)
    if not (marks and is_regular and is_later.mean() > 0.1) or is_later[0]:
        return None
    return np.maximum.accumulate(np.where(is_later, 0, np.arange(len(is_later))))


def _is_once_each(is_filled: Mask, key: Column) -> bool:
    """Whether one row of each key is filled, but for a few such as totals, and others are not."""
    counts = np.bincount(key.codes[is_filled], minlength=len(key.labels))
    is_regular = len(counts) >= 3 and np.count_nonzero(counts != 1) <= len(counts) / 50
    return bool(is_regular and (~is_filled & (counts[key.codes] == 1)).any())
