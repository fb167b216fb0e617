"""Grids of parameters, for algorithms and metalearners alike."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from cfmeta.errors import InputError


def grid_points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination, with the keys in alphabetical order."""
    keys = sorted(grid)
    return [dict(zip(keys, p, strict=True)) for p in itertools.product(*(grid[k] for k in keys))]


def variant_name(name: str, point: Mapping[str, Any]) -> str:
    return f"{name}({', '.join(f'{k}={v}' for k, v in point.items())})" if point else name


def split_name(name: str) -> tuple[str, dict[str, Any]]:
    """The inverse of `variant_name`: `EASE(regularisation=30)` gives EASE and its parameter."""
    stem, bracket, assignments = name.partition("(")
    if not bracket:
        return name, {}
    # A quoted value may be such a name itself.
    mapping = re.sub(
        r"""'[^']*'|"[^"]*"|(?:^|(?<=,))\s*(\w+)=""",
        lambda found: f"{found[1]}: " if found[1] else found[0],
        assignments.removesuffix(")"),
    )
    try:
        point: dict[str, Any] = yaml.safe_load(f"{{{mapping}}}")
    except yaml.YAMLError:
        raise InputError(f"expected a name such as EASE(regularisation=30), not {name!r}") from None
    return stem, {key: None if value == "None" else value for key, value in point.items()}
