"""Hop distances, by breadth-first search from hundreds of sources at once.

Each source owns one bit of a node's mask, so one pass over an edge advances them all.
Searches in different components never meet, so every component reuses the same bits.
"""

from dataclasses import dataclass

import numpy as np

from cfmeta.arrays import Codes, Floats, Indices, Mask, Unsigned
from cfmeta.jit import kernel
from cfmeta.metafeatures.graph.network import Hashes, Network
from cfmeta.metafeatures.graph.pair_sums import PairSums
from cfmeta.metafeatures.profiles import ratio
from cfmeta.simd import count_bits, padded_zeros, prefetch

MOST_SOURCES = 2048
"""Distances are exact in a component with no more users than this, and no more items."""

_WORDS = 8
_BITS = 64 * _WORDS
_EDGES_AHEAD = np.uint64(16)


@dataclass(frozen=True)
class Paths:
    """What each node can reach."""

    moments: Floats
    """`[k, side, node]`: the sum of distanceᵏ to the other users (side 0) or items (side 1)."""
    eccentricity: Indices

    def take(self, nodes: Indices) -> "Paths":
        return Paths(self.moments[:, :, nodes], self.eccentricity[nodes])

    def between(self, nodes: slice, sides: slice) -> PairSums:
        count, total, squares = self.moments[:, sides, nodes].sum(axis=1)
        return PairSums(count, total, squares, pairs=count)


def find_paths(network: Network, components: Codes, seed: int, most_sources: int) -> Paths:
    """Every node's distances to a sample of each side of its component, scaled up to the whole."""
    groups = 2 * components + network.is_item
    sizes = np.bincount(groups)[groups]
    ranks = _ranks(groups, np.random.default_rng(seed).random(len(network)))
    is_source = ranks < most_sources
    moments, eccentricity = _search_from(network, np.where(is_source, ranks, -1))
    if not is_source.all():
        population = np.bincount(groups, minlength=2 * components.max() + 2).reshape(-1, 2)
        others = population[components].T - (network.is_item == np.arange(2)[:, None])
        moments *= np.nan_to_num(ratio(others, moments[0]))
        moments[0] = others
        # A random sample misses the few outlying nodes that set everyone's eccentricity.
        outlying = _ranks(groups, np.where(is_source, 0, -moments[1].sum(axis=0)))
        is_outlier = (outlying < min(most_sources, _BITS)) & (sizes > most_sources)
        _, farthest = _search_from(network, np.where(is_outlier, outlying, -1))
        eccentricity = np.maximum(eccentricity, farthest)
    return Paths(moments, eccentricity)


def _ranks(groups: Indices, keys: Floats) -> Indices:
    """Each node's place within its group, by ascending key."""
    order = np.lexsort((keys, groups))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _search_from(network: Network, bits: Indices) -> tuple[Floats, Indices]:
    """Moments and greatest distances, from each node that has a bit (the others have -1)."""
    size, (starts, targets) = len(network), network.links
    moments, farthest = np.zeros((2, size, 3)), np.zeros(size, np.int64)
    for side in range(2):
        candidates = np.flatnonzero((bits >= 0) & (network.is_item == side))
        batches, own_bits = np.divmod(bits[candidates], _BITS)
        for batch in np.unique(batches):
            sources = candidates[batches == batch]
            word, bit = np.divmod(own_bits[batches == batch], 64)
            seen = padded_zeros(size, 2 * _WORDS).view(np.uint64)  # One cache line a node.
            seen[sources, word] = np.uint64(1) << bit.astype(np.uint64)
            queues = np.zeros((2, size + 1), np.uint32)
            queues[0, : len(sources)] = sources
            n_seen, is_queued = np.bincount(sources, minlength=size), np.zeros(size, np.bool_)
            state = (seen, n_seen, queues, len(sources), is_queued)
            _search(starts, targets, *state, moments[side], farthest)
    return np.ascontiguousarray(moments.transpose(2, 0, 1)), farthest


@kernel
def _search(
    starts: Unsigned,
    targets: Unsigned,
    seen: Hashes,
    n_seen: Indices,
    queues: Unsigned,
    n_active: int,
    is_queued: Mask,
    moments: Floats,
    farthest: Indices,
) -> None:
    """Spread the bits from the nodes in `queues[0]`, which are all of one side.

    The sides take turns to send and to receive, so no mask changes in a round that reads it.
    """
    active, reached = queues[0], queues[1]
    distance, last_edge = 0, np.uint64(len(targets) - 1)
    while n_active:
        distance += 1
        n_reached = 0
        for position in range(n_active):
            node = active[position]
            # Local copies tell the compiler that the stores below leave them unchanged.
            a, b, c, d = seen[node, 0], seen[node, 1], seen[node, 2], seen[node, 3]
            e, f, g, h = seen[node, 4], seen[node, 5], seen[node, 6], seen[node, 7]
            for edge in range(starts[node], starts[node + 1]):
                prefetch(seen, targets[min(edge + _EDGES_AHEAD, last_edge)], 0)
                other = targets[edge]
                reached[np.uint64(n_reached)] = other
                n_reached += not is_queued[other]
                is_queued[other] = True
                seen[other, 0] |= a
                seen[other, 1] |= b
                seen[other, 2] |= c
                seen[other, 3] |= d
                seen[other, 4] |= e
                seen[other, 5] |= f
                seen[other, 6] |= g
                seen[other, 7] |= h
        n_active = 0
        for position in range(n_reached):
            node = reached[position]
            is_queued[node] = False
            new = -n_seen[node]
            for word in range(_WORDS):
                new += count_bits(seen[node, word])
            if new:
                n_seen[node] += new
                active[n_active] = node
                n_active += 1
                moments[node, 0] += new
                moments[node, 1] += new * distance
                moments[node, 2] += new * distance * distance
                farthest[node] = max(farthest[node], distance)
