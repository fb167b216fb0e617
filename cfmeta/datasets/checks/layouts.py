"""Files with one user in each row: a matrix of ratings, or lists of items."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Codes
from cfmeta.datasets.checks.filters import KeptRows
from cfmeta.datasets.checks.identity import checked_ids
from cfmeta.datasets.checks.observations import Observations
from cfmeta.datasets.column import Column
from cfmeta.datasets.load.header import NUMBER, Record, without_titles
from cfmeta.datasets.load.table import RawTable
from cfmeta.datasets.naming.roles import find_column
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.datasets.words import CELLS, named, reads_as
from cfmeta.errors import InputError

_BATCH_CELLS = 1 << 18


def read_by_user(records: Iterator[Record], options: ReadOptions) -> Observations:
    """Read the wide or the adjacency layout."""
    is_wide = options.layout == "wide"
    top = list(islice(records, 50))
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
        user_at = find_column(names or [""] * width, str(options.user))

    rows = _UserLines(options, user_at, width if is_wide else None)
    table = RawTable(["a cell"], lambda _: rows.batches(chain(top, records)))
    cells = table.columns([0])[0]
    owners = np.repeat(np.arange(len(rows.lines), dtype=np.int32), rows.sizes)
    cells = replace(cells, place=lambda cell: f"line {rows.lines[owners[cell]]}")
    users, kept = _users(rows, is_wide), KeptRows(len(owners))
    if not is_wide:
        _check_lists(rows, cells)
        return Observations(users.with_codes(users.codes[owners]), checked_ids(cells))

    is_gap = cells.matching(CELLS["null_like"])
    n_items = len(rows.cut([""] * width))
    # A closing separator leaves one empty cell in every row.
    is_full = min(rows.sizes) == max(rows.sizes) >= n_items - (not any(names[-1:]))
    if is_full and not (options.missing or is_gap.any()):
        advice = "--missing to the value that means 'not rated'"
        raise OptionNeeded("every cell is filled", advice, "--missing none")
    labels = [name or str(at + 1) for at, name in enumerate(rows.cut(names or [""] * width))]
    if len(set(labels)) < len(labels):
        raise OptionNeeded("the header names an item twice", "--no-header if it is data")
    items = checked_ids(Column.of("the header", pa.array(labels), lambda _: "at the top"))
    offsets = np.concatenate(rows.offsets)
    kept.drop((owners == len(rows.users) - 1) & _is_margin(rows.users[-1]), "of totals")
    kept.drop((offsets == n_items - 1) & _is_margin(labels[-1]), "of totals")
    found = Observations(users, items, dropped=dict(kept.dropped))  # Gaps go uncounted.
    kept.drop(is_gap, "marked as missing")
    found.kind = "count" if options.feedback in ("counts", "log", "implicit") else "rating"
    found.read_values(cells, kept, np.zeros_like(is_gap), options)
    found.users = users.with_codes(users.codes[owners[kept.rows]])
    found.items = items.with_codes(items.codes[offsets[kept.rows]])
    return found


class _UserLines:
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

    def batches(self, records: Iterator[Record]) -> Iterator[list[pa.Array]]:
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
                yield [pa.array(batch, pa.string())]
                batch = []
        if not any(self.sizes):
            raise InputError("no line has an item; check --separator, --missing and --skip-columns")
        yield [pa.array(batch, pa.string())]


def _is_margin(name: str) -> bool:
    """Whether the last row or column of a pivot table sums up the others. pandas calls it All."""
    return name == "All" or reads_as("total", name)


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


def _users(rows: _UserLines, is_wide: bool) -> Column:
    users = Column.of("the user column", pa.array(rows.users), lambda at: f"line {rows.lines[at]}")
    users.refuse(users.is_blank, "no user ({})", "--user")
    is_repeat = np.ones(len(users), np.bool_)
    is_repeat[np.unique(users.codes, return_index=True)[1]] = False
    if is_wide and rows.options.user is None:
        users.refuse(is_repeat, "{} repeats", "--user line if each line is a user")
    return checked_ids(users)


def _check_lists(rows: _UserLines, items: Column) -> None:
    if max(rows.sizes) == 1:
        raise OptionNeeded("no line has more than one item", "--separator", "--layout long")
    if rows.options.user is None and rows.users == [str(size) for size in rows.sizes]:
        problem = f"line {rows.lines[0]}: the first field counts the items"
        raise OptionNeeded(problem, "--user line --skip-columns 1")
    is_date, is_pair = items.matching(CELLS["date"]), items.matching(r"\d+:[\d.]+")
    if is_date.mean() > 0.1 or is_pair.all():
        items.refuse(is_date | is_pair, "{} is not just an item; save one interaction a row")
