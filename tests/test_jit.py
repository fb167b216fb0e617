"""The kernel cache across edits and upgrades."""

import subprocess
import sys

KERNELS = """
from cfmeta.jit import kernel
from callee import step

@kernel
def first(pair):
    return pair.a + step()
"""
CALLEE = "from cfmeta.jit import kernel\n@kernel\ndef step():\n    return {}\n"
PAIR = "from typing import NamedTuple\nclass Pair(NamedTuple):\n    a: int\n"


def test_cached_kernels_follow_an_edited_callee_and_a_moved_class(tmp_path):
    def call(home):
        program = f"import kernels, {home}; print(kernels.first({home}.Pair(1)))"
        return int(subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path))

    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "callee.py").write_text(CALLEE.format(10))
    (tmp_path / "old.py").write_text(PAIR)
    assert call("old") == 11
    (tmp_path / "old.py").rename(tmp_path / "new.py")
    assert call("new") == 11
    (tmp_path / "callee.py").write_text(CALLEE.format(20))
    assert call("new") == 21
