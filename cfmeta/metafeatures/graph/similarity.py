"""The Jaccard similarity of neighbourhoods, which is zero between a user and an item."""

import numpy as np

from cfmeta.arrays import Codes, Floats, Indices, Unsigned
from cfmeta.jit import kernel
from cfmeta.metafeatures.graph.network import Network

STEPS_PER_EDGE = 256
"""A side is exact if it has no more two-hop walks than this for each edge."""
FEWEST_SAMPLES = 1024


def similarity_moments(network: Network, seed: int, fewest_samples: int) -> Floats:
    """`[k, node]`: the sum of similarityᵏ over the other nodes that share a neighbour.

    Beyond the budget, each run of nodes that are alike in degree and in two-hop walks takes
    the values of a random one of them.
    """
    random = np.random.default_rng(seed)
    degree = network.degree
    walks = np.add.reduceat(degree[network.adjacency.indices], network.adjacency.indptr[:-1])
    budget = STEPS_PER_EDGE * network.adjacency.nnz / 2
    moments = np.empty((3, len(network)))
    for first, stop in ((0, network.n_users), (network.n_users, len(network))):
        size = stop - first
        order = first + np.lexsort((walks[first:stop], degree[first:stop]))
        affordable = int(size * budget / walks[first:stop].sum())
        bounds = _runs(size, min(size, max(affordable, fewest_samples)))
        sample = order[random.integers(bounds[:-1], bounds[1:])]
        found = np.empty((3, len(sample)))
        scratch = np.zeros(stop, np.int32), np.empty(size + 1, np.uint32)
        _compare(*network.links, degree.astype(np.int32), walks, sample, first, *scratch, found)
        moments[:, order] = np.repeat(found, np.diff(bounds), axis=1)
    return moments


def _runs(size: int, runs: int) -> Indices:
    """The bounds of runs that shorten towards both ends, where nodes differ most."""
    share = (1 - np.cos(np.linspace(0, np.pi, runs + 1))) / 2
    return np.asarray(np.arange(runs + 1) + np.rint((size - runs) * share), np.int64)


@kernel
def _compare(
    starts: Unsigned,
    targets: Unsigned,
    degree: Codes,
    walks: Indices,
    sample: Indices,
    first: int,
    common: Codes,
    met: Unsigned,
    moments: Floats,
) -> None:
    """Compare each sampled node with its side, which runs from `first` to the end of `common`."""
    for position in range(len(sample)):
        node = sample[position]
        count, total, squares = 0, 0.0, 0.0
        # A vectorised sweep of the whole side beats keeping a list, unless few nodes are met.
        if 2 * walks[node] > len(met):
            for edge in range(starts[node], starts[node + 1]):
                via = targets[edge]
                for onward in range(starts[via], starts[via + 1]):
                    common[targets[onward]] += 1
            common[node] = 0
            own = degree[node]
            for index in range(np.uint64(first), np.uint64(len(common))):
                shared = common[index]
                similarity = shared / (own + degree[index] - shared)
                count += shared > 0
                total += similarity
                squares += similarity * similarity
                common[index] = 0
        else:
            for edge in range(starts[node], starts[node + 1]):
                via = targets[edge]
                for onward in range(starts[via], starts[via + 1]):
                    other = targets[onward]
                    met[np.uint64(count)] = other
                    count += common[other] == 0
                    common[other] += 1
            common[node] = 0
            for entry in range(count):
                other = met[entry]
                similarity = common[other] / (degree[node] + degree[other] - common[other])
                total += similarity
                squares += similarity * similarity
                common[other] = 0
            count -= 1
        moments[0, position], moments[1, position], moments[2, position] = count, total, squares
