"""Running stages: compute what the store lacks, then write what has changed."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from cfmeta.errors import InputError
from cfmeta.runner.pool import Pool, open_pool
from cfmeta.runner.task import Outcome, Task
from cfmeta.stages.order import STAGES
from cfmeta.stages.outputs import Outputs
from cfmeta.stages.provenance import record_run
from cfmeta.stages.state import (
    FAILURES,
    FAULTS,
    StageState,
    datasets_key,
    described_stages,
    first_stale,
)
from cfmeta.stages.status import status_lines
from cfmeta.stages.study import Study

log = logging.getLogger(__name__)

Arrivals = Iterator[tuple[Task, Outcome]]
Tracker = Callable[[str, Sequence[Task], Arrivals], Arrivals]
"""Passes a stage's outcomes through, to show progress."""


@dataclass
class Pipeline:
    """One command's work on a study. The caller holds the results folder."""

    study: Study
    only: str | None = None
    """The one stage to run, rather than all that the config describes."""
    redo: Iterable[str] = ()
    """Stored outcomes with these statuses are computed again."""
    track: Tracker = lambda stage, tasks, arrivals: arrivals
    faults: int = 0
    """How many of the stages' tasks have crashed or raised, in this run or an earlier one."""

    def preview(self) -> Iterator[str]:
        """What `run` would do, and why."""
        return status_lines(self.study, self._checked_stages(), self.redo)

    def run(self) -> None:
        names = self._checked_stages()
        record_run(self.study, names)
        if not self.only:
            for name in STAGES:
                if name not in names:
                    self._drop_if_from_other_datasets(name)
        with open_pool(self.study.config) as pool:
            for name in names:
                if name == "report":
                    pool.close()  # Drawing needs the memory that idle workers hold.
                self._run(name, pool, required=name in (self.only, *self.study.config.sections))

    def _checked_stages(self) -> list[str]:
        """The stages to run. A fault in a late one's settings surfaces before the first starts."""
        names = ["datasets", self.only] if self.only else described_stages(self.study)
        for name in names:
            STAGES[name]().check(self.study)
        if self.only and (stale := first_stale(self.study, STAGES[self.only]().needs(self.study))):
            raise InputError(
                f"{self.only} needs the {stale[0]} stage, which is not up to date ({stale[1]}); "
                f"run `cfmeta {stale[0]}` first, or `cfmeta run`"
            )
        return names

    def _run(self, name: str, pool: Pool, *, required: bool) -> None:
        state = StageState.of(self.study, name, self.redo)
        if state.left_out:
            if required:
                raise InputError(f"{name}: {state.left_out}")
            log.info("%s: left out: %s", name, state.left_out)
            state.outputs.remove()
            return
        stored = len(state.finished)
        if state.pending:
            log.info("%s: %d tasks to run, %d already done", name, len(state.pending), stored)
            for task, outcome in self.track(
                name, state.pending, self._compute(state.pending, pool)
            ):
                state.finished.append((task, outcome))
            for remark in state.stage.remarks(state.finished[stored:]):
                log.info("%s: %s", name, remark)
        # Assembly must not see the order of completion.
        state.finished.sort(key=lambda pair: pair[0].name)
        stamp = state.stamp()
        if state.outputs.why_stale(stamp) or "ok" in self.redo:
            files = state.stage.files(self.study, state.finished)
            state.outputs.write(files, stamp, datasets_key(self.study))
            log.info("%s: done", name)
        elif name != "datasets":
            log.info("%s: up to date, 0 tasks to run", name)
        if faults := sum(outcome.status in FAULTS for _, outcome in state.finished):
            self.faults += faults
            log.error(
                "%s: %d tasks crashed or raised; `cfmeta status` lists them, "
                "and --retry-failed runs them again",
                name,
                faults,
            )

    def _compute(self, tasks: Sequence[Task], pool: Pool) -> Arrivals:
        for task, outcome in pool.run(tasks):
            self.study.store.put(task, outcome)
            if outcome.status in FAILURES:
                log.warning("%s: %s: %s", task.name, outcome.status, outcome.reason)
                if outcome.traceback:
                    log.debug("%s", outcome.traceback)
            else:
                log.debug("%s: %s in %.3f s", task.name, outcome.status, outcome.seconds)
            yield task, outcome

    def _drop_if_from_other_datasets(self, name: str) -> None:
        outputs = Outputs(self.study.folder, name)
        receipt = outputs.receipt()
        if receipt and receipt.datasets != datasets_key(self.study):
            log.info("%s: its tables were of other datasets; `cfmeta %s` rebuilds them", name, name)
            outputs.remove()
