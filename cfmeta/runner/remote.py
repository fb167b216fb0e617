"""What runs inside a Dask worker: each thread supervises one process, as a local run does."""

import functools
import hashlib
import pickle
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from distributed import Reschedule, get_worker

from cfmeta.errors import InputError
from cfmeta.runner.encoding import encode
from cfmeta.runner.execution import Execution
from cfmeta.runner.slot import Slot
from cfmeta.runner.task import Input, Task

# A client may vanish without a word, so a process that gets no more work ends by itself.
_IDLE_SECONDS = 10.0

_idle: dict[Slot, tuple[str, threading.Timer]] = {}
_idle_lock = threading.Lock()


@dataclass(frozen=True)
class ClientRun:
    """What the tasks of one client share."""

    name: str
    limits: Execution
    import_path: tuple[str, ...]
    """The client's, searched last: it finds plug-ins where the file system is shared."""


def code_digest() -> str:
    """A hash of cfmeta's source as it is on this machine."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


_CODE_AT_IMPORT = code_digest()


def perform(client_code: str, request: bytes, values: Mapping[str, bytes]) -> bytes:
    """The encoded outcome of a pickled run and task, given the pickled inputs by key."""
    worker = get_worker()
    _require_same_code(client_code, _CODE_AT_IMPORT)
    run, task = pickle.loads(request)
    slot = _take_idle(run.name, task)
    if slot is None:
        _require_same_code(client_code, code_digest())  # A new process reads the files afresh.
        slot = Slot(run.limits, run.import_path)
    inputs = {
        name: Input(source.key, functools.partial(pickle.loads, values[source.key]))
        for name, source in task.inputs.items()
    }
    state = worker.state.tasks[worker.get_current_task()]
    try:
        slot.start(replace(task, inputs=inputs))
        while not (Slot.wait_for_news([slot]) and (outcome := slot.check())):
            # Dask cannot stop a thread; it only marks the task when its client has gone.
            if state.state == "cancelled":
                raise Reschedule
    except BaseException:
        slot.close()
        raise
    slot.task = task  # Without the inputs' bytes.
    _leave_idle(run.name, slot)
    return encode(task.key, outcome)


def _require_same_code(client_code: str, code: str) -> None:
    if code != client_code:
        raise InputError(
            f"the Dask worker {get_worker().address} has different cfmeta code from this machine; "
            "install the same on both and restart the worker"
        )


def _take_idle(run: str, task: Task) -> Slot | None:
    """A slot of the same run, for choice one whose last task shared work with this one."""

    def shared(slot: Slot) -> tuple[bool, bool]:
        assert slot.task
        return slot.task.input_keys == task.input_keys, slot.task.group == task.group

    with _idle_lock:
        ours = [slot for slot, (owner, _) in _idle.items() if owner == run]
        slot = max(ours, key=shared, default=None)
        if slot:
            _idle.pop(slot)[1].cancel()
        return slot


def _leave_idle(run: str, slot: Slot) -> None:
    def retire() -> None:
        with _idle_lock:
            if _idle.get(slot) == (run, timer):
                del _idle[slot]
                slot.close()

    timer = threading.Timer(_IDLE_SECONDS, retire)
    timer.daemon = True
    with _idle_lock:
        _idle[slot] = (run, timer)
    timer.start()
