"""Which stages a study describes, and how far each has come."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cfmeta.errors import InputError, Skipped
from cfmeta.runner.task import FAILURES, Outcome, Task, content_key
from cfmeta.stages.pipeline.order import DEFAULT_STAGES, STAGES
from cfmeta.stages.pipeline.receipts import Outputs
from cfmeta.stages.stage import Stage
from cfmeta.stages.study import Study


def with_needs(study: Study, names: Iterable[str]) -> list[str]:
    """The stages and everything that they need, in order, from `datasets` on."""
    wanted = {"datasets", *names}
    for name in reversed(list(STAGES)):
        if name in wanted:
            wanted.update(STAGES[name]().needs(study))
    return [name for name in STAGES if name in wanted]


def described_stages(study: Study) -> list[str]:
    """What `run` does: the config's sections, what they need, and the report."""
    sections = [name for name in study.config.sections if name != "report"]
    if not sections:
        sections = list(DEFAULT_STAGES if study.config.datasets else DEFAULT_STAGES[-1:])
    return [*with_needs(study, sections), "report"]


@dataclass
class StageState:
    """A stage's tasks, split by whether the store has their outcomes."""

    study: Study
    stage: Stage[Any]
    finished: list[tuple[Task, Outcome]] = field(default_factory=list)
    pending: list[Task] = field(default_factory=list)
    left_out: str = ""
    """Why the stage has nothing to work on."""

    @classmethod
    def of(cls, study: Study, name: str, redo: Iterable[str] = ()) -> "StageState":
        """Plan a stage whose needs are met, counting outcomes with a `redo` status as pending."""
        state = cls(study, STAGES[name]())
        try:
            tasks = state.stage.plan(study)
        except Skipped as reason:
            tasks, state.left_out = [], str(reason)
        for task in tasks:
            outcome = study.store.get(task)
            if outcome is None or outcome.status in redo or study.config.supersedes(outcome):
                state.pending.append(task)
            else:
                state.finished.append((task, outcome))
        return state

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(self.study.folder, self.stage.name)

    def stamp(self) -> str:
        """A hash of everything that the stage's files depend on."""
        # The seconds tell a recomputed outcome from the one that it replaced.
        outcomes = sorted(
            f"{task.name} {task.key} {outcome.status} {outcome.seconds}"
            for task, outcome in self.finished
        )
        receipts = [Outputs(self.study.folder, n).receipt() for n in self.stage.needs(self.study)]
        needed_files = [receipt and receipt.files for receipt in receipts]
        layout = [(table.name, table.key, table.values) for table in self.stage.tables]
        context = self.stage.context(self.study)
        return content_key([outcomes, needed_files, layout, context, datasets_key(self.study)])

    def why_stale(self) -> str:
        """Empty if there is nothing to do."""
        if self.pending:
            return f"{len(self.pending)} of {len(self.pending) + len(self.finished)} tasks to run"
        return "" if self.left_out else self.outputs.why_stale(self.stamp())

    def why_pending(self, task: Task) -> str:
        outcome = self.study.store.get(task)
        if outcome is None:
            return self.study.store.why_pending(task)
        if self.study.config.supersedes(outcome):
            return f"the limit was raised after it ended in {outcome.status}"
        return "forced" if outcome.status not in FAILURES else f"retried after {outcome.status}"

    def failures(self) -> list[tuple[Task, Outcome]]:
        return [(task, outcome) for task, outcome in self.finished if outcome.status in FAILURES]


def first_stale(study: Study, names: Iterable[str]) -> tuple[str, str] | None:
    """The first of the stages, or of what they need, that is not up to date, and why."""
    for name in with_needs(study, names)[1:]:
        # Only stages that the command has passed are asked about, so an answer stays true.
        if name not in study.stale:
            study.stale[name] = StageState.of(study, name).why_stale()
        if study.stale[name]:
            return name, study.stale[name]
    return None


def require_current(study: Study, purpose: str, names: Iterable[str]) -> None:
    if stale := first_stale(study, names):
        raise InputError(
            f"{purpose} needs the {stale[0]} stage, which is not up to date ({stale[1]}); "
            f"run `cfmeta {stale[0]}` first, or `cfmeta run`"
        )


def datasets_key(study: Study) -> str:
    return content_key([(d.name, d.family, d.summary.fingerprint) for d in study.datasets])
