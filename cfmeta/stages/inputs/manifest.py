"""A table that lists datasets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from cfmeta.datasets.interactions import Feedback
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.refusals import blaming
from cfmeta.errors import InputError
from cfmeta.registry import unknown_name


@dataclass(frozen=True)
class ManifestRow:
    name: str
    path: Path
    family: str
    feedback: str
    social: Path | None
    cells: dict[str, str]
    """Every column, such as those of credits."""


def read_manifest(path: Path, select: Mapping[str, Sequence[str]]) -> list[ManifestRow]:
    """The rows that have one of the selected values in each selected column."""
    rows = _read_rows(path)
    for column in ("name", "path", *select):
        if rows and column not in rows[0]:
            raise InputError(f"{path}: no column {column!r} among {', '.join(rows[0])}")
    for column, values in select.items():
        present = {row[column] for row in rows}
        for value in values:
            if value not in present:
                raise InputError(f"{path}: {unknown_name(column, value, present)}")
    chosen = [row for row in rows if all(row[key] in values for key, values in select.items())]
    if not chosen:
        raise InputError(f"{path} lists no datasets" + " that `select` keeps" * bool(select))
    return [_parse(row, path) for row in chosen]


def _parse(row: dict[str, str], manifest: Path) -> ManifestRow:
    if not (row["name"] and row["path"]):
        raise InputError(
            f"{manifest}: the row of {row['name'] or row['path']!r} needs a name and a path"
        )
    feedback = row.get("feedback", "").lower()
    if feedback and feedback not in get_args(Feedback):
        raise InputError(f"{manifest}: {unknown_name('feedback', feedback, get_args(Feedback))}")
    social = manifest.parent / row["social"] if row.get("social") else None
    path = manifest.parent / row["path"]
    return ManifestRow(row["name"], path, row.get("family", ""), feedback, social, row)


def _read_rows(path: Path) -> list[dict[str, str]]:
    from cfmeta.datasets.load.sources import open_table  # It imports pandas.

    with blaming(path):
        table = open_table(path, ReadOptions(header=True))
        columns = table.columns(range(len(table.names))).values()
        cells = [column.texts.take(column.codes).to_pylist() for column in columns]
    names = [name.strip().lower() for name in table.names]
    rows = (dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True))
    return [row for row in rows if any(row.values())]
