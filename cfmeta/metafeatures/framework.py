"""The framework of Pinto et al. (2016): a metafeature is `object.function.post-function`.

A family is a sequence of levels, and holds one feature for every path through them. Further
levels give the framework's recursive form, as in `communities.degree.mean.variance`.
"""

import math
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from operator import attrgetter
from typing import Any

from cfmeta.datasets.interactions import Interactions

Features = dict[str, float | None]


@dataclass(frozen=True)
class Step:
    """An object, a function or a post-function."""

    name: str
    """Empty for a step that only converts, and leaves no mark on a feature's name."""
    meaning: str
    """What the step gives, where `{}` stands for what it takes."""
    apply: Callable[[Any], Any]


Level = Sequence[Step]
Family = Sequence[Level]


def attributes(**meanings: str) -> list[Step]:
    """Steps that each read the attribute of their own name."""
    return [Step(name, meaning, attrgetter(name)) for name, meaning in meanings.items()]


def for_each(level: Level) -> list[Step]:
    """The same steps, applied to each member of a list."""

    def mapped(step: Step) -> Step:
        return Step(step.name, step.meaning, lambda members: [*map(step.apply, members)])

    return [mapped(step) for step in level]


@dataclass(frozen=True, eq=False)
class MetafeatureSet:
    """Families of features that start from one view of a dataset."""

    version: int
    view: Callable[[Interactions, int], Any] | str
    """Makes what the first level takes, from the rows and a seed. A heavy one is an import path."""
    families: Sequence[Family]

    def extract(self, interactions: Interactions, seed: int = 0) -> Features:
        """Every feature by name; None where it is undefined. Codes without rows do not count."""
        make_view = pkgutil.resolve_name(self.view) if isinstance(self.view, str) else self.view
        view = make_view(interactions, seed)
        return {
            _name(path): defined(value)
            for family in self.families
            for path, value in zip(product(*family), _values(view, family), strict=True)
        }

    def explanations(self) -> dict[str, str]:
        """What each feature means, by name."""
        return {
            _name(path): _explain(path) for family in self.families for path in product(*family)
        }


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _values(subject: Any, levels: Family) -> Iterator[float]:
    """The end of every path, in the order of `product`; a shared start is computed once."""
    if not levels:
        yield subject
        return
    for step in levels[0]:
        yield from _values(step.apply(subject), levels[1:])


def _name(path: Sequence[Step]) -> str:
    return ".".join(step.name for step in path if step.name)


def _explain(path: Sequence[Step]) -> str:
    text = ""
    for step in path:
        text = step.meaning.format(text)
    return f"{text[0].upper()}{text[1:]}."
