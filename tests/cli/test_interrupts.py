import os
import signal
import subprocess
import sys

import pytest

# Stands in for the first library that the command line imports.
REACTIONS = {
    "passes it on": "stop()",
    "raises its own error": """
try:
    stop()
except BaseException:
    raise ImportError("a broken install?")
""",
    "is in a finaliser": """
class Litter:
    def __del__(self):
        stop()
Litter()
""",
}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("reaction", REACTIONS)
def test_a_signal_while_a_library_loads_gives_no_traceback(tmp_path, number, reaction):
    stop = f"import signal\ndef stop(): signal.raise_signal({int(number)})\n"
    (tmp_path / "click.py").write_text(stop + REACTIONS[reaction])
    ended = subprocess.run(
        [sys.executable, "-m", "cfmeta", "--help"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        capture_output=True,
    )
    assert (ended.returncode, ended.stderr) == (128 + number, b"")
