"""Which task a free worker should take next."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass

from cfmeta.runner.task import Task


@dataclass(eq=False)
class _Batch:
    """The waiting tasks of one group on the same inputs, longest first."""

    tasks: deque[Task]
    begun: bool = False

    @property
    def seconds(self) -> float:
        return self.tasks[0].seconds


class Backlog:
    """Longest first, except that a worker stays with its group and inputs while balance allows."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        ordered = sorted(tasks, key=lambda task: -task.seconds)
        self._count = len(ordered)
        self._seconds = sum(task.seconds for task in ordered)
        self._batches: dict[tuple[str, ...], _Batch] = {}
        self._by_inputs: dict[tuple[str, ...], deque[_Batch]] = defaultdict(deque)
        for task in ordered:
            name = _batch_name(task)
            if name not in self._batches:
                self._batches[name] = _Batch(deque())
                self._by_inputs[task.input_keys].append(self._batches[name])
            self._batches[name].tasks.append(task)
        self._by_length = deque(self._batches.values())
        self._by_size = deque(sorted(self._by_length, key=lambda batch: batch.tasks[0].bytes))
        self._begun: list[_Batch] = []

    def __len__(self) -> int:
        return self._count

    def take(self, previous: Task | None, workers: int, room: float = math.inf) -> Task | None:
        """The task to follow `previous` on its worker; None if nothing fits in `room` bytes."""
        if not self._count:
            return None
        untouched = _first_untouched(self._by_length)
        longest = max(filter(None, [untouched, *self._begun]), key=lambda batch: batch.seconds)
        preferred = (previous and self._near(previous)) or untouched or longest
        # With a margin, as the times are guesses: might the longest task be left to finish alone?
        urgent = (preferred.seconds + longest.seconds) * (2 * workers - 1) > self._seconds
        if workers > 1 and urgent and longest.seconds > 2 * preferred.seconds:
            preferred = longest
        for batch in (preferred, longest, _first_untouched(self._by_size), *self._begun):
            if batch and batch.tasks[0].bytes <= room:
                return self._pop(batch)
        return None

    def _near(self, previous: Task) -> _Batch | None:
        batch = self._batches.get(_batch_name(previous))
        if batch and batch.tasks:
            return batch
        return _first_untouched(self._by_inputs[previous.input_keys])

    def _pop(self, batch: _Batch) -> Task:
        task = batch.tasks.popleft()
        self._count -= 1
        self._seconds -= task.seconds
        if not batch.begun:
            batch.begun = True
            self._begun.append(batch)
        if not batch.tasks:
            self._begun.remove(batch)
        return task


def _first_untouched(batches: deque[_Batch]) -> _Batch | None:
    while batches and batches[0].begun:
        batches.popleft()
    return batches[0] if batches else None


def _batch_name(task: Task) -> tuple[str, ...]:
    return (task.group or task.key, *task.input_keys)
