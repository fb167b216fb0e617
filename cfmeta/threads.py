"""The one way to use several cores in a process: an ordered map over tasks or fixed blocks.

The libraries' own threads stay off. They spin when idle, and change the last bits of a sum.
"""

import contextlib
import contextvars
import functools
import os
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from cfmeta.errors import InputError

T = TypeVar("T")
Item = TypeVar("Item")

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


_Ledger = defaultdict[object, float]
"""The seconds of one call in a map, by `Tally`, with those of the maps inside it."""
_CPU = object()


class _Map:
    """Calls that any of a team's threads may make."""

    def __init__(self, work: Callable[[Any], Any], items: Sequence[Any], at_once: int) -> None:
        self.work, self.waiting, self.at_once = work, deque(enumerate(items)), at_once
        self.outer: tuple[_Map, ...] = _lineage.get()
        self.context, self.running, self.is_over = contextvars.copy_context(), 0, False
        self.results: list[Any] = [None] * len(items)
        self.failures: dict[int, BaseException] = {}
        self.ledgers: list[_Ledger] = []

    def call(self, index: int, item: Any) -> None:
        ledger = _Ledger(float, {_CPU: -time.thread_time()})
        _lineage.set((*self.outer, self))
        _ledger.set(ledger)
        try:
            self.results[index] = _call(self.work, item)
        except BaseException as error:
            self.failures[index] = error
            # Ctrl-C waits for no other thread.
            if not isinstance(error, Exception) and not threading.current_thread().daemon:
                raise
        ledger[_CPU] += time.thread_time()
        self.ledgers.append(ledger)


class _Team:
    def __init__(self, count: int, abandoned: threading.Event | None) -> None:
        self.count, self.abandoned = count, abandoned
        self._maps: list[_Map] = []
        self._changed, self._helpers, self._is_closed = threading.Condition(), 0, False

    def complete(self, own: _Map) -> None:
        try:
            with self._changed:
                self._maps.append(own)
                self._changed.notify_all()
                while self._helpers < self.count - 1:
                    self._helpers += 1
                    threading.Thread(target=self._serve, daemon=True).start()
            self._serve(own)
        finally:
            with self._changed:
                own.is_over = True
                self._maps = [each for each in self._maps if each is not own]

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _serve(self, own: _Map | None = None) -> None:
        while self._call_next(own):
            pass

    def _call_next(self, own: _Map | None) -> bool:
        """A map's owner may hold locks, so it helps only with that map and those inside it."""
        with self._changed:
            while not (chosen := self._outermost(own)):
                if not (own.running or own.waiting) if own else self._is_closed:
                    return False
                self._changed.wait()
            index, item = chosen.waiting.popleft()
            chosen.running += 1
        try:
            chosen.context.copy().run(chosen.call, index, item)
        finally:
            with self._changed:
                chosen.running -= 1
                if chosen.failures:
                    chosen.waiting.clear()
                if chosen.waiting or not chosen.running:
                    self._changed.notify_all()
        return True

    def _outermost(self, own: _Map | None) -> _Map | None:
        for each in self._maps:
            if each.waiting and each.running < each.at_once and own in (None, each, *each.outer):
                return each
        return None


_team = contextvars.ContextVar[_Team | None]("team", default=None)
_lineage = contextvars.ContextVar[tuple[_Map, ...]]("lineage", default=())
_outside_maps = _Ledger(float)
_ledger = contextvars.ContextVar("ledger", default=_outside_maps)


@contextlib.contextmanager
def use_threads(count: int | None, abandoned: threading.Event | None = None) -> Iterator[None]:
    """Let maps use this many threads in all, or with None one for each core.

    Once `abandoned` is set, a map raises `TimeoutError`.
    """
    from cfmeta.machine import usable_cores  # This module loads before `--help` can answer.

    if count is not None and count < 1:
        raise InputError(f"jobs must be at least 1, not {count}")
    with contextlib.ExitStack() as exits:
        team = exits.enter_context(contextlib.closing(_Team(count or usable_cores(), abandoned)))
        exits.callback(_team.reset, _team.set(team))
        exits.enter_context(_one_blas_thread())
        yield


def thread_count() -> int:
    """How many threads maps may use here."""
    team = _team.get()
    return team.count if team else 1


def map_blocks(
    work: Callable[[slice], T], length: int, size: int, at_once: int | None = None
) -> list[T]:
    """`map_each` over the runs of `size` positions in `range(length)`.

    `size` must not depend on the number of threads. Then no value does.
    """
    firsts = range(0, length, size)
    return map_each(work, [slice(first, min(first + size, length)) for first in firsts], at_once)


def map_each(
    work: Callable[[Item], T], items: Sequence[Item], at_once: int | None = None
) -> list[T]:
    """`work` on each item, begun in their order. No call may read what another writes.

    A thread that finds no call left helps with the maps inside the other calls.
    """
    team, at_once = _team.get(), min(thread_count(), len(items), at_once or len(items))
    if not team or at_once < 2:
        return [_call(work, item) for item in items]
    own, ledger, start = _Map(work, items, at_once), _ledger.get(), time.thread_time()
    team.complete(own)
    ledger[_CPU] -= time.thread_time() - start  # The calls' ledgers have it.
    for each in own.ledgers:
        for key, seconds in each.items():
            ledger[key] += seconds
    if own.failures:
        raise own.failures[min(own.failures)]
    return own.results


def _call(work: Callable[[Item], T], item: Item) -> T:
    team, maps = _team.get(), _lineage.get()
    if (team and team.abandoned and team.abandoned.is_set()) or any(m.is_over for m in maps):
        raise TimeoutError("nobody waits for this work")
    return work(item)


def cpu_seconds() -> float:
    """The CPU time of this process, or of this call while it is one of several in a map."""
    ledger = _ledger.get()
    return time.process_time() if ledger is _outside_maps else time.thread_time() + ledger[_CPU]


class Tally:
    """A sum of seconds that covers the same work as `cpu_seconds`."""

    def add(self, seconds: float) -> None:
        _ledger.get()[self] += seconds

    @property
    def seconds(self) -> float:
        return _ledger.get()[self]


_blas_limits: list[Any] = []
_blas_lock = threading.Lock()


@contextlib.contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Uses on several threads overlap, so whichever ends last undoes the first one's limit."""
    with _blas_lock:
        _blas_limits.append(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    if any(os.environ.get(name) != "1" for name in ONE_THREAD):
        import scipy.linalg  # noqa: F401  # It has a BLAS of its own, which must be found.
    return ThreadpoolController().select(user_api="blas")
