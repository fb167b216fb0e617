"""One run at a time in a results folder."""

import contextlib
import errno
import logging
import os
import shlex
import socket
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from cfmeta.atomic import write_atomically
from cfmeta.errors import Locked

_log = logging.getLogger(__name__)

# Long enough for a run that has just taken the lock to sign its name.
_PATIENCE_SECONDS = 0.25


@contextlib.contextmanager
def hold_folder(folder: Path, *, wait: bool) -> Iterator[None]:
    """Hold a lock that the operating system releases however this process ends.

    Args:
        wait: Wait for another holder to finish, rather than raise `Locked`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    # A marker file in place of the lock would outlive a killed run on another host, for ever.
    lock = FileLock(folder / ".lock", fallback_to_soft=False)
    signature = folder / ".lock-holder"
    try:
        lock.acquire(timeout=_PATIENCE_SECONDS)
    except Timeout:
        message = f"{folder} is in use by {_holder(signature)}"
        if not wait:
            raise Locked(f"{message}; add --wait to run after it") from None
        _log.info("%s; waiting", message)
        lock.acquire(poll_interval=_PATIENCE_SECONDS)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        _log.warning("%s is on a file system without locks; start one run there at a time", folder)
    try:
        started = datetime.now().astimezone().isoformat(" ", "seconds")
        command = shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])
        holder = f"pid {os.getpid()} on {socket.gethostname()} ({command}) since {started}"
        write_atomically(signature, os.fsencode(holder), durable=False)
        yield
    finally:
        with contextlib.suppress(OSError):
            signature.unlink()
        lock.release()


def _holder(signature: Path) -> str:
    try:
        return " ".join(signature.read_text(errors="replace").split())
    except OSError:
        return "another run"
