"""The knowledge of random splits. A trial that the shipped tables have is not computed again."""

from collections.abc import Iterator
from typing import Any

from cfmeta.algorithms.base import TaskName
from cfmeta.algorithms.variants import group_variants
from cfmeta.evaluation.protocol import Split
from cfmeta.runner.task import Outcome, Task
from cfmeta.seeds import derive_seed
from cfmeta.selection import SHIPPED
from cfmeta.selection.knowledge import MEASURES
from cfmeta.selection.probes import (
    MOST_TEST_USERS,
    PROBE_VERSION,
    possible_samples,
    probe_protocol,
    probe_task,
)
from cfmeta.stages.inputs.summary import StudyDataset, Summary
from cfmeta.stages.knowledge.shipping import TRIALS, Workshop, rounded
from cfmeta.stages.result_table import read_table


def build_random_splits(workshop: Workshop) -> None:
    shipped = SHIPPED / TRIALS.file_name
    known = {row["key"]: row for row in read_table(shipped).to_pylist()} if shipped.exists() else {}
    trials = [task for dataset in workshop.study.datasets for task in _plan_trials(dataset)]
    missing = [task for task in trials if _short(task) not in known]
    known |= zip(map(_short, missing), map(_trial_row, workshop.outcomes(missing)), strict=True)
    rows = [{**known[_short(task)], **task.labels, "key": _short(task)} for task in trials]
    workshop.ship(SHIPPED, "portfolio", PROBE_VERSION, rows)


def fold_counts(summary: Summary, task: TaskName) -> dict[str, int]:
    """How many of five folds give the true score, and how many of another five are probes."""
    work = summary.interactions / 1e5
    if task == "ranking":
        work += (min(summary.users, summary.items, 10_000) / 4_000) ** 3
        work += min(summary.users, MOST_TEST_USERS) * summary.items / 1e8
    if work < 1:
        return {"truth": 5, "probe": 5}
    return {"truth": 3, "probe": 2} if work < 3 else {"truth": 1, "probe": 1}


def _plan_trials(dataset: StudyDataset) -> Iterator[Task]:
    summary = dataset.summary
    for task in MEASURES:
        if task == "rating" and summary.feedback != "explicit":
            continue
        variants = group_variants("portfolio", task)
        for role, folds in fold_counts(summary, task).items():
            protocol = probe_protocol(
                task, MEASURES[task], Split(), derive_seed(0, "knowledge", role)
            )
            samples = possible_samples(summary.users, summary.interactions, folds)
            for sample in samples if role == "probe" else samples[:folds]:
                labels = {"dataset": dataset.name, "task": task, "role": role, **sample._asdict()}
                for variant in variants:
                    size = sample.size(summary.users, summary.items, summary.interactions, task)
                    cost = variant.candidates[0].cost(size)
                    yield probe_task(
                        {**labels, "algorithm": variant.name},
                        dataset.input,
                        variant,
                        protocol,
                        sample,
                        seconds=cost.seconds,
                        bytes=cost.bytes,
                        group=str(labels),
                    )


def _short(task: Task) -> str:
    return task.key[:16]


def _trial_row(outcome: Outcome) -> dict[str, Any]:
    numbers = {**outcome.result, **outcome.result.get("values", {})}
    numbers.pop("values", None)
    return {"status": outcome.status, **rounded(numbers)}
