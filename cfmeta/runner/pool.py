"""Runs tasks on long-lived workers, here or on a cluster."""

import contextlib
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from typing import Protocol

from cfmeta.extras import require_extra
from cfmeta.runner.execution import Execution
from cfmeta.runner.local import LocalWorkers
from cfmeta.runner.task import Outcome, Task


class _Workers(Protocol):
    def run(self, tasks: Sequence[Task]) -> Generator[tuple[Task, Outcome], None, None]: ...
    def close(self) -> None: ...


class Pool:
    """Starts nothing until there is a task to run."""

    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._workers: _Workers | None = None

    def run(self, tasks: Iterable[Task]) -> Generator[tuple[Task, Outcome], None, None]:
        """Each task with its outcome, as they finish. Tasks with one key are computed once.

        Closing the generator stops the tasks that still run.

        Raises:
            InputError: An input cannot be loaded, or the cluster cannot be used.
            OSError: A fault of the machine, such as a full disk.
        """
        twins = defaultdict(list)
        for task in tasks:
            twins[task.key].append(task)
        if not twins:
            return
        self._workers = self._workers or self._start()
        with contextlib.closing(self._workers.run([same[0] for same in twins.values()])) as run:
            for finished, outcome in run:
                for task in twins[finished.key]:
                    yield task, outcome

    def close(self) -> None:
        if self._workers:
            self._workers.close()
            self._workers = None

    def _start(self) -> _Workers:
        if not self._execution.scheduler:
            return LocalWorkers(self._execution)
        require_extra("cluster", "distributed", "a scheduler")
        from cfmeta.runner.cluster import ClusterWorkers

        return ClusterWorkers(self._execution)


def open_pool(execution: Execution) -> contextlib.AbstractContextManager[Pool]:
    """A pool whose workers end with the `with` block."""
    return contextlib.closing(Pool(execution))
