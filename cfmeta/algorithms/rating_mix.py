"""A weighted mean of rating predictors that err in different ways."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size, TaskName
from cfmeta.algorithms.training import fits_at_once
from cfmeta.algorithms.variants import variant_named
from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import InputError
from cfmeta.threads import map_each


class RatingMix(Algorithm):
    """A weighted mean of rating predictors."""

    task: ClassVar[TaskName] = "rating"

    members: tuple[str, ...] = Field(("OrdinalMF", "BayesianMF", "RatingItemKNN-80"), min_length=1)
    """The rating predictors."""
    weights: tuple[PositiveFloat, ...] = (0.45, 0.35, 0.2)
    """One for each member. Only their proportions count."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.weights) != len(self.members):
            raise InputError("RatingMix needs as many weights as members")
        for name, member in zip(self.members, self._algorithms, strict=True):
            if member.task != "rating":
                raise InputError(f"the members of RatingMix must predict ratings, and {name} ranks")
        return self

    @property
    def parts(self) -> tuple[str, ...]:
        return self.members

    @property
    def _algorithms(self) -> list[Algorithm]:
        return [variant_named(name).candidates[0] for name in self.members]

    def fit(self, train: Interactions, seed: int) -> Model:
        members = self._algorithms
        models = map_each(lambda each: each.fit(train, seed), members, fits_at_once(members, train))
        return MeanModel(models, [weight / sum(self.weights) for weight in self.weights])

    def cost(self, size: Size) -> Cost:
        costs = [member.cost(size) for member in self._algorithms]
        return Cost(*np.sum([(c.seconds, c.bytes, c.seconds_per_score) for c in costs], 0).tolist())


@dataclass(frozen=True, eq=False)
class MeanModel(Model):
    models: list[Model]
    weights: list[float]

    @property
    def thread_safe(self) -> bool:
        return all(model.thread_safe for model in self.models)

    def score_users(self, users: Codes) -> Floats32:
        return self._mean(model.score_users(users) for model in self.models)

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        return self._mean(model.score_pairs(users, items) for model in self.models)

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        return self._mean(model.score_cold(users, items) for model in self.models)

    def _mean(self, scores: Iterable[Floats32]) -> Floats32:
        total = sum(weight * each for weight, each in zip(self.weights, scores, strict=True))
        return np.asarray(total, np.float32)
