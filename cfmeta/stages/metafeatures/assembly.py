"""From the metafeatures stage's outcomes to its tables."""

import math
from collections import Counter, defaultdict
from statistics import fmean
from typing import Any

from cfmeta.evaluation.protocol import Protocol
from cfmeta.metafeatures import landmarkers
from cfmeta.metafeatures.framework import Features
from cfmeta.metafeatures.landmarkers import Landmarker
from cfmeta.metafeatures.sets import COMPREHENSIVE
from cfmeta.runner.task import Outcome
from cfmeta.stages.config.metafeatures import MetafeaturesSection
from cfmeta.stages.metafeatures.stage import MetafeaturesStage
from cfmeta.stages.metafeatures.tables import (
    GRAPH_LABELS,
    LANDMARKERS,
    METAFEATURE_RUNS,
    METAFEATURES,
)
from cfmeta.stages.result_table import ResultTable
from cfmeta.stages.stage import Assembled, Finished
from cfmeta.stages.study import Study

Row = dict[str, Any]


def assemble(study: Study, finished: Finished) -> Assembled:
    stage = MetafeaturesStage()
    by_dataset = defaultdict(list)
    for task, outcome in finished:
        by_dataset[task.labels["dataset"]].append((task, outcome))
    rows: dict[ResultTable, list[Row]] = {table: [] for table in stage.tables}
    for dataset, own in by_dataset.items():
        for table, found in _dataset_rows(stage.section(study), own).items():
            rows[table] += [{"dataset": dataset, **row} for row in found]
    return rows


def _dataset_rows(section: MetafeaturesSection, finished: Finished) -> dict[ResultTable, list[Row]]:
    trials = [(task, outcome) for task, outcome in finished if task.labels["set"] == "SL"]
    outcomes = {str(t.labels["set"]): outcome for t, outcome in finished if t.labels["set"] != "SL"}
    features: dict[str, Features] = {n: o.result.get("features", {}) for n, o in outcomes.items()}
    runs = {name: _run(outcome) for name, outcome in outcomes.items()}
    scores, inapplicable = mean_scores(trials)
    for name in section.landmarker_forms:
        features[name], runs[name] = (
            landmarkers.FORMS[name].features(scores),
            summarise_runs(trials),
        )
    if "CM" in section.sets:
        runs["CM"] = _together([runs[name] for name in COMPREHENSIVE])
    return {
        METAFEATURES: [
            {"set": name, "feature": feature, "value": value}
            for name, values in features.items()
            for feature, value in values.items()
        ],
        METAFEATURE_RUNS: [{"set": name, **run} for name, run in runs.items()],
        LANDMARKERS: [
            {**landmarker._asdict(), "value": value}
            for landmarker, value in scores.items()
            if landmarker not in inapplicable
        ],
        GRAPH_LABELS: [row for o in outcomes.values() for row in o.result.get("labels", ())],
    }


def _run(outcome: Outcome) -> Row:
    seconds = outcome.result.get("seconds")
    return {"status": outcome.status, "reason": outcome.reason, "seconds": seconds}


def _together(runs: list[Row]) -> Row:
    """The first run that is not `ok`, or else one that took as long as all of them."""
    for run in runs:
        if run["status"] != "ok":
            return run
    return {"status": "ok", "reason": "", "seconds": sum(run["seconds"] for run in runs)}


def mean_scores(trials: Finished) -> tuple[dict[Landmarker, float], set[Landmarker]]:
    """One dataset's landmarkers, and those among them that do not apply to its sample.

    Each is the mean over the folds that define it, or NaN if the algorithm failed in any.
    """
    folds: dict[Landmarker, list[float]] = defaultdict(list)
    for task, outcome in trials:
        protocol = Protocol.model_validate(task.parameters["protocol"])
        found = {(d, m): value for d, m, value, *_ in outcome.result.get("values", ())}
        for design in protocol.designs:
            for measure in protocol.measures:
                algorithm, value = str(task.labels["algorithm"]), found.get((design, measure))
                values = folds[Landmarker(protocol.task, design, algorithm, measure)]
                if _has_failed(outcome):
                    values.append(math.nan)
                elif value is not None and math.isfinite(value):
                    values.append(value)
    scores = {key: fmean(values) if values else math.nan for key, values in folds.items()}
    return scores, {key for key, values in folds.items() if not values}


def summarise_runs(trials: Finished) -> dict[str, Any]:
    """The trials as one run, which is `ok` if any of them is."""
    outcomes = [outcome for _, outcome in trials]
    failures = Counter(outcome.status for outcome in outcomes if _has_failed(outcome))
    if not any(outcome.status == "ok" for outcome in outcomes):
        first = next(filter(_has_failed, outcomes), outcomes[0])
        return {"status": first.status, "reason": first.reason}
    counts = (f"{count} of {len(outcomes)} runs: {status}" for status, count in failures.items())
    return {"status": "ok", "reason": "; ".join(counts), "seconds": sum(map(_seconds, outcomes))}


def _seconds(outcome: Outcome) -> float:
    if outcome.status != "ok":
        return outcome.seconds
    return float(outcome.result["fit_seconds"] + outcome.result["score_seconds"])


def _has_failed(outcome: Outcome) -> bool:
    return outcome.status not in ("ok", "skipped")
