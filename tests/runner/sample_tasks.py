"""Task functions that workers import, each misbehaving in its own way."""

import ctypes
import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from cfmeta.errors import Diverged, InputError, Skipped

_kept = []


def echo(**values):
    return values


def describe(data, index=0):
    """Counts the visits to one loaded object, as a cache that hangs on it would."""
    data["visits"] = data.get("visits", 0) + 1
    return {"visits": data["visits"], "pid": os.getpid()}


def squares(data, power, pause=0.0):
    import pyarrow as pa

    time.sleep(pause)
    values = [value**power for value in data]
    return {"table": pa.table({"value": values}), "sum": sum(values), "missing": None}


def nap(seconds, index=0):
    started = time.monotonic()
    time.sleep(seconds)
    return {"span": [started, time.monotonic()], "pid": os.getpid()}


def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
    return {}


def fail(how):
    print("about to", how)
    match how:
        case "skip":
            raise Skipped("no times")
        case "diverge":
            raise Diverged("loss is NaN")
        case "raise":
            raise ValueError("two\nlines")
        case "refuse memory":
            raise MemoryError
        case "segfault":
            ctypes.string_at(0)
        case "exit":
            sys.exit(3)
        case "be killed":
            os.kill(os.getpid(), signal.SIGKILL)
        case "fill the disk":
            raise RuntimeError("cannot save") from OSError(errno.ENOSPC, "No space left on device")
        case "return an object":
            return {"value": object()}
    raise AssertionError(how)


def hang(pid_file=None):
    """In C, holding the GIL, deaf to polite signals, and with a child of its own."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "60"])
    if pid_file:
        Path(pid_file).write_text(f"{os.getpid()} {child.pid}\n")
    ctypes.PyDLL(None).sleep(60)


def allocate(megabytes, hold=0.0, keep=False, index=0):
    block = b"x" * (megabytes * 1_000_000)
    time.sleep(hold)
    if keep:
        _kept.append(block)
    return {"pid": os.getpid()}


def die_once(marker, number):
    if not Path(marker).exists():
        Path(marker).touch()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.kill(os.getpid(), number)
    return {}


def prepare_slowly(seconds, data):
    """Takes `seconds` to import a module, as long to compile, and then no time at all."""
    import numba
    import slow_module  # noqa: F401
    from numba.extending import overload

    def one():
        pass

    @overload(one)
    def compile_one():
        time.sleep(seconds)
        return lambda: 1

    return {"value": numba.njit(lambda: one())()}


def thread_counts():
    import numba
    import pyarrow as pa
    import scipy.linalg  # noqa: F401
    from threadpoolctl import threadpool_info

    counts = [pool["num_threads"] for pool in threadpool_info()]
    return {"counts": [*counts, numba.config.NUMBA_NUM_THREADS, pa.cpu_count()]}


def load_slowly(seconds):
    time.sleep(seconds)


def load_changed():
    raise InputError("ratings.csv changed during the run")


def own_threads(number):
    from cfmeta.threads import thread_count

    return {"threads": thread_count()}
