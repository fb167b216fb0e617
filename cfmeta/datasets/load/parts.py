"""One table in many files or sheets."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import PurePath
from urllib.parse import unquote

import pyarrow as pa

from cfmeta.datasets.column import listed
from cfmeta.datasets.files import are_parts
from cfmeta.datasets.load.table import Batches, NoRows, RawTable
from cfmeta.datasets.refusals import blaming
from cfmeta.datasets.words import plain
from cfmeta.errors import InputError

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def join_parts(parts: list[tuple[str, RawTable]], *, is_chosen: bool) -> RawTable:
    """The rows of some named tables, by their columns' names. A folder `day=1` adds a column.

    Args:
        is_chosen: The user picked the parts, which did not merely lie in one folder.
    """
    parts = [(name, table) for name, table in parts if table.names]
    if not parts:
        raise NoRows("there are no rows of data")
    widest_name, widest = max(parts, key=lambda part: (part[1].has_header, len(part[1].names)))
    keys = _keys(widest.names)
    files = [PurePath(name).name for name, _ in parts]
    are_alike = is_chosen or are_parts(files) or len({re.sub(r"\d", "", f) for f in files}) == 1
    layouts = []
    for name, table in parts:
        own = _keys(table.names) if table.has_header else keys
        is_same = len(own) == len(table.names) and set(own) <= set(keys)
        # Without a header, a file of links would pass for one of ratings.
        if not is_same or not (are_alike or (table.has_header and len(own) == len(keys))):
            raise InputError(
                f"{listed([widest_name, name] if name != widest_name else files, 3)} may hold"
                " different tables; name one, or give a pattern such as 'ratings-*'"
            )
        layouts.append({keys.index(key): at for at, key in enumerate(own)})
    folders = [_partition(name) for name, _ in parts]
    added = [key for key in folders[0] if (plain(key), 0) not in keys]
    starts = [0] * len(parts)

    def batches(positions: Sequence[int]) -> Batches:
        rows = 0
        for index, ((name, table), layout) in enumerate(zip(parts, layouts, strict=True)):
            starts[index:] = [rows] + [2**63] * (len(parts) - index - 1)
            stored = [at for at in positions if at in layout] or [next(iter(layout))]
            constants = {len(keys) + n: folders[index].get(key, "") for n, key in enumerate(added)}
            with blaming(name):
                for batch in table.batches([layout[at] for at in stored]):
                    cells, size = dict(zip(stored, batch, strict=True)), len(batch[0])
                    rows += size
                    yield [
                        cells.get(at, pa.repeat(constants.get(at, ""), size)) for at in positions
                    ]

    def place(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return f"{parts[index][0]}: {parts[index][1].place(row - starts[index])}"

    details = {"format": widest.details.get("format", "Arrow"), "parts": str(len(parts))}
    return RawTable(widest.names + added, batches, place, details, widest.has_types)


def _keys(names: list[str]) -> list[tuple[str, int]]:
    """What tells the columns apart, even if two have one name."""
    spelt = [plain(name) for name in names]
    return [(name, spelt[:at].count(name)) for at, name in enumerate(spelt)]


def _partition(path: str) -> dict[str, str]:
    pairs = (folder.partition("=") for folder in PurePath(path).parts[:-1] if "=" in folder[1:])
    return {unquote(key): unquote(value).replace(_HIVE_NULL, "") for key, _, value in pairs}
