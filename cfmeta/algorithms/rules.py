"""The two rules that a shop could run in a spreadsheet: recent best-sellers, and buy it again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.algorithms.ranges import Range
from cfmeta.algorithms.shared import shared
from cfmeta.algorithms.timeline import ages, faded, tenth
from cfmeta.algorithms.unpersonalised import ItemScores
from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.rowwise import in_parts
from cfmeta.threads import map_each


def trends(train: Interactions, half_lives: Sequence[float]) -> Floats32:
    """Half-lives × items: the item's users, each faded by the age of their latest event."""
    unit = tenth(train)

    def count(half_life: float) -> Floats32:
        weights = in_parts(lambda own: faded(ages(train, unit, own), half_life), len(train), float)
        return np.bincount(train.items, weights, train.n_items).astype(np.float32)

    def once(half_life: float) -> Floats32:
        """The baselines and a mix ask for the same few."""
        return shared(train, half_life, lambda: count(half_life), shelf="trends", kept=8)

    return np.array(map_each(once, half_lives, at_once=3))


def habits(histories: Interactions, unit: float, half_lives: Sequence[float]) -> Floats32:
    """Half-lives × rows: the occasions on which the user took the item, each faded by its age."""
    events = histories.events
    is_first = ~events.repeats()
    if events.times is None:
        occasions = np.ones(len(events)) if events.feedback == "explicit" else events.values
    else:
        occasions = is_first | (np.diff(events.times, prepend=np.nan) != 0)
    rows, age = np.cumsum(is_first) - 1, ages(events, unit)
    sums = [np.bincount(rows, occasions * faded(age, each), len(histories)) for each in half_lives]
    return np.array(sums, np.float32)


class Trending(Algorithm):
    """Recent best-sellers: scores an item by its users, each faded by how long ago they took it."""

    half_life: Annotated[float, Range(0.005, 50, log=True, timed=True)] = Field(0.6, gt=0)
    """In tenths: multiples of the time that the latest tenth of the training rows took."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return ItemScores(trends(train, [self.half_life])[0])

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=2e-8 * size.rows, bytes=24 * size.rows, seconds_per_score=1e-10)


class BuyAgain(Algorithm):
    """A user's own items, by their faded count of occasions; then the recent best-sellers."""

    half_life: Annotated[float, Range(0.02, 50, log=True, timed=True)] = Field(3.0, gt=0)
    """In tenths, as for Trending."""

    def fit(self, train: Interactions, seed: int) -> Model:
        trend = trends(train, [self.half_life])[0]
        return OwnFirst(train, tenth(train), self.half_life, -1 / (1 + trend))

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=2e-8 * size.rows, bytes=24 * size.rows)


@dataclass(frozen=True, eq=False)
class OwnFirst(Model):
    train: Interactions
    unit: float
    half_life: float
    others: Floats32
    """The negative score of each item for those who have not had it."""

    def score_users(self, users: Codes) -> Floats32:
        return self.score_histories(self.train.of_users(users))

    def score_histories(self, histories: Interactions) -> Floats32:
        # Not `np.tile`, which holds the GIL.
        scores = np.full((histories.n_users, len(self.others)), self.others)
        scores[histories.users, histories.items] = habits(histories, self.unit, [self.half_life])[0]
        return scores

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        return np.append(self.others, np.float32(-1))[items]
