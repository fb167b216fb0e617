"""Files with one user in each row: a matrix of ratings, or lists of items."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Codes
from cfmeta.datasets.buffers import to_arrow
from cfmeta.datasets.columns.ids import NULL_LIKE, Coded, checked_ids
from cfmeta.datasets.columns.observations import Observations, read_values
from cfmeta.datasets.columns.roles import find_column
from cfmeta.datasets.columns.selection import TOTAL, Selection
from cfmeta.datasets.formats.header import NUMBER, without_titles
from cfmeta.datasets.names import named
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.table import Column, Grid, Record, Table
from cfmeta.errors import InputError

_BATCH_CELLS = 1 << 18


def read_by_user(grid: Grid, options: ReadOptions) -> Observations:
    """Read the wide or the adjacency layout."""
    is_wide = options.layout == "wide"
    top = list(islice(grid.records, 50))
    if is_wide and top and top[0][0]:
        top = without_titles(top)
    while top and top[0][1][0] in ("#", "%"):
        top.pop(0)
    names = top.pop(0)[1] if top and _has_header(top[0], options) else []
    if not top:
        raise InputError("there are no rows of data")
    width = len(names or top[0][1])
    user_at = None if options.user == "line" else options.skip_columns
    if options.user not in (None, "line"):
        user_at = find_column(Table(names or [""] * width, lambda _: []), str(options.user))

    rows = _Rows(options, user_at, width if is_wide else None)
    cells = pa.chunked_array(list(rows.batches(chain(top, grid.records))), pa.string())
    owners = np.repeat(np.arange(len(rows.lines), dtype=np.int32), rows.sizes)
    if not len(owners):
        raise InputError("no line has an item; check --separator, --missing and --skip-columns")
    encoding = grid.details.get("encoding")
    users = _users(rows, is_wide, encoding)
    column = Column("a cell", cells, lambda cell: f"line {rows.lines[owners[cell]]}", encoding)
    kept = Selection(len(owners))
    if not is_wide:
        _check_lists(rows)
        items = checked_ids(column, Coded.of(column), kept.rows)
        return Observations(users.take(owners), items, details=grid.details)

    is_gap = Coded.of(column).matching(NULL_LIKE)
    n_items = len(rows.cut([""] * width))
    # A closing separator leaves one empty cell in every row.
    is_full = min(rows.sizes) == max(rows.sizes) >= n_items - (not any(names[-1:]))
    if is_full and not (options.missing or is_gap.any()):
        raise InputError(
            "every cell is filled; say which value means 'not rated' with --missing,"
            " or set --missing none"
        )
    labels = [name or str(at + 1) for at, name in enumerate(rows.cut(names))] if names else None
    offsets = np.concatenate(rows.offsets)
    if _is_margin(rows.users[-1]):
        kept.drop(owners == len(rows.users) - 1, "of totals")
    if labels and _is_margin(labels[-1]):
        kept.drop(offsets == n_items - 1, "of totals")
    dropped = dict(kept.dropped)  # Gaps are no rows, so they go uncounted.
    kept.drop(is_gap, "marked as missing")
    kind = "count" if options.feedback in ("counts", "log", "implicit") else "rating"
    values = read_values(column, kind, kept, options)
    items = _items(labels, offsets[kept.rows], n_items, encoding)
    found = Observations(users.take(owners[kept.rows]), items, values, details=grid.details)
    found.dropped = dropped
    found.kind = "count" if kind == "count" else "rating"
    return found


class _Rows:
    """Collects the filled cells, so that memory follows them and not the whole matrix."""

    def __init__(self, options: ReadOptions, user_at: int | None, width: int | None) -> None:
        self.options, self.user_at, self.width = options, user_at, width
        self.lines: list[int] = []
        self.users: list[str] = []
        self.sizes: list[int] = []
        self.offsets: list[Codes] = []

    def cut(self, cells: list[str]) -> list[str]:
        """The cells that belong to items."""
        start, user_at = self.options.skip_columns, self.user_at
        if user_at is None or user_at < start:
            return cells[start:]
        return cells[start:user_at] + cells[user_at + 1 :]

    def batches(self, records: Iterator[Record]) -> Iterator[pa.Array]:
        gaps = {"", *self.options.missing}
        batch: list[str] = []
        for line, cells in records:
            if self.width is not None and len(cells) != self.width:
                raise InputError(
                    f"line {line}: {len(cells)} field(s) where the first row has {self.width}"
                )
            at = self.user_at
            self.lines.append(line)
            self.users.append(str(line) if at is None else "".join(cells[at : at + 1]))
            cells = self.cut(cells)
            filled = [offset for offset, cell in enumerate(cells) if cell not in gaps]
            self.sizes.append(len(filled))
            self.offsets.append(np.array(filled, np.int32))
            batch += [cells[offset] for offset in filled]
            if len(batch) > _BATCH_CELLS:
                yield pa.array(batch, pa.string())
                batch = []
        yield pa.array(batch, pa.string())


def _is_margin(name: str) -> bool:
    """Whether the last row or column of a pivot table sums up the others. pandas calls it All."""
    return name == "All" or bool(re.fullmatch(TOTAL, name, re.IGNORECASE))


def _has_header(first: Record, options: ReadOptions) -> bool:
    line, cells = first
    if line == 0:  # The column names of a data frame.
        return True
    if options.header is not None:
        return options.header
    if named("user", cells[: options.skip_columns + 1]) or (
        not cells[0] and options.user != "line"
    ):
        return True
    texts = [cell for cell in cells[options.skip_columns + 1 :] if cell]
    is_text = [not NUMBER.fullmatch(cell) and cell not in options.missing for cell in texts]
    return (
        options.layout == "wide"
        and len(set(texts)) == len(texts) > 1
        and (2 * sum(is_text) > len(texts))
    )


def _users(rows: _Rows, is_wide: bool, encoding: str | None) -> Coded:
    cells = pa.chunked_array([rows.users], pa.string())
    column = Column("the user column", cells, lambda row: f"line {rows.lines[row]}", encoding)
    users = Coded.of(column)
    column.refuse(users.matching(""), "no user ({}); set --user")
    is_repeat = np.ones(len(cells), np.bool_)
    is_repeat[np.unique(users.codes, return_index=True)[1]] = False
    if is_wide and rows.options.user is None:
        column.refuse(is_repeat, "{} repeats; if each line is a user, set --user line")
    return checked_ids(column, users, np.ones(len(cells), np.bool_))


def _check_lists(rows: _Rows) -> None:
    if max(rows.sizes) == 1:
        raise InputError("no line has more than one item; set --separator or --layout")
    if rows.options.user is None and rows.users == [str(size) for size in rows.sizes]:
        raise InputError(
            f"line {rows.lines[0]}: the first field counts the items;"
            " set --user line --skip-columns 1"
        )


def _items(labels: list[str] | None, offsets: Codes, count: int, encoding: str | None) -> Coded:
    if labels is None:
        return Coded(to_arrow(np.arange(1, count + 1)), offsets)
    if len(set(labels)) < len(labels):
        raise InputError("the header names an item twice; set --no-header if it is data")
    column = Column("the header", pa.chunked_array([labels]), lambda _: "at the top", encoding)
    return checked_ids(column, Coded.of(column), np.ones(len(labels), np.bool_)).take(offsets)
