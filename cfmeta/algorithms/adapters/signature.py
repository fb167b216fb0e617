"""Typed parameters taken from a library's own constructor, so that they cannot drift."""

import inspect
from collections.abc import Collection
from typing import Any, TypeVar

from pydantic import create_model

from cfmeta.algorithms.base import Algorithm

Adapter = TypeVar("Adapter", bound=Algorithm)


def adapt(library_type: type, adapter: type[Adapter], managed: Collection[str]) -> type[Adapter]:
    """A subclass of `adapter` with the constructor's parameters, except those in `managed`."""
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(library_type).parameters.items():
        if (
            name in managed
            or name in adapter.model_fields
            or parameter.kind == parameter.VAR_KEYWORD
        ):
            continue
        is_rate = parameter.default is None or name.startswith("init_")
        annotation = float | None if is_rate else type(parameter.default)
        fields[name] = (annotation, parameter.default)
    library = library_type.__module__.partition(".")[0]
    adapted = create_model(
        library_type.__name__,
        __base__=adapter,
        __module__=adapter.__module__,
        __doc__=f"{library_type.__name__} from the {library} library.",
        __cls_kwargs__={"use_attribute_docstrings": False},  # There is no source to read.
        **fields,
    )
    adapted.library_type = library_type  # type: ignore[attr-defined]
    return adapted
