"""What the user-level stages share: the baselevel's settings, and the shape of their tasks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from cfmeta.algorithms.base import Size
from cfmeta.algorithms.variants import Variant
from cfmeta.errors import Skipped
from cfmeta.evaluation.protocol import Protocol
from cfmeta.runner.task import Task
from cfmeta.stages.baselevel.keys import keyed
from cfmeta.stages.baselevel.stage import BaselevelStage, fold_notes
from cfmeta.stages.config.baselevel import BaselevelSection
from cfmeta.stages.inputs.summary import StudyDataset
from cfmeta.stages.stage import Finished, Section, Stage
from cfmeta.stages.study import Study
from cfmeta.users.registry import USERS_VERSION

_BYTES_PER_ROW = 300


class UserLevelStage(Stage[Section]):
    """Takes its split, algorithms, measures and designs from the `baselevel` section."""

    follows_first_measure: ClassVar[bool] = False

    def check(self, study: Study) -> None:
        BaselevelStage().check(study)

    def context(self, study: Study) -> Any:
        return USERS_VERSION

    def baselevel(self, study: Study) -> BaselevelSection:
        if not study.datasets:
            raise Skipped("the config names no datasets")
        return BaselevelStage().section(study)

    def tasks(
        self,
        dataset: StudyDataset,
        protocol: Protocol,
        subject: str,
        function: str,
        parameters: Mapping[str, Any],
        cost: tuple[float, float],
        task: str | None = None,
        variants: Sequence[Variant] = (),
    ) -> Iterator[Task]:
        """One for each fold. `cost` guesses the seconds and the bytes beyond the data's."""
        settings, version, formerly = keyed(
            protocol,
            dataset.summary.feedback,
            tunes=any(variant.tunes for variant in variants),
            first=protocol.measures[0] if self.follows_first_measure else None,
        )
        for fold in range(protocol.fold_count):
            yield Task(
                labels={
                    "stage": self.name,
                    "dataset": dataset.name,
                    "task": protocol.task if task is None else task,
                    "subject": subject,
                    "split": protocol.split_name,
                    "fold": fold,
                },
                function=f"cfmeta.stages.user_level.tasks:{function}",
                known_as=f"cfmeta.stages.user_tasks:{function}",
                version=f"{USERS_VERSION}.{version}",
                formerly=formerly,
                parameters={**parameters, "protocol": settings, "fold": fold},
                inputs={"dataset": dataset.input_with_ids},
                seconds=cost[0],
                bytes=cost[1] + _BYTES_PER_ROW * dataset.summary.interactions,
                preload=tuple(module for variant in variants for module in variant.modules),
                group=f"{dataset.summary.fingerprint} {protocol.split_name} {fold}",
            )

    def remarks(self, finished: Finished) -> list[str]:
        """One line for each dataset and reason for leaving something out, or for a sample."""
        parts: dict[tuple[str, str], dict[str, None]] = {}
        for row in run_rows(finished):
            if row["status"] == "skipped":
                names = parts.setdefault((row["dataset"], row["reason"]), {})
                names[row["part"] or row["subject"]] = None
        return fold_notes(finished) + [
            f"{dataset}: skipped {', '.join(names)}: {reason}"
            for (dataset, reason), names in parts.items()
        ]


def judged_users(dataset: StudyDataset, max_users: int | None) -> int:
    return min(dataset.summary.users, max_users or dataset.summary.users)


def fit_cost(dataset: StudyDataset, variant: Variant, judged: int) -> tuple[float, float]:
    """Seconds and bytes of one fit and one ranking for each of so many users."""
    summary = dataset.summary
    size = Size(summary.users, summary.items, summary.interactions)
    costs = variant.costs(size)
    seconds = sum(cost.seconds + cost.seconds_per_score * judged * size.items for cost in costs)
    return seconds, max(cost.bytes for cost in costs)


def run_rows(finished: Finished) -> list[dict[str, Any]]:
    """The rows of a stage's table of runs."""
    rows: list[dict[str, Any]] = []
    for task, outcome in finished:
        ending = {"status": outcome.status, "reason": outcome.reason, "seconds": outcome.seconds}
        notes = "; ".join(outcome.result.get("notes", ()))
        rows.append({**task.labels, "part": "", **ending, "notes": notes})
        rows += [
            {**task.labels, "part": part, "status": "skipped", "reason": reason}
            for part, reason in outcome.result.get("skipped", {}).items()
        ]
    return rows


def result_rows(finished: Finished, name: str, subject: str) -> list[dict[str, Any]]:
    """The rows that tasks listed under `name`, with their labels; `subject` names that column."""
    return [
        {**task.labels, subject: task.labels["subject"], **row}
        for task, outcome in finished
        for row in outcome.result.get(name, ())
    ]
