"""From the baselevel's trials to its tables."""

from typing import Any

from cfmeta.stages.baselevel.tables import BASELEVEL, RUNS
from cfmeta.stages.stage import Assembled, Finished
from cfmeta.stages.study import Study


def assemble(study: Study, finished: Finished) -> Assembled:
    values: list[dict[str, Any]] = []
    runs: list[dict[str, Any]] = []
    for task, outcome in finished:
        result, algorithm = outcome.result, task.parameters["algorithm"]
        values += [
            {**task.labels, "design": design, "measure": measure, "value": value}
            for design, measure, value in result.get("values", ())
        ]
        runs.append(
            {
                **task.labels,
                "design": "",
                "status": outcome.status,
                "reason": outcome.reason,
                "fit_seconds": result.get("fit_seconds"),
                "score_seconds": result.get("score_seconds"),
                "base": algorithm["base"],
                "parameters": result.get("parameters"),
                "notes": "; ".join(result.get("notes", ())),
            }
        )
        runs += [
            {**task.labels, "design": design, "status": "skipped", "reason": reason}
            for design, reason in result.get("skipped", {}).items()
        ]
    return {BASELEVEL: values, RUNS: runs}
