"""Runs tasks on a Dask cluster that cannot see this machine's files."""

import logging
import math
import pickle
import queue
import sys
import time
import uuid
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any, TypeAlias

import dask
import distributed

from cfmeta.errors import InputError
from cfmeta.runner.backlog import Backlog
from cfmeta.runner.encoding import decode
from cfmeta.runner.execution import Execution
from cfmeta.runner.remote import ClientRun, code_digest
from cfmeta.runner.task import Input, Outcome, Task

Future: TypeAlias = "distributed.Future[bytes]"

_log = logging.getLogger(__name__)
_CONNECT_SECONDS = 5.0
_RECOUNT_SECONDS = 1.0


class ClusterWorkers:
    """Submits little more than the cluster can run, so that few inputs are in memory at once."""

    def __init__(self, execution: Execution) -> None:
        self._address = execution.scheduler
        # A subclass, such as a study's config, holds what workers neither need nor can import.
        limits = Execution(timeout=execution.timeout, memory_limit=execution.memory_limit)
        self._run = ClientRun(uuid.uuid4().hex, limits, tuple(map(str, sys.path)))
        self._code = code_digest()
        self._threads: dict[str, int] = {}
        self._counted = -math.inf
        self._shipped: dict[str, Future] = {}
        self._running: dict[Future, tuple[Task, str]] = {}
        self._latest: dict[str, Task] = {}
        # The client logs a traceback for each connection that it loses. `_lost` says it once.
        for name in ("distributed", "distributed.client", "tornado", "asyncio"):
            library_log = logging.getLogger(name)
            library_log.handlers, library_log.propagate = [logging.NullHandler()], False
        try:
            self._client = distributed.Client(
                self._address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"cannot reach the Dask scheduler {self._address}: {cause}") from None

    def run(self, tasks: Sequence[Task]) -> Generator[tuple[Task, Outcome], None, None]:
        backlog = Backlog(tasks)
        finished: queue.SimpleQueue[Future] = queue.SimpleQueue()
        try:
            while backlog or self._running:
                self._fill(backlog, finished.put)
                try:
                    future = finished.get(timeout=_RECOUNT_SECONDS)
                except queue.Empty:
                    continue
                task, _ = self._running.pop(future)
                yield task, self._outcome(task, future)
        except Exception:
            # Whichever call meets the loss first raises an error of its own kind.
            if self._client.status != "running":
                raise self._lost() from None
            raise
        finally:
            for future in self._running:
                future.release()
            self._running, self._shipped = {}, {}

    def close(self) -> None:
        self._client.close()

    def _fill(self, backlog: Backlog, on_done: Callable[[Future], None]) -> None:
        self._count_threads()
        loads = Counter(worker for _, worker in self._running.values())
        total = sum(self._threads.values())
        # A task for every thread, then one to hide the round trip unless the end is near.
        for spare in (0, 1):
            for worker, threads in self._threads.items():
                while loads[worker] < threads + spare and len(backlog) > spare * total:
                    task = backlog.take(self._latest.get(worker), total)
                    assert task
                    future = self._submit(task, worker)
                    future.add_done_callback(on_done)
                    self._running[future], self._latest[worker] = (task, worker), task
                    loads[worker] += 1
        current = [*self._latest.values(), *(task for task, _ in self._running.values())]
        needed = {key for task in current for key in task.input_keys}
        self._shipped = {key: value for key, value in self._shipped.items() if key in needed}

    def _count_threads(self) -> None:
        """Now and then, because workers come and go."""
        if self._client.status != "running":
            raise self._lost()
        if time.monotonic() < self._counted + _RECOUNT_SECONDS:
            return
        try:
            threads = self._client.nthreads()
            if threads.keys() - self._threads.keys():
                self._require_same_python()
        except OSError:
            raise self._lost() from None
        if not threads and (self._threads or self._counted == -math.inf):
            _log.warning("waiting for a worker to join the Dask scheduler %s", self._address)
        self._threads, self._counted = threads, time.monotonic()
        self._latest = {worker: task for worker, task in self._latest.items() if worker in threads}

    def _require_same_python(self) -> None:
        """Functions travel as bytecode, which another minor version misreads."""
        found: Any = self._client.get_versions()
        ours = "{}.{}".format(*sys.version_info)
        peers = {f"worker {address}": each for address, each in found["workers"].items()}
        for name, versions in {"scheduler": found["scheduler"], **peers}.items():
            theirs = ".".join(versions["host"]["python"].split(".")[:2])
            if theirs != ours:
                raise InputError(
                    f"the Dask {name} runs Python {theirs} and this machine {ours}; "
                    "use one version on all of them"
                )

    def _submit(self, task: Task, worker: str) -> Future:
        # Nested, so that it travels by value and the scheduler needs no cfmeta.
        def perform(*arguments: Any) -> bytes:
            from cfmeta.runner import remote

            return remote.perform(*arguments)

        for source in task.inputs.values():
            if source.key not in self._shipped:
                # As a task, not by `scatter`, so that the scheduler restores it if a worker dies.
                value = pickle.dumps(source.load(), pickle.HIGHEST_PROTOCOL)
                self._shipped[source.key] = self._call(worker, bytes, value)
        values = {key: self._shipped[key] for key in task.input_keys}
        # The loaders stay here, where the files are.
        keys_only = {name: Input(source.key, bytes) for name, source in task.inputs.items()}
        request = pickle.dumps((self._run, replace(task, inputs=keys_only)))
        return self._call(worker, perform, self._code, request, values)

    def _call(self, worker: str, function: Callable[..., bytes], *arguments: Any) -> Future:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            return self._client.submit(
                function, *arguments, pure=False, workers=[worker], allow_other_workers=True
            )

    def _outcome(self, task: Task, future: Future) -> Outcome:
        try:
            return decode(task.key, future.result())
        except distributed.KilledWorker as error:
            if error.task != future.key:
                raise OSError(f"Dask workers keep dying as they receive {task.name}") from None
            return Outcome("crashed", "each Dask worker that it ran on died")
        except ImportError as error:
            raise InputError(f"a Dask worker cannot import cfmeta: {error}") from None
        except CancelledError:
            raise self._lost() from None
        finally:
            future.release()

    def _lost(self) -> ConnectionError:
        return ConnectionError(f"lost the Dask scheduler {self._address}; finished tasks are kept")
