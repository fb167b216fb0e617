"""A first run says that it compiles, and a second has nothing to compile."""

import logging
import os
import subprocess
import sys

import pytest

from cfmeta.runner.execution import Execution
from cfmeta.runner.pool import open_pool
from cfmeta.runner.task import Task


def use_a_kernel():
    import numpy as np

    from cfmeta.jit.splitmix import random_bits

    return {"bits": str(random_bits(np.uint64(1)))}


def test_a_workers_compiling_is_logged_here_and_happens_once(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    heard = []
    listener = logging.Handler()
    listener.emit = lambda record: heard.append(record.getMessage())
    monkeypatch.setattr(logging.getLogger("cfmeta.jit"), "handlers", [listener])
    for _ in range(2):
        with open_pool(Execution(jobs=1)) as pool:
            [(_, outcome)] = pool.run([Task({}, "tests.cli.test_progress:use_a_kernel", "")])
        assert outcome.status == "ok"
    assert heard == [
        "compiling cfmeta.jit.splitmix.random_bits",
        "compiling cfmeta.jit.splitmix.mix_array",
    ]


@pytest.mark.slow
def test_the_user_is_told_once_however_many_kernels_compile(tmp_path):
    program = (
        "from cfmeta.cli.progress import log_to_stderr; log_to_stderr(quiet=False);"
        "from tests.cli.test_progress import use_a_kernel; use_a_kernel()"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, text=True
        ).stderr
        for _ in range(2)
    )
    assert (first.count("compiling kernels"), second) == (1, "")
