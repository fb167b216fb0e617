"""Finding users' own code, and telling when it has changed."""

import ast
import functools
import hashlib
import inspect
import pkgutil
import re
import site
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from cfmeta.errors import InputError


@functools.cache
def entry_points(group: str) -> dict[str, str]:
    """The import path that each installed name stands for."""
    return {point.name: point.value for point in metadata.entry_points(group=group)}


def search_in(folder: Path) -> None:
    """Look for plug-ins in `folder` too: last, so that its files shadow no library."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def import_plugin(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:  # Importing runs the author's code, which may raise anything.
        problem = f"cannot import {path}: {type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError) and error.name == re.split("[.:]", path)[0]:
            problem += (
                "; keep it beside the config, run `recommend` and `predict` in its folder,"
                " or put that folder on PYTHONPATH"
            )
        raise InputError(problem) from error


def source_hash(files: Iterable[Path], versions: Iterable[str] = ()) -> str:
    hashes = sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
    return hashlib.sha256(" ".join([*hashes, *sorted(versions)]).encode()).hexdigest()[:16]


def own_files(module_name: str) -> set[Path]:
    """The module's package if it is installed, else the module and the local ones it imports."""
    file = Path(inspect.getfile(sys.modules[module_name]))
    root = file.parents[module_name.count(".") + (file.stem == "__init__")]
    if str(root) in (*site.getsitepackages(), site.getusersitepackages()):
        return {file, *(root / module_name.partition(".")[0]).rglob("*.py")}
    found, unread = {file}, [file]
    while unread:
        for imported in _imported_files(unread.pop(), root):
            if imported not in found:
                found.add(imported)
                unread.append(imported)
    return found


def _imported_files(file: Path, root: Path) -> Iterator[Path]:
    """The files below `root` that an import anywhere in `file` could load."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        level, module = getattr(node, "level", 0), getattr(node, "module", None)
        for alias in node.names:
            parts = [*(module.split(".") if module else []), *alias.name.split(".")]
            path = file.parents[level - 1] if level else root
            for part in parts if level or parts[0] != "cfmeta" else ():
                path /= part
                yield from filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py"))
