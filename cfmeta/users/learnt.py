"""Weights for each user, learnt from all predictors on validation rows."""

import numpy as np
from sklearn.linear_model import Ridge

from cfmeta.arrays import Floats
from cfmeta.seeds import derive_seed
from cfmeta.users.utilities import Utilities

# A few hits a user say little, so slopes are shrunk hard and shared between nearby mixes.
_PENALTY = 3000.0
_BANDWIDTH = 0.15
_RESAMPLES = 40


def learn_weights(utilities: Utilities, before: Floats, now: Floats, seed: int) -> Floats:
    """Users × members: the mean, over bootstrap resamples, of the mix predicted to be best.

    Args:
        before: `features` of the rows that the validation fold trains on.
        now: The same features of all training rows.
    """
    grid, inputs = utilities.grid, before[utilities.users]
    nearness = np.exp(-((grid[:, None] - grid) ** 2).sum(axis=2) / (2 * _BANDWIDTH**2))
    # How well a user is served overall is no reason to prefer a mix.
    leads = utilities.values - utilities.values.mean(axis=1, keepdims=True)
    smooth = leads @ (nearness / nearness.sum(axis=0))
    random = np.random.default_rng(derive_seed(seed, "resamples"))
    total = np.zeros((len(now), grid.shape[1]))
    for _ in range(_RESAMPLES):
        weights = utilities.weights * random.exponential(size=len(inputs))
        weights /= weights.sum()
        slopes = Ridge(_PENALTY).fit(inputs, smooth, weights * len(weights)).coef_.T
        total += grid[np.argmax(weights @ leads + (now - weights @ inputs) @ slopes, axis=1)]
    return total / _RESAMPLES
