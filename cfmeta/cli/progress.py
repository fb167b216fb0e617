"""Logs and progress, all on stderr: bars on a terminal, plain lines elsewhere."""

import contextlib
import logging
import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from cfmeta.cli.terminal import printable

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

log = logging.getLogger("cfmeta")

_SECONDS_BETWEEN_LINES = 30
_SECONDS_A_KERNEL = 3
_TIMED = "%(asctime)s %(levelname)s %(message)s"


class _Stderr(logging.Handler):
    """Looks stderr up for each line, since a progress bar redirects it."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(printable(self.format(record)), file=sys.stderr, flush=True)
        except OSError:
            self.handleError(record)


class _Compiling(logging.Handler):
    """Counts the kernels that this process and its workers compile. Its text follows each bar."""

    def __init__(self) -> None:
        super().__init__()
        self._count = 0
        self._last_line = self._last_kernel = -math.inf

    def emit(self, record: logging.LogRecord) -> None:
        self._count += 1
        self._last_kernel = now = time.monotonic()
        if self._count == 1:
            self._last_line = now
            if getattr(record, "is_cached", True):
                log.info("compiling kernels, which later runs reuse")
            else:
                log.info("compiling kernels; set NUMBA_CACHE_DIR to a writable folder to keep them")
        elif not sys.stderr.isatty() and now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            log.info("%s", self.__rich__())

    def __rich__(self) -> str:
        is_recent = time.monotonic() - self._last_kernel < _SECONDS_A_KERNEL
        return f"compiling kernel {self._count}" if is_recent else ""


_compiling = _Compiling()


def log_to_stderr(*, quiet: bool) -> None:
    handler = _Stderr(logging.WARNING if quiet else logging.INFO)
    if not sys.stderr.isatty():
        handler.setFormatter(logging.Formatter(_TIMED, "%Y-%m-%d %H:%M:%S"))
    log.handlers = [handler]
    log.setLevel(logging.DEBUG)
    log.propagate = False
    log.getChild("jit").addHandler(_compiling)
    # A log that cannot be written, on a full disk, is no reason for a traceback.
    logging.raiseExceptions = False


def log_to_file(path: Path) -> None:
    handler = RotatingFileHandler(path, maxBytes=20_000_000, backupCount=2, encoding="utf-8")
    handler.setFormatter(logging.Formatter(_TIMED))
    log.addHandler(handler)


def track(name: str, work: Sequence[object], arrivals: Iterator[T]) -> Iterator[T]:
    """Pass `arrivals` through, showing how many of `work` are done."""
    if sys.stderr.isatty() and log.handlers[0].level <= logging.INFO:
        with _bar(counted=True) as bar:
            yield from bar.track(arrivals, total=len(work), description=name)
        return
    last_line = time.monotonic()
    for done, arrival in enumerate(arrivals, start=1):
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            log.info("%s: %d of %d tasks done", name, done, len(work))
        yield arrival


@contextlib.contextmanager
def share_bar(first_text: str) -> Iterator[Callable[[float, str], None]]:
    """A function that shows a share from 0 to 1 with a text, if stderr is a terminal."""
    if not sys.stderr.isatty() or any(each.level > logging.INFO for each in log.handlers[:1]):
        yield lambda share, text: None
        return
    with _bar() as bar:
        line = bar.add_task(first_text, total=None)
        yield lambda share, text: bar.update(
            line, description=printable(text), completed=share, total=1
        )


def _bar(*, counted: bool = False) -> "Progress":
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        *([progress.MofNCompleteColumn()] if counted else []),
        progress.TimeElapsedColumn(),
        progress.RenderableColumn(_compiling),
    )
    console = Console(stderr=True)
    return progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4
    )
