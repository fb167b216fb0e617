import shutil
import socket
import sys
import threading
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import sample_tasks
from running import all_ended, hanging_processes, numbers, run, task, wait_until

import cfmeta
from cfmeta.errors import InputError
from cfmeta.runner.execution import Execution
from cfmeta.runner.pool import open_pool
from cfmeta.runner.task import Input

pytestmark = pytest.mark.slow


def test_failures_get_the_statuses_of_a_local_run(cluster):
    tasks = [task("fail", how=how) for how in ("segfault", "raise", "diverge")]
    tasks += [replace(task("hang"), timeout=0.5), task("allocate", megabytes=600, hold=60)]
    tasks += [task("echo")]
    outcomes = run(tasks, scheduler=cluster.address, memory_limit="400MB")
    statuses = [outcome.status for outcome in outcomes]
    assert statuses == ["crashed", "error", "diverged", "timeout", "out_of_memory", "ok"]


def test_inputs_load_on_the_client_once_and_only_when_due(cluster):
    loaded = []

    def source(key):
        return {"data": Input(str(key), lambda: loaded.append(key) or {})}

    # Three tasks an input, so that one of the two workers must meet it twice.
    tasks = [task("describe", source(key), index=i) for key in range(20) for i in range(3)]
    with open_pool(Execution(scheduler=cluster.address)) as pool:
        arrivals = pool.run(tasks)
        _, first = next(arrivals)
        assert len(loaded) <= 4
        outcomes = [first, *(outcome for _, outcome in arrivals)]
        with pytest.raises(InputError, match="changed during the run"):
            list(pool.run([task("echo", {"data": Input("x", sample_tasks.load_changed)})]))
    assert sorted(loaded) == list(range(20))
    assert len({outcome.result["pid"] for outcome in outcomes}) == 2
    assert max(outcome.result["visits"] for outcome in outcomes) in (2, 3)


def test_a_killed_worker_changes_no_value_and_leaves_no_orphan(cluster):
    tasks = [task("squares", numbers(n), power=p, pause=0.05) for n in (3, 5) for p in range(10)]
    results, orphans = {}, []
    with open_pool(Execution(scheduler=cluster.address)) as pool:
        for done, outcome in pool.run(tasks):
            results[done.key] = outcome.result
            if len(results) == 4:
                victim = cluster.processes[-1]
                orphans = psutil.Process(victim.pid).children(recursive=True)
                victim.kill()
    cluster.add_worker()
    assert [results[each.key] for each in tasks] == [o.result for o in run(tasks, jobs=2)]
    assert orphans
    wait_until(lambda: all_ended(orphans), patience=5)
    cluster.wait_for_workers(2)


def test_tasks_stop_when_their_client_leaves(cluster, tmp_path):
    pid_file = tmp_path / "pids"
    with open_pool(Execution(scheduler=cluster.address)) as pool:
        arrivals = pool.run([task("hang", pid_file=str(pid_file)), task("echo")])
        next(arrivals)
        processes = hanging_processes(pid_file)
    wait_until(lambda: all_ended(processes), patience=10)


def test_a_late_worker_with_other_code_and_a_lost_scheduler(empty_cluster, tmp_path):
    copy = tmp_path / "cfmeta"
    shutil.copytree(Path(cfmeta.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?"))
    (copy / "seeds.py").write_text("")
    empty_cluster.add_worker(PYTHONPATH=str(tmp_path))
    with open_pool(Execution(scheduler=empty_cluster.address)) as pool:
        with pytest.raises(InputError, match="has different cfmeta code"):
            list(pool.run([task("echo")]))
        empty_cluster.processes[-1].kill()
        threading.Timer(0.5, empty_cluster.scheduler.kill).start()
        with pytest.raises(ConnectionError, match="lost the Dask scheduler"):
            list(pool.run([task("echo")]))


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("cfmeta.runner.cluster"), "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{silent.getsockname()[1]}", "nonsense://127.0.0.1"):
            with pytest.raises(InputError, match="cannot reach the Dask scheduler"):
                run([task("echo")], scheduler=address)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"run: pip install 'dask\[distributed\]>=[\d.]+'$"):
        run([task("echo")], scheduler="tcp://127.0.0.1:1")


def test_a_worker_on_another_python_is_refused(cluster, monkeypatch):
    client_type = pytest.importorskip("distributed").Client
    get_versions = client_type.get_versions

    def with_an_old_worker(client):
        found = get_versions(client)
        next(iter(found["workers"].values()))["host"]["python"] = "3.9.1.final.0"
        return found

    monkeypatch.setattr(client_type, "get_versions", with_an_old_worker)
    with pytest.raises(InputError, match=r"worker tcp://\S+ runs Python 3\.9 and this machine 3"):
        run([task("echo")], scheduler=cluster.address)
