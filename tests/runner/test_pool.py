import contextlib
import errno
import functools
import itertools
import math
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import sample_tasks
from running import all_ended, hanging_processes, numbers, run, task, wait_until

from cfmeta.errors import InputError
from cfmeta.runner import local
from cfmeta.runner.execution import Execution
from cfmeta.runner.pool import open_pool
from cfmeta.runner.store import Store
from cfmeta.runner.task import Input


@pytest.fixture
def new_children():
    before = set(psutil.Process().children())
    return lambda: set(psutil.Process().children()) - before


def test_each_failure_gets_its_status_and_the_rest_go_on(capfd):
    expected = {
        "skip": ("skipped", "no times"),
        "diverge": ("diverged", "loss is NaN"),
        "raise": ("error", "ValueError: two lines"),
        "refuse memory": ("out_of_memory", "MemoryError"),
        "segfault": ("crashed", "the worker was killed by SIGSEGV"),
        "exit": ("crashed", "the worker exited with code 3"),
        "be killed": ("crashed", "the worker was killed by SIGKILL, perhaps for lack of memory"),
        "return an object": ("error", "TypeError: a task's result cannot hold type object"),
    }
    *failed, last = run([*(task("fail", how=how) for how in expected), task("echo", a=1)], jobs=1)
    assert [(outcome.status, outcome.reason) for outcome in failed] == list(expected.values())
    assert (last.status, last.result) == ("ok", {"a": 1})
    for outcome, how in ((failed[2], "raise"), (failed[4], "segfault")):
        assert outcome.traceback.startswith(f"about to {how}")
        assert "sample_tasks.py" in outcome.traceback
    assert capfd.readouterr() == ("", "")


def test_a_hang_times_out_and_its_processes_end(tmp_path):
    pid_file = tmp_path / "pids"
    hung, quick = run([task("hang", pid_file=str(pid_file)), task("echo")], jobs=2, timeout=0.5)
    assert (hung.status, hung.limit, quick.status) == ("timeout", 0.5, "ok")
    assert not psutil.pid_exists(int(pid_file.read_text().split()[0]))


def test_a_task_may_bring_its_own_timeout():
    limits = {30: 0.1, 0.3: math.inf, 0.2: None}
    tasks = [replace(task("nap", seconds=nap), timeout=limit) for nap, limit in limits.items()]
    outcomes = run(tasks, jobs=1)
    assert [(o.status, o.limit) for o in outcomes] == [("timeout", 0.1), ("ok", None), ("ok", None)]


def test_loading_importing_and_compiling_are_off_the_clock(tmp_path, monkeypatch):
    (tmp_path / "slow_module.py").write_text("import time; time.sleep(0.7)")
    monkeypatch.syspath_prepend(tmp_path)
    slow = {"data": Input("slow", functools.partial(sample_tasks.load_slowly, 0.7))}
    preparing = replace(task("prepare_slowly", slow, seconds=0.7), preload=("slow_module",))
    tasks = [preparing, task("nap", seconds=30)]
    prepared, slept = run(tasks, jobs=1, timeout=0.5)
    assert (prepared.result, slept.status) == ({"value": 1}, "timeout")


def test_memory_limit_blames_only_the_task_that_exceeds_it():
    tasks = [task("allocate", megabytes=400, hold=60), task("allocate", megabytes=400)]
    tasks += [task("allocate", megabytes=150, hold=0.2, keep=True, index=i) for i in range(2)]
    outcomes = run(tasks, jobs=1, memory_limit="250MB")
    assert [outcome.status for outcome in outcomes] == ["out_of_memory"] * 2 + ["ok"] * 2
    assert outcomes[0].reason == "needed more than the memory_limit of 250.0MB"
    assert outcomes[0].limit == 250e6
    assert outcomes[2].result["pid"] != outcomes[3].result["pid"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_worker_signalled_from_outside_costs_no_result(tmp_path, number):
    [outcome] = run([task("die_once", marker=str(tmp_path / "died"), number=int(number))], jobs=1)
    assert outcome.status == "ok"
    assert (tmp_path / "died").exists()


def test_faults_of_the_environment_are_raised_and_leave_the_pool_usable():
    changed = {"data": Input("changed", sample_tasks.load_changed)}
    with open_pool(Execution(jobs=2)) as pool:
        with pytest.raises(InputError, match="changed during the run"):
            list(pool.run([task("echo", changed), task("nap", seconds=60)]))
        with pytest.raises(OSError, match="No space") as caught:
            list(pool.run([task("fail", how="fill the disk")]))
        assert caught.value.errno == errno.ENOSPC
        assert [outcome.result for _, outcome in pool.run([task("echo", a=1)])] == [{"a": 1}]


def test_a_worker_that_cannot_start_is_no_tasks_fault(tmp_path, monkeypatch):
    (tmp_path / "cfmeta.py").write_text("raise ImportError('broken install')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(OSError, match="as it started: ImportError: broken install"):
        run([task("echo")], jobs=1)


def test_workers_start_only_when_needed_and_last_across_runs(new_children):
    with open_pool(Execution(jobs=8)) as pool:
        assert not list(pool.run([]))
        assert not new_children()
        pids = {
            o.result["pid"] for i in range(3) for _, o in pool.run([task("nap", seconds=i / 99)])
        }
        assert len(pids) == 1
        assert len(new_children()) == 2  # The worker and its guard.
    assert not new_children()


def test_equal_keys_are_computed_once():
    first = task("describe", {"data": Input("a", dict)})
    with open_pool(Execution(jobs=2)) as pool:
        arrivals = list(pool.run([first, replace(first, labels={"name": "twin"})]))
    assert [done.name for done, _ in arrivals] == [first.name, "twin"]
    assert [outcome.result["visits"] for _, outcome in arrivals] == [1, 1]


def test_a_worker_keeps_its_two_latest_inputs():
    with open_pool(Execution(jobs=1)) as pool:
        visits = [
            outcome.result["visits"]
            for key in "aabacab"
            for _, outcome in pool.run([task("describe", {"data": Input(key, dict)})])
        ]
    assert visits == [1, 2, 1, 3, 1, 4, 1]


def test_a_large_input_is_not_kept_beside_the_next():
    with open_pool(Execution(jobs=1)) as pool:
        visits = [
            outcome.result["visits"]
            for key in "aaba"
            for _, outcome in pool.run([task("describe", {"data": Input(key, dict)}, size=1e9)])
        ]
    assert visits == [1, 2, 1, 1]


def test_one_thread_whatever_the_environment(monkeypatch):
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
        monkeypatch.setenv(variable, "4")
    [outcome] = run([task("thread_counts")], jobs=1)
    assert len(outcome.result["counts"]) > 2
    assert set(outcome.result["counts"]) == {1}


def test_tasks_that_are_fewer_than_the_cores_share_the_spare_ones():
    outcomes = run([task("own_threads", number=number) for number in range(2)], jobs=5)
    assert [outcome.result["threads"] for outcome in outcomes] == [2, 2]


def test_a_fresh_outcome_equals_the_stored_one(tmp_path):
    work, store = task("squares", numbers(4), power=2), Store(tmp_path)
    [fresh] = run([work], jobs=1)
    store.put(work, fresh)
    assert store.get(work) == fresh
    assert fresh.result["table"].to_pydict() == {"value": [0, 1, 4, 9]}


def test_tasks_too_big_to_share_the_machine_take_turns(monkeypatch):
    monkeypatch.setattr(local, "available_bytes", lambda: 10e9)
    tasks = [task("nap", size=size, seconds=0.3, index=size) for size in (6e9, 7e9, 20e9, 0)]
    spans = [outcome.result["span"] for outcome in run(tasks, jobs=3)]
    assert all(a[1] <= b[0] for a, b in itertools.pairwise(sorted(spans[:3])))
    assert spans[3][0] < max(end for _, end in spans[:3])


def test_workers_cpu_time_counts_as_the_parents():
    before = os.times()
    [outcome] = run([task("burn", seconds=0.3)], jobs=1)
    assert outcome.seconds >= 0.3
    assert sum(os.times()[2:4]) - sum(before[2:4]) >= 0.3


def test_leaving_a_run_early_stops_its_tasks(tmp_path):
    pid_file = tmp_path / "pids"
    with open_pool(Execution(jobs=2)) as pool:
        tasks = [task("hang", pid_file=str(pid_file)), task("echo")]
        with contextlib.closing(pool.run(tasks)) as arrivals:
            next(arrivals)
            processes = hanging_processes(pid_file)
        wait_until(lambda: all_ended(processes), patience=5)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_parent(tmp_path, number):
    pid_file = tmp_path / "pids"
    program = (
        "import signal, sys; from running import run, task; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); "
        "run([task('hang', pid_file=sys.argv[1])], jobs=1)"
    )
    command = [sys.executable, "-c", program, pid_file]
    with subprocess.Popen(command, cwd=Path(__file__).parent, stderr=subprocess.DEVNULL) as parent:
        hanging_processes(pid_file)
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(number)
        parent.wait(10)
    assert len(family) == 3
    wait_until(lambda: all_ended(family), patience=5)
