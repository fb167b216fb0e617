"""The `ensembles:` and `neighbours:` sections of a config."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from cfmeta.algorithms.base import TaskName
from cfmeta.evaluation.protocol import Design
from cfmeta.users.registry import GAMMAS
from cfmeta.users.settings import (
    Aggregation,
    EnsembleOptions,
    GammaNames,
    NeighbourOptions,
    Selection,
    Size,
)

_FEWEST_JUDGED, _MOST_JUDGED = 2_000, 10_000
# At the default six sizes, so many users × items fill the cache of scores.
_MOST_SCORES = 40_000_000


class EnsemblesSection(EnsembleOptions):
    members: tuple[Annotated[tuple[str, ...], Field(min_length=2)], ...] = ()
    """Lists of the baselevel's ranking algorithms. By default each with the first, and all."""

    @field_validator("members", mode="before")
    @classmethod
    def _allow_one_list(cls, members: Any) -> Any:
        is_flat = isinstance(members, list) and members and isinstance(members[0], str)
        return [members] if is_flat else members

    @field_validator("members")
    @classmethod
    def _check_members(cls, members: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
        for names in members:
            if len(set(names)) < len(names):
                raise ValueError(f"the ensemble {'+'.join(names)} names a member twice")
        return tuple(dict.fromkeys(members))


class NeighboursSection(NeighbourOptions):
    gammas: GammaNames = ("count", "entropy", "ItemSimple", *GAMMAS)
    """Scores of neighbours, or user predictors. Resnick's baseline always runs."""
    selections: tuple[Selection, ...] = Field(("similarity", "weight"), min_length=1)
    aggregations: tuple[Aggregation, ...] = Field(("harmonic",), min_length=1)
    """Every selection runs with every aggregation."""
    designs: tuple[Design, ...] = ()
    """The ranking designs, if not the baselevel's."""
    max_ratings: Size | None = 2_000_000
    """Of more training ratings, the stage keeps a seeded sample of users who have so many."""
    max_users: Size | Literal["auto"] | None = "auto"
    """Of more users, a seeded sample is judged. The others still serve as neighbours."""

    def most_judged(self, task: TaskName, items: int) -> int | None:
        if self.max_users != "auto":
            return self.max_users
        affordable = _MOST_SCORES // items if task == "ranking" else _MOST_JUDGED
        return min(max(affordable, _FEWEST_JUDGED), _MOST_JUDGED)
