"""Writing that a crash or a full disk cannot leave half done."""

import contextlib
import functools
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import psutil

from cfmeta.errors import InputError

_DRAFT = re.compile(r"\.cfmeta-(\d{1,9})-[0-9a-f]{8}\.tmp")


def write_atomically(path: Path, data: bytes | Iterable[bytes], *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file:
        file.writelines([data] if isinstance(data, bytes) else data)


@contextlib.contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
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
            yield file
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


def require_writable(folder: Path) -> None:
    """Find out before the work, by trying: permissions do not tell of a read-only disk."""
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None


def is_draft(path: Path) -> bool:
    return bool(_DRAFT.fullmatch(path.name))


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
