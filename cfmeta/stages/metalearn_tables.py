"""The tables of the metalearn stage."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Array, Floats
from cfmeta.metalearning.measures import LOWER_IS_BETTER
from cfmeta.metalearning.problems import Problem
from cfmeta.runner.task import Outcome
from cfmeta.stages.tables import ColumnType, Table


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


@dataclass(frozen=True)
class Run:
    """One learner on one problem, under one name of the `features` column."""

    labels: Mapping[str, str]
    problem: Problem
    base: str
    parameters: Mapping[str, Any]
    uses_features: bool
    outcome: Outcome

    @cached_property
    def columns(self) -> dict[str, Sequence[Any]]:
        """The measure and threshold of each column of `measured`."""
        thresholds = self.outcome.result["thresholds"].items()
        pairs = [(name, t) for name, most in thresholds for t in range(1, most + 1) or [None]]
        return dict(zip(("measure", "threshold"), zip(*pairs, strict=True), strict=True))

    @cached_property
    def measured(self) -> dict[str, Floats]:
        """`value` and `baseline`, as datasets × columns."""
        table, rows = self.outcome.result["measures"], len(self.problem.datasets)
        return {name: table[name].to_numpy().reshape(rows, -1) for name in table.column_names}

    @property
    def datasets(self) -> dict[str, Sequence[Any]]:
        return {"dataset": self.problem.datasets, "family": self.problem.families}


def tables_of(runs: list[Run]) -> dict[Table, Any]:
    done = [run for run in runs if run.outcome.status == "ok"]
    parts = {
        METALEVEL: [_crossed(r.labels, r.datasets, r.columns, r.measured) for r in done],
        PREDICTIONS: list(map(_predictions, done)),
        SUMMARY: list(map(_summary, done)),
    }
    return {
        **{table: pa.concat_tables(each) if each else [] for table, each in parts.items()},
        TESTS: list(_tests(done)),
        METALEVEL_RUNS: [
            {
                **run.labels,
                **vars(run.outcome),
                "base": run.base,
                "parameters": json.dumps(run.parameters),
                "uses_features": run.uses_features,
            }
            for run in runs
        ],
    }


def _predictions(run: Run) -> pa.Table:
    result = run.outcome.result
    ranks = {
        "predicted_rank": result["ranks"]["predicted_rank"].to_numpy(),
        "true_rank": run.problem.target.ranks,
    }
    datasets = run.datasets | {"chosen": result["chosen"]}
    return _crossed(run.labels, datasets, {"algorithm": run.problem.algorithms}, ranks)


def _summary(run: Run) -> pa.Table:
    from cfmeta.metalearning.summary import summarise

    measures, families = np.array(run.columns["measure"]), np.array(run.problem.families)
    units = dict(summarise(run.measured["value"], run.measured["baseline"], measures, families))
    cells = {name: np.stack([each[name] for each in units.values()]) for name in SUMMARY.values}
    return _crossed(run.labels, {"over": list(units)}, run.columns, cells)


def _tests(runs: list[Run]) -> Iterator[dict[str, Any]]:
    from cfmeta.metalearning.summary import COMPARED, PROBLEM, compare_methods

    problems: dict[tuple[str, ...], dict[tuple[str, str], Run]] = {}
    for run in runs:
        # A learner that ignores features stands under every set, but is one method to the tests.
        method = run.labels["features"] * run.uses_features, run.labels["learner"]
        problems.setdefault(tuple(run.labels[key] for key in PROBLEM), {}).setdefault(method, run)
    for methods in problems.values():
        first = next(iter(methods.values()))
        for measure in COMPARED:
            column = first.columns["measure"].index(measure)
            values = np.column_stack([run.measured["value"][:, column] for run in methods.values()])
            merits = -values if measure in LOWER_IS_BETTER else values
            for over, test in compare_methods(merits, np.array(first.problem.families)):
                for (features, learner), rank in zip(methods, test.mean_ranks, strict=True):
                    own = {"features": features, "learner": learner, "mean_rank": rank}
                    yield {**first.labels, **vars(test), "measure": measure, "over": over, **own}


def _crossed(
    labels: Mapping[str, str],
    rows: Mapping[str, Sequence[Any]],
    columns: Mapping[str, Sequence[Any]],
    cells: Mapping[str, Floats],
) -> pa.Table:
    """A long table of matrices, with the names of their rows and columns. Names are coded."""
    shape = [len(next(iter(side.values()))) for side in (rows, columns)]
    row, column = np.indices(shape, np.int32).reshape(2, -1)
    sides = (
        ({name: [label] for name, label in labels.items()}, np.zeros_like(row)),
        (rows, row),
        (columns, column),
    )
    return pa.table(
        {name: _spread(names, places) for side, places in sides for name, names in side.items()}
        | {name: pa.array(matrix.ravel(), from_pandas=True) for name, matrix in cells.items()}
    )


def _spread(names: Sequence[Any], places: Array) -> pa.Array:
    return pa.array(names).dictionary_encode().take(places)
