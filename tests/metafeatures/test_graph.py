import math

import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components, shortest_path

from cfmeta.metafeatures.graph.features import GR
from cfmeta.metafeatures.graph.measures import build_graph
from cfmeta.metafeatures.graph.paths import find_paths
from cfmeta.metafeatures.graph.similarity import similarity_moments
from tests.metafeatures import naive
from tests.metafeatures.shapes import SHAPES, chain, from_pairs, scattered
from tests.synthetic import random_ratings


def as_networkx(graph):
    """The package's numbering of the nodes, in the form that `naive` takes."""
    names = [("item" if side else "user", node) for node, side in enumerate(graph.network.is_item)]
    found = nx.from_scipy_sparse_array(graph.network.adjacency)
    return nx.relabel_nodes(found, dict(enumerate(names))), names


def ten_largest(parts):
    return sorted(parts, key=lambda part: (-len(part), min(code for _, code in part)))[:10]


def communities_of(graph, names):
    labels = graph.community_labels
    return [{names[node] for node in np.flatnonzero(labels == label)} for label in set(labels)]


@pytest.mark.parametrize("shape", SHAPES)
def test_renumbering_keeps_the_graph(shape):
    ours, _ = as_networkx(build_graph(SHAPES[shape], 0))
    expected = naive.rating_graph(SHAPES[shape])
    for graph in (ours, expected):
        nx.set_node_attributes(graph, {node: node[0] for node in graph}, "side")
    same_weight = nx.isomorphism.numerical_edge_match("weight", None)
    parts = [[g.subgraph(part) for part in nx.connected_components(g)] for g in (ours, expected)]
    for part in parts[0]:
        matches = (p for p in parts[1] if nx.is_isomorphic(part, p, dict.__eq__, same_weight))
        parts[1].remove(next(matches))
    assert not parts[1]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_feature_matches_networkx(shape):
    graph = build_graph(SHAPES[shape], 0)
    reference, names = as_networkx(graph)
    parts = communities_of(graph, names), nx.connected_components(reference)
    expected = naive.graph_features(reference, *map(ten_largest, parts))
    assert len(expected) == 761
    assert not naive.differences(GR.extract(SHAPES[shape]), expected)


def test_centralities_of_a_connected_graph_match_networkx_own():
    graph = build_graph(random_ratings(1, density=0.4), 0)
    reference, names = as_networkx(graph)
    pagerank = nx.pagerank(reference, tol=1e-14, max_iter=1000)
    assert graph.pagerank == pytest.approx([pagerank[name] for name in names])
    eigenvector = nx.eigenvector_centrality_numpy(reference, weight="weight")
    expected = np.array([eigenvector[name] for name in names])
    assert graph.eigenvector == pytest.approx(expected / expected.max())


def test_communities_are_as_modular_as_networkx_finds():
    graph = build_graph(scattered(0, 150, 120, 600, [1.0, 3.0, 5.0]), 0)
    reference, names = as_networkx(graph)
    theirs = nx.community.modularity(reference, nx.community.louvain_communities(reference, seed=0))
    assert nx.community.modularity(reference, communities_of(graph, names)) > 0.95 * theirs


def test_girth_of_sparse_graphs():
    girths = []
    for seed in range(60):
        rows = scattered(seed, 25, 25, 25 + seed // 2)
        girth = build_graph(rows, 0).girth
        girths.append(math.inf if math.isnan(girth) else girth)
        assert girths[-1] == nx.girth(naive.rating_graph(rows))
    assert {4, 6, 8, math.inf} <= set(girths)


@pytest.fixture(scope="module")
def large():
    """More users and more items than one search has bits for, and many small components."""
    graph = build_graph(scattered(0, 900, 800, 1700), 0)
    hops = shortest_path(graph.network.adjacency, unweighted=True)
    return graph, connected_components(graph.network.adjacency)[1], np.nan_to_num(hops, posinf=0)


def test_several_batches_of_sources_are_exact(large):
    graph, _, hops = large
    users = graph.network.n_users
    assert min(users, graph.order - users) > 600
    assert np.array_equal(graph.eccentricity, hops.max(axis=1))
    assert np.array_equal(graph.graph.distance.sum, hops.sum(axis=1))
    assert np.array_equal(graph.user.distance.squares, (hops[:users, :users] ** 2).sum(axis=1))
    assert np.array_equal(graph.item.distance.count, (hops[users:, users:] > 0).sum(axis=1))


def test_sampled_distances_are_close_and_small_components_stay_exact(large):
    graph, components, hops = large
    paths = find_paths(graph.network, components, seed=0, most_sources=100)
    distances = paths.between(slice(None), slice(None))
    assert np.array_equal(distances.count, (hops > 0).sum(axis=1))
    errors = distances.sum / hops.sum(axis=1) - 1
    assert 0 < abs(errors).mean() < 0.03
    assert not errors[np.bincount(components)[components] <= 100].any()
    assert (paths.eccentricity <= hops.max(axis=1)).all()
    assert (paths.eccentricity == hops.max(axis=1)).mean() > 0.97


def test_similarities_are_exact_within_the_budget_and_close_beyond(large, monkeypatch):
    network = large[0].network
    links = (network.adjacency > 0).astype(float)
    common = (links @ links).toarray()
    jaccard = common / (network.degree[:, None] + network.degree - common) - np.eye(len(network))
    exact = np.array([(jaccard > 0).sum(1), jaccard.sum(1), (jaccard**2).sum(1)])
    np.testing.assert_allclose(large[0].similarities, exact)
    monkeypatch.setattr("cfmeta.metafeatures.graph.similarity.STEPS_PER_EDGE", 0)
    sampled = similarity_moments(network, 0, fewest_samples=150)
    assert not np.allclose(sampled, exact)
    assert sampled.mean(axis=1) == pytest.approx(exact.mean(axis=1), rel=0.05)


def test_a_long_chain_has_the_distances_of_a_path():
    features = GR.extract(from_pairs(chain(600)))
    assert features["graph.radius"] == 600
    assert features["graph.distance.mean.mean"] == pytest.approx((1201 + 1) / 3)
