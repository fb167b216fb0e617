"""Finding things by the names that users type."""

import difflib
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar, cast

from cfmeta.errors import InputError
from cfmeta.plugins import entry_points, import_plugin, own_files, source_hash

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
        if name not in self:
            raise unknown_name(self.kind, name, self)
        return name

    def __getitem__(self, name: str) -> T:
        return cast(T, pkgutil.resolve_name(self._paths[self.check(name)]))


class OpenRegistry(Registry[T]):
    """Also takes plug-ins, as `your.module:name` or by the entry points of a group."""

    def __init__(
        self, kind: str, paths: Mapping[str, str], group: str, adopt: Callable[[Any], T]
    ) -> None:
        """`adopt` makes a member of what a plug-in's path names, or raises `TypeError`."""
        super().__init__(kind, paths)
        self._group, self._adopt = group, adopt
        self._plugins: dict[str, tuple[T, str]] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._paths, *entry_points(self._group)]))

    def __contains__(self, name: str) -> bool:
        return name in self._paths or ":" in name or name in entry_points(self._group)

    def __getitem__(self, name: str) -> T:
        return super().__getitem__(name) if name in self._paths else self._plugin(name)[0]

    def source_version(self, name: str) -> str:
        """A plug-in's part of a task's version; empty for a built-in."""
        return "" if name in self._paths else f" with {self._plugin(name)[1]}"

    def _plugin(self, name: str) -> tuple[T, str]:
        path = entry_points(self._group).get(self.check(name), name)
        if path not in self._plugins:
            try:
                member = self._adopt(import_plugin(path))
            except TypeError as error:
                raise InputError(f"{path} is no {self.kind}: {error}") from None
            self._plugins[path] = member, source_hash(own_files(path.partition(":")[0]))
        return self._plugins[path]


def instance_of(kind: type[T], advice: str) -> Callable[[Any], T]:
    """An `adopt` that takes only instances of `kind`."""

    def adopt(plugin: Any) -> T:
        if not isinstance(plugin, kind):
            raise TypeError(advice)
        return plugin

    return adopt
