"""From the baselevel's trials to its tables."""

import json
from typing import Any

from cfmeta.evaluation.breakdown import ACTIVITY_BANDS
from cfmeta.stages.baselevel.tables import ACTIVITY, BASELEVEL, FOLDS, RUNS, TUNING, USER_SCORES
from cfmeta.stages.baselevel.user_scores import user_scores
from cfmeta.stages.stage import Assembled, Finished
from cfmeta.stages.study import Study


def assemble(study: Study, finished: Finished) -> Assembled:
    values: list[dict[str, Any]] = []
    runs: list[dict[str, Any]] = []
    activity: list[dict[str, Any]] = []
    folds = {}
    for task, outcome in finished:
        result, algorithm = outcome.result, task.parameters["algorithm"]
        # Trials stored by 0.2.0 have a value alone, and no `activity` or `fold`.
        values += [
            {
                **task.labels,
                **dict(zip(("design", "measure", *BASELEVEL.values), row, strict=False)),
            }
            for row in result.get("values", ())
        ]
        activity += [
            {**task.labels, "design": design, "measure": measure}
            | {"least_rows": least, "users": users, "value": value}
            for design, measure, *columns in result.get("activity", ())
            for least, users, value in zip(ACTIVITY_BANDS, *columns, strict=True)
            if users
        ]
        if "fold" in result:
            folds[tuple(task.labels[key] for key in FOLDS.key)] = {**task.labels, **result["fold"]}
        runs.append(
            {
                **task.labels,
                "design": "",
                "status": outcome.status,
                "reason": outcome.reason,
                "fit_seconds": result.get("fit_seconds"),
                "tune_seconds": result.get("tune_seconds"),
                "score_seconds": result.get("score_seconds"),
                "base": algorithm["base"],
                "parameters": result.get("parameters"),
                "tuned": _tuned(algorithm.get("candidates"), result.get("searched")),
                "notes": "; ".join(result.get("notes", ())),
            }
        )
        runs += [
            {**task.labels, "design": design, "status": "skipped", "reason": reason}
            for design, reason in result.get("skipped", {}).items()
        ]
    return {
        BASELEVEL: values,
        RUNS: runs,
        FOLDS: list(folds.values()),
        ACTIVITY: activity,
        TUNING: [
            {**task.labels, **row}
            for task, outcome in finished
            for row in outcome.result.get("tuning", ())
        ],
        USER_SCORES: user_scores(study, finished),
    }


def _tuned(candidates: list[dict[str, Any]] | None, searched: dict[str, str] | None) -> str | None:
    """As JSON, a search's ranges, or the candidates in the parameters in which they differ."""
    if searched:
        return json.dumps(searched)
    if not candidates:
        return None
    # A parameter may be left out at its default.
    keys = dict.fromkeys(key for each in candidates for key in each)
    varied = [k for k in keys if any(c.get(k) != candidates[0].get(k) for c in candidates)]
    return json.dumps([{key: each.get(key) for key in varied} for each in candidates])
