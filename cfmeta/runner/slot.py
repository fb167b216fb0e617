"""Supervision: one task at a time on a worker, which is replaced when it has to be killed."""

import contextlib
import dataclasses
import logging
import math
import pickle
import selectors
import signal
import time
from collections.abc import Sequence

from pydantic import ByteSize

from cfmeta.runner.encoding import decode
from cfmeta.runner.execution import Execution
from cfmeta.runner.process import WorkerProcess
from cfmeta.runner.task import Outcome, Task
from cfmeta.runner.worker import Reply, Request

_INPUTS_KEPT = 2
# After a task of this size, starting a new worker costs little beside loading the next input.
_LARGE_BYTES = 500e6
_FROM_OUTSIDE = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGKILL)


class Slot:
    """After `start`, alternate `wait_for_news` and `check` until there is an outcome."""

    def __init__(self, execution: Execution, extra_path: Sequence[str] = ()) -> None:
        self.task: Task | None = None
        """The task that it is running, or ran last."""
        self.busy = False
        self._extra_path = extra_path
        self._timeout = self._run_timeout = execution.timeout
        self._memory_limit = execution.memory_limit and int(execution.memory_limit)
        self._check_interval = 0.05 if self._memory_limit else 0.5
        self._process: WorkerProcess | None = None
        self._threads = 1
        self._held: list[str] = []
        self._started = self._fresh = self._retried = False
        self._deadline = self._next_check = math.inf

    def _launch(self) -> WorkerProcess:
        """The worker, which starts if there is none yet."""
        if self._process is None:
            self._process = WorkerProcess(self._extra_path)
            self._held, self._started = [], False
        return self._process

    def free_memory(self) -> None:
        """End an idle worker whose last task left a large input and its caches behind."""
        if self.task and self.task.bytes > _LARGE_BYTES:
            self.close()

    def start(self, task: Task, threads: int = 1) -> None:
        if self.task and self.task.input_keys != task.input_keys:
            self.free_memory()
        self.task, self.busy, self._retried = task, True, False
        self._timeout = self._run_timeout if task.timeout is None else task.timeout
        self._threads = threads
        self._send(task)

    def check(self) -> Outcome | None:
        """The task's outcome, if it has ended.

        Raises:
            InputError, OSError: The task met a fault that is not its own.
        """
        assert self._process
        process = self._process
        process.drain_output()
        exit_code = process.exit_code()
        while process.has_message():
            try:
                message = process.connection.recv()
            except (EOFError, OSError):
                return self._died(process.exit_code(patience=5.0))
            self._started = True
            if isinstance(message, Reply):
                return self._replied(message)
            if isinstance(message, Exception):
                self.busy = False
                raise message
            if isinstance(message, logging.LogRecord):
                logging.getLogger(message.name).handle(message)
            else:
                self._deadline = message or math.inf
        if exit_code is not None:
            return self._died(exit_code)
        now = time.monotonic()
        if now >= self._deadline:
            reason = f"ran longer than the timeout of {self._timeout:g} s"
            return self._kill(Outcome("timeout", reason, limit=self._timeout))
        if now >= self._next_check:
            self._next_check = now + self._check_interval
            if self._memory_limit and process.resident_bytes() > self._memory_limit:
                return self._overran_memory()
        return None

    def close(self) -> None:
        """End the worker, and with it any task that it runs."""
        process, self._process, self.busy = self._process, None, False
        if process:
            process.kill()

    def _send(self, task: Task) -> None:
        self._fresh = self._process is None
        process = self._launch()
        sources = {source.key: source for source in task.inputs.values()}
        others = [key for key in self._held if key not in sources]
        loaders: dict[str, bytes | None] = {
            key: None if key in self._held else pickle.dumps(source.load)
            for key, source in sources.items()
        }
        loaders |= dict.fromkeys(others[: max(_INPUTS_KEPT - len(sources), 0)])
        self._held = list(loaders)
        self._deadline = math.inf
        self._next_check = time.monotonic() + self._check_interval
        keys = {name: source.key for name, source in task.inputs.items()}
        with contextlib.suppress(ConnectionError):  # `check` will find the worker dead.
            request = Request(
                task.key,
                task.function,
                task.parameters,
                keys,
                loaders,
                self._timeout,
                task.preload,
                self._threads,
            )
            process.connection.send(request)

    def _replied(self, reply: Reply) -> Outcome | None:
        assert self.task
        if self._memory_limit and reply.peak_bytes > self._memory_limit:
            return self._overran_memory()
        self.busy = False
        outcome = decode(self.task.key, reply.outcome)
        if outcome.status == "out_of_memory":
            return self._kill(outcome)
        return self._with_output(outcome)

    def _overran_memory(self) -> Outcome | None:
        if not self._fresh:  # What earlier tasks left in the worker is not this one's fault.
            self._retry()
            return None
        size = ByteSize(self._memory_limit or 0).human_readable(decimal=True)
        reason = f"needed more than the memory_limit of {size}"
        return self._kill(Outcome("out_of_memory", reason, limit=self._memory_limit))

    def _died(self, exit_code: int | None) -> Outcome | None:
        if exit_code is None:
            return self._kill(Outcome("crashed", "the task closed its worker's connection"))
        # A shutdown signals every process, and perhaps this one's turn has not come yet.
        if -exit_code in _FROM_OUTSIDE and not self._retried:
            self._retried = True
            self._retry()
            return None
        outcome = self._kill(Outcome("crashed", f"the worker {_describe_exit(exit_code)}"))
        if not self._started:
            last_line = outcome.traceback.strip().rpartition("\n")[2]
            raise OSError(f"{outcome.reason} as it started: {last_line}".removesuffix(": "))
        return outcome

    def _retry(self) -> None:
        assert self.task
        self.close()
        self.busy = True
        self._send(self.task)

    def _kill(self, outcome: Outcome) -> Outcome:
        outcome = self._with_output(outcome)
        self.close()
        return outcome

    def _with_output(self, outcome: Outcome) -> Outcome:
        assert self._process
        output = self._process.take_output()
        if outcome.status in ("ok", "skipped", "diverged"):
            return outcome
        return dataclasses.replace(outcome, traceback=output + outcome.traceback)

    @staticmethod
    def wait_for_news(slots: Sequence["Slot"]) -> list["Slot"]:
        """Sleep until some of these busy slots need a `check`, and return those."""
        with selectors.PollSelector() as selector:
            for slot in slots:
                assert slot._process
                selector.register(slot._process.connection, selectors.EVENT_READ, slot)
                selector.register(slot._process.output, selectors.EVENT_READ, slot)
            wake = min(slot._due for slot in slots)
            heard = {key.data for key, _ in selector.select(wake - time.monotonic())}
        now = time.monotonic()
        return [slot for slot in slots if slot in heard or slot._due <= now]

    @property
    def _due(self) -> float:
        return min(self._deadline, self._next_check)


def _describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    hint = ", perhaps for lack of memory" if -code == signal.SIGKILL else ""
    return f"was killed by {name}{hint}"
