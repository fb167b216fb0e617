"""Named configurations of algorithms: parameters, grids, and the built-in groups."""

import functools
import math
import random
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from typing import Annotated, Any, Self

import yaml
from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from cfmeta.algorithms.base import Algorithm, Cost, Size, TaskName
from cfmeta.algorithms.lookup import build_algorithm, find_algorithm
from cfmeta.algorithms.ranges import Choices, Range, ranges_of
from cfmeta.algorithms.search import Search
from cfmeta.grids import grid_points, split_name, variant_name
from cfmeta.seeds import derive_seed
from cfmeta.settings import Settings

GROUPS = ("thesis", "portfolio", "timed")
MAX_GRID_SIZE = 10_000
DEFAULT_TRIALS = 20


@dataclass(frozen=True)
class Variant:
    """What one name in the result tables stands for."""

    name: str
    base: str
    candidates: tuple[Algorithm, ...]
    """One configuration, or several to be tuned among inside each fold."""
    search: Search | None = None
    """If set, it starts from the one candidate, inside each fold."""

    @property
    def tunes(self) -> bool:
        return self.search is not None or len(self.candidates) > 1

    @property
    def modules(self) -> tuple[str, ...]:
        """What a worker imports before its clock starts."""
        own = type(self.candidates[0]).__module__
        return (own, "cfmeta.evaluation.sampling") if self.search else (own,)

    def costs(self, size: Size) -> list[Cost]:
        """One for each configuration that is tried."""
        return self.search.costs(size) if self.search else [c.cost(size) for c in self.candidates]

    @property
    def _samples(self) -> list[Algorithm]:
        return [*self.candidates, *(self.search.extremes() if self.search else ())]

    @property
    def _parts(self) -> list["Variant"]:
        names = {name for sample in self._samples for name in sample.parts}
        return [variant_named(name) for name in sorted(names)]

    @property
    def reads_links(self) -> bool:
        own = any(sample.reads_links for sample in self._samples)
        return own or any(part.reads_links for part in self._parts)

    @cached_property
    def definition(self) -> dict[str, Any]:
        """Everything that decides the results, as JSON. Defaults are spelt out."""
        settings = [candidate.model_dump(mode="json") for candidate in self.candidates]
        chosen: dict[str, Any]
        chosen = {"parameters": settings[0]} if len(settings) == 1 else {"candidates": settings}
        chosen |= {"search": self.search.definition} if self.search else {}
        parts = {"parts": [part.definition for part in self._parts]} if self._parts else {}
        return {"base": self.base, "version": find_algorithm(self.base).version, **chosen, **parts}


def candidates_from(definition: dict[str, Any]) -> list[Algorithm]:
    """The inverse of `Variant.definition`, for another process."""
    base = definition["base"]
    if find_algorithm(base).version != definition["version"]:
        raise RuntimeError(f"the worker's code for {base} differs from that of the run")
    settings = definition.get("candidates") or [definition["parameters"]]
    return [build_algorithm(base, parameters) for parameters in settings]


def contenders_from(definition: dict[str, Any]) -> list[Algorithm] | Search:
    """As `candidates_from`, for a variant that may search."""
    candidates = candidates_from(definition)
    return Search.of(candidates[0], definition["search"]) if "search" in definition else candidates


class _StatedRange(Settings):
    low: float
    high: float
    log: bool = False


def _range_if_mapping(values: Any) -> Any:
    return _StatedRange.model_validate(values) if isinstance(values, dict) else values


_Values = Annotated[tuple[Any, ...] | _StatedRange, BeforeValidator(_range_if_mapping)]


class AlgorithmEntry(Settings):
    """One entry of an `algorithms:` list: a name alone, or these keys."""

    name: str = Field(min_length=1)
    base: str
    """A built-in, `surprise.X`, `implicit.X` or `your.module:Class`; by default, the name."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, _Values] = Field(default_factory=dict)
    """Values to try for some parameters. Each combination is a variant, unless tuned."""
    tune: PositiveInt | None = None
    """How many configurations to try on validation rows, in each fold; `true` means 20."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, entry: Any) -> Any:
        entry = {"name": entry} if isinstance(entry, str) else entry
        if not isinstance(entry, dict):
            return entry
        entry = dict(entry)
        if isinstance(entry.get("tune"), bool):
            entry["tune"] = DEFAULT_TRIALS if entry["tune"] else None
        if "base" in entry:
            entry.setdefault("name", entry["base"])
        elif isinstance(name := entry.get("name"), str):
            stem, in_name = split_name(name)
            listed = _listed_entries().get(stem, {})
            entry["base"] = listed.get("base", stem)
            if isinstance(stated := entry.get("parameters", {}), dict):
                grid = entry.get("grid")
                gridded = grid if isinstance(grid, dict) and not _has_range(grid) else {}
                defaults = (listed.get("parameters", {}) | in_name).items()
                entry["parameters"] = {k: v for k, v in defaults if k not in gridded} | stated
        return entry

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.variants(seed=0)
        return self

    def variants(self, seed: int) -> list[Variant]:
        lists = {key: values for key, values in self.grid.items() if isinstance(values, tuple)}
        if _has_range(self.grid) or (self.tune and not self.grid):
            search = self._search()
            return [Variant(self.name, self.base, (search.start,), search)]
        size = math.prod(len(values) for values in lists.values())
        if not 0 < size <= MAX_GRID_SIZE:
            raise ValueError(f"a grid needs 1 to {MAX_GRID_SIZE:,} combinations, not {size:,}")
        if both := lists.keys() & self.parameters.keys():
            raise ValueError(f"{min(both)!r} is in both parameters and grid")
        points = grid_points(lists)
        built = [build_algorithm(self.base, self.parameters | point) for point in points]
        if self.tune:
            draws = random.Random(derive_seed(seed, "tune", self.base))
            tried = sorted(draws.sample(range(len(built)), min(self.tune, len(built))))
            return [Variant(self.name, self.base, tuple(built[index] for index in tried))]
        return [
            Variant(variant_name(self.name, point), self.base, (algorithm,))
            for point, algorithm in zip(points, built, strict=True)
        ]

    def _search(self) -> Search:
        if not self.tune:
            raise ValueError("a range needs `tune`, the number of configurations to try")
        if self.tune > MAX_GRID_SIZE:
            raise ValueError(f"tune: at most {MAX_GRID_SIZE:,} trials, not {self.tune:,}")
        kind = find_algorithm(self.base).algorithm_type
        if self.grid:
            space = {key: _span(key, values) for key, values in self.grid.items()}
            search = Search.within(kind, self.parameters, space, self.tune)
        elif declared := ranges_of(kind, timed=True):
            search = Search(kind.model_validate(self.parameters), declared, self.tune)
        else:
            raise ValueError(f"{self.base} declares no ranges, so tune needs a grid")
        search.extremes()
        return search


def _has_range(grid: dict[str, Any]) -> bool:
    return any(isinstance(values, dict | _StatedRange) for values in grid.values())


def _span(key: str, values: _Values) -> Range | Choices:
    try:
        return Choices(values) if isinstance(values, tuple) else Range(**values.model_dump())
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None


def group_names(group: str, task: TaskName) -> list[str]:
    """The names in one of `GROUPS` for a task."""
    return [entry if isinstance(entry, str) else entry["name"] for entry in _groups()[group][task]]


def group_variants(group: str, task: TaskName) -> list[Variant]:
    return [variant_named(name) for name in group_names(group, task)]


@functools.cache
def variant_named(name: str) -> Variant:
    """What `EASE`, `EASE-300` or `EASE(regularisation=300)` stands for."""
    return AlgorithmEntry.model_validate(name).variants(0)[0]


@functools.cache
def _groups() -> dict[str, dict[str, list[Any]]]:
    text = resources.files(__package__).joinpath("groups.yaml").read_bytes()
    groups: dict[str, dict[str, list[Any]]] = yaml.safe_load(text)
    return groups


@functools.cache
def _listed_entries() -> dict[str, dict[str, Any]]:
    entries = (entry for group in _groups().values() for task in group.values() for entry in task)
    return {entry["name"]: entry for entry in entries if isinstance(entry, dict)}
