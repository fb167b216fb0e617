"""The results folder: which files in it are cfmeta's, and which config it belongs to."""

import json
import os
import re
from pathlib import Path

from cfmeta.atomic import write_atomically
from cfmeta.errors import InputError
from cfmeta.runner.table_format import refuse_newer, stored_version

LOG_NAME = "cfmeta.log"

_OWNER = "store/receipts/config"
_OWN_NAMES = re.compile(
    r"/(cfmeta\.log(\.\d)?|store/([0-9a-f]{32}|journal\.jsonl|receipts/(config|\w+\.json))"
    r"|history/\d{8}T\d{6}Z-\d+\.json|report/index\.html)$"
)


def is_result(path: Path) -> bool:
    """Whether any study wrote this file, so that no folder or glob takes it for a dataset."""
    if _OWN_NAMES.search(str(path)):
        return True
    if path.match("report/*/*"):
        receipt = path.parents[2] / "store" / "receipts" / "report.json"
        return receipt.is_file() and json.dumps("/".join(path.parts[-3:])) in receipt.read_text()
    return path.suffix == ".parquet" and bool(stored_version(path))


def check_folder(folder: Path, *, writable: bool) -> None:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"cannot use {folder} for results: {nearest} is not a folder")
    if writable and not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot use {folder} for results: {nearest} is not writable")
    for path in sorted(folder.glob("*.parquet")):
        refuse_newer(path)


def refuse_another_study(folder: Path, config: Path) -> None:
    """Unless the config that last ran here is this one, or is gone, as after a renaming."""
    try:
        owner = (folder.resolve() / os.fsdecode((folder / _OWNER).read_bytes())).resolve()
        is_other = owner.is_file() and not owner.samefile(config)
    except (OSError, ValueError):
        return
    if is_other:
        raise InputError(
            f"{folder} holds the results of {owner}; give {config} its own folder with "
            "`results:`, or name this one with --results to replace their tables"
        )


def claim(folder: Path, config: Path) -> Path:
    """Record the folder's config, by a path that survives moving both. Returns the record."""
    relative = os.path.relpath(config.resolve(), folder.resolve())
    write_atomically(folder / _OWNER, os.fsencode(relative), durable=False)
    return folder / _OWNER
