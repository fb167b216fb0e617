"""All that decides a model, apart from its data."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Protocol

from pydantic import Field, ValidationError

from cfmeta import plugins
from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.lookup import build_algorithm, name_of
from cfmeta.algorithms.variants import AlgorithmEntry, Variant
from cfmeta.datasets.options import ReadOptions
from cfmeta.errors import InputError
from cfmeta.evaluation.protocol import Positives, RankingOptions
from cfmeta.settings import Settings, first_problem

Repeats = Literal["auto", "allow", "exclude"]


class Answer(Protocol):
    """What `recommend` returns."""

    @property
    def ranking(self) -> Sequence[Any]: ...
    @property
    def repeats(self) -> bool: ...
    @property
    def positives(self) -> str | float: ...
    @property
    def seed(self) -> int: ...
    @property
    def options(self) -> ReadOptions | None: ...


class Recipe(Settings):
    name: str
    base: str
    parameters: dict[str, Any] = Field(default_factory=dict)
    positives: Positives = "liked"
    repeats: Repeats = "auto"
    """Whether a user's own items are candidates. Fitting settles `auto`."""
    seed: int = 1
    options: ReadOptions = Field(default_factory=ReadOptions)

    @staticmethod
    def of(choice: "str | Algorithm | Answer | Recipe") -> "Recipe":
        """From a name, an algorithm, or an answer's pick with the settings that measured it."""
        if isinstance(choice, Recipe):
            return choice
        if isinstance(choice, Algorithm):
            name = name_of(choice)
            return Recipe(name=name, base=name, parameters=choice.model_dump(mode="json"))
        if isinstance(choice, str):
            _find_plugins(choice)
            entry = _valid(AlgorithmEntry, {"name": choice})
            return Recipe(name=choice, base=entry.base, parameters=entry.parameters)
        pick = choice.ranking[0]
        return Recipe(name=pick.algorithm, base=pick.base, parameters=pick.parameters).changed(
            repeats="allow" if choice.repeats else "exclude",
            positives=choice.positives,
            seed=choice.seed,
            options=choice.options,
        )

    def changed(
        self,
        *,
        parameters: dict[str, Any] | None = None,
        options: ReadOptions | None = None,
        **others: Any,
    ) -> "Recipe":
        """With the values that are not None. Parameters and options change one by one."""
        given = {key: value for key, value in others.items() if value is not None}
        if "positives" in given:
            _valid(RankingOptions, {"positives": given["positives"]})
        stated = options.model_dump(exclude_unset=True) if options else {}
        given["options"] = self.options.model_dump(exclude_defaults=True) | stated
        given["parameters"] = self.parameters | (parameters or {})
        recipe: Recipe = _valid(Recipe, self.model_dump() | given)
        return recipe

    @cached_property
    def algorithm(self) -> Algorithm:
        _find_plugins(self.base)
        try:
            return build_algorithm(self.base, self.parameters)
        except ValidationError as error:
            raise InputError(first_problem(error)[1]) from None

    @property
    def definition(self) -> dict[str, Any]:
        """The parameters, and the version of the code that reads them."""
        return Variant(self.name, self.base, (self.algorithm,)).definition


def _find_plugins(name: str) -> None:
    if ":" in name:
        plugins.search_in(Path.cwd())


def _valid(kind: type[Settings], values: dict[str, Any]) -> Any:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise InputError(first_problem(error)[1]) from None
