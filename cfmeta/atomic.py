"""Writing that a crash or a full disk cannot leave half done."""

import contextlib
import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path

import psutil

_DRAFT = re.compile(r"\.cfmeta-(\d{1,9})-[0-9a-f]{8}\.tmp")


def write_atomically(path: Path, data: bytes | Iterable[bytes], *, durable: bool = True) -> None:
    """Replace a file whole or not at all, making its folder if need be.

    Args:
        durable: Wait for the disk, so that even a power cut cannot damage the file.
    """
    folder = path.parent
    draft = folder / f".cfmeta-{os.getpid()}-{os.urandom(4).hex()}.tmp"
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
    sweep_drafts(folder)
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(OSError):  # A private file stays private.
                os.fchmod(file.fileno(), path.stat().st_mode & 0o777)
            file.writelines([data] if isinstance(data, bytes) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


@functools.cache
def sweep_drafts(folder: Path) -> None:
    """Remove what killed writers left in a folder, once a process."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if draft := _DRAFT.fullmatch(entry.name):
                writer = int(draft[1])
                # In a container, every run may get the same process id.
                if writer == os.getpid() or not psutil.pid_exists(writer):
                    Path(entry.path).unlink(missing_ok=True)
