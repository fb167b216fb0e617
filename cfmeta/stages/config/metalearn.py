"""The `metalearn:` section of a config."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from cfmeta.algorithms.base import TaskName
from cfmeta.algorithms.variants import MAX_GRID_SIZE
from cfmeta.grids import grid_points, variant_name
from cfmeta.metalearning.learners import LEARNERS, build_learner
from cfmeta.metalearning.options import ValidationOptions
from cfmeta.settings import OneOrMore, Settings
from cfmeta.stages.config.paths import Pluggable

ValidationName = Literal["leave-one-family-out", "leave-one-dataset-out"]
CF2VEC = "cf2vec"


@dataclass(frozen=True)
class LearnerVariant:
    """What one learner's name in the result tables stands for."""

    name: str
    base: str
    parameters: dict[str, Any]
    """All but those in `tuning`, with defaults spelt out."""
    tuning: dict[str, list[Any]]
    nested: bool
    """Whether anything is chosen by inner validation, the selection threshold included."""


class _Entry(Settings):
    name: Pluggable = Field(min_length=1)
    task: TaskName | None = None
    """The one task that the entry is for."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        if isinstance(entry, dict) and "base" in entry:
            return {"name": entry["base"], **entry}
        return {"name": entry} if isinstance(entry, str) else entry


class LearnerEntry(_Entry):
    """One entry of `learners:`: a name alone, or these keys."""

    base: Pluggable | None = None
    """By default, the name."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, OneOrMore[Any]] = Field(default_factory=dict)
    """Values to try for some parameters. Each combination is a variant, unless tuned."""
    tune: bool | None = None
    """Parameters that the entry does not mention are chosen from the learner's own grid inside
    each fold. `true` does the same with `grid`; `false` chooses nothing, which is much faster."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (size := math.prod(map(len, self.grid.values()))) > MAX_GRID_SIZE:
            raise ValueError(f"a grid holds at most {MAX_GRID_SIZE:,} combinations, not {size:,}")
        if both := self.grid.keys() & self.parameters.keys():
            raise ValueError(f"{min(both)!r} is in both parameters and grid")
        self.variants()
        return self

    def variants(self) -> list[LearnerVariant]:
        base = self.base or self.name
        stated = self.parameters.keys() | self.grid.keys()
        usual = {} if self.tune is False else LEARNERS[base].tuning
        tuning = {key: list(values) for key, values in usual.items() if key not in stated}
        points = grid_points(self.grid)
        checked = [build_learner(base, self.parameters | point).get_params() for point in points]
        if self.tune:
            tuning |= {key: list(dict.fromkeys(c[key] for c in checked)) for key in self.grid}
            points, checked = [{}], checked[:1]
        return [
            LearnerVariant(
                variant_name(self.name, point),
                base,
                {key: value for key, value in parameters.items() if key not in tuning},
                tuning,
                nested=self.tune is not False,
            )
            for point, parameters in zip(points, checked, strict=True)
        ]


class FeaturesEntry(_Entry):
    """One entry of `features:`: the name of a set alone, or these keys."""

    sets: OneOrMore[str] | None = None
    """The sets to unite; by default, the one of this name."""
    theta: OneOrMore[PositiveInt] | None = None
    """For cf2vec, like `delta`; by default, the metafeatures section's. Each value is a variant."""
    delta: OneOrMore[NonNegativeInt] | None = None
    sigma: OneOrMore[PositiveInt] = (30,)
    """The length of cf2vec's vectors."""

    @property
    def members(self) -> tuple[str, ...]:
        return self.sets or (self.name,)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if CF2VEC in self.members and len(self.members) > 1:
            raise ValueError("cf2vec cannot be united with other sets")
        if CF2VEC not in self.members and self.model_fields_set & {"theta", "delta", "sigma"}:
            raise ValueError("theta, delta and sigma apply only to `sets: [cf2vec]`")
        return self


class MetalearnSection(Settings):
    features: OneOrMore[FeaturesEntry] | None = None
    """By default, every set of the metadataset."""
    learners: OneOrMore[LearnerEntry] = Field(("AVG", "KNN"), validate_default=True)
    validation: OneOrMore[ValidationName] = ("leave-one-family-out",)
    selection: OneOrMore[Annotated[float, Field(gt=0, le=1)] | None] = tuple(
        ValidationOptions.selection
    )
    """Thresholds of correlation feature selection, chosen among in each fold; null keeps all."""
    log: bool = ValidationOptions.log
    """Whether features are compressed by sign(x)·log(1 + |x|) before they are standardised."""
    inner_folds: int = Field(ValidationOptions.inner_folds, ge=2)

    @field_validator("learners", "features")
    @classmethod
    def _check_names(cls, entries: tuple[_Entry, ...] | None) -> Any:
        for task in ("rating", "ranking"):
            names = Counter(
                named.name
                for entry in entries or ()
                if entry.task in (None, task)
                for named in (entry.variants() if isinstance(entry, LearnerEntry) else [entry])
            )
            for name, count in names.most_common(1):
                if count > 1:
                    raise ValueError(f"{count} entries are called {name!r}; give each its own name")
        return entries
