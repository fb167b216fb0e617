import socket
import subprocess
import sys
from pathlib import Path

import pytest
from running import hanging_processes

from cfmeta.errors import Locked
from cfmeta.runner.lock import hold_folder

HOLDER = """
import sys
from pathlib import Path
from running import run, task
from cfmeta.runner.lock import hold_folder

with hold_folder(Path(sys.argv[1]), wait=False):
    run([task("hang", pid_file=sys.argv[2])], jobs=1)
"""


def test_the_holder_is_named_and_its_death_frees_the_folder(tmp_path):
    folder, pid_file, told = tmp_path / "results", tmp_path / "pids", []
    command = [sys.executable, "-c", HOLDER, folder, pid_file]
    with subprocess.Popen(command, cwd=Path(__file__).parent) as holder:
        try:
            hanging_processes(pid_file)
            with pytest.raises(Locked) as caught, hold_folder(folder, wait=False):
                pass
            with hold_folder(folder, wait=True, on_wait=lambda m: told.append(m) or holder.kill()):
                assert holder.wait(10) == -9
        finally:
            holder.kill()
    for message in (str(caught.value), *told):
        assert f"pid {holder.pid} on {socket.gethostname()} (-c {folder} " in message
    with hold_folder(folder, wait=False):
        assert len(told) == 1
