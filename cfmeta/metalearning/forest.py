"""Trees that group similar datasets, for any measure of similarity.

A split maximises the children's mean pairwise similarity (each row paired with itself too),
weighted by their sizes. With Kendall's tau that is a ranking tree. With dot products of targets it
is a regression tree on any number of outputs, and on class indicators a Gini tree.
"""

import numpy as np

from cfmeta.arrays import Floats, Indices
from cfmeta.jit import kernel

# A node's columns. Its rows are members[START:STOP], and its children are LEFT and LEFT + 1.
_FEATURE, _LEFT, _START, _STOP, _DEPTH = range(5)
_LEAF = -1
_LEAST_GAIN = 1e-9


class Forest:
    """Fully grown trees, which `weights` cuts back. A lone tree sees every row and feature."""

    def __init__(
        self, features: Floats, similarity: Floats, *, trees: int, feature_share: float, seed: int
    ) -> None:
        rows, self._feature_count = features.shape
        columns = np.array(features.T, np.float64, order="C")
        if trees == 1:
            self._draws, tried = np.ones((1, rows)), len(columns)
        else:
            draws = np.random.default_rng(seed).multinomial(rows, np.full(rows, 1 / rows), trees)
            self._draws, tried = draws.astype(float), max(1, round(feature_share * len(columns)))
        self._nodes = np.full((trees, 2 * rows, 5), _LEAF)
        self._thresholds = np.empty((trees, 2 * rows))
        self._members = np.empty((trees, rows), np.int64)
        _grow(
            columns,
            np.argsort(columns, axis=1, kind="stable").argsort(axis=1).astype(float),
            np.array(similarity, np.float64, order="C"),
            self._draws,
            tried,
            seed,
            self._nodes,
            self._thresholds,
            self._members,
        )

    def weights(self, features: Floats, min_split: int) -> Floats:
        """Each training row's share in each prediction. Nodes below `min_split` rows are leaves."""
        weights = np.zeros((len(features), self._draws.shape[1]))
        queries = np.array(features, np.float64, order="C")
        _route(
            queries, self._nodes, self._thresholds, self._members, self._draws, min_split, weights
        )
        return weights

    def mean_depths(self) -> Floats:
        """The mean level of each feature's first split, from 1 at the root.

        A tree that never splits on a feature counts the level of the forest's deepest leaf.
        """
        levels = self._nodes[:, :, _DEPTH] + 1
        first = np.full((len(levels), self._feature_count), levels.max())
        trees, nodes = np.nonzero(self._nodes[:, :, _FEATURE] != _LEAF)
        np.minimum.at(first, (trees, self._nodes[trees, nodes, _FEATURE]), levels[trees, nodes])
        depths: Floats = first.mean(axis=0)
        return depths


@kernel(exact=True)
def _grow(
    columns: Floats,
    places: Floats,
    similarity: Floats,
    draws: Floats,
    tried: int,
    seed: int,
    all_nodes: Indices,
    thresholds: Floats,
    all_members: Indices,
) -> None:
    feature_count, rows = columns.shape
    shuffled = np.empty(feature_count, np.int64)
    for feature in range(feature_count):
        shuffled[feature] = feature
    # These are indexed by position among the node's members.
    links = np.empty(rows * rows)
    pull, own_places, link = np.empty(rows), np.empty(rows), np.empty(rows)
    ordered = np.empty(rows, np.int64)
    state = seed % 2147483646 + 1

    for tree in range(len(draws)):
        drawn, nodes, members = draws[tree], all_nodes[tree], all_members[tree]
        size = 0
        for row in range(rows):
            if drawn[row] > 0:
                members[size] = row
                size += 1
        nodes[0, _START], nodes[0, _STOP], nodes[0, _DEPTH] = 0, size, 0
        node, node_count = -1, 1
        while node + 1 < node_count:
            node += 1
            start, stop = nodes[node, _START], nodes[node, _STOP]
            inside, size = members[start:stop], stop - start
            weight = total = purest = 0.0
            for a in range(size):
                row, summed = inside[a], 0.0
                for b in range(size):
                    links[a * size + b] = drawn[inside[b]] * similarity[row, inside[b]]
                    summed += links[a * size + b]
                pull[a] = summed
                weight += drawn[row]
                total += drawn[row] * summed
                purest += drawn[row] * similarity[row, row]
            best = total / weight
            if purest <= best + _LEAST_GAIN:
                continue

            seen = varying = 0
            while seen < feature_count and varying < tried:
                state = state * 48271 % 2147483647
                other = seen + (state * (feature_count - seen) >> 31)
                feature = shuffled[other]
                shuffled[other], shuffled[seen] = shuffled[seen], feature
                seen += 1
                for a in range(size):
                    own_places[a] = places[feature, inside[a]]
                _order_and_link(size, own_places, links, ordered, link)
                values = columns[feature]
                if values[inside[ordered[0]]] == values[inside[ordered[size - 1]]]:
                    continue
                varying += 1
                # Sums of similarity within the left child, and between it and the whole node.
                left_weight = within = across = 0.0
                for position in range(size - 1):
                    a = ordered[position]
                    row = inside[a]
                    within += drawn[row] * (2 * link[a] + links[a * size + a])
                    across += drawn[row] * pull[a]
                    left_weight += drawn[row]
                    low, high = values[row], values[inside[ordered[position + 1]]]
                    right = (total - 2 * across + within) / (weight - left_weight)
                    if low < high and within / left_weight + right > best + _LEAST_GAIN:
                        best = within / left_weight + right
                        nodes[node, _FEATURE] = feature
                        midway = low / 2 + high / 2
                        thresholds[tree, node] = midway if midway < high else low

            middle, feature = start, nodes[node, _FEATURE]
            for a in range(start, stop):
                row = members[a]
                if feature != _LEAF and columns[feature, row] <= thresholds[tree, node]:
                    members[a], members[middle] = members[middle], row
                    middle += 1
            if feature != _LEAF:
                left, right_child = node_count, node_count + 1
                nodes[node, _LEFT] = left
                nodes[left, _START], nodes[left, _STOP] = start, middle
                nodes[right_child, _START], nodes[right_child, _STOP] = middle, stop
                nodes[left, _DEPTH] = nodes[right_child, _DEPTH] = nodes[node, _DEPTH] + 1
                node_count += 2


@kernel
def _order_and_link(
    size: int, places: Floats, links: Floats, ordered: Indices, link: Floats
) -> None:
    """Sort a node's members by `places`, and sum each one's links to those that come before it.

    Counting is quadratic, like the sums, but vectorises with them and never branches.
    """
    for a in range(size):
        own, place = links[a * size :], places[a]
        before, summed = 0, 0.0
        for b in range(size):
            is_before, value = places[b] < place, own[b]
            before += is_before
            summed += value if is_before else 0.0
        ordered[before], link[a] = a, summed


@kernel(exact=True)
def _route(
    queries: Floats,
    nodes: Indices,
    thresholds: Floats,
    members: Indices,
    draws: Floats,
    min_split: int,
    weights: Floats,
) -> None:
    for tree in range(len(nodes)):
        for query in range(len(queries)):
            node = 0
            while True:
                feature = nodes[tree, node, _FEATURE]
                start, stop = nodes[tree, node, _START], nodes[tree, node, _STOP]
                if feature == _LEAF or stop - start < min_split:
                    break
                goes_right = queries[query, feature] > thresholds[tree, node]
                node = nodes[tree, node, _LEFT] + goes_right
            total = 0.0
            for a in range(start, stop):
                total += draws[tree, members[tree, a]]
            for a in range(start, stop):
                row = members[tree, a]
                weights[query, row] += draws[tree, row] / (total * len(nodes))
