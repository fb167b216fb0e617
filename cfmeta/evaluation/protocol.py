"""How algorithms are judged: the split, the ranking designs and the measures."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from cfmeta.algorithms.base import TaskName
from cfmeta.errors import InputError
from cfmeta.evaluation.measures import find_measure, source_version
from cfmeta.registry import unknown_name
from cfmeta.settings import Seconds, Settings, added

EVALUATION_VERSION = 1
"""Raise this whenever the same protocol and scores would give other values."""

DESIGNS = ("AR", "UAR", "1R", "U1R", "P1R", "TR")
TAIL = "tail"
Positives = Literal["liked", "all"] | float
MOST_FOLDS = 10_000
BY_TIME = ("temporal", "rolling", "leave-last-out")
UNIFORM_DESIGNS = ("U1R", "UAR")
DEFAULT_MEASURES: dict[TaskName, tuple[str, ...]] = {"rating": ("RMSE",), "ranking": ("NDCG@10",)}


def checked_positives(value: Any) -> Any:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (math.isfinite(value) if is_number else value in ("liked", "all")):
        raise InputError(f"positives must be 'liked', 'all' or a number, not {value!r}")
    return value


def base_design(name: str) -> str:
    return name.partition("-")[0]


def _checked_design(name: Any) -> Any:
    base, dash, variant = str(name).partition("-")
    if base not in DESIGNS:
        raise unknown_name("design", str(name), DESIGNS)
    if dash and not re.fullmatch(f"{TAIL}|[1-9][0-9]?%", variant):
        raise InputError(
            f"unknown design {name!r}; variants are as in {base}-{TAIL} and {base}-50%"
        )
    return name


Design = Annotated[str, BeforeValidator(_checked_design)]


class Split(Settings):
    """How a dataset's rows are divided into training and test rows."""

    method: Literal[
        "kfold", "holdout", "per-user", "temporal", "rolling", "leave-last-out", "given", "uniform"
    ] = "kfold"
    folds: int = Field(default=5, ge=2)
    """The number of folds of `kfold`."""
    test_share: float = Field(default=0.2, gt=0, lt=1)
    """The share of rows that `holdout`, `per-user`, `temporal` and `uniform` test."""
    least_train_share: float = Field(default=0.2, ge=0, lt=1)
    """The share of each item's rows that `uniform` leaves in training, at least."""
    repeats: int = Field(default=1, ge=1)
    """How often the split is run, each time with fresh seeds."""
    seen_again: Literal["drop", "allow"] = "drop"
    """Whether time-based and given splits keep test pairs that are also in training."""
    periods: int = added(3, ge=1, le=1000)
    """How many of the latest periods `rolling` tests, each after training on all before it."""
    horizon: Seconds | None = added(None)
    """The length of a period, such as 28d; by default, that of the latest tenth of the rows."""

    @model_validator(mode="after")
    def _limit_folds(self) -> Self:
        if self.fold_count > MOST_FOLDS:
            raise ValueError(
                f"at most {MOST_FOLDS:,} folds are allowed in all, not {self.fold_count:,}"
            )
        return self

    @property
    def fold_count(self) -> int:
        return self.repeats * {"kfold": self.folds, "rolling": self.periods}.get(self.method, 1)


class RankingOptions(Settings):
    """Which rankings are judged, and what counts as a hit in them."""

    designs: tuple[Design, ...] = Field(default=("AR",), min_length=1)
    positives: Positives = "liked"
    """The ratings that count as interactions: above mid-scale, all, or from a number up."""
    relevant_from: float | None = None
    """The least test rating that is relevant, if it differs from `positives`."""
    candidates: Literal["all", "test"] = "all"
    """Whether all items are ranked, or only those with a test row."""
    max_test_users: int | None = Field(default=None, ge=1)
    """Judge a seeded sample of this many users."""
    negatives: int = Field(default=99, ge=1)
    """The non-relevant items in each ranking of 1R, P1R and U1R."""
    popularity_groups: int = Field(default=10, ge=1)
    """The number of item groups of P1R."""

    @field_validator("designs")
    @classmethod
    def _each_once(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names))

    _check_positives = field_validator("positives", mode="before")(checked_positives)


class Protocol(Settings):
    """Everything but the data and the algorithm that an evaluation depends on."""

    task: TaskName = "ranking"
    split: Split = Field(default_factory=Split)
    measures: tuple[str, ...] = Field(default=(), validate_default=True)
    """By default NDCG@10 or RMSE. `coverage` is always reported too."""
    ranking: RankingOptions = Field(default_factory=RankingOptions)
    seed: int = 0
    objective: str | None = added(None)
    """The measure by which candidates are tuned, if not the first of `measures`."""

    @field_validator("objective")
    @classmethod
    def _check_objective(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name is not None:
            find_measure(name, info.data.get("task", "ranking"))
        return name

    @field_validator("measures")
    @classmethod
    def _check_measures(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        task = info.data.get("task", "ranking")
        for name in names:
            find_measure(name, task)
        return tuple(dict.fromkeys(names)) or DEFAULT_MEASURES[task]

    @property
    def designs(self) -> tuple[str, ...]:
        """The designs that values are reported under; the rating task has the one design ""."""
        return self.ranking.designs if self.task == "ranking" else ("",)

    @property
    def split_name(self) -> str:
        return self.split.method

    @property
    def fold_count(self) -> int:
        return self.split.fold_count

    @property
    def tuned_by(self) -> str:
        return self.objective or self.measures[0]

    @property
    def version(self) -> str:
        """Of the code that gives the values, with that of any plug-in measures."""
        return f"{EVALUATION_VERSION}{source_version({*self.measures, self.tuned_by})}"

    def by_split(self) -> list[Self]:
        """One protocol for each split that the designs need; one fit serves each of them."""
        uniform = [design for design in self.designs if base_design(design) in UNIFORM_DESIGNS]
        if not uniform or self.split.method == "uniform":
            return [self]
        others = [design for design in self.designs if design not in uniform]
        shares = self.split.model_dump(include={"test_share", "least_train_share", "repeats"})
        parts = ((self.split, others), (Split(method="uniform", **shares), uniform))
        return [
            self.model_copy(
                update={
                    "split": split,
                    "ranking": self.ranking.model_copy(update={"designs": tuple(designs)}),
                }
            )
            for split, designs in parts
            if designs
        ]
