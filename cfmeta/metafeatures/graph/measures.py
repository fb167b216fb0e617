"""The measures of one graph, each computed once. None of the graphs has a triangle."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components
from sknetwork.clustering import Louvain
from sknetwork.topology import get_core_decomposition

from cfmeta import spectral
from cfmeta.arrays import Array, Codes, Floats, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.metafeatures.graph.girth import girth
from cfmeta.metafeatures.graph.network import Network
from cfmeta.metafeatures.graph.pair_sums import PairSums
from cfmeta.metafeatures.graph.paths import MOST_SOURCES, Paths, find_paths
from cfmeta.metafeatures.graph.similarity import FEWEST_SAMPLES, similarity_moments
from cfmeta.metafeatures.post_functions import entropy_terms
from cfmeta.metafeatures.profiles import RatingMatrix, ratio
from cfmeta.seeds import derive_seed

LARGEST_PARTS = 10


class MeasuredGraph:
    """A network in which every node has an edge. Node measures have one value a node."""

    def __init__(self, network: Network, seed: int, *, exact: bool = False) -> None:
        """With `exact`, no node is left out of a sample, which takes quadratic time."""
        self.network, self._seed, self._exact = network, seed, exact
        self.order, self.size = len(network), network.adjacency.nnz // 2
        self.density = 2 * self.size / (self.order * (self.order - 1))
        self.degree = self.neighbours = self.scan = network.degree
        self.strength = self._total(network.adjacency.data)

    @property
    def girth(self) -> float:
        return girth(self.network, self.coreness)

    @property
    def radius(self) -> int:
        return int(self.eccentricity.min())

    @cached_property
    def alpha(self) -> Floats:
        return spectral.alpha_centrality(self.network.adjacency, self._eigenpair[0])

    @property
    def eigenvector(self) -> Floats:
        return self._eigenpair[1]

    # Without directions, hubs and authorities are one and the same.
    hub = authority = eigenvector

    @cached_property
    def pagerank(self) -> Floats:
        return spectral.pagerank(self.network.adjacency, self.strength)

    @cached_property
    def closeness(self) -> Floats:
        distances = self.paths.between(slice(None), slice(None))
        return distances.count / distances.sum

    @property
    def eccentricity(self) -> Indices:
        return self.paths.eccentricity

    @cached_property
    def constraint(self) -> Floats:
        return self._total(self.network.adjacency.data**2) / self.strength**2

    @cached_property
    def coreness(self) -> Indices:
        return np.asarray(get_core_decomposition(csr_matrix(self.network.adjacency)), np.int64)

    @cached_property
    def diversity(self) -> Floats:
        terms = self._total(entropy_terms(self.network.adjacency.data))
        return ratio(np.log(self.strength) + terms / self.strength, np.log(self.degree))

    @cached_property
    def knn(self) -> Floats:
        return np.asarray(self.network.adjacency @ self.degree / self.strength)

    @cached_property
    def paths(self) -> Paths:
        seed, sources = (
            derive_seed(self._seed, "paths"),
            self.order if self._exact else MOST_SOURCES,
        )
        return find_paths(self.network, self._component_labels, seed, sources)

    @cached_property
    def similarities(self) -> Floats:
        seed = derive_seed(self._seed, "similarity")
        return similarity_moments(self.network, seed, self.order if self._exact else FEWEST_SAMPLES)

    @property
    def graph(self) -> "Nodes":
        return Nodes(self, slice(None), slice(None))

    @property
    def user(self) -> "Nodes":
        return Nodes(self, slice(self.network.n_users), slice(1))

    @property
    def item(self) -> "Nodes":
        return Nodes(self, slice(self.network.n_users, None), slice(1, None))

    @property
    def components(self) -> list["MeasuredGraph"]:
        if not self._component_labels.any():
            return [self]
        parts = []
        for nodes in self._largest(self._component_labels):
            parts.append(MeasuredGraph(self.network.induced(nodes), self._seed))
            parts[-1].paths, parts[-1].coreness = self.paths.take(nodes), self.coreness[nodes]
        return parts

    @cached_property
    def community_labels(self) -> Array:
        louvain = Louvain(
            modularity="newman", sort_clusters=False, return_probs=False, return_aggregate=False
        )
        return np.asarray(louvain.fit_predict(csr_matrix(self.network.adjacency)))

    @property
    def communities(self) -> list["MeasuredGraph"]:
        parts = (self.network.induced(nodes) for nodes in self._largest(self.community_labels))
        # Louvain can strand a node in a community that holds none of its neighbours.
        linked = (p if p.degree.all() else p.induced(np.flatnonzero(p.degree)) for p in parts)
        return [MeasuredGraph(part, self._seed, exact=self._exact) for part in linked if len(part)]

    @cached_property
    def _eigenpair(self) -> tuple[float, Floats]:
        return spectral.leading_eigenpair(self.network.adjacency)

    @cached_property
    def _component_labels(self) -> Codes:
        # Strong components are the same here, and scipy finds them without a transpose.
        labels: Codes = connected_components(self.network.adjacency, connection="strong")[1]
        return labels

    def _largest(self, labels: Array) -> list[Indices]:
        """The nodes of the largest parts. The order of the nodes, not of labels, breaks ties."""
        names, first, sizes = np.unique(labels, return_index=True, return_counts=True)
        largest = names[np.lexsort((first, -sizes))[:LARGEST_PARTS]]
        return [np.flatnonzero(labels == name) for name in largest]

    def _total(self, edge_values: Floats) -> Floats:
        return np.add.reduceat(edge_values, self.network.adjacency.indptr[:-1])


@dataclass(frozen=True)
class Nodes:
    """The users of a graph, its items, or both."""

    graph: MeasuredGraph
    nodes: slice
    sides: slice

    def measure(self, name: str) -> Array:
        values: Array = getattr(self.graph, name)
        return values[self.nodes]

    @property
    def similarity(self) -> PairSums:
        count, total, squares = self.graph.similarities[:, self.nodes]
        return PairSums(count, total, squares, pairs=len(count) - 1)

    @property
    def distance(self) -> PairSums:
        return self.graph.paths.between(self.nodes, self.sides)


def build_graph(interactions: Interactions, seed: int, *, exact: bool = False) -> MeasuredGraph:
    return MeasuredGraph(Network.of(RatingMatrix(interactions)), seed, exact=exact)
