"""Grids of parameters, for algorithms and metalearners alike."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any


def grid_points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination, with the keys in alphabetical order."""
    keys = sorted(grid)
    return [dict(zip(keys, p, strict=True)) for p in itertools.product(*(grid[k] for k in keys))]


def variant_name(name: str, point: Mapping[str, Any]) -> str:
    return f"{name}({', '.join(f'{k}={v}' for k, v in point.items())})" if point else name
