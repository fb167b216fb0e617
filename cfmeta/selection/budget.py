"""Work on all threads, which is given up as soon as the time is over or Ctrl-C is pressed."""

import concurrent.futures
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from cfmeta.jit import is_compiling
from cfmeta.threads import use_threads

T = TypeVar("T")

_TICK = 0.02


@dataclass(eq=False)
class Budget:
    seconds: float | None
    """Of wall time; None for no limit."""
    jobs: int | None = None
    start: float = field(default_factory=time.monotonic)
    _compiling: float = 0.0

    @property
    def spent(self) -> float:
        """Wall time since the start, less that of compiling kernels."""
        return time.monotonic() - self.start - self._compiling

    @property
    def left(self) -> float:
        return math.inf if self.seconds is None else self.seconds - self.spent

    def run(self, work: Callable[[], T], *, limited: bool = True) -> T:
        """`work()`, or `TimeoutError`. Abandoned work ends at its next map over blocks."""
        future: concurrent.futures.Future[T] = concurrent.futures.Future()
        abandoned = threading.Event()

        def attend() -> None:
            try:
                with use_threads(self.jobs, abandoned):
                    result = work()
                future.set_result(result)
            except BaseException as error:
                future.set_exception(error)

        # Not an executor's thread, which Python would wait for before it exits.
        threading.Thread(target=attend, daemon=True).start()
        try:
            while True:
                before = time.monotonic()
                if concurrent.futures.wait([future], _TICK).done:
                    return future.result()
                self._compiling += is_compiling() * (time.monotonic() - before)
                if limited and self.left <= 0:
                    raise TimeoutError
        finally:
            abandoned.set()
