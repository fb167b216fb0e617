"""Work that the tasks of one fold share, kept for as long as the fold lives."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")

_kept: weakref.WeakKeyDictionary[Any, dict[str, tuple[Hashable, Any]]] = weakref.WeakKeyDictionary()


def latest(owner: Any, name: str, key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, or its result if the last call for this owner and name had the same key.

    The result must not refer to `owner`, or neither is ever freed.
    """
    kept = _kept.setdefault(owner, {})
    if name not in kept or kept[name][0] != key:
        kept.pop(name, None)  # Frees the old result first.
        kept[name] = key, compute()
    return cast(T, kept[name][1])
