"""Builds the knowledge base that ships with cfmeta: `make knowledge CORPUS=DIR`.

A trial whose key is in the shipped tables, or in the work folder's store, is not computed again.
"""

import json
import logging
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cfmeta.algorithms.base import Size, TaskName
from cfmeta.algorithms.variants import group_variants
from cfmeta.atomic import write_atomically
from cfmeta.evaluation.protocol import Split
from cfmeta.metafeatures.sets import SETS
from cfmeta.runner.pool import open_pool
from cfmeta.runner.task import FAULTS, Outcome, Task
from cfmeta.seeds import derive_seed
from cfmeta.selection import SHIPPED
from cfmeta.selection.knowledge import MEASURES
from cfmeta.selection.probes import (
    MOST_TEST_USERS,
    PROBE_VERSION,
    Sample,
    possible_samples,
    probe_protocol,
    probe_task,
)
from cfmeta.stages.config.top_level import Config
from cfmeta.stages.datasets import DATASETS
from cfmeta.stages.inputs.manifest import read_manifest
from cfmeta.stages.inputs.summary import StudyDataset, Summary
from cfmeta.stages.metafeatures.tables import METAFEATURES
from cfmeta.stages.pipeline.run import Tracker
from cfmeta.stages.result_table import ResultTable, read_table
from cfmeta.stages.study import Study

log = logging.getLogger(__name__)

_CREDITS = ("original_publisher", "canonical_url", "licence")
_CREDITED = ResultTable(
    "datasets", DATASETS.key, {**DATASETS.values, **dict.fromkeys(_CREDITS, "string")}
)
_ALGORITHMS = ResultTable(
    "algorithms", {"task": "string", "algorithm": "string"}, {"definition": "string"}
)
_TRIALS = ResultTable(
    "trials",
    key={
        "dataset": "string",
        "task": "string",
        "role": "string",
        "level": "int64",
        "fold": "int64",
        "algorithm": "string",
    },
    values={
        "key": "string",
        "status": "string",
        **dict.fromkeys(("fit_seconds", "score_seconds", "spent"), "float64"),
        **dict.fromkeys((*MEASURES["ranking"], *MEASURES["rating"]), "float64"),
    },
)


def build_knowledge(corpus: Path, work: Path, jobs: int | None, track: Tracker) -> None:
    """Run what is missing, and rewrite the shipped tables."""
    manifest = corpus / "manifest.csv"
    settings = {"datasets": [{"manifest": manifest}], "results": work, "jobs": jobs}
    study = Study(Config.model_validate(settings))
    shipped = SHIPPED / _TRIALS.file_name
    known = {row["key"]: row for row in read_table(shipped).to_pylist()} if shipped.exists() else {}
    trials = [task for dataset in study.datasets for task in _plan_trials(dataset)]
    features = [_plan_features(dataset) for dataset in study.datasets]
    pending = [t for t in features + trials if _short(t) not in known and not study.store.get(t)]
    log.info("%d of %d tasks to run", len(pending), len(trials) + len(features))
    with open_pool(study.config) as pool:
        for task, outcome in track("knowledge", pending, pool.run(pending)):
            if outcome.status in FAULTS:
                raise RuntimeError(f"{task.name}: {outcome.reason}\n{outcome.traceback}")
            study.store.put(task, outcome)

    def stored(task: Task) -> Outcome:
        outcome = study.store.get(task)
        assert outcome
        return outcome

    versions = {"probe": PROBE_VERSION, "RM": SETS["RM"].version}
    credits = {row.name: row.cells for row in read_manifest(manifest, {})}
    tables: dict[ResultTable, list[dict[str, Any]]] = {
        _CREDITED: [
            {**credits[d.name], **asdict(d.summary), "dataset": d.name, "family": d.family}
            for d in study.datasets
        ],
        _ALGORITHMS: [
            {
                "task": task,
                "algorithm": variant.name,
                "definition": json.dumps(variant.definition | versions),
            }
            for task in MEASURES
            for variant in group_variants("portfolio", task)
        ],
        METAFEATURES: [
            {**task.labels, "feature": feature, "value": value}
            for task in features
            for feature, value in stored(task).result.items()
        ],
        _TRIALS: [
            {
                **(known.get(_short(task)) or _trial_row(stored(task))),
                **task.labels,
                "key": _short(task),
            }
            for task in trials
        ],
    }
    SHIPPED.mkdir(exist_ok=True)
    for table, rows in tables.items():
        write_atomically(SHIPPED / table.file_name, table.encode(rows))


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
                    cost = variant.candidates[0].cost(_size(summary, sample))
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


def _size(summary: Summary, sample: Sample) -> Size:
    users, rows = (round(count * sample.share) for count in (summary.users, summary.interactions))
    return Size(users, int(min(summary.items, sample.most_items)), rows)


def _plan_features(dataset: StudyDataset) -> Task:
    return Task(
        labels={"dataset": dataset.name, "set": "RM"},
        function="cfmeta.selection.features:describe_dataset",
        version=str(SETS["RM"].version),
        inputs={"dataset": dataset.input},
    )


def _short(task: Task) -> str:
    return task.key[:16]


def _trial_row(outcome: Outcome) -> dict[str, Any]:
    numbers = {**outcome.result, **outcome.result.get("values", {})}
    numbers.pop("values", None)
    # More digits would only make the package larger.
    return {"status": outcome.status, **{name: float(f"{n:.6g}") for name, n in numbers.items()}}
