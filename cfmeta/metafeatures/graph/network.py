"""The bipartite graph of a dataset, numbered by its structure and not by its ids."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cfmeta.arrays import Floats, Indices, Unsigned
from cfmeta.jit.splitmix import STEP, mix_array
from cfmeta.metafeatures.profiles import RatingMatrix

Hashes = NDArray[np.uint64]

_FEWEST_ROUNDS, _MOST_ROUNDS = 8, 256
_RELABELLED_EDGES = 2_000_000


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
        by_id = cls(csr_array(parts, shape=(matrix.users + matrix.items,) * 2), matrix.users)
        order = np.lexsort((by_id._canonical_labels(), -by_id.degree, by_id.is_item))
        # Transposing between the two permutations also sorts each node's neighbours.
        return cls(by_id.adjacency[order].T.tocsr()[order], matrix.users)

    def __len__(self) -> int:
        return int(self.adjacency.shape[0])

    @cached_property
    def degree(self) -> Indices:
        return np.asarray(np.diff(self.adjacency.indptr), np.int64)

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

    def labels(self) -> Iterator[Hashes]:
        """Each node's Weisfeiler-Lehman label, round after round, ignoring the weights.

        A label starts from the node's side and degree. It is a hash of content alone, so equal
        surroundings get equal labels in any graph.
        """
        edges, labels = self._hashed(np.ones(self.adjacency.nnz))
        while True:
            yield labels
            labels = _relabel(edges, labels)

    def _canonical_labels(self) -> Hashes:
        """Labels that tell nodes apart, unless they have the very same edges or rounds run out."""
        edges, labels = self._hashed(self.adjacency.data)
        twins = edges @ _scramble(np.arange(len(self), dtype=np.uint64))
        kinds = np.unique(twins, return_index=True)[1]
        rounds = np.clip(_RELABELLED_EDGES // edges.nnz, _FEWEST_ROUNDS, _MOST_ROUNDS)
        n_labels = 0
        for _ in range(rounds):
            labels = _relabel(edges, labels)
            names, first, sizes = np.unique(labels[kinds], return_index=True, return_counts=True)
            if len(names) == len(kinds):
                break
            if len(names) == n_labels:
                # What is still tied is symmetric, as in a ring, so any member can be marked.
                labels[twins == twins[kinds[first[np.argmax(sizes)]]]] += np.uint64(1)
            n_labels = len(names)
        return labels

    def _hashed(self, weights: Floats) -> tuple[csr_array, Hashes]:
        """The edges as odd hashes of their weights, and the nodes' first labels."""
        matrix, hashes = self.adjacency, _scramble(weights.view(np.uint64)) | np.uint64(1)
        edges = csr_array((hashes, matrix.indices, matrix.indptr), shape=matrix.shape)
        return edges, _scramble((2 * self.degree + self.is_item).astype(np.uint64))


def _relabel(edges: csr_array, labels: Hashes) -> Hashes:
    # Sums and products wrap around, which makes a hash that ignores the neighbours' order.
    return _scramble(labels + edges @ _scramble(labels))


def _scramble(values: Hashes) -> Hashes:
    hashes: Hashes = mix_array(values + STEP)
    return hashes
