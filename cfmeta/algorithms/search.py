"""What a search may try: an algorithm's own parameters first, then points of some ranges."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from cfmeta.algorithms.base import Algorithm, Cost, Size
from cfmeta.algorithms.ranges import Choices, Range

# Raise this when the same seed would give other trials.
_VERSION = 1


@dataclass(frozen=True)
class Search:
    start: Algorithm
    """The first trial, and the source of every parameter that is not searched."""
    space: Mapping[str, Range | Choices]
    trials: int

    @staticmethod
    def within(
        kind: type[Algorithm],
        parameters: dict[str, Any],
        space: Mapping[str, Range | Choices],
        trials: int,
    ) -> "Search":
        """A search of a user's own ranges, which no trial leaves, not even the first."""
        first = {k: s.values[0] if isinstance(s, Choices) else s.low for k, s in space.items()}
        last = {name: span.high for name, span in space.items() if isinstance(span, Range)}
        # This names a wrong key, type or limit before anything is computed with it.
        for ends in (first, first | last):
            kind.model_validate(parameters | ends)
        own = kind.model_validate(first | parameters)
        typed, start = dict(space), {}
        for name, span in space.items():
            field = kind.model_fields.get(name)
            value = getattr(own, name, None)
            if field and name not in parameters and not field.is_required():
                value = field.get_default(call_default_factory=True)
            if isinstance(span, Choices):
                start[name] = value if value in span.values else span.values[0]
                continue
            typed[name] = span = span.for_type(field and field.annotation)
            position = span.position(value)
            start[name] = value if 0 < position < 1 else span.at(position)
        return Search(kind.model_validate(parameters | start), typed, trials)

    def at(self, point: Mapping[str, Any]) -> Algorithm:
        return self.start.model_validate(self.start.model_dump(by_alias=True) | dict(point))

    def untimed(self) -> "Search":
        kept = {k: s for k, s in self.space.items() if isinstance(s, Choices) or not s.timed}
        return replace(self, space=kept)

    def extremes(self) -> list[Algorithm]:
        """Both ends of each range and every choice, one at a time. Raises if one is invalid."""
        return [
            self.at({name: value})
            for name, span in self.space.items()
            for value in (span.values if isinstance(span, Choices) else (span.at(0), span.at(1)))
        ]

    def costs(self, size: Size) -> list[Cost]:
        """One for each trial: the mean time of the extremes, and the most memory."""
        costs = [each.cost(size) for each in (self.start, *self.extremes())]
        usual = Cost(
            sum(cost.seconds for cost in costs) / len(costs),
            max(cost.bytes for cost in costs),
            sum(cost.seconds_per_score for cost in costs) / len(costs),
        )
        return [usual] * self.trials

    def edges(self, best: Algorithm, tried: list[Algorithm]) -> dict[str, str]:
        """The end, "low" or "high", of each range that may have held the choice back.

        The choice is in the outer tenth, no trial went further, and the parameter could.
        """
        edges = {}
        for name, span in self.space.items():
            if isinstance(span, Choices) or (value := getattr(best, name)) is None:
                continue
            position = span.position(value)
            others = [span.position(getattr(each, name)) for each in tried]
            if position <= min(0.1, *others):
                end, furthest, outwards = "low", min(value, span.low), -1
            elif position >= max(0.9, *others):
                end, furthest, outwards = "high", max(value, span.high), 1
            else:
                continue
            step = 1 if span.whole else math.ulp(furthest)
            try:
                self.at({name: furthest + outwards * step})
            except ValidationError:
                continue
            edges[name] = end
        return edges

    @property
    def definition(self) -> dict[str, Any]:
        """All but the start, as JSON."""
        space = {name: asdict(span) for name, span in self.space.items()}
        return {"space": to_jsonable_python(space), "trials": self.trials, "version": _VERSION}

    @staticmethod
    def of(start: Algorithm, definition: dict[str, Any]) -> "Search":
        space = {
            name: Choices(tuple(span["values"])) if "values" in span else Range(**span)
            for name, span in definition["space"].items()
        }
        return Search(start, space, definition["trials"])


def describe_edge(parameter: str, end: str, span: object) -> str:
    return f"the best {parameter} lies at the {end} edge of its range, {span}"
