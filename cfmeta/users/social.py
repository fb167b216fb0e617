"""Predictors of a user's place in the social graph, which is taken as undirected.

Kernels walk the graph where networkx takes 20 to 100 times as long: minutes a fold on Epinions.
"""

import networkx as nx
import numpy as np

from cfmeta import spectral
from cfmeta.arrays import Floats, Indices
from cfmeta.jit import kernel
from cfmeta.seeds import derive_seed
from cfmeta.users.evidence import Evidence

# Betweenness is exact while users × links is below this, and else from a sample of sources.
_MOST_LINK_VISITS = 3 * 10**8
_LEAST_SOURCES = 200


def degree(evidence: Evidence) -> Floats:
    """The number of friends. Needs links."""
    return _in_order(dict(evidence.graph.degree))


def neighbour_degree(evidence: Evidence) -> Floats:
    """The mean number of friends of the user's friends. Needs links."""
    return _in_order(nx.average_neighbor_degree(evidence.graph))


def betweenness(evidence: Evidence) -> Floats:
    """The share of shortest paths between other users that pass through the user. Needs links."""
    linked = np.flatnonzero(degree(evidence))
    size = max(_MOST_LINK_VISITS // evidence.adjacency.nnz, _LEAST_SOURCES)
    random = np.random.default_rng(derive_seed(evidence.seed, "betweenness"))
    sources, n = random.permutation(linked)[:size], evidence.rows.n_users
    scale = len(linked) / len(sources) / max((n - 1) * (n - 2), 1)
    return _dependencies(*_lists(evidence), sources) * scale


def clustering(evidence: Evidence) -> Floats:
    """The share of pairs of the user's friends who are friends. Needs links."""
    degrees = degree(evidence)
    return np.asarray(evidence.once(_surroundings)[0] / np.maximum(degrees * (degrees - 1), 1))


def ego_components(evidence: Evidence) -> Floats:
    """The number of groups that the user's friends fall into without the user. Needs links."""
    return np.asarray(evidence.once(_surroundings)[1])


def two_hop(evidence: Evidence) -> Floats:
    """The number of friends and friends of friends. Needs links."""
    return np.asarray(evidence.once(_surroundings)[2])


def hits(evidence: Evidence) -> Floats:
    """Kleinberg's authority, which in an undirected graph is the hub score too. Needs links."""
    # Where components tie, `nx.hits` gives an arbitrary mixture of them.
    _, vector = spectral.leading_eigenpair(evidence.adjacency.astype(np.float64))
    # Users outside the leading component have exactly 0, not ranks made of rounding errors.
    return np.asarray(np.where(vector > 1e-12, vector, 0) / vector.sum())


def pagerank(evidence: Evidence) -> Floats:
    """PageRank with damping 0.85. Needs links."""
    ranks = _in_order(nx.pagerank(evidence.graph, max_iter=500, tol=1e-15))
    return np.asarray((ranks * len(ranks)).round(8) / len(ranks))  # So that equal users tie.


def _in_order(by_user: dict[int, float]) -> Floats:
    return np.array([by_user[user] for user in range(len(by_user))], np.float64)


def _lists(evidence: Evidence) -> tuple[Indices, Indices]:
    return evidence.adjacency.indptr.astype(np.int64), evidence.adjacency.indices.astype(np.int64)


def _surroundings(evidence: Evidence) -> Floats:
    counts = np.zeros((3, evidence.rows.n_users))
    _count_surroundings(*_lists(evidence), counts)
    return counts


@kernel
def _count_surroundings(starts: Indices, friends: Indices, counts: Floats) -> None:
    """For each user: link ends among friends, groups of friends, and users within two hops."""
    n = len(starts) - 1
    # These hold the latest user, plus 1, for whom another was a friend, visited or counted.
    friend_of, visited, near = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    stack = np.zeros(n, np.int64)
    for user in range(n):
        mark = user + 1
        near[user] = mark
        for link in range(starts[user], starts[user + 1]):
            friend_of[friends[link]] = near[friends[link]] = mark
            counts[2, user] += 1
        for link in range(starts[user], starts[user + 1]):
            if visited[friends[link]] == mark:
                continue
            counts[1, user] += 1
            stack[0], visited[friends[link]], size = friends[link], mark, 1
            while size:
                size -= 1
                friend = stack[size]
                for onward in range(starts[friend], starts[friend + 1]):
                    other = friends[onward]
                    counts[2, user] += near[other] != mark
                    near[other] = mark
                    if friend_of[other] == mark:
                        counts[0, user] += 1
                        if visited[other] != mark:
                            stack[size], visited[other] = other, mark
                            size += 1


@kernel
def _dependencies(starts: Indices, friends: Indices, sources: Indices) -> Floats:
    """Brandes's sums over the shortest paths from some sources."""
    n = len(starts) - 1
    totals, paths, shares = np.zeros(n), np.zeros(n), np.zeros(n)
    depths, queue = np.zeros(n, np.int64), np.zeros(n, np.int64)
    for source in sources:
        queue[0], depths[source], paths[source] = source, 1, 1.0
        head, size = 0, 1
        while head < size:
            user = queue[head]
            head += 1
            for link in range(starts[user], starts[user + 1]):
                other = friends[link]
                if depths[other] == 0:
                    queue[size], depths[other] = other, depths[user] + 1
                    size += 1
                paths[other] += paths[user] * (depths[other] == depths[user] + 1)
        for place in range(size - 1, 0, -1):
            user, onward = queue[place], 0.0
            for link in range(starts[user], starts[user + 1]):
                onward += shares[friends[link]] * (depths[friends[link]] == depths[user] + 1)
            totals[user] += paths[user] * onward
            shares[user] = 1 / paths[user] + onward
        for place in range(size):
            depths[queue[place]], paths[queue[place]] = 0, 0.0
    return totals
