"""Several layers of scores for each user, computed once and judged many times."""

from collections.abc import Callable

import numpy as np

from cfmeta.arrays import Codes, Floats32, Indices

CACHE_BYTES = 1_000_000_000


def rows_that_fit(layers: int, n_items: int) -> int:
    """How many times `layers` × `n_items` scores fit."""
    return CACHE_BYTES // (4 * layers * n_items)


class ScoreCache:
    """Remembers users × layers × items until it is full; later users are computed each time."""

    def __init__(self, compute: Callable[[Codes], Floats32], shape: tuple[int, int, int]) -> None:
        n_users, layers, n_items = shape
        self._compute, self._used = compute, 0
        self._slots = np.full(n_users, -1)
        # Pages that are never written take no memory.
        capacity = min(n_users, rows_that_fit(layers, n_items))
        self._scores = np.empty((capacity, layers, n_items), np.float32)

    def __call__(self, users: Codes) -> tuple[Floats32, Indices]:
        """An array that must not be changed, and where each of the users is in it."""
        missing = np.unique(users[self._slots[users] < 0])
        stop = self._used + len(missing)
        if stop > len(self._scores):
            return self._compute(users), np.arange(len(users))
        if len(missing):
            self._scores[self._used : stop] = self._compute(missing)
            self._slots[missing], self._used = np.arange(self._used, stop), stop
        return self._scores, self._slots[users]
