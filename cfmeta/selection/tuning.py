"""Stepping from a good configuration to better ones, one parameter at a time."""

from collections.abc import Callable, Iterator
from typing import Any

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.ranges import Choices, Range, ranges_of
from cfmeta.algorithms.variants import Variant, variant_named
from cfmeta.grids import variant_name

# Shares of a parameter's range.
_STEPS = (0.2, 0.1)


def climb(start: Variant, is_better: Callable[[Variant, Variant], bool]) -> Variant:
    """The best that a pattern search finds, which asks `is_better(a step, the best so far)`.

    The knowledge and the race give the start, so a few steps do what a sampler needs dozens for.
    """
    best = start
    tried = {start.candidates[0]}
    for step in _STEPS:
        for name, span in ranges_of(start.candidates[0]).items():
            for line in _lines(getattr(best.candidates[0], name), span, step):
                before = best
                for value in line:
                    variant = _changed(start, best.candidates[0], {name: value})
                    is_new = variant.candidates[0] not in tried
                    tried.add(variant.candidates[0])
                    if not (is_new and is_better(variant, best)):
                        break
                    best = variant
                if best is not before and isinstance(span, Range):
                    break  # The other way leads back.
    return best


def at_edges(algorithm: Algorithm, start: Algorithm) -> list[str]:
    """The parameters that a search took to an end of their range, which is no limit of theirs."""
    return [
        f"{name}={value:g}"
        for name, span in ranges_of(algorithm).items()
        if isinstance(span, Range)
        and (value := getattr(algorithm, name)) in (span.low or span.high, span.high)
        and value != getattr(start, name)
    ]


def _lines(value: Any, span: Range | Choices, step: float) -> Iterator[list[Any]]:
    """Runs of values, each to be followed for as long as it improves."""
    if isinstance(span, Choices):
        yield from ([choice] for choice in span.values)
        return
    for direction in (step, -step):
        places = (span.position(value) + direction * count for count in range(1, int(1 / step) + 1))
        yield list(dict.fromkeys(map(span.at, places)))


def _changed(start: Variant, algorithm: Algorithm, change: dict[str, Any]) -> Variant:
    changed = type(algorithm).model_validate(algorithm.model_dump() | change)
    parameters = changed.model_dump(mode="json", exclude_defaults=True)
    return variant_named(variant_name(start.base, parameters))
