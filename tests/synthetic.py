"""Seeded data for tests."""

import numpy as np

from cfmeta.datasets.interactions import Interactions


def random_ratings(seed=0, users=60, items=40, density=0.25, explicit=True):
    """Half-star ratings with low-rank structure and a long tail of items."""
    random = np.random.default_rng(seed)
    taste = random.normal(size=(users, 2)) @ random.normal(size=(2, items))
    popularity = 1 / np.sqrt(np.arange(1, items + 1))
    chance = popularity * np.exp(0.5 * taste)
    user, item = np.nonzero(random.random((users, items)) < density * chance / chance.mean())
    noise = random.normal(scale=0.3, size=len(user))
    ratings = np.clip(np.round(2 * (3.2 + 0.7 * taste[user, item] + noise)) / 2, 0.5, 5)
    return Interactions.from_codes(user, item, ratings if explicit else None, shape=(users, items))
