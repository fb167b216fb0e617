"""From the learners' outcomes to the metalearn stage's tables."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Array, Floats
from cfmeta.metalearning.learners import LEARNERS
from cfmeta.metalearning.measures import LOWER_IS_BETTER
from cfmeta.metalearning.problems import Problem
from cfmeta.metalearning.summary import COMPARED, PROBLEM, compare_methods, summarise
from cfmeta.runner.task import Outcome
from cfmeta.stages.metalearn.stage import MetalearnStage
from cfmeta.stages.metalearn.tables import METALEVEL, METALEVEL_RUNS, PREDICTIONS, SUMMARY, TESTS
from cfmeta.stages.result_table import ResultTable
from cfmeta.stages.stage import Assembled, Finished
from cfmeta.stages.study import Study

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LearnerRun:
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


def assemble(study: Study, finished: Finished) -> Assembled:
    outcomes = {task.key: outcome for task, outcome in finished}
    stage, runs = MetalearnStage(), []
    for trial in stage.trials(study):
        learner, uses_features = trial.learner, LEARNERS[trial.learner.base].uses_features
        if reason := trial.why_skipped():
            outcome = Outcome("skipped", reason)
        else:
            outcome = outcomes[trial.task(stage.section(study), study.seed).key]
        embedding = trial.features.parameters if uses_features else {}
        parameters = {**learner.parameters, **learner.tuning, **embedding}
        problem = trial.stored.problem
        runs.append(
            LearnerRun(trial.labels, problem, learner.base, parameters, uses_features, outcome)
        )
    skipped = (run.outcome.reason for run in runs if run.outcome.status == "skipped")
    for reason in dict.fromkeys(skipped):
        log.warning("metalearn: partly left out: %s", reason)
    return tables_of(runs)


def tables_of(runs: list[LearnerRun]) -> dict[ResultTable, Any]:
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


def _predictions(run: LearnerRun) -> pa.Table:
    result = run.outcome.result
    ranks = {
        "predicted_rank": result["ranks"]["predicted_rank"].to_numpy(),
        "true_rank": run.problem.target.ranks,
    }
    datasets = run.datasets | {"chosen": result["chosen"]}
    return _crossed(run.labels, datasets, {"algorithm": run.problem.algorithms}, ranks)


def _summary(run: LearnerRun) -> pa.Table:
    measures, families = np.array(run.columns["measure"]), np.array(run.problem.families)
    units = dict(summarise(run.measured["value"], run.measured["baseline"], measures, families))
    cells = {name: np.stack([each[name] for each in units.values()]) for name in SUMMARY.values}
    return _crossed(run.labels, {"over": list(units)}, run.columns, cells)


def _tests(runs: list[LearnerRun]) -> Iterator[dict[str, Any]]:
    problems: dict[tuple[str, ...], dict[tuple[str, str], LearnerRun]] = {}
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
