"""The version of the result tables' format, which each file carries in its metadata."""

from pathlib import Path

import pyarrow.parquet as pq

from cfmeta.errors import InputError

FORMAT_VERSION = 1
VERSION_KEY = b"cfmeta.format_version"


def is_foreign(path: Path) -> bool:
    """Whether this is a sound Parquet file that cfmeta did not write."""
    return stored_version(path) == 0


def refuse_newer(path: Path) -> None:
    if (version := stored_version(path) or 0) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this cfmeta knows only up to "
            f"{FORMAT_VERSION}; upgrade cfmeta or choose another folder"
        )


def stored_version(path: Path) -> int | None:
    """0 for somebody else's Parquet file; None for a missing or damaged one, or another kind."""
    try:
        return int((pq.read_schema(path).metadata or {}).get(VERSION_KEY, 0))
    except (OSError, ValueError):
        return None
