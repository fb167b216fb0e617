"""The metafeatures stage's landmarkers: the baselevel's trials, on a sample of each dataset."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

from cfmeta.algorithms.shared import shared
from cfmeta.datasets.dataset import Dataset
from cfmeta.evaluation.protocol import Protocol
from cfmeta.metafeatures.landmarkers import VERSION, Landmarker, sample_dataset
from cfmeta.runner.task import Outcome, Task
from cfmeta.stages.base import Finished
from cfmeta.stages.baselevel import plan_trials, run_trial
from cfmeta.stages.datasets import StudyDataset

if TYPE_CHECKING:
    from cfmeta.stages.study import Study


def plan_landmarkers(study: "Study", dataset: StudyDataset, sample: dict[str, Any]) -> list[Task]:
    """`sample` holds the arguments of `sample_dataset`."""
    return [
        replace(
            trial,
            labels={**trial.labels, "stage": "metafeatures", "set": "SL"},
            function=f"{__name__}:run_landmarker",
            version=f"{trial.version}.{VERSION}",
            parameters={**trial.parameters, "sample": sample},
            seconds=trial.seconds * sample["share"],
            group=f"{trial.group} sample",
        )
        for trial in plan_trials(study, dataset)
    ]


def run_landmarker(
    dataset: Dataset, sample: dict[str, Any], protocol: dict[str, Any], **trial: Any
) -> dict[str, Any]:
    if protocol["split"]["method"] == "given":
        # A test file is what the metafeatures are meant to foretell.
        protocol = {**protocol, "split": {**protocol["split"], "method": "holdout"}}
    key = ("landmarker sample", *sorted(sample.items()))
    drawn = shared(dataset.interactions, key, lambda: sample_dataset(dataset, **sample))
    return run_trial(drawn, protocol=protocol, **trial)


def mean_scores(trials: Finished) -> tuple[dict[Landmarker, float], set[Landmarker]]:
    """One dataset's landmarkers, and those among them that do not apply to its sample.

    Each is the mean over the folds that define it, or NaN if the algorithm failed in any.
    """
    folds: dict[Landmarker, list[float]] = defaultdict(list)
    for task, outcome in trials:
        protocol = Protocol.model_validate(task.parameters["protocol"])
        found = {(d, m): value for d, m, value in outcome.result.get("values", ())}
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
