"""Reading the tables that a config imports."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from cfmeta.algorithms.base import TaskName
from cfmeta.errors import InputError
from cfmeta.registry import unknown_name
from cfmeta.runner.task import Status
from cfmeta.stages.state import FAILURES

_USUAL_DESIGN = {"rating": "", "ranking": "AR"}
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none")


def read_performance(path: Path) -> pd.DataFrame:
    """Each score's mean over folds, its dataset's family if stated, and whether a run failed."""
    key = ["dataset", "task", "algorithm", "measure"]
    rows = _read(path, key, optional=["design", "fold"], attributes=["family", "status"])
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
    cells = _cells(path)
    for column in (*key, "value"):
        if column not in cells:
            raise InputError(f"{path}: no column {column!r} among {', '.join(cells.columns):.200}")
    rows = cells.reindex(columns=[*key, *optional, *attributes, "value"], fill_value="")
    for column in key:
        if len(blank := rows[rows[column] == ""]):
            raise InputError(f"{path}: the row {_shown(blank)} has no {column}")
    if len(repeated := rows[rows.duplicated([*key, *optional])]):
        raise InputError(f"{path}: more than one row is for {_shown(repeated[[*key, *optional]])}")
    text = rows["value"].mask(rows["value"].str.lower().isin(_MISSING))
    if len(wrong := rows[text.notna() & pd.to_numeric(text, errors="coerce").isna()]):
        value = wrong["value"].iloc[0]
        raise InputError(f"{path}: the value {value!r} of {_shown(wrong[key])} is not a number")
    return rows.assign(value=text.astype(float))


def _cells(path: Path) -> pd.DataFrame:
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            cells = pd.read_parquet(path)
        else:
            cells = pd.read_csv(
                path, sep=None, engine="python", dtype=str, na_filter=False, encoding="utf-8-sig"
            )
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: not a CSV or Parquet table ({error})") from None
    cells = cells.astype(str).fillna("").apply(lambda column: column.str.strip())
    return cells.rename(columns=lambda name: name.strip().lower())


def _require(path: Path, rows: pd.DataFrame, column: str, allowed: Collection[str]) -> None:
    for value in sorted(set(rows[column]).difference(allowed)):
        raise InputError(f"{path}: {unknown_name(column, value, filter(None, allowed))}")


def _shown(rows: pd.DataFrame) -> str:
    return ", ".join(repr(cell) for cell in rows.iloc[0] if cell != "")
