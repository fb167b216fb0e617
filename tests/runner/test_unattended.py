"""The runner's promises, through the command."""

import sys

import pyarrow.parquet as pq
import pytest
from running import wait_until

from benchmarks import soak
from cfmeta.runner.lock import hold_folder

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="limits a running process"),
]

FAULTY_PLUGIN = """
import ctypes, pathlib, time
from cfmeta.algorithms.base import Algorithm
from cfmeta.errors import Diverged

class Faulty(Algorithm):
    task = "rating"
    how: str

    def fit(self, train, seed):
        if self.how == "segfault" and not pathlib.Path(__file__).with_name("mended").exists():
            ctypes.string_at(0)
        if self.how == "hang":
            time.sleep(600)
        raise Diverged("the loss is NaN")
"""
FAULTY_STUDY = """
timeout: 2s
datasets: [{path: data/set0.csv}]
baselevel:
  split: {method: kfold, folds: 2}
  rating:
    algorithms:
      - IA
      - {name: segfault, base: "faulty:Faulty", parameters: {how: segfault}}
      - {name: hang, base: "faulty:Faulty", parameters: {how: hang}}
"""


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    return soak.Command("baselevel", soak.write_study(tmp_path_factory.mktemp("study")))


@pytest.fixture(scope="module")
def reference(command):
    """An undisturbed run with one job."""
    results = command.config.with_name("reference")
    command.finish(results, "--jobs=1")
    assert soak.values(results)["baselevel.parquet"].count("RMSE") == 4 * 3 * 3
    return results


@pytest.mark.parametrize("point", soak.kill_points(5, seed=0), ids=lambda point: point.how)
def test_the_next_run_finishes_a_stopped_one(point, command, reference, tmp_path):
    soak.check(point, command, tmp_path, reference)


def test_values_are_the_same_on_dask(command, reference, cluster, tmp_path):
    command.finish(tmp_path, "--scheduler", cluster.address)
    assert soak.values(tmp_path) == soak.values(reference)


def test_a_second_run_exits_75_or_waits(command, reference):
    with hold_folder(reference, wait=False):
        waiting = command.start(reference, "--wait")
        assert "is in use by pid" in command.finish(reference, exit_code=75)
        assert waiting.poll() is None
    waiting.communicate()
    assert waiting.returncode == 0


def test_failures_are_results_until_retried(command):
    folder = command.config.parent
    (folder / "faulty.py").write_text(FAULTY_PLUGIN)
    (folder / "faulty.yaml").write_text(FAULTY_STUDY)
    faulty, results = soak.Command("baselevel", folder / "faulty.yaml"), folder / "faulty-results"

    def statuses():
        rows = pq.ParquetFile(results / "runs.parquet").read().to_pylist()
        return {(row["algorithm"], row["status"]) for row in rows}

    assert "SIGSEGV" in faulty.finish(results, "--jobs=2", exit_code=1)
    assert statuses() == {("IA", "ok"), ("segfault", "crashed"), ("hang", "timeout")}
    (folder / "mended").touch()
    faulty.finish(results, exit_code=1)
    faulty.finish(results, "--jobs=2", "--retry-failed")
    assert statuses() == {("IA", "ok"), ("segfault", "diverged"), ("hang", "timeout")}


def test_a_killed_scheduler_takes_one_line(command, empty_cluster, tmp_path):
    empty_cluster.add_worker()
    running = command.start(tmp_path, "--quiet", "--scheduler", empty_cluster.address)
    wait_until(lambda: len(list(tmp_path.glob("store/*"))) > 10)
    empty_cluster.scheduler.kill()
    lines = [line for line in running.communicate()[1].splitlines() if "waiting" not in line]
    assert (running.returncode, len(lines)) == (1, 1), lines
    assert "lost the Dask scheduler" in lines[0]
