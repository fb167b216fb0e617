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

from cfmeta.errors import InputError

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


class _Team:
    def __init__(self, count: int, abandoned: threading.Event | None) -> None:
        self.count, self.abandoned = count, abandoned
        self.exits = contextlib.ExitStack()

    @functools.cached_property
    def helpers(self) -> Any:
        """joblib's pool, but not through `Parallel`, which polls: a fit maps a hundred times."""
        from joblib.parallel import ThreadingBackend  # Small jobs are spared the import.

        helpers = ThreadingBackend(nesting_level=0)
        helpers.configure(self.count)
        self.exits.callback(helpers.terminate)
        return helpers


_team: ContextVar[_Team | None] = ContextVar("team", default=None)
_beside_others = ContextVar("beside_others", default=False)


@contextlib.contextmanager
def use_threads(count: int | None, abandoned: threading.Event | None = None) -> Iterator[None]:
    """Let `map_blocks` use this many threads, or with None one for each core.

    Once `abandoned` is set, a map raises `TimeoutError`.
    """
    from cfmeta.machine import usable_cores  # This module loads before `--help` can answer.

    if count is not None and count < 1:
        raise InputError(f"jobs must be at least 1, not {count}")
    team = _Team(count or usable_cores(), abandoned)
    with team.exits:
        team.exits.callback(_team.reset, _team.set(team))
        team.exits.enter_context(_blas().limit(limits=1))
        yield


def thread_count() -> int:
    """How many threads `map_blocks` may use here."""
    team = _team.get()
    return team.count if team and not _beside_others.get() else 1


def map_blocks(work: Callable[[slice], T], length: int, size: int) -> list[T]:
    """`work` on each run of `size` positions in `range(length)`; the results keep their order.

    `size` must not depend on the number of threads, and no block may read what another writes.
    Then no value depends on the threads. Maps inside `work` run on that block's thread.
    """
    blocks = [slice(first, min(first + size, length)) for first in range(0, length, size)]
    team, count = _team.get(), min(thread_count(), len(blocks))

    def run(block: slice) -> T:
        if team and team.abandoned and team.abandoned.is_set():
            raise TimeoutError("nobody waits for this work")
        return work(block)

    if not team or count < 2:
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

    helping = [team.helpers.submit(take_blocks) for _ in range(count - 1)]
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
