"""A worker's operating-system process, which cannot outlive the one that started it.

multiprocessing and loky would each add a tracker process, run the main module again, and leave
a busy worker behind when their parent is killed.
"""

import contextlib
import os
import select
import signal
import subprocess
import sys
from collections.abc import Sequence
from multiprocessing import Pipe

import psutil

from cfmeta.threads import ONE_THREAD

# Its input closes when the parent dies, however that happens. A thread in the worker could not
# do this job while C code holds the GIL, nor end the processes that a task has started.
_GUARD = "trap '' HUP INT TERM; read line; kill -s KILL 0"
_OUTPUT_KEPT = 4000


class WorkerProcess:
    """Runs in a process group of its own, so Ctrl-C reaches only the parent."""

    def __init__(self, extra_path: Sequence[str]) -> None:
        path = dict.fromkeys([*map(str, sys.path), *extra_path])
        self.connection, theirs = Pipe()
        program = (
            "import sys; sys.path[:] = sys.argv[1:]; from cfmeta.runner.worker import serve; "
            f"serve({theirs.fileno()})"
        )
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        # Both ends stay open here, so that a task that closes its own wakes no one.
        self.output, self._sink = os.pipe()
        os.set_blocking(self.output, False)
        self._tail = b""
        self._messages = select.poll()
        self._messages.register(self.connection, select.POLLIN)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-X", "faulthandler", "-c", program, *path],
                stdin=subprocess.DEVNULL,
                stdout=self._sink,
                stderr=self._sink,
                pass_fds=[theirs.fileno()],
                env={**os.environ, **ONE_THREAD, "PYTHONHASHSEED": "0"},
                process_group=self._guard.pid,
            )

    def has_message(self) -> bool:
        # `connection.poll` builds a selector each time.
        return bool(self._messages.poll(0))

    def exit_code(self, patience: float = 0.0) -> int | None:
        """None while it runs; minus the signal's number if one ended it."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._process.wait(patience) if patience else self._process.poll()
        return None

    def resident_bytes(self) -> int:
        try:
            return int(psutil.Process(self._process.pid).memory_info().rss)
        except psutil.Error:
            return 0

    def drain_output(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._tail = (self._tail + os.read(self.output, 1 << 16))[-_OUTPUT_KEPT:]

    def take_output(self) -> str:
        """The end of what it has printed since the last call."""
        self.drain_output()
        tail, self._tail = self._tail, b""
        return tail.decode(errors="replace")

    def kill(self) -> None:
        """End it and all that it started. Waiting adds its CPU time to this process's."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guard.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._guard.communicate()
        self.connection.close()
        os.close(self.output)
        os.close(self._sink)
