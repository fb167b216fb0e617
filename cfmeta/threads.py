"""The one way to use several cores in a process: an ordered map over blocks of a fixed size.

The libraries' own threads stay off. They spin when idle, and change the last bits of a sum.
"""

import contextlib
import functools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",  # pyarrow's too
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "BLIS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
        "NUMEXPR_NUM_THREADS",
        "ARROW_IO_THREADS",
    ),
    "1",
)
"""Environment variables, which the libraries read as they load."""

_team: ContextVar[tuple[int, Any]] = ContextVar("team", default=(1, None))
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
_beside_others = ContextVar("beside_others", default=False)


@contextlib.contextmanager
def use_threads(count: int | None, abandoned: threading.Event | None = None) -> Iterator[None]:
    """Let `map_blocks` use this many threads, or with None one for each core.

    Once `abandoned` is set, a map raises `TimeoutError`.
    """
    # Imported here, since every command loads this module before it can answer `--help`.
    from joblib.parallel import ThreadingBackend

    from cfmeta.machine import usable_cores

    count = count or usable_cores()
    # Not through `Parallel`, which polls every 10 ms: one fit maps a hundred times.
    helpers = ThreadingBackend(nesting_level=0)
    if count > 1:
        helpers.configure(count)
    token, other_token = _team.set((count, helpers)), _abandoned.set(abandoned)
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _team.reset(token)
        _abandoned.reset(other_token)
        helpers.terminate()


def thread_count() -> int:
    """How many threads `map_blocks` may use here."""
    return 1 if _beside_others.get() else _team.get()[0]


def map_blocks(work: Callable[[slice], T], length: int, size: int) -> list[T]:
    """`work` on each run of `size` positions in `range(length)`; the results keep their order.

    `size` must not depend on the number of threads, and no block may read what another writes.
    Then no value depends on the threads. Maps inside `work` run on that block's thread.
    """
    blocks = [slice(first, min(first + size, length)) for first in range(0, length, size)]
    count = min(thread_count(), len(blocks))
    abandoned = _abandoned.get()

    def run(block: slice) -> T:
        if abandoned and abandoned.is_set():
            raise TimeoutError("nobody waits for this work")
        return work(block)

    if count < 2:
        return [run(block) for block in blocks]
    waiting = deque(enumerate(blocks))
    results: list[Any] = [None] * len(blocks)
    failures: dict[int, BaseException] = {}

    def take_blocks() -> None:
        token = _beside_others.set(True)
        try:
            while not failures:
                index, block = waiting.popleft()
                try:
                    results[index] = run(block)
                except BaseException as error:
                    failures[index] = error
        except IndexError:
            pass
        finally:
            waiting.clear()
            _beside_others.reset(token)

    helping = [_team.get()[1].submit(take_blocks) for _ in range(count - 1)]
    take_blocks()
    for helper in helping:
        helper.get()
    if failures:
        raise failures[min(failures)]
    return results


def cpu_seconds() -> float:
    """The CPU time of this process, or of this thread while it is one of several in a map."""
    return time.thread_time() if _beside_others.get() else time.process_time()


class Tally:
    """A sum of seconds that covers the same threads as `cpu_seconds`."""

    def __init__(self) -> None:
        self._total, self._own, self._lock = 0.0, threading.local(), threading.Lock()

    def add(self, seconds: float) -> None:
        self._own.seconds = getattr(self._own, "seconds", 0.0) + seconds
        with self._lock:
            self._total += seconds

    @property
    def seconds(self) -> float:
        return getattr(self._own, "seconds", 0.0) if _beside_others.get() else self._total


@functools.cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  # NumPy and SciPy each load a BLAS, which must be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
