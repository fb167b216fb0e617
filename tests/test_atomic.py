import os
import resource
import subprocess

import pytest

from cfmeta.atomic import write_atomically


def test_a_full_disk_leaves_the_old_file(tmp_path):
    path = tmp_path / "new folder" / "table"
    write_atomically(path, b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as caught:
            write_atomically(path, bytes(100))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.filename == str(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_only_dead_writers_drafts_are_swept(tmp_path):
    with subprocess.Popen(["true"]) as dead:
        pass
    kept = {f".cfmeta-{os.getppid()}-0123abcd.tmp", "notes.tmp", ".cfmeta-notes.tmp"}
    for name in (*kept, f".cfmeta-{dead.pid}-0123abcd.tmp"):
        (tmp_path / name).touch()
    write_atomically(tmp_path / "table", b"")
    assert {path.name for path in tmp_path.iterdir()} == {*kept, "table"}


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "table"
    path.touch(0o600)
    write_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
