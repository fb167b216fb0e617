"""Telling titles, the header and the data apart at the top of a file."""

import re
from collections import Counter
from collections.abc import Sequence

from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.datasets.words import is_named, named, plain, reads_as

Record = tuple[int, list[str]]
"""A line number, and the fields of the row that starts there."""

NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")

_MAX_TITLE_ROWS = 40
_ROLES = ("user", "item", "rating", "count", "time", "link")
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time"}


def usual_width(records: Sequence[Record]) -> int:
    """The commonest number of fields, by the lower rows if it is a tie."""
    return Counter(len(cells) for _, cells in reversed(records)).most_common(1)[0][0]


def named_header(records: Sequence[Record], options: ReadOptions) -> int | None:
    """The first of the top rows that names both a user and an item column."""
    width = usual_width(records)
    for index, (_, cells) in enumerate(records[:_MAX_TITLE_ROWS]):
        below = records[min(index + 1, len(records) - 1)][1]
        is_title = abs(len(cells) - width) > 1 and len(cells) != len(below)
        if is_title or any(map(_is_value, cells[:4])):
            continue
        if _names(cells, "user", options.user) and _names(cells, "item", options.item):
            return index
    return None


def split_header(records: list[Record], options: ReadOptions) -> tuple[list[str], list[Record]]:
    """The names (none if there is no header), and the rows of data among some non-empty rows."""
    start = None if options.header is False else named_header(records, options)
    if start is not None:
        _refuse_data_above(records[:start], records[start])
    else:
        records = without_titles(records)
        header = options.header
        if not records or not (_is_header(records, options) if header is None else header):
            return [], records
        start = 0
    (line, names), body = records[start], records[start + 1 :]
    if names[0] in ("#", "%") and body and len(names) > len(body[0][1]):
        names = names[1:]
    if body and set(body[0][1]) <= _ORANGE_TYPES:
        body = [record for record in body if record[0] > line + 2]
    if body and all(re.fullmatch(r":?[-=+]{2,}:?|", cell) for cell in body[0][1]):
        body = body[1:]
    return names, body


def without_titles(records: list[Record]) -> list[Record]:
    """Drop leading comments, lone texts, and wordy rows that an empty line sets apart."""
    for index, (line, cells) in enumerate(records[:_MAX_TITLE_ROWS]):
        filled = [cell for cell in cells if cell]
        below = records[index + 1 : index + 3]
        is_data = len(cells) == usual_width(records) and bool(NUMBER.fullmatch(cells[-1]))
        is_comment = cells[0].startswith(("#", "%", "//")) and not (
            re.fullmatch(r".\w+", cells[0]) and (is_data or records[-1][1][0][:1] == cells[0][0])
        )
        set_apart = len(below) == 2 and below[0][0] > line + 1 and below[1][0] == below[0][0] + 1
        is_wordy = not NUMBER.fullmatch(filled[0]) and not any(map(str.isdigit, filled[0]))
        is_lone = len(filled) == 1 and (is_wordy or " " in filled[0])
        is_unlike = set_apart and is_wordy and len(filled) != sum(map(bool, below[0][1]))
        if not (is_comment or is_lone or is_unlike):
            # The first row of a Matrix Market file gives its size.
            return records[index + records[0][1][0].startswith("%%MatrixMarket") :]
    return records[_MAX_TITLE_ROWS:]


def _names(cells: list[str], role: str, chosen: str | None) -> bool:
    return bool(named(role, cells)) or (
        chosen is not None and not chosen.isdigit() and plain(chosen) in map(plain, cells)
    )


def _refuse_data_above(titles: list[Record], header: Record) -> None:
    """Sorting a file's lines moves its header down among the rows."""
    width = len(header[1])
    adjoins = bool(titles) and titles[-1][0] == header[0] - 1
    for line, cells in titles:
        is_full = sum(map(bool, cells)) >= min(width, 3) and not cells[0].startswith(
            ("#", "%", "//")
        )
        if len(cells) == width and ((is_full and adjoins) or all(map(NUMBER.fullmatch, cells))):
            raise OptionNeeded(f"line {line}: data stands above the header", "--skip", "--header")


def _is_header(records: list[Record], options: ReadOptions) -> bool:
    (line, first), body = records[0], [cells for _, cells in records[1:]]
    body = [cells for cells in body if cells != first]
    columns = [[row[at] for row in body if at < len(row) and row[at]] for at in range(len(first))]
    counted = [str(position) for position in range(len(first))]
    if first == ["", *counted[:-1]]:
        return True
    if first == counted and len(first) > 2 and body and first[-1] not in columns[-1]:
        raise OptionNeeded(f"line {line}: this may be a header or data", "--header", "--no-header")
    # One cell that is like those below it outweighs another that is like a name, such as 'Song'.
    for cell, column in zip(first, columns, strict=True):
        is_alike = re.search(r"\d", cell) and _shape(cell) in map(_shape, column)
        if _is_value(cell) or cell in column or (is_alike and not is_named(cell, *_ROLES)):
            return False
    if any(_names(first, role, getattr(options, role, None)) for role in _ROLES):
        return True
    # A name differs in kind from the cells below it: text over numbers, or words over codes.
    return any(
        column
        and cell
        and (
            all(NUMBER.fullmatch(below) for below in column)
            or (not re.search(r"\d", cell) and all(re.search(r"\d", below) for below in column))
        )
        for cell, column in zip(first, columns, strict=True)
    ) and not any(len(re.findall(r"\d", cell)) > 1 for cell in first)  # As in '034545104X,u1'.


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or reads_as("date", cell)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)
