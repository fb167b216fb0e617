"""YAML read as people mean it, with the line of every value."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from cfmeta.errors import InputError

Location = tuple[str | int, ...]

_MAX_DEPTH = 30
_MAX_VALUES = 200_000
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,30})")
_FLOAT = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=e))(e[-+]?\d+)?", re.IGNORECASE)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
# A dataset called 1.10 or null is still called that.
_TEXT_KEYS = {"name", "family", "path", "catalogue", "manifest", "results"}


@dataclass
class Document:
    """Plain values under YAML 1.2's rules: `1e-3` is a number, while `no` and `010` are text."""

    source: str
    value: Any = None
    _places: dict[Location, str] = field(default_factory=dict)
    _converted: int = 0

    @classmethod
    def parse(cls, text: bytes | str, source: str) -> "Document":
        document = cls(source)
        try:
            root = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            has_odd_space = b"\xc2\xa0" in (text if isinstance(text, bytes) else b"")
            hint = "; the file has non-breaking spaces" * has_odd_space
            problem = str(error.problem).removeprefix("but ")
            raise InputError(f"{source}{line}: not valid YAML: {problem}{hint}") from None
        except yaml.YAMLError as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{source}: not UTF-8 or UTF-16 text ({cause})") from None
        except RecursionError:
            raise InputError(f"{source}: nested more than {_MAX_DEPTH} deep") from None
        if root is not None:
            document.value = document._convert(root, (), root)
        return document

    def override(self, assignment: str, flag: str = "--set") -> None:
        """Apply `a.b.0.c=value`, where the value is YAML."""
        place = f"{flag} {assignment}"
        path, equals, text = assignment.partition("=")
        if not equals or not path:
            raise InputError(f"{place}: expected key=value")
        parts = path.split(".")
        parent: Any = self.value
        location: Location = ()
        for depth, part in enumerate(parts, start=1):
            key: str | int = part
            if isinstance(parent, list) and part.isdecimal() and int(part) < len(parent):
                key = int(part)
            elif isinstance(parent, dict):
                parent.setdefault(key, None)
            else:
                raise InputError(f"{place}: {'.'.join(parts[: depth - 1])} has no entry {part!r}")
            location = (*location, key)
            self._places.setdefault(location, place)
            if depth == len(parts):
                parent[key] = text if key in _TEXT_KEYS else Document.parse(text, place).value
            elif parent[key] is None:
                parent[key] = {}
            parent = parent[key]
        self._places = {
            known: where
            for known, where in self._places.items()
            if known[: len(location)] != location
        } | {location: place}

    def place(self, location: Location) -> str:
        """The file and line of a location, as nearly as the document has it."""
        found: Location = ()
        for part in location:
            # Validation adds steps (type names) and skips some (`parameters`, `grid`).
            steps = [(part,), ("parameters", part), ("grid", part)]
            found = next(((*found, *s) for s in steps if (*found, *s) in self._places), found)
        return self._places.get(found, self.source)

    def _convert(self, node: yaml.Node, location: Location, named_at: yaml.Node) -> Any:
        place = self._places[location] = self._line(named_at)
        self._converted += 1
        if len(location) > _MAX_DEPTH or self._converted > _MAX_VALUES:
            raise InputError(
                f"{place}: past the limit of {_MAX_DEPTH} levels or {_MAX_VALUES:,} values, "
                "counting aliases"
            )
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*location, k), item) for k, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._convert_mapping(node, location)
        is_text = location and location[-1] in _TEXT_KEYS and node.value
        return node.value if is_text or getattr(node, "style", None) else plain_value(node.value)

    def _convert_mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{self._line(key)}: a key must be a plain word")
            if key.value in values:
                raise InputError(f"{self._line(key)}: duplicate key {key.value!r}")
            values[key.value] = self._convert(value, (*location, key.value), key)
        merged = values.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise InputError(f"{self.place((*location, '<<'))}: only a mapping can be merged")
            values = defaults | values
        return values

    def _line(self, node: yaml.Node) -> str:
        return f"{self.source}, line {node.start_mark.line + 1}"


def plain_value(text: str) -> Any:
    """What an unquoted YAML scalar stands for."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)
