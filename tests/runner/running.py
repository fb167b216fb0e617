"""What the runner's tests share."""

import functools
import time

import psutil

from cfmeta.runner.execution import Execution
from cfmeta.runner.pool import open_pool
from cfmeta.runner.task import Input, Task


def task(function, inputs=None, guess=1.0, size=0.0, group="", **parameters):
    labels = {"name": f"{function} {parameters}"}
    path = f"sample_tasks:{function}"
    return Task(labels, path, "1", parameters, inputs or {}, guess, size, group)


def numbers(count):
    return {"data": Input(f"range {count}", functools.partial(range, count))}


def run(tasks, **settings):
    """The outcomes, in the order of the tasks."""
    with open_pool(Execution(**settings)) as pool:
        outcomes = {done.key: outcome for done, outcome in pool.run(tasks)}
    return [outcomes[each.key] for each in tasks]


def wait_until(condition, patience=60):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def hanging_processes(pid_file):
    """Those of the `hang` task, once it runs."""
    wait_until(lambda: pid_file.exists() and pid_file.read_text().endswith("\n"))
    return [psutil.Process(int(pid)) for pid in pid_file.read_text().split()]


def all_ended(processes):
    def ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))
