"""The one way to compile a hot loop: free of the GIL, cached on disk, never stale."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event

from cfmeta.jit.cache import cache_root, keep_on_disk
from cfmeta.threads import Tally, cpu_seconds

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise, but keeps NaN and infinity meaningful, unlike fastmath=True.
_RELAXED_FLOATS = {"reassoc", "contract", "arcp", "nsz"}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, inline: bool = ..., exact: bool = ...) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, inline: bool = False, exact: bool = False) -> Any:
    """Compile with numba. Division by zero gives infinity or NaN, as in NumPy.

    Args:
        inline: Force a small building block into its callers.
        exact: Keep floating-point operations in the order written.
    """

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(
            nogil=True,
            error_model="numpy",
            fastmath=False if exact else set(_RELAXED_FLOATS),
            forceinline=inline,
        )(function)
        keep_on_disk(dispatcher)
        return cast(Function, dispatcher)

    return compile_lazily if function is None else compile_lazily(function)


class _CompilerTimer(event.Listener):  # type: ignore[misc]
    """numba holds its compiler lock, re-entrantly, both to compile and to load from its cache."""

    def __init__(self) -> None:
        self.spent, self._thread = Tally(), threading.local()
        self.depth = 0
        """Of all threads together."""

    def on_start(self, _event: Any) -> None:
        self.depth += 1
        vars(self._thread).setdefault("starts", []).append(time.thread_time())

    def on_end(self, _event: Any) -> None:
        self.depth -= 1
        start = self._thread.starts.pop()
        if not self._thread.starts:
            self.spent.add(time.thread_time() - start)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Logs each kernel that has to be compiled, so that a first run can show its progress."""

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        name = f"{dispatcher.py_func.__module__}.{dispatcher.py_func.__name__}"
        if name.startswith("cfmeta."):
            log.debug("compiling %s", name, extra={"is_cached": cache_root() is not None})

    def on_end(self, _event: Any) -> None:
        pass


_compiler = _CompilerTimer()
event.register("numba:compiler_lock", _compiler)
event.register("numba:compile", _Announcer())


def working_clock() -> float:
    """`cpu_seconds`, less those spent compiling or loading kernels."""
    return cpu_seconds() - _compiler.spent.seconds


def is_compiling() -> bool:
    """Whether any thread is compiling or loading a kernel now."""
    return _compiler.depth > 0
