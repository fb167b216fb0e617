from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cfmeta.algorithms.social import Personal, PureSocial
from cfmeta.algorithms.training import train_model
from cfmeta.errors import Skipped
from tests.users.data import dense, links, ratings


@pytest.mark.parametrize("algorithm", [PureSocial(), Personal(), Personal(hops=2, contributors=3)])
@pytest.mark.parametrize("feedback", ["explicit", "counts"])
def test_scores_match_a_walk_of_the_graph(algorithm, feedback):
    rows = replace(ratings(), feedback=feedback)
    pairs, owned = links(rows.n_users, density=0.03), ~np.isnan(dense(rows))
    votes = np.nan_to_num(dense(rows)) if feedback == "explicit" else owned * 1.0
    graph = nx.empty_graph(rows.n_users)
    graph.add_edges_from(pairs.tolist())
    expected = np.zeros(owned.shape)
    for user, own in enumerate(owned):
        hops = nx.single_source_shortest_path_length(graph, user, getattr(algorithm, "hops", 1))
        del hops[user]
        for other, distance in hops.items():
            cosine = (own & owned[other]).sum() / np.sqrt(own.sum() * owned[other].sum())
            weight = cosine if isinstance(algorithm, PureSocial) else 2.0**-distance
            expected[user] += weight * votes[other]
        expected[user, owned[list(hops)].sum(axis=0) < algorithm.contributors] = np.nan
    # Odd codes are users without rows, whose links must bridge nothing.
    wider = replace(rows, users=2 * rows.users, n_users=2 * rows.n_users)
    trained = train_model(algorithm, replace(wider, links=np.vstack((2 * pairs, [[0, 1], [1, 2]]))))
    scores = trained.score_users(np.arange(wider.n_users, dtype=np.int32))
    assert_allclose(scores[::2], expected, rtol=1e-5)
    assert np.isnan(scores[1::2]).all()


def test_without_links_they_are_skipped():
    with pytest.raises(Skipped, match="no social links"):
        train_model(Personal(), ratings())
