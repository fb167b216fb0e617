"""Where numba keeps a compiled kernel: in a folder named by all that went into it.

By itself numba misses edits in other files, trusts damaged files, and lets two processes file
different code under one name. Here a folder holds one signature of one kernel and a checksum,
and appears whole by a rename, so nothing needs a lock.
"""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import platformdirs
from llvmlite import binding
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

_IMPORT = re.compile(rb"^(?:from|import) ([\w.]+)", re.MULTILINE)
_CHECKSUM = "checksum"


def home_of(function: Callable[..., Any]) -> str | None:
    """The name of the folder for a module's kernels, or None if it has no file.

    Ask on import, since the files may be edited while this process runs the old code.
    """
    module = sys.modules.get(function.__module__)
    if module is None or not Path(getattr(module, "__file__", None) or "").is_file():
        return None
    return f"{module.__name__}-{_sources_hash(module)}"


def keep_on_disk(dispatcher: Any, home: str) -> None:
    """Make each signature of a numba function load from its folder, or fill it."""
    plain, function = dispatcher.compile, dispatcher.py_func.__code__

    def compile_once(signature: Any) -> Any:
        with global_compiler_lock:
            if signature in dispatcher.signatures or not (root := cache_root()):
                return plain(signature)
            key = _hash(function.co_firstlineno, signature, _machine())
            folder = root / home / f"{function.co_name}-{key}"
            return _load_or_fill(folder, dispatcher, lambda: plain(signature))

    dispatcher.compile = compile_once


@functools.cache
def cache_root() -> Path | None:
    """The first writable folder of `NUMBA_CACHE_DIR`, the package's and the user's."""
    in_package = Path(__file__).with_name("__pycache__")
    for root in (numba.config.CACHE_DIR, in_package, platformdirs.user_cache_dir("cfmeta")):
        with contextlib.suppress(OSError):
            if root:
                (folder := Path(root, "kernels").absolute()).mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                return folder
    return None


def _load_or_fill(folder: Path, dispatcher: Any, build: Callable[[], Any]) -> Any:
    if folder.exists():
        # An index names the classes of its arguments, which may have moved since.
        with contextlib.suppress(OSError, ImportError, AttributeError):
            if (folder / _CHECKSUM).read_bytes() == _checksum(folder):
                _point(dispatcher, folder)
                if dispatcher.py_func.__module__.startswith("cfmeta."):
                    _load_lightly(dispatcher._cache)
                return build()
        shutil.rmtree(folder, ignore_errors=True)
    draft = folder.with_name(f"draft-{os.urandom(8).hex()}")
    # A full disk, or another process that was first, costs nothing but this copy.
    try:
        with contextlib.suppress(OSError):
            draft.mkdir(parents=True)
            _point(dispatcher, draft)
            build()
            (draft / _CHECKSUM).write_bytes(_checksum(draft))
            draft.rename(folder)
        return build()
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _point(dispatcher: Any, folder: Path) -> None:
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher.enable_caching()
    finally:
        numba.config.CACHE_DIR = usual


def _load_lightly(cache: Any) -> None:
    """numba would first prepare all that it can compile, which outlasts loading every kernel.

    Compiled code needs none of that unless it hashes text, as a plug-in's might.
    """

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return cache._load_overload(signature, context)

    cache.load_overload = load


def _checksum(folder: Path) -> bytes:
    files = sorted(folder.glob("*/*.nb[ic]"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


@functools.cache
def _machine() -> str:
    config = numba.config
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    settings = config.CPU_NAME, config.CPU_FEATURES, config.BOUNDSCHECK
    return _hash(sys.version, numba.__version__, processor, settings)


@functools.cache
def _sources_hash(module: ModuleType) -> str:
    """Of a module and of all that it imports from cfmeta, its own package or its own folder."""
    found, unread = {module}, [module]
    while unread:
        for imported in _read(unread.pop())[1] - found:
            found.add(imported)
            unread.append(imported)
    return _hash(module.__file__, sorted(_read(each)[0] for each in found))


@functools.cache
def _read(module: ModuleType) -> tuple[str, set[ModuleType]]:
    """The hash of a module's source, and the related modules that it imports at its top."""
    file = Path(module.__file__ or "")
    source = file.read_bytes()
    names = (resolve_name(name.decode(), module.__package__) for name in _IMPORT.findall(source))
    packages = "cfmeta", module.__name__.partition(".")[0]
    return hashlib.sha256(source).hexdigest(), {
        other
        for other in (*map(sys.modules.get, names), *vars(module).values())
        if isinstance(other, ModuleType)
        and (path := getattr(other, "__file__", None))
        and (other.__name__.partition(".")[0] in packages or Path(path).parent == file.parent)
    }


def _hash(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
