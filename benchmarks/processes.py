"""What a whole process costs, with all that it starts."""

import contextlib
import resource
import subprocess
import sys
import time
from typing import NamedTuple

import psutil


class Usage(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int
    """The joint proportional set size, sampled ten times a second."""


def run_python(*arguments: object, **options: object) -> Usage:
    def children_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, start, peak, most = children_seconds(), time.monotonic(), 0, 0
    command = [sys.executable, *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, **options)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            # Asking for the proportional size walks all pages, which slows a large process.
            if (resident := sum(member.memory_info().rss for member in family)) > 1.02 * most:
                most = resident
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Usage(children_seconds() - before, time.monotonic() - start, peak)
