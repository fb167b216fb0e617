"""Ratings with the long tails of a shop's export, at any size."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

_TASTES = 50
_BLOCK = 1_000_000


def write_long_tail(path: Path, rows: int, seed: int = 0) -> None:
    """A CSV file with text ids, in random order, of which a few percent repeat a pair.

    There are 20 rows for each user, log-normally spread, and 14 √rows items with Zipf popularity:
    20 million rows have a million users and 63,000 items. Half of a user's items are drawn from
    those of its taste, which it also rates higher, so there is something to learn.
    """
    rng = np.random.default_rng(seed)
    n_users, n_items = rows // 20, _TASTES * max(2, round(14 * rows**0.5 / _TASTES))
    activity = np.cumsum(rng.lognormal(sigma=1.2, size=n_users))
    popularity = np.cumsum(1 / (np.arange(n_items) + 30))
    user_bias, item_bias = (rng.normal(scale=0.4, size=count) for count in (n_users, n_items))
    user_ids, item_ids = (
        pa.array([f"{letter}{number:010X}" for number in rng.choice(16**10, count, replace=False)])
        for letter, count in (("U", n_users), ("B", n_items))
    )
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with path.open("wb") as stream:
        stream.write(b"user_id,item_id,rating,timestamp\n")
        for first in range(0, rows, _BLOCK):
            size = min(_BLOCK, rows - first)
            users, items = (
                np.searchsorted(totals, rng.random(size) * totals[-1])
                for totals in (activity, popularity)
            )
            own = items - items % _TASTES + users % _TASTES
            items = np.where(rng.random(size) < 0.5, own, items)
            liking = 3.2 + user_bias[users] + item_bias[items] + 0.7 * (items == own)
            columns = {
                "user": user_ids.take(users),
                "item": item_ids.take(items),
                "rating": rng.normal(liking, 0.8).round().clip(1, 5),
                "time": rng.integers(15 * 10**8, 17 * 10**8, size),
            }
            pyarrow.csv.write_csv(pa.table(columns), stream, options)
