"""Predictors as inputs: normalised over users, and combined by ridge regression."""

from collections.abc import Iterable

import numpy as np
from scipy.stats import rankdata, zscore
from sklearn.linear_model import Ridge

from cfmeta.arrays import Floats, Indices
from cfmeta.seeds import derive_seed
from cfmeta.users.settings import Normalisation

USER_FOLDS = 5
_LEAST_USERS = 20
_PENALTY = 20.0
_MOST_DEVIATIONS = 5


def normalised(values: Floats, method: Normalisation) -> Floats:
    """From 0 to 1 over users; 0.5 for a user without a value."""
    known, result = ~np.isnan(values), np.full(len(values), 0.5)
    own = rankdata(values[known]) if method == "rank" else values[known]
    if len(own) and np.ptp(own):
        result[known] = (own - own.min()) / np.ptp(own)
    return result


def features(predictors: Iterable[Floats], n_users: int) -> Floats:
    """Users × columns: each predictor's standard score, and that of its rank. NaN becomes 0."""
    columns = [np.zeros((n_users, 0))]
    for values in predictors:
        known, scores = ~np.isnan(values), np.zeros((n_users, 2))
        if known.any() and np.ptp(values[known]):
            both = np.column_stack((values[known], rankdata(values[known])))
            scores[known] = zscore(both)
        columns.append(scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS))
    return np.hstack(columns)


def user_folds(count: int, seed: int) -> Indices:
    return np.random.default_rng(derive_seed(seed, "user folds")).permutation(count) % USER_FOLDS


def combined(before: Floats, performance: Floats, now: Floats, seed: int) -> Floats:
    """Each user's predicted performance, by a regression fitted on other users.

    Args:
        before: `features` of the rows that the validation fold trains on.
        performance: On that fold's validation rows, with NaN for users who have none.
        now: The same features of all training rows.
    """
    judged = np.flatnonzero(~np.isnan(performance))
    if len(judged) < _LEAST_USERS or not now.size:
        return np.full(len(now), np.nan)
    folds = np.full(len(now), USER_FOLDS)  # The last is of users that no fit has seen.
    folds[judged] = user_folds(len(judged), seed)
    predicted = np.empty(len(now))
    for fold in range(USER_FOLDS + 1):
        others = judged[folds[judged] != fold]
        ridge = Ridge(_PENALTY).fit(before[others], performance[others])
        predicted[folds == fold] = now[folds == fold] @ ridge.coef_ + ridge.intercept_
    return predicted
