"""The thesis's dynamic weights: one predictor for a pair, or one for each of more members."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.users.correlation import pearson
from cfmeta.users.regression import normalised
from cfmeta.users.settings import Normalisation, Weighting
from cfmeta.users.utilities import Utilities

Predictors = Mapping[str, Floats]


def shares(weights: Floats) -> Floats:
    """Users × members, each row summing to 1; equal where all are 0."""
    weights = np.where(weights.any(axis=1, keepdims=True), weights, 1.0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Rule:
    """How predictors become weights. With a weighting, the one predictor is the first member's."""

    predictors: tuple[str, ...]
    signs: tuple[int, ...]
    normalisation: Normalisation
    weighting: Weighting | None = None

    def weights(self, values: Predictors) -> Floats:
        signed = (sign * values[n] for n, sign in zip(self.predictors, self.signs, strict=True))
        gammas = [normalised(column, self.normalisation) for column in signed]
        if self.weighting == "one_minus":
            gammas.append(1 - gammas[0])
        elif self.weighting == "fixed_weight":
            gammas.append(np.full_like(gammas[0], 0.5))
        return shares(np.column_stack(gammas))


def choose_rule(utilities: Utilities, values: Predictors, weightings: Sequence[Weighting]) -> Rule:
    """The best rule for a pair. Of more members, each gets the best predictor of its lead."""
    if utilities.grid.shape[1] == 2:
        options = itertools.product(values, (1, -1), get_args(Normalisation), weightings)
        rules = (Rule((name,), (sign,), *rest) for name, sign, *rest in options)
        return max(rules, key=lambda rule: utilities.of_pair(rule.weights(values)[:, 0]))
    alone, names = utilities.alone(), list(values)
    leads = (alone - alone.mean(axis=1, keepdims=True)).T
    ranks = [normalised(values[name], "rank")[utilities.users] for name in names]
    fits = np.nan_to_num([[pearson(column, lead) for column in ranks] for lead in leads])
    best = np.abs(fits).argmax(axis=1)
    signs = tuple(-1 if fit[index] < 0 else 1 for fit, index in zip(fits, best, strict=True))
    return Rule(tuple(names[index] for index in best), signs, "rank")
