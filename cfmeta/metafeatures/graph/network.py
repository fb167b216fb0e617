"""The bipartite graph of a dataset, numbered by its structure and not by its ids."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cfmeta.arrays import Array, Indices
from cfmeta.metafeatures.profiles import RatingMatrix

Hashes = NDArray[np.uint64]
Unsigned = NDArray[np.uint32]
"""Positions for kernels, which index faster when they need not allow for negative ones."""

_MOST_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Network:
    """An undirected graph with positive weights, whose users come before its items."""

    adjacency: csr_array
    n_users: int

    @classmethod
    def of(cls, matrix: RatingMatrix) -> "Network":
        """Each side is in order of falling degree, then of Weisfeiler-Lehman label.

        Community detection and sampling follow the order of the nodes, so ids must not set it.
        """
        by_user = matrix.rows.matrix(matrix.weights)
        by_item = by_user.T.tocsr()
        parts = (
            np.concatenate((by_user.data, by_item.data)),
            np.concatenate((by_user.indices + matrix.users, by_item.indices)),
            np.concatenate((by_user.indptr, by_item.indptr[1:] + by_user.nnz)),
        )
        by_id = cls(csr_array(parts), matrix.users)
        order = np.lexsort((by_id._finest_labels(), -by_id.degree, by_id.is_item))
        # Transposing between the two permutations also sorts each node's neighbours.
        return cls(by_id.adjacency[order].T.tocsr()[order], matrix.users)

    def __len__(self) -> int:
        return int(self.adjacency.shape[0])

    @cached_property
    def degree(self) -> Indices:
        return np.diff(self.adjacency.indptr).astype(np.int64)

    @cached_property
    def is_item(self) -> Indices:
        """0 for a user and 1 for an item."""
        return (np.arange(len(self)) >= self.n_users).astype(np.int64)

    @cached_property
    def links(self) -> tuple[Unsigned, Unsigned]:
        """`starts, targets`: node v's neighbours are `targets[starts[v] : starts[v + 1]]`."""
        return self.adjacency.indptr.astype(np.uint32), self.adjacency.indices.astype(np.uint32)

    def induced(self, nodes: Indices) -> "Network":
        """The subgraph of these ascending nodes."""
        return Network(self.adjacency[nodes][:, nodes], int(np.searchsorted(nodes, self.n_users)))

    def with_edge_values(self, values: Array) -> csr_array:
        """The adjacency matrix with other entries."""
        matrix = self.adjacency
        return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)

    def labels(self, *, weighted: bool) -> Iterator[Hashes]:
        """The Weisfeiler-Lehman label of each node, round after round, without end.

        A label starts from the node's side and degree. It is a hash of content alone, so equal
        surroundings get equal labels in any graph.
        """
        weights = self.adjacency.data if weighted else np.ones(self.adjacency.nnz)
        # Sums and products wrap around, which makes a hash that ignores the neighbours' order.
        edges = self.with_edge_values(_scramble(weights.view(np.uint64)) | np.uint64(1))
        labels = _scramble((2 * self.degree + self.is_item).astype(np.uint64))
        while True:
            yield labels
            labels = _scramble(labels + edges @ _scramble(labels))

    def _finest_labels(self) -> Hashes:
        distinct = 0
        for labels in islice(self.labels(weighted=True), _MOST_ROUNDS):
            before, distinct = distinct, len(np.unique(labels))
            if distinct in (before, len(self)):
                break
        return labels


def _scramble(values: Hashes) -> Hashes:
    """The SplitMix64 bijection."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    return values ^ (values >> np.uint64(31))
