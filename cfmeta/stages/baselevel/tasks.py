"""The baselevel's task, which only workers import."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from cfmeta.algorithms.variants import contenders_from
from cfmeta.datasets.dataset import Dataset
from cfmeta.evaluation import breakdown
from cfmeta.evaluation.chance import chance
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.measures.base import Measured
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.trial import Evaluation, Tuning, evaluate_tuned, judge_for, tune

_AFFORDABLE = 500_000
"""The most users' scores that one trial stores unasked."""


def run_trial(
    dataset: Dataset,
    algorithm: dict[str, Any],
    protocol: dict[str, Any],
    fold: int,
    per_user: bool | None = None,
) -> dict[str, Any]:
    """Fit one algorithm on one fold, and take every measure under every design."""
    judge = judge_for(dataset, Protocol.model_validate(protocol), fold)
    tuning = tune(judge, contenders_from(algorithm), fold)
    return {
        **trial_result(judge, evaluate_tuned(judge, tuning, fold), per_user),
        "parameters": tuning.best.model_dump_json(),
        **_trials(tuning, judge.protocol.tuned_by),
    }


def trial_result(judge: Judge, evaluation: Evaluation, per_user: bool | None) -> dict[str, Any]:
    facts, outcomes = breakdown.describe_fold(judge), evaluation.outcomes
    warm = breakdown.without_cold(judge, outcomes) if facts["cold_rows"] else evaluation.values
    expected = chance(judge)
    by_user = {k: m for k, m in evaluation.per_user.items() if len(m.users) and k[1] != "coverage"}
    size = sum(len(measured.users) for measured in by_user.values())
    wanted = size <= _AFFORDABLE if per_user is None else per_user
    return {
        **({"users": _by_user(by_user), "user_scores": size} if wanted and size else {}),
        "fold": facts,
        "values": [
            [*key, found.value, warm.get(key), expected.get(key), breakdown.standard_error(found)]
            for key, found in evaluation.per_user.items()
        ],
        "activity": [
            [*key, *(part.tolist() for part in breakdown.by_activity(found, judge.fold.train))]
            for key, found in by_user.items()
        ],
        "skipped": evaluation.skipped,
        "fit_seconds": evaluation.fit_seconds,
        "tune_seconds": evaluation.tune_seconds,
        "score_seconds": evaluation.score_seconds,
        "notes": evaluation.notes,
    }


def _trials(tuning: Tuning, measure: str) -> dict[str, Any]:
    if not tuning.attempts:
        return {}
    rows = [
        {
            "trial": index,
            "parameters": attempt.algorithm.model_dump_json(),
            "design": tuning.design,
            "measure": measure,
            "value": attempt.value,
            "reason": attempt.reason,
            "seconds": attempt.seconds,
            "chosen": index == tuning.chosen,
            "edges": json.dumps(tuning.edges) if tuning.edges and index == tuning.chosen else None,
        }
        for index, attempt in enumerate(tuning.attempts)
    ]
    return {"tuning": rows, "searched": tuning.searched, "edges": tuning.edges}


def _by_user(results: dict[tuple[str, str], Measured]) -> pa.Table:
    """The users' codes, and a column for each design and measure, with NaN for no value."""
    users = np.unique(np.concatenate([measured.users for measured in results.values()]))
    columns = np.full((len(results), len(users)), np.nan)
    for column, measured in zip(columns, results.values(), strict=True):
        column[np.searchsorted(users, measured.users)] = measured.values
    return pa.table([users, *columns], names=["user", *map(" ".join, results)])
