import networkx as nx
import pytest

from cfmeta.metafeatures.graph.constants import LABELS_VERSION
from cfmeta.metafeatures.graph.labels import graph_labels, walk_sample
from cfmeta.metafeatures.graph.measures import build_graph
from tests.metafeatures import naive
from tests.metafeatures.shapes import SHAPES, from_pairs, scattered
from tests.synthetic import random_ratings


def counts_at(rows, depth):
    return {row["label"]: row["count"] for row in rows if row["depth"] == depth}


@pytest.mark.parametrize("shape", SHAPES)
def test_labels_split_the_nodes_as_networkx_does(shape):
    rows = graph_labels(SHAPES[shape], delta=4)
    found = [sorted(counts_at(rows, depth).values()) for depth in range(5)]
    assert found == naive.label_counts(naive.rating_graph(SHAPES[shape]), 4)


def test_equal_surroundings_have_equal_labels_in_any_dataset():
    star = [(0, 0), (0, 1), (0, 2)]
    alone = counts_at(graph_labels(from_pairs(star)), 6)
    beside = counts_at(graph_labels(from_pairs([*star, (1, 3), (2, 3), (3, 3)])), 6)
    assert alone.items() < beside.items()
    assert len(beside) == 4


def test_each_theta_labels_that_many_nodes_at_every_depth():
    rows = graph_labels(random_ratings(), 3, thetas=[10, 40], delta=2)
    for theta in (10, 40):
        own = [row for row in rows if row["theta"] == theta]
        assert [sum(counts_at(own, depth).values()) for depth in range(4)] == [theta] * 3 + [0]
    fewer = [row for row in rows if row["theta"] == 40 and row["depth"] < 2]
    assert graph_labels(random_ratings(), 3, thetas=[40], delta=1) == fewer


def test_the_sample_follows_the_seed_and_not_the_ids():
    rows = random_ratings()
    labels = graph_labels(rows, 1, [30])
    assert graph_labels(naive.renamed(rows, 0), 1, [30]) == labels
    assert graph_labels(rows, 2, [30]) != labels


def test_a_walk_stays_connected_unless_it_is_stuck():
    network = build_graph(scattered(0, 200, 200, 2000), 0).network
    sample = network.induced(walk_sample(network, 50, 0))
    assert nx.is_connected(nx.from_scipy_sparse_array(sample.adjacency))
    pairs = build_graph(from_pairs([(node, node) for node in range(40)]), 0).network
    assert pairs.induced(walk_sample(pairs, 20, 0)).degree.tolist() == [1] * 20


def test_labels_are_pinned():
    """If this changes, raise `LABELS_VERSION`."""
    assert (LABELS_VERSION, graph_labels(random_ratings(), 0, [20], 2)[-1]["label"]) == (
        1,
        "fce440e944b8c0e3",
    )
