"""Seeded data for tests."""

import numpy as np
import pandas as pd
import pyarrow as pa

from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Events, Interactions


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


def dataset_of(rows):
    """A dataset whose ids are the codes of some interactions."""
    sizes = rows.n_users, rows.n_items
    columns = rows.users, rows.items, rows.values, *sizes, rows.feedback, rows.times
    ids = (pa.array(np.arange(size)).cast(pa.string()) for size in sizes)
    return Dataset(Events(*columns, scale=rows.scale), *ids)


def shop_log(
    seed=0, users=400, items=120, days=100, visits=12, repeat=0.0, taste=0.6, fashion=True
):
    """Dated purchases. A user repeats, buys from their own shelf of 12 items, or follows fashion.

    Fashion moves through the catalogue, so that old best-sellers stop selling.
    """
    random, rows = np.random.default_rng(seed), []
    for user in range(users):
        shelf, own = 12 * random.integers(items // 12), []
        for day in np.sort(random.integers(0, days, visits)):
            if own and random.random() < repeat:
                item = own[random.integers(len(own))]
            else:
                for _ in range(20):
                    fashionable = (fashion * day + random.geometric(0.15)) % items
                    item = shelf + random.integers(12) if random.random() < taste else fashionable
                    if item not in own:
                        break
            if repeat or item not in own:
                own.append(item)
                rows.append((user, item, 1_700_006_400 + 86_400 * day))
    return pd.DataFrame(rows, columns=["user", "item", "timestamp"])
