"""The kernel cache across edits and upgrades."""

import os
import subprocess
import sys

import numpy as np
import pytest

from cfmeta.jit import kernel, scratch

KERNELS = """
from cfmeta.jit import kernel
from callee import step

@kernel
def first(pair):
    return pair.a + step()
"""
CALLEE = "from cfmeta.jit import kernel\n@kernel\ndef step():\n    return {}\n"
PAIR = "from typing import NamedTuple\nclass Pair(NamedTuple):\n    a: int\n"


@pytest.mark.slow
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


CONSTANT = """
from cfmeta.jit import kernel
from constants import STEP

@kernel
def shifted(value):
    return value + STEP
"""
CALLS = (
    "from shifting import shifted as f; print(f({}), sum(f.for_python.stats.cache_hits.values()))"
)


@pytest.fixture
def start(tmp_path):
    """Starts a process that prints a kernel's result, and whether it came from the cache."""
    (tmp_path / "shifting.py").write_text(CONSTANT)
    (tmp_path / "constants.py").write_text("STEP = 1")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return lambda value: subprocess.Popen(
        [sys.executable, "-B", "-c", CALLS.format(value)],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
    )


def printed(process):
    return process.communicate()[0].strip()


@pytest.mark.slow
def test_an_edited_constant_and_damaged_files_compile_again(tmp_path, start):
    assert printed(start(1)) == "2 0"
    (tmp_path / "constants.py").write_text("STEP = 5")
    assert printed(start(1)) == "6 0"
    for pattern, damage in (("*.nbi", lambda _: b""), ("*.nbc", lambda data: data[::-1])):
        for file in tmp_path.rglob(pattern):
            file.write_bytes(damage(file.read_bytes()))
        assert printed(start(1)) == "6 0"
    assert printed(start(1)) == "6 1"


@pytest.mark.slow
def test_processes_may_compile_at_once(start):
    assert [printed(each) for each in [start(1), start(0.5)]] == ["2 0", "1.5 0"]
    assert [printed(each) for each in [start(1), start(0.5)]] == ["2 1", "1.5 1"]


@kernel
def doubled(value):
    return 2 * value


@kernel
def doubled_thrice(value):
    return doubled(1) + doubled(2) + doubled(value)


def test_a_kernel_compiles_once_for_all_constants_and_still_serves_python():
    assert doubled_thrice(4) == 14
    assert len(doubled.for_kernels.signatures) <= 1  # None if its caller was in the cache.
    assert doubled(5) == 10


@kernel
def new_arrays(rows, columns):
    dirty = scratch.empty(rows * columns, np.float32)
    for place in range(len(dirty)):
        dirty[place] = place
    total = dirty[-1]  # Its memory is free from here on.
    return total, scratch.zeros((rows, columns), np.float32), scratch.zeros(0, np.bool_)


def test_scratch_arrays_are_as_numpys():
    last, matrix, nothing = new_arrays(np.uint32(3), 500)
    assert last == 1499
    np.testing.assert_array_equal(matrix, np.zeros((3, 500), np.float32), strict=True)
    np.testing.assert_array_equal(nothing, np.zeros(0, bool), strict=True)
    assert matrix.strides == (2000, 4)
    with pytest.raises(MemoryError):
        new_arrays(np.uint32(2**20), 2**38)
