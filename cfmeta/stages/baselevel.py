"""The baselevel stage: every algorithm on every fold of every dataset."""

import functools
from typing import TYPE_CHECKING, Any

from cfmeta.algorithms.base import Size, SocialAlgorithm
from cfmeta.algorithms.variants import Variant, candidates_from
from cfmeta.errors import InputError, Skipped
from cfmeta.evaluation.protocol import EVALUATION_VERSION, Protocol
from cfmeta.runner.task import Task
from cfmeta.stages.base import Finished, Stage
from cfmeta.stages.baselevel_section import BaselevelSection
from cfmeta.stages.datasets import StudyDataset
from cfmeta.stages.tables import Table

if TYPE_CHECKING:
    from cfmeta.datasets.dataset import Dataset
    from cfmeta.stages.study import Study

BASELEVEL = Table(
    "baselevel",
    key={
        "dataset": "string",
        "task": "string",
        "algorithm": "string",
        "design": "string",
        "fold": "int64",
        "measure": "string",
    },
    values={"value": "float64"},
)

# A run's own row has an empty design. A design that it had to skip gets a row besides.
RUNS = Table(
    "runs",
    key={
        "dataset": "string",
        "task": "string",
        "algorithm": "string",
        "split": "string",
        "fold": "int64",
        "design": "string",
    },
    values={
        "status": "string",
        "reason": "string",
        "fit_seconds": "float64",
        "score_seconds": "float64",
        "base": "string",
        "parameters": "string",
        "notes": "string",
    },
)

_BYTES_PER_ROW = 150


class BaselevelStage(Stage[BaselevelSection]):
    name = "baselevel"
    tables = (BASELEVEL, RUNS)
    section_type = BaselevelSection

    def check(self, study: "Study") -> None:
        method = self.section(study).split.method
        unclear = [d.summary.time_problem for d in study.datasets if d.summary.time_problem]
        if unclear and method in ("temporal", "leave-last-out"):
            raise InputError(". ".join(unclear))
        if method == "given" and not any(dataset.summary.has_test for dataset in study.datasets):
            raise InputError("the `given` split needs datasets with a `test` file")

    def plan(self, study: "Study") -> list[Task]:
        if not study.datasets:
            raise Skipped("the config names no datasets")
        return [task for dataset in study.datasets for task in plan_trials(study, dataset)]

    def assemble(self, study: "Study", finished: Finished) -> dict[Table, Any]:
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

    def remarks(self, finished: Finished) -> list[str]:
        notes = {
            f"{task.labels['dataset']}: {note}": None
            for task, outcome in finished
            if task.labels["fold"] == 0
            for note in outcome.result.get("notes", ())
        }
        return list(notes)


def plan_trials(study: "Study", dataset: StudyDataset) -> list[Task]:
    """One task for each task, split, fold and algorithm of the baselevel section."""
    summary = dataset.summary
    size = Size(summary.users, summary.items, summary.interactions)
    tasks = []
    for protocol, variants in _protocols(study):
        settings, split = protocol.model_dump(mode="json"), protocol.split_name
        scored_users = min(size.users, protocol.ranking.max_test_users or size.users)
        scores = scored_users * size.items if protocol.task == "ranking" else 0
        for variant in variants:
            costs = [candidate.cost(size) for candidate in variant.candidates]
            is_social = isinstance(variant.candidates[0], SocialAlgorithm)
            tasks += [
                Task(
                    labels={
                        "stage": "baselevel",
                        "dataset": dataset.name,
                        "task": protocol.task,
                        "algorithm": variant.name,
                        "split": split,
                        "fold": fold,
                    },
                    function=f"{__name__}:run_trial",
                    version=str(EVALUATION_VERSION),
                    parameters={
                        "algorithm": variant.definition,
                        "protocol": settings,
                        "fold": fold,
                    },
                    inputs={"dataset": dataset.input_with_ids if is_social else dataset.input},
                    seconds=sum(cost.seconds + cost.seconds_per_score * scores for cost in costs),
                    bytes=max(cost.bytes for cost in costs) + _BYTES_PER_ROW * size.rows,
                    group=f"{summary.fingerprint} {split} {fold}",
                )
                for fold in range(protocol.fold_count)
            ]
    return tasks


def run_trial(
    dataset: "Dataset", algorithm: dict[str, Any], protocol: dict[str, Any], fold: int
) -> dict[str, Any]:
    """The task: fit one algorithm on one fold, and take every measure under every design."""
    from cfmeta.evaluation.trial import evaluate

    candidates = candidates_from(algorithm)
    tried = candidates if len(candidates) > 1 else candidates[0]
    evaluation = evaluate(dataset, tried, Protocol.model_validate(protocol), fold)
    return {
        "values": [[*key, value] for key, value in evaluation.values.items()],
        "skipped": evaluation.skipped,
        "fit_seconds": evaluation.fit_seconds,
        "score_seconds": evaluation.score_seconds,
        "notes": evaluation.notes,
        "parameters": candidates[evaluation.chosen or 0].model_dump_json(),
    }


@functools.lru_cache(maxsize=1)
def _protocols(study: "Study") -> list[tuple[Protocol, list[Variant]]]:
    section = BaselevelStage().section(study)
    return [
        (protocol, task.variants(study.seed))
        for task in section.tasks
        for protocol in task.protocol(section.split, study.seed).by_split()
    ]
