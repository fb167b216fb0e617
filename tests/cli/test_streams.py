"""Exit codes when nobody listens, and shell completion."""

import os
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "cfmeta"]


@pytest.mark.parametrize(("stream", "code"), [("stdout", 141), ("stderr", 0)])
def test_a_dead_pipe_gives_no_traceback_or_false_failure(tmp_path, stream, code):
    reader, writer = os.pipe()
    os.close(reader)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: writer}
    environment = {**os.environ, "PYTHONUNBUFFERED": ""}
    done = subprocess.run([*COMMAND, "init"], cwd=tmp_path, env=environment, **pipes)
    again = subprocess.run([*COMMAND, "init"], cwd=tmp_path, env=environment, **pipes)
    os.close(writer)
    assert (done.returncode, again.returncode) == (code, 2)
    assert not done.stderr


def test_closed_streams_keep_the_exit_code(tmp_path):
    closing = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    assert subprocess.run([*closing, *COMMAND, "status"], cwd=tmp_path).returncode == 2


def test_completing_a_command_imports_none():
    words = {"_CFMETA_COMPLETE": "bash_complete", "COMP_WORDS": "cfmeta in", "COMP_CWORD": "1"}
    command = [sys.executable, "-X", "importtime", *COMMAND[1:]]
    result = subprocess.run(command, env=os.environ | words, capture_output=True, text=True)
    assert result.stdout.split() == ["plain,inspect", "plain,init"]
    assert "pydantic" not in result.stderr
