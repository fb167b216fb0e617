"""Finding datasets among files and folders, and naming them."""

import glob
import os
import re
from pathlib import Path

from cfmeta.errors import InputError

_PACKING = r"gz|bz2|xz|zst|lz4|zip|tar|tgz"
_FORMAT = (
    r"csv|tsv|psv|txt|dat|data|tab|inter|ascii|parquet|pq|jsonl?|ndjson|xls[xmb]?|ods"
    r"|feather|arrow|sqlite3?"
)
_SUFFIXES = re.compile(rf"(?<=.)(\.({_FORMAT}))?(\.({_PACKING}))*$", re.IGNORECASE)
_NOT_DATA = re.compile(
    r"\.|~\$|(readme|licen[cs]e)(?![a-z])|(thumbs\.db|desktop\.ini|_success|manifest\.csv)$"
    r"|_(common_)?metadata$|_(started|committed)_"
    r"|.*(~|\.(md|rst|pdf|ya?ml|py|ipynb|bak|tmp|part|crdownload|crc)|-(wal|shm|journal))$",
    re.IGNORECASE,
)
# As Spark and Dask, Hive, BigQuery, Snowflake, Arrow and Hugging Face name one table's files.
_PART = re.compile(
    r"(part[-.](?:[mr]-)?\d.*|\d{6}_\d+.*|[0-9a-f]{32}-\d+\..*)"
    r"|(.*?)(?:0{6}\d{6}|_\d+_\d_\d|-\d{5}-of-\d{5})(?:\..*)?"
)
_VERSIONED = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


def data_files(path_or_glob: str | Path) -> list[Path]:
    """The datasets that a file, folder or glob stands for, sorted. One may be a folder of parts."""
    path = _expanded(path_or_glob)
    try:
        if path.exists() and (not path.is_dir() or _is_one_table(path)):
            return [path]
        found = list(path.iterdir()) if path.is_dir() else _matches(path)
        named = (each for each in found if is_data_name(each.name))
        files = sorted(each for each in named if each.is_file() or _is_one_table(each))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not files:
        problem = "no data files there" if found or path.is_dir() else "no such file or folder"
        raise InputError(f"{path}: {problem}")
    is_split = are_parts([file.name for file in files]) or all("=" in f.name[1:] for f in files)
    return [path] if len(files) > 1 and is_split and not path.is_dir() else files


def parts_of(path_or_glob: Path) -> list[Path]:
    """The files of one dataset: a file itself, or all that a folder or a glob holds."""
    path = _expanded(path_or_glob)
    if not path.is_dir():
        if path.exists() or not (found := _matches(path)):
            return [path]
        return [part for each in found if is_data_name(each.name) for part in parts_of(each)]
    if any(any(path.glob(marker)) for marker in _VERSIONED):
        raise InputError("a Delta, Hudi or Iceberg table keeps deleted rows; export it as Parquet")
    inside = (each for each in path.iterdir() if is_data_name(each.name))
    kept = (each for each in inside if each.is_file() or each.name[0] != "_" or "=" in each.name)
    return [part for each in sorted(kept, key=_by_number) for part in parts_of(each)]


def are_parts(names: list[str]) -> bool:
    """Whether files are named as the pieces of one table."""
    found = [_PART.fullmatch(name) for name in names]
    return all(found) and len({match[2] for match in found if match}) == 1


def is_data_name(name: str) -> bool:
    """False for hidden files, documents, and what editors and downloads leave behind."""
    return not _NOT_DATA.match(name)


def dataset_name(path: str | Path) -> str:
    """The file's name without its format and compression suffixes, or a glob's folder's."""
    path = Path(path)
    while not path.exists() and re.search(r"[*?]", path.name):
        path = path.parent
    return _SUFFIXES.sub("", path.name if path.name.strip(".") else path.resolve().name, count=1)


def _is_one_table(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    inside = [each for each in folder.iterdir() if is_data_name(each.name) and each.name[0] != "_"]
    is_partitioned = bool(inside) and all(each.is_dir() and "=" in each.name for each in inside)
    return is_partitioned or (folder / "_SUCCESS").exists() or are_parts([f.name for f in inside])


def _expanded(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111  # pathlib raises on ~old.csv


def _by_number(path: Path) -> list[str]:
    """Day 2 comes before day 10, since of two ratings without a time the later one stays."""
    return [piece.zfill(20) for piece in re.split(r"(\d+)", str(path))]


def _matches(pattern: Path) -> list[Path]:
    # The part that exists is literal, even if it is called "data [old]".
    root = next(parent for parent in pattern.parents if parent.is_dir())
    names = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return sorted((root / name for name in names), key=_by_number)
