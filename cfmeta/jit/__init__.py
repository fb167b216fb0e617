"""The one way to compile a hot loop: free of the GIL, cached on disk, never stale."""

import functools
import logging
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba
from numba.core import event
from numba.extending import typeof_impl

from cfmeta.jit.cache import cache_root, home_of, keep_on_disk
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

    Loops compile quickly. Array expressions, slice assignment, `view`, sorting and most of NumPy's
    functions cost each newcomer up to seconds; new arrays come from `cfmeta.jit.scratch`.

    Args:
        inline: Force a small building block into its callers. It counts no references, which
            would take longer than its work, so it must neither make nor return an array.
        exact: Keep floating-point operations in the order written.
    """

    declare = functools.partial(_Kernel, inline=inline, exact=exact)
    return declare if function is None else declare(function)


class _Kernel:
    """A function that compiles in one form for Python, and in a cheaper one for other kernels."""

    def __init__(self, function: Callable[..., Any], *, inline: bool, exact: bool) -> None:
        functools.update_wrapper(self, function)
        self._home = home_of(function)
        self._jit = functools.partial(
            numba.njit,
            function,
            error_model="numpy",
            fastmath=False if exact else set(_RELAXED_FLOATS),
            forceinline=inline,
            _nrt=not inline,
            no_cfunc_wrapper=True,
        )

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.for_python(*arguments, **named)

    @functools.cached_property
    def for_python(self) -> Any:
        dispatcher = self._jit(nogil=True)
        if self._home:
            keep_on_disk(dispatcher, self._home)
        return dispatcher

    @functools.cached_property
    def for_kernels(self) -> Any:
        """Without the code that unpacks Python's objects, which is often the larger part."""
        dispatcher = self._jit(no_cpython_wrapper=True)
        plain = dispatcher.compile
        # numba would compile again for each constant argument, which LLVM folds in any case.
        dispatcher.compile = lambda signature: plain(tuple(map(numba.types.unliteral, signature)))
        return dispatcher


typeof_impl.register(_Kernel, lambda called, _: numba.typeof(called.for_kernels))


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
