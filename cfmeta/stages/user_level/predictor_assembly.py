"""The predictors stage's tables, from each fold's predictor values and per-user performance."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Floats
from cfmeta.stages.result_table import ResultTable
from cfmeta.stages.stage import Assembled, Finished
from cfmeta.stages.study import Study
from cfmeta.stages.user_level.predictors import PredictorsStage
from cfmeta.stages.user_level.stage import run_rows
from cfmeta.stages.user_level.tables import (
    PREDICTOR_RUNS,
    PREDICTORS,
    USER_PERFORMANCE,
    USER_PREDICTORS,
)
from cfmeta.users.correlation import correlations
from cfmeta.users.registry import COMBINED, TRAINING_PERFORMANCE
from cfmeta.users.regression import combined, features

Columns = dict[str, Floats]


def assemble(study: Study, finished: Finished) -> Assembled:
    names, seed = PredictorsStage().section(study).names, study.seed
    folds: dict[tuple[Any, ...], list[tuple[Mapping[str, Any], Mapping[str, Any]]]] = {}
    for task, outcome in finished:
        if outcome.status == "ok":
            key = tuple(task.labels[label] for label in ("dataset", "split", "fold"))
            folds.setdefault(key, []).append((task.labels, outcome.result))
    rows: list[dict[str, Any]] = []
    values, performance, skipped = [], [], {}
    for results in folds.values():
        now: Columns = {}
        before: Columns = {}
        # The task that computes the values, whose label is empty, comes first.
        for labels, result in sorted(results, key=lambda pair: str(pair[0]["task"])):
            ids = result["users"]["user"]
            if not labels["task"]:
                now, before = _columns(result["now"]), _columns(result["before"])
                for name, column in now.items():
                    own = {**labels, "predictor": name}
                    values.append(_per_user(USER_PREDICTORS, own, ids, {"value": column}))
                continue
            columns = _columns(result["performance"])
            for index, (design, measure) in enumerate(result["judged"]):
                levels = [columns.get(f"{index} {level}") for level in range(3)]
                own = {**labels, "algorithm": labels["subject"], "design": design}
                own["measure"] = measure
                extra = _of_algorithm(levels, before, now, names, seed)
                if COMBINED in names and COMBINED not in extra:
                    reason = "too few users have validation rows to fit the regression"
                    ending = {"part": COMBINED, "status": "skipped", "reason": reason}
                    skipped[tuple(labels.values())] = {**labels, **ending}
                true = columns[f"{index} 0"]
                performance.append(_per_user(USER_PERFORMANCE, own, ids, {"value": true, **extra}))
                rows += [
                    {**own, "predictor": name, **found._asdict()}
                    for name, column in (now | extra).items()
                    for found in correlations(column, true, now.get("count"))
                ]
    return {
        PREDICTORS: rows,
        USER_PREDICTORS: pa.concat_tables(values) if values else [],
        USER_PERFORMANCE: pa.concat_tables(performance) if performance else [],
        PREDICTOR_RUNS: run_rows(finished) + list(skipped.values()),
    }


def _of_algorithm(
    levels: list[Floats | None], before: Columns, now: Columns, names: Sequence[str], seed: int
) -> Columns:
    """From the performance on test rows, on validation rows, and on the validation fold's own."""
    _, validation, inner = levels
    if validation is None:
        return {}
    extra = {TRAINING_PERFORMANCE: validation} if TRAINING_PERFORMANCE in names else {}
    if COMBINED in names:
        pairs = [(before[name], now[name]) for name in now if name in before]
        pairs += [] if inner is None else [(inner, validation)]
        then, today = (features((pair[side] for pair in pairs), len(validation)) for side in (0, 1))
        predicted = combined(then, validation, today, seed)
        if pairs and not np.isnan(predicted).all():
            has_rows = ~np.isnan([pair[1] for pair in pairs]).all(axis=0)
            extra[COMBINED] = np.where(has_rows, predicted, np.nan)
    return extra


def _columns(table: pa.Table) -> Columns:
    return {name: table[name].to_numpy() for name in table.column_names}


def _per_user(
    table: ResultTable, labels: Mapping[str, Any], ids: pa.Array, values: Columns
) -> pa.Table:
    """The rows of the users who have a `value`."""
    kept = np.flatnonzero(~np.isnan(values["value"]))
    columns = {"user": ids.take(kept).cast(pa.string())}
    for name, kind in {**table.key, **table.values}.items():
        if name in values:
            columns[name] = pa.array(values[name][kept], from_pandas=True)
        elif name != "user":
            columns[name] = pa.repeat(pa.scalar(labels.get(name), kind), len(kept))
    return pa.table(columns)
