import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from sklearn.neighbors import NearestNeighbors
from sklearn.tree import DecisionTreeRegressor

from cfmeta.errors import InputError
from cfmeta.metalearning.embedding import embed
from cfmeta.metalearning.factorisation import factorise
from cfmeta.metalearning.forest import Forest
from cfmeta.metalearning.models.cf4cf import partial_merit
from cfmeta.metalearning.models.local import dot_products
from cfmeta.metalearning.neighbours import neighbour_weights
from cfmeta.metalearning.preprocessing import Preprocessor
from cfmeta.metalearning.ranks import average_ranks, pairwise_tau
from cfmeta.metalearning.statistics import compare, estimate


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_preprocessing_drops_null_constant_and_correlated_features(random):
    a, b = random.normal(size=(2, 50))
    features = np.column_stack([np.full(50, np.nan), np.full(50, 0.1), a + b, a, b, 2 * b])
    features[0, 3] = np.inf
    preprocessor = Preprocessor(log=False, selection=0.5).fit(features)
    assert preprocessor.kept_.tolist() == [3, 4]
    scaled = preprocessor.transform(features)
    np.testing.assert_allclose(
        [scaled.mean(axis=0), scaled.std(axis=0)], [[0, 0], [1, 1]], atol=1e-9
    )
    assert scaled[0, 0] == pytest.approx(np.median(scaled[1:, 0]))
    assert Preprocessor(selection=None).fit(features).kept_.tolist() == [2, 3, 4, 5]


def test_tied_ranks_match_scipy(random):
    values = np.where(random.random((20, 6)) < 0.2, np.nan, random.integers(0, 4, (20, 6)))
    expected = stats.rankdata(values, axis=1, nan_policy="omit")
    np.testing.assert_array_equal(average_ranks(values), expected)


def test_neighbours_match_scikit_learn_and_share_ties(random):
    known, queries = random.normal(size=(30, 4)), random.normal(size=(5, 4))
    expected = NearestNeighbors(n_neighbors=3).fit(known).kneighbors_graph(queries).toarray()
    np.testing.assert_array_equal(neighbour_weights(queries, known, 3), expected)
    known = np.array([[0, 9], [1, 0], [-1, 5], [2, 0.0]])
    assert neighbour_weights(np.array([[0, np.nan]]), known, 2).tolist() == [[1, 0.5, 0.5, 0]]


def test_copies_of_a_dataset_tie_whatever_the_rounding_and_the_gaps(random):
    known = 1e6 + random.normal(size=(40, 30))
    known[20:] = known[:20]
    known[20:][random.random((20, 30)) < 0.3] = np.nan
    np.testing.assert_array_equal(
        neighbour_weights(known[:20], known, 1), np.tile(np.eye(20), 2) / 2
    )


@pytest.mark.parametrize("min_split", [12, 30])
def test_a_regression_tree_matches_scikit_learn(random, min_split):
    features, targets = random.normal(size=(60, 4)), random.normal(size=(60, 3))
    tree = Forest(features, dot_products(targets), trees=1, feature_share=1, seed=0)
    peer = DecisionTreeRegressor(min_samples_split=min_split, random_state=0).fit(features, targets)
    np.testing.assert_allclose(tree.weights(features, min_split) @ targets, peer.predict(features))


def test_a_ranking_tree_takes_the_split_with_the_best_mean_pairwise_tau(random):
    features = random.normal(size=(12, 3))
    ranks = np.array([random.permutation(5) for _ in features], float)
    taus = np.array([[stats.kendalltau(a, b).statistic for b in ranks] for a in ranks])
    splits = [column <= value for column in features.T for value in np.sort(column)[:-1]]
    best = max(splits, key=lambda s: sum(c.sum() * taus[c][:, c].mean() for c in (s, ~s)))
    tree = Forest(features, pairwise_tau(ranks), trees=1, feature_share=1, seed=0)
    np.testing.assert_array_equal(tree.weights(features, 12) > 0, best[:, None] == best)


def test_a_forest_weighs_rows_of_the_same_kind(random):
    features = random.normal(size=(40, 3))
    kind = (features[:, [1]] > 0) * 1.0
    forest = Forest(features, dot_products(kind), trees=50, feature_share=0.6, seed=0)
    weights = forest.weights(np.array([[0, -1, 0], [0, 1, 0.0]]), 2)
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    np.testing.assert_allclose(weights @ kind, [[0], [1]], atol=0.1)


def test_factorisation_recovers_hidden_cells(random):
    whole = random.normal(size=(30, 2)) @ random.normal(size=(2, 12))
    rows, columns = factorise(np.where(random.random(whole.shape) < 0.2, np.nan, whole), 2, 1e-4)
    np.testing.assert_allclose(rows @ columns.T, whole, atol=0.02)


def test_a_partial_ranking_takes_the_places_that_its_algorithms_usually_hold():
    reference = np.array([[1, 0.6, 0.4, 0], [1, 0.6, 0, 0.2]])
    ranks = np.array([[np.nan, np.nan, 2, 1], [np.nan, 5, np.nan, np.nan], [4, 3, 2, 1]])
    expected = [[np.nan, np.nan, 0, 0.3], [np.nan, 0.6, np.nan, np.nan], [0, 1 / 3, 2 / 3, 1]]
    np.testing.assert_allclose(partial_merit(ranks, reference), expected)


def test_intervals_match_scipy_and_copies_within_a_family_add_no_evidence(random):
    values = random.normal(size=(9, 1))
    expected = stats.ttest_1samp(values[:, 0], 0).confidence_interval()
    for found in (
        estimate(np.vstack([values, [[np.nan]]])),
        estimate(np.repeat(values, 5, axis=0), np.repeat(np.arange(9), 5)),
    ):
        np.testing.assert_allclose([found.low[0], found.high[0]], expected)
    assert np.isnan(estimate(values[:1]).low)


def test_friedman_matches_scipy_and_nemenyi_the_tabled_value(random):
    values = random.integers(0, 4, (14, 4)) + np.array([0, 0, 1, 2.0])
    found, expected = compare(values), stats.friedmanchisquare(*values.T)
    assert (found.statistic, found.p_value) == pytest.approx(tuple(expected))
    assert found.mean_ranks.argmin() == 3
    assert found.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), rel=1e-3)
    # Eight wins, two losses and a tie: (8 − 2)² / 10.
    assert compare(np.array([[1, 0]] * 8 + [[0, 1]] * 2 + [[1, 1.0]])).statistic == pytest.approx(
        3.6
    )
    assert compare(np.ones((3, 2))).p_value == 1
    with pytest.raises(InputError, match="at least two"):
        compare(values[:1])


GRAPHS = [{f"{row % 2}{word}": 5 + (row + word) % 3 for word in range(12)} for row in range(8)]
TRAIN = np.arange(8) < 6


def test_embeddings_place_held_out_graphs_by_their_kind_and_learn_nothing_from_them():
    vectors = embed(GRAPHS, TRAIN, 8, seed=0)
    nearest = neighbour_weights(vectors[6:], vectors[:6], 3)
    assert nearest.tolist() == [[1, 0, 1, 0, 1, 0], [0, 1, 0, 1, 0, 1]]
    changed = embed([*GRAPHS[:6], {"unseen": 3}, GRAPHS[7]], TRAIN, 8, seed=0)
    np.testing.assert_array_equal(np.delete(changed, 6, axis=0), np.delete(vectors, 6, axis=0))
    assert np.isnan(changed[6]).all()
    assert np.isnan(embed([{"a": 1}, {"b": 1}], np.array([True, True]), 2, seed=0)).all()


@pytest.mark.slow
def test_embeddings_do_not_depend_on_the_hash_seed():
    code = (
        "import numpy; from cfmeta.metalearning.embedding import embed;"
        f"print(embed({GRAPHS}, numpy.arange(8) < 6, 8, 0).tolist())"
    )
    other = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    environment = os.environ | {"PYTHONHASHSEED": other}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == str(embed(GRAPHS, TRAIN, 8, 0).tolist())
