"""The values of a parameter that are worth searching, as its field declares them."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, get_args

from cfmeta.algorithms.base import Algorithm


@dataclass(frozen=True)
class Range:
    """Marks a field, as in `factors: Annotated[int, Range(4, 256, log=True)] = 64`.

    It guides searches only: the field may be given any value within its own limits.
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    """Whether equal ratios, rather than equal differences, are equal steps."""
    timed: bool = False
    """Whether it is searched only on data with times, under a split by time."""
    whole: bool = False
    """Whether the values are integers, which follows from the field's type."""

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise ValueError(f"a range needs low below high, not {self.low} and {self.high}")
        if self.log and self.low <= 0:
            raise ValueError(f"a range with log needs low above 0, not {self.low}")

    def position(self, value: float | None) -> float:
        """From 0 at `low` or below to 1 at `high` or above. None means no limit, and so 1."""
        inside = self.high if value is None else min(max(value, self.low), self.high)
        low, high, point = map(math.log if self.log else float, (self.low, self.high, inside))
        return (point - low) / (high - low)

    def at(self, position: float) -> float:
        """The inverse of `position`, rounded to a value that reads well in a name."""
        share = min(max(position, 0.0), 1.0)
        if self.log:
            value = self.low * (self.high / self.low) ** share
            width = min(value, self.high - self.low)
        else:
            width = self.high - self.low
            value = self.low + share * width
        value = min(max(round(value, 2 - math.floor(math.log10(width))), self.low), self.high)
        return round(value) if self.whole else float(value)

    def for_type(self, annotation: Any) -> "Range":
        return replace(self, whole=int in (annotation, *get_args(annotation)))

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}" + " (log)" * self.log


@dataclass(frozen=True)
class Choices:
    """Marks a field with values that have no order, as in `Choices(("mean", "sum"))`."""

    values: tuple[Any, ...]

    def __post_init__(self) -> None:
        if isinstance(self.values, str) or not self.values:
            raise ValueError(f"choices need a list of values, not {self.values!r}")

    def __str__(self) -> str:
        return " or ".join(map(str, self.values))


def ranges_of(
    algorithm: Algorithm | type[Algorithm], *, timed: bool = False
) -> dict[str, Range | Choices]:
    """What to search, by parameter. Pass `timed` for data with times under a split by time."""
    kind = algorithm if isinstance(algorithm, type) else type(algorithm)
    ranges: dict[str, Range | Choices] = {}
    for name, field in kind.model_fields.items():
        for marker in field.metadata:
            if isinstance(marker, Choices):
                ranges[name] = marker
            elif isinstance(marker, Range) and (timed or not marker.timed):
                ranges[name] = marker.for_type(field.annotation)
    return ranges
