"""The fixed split of the algorithm suites and of MyMediaLite's reference results."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from cfmeta.datasets.interactions import Interactions


def has_ratings(path: Path) -> bool:
    return "rating" in pq.read_schema(path).names


def split_by_tenths(path: Path, *, rated: bool = True) -> tuple[Interactions, Interactions]:
    """The training and test rows of a corpus file: every tenth row is a test row."""
    table = pq.read_table(path)
    users, items = (table[column].to_numpy() for column in ("user", "item"))
    ratings = table["rating"].to_numpy() if rated else None
    is_test = np.arange(len(users)) % 10 == 0
    shape = int(users.max()) + 1, int(items.max()) + 1
    train, test = (
        Interactions.from_codes(
            users[rows], items[rows], None if ratings is None else ratings[rows], shape=shape
        )
        for rows in (~is_test, is_test)
    )
    return train, test
