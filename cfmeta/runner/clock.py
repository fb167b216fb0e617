"""A task's time limit, which stands still while code is imported or compiled."""

import builtins
import contextlib
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any


class Clock:
    """Lives in a worker, and announces each new deadline to the supervisor that enforces it."""

    def __init__(self, announce: Callable[[float], None]) -> None:
        self._announce = announce
        self._deadline = math.inf
        self._pauses: list[float] = []
        self._pause_for_compilation()
        self._pause_for_imports()

    @contextlib.contextmanager
    def running(self, allowance: float) -> Iterator[None]:
        self._move_deadline(time.monotonic() + allowance)
        try:
            yield
        finally:
            self._move_deadline(math.inf)

    def pause(self, _event: object = None) -> None:
        if threading.current_thread() is threading.main_thread():
            self._pauses.append(self._deadline - time.monotonic())
            self._move_deadline(math.inf)

    def resume(self, _event: object = None) -> None:
        if threading.current_thread() is threading.main_thread():
            self._move_deadline(time.monotonic() + self._pauses.pop())

    def _move_deadline(self, deadline: float) -> None:
        if deadline != self._deadline:
            self._deadline = deadline
            self._announce(deadline)

    def _pause_for_compilation(self) -> None:
        from numba.core import event

        methods = {"on_start": self.pause, "on_end": self.resume}
        # numba holds this lock both to compile and to load from its cache.
        event.register("numba:compiler_lock", type("Pauser", (event.Listener,), methods)())

    def _pause_for_imports(self) -> None:
        plain_import = builtins.__import__

        def paused_import(name: str, *arguments: Any, **options: Any) -> Any:
            if name in sys.modules:
                return plain_import(name, *arguments, **options)
            self.pause()
            try:
                return plain_import(name, *arguments, **options)
            finally:
                self.resume()

        builtins.__import__ = paused_import
