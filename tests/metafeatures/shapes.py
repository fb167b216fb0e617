"""Small datasets whose graphs have awkward shapes."""

import numpy as np

from cfmeta.datasets.interactions import Interactions
from tests.synthetic import random_ratings


def from_pairs(pairs, ratings=None):
    return Interactions.from_codes(*np.array(pairs).T, ratings)


def scattered(seed, users, items, rows, ratings=None):
    """Uniformly random pairs, with ratings drawn from those given."""
    random = np.random.default_rng(seed)
    drawn = None if ratings is None else random.choice(ratings, rows)
    return from_pairs(random.integers((users, items), size=(rows, 2)), drawn)


def chain(users):
    return [(user, item) for user in range(users) for item in (user, user + 1)]


SHAPES = {
    "single edge": from_pairs([(0, 0)], [3.0]),
    "star of items": from_pairs([(0, item) for item in range(5)], [1, 2, 2, 4.5, 5]),
    "star of users": from_pairs([(user, 0) for user in range(4)]),
    "complete": from_pairs([(user, item) for user in range(3) for item in range(4)]),
    "chain": from_pairs(chain(9)),
    "ring": from_pairs([*chain(6), (6, 6), (6, 0)]),
    "circulant": from_pairs([(user, (user + k) % 11) for user in range(11) for k in (0, 1, 3)]),
    "twin components": from_pairs([(0, 0), (0, 1), (1, 1), (2, 2), (2, 3), (3, 3), (4, 4)]),
    "all zeros": scattered(1, 6, 6, 14, [0.0]),
    "zero and negative": scattered(2, 10, 8, 35, [-1.0, 0.0, 1.0]),
    "decimals": scattered(3, 12, 9, 45, [-9.95, -0.1, 0.1, 0.2, 0.3, 7.77]),
    "disconnected": scattered(4, 40, 40, 36, [1.0, 2.0, 3.5]),
    "sparse implicit": scattered(5, 30, 25, 50),
    "half stars": random_ratings(6, users=16, items=12),
}
