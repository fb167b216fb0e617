"""How long an extraction takes, apart from what a process pays only once."""

import contextlib
import functools
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from cfmeta.datasets.interactions import Interactions

T = TypeVar("T")


def timed(
    extract: Callable[[Interactions, int], T], interactions: Interactions, seed: int
) -> tuple[T, float]:
    """The result, and its CPU seconds without imports and the compilation of kernels."""
    _warm_up(extract)
    start = time.process_time()
    result = extract(interactions, seed)
    return result, time.process_time() - start


@functools.lru_cache(maxsize=32)
def _warm_up(extract: Callable[[Interactions, int], Any]) -> None:
    users, items = np.nonzero(np.tri(4))
    with contextlib.suppress(Exception):  # A plug-in may need more rows than these.
        extract(Interactions.from_codes(users, items, users + items), 0)
