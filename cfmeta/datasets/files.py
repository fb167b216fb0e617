"""Finding dataset files, and naming datasets after them."""

import glob
import os
import re
from pathlib import Path

from cfmeta.errors import InputError

_PACKING = r"gz|bz2|xz|zst|lz4|zip|tar|tgz"
_FORMAT = r"csv|tsv|psv|txt|dat|data|tab|inter|ascii|parquet|pq|jsonl?|ndjson|xls[xmb]?|ods"
_SUFFIXES = re.compile(rf"(?<=.)(\.({_FORMAT}))?(\.({_PACKING}))*$", re.IGNORECASE)
_NOT_DATA = re.compile(
    r"\.|~\$|(readme|licen[cs]e)(?![a-z])|(thumbs\.db|desktop\.ini|_success|manifest\.csv)$"
    r"|.*(~|\.(md|rst|pdf|ya?ml|py|ipynb|bak|tmp|part|crdownload))$",
    re.IGNORECASE,
)


def data_files(path_or_glob: str | Path) -> list[Path]:
    """The dataset files that a file, folder or glob stands for, sorted."""
    path = Path(os.path.expanduser(path_or_glob))  # noqa: PTH111  # pathlib raises on ~old.csv
    try:
        if path.exists() and not path.is_dir():
            return [path]
        found = list(path.iterdir()) if path.is_dir() else _matches(path)
        files = sorted(file for file in found if file.is_file() and is_data_name(file.name))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not files:
        problem = "no data files there" if found or path.is_dir() else "no such file or folder"
        raise InputError(f"{path}: {problem}")
    return files


def is_data_name(name: str) -> bool:
    """False for hidden files, documents, and what editors and downloads leave behind."""
    return not _NOT_DATA.match(name)


def dataset_name(path: str | Path) -> str:
    """The file's name without its format and compression suffixes."""
    return _SUFFIXES.sub("", Path(path).name, count=1)


def _matches(pattern: Path) -> list[Path]:
    # The part that exists is literal, even if it is called "data [old]".
    root = next(parent for parent in pattern.parents if parent.is_dir())
    names = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return [root / name for name in names]
