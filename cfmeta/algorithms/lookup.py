"""From a name to an algorithm class: built-in, adapted or plugged in."""

import functools
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from cfmeta.algorithms import plugins
from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.builtin import BUILTIN
from cfmeta.plugins import entry_points
from cfmeta.registry import Registry, unknown_name

_ADAPTERS: Registry[dict[str, type[Algorithm]]] = Registry(
    "library",
    {
        "surprise": "cfmeta.algorithms.adapters.surprise:ALGORITHMS",
        "implicit": "cfmeta.algorithms.adapters.implicit:ALGORITHMS",
    },
)
_DISTRIBUTIONS = {"surprise": "scikit-surprise", "implicit": "implicit"}


@dataclass(frozen=True)
class Implementation:
    """An algorithm class, and the version of the code behind it."""

    algorithm_type: type[Algorithm]
    version: str


@functools.cache
def find_algorithm(base: str) -> Implementation:
    """Resolve `EASE`, `surprise.SVD`, `your.module:Class` or the name of an entry point."""
    if base in BUILTIN:
        return Implementation(BUILTIN[base], str(BUILTIN[base].version))
    library, _, name = base.partition(".")
    if ":" not in base and library in _ADAPTERS:
        adapters = _ADAPTERS[library]
        if name not in adapters:
            raise unknown_name("algorithm", base, (f"{library}.{known}" for known in adapters))
        library_version = metadata.version(_DISTRIBUTIONS[library])
        return Implementation(adapters[name], f"{adapters[name].version} on {library_version}")
    path = base if ":" in base else entry_points(plugins.ENTRY_POINT_GROUP).get(base)
    if path is None:
        raise unknown_name("algorithm", base, [*BUILTIN, *entry_points(plugins.ENTRY_POINT_GROUP)])
    plugin = plugins.load(path)
    return Implementation(plugin, plugins.source_version(plugin))


def build_algorithm(base: str, parameters: dict[str, Any]) -> Algorithm:
    return find_algorithm(base).algorithm_type.model_validate(parameters)


def algorithm_names() -> list[str]:
    adapted = [f"{library}.{name}" for library in _ADAPTERS for name in _ADAPTERS[library]]
    return [*BUILTIN, *adapted, *entry_points(plugins.ENTRY_POINT_GROUP)]


def name_of(algorithm: Algorithm) -> str:
    """The name by which `find_algorithm` finds its class."""
    kind = type(algorithm)
    library = kind.__module__.removeprefix("cfmeta.algorithms.adapters.")
    if library in _ADAPTERS:
        return f"{library}.{kind.__name__}"
    built_in = (name for name in BUILTIN if BUILTIN[name] is kind)
    return next(built_in, f"{kind.__module__}:{kind.__qualname__}")
