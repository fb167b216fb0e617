"""A small shop's orders: two tastes, integer ids, and customers who come back."""

import numpy as np
import pandas as pd


def orders(rows=2500, users=120, items=60, *, rated=False, seed=0):
    random = np.random.default_rng(seed)
    user = random.integers(0, users, rows)
    item = (items * random.random(rows) ** 1.5).astype(int)
    item = np.where(random.random(rows) < 0.8, item - item % 2 + user % 2, item)
    time = 1_700_000_000 + np.sort(random.choice(10**7, rows, replace=False))
    frame = pd.DataFrame({"user": 1000 + user, "item": 500 + item, "timestamp": time})
    if rated:
        frame["rating"] = np.where(item % 2 == user % 2, 3, 1) + random.integers(0, 3, rows)
    return frame


def lists_of(frame, owner="user", listed="item"):
    return frame.groupby(owner)[listed].agg(list).to_dict()
