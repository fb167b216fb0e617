"""Runs tasks on this machine's cores."""

import math
from collections.abc import Generator, Sequence

from cfmeta.machine import available_bytes, usable_cores
from cfmeta.runner.backlog import Backlog
from cfmeta.runner.execution import Execution
from cfmeta.runner.slot import Slot
from cfmeta.runner.task import Outcome, Task

# Python with NumPy, numba and pyarrow loaded, before any task's own needs.
_WORKER_BYTES = 200e6


class LocalWorkers:
    def __init__(self, execution: Execution) -> None:
        self._slots = [Slot(execution) for _ in range(execution.jobs or usable_cores())]
        self._memory = available_bytes()

    def run(self, tasks: Sequence[Task]) -> Generator[tuple[Task, Outcome], None, None]:
        backlog = Backlog(tasks)
        try:
            self._fill(backlog)
            while busy := self._busy():
                for slot in Slot.wait_for_news(busy):
                    if outcome := slot.check():
                        assert slot.task
                        finished = slot.task
                        self._fill(backlog)  # First, so that workers do not wait for the caller.
                        yield finished, outcome
        finally:
            for slot in self._busy():
                slot.close()

    def close(self) -> None:
        for slot in self._slots:
            slot.close()

    def _busy(self) -> list[Slot]:
        return [slot for slot in self._slots if slot.busy]

    def _fill(self, backlog: Backlog) -> None:
        needs = [slot.task.bytes + _WORKER_BYTES for slot in self._busy() if slot.task]
        starting = []
        for slot in self._slots:
            if not slot.busy:
                # A task that seems too big for the machine still gets its chance, alone.
                room = self._memory - sum(needs) - _WORKER_BYTES if needs else math.inf
                if task := backlog.take(slot.task, len(self._slots), room):
                    starting.append((slot, task))
                    needs.append(task.bytes + _WORKER_BYTES)
                elif backlog:  # The busy workers were promised the memory that this one holds.
                    slot.free_memory()
        # With fewer tasks than cores, each takes its share of them. No result depends on that.
        for slot, task in starting:
            slot.start(task, threads=len(self._slots) // len(needs))
