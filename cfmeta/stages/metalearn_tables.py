"""The tables of the metalearn stage."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cfmeta.metalearning.problems import Problem
from cfmeta.runner.task import Outcome
from cfmeta.stages.tables import ColumnType, Table

if TYPE_CHECKING:
    import pandas as pd


def _key(*more: str) -> dict[str, ColumnType]:
    names = ("task", "design", "target", "features", "learner", "validation", *more)
    return {name: "int64" if name == "threshold" else "string" for name in names}


def _numbers(*names: str) -> dict[str, ColumnType]:
    return {name: "int64" if name == "count" else "float64" for name in names}


METALEVEL = Table(
    "metalevel",
    _key("dataset", "measure", "threshold"),
    {"family": "string", **_numbers("value", "baseline")},
)
PREDICTIONS = Table(
    "metalevel_predictions",
    _key("dataset", "algorithm"),
    {"family": "string", **_numbers("predicted_rank", "true_rank"), "chosen": "string"},
)
SUMMARY = Table(
    "metalevel_summary",
    _key("measure", "threshold", "over"),
    _numbers(
        "mean", "low", "high", "sd", "count", "difference", "difference_low", "difference_high"
    ),
)
TESTS = Table(
    "metalevel_tests",
    _key("measure", "over"),
    _numbers("mean_rank", "statistic", "p_value", "critical_difference", "count"),
)
METALEVEL_RUNS = Table(
    "metalevel_runs",
    _key(),
    {
        **dict.fromkeys(("status", "reason", "base", "parameters"), "string"),
        "uses_features": "bool",
        "seconds": "float64",
    },
)

NO_THRESHOLD = 0
"""Stands for null while rows are grouped."""


@dataclass(frozen=True)
class Run:
    """One learner on one problem, under one name of the `features` column."""

    labels: Mapping[str, str]
    problem: Problem
    base: str
    parameters: Mapping[str, Any]
    uses_features: bool
    outcome: Outcome


def tables_of(runs: list[Run]) -> dict[Table, Any]:
    import pandas as pd

    from cfmeta.metalearning.summary import compare_methods, summarise

    records = [
        {
            **run.labels,
            **vars(run.outcome),
            "base": run.base,
            "parameters": json.dumps(run.parameters),
            "uses_features": run.uses_features,
        }
        for run in runs
    ]
    done = [run for run in runs if run.outcome.status == "ok"]
    if not done:
        return {METALEVEL: [], PREDICTIONS: [], SUMMARY: [], TESTS: [], METALEVEL_RUNS: records}
    metalevel = pd.concat(map(_measures, done), ignore_index=True)
    # A learner that ignores features stands under every set, but is one method to the tests.
    methods = metalevel.assign(features=metalevel["features"].where(metalevel["uses_features"], ""))
    methods = methods[methods["threshold"] == NO_THRESHOLD].drop_duplicates(list(METALEVEL.key))
    return {
        METALEVEL: _with_null_thresholds(metalevel),
        PREDICTIONS: pd.concat(map(_predictions, done), ignore_index=True),
        SUMMARY: _with_null_thresholds(summarise(metalevel)),
        TESTS: list(compare_methods(methods)),
        METALEVEL_RUNS: records,
    }


def _with_null_thresholds(frame: "pd.DataFrame") -> "pd.DataFrame":
    return frame.assign(threshold=frame["threshold"].where(frame["threshold"] != NO_THRESHOLD))


def _measures(run: Run) -> "pd.DataFrame":
    result = run.outcome.result
    names, thresholds = zip(*_measure_columns(result["values"]), strict=True)
    value, baseline = (
        np.column_stack([np.array(values, float) for values in result[part].values()])
        for part in ("values", "baseline")
    )
    frame = _per_dataset(run, {"measure": names, "threshold": thresholds})
    return frame.assign(
        value=value.ravel(), baseline=baseline.ravel(), uses_features=run.uses_features
    )


def _measure_columns(values: Mapping[str, Any]) -> Iterator[tuple[str, int]]:
    for name, per_dataset in values.items():
        if np.ndim(per_dataset[0]):
            yield from ((name, t + 1) for t in range(len(per_dataset[0])))
        else:
            yield name, NO_THRESHOLD


def _predictions(run: Run) -> "pd.DataFrame":
    result, algorithms = run.outcome.result, run.problem.algorithms
    return _per_dataset(run, {"algorithm": algorithms}).assign(
        predicted_rank=np.ravel(result["ranks"]),
        true_rank=run.problem.target.ranks.ravel(),
        chosen=np.repeat([json.dumps(chosen) for chosen in result["chosen"]], len(algorithms)),
    )


def _per_dataset(run: Run, columns: Mapping[str, Any]) -> "pd.DataFrame":
    """The given rows once for each dataset."""
    import pandas as pd

    datasets = pd.DataFrame({"dataset": run.problem.datasets, "family": run.problem.families})
    inner = pd.DataFrame({**columns, **run.labels})
    outer_rows, inner_rows = np.indices((len(datasets), len(inner))).reshape(2, -1)
    parts = [datasets.take(outer_rows), inner.take(inner_rows)]
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
