"""The metadata of Cunha's thesis, turned into the long tables that a config can import."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from cfmeta.atomic import write_atomically
from cfmeta.datasets.downloads import (
    Remote,
    data_folder,
    download,
    load_listing,
    workspace,
)
from cfmeta.settings import Settings

NAME = "cunha-metadata"

_TASKS = {"AUC": "ranking", "NDCG": "ranking", "NMAE": "rating", "RMSE": "rating"}
_UNDEFINED = {"NA", "NaN", "Inf", "-Inf"}


class Listing(Settings):
    credit: str
    licence: str
    algorithms: dict[str, Remote]
    values: dict[str, Remote]
    metafeatures: dict[str, Remote]


def listing() -> Listing:
    return Listing(**load_listing(Path(__file__).with_suffix(".yaml")))


def fetch(folder: Path | None = None) -> list[Path]:
    """`performance.csv` and `metafeatures.csv`, made unless they are already there."""
    home = data_folder(folder) / NAME
    tables = {home / "performance.csv": _performance, home / "metafeatures.csv": _metafeatures}
    for path, convert in tables.items():
        if not path.is_file():
            with workspace(home) as scratch:
                header, *rows = convert(listing(), scratch)
                text = io.StringIO()
                csv.writer(text, lineterminator="\n").writerows([header, *sorted(rows)])
                write_atomically(path, text.getvalue().encode())
    return list(tables)


def _performance(files: Listing, scratch: Path) -> Iterator[tuple[str, ...]]:
    yield "dataset", "family", "task", "algorithm", "measure", "value"
    for measure, remote in files.algorithms.items():
        values = _by_dataset(files.values[measure], scratch)
        for dataset, row in _by_dataset(remote, scratch).items():
            family = re.split("[^a-z]", dataset)[0]
            ranked = zip(
                row["ranking"].split(","), values[dataset]["ranking"].split(","), strict=True
            )
            for algorithm, value in ranked:
                if value not in _UNDEFINED:
                    yield dataset, family, _TASKS[measure], algorithm, measure, value


def _metafeatures(files: Listing, scratch: Path) -> Iterator[tuple[str, ...]]:
    yield "dataset", "set", "feature", "value"
    for name, remote in files.metafeatures.items():
        for dataset, row in _by_dataset(remote, scratch).items():
            for feature, value in row.items():
                if not feature:  # After a closing separator.
                    continue
                # R respells "BPRMF-AUC" with a dot, so only some of the files have the dash.
                yield dataset, name, feature.replace("-", "."), "" if value in _UNDEFINED else value


def _by_dataset(remote: Remote, scratch: Path) -> dict[str, dict[str, str]]:
    lines = download(remote, scratch).read_text("utf-8").splitlines()
    rows = csv.DictReader(lines, delimiter=";")
    return {row.pop("dataset").removesuffix(".csv"): row for row in rows}
