"""Users' own algorithms, by import path or entry point."""

import inspect
import sys
from pathlib import Path

from cfmeta.algorithms.base import Algorithm
from cfmeta.errors import InputError
from cfmeta.plugins import import_plugin, own_files, source_hash

ENTRY_POINT_GROUP = "cfmeta.algorithms"


def load(path: str) -> type[Algorithm]:
    plugin = import_plugin(path)
    if not (inspect.isclass(plugin) and issubclass(plugin, Algorithm)):
        raise InputError(f"{path} is not a subclass of cfmeta.algorithms.base.Algorithm")
    if inspect.isabstract(plugin):
        raise InputError(f"{path} has no `fit` method")
    return plugin


def source_version(plugin: type[Algorithm]) -> str:
    """A hash of the plug-in's own code, and the versions of the built-ins that it imports."""
    files: set[Path] = set()
    versions: set[str] = set()
    for ancestor in plugin.__mro__:
        if not issubclass(ancestor, Algorithm) or ancestor.__module__.startswith("cfmeta."):
            continue
        files |= own_files(ancestor.__module__)
        for value in (*ancestor.__mro__, *vars(sys.modules[ancestor.__module__]).values()):
            if isinstance(value, type(Algorithm)) and issubclass(value, Algorithm):
                versions.add(f"{value.__name__} {value.version}")
    return source_hash(files, versions)
