"""Fetching files once, so that whatever has its final name is whole."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs
import yaml

from cfmeta.errors import InputError
from cfmeta.settings import Settings

FOLDER_VARIABLE = "CFMETA_DATA"
RETRY_SECONDS = (1, 4)
"""The pauses before the second and the third try."""

_TIMEOUT_SECONDS = 60


class Remote(Settings):
    url: str
    checksum: str | None = None
    """`algorithm:digest` of what the address serves."""
    checksum_from: str | None = None
    """Who computed or recorded the checksum."""


def data_folder(folder: Path | None = None) -> Path:
    """Where downloads go: the folder given, else `$CFMETA_DATA`, else the user's data folder."""
    chosen = folder or os.environ.get(FOLDER_VARIABLE) or platformdirs.user_data_path("cfmeta")
    return Path(chosen).expanduser()


def load_listing(path: Path) -> Any:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@contextmanager
def workspace(home: Path) -> Iterator[Path]:
    """A scratch folder beside the final files, which is gone afterwards whatever happens."""
    try:
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=home) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise InputError(
            f"cannot write to {home}: {error.strerror}; set {FOLDER_VARIABLE} to another folder"
        ) from None


def download(remote: Remote, scratch: Path) -> Path:
    """The verified file, in a scratch folder. An address already fetched there is reused."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 20)
    for pause in (*RETRY_SECONDS, None):
        try:
            path = Path(
                pooch.retrieve(remote.url, remote.checksum, path=scratch, downloader=downloader)
            )
            break
        except requests.RequestException as error:
            cause, may_pass = _cause(error)
            if pause is None or not may_pass:
                raise InputError(f"cannot download {remote.url}: {cause}") from None
            time.sleep(pause)
        except ValueError:
            raise InputError(
                f"{remote.url} does not match its checksum: it arrived damaged, or has been changed"
            ) from None
    with path.open("rb") as stream:
        if re.match(rb"\s*(<!doctype html|<html|\Z)", stream.read(1024), re.IGNORECASE):
            raise InputError(f"{remote.url} gave a web page or nothing, not data")
    return path


def _cause(error: Exception) -> tuple[str, bool]:
    """Why a download failed, and whether another try may succeed."""
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"the server answered {status}", status == 429 or status >= 500
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted (behind a proxy, set REQUESTS_CA_BUNDLE)", False
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut off", True
    return f"no connection ({type(error).__name__})", True
