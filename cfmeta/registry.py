"""Finding things by the names that users type."""

import difflib
import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from typing import Generic, TypeVar, cast

from cfmeta.errors import InputError

T = TypeVar("T")


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid one."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.0)
    hint = f"; the nearest is {by_folded[nearest[0]]!r}" if nearest else ""
    return InputError(f"unknown {kind} {name!r}{hint}")


class Registry(Generic[T]):
    """Names of `module:attribute` paths, each imported only when it is asked for."""

    def __init__(self, kind: str, paths: Mapping[str, str]) -> None:
        self.kind = kind
        self._paths = dict(paths)

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __contains__(self, name: str) -> bool:
        return name in self._paths

    def check(self, name: str) -> str:
        """The name itself if it exists, without importing anything."""
        if name not in self._paths:
            raise unknown_name(self.kind, name, self._paths)
        return name

    def __getitem__(self, name: str) -> T:
        return cast(T, pkgutil.resolve_name(self._paths[self.check(name)]))
