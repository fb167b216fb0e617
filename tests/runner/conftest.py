import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# Workers import the task functions by name, through the path that they inherit.
sys.path.append(str(HERE))

from running import wait_until  # noqa: E402


class Cluster:
    """A real scheduler and its workers, on loopback, in a folder of their own."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={file}")
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, **environment):
        options = ("--nthreads=1", "--no-nanny", f"--local-directory={self.folder}")
        return self._start("worker", self.address, *options, **environment)

    def _start(self, *arguments, **environment):
        loopback = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *loopback],
            cwd=self.folder,
            env={**os.environ, **environment},
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process

    def wait_for_workers(self, count):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == count)

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()


def _cluster(folder, workers):
    pytest.importorskip("distributed")
    with contextlib.closing(Cluster(folder)) as cluster:
        for _ in range(workers):
            cluster.add_worker()
        cluster.wait_for_workers(workers)
        yield cluster


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """With two workers. A test that kills one adds another."""
    yield from _cluster(tmp_path_factory.mktemp("cluster"), workers=2)


@pytest.fixture
def empty_cluster(tmp_path_factory):
    yield from _cluster(tmp_path_factory.mktemp("cluster"), workers=0)
