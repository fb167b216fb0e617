"""A fitted model as named arrays and JSON, and back.

A model is a frozen dataclass or a named tuple. Its fields hold arrays, SciPy's `csr_array`,
JSON values, settings, further such objects, or lists, tuples and dicts of all these. Whatever
it derives from them in a `cached_property` is not stored. Restoring calls no constructor.
"""

import dataclasses
import importlib
import math
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from cfmeta.arrays import Array
from cfmeta.settings import Settings

_OWN_MODULES = ("cfmeta.algorithms.", "cfmeta.datasets.", "cfmeta.evaluation.", "cfmeta.serving.")


class NoState(TypeError):
    """A model holds something else than plain data, or stored data fits no class of today."""


def to_state(model: Any) -> tuple[Any, dict[str, Array]]:
    """JSON, and the arrays that it names. What the model holds twice is stored once."""
    arrays: dict[str, Array] = {}
    seen: dict[int, tuple[str, Any]] = {}

    def encode(value: Any, path: str) -> Any:
        if isinstance(value, np.generic) or (isinstance(value, float) and not math.isfinite(value)):
            kind = value.dtype.name if isinstance(value, np.generic) else "float"
            return {"number": str(value), "kind": kind}
        if value is None or isinstance(value, str | int | float):
            return value
        if type(value) is list:
            return [encode(part, f"{path}.{index}") for index, part in enumerate(value)]
        if type(value) is tuple:
            return {"tuple": encode(list(value), path)}
        if type(value) is dict and all(isinstance(key, str) for key in value):
            return {"dict": {key: encode(part, f"{path}.{key}") for key, part in value.items()}}
        if id(value) in seen:
            return {"same": seen[id(value)][0]}
        seen[id(value)] = path, value
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            arrays[name := f"state.{len(arrays)}"] = value
            return {"array": name}
        if isinstance(value, csr_array):
            return {"sparse": encode([value.data, value.indices, value.indptr, value.shape], path)}
        name = f"{type(value).__module__}:{type(value).__qualname__}"
        if isinstance(value, Settings):
            return {"class": name, "settings": value.model_dump(mode="json")}
        fields = _field_names(_find_class(name))
        return {
            "class": name,
            "fields": {f: encode(getattr(value, f), f"{path}.{f}") for f in fields},
        }

    return encode(model, "model"), arrays


def from_state(tree: Any, arrays: Mapping[str, Array]) -> Any:
    """The inverse of `to_state`. A plug-in's module must have been imported."""
    seen: dict[str, Any] = {}

    def decode(node: Any, path: str) -> Any:
        seen[path] = build(node, path)
        return seen[path]

    def build(node: Any, path: str) -> Any:
        match node:
            case list():
                return [decode(part, f"{path}.{index}") for index, part in enumerate(node)]
            case {"number": text, "kind": kind}:
                if kind == "bool":
                    return np.bool_(text == "True")
                return float(text) if kind == "float" else np.dtype(kind).type(text)
            case {"tuple": parts}:
                return tuple(build(parts, path))
            case {"dict": parts}:
                return {key: decode(part, f"{path}.{key}") for key, part in parts.items()}
            case {"same": other}:
                return seen[other]
            case {"array": name}:
                return arrays[name]
            case {"sparse": parts}:
                *columns, shape = build(parts, path)
                return csr_array(tuple(columns), shape=shape)
            case {"class": name, "settings": settings}:
                if not issubclass(found := _find_class(name), Settings):
                    raise NoState(f"{name} is not a class of settings")
                return found.model_validate(settings)
            case {"class": name, "fields": fields}:
                return _instance(_find_class(name), build({"dict": fields}, path))
        return node

    return decode(tree, "model")


def _find_class(name: str) -> Any:
    module, _, attribute = name.partition(":")
    try:
        found = importlib.import_module(module) if module.startswith(_OWN_MODULES) else None
        return vars(found or sys.modules[module])[attribute]
    except (ImportError, KeyError):
        raise NoState(f"{name} is not a class at the top of a module") from None


def _field_names(kind: Any) -> tuple[str, ...]:
    if isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return tuple(kind._fields)
    # Its own decorator, not an ancestor's: a plain subclass may hold anything besides.
    if getattr(getattr(kind, "__dict__", {}).get("__dataclass_params__"), "frozen", False):
        return tuple(field.name for field in dataclasses.fields(kind))
    raise NoState(f"{kind!r} is neither a frozen dataclass nor a named tuple")


def _instance(kind: Any, fields: dict[str, Any]) -> Any:
    if tuple(fields) != _field_names(kind):
        raise NoState(f"the fields of {kind.__name__} have changed")
    if issubclass(kind, tuple):
        return tuple.__new__(kind, fields.values())
    instance = object.__new__(kind)
    for name, value in fields.items():
        object.__setattr__(instance, name, value)
    return instance
