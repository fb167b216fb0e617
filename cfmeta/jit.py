"""The one way to compile a hot loop: serial, cached on disk, never stale."""

import contextlib
import functools
import hashlib
import logging
import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from filelock import FileLock
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile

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
        # With no writable cache folder, numba raises: compile in every process instead.
        with contextlib.suppress(RuntimeError):
            dispatcher._cache = _KernelCache(function)
        return cast(Function, dispatcher)

    return compile_lazily if function is None else compile_lazily(function)


class _CompilerTimer(event.Listener):  # type: ignore[misc]
    """numba holds its compiler lock, re-entrantly, both to compile and to load from its cache."""

    seconds = 0.0
    _depth = 0

    def on_start(self, _event: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            self.seconds -= time.process_time()

    def on_end(self, _event: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.seconds += time.process_time()


class _Announcer(event.Listener):  # type: ignore[misc]
    """Logs each kernel that has to be compiled, so that a first run can show its progress."""

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        name = f"{dispatcher.py_func.__module__}.{dispatcher.py_func.__name__}"
        if name.startswith("cfmeta."):
            is_cached = isinstance(dispatcher._cache, _KernelCache)
            log.debug("compiling %s", name, extra={"is_cached": is_cached})

    def on_end(self, _event: Any) -> None:
        pass


_compiler = _CompilerTimer()
event.register("numba:compiler_lock", _compiler)
event.register("numba:compile", _Announcer())


def working_clock() -> float:
    """This process's CPU seconds, less those spent compiling or loading kernels."""
    return time.process_time() - _compiler.seconds


class _CacheFiles(IndexDataCacheFile):  # type: ignore[misc]
    def _load_index(self) -> Any:
        # An index names the classes of its arguments, which an upgrade may have moved.
        with contextlib.suppress(ImportError, AttributeError, EOFError, pickle.UnpicklingError):
            return super()._load_index()
        return {}


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's cache, which by itself misses edits to callees in other files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # In the files' names too: numba writes the index first, so it could point at old code.
        stamp = _source_stamp(function.__module__)
        name = f"{self._impl.filename_base}.{stamp[:12]}"
        self._cache_file = _CacheFiles(self.cache_path, name, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Unlocked, two processes can file different signatures under one name.
        # A full disk costs only the cache.
        with contextlib.suppress(OSError), FileLock(Path(self.cache_path) / "kernels.lock"):
            super().save_overload(signature, compiled)


@functools.cache
def _source_stamp(module_name: str) -> str:
    """A hash of a module's source and of every module that it takes compiled code from."""
    module = sys.modules[module_name]
    imported = {
        value.__module__
        for value in vars(module).values()
        if type(value).__module__.startswith("numba.") and callable(value)
    }
    digest = hashlib.sha256(Path(module.__file__ or "").read_bytes())
    digest.update(Path(__file__).read_bytes())
    for name in sorted(imported - {module_name}):
        if not name.startswith("numba."):
            digest.update(_source_stamp(name).encode())
    return digest.hexdigest()
