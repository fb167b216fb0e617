"""Reading the tables that a config imports."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from cfmeta.algorithms.base import TaskName
from cfmeta.datasets.numbers import read_numbers
from cfmeta.errors import InputError
from cfmeta.registry import unknown_name
from cfmeta.runner.task import FAILURES, Status
from cfmeta.stages.inputs.named_columns import named_columns, reading_table

_USUAL_DESIGN = {"rating": "", "ranking": "AR"}


def read_performance(path: Path) -> pd.DataFrame:
    """Each score's mean over folds, its dataset's family if stated, and whether a run failed."""
    key = ["dataset", "task", "algorithm", "measure"]
    rows = _read(path, key, optional=["design", "fold"], attributes=["family", "status"])
    for column in ("task", "status"):
        rows[column] = rows[column].str.lower()
    _require(path, rows, "task", get_args(TaskName))
    _require(path, rows, "status", ("", *get_args(Status)))
    rows = rows.assign(
        design=rows["design"].where(rows["design"] != "", rows["task"].map(_USUAL_DESIGN)),
        failed=rows["status"].isin(FAILURES) | np.isinf(rows["value"]),
    )
    rows = rows[rows["failed"] | (rows["value"].notna() & (rows["status"] != "skipped"))]
    if rows.empty:
        raise InputError(f"{path}: no row has a value")
    means = rows.groupby([*key, "design"], as_index=False).agg(
        value=("value", "mean"), failed=("failed", "any"), family=("family", "max")
    )
    return means.assign(
        value=means["value"].mask(means["failed"]), family=means["family"].replace("", None)
    )


def read_metafeatures(path: Path) -> pd.DataFrame:
    rows = _read(path, ["dataset", "set", "feature"])
    return rows.assign(value=rows["value"].mask(np.isinf(rows["value"])))


def read_landmarkers(
    path: Path, features: pd.DataFrame, name: str, scores: pd.DataFrame
) -> pd.DataFrame:
    """The set's features that are named `algorithm.measure`, as landmarkers of those scores."""
    if name not in set(features["set"]):
        raise InputError(f"{path}: {unknown_name('set', name, features['set'].unique())}")
    named = scores[["task", "design", "algorithm", "measure"]].drop_duplicates()
    named = named.assign(feature=named["algorithm"] + "." + named["measure"])
    landmarkers = features[features["set"] == name].merge(named)
    if landmarkers.empty and not named.empty:
        raise InputError(
            f"{path}: landmarkers are named like {named['feature'].iloc[0]!r}, "
            f"and no feature of the set {name!r} is"
        )
    return landmarkers


def _read(
    path: Path, key: list[str], optional: Sequence[str] = (), attributes: Sequence[str] = ()
) -> pd.DataFrame:
    """The named columns as text, empty if absent, and `value`. `optional` ones extend the key."""
    texts = [*key, *optional, *attributes]
    with reading_table(path):
        columns = named_columns(path, [*key, "value"], [*optional, *attributes])
        values = columns.pop("value")
        rows = pd.DataFrame(
            {name: c.texts.take(c.codes).to_pandas() for name, c in columns.items()}
        )
        rows = rows.fillna("").reindex(columns=texts, fill_value="")
        rows["value"] = read_numbers(values, None)
        is_wrong = np.isinf(rows["value"].to_numpy()) & ~values.matching(r"[-+]?inf(inity)?")
        values.refuse(is_wrong, "{} is not a number")
        is_filled = (rows[texts] != "").any(axis=1).to_numpy() | rows["value"].notna().to_numpy()
        for name in key:
            columns[name].refuse(is_filled & (rows[name] == "").to_numpy(), f"no {name}")
        is_repeat = is_filled & rows.duplicated([*key, *optional]).to_numpy()
        values.refuse(is_repeat, f"an earlier row has the same {', '.join(key)}")
    return rows[is_filled]


def _require(path: Path, rows: pd.DataFrame, column: str, allowed: Collection[str]) -> None:
    for value in sorted(set(rows[column]).difference(allowed)):
        # The nearest spelling would mislead: to `failed`, that is `skipped`.
        known = ", ".join(filter(None, allowed))
        raise InputError(f"{path}: unknown {column} {value!r}; use one of {known}")
