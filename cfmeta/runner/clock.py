"""A task's time limit, which stands still while kernels are compiled."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator

from numba.core import event


class Clock(event.Listener):  # type: ignore[misc]
    """Lives in a worker, and announces each new deadline to the supervisor that enforces it."""

    def __init__(self, announce: Callable[[float], None]) -> None:
        self._announce = announce
        self._deadline = math.inf
        self._pauses: list[float] = []
        self._lock = threading.Lock()
        # numba holds this lock, re-entrantly, both to compile and to load from its cache.
        event.register("numba:compiler_lock", self)

    @contextlib.contextmanager
    def running(self, allowance: float) -> Iterator[None]:
        self._move_deadline(time.monotonic() + allowance)
        try:
            yield
        finally:
            self._move_deadline(math.inf)

    def on_start(self, _event: object) -> None:
        with self._lock:
            self._pauses.append(self._deadline - time.monotonic())
            self._move_deadline(math.inf)

    def on_end(self, _event: object) -> None:
        with self._lock:
            self._move_deadline(time.monotonic() + self._pauses.pop())

    def _move_deadline(self, deadline: float) -> None:
        if deadline != self._deadline:
            self._deadline = deadline
            self._announce(deadline)
