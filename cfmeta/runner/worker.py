"""The program that a worker process runs: one task after another, until it is killed."""

import contextlib
import errno
import functools
import gc
import importlib
import logging
import os
import pickle
import pkgutil
import resource
import sys
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any, NamedTuple

from cfmeta.errors import Diverged, InputError, Skipped
from cfmeta.runner.encoding import encode
from cfmeta.runner.task import Outcome, Status
from cfmeta.threads import use_threads

# Faults of the machine, which say nothing about the task that met them.
_TRANSIENT = {
    errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ESTALE, errno.EMFILE, errno.ENFILE,
}  # fmt: skip
_STATUSES: dict[type[BaseException], Status] = {
    Skipped: "skipped",
    Diverged: "diverged",
    MemoryError: "out_of_memory",
}
_CLOCK = "cfmeta.runner.clock:Clock"
# A collection takes longer than all the tasks on a small input.
_SECONDS_BETWEEN_COLLECTIONS = 2.0


class Request(NamedTuple):
    key: str
    function: str
    parameters: Mapping[str, Any]
    inputs: dict[str, str]
    """The key of each input, by its argument's name."""
    loaders: dict[str, bytes | None]
    """Each input to keep, by key, with its pickled loader unless the worker has it."""
    timeout: float | None
    preload: Sequence[str]
    threads: int


class Reply(NamedTuple):
    outcome: bytes
    peak_bytes: int


def serve(descriptor: int) -> None:
    """Answer each `Request` with a `Reply` or an error to raise.

    Meanwhile, send each new deadline, and a log record for each kernel that is compiled.
    """
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    inherited_peak = _peak_bytes()  # Linux starts the count at the parent's peak.
    # By name, since only a task with a timeout needs it, and it imports numba.
    clock = functools.cache(lambda: pkgutil.resolve_name(_CLOCK)(connection.send))
    inputs: dict[str, Callable[[], Any]] = {}
    collected = 0.0
    compiling = logging.getLogger("cfmeta.jit")
    compiling.setLevel(logging.DEBUG)
    compiling.addHandler(QueueHandler(SimpleNamespace(put_nowait=connection.send)))
    connection.send(None)  # Started.
    while True:
        request: Request = connection.recv()
        evicting = bool(inputs.keys() - request.loaders.keys())
        inputs = {
            key: inputs[key] if loader is None else _load_once(loader)
            for key, loader in request.loaders.items()
        }
        # The caches that hang on an input may refer back to it, and so keep it in memory.
        if evicting and time.process_time() > collected + _SECONDS_BETWEEN_COLLECTIONS:
            gc.collect()
            collected = time.process_time()
        try:
            outcome = _perform(request, inputs, clock)
        except InputError as error:
            connection.send(InputError(str(error)))
        except OSError as error:
            known = (error.errno, error.strerror, error.filename)
            connection.send(OSError(*known) if error.errno else OSError(str(error)))
        else:
            peak = _peak_bytes()
            connection.send(Reply(outcome, peak if peak > inherited_peak else 0))


def _load_once(loader: bytes) -> Callable[[], Any]:
    return functools.cache(lambda: pickle.loads(loader)())


def _perform(
    request: Request,
    inputs: dict[str, Callable[[], Any]],
    clock: Callable[[], Any],
) -> bytes:
    started = None
    try:
        function = pkgutil.resolve_name(request.function)
        for module in request.preload:
            importlib.import_module(module)
        arguments = {name: inputs[key]() for name, key in request.inputs.items()}
        limit = request.timeout
        timed = contextlib.nullcontext() if limit is None else clock().running(limit)
        with use_threads(request.threads) if request.threads > 1 else contextlib.nullcontext():
            started = time.process_time()
            with timed:
                result = function(**request.parameters, **arguments)
        seconds = time.process_time() - started
        return encode(request.key, Outcome("ok", result=result, seconds=seconds))
    except Exception as error:
        if started is None and isinstance(error, InputError | OSError):
            raise
        if fault := _transient_cause(error):
            raise fault from None
        seconds = 0.0 if started is None else time.process_time() - started
        return encode(request.key, _failure(error, seconds))


def _transient_cause(error: BaseException | None) -> OSError | None:
    for _ in range(20):  # A chain of causes can be a loop.
        if isinstance(error, OSError) and error.errno in _TRANSIENT:
            return error
        error = error and (error.__cause__ or error.__context__)
    return None


def _failure(error: Exception, seconds: float) -> Outcome:
    matches = [status for kind, status in _STATUSES.items() if isinstance(error, kind)]
    status: Status = matches[0] if matches else "error"
    reason = " ".join(str(error).split())[:500]
    if status in ("skipped", "diverged"):
        return Outcome(status, reason, seconds=seconds)
    reason = f"{type(error).__name__}: {reason}".removesuffix(": ")
    trace = "".join(traceback.format_exception(error))
    return Outcome(status, reason, seconds=seconds, traceback=trace)


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
