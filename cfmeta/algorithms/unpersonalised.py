"""Rankers that give every user the same scores."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import COLD, Interactions


@dataclass(frozen=True, eq=False)
class ItemScores(Model):
    """One score an item, for any user, cold or not. A cold item scores 0."""

    same_for_all: ClassVar[bool] = True

    scores: Floats32

    def score_users(self, users: Codes) -> Floats32:
        return np.tile(self.scores, (len(users), 1))

    def score_histories(self, histories: Interactions) -> Floats32:
        return np.tile(self.scores, (histories.n_users, 1))

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        return self.scores[items]

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        return np.where(items == COLD, np.float32(0), self.scores[items])


class Random(Algorithm):
    """A random order for each user: all scores tie, and evaluation breaks ties by a seed."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return ItemScores(np.zeros(train.n_items, np.float32))

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=1e-9 * size.items, bytes=4 * size.items)


class MostPopular(Algorithm):
    """Scores an item by its number of training rows."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return ItemScores(train.item_counts.astype(np.float32))

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=3e-9 * size.rows, bytes=8 * size.rows)
