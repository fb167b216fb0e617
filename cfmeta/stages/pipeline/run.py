"""Running stages: compute what the store lacks, then write what has changed."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cfmeta.errors import InputError
from cfmeta.runner.pool import Pool, open_pool
from cfmeta.runner.task import FAILURES, FAULTS, Outcome, Task
from cfmeta.stages.pipeline.history import record_run
from cfmeta.stages.pipeline.order import STAGES
from cfmeta.stages.pipeline.preview import status_lines
from cfmeta.stages.pipeline.receipts import Outputs
from cfmeta.stages.pipeline.staleness import (
    StageState,
    datasets_key,
    described_stages,
    require_current,
)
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
    landmark: Path | None = None
    """A file that is gone only if the results folder, and with it the lock, was deleted."""
    faults: int = 0
    """How many of the stages' tasks have crashed or raised, in this run or an earlier one."""

    def preview(self) -> Iterator[str]:
        """What `run` would do, and why."""
        self.study.require_every_dataset()
        if missing := self.study.survey.to_download:
            yield f"datasets: stale: to download: {', '.join(missing)}"
            yield from (f"{name}: stale: waits for datasets" for name in self._stages[1:])
            return
        self._check()
        yield from status_lines(self.study, self._stages, self.redo)

    def run(self) -> None:
        try:
            self._run_stages()
        except Exception:
            self._require_folder()  # Its loss surfaces as all kinds of error.
            raise
        self._require_folder()

    def _require_folder(self) -> None:
        if self.landmark and not self.landmark.exists():
            raise OSError(f"{self.study.folder} was deleted during the run; run again") from None

    def _run_stages(self) -> None:
        if self.study.keep_going and self.study.survey.problems:
            self._run_ahead()
            self.study.require_every_dataset()
        self._check()
        record_run(self.study, self._stages)
        if not self.only:
            for name in STAGES:
                if name not in self._stages:
                    self._drop_if_from_other_datasets(name)
        with open_pool(self.study.config) as pool:
            for name in self._stages:
                self._run(name, pool, required=name in (self.only, *self.study.config.sections))

    @cached_property
    def _stages(self) -> list[str]:
        return ["datasets", self.only] if self.only else described_stages(self.study)

    def _check(self) -> None:
        """A fault in a late stage's settings surfaces before the first starts."""
        for name in self._stages:
            STAGES[name]().check(self.study)
        if self.only:
            require_current(self.study, self.only, STAGES[self.only]().needs(self.study))

    def _run_ahead(self) -> None:
        """Store the readable datasets' outcomes. Tables of them alone would pass for the study."""
        with open_pool(self.study.config) as pool:
            for name in self._stages:
                if self.study.datasets and not (stage := STAGES[name]()).needs(self.study):
                    stage.check(self.study)
                    self._finish(StageState.of(self.study, name, self.redo), pool)

    def _run(self, name: str, pool: Pool, *, required: bool) -> None:
        state = StageState.of(self.study, name, self.redo)
        if state.left_out:
            if required:
                raise InputError(f"{name}: {state.left_out}")
            log.info("%s: left out: %s", name, state.left_out)
            state.outputs.remove()
            return
        self._finish(state, pool)
        stamp = state.stamp()
        if state.outputs.why_stale(stamp) or "ok" in self.redo:
            if not state.finished:
                pool.close()  # A stage without tasks works here, and needs idle workers' memory.
            files = state.stage.files(self.study, state.finished)
            self._require_folder()
            state.outputs.write(files, stamp, datasets_key(self.study))
            log.info("%s: done", name)
        elif name != "datasets":
            log.info("%s: up to date, 0 tasks to run", name)
        self.study.stale[name] = ""
        if faults := sum(outcome.status in FAULTS for _, outcome in state.finished):
            self.faults += faults
            log.error(
                "%s: %d tasks crashed or raised; `cfmeta status` lists them, "
                "and --retry-failed runs them again",
                name,
                faults,
            )

    def _finish(self, state: StageState, pool: Pool) -> None:
        """Compute the pending tasks."""
        name, stored = state.stage.name, len(state.finished)
        if state.pending:
            log.info("%s: %d tasks to run, %d already done", name, len(state.pending), stored)
            state.finished += self.track(name, state.pending, self._compute(state.pending, pool))
            for remark in state.stage.remarks(state.finished[stored:]):
                log.info("%s: %s", name, remark)
        # Assembly must not see the order of completion.
        state.finished.sort(key=lambda pair: pair[0].name)

    def _compute(self, tasks: Sequence[Task], pool: Pool) -> Arrivals:
        warned = set()
        for task, outcome in pool.run(tasks):
            self._require_folder()
            self.study.store.put(task, outcome)
            if outcome.status in FAILURES:
                # One that fails alike on further folds goes only to the log file.
                fault = str({**task.labels, "fold": None}), outcome.status, outcome.reason
                level = logging.DEBUG if fault in warned else logging.WARNING
                warned.add(fault)
                log.log(level, "%s: %s: %s", task.name, outcome.status, outcome.reason)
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
