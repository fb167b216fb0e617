import errno
import fcntl
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from running import hanging_processes

from cfmeta.errors import Locked
from cfmeta.runner import lock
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
    folder, pid_file = tmp_path / "results", tmp_path / "pids"
    command = [sys.executable, "-c", HOLDER, folder, pid_file]
    with subprocess.Popen(command, cwd=Path(__file__).parent) as holder:
        try:
            hanging_processes(pid_file)
            with pytest.raises(Locked) as caught, hold_folder(folder, wait=False):
                pass
            threading.Timer(0.5, holder.kill).start()
            with hold_folder(folder, wait=True):
                assert holder.wait(10) == -9
        finally:
            holder.kill()
    assert f"pid {holder.pid} on {socket.gethostname()} (-c {folder} " in str(caught.value)
    with hold_folder(folder, wait=False):
        pass


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_without_locks_a_leftover_of_another_host_holds_nothing(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, "no locks here")

    warnings = []
    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(lock._log, "warning", lambda text, *_: warnings.append(text))
    (tmp_path / ".lock").write_text("4242\nanother-host\n")
    with hold_folder(tmp_path, wait=False):
        assert "without locks" in warnings[0]
