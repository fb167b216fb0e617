"""The usual names of columns, and the words in their cells. They are listed in `words.yaml`."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from importlib.resources import files

import yaml

_WORDS = yaml.safe_load(files("cfmeta.datasets").joinpath("words.yaml").read_bytes())


def _expanded(pattern: str) -> str:
    pattern = re.sub(r"<([A-Z_]+)>", lambda part: f"(?:{_WORDS['parts'][part[1]]})", pattern)
    return pattern.replace(" ", "")


_TIERS = {role: [*map(_expanded, tiers)] for role, tiers in _WORDS["names"].items()}
_WRAPPER = _expanded(r"^<WRAPPER>\.|\.\$\w+$")

CELLS: dict[str, str] = {kind: _expanded(pattern) for kind, pattern in _WORDS["cells"].items()}
DATE_SPELLINGS: dict[str, str] = {_expanded(old): new for old, new in _WORDS["dates"].items()}
ZONES: dict[str, int] = _WORDS["zones"]


def reads_as(kind: str, cell: str) -> bool:
    return bool(re.fullmatch(CELLS[kind], cell, re.IGNORECASE))


@functools.lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without case, accents, punctuation, a unit, RecBole's type or a JSON wrapper."""
    name = re.sub(r":(token|float)(_seq)?$|(?<=\w)\s*[(\[].*[)\]]$", "", name.strip())
    name = re.sub(_WRAPPER, "", name)
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


def named(role: str, names: Iterable[str]) -> list[int]:
    """The positions of the names that fit a role best."""
    keys = [plain(name) for name in names]
    for tier in _TIERS[role]:
        if found := [position for position, key in enumerate(keys) if re.fullmatch(tier, key)]:
            return found
    return []


def is_named(name: str, *roles: str) -> bool:
    return any(named(role, [name]) for role in roles)
