"""The length of the shortest cycle."""

import math

import numpy as np

from cfmeta.arrays import Indices, Unsigned
from cfmeta.jit import kernel
from cfmeta.metafeatures.graph.network import Network

_SHORTEST_POSSIBLE = 4
_UNSEEN, _REMOVED = -1, -2


def girth(network: Network, coreness: Indices) -> float:
    """NaN for a forest."""
    # Every cycle lies in the 2-core. Once a root is done no shorter cycle passes through it,
    # so it goes too; hubs go first, and shuffling splits long chains, which keeps
    # the later searches small.
    on_cycles = np.flatnonzero(coreness > 1)
    roots = np.random.default_rng(0).permutation(on_cycles)
    roots = roots[np.argsort(-network.degree[roots], kind="stable")]
    depth = np.where(coreness > 1, _UNSEEN, _REMOVED)
    length = _shortest_cycle(*network.links, roots, depth, np.empty(len(network), np.int64))
    return length if length <= len(network) else math.nan


@kernel
def _shortest_cycle(
    starts: Unsigned, targets: Unsigned, roots: Indices, depth: Indices, queue: Indices
) -> int:
    best = len(depth) + 1
    for root in roots:
        queue[0], depth[root] = root, 0
        head, tail = 0, 1
        while head < tail and 2 * depth[queue[head]] + 2 < best:
            node = queue[head]
            head += 1
            for edge in range(starts[node], starts[node + 1]):
                other = targets[edge]
                if depth[other] == _UNSEEN:
                    depth[other] = depth[node] + 1
                    queue[tail] = other
                    tail += 1
                elif depth[other] > depth[node]:
                    best = 2 * depth[other]
        if best == _SHORTEST_POSSIBLE:
            break
        for position in range(tail):
            depth[queue[position]] = _UNSEEN
        depth[root] = _REMOVED
    return best
