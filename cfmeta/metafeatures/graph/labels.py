"""cf2vec's view of a dataset: the Weisfeiler-Lehman labels of a small sample of its graph."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import TypedDict

import numpy as np

from cfmeta.arrays import Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.metafeatures.graph.constants import DELTA, THETA
from cfmeta.metafeatures.graph.network import Network
from cfmeta.metafeatures.profiles import RatingMatrix
from cfmeta.seeds import derive_seed

_RETURN_CHANCE = 0.15
_PATIENCE = 100


class LabelCount(TypedDict):
    theta: int
    depth: int
    label: str
    count: int


def graph_labels(
    interactions: Interactions, seed: int = 0, thetas: Sequence[int] = (THETA,), delta: int = DELTA
) -> list[LabelCount]:
    """How many nodes have each label, from depth 0 to `delta`, in a sample of each size."""
    network = Network.of(RatingMatrix(interactions))
    rows = []
    for theta in thetas:
        sample = network.induced(walk_sample(network, theta, derive_seed(seed, "walk")))
        for depth, labels in enumerate(islice(sample.labels(), delta + 1)):
            rows += [
                LabelCount(theta=theta, depth=depth, label=f"{label:016x}", count=count)
                for label, count in sorted(Counter(labels.tolist()).items())
            ]
    return rows


def walk_sample(network: Network, size: int, seed: int) -> Indices:
    """The first `size` nodes that a random walk visits, in ascending order.

    The walk returns to its start with chance 0.15 at each step (Leskovec and Faloutsos, 2006),
    and starts afresh elsewhere when it stops finding new nodes.
    """
    if size >= len(network):
        return np.arange(len(network))
    starts, targets = network.links
    random = np.random.default_rng(seed)
    origins = iter(random.permutation(len(network)))
    visited: set[int] = set()
    idle = _PATIENCE
    while len(visited) < size:
        if idle >= _PATIENCE:
            node = origin = int(next(fresh for fresh in origins if fresh not in visited))
        elif random.random() < _RETURN_CHANCE:
            node = origin
        else:
            node = int(targets[random.integers(starts[node], starts[node + 1])])
        idle = idle + 1 if node in visited else 0
        visited.add(node)
    return np.array(sorted(visited))
