"""What is known of algorithms on other datasets: the shipped tables, or a user's results."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from cfmeta.algorithms.base import TaskName
from cfmeta.algorithms.lookup import build_algorithm
from cfmeta.algorithms.variants import Variant
from cfmeta.arrays import Array, Floats, Mask
from cfmeta.errors import InputError
from cfmeta.evaluation.protocol import BY_TIME
from cfmeta.runner.table_format import is_foreign, refuse_newer
from cfmeta.selection import SHIPPED, SHIPPED_BACKTESTS
from cfmeta.selection.features import Features, value
from cfmeta.selection.probes import FOLDS, SAMPLES

SIZES = ("users", "items", "interactions")

MEASURES: dict[TaskName, tuple[str, ...]] = {
    "ranking": ("NDCG@10", "Precision@10", "Recall@10", "MAP@10", "MRR@10", "HitRate@10"),
    "rating": ("RMSE", "MSE", "MAE", "NMAE"),
}
"""The measures of the shipped tables. Each task's first is its default."""


@dataclass(frozen=True, eq=False)
class Trials:
    """Arrays of datasets × samples × algorithms, with NaN where nothing was measured."""

    values: Floats
    fit_seconds: Floats
    score_seconds: Floats
    spent: Floats

    def take(self, datasets: Array) -> "Trials":
        return Trials(*(array[datasets] for array in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Knowledge:
    """One task and one measure."""

    task: TaskName
    measure: str
    design: str
    """Of the ranking task; empty for rating."""
    algorithms: list[Variant]
    datasets: Array
    families: Array
    features: list[Features]
    truth: Trials
    """The folds whose mean is an algorithm's true score."""
    probes: Trials
    """One for each of `SAMPLES`, on other splits than the truth."""
    is_timed: bool
    """Whether its test rows are later than its training rows."""

    @property
    def has_repeats(self) -> Mask:
        """Marks the datasets whose backtests allowed repeats, and so measured BuyAgain."""
        columns = [variant.base == "BuyAgain" for variant in self.algorithms]
        return np.asarray(np.isfinite(self.truth.values[:, :, columns]).any(axis=(1, 2)))

    def covers(self, measure: str) -> bool:
        """Whether its scores are on the scale of probes, which rank all items, by `measure`."""
        return self.measure == measure and self.design in ("", "AR")

    def take(self, kept: Mask) -> Self:
        return replace(
            self,
            datasets=self.datasets[kept],
            families=self.families[kept],
            features=[each for each, keep in zip(self.features, kept, strict=True) if keep],
            truth=self.truth.take(kept),
            probes=self.probes.take(kept),
        )

    def without_mixes(self) -> Self:
        mixes = "Mix", "RatingMix", "RatingMix-drifting"
        kept = [place for place, each in enumerate(self.algorithms) if each.name not in mixes]
        truth, probes = (
            Trials(*(array[:, :, kept] for array in vars(each).values()))
            for each in (self.truth, self.probes)
        )
        algorithms = [self.algorithms[place] for place in kept]
        return replace(self, algorithms=algorithms, truth=truth, probes=probes)

    def resembles(self, features: Features) -> Mask:
        """Marks the datasets that are this very one, however it was saved, by their sizes."""
        own, *known = (
            [value(each, f"dataset.{n}") for n in SIZES] for each in (features, *self.features)
        )
        return same_size(np.array(known), own)


def same_size(known: Array, sizes: Sequence[float]) -> Mask:
    """Marks the rows of `SIZES` that are within 1% of `sizes`."""
    return np.asarray((np.abs(known / sizes - 1) < 0.01).all(axis=1))


def shipped_tables() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The shipped datasets, mean true scores and metafeatures, in the long format of a study."""
    datasets, trials, features = (
        pd.read_parquet(SHIPPED / f"{name}.parquet")
        for name in ("datasets", "trials", "metafeatures")
    )
    measures = [measure for task in MEASURES.values() for measure in task]
    means = (
        trials.query("role == 'truth'").groupby(["dataset", "task", "algorithm"])[measures].mean()
    )
    scores = means.melt(var_name="measure", ignore_index=False).dropna().reset_index()
    scores["design"] = np.where(scores["task"] == "ranking", "AR", "")
    return datasets, scores.merge(datasets[["dataset", "family"]]), features


def load_knowledge(task: TaskName, measure: str, folder: Path | None = None) -> Knowledge:
    """The shipped knowledge, or that of a results folder.

    If it lacks `measure`, the result is of another measure of the task, the default if possible.
    """
    folder = folder or SHIPPED
    datasets = _read(folder, "datasets", "baselevel").set_index("dataset")
    if (folder / "trials.parquet").exists():
        trials = _read(folder, "trials", "").query("task == @task")
        listed = _read(folder, "algorithms", "").query("task == @task")
        definitions = dict(
            zip(listed["algorithm"], map(json.loads, listed["definition"]), strict=True)
        )
        measures, design = list(MEASURES[task]), "AR" if task == "ranking" else ""
    else:
        trials, definitions, measures, design = _from_results(folder, task)
    measure = next(name for name in (measure, MEASURES[task][0], *measures) if name in measures)
    features = _read(folder, "metafeatures", "metafeatures").query("set == 'RM'")
    described = features.pivot(index="dataset", columns="feature", values="value")
    scored = trials[(trials["role"] == "truth") & trials[measure].notna()]
    names = pd.Index(sorted(set(scored["dataset"])))
    if missing := set(names) - set(described.index):
        raise InputError(
            f"{folder} has no RM metafeatures for {min(missing)}; run `cfmeta metafeatures` there"
        )
    algorithms = pd.Index(sorted(set(scored["algorithm"])))
    by_role = (trials[trials["role"] == role] for role in ("truth", "probe"))
    truth, probes = (_arrays(rows, measure, names, algorithms) for rows in by_role)
    return Knowledge(
        task,
        measure,
        design,
        [_variant(name, definitions[name]) for name in algorithms],
        names.to_numpy(object),
        datasets.loc[names, "family"].to_numpy(object),
        described.loc[names].to_dict("records"),
        truth,
        probes,
        folder == SHIPPED_BACKTESTS or bool(np.isin(trials.get("split", []), BY_TIME).any()),
    )


def known_names(*folders: Path) -> list[str]:
    """The families and datasets of some knowledge."""
    tables = (_read(folder, "datasets", "baselevel") for folder in folders)
    return [name for table in tables for name in (*table["family"], *table["dataset"])]


def _variant(name: str, definition: dict[str, Any]) -> Variant:
    base = definition["base"]
    return Variant(name, base, (build_algorithm(base, definition["parameters"]),))


def _read(folder: Path, table: str, stage: str) -> pd.DataFrame:
    path = folder / f"{table}.parquet"
    if not path.is_file():
        raise InputError(f"{folder} has no {path.name}; it needs the results of `cfmeta {stage}`")
    refuse_newer(path)
    if is_foreign(path):
        raise InputError(f"{path} is not a table of cfmeta's results")
    try:
        rows = pq.read_table(path)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    frame: pd.DataFrame = rows.to_pandas()
    return frame


def _from_results(
    folder: Path, task: TaskName
) -> tuple[pd.DataFrame, dict[str, dict[str, Any]], list[str], str]:
    """A study's tables in the layout of the shipped trials, under design AR if it has that."""
    values = _read(folder, "baselevel", "baselevel").query(
        "task == @task and measure != 'coverage'"
    )
    if values.empty:
        raise InputError(f"{folder} has no results for the {task} task")
    design = "AR" if (values["design"] == "AR").any() else values["design"].iloc[0]
    key = ["dataset", "algorithm", "fold"]
    scores = values[values["design"] == design].pivot(index=key, columns="measure", values="value")
    runs = _read(folder, "runs", "baselevel").query("task == @task and status == 'ok'")
    runs = runs[runs["base"] != "imported"]  # Rankings made elsewhere cannot be run again.
    trials = runs.drop_duplicates(key).join(scores, on=key, how="inner")
    trials = trials.assign(
        role="truth", level=0, spent=trials["fit_seconds"] + trials["score_seconds"]
    )
    # A tuned algorithm is represented by its most frequent choice.
    definitions = {
        str(name): {
            "base": rows["base"].iloc[0],
            "parameters": json.loads(rows["parameters"].mode()[0]),
        }
        for name, rows in trials.groupby("algorithm")
    }
    return trials[trials["fold"] < FOLDS], definitions, list(scores.columns), design


def _arrays(trials: pd.DataFrame, measure: str, datasets: pd.Index, algorithms: pd.Index) -> Trials:
    places = (
        datasets.get_indexer(pd.Index(trials["dataset"])),
        pd.MultiIndex.from_tuples(SAMPLES).get_indexer(
            pd.MultiIndex.from_frame(trials[["level", "fold"]])
        ),
        algorithms.get_indexer(pd.Index(trials["algorithm"])),
    )
    found = np.min(places, axis=0) >= 0
    arrays = np.full((4, len(datasets), len(SAMPLES), len(algorithms)), np.nan)
    columns = trials[[measure, "fit_seconds", "score_seconds", "spent"]].to_numpy(np.float64)
    arrays[:, *(place[found] for place in places)] = columns[found].T
    return Trials(*arrays)
