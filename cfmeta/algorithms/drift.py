"""Biases that drift: what a user's and an item's latest ratings say beyond their averages."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, field_validator

from cfmeta.algorithms.averages import self_regularised_biases
from cfmeta.algorithms.base import Algorithm, Cost, Model, Size, TaskName
from cfmeta.algorithms.ranges import Range
from cfmeta.algorithms.timeline import ages, faded, tenth
from cfmeta.algorithms.variants import variant_named
from cfmeta.arrays import Codes, Floats, Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import InputError


class Drifting(Algorithm):
    """A rating predictor, plus the recent errors of the baseline overall, by item and by user."""

    task: ClassVar[TaskName] = "rating"

    member: str = "LearntBaseline"
    """The rating predictor whose biases drift."""
    half_life: Annotated[float, Range(0.05, 20, log=True, timed=True)] = Field(1.0, gt=0)
    """Of the errors, in multiples of the time that the latest tenth of the ratings took."""
    shrinkage: Annotated[float, Range(1, 200, log=True)] = Field(25.0, gt=0)
    """Holds each drift back as much as this many fresh ratings without an error would."""

    @field_validator("member")
    @classmethod
    def _check_member(cls, name: str) -> str:
        if variant_named(name).candidates[0].task != "rating":
            raise InputError(f"{name} ranks items, and has no biases that could drift")
        return name

    @property
    def parts(self) -> tuple[str, ...]:
        return (self.member,)

    def fit(self, train: Interactions, seed: int) -> Model:
        (user_biases, item_biases), _ = self_regularised_biases(train)
        errors = (
            train.values - train.values.mean() - user_biases[train.users] - item_biases[train.items]
        )
        weights, drifts = faded(ages(train, tenth(train)), self.half_life), []
        for codes in (np.zeros_like(train.users), train.items, train.users):
            # The mean error is what the biases' penalty chose to leave, and no drift.
            changes = errors - (np.bincount(codes, errors) / np.bincount(codes))[codes]
            drift = np.bincount(codes, weights * changes) / (
                np.bincount(codes, weights) + self.shrinkage
            )
            errors -= drift[codes]
            drifts.append(np.append(drift, 0))  # For the code COLD.
        overall, of_items, of_users = drifts
        model = variant_named(self.member).candidates[0].fit(train, seed)
        return Drifted(model, of_users + overall[0], of_items, model.note)

    def cost(self, size: Size) -> Cost:
        cost = variant_named(self.member).candidates[0].cost(size)
        seconds, memory = cost.seconds + 2e-7 * size.rows, cost.bytes + 60 * size.rows
        return Cost(seconds, memory, cost.seconds_per_score + 1e-9)


@dataclass(frozen=True, eq=False)
class Drifted(Model):
    model: Model
    user_drifts: Floats
    item_drifts: Floats
    note: str = ""

    @property
    def thread_safe(self) -> bool:
        return self.model.thread_safe

    def score_users(self, users: Codes) -> Floats32:
        scores = self.model.score_users(users)
        scores += self.user_drifts[users, None]
        scores += self.item_drifts[:-1]
        return scores

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        return self.model.score_pairs(users, items) + self._drifts(users, items)

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        return self.model.score_cold(users, items) + self._drifts(users, items)

    def _drifts(self, users: Codes, items: Codes) -> Floats32:
        return (self.user_drifts[users] + self.item_drifts[items]).astype(np.float32)
