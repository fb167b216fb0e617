"""Small seeded datasets, and their dense forms."""

import numpy as np
import pyarrow as pa

from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Events
from tests.synthetic import random_ratings


def ratings(seed=0, users=40, items=25, density=0.35):
    """Every user and item has a row, so that codes need no renumbering."""
    return random_ratings(seed, users, items, density).compact.rows


def dense(rows):
    matrix = np.full((rows.n_users, rows.n_items), np.nan)
    matrix[rows.users, rows.items] = rows.values
    return matrix


def links(n_users, seed=0, density=0.05):
    chosen = np.random.default_rng(seed).random((n_users, n_users)) < density
    return np.argwhere(chosen & ~np.eye(n_users, dtype=bool)).astype(np.int32)


def timed_dataset(feedback, seed=0, **shape):
    """Ratings, or a log in which pairs repeat, with times and links."""
    rows, random = ratings(seed, **shape), np.random.default_rng(seed)
    repeats = random.integers(1, 5, len(rows)) if feedback == "log" else 1
    users, items, values = (
        np.repeat(part, repeats) for part in (rows.users, rows.items, rows.values)
    )
    times = random.integers(0, 400, len(users)) + 3.0 * users
    times = times[np.lexsort((times, items, users))]
    values = np.ones(len(users)) if feedback == "log" else values
    events = Events(users, items, values, rows.n_users, rows.n_items, feedback, times)
    user_ids = pa.array([f"u{code:03}" for code in range(rows.n_users)])
    item_ids = pa.array([f"i{code:03}" for code in range(rows.n_items)])
    return Dataset(events, user_ids, item_ids, links=links(rows.n_users, seed))
