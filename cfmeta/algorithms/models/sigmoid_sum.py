"""The model behind rating predictors whose scores pass through a sigmoid."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from cfmeta.algorithms.base import Model
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.arrays import Codes, Floats32


@dataclass(frozen=True, eq=False)
class SigmoidSum(Model):
    """Predicts `floor + Σ weight · σ(score)` over pairs of a weight and a model of scores."""

    floor: float
    terms: list[tuple[float, FactorModel]]
    note: str = ""

    def score_users(self, users: Codes) -> Floats32:
        return self._combine(scores.score_users(users) for _, scores in self.terms)

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        return self._combine(scores.score_pairs(users, items) for _, scores in self.terms)

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        return self._combine(scores.score_cold(users, items) for _, scores in self.terms)

    def _combine(self, term_scores: Iterable[Floats32]) -> Floats32:
        # σ(s) = ½ + ½ tanh(s/2), which cannot overflow and which NumPy vectorises.
        ratings: Any = self.floor + sum(weight for weight, _ in self.terms) / 2
        for (weight, _), scores in zip(self.terms, term_scores, strict=True):
            scores *= 0.5
            np.tanh(scores, out=scores)
            scores *= weight / 2
            ratings = np.add(scores, ratings, out=scores)
        return cast(Floats32, ratings)
